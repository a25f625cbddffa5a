"""Build a new OTC suite from a COCO-format annotation file and its pictures. Needs Pillow.

The result is a dataset folder for verify, render, run and evaluate. One seed gives one suite.
With --like, it has the targets and donors of another suite, but a patch of another size or place.
"""

import argparse
import re
import sys
from collections import Counter
from pathlib import Path

from decoylib.base import checksums, console, releases
from decoylib.base.console import InputError, Options
from decoylib.base.records import Row
from decoylib.building import coco, geometry
from decoylib.building.staging import staging
from decoylib.tasks import otc_suite, registry

# These options apply only to a suite that is built from annotations.
_SELECTION_OPTIONS = (
    "targets seed prefix donor_categories target_categories donors_per_category min_side "
    "accept_crowds"
)
# These options apply only to a sibling, which is built with --like.
_DOSE_OPTIONS = "scale position"


def main(argv: list[str]) -> int:
    parser = _parser()
    args = parser.parse_args(argv)
    # These need Pillow, and --help does not.
    from decoylib.building import otc_builder, otc_selection

    _check_options(parser, args)
    checksums.check_new(args.output)
    with staging(args.output) as scratch:
        if args.like:
            parent = registry.find(args.like, registry.TASKS["otc"])
            images = args.images or releases.sources_folder(args.like)
            dose = (args.scale, args.position)
            record = otc_builder.build_like(parent, images, scratch, dose, args.cohort)
        else:
            design = otc_selection.OtcDesign(**_given(args, otc_selection.OtcDesign._fields))
            record = otc_builder.build(args.annotations, args.images, scratch, design)
        checksums.update(scratch)
    _show_summary(args.output, record, is_sibling=bool(args.like))
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = console.parser(
        __doc__,
        "--annotations instances.json --images photos --output my-otc --targets 100",
        "--like OTC-Bench --cohort new_500 --scale 0.6 --position left_top --output doses/s060",
    )
    add = Options(parser)
    origin = Options(parser.add_mutually_exclusive_group(required=True))
    origin.file("--annotations", "a file of boxes in COCO's format, with or without masks")
    origin.file("--like", "take this suite's targets and donors", metavar="RELEASE")
    meaning = "with --like: multiply the sides of the patch by this, at most 1 (default: 1)"
    add("--scale", meaning, type=float, default=1.0)
    meaning = "with --like: where the patch lies beside the target under N-near"
    add("--position", meaning, choices=geometry.POSITIONS, default="left_top")
    add.folder("--images", "the folder of the pictures (default with --like: that suite's)")
    add.folder("--output", "the new dataset folder", required=True)
    add.count("--targets", 1, "how many targets to choose (default: all usable ones, up to 100)")
    add.count("--seed", 0, "the seed of that choice", default=0)
    add("--cohort", "a name for the targets (default: custom); with --like, the cohort to keep")
    add("--prefix", "the letters that start each target id", default="C")
    add(
        "--donor-categories",
        "the donors' categories (default: the official eight, as far as they are usable)",
        type=_category_names,
        metavar="A,B",
    )
    meaning = "the targets' categories (default: all that are no donor's)"
    add("--target-categories", meaning, type=_category_names, metavar="A,B")
    meaning = "how many donors each category gets (default: 2, or 1 if some category has no more)"
    add.count("--donors-per-category", 1, meaning)
    add.count("--min-side", 16, "skip boxes with a shorter side", default=64, metavar="PIXELS")
    add.flag("--accept-crowds", "also use objects marked iscrowd, as CVAT marks all RLE masks")
    return parser


def _category_names(text: str) -> tuple[str, ...]:
    """Return the categories in a list separated by commas, each as COCO spells it."""
    return tuple(coco.usual_name(name) for name in text.split(",") if name.strip())


def _check_options(parser: argparse.ArgumentParser, args: argparse.Namespace) -> None:
    """Refuse malformed or missing options, and warn of those that this kind of build ignores."""
    is_good_prefix = re.fullmatch("[A-Za-z]+", args.prefix)
    is_good_cohort = not args.cohort or re.fullmatch(r"\w[\w.-]*", args.cohort)
    if not (is_good_prefix and is_good_cohort):
        raise InputError("--prefix takes letters, and --cohort letters, digits, '_', '.' and '-'.")
    if not (args.images or args.like) or not 0 < args.scale <= 1:
        raise InputError("--annotations needs --images, and --scale must be above 0 and at most 1.")
    if args.like:
        console.warn_unused(parser, args, _SELECTION_OPTIONS, "with --like")
    else:
        console.warn_unused(parser, args, _DOSE_OPTIONS, "without --like")


def _given(args: argparse.Namespace, names: tuple[str, ...]) -> Row:
    """Return the values of these options by name, leaving out those that are None."""
    return {name: getattr(args, name) for name in names if getattr(args, name) is not None}


def _show_summary(folder: Path, record: Row, *, is_sibling: bool) -> None:
    """Print what a new suite holds, the notes in its build record, and how to view its cases."""
    suite = otc_suite.Pairs(folder)
    target_categories = {pair.target_id: pair.target for pair in suite.pairs.values()}
    console.show(
        f"built {folder}: {len(target_categories):,} targets, {len(suite.pairs):,} pairs, "
        f"{len(suite.items):,} requests"
    )
    if not is_sibling:
        donors = ", ".join(record["donor_categories"])
        console.show(f"  donors: {record['donors_per_category']} each of {donors}")
        counts = sorted(Counter(target_categories.values()).items())
        console.show(f"  targets: {', '.join(f'{count} {name}' for name, count in counts)}")
    _show_notes(record)
    console.show(releases.how_to_look(folder, "render"))


def _show_notes(record: Row) -> None:
    """Print how many objects were rejected, pictures were changed, and targets have no mask."""
    for reason, count in record["rejected"].items():
        console.show(f"  {count:6,} rejected as {reason}")
    for change, count in record.get("mended", {}).items():
        console.show(f"  {count:6,} of the pictures in sources/ were {change}")
    if count := record.get("box_masks"):
        console.show(
            f"  {count:6,} of the targets have no mask, so their box serves as one: R covers about "
            "52% of the box,\n         and may hide more or less of the object than the usual "
            "50 to 70%"
        )


if __name__ == "__main__":
    sys.exit(console.run(main))
