"""Check a dataset: every hash in checksums.json, then the data's own rules."""

import sys
from collections.abc import Callable
from pathlib import Path

import checksums
import console
import data_rules
import manifest_keys
import releases
from console import InputError, Options
from forms import FORMS, OTC


def main(argv: list[str]) -> int:
    parser = console.parser(__doc__, "--release OTC-Bench")
    releases.add_option(parser)
    manifest_keys.add_option(parser)
    Options(parser).flag("--update", "rewrite checksums.json of a dataset that decoybench built")
    args = parser.parse_args(argv)

    folder = args.release or Path()
    release = (
        folder
        if (folder / "checksums.json").exists() and args.release
        else releases.find(args.release)
    )
    forms = [FORMS[task] for task in releases.tasks_of(release)]
    console.show(f"dataset: {release.resolve()}")
    if args.update:
        checksums.check_ours(release)
    failed = False if args.update else check_hashes(release, needed=OTC in forms)
    checks: dict[str, Callable[[], str]] = (
        {"OTC": lambda: data_rules.otc(release)} if OTC in forms else {}
    )
    if any(form.operations for form in forms):
        checks["OST"] = lambda: data_rules.ost(release, args.field)
    for name, check in checks.items():
        try:
            console.show(f"ok      {name} data: {check()}")
        except InputError as error:
            console.show(f"FAILED  {name} data: {error}")
            failed = True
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
    if unlisted:
        console.note(f"note: not in checksums.json, so not checked: {console.some(unlisted)}")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(console.run(main))
