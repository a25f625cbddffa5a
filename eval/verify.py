"""Check a dataset: every hash in checksums.json, then the data's own rules.

A result that has no hash there must be what its run gives.
"""

import sys
from pathlib import Path

from decoylib.analysis import claimed
from decoylib.base import checksums, console, releases
from decoylib.base.console import InputError, Options
from decoylib.scoring.choices import Choices
from decoylib.tasks import manifest_keys, registry


def main(argv: list[str]) -> int:
    parser = console.parser(__doc__, "--release OTC-Bench")
    releases.add_option(parser)
    manifest_keys.add_option(parser)
    Options(parser).flag("--update", "rewrite checksums.json of a dataset that decoybench built")
    args = parser.parse_args(argv)

    is_pinned = args.release and (args.release / "checksums.json").exists()
    release = args.release if is_pinned else registry.find(args.release)
    tasks = registry.tasks_of(release)
    console.show(f"dataset: {release.resolve()}")
    if args.update:
        checksums.check_ours(release)
    needed = any(task.benchmark and task.benchmark.publishes_checksums for task in tasks)
    failed = False if args.update else check_hashes(release, needed=needed)
    seen, faults = {}, {}
    for task in tasks:
        try:
            seen[(task.benchmark or task).name] = task.verify(release, Choices(field=args.field))
        except InputError as error:
            faults[(task.benchmark or task).name] = str(error)
    for name, text in (seen | faults).items():
        console.show(f"{'FAILED' if name in faults else 'ok':8}{name} data: {text}")
    results = (
        {}
        if args.update or faults
        else claimed.unpinned(release, Choices([release], field=args.field))
    )
    for path, (is_given, lines) in results.items():
        console.show(
            f"{'ok' if is_given else 'FAILED':8}{path.as_posix()}: {console.some(lines[:3])}"
        )
    failed = failed or bool(faults) or not all(is_given for is_given, _ in results.values())
    if args.update and not failed:
        console.show(f"wrote checksums.json: {checksums.update(release):,} files")
    return int(failed)


def check_hashes(release: Path, *, needed: bool) -> bool:
    """Print the state of the hashes and return whether any failed. OST-DiagBench publishes none."""
    if not (release / "checksums.json").exists():
        console.show(
            "FAILED  checksums.json is missing"
            if needed
            else "skipped hashes: there is no checksums.json"
        )
        return needed
    count, faults, unlisted = checksums.check(release)
    for fault in faults:
        console.show(f"FAILED  {fault}")
    console.show(
        f"{'FAILED' if faults else 'ok':8}hashes: {count - len(faults):,} of {count:,} files match"
    )
    if unlisted := [name for name in unlisted if not name.startswith("results/")]:
        console.note(f"note: not in checksums.json, so not checked: {console.some(unlisted)}")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(console.run(main))
