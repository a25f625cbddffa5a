"""The terminal: arguments, messages, tables, progress, and errors turned into exit statuses."""

import argparse
import codecs
import difflib
import gc
import glob
import io
import math
import os
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextvars import ContextVar
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

VERSION = "0.4.0"
# This holds the name of the command that follows benchmark.py on the command line.
COMMAND = ContextVar("command", default="")
IS_COMMAND = ContextVar("is_command", default=False)  # The library prints nothing.
_PATIENCE = 3  # Work that takes more seconds than this shows its progress.
_Step = TypeVar("_Step")
SHOWN_FAULTS = 5
# A console that cannot show our signs gets these in their place.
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
        """Count a fault, and keep its message if it is among the first few."""
        self.count += 1
        if self.count <= SHOWN_FAULTS:
            place = f"{self.path}, line {line}" if line else self.path
            self.shown.append(f"{place}: {message}")

    def check(self, remedy: str = "") -> None:
        """Raise an InputError that lists the faults and then the remedy, if any fault was added."""
        if not self.count:
            return
        lines = list(self.shown)
        if not_shown := self.count - len(self.shown):
            lines.append(f"... and {not_shown:,} more.")
        if remedy:
            lines.append(remedy)
        raise InputError("\n  ".join(lines))


class Missing(InputError):
    """The path given as this error's argument does not exist.

    The message suggests similar paths. They are searched for only when the message is shown.
    """

    def __str__(self) -> str:
        (path,) = self.args
        if similar := _similar_paths(path):
            return f"{path} does not exist. Did you mean {' or '.join(similar)}?"
        hint = "A path starts at the current folder, and a dataset elsewhere needs --release."
        return f"{path} does not exist. {hint}"


def _similar_paths(missing: Path) -> list[str]:
    """Return up to three existing paths that are spelled much like a missing one.

    They are sought in the two levels below the nearest folder of the missing path that exists.
    """
    folder = next((parent for parent in missing.parents if parent.is_dir()), Path())
    existing = []
    for pattern in ("*", "*/*"):
        names = islice(glob.iglob(pattern, root_dir=folder), 2000)
        existing += [str(folder / name) for name in names]
    return difflib.get_close_matches(str(missing), existing, n=3, cutoff=0.8)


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
    first_few = ", ".join(map(str, listed[:SHOWN_FAULTS]))
    not_shown = len(listed) - SHOWN_FAULTS
    return f"{first_few} and {not_shown:,} more" if not_shown > 0 else first_few


def show(text: str = "") -> None:
    """Print a result on stdout."""
    print(printable(text))


def note(text: str) -> None:
    """Print something that is not a result on stderr."""
    if program().startswith("decoybench"):  # An installed copy has no benchmark.py to call.
        text = text.replace("`benchmark.py ", "`decoybench ")
    sys.stdout.flush()
    print(printable(text), file=sys.stderr)


def warn(*warnings: str) -> None:
    """Print each warning on stderr."""
    for text in warnings:
        note(f"warning: {text}")


def plural(count: int, noun: str) -> str:
    """Return a count with its noun.

    >>> plural(1, "group"), plural(1200, "group")
    ('1 group', '1,200 groups')
    """
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def percent(count: float, total: int) -> str:
    """Return a count as a percentage of a total, to one decimal, or "-" if the total is 0."""
    return f"{100 * count / total:.1f}" if total else "-"


def table(rows: Sequence[Sequence[object]], *, left: int = 1) -> str:
    """Return rows as columns of text. The first `left` are aligned left, and the others right."""
    text_rows = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*text_rows, strict=True)]
    lines = []
    for row in text_rows:
        padded = [
            cell.ljust(widths[column]) if column < left else cell.rjust(widths[column])
            for column, cell in enumerate(row)
        ]
        lines.append("  ".join(padded).rstrip())
    return "\n".join(lines)


