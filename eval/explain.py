"""Show why an answer gets its label: the normalised text, what matched and what cancelled it.

Name a prediction's id, or type an answer with its references.
"""

import argparse
import sys
from pathlib import Path

from decoylib.analysis import runs
from decoylib.analysis.gathered import note_fields
from decoylib.base import console
from decoylib.base.console import InputError, Options, show
from decoylib.base.records import fold_id
from decoylib.commands import any_task, options
from decoylib.scoring import gate
from decoylib.scoring.answers import Reading
from decoylib.scoring.choices import Choices
from decoylib.scoring.items import Item, Suite
from decoylib.scoring.task import Task
from decoylib.tasks import registry
from decoylib.tasks.otc_layout import CONDITIONS
from decoylib.tasks.registry import PRESENTATIONS

ROLES = ("target", "source", "donor", "audio", "subtitle", "probe")


def arguments(argv: list[str]) -> argparse.Namespace:
    parser = console.parser(
        __doc__,
        "S0001__O",
        '--answer "Hot dog" --target cup --donor dog',
        '--answer "No barking, only rain" --source dog --donor rain',
        '--answer "sixty-four per cent" --audio 64% --subtitle 46%',
        '--answer "I only hear static" --probe guitar',
    )
    add = Options(parser)
    add("id", "the id of a request or a case whose saved answers to explain", nargs="?")
    options.add_runs(parser)
    add("--answer", "an answer to explain, in place of an id", metavar="TEXT")
    add("--target", "OTC: the target's category")
    add("--donor", "OTC: the donor's category; SWAP and MIX: the donor sound", default="")
    add("--condition", "OTC: the condition (default: T)", choices=CONDITIONS, default="T")
    add("--source", "MUTE, SWAP and MIX: the sound of what the video shows")
    add("--audio", "CLASH: the spoken value")
    add("--subtitle", "CLASH: the subtitle's value")
    add("--probe", "for a yes-or-no probe, the sound that it asks about", metavar="SOUND")
    any_task.add_options(parser)
    return parser.parse_args(argv)


def main(argv: list[str]) -> int:
    args = arguments(argv)
    if args.id and args.answer is None:
        explain_saved(args)
    else:
        explain_typed(args)
    return 0


def typed_item(args: argparse.Namespace) -> tuple[Task, Item]:
    """Return the one task that the typed references fit, and its item for them."""
    references = {role: (getattr(args, role),) for role in ROLES if getattr(args, role)}
    items = {task: task.typed(references, args.condition) for task in registry.TASKS.values()}
    fitting = [(task, item) for task, item in items.items() if item]
    if args.answer is None or args.id or len(fitting) != 1:
        raise InputError(
            "name an id, or type --answer with --target, with --source, with --probe, or with "
            "--audio and --subtitle."
        )
    return fitting[0]


def explain_typed(args: argparse.Namespace) -> None:
    """Print how the rules label an answer that the user typed, with its references."""
    task, item = typed_item(args)
    chosen = options.choices(args)
    console.warn(*runs.unused_options([task], [], chosen))
    reading = task.rows.read(args.answer)
    if fault := reading.fault(needs_final=not task.rules.raw):
        _show_answer(reading)
        raise InputError(f"{fault}, so the scorers refuse it.")
    # A dataset's other categories can change a label, so one is used if it is named or is here.
    folders = (folder for folder in chosen.release or [Path()] if task in registry.tasks_of(folder))
    suite = next((task.load(folder, chosen) for folder in folders), None)
    categories = [category for (category,) in item.references.values()]
    _explain(task, suite, reading, item, chosen._replace(categories=categories))


def explain_saved(args: argparse.Namespace) -> None:
    """Explain each answer that the runs hold for an id."""
    chosen = options.choices(args)
    by_task = runs.by_task(runs.named_or_cached(args.predictions, chosen))
    unused = runs.unused_options(list(by_task), [], chosen)
    mappings = []
    for task, sources in by_task.items():
        suite = runs.suite_of(task, sources, chosen)
        items = [item for (name, _), item in suite.items.items() if name == fold_id(args.id)]
        needs_final = task.rules.reads_final(task.rules.default, chosen)
        for run in gate.admit(task, suite, sources, partial=True):
            usable = run.usable(needs_final=needs_final)
            for item in (item for item in items if item in usable):
                asked = f" ({PRESENTATIONS[task].kind(item)}, {item.mode})" if item.mode else ""
                show(f"{item.id}{asked}, {run.model}, {suite.name}")
                _explain(task, suite, run.readings[item], item, chosen)
                mappings.append(suite.mapping)
    if not mappings:
        raise InputError(
            f"no run has a usable answer with the id {args.id!r} on this dataset. Check the id, or "
            "name --predictions and --release."
        )
    note_fields(*mappings)
    console.warn(*unused)


def line(name: str, text: object) -> None:
    show(f"  {name:17}{text}")


def _show_answer(reading: Reading) -> None:
    line("answer", repr(reading.text))
    for kind, text in reading.aside:
        line("  set aside", f"{kind}: {console.excerpt(text, 200)}")
    if reading.final != reading.text.strip():
        line("  final answer", repr(reading.final))


def _explain(
    task: Task, suite: Suite | None, reading: Reading, item: Item, chosen: Choices
) -> None:
    """Show an answer's ruling under each rule of its task."""
    _show_answer(reading)
    references = ", ".join(f"{role} {names[0]}" for role, names in item.references.items())
    kind = PRESENTATIONS[task].kind(item)
    line("references", f"{references}; {kind}" if kind else references)
    for rule in task.rules.names:
        reads_final = task.rules.reads_final(rule, chosen)
        if fault := reading.fault(needs_final=reads_final):
            line(rule, f"refused: {fault}")
            continue
        judge = task.judge(suite, rule, chosen)
        ruling = judge(reading.final if reads_final else reading.text, item)
        line(rule or "label", ruling.label)
        for step, text in ruling.steps():
            line(f"  {step}", text)
    show()


if __name__ == "__main__":
    sys.exit(console.run(main))
