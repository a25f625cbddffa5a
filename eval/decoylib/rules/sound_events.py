"""A description as events: a thing, a noise, or a thing making a noise, and any cue against it."""

import re
from functools import lru_cache
from typing import NamedTuple

from . import cues, hearing, narration, prose, sound_signs
from .cues import of_kind, pattern
from .narration import QUOTATION
from .sound_lexicon import Lexicon
from .sound_signs import Mention, is_a, silent_act
from .words import stem

AS_VERB = of_kind("as verb")  # the thing's name is the second word of each match
AS_SIMILE, AS_TIMBRE, AS_QUALITY = of_kind("as simile"), of_kind("as timbre"), of_kind("as quality")
_AS_MANNER = of_kind("as manner")
# What may stand between a thing and a noise that is plainly its own.
THING_THEN_NOISE = re.compile(
    r"(?: (?:'s|is|are|was|were|keeps?|starts?|begins?|to|can|be|heard|\w+ly|that|which|being|not"
    r"|does|do|also|still|now|then|lets? out|makes?|making|gives?|an?(?: \w+)?|sounds? its"
    r"|blows? its)){0,6} "
)
NOISE_THEN_THING = re.compile(
    r"(?: and \w+)?(?: sounds?| noises?)? (?:of|from|by|between)"
    r"(?: (?:an?|the|some)(?: \w+){0,2}?| \w+)? "
)
NOISE_ON_THING = re.compile(r" (?:(?:\w+ ){0,3}(?:on|at) )?(?:an?|the|some|his|her) (?:\w+ ){0,2}")
OTHER_SUBJECT = pattern(r"""
    (?:an?|'s)(?! few| couple| dozen| series)(?: (?!and |then |that |which |it |of )\w+){1,3}(?= $)
""")
NEW_SUBJECT = pattern("(?:and|,|then|but) (?:an?|the|some)|someone|followed by|while|as|there|;")
PARTNER = re.compile(r" (?:and|or)(?: an?| the| another)?(?: \w+)?? ")  # a man and a woman talk
# Who goes on with a noise that is not named again: a woman talks, followed by a man.
_SUCCESSOR = re.compile(
    r"(?: \w+)?(?: ,)? (?:followed by|(?:and )?then|and so does|as does|with)"
    r" (?:an?|another)(?: \w+)?? "
)
NO_SIGN = "no sign of sound"
_IS_VERB = re.compile(rf"(?:s|ing|ed|{QUOTATION}|that|out|a \w+| to \w+) $")
_QUIET = of_kind("quiet")
SILENCING = pattern(r"silent\w*|inaudible|muted?|not|no")


class Event(NamedTuple):
    thing: str
    noise: str
    words: str
    cue: str  # what cancelled it, or ""
    heard: bool = False  # its clause speaks of hearing in so many words
    passing: bool = False  # a thing merely named, with nothing to show that it sounds
    later: bool = False  # said of one part of the clip
    place: prose.Passage | None = None
    sign: str = ""  # what shows that it sounds


def mentions(text: str, lexicon: Lexicon) -> list[Mention]:
    """Return a statement's known phrases. A homonym needs its context, and then it wins."""
    if not (phrases := list(lexicon.phrases.find(text))):
        return []
    stems, found = set(map(stem, text.split())), list[Mention]()
    verbs = {text.index(" ", match.start()) + 1 for match in AS_VERB.finditer(text)}
    for (start, end), listed in phrases:
        in_context = [term for term in listed if term and term.context & stems]
        terms = in_context or [term for term in listed if term and not term.context]
        things = [term.name for term in terms if term.kind == "thing" and start not in verbs]
        noises = [term.name for term in terms if term.kind == "noise"]
        if text[start:end] in ("he", "she"):  # of a child or an animal, that is what it means
            beings = [m for m in found if is_a(m, {*things, "child", "animal"}, lexicon)]
            things = beings[-1].things if beings else things
        if (things or noises) and not AS_SIMILE.match(text, end + 1):
            found.append(Mention(start, end, things, noises))
    return found


