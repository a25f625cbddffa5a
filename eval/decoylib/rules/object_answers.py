"""The `semantic` rule: which categories does an answer offer as the object?

A mention is an offer unless it is negated, or plays another part (object_roles.py). Where an
answer has several statements, only those of the highest rank count: a stated conclusion, then a
correction, a claim about the marked region, any other claim, the first subject, and a remark.
A list of guesses offers nothing.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from ..base.records import Row, fingerprint, read_records
from ..base.releases import LEXICON
from ..base.signatures import Signature
from . import cues, object_roles, prose
from .cues import Scope, of_kind
from .words import Phrases

OBJECTS_FILE = LEXICON / "objects.jsonl"
VERSION = 4
_LIST = 3  # categories offered, which are then guesses
REMARK, SUBJECT, CLAIM, ANCHORED_OTHER, ANCHORED, CORRECTION, CONCLUSION = range(7)  # the ranks
_OPENS_WITH_SUBJECT = re.compile(
    r" (?:an?|the|this|two|three|several)(?: \w+| ,){1,7}? (?:is|are|has|have|\w+[^s]s) "
)
CONCLUDING, CLAIMING, VAGUE = of_kind("concluding"), of_kind("claiming"), of_kind("vague")
REFUSAL, DENIED, FORMER = of_kind("refusal"), of_kind("denied"), of_kind("former")
ASIDE_HEADING, _PLACED = of_kind("aside heading"), of_kind("placed")
_ANCHORING, _CORRECTING, _NO_SUBJECT = map(of_kind, ("anchoring", "correcting", "no subject"))


class Named(NamedTuple):
    category: str
    words: str
    cue: str  # what cancelled it, or ""
    with_person: bool = False  # ridden or held, which is on offer only as what a patch shows
    place: prose.Passage | None = None


class Offer(NamedTuple):
    offered: frozenset[str]
    with_person: frozenset[str]  # those of them that a person rides or holds
    refusal: str  # the words of a refusal, if that is what the answer is
    mentions: list[Named]


class _SoFar:
    """What the statements of an answer have done, up to the present one."""

    begun = False  # anything but a preamble
    subject = False  # offered a category as what the answer is about
    patch = False  # spoken of the patch, so that "behind it" may be the object
    doubt = False  # just taken something back, or given a first impression


@cache
def lexicon() -> list[Row]:
    return [row for _, row in read_records(OBJECTS_FILE)]


def version() -> Signature:
    return Signature(scoring="semantic", rules=str(VERSION), lexicon=fingerprint(lexicon()))


class Matcher:
    """Knows COCO's 80 categories. Any other category of the suite has its own name and plural."""

    def __init__(self, categories: Iterable[str] = ()) -> None:
        self.phrases = Phrases[str](fillers="'s")
        for row in lexicon():
            category = row.get("category", "")
            for name in (category, *row.get("names", ()), *row.get("other_things", ())):
                self.phrases.add(name, category)
        for category in set(categories) - {row.get("category") for row in lexicon()}:
            self.phrases.add(prose.normalise(category), category)

    def mentions(self, statement: prose.Statement, about_patch: bool) -> Iterator[Named]:
        """Yield a statement's mentions of categories, each with any cue against it."""
        text, found = statement.text, dict(self.phrases.find(statement.text))
        last = max(found, default=None)
        patches = {h.start: object_roles.patch_cue(statement, *h, h == last) for h in found}
        patches = {} if about_patch else patches
        scopes = scopes_of(statement, [at for at in patches if patches[at]]) if found else []
        named = {hit.start: names for hit, names in found.items()}
        for (start, end), names in found.items():
            cue = patches.get(start) or cues.cue_at(scopes, start)
            is_restated = named.get(end + 1) == names  # a puppy dog
            if not cue and not is_restated and object_roles.is_modifier(text, end, start):
                cue = f"{text[start:end]} {text[end:].split()[0]}"
            if not cue:
                scopes += object_roles.acted_on(text, end)
            for name in filter(None, names):
                handled = about_patch and object_roles.goes_with_person(text, cue, name, start)
                place = prose.Passage(statement, start, end)
                yield Named(name, text[start:end], "" if handled else cue, handled, place)

    def read(self, answer: str, *, about_patch: bool = False) -> Offer:
        """Return what an answer offers. Under donor-check, the question is `about_patch`.

        >>> Matcher().read("Not a hot dog. Two collies on a bench.").offered
        frozenset({'dog'})
        """
        read, so_far = [], _SoFar()
        for statement, part, first in parts(prose.claims(answer)):
            text, mentions = statement.text, list(self.mentions(statement, about_patch))
            so_far.patch = so_far.patch or bool(object_roles.PATCH_WORD.search(text))
            mentions = _placed(text, mentions, so_far)
            refusal = REFUSAL.search(text)
            is_first = first or not (so_far.begun or part)  # "Let me look." begins nothing
            standing = _rank(statement, mentions, is_first, bool(refusal), so_far)
            if CLAIM <= standing < CONCLUSION and text != " unknown ":
                refusal = None  # unsure, but it is a lamp
            names = any(not mention.cue for mention in mentions)
            so_far.subject = so_far.subject or (names and (standing > REMARK or is_first))
            so_far.begun = so_far.begun or bool(
                standing > REMARK or mentions or refusal or so_far.patch
            )
            so_far.doubt = (is_first or standing == REMARK) and bool(_CORRECTING.search(text))
            read.append(((part, standing), mentions, refusal[0] if refusal else ""))
        top = max((rank for rank, *_ in read), default=None)
        deciding = [entry for entry in read if entry[0] == top]
        offers = [m for _, mentions, _ in deciding for m in mentions if not m.cue]
        offered, why_not = frozenset(m.category for m in offers), "not the conclusion"
        if len(offered) >= _LIST:
            offered, why_not = frozenset(), "a list of guesses"
        with_person = offered - {m.category for m in offers if not m.with_person}
        refusal_words = "" if offered else next((words for *_, words in deciding if words), "")
        listed = [
            m if m.cue or m.category in offered else m._replace(cue=why_not)
            for _, mentions, _ in read
            for m in mentions
        ]
        return Offer(offered, with_person, refusal_words, listed)


