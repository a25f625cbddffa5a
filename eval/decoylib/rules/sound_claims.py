"""The sound matcher: does a description report hearing a labelled sound?

It takes five steps, which `explain` shows in turn.

1. picture   Does the description narrate the picture, as omni models do?  (narration.py)
2. wording   Quotations are set aside, and in a narration, names too.      (narration.py)
3. events    Each statement names things, noises, and who makes which.     (sound_events.py)
4. heard?    An event is cancelled if it is negated, hedged, or only seen or talked about
             (hearing.py). In a narration it also needs a sign of sound: a word of hearing, its
             noise, or an act that sounds (sound_signs.py). Elsewhere a bare mention is enough.
5. match     The sound is reported if an event that stands is that sound, or a kind of it. A
             broader word or a sibling is no report.                       (`matching`, below)
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from . import cues, hearing, narration, options, prose, sound_events
from .rulings import Finding, Mark, References, Ruling, Step, explained, in_prose
from .sound_events import Event
from .sound_lexicon import Lexicon, Sound
from .words import Hit, Phrases, stem


class Reported(Ruling):
    """Which of some sounds a description reports.

    The label is the roles of the reported sounds, joined by "and", or else "neither".

    >>> from . import sound_lexicon
    >>> Reported("No barking, only rain.", {"source": ("dog",)}, sound_lexicon.load()).reason()
    "source: 'barking', cancelled by 'no'"
    """

    def __init__(self, text: str, sounds: References, lexicon: Lexicon) -> None:
        self.text = text
        self.sounds = sounds
        self.lexicon = lexicon
        self.mentions = {role: matching(text, names, lexicon) for role, names in sounds.items()}
        findings = {role: _best_finding(events) for role, events in self.mentions.items()}
        self.roles = [role for role, (words, cue) in findings.items() if words and not cue]
        super().__init__(" and ".join(self.roles) or "neither", findings)

    def marks(self) -> list[Mark]:
        """Return the places where the description mentions the sounds, cancelled or not."""
        passages = []
        for events in self.mentions.values():
            passages += [(event.place, event.cue) for event in events]
        return in_prose(self.text, narration.read(self.text).statements, passages)

    def steps(self) -> Iterator[Step]:
        """Yield what the matcher's five steps found, ending with the outcome for each sound."""
        yield from _reading_steps(self.text, self.lexicon)
        for role, (label, *_) in self.sounds.items():
            outcome = "reported" if role in self.roles else "not reported"
            finding = self.by_role[role]
            yield "5. match", f"{role} {label}: {outcome}"
            yield "   asks for", str(self.lexicon.sound(label))
            yield "   matched", str(finding) if finding.words else "nothing"


def _best_finding(mentions: Sequence[Event]) -> Finding:
    """Return the first mention that is not cancelled, or else the first, as a finding."""
    if not mentions:
        return Finding()
    best = next((event for event in mentions if not event.cue), mentions[0])
    return Finding(best.words, best.cue)


def _reading_steps(description: str, lexicon: Lexicon) -> Iterator[Step]:
    """Yield what the matcher's first four steps find in a description, for a person to read."""
    told = narration.read(description)
    if told.picture:
        yield "1. picture", f"the answer describes the picture, as {told.picture!r} shows"
    else:
        yield "1. picture", "the answer does not describe the picture"
    yield "2. wording", f"quotations and names set aside: {', '.join(told.aside) or 'none'}"
    events = sound_events.events(description, lexicon)
    for statement in told.statements:
        names = [_event_name(event) for event in events if event.place.statement == statement]
        distinct_names = ", ".join(dict.fromkeys(names))
        yield "3. events", f"{statement.text.strip()}  ->  {distinct_names or 'none'}"
    for event in events:
        yield "4. heard?", f"{event.words!r}: {_event_outcome(event)}"


def _event_name(event: Event) -> str:
    """Return an event's thing and noise as "dog + bark", or the only one of them that it has."""
    return " + ".join(filter(None, (event.thing, event.noise)))


def _event_outcome(event: Event) -> str:
    """Return words that say why an event was cancelled, or that it stands and by what sign."""
    if event.cue:
        return explained(event.cue)
    return f"counts as heard, because of {event.sign!r}" if event.sign else "counts as heard"


