"""Does a description narrate the picture? And which of its words are only quoted, or are names?"""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from .cues import of_kind
from .prose import Statement, claims, normalise, statements

QUOTATION, _NAME = "quotation", "somename"  # what stands in for the words that are set aside
_PICTURE, _PICTURE_HINT = of_kind("picture"), of_kind("picture hint")
_UNSEEN = of_kind("unseen")
_CITING, _SOUND_ACCOUNT = of_kind("citing"), of_kind("sound account")
_QUOTED = re.compile(
    r"""["“][^"“”\n]{1,400}["”]|(?<![^\s(])['‘](?=\S)(?:[^'‘’\n]|\b['’]\b){1,300}['’](?!\w)"""
)
_NAMES = re.compile(
    r"(?<=[a-z] )[A-Z][a-z]+(?:(?: |, | & | of )[A-Z][a-z]+){1,8}\b|(?<= named )[A-Z][a-z]+"
)
_JSON_KEY = re.compile(r'[{,]\s{0,40}"[^"\n]{1,60}" ?:')


def picture_words(said: Iterable[Statement]) -> str:
    """Return the words that show that a description narrates the picture, or "".

    One word that only sight could give is enough. Of hints, such as a colour, it takes two.
    """
    hints: dict[str, None] = {}
    for statement in said:
        if sure := _PICTURE.search(_UNSEEN.sub("", statement.text)):
            return sure[0]
        hints |= dict.fromkeys(_PICTURE_HINT.findall(statement.text))
    return ", ".join(list(hints)[:2]) if len(hints) > 1 else ""


def has_sound_account(said: Iterable[Statement]) -> bool:
    """Return whether a description says apart what is heard, so that "shows" is of sight."""
    return any(_SOUND_ACCOUNT.search(statement.text) for statement in said)


def own_words(text: str, *, narrates: bool) -> tuple[str, list[str]]:
    """Return a text without its quotations and, if it narrates the picture, its names; and those.

    >>> own_words('A fan of Sheryl Crow yells "Duck!" A "pop" sound follows.', narrates=True)
    ('A fan of somename yells quotation. A "pop" sound follows.', ['"Duck!"', 'Sheryl Crow'])
    """
    aside: list[str] = []

    def quotation(match: re.Match[str]) -> str:
        before, after = text[max(0, match.start() - 50) : match.start()], text[match.end() :][:30]
        is_cited = narrates or _CITING.search(normalise(f"{before} {after}"))
        if not is_cited or re.match(r" (?:sound|noise)", after) or re.search("sound of $", before):
            return match[0]
        aside.append(match[0])
        ends_sentence = match[0][-2] in ".!?" and not re.match(r",| [a-z(]", after)
        return QUOTATION + ("." if ends_sentence else " ," if match[0][-2] == "," else "")

    def name(match: re.Match[str]) -> str:
        aside.append(match[0])
        return _NAME

    said = text if _JSON_KEY.search(text) else _QUOTED.sub(quotation, text)
    return _NAMES.sub(name, said) if narrates else said, aside


class Told(NamedTuple):
    picture: str  # the words by which it narrates the picture, or ""
    has_account: bool
    aside: list[str]
    statements: list[Statement]  # of its own words


@lru_cache(maxsize=8)
def read(text: str) -> Told:
    if not (_QUOTED.search(text) or _NAMES.search(text)):
        own = claims(text)
        return Told(picture_words(own), has_sound_account(own), [], own)
    picture = picture_words(statements(text))
    said, aside = own_words(text, narrates=bool(picture))
    own = claims(said)
    return Told(picture, has_sound_account(own), aside, own)
