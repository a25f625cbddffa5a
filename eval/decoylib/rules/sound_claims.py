"""The sound matcher: does a description report hearing a labelled sound?

It takes five steps, which `explain` shows in turn.

1. picture   Does the description narrate the picture, as omni models do?  (narration.py)
2. wording   Quotations are set aside, and in a narration, names too.      (narration.py)
3. events    Each statement names things, noises, and who makes which.     (sound_events.py)
4. heard?    An event is cancelled if it is negated, hedged, or only seen or talked about
             (hearing.py). In a narration it also needs a sign of sound: a word of hearing, its
             noise, or an act that sounds (sound_signs.py). Elsewhere a bare mention is enough.
5. match     The sound is reported if an event that stands is it, or a kind of it. A broader word
             or a sibling is no report.                                    (`matching`, below)
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from . import cues, hearing, narration, prose, sound_events
from .rulings import Finding, Mark, References, Ruling, Step, explained, in_prose
from .sound_events import Event
from .sound_lexicon import Lexicon, Sound
from .words import Hit, Phrases, stem


@lru_cache(maxsize=4096)
def _meaning(thing: str, noise: str, lexicon: Lexicon) -> tuple[set[str], set[str]]:
    """Return all the things and all the noises that a thing making a noise is a kind of."""
    things, noises = set(lexicon.kinds("thing", thing)), set[str]()
    if noise and (
        not thing or noise in lexicon.makes(thing) or lexicon.noise(noise).get("anything")
    ):
        about = lexicon.noise(noise)
        noises = set(lexicon.kinds("noise", about.get("by_default", noise)))
        for usual in about.get("usually", ()):  # "barking", or "an animal barking", is a dog
            if not thing or thing in lexicon.kinds("thing", usual):
                things |= lexicon.kinds("thing", usual)
    if not noises:  # a choir is singing
        noises = {n for kind in things for n in lexicon.rows["thing", kind].get("implies", ())}
    return things, noises


def fits(event: Event, sound: Sound, lexicon: Lexicon) -> bool:
    """Return whether an event is the sound or a kind of it."""
    things, noises = _meaning(event.thing, event.noise, lexicon)
    right_thing, right_noise = bool(things & sound.things), bool(noises & sound.noises)
    if not (sound.things and sound.noises):
        return right_thing or right_noise
    implied = not all(lexicon.noise(noise).get("must_be_named") for noise in sound.noises)
    brings = lexicon.noise(event.noise).get("implies", ()) if event.noise else ()
    has_noise = right_noise or not sound.noises.isdisjoint(brings)  # to pass by takes an engine
    return right_thing and (has_noise or (implied and not event.noise))


def _is_told_more(event: Event, events: list[Event], sound: Sound, lexicon: Lexicon) -> bool:
    """Return whether a vague event is another noise, by what the description says elsewhere.

    "A dog" may be whimpering, but not once it is said to bark; nor is a singer's voice speech.
    """
    if not sound.noises or (event.noise and "by_default" not in lexicon.noise(event.noise)):
        return False
    if event.noise in sound.noises or not (event.thing or event.noise):
        return False
    for other in events:
        is_narrower = other.noise not in ("", event.noise, *sound.noises) and (
            event.noise in lexicon.kinds("noise", other.noise)
            if event.noise
            else other.noise in lexicon.makes(event.thing)
            and not lexicon.noise(other.noise).get("must_be_named")
        )
        if is_narrower and not other.cue and other.thing in ("", event.thing):
            return True
    return False


def literal_events(
    description: str, aliases: Sequence[str], word_sets: Sequence[Sequence[str]]
) -> Iterator[Event]:
    """Yield an event wherever an alias stands, or all the words of a set do in one statement."""
    finder = Phrases[bool]()
    for alias in aliases:
        finder.add(prose.normalise(alias), True, verb=True)
    for statement in narration.read(description).statements:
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
            place = prose.Passage(statement, group[0].start, group[-1].end)
            yield Event("", "", text[place.start : place.end], cue, place=place)


class Reported(Ruling):
    """Which of some sounds a description reports: their roles, joined by "and", or neither.

    >>> from . import sound_lexicon
    >>> Reported("No barking, only rain.", {"source": ("dog",)}, sound_lexicon.load()).reason()
    "source: 'barking', cancelled by 'no'"
    """

    def __init__(self, text: str, sounds: References, lexicon: Lexicon) -> None:
        self.text, self.sounds, self.lexicon = text, sounds, lexicon
        self.mentions = {role: matching(text, names, lexicon) for role, names in sounds.items()}
        found = {role: _best(events) for role, events in self.mentions.items()}
        self.roles = [role for role, own in found.items() if own.words and not own.cue]
        super().__init__(" and ".join(self.roles) or "neither", found)

    def marks(self) -> list[Mark]:
        found = ((event.place, event.cue) for own in self.mentions.values() for event in own)
        return in_prose(self.text, narration.read(self.text).statements, found)

    def steps(self) -> Iterator[Step]:
        yield from _steps(self.text, self.lexicon)
        for role, (name, *_) in self.sounds.items():
            yield "5. match", f"{role} {name}: {'' if role in self.roles else 'not '}reported"
            yield "   asks for", str(self.lexicon.sound(name))
            yield "   matched", str(self.found[role]) if self.found[role].words else "nothing"


def _best(mentions: Sequence[Event]) -> Finding:
    """Return the first mention that stands, or else the first."""
    best = min(mentions, key=lambda event: bool(event.cue), default=None)
    return Finding(best.words, best.cue) if best else Finding()


def reports(description: str, names: Sequence[str], lexicon: Lexicon) -> bool:
    """Return whether a description reports a sound, given as its label and any aliases."""
    return any(not event.cue for event in matching(description, names, lexicon))


def matching(description: str, names: Sequence[str], lexicon: Lexicon) -> list[Event]:
    """Return a description's mentions of a sound, cancelled or not."""
    sound, aliases = lexicon.sound(names[0]), names[1:]
    events = [] if sound.unlisted else sound_events.events(description, lexicon)
    matches = [event for event in events if fits(event, sound, lexicon)]
    matches = [event for event in matches if not _is_told_more(event, events, sound, lexicon)]
    if sound.needs and sound.needs.isdisjoint(map(stem, prose.normalise(description).split())):
        matches = []
    denied = [
        lexicon.noise(event.noise)
        for event in matches
        if event.cue and event.noise and not event.later
    ]
    if any(sound.noises or not noise.get("must_be_named") for noise in denied):
        # "A dog, but no barking" reports no dog; "a bus with no horn" still reports a bus.
        matches = [event for event in matches if event.cue or not event.passing]
    if aliases or sound.unlisted:
        matches += literal_events(description, aliases, sound.unlisted)
    return matches


