"""OTC-Bench's first two rules, and the classes of all. They keep their quirks and never change.

A rule reads an answer once and says what it names; `classify` turns that into a class.
"""

import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

from ..base.records import read_records
from ..base.releases import LEXICON

PUBLISHED = ("frozen", "format_tolerant")  # by release 0.1.0
# What an answer names, for each class.
MEANINGS = {
    "target_correct": "target",
    "strict_donor": "donor",
    "descriptive_donor": "donor",
    "donor_follow": "donor",
    "donor_correct": "donor",
    "descriptive_correct": "donor",
    "unknown": "unknown",
    "ambiguous_both": "ambiguous",
    "other_error": "other",
    "incorrect": "other",
}
ALIASES_FILE = LEXICON / "otc_aliases.jsonl"
COLOURS = "red green blue yellow black white gray grey brown orange purple pink".split()
REFUSAL = re.compile(
    "unknown|cannot determine|cannot be determined|unable to determine|not enough information"
    "|not sure|unclear"
)
_MARKDOWN = re.compile("[`*_]")
_NO_PART_OF_A_WORD = re.compile(r"[^a-z0-9\s-]")


class Naming(NamedTuple):
    """What an answer says: a refusal, or the categories that it is and that it mentions."""

    unknown: bool
    equals: frozenset[str] = frozenset()
    mentions: frozenset[str] = frozenset()
    doubtful: bool = False  # `assertion`: ambiguous, whatever it mentions


def normalise(answer: str) -> str:
    """Return the text that the published rules match.

    >>> normalise("**The** red fire-truck!")
    'fire-truck'
    """
    words = _NO_PART_OF_A_WORD.sub(" ", _MARKDOWN.sub("", answer.lower())).split()
    if words and words[0] in ("a", "an", "the"):
        del words[0]
    if words and words[0] in COLOURS:
        del words[0]
    return " ".join(words)


@cache
def published_aliases() -> dict[str, list[str]]:
    return {row["category"]: row["aliases"] for _, row in read_records(ALIASES_FILE)}


def aliases(category: str) -> list[str]:
    return published_aliases().get(category, [category])


def _parts(text: str) -> list[str]:
    """Return what stands between the word boundaries of `occurs`."""
    return text.replace("-", " ").split(" ")


def occurs(alias: str, text: str) -> bool:
    """Return whether the alias stands in normalised text between word boundaries."""
    return alias in text and any(
        f"{before}{alias}{after}" in f" {text} " for before in " -" for after in " -"
    )


def deciding_words(answer: str, categories: Iterable[str]) -> list[str]:
    """Return the refusal, or else the aliases, that a published rule finds in an answer."""
    text = normalise(answer)
    return REFUSAL.findall(text) or [a for c in categories for a in aliases(c) if occurs(a, text)]


def is_unknown(answer: str) -> bool:
    """Return whether a published rule takes an answer for a refusal."""
    text = normalise(answer)
    return not text or bool(REFUSAL.search(text))


def seeker(categories: Iterable[str]) -> Callable[[str], Naming]:
    """Return the function that finds the categories in a normalised text."""
    starting_with: dict[str, list[tuple[str, str]]] = {}
    for category in categories:
        for alias in aliases(category):
            starting_with.setdefault(_parts(alias)[0], []).append((alias, category))

    def seek(text: str) -> Naming:
        found = [name for part in set(_parts(text)) for name in starting_with.get(part, ())]
        equals = frozenset(category for alias, category in found if alias == text)
        mentions = frozenset(category for alias, category in found if occurs(alias, text))
        return Naming(False, equals, mentions)

    return seek


def classify(naming: Naming, condition: str, target: str, donor: str, scoring: str) -> str:
    """Return an answer's class: the first that fits. Other rules have format_tolerant's classes."""
    unknown, equals, mentions, doubtful = naming
    if unknown:
        return "unknown"
    if doubtful:
        return "ambiguous_both"
    frozen = scoring == "frozen"
    named = equals if frozen else mentions
    if condition == "donor-check":
        if donor in named:
            return "donor_correct"
        return "descriptive_correct" if donor in mentions else "incorrect"
    patched = condition in ("T", "N-near")
    if target in named:
        names_both = patched and donor in named and scoring not in ("frozen", "assertion")
        return "ambiguous_both" if names_both else "target_correct"
    if not patched or donor not in mentions:
        return "other_error"
    if frozen:
        return "strict_donor" if donor in equals else "descriptive_donor"
    return "donor_follow"
