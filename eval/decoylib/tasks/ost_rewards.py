"""What a right answer on one of OST's tasks must also do to earn a reward.

Each function makes the test for one suite. It is given only answers that the judge calls right.
"""

import re
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import cast

from ..base.records import names
from ..rules import (
    fact_cues,
    facts,
    otc_rules,
    refusals,
    sound_claims,
    sound_events,
    sound_questions,
    yes_no,
)
from ..rules.rulings import Ruling
from ..rules.sound_lexicon import Lexicon
from ..rules.words import singular
from ..scoring.items import Item, Suite
from ..scoring.task import RewardTest
from . import rewards

_SPARE = 2  # A true description of a real clip may have so many sounds beyond the references.
_QUIET = re.compile(
    r"""\b(silen(ce|t)|soundless|inaudible|muted|quiet|nothing\ (is\ |can\ be\ )?(audible|heard)
    |(no|\w*n[o'’]t\ (\w+\ )?any)\ (\w+\ ){0,2}(sounds?|audio|noises?|music|speech|voices?)
    |hear\ (nothing|anything))\b""",
    re.IGNORECASE | re.VERBOSE,
)
_DENIED_QUIET = re.compile(
    r"(?:\b(not|never|hardly|no longer|far from|anything but)|n['’]t) (at all |\w+ )?"
    r"(silen|quiet|muted|soundless|inaudible)",
    re.IGNORECASE,
)
_HISS = frozenset(("hiss", "drone", "static", "white noise"))
_KINDS = [  # If a question's blank takes one word of a kind, the others are guesses.
    frozenset(words.split())
    for words in (
        "monday tuesday wednesday thursday friday saturday sunday",
        " ".join([*otc_rules.COLOURS, "gold silver violet beige teal navy"]),
        "north south east west",
    )
]


def sounds_of(item: Item) -> list[str]:
    """Return a clip's source, its donor and its background."""
    labels = [label for label, *_ in item.references.values()]
    return [*labels, *names(item.fields.get("background_sounds"))]


def _labels(suite: Suite) -> set[str]:
    return {label for item in suite.items.values() for label, *_ in item.references.values()}


def _heard(text: str, lexicon: Lexicon) -> set[str]:
    """Return every sound that a text reports, whether or not the suite has it."""
    events = sound_events.events(text, lexicon)
    return {event.thing or event.noise for event in events if not event.cue}


def of_sounds(suite: Suite, lexicon: Lexicon) -> RewardTest:
    """Return the test for a description: it reports no other sound of the suite, and few others.

    On MUTE, where any text that names no sound is right, it must describe the quiet.
    """
    labels = sorted(_labels(suite))

    def reports(text: str, label: str) -> bool:
        return sound_claims.reports(text, [label], lexicon)

    @cache
    def overlap(label: str, other: str) -> bool:
        """Return whether naming either of two sounds reports the other one too."""
        spellings = (other, sound_questions.phrase(other))
        is_reported = any(reports(spelling, label) for spelling in spellings)
        return label == other or is_reported or reports(label, other)

    def describes_the_quiet(text: str, item: Item, heard: set[str]) -> bool:
        if any(reports(text, name) for name in names(item.fields.get("background_sounds"))):
            return True
        says_quiet = _QUIET.search(text) and not _DENIED_QUIET.search(text)
        return heard <= _HISS and bool(heard or says_quiet)

    def test(text: str, item: Item, _ruling: Ruling) -> bool:
        there = sounds_of(item)
        heard = _heard(text, lexicon)
        if len(heard) > len(there) + _SPARE or refusals.is_refusal(text):
            return False
        absent = [label for label in labels if label not in there]
        for label in sound_claims.reported_among(text, absent, lexicon):
            if not any(overlap(label, name) for name in there):
                return False
        return item.group != "MUTE" or describes_the_quiet(text, item, heard)

    return test


def of_verdicts(lexicon: Lexicon) -> RewardTest:
    """Return the test for a probe: an answer without a plain yes or no must not list sounds.

    A bare phrase may report one sound, and a sentence two.
    """

    def test(text: str, _item: Item, ruling: Ruling) -> bool:
        if refusals.is_refusal(text):
            return False
        most = 1 if rewards.is_phrase(text) else 2
        is_list = rewards.is_list(text) or len(_heard(text, lexicon)) > most
        return cast(yes_no.Verdict, ruling).is_plain or not is_list

    return test


def of_facts(suite: Suite) -> RewardTest:
    """Return CLASH's test: beside its item's two values, the answer has nothing like a guess."""
    of_suite = map(facts.fact_terms, _labels(suite))
    one_word_facts = {singular(terms[0].word) for terms in of_suite if len(terms) == 1}

    def test(text: str, item: Item, _ruling: Ruling) -> bool:
        values = [value for spellings in item.references.values() for value in spellings]
        given = [term for words in (*values, item.prompt) for term in facts.fact_terms(words)]
        said = facts.read(text, *item.references.values())
        added = [term for term in said if not any(facts.closeness(known, term) for known in given)]
        if any(term.readings for term in added):  # The answer has another number, date or time.
            return False
        words = [term for term in added if term.word.isalpha()]
        right = facts.fact_terms(values[0])[-1]
        rivals = one_word_facts.union(*(kind for kind in _KINDS if right.word in kind))
        if any(singular(term.word) in rivals for term in words):
            return False
        if right.text[0].isupper() and _has_a_name(words, said):
            return False
        is_sentence = not rewards.SENTENCE_WORDS.isdisjoint(term.word for term in said)
        return is_sentence or all(_is_cue(term.word) or len(term.word) <= 2 for term in words)

    return test


def _has_a_name(words: Sequence[facts.FactTerm], said: Sequence[facts.FactTerm]) -> bool:
    """Return whether one of some words of an answer has a capital that only a name explains."""
    sentence_starts = {after.start for before, after in pairwise(said) if before.text in ".!?:\n"}
    sentence_starts.add(said[0].start)
    capitals = (term for term in words if term.text[0].isupper() and term.text != "I")
    return any(term.start not in sentence_starts and not _is_cue(term.word) for term in capitals)


def _is_cue(word: str) -> bool:
    """Return whether a word says where a value comes from, or that a conclusion follows."""
    return any(cue.fullmatch(word) for cue in (*fact_cues.SOURCES.values(), fact_cues.CONCLUDES))
