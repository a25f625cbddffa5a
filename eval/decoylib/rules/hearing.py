"""Which parts of a description claim to be heard: not negated, hedged, or only seen or said."""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache

from . import cues
from .cues import Scope, of_kind, pattern
from .prose import Statement

HEARING, HEARD_IT, UNSEEN = of_kind("hearing"), of_kind("heard it"), of_kind("unseen")
HEDGE, TRAILING_DOUBT, QUOTING = of_kind("hedge"), of_kind("trailing doubt"), of_kind("quoting")
SEEING, SEEN = of_kind("seeing"), of_kind("seen")
SILENT, DENIED_VERB, SOUNDING_WORD = of_kind("silent"), of_kind("denied verb"), of_kind("sounding")
NOTHING_HEARD, _LATER = of_kind("nothing heard"), of_kind("later")
ABSENT_HEADING, UNSURE_HEADING = of_kind("absent heading"), of_kind("unsure heading")
SEEN_HEADING = of_kind("seen heading")
_PICTURE, _AS = of_kind("picture"), pattern("(?<!such )(?<!well )as(?! well)|while|when|[;:]")
_OPENS_LIST = pattern(
    r"hears?|audio \w+s|sounds? (?:of|like|such|includ\w+)|soundtrack|acoustically|aurally"
    "|audibly ,|as for(?: the)? sound"
)
_CONTRAST = pattern("but|yet|however|though|although")


@lru_cache(maxsize=1024)
def heading_cue(headings: tuple[str, ...]) -> str:
    """Return the heading that cancels what is under it. An inner "Audio" lifts an outer "Video"."""
    cue = ""
    for heading in headings:
        sure = (
            cues.NO_NEGATION.search(heading)
            or UNSEEN.search(heading)
            or re.search(" (?:but|only|just) ", heading)
        )
        if (ABSENT_HEADING.search(heading) and not sure) or UNSURE_HEADING.search(heading):
            return heading.strip()
        if HEARING.search(heading):
            cue = ""
        elif SEEN_HEADING.search(heading) and not sure:
            cue = heading.strip()
    return cue


def seen(text: str) -> Iterator[Scope]:
    """Yield what is only seen: from a seeing word to a hearing word or a turn of the sentence."""
    if HEARD_IT.search(text) and not NOTHING_HEARD.search(text):
        return

    def unheard(match: re.Match[str]) -> bool:
        return not HEARING.search(text, cues.subject_start(text, match.start()), match.start())

    for match in SEEING.finditer(text):
        turn = cues.BREAK.search(text, match.end() + 2)
        end = turn.start() if turn else len(text)
        if match[0].endswith(("seen", "shown", "pictured")):  # of one subject, and so of one clause
            end = min(end, cues.reach(text, match.end()))
        if heard := HEARING.search(text, match.end(), end):
            ends_its_clause = re.fullmatch(r"\w+ly|heard|audible|sounds?|noises?", heard[0])
            denied = cues.NEGATION.search(text, max(0, heard.start() - 20), heard.start())
            end = (
                cues.subject_start(text, heard.start())
                if ends_its_clause and not denied
                else heard.start()
            )
        if unheard(match) or match[0].endswith(("see", "saw")):
            yield Scope(match.end(), end, match[0])
    yield from cues.backward(text, SEEN, unheard)


def negated(text: str, noises: Collection[int]) -> Iterator[Scope]:
    """Yield the scopes of negation, except that "no dog is visible" says nothing of its barking."""
    for scope in cues.negated(text):
        words = text[scope.start - len(scope.cue) - 1 : scope.end + 1]
        of_sight = (UNSEEN.search(words) or SEEN.search(words)) and not HEARING.search(words)
        if not of_sight:
            yield scope
        elif not HEARD_IT.search(text) and not any(scope.start <= at < scope.end for at in noises):
            yield scope._replace(cue=f"{scope.cue} (of sight)")


def denied_subjects(text: str, noises: Collection[int]) -> Iterator[Scope]:
    """Yield the subject of "is not barking", "cannot be heard" or "may be playing"."""

    def is_about_sound(match: re.Match[str]) -> bool:
        after = match.end() + 1
        is_verb = SOUNDING_WORD.match(text, after) or (after in noises and match[0] != match[1])
        return bool(is_verb) and not cues.inside_match(cues.NO_NEGATION, text, match.start(1))

    return cues.backward(text, DENIED_VERB, is_about_sound)


def questioned(text: str) -> Iterator[Scope]:
    for mark in re.finditer(r"\?", text):
        bracketed = text.startswith(" )", mark.end())
        start = (
            text.rfind("(", 0, mark.start())
            if bracketed
            else cues.subject_start(text, mark.start())
        )
        yield Scope(start, mark.start(), "?")


def is_later(text: str, at: int) -> bool:
    """Return whether the silence at a position holds only for another part of the clip."""
    start = max((turn.start() for turn in _CONTRAST.finditer(text, 0, at + 10)), default=0)
    return bool(_LATER.search(text, start))


def nothing_heard(text: str) -> re.Match[str] | None:
    """Return the words that take back what came before them: "but there is no sound"."""
    found = NOTHING_HEARD.search(text)
    if not found or HEARING.search(text, 0, found.start()) or is_later(text, found.start()):
        return None
    return found


def scopes(statement: Statement, noises: Collection[int], *, sight: bool = True) -> list[Scope]:
    """Return the stretches of a statement in which a mention is no report of a sound.

    `noises` holds the positions at which a noise word starts. `sight` adds what is only seen.
    """
    text = statement.text
    if cue := heading_cue(statement.headings):
        return [Scope(0, len(text), f"{cue}:")]
    found = [
        *negated(text, noises),
        *denied_subjects(text, noises),
        *cues.backward(text, SILENT),
        *(cues.cut_to_aside(text, scope) for scope in cues.forward(text, HEDGE)),
        *cues.backward(text, TRAILING_DOUBT),
        *questioned(text),
        *cues.forward(text, QUOTING),
        *(seen(text) if sight else ()),
    ]
    if nothing := nothing_heard(text):
        found.append(Scope(0, nothing.start(), nothing[0]))
    return found


def is_heard(statement: Statement, at: int) -> bool:
    """Return whether a word of hearing governs a position: in its heading, clause or list."""
    text = statement.text
    if any(map(HEARING.search, statement.headings)):
        return True
    if not (words := list(HEARING.finditer(text))):
        return False
    start, end = cues.subject_start(text, at), cues.reach(text, at)
    opener = max((own.end() for own in _OPENS_LIST.finditer(text, 0, at)), default=0)
    is_listed = opener and not (_PICTURE.search(text, opener, at) or _AS.search(text, opener, at))
    return bool(is_listed or HEARD_IT.search(text, at)) or any(
        start <= w.start() <= end for w in words
    )
