"""Tests of whether our rules can read a text: it must be English, and must not end in a loop.

When a rule finds nothing in a text that it cannot read, that says nothing about the model's answer.
"""

import re
from collections.abc import Iterable
from functools import cache

from ..base.records import read_text
from ..base.releases import LEXICON
from .words import stem

_WORD_LISTS = ("english.jsonl", "sounds.jsonl", "objects.jsonl", "units.jsonl")
_SURELY_ENGLISH = frozenset("the and it this that there with from not you what".split())
# A word is a run of letters. The "t" of "isn't" is no word, and nor is a fraction such as "½".
_WORD = re.compile(r"(?<![\w'’])[^\W\d_]+(?<![¼-¾⅐-⅟])")
_ENGLISH_ENDING = re.compile(r"[a-z]{2,}(ing|ed|ly|ness|less|ful|ght)")
_SAMPLE_LENGTH = 300  # Only this many characters are read to tell the language.
_LAST_LATIN = "\u036f"  # The characters after this one belong to scripts other than Latin.
# This matches a stretch of 15 to 2,000 characters that stands three times in a row.
_THRICE = re.compile(r"(.{15,2000}?)\1\1", re.DOTALL)


@cache
def _english_stems() -> frozenset[str]:
    """Return the stems of all the words in our word lists."""
    lists = " ".join(read_text(LEXICON / name) for name in _WORD_LISTS)
    return frozenset(map(stem, set(re.findall("[a-z]+", lists))))


def is_english(text: str, names: Iterable[str] = (), *, may_be_a_name: bool = False) -> bool:
    """Return whether over two in five of the words at the start of a text are English.

    The words of `names` count as English. With `may_be_a_name`, the whole answer may be a name, so
    a text in Latin letters also passes if it has fewer than three foreign words.

    >>> [is_english(text) for text in ("A kazoo in Los Angeles.", "Ich höre eine Gitarre.")]
    [True, False]
    """
    sample = text[:_SAMPLE_LENGTH]
    could_be_a_name = may_be_a_name and _is_latin(sample)
    if could_be_a_name and len(_WORD.findall(sample)) < 3:
        return True
    english, foreign = _count_words(sample, names, may_be_a_name)
    if could_be_a_name and foreign < 3:
        return True
    return foreign == 0 or 3 * english > 2 * foreign


def _count_words(text: str, names: Iterable[str], may_be_a_name: bool) -> tuple[int, int]:
    """Return how many of a text's words are English, and how many are foreign.

    A word is English if it is in `names` or our word lists, or has an English ending. The surest
    words, such as "the", count three times. An unknown word with a capital is taken for a name and
    is not counted, unless it opens the text and `may_be_a_name` is false.
    """
    name_words = set(_WORD.findall(" ".join(names).lower()))
    english = 0
    foreign = 0
    for match in _WORD.finditer(text):
        word = match[0].lower()
        opens_text = english + foreign == 0
        if word in name_words or stem(word) in _english_stems() or _ENGLISH_ENDING.fullmatch(word):
            english += 3 if word in _SURELY_ENGLISH else 1
        elif not _is_latin(word):
            foreign += 1 + len(word) // 3  # Another script may put no spaces between its words.
        elif match[0].islower() or (opens_text and not may_be_a_name):
            foreign += 1
    return english, foreign


def _is_latin(text: str) -> bool:
    """Return whether a text has no character beyond the Latin letters and their accents."""
    return max(text, default="") <= _LAST_LATIN


def ends_in_loop(text: str) -> bool:
    """Return whether a text ends by saying the same thing three times, if numbers are ignored.

    >>> ends_in_loop("1. A dog barks. 2. A dog barks. 3. A dog barks. 4. A dog barks. 5. A dog b")
    True
    """
    ending = re.sub(r"\d+", "0", text[-8000:])
    backwards = ending[::-1]
    return bool(_THRICE.match(backwards))
