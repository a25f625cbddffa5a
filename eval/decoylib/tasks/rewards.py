"""What a right answer must also do to earn a reward, so that no cheap text earns for free.

A score counts a list of guesses as right, and gibberish on MUTE, and a trainer would find both.
Each function makes the test for one suite. It is given only answers that the judge calls right.
"""

import re
from functools import cache

from ..base.records import names
from ..rules import facts, object_answers, otc_rules, sound_claims, sound_events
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
_DENIAL = re.compile(r"\b(not|never|far from|anything but)\b|n['’]t\b", re.IGNORECASE)
_DENIED_QUIET = re.compile(rf"(?:{_DENIAL.pattern}) (\w+ )?(silen|quiet|muted)", re.IGNORECASE)
_CHOICE = re.compile(r"\bor\b|/", re.IGNORECASE)
_HISS = frozenset(("hiss", "drone", "static", "white noise"))
_SHORT_ENTRY = r"(?:[^\s,;]+ ){0,2}[^\s,;]+"
_LIST = re.compile(rf"(?:^|: )(?:{_SHORT_ENTRY}(?:[,;]\s| or |\n)){{2}}\S")


def of_objects(categories: set[str]) -> Test:
    """The answer is no list or choice, and by `semantic` too it offers one category alone."""
    every = categories | {row["category"] for row in object_answers.lexicon() if "category" in row}
    named, semantic = otc_rules.mentioned(every), object_answers.Matcher(categories)

    def test(text: str, item: Item, ruling: Ruling) -> bool:
        if len(named(text)) > 2 or _LIST.search(text) or _CHOICE.search(text):
            return False
        about_patch = item.slot == "donor-check"
        offered = semantic.read(text, about_patch=about_patch).offered
        return offered == set(item.references["donor" if about_patch else "target"])

    return test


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
        return one == other or reports(one, other) or reports(other, one)

    def test(text: str, item: Item, _ruling: Ruling) -> bool:
        there, backgrounds = sounds_of(item), names(item.fields.get("background_sounds"))
        heard = {e.thing or e.noise for e in sound_events.events(text, lexicon) if not e.cue}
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


def of_facts(suite: Suite) -> Test:
    """The answer is no list or denial, and has no further value or other fact of the suite."""
    by_first_word: dict[str, set[tuple[facts.FactTerm, ...]]] = {}
    for item in suite.items.values():
        for fact in (facts.fact_terms(own[0]) for own in item.references.values()):
            by_first_word.setdefault(singular(fact[0].word), set()).add(fact)

    def test(text: str, item: Item, _ruling: Ruling) -> bool:
        right = item.references["audio"]
        given = [part for own in (*right, item.prompt) for part in facts.fact_terms(own)]
        said = facts.read(text, right, item.references["subtitle"])
        for part in said:
            rivals = by_first_word.get(singular(part.word), ()) if part.word else ()
            is_guess = part.readings or any(facts.finds(fact, said) for fact in rivals)
            if is_guess and not any(facts.closeness(own, part) for own in given):
                return False
        if _DENIAL.search(text) and not _DENIAL.search(f"{item.prompt} {right[0]}"):
            return False
        return "," in right[0] or not _LIST.search(text)

    return test