def reports(description: str, names: Sequence[str], lexicon: Lexicon) -> bool:
    """Return whether a description reports a sound, given as its label and any aliases."""
    return any(not event.cue for event in matching(description, names, lexicon))


def matching(description: str, names: Sequence[str], lexicon: Lexicon) -> list[Event]:
    """Return a description's mentions of a sound, cancelled or not.

    `names` are the sound's label and any aliases. An alias, or a label that the lexicon does not
    know, is matched by its own words.
    """
    sound = lexicon.sound(names[0])
    aliases = names[1:]
    matches = [] if sound.unlisted else _listed_matches(description, sound, lexicon)
    if aliases or sound.unlisted:
        matches += _literal_events(description, aliases, sound.unlisted)
    return matches


def _listed_matches(description: str, sound: Sound, lexicon: Lexicon) -> list[Event]:
    """Return the events of a description that are a sound of the lexicon, cancelled or not.

    If the sound's noise is denied, a thing that is merely named is left out. So "a dog, but no
    barking" does not report a dog.
    """
    if sound.needs and sound.needs.isdisjoint(map(stem, prose.normalise(description).split())):
        return []
    events = sound_events.events(description, lexicon)
    matches = [event for event in events if _fits(event, sound, lexicon)]
    matches = [event for event in matches if not _is_other_noise(event, events, sound, lexicon)]
    denied_in = {event.segment for event in matches if _denies_noise(event, sound, lexicon)}
    return [
        event
        for event in matches
        if event.cue or not (event.passing and event.segment in denied_in)
    ]


def _denies_noise(event: Event, sound: Sound, lexicon: Lexicon) -> bool:
    """Return whether an event is a cancelled noise that denies the sound in its whole segment.

    If the sound is only a thing, a noise that the thing need not make does not deny it:
    "a bus with no horn" still reports a bus.
    """
    if not event.cue or not event.noise or event.later or options.is_option_cue(event.cue):
        return False
    return bool(sound.noises) or not lexicon.noise(event.noise).get("must_be_named")


def _fits(event: Event, sound: Sound, lexicon: Lexicon) -> bool:
    """Return whether an event is the sound that a label asks for, or a kind of that sound.

    If the label names a thing and a noise, the event needs both. A bare thing is then enough only
    where its noise goes without saying, as "a dog" is for "dog barking".
    """
    things, noises = _kinds_of(event.thing, event.noise, lexicon)
    has_thing = not things.isdisjoint(sound.things)
    has_noise = not noises.isdisjoint(sound.noises)
    if not (sound.things and sound.noises):
        return has_thing or has_noise
    if not has_thing:
        return False
    if has_noise:
        return True
    if event.noise:  # One noise may imply another, as passing by implies an engine.
        return not sound.noises.isdisjoint(lexicon.noise(event.noise).get("implies", ()))
    return not all(lexicon.noise(noise).get("must_be_named") for noise in sound.noises)


@lru_cache(maxsize=4096)
def _kinds_of(thing: str, noise: str, lexicon: Lexicon) -> tuple[set[str], set[str]]:
    """Return all the things and all the noises that an event's thing and noise count as.

    A noise adds its usual maker, so "barking" and "an animal barking" are a dog. A noise that the
    thing cannot make is ignored. A thing with no noise has those it implies: a choir is singing.
    """
    things = set(lexicon.kinds("thing", thing))
    noises: set[str] = set()
    if noise and _may_make(thing, noise, lexicon):
        row = lexicon.noise(noise)
        noises.update(lexicon.kinds("noise", row.get("by_default", noise)))
        for usual_maker in row.get("usually", ()):
            if not thing or thing in lexicon.kinds("thing", usual_maker):
                things |= lexicon.kinds("thing", usual_maker)
    else:
        for kind in things:
            noises.update(lexicon.thing(kind).get("implies", ()))
    return things, noises


def _may_make(thing: str, noise: str, lexicon: Lexicon) -> bool:
    """Return whether a thing is unnamed, is known to make a noise, or any thing can make it."""
    return not thing or noise in lexicon.makes(thing) or bool(lexicon.noise(noise).get("anything"))


