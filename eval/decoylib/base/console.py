"""The terminal: arguments, messages, tables, progress, and errors turned into exit statuses."""

import argparse
import codecs
import difflib
import glob
import io
import os
import re
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from itertools import islice
from pathlib import Path
from typing import Any

VERSION = "0.3.0"
COMMAND = ContextVar("command", default="")  # what follows benchmark.py on the command line
SHOWN_FAULTS = 5
_ASCII = str.maketrans("−–↑↓′→Δ§†‡", "--^v'>d#!?") | {ord("±"): "+-", ord("…"): "..."}


class InputError(Exception):
    """Bad input or usage. The message names the file, the line, the cause and the remedy."""


class Faults:
    """Collects the faults of a file, so that one message lists a few and counts the rest."""

    def __init__(self, path: object) -> None:
        self.path = path
        self.shown: list[str] = []
        self.count = 0

    def add(self, line: int | None, message: str) -> None:
        self.count += 1
        if self.count <= SHOWN_FAULTS:
            self.shown.append(f"{self.path}{f', line {line}' if line else ''}: {message}")

    def check(self, remedy: str = "") -> None:
        """Raise if any fault was added."""
        if self.count:
            rest = self.count - len(self.shown)
            lines = [*self.shown, f"... and {rest:,} more." if rest else "", remedy]
            raise InputError("\n  ".join(filter(None, lines)))


class Missing(InputError):
    """Its argument is a path that does not exist. The nearest are sought only when it is shown."""

    def __str__(self) -> str:
        (path,) = self.args
        there = next((own for own in path.parents if own.is_dir()), Path())
        listings = (glob.iglob(depth, root_dir=there) for depth in ("*", "*/*"))
        names = [str(there / own) for listing in listings for own in islice(listing, 2000)]
        if near := difflib.get_close_matches(str(path), names, 3, 0.8):
            return f"{path} does not exist. Did you mean {' or '.join(near)}?"
        hint = "A path starts at the current folder, and a dataset elsewhere needs --release."
        return f"{path} does not exist. {hint}"


def printable(text: str) -> str:
    """Return text without the control codes that a terminal would act on."""
    return re.sub("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", "", text)


def excerpt(value: object, width: int = 60) -> str:
    """Return a value quoted on one short line.

    >>> excerpt("a very long answer", 6)
    "'a very'..."
    """
    if isinstance(value, str):
        return f"{value[:width]!r}..." if len(value) > width else repr(value)
    return repr(value)[:width]


def some(items: Iterable[object]) -> str:
    """Return the first few items and a count of the rest.

    >>> some(range(8))
    '0, 1, 2, 3, 4 and 3 more'
    """
    listed = list(items)
    rest = len(listed) - SHOWN_FAULTS
    return ", ".join(map(str, listed[:SHOWN_FAULTS])) + (f" and {rest:,} more" if rest > 0 else "")


def show(text: str = "") -> None:
    """Print a result."""
    print(printable(text))


def note(text: str) -> None:
    """Print something that is not a result."""
    if program().startswith("decoybench"):  # an installed copy has no benchmark.py to call
        text = text.replace("`benchmark.py ", "`decoybench ")
    sys.stdout.flush()
    print(printable(text), file=sys.stderr)


def warn(*warnings: str) -> None:
    for text in warnings:
        note(f"warning: {text}")


def plural(count: int, noun: str) -> str:
    """Return a count with its noun.

    >>> plural(1, "group"), plural(1200, "group")
    ('1 group', '1,200 groups')
    """
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def percent(count: float, total: int) -> str:
    return f"{100 * count / total:.1f}" if total else "-"


def table(rows: Sequence[Sequence[object]], *, left: int = 1) -> str:
    """Return rows as aligned columns, the first `left` of them flush left."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(widths[i]) if i < left else cell.rjust(widths[i])
            for i, cell in enumerate(row)
        ).rstrip()
        for row in cells
    )


class Progress:
    """A count with the time left: redrawn on a terminal, a line every 30 seconds in a log."""

    def __init__(self, verb: str, total: int) -> None:
        self.verb, self.total, self.done = verb, total, 0
        self.start = self.drawn = time.monotonic()

    def step(self, count: int = 1) -> None:
        self.done += count
        now, live, last = time.monotonic(), sys.stderr.isatty(), self.done >= self.total
        if last or now - self.drawn > (0.2 if live else 30):
            self.drawn = now
            seconds = (now - self.start) * (1 if last else self.total / self.done - 1)
            clock = "{}:{:02}".format(*divmod(round(seconds), 60))
            text = (
                f"{self.verb} {self.done:,}/{self.total:,}, {clock} {'in all' if last else 'left'}"
            )
            print(f"{text:50}", end="\r" if live and not last else "\n", file=sys.stderr)


def program() -> str:
    """Return the command as the user would type it."""
    name = f"{os.path.basename(sys.argv[0])} {COMMAND.get()}".strip()
    if ".py" not in name:
        return name
    return f"python {name}" if name.startswith("benchmark") else f"python eval/{name}"


def front_door() -> str:
    """Return what the user types before any command."""
    return "decoybench" if program().startswith("decoybench") else "python benchmark.py"


def parser(doc: str | None, *examples: str) -> argparse.ArgumentParser:
    """Return a script's argument parser, with its docstring and example arguments as help."""
    made = argparse.ArgumentParser(
        prog=program(),
        description=doc,
        epilog="example:\n"
        + "\n".join(f"  %(prog)s {example.replace('%', '%%')}" for example in examples),
        formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(prog, width=100),
    )
    made.add_argument("--version", action="version", version=f"decoybench {VERSION}")
    return made


