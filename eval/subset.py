"""Draw a seeded, stratified part of a dataset, for a quick check or a split.

The result is an ordinary dataset folder with the same ids, so a run on the whole dataset can be
scored on it. With --rest, the two parts share no picture, video, sound, fact or donor.
"""

import argparse
import sys
from collections.abc import Mapping, Sequence
from math import sqrt
from pathlib import Path

from decoylib.base import checksums, console, releases
from decoylib.base.console import InputError, Options, plural, some
from decoylib.base.records import comma_separated, fold_id
from decoylib.building import splits, subsets
from decoylib.building.splits import Cluster
from decoylib.scoring.choices import Choices
from decoylib.scoring.items import Suite
from decoylib.scoring.task import Task
from decoylib.tasks import manifest_keys, registry
from decoylib.tasks.registry import TASKS

DRAWN_TASKS = [name for name, task in TASKS.items() if task.drawn]


def command_line() -> argparse.ArgumentParser:
    parser = console.parser(
        __doc__, "--release OTC-Bench --cohort new_500 --size 100 --output dev --rest test"
    )
    add = Options(parser)
    releases.add_option(parser)
    add.count("--size", 1, "how many targets, groups or CLASH items to draw, for each task")
    meaning = "leave out these cases, pairs, targets, donors or groups"
    add("--without", meaning, type=comma_separated, default=[], metavar="ID,...")
    add.folder("--output", "a new dataset folder for what is drawn", required=True)
    add.folder("--rest", "a new dataset folder for what is not drawn")
    add.flag("--share-donors", "let both halves use the same donors; enough for tuning a prompt")
    meaning = "draw only for these tasks (default: all that the dataset has)"
    add("--task", meaning, nargs="+", choices=DRAWN_TASKS)
    add("--cohort", "OTC: draw from this cohort, and leave the others out of --rest too")
    add.count("--seed", 0, "the seed of the draw", default=0)
    manifest_keys.add_option(parser)
    return parser


def main(argv: list[str]) -> int:
    args = command_line().parse_args(argv)
    release = registry.find(args.release, *(TASKS[name] for name in args.task or ()))
    tasks = [task for task in registry.tasks_of(release) if task.name in (args.task or DRAWN_TASKS)]
    _check_options(args, tasks)
    chosen = Choices(field=args.field, cohort=args.cohort)
    suites = {task: task.load(release, chosen) for task in tasks}
    without = set(map(fold_id, args.without))
    if unknown := without.difference(*map(subsets.names_in, suites.values())):
        raise InputError(f"--without has {some(sorted(unknown))}, which is no id of {release}.")
    drawn, rest = _drawn_and_rest(suites, without, args)
    about = {"parent": suites[tasks[0]].name, "seed": args.seed, "size": args.size}
    if without:
        about["without"] = sorted(without)
    subsets.write(list(suites.values()), drawn, args.output, about | {"is_rest": False})
    if args.rest:
        subsets.write(list(suites.values()), rest, args.rest, about | {"is_rest": True})
    if args.size:
        # This is half of Wilson's interval at 50%, with each cluster counted as one case.
        reach = 1.96 * 50 / sqrt(args.size + 1.96**2)
        console.show(
            f"Expect a 95% interval of about ±{reach:.0f} points on a rate near 50%. It is wider "
            "where the donors are resampled too, as on MIX."
        )
    console.show(f"wrote {' and '.join(map(str, filter(None, (args.output, args.rest))))}")
    return 0


def _check_options(args: argparse.Namespace, tasks: Sequence[Task]) -> None:
    """Refuse options that do not fit together, and output folders that hold a dataset."""
    if args.cohort and not any("cohort" in task.options for task in tasks):
        raise InputError("only OTC has cohorts. Drop --cohort.")
    if not (args.size or args.without) or (args.rest and not args.size):
        raise InputError(
            "name a --size to draw, or the cases to go --without. --rest needs --size."
        )
    folders: dict[str, Path] = {"--output": args.output}
    if args.rest:
        folders["--rest"] = args.rest
    is_one_folder = args.rest and args.rest.resolve() == args.output.resolve()
    for option, folder in folders.items():
        checksums.check_new(folder, option)
        if is_one_folder or (folder / "data").exists():
            raise InputError(
                f"{folder} is taken. Name a new folder for {' and for '.join(folders)}."
            )


