"""Reads a description as events. An event is a thing, a noise, or a thing that makes a noise.

Each event carries any cue that cancels it. sound_makers.py decides which thing makes which noise.
"""

import re
from bisect import bisect_right
from functools import lru_cache
from itertools import accumulate, product
from typing import NamedTuple

from . import cues, hearing, narration, sound_makers, sound_signs
from .cues import of_kind, pattern
from .narration import Narration
from .prose import Passage, Statement
from .sound_lexicon import Lexicon, Term
from .sound_signs import Mention, is_a, is_noise_of_kind
from .words import stem

NO_SIGN = "no sign of sound"  # This is the cue of a thing that is named but not shown to sound.
_AS_VERB = of_kind("as verb")  # The second word of each match is a verb, and not a thing's name.
_AS_SIMILE = of_kind("as simile")
_MOMENT = of_kind("moment")
_QUIET = of_kind("quiet")
# A cue with one of these words says outright that a thing is not heard.
_SILENCING = pattern(r"silent\w*|inaudible|muted?|not|no")
_MAX_EARLIER_EVENTS = 50  # Words such as "it" and "the horn" refer at most this many events back.


class Event(NamedTuple):
    """One mention of a sound. Either its thing or its noise may be ""."""

    thing: str
    noise: str
    words: str
    cue: str  # This is what cancelled it, or "" if it stands.
    place: Passage
    heard: bool = False  # A word of hearing, such as "hear" or "sound", applies to it.
    passing: bool = False  # It is a thing that is merely named, with no sign that it sounds.
    later: bool = False  # It is said of only a part of the clip.
    sign: str = ""  # These are the words that show that it sounds.
    segment: int = 0  # This is the number of the timed segment that it is in, if there are any.


class _Segments(NamedTuple):
    """The timed segments of a description that one statement has a part in."""

    first: int  # This is the number of the segment in which the statement begins.
    starts: list[int]  # A new segment starts at each of these positions in the statement.

    def at(self, position: int) -> int:
        """Return the number of the segment that holds a position in the statement."""
        return self.first + bisect_right(self.starts, position)


@lru_cache(maxsize=8)
def events(description: str, lexicon: Lexicon) -> list[Event]:
    """Return a description's events, with what each statement implies for the others applied.

    "But there is no sound" cancels the events of the statement before. A noise with no maker may
    belong to a thing that was named earlier. A thing that is denied anywhere may be cancelled.
    In a description of timed segments, a silence or a denial holds only in its own segment.
    """
    told = narration.read(description)
    all_events: list[Event] = []
    previous_start = 0
    for statement, segments in zip(told.statements, _segments(told.statements), strict=True):
        silence = hearing.nothing_heard(statement.text)
        if silence:
            segment = segments.at(silence.start())
            previous_events = all_events[previous_start:]
            all_events[previous_start:] = _taken_back(previous_events, silence[0], segment)
        previous_start = len(all_events)
        for event in _statement_events(statement, told, lexicon):
            event = event._replace(segment=segments.at(event.place.start))
            if not event.thing:
                event = _with_earlier_thing(event, all_events[-_MAX_EARLIER_EVENTS:], lexicon)
            all_events.append(event)
    return _with_denials_spread(all_events, lexicon)


def _segments(statements: list[Statement]) -> list[_Segments]:
    """Return the timed segments of each statement. It takes two times to divide a description."""
    starts = [_times_in(statement.text) for statement in statements]
    if sum(map(len, starts)) < 2:
        return [_Segments(0, [])] * len(statements)
    firsts = accumulate(map(len, starts), initial=0)
    return list(map(_Segments, firsts, starts))


def _times_in(text: str) -> list[int]:
    """Return where a statement gives a time. Every way to give one has a digit or a colon."""
    if not re.search("[0-9:]", text):
        return []
    return [time.start() for time in _MOMENT.finditer(text)]


def _statement_events(statement: Statement, told: Narration, lexicon: Lexicon) -> list[Event]:
    """Return the events of one statement of a description.

    They are marked `later` if the statement is about a part of the clip, so that "Then the guitar
    is silent" does not deny the guitar.
    """
    mentions = _mentions(statement.text, lexicon)
    if not mentions:
        return []
    statement_events = _StatementReader(statement, mentions, told, lexicon).events()
    if hearing.is_later(statement.text, 0):
        return [event._replace(later=True) for event in statement_events]
    return statement_events


