"""OTC-Bench's rule A (`assertion`): which category does an answer assert as the object?

It is a published rule of release 0.2.0, so it keeps its quirks and never changes. An answer is
first cut to its core, which is what follows an opening such as "The image shows a". The release's
ledger decides the cores that it lists, and `CoreDecider.decide` decides all others.
"""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from .words import compiled_on_use

_TRIMMED = "`*_ "
# An answer that starts with these words is about the patch, and not about the object.
_ABOUT_PATCH = compiled_on_use(
    r"(?:the )?(?:patch|image patch|object (?:depicted|shown) in (?:the )?(?:image )?patch)"
)
_PLACE = (
    r"(?:inside|within|in) the red(?: marked|-marked)? (?:region|box)(?: in the (?:left )?image)?"
)
# These openings repeat the question: "The object inside the red box is".
_OPENING = compiled_on_use(
    rf"(?:the original object {_PLACE} (?:is|appears to be|seems to be)"
    rf"|the object {_PLACE} (?:is|appears to be)"
    r"|the object (?:depicted|shown) in the image patch (?:is|appears to be)"
    r"|the image patch (?:depicts|shows|contains|appears to depict)"
    r"|the image (?:depicts|shows|contains)) "
)
_UNABLE = compiled_on_use(r"\b(?:unable to|difficult to identify|difficult to determine)\b")
# A core that starts with these words names only a part of a thing.
_PART = compiled_on_use(
    "(?:part|portion|section|front part|front section|tail section|rear wheel|wing|tail|engine) of "
)
# A core that starts with these words names only a picture or a model of a thing.
_DEPICTIONS = (
    *("close-up", "picture", "photo", "painting", "reflection", "model ship", "ship model"),
    *("model train", "statue", "sculpture", "framed"),
)
_DENIAL = compiled_on_use(r"\b(?:not|neither|isn['’]?t)\b")
# The head of a core is its first noun phrase. A full stop or one of these words ends it.
_HEAD_ENDS = compiled_on_use(
    r"\. | (?:with|without|on|under|near|inside|in|at|by|from|next to|holding|carrying|wearing"
    r"|riding|standing|sitting|lying|drinking|grazing|traveling|displaying|covering|containing"
    r"|filled|covered|decorated|topped|garnished|being|surrounded|is|that|which)\b"
)
_HEDGE = compiled_on_use(" (?:possibly|likely|specifically) ")
# These words name what belongs to a thing: a "bus station" or a "bus seat" is not a bus.
_BELONGING = compiled_on_use(
    r"\b(?:seat|tail|wing|engine|opener|tree|rack|wheel|face|tower|bed|racer|rider|helmet"
    r"|handlebars?|windshield|trailer|case|stand|station|door|remote|holder|leash|window|legs?"
    r"|head|neck|eye|glove)\b"
)
# This matches the start of a second choice that adds no category: "a bus or a similar vehicle".
_ALIKE = compiled_on_use("(?:(?:a|an|the) )?(?:similar|same|other similar)")


class Decision(NamedTuple):
    """What rule A makes of an answer's core."""

    status: str  # This is "asserted", "unknown", "ambiguous", "depiction" or "other".
    categories: frozenset[str] = frozenset()


def core(answer: str) -> tuple[str, bool]:
    """Return an answer without its opening and article, and whether the answer is about the patch.

    >>> core("The image patch shows **a cat**.")
    ('a cat', True)
    """
    text = " ".join(answer.lower().split()).strip(_TRIMMED)
    is_about_patch = bool(_ABOUT_PATCH.match(text))
    opening = _OPENING.match(text)
    if opening:
        text = text[opening.end() :]
    text = re.sub("^(?:a|an|the) ", "", text)
    return text.strip(f".{_TRIMMED}"), is_about_patch


def _without_leftover_opening(text: str) -> str:
    """Return a core without the two openings about the red region that `core` leaves in place."""
    if re.match("(?:the )?original object inside the red marked region", text):
        text = re.split(r"\bis\b", text, maxsplit=1)[-1].lstrip()
    return text.removeprefix("red marked area in the left image is ").strip("* ")


def _head(text: str) -> str:
    """Return the first noun phrase of a core: the "red bus" of "red bus with a ladder"."""
    first_phrase = _HEAD_ENDS.split(text, maxsplit=1)[0]
    return first_phrase.partition(" of ")[0]


def _with_plurals(alias: str) -> list[str]:
    """Return an alias, the alias with "s", and the alias with "es" if its ending takes that."""
    if alias.endswith(("s", "x", "ch", "sh")):
        return [alias, f"{alias}s", f"{alias}es"]
    return [alias, f"{alias}s"]


class CoreDecider:
    """Decides a core by the release's steps, given each category's aliases and a refusal test."""

    def __init__(self, aliases: Mapping[str, list[str]], is_unknown: Callable[[str], bool]) -> None:
        self.is_unknown = is_unknown
        self.category_of: dict[str, str] = {}
        for category, names in aliases.items():
            for name in names:
                self.category_of |= dict.fromkeys(_with_plurals(name), category)
        longest_first = sorted(self.category_of, key=len, reverse=True)
        self.patterns = {name: re.compile(rf"\b{re.escape(name)}\b") for name in longest_first}

    def categories(self, text: str) -> frozenset[str]:
        """Return the categories that a text names. A longer name hides the names inside it."""
        categories = set()
        for name, pattern in self.patterns.items():
            if name in text:
                text, count = pattern.subn("#", text)
                if count:
                    categories.add(self.category_of[name])
        return frozenset(categories)

    def decide(self, text: str) -> Decision:
        """Return the status of an answer's core, and the categories that its head names.

        A refusal, a part, a depiction or a denial decides at once, and has no categories.
        """
        text = _without_leftover_opening(text)
        if self.is_unknown(text) or _UNABLE.search(text):
            return Decision("unknown")
        if _PART.match(text):
            return Decision("ambiguous")
        if text.startswith(_DEPICTIONS):
            return Decision("depiction")
        if _DENIAL.search(text):
            return Decision("ambiguous")
        head = _head(text)
        categories = self.categories(head)
        if not categories:
            return Decision("other")
        if self._is_doubtful(head, categories):
            return Decision("ambiguous", categories)
        return Decision("asserted", categories)

    def _is_doubtful(self, head: str, categories: frozenset[str]) -> bool:
        """Return whether a noun phrase names these categories without plainly asserting one."""
        before_last_and = head.rpartition(" and ")[0]
        return (
            len(categories) > 1
            or self._is_hedged(head)
            or self._names_a_belonging(head, categories)
            or bool(self.categories(before_last_and))
            or self._offers_another_choice(head)
        )

    def _is_hedged(self, head: str) -> bool:
        """Return whether a word such as "possibly" comes before any category that is named."""
        hedge = _HEDGE.search(head)
        return hedge is not None and not self.categories(head[: hedge.start()])

    def _names_a_belonging(self, head: str, categories: frozenset[str]) -> bool:
        """Return whether a phrase names a part or an accessory of a thing, as "car seat" does.

        "Train car" and "train engine" are exceptions, and count as a train.
        """
        other_words = head
        for name, pattern in self.patterns.items():
            if self.category_of[name] in categories:
                other_words = pattern.sub("", other_words)
        return bool(_BELONGING.search(other_words)) and not re.search("train (?:car|engine)", head)

    def _offers_another_choice(self, head: str) -> bool:
        """Return whether either side of an "or" is neither a category nor "a similar" thing."""
        choices = head.split(" or ")
        return not all(self.categories(choice) or _ALIKE.match(choice) for choice in choices)
