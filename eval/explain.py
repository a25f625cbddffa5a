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


def main(argv: list[str]) -> int:
    parser = console.parser(
        __doc__,
        "S0001__O",
        '--answer "Hot dog" --target cup --donor dog',
        '--answer "No barking, only rain" --source dog --donor rain',
        '--answer "sixty-four per cent" --audio 64% --subtitle 46%',
        '--answer "I only hear static" --probe guitar',
    )
    add = Options(parser)
    add("id", "a request's or a case's id", nargs="?")
    options.add_runs(parser)
    add("--answer", metavar="TEXT")
    add("--target", "OTC: the target's category")
    add("--donor", "the donor's category, or the donor sound", default="")
    add("--condition", "OTC", choices=CONDITIONS, default="T")
    add("--source", "MUTE, SWAP, MIX: the visible source's sound")
    add("--audio", "CLASH: the spoken value")
    add("--subtitle", "CLASH: the subtitle's value")
    add("--probe", "the probes: the sound that was asked about", metavar="SOUND")
    any_task.add_options(parser)
    args = parser.parse_args(argv)

    if args.id and args.answer is None:
        return look_up(args)
    roles = ("target", "source", "donor", "audio", "subtitle", "probe")
    given = {role: (getattr(args, role),) for role in roles if getattr(args, role)}
    items = {task: task.typed(given, args.condition) for task in registry.TASKS.values()}
    named = [(task, item) for task, item in items.items() if item]
    if args.answer is None or args.id or len(named) != 1:
        raise InputError(
            "name an id, or type --answer with --target, with --source, with --probe, or with "
            "--audio and --subtitle."
        )
    ((task, item),), chosen = named, options.choices(args)
    console.warn(*runs.unused_options([task], [], chosen))
    reading = task.rows.read(args.answer)
    if fault := reading.fault(needs_final=not task.rules.raw):
        _show_answer(reading)
        raise InputError(f"{fault}, so the scorers refuse it.")
    folders = (folder for folder in chosen.release or [Path()] if task in registry.tasks_of(folder))
    suite = next((task.load(folder, chosen) for folder in folders), None)
    own = [category for (category,) in item.references.values()]
    _explain(task, suite, reading, item, chosen._replace(categories=own))
    return 0


def look_up(args: argparse.Namespace) -> int:
    """Explain each answer that the runs hold for an id."""
    chosen, suites = options.choices(args), []
    by_task = runs.by_task(runs.named_or_cached(args.predictions, chosen))
    unused = runs.unused_options(list(by_task), [], chosen)
    for task, sources in by_task.items():
        suite = runs.suite_of(task, sources, chosen)
        items = [item for (name, _), item in suite.items.items() if name == fold_id(args.id)]
        needs_final = task.rules.reads_final(task.rules.default, chosen)
        for run in gate.admit(task, suite, sources, partial=True):
            for item in filter(run.usable(needs_final=needs_final).__contains__, items):
                asked = f" ({PRESENTATIONS[task].kind(item)}, {item.mode})" if item.mode else ""
                show(f"{item.id}{asked}, {run.model}, {suite.name}")
                _explain(task, suite, run.readings[item], item, chosen)
                suites.append(suite.mapping)
    if not suites:
        raise InputError(
            f"no run has a usable answer with the id {args.id!r} on this dataset. Check it, or "
            "name --predictions and --release."
        )
    note_fields(*suites)
    console.warn(*unused)
    return 0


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
    line(
        "references", references + (f"; {kind}" if (kind := PRESENTATIONS[task].kind(item)) else "")
    )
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
