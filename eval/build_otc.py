"""Build a new OTC suite from a COCO-format annotation file and its pictures. Needs Pillow.

The result is a dataset folder for verify, render, run and evaluate. One seed gives one suite.
With --like it is a sibling of another suite: the same targets and donors, at another dose.
"""

import re
import sys
from collections import Counter

from decoylib.base import checksums, console, releases
from decoylib.base.console import InputError, Options
from decoylib.base.output_files import staging
from decoylib.building import coco, geometry
from decoylib.tasks import otc_suite, registry


def main(argv: list[str]) -> int:
    parser = console.parser(
        __doc__,
        "--annotations instances.json --images photos --output my-otc --targets 100",
        "--like OTC-Bench --cohort new_500 --scale 0.6 --position left_top --output doses/s060",
    )
    add = Options(parser)
    origin = Options(parser.add_mutually_exclusive_group(required=True))
    origin.file("--annotations", "in COCO's format: boxes, with or without masks")
    origin.file("--like", "the suite to make a sibling of", metavar="RELEASE")
    add("--scale", "--like: of R's sides, up to 1 (default: 1)", type=float, default=1.0)
    add("--position", "--like: of P", choices=geometry.POSITIONS, default="left_top")
    add.folder("--images", "folder of the pictures (--like: that suite's own)")
    add.folder("--output", "new dataset folder", required=True)
    add.count("--targets", 1, "default: as many as are usable, up to 100")
    add.count("--seed", 0, default=0)
    add("--cohort", "its name (default: custom); with --like, the one to keep")
    add("--prefix", "letters that start each target id", default="C")
    add(
        "--donor-categories",
        "default: the official eight, as far as they are usable",
        type=names,
        metavar="A,B",
    )
    add("--target-categories", "default: all the others", type=names, metavar="A,B")
    add.count("--donors-per-category", 1, "default: 2, or 1 if some category has no more")
    add.count("--min-side", 16, "of a box", default=64, metavar="PIXELS")
    add.flag("--accept-crowds", "take iscrowd objects, as CVAT marks masks")
    args = parser.parse_args(argv)
    from decoylib.building import otc_builder

    if not re.fullmatch("[A-Za-z]+", args.prefix) or not re.fullmatch(
        r"\w[\w.-]*", args.cohort or "custom"
    ):
        raise InputError("--prefix takes letters, and --cohort letters, digits, '_', '.' and '-'.")
    if not (args.images or args.like) or not 0 < args.scale <= 1:
        raise InputError("--annotations needs --images, and --scale must be above 0 and at most 1.")
    choosing = "targets seed prefix donor_categories target_categories donors_per_category min_side"
    unused = (
        (f"{choosing} accept_crowds", "with --like")
        if args.like
        else ("scale position", "without --like")
    )
    console.warn_unused(parser, args, *unused)
    checksums.check_new(args.output)
    given = {name: value for name, value in vars(args).items() if value is not None}
    options = otc_builder.OtcDesign(
        **{name: given[name] for name in otc_builder.OtcDesign._fields if name in given}
    )
    with staging(args.output) as scratch:
        if args.like:
            images = args.images or releases.sources_folder(args.like)
            dose = (args.scale, args.position)
            record = otc_builder.build_like(
                registry.find(args.like, registry.TASKS["otc"]), images, scratch, dose, args.cohort
            )
        else:
            record = otc_builder.build(args.annotations, args.images, scratch, options)
        checksums.update(scratch)
    suite = otc_suite.Pairs(args.output)
    targets = len({pair.target_id for pair in suite.pairs.values()})
    console.show(
        f"built {args.output}: {targets:,} targets, {len(suite.pairs):,} pairs, "
        f"{len(suite.items):,} requests"
    )
    if not args.like:
        donors = ", ".join(record["donor_categories"])
        kinds = Counter(
            target for target, _ in {(p.target, p.target_id) for p in suite.pairs.values()}
        )
        console.show(f"  donors: {record['donors_per_category']} each of {donors}")
        console.show(f"  targets: {', '.join(f'{n} {name}' for name, n in sorted(kinds.items()))}")
    for reason, count in record["rejected"].items():
        console.show(f"  {count:6,} rejected as {reason}")
    for how, count in record.get("mended", {}).items():
        console.show(f"  {count:6,} of the pictures in sources/ were {how}")
    if boxes := record.get("box_masks"):
        console.show(
            f"  {boxes:6,} of the targets have no mask, so their box serves as one: R covers about "
            "52% of the box,\n         and may hide more or less of the object than the usual "
            "50 to 70%"
        )
    console.show(releases.how_to_look(args.output, "render"))
    return 0


def names(text: str) -> tuple[str, ...]:
    return tuple(coco.usual_name(name) for name in text.split(",") if name.strip())


if __name__ == "__main__":
    sys.exit(console.run(main))
