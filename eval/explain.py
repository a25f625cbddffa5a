"""Show why an answer gets its label: the normalised text, what matched and what cancelled it.

Name a prediction's id, or type an answer with its references.
"""

import argparse
import sys
from pathlib import Path

import answers
import console
import gate
import judges
import otc_rules
import otc_suite
import releases
import studies
from answers import Reading
from console import InputError, Options, show
from judges import outcome as outcome
from records import fold_id
from tasks import TASKS, Choices, Item


def main(argv: list[str]) -> int:
    parser = console.parser(
        __doc__,
        "S0001__O",
        '--answer "Hot dog" --target cup --donor dog',
        '--answer "No barking, only rain" --source dog --donor rain',
        '--answer "sixty-four per cent" --audio 64% --subtitle 46%',
    )
    add = Options(parser)
    add("id", "a request's or a case's id", nargs="?")
    studies.add_runs_option(parser)
    add("--answer", metavar="TEXT")
    add("--target", "OTC: the target's category")
    add("--donor", "the donor's category, or the donor sound", default="")
    add("--condition", "OTC", choices=otc_suite.CONDITIONS, default="T")
    add("--source", "MUTE, SWAP, MIX: the visible source's sound")
    add("--audio", "CLASH: the spoken value")
    add("--subtitle", "CLASH: the subtitle's value")
    studies.add_options(parser)
    args = parser.parse_args(argv)

    if args.id and args.answer is None:
        return look_up(args)
    roles = ("target", "source", "donor", "audio", "subtitle")
    given = {role: (getattr(args, role),) for role in roles if getattr(args, role)}
    items = {name: task.looks().typed(given, args.condition) for name, task in TASKS.items()}
    named = [(name, item) for name, item in items.items() if item]
    if args.answer is None or args.id or len(named) != 1:
        raise InputError(
            "name an id, or type --answer with --target, with --source, or with --audio and "
            "--subtitle."
        )
    ((name, item),), chosen = named, studies.choices(args)
    console.warn(*studies.unused_options([name], [], chosen))
    reading = gate.reading(name, args.answer, needs_final=not TASKS[name].rules)
    if reading.fault:
        _show_answer(reading)
        raise InputError(f"{reading.fault}, so the scorers refuse it.")
    folders = (folder for folder in chosen.release or [Path()] if name in releases.tasks_of(folder))
    suite = next((TASKS[name].load(folder, chosen) for folder in folders), None)
    own = [category for (category,) in item.references.values()]
    _explain(name, suite, reading, item, chosen._replace(categories=own))
    return 0


def look_up(args: argparse.Namespace) -> int:
    """Explain each answer that the runs hold for an id."""
    chosen = studies.choices(args)
    study = studies.score(args.predictions, [], chosen, gaps=True)
    found = [
        (task, scored, one)
        for task, scores in study.by_task.items()
        for scored in scores
        for one in TASKS[task].answers(scored)
        if fold_id(one.item.id) == fold_id(args.id)
    ]
    if not found:
        raise InputError(
            f"no run has an answer with the id {args.id!r} on this dataset. Check it, or name "
            "--predictions and --release."
        )
    for task, scored, (item, model, condition, reading, _) in found:
        asked = f" ({item.kind}, {condition})" if condition else ""
        show(f"{item.id}{asked}, {model}, {scored.dataset}")
        _explain(task, scored.suite, reading, item, chosen)
    for task in dict.fromkeys(task for task, *_ in found if task in study.ost):
        console.note(f"fields:    {study.ost[task].manifest.fields}")
    console.warn(*study.unused)
    return 0


def line(name: str, text: object) -> None:
    show(f"  {name:17}{text}")


def _show_answer(reading: Reading) -> None:
    line("answer", repr(reading.text))
    for kind, text in reading.aside:
        line("  set aside", f"{kind}: {console.excerpt(text, 200)}")
    if reading.final != reading.text.strip():
        line("  final answer", repr(reading.final))


def _explain(name: str, suite: object, reading: Reading, item: Item, chosen: Choices) -> None:
    """Show an answer's ruling under each rule of its task."""
    _show_answer(reading)
    references = ", ".join(f"{role} {names[0]}" for role, names in item.references.items())
    line("references", references + (f"; {item.kind}" if item.kind else ""))
    for rule in TASKS[name].rules or [""]:
        reads_final = otc_rules.reads_final(rule, chosen.final_answer)
        if rule and reads_final and (fault := answers.no_final_answer(reading)):
            line(rule, f"refused: {fault}")
            continue
        judge = TASKS[name].judge(suite, rule, chosen)
        ruling = judge(reading.final if reads_final else reading.text, item)
        line(rule or "label", ruling.label)
        for step, text in ruling.steps():
            line(f"  {step}", text)
    show()


# Kept for programs written against earlier releases.


def show_statements(text: str) -> None:
    for step, statement in judges.statement_steps(text):
        line(f"  {step}", statement)


def explain_object(
    text: str, condition: str, target: str, donor: str, categories: set[str]
) -> None:
    chosen = Choices(categories=[*categories, *filter(None, (target, donor))])
    item = judges.otc_item("", condition, target, donor)
    _explain("otc", None, gate.reading("otc", text, needs_final=False), item, chosen)


def explain_sounds(text: str, references: dict[str, tuple[str, ...]], lexicons: list[Path]) -> None:
    reading = gate.reading("events", text)
    _explain("events", None, reading, Item("", "", references), Choices(lexicon=lexicons))


def explain_facts(text: str, references: dict[str, tuple[str, ...]]) -> None:
    _explain("clash", None, gate.reading("clash", text), Item("", "", references), Choices())


if __name__ == "__main__":
    sys.exit(console.run(main))
