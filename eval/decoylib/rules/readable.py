"""Whether a text is one in which our rules can be trusted to find nothing: whole, and English."""

import re
from collections.abc import Iterable
from functools import cache

from ..base.records import read_records
from ..base.releases import LEXICON
from .words import stem

_FILES = ("english.jsonl", "sounds.jsonl", "objects.jsonl", "units.jsonl")
_SURE = frozenset("the and it this that there with from not you what".split())  # each counts thrice
_WORD = re.compile(r"(?<![\w'’])[^\W\d_]+(?<![¼-¾⅐-⅟])")
_ENDING = re.compile(r"[a-z]{2,}(ing|ed|ly|ness|less|ful|ght)")
_SAMPLE = 300  # characters
_THRICE = re.compile(r"(.{15,2000}?)\1\1", re.DOTALL)


@cache
def _known() -> frozenset[str]:
    rows = (row for name in _FILES for _, row in read_records(LEXICON / name))
    return frozenset(stem(word) for row in rows for word in re.findall("[a-z]+", str(row)))


def is_english(text: str, names: Iterable[str] = (), *, may_be_a_name: bool = False) -> bool:
    """Return whether over two in five words are English: listed, among `names`, or by their ending.

    A capital marks a name, which is of no language, unless it starts a sentence.

    >>> [is_english(text) for text in ("A kazoo in Los Angeles.", "Ich höre eine Gitarre.")]
    [True, False]
    """
    text, given = text[:_SAMPLE], set(_WORD.findall(" ".join(names).lower()))
    english = other = 0
    for match in _WORD.finditer(text):
        word = match[0].lower()
        if word in given or stem(word) in _known() or _ENDING.fullmatch(word):
            english += 3 if word in _SURE else 1
        elif max(word) > "\u036f":  # another script, which may put no space between words
            other += 1 + len(word) // 3
        elif match[0].islower() or not (may_be_a_name or english + other):
            other += 1
    is_short = may_be_a_name and other < 3 and max(text, default="") <= "\u036f"
    return is_short or not other or 3 * english > 2 * other


def ends_in_loop(text: str) -> bool:
    """Return whether a text ends by saying one thing for the third time, under any numbering.

    >>> ends_in_loop("1. A dog barks. 2. A dog barks. 3. A dog barks. 4. A dog barks. 5. A dog b")
    True
    """
    return bool(_THRICE.match(re.sub(r"\d+", "0", text[-8000:])[::-1]))
