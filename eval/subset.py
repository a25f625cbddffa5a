"""Draw a seeded, stratified part of a dataset, for a quick check or a split.

The result is an ordinary dataset folder with the parent's ids, and takes answers to the parent.
"""

import sys
from math import sqrt

from decoylib.base import checksums, console, releases
from decoylib.base.console import InputError, Options, plural
from decoylib.building import subsets
from decoylib.scoring.choices import Choices
from decoylib.tasks import manifest_keys, registry
from decoylib.tasks.registry import TASKS


def main(argv: list[str]) -> int:
    parser = console.parser(
        __doc__, "--release OTC-Bench --cohort new_500 --size 100 --output dev --rest test"
    )
    add, own_suites = Options(parser), [name for name, row in TASKS.items() if row.drawn]
    releases.add_option(parser)
    add.count("--size", 1, "targets, groups or CLASH items, for each task", required=True)
    add.folder("--output", "new dataset folder", required=True)
    add.folder("--rest", "new dataset folder for the others")
    add("--task", "only these (default: all that the dataset has)", nargs="+", choices=own_suites)
    add("--cohort", "OTC: draw from this cohort, and leave the others out of --rest too")
    add.count("--seed", 0, "default: %(default)s", default=0)
    manifest_keys.add_option(parser)
    args = parser.parse_args(argv)

    release = registry.find(args.release, *(TASKS[name] for name in args.task or ()))
    tasks = [own for own in registry.tasks_of(release) if own.name in (args.task or own_suites)]
    if args.cohort and not any("cohort" in task.options for task in tasks):
        raise InputError("only OTC has cohorts. Drop --cohort.")
    folders = [args.output, *filter(None, [args.rest])]
    for folder in folders:
        checksums.check_new(folder)
        if (folder / "data").exists() or len({own.resolve() for own in folders}) < len(folders):
            raise InputError(f"{folder} is taken. Give --output and --rest each a new folder.")

    suites, drawn, others, lines = [], [], [], []
    for task in tasks:
        suite = task.load(release, Choices(field=args.field, cohort=args.cohort))
        clusters = subsets.clusters_of(suite, args.cohort)
        console.warn(*suite.warnings)
        own = subsets.draw(clusters, min(args.size, len(clusters)), args.seed)
        rest = subsets.rest(clusters, own)
        if args.size > len(clusters) or (args.rest and not rest):
            raise InputError(
                f"{release} has {plural(len(clusters), task.drawn)}, too few for --size "
                f"{args.size}{' and a rest' if args.rest else ''}. Lower it, or choose with --task."
            )
        lines.append(f"{task.name}: {len(own):,} of {plural(len(clusters), task.drawn)}")
        if args.rest:
            lines[-1] += _of_rest(own, rest, len(clusters))
        suites.append(suite)
        drawn += own
        others += rest
    about = {"parent": suites[0].name, "seed": args.seed, "size": args.size}
    for folder, clusters in zip(folders, (drawn, others), strict=False):
        subsets.write(suites, clusters, folder, about | {"is_rest": clusters is others})
    console.show("\n".join(lines))
    reach = 98 / sqrt(args.size + 1.96**2)  # Wilson's, were each cluster one case
    console.show(
        f"Expect a 95% interval up to {2 * reach:.0f} points wide (±{reach:.0f}) on a rate near "
        f"50%.\nwrote {' and '.join(map(str, folders))}"
    )
    return 0


def _of_rest(drawn: list[subsets.Cluster], rest: list[subsets.Cluster], total: int) -> str:
    text = f"; the rest has {len(rest):,}"
    if neither := total - len(drawn) - len(rest):
        text += f", as {neither:,} more share a photograph, video or fact with the draw"
    own, theirs = ({d for cluster in half for d in cluster.donors} for half in (drawn, rest))
    shared = f"{len(own & theirs):,} of {plural(len(own | theirs), 'donor')}"
    return text + (f". The two share {shared if own & theirs else 'no donors'}" if own else "")


if __name__ == "__main__":
    sys.exit(console.run(main))
