"""What a rule made of one text: its label, and the grounds for it.

A rule works on a normalised text. To show a reader which words decided, positions in that text are
carried back to the original by aligning the words of the two.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from . import prose
from .words import unaccented

References = Mapping[str, tuple[str, ...]]  # Each role has its label first, and then its aliases.
Step = tuple[str, str]  # A step is what a rule did, and what came of it.
# For aligning, a word is a run of letters, a run of digits, or a percent or currency sign.
_WORD = re.compile(r"[^\W\d_]+|\d+|[%$€£]")
_MAX_ALIGNED_WORDS = 3000  # Aligning takes quadratic time, so later words get no marks.

# Most cues are words of the answer. These cues are our own words, and each has an explanation.
_EXPLAINED = {
    "no sign of sound": "nothing shows that it sounds",
    "nobody says it": "a quotation that nobody says",
    "not the conclusion": "the answer concludes otherwise",
    "a list of guesses": "one of a list of guesses",
    "?": "only asked about",
}


def explained(cue: str) -> str:
    """Return why a mention with this cue does not count. Only the model's own words are quoted.

    A cue in square brackets is already an explanation, and a cue that ends in a colon is a heading.

    >>> explained("not"), explained("no sign of sound"), explained("[only said to be read]")
    ("cancelled by 'not'", 'nothing shows that it sounds', 'only said to be read')
    """
    if cue in _EXPLAINED:
        return _EXPLAINED[cue]
    if cue.startswith("["):
        return cue.strip("[]")
    if cue.endswith(" (of sight)"):
        return "only said not to be seen"
    if cue.endswith(":"):
        return f"under the heading {cue[:-1]!r}"
    return f"cancelled by {cue!r}"


class Mark(NamedTuple):
    """A stretch of a text to highlight, because it mentions something that a rule looks for."""

    start: int
    end: int
    why_not: str = ""  # This is the cue that cancelled the mention, if any did.


class Finding(NamedTuple):
    """The words that matched a reference, and the cue that cancelled them. Either may be ""."""

    words: str = ""
    cue: str = ""

    def __str__(self) -> str:
        if self.cue:
            return f"{self.words!r}, {explained(self.cue)}"
        return repr(self.words)


class Ruling:
    """A label with its grounds. Only people read marks and steps, so they are made on demand."""

    def __init__(self, label: str, by_role: dict[str, Finding] | None = None) -> None:
        self.label = label
        # Metrics count the meaning. It differs where a rule has several labels for one thing.
        self.meaning = label
        # This holds the finding for each role, such as "source" or "donor".
        self.by_role = by_role or {}
        # These are counts that the label does not tell. Each is the hits and the number of tries.
        self.counts: dict[str, tuple[int, int]] = {}

    def findings(self) -> Iterable[Finding]:
        """Return the words that matched each reference, with any cue that cancelled them."""
        return self.by_role.values()

    def marks(self) -> list[Mark]:
        """Return the places in the text that decided the label. By default there are none."""
        return []

    def steps(self) -> Iterable[Step]:
        """Return the steps that the rule took, for `explain` to show. By default there are none."""
        return ()

    def reason(self) -> str:
        """Return one line that says which words matched each role."""
        return "; ".join(
            f"{role}: {finding if finding.words else 'not found'}"
            for role, finding in self.by_role.items()
        )


def carried(marks: Sequence[Mark], normalised: str, text: str) -> list[Mark]:
    """Return marks on a normalised text as marks on the original text, in order and apart.

    Where marks overlap, one that was not cancelled is kept, or else the one that ends last.

    >>> carried([Mark(9, 14)], "not 5 but 12000", "Not 5, but 12,000!")
    [Mark(start=11, end=17, why_not='')]
    """
    if not marks:
        return []
    alignment = _aligned_words(normalised, text)
    kept: list[Mark] = []
    for mark in sorted(marks, key=lambda mark: (bool(mark.why_not), -mark.end)):
        moved = _moved(mark, alignment)
        if moved and not any(_overlap(moved, other) for other in kept):
            kept.append(moved)
    return sorted(kept)


_Alignment = list[tuple[re.Match[str], list[re.Match[str]]]]


def _aligned_words(normalised: str, text: str) -> _Alignment:
    """Pair each word of a normalised text with the words of the original that it came from."""
    normal_words = list(_WORD.finditer(normalised))[:_MAX_ALIGNED_WORDS]
    written_words = list(_WORD.finditer(text))[:_MAX_ALIGNED_WORDS]
    matcher = SequenceMatcher(None, _plain(normal_words), _plain(written_words), autojunk=False)
    alignment: _Alignment = []
    for change, normal_start, normal_end, written_start, written_end in matcher.get_opcodes():
        origins = written_words[written_start:written_end]
        for at, word in enumerate(normal_words[normal_start:normal_end]):
            alignment.append((word, [origins[at]] if change == "equal" else origins))
    return alignment


def _plain(words: list[re.Match[str]]) -> list[str]:
    """Return the matched words in lower case and without accents."""
    return [unaccented(word[0]).lower() for word in words]


def _moved(mark: Mark, alignment: _Alignment) -> Mark | None:
    """Return a mark moved from normalised words to the words that they came from, if any."""
    covered = []
    for word, origins in alignment:
        if mark.start < word.end() and word.start() < mark.end:
            covered += origins
    if not covered:
        return None
    return Mark(covered[0].start(), covered[-1].end(), mark.why_not)


def _overlap(mark: Mark, other: Mark) -> bool:
    """Return whether two marks cover any of the same characters."""
    return mark.start < other.end and other.start < mark.end


def in_prose(
    text: str,
    statements: Iterable[prose.Statement],
    passages: Iterable[tuple[prose.Passage | None, str]],
) -> list[Mark]:
    """Return passages of a text's statements as marks on the text itself.

    Each passage comes with the cue that cancelled it, or "". A passage that is None is skipped.
    """
    offsets = {}
    joined = ""
    for statement in statements:
        offsets[statement] = len(joined)
        joined += statement.text
    marks = []
    for passage, cue in passages:
        if passage:
            offset = offsets[passage.statement]
            marks.append(Mark(offset + passage.start, offset + passage.end, cue))
    return carried(marks, joined, text)