def adjoins(text: str, thing: Mention, noise: Mention) -> bool:
    """Return whether the wording ties them: "a dog is barking", "the bark of a dog"."""
    if thing.start < noise.start:
        return bool(THING_THEN_NOISE.fullmatch(text, thing.end, noise.start))
    is_adjective = thing.start == noise.end + 1 and text[noise.end - 1] != "s"  # a barking dog
    return is_adjective or bool(NOISE_THEN_THING.fullmatch(text, noise.end, thing.start))


def is_animal_noise(noise: Mention, lexicon: Lexicon) -> bool:
    usual = (thing for name in noise.noises for thing in lexicon.noise(name).get("usually", ()))
    return any("animal" in lexicon.kinds("thing", thing) for thing in usual)


def _is_device(mention: Mention, lexicon: Lexicon) -> bool:
    kinds = (kind for name in mention.noises for kind in lexicon.kinds("noise", name))
    return any(lexicon.noise(kind).get("device") for kind in kinds)


def is_figurative(text: str, noise: Mention, found: list[Mention], lexicon: Lexicon) -> bool:
    """Return whether a noise with no known maker is a figure of speech.

    It is when a device makes it (an engine coughs), an unlisted thing makes an animal's (a lock
    chirps), or it is the timbre or the manner of another sound.
    """
    is_device = _is_device(noise, lexicon)
    if not is_device and any(adjoins(text, m, noise) and _is_device(m, lexicon) for m in found):
        return True
    if any(lexicon.noise(name).get("figurative") for name in noise.noises):
        is_timbre = AS_TIMBRE.search(
            f"{text[: noise.start]}# {text[noise.end + 1 :]}", found[0].end
        )
        if is_timbre or AS_QUALITY.match(text, noise.start):
            return True
    verbs = (m for m in found if m.end < noise.start and text[m.end - 1] == "s")
    engines = (m for m in verbs if _is_device(m, lexicon))
    manners = (_AS_MANNER.match(text, engine.end + 1) for engine in engines)
    if not is_device and any(cue and noise.start <= cue.end() + 1 for cue in manners):
        return True
    is_verb = text[noise.end - 1] == "s" and OTHER_SUBJECT.search(text, 0, noise.start)
    return bool(is_verb) and is_animal_noise(noise, lexicon)


def producer(text: str, noise: Mention, things: list[Mention], lexicon: Lexicon) -> Mention | None:
    """Return what makes a noise: the thing beside it, or else a farther one that is known to."""
    before = [m for m in reversed(things) if m.end < noise.start][:8]
    after = [m for m in things if m.start > noise.end][:1]
    people = [m for m in before[:1] + after if is_a(m, {"person"}, lexicon)]

    def can_make(mention: Mention) -> bool:
        return any(lexicon.makes(thing).intersection(noise.noises) for thing in mention.things)

    def is_linked(m: Mention) -> bool:
        if m.start > noise.start:  # a knock at the door
            return m not in people and bool(NOISE_ON_THING.fullmatch(text, noise.end, m.start))
        return is_a(m, {"vehicle"}, lexicon) or not NEW_SUBJECT.search(text, m.end, noise.start)

    beside = [m for m in before[:1] + after if adjoins(text, m, noise)]
    choices = list(filter(can_make, beside))
    # People work many things (a man types), but one who barks is no dog.
    # A device is a noun, so what follows it is no maker unless it is known to be one.
    others = [m for m in beside if m.start < noise.start or not _is_device(noise, lexicon)]
    choices += [m for m in others if m not in people or is_animal_noise(noise, lexicon)]
    if not all(lexicon.noise(name).get("needs_thing") for name in noise.noises):
        choices += [m for m in after + before if can_make(m) and is_linked(m)]
    return choices[0] if choices else None


