"""List what differs between two result files, or two folders of them.

Rows are matched by their keys, so order, BOM, line ends and a trip through Excel do not count.
For two files it ends with the cause, if it can tell: another rule, cohort, run or subset.
"""

import sys

from decoylib.analysis import diff_causes, differences
from decoylib.base import console
from decoylib.base.console import InputError, Options


def main(argv: list[str]) -> int:
    parser = console.parser(
        __doc__,
        "results/smolvlm-500m_format_tolerant.csv outputs/mine.csv",
        "results other-results --tolerance 1e-6",
    )
    Options(parser).file("old", metavar="A")
    Options(parser).file("new", metavar="B")
    Options(parser)(
        "--tolerance", "largest difference of floats to pass over", type=float, default=0.0
    )
    args = parser.parse_args(argv)
    for path in (args.old, args.new):
        if not path.exists():
            raise console.Missing(path)
    if args.old.is_dir() != args.new.is_dir() or not 0 <= args.tolerance < float("inf"):
        raise InputError("name two files or two folders, and a --tolerance of 0 or more.")

    pairs = {"": (args.old, args.new)}
    if args.old.is_dir():
        folders = args.old, args.new
        names = {p.relative_to(top) for top in folders for p in top.rglob("*") if p.is_file()}
        visible = (
            name for name in sorted(names) if not any(part.startswith(".") for part in name.parts)
        )
        pairs = {f"{name.as_posix()}: ": (args.old / name, args.new / name) for name in visible}
    if not pairs:
        raise InputError(f"{args.old} and {args.new} hold no files. Check the paths.")
    count = 0
    for prefix, (old, new) in pairs.items():
        if old.exists() and new.exists():
            lines = differences.between(old, new, tolerance=args.tolerance, rounded=True)
        else:
            lines = ["missing file" if old.exists() else "added file"]
        for line in lines:
            console.show(prefix + line)
        count += len(lines)
    console.show(console.plural(count, "difference") if count else "no differences")
    for cause in diff_causes.between(args.old, args.new) if count and args.old.is_file() else ():
        console.show(f"cause: {cause}")
    return 1 if count else 0


if __name__ == "__main__":
    sys.exit(console.run(main))
