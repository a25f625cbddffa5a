"""Finds the signs that a thing is heard and not merely seen, and tells whose words are spoken.

These matter most where a description narrates the picture, since it then names silent things too.
"""

import re
from typing import NamedTuple

from . import cues
from .cues import of_kind, pattern
from .narration import QUOTATION
from .sound_lexicon import Lexicon, stems

_PERFORMING = of_kind("performing")
_WRITING = of_kind("writing")
_WORKING = of_kind("working")
_RESOUNDING = of_kind("resounding")
_SILENT_ACT = of_kind("silent act")
_SILENT_OBJECT = of_kind("silent object")
# This matches words such as "sounds its" at the end of the text before a device.
_WORKED = re.compile(r"(?:blast|blow|sound|honk)\w* (?:its|the|his|her|their) $")
# This matches words such as "with a loud" at the end of the text before a noise.
_WITH_A = re.compile(r" with an?(?: \w+| ,){0,3} $")
# This matches "his" or "her", and a few adjectives, at the end of the text before a voice.
_OWNER = re.compile(
    r" (his|her)(?: (?!(?:an?|the|to|in|on|with|as|while|is|\w+s) )\w+| ,){0,4}(?<! and) $"
)
# This matches a preposition or a verb that makes the next person an object: "turns to a".
_AS_OBJECT = re.compile(
    r" (?:(?:to|with|at|of|for|about|behind|beside|from|towards?|and)(?: an?| the| his| her)?"
    r"|\w+(?:ing|[^as]s) (?:an?|the|his|her))(?: \w+){0,2} $"
)
# This matches words such as "in a caption".
_BY_WRITING = re.compile(rf" (?:by|in|through)(?: \w+){{0,3}} {_WRITING.pattern}")
# Words that start so always mean speech, while "says" or "tells" may be used of writing.
_ONLY_SPOKEN = re.compile("voice|narrat|dialog|conversation|monologue|speech|spe?[ao]k|talk|chat")
_SUNG_OR_READ = pattern(r"(?:song|lyric|sing|chorus|track|rap|read)\w*")
# This matches the end of words that bring in a quotation: "she says", "asking", "phrases like".
_LEADS_TO_WORDS = re.compile(r"(?:[,:s(]|ing|ed| like) $")


class Mention(NamedTuple):
    """A phrase of the lexicon in a statement, with the things and the noises that it may name.

    "Crow" may be a thing and also a noise.
    """

    start: int
    end: int
    things: list[str]
    noises: list[str]


def is_a(mention: Mention, kinds: set[str], lexicon: Lexicon) -> bool:
    """Return whether a mention names a thing of any of these kinds, such as "animal"."""
    return any(kinds & lexicon.kinds("thing", thing) for thing in mention.things)


def is_noise_of_kind(mention: Mention, kind: str, lexicon: Lexicon) -> bool:
    """Return whether a mention names a noise of this kind, such as "speech"."""
    return any(kind in lexicon.kinds("noise", noise) for noise in mention.noises)


def is_sound_word(words: str, thing: str, noise: str, lexicon: Lexicon) -> bool:
    """Return whether words can only mean a sound, as "barks" and "music" do.

    "Walks" and "guitar" may name what is merely seen. A noise that needs a thing to make it counts
    only if this thing is known to make it.
    """
    if stems(words) in lexicon.also_seen:
        return False
    if noise:
        return not lexicon.noise(noise).get("needs_thing") or noise in lexicon.makes(thing)
    kinds = lexicon.kinds("thing", thing)
    is_audible = any(lexicon.thing(kind).get("audible") for kind in kinds)
    return is_audible and "musical instrument" not in kinds


def sounding_act(text: str, named: Mention, mentions: list[Mention], lexicon: Lexicon) -> str:
    """Return the words that show that a named thing makes a sound, or "" if there are none.

    An instrument may be played, a device may go off, and any thing may echo or make a noise such as
    a roar. `mentions` are all those of the statement.
    """
    later = [mention for mention in mentions if mention.start > named.end]
    next_thing = next((mention.start for mention in later if mention.things), len(text))
    if is_a(named, {"music"}, lexicon):
        return _playing(text, named, next_thing)
    act = _working(text, named, lexicon) or _RESOUNDING.search(text, named.end, next_thing)
    if act:
        return act[0]
    for mention in later:
        is_its_noise = mention.start < next_thing or _WITH_A.search(text, named.end, mention.start)
        if is_its_noise and _is_noise_of_anything(text, mention, lexicon):
            return text[mention.start : mention.end]
    return ""


