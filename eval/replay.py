"""Check results against the answers that they are said to come from.

With --claimed and a folder that `tables`, `study` or `diagnose` wrote, or any one file in it, make
the files again with the options in the folder's made_by.json, and compare.
With --claimed and a scorer's file, find the rule and options under which the run gives that file.
Without --claimed, score every cached run of a dataset again, and compare with its results/.
The exit status is 1 if any cell differs, or if there was nothing to check.
"""

import argparse
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from decoylib.analysis import claimed, frozen_results, remaking, runs
from decoylib.analysis.gathered import Gathered
from decoylib.analysis.remaking import FileVerdict
from decoylib.base import checksums, console, folder_records
from decoylib.base.console import InputError, Options
from decoylib.base.folder_records import Making
from decoylib.base.output_files import write_files
from decoylib.commands import any_task, options
from decoylib.scoring.choices import Choices
from decoylib.tasks import captions, registry

SHOWN_LINES = 20
STATES = ("identical", "same cells", "different", "unchecked")


def command_line() -> argparse.ArgumentParser:
    parser = console.parser(
        __doc__,
        "--claimed outputs/study --predictions their-runs --release OTC-Bench",
        "--claimed theirs.csv --predictions theirs.jsonl --release OTC-Bench",
        "--release OTC-Bench",
    )
    add = Options(parser)
    add.file("--claimed", "the folder or the file of results to check")
    meaning = "the runs that it is said to come from, or folders of them (default: the cached runs)"
    add.file("--predictions", meaning, "RUN", nargs="+", default=[])
    any_task.add_options(parser)
    options.add_bootstrap(parser)
    add.flag("--update", "write results/ anew, in a dataset that decoybench has built")
    return parser


def main(argv: list[str]) -> int:
    parser = command_line()
    args = parser.parse_args(argv)
    chosen = options.choices(args)
    if not args.claimed:
        if args.predictions:
            raise InputError("--predictions needs --claimed, which names the result to check.")
        idle = "data conditions cohort final_answer draws seed"
        console.warn_unused(parser, args, idle, "without --claimed")
        release = registry.find(args.release[-1] if args.release else None)
        chosen = Choices([release], field=args.field, lexicon=args.lexicon, as_is=True)
        console.show(f"dataset: {release.resolve()}")
        return refreeze(chosen) if args.update else tell(frozen_results.verdicts(chosen))
    if args.update:
        raise InputError("--update rewrites a dataset's own results, and takes no --claimed.")
    if not args.claimed.exists():
        raise console.Missing(args.claimed)
    if makings := remaking.makings_of(args.claimed):
        recorded = "field conditions cohort allow_partial as_is final_answer draws seed"
        console.warn_unused(
            parser, args, recorded, f"here, since {folder_records.NAME} has the options"
        )
        return review_folder(args.claimed, makings, args.predictions, chosen)
    return review_file(args.claimed, args.predictions, chosen)


def refreeze(chosen: Choices) -> int:
    (release,) = chosen.release
    checksums.check_ours(release)
    fresh = frozen_results.rescored(chosen, None)
    write_files({release / "results" / name: text for name, (text, _) in fresh.items()}, force=True)
    checksums.repin(release, [f"results/{name.as_posix()}" for name in fresh])
    console.show(f"refroze {len(fresh)} files in {release / 'results'}")
    return 0


def review_folder(
    claim: Path, makings: Sequence[Making], paths: Sequence[Path], places: Choices
) -> int:
    """Make a folder's files again, and compare them all, or the one that is claimed."""
    offered = runs.named_or_cached(paths, places)
    folder = claim if claim.is_dir() else claim.parent
    remade = [remaking.again(making, folder, offered, places) for making in makings]
    for _, made in remade:
        console.show(f"Made again by: {made.recipe.typed()}")
        for source, factors in made.runs:
            listed = "".join(f", {name}={value}" for name, value in factors.items())
            console.show(f"  run: {source.name}, named {source.model}{listed}")
        console.show("\n".join(f"  signature: {text}" for text in dict.fromkeys(made.signatures)))
    status = tell(remaking.verdicts(claim, remade))
    if status:
        for cause in dict.fromkeys(cause for call in remade for cause in call.causes()):
            console.show(f"possible cause: {cause}")
    return status


def review_file(claim: Path, paths: Sequence[Path], chosen: Choices) -> int:
    """Find the options under which a scorer writes a file, or show how the nearest differ."""
    if claim.is_dir():
        raise InputError(
            f"{claim} has no {folder_records.NAME} of `tables`, `study` or `diagnose`, so nothing "
            "says how it was made. Get that file from the author. To check a CSV that a scorer "
            "such as `evaluate` wrote, give that file to --claimed, not its folder."
        )
    if not paths:
        raise InputError(f"name the run that {claim} is said to come from, with --predictions.")
    match = claimed.nearest(paths, claim, chosen)
    if match.lines:
        console.show(f"No rule gives {claim}. The nearest is `{match.command}`, which differs so:")
        show(FileVerdict(Path("claimed -> rescored"), "different", match.lines))
    else:
        console.show(f"{console.some(paths)} gives {claim}, by `{match.command}`.")
    gathered = Gathered(match.scores)
    for score in filter(captions.caution, match.scores):
        console.show(f"Take care with {score.model}: {captions.caution(score)}")
    gathered.sign_off(has_shown_cautions=True)
    return int(bool(match.lines))


def tell(verdicts: Iterable[FileVerdict]) -> int:
    """Print each verdict and their counts, and return the exit status."""
    counts: Counter[str] = Counter()
    for verdict in verdicts:
        counts[verdict.state] += 1
        show(verdict)
    console.show(", ".join(f"{counts[state]} {state}" for state in STATES))
    return int(bool(counts["different"]) or not (counts["identical"] or counts["same cells"]))


def show(verdict: FileVerdict) -> None:
    path, state, lines = verdict
    console.show(f"{state.upper() if state == 'different' else state:11}{path.as_posix()}")
    for line in lines[:SHOWN_LINES]:
        console.show(f"{'':13}{line}")
    if len(lines) > SHOWN_LINES:
        console.show(f"{'':13}... and {len(lines) - SHOWN_LINES:,} more")


if __name__ == "__main__":
    sys.exit(console.run(main))
