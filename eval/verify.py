"""Check a dataset: first every hash in checksums.json, and then that the data is consistent.

A file in results/ that has no hash is scored again from its run, and must come out the same.
"""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from decoylib.analysis import claimed
from decoylib.base import checksums, console, releases
from decoylib.base.console import InputError, Options
from decoylib.scoring.choices import Choices
from decoylib.scoring.task import Task
from decoylib.tasks import manifest_keys, registry


def arguments(argv: list[str]) -> argparse.Namespace:
    parser = console.parser(__doc__, "--release OTC-Bench")
    releases.add_option(parser)
    manifest_keys.add_option(parser)
    Options(parser).flag("--update", "rewrite checksums.json of a dataset that decoybench built")
    return parser.parse_args(argv)


def main(argv: list[str]) -> int:
    args = arguments(argv)
    is_pinned = args.release and (args.release / "checksums.json").exists()
    release = args.release if is_pinned else registry.find(args.release)
    tasks = registry.tasks_of(release)
    chosen = Choices([release], field=args.field)
    console.show(f"dataset: {release.resolve()}")
    if args.update:
        return update(release, tasks, chosen)
    are_hashes_right = check_hashes(release, tasks)
    is_data_right = check_data(release, tasks, chosen) and check_results(release, chosen)
    return 0 if are_hashes_right and is_data_right else 1


def update(release: Path, tasks: Sequence[Task], chosen: Choices) -> int:
    checksums.check_ours(release)
    if not check_data(release, tasks, chosen):
        return 1
    console.show(f"wrote checksums.json: {checksums.update(release):,} files")
    return 0


def show(text: str, *, is_ok: bool) -> None:
    console.show(f"{'ok' if is_ok else 'FAILED':8}{text}")


def check_hashes(release: Path, tasks: Sequence[Task]) -> bool:
    """Print the state of the hashes, and return whether they pass. OST-DiagBench publishes none."""
    if not (release / "checksums.json").exists():
        if any(task.benchmark and task.benchmark.publishes_checksums for task in tasks):
            show("checksums.json is missing", is_ok=False)
            return False
        console.show("skipped hashes: there is no checksums.json")
        return True
    count, faults, unlisted = checksums.check(release)
    for fault in faults:
        show(fault, is_ok=False)
    show(f"hashes: {count - len(faults):,} of {count:,} files match", is_ok=not faults)
    if unchecked := [name for name in unlisted if not name.startswith("results/")]:
        console.note(f"note: not in checksums.json, so not checked: {console.some(unchecked)}")
    return not faults


def check_data(release: Path, tasks: Sequence[Task], chosen: Choices) -> bool:
    """Print what each benchmark's data holds or what is wrong with it, and return if all pass."""
    summaries = {}
    faults = {}
    for task in tasks:
        name = (task.benchmark or task).name
        try:
            summaries[name] = task.verify(release, chosen)
        except InputError as error:
            faults[name] = str(error)
    for name, text in (summaries | faults).items():
        show(f"{name} data: {text}", is_ok=name not in faults)
    return not faults


def check_results(release: Path, chosen: Choices) -> bool:
    """Check each result that has no hash against its run, and return whether all agree."""
    verdicts = claimed.check_unpinned(release, chosen)
    for path, (is_given, lines) in verdicts.items():
        show(f"{path.as_posix()}: {console.some(lines[:3])}", is_ok=is_given)
    return all(is_given for is_given, _ in verdicts.values())


if __name__ == "__main__":
    sys.exit(console.run(main))
