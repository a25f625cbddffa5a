"""The `semantic` rule: which categories does an answer offer as the object?

A mention is an offer unless it is negated, or plays another part (object_roles.py). Where an
answer states its conclusion, only that counts, and not the description around it.
"""

from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cues
import object_roles
import prose
from cues import Scope, of_kind
from records import Row, fingerprint, read_records
from signatures import Signature
from words import Phrases

OBJECTS_FILE = Path(__file__).with_name("lexicon") / "objects.jsonl"
VERSION = 2
VERDICTS = {2: "8aacd6a6"}  # by version: a hash of its verdicts on all of tests/cases
CONCLUSION, CLAIM, REMARK = 3, 2, 1
CONCLUDING, CLAIMING, VAGUE = of_kind("concluding"), of_kind("claiming"), of_kind("vague")
REFUSAL, DENIED, FORMER = of_kind("refusal"), of_kind("denied"), of_kind("former")
ASIDE_HEADING = of_kind("aside heading")


class Mention(NamedTuple):
    category: str
    words: str
    cue: str  # what cancelled it, or ""
    with_person: bool = False  # ridden or held, which is on offer only as what a patch shows
    place: prose.Place | None = None


class Verdict(NamedTuple):
    offered: frozenset[str]
    with_person: frozenset[str]  # those of them that a person rides or holds
    refusal: str  # the words of a refusal, if that is what the answer is
    mentions: list[Mention]


@cache
def lexicon() -> list[Row]:
    return [row for _, row in read_records(OBJECTS_FILE)]


def version() -> str:
    return str(Signature(rules=str(VERSION), lexicon=fingerprint(lexicon()))).removeprefix("|")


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

    def mentions(self, statement: prose.Statement, about_patch: bool) -> Iterator[Mention]:
        """Yield a statement's mentions of categories, each with any cue against it."""
        text, found = statement.text, dict(self.phrases.find(statement.text))
        patches = (
            {} if about_patch else {h.start: object_roles.patch_cue(statement, *h) for h in found}
        )
        scopes = scopes_of(statement, [at for at in patches if patches[at]]) if found else []
        named = {hit.start: names for hit, names in found.items()}
        for (start, end), names in found.items():
            cue = patches.get(start) or cues.cue_at(scopes, start)
            is_restated = named.get(end + 1) == names  # a puppy dog
            if not cue and not is_restated and object_roles.is_modifier(text, end, start):
                cue = f"{text[start:end]} {text[end:].split()[0]}"
            for name in filter(None, names):
                handled = about_patch and object_roles.goes_with_person(text, cue, name, start)
                place = prose.Place(statement, start, end)
                yield Mention(name, text[start:end], "" if handled else cue, handled, place)

    def read(self, answer: str, *, about_patch: bool = False) -> Verdict:
        """Return what an answer offers. Under donor-check, the question is `about_patch`.

        >>> Matcher().read("Not a hot dog. Two collies on a bench.").offered
        frozenset({'dog'})
        """
        read = []
        for statement, part, first in parts(prose.claims(answer)):
            mentions = list(self.mentions(statement, about_patch))
            refusal = REFUSAL.search(statement.text)
            standing = weight(statement, mentions, first=first, refuses=bool(refusal))
            if standing == CLAIM and statement.text != " unknown ":
                refusal = None  # unsure, but it is a lamp
            read.append(((part, standing), mentions, refusal[0] if refusal else ""))
        top = max((rank for rank, *_ in read), default=None)
        deciding = [entry for entry in read if entry[0] == top]
        offers = [m for _, mentions, _ in deciding for m in mentions if not m.cue]
        offered = frozenset(m.category for m in offers)
        with_person = offered - {m.category for m in offers if not m.with_person}
        refusal_words = "" if offered else next((words for *_, words in deciding if words), "")
        listed = [
            m if m.cue or m.category in offered else m._replace(cue="not the conclusion")
            for _, mentions, _ in read
            for m in mentions
        ]
        return Verdict(offered, with_person, refusal_words, listed)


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


def weight(
    statement: prose.Statement, mentions: list[Mention], *, first: bool, refuses: bool
) -> int:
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
