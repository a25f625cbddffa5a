"""List what differs between two result files, or two folders of them.

Rows are matched by their keys. Their order, a byte-order mark, line ends and Excel's rounding are
no differences. For two files, the last line names the cause if it can be told: another rule,
cohort, run or subset.
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

from decoylib.analysis import diff_causes, differences
from decoylib.base import console
from decoylib.base.console import InputError, Options


def arguments(argv: list[str]) -> argparse.Namespace:
    parser = console.parser(
        __doc__,
        "results/smolvlm-500m_format_tolerant.csv outputs/mine.csv",
        "results other-results --tolerance 1e-6",
    )
    add = Options(parser)
    add.file("old", "the first file or folder", metavar="A")
    add.file("new", "the file or folder to compare it with", metavar="B")
    meaning = "count decimal numbers as equal if they differ by at most this (default: 0)"
    add("--tolerance", meaning, type=float, default=0.0)
    args = parser.parse_args(argv)
    for path in (args.old, args.new):
        if not path.exists():
            raise console.Missing(path)
    if args.old.is_dir() != args.new.is_dir():
        raise InputError("a file cannot be compared with a folder. Name two files or two folders.")
    if not 0 <= args.tolerance < float("inf"):
        raise InputError("--tolerance must be a number of 0 or more.")
    return args


def main(argv: list[str]) -> int:
    args = arguments(argv)
    if args.old.is_dir():
        lines = list(between_folders(args.old, args.new, args.tolerance))
    else:
        lines = between_files(args.old, args.new, args.tolerance)
    if not lines:
        console.show("no differences")
        return 0
    console.show("\n".join([*lines, console.plural(len(lines), "difference")]))
    if args.old.is_file():
        for cause in diff_causes.between(args.old, args.new):
            console.show(f"cause: {cause}")
    return 1


def between_files(old: Path, new: Path, tolerance: float) -> list[str]:
    if not new.exists():
        return ["missing file"]
    if not old.exists():
        return ["added file"]
    return differences.between(old, new, tolerance=tolerance, rounded=True)


def between_folders(old: Path, new: Path, tolerance: float) -> Iterator[str]:
    """Yield the differences of each file that either folder has, led by the file's name."""
    names = sorted({*visible_files(old), *visible_files(new)})
    if not names:
        raise InputError(f"{old} and {new} hold no files. Check the paths.")
    for name in names:
        for line in between_files(old / name, new / name, tolerance):
            yield f"{name.as_posix()}: {line}"


def visible_files(folder: Path) -> list[Path]:
    names = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return [name for name in names if not any(part.startswith(".") for part in name.parts)]


if __name__ == "__main__":
    sys.exit(console.run(main))