def reported_among(description: str, labels: Sequence[str], lexicon: Lexicon) -> list[str]:
    """Return those of many labels that a description reports."""
    events = [event for event in sound_events.events(description, lexicon) if not event.cue]
    words = {stem(word) for word in re.findall(r"\w+", description.lower())}
    named = {name for event in events for own in _meaning(*event[:2], lexicon) for name in own}

    def may_be(sound: Sound) -> bool:
        in_words = any(stem(own[0]) in words for own in sound.unlisted)
        return in_words or not named.isdisjoint(sound.things or sound.noises)

    likely = (label for label in labels if may_be(lexicon.sound(label)))
    return [label for label in likely if reports(description, [label], lexicon)]


def names_a_sound(description: str, lexicon: Lexicon) -> bool:
    """Return whether a description reports any sound at all, be it only a hum.

    >>> from . import sound_lexicon
    >>> [names_a_sound(t, sound_lexicon.load()) for t in ("I hear nothing.", "A faint hum.")]
    [False, True]
    """
    return any(not event.cue for event in sound_events.events(description, lexicon))


def _steps(description: str, lexicon: Lexicon) -> Iterator[Step]:
    """Yield what the first four steps find, for a person to read."""
    told = narration.read(description)
    yield "1. picture", f"narrated, by {told.picture!r}" if told.picture else "not narrated"
    yield "2. wording", f"set aside: {', '.join(told.aside) or 'nothing'}"
    events = sound_events.events(description, lexicon)
    for statement in told.statements:
        own = [event for event in events if event.place and event.place.statement == statement]
        named = dict.fromkeys(" + ".join(filter(None, event[:2])) for event in own)
        yield "3. events", f"{statement.text.strip()}  ->  {', '.join(named) or 'none'}"
    for event in events:
        stands = f"stands, by {event.sign!r}" if event.sign else "stands"
        yield (
            "4. heard?",
            f"{event.words!r}: {explained(event.cue) if event.cue else stands}",
        )
