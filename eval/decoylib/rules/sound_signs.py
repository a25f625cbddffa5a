"""In a narration of the picture: what shows that a thing is heard, and whose words are spoken."""

import re
from typing import NamedTuple

from . import cues
from .cues import of_kind, pattern
from .narration import QUOTATION
from .prose import Statement
from .sound_lexicon import Lexicon, stems

PERFORMING, _WRITING = of_kind("performing"), of_kind("writing")
_WORKING, _RESOUNDING = of_kind("working"), of_kind("resounding")
_SILENT_ACT, _SILENT_OBJECT = of_kind("silent act"), of_kind("silent object")
_WORKED = re.compile(r"(?:blast|blow|sound|honk)\w* (?:its|the|his|her|their) $")
_WITH_A = re.compile(r" with an?(?: \w+| ,){0,3} $")
_OWNER = re.compile(
    r" (his|her)(?: (?!(?:an?|the|to|in|on|with|as|while|is|\w+s) )\w+| ,){0,4}(?<! and) $"
)
_AS_OBJECT = re.compile(
    r" (?:(?:to|with|at|of|for|about|behind|beside|from|towards?|and)(?: an?| the| his| her)?"
    r"|\w+(?:ing|[^as]s) (?:an?|the|his|her))(?: \w+){0,2} $"
)
_BY_WRITING = re.compile(rf" (?:by|in|through)(?: \w+){{0,3}} {_WRITING.pattern}")
_ONLY_SPOKEN = re.compile("voice|narrat|dialog|conversation|monologue|speech|spe?[ao]k|talk|chat")
_SUNG_OR_READ = pattern(r"(?:song|lyric|sing|chorus|track|rap|read)\w*")
_LEADS_TO_WORDS = re.compile(r"(?:[,:s(]|ing|ed| like) $")  # she says, asking, phrases like


class Mention(NamedTuple):
    """A phrase of the lexicon. "Crow" may be a thing and a noise."""

    start: int
    end: int
    things: list[str]
    noises: list[str]


def is_a(mention: Mention, kinds: set[str], lexicon: Lexicon) -> bool:
    return any(kinds & lexicon.kinds("thing", thing) for thing in mention.things)


def is_sound_word(words: str, thing: str, noise: str, lexicon: Lexicon) -> bool:
    """Return whether words are of sound ("barks", "music"), and not of what may be merely seen."""
    if stems(words) in lexicon.also_seen:
        return False
    if noise:
        return not lexicon.noise(noise).get("needs_thing") or noise in lexicon.makes(thing)
    kinds = lexicon.kinds("thing", thing)
    is_audible = any(lexicon.rows["thing", kind].get("audible") for kind in kinds)
    return is_audible and "musical instrument" not in kinds


def sounding_act(
    statement: Statement, named: Mention, found: list[Mention], lexicon: Lexicon
) -> str:
    """Return the words by which a thing is played, runs, or makes a noise that anything can."""
    text, at = statement.text, named.start
    later = [mention for mention in found if mention.start > named.end]
    end = next((mention.start for mention in later if mention.things), len(text))
    if is_a(named, {"music"}, lexicon):
        played = PERFORMING.search(
            text, cues.subject_start(text, at), max(end, cues.reach(text, at) + 1)
        )
        return played[0] if played else ""
    is_device = any(lexicon.noise(name).get("device") for name in named.noises)
    working = _WORKING.match(text, named.end + 1) or _WORKED.search(text, max(0, at - 30), at)
    if act := (is_device and working) or _RESOUNDING.search(text, named.end, end):
        return act[0]
    for mention in later:
        words = text[mention.start : mention.end]
        is_its_own = mention.start < end or _WITH_A.search(text, named.end, mention.start)
        is_noise = any(lexicon.noise(n).get("anything") or n == "roar" for n in mention.noises)
        if is_its_own and is_noise and stems(words) not in lexicon.also_seen:
            return words
    return ""


def silent_act(text: str, named: Mention, lexicon: Lexicon) -> str:
    """Return the silent thing that something does, or that is done to it, or ""."""
    is_music = is_a(named, {"music", "musical instrument"}, lexicon)  # which may float or glide
    act = None if is_music else _SILENT_ACT.match(text, named.end + 1)
    act = act or _SILENT_OBJECT.search(text[: named.start], max(0, named.start - 60))
    return act[0] if act else ""


def speaker(text: str, voice: Mention, things: list[Mention], lexicon: Lexicon) -> Mention | None:
    """Return whose voice it is: its owner's ("her clear voice"), or else the last subject's."""
    if owner := _OWNER.search(text, max(0, voice.start - 60), voice.start):
        return Mention(*owner.span(1), ["man" if owner[1] == "his" else "woman"], [])
    people = [m for m in things if m.end < voice.start and is_a(m, {"person"}, lexicon)]
    subjects = [m for m in people if not _AS_OBJECT.search(text, max(0, m.start - 50), m.start)]
    return next(reversed(subjects or people), None)


def unspoken(text: str, saying: Mention, after: int) -> str:
    """Return what makes "says", or a quotation, a matter of writing or of a song; or "".

    `after` is where its speaker ends, if one is named before it.
    """
    words = text[saying.start : saying.end]
    if _ONLY_SPOKEN.match(words):
        return ""
    near = max(after, len(" ".join(text[: saying.start].split(" ")[:-6]))) if after else 0
    found = _WRITING.search(text, near, saying.start) or _BY_WRITING.match(text, saying.end)
    if words == QUOTATION and not found:
        if not _LEADS_TO_WORDS.search(text, 0, saying.start):
            return "nobody says it"
        found = _SUNG_OR_READ.search(text, after, saying.start)
    return found[0].strip() if found else ""
