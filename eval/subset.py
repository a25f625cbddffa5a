"""Draw a seeded, stratified part of a dataset, for a quick check or a split.

The result is an ordinary dataset folder with the parent's ids, and takes answers to the parent.
The draw and the --rest share nothing that a model could learn by heart.
"""

import argparse
import sys
from math import sqrt

from decoylib.base import checksums, console, releases
from decoylib.base.console import InputError, Options, plural, some
from decoylib.base.records import comma_separated, fold_id
from decoylib.building import splits, subsets
from decoylib.building.splits import Cluster
from decoylib.scoring.choices import Choices
from decoylib.scoring.task import Task
from decoylib.tasks import manifest_keys, registry
from decoylib.tasks.registry import TASKS


def main(argv: list[str]) -> int:
    parser = console.parser(
        __doc__, "--release OTC-Bench --cohort new_500 --size 100 --output dev --rest test"
    )
    add, own_suites = Options(parser), [name for name, row in TASKS.items() if row.drawn]
    releases.add_option(parser)
    add.count("--size", 1, "targets, groups or CLASH items, for each task")
    add(
        "--without",
        "leave out these cases, pairs, targets, donors or groups",
        type=comma_separated,
        default=[],
        metavar="ID,...",
    )
    add.folder("--output", "new dataset folder", required=True)
    add.folder("--rest", "new dataset folder for the others")
    add.flag("--share-donors", "let the two have donors in common, as for tuning a prompt")
    add("--task", "only these (default: all that the dataset has)", nargs="+", choices=own_suites)
    add("--cohort", "OTC: draw from this cohort, and leave the others out of --rest too")
    add.count("--seed", 0, "default: %(default)s", default=0)
    manifest_keys.add_option(parser)
    args = parser.parse_args(argv)

    release = registry.find(args.release, *(TASKS[name] for name in args.task or ()))
    tasks = [own for own in registry.tasks_of(release) if own.name in (args.task or own_suites)]
    if args.cohort and not any("cohort" in task.options for task in tasks):
        raise InputError("only OTC has cohorts. Drop --cohort.")
    if not (args.size or args.without) or (args.rest and not args.size):
        raise InputError(
            "name a --size to draw, or the cases to go --without. --rest needs --size."
        )
    folders = {"--output": args.output} | ({"--rest": args.rest} if args.rest else {})
    for option, folder in folders.items():
        checksums.check_new(folder, option)
        if (folder / "data").exists() or (
            args.rest and args.rest.resolve() == args.output.resolve()
        ):
            raise InputError(f"{folder} is taken. Give {' and '.join(folders)} a new folder each.")

    chosen, without = Choices(field=args.field, cohort=args.cohort), set(map(fold_id, args.without))
    suites = {task: task.load(release, chosen) for task in tasks}
    if unknown := without.difference(*map(subsets.names_in, suites.values())):
        raise InputError(f"--without has {some(sorted(unknown))}, which is no id of {release}.")
    whole = {
        task: subsets.clusters_of(suite, args.cohort, without, for_split=bool(args.rest))
        for task, suite in suites.items()
    }
    halves = {task: _halves(task, clusters, args) for task, clusters in whole.items()}
    drawn, rest = [cluster for own, _ in halves.values() for cluster in own], []
    for task, (own, others) in halves.items():
        line = f"{task.name}: {len(own):,} of {plural(len(whole[task]), task.drawn)}"
        if args.rest:
            rest += (kept := splits.apart(others, drawn, by_donors=not args.share_donors))
            if not kept:
                raise InputError(
                    f"no {task.drawn} is left for --rest. Lower --size, or choose with --task."
                )
            asked, left = (len(subsets.ids_of(part)) for part in (whole[task], own + kept))
            line += f"; the rest has {len(kept):,}. {asked - left:,} of {asked:,} ids are left out"
            line += ", as they would join the two:\n  by a photograph or its near copy, a video, a "
            line += "sound, a fact or a donor."
        console.show(line)
    about = {"parent": suites[tasks[0]].name, "seed": args.seed, "size": args.size}
    about |= {"without": sorted(without)} if without else {}
    for folder, clusters in zip(folders.values(), (drawn, rest), strict=False):
        subsets.write([*suites.values()], clusters, folder, about | {"is_rest": clusters is rest})
    if args.size:
        reach = 98 / sqrt(args.size + 1.96**2)  # Wilson's, were each cluster one case
        console.show(
            f"Expect a 95% interval up to {2 * reach:.0f} points wide (±{reach:.0f}) on a rate "
            "near 50%."
        )
    console.show(f"wrote {' and '.join(map(str, folders.values()))}")
    return 0


def _halves(
    task: Task, clusters: list[Cluster], args: argparse.Namespace
) -> tuple[list[Cluster], list[Cluster]]:
    """Return the draw, and the clusters from which a rest may be taken."""
    if (size := args.size or len(clusters)) + bool(args.rest) > len(clusters) or not clusters:
        raise InputError(
            f"the dataset has {plural(len(clusters), task.drawn)}, too few for --size "
            f"{size}{' and a rest' if args.rest else ''}. Lower it, or choose with --task."
        )
    if not args.rest or args.share_donors or not any(own.donors for own in clusters):
        return splits.draw(clusters, size, args.seed), clusters
    if not (halves := splits.split(clusters, size, args.seed)):
        raise InputError(
            f"{task.name} has too few donors for {size} {task.drawn}s and a rest with none in "
            "common. Lower --size, or pass --share-donors if nothing is trained on the rest."
        )
    return halves


if __name__ == "__main__":
    sys.exit(console.run(main))