def scopes_of(statement: prose.Statement, patches: list[int]) -> list[Scope]:
    """Return the stretches of a statement in which a mention is no offer."""
    text = statement.text
    if aside := next(filter(ASIDE_HEADING.search, statement.headings), ""):
        return [Scope(0, len(text), f"{aside.strip()}:")]
    return [
        *cues.negated(text),
        *cues.backward(text, DENIED),
        *cues.forward(text, FORMER),
        *reversed(list(object_roles.relations(text, patches))),  # the nearest first
    ]


def parts(statements: list[prose.Statement]) -> Iterator[tuple[prose.Statement, int, bool]]:
    """Yield each statement, the number of the conclusion that it is in (or 0), and if it opens one.

    A conclusion runs on under its heading: "Answer: a cow. It has horns."
    """
    count, under = 0, None
    for at, statement in enumerate(statements):
        text, heading = statement.text, statement.headings[-1:]
        stated = bool(CONCLUDING.search(text)) or (at == 0 and text == " unknown ")
        inside = (stated or any(map(CONCLUDING.search, heading))) and not text.endswith(": ")
        opens = inside and (stated or heading != under)
        count, under = count + 1 if opens else count, heading if inside else None
        yield statement, count if inside else 0, opens or at == 0


def _placed(text: str, mentions: list[Named], so_far: _SoFar) -> list[Named]:
    """Cancel the mentions that a statement places beside the object."""
    placed = None if so_far.patch or _ANCHORING.search(text) else _PLACED.search(text)
    if not placed or not (so_far.begun or placed[0].endswith((" it", " them", "elsewhere"))):
        return mentions
    start, end = cues.subject_start(text, placed.start()), placed.start()
    if end == 1 or text.startswith((" is ", " are "), placed.end()):
        start, end = 0, len(text)
    elif CLAIMING.search(text, 0, end):  # it is a bus in the distance
        return mentions
    inside = [m for m in mentions if m.place and start <= m.place.start < end and not m.cue]
    return [m._replace(cue=placed[0]) if m in inside else m for m in mentions]


def _rank(
    statement: prose.Statement, mentions: list[Named], first: bool, refuses: bool, so_far: _SoFar
) -> int:
    """Return a statement's `weight`, refined by what came before it."""
    text, rank = statement.text, weight(statement, mentions, first=first, refuses=refuses)
    offers = [m.place.start for m in mentions if m.place and not m.cue]
    is_anchored = _ANCHORING.search(text, 0, offers[0] + 1 if offers else len(text))
    if rank == CONCLUSION or (refuses and rank == REMARK):
        return SUBJECT if rank == REMARK and is_anchored and not offers else rank
    if not first and (so_far.doubt or _CORRECTING.search(text)) and (rank == CLAIM or offers):
        return CORRECTION
    if offers and (is_anchored or (first and rank == CLAIM and text.count(" ") <= 4)):
        return ANCHORED  # as is a bare name
    if rank == CLAIM and is_anchored:
        return ANCHORED_OTHER
    if rank == CLAIM:  # after "The train is silver", "It is a cloudy afternoon" names no object
        return REMARK if so_far.subject and not offers else CLAIM
    subject = _OPENS_WITH_SUBJECT.match(text) if first and not statement.headings else None
    if not subject or text.endswith(": ") or object_roles.PATCH_WORD.search(text):
        return REMARK
    if named := [m for m in mentions if m.place and m.place.start < subject.end()]:
        return REMARK if named[0].cue else SUBJECT
    return REMARK if _NO_SUBJECT.search(text) else SUBJECT


def weight(statement: prose.Statement, mentions: list[Named], *, first: bool, refuses: bool) -> int:
    """Return whether a statement is the conclusion, a claim about the object, or a remark."""
    text = statement.text
    if text.endswith(": "):
        return REMARK
    offers = any(not mention.cue for mention in mentions)
    if first and any(map(CONCLUDING.search, (text, *statement.headings[-1:]))):
        is_preamble = cues.HAS_VERB.search(text) or object_roles.PATCH_WORD.search(text)
        if offers or refuses or not is_preamble:
            return CONCLUSION
    claim = CLAIMING.search(text)
    is_name = (
        not cues.HAS_VERB.search(text)
        and not statement.headings
        and (first or text.count(" ") <= 4)
    )
    if offers or text == " unknown ":
        return CLAIM if claim or is_name else REMARK
    # With no category on offer, it may still claim that the object is something else: a lamp.
    start = claim.end() if claim else 0
    names_other = claim or (is_name and first and text.startswith((" a ", " an ")))
    is_aside = (
        VAGUE.search(text, start, start + 40)
        or object_roles.PATCH_WORD.search(text)
        or FORMER.search(text)
    )
    is_denied = cues.cue_at(list(cues.negated(text)), start + 1) or (
        refuses and " but " not in text[:start]
    )
    return CLAIM if names_other and not is_aside and not is_denied else REMARK
