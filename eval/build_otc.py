"""Build a new OTC suite from a COCO-format annotation file and its pictures. Needs Pillow.

The result is a dataset folder for verify, render, run and evaluate. One seed gives one suite.
"""

import re
import sys
from pathlib import Path

import checksums
import console
import otc_suite
from console import InputError, at_least
from otc_rules import unmatchable
from output_files import staging


def main(argv: list[str]) -> int:
    parser = console.parser(
        __doc__, "--annotations instances.json --images photos --output my-otc --targets 100"
    )
    add = parser.add_argument
    add("--annotations", type=Path, required=True, metavar="F", help="with polygons or RLE masks")
    add("--images", type=Path, required=True, metavar="D", help="folder of the pictures")
    add("--output", type=Path, required=True, metavar="D", help="new dataset folder")
    add("--targets", type=at_least(1), default=100, help="default: %(default)s")
    add("--seed", type=at_least(0), default=0, help="default: %(default)s")
    add("--cohort", default="custom", help="default: %(default)s")
    add("--prefix", default="C", help="letters that start each target id (default: %(default)s)")
    add("--donor-categories", type=names, metavar="A,B", help="default: the official eight")
    add("--target-categories", type=names, metavar="A,B", help="default: all the others")
    add(
        "--donors-per-category",
        type=at_least(1),
        default=2,
        metavar="N",
        help="default: %(default)s",
    )
    add(
        "--min-side",
        type=at_least(16),
        default=64,
        metavar="PIXELS",
        help="of a box (default: %(default)s)",
    )
    add("--accept-crowds", action="store_true", help="take iscrowd objects, as CVAT marks masks")
    args = parser.parse_args(argv)
    import otc_builder

    if not re.fullmatch("[A-Za-z]+", args.prefix) or not re.fullmatch(r"\w[\w.-]*", args.cohort):
        raise InputError("--prefix takes letters, and --cohort letters, digits, '_', '.' and '-'.")
    checksums.check_new(args.output)
    given = {name: value for name, value in vars(args).items() if value is not None}
    options = otc_builder.Options(
        **{name: given[name] for name in otc_builder.Options._fields if name in given}
    )
    with staging(args.output) as scratch:
        record = otc_builder.build(args.annotations, args.images, scratch, options)
        checksums.update(scratch)
    suite = otc_suite.load(args.output)
    console.show(
        f"built {args.output}: {args.targets:,} targets, {len(suite.pairs):,} pairs, "
        f"{len(suite.ids):,} requests"
    )
    for reason, count in record["rejected"].items():
        console.show(f"  {count:6,} rejected as {reason}")
    console.note(f"next: `benchmark.py render --release {args.output}`")
    console.warn(*(f"{text} Use --scoring semantic." for text in unmatchable(suite.categories)))
    return 0


def names(text: str) -> tuple[str, ...]:
    return tuple(otc_suite.category_name(name) for name in text.split(",") if name.strip())


if __name__ == "__main__":
    sys.exit(console.run(main))
