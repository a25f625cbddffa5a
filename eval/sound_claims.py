"""The sound matcher: does a description report hearing a labelled sound?

It does if one of its events (sound_events.py) is that sound or a kind of it, and is not negated,
hedged or only seen (hearing.py). A broader word or a sibling is no report.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cues
import hearing
import prose
import sound_events
from sound_events import Event
from sound_lexicon import Lexicon, Sound
from words import Hit, Phrases, stem


class Verdict(NamedTuple):
    reported: bool
    words: str  # the words that matched, or ""
    cue: str  # what cancelled them, or ""


def fits(event: Event, sound: Sound, lexicon: Lexicon) -> bool:
    """Return whether an event is the sound or a kind of it."""
    things, noises = set(lexicon.kinds("thing", event.thing)), set[str]()
    if event.noise and (not event.thing or event.noise in lexicon.makes(event.thing)):
        about = lexicon.noise(event.noise)
        noises = set(lexicon.kinds("noise", about.get("by_default", event.noise)))
        for usual in about.get("usually", ()):  # "barking", or "an animal barking", is a dog
            if not event.thing or event.thing in lexicon.kinds("thing", usual):
                things |= lexicon.kinds("thing", usual)
    if not event.noise:  # a choir is singing
        noises = {n for thing in things for n in lexicon.rows["thing", thing].get("implies", ())}
    right_thing, right_noise = bool(things & sound.things), bool(noises & sound.noises)
    if not (sound.things and sound.noises):
        return right_thing or right_noise
    implied = not all(lexicon.noise(noise).get("must_be_named") for noise in sound.noises)
    return right_thing and (right_noise or (implied and not event.noise))


def literal_events(
    description: str, aliases: Sequence[str], word_sets: Sequence[Sequence[str]]
) -> Iterator[Event]:
    """Yield an event wherever an alias stands, or all the words of a set do in one statement."""
    finder = Phrases[bool]()
    for alias in aliases:
        finder.add(prose.normalise(alias), True, verb=True)
    for statement in prose.claims(description):
        text = statement.text
        groups = [[hit] for hit, _ in finder.find(text)]
        places = {stem(word[0]): Hit(*word.span()) for word in re.finditer(r"\S+", text)}
        for words in word_sets:
            if all(stem(word) in places for word in words):
                groups.append(sorted(places[stem(word)] for word in words))
        scopes = (
            hearing.scopes(statement, {hit.start for group in groups for hit in group})
            if groups
            else []
        )
        for group in groups:
            cue = max(cues.cue_at(scopes, hit.start) for hit in group)
            yield Event("", "", text[group[0].start : group[-1].end], cue)


def judge(description: str, names: Sequence[str], lexicon: Lexicon) -> Verdict:
    """Return whether a description reports a sound, given as its label and any aliases.

    >>> import sound_lexicon
    >>> judge("No barking, only rain.", ["dog"], sound_lexicon.load())
    Verdict(reported=False, words='barking', cue='no')
    """
    sound, aliases = lexicon.sound(names[0]), names[1:]
    events = [] if sound.unlisted else sound_events.events(description, lexicon)
    matches = [event for event in events if fits(event, sound, lexicon)]
    denied = [lexicon.noise(event.noise) for event in matches if event.cue and event.noise]
    if any(sound.noises or not noise.get("must_be_named") for noise in denied):
        # "A dog, but no barking" reports no dog; "a bus with no horn" still reports a bus.
        matches = [event for event in matches if event.cue or not event.passing]
    if aliases or sound.unlisted:
        matches += literal_events(description, aliases, sound.unlisted)
    best = min(matches, key=lambda event: bool(event.cue), default=None)
    return Verdict(not best.cue, best.words, best.cue) if best else Verdict(False, "", "")