def _drawn_and_rest(
    suites: Mapping[Task, Suite], without: set[str], args: argparse.Namespace
) -> tuple[list[Cluster], list[Cluster]]:
    """Return the clusters of all tasks that are drawn and those of the rest, and say how many."""
    allowed = {
        task: subsets.clusters_of(suite, args.cohort, without, for_split=bool(args.rest))
        for task, suite in suites.items()
    }
    halves = {task: _halves(task, clusters, args) for task, clusters in allowed.items()}
    drawn = [cluster for of_task, _ in halves.values() for cluster in of_task]
    rest = []
    for task, (of_task, others) in halves.items():
        if without:
            _show_rejected(task, suites[task], allowed[task], args.cohort)
        console.show(
            f"{task.name}: drew {len(of_task):,} of {plural(len(allowed[task]), task.drawn)}."
        )
        if args.rest:
            kept = splits.apart(others, drawn, by_donors=not args.share_donors)
            _show_rest(task, allowed[task], of_task, kept)
            rest += kept
    return drawn, rest


def _show_rejected(task: Task, suite: Suite, allowed: list[Cluster], cohort: str | None) -> None:
    """Say what --without has taken from one task: questions, and whole clusters."""
    whole = subsets.clusters_of(suite, cohort, set(), for_split=False)
    lost = subsets.ids_of(whole) - subsets.ids_of(allowed)
    items = [item for item in suite.items.values() if item.key[0] in lost]
    kept = {item.cluster for item in suite.items.values() if item.key[0] not in lost}
    gone = dict.fromkeys(item.cluster for item in items if item.cluster not in kept)
    line = f"{task.name}: --without leaves out {plural(len(lost), 'question')}"
    if items:
        line += f" ({some(dict.fromkeys(item.id for item in items))})"
    if gone:
        line += f", and with them {plural(len(gone), task.drawn)} altogether ({some(gone)})"
    console.show(f"{line}.")


def _show_rest(
    task: Task, allowed: list[Cluster], drawn: list[Cluster], rest: list[Cluster]
) -> None:
    """Say how large a task's rest is, refusing one that is empty."""
    if not rest:
        raise InputError(
            f"no {task.drawn} is left for --rest. Lower --size, or choose with --task."
        )
    every = len(subsets.ids_of(allowed))
    lost = every - len(subsets.ids_of(drawn + rest))
    console.show(f"  The rest has {plural(len(rest), task.drawn)}.")
    if lost:
        console.show(
            f"  {lost:,} of {every:,} questions are in neither half. With them, the halves would "
            "share a picture, a video,\n  a sound, a fact or a donor."
        )


def _halves(
    task: Task, clusters: list[Cluster], args: argparse.Namespace
) -> tuple[list[Cluster], list[Cluster]]:
    """Return the draw, and the clusters from which a rest may be taken."""
    size = args.size or len(clusters)
    needed = size + 1 if args.rest else size
    if needed > len(clusters) or not clusters:
        raise InputError(
            f"the dataset has {plural(len(clusters), task.drawn)}, too few for --size "
            f"{size}{' and a rest' if args.rest else ''}. Lower it, or choose with --task."
        )
    if not args.rest or args.share_donors or not any(cluster.donors for cluster in clusters):
        return splits.draw(clusters, size, args.seed), clusters
    halves = splits.split(clusters, size, args.seed)
    if not halves:
        raise InputError(
            f"{task.name} has too few donors for {size} {task.drawn}s and a rest with none in "
            "common. Lower --size, or pass --share-donors if nothing is trained on the rest."
        )
    return halves


if __name__ == "__main__":
    sys.exit(console.run(main))