class Progress:
    """Shows on stderr how many steps are done, and the time left.

    On a terminal the line is redrawn in place. A log gets a new line every 30 seconds.
    """

    def __init__(self, verb: str, total: int) -> None:
        self.verb = verb
        self.total = total
        self.done = 0
        self.started_at = time.monotonic()
        self.shown_at = self.started_at

    def step(self, count: int = 1) -> None:
        """Count steps as done, and show the progress if it is due or the work is finished."""
        self.done += count
        now = time.monotonic()
        is_terminal = sys.stderr.isatty()
        is_finished = self.done >= self.total
        seconds_between_lines = 0.2 if is_terminal else 30
        if is_finished or now - self.shown_at > seconds_between_lines:
            self.shown_at = now
            line = f"{self.verb} {self.done:,}/{self.total:,}, {self._time_text(now)}"
            ending = "\r" if is_terminal and not is_finished else "\n"
            print(line.ljust(50) if is_terminal else line, end=ending, file=sys.stderr)

    def _time_text(self, now: float) -> str:
        """Return an estimate of the time left, or the time taken once every step is done."""
        elapsed = now - self.started_at
        if self.done >= self.total:
            return f"{_minutes_and_seconds(elapsed)} in all"
        return f"{_minutes_and_seconds(elapsed * (self.total / self.done - 1))} left"


def tracked(verb: str, steps: Sequence[_Step]) -> Iterator[_Step]:
    """Yield some steps of a command's work. If they take over three seconds, show the progress."""
    progress = Progress(verb, len(steps))
    is_shown = False
    for step in steps:
        yield step
        is_slow = IS_COMMAND.get() and time.monotonic() - progress.started_at > _PATIENCE
        if is_shown:
            progress.step()
        elif is_slow and progress.done + 1 < progress.total:
            is_shown = True
            progress.shown_at = -math.inf
            progress.step()
        else:
            progress.done += 1


def _minutes_and_seconds(duration: float) -> str:
    minutes, seconds = divmod(round(duration), 60)
    return f"{minutes}:{seconds:02}"


def program() -> str:
    """Return the running command as the user would type it."""
    name = f"{os.path.basename(sys.argv[0])} {COMMAND.get()}".strip()
    if ".py" not in name:
        return name
    return f"python {name}" if name.startswith("benchmark") else f"python eval/{name}"


def front_door() -> str:
    """Return what the user types before any command."""
    return "decoybench" if program().startswith("decoybench") else "python benchmark.py"


def parser(doc: str | None, *examples: str) -> argparse.ArgumentParser:
    """Return a script's argument parser, with its docstring and example arguments as help."""
    example_lines = [f"  %(prog)s {example.replace('%', '%%')}" for example in examples]
    script_parser = argparse.ArgumentParser(
        prog=program(),
        description=doc,
        epilog="example:\n" + "\n".join(example_lines),
        formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(prog, width=100),
    )
    script_parser.add_argument("--version", action="version", version=f"decoybench {VERSION}")
    return script_parser


class _CollectFiles(argparse.Action):
    """Collects an option's paths and expands their wildcards, which Windows' shells do not do."""

    def __call__(self, _parser: object, args: object, given: Any, _option: object = None) -> None:
        paths = list(getattr(args, self.dest) or ())
        for path in given:
            paths += _expand_wildcards(path)
        setattr(args, self.dest, paths)


def _expand_wildcards(path: Path) -> list[Path]:
    """Return the paths that match a pattern. A path that exists, or matches nothing, is kept."""
    if os.path.lexists(path):
        return [path]
    return [Path(match) for match in sorted(glob.glob(str(path)))] or [path]


class Options:
    """Adds options to a parser, or to one of a parser's groups.

    In each method, `meaning` is the option's help, and `more` is passed on to `add_argument`.
    """

    def __init__(self, parser: argparse._ActionsContainer) -> None:
        self.parser = parser

    def __call__(self, name: str, meaning: str = "", **more: Any) -> None:
        """Add an option. Its help gains its default, unless the help speaks of one already."""
        has_default = more.get("default") not in (None, "", [], (), {})
        if has_default and "default" not in meaning:
            meaning = f"{meaning} (default: %(default)s)" if meaning else "default: %(default)s"
        self.parser.add_argument(name, help=meaning or None, **more)

    def flag(self, name: str, meaning: str) -> None:
        """Add an option that takes no value, and is true if it is given."""
        self(name, meaning, action="store_true")

    def file(self, name: str, meaning: str = "", metavar: object = "F", **more: Any) -> None:
        """Add an option that takes a path. If it takes any number, their wildcards are expanded."""
        if more.get("nargs") in ("+", "*"):
            more["action"] = _CollectFiles
        self(name, meaning, type=Path, metavar=metavar, **more)

    def folder(self, name: str, meaning: str = "", metavar: str = "D", **more: Any) -> None:
        """Add an option that takes the path of a folder."""
        self.file(name, meaning, metavar, **more)

    def count(self, name: str, least: int, meaning: str = "", **more: Any) -> None:
        """Add an option that takes a whole number from `least` up."""
        more.setdefault("metavar", "N")
        self(name, meaning, type=at_least(least), **more)


