"""Tells whether a description narrates the picture, and sets aside its quotations and names."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from .cues import of_kind
from .layouts import JSON_KEY
from .options import with_discussion_headed
from .prose import Statement, claims, normalise, statements

# These words take the place of a quotation and of a name that are set aside.
QUOTATION = "quotation"
_NAME = "somename"
_PICTURE = of_kind("picture")
_PICTURE_HINT = of_kind("picture hint")
_UNSEEN = of_kind("unseen")
_CITING = of_kind("citing")
_SOUND_ACCOUNT = of_kind("sound account")
# This matches text in double or single quotes. An apostrophe inside a word is not a quote.
_QUOTED = re.compile(
    r"""["“][^"“”\n]{1,400}["”]|(?<![^\s(])['‘](?=\S)(?:[^'‘’\n]|\b['’]\b){1,300}['’](?!\w)"""
)
# A name is two or more capitalised words in the middle of a sentence, or one that follows "named".
_NAMES = re.compile(
    r"(?<=[a-z] )[A-Z][a-z]+(?:(?: |, | & | of )[A-Z][a-z]+){1,8}\b|(?<= named )[A-Z][a-z]+"
)


class Narration(NamedTuple):
    """A description that has been made ready for the sound matcher."""

    picture: str  # These are the words that show that it narrates the picture, or "".
    has_account: bool  # It says separately what is heard.
    aside: list[str]  # These are the quotations and names that were set aside.
    statements: list[Statement]  # These are its claims, without those quotations and names.


@lru_cache(maxsize=8)
def read(text: str) -> Narration:
    """Return a description's claims in its own words, and whether it narrates the picture."""
    if not (_QUOTED.search(text) or _NAMES.search(text)):
        said = with_discussion_headed(claims(text))
        return Narration(_picture_words(said), _has_sound_account(said), [], said)
    picture = _picture_words(statements(text))
    unquoted, aside = own_words(text, narrates=bool(picture))
    said = with_discussion_headed(claims(unquoted))
    return Narration(picture, _has_sound_account(said), aside, said)


def _picture_words(said: Iterable[Statement]) -> str:
    """Return the words that show that a description narrates the picture, or "".

    One word that only sight could give is enough, unless it is denied. Otherwise it takes two
    different hints, such as colours.
    """
    hints = []
    for statement in said:
        sure_word = _PICTURE.search(_UNSEEN.sub("", statement.text))
        if sure_word:
            return sure_word[0]
        hints += _PICTURE_HINT.findall(statement.text)
    distinct_hints = list(dict.fromkeys(hints))
    return ", ".join(distinct_hints[:2]) if len(distinct_hints) >= 2 else ""


def _has_sound_account(said: Iterable[Statement]) -> bool:
    """Return whether a description says separately what is heard, as in "the audio has a siren".

    If it does, what "the video shows" is only seen.
    """
    return any(_SOUND_ACCOUNT.search(statement.text) for statement in said)


def own_words(text: str, *, narrates: bool) -> tuple[str, list[str]]:
    """Return a text with a stand-in word for each quotation, and a list of what was replaced.

    If the text `narrates` the picture, names are replaced too. The quotes of JSON are left alone.

    >>> own_words('A fan of Sheryl Crow yells "Duck!" A "pop" sound follows.', narrates=True)
    ('A fan of somename yells quotation. A "pop" sound follows.', ['"Duck!"', 'Sheryl Crow'])
    """
    aside: list[str] = []
    if not re.search(JSON_KEY, text):
        text, aside = _without_quotations(text, narrates=narrates)
    if narrates:
        aside += _NAMES.findall(text)
        text = _NAMES.sub(_NAME, text)
    return text, aside


def _without_quotations(text: str, *, narrates: bool) -> tuple[str, list[str]]:
    """Return a text with a stand-in for each quotation of speech or writing, and the quotations."""
    kept = []
    quotations = []
    copied_to = 0
    for quoted in _QUOTED.finditer(text):
        before = text[max(0, quoted.start() - 50) : quoted.start()]
        after = text[quoted.end() : quoted.end() + 30]
        if _is_quotation(before, after, narrates=narrates):
            kept += [text[copied_to : quoted.start()], _stand_in(quoted[0], after)]
            quotations.append(quoted[0])
            copied_to = quoted.end()
    kept.append(text[copied_to:])
    return "".join(kept), quotations


def _is_quotation(before: str, after: str, *, narrates: bool) -> bool:
    """Return whether the quoted words between two texts are said or written, and are not a sound.

    They are a sound in 'a "pop" sound'. Otherwise they are a quotation if the description
    `narrates` the picture, or if a word such as "says" is near.
    """
    if re.match(r" (?:sound|noise)", after) or re.search("sound of $", before):
        return False
    return narrates or bool(_CITING.search(normalise(f"{before} {after}")))


def _stand_in(quotation: str, after: str) -> str:
    """Return the word that replaces a quotation, keeping a final comma or end of sentence."""
    last_character = quotation[-2]
    sentence_goes_on = re.match(r",| [a-z(]", after)
    if last_character in ".!?" and not sentence_goes_on:
        return f"{QUOTATION}."
    if last_character == ",":
        return f"{QUOTATION} ,"
    return QUOTATION