def _mentions(text: str, lexicon: Lexicon) -> list[Mention]:
    """Return the phrases of the lexicon in a statement, each with the things and noises it names.

    A thing's name does not count as a verb ("a man waves"), nor any phrase in "flute-like".
    """
    phrases = list(lexicon.phrases.find(text))
    if not phrases:
        return []
    verb_starts = {text.index(" ", match.start()) + 1 for match in _AS_VERB.finditer(text)}
    mentions: list[Mention] = []
    for (start, end), meanings in phrases:
        terms = _terms_in_context(meanings, text)
        things = [term.name for term in terms if term.kind == "thing" and start not in verb_starts]
        noises = [term.name for term in terms if term.kind == "noise"]
        if text[start:end] in ("he", "she"):
            things = _meant_by_pronoun(things, mentions, lexicon)
        if (things or noises) and not _AS_SIMILE.match(text, end + 1):
            mentions.append(Mention(start, end, things, noises))
    return mentions


def _terms_in_context(meanings: list[Term | None], text: str) -> list[Term]:
    """Return the meanings that a phrase has in a statement.

    A homonym counts only if a word of its context is there, and then it hides the plain meanings.
    """
    plain_terms = [term for term in meanings if term and not term.context]
    homonyms = [term for term in meanings if term and term.context]
    if not homonyms:
        return plain_terms
    stems = set(map(stem, text.split()))
    return [term for term in homonyms if term.context & stems] or plain_terms


def _meant_by_pronoun(things: list[str], earlier: list[Mention], lexicon: Lexicon) -> list[str]:
    """Return the things that "he" or "she" stands for, given the `things` that it means alone.

    It stands for the last earlier mention that is a child, an animal, or a kind of those things.
    """
    kinds = {*things, "child", "animal"}
    for mention in reversed(earlier):
        if is_a(mention, kinds, lexicon):
            return mention.things
    return things


