"""Finds the parts of a description that do not report a sound, and those that say it is heard.

A mention is no report if it is negated, hedged or asked about, or is only seen or talked about.
"""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache

from . import cues, options
from .cues import Scope, of_kind, pattern
from .prose import Statement

HEDGE = of_kind("hedge")
SEEING = of_kind("seeing")
SEEN = of_kind("seen")
_UNSEEN = of_kind("unseen")
_PICTURE = of_kind("picture")
_HEARING = of_kind("hearing")
_HEARD_IT = of_kind("heard it")
_TRAILING_DOUBT = of_kind("trailing doubt")
_QUOTING = of_kind("quoting")
_SILENT = of_kind("silent")
_DENIED_VERB = of_kind("denied verb")
_SOUNDING = of_kind("sounding")
_NOTHING_HEARD = of_kind("nothing heard")
_LATER = of_kind("later")
_ABSENT_HEADING = of_kind("absent heading")
_UNSURE_HEADING = of_kind("unsure heading")
_SEEN_HEADING = of_kind("seen heading")
# These words open a list of things that are heard: "I hear", "the audio contains", "sounds of".
_OPENS_LIST = pattern(
    r"hears?|audio \w+s|sounds? (?:of|like|such|includ\w+)|soundtrack|acoustically|aurally"
    "|audibly ,|as for(?: the)? sound"
)
# These words and marks end such a list.
_ENDS_LIST = pattern("(?<!such )(?<!well )as(?! well)|while|when|[;:]")
_CONTRAST = pattern("but|yet|however|though|although")


@lru_cache(maxsize=1024)
def _cancelling_heading(headings: tuple[str, ...]) -> str:
    """Return the heading that cancels the sounds under it, or "". The outermost is given first.

    A heading of absence, doubt or other options always cancels. A heading of sight, such as
    "Video", cancels unless it or a heading inside it speaks of hearing, as "Audio" does.
    """
    seen_heading = ""
    for heading in headings:
        is_qualified = _is_qualified(heading)
        says_absent = _ABSENT_HEADING.search(heading) and not is_qualified
        if says_absent or _UNSURE_HEADING.search(heading) or options.OTHER_OPTIONS.search(heading):
            return heading.strip()
        if _HEARING.search(heading):
            seen_heading = ""
        elif _SEEN_HEADING.search(heading) and not is_qualified:
            seen_heading = heading.strip()
    return seen_heading


def _is_qualified(heading: str) -> bool:
    """Return whether a heading has words that undo its "no" or its word of sight.

    Examples are "no doubt", "not visible" and "no music, only".
    """
    return bool(
        cues.NO_NEGATION.search(heading)
        or _UNSEEN.search(heading)
        or re.search(" (?:but|only|just) ", heading)
    )


def seen(text: str) -> Iterator[Scope]:
    """Yield the stretches of a statement that tell only what is seen.

    They follow words such as "the video shows", or come before words such as "is visible". There
    are none if the statement says that it hears the thing too.
    """
    if _HEARD_IT.search(text) and not _NOTHING_HEARD.search(text):
        return
    for seeing in SEEING.finditer(text):
        if seeing[0].endswith(("see", "saw")) or not _subject_has_hearing(seeing):
            yield Scope(seeing.end(), _seeing_end(text, seeing), seeing[0])
    yield from cues.backward(text, SEEN, keep=lambda cue: not _subject_has_hearing(cue))


def _subject_has_hearing(cue: re.Match[str]) -> bool:
    """Return whether the subject before a cue has a word of hearing, such as "audio" or "loud"."""
    text = cue.string
    return bool(_HEARING.search(text, cues.subject_start(text, cue.start()), cue.start()))


def _seeing_end(text: str, seeing: re.Match[str]) -> int:
    """Return where the scope of words such as "I see" ends: at a turn, or where hearing begins.

    The scope of a passive such as "is seen" also ends with its clause.
    """
    turn = cues.BREAK.search(text, seeing.end() + 2)
    end = turn.start() if turn else len(text)
    if seeing[0].endswith(("seen", "shown", "pictured")):
        end = min(end, cues.reach(text, seeing.end()))
    hearing = _HEARING.search(text, seeing.end(), end)
    return _heard_part_start(text, hearing) if hearing else end


def _heard_part_start(text: str, hearing: re.Match[str]) -> int:
    """Return where the words begin that a word of hearing is about.

    "Hear" is about what follows it. A word such as "heard", "loudly" or "sound" is also about its
    subject, which comes before it, unless the word is negated.
    """
    follows_subject = re.fullmatch(r"\w+ly|heard|audible|sounds?|noises?", hearing[0])
    is_negated = cues.NEGATION.search(text, max(0, hearing.start() - 20), hearing.start())
    if follows_subject and not is_negated:
        return cues.subject_start(text, hearing.start())
    return hearing.start()


def _negated(text: str, noise_starts: Collection[int]) -> Iterator[Scope]:
    """Yield the scope of each negation, treating those that deny only sight apart.

    "No dog is visible" cancels the dog, and its cue is marked as being of sight. Such a negation
    cancels nothing if its scope names a noise, or if the statement says that the thing is heard.
    """
    for scope in cues.negated(text):
        if not _denies_only_sight(text, scope):
            yield scope
            continue
        has_noise = any(scope.start <= start < scope.end for start in noise_starts)
        if not has_noise and not _HEARD_IT.search(text):
            yield scope._replace(cue=f"{scope.cue} (of sight)")


