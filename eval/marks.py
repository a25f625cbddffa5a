"""Where in an answer each rule found its words, and why it set any of them aside.

A rule works on a normalised text. Its positions there are carried back by aligning the words.
"""

import re
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import final_answers
import otc_rules
import prose
from words import unaccented

if TYPE_CHECKING:
    import facts
    from object_answers import Verdict
    from sound_events import Event
    from sound_lexicon import Lexicon

_WORD = re.compile(r"[^\W\d_]+|\d+|[%$€£]")
_ALIGNED = 3000  # words; aligning takes quadratic time


class Mark(NamedTuple):
    start: int
    end: int
    why_not: str = ""  # what cancelled the mention


def _carried(found: Sequence[Mark], normalised: str, text: str) -> list[Mark]:
    """Return marks on a normalised text as marks on the text itself, in order and apart.

    >>> _carried([Mark(9, 14)], "not 5 but 12000", "Not 5, but 12,000!")
    [Mark(start=11, end=17, why_not='')]
    """
    if not found:
        return []
    theirs, ours = (list(_WORD.finditer(own))[:_ALIGNED] for own in (normalised, text))
    old, new = ([unaccented(word[0]).lower() for word in own] for own in (theirs, ours))
    places: dict[int, list[re.Match[str]]] = {}
    for verb, a, a_end, b, b_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        for step in range(a_end - a):
            places[a + step] = [ours[b + step]] if verb == "equal" else ours[b:b_end]
    marks: list[Mark] = []
    for start, end, why_not in sorted(found, key=lambda mark: (bool(mark.why_not), -mark.end)):
        within = (at for at, word in enumerate(theirs) if start < word.end() and word.start() < end)
        if own := [word for at in within for word in places[at]]:
            mark = Mark(own[0].start(), own[-1].end(), why_not)
            if not any(mark.start < other.end and other.start < mark.end for other in marks):
                marks.append(mark)
    return sorted(marks)


def _in_prose(
    text: str,
    statements: Iterable[prose.Statement],
    found: Iterable[tuple[prose.Place | None, str]],
) -> list[Mark]:
    starts, joined = {}, ""
    for statement in statements:
        starts[statement] = len(joined)
        joined += statement.text
    marks = [
        Mark(starts[place.statement] + place.start, starts[place.statement] + place.end, cue)
        for place, cue in found
        if place
    ]
    return _carried(marks, joined, text)


def of_events(text: str, events: Iterable["Event"]) -> list[Mark]:
    import narration

    return _in_prose(
        text, narration.read(text).statements, ((event.place, event.cue) for event in events)
    )


def of_values(text: str, occurrences: list[list[list["facts.Item"]]]) -> list[Mark]:
    import facts

    found = [Mark(own[0].start, own[-1].start + len(own[-1].text)) for own in chain(*occurrences)]
    return _carried(found, facts.normalise(final_answers.read(text).text), text)


def of_objects(text: str, verdict: "Verdict", asked: Sequence[str]) -> list[Mark]:
    """Return the marks of `semantic`."""
    found = [(m.place, m.cue) for m in verdict.mentions if m.category in asked]
    for statement in prose.claims(text) if verdict.refusal else ():
        if (at := statement.text.find(f" {verdict.refusal} ")) >= 0:
            found.append((prose.Place(statement, at + 1, at + 1 + len(verdict.refusal)), ""))
    return _in_prose(text, prose.claims(text), found)


def of_aliases(
    text: str, reading: otc_rules.Reading, asked: Sequence[str], rule: str
) -> list[Mark]:
    """Return a published rule's marks. `asked` is the target and the donor; one may be empty."""
    plain = otc_rules.normalise(text)
    marks = [Mark(*match.span()) for match in otc_rules.REFUSAL.finditer(plain)]
    for category in filter(None, asked):
        names = "|".join(map(re.escape, sorted(otc_rules.aliases(category), key=len, reverse=True)))
        for number, match in enumerate(re.finditer(rf"\b(?:{names})(e?s)?\b", plain)):
            if reading.unknown:
                why_not = "a refusal outranks it"
            elif rule == "assertion":
                is_head = category in reading.mentions and number == 0
                why_not = "in doubt" if reading.doubtful else "" if is_head else "not the head"
            elif match[1]:
                why_not = "a plural is no alias"
            elif rule == "frozen" and category not in reading.equals and category != asked[-1]:
                why_not = "not the whole answer"
            else:
                why_not = ""
            marks.append(Mark(*match.span(), why_not))
    return _carried(marks, plain, text)


# Kept for programs written against earlier releases.


def of_sounds(text: str, sounds: Iterable[Sequence[str]], lexicon: "Lexicon") -> list[Mark]:
    from sound_claims import matching

    return of_events(text, (event for names in sounds for event in matching(text, names, lexicon)))


def of_facts(text: str, audio: Sequence[str], subtitle: Sequence[str]) -> list[Mark]:
    from facts import occurrences

    return of_values(text, occurrences(final_answers.read(text).text, audio, subtitle))