class _StatementReader:
    """Turns the mentions of one statement into events."""

    def __init__(
        self, statement: Statement, mentions: list[Mention], told: Narration, lexicon: Lexicon
    ) -> None:
        self.statement = statement
        self.text = statement.text
        self.mentions = mentions
        self.lexicon = lexicon
        self.narrates = bool(told.picture)
        self.has_account = told.has_account
        self.things = [mention for mention in mentions if mention.things]
        self.noises = [mention for mention in mentions if mention.noises]
        # These are the things that no event of a noise has accounted for yet.
        self.bare_things = self.things
        noise_starts = {noise.start for noise in self.noises}
        self.scopes = hearing.scopes(statement, noise_starts, sight=False)
        self.scopes_with_sight = [*self.scopes, *hearing.seen(self.text)]

    def events(self) -> list[Event]:
        """Return the events of each noise, and then an event for each thing that made no noise."""
        events = []
        for noise in self.noises:
            maker = sound_makers.maker_of(
                self.text, noise, self.things, self.lexicon, narrates=self.narrates
            )
            if maker:
                events += self._events_with_maker(noise, maker)
            else:
                events += self._events_without_maker(noise)
        for mention in self.bare_things:
            events += [self._event(thing, "", mention) for thing in mention.things]
        return _without_broader_noises(events, self.lexicon)

    def _events_with_maker(self, noise: Mention, maker: Mention) -> list[Event]:
        """Return the events of a noise and its maker, and of any thing that shares in the noise.

        The maker gets no event of its own if the noise stands and is known to be its noise.
        """
        pairs = list(product(maker.things, noise.noises))
        known_pairs = [(thing, name) for thing, name in pairs if name in self.lexicon.makes(thing)]
        closely_follows_maker = 0 < noise.start - maker.end < 12
        if noise.things and not (known_pairs and closely_follows_maker):
            return []  # "A crow" is the bird, except in words such as "a rooster crows".
        noise_stands = not cues.cue_at(self.scopes_with_sight, noise.start)
        self._account_for(noise)
        if known_pairs and noise_stands:  # "A bus with no horn" still reports a bus.
            self._account_for(maker)
        events = [self._event(thing, name, noise, maker) for thing, name in known_pairs or pairs]
        events += self._shared_events(noise, maker, [name for _, name in known_pairs])
        if noise_stands and events[-1].cue:  # The barking counts even if its dog is cancelled.
            events += self._lone_noise_events(noise)
        return events

    def _account_for(self, mention: Mention) -> None:
        """Take a mention off the list of the things that will get an event with no noise."""
        self.bare_things = [thing for thing in self.bare_things if thing != mention]

    def _shared_events(self, noise: Mention, maker: Mention, names: list[str]) -> list[Event]:
        """Return the events of other things that make the maker's noise: "a man and a woman talk".

        `names` are the lexicon's names for the noise. Each other thing must be known to make it.
        """
        events = []
        for other in self.bare_things:
            if not sound_makers.shares_noise(self.text, other, maker, noise):
                continue
            for thing, name in product(other.things, names):
                if name in self.lexicon.makes(thing):
                    events.append(self._event(thing, name, noise, other))
        return events

    def _events_without_maker(self, noise: Mention) -> list[Event]:
        """Return the events of a noise that no thing is said to make.

        There are none if the word can name a thing instead, or is a figure of speech.
        """
        if noise.things or sound_makers.is_figurative(
            self.text, noise, self.mentions, self.lexicon
        ):
            return []
        events = self._lone_noise_events(noise)
        if sound_makers.is_device(noise, self.lexicon):
            events += self._later_vehicle_events(noise)
        return events

    def _lone_noise_events(self, noise: Mention) -> list[Event]:
        """Return an event with no thing for each meaning of a noise that counts without a maker."""
        names = [name for name in noise.noises if not self.lexicon.noise(name).get("needs_thing")]
        return [self._event("", name, noise) for name in names]

    def _later_vehicle_events(self, device: Mention) -> list[Event]:
        """Return events that make a device the noise of each vehicle that is named after it.

        In "a horn blows as a train nears", the horn is the train's.
        """
        events = []
        for mention in self.things:
            if mention.start > device.end and is_a(mention, {"vehicle"}, self.lexicon):
                pairs = product(mention.things, device.noises)
                events += [self._event(thing, noise, device, mention) for thing, noise in pairs]
        return events

    def _event(self, thing: str, noise: str, named: Mention, maker: Mention | None = None) -> Event:
        """Return the event of a thing and a noise, with its sign of sound and any cue against it.

        `named` mentions the noise, or the thing if there is no noise. `maker` mentions its maker.
        """
        first, last = sorted((named, maker or named))
        heard = hearing.is_heard(self.statement, named.start)
        named_words = self.text[named.start : named.end]
        is_sound_word = sound_signs.is_sound_word(named_words, thing, noise, self.lexicon)
        sign = named_words if is_sound_word else self._other_sign(named, heard)
        scopes = self._scopes_against(
            is_audible_thing=is_sound_word and not noise, is_sounding=bool(sign) and not heard
        )
        cue = cues.cue_at(scopes, named.start) or cues.cue_at(scopes, last.start)
        cue = cue or self._silencing_cue(noise, named, first)
        if not cue and not sign and self._needs_sign(noise, named):
            cue = NO_SIGN
        words = self.text[first.start : last.end]
        place = Passage(self.statement, first.start, last.end)
        passing = not (noise or sign)
        return Event(thing, noise, words, cue, place, heard=heard, passing=passing, sign=sign)

    def _other_sign(self, named: Mention, heard: bool) -> str:
        """Return the evidence, in the words around it, that a named thing makes a sound.

        That is a word of hearing ("I hear a guitar") or an act that makes a sound ("a man plays
        the guitar"). Return "" if there is no such evidence.
        """
        if heard:
            return "a word of hearing"
        return sound_signs.sounding_act(self.text, named, self.mentions, self.lexicon)

    def _scopes_against(self, *, is_audible_thing: bool, is_sounding: bool) -> list[cues.Scope]:
        """Return the scopes that can cancel an event, with or without those of what is only seen.

        Sight never cancels a thing that is itself a sound, such as music. `is_sounding` says that
        the event has a sign of sound but no word of hearing, as in "the video shows a man talking".
        Sight cancels such an event only if the description says separately what is heard.
        """
        if is_audible_thing or (is_sounding and not self.has_account):
            return self.scopes
        return self.scopes_with_sight

    def _silencing_cue(self, noise: str, named: Mention, first: Mention) -> str:
        """Return the words that make speech only writing, or call a person or animal quiet, or "".

        `first` is the earlier of the event's mentions, which are `named` and any maker.
        """
        if is_noise_of_kind(named, "speech", self.lexicon):
            speaker_end = 0 if first == named else first.end
            return sound_signs.unspoken(self.text, named, speaker_end)
        if not noise and is_a(named, {"animal", "person"}, self.lexicon):
            quiet = _QUIET.match(self.text, named.end + 1)
            return quiet[0] if quiet else ""
        return ""

    def _needs_sign(self, noise: str, named: Mention) -> bool:
        """Return whether a mention counts only with a sign of sound.

        All do if the description narrates the picture. Otherwise only a thing with no noise does,
        and only if it takes part in a silent act, as in "a cat sleeps".
        """
        if self.narrates:
            return True
        return not noise and sound_signs.has_silent_act(self.text, named, self.lexicon)