def _denies_only_sight(text: str, negation: Scope) -> bool:
    """Return whether a negation and its scope speak of seeing, and not of hearing."""
    words = text[negation.start - len(negation.cue) - 1 : negation.end + 1]
    speaks_of_sight = _UNSEEN.search(words) or SEEN.search(words)
    return bool(speaks_of_sight) and not _HEARING.search(words)


def _denied_subjects(text: str, noise_starts: Collection[int]) -> Iterator[Scope]:
    """Yield the subject of each verb that denies or doubts a sound, as "is not barking" does."""
    return cues.backward(text, _DENIED_VERB, keep=lambda verb: _denies_sound(verb, noise_starts))


def _denies_sound(denied_verb: re.Match[str], noise_starts: Collection[int]) -> bool:
    """Return whether words such as "is not" or "may be" are followed by a word for sounding.

    A noise counts as that word, except after a lone "not" or the like, where it may be a noun.
    Phrases that only look like denials, such as "not only", do not count.
    """
    text = denied_verb.string
    next_word = denied_verb.end() + 1
    is_lone_word = denied_verb[0] == denied_verb[1]
    is_noise_verb = next_word in noise_starts and not is_lone_word
    if not (is_noise_verb or _SOUNDING.match(text, next_word)):
        return False
    return not cues.inside_match(cues.NO_NEGATION, text, denied_verb.start(1))


def _questioned(text: str) -> Iterator[Scope]:
    """Yield what each question mark asks about: its bracket if it ends one, or else its clause."""
    for mark in re.finditer(r"\?", text):
        if text.startswith(" )", mark.end()):
            start = text.rfind("(", 0, mark.start())
        else:
            start = cues.subject_start(text, mark.start())
        yield Scope(start, mark.start(), "?")


def is_aside(cue: str) -> bool:
    """Return whether a cue only doubts a sound or discusses it as an option, and denies nothing."""
    return bool(HEDGE.search(f" {cue} ")) or options.is_option_cue(cue)


def is_later(text: str, at: int) -> bool:
    """Return whether a silence at a position is said of only a part of the clip.

    It is if the statement has a word such as "then" or "otherwise". A word that comes before a
    "but" leading up to the silence does not count.
    """
    contrasts = _CONTRAST.finditer(text, 0, at + 10)
    start = max((contrast.start() for contrast in contrasts), default=0)
    return bool(_LATER.search(text, start))


@lru_cache(maxsize=8)  # A statement is asked this for itself, and for the statement before it.
def nothing_heard(text: str) -> re.Match[str] | None:
    """Return the words that take back the sounds before them, such as "there is no sound", or None.

    They take nothing back after a word of hearing, or if they are said of only a part of the clip.
    """
    silence = _NOTHING_HEARD.search(text)
    if not silence or _HEARING.search(text, 0, silence.start()) or is_later(text, silence.start()):
        return None
    return silence


def scopes(
    statement: Statement, noise_starts: Collection[int], *, sight: bool = True
) -> list[Scope]:
    """Return the stretches of a statement in which a mention is not a report of a sound.

    `noise_starts` holds the positions at which a word for a noise starts. With `sight`, the
    stretches that tell only what is seen are included.
    """
    text = statement.text
    heading = _cancelling_heading(statement.headings)
    if heading:
        return [Scope(0, len(text), f"{heading}:")]
    cancelling = [
        *_negated(text, noise_starts),
        *_denied_subjects(text, noise_starts),
        *cues.backward(text, _SILENT),
        *(cues.cut_to_aside(text, scope) for scope in cues.forward(text, HEDGE)),
        *cues.backward(text, _TRAILING_DOUBT),
        *_questioned(text),
        *cues.forward(text, _QUOTING),
        *options.discussed(text),
    ]
    if sight:
        cancelling += seen(text)
    silence = nothing_heard(text)
    if silence:
        cancelling.append(Scope(0, silence.start(), silence[0]))
    return cancelling


def is_heard(statement: Statement, at: int) -> bool:
    """Return whether a word of hearing, such as "hear" or "sound", applies to a position.

    The word may be in a heading, open a list that the position is in, follow as "and hear it", or
    stand in the same clause.
    """
    text = statement.text
    if any(map(_HEARING.search, statement.headings)):
        return True
    hearing_starts = _hearing_starts(text)
    if not hearing_starts:
        return False
    if _is_in_heard_list(text, at) or _HEARD_IT.search(text, at):
        return True
    clause_start = cues.subject_start(text, at)
    clause_end = cues.reach(text, at)
    return any(clause_start <= start <= clause_end for start in hearing_starts)


@lru_cache(maxsize=8)  # Each mention in a statement needs them.
def _hearing_starts(text: str) -> list[int]:
    """Return the position of each word of hearing in a statement."""
    return [word.start() for word in _HEARING.finditer(text)]


def _is_in_heard_list(text: str, at: int) -> bool:
    """Return whether a position is in a list that words such as "I hear" have opened.

    The list ends at a word about the picture, at a word such as "while", or at a colon.
    """
    list_starts = [opener.end() for opener in _OPENS_LIST.finditer(text, 0, at)]
    if not list_starts:
        return False
    start = list_starts[-1]
    return not (_PICTURE.search(text, start, at) or _ENDS_LIST.search(text, start, at))
