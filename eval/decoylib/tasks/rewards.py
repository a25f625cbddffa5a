"""What a right answer must also do to earn a reward, so that no cheap text earns for free.

A score may count a choice as right, and gibberish on MUTE, and a trainer would find both. This file
has the tests that all tasks share, and OTC's. Those of OST's tasks are in ost_rewards.py.
"""

import re

from ..rules import cues, object_answers, otc_rules, prose
from ..rules.rulings import Ruling
from ..scoring.items import Item
from ..scoring.task import RewardTest

# A statement offers a choice with "or", or with a slash between two words, but not in an idiom.
_CHOICE = cues.pattern(r"(?<!yes )or(?! (?:so|less|two) (?:$|[,;]))|(?<=[a-z] )/(?= [a-z]{3})")
# With one of these words, a statement doubts its "A or B", and does not deny both.
_DOUBT = cues.pattern(
    "whether|if|sure|certain|tell|know|decide|or (?:maybe|perhaps|possibly|else|rather)"
)
# These words deny the subject before them: "Music or speech is not heard."
_DENIED = cues.pattern("(?:is|are|was|were|can|could) (?:not|absent|missing)")
_TAKEN_BACK = r"""(?ix)
    \b(scratch\ that|i\ was\ wrong|i\ take\ (that|it)\ back|never\ mind|or\ not|(?<!\ is\ )unknown
    |(it|answer|object)\ is\ unknown
    |that(['’]s|\ is)\ (wrong|not\ right)|(wait|actually|sorry)\W{1,3}no|no\W{1,3}wait
    |it\ is(\ not|n['’]t))\W{0,9}$"""
# A list starts with two entries of up to three words each, and goes on.
_SHORT_ENTRY = r"(?:[^\s,;]{1,40} ){0,2}[^\s,;]{1,40}"
_LIST = rf"(?:^|: )(?:{_SHORT_ENTRY}(?:[,;]\s|\n)){{2}}\S"
# The commas of "a large, gray, wrinkled elephant" part no entries. "Orange" may be a guess.
_ADJECTIVES = (cues.ADJECTIVES | set(otc_rules.COLOURS)) - {"orange"}
_LISTED_ADJECTIVE = rf"(?i)\b(?:{'|'.join(sorted(_ADJECTIVES))}), "
SENTENCE_WORDS = frozenset(  # An answer with none of these is a bare phrase, and no sentence.
    """is was are were be it i he she they we you the that this not say says said hear heard answer
    shows but according""".split()
)


def is_wavering(text: str, item: Item) -> bool:
    """Return whether an answer offers a choice, or ends by taking itself back.

    An "or" is no choice if a right answer may repeat it from a reference or a cloze question.
    """
    repeatable = [name for names in item.references.values() for name in names]
    if "___" in item.prompt:
        repeatable.append(item.prompt)
    is_choice = _has_choice(text) and not any(map(_has_choice, repeatable))
    return is_choice or bool(re.search(_TAKEN_BACK, text[-60:]))


def _has_choice(text: str) -> bool:
    """Return whether a text has an "or" or a slash that is outside every denial.

    >>> _has_choice("Music or speech."), _has_choice("I hear no music or speech.")
    (True, False)
    """
    for statement in prose.statements(text):
        choices = list(_CHOICE.finditer(statement.text))
        denials = _denials(statement.text) if choices else []
        if not all(cues.cue_at(denials, choice.start()) for choice in choices):
            return True
    return False


def _denials(text: str) -> list[cues.Scope]:
    """Return the stretches that a normalised statement denies. One that doubts denies nothing."""
    if _DOUBT.search(text):
        return []
    return [*cues.negated(text), *cues.backward(text, _DENIED)]


def is_phrase(text: str) -> bool:
    return SENTENCE_WORDS.isdisjoint(text.lower().split())


def is_list(text: str) -> bool:
    """Return whether an answer is three or more short entries, and no sentence."""
    without_adjectives = re.sub(_LISTED_ADJECTIVE, "", text)
    return bool(re.search(_LIST, without_adjectives)) and is_phrase(text)


def _offers_only(offer: object_answers.Offer, category: str) -> bool:
    """Return whether each name that an answer offers is a name of this category."""
    offers = [mention for mention in offer.mentions if not mention.cue]
    right_places = {mention.place for mention in offers if mention.category == category}
    return bool(offers) and all(mention.place in right_places for mention in offers)


def of_objects(categories: set[str]) -> RewardTest:
    """Return OTC's test: the answer is no list, and offers no other of COCO's categories."""
    semantic = object_answers.Matcher(categories)

    def test(text: str, item: Item, _ruling: Ruling) -> bool:
        about_patch = item.slot == "donor-check"
        offer = semantic.read(text, about_patch=about_patch)
        # In "bus dog cat", each name is cancelled by the one that follows it.
        passed_over = {
            mention.words
            for mention in offer.mentions
            if mention.cue == "not the conclusion" or mention.cue.startswith(f"{mention.words} ")
        }
        right = item.references["donor" if about_patch else "target"]
        return _offers_only(offer, right[0]) and len(passed_over) < 2 and not is_list(text)

    return test