def _shares(text: str, other: Mention, maker: Mention, noise: Mention) -> bool:
    """Return whether another thing makes the maker's noise too: a man and a woman talk."""
    if other.start < maker.start:
        return bool(PARTNER.fullmatch(text, other.end, maker.start))
    has_no_verb = re.match(r" (?:$|[,;]|(?:and|in|with|at) )", text[other.end :])
    link, end = (PARTNER, maker.end) if noise.start < maker.start else (_SUCCESSOR, noise.end)
    return bool(has_no_verb and link.fullmatch(text, end, other.start))


def _is_kind(noise: Mention, kind: str, lexicon: Lexicon) -> bool:
    return any(kind in lexicon.kinds("noise", name) for name in noise.noises)


def _maker(
    text: str, noise: Mention, things: list[Mention], lexicon: Lexicon, narrates: bool
) -> Mention | None:
    """Return what makes a noise. A narration puts much between a person and their voice."""
    maker = producer(text, noise, things, lexicon)
    is_plain = maker and adjoins(text, maker, noise) and not is_a(maker, {"music"}, lexicon)
    if is_plain or not (narrates and _is_kind(noise, "voice", lexicon)):
        return maker
    if noise.noises == ["telling"] and not _IS_VERB.search(text, 0, noise.end + 1):
        return None
    return sound_signs.speaker(text, noise, things, lexicon) or maker


def statement_events(
    statement: prose.Statement, lexicon: Lexicon, picture: str = "", has_account: bool = True
) -> list[Event]:
    """Return a statement's events. `picture` and `has_account` are what narration.py found."""
    text = statement.text
    if not (found := mentions(text, lexicon)):
        return []
    scopes = hearing.scopes(statement, {m.start for m in found if m.noises}, sight=False)
    seen = list(hearing.seen(text))

    def event(thing: str, noise: str, named: Mention, maker: Mention | None = None) -> Event:
        first, last = sorted((named, maker or named))
        words, heard = text[named.start : named.end], hearing.is_heard(statement, named.start)
        sounds = sound_signs.is_sound_word(words, thing, noise, lexicon)
        act = "" if sounds or heard else sound_signs.sounding_act(statement, named, found, lexicon)
        sign = words if sounds else "a word of hearing" if heard else act
        # "The video shows a man talking" reports it, unless the sound gets an account of its own.
        cancelling = (
            scopes
            if (sounds and not noise) or (sign and not heard and not has_account)
            else scopes + seen
        )
        cue = cues.cue_at(cancelling, named.start) or cues.cue_at(cancelling, last.start)
        if _is_kind(named, "speech", lexicon):
            cue = cue or sound_signs.unspoken(text, named, first.end if first != named else 0)
        elif not noise and is_a(named, {"animal", "person"}, lexicon):
            quiet = _QUIET.match(text, named.end + 1)
            cue = cue or (quiet[0] if quiet else "")
        if not (sign or cue) and (picture or (not noise and silent_act(text, named, lexicon))):
            cue = NO_SIGN
        place = prose.Passage(statement, first.start, last.end)
        passing = not (noise or heard or sign)
        return Event(
            thing, noise, text[first.start : last.end], cue, heard, passing, False, place, sign
        )

    things, listed = [m for m in found if m.things], []
    bare = things.copy()
    for noise in (m for m in found if m.noises):
        maker = _maker(text, noise, things, lexicon, bool(picture))
        pairs = [
            (thing, name) for thing in (maker.things if maker else ()) for name in noise.noises
        ]
        own = [(thing, name) for thing, name in pairs if name in lexicon.makes(thing)]
        if noise.things and not (own and maker and 0 < noise.start - maker.end < 12):
            continue  # "a crow" is the bird, unless a rooster crows
        if not maker and is_figurative(text, noise, found, lexicon):
            continue
        stands = not cues.cue_at(scopes + seen, noise.start)  # "a bus with no horn" is still a bus
        bare = [m for m in bare if m != noise and not (own and stands and m == maker)]
        if maker:
            listed += [event(thing, name, noise, maker) for thing, name in own or pairs]
            for other in (m for m in bare if _shares(text, m, maker, noise)):
                shared = [(t, n) for t in other.things for _, n in own if n in lexicon.makes(t)]
                listed += [event(thing, name, noise, other) for thing, name in shared]
        if not maker or (stands and listed[-1].cue):  # barking, though of no dog in sight
            alone = [name for name in noise.noises if not lexicon.noise(name).get("needs_thing")]
            listed += [event("", name, noise) for name in alone]
        if not maker and _is_device(noise, lexicon):  # a horn blows as a train nears
            vehicles = (m for m in things if m.start > noise.end and is_a(m, {"vehicle"}, lexicon))
            listed += [
                event(t, n, noise, m) for m in vehicles for t in m.things for n in noise.noises
            ]
    listed += [event(thing, "", mention) for mention in bare for thing in mention.things]
    broader = {  # the voice of "a voice sings" is no second sound
        (e.thing, kind)
        for e in listed
        for kind in lexicon.kinds("noise", e.noise)
        if kind != e.noise and not e.cue
    }
    return [e for e in listed if (e.thing, e.noise) not in broader]


