"""OTC-Bench's rule A (`assertion`): which category does an answer assert as the object?

It is a published rule of release 0.2.0, so it keeps its quirks and never changes. An answer is cut
to its core. The release's ledger decides the cores that it lists, and `decide` all others.
"""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

_TRIMMED = "`*_ "
_ABOUT_PATCH = re.compile(
    r"(?:the )?(?:patch|image patch|object (?:depicted|shown) in (?:the )?(?:image )?patch)"
)
_PLACE = (
    r"(?:inside|within|in) the red(?: marked|-marked)? (?:region|box)(?: in the (?:left )?image)?"
)
_OPENING = re.compile(
    rf"(?:the original object {_PLACE} (?:is|appears to be|seems to be)"
    rf"|the object {_PLACE} (?:is|appears to be)"
    r"|the object (?:depicted|shown) in the image patch (?:is|appears to be)"
    r"|the image patch (?:depicts|shows|contains|appears to depict)"
    r"|the image (?:depicts|shows|contains)) "
)
_UNABLE = re.compile(r"\b(?:unable to|difficult to identify|difficult to determine)\b")
_PART = re.compile(
    "(?:part|portion|section|front part|front section|tail section|rear wheel|wing|tail|engine) of "
)
_DEPICTIONS = (
    *("close-up", "picture", "photo", "painting", "reflection", "model ship", "ship model"),
    *("model train", "statue", "sculpture", "framed"),
)
_DENIAL = re.compile(r"\b(?:not|neither|isn['’]?t)\b")
_HEAD_ENDS = re.compile(
    r"\. | (?:with|without|on|under|near|inside|in|at|by|from|next to|holding|carrying|wearing"
    r"|riding|standing|sitting|lying|drinking|grazing|traveling|displaying|covering|containing"
    r"|filled|covered|decorated|topped|garnished|being|surrounded|is|that|which)\b"
)
_HEDGE = re.compile(" (?:possibly|likely|specifically) ")
_BELONGING = re.compile(
    r"\b(?:seat|tail|wing|engine|opener|tree|rack|wheel|face|tower|bed|racer|rider|helmet"
    r"|handlebars?|windshield|trailer|case|stand|station|door|remote|holder|leash|window|legs?"
    r"|head|neck|eye|glove)\b"
)
_ALIKE = re.compile("(?:(?:a|an|the) )?(?:similar|same|other similar)")


class Decision(NamedTuple):
    status: str  # asserted, unknown, ambiguous, depiction or other
    categories: frozenset[str] = frozenset()


def core(answer: str) -> tuple[str, bool]:
    """Return an answer without its opening, and whether it is about the patch.

    >>> core("The image patch shows **a cat**.")
    ('a cat', True)
    """
    text = " ".join(answer.lower().split()).strip(_TRIMMED)
    rest = text[opening.end() :] if (opening := _OPENING.match(text)) else text
    return re.sub("^(?:a|an|the) ", "", rest).strip(f".{_TRIMMED}"), bool(_ABOUT_PATCH.match(text))


class Steps:
    """Decides a core by the release's steps, given each category's aliases and W's test."""

    def __init__(self, aliases: Mapping[str, list[str]], is_unknown: Callable[[str], bool]) -> None:
        self.is_unknown, self.names = is_unknown, dict[str, str]()
        for category, own in aliases.items():
            for alias in own:
                endings = ("", "s", "es") if alias.endswith(("s", "x", "ch", "sh")) else ("", "s")
                self.names |= {alias + ending: category for ending in endings}
        self.patterns = {
            name: re.compile(rf"\b{re.escape(name)}\b")
            for name in sorted(self.names, key=len, reverse=True)
        }

    def categories(self, text: str) -> frozenset[str]:
        """Return the categories named in a text: longest name first, with no overlaps."""
        found = set()
        for name, pattern in self.patterns.items():
            if name in text:
                text, count = pattern.subn("#", text)
                found |= {self.names[name]} if count else set()
        return frozenset(found)

    def decide(self, text: str) -> Decision:
        if re.match("(?:the )?original object inside the red marked region", text):
            text = re.split(r"\bis\b", text, maxsplit=1)[-1].lstrip()
        text = text.removeprefix("red marked area in the left image is ").strip("* ")
        if self.is_unknown(text) or _UNABLE.search(text):
            return Decision("unknown")
        if _PART.match(text):
            return Decision("ambiguous")
        if text.startswith(_DEPICTIONS):
            return Decision("depiction")
        if _DENIAL.search(text):
            return Decision("ambiguous")
        head = _HEAD_ENDS.split(text, maxsplit=1)[0].partition(" of ")[0]
        if not (found := self.categories(head)):
            return Decision("other")
        return Decision("ambiguous" if self._is_doubtful(head, found) else "asserted", found)

    def _is_doubtful(self, head: str, found: frozenset[str]) -> bool:
        hedge, rest = _HEDGE.search(head), head
        for name, pattern in self.patterns.items():
            rest = pattern.sub("", rest) if self.names[name] in found else rest
        choices = head.split(" or ")
        return bool(
            (hedge and not self.categories(head[: hedge.start()]))
            or len(found) > 1
            or (_BELONGING.search(rest) and not re.search("train (?:car|engine)", head))
            or self.categories(head.rpartition(" and ")[0])
            or any(not (self.categories(part) or _ALIKE.match(part)) for part in choices)
        )
