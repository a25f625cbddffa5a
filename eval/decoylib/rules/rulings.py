"""What a rule made of one text: its label, and the grounds for it.

A rule works on a normalised text. Its positions there are carried back by aligning the words.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from . import prose
from .words import unaccented

References = Mapping[str, tuple[str, ...]]  # by role: the label, then its aliases
Step = tuple[str, str]  # what a rule did, and what came of it
_WORD = re.compile(r"[^\W\d_]+|\d+|[%$€£]")
_ALIGNED = 3000  # words; aligning takes quadratic time


# The cues that are our own words, and what each means.
_EXPLAINED = {
    "no sign of sound": "nothing shows that it sounds",
    "nobody says it": "a quotation that nobody says",
    "not the conclusion": "the answer concludes otherwise",
    "a list of guesses": "one of a list of guesses",
    "?": "only asked about",
}


def explained(cue: str) -> str:
    """Return why a mention does not count. Only the model's own words are quoted.

    >>> explained("not"), explained("no sign of sound"), explained("[only said to be read]")
    ("cancelled by 'not'", 'nothing shows that it sounds', 'only said to be read')
    """
    if cue in _EXPLAINED or cue.startswith("["):
        return _EXPLAINED.get(cue, cue.strip("[]"))
    if cue.endswith(" (of sight)"):
        return "only said not to be seen"
    return f"under the heading {cue[:-1]!r}" if cue.endswith(":") else f"cancelled by {cue!r}"


class Mark(NamedTuple):
    start: int
    end: int
    why_not: str = ""  # what cancelled the mention


class Finding(NamedTuple):
    words: str = ""  # that matched a reference
    cue: str = ""  # that cancelled them

    def __str__(self) -> str:
        return f"{self.words!r}, {explained(self.cue)}" if self.cue else repr(self.words)


class Ruling:
    """A label with its grounds. Only people read marks and steps, so they are made on demand."""

    def __init__(self, label: str, found: dict[str, Finding] | None = None) -> None:
        self.label = label
        self.meaning = label  # what metrics count, where a rule has several labels for one thing
        self.found = found or {}  # by role
        self.counts: dict[str, tuple[int, int]] = {}  # what no label tells: hits, out of how many

    def findings(self) -> Iterable[Finding]:
        return self.found.values()

    def marks(self) -> list[Mark]:
        """Return the places in the text that decided the label."""
        return []

    def steps(self) -> Iterable[Step]:
        return ()

    def reason(self) -> str:
        """Return the grounds in a line."""
        found = self.found.items()
        return "; ".join(f"{role}: {own if own.words else 'not found'}" for role, own in found)


def carried(found: Sequence[Mark], normalised: str, text: str) -> list[Mark]:
    """Return marks on a normalised text as marks on the text itself, in order and apart.

    >>> carried([Mark(9, 14)], "not 5 but 12000", "Not 5, but 12,000!")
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


def in_prose(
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
    return carried(marks, joined, text)