def _without_broader_noises(events: list[Event], lexicon: Lexicon) -> list[Event]:
    """Drop each event whose thing also makes a narrower kind of the same noise, uncancelled.

    So the voice of "a voice sings" is not a second sound beside the singing.
    """
    broader = set()
    for event in events:
        if not event.cue:
            broader_noises = lexicon.kinds("noise", event.noise) - {event.noise}
            broader |= {(event.thing, noise) for noise in broader_noises}
    return [event for event in events if (event.thing, event.noise) not in broader]


def _taken_back(events: list[Event], cue: str, segment: int) -> list[Event]:
    """Return the events with those of a segment cancelled by a cue, unless said to be heard."""
    return [
        event if event.heard or event.cue or event.segment != segment else event._replace(cue=cue)
        for event in events
    ]


def _with_earlier_thing(event: Event, earlier: list[Event], lexicon: Lexicon) -> Event:
    """Return an event that has no thing with the earlier thing that it refers to, if there is one.

    "They grunt" refers to the last animal. "The whistle" or "its horn" is an earlier thing that the
    same words named, or else is the noise of an earlier maker.
    """
    before = event.place.statement.text[: event.place.start]
    if before.startswith((" it ", " they ")) and event.noise:
        animal = _last_animal_if_maker(event.noise, earlier, lexicon)
        if animal:
            return event._replace(thing=animal)
    if not before.endswith((" the ", " its ")):
        return event
    for other in earlier:
        if other.words == event.words and not other.noise:
            return event._replace(thing=other.thing, noise="")
    return event._replace(thing=_last_maker(event.noise, earlier, lexicon))


def _last_animal_if_maker(noise: str, earlier: list[Event], lexicon: Lexicon) -> str:
    """Return the last animal among earlier events if it can make a noise, or else ""."""
    animals = [event.thing for event in earlier if "animal" in lexicon.kinds("thing", event.thing)]
    if animals and (lexicon.noise(noise).get("anything") or noise in lexicon.makes(animals[-1])):
        return animals[-1]
    return ""


def _last_maker(noise: str, earlier: list[Event], lexicon: Lexicon) -> str:
    """Return the last thing that made a noise, or else the last vehicle that can, or else ""."""
    for event in reversed(earlier):
        if event.thing and event.noise == noise:
            return event.thing
    for event in reversed(earlier):
        if noise in lexicon.makes(event.thing) and "vehicle" in lexicon.kinds("thing", event.thing):
            return event.thing
    return ""


def _with_denials_spread(events: list[Event], lexicon: Lexicon) -> list[Event]:
    """Return the events, cancelling a bare mention of a thing that is denied somewhere else.

    In "A man holds a guitar. The guitar is silent." the first guitar is cancelled too. A mention
    with a sign of sound is cancelled only by an outright denial, and one said to be heard never is.
    """
    denying = [event for event in events if _denies_thing(event, lexicon)]
    denials = {(event.thing, event.segment): event.cue for event in denying}
    updated = []
    for event in events:
        denial = denials.get((event.thing, event.segment))
        is_bare = not (event.cue or event.heard or event.noise)
        if denial and is_bare and (event.passing or _SILENCING.search(f" {denial} ")):
            event = event._replace(cue=denial)
        updated.append(event)
    return updated


def _denies_thing(event: Event, lexicon: Lexicon) -> bool:
    """Return whether a cancelled event says that its thing is not heard anywhere in the clip.

    A doubt, an option, a question or "not visible" does not say so. Nor does the denial of a noise
    that the thing need not make, such as a bus's horn.
    """
    if event.cue in ("", NO_SIGN) or event.later:
        return False
    if re.search("sight|[?]", event.cue) or hearing.is_aside(event.cue):
        return False
    return not (event.noise and lexicon.noise(event.noise).get("must_be_named"))