def _playing(text: str, instrument: Mention, next_thing: int) -> str:
    """Return a word such as "plays" or "melody" near an instrument, or "" if there is none.

    The word must be in the instrument's clause, or before the position of the next thing.
    """
    start = cues.subject_start(text, instrument.start)
    end = max(next_thing, cues.reach(text, instrument.start) + 1)
    playing = _PERFORMING.search(text, start, end)
    return playing[0] if playing else ""


def _working(text: str, named: Mention, lexicon: Lexicon) -> re.Match[str] | None:
    """Return the words that say that a device works: "a siren goes off", "sounds its horn"."""
    if not any(lexicon.noise(noise).get("device") for noise in named.noises):
        return None
    verb_after = _WORKING.match(text, named.end + 1)
    return verb_after or _WORKED.search(text, max(0, named.start - 30), named.start)


def _is_noise_of_anything(text: str, mention: Mention, lexicon: Lexicon) -> bool:
    """Return whether a mention is a roar or a noise that any thing can make.

    A word that may also name what is merely seen does not count.
    """
    if stems(text[mention.start : mention.end]) in lexicon.also_seen:
        return False
    return any(noise == "roar" or lexicon.noise(noise).get("anything") for noise in mention.noises)


def has_silent_act(text: str, named: Mention, lexicon: Lexicon) -> bool:
    """Return whether a thing does something silent ("a cat sleeps"), or has that done to it.

    What music does is never taken for silent, since a melody may "float" or "glide".
    """
    is_music = is_a(named, {"music", "musical instrument"}, lexicon)
    if not is_music and _SILENT_ACT.match(text, named.end + 1):
        return True
    return bool(_SILENT_OBJECT.search(text[: named.start], max(0, named.start - 60)))


def speaker(text: str, voice: Mention, things: list[Mention], lexicon: Lexicon) -> Mention | None:
    """Return the person whose voice is mentioned, or None if no person is named before it.

    That is its owner ("her clear voice"), or else the last person who is a subject, or else the
    last person.
    """
    owner = _OWNER.search(text, max(0, voice.start - 60), voice.start)
    if owner:
        person = "man" if owner[1] == "his" else "woman"
        return Mention(*owner.span(1), things=[person], noises=[])
    earlier = [thing for thing in things if thing.end < voice.start]
    people = [thing for thing in earlier if is_a(thing, {"person"}, lexicon)]
    subjects = [person for person in people if not _is_object(text, person)]
    candidates = subjects or people
    return candidates[-1] if candidates else None


def _is_object(text: str, person: Mention) -> bool:
    """Return whether a person follows a preposition or a verb, as in "turns to a woman"."""
    return bool(_AS_OBJECT.search(text, max(0, person.start - 50), person.start))


def unspoken(text: str, saying: Mention, speaker_end: int) -> str:
    """Return the cue that shows that "says", or a quotation, is not speech; or "" if it is speech.

    It may be writing ("the sign says"), a song, or a quotation that nobody says. `speaker_end` is
    where the speaker's name ends if it comes first, or else 0.
    """
    words = text[saying.start : saying.end]
    if _ONLY_SPOKEN.match(words):
        return ""
    writing = _writing_near(text, saying, speaker_end)
    if writing or words != QUOTATION:
        return writing
    if not _LEADS_TO_WORDS.search(text, 0, saying.start):
        return "nobody says it"
    sung_or_read = _SUNG_OR_READ.search(text, speaker_end, saying.start)
    return sung_or_read[0] if sung_or_read else ""


def _writing_near(text: str, saying: Mention, speaker_end: int) -> str:
    """Return a word such as "sign" before "says", or words such as "in a caption" after it, or "".

    If a speaker is named first, the word before must follow the speaker and be among the last five.
    """
    start = 0
    if speaker_end:
        distant_words = text[: saying.start].split(" ")[:-6]
        start = max(speaker_end, len(" ".join(distant_words)))
    writing = _WRITING.search(text, start, saying.start) or _BY_WRITING.match(text, saying.end)
    return writing[0].strip() if writing else ""
