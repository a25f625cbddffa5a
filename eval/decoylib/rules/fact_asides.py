"""Finds the mentions of a value that are no answer: echoes of the question, and steps of working.

The functions read a masked text, which is in lower case and has VALUE in the place of each value.
"""

import re

from . import fact_cues as cue
from .fact_cues import VALUE
from .words import stem

_REACH = 80  # This many characters on each side of a value are read.
_WORD = re.compile(rf"{VALUE}|\w+")
_ITSELF = "_"  # This stands for the value among its neighbours.
_MINOR_WORDS = frozenset(map(stem, "a an the is are was were it of in on at to by".split()))


def neighbours(masked: str, at: int) -> set[tuple[str, ...]]:
    """Return the runs of words that put the value at a position in its place in a sentence.

    They are the two words before it, the two after it, and the word before with the word after. A
    run of only words such as "is the" is left out, since it would fit anywhere.
    """
    before = re.split(r"[.?!\n]", masked[max(0, at - _REACH) : at])[-1]
    after = re.split(r"[.?!\n]", masked[at + 1 : at + _REACH])[0]
    words = [*_WORD.findall(before)[-2:], _ITSELF, *_WORD.findall(after)[:2]]
    words = list(map(stem, words))
    if len(words) == 2:  # A short sentence such as "gate 64" has only this run.
        runs = [tuple(words)]
    else:
        runs = [tuple(words[start : start + 3]) for start in range(len(words) - 2)]
    return {run for run in runs if not _MINOR_WORDS.issuperset(set(run) - {_ITSELF})}


def is_working(masked: str, at: int, is_superseded: bool) -> bool:
    """Return whether the value at a position is only a step on the way to another result.

    It is if it is a term of a sum or a product. It also is if it follows "=" or stands in a list,
    and a later result follows. `is_superseded` says that a value is stated later, which is result
    enough after an "=".
    """
    before = masked[max(0, at - _REACH) : at]
    if cue.TERM_BEFORE.search(before) or cue.TERM_AFTER.match(masked, at + 1):
        return True
    if cue.SECOND_TERM.search(masked, max(0, at - 6), at + 4):
        return True
    if is_superseded and before.rstrip(" ~$€£").endswith("="):
        return True
    is_step = cue.STEP_BEFORE.search(before)
    return bool(is_step and cue.RESULT.search(masked, at + 1, at + 10 * _REACH))
