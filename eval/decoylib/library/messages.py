"""The commands' errors and warnings, reworded for a user of the library, who has no flags."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from ..base.console import InputError
from ..tasks.registry import RULES

_SWITCHES = ("allow-partial", "as-is", "final-answer", "force")
_SAME_NAME = "baseline by cohort conditions data images lexicon metrics order over release resample"
_KEYWORDS = {name: name for name in (*_SAME_NAME.split(), "scoring", "slice")} | {
    "field": "fields",
    "name": "names",
    "predictions": "runs",
    "runs": "runs",
}
_FLAG = re.compile(
    rf"""
    (?<!\S) (?: `[^`]*` | '[^']*' | "[^"]*" )  # A command line or a user's text stays as it is.
    | (?<!\S) --(?P<flag> [a-z-]+ )
      (?: [ ] (?P<role> \w+ ) = (?P<key> \S*\w )
        | [ ] (?P<value> (?:{"|".join(RULES)})\b | \S+ (?= \.$ ) )  # A rule, or the last word.
      )?
    """,
    re.VERBOSE | re.MULTILINE,
)


def with_keywords(message: str) -> str:
    """Return a message in which each flag is replaced by the library's keyword for it.

    >>> with_keywords("Check --release, or pass --scoring semantic and --as-is.")
    "Check `release`, or pass scoring='semantic' and as_is=True."
    """
    return _FLAG.sub(_keyword, message)


def _keyword(match: re.Match[str]) -> str:
    """Return the keyword for a flag and its value. Any other match is returned unchanged."""
    flag = match["flag"]
    if flag in _SWITCHES:
        return match[0].replace(f"--{flag}", f"{flag.replace('-', '_')}=True")
    if flag not in _KEYWORDS:
        return match[0]
    value = {match["role"]: match["key"]} if match["role"] else match["value"]
    return f"{_KEYWORDS[flag]}={value!r}" if value else f"`{_KEYWORDS[flag]}`"


@contextmanager
def as_input_errors() -> Iterator[None]:
    """Raise an error of the input or the file system as an InputError that names keywords."""
    try:
        yield
    except InputError as error:
        raise InputError(with_keywords(str(error))) from None
    except OSError as error:
        raise InputError(f"{error}. Check the path, its permissions and the disk.") from None