def denies_thing(event: Event, lexicon: Lexicon) -> bool:
    """Return whether an event says that its thing is not heard, and not only that a horn is not."""
    is_doubt = re.search("sight|[?]", event.cue) or hearing.HEDGE.search(f" {event.cue} ")
    is_detail = event.noise and lexicon.noise(event.noise).get("must_be_named")
    return event.cue not in ("", NO_SIGN) and not (is_doubt or is_detail or event.later)


def _referred(event: Event, earlier: list[Event], lexicon: Lexicon) -> Event:
    """Return "the whistle", "its horn" or "they grunt" as that of a thing named before it."""
    before = event.place.statement.text[: event.place.start] if event.place else ""
    if before.startswith((" it ", " they ")) and event.noise:
        animals = [e.thing for e in earlier if "animal" in lexicon.kinds("thing", e.thing)]
        is_anyones = lexicon.noise(event.noise).get("anything")
        if animals and (is_anyones or event.noise in lexicon.makes(animals[-1])):
            return event._replace(thing=animals[-1])
    if not before.endswith((" the ", " its ")):
        return event
    if named := next((e for e in earlier if e.words == event.words and not e.noise), None):
        return event._replace(thing=named.thing, noise="")
    makers = [e.thing for e in earlier if e.thing and e.noise == event.noise] or [
        e.thing
        for e in earlier
        if event.noise in lexicon.makes(e.thing) and "vehicle" in lexicon.kinds("thing", e.thing)
    ]
    return event._replace(thing=makers[-1]) if makers else event


@lru_cache(maxsize=8)
def events(description: str, lexicon: Lexicon) -> list[Event]:
    """Return a description's events, with what each statement implies for the others."""
    found: list[Event] = []
    previous = 0
    told = narration.read(description)
    for statement in told.statements:
        own = statement_events(statement, lexicon, told.picture, told.has_account)
        if hearing.is_later(statement.text, 0):  # "Then the guitar is silent" denies nothing
            own = [event._replace(later=True) for event in own]
        if nothing := hearing.nothing_heard(statement.text):  # "A dog. But there is no sound."
            found[previous:] = [
                e if e.heard or e.cue else e._replace(cue=nothing[0]) for e in found[previous:]
            ]
        previous = len(found)
        for event in own:
            found.append(event if event.thing else _referred(event, found[-50:], lexicon))
    # A thing that is merely named does not count once it is said to be silent, or only seen.
    denied = {e.thing: e.cue for e in found if denies_thing(e, lexicon)}
    for at, event in enumerate(found):
        cue = "" if event.cue or event.heard or event.noise else denied.get(event.thing, "")
        if cue and (event.passing or SILENCING.search(f" {cue} ")):
            found[at] = event._replace(cue=cue)
    return found
