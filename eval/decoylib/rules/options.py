"""Finds where a description discusses options, such as those of a multiple-choice question.

"The others are wrong: a didgeridoo gives a low drone" names a sound, and does not report it.
"""

from collections.abc import Iterator

from .cues import Scope, of_kind, word_set
from .prose import Statement

OTHER_OPTIONS = of_kind("other options")
_REJECTION = of_kind("rejection")
_OPTION = of_kind("option")
_CHOSEN = of_kind("chosen")
_BACK_TO_CLIP = of_kind("back to the clip")
# Every cue that opens a discussion has one of these words, so other statements need no search.
_OPENING_WORDS = word_set("""other others remaining rest option options choice choices image images
    picture pictures photo incorrect wrong not ruled unlikely contrast whereas 's )""")


def with_discussion_headed(statements: list[Statement]) -> list[Statement]:
    """Return the statements, with a heading added to those that go on about the other options.

    The heading is the words that began the discussion. It holds until the answer returns to the
    clip, as "Therefore" or "The audio contains" does.
    """
    headed = []
    heading = ""
    for statement in statements:
        text = statement.text
        if heading and (_BACK_TO_CLIP.match(text, 1) or _CHOSEN.search(text)):
            heading = ""
        headed.append(Statement(text, (*statement.headings, heading)) if heading else statement)
        opening = OTHER_OPTIONS.search(text) if _may_discuss(text) else None
        if opening and not _BACK_TO_CLIP.search(text, opening.end()):
            heading = f" {opening[0]} "
    return headed


def discussed(text: str) -> Iterator[Scope]:
    """Yield the stretches of a statement that tell of an option that the answer does not choose."""
    if not _may_discuss(text):
        return
    for words in (OTHER_OPTIONS, _REJECTION):
        for opening in words.finditer(text):
            yield Scope(opening.end(), _discussion_end(text, opening.end(), len(text)), opening[0])
    options = list(_OPTION.finditer(text))
    next_starts = [*(option.start() for option in options[1:]), len(text)]
    for option, next_start in zip(options, next_starts, strict=False):
        if not _CHOSEN.search(text, option.end(), next_start):
            yield Scope(option.start(), _discussion_end(text, option.end(), next_start), option[0])


def _may_discuss(text: str) -> bool:
    """Return whether a statement has a word that could open a discussion of options."""
    return not _OPENING_WORDS.isdisjoint(text.split())


def is_option_cue(cue: str) -> bool:
    """Return whether a cue is one that opens the discussion of an option, such as "image b"."""
    spaced = f" {cue.rstrip(':')} is "
    return bool(_OPTION.match(spaced, 1) or OTHER_OPTIONS.match(spaced, 1))


def _discussion_end(text: str, start: int, limit: int) -> int:
    """Return where a statement next returns to the clip after `start`, or else `limit`."""
    back = _BACK_TO_CLIP.search(text, start, limit)
    return back.start() if back else limit
