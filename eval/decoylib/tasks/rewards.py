"""What a right answer must also do to earn a reward, so that no cheap text earns for free.

A score may count a choice as right, and gibberish on MUTE, and a trainer would find both. This file
has the tests that all tasks share, and OTC's. Those of OST's tasks are in ost_rewards.py.
"""

import re

from ..rules import object_answers
from ..rules.rulings import Ruling
from ..scoring.items import Item
from ..scoring.task import RewardTest

# An answer offers a choice with "or", or with a slash between two words.
_CHOICE = re.compile(r"(?<!yes )\bor\b|(?<=[a-z]) ?/ ?(?=[a-z]{3})", re.IGNORECASE)
_TAKEN_BACK = re.compile(
    r"""\b(scratch\ that|i\ was\ wrong|i\ take\ (that|it)\ back|never\ mind|or\ not|unknown
    |that(['’]s|\ is)\ (wrong|not\ right)|(wait|actually|sorry)\W{1,3}no|no\W{1,3}wait
    |it\ is(\ not|n['’]t))\W{0,9}$""",
    re.IGNORECASE | re.VERBOSE,
)
# A list starts with two entries of up to three words each, and goes on.
_SHORT_ENTRY = r"(?:[^\s,;]{1,40} ){0,2}[^\s,;]{1,40}"
_LIST = re.compile(rf"(?:^|: )(?:{_SHORT_ENTRY}(?:[,;]\s|\n)){{2}}\S")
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
    is_choice = _CHOICE.search(text) and not any(map(_CHOICE.search, repeatable))
    return bool(is_choice or _TAKEN_BACK.search(text[-60:]))


def is_phrase(text: str) -> bool:
    return SENTENCE_WORDS.isdisjoint(text.lower().split())


def is_list(text: str) -> bool:
    """Return whether an answer is three or more short entries, and no sentence."""
    return bool(_LIST.search(text)) and is_phrase(text)


def of_objects(categories: set[str]) -> RewardTest:
    """Return OTC's test: the answer is no list, and offers no other of COCO's categories."""
    semantic = object_answers.Matcher(categories)

    def test(text: str, item: Item, _ruling: Ruling) -> bool:
        about_patch = item.slot == "donor-check"
        offer = semantic.read(text, about_patch=about_patch)
        # In "bus dog cat", each name is cancelled by the one that follows it.
        passed_over = {
            mention.category
            for mention in offer.mentions
            if mention.cue == "not the conclusion" or mention.cue.startswith(f"{mention.words} ")
        }
        right = item.references["donor" if about_patch else "target"]
        return offer.offered == set(right) and len(passed_over) < 2 and not is_list(text)

    return test
