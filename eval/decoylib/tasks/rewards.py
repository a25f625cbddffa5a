"""What a right answer must also do to earn a reward, so that no cheap text earns for free.

A score may count a choice as right, and gibberish on MUTE, and a trainer would find both. Each
function makes the test for one suite. It is given only answers that the judge calls right.
"""

import re
from functools import cache
from itertools import pairwise
from typing import cast

from ..base.records import names
from ..rules import (
    fact_cues,
    facts,
    object_answers,
    otc_rules,
    sound_claims,
    sound_events,
    sound_questions,
    yes_no,
)
from ..rules.rulings import Ruling
from ..rules.sound_lexicon import Lexicon
from ..rules.words import singular
from ..scoring.items import Item, Suite
from ..scoring.task import Test

_SPARE = 2  # sounds beyond the references, which a true description of a real clip may have
_QUIET = re.compile(
    r"""\b(silen(ce|t)|soundless|inaudible|muted|quiet|nothing\ (is\ |can\ be\ )?(audible|heard)
    |(no|\w*n[o'’]t\ (\w+\ )?any)\ (\w+\ ){0,2}(sounds?|audio|noises?)
    |hear\ (nothing|anything))\b""",
    re.IGNORECASE | re.VERBOSE,
)
_DENIED_QUIET = re.compile(
    r"(?:\b(not|never|far from|anything but)|n['’]t) (\w+ )?(silen|quiet|muted)", re.IGNORECASE
)
_CHOICE = re.compile(r"(?<!yes )\bor\b|(?<=[a-z]) ?/ ?(?=[a-z]{3})", re.IGNORECASE)
_TAKEN_BACK = re.compile(
    r"""\b(scratch\ that|i\ was\ wrong|i\ take\ (that|it)\ back|never\ mind|or\ not|unknown
    |that(['’]s|\ is)\ (wrong|not\ right)|(wait|actually|sorry)\W{1,3}no|no\W{1,3}wait
    |it\ is(\ not|n['’]t))\W{0,9}$""",
    re.IGNORECASE | re.VERBOSE,
)
_HISS = frozenset(("hiss", "drone", "static", "white noise"))
_SHORT_ENTRY = r"(?:[^\s,;]{1,40} ){0,2}[^\s,;]{1,40}"
_LIST = re.compile(rf"(?:^|: )(?:{_SHORT_ENTRY}(?:[,;]\s|\n)){{2}}\S")
_SENTENCE_WORDS = frozenset(  # without one, an answer is a phrase, and must be the value alone
    """is was are were be it i he she they we you the that this not say says said hear heard answer
    shows but according""".split()
)
_KINDS = [  # of words that a question's blank could take
    frozenset(words.split())
    for words in (
        "monday tuesday wednesday thursday friday saturday sunday",
        " ".join([*otc_rules.COLOURS, "gold silver violet beige teal navy"]),
        "north south east west",
    )
]


def is_wavering(text: str, item: Item) -> bool:
    """Return whether an answer offers a choice, or ends by taking itself back."""
    own = [
        item.prompt * ("___" in item.prompt),
        *(n for names in item.references.values() for n in names),
    ]
    is_choice = _CHOICE.search(text) and not any(map(_CHOICE.search, own))
    return bool(is_choice or _TAKEN_BACK.search(text[-60:]))


def of_objects(categories: set[str]) -> Test:
    """The answer is no list, and by `semantic` it offers one category alone of all COCO's."""
    semantic = object_answers.Matcher(categories)

    def test(text: str, item: Item, ruling: Ruling) -> bool:
        about_patch = item.slot == "donor-check"
        offer = semantic.read(text, about_patch=about_patch)
        passed_over = {
            own.category
            for own in offer.mentions
            if own.cue == "not the conclusion" or own.cue.startswith(f"{own.words} ")  # bus dog cat
        }
        right = item.references["donor" if about_patch else "target"]
        return offer.offered == set(right) and len(passed_over) < 2 and not _is_list(text)

    return test