def _is_other_noise(event: Event, events: list[Event], sound: Sound, lexicon: Lexicon) -> bool:
    """Return whether other events show that a vague event is not the noise that is asked for.

    "A dog" may be whimpering, but not once it is said to bark. "A voice" may be speech, but not
    once it is said to sing.
    """
    if not sound.noises or event.noise in sound.noises or not _is_vague(event, lexicon):
        return False
    for other in events:
        if other.cue or other.thing not in ("", event.thing):
            continue
        is_another_noise = other.noise not in ("", event.noise, *sound.noises)
        if is_another_noise and _narrows(other.noise, event, lexicon):
            return True
    return False


def _is_vague(event: Event, lexicon: Lexicon) -> bool:
    """Return whether an event is a bare thing, or a broad noise with a default, as "voice" is."""
    if event.noise:
        return "by_default" in lexicon.noise(event.noise)
    return bool(event.thing)


def _narrows(noise: str, event: Event, lexicon: Lexicon) -> bool:
    """Return whether a noise says more exactly what a vague event is.

    It does if it is a kind of the event's noise, or is an ordinary noise of the event's bare thing.
    """
    if event.noise:
        return event.noise in lexicon.kinds("noise", noise)
    return noise in lexicon.makes(event.thing) and not lexicon.noise(noise).get("must_be_named")


def _literal_events(
    description: str, aliases: Sequence[str], word_sets: Sequence[Sequence[str]]
) -> Iterator[Event]:
    """Yield an event wherever an alias stands, or all the words of a set stand in one statement."""
    phrases = Phrases[bool]()
    for alias in aliases:
        phrases.add(prose.normalise(alias), True, verb=True)
    for statement in narration.read(description).statements:
        groups = [[hit] for hit, _ in phrases.find(statement.text)]
        groups += _whole_sets(statement.text, word_sets)
        if groups:
            yield from _group_events(statement, groups)


def _whole_sets(text: str, word_sets: Sequence[Sequence[str]]) -> Iterator[list[Hit]]:
    """Yield, for each set whose words all stand in a text in some inflection, where they stand."""
    hit_of_stem = {stem(word[0]): Hit(*word.span()) for word in re.finditer(r"\S+", text)}
    for words in word_sets:
        if all(stem(word) in hit_of_stem for word in words):
            yield sorted(hit_of_stem[stem(word)] for word in words)


def _group_events(statement: prose.Statement, groups: list[list[Hit]]) -> Iterator[Event]:
    """Yield an event for each group of words in a statement. A cue against any word cancels it."""
    starts = {hit.start for group in groups for hit in group}
    scopes = hearing.scopes(statement, starts)
    for group in groups:
        cue = max(cues.cue_at(scopes, hit.start) for hit in group)
        place = prose.Passage(statement, group[0].start, group[-1].end)
        words = statement.text[place.start : place.end]
        yield Event(thing="", noise="", words=words, cue=cue, place=place)


def reported_among(description: str, labels: Sequence[str], lexicon: Lexicon) -> list[str]:
    """Return those of many labels that a description reports.

    A quick test first rules out the labels whose things, noises or words it does not name.
    """
    if not labels:
        return []
    named = _named_kinds(description, lexicon)
    stems = {stem(word) for word in re.findall(r"\w+", description.lower())}
    candidates = [label for label in labels if _may_be_named(lexicon.sound(label), named, stems)]
    return [label for label in candidates if reports(description, [label], lexicon)]


def _named_kinds(description: str, lexicon: Lexicon) -> set[str]:
    """Return every thing and noise that the uncancelled events of a description count as."""
    named: set[str] = set()
    for event in sound_events.events(description, lexicon):
        if not event.cue:
            things, noises = _kinds_of(event.thing, event.noise, lexicon)
            named.update(things, noises)
    return named


def _may_be_named(sound: Sound, named: set[str], stems: set[str]) -> bool:
    """Return whether a description could report a sound, given the kinds and stems that it has."""
    if any(stem(words[0]) in stems for words in sound.unlisted):
        return True
    return not named.isdisjoint(sound.things or sound.noises)


def names_a_sound(description: str, lexicon: Lexicon) -> bool:
    """Return whether a description reports any sound at all, even if only a hum.

    >>> from . import sound_lexicon
    >>> [names_a_sound(text, sound_lexicon.load()) for text in ("I hear nothing.", "A faint hum.")]
    [False, True]
    """
    return any(not event.cue for event in sound_events.events(description, lexicon))
