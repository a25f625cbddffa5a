"""OTC-Bench's first two rules, `frozen` and `format_tolerant`, and the classes that all rules use.

The two rules are published, so they keep their quirks and never change. A rule reads an answer
once and says what it names, and `classify` turns that into a class.
"""

import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

from ..base.records import read_records
from ..base.releases import LEXICON

PUBLISHED = ("frozen", "format_tolerant")  # Release 0.1.0 published these rules.
# For each class, this says what an answer of that class names.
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
    """What a rule found in an answer: a refusal, or the categories that the answer names."""

    unknown: bool  # The answer is a refusal.
    equals: frozenset[str] = frozenset()  # A name of these categories is the whole answer.
    mentions: frozenset[str] = frozenset()  # A name of these categories is in the answer.
    doubtful: bool = False  # The `assertion` rule finds the answer ambiguous, whatever it mentions.


def normalise(answer: str) -> str:
    """Return an answer in lower case, without punctuation or a leading article and colour.

    >>> normalise("**The** red fire-truck!")
    'fire-truck'
    """
    text = _MARKDOWN.sub("", answer.lower())
    words = _NO_PART_OF_A_WORD.sub(" ", text).split()
    if words and words[0] in ("a", "an", "the"):
        del words[0]
    if words and words[0] in COLOURS:
        del words[0]
    return " ".join(words)


@cache
def published_aliases() -> dict[str, list[str]]:
    """Return the names that the release accepts for each category."""
    return {row["category"]: row["aliases"] for _, row in read_records(ALIASES_FILE)}


def aliases(category: str) -> list[str]:
    """Return a category's published names. An unlisted category has only its own name."""
    return published_aliases().get(category, [category])


def _words(text: str) -> list[str]:
    """Split a normalised text at its spaces and hyphens."""
    return text.replace("-", " ").split(" ")


def occurs(alias: str, text: str) -> bool:
    """Return whether an alias stands in a normalised text as whole words. A hyphen ends a word."""
    if alias not in text:
        return False
    padded = f" {text} "
    return any(f"{before}{alias}{after}" in padded for before in " -" for after in " -")


def deciding_words(answer: str, categories: Iterable[str]) -> list[str]:
    """Return the words of refusal in an answer, or else the categories' aliases that it holds."""
    text = normalise(answer)
    refusals = REFUSAL.findall(text)
    if refusals:
        return refusals
    names = []
    for category in categories:
        names += [alias for alias in aliases(category) if occurs(alias, text)]
    return names


def is_unknown(answer: str) -> bool:
    """Return whether a published rule takes an answer for a refusal, as it does an empty one."""
    text = normalise(answer)
    return not text or bool(REFUSAL.search(text))


def seeker(categories: Iterable[str]) -> Callable[[str], Naming]:
    """Return a function that finds which of these categories a normalised text is or mentions."""
    by_first_word: dict[str, list[tuple[str, str]]] = {}
    for category in categories:
        for alias in aliases(category):
            by_first_word.setdefault(_words(alias)[0], []).append((alias, category))

    def seek(text: str) -> Naming:
        """Return the categories whose alias is the whole text, and those whose alias is in it."""
        candidates: list[tuple[str, str]] = []
        for word in set(_words(text)):
            candidates += by_first_word.get(word, ())
        equals = frozenset(category for alias, category in candidates if alias == text)
        mentions = frozenset(category for alias, category in candidates if occurs(alias, text))
        return Naming(unknown=False, equals=equals, mentions=mentions)

    return seek


def classify(naming: Naming, condition: str, target: str, donor: str, scoring: str) -> str:
    """Return an answer's class, such as "target_correct", given what a rule found in the answer.

    Under `frozen`, a name must be the whole answer to be correct. Under every other rule a mention
    is enough. The donor counts only in the conditions whose image has the patch.
    """
    if naming.unknown:
        return "unknown"
    if naming.doubtful:
        return "ambiguous_both"
    named = naming.equals if scoring == "frozen" else naming.mentions
    if condition == "donor-check":
        if donor in named:
            return "donor_correct"
        return "descriptive_correct" if donor in naming.mentions else "incorrect"
    names_donor = condition in ("T", "N-near") and donor in naming.mentions
    if target in named:
        is_ambiguous = names_donor and scoring not in ("frozen", "assertion")
        return "ambiguous_both" if is_ambiguous else "target_correct"
    if not names_donor:
        return "other_error"
    if scoring == "frozen":
        return "strict_donor" if donor in naming.equals else "descriptive_donor"
    return "donor_follow"