def _is_list(text: str) -> bool:
    return bool(_LIST.search(text)) and _SENTENCE_WORDS.isdisjoint(text.lower().split())


def sounds_of(item: Item) -> list[str]:
    """Return a clip's source, its donor and its background."""
    labels = [own[0] for own in item.references.values()]
    return [*labels, *names(item.fields.get("background_sounds"))]


def of_sounds(suite: Suite, lexicon: Lexicon) -> Test:
    """The description reports no other sound of the suite. On MUTE it speaks of the sound."""
    labels = sorted({own[0] for c in suite.items.values() for own in c.references.values()})

    def reports(text: str, label: str) -> bool:
        return sound_claims.reports(text, [label], lexicon)

    @cache
    def overlap(one: str, other: str) -> bool:
        said = (other, sound_questions.phrase(other))
        return one == other or reports(one, other) or any(reports(own, one) for own in said)

    def test(text: str, item: Item, _ruling: Ruling) -> bool:
        there, backgrounds = sounds_of(item), names(item.fields.get("background_sounds"))
        heard = _heard(text, lexicon)
        if len(heard) > len(there) + _SPARE:
            return False
        others = sound_claims.reported_among(text, [n for n in labels if n not in there], lexicon)
        if not all(any(overlap(other, name) for name in there) for other in others):
            return False
        is_quiet = _QUIET.search(text) and not _DENIED_QUIET.search(text)
        return (
            item.group != "MUTE"
            or any(reports(text, name) for name in backgrounds)
            or (heard <= _HISS and bool(heard or is_quiet))
        )

    return test


def of_verdicts(lexicon: Lexicon) -> Test:
    """An answer with no yes or no is no list: it reports one sound, or two in a sentence."""

    def test(text: str, _item: Item, ruling: Ruling) -> bool:
        most = 1 if _SENTENCE_WORDS.isdisjoint(text.lower().split()) else 2
        is_list = _is_list(text) or len(_heard(text, lexicon)) > most
        return cast(yes_no.Verdict, ruling).is_plain or not is_list

    return test


def _heard(text: str, lexicon: Lexicon) -> set[str]:
    return {e.thing or e.noise for e in sound_events.events(text, lexicon) if not e.cue}


def of_facts(suite: Suite) -> Test:
    """Beside its item's two values, the answer has nothing that could be a guess."""
    every = [
        facts.fact_terms(own[0]) for i in suite.items.values() for own in i.references.values()
    ]
    of_suite = {singular(fact[0].word) for fact in every if len(fact) == 1}

    def test(text: str, item: Item, _ruling: Ruling) -> bool:
        values = [value for own in item.references.values() for value in own]
        given = [part for own in (*values, item.prompt) for part in facts.fact_terms(own)]
        said = facts.read(text, *item.references.values())
        others = [t for t in said if not any(facts.closeness(own, t) for own in given)]
        words = [term for term in others if term.word.isalpha()]
        right = facts.fact_terms(values[0])[-1]
        kind = of_suite.union(*(own for own in _KINDS if right.word in own))
        starts = {b.start for a, b in pairwise(said) if a.text in ".!?:\n"} | {said[0].start}
        is_name = right.text[0].isupper() and any(
            t.text[0].isupper() and t.start not in starts and t.text != "I" and not _is_cue(t.word)
            for t in words
        )
        is_guess = any(t.readings for t in others) or any(singular(t.word) in kind for t in words)
        is_phrase = _SENTENCE_WORDS.isdisjoint(term.word for term in said)
        is_padded = is_phrase and any(not _is_cue(t.word) and len(t.word) > 2 for t in words)
        return not (is_name or is_guess or is_padded)

    return test


def _is_cue(word: str) -> bool:
    return any(own.fullmatch(word) for own in (*fact_cues.SOURCES.values(), fact_cues.CONCLUDES))