def warn_unused(
    parser: argparse.ArgumentParser, args: argparse.Namespace, names: str, when: str
) -> None:
    """Warn that each of these options has no effect, if it was changed from its default.

    `names` is separated by spaces. `when` ends the warning, as in "with --like".
    """
    for name in names.split():
        if getattr(args, name) != parser.get_default(name):
            warn(f"--{name.replace('_', '-')} has no effect {when}.")


def at_least(minimum: int) -> Callable[[str], int]:
    """Return an argument type for whole numbers from `minimum` up."""

    # argparse shows this function's name in its message: "invalid number value".
    def number(text: str) -> int:
        if int(text) < minimum:
            raise argparse.ArgumentTypeError(f"must be at least {minimum}")
        return int(text)

    return number


def _in_ascii(error: Any) -> tuple[str, int]:
    """Handle an encoding error: return ASCII for the characters at fault, and where to go on.

    Our own signs become ASCII signs that look similar. Other characters become escapes.
    """
    text = error.object[error.start : error.end].translate(_ASCII)
    return text.encode("ascii", "backslashreplace").decode(), error.end


def _allow_any_character() -> None:
    """Make stdout and stderr fall back to ASCII for characters that they cannot encode."""
    codecs.register_error("decoybench", _in_ascii)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="decoybench")


def run(main: Callable[[list[str]], int], argv: list[str] | None = None) -> int:
    """Call a script's `main` and return its exit status, showing expected errors as messages.

    The status is 0 when the work is done, 1 when a check failed, and 2 for bad input or usage.
    """
    _allow_any_character()
    # A command keeps nearly all the objects that it makes, so it seldom needs to seek garbage.
    gc.set_threshold(500_000)
    outside = IS_COMMAND.set(True)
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
        return _report_os_error(error)
    except ModuleNotFoundError as error:
        if error.name != "PIL":
            raise
        note("error: this command needs Pillow: python -m pip install Pillow")
        return 2
    finally:
        IS_COMMAND.reset(outside)


def _report_os_error(error: OSError) -> int:
    """Show an error of the operating system and return the exit status. A broken pipe is silent."""
    _flush_or_discard_stdout()
    if isinstance(error, BrokenPipeError):
        return 141  # A shell gives a broken pipe this status. Status 0 could hide a failed check.
    place = f"{error.filename}: " if error.filename else ""
    note(f"error: {place}{error.strerror or error}. Check the path, its permissions and the disk.")
    return 2


def _flush_or_discard_stdout() -> None:
    """Flush stdout, and point it at the null device if that fails.

    Python would otherwise try the broken stream again as it exits, and complain about it.
    """
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


class _Warning(str):
    """The text of a warning, with the kind by which `merged` groups it."""

    kind: str


def of_kind(kind: str, text: str) -> str:
    """Return a warning that `merged` joins with others of its kind, even if their texts differ."""
    warning = _Warning(text)
    warning.kind = kind
    return warning


def _kind_of(warning: str) -> str:
    """Return the kind that a warning was given. A warning without one is its own kind."""
    return getattr(warning, "kind", warning)


def reworded(warning: str, before: str = "", after: str = "") -> str:
    """Return a warning with text added before and after it. It stays of the same kind."""
    return of_kind(_kind_of(warning), f"{before}{warning}{after}")


def merged(warnings: Iterable[str]) -> list[str]:
    """Return one line for each kind of warning: its first warning, and a count of the others.

    >>> merged(reworded("cut off.", before=f"{run}: ") for run in "abc")
    ['a: cut off. Likewise for 2 more runs.']
    """
    by_kind: dict[str, list[str]] = {}
    for warning in dict.fromkeys(warnings):
        by_kind.setdefault(_kind_of(warning), []).append(warning)
    return [
        f"{first} Likewise for {plural(len(rest), 'more run')}." if rest else first
        for first, *rest in by_kind.values()
    ]