class _Files(argparse.Action):
    """Collects paths, and expands their wildcards, which the shells of Windows do not."""

    def __call__(self, _parser: object, args: object, given: Any, _option: object = None) -> None:
        paths = list(getattr(args, self.dest) or ())
        for path in given:
            matches = [] if os.path.lexists(path) else sorted(glob.glob(str(path)))
            paths += list(map(Path, matches)) or [path]
        setattr(args, self.dest, paths)


class Options:
    """Adds options to a parser, or to a group of one. Their help ends with any default."""

    def __init__(self, parser: argparse._ActionsContainer) -> None:
        self.parser = parser

    def __call__(self, name: str, meaning: str = "", **more: Any) -> None:
        if more.get("default") not in (None, "", [], (), {}) and "default" not in meaning:
            meaning += " (default: %(default)s)" if meaning else "default: %(default)s"
        self.parser.add_argument(name, help=meaning or None, **more)

    def flag(self, name: str, meaning: str) -> None:
        self(name, meaning, action="store_true")

    def file(self, name: str, meaning: str = "", metavar: object = "F", **more: Any) -> None:
        if more.get("nargs") in ("+", "*"):
            more["action"] = _Files
        self(name, meaning, type=Path, metavar=metavar, **more)

    def folder(self, name: str, meaning: str = "", metavar: str = "D", **more: Any) -> None:
        self.file(name, meaning, metavar, **more)

    def count(self, name: str, least: int, meaning: str = "", **more: Any) -> None:
        self(name, meaning, type=at_least(least), **{"metavar": "N"} | more)


def warn_unused(
    parser: argparse.ArgumentParser, args: argparse.Namespace, names: str, when: str
) -> None:
    """Warn of each of these options that was given, since it has no effect `when`."""
    for name in names.split():
        if getattr(args, name) != parser.get_default(name):
            warn(f"--{name.replace('_', '-')} has no effect {when}.")


def at_least(minimum: int) -> Callable[[str], int]:
    """Return an argument type for whole numbers from `minimum` up."""

    def number(text: str) -> int:
        if int(text) < minimum:
            raise argparse.ArgumentTypeError(f"must be at least {minimum}")
        return int(text)

    return number


def _in_ascii(error: Any) -> tuple[str, int]:
    """Stand in for what a console cannot show: our own signs in ASCII, and others as escapes."""
    text = error.object[error.start : error.end].translate(_ASCII)
    return text.encode("ascii", "backslashreplace").decode(), error.end


def run(main: Callable[[list[str]], int], argv: list[str] | None = None) -> int:
    """Return a script's exit status: 0 done, 1 a check failed, 2 bad input or usage."""
    codecs.register_error("decoybench", _in_ascii)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="decoybench")
    try:
        status = main(sys.argv[1:] if argv is None else argv)
        sys.stdout.flush()
        return status
    except InputError as error:
        note(f"error: {error}")
        return 2
    except MemoryError:
        note("error: out of memory. Split the input, or give the command more memory.")
        return 2
    except KeyboardInterrupt:
        note("\ninterrupted.")
        return 130
    except OSError as error:
        try:
            sys.stdout.flush()
        except OSError:  # or Python would complain about the same stream again as it exits
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return 141  # as a shell reports it; 0 could hide a failed check
        place = f"{error.filename}: " if error.filename else ""
        note(
            f"error: {place}{error.strerror or error}. Check the path, its permissions and the "
            "disk."
        )
        return 2
    except ModuleNotFoundError as error:
        if error.name != "PIL":
            raise
        note("error: this command needs Pillow: python -m pip install Pillow")
        return 2


class _Warning(str):
    kind: str


def of_kind(kind: str, text: str) -> str:
    """Return a warning that `merged` joins with others of its kind, whatever their figures."""
    warning = _Warning(text)
    warning.kind = kind
    return warning


def reworded(warning: str, before: str = "", after: str = "") -> str:
    return of_kind(getattr(warning, "kind", warning), f"{before}{warning}{after}")


def merged(warnings: Iterable[str]) -> list[str]:
    """Return one line for each kind of warning.

    >>> merged(reworded("cut off.", before=f"{run}: ") for run in "abc")
    ['a: cut off. Likewise for 2 more runs.']
    """
    kinds: dict[str, list[str]] = {}
    for warning in dict.fromkeys(warnings):
        kinds.setdefault(getattr(warning, "kind", warning), []).append(warning)
    return [
        f"{first} Likewise for {plural(len(rest), 'more run')}." if rest else first
        for first, *rest in kinds.values()
    ]
