"""A description as events: a thing, a noise, or a thing making a noise, and any cue against it."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import cues
import hearing
import prose
from cues import pattern
from sound_lexicon import Lexicon
from words import stem

AS_VERB = re.compile(
    r"(?<= )(?:(?:to|i|we|you|they|will|can) \w+ (?:an?|the|for|his|her|up|down|,)"
    r"|(?:he|she|who|man|woman|person|someone|somebody) \w+s"
    r"|\w+[^s]s (?:fire|rain|train|wave|duck|fly|hammer|wind) (?:an?|the|down|two|three|several"
    r"|their)) "
)
# What may stand between a thing and a noise that is plainly its own.
THING_THEN_NOISE = re.compile(
    r"(?: (?:'s|is|are|was|were|keeps?|starts?|begins?|to|can|be|heard|\w+ly|that|which|being|not"
    r"|does|do|lets? out|makes?|making|gives?|an?(?: \w+)?|sounds? its|blows? its))* "
)
NOISE_THEN_THING = re.compile(
    r"(?: sounds?| noises?)? (?:of|from|by)(?: (?:an?|the|some)(?: \w+){0,2}?| \w+)? "
)
NOISE_ON_THING = re.compile(
    r" (?:(?:\w+ ){0,3}(?:on|at) )?(?:an?|the|open|some|his|her|their) (?:\w+ ){0,2}"
)
OTHER_SUBJECT = re.compile(
    r" (?:an?|'s)(?! few| couple| dozen| series)(?: (?!and |then |that |which |it |of )\w+){1,3} $"
)
NEW_SUBJECT = pattern("an?|the|some|someone|somebody|followed by|while|as|with|there|;|sounds? of")
PERFORMING = pattern(
    r"plays?|played|playing|melody|solo|notes?|chords?|strum\w*|tune|music|in the background"
    r"|distance"
    r"|distant"
)
AFFIRMING = re.compile(r" (?:\w+ : )?(?:yes|yeah|yep|indeed) ")
SILENCING = pattern(r"silent\w*|inaudible|muted?|not|no")


class Mention(NamedTuple):
    """A phrase of the lexicon. "Crow" may be a thing and a noise."""

    start: int
    end: int
    things: list[str]
    noises: list[str]


class Event(NamedTuple):
    thing: str
    noise: str
    words: str
    cue: str  # what cancelled it, or ""
    heard: bool = False  # its clause speaks of hearing in so many words
    passing: bool = False  # a thing merely named, with nothing to show that it sounds


def mentions(text: str, lexicon: Lexicon) -> Iterator[Mention]:
    """Yield a statement's known phrases. A homonym needs its context, and then it wins."""
    stems, last = set(map(stem, text.split())), list[str]()
    verbs = {text.index(" ", match.start()) + 1 for match in AS_VERB.finditer(text)}
    for (start, end), listed in lexicon.phrases.find(text):
        terms = [t for t in listed if t and t.context & stems] or [
            t for t in listed if t and not t.context
        ]
        things = [t.name for t in terms if t.kind == "thing" and start not in verbs]
        noises = [t.name for t in terms if t.kind == "noise"]
        noises = noises[-1:] if terms and terms[0].context else noises
        things = last if things and last and text[start:end] in ("he", "she") else things
        last = (
            things
            if any(lexicon.kinds("thing", t) & {"man", "woman", "child", "animal"} for t in things)
            else last
        )
        is_simile = re.match(r" (?:like|free) (?!an? |the |\w+s )", text[end : end + 30])
        if (things or noises) and not is_simile:
            yield Mention(start, end, things, noises)


def is_animal_noise(noise: Mention, lexicon: Lexicon) -> bool:
    usual = (thing for name in noise.noises for thing in lexicon.noise(name).get("usually", ()))
    return any("animal" in lexicon.kinds("thing", thing) for thing in usual)


def is_figurative(text: str, noise: Mention, found: list[Mention], lexicon: Lexicon) -> bool:
    """Return whether a noise with no known maker is a figure of speech: an engine coughs."""
    for other in found:
        devices = {name for name in other.noises if lexicon.noise(name).get("device")}
        beside = THING_THEN_NOISE.fullmatch(
            text, other.end, noise.start
        ) or NOISE_THEN_THING.fullmatch(text, noise.end, other.start)
        if (
            devices
            and beside
            and not any(
                devices & lexicon.kinds("noise", name) or lexicon.noise(name).get("device")
                for name in noise.noises
            )
        ):
            return True
    is_verb = text[noise.end - 1] == "s" and OTHER_SUBJECT.search(
        text, max(0, noise.start - 60), noise.start
    )
    return bool(is_verb) and is_animal_noise(noise, lexicon)


def producer(text: str, noise: Mention, things: list[Mention], lexicon: Lexicon) -> Mention | None:
    """Return what makes a noise: a thing that is known to, or else the thing right beside it."""
    before = [m for m in reversed(things) if m.end < noise.start][:8]
    after = [m for m in things if m.start > noise.end][:1]

    def is_a(mention: Mention, kind: str) -> bool:
        return any(kind in lexicon.kinds("thing", thing) for thing in mention.things)

    beside = [m for m in before[:1] if THING_THEN_NOISE.fullmatch(text, m.end, noise.start)]
    for m in after:
        is_adjective = m.start == noise.end + 1 and text[noise.end - 1] != "s"  # a barking dog
        beside += (
            [m] if is_adjective or NOISE_THEN_THING.fullmatch(text, noise.end, m.start) else []
        )
    farther = [
        m
        for m in after
        if NOISE_ON_THING.fullmatch(text, noise.end, m.start) and not is_a(m, "person")
    ]
    farther += [
        m for m in before if is_a(m, "vehicle") or not NEW_SUBJECT.search(text, m.end, noise.start)
    ]
    if all(lexicon.noise(name).get("needs_thing") for name in noise.noises):
        farther = []
    makers = [
        m
        for m in beside + farther
        if any(lexicon.makes(t).intersection(noise.noises) for t in m.things)
    ]
    # People work many things (a man types), but one who barks is no dog.
    strangers = [m for m in beside if is_animal_noise(noise, lexicon) or not is_a(m, "person")]
    return next(iter([m for m in beside if m in makers] or strangers or makers), None)


def statement_events(statement: prose.Statement, lexicon: Lexicon) -> list[Event]:
    text = statement.text
    if not (found := list(mentions(text, lexicon))):
        return []
    scopes = hearing.scopes(statement, {m.start for m in found if m.noises})
    still, under_audio = hearing.still(text), any(map(hearing.HEARING.search, statement.headings))

    def event(thing: str, noise: str, *parts: Mention) -> Event:
        at = parts[0].start
        clause = text[cues.subject(text, at) : cues.reach(text, at) + 1]
        heard = under_audio or bool(hearing.HEARING.search(clause))
        cue = cues.cue_at(scopes, at) or cues.cue_at(scopes, max(part.start for part in parts))
        cue = cue or ("" if noise or heard else cues.cue_at(still, at))
        words = text[min(part.start for part in parts) : max(part.end for part in parts)]
        return Event(
            thing, noise, words, cue, heard, not (noise or heard or PERFORMING.search(clause))
        )

    things, listed = [m for m in found if m.things], []
    bare = things.copy()
    for noise in (m for m in found if m.noises):
        maker = producer(text, noise, things, lexicon)
        own = (
            [(t, n) for t in maker.things for n in noise.noises if n in lexicon.makes(t)]
            if maker
            else []
        )
        if noise.things and not (own and maker and 0 < noise.start - maker.end < 12):
            continue  # "a crow" is the bird, unless a rooster crows
        if not maker and is_figurative(text, noise, found, lexicon):
            continue
        sounding = own and not cues.cue_at(
            scopes, noise.start
        )  # "a bus with no horn" is still a bus
        bare = [m for m in bare if m != noise and not (sounding and m == maker)]
        if maker:
            pairs = own or [(maker.things[0], name) for name in noise.noises]
            listed += [event(thing, name, noise, maker) for thing, name in pairs]
        if not maker or (listed[-1].cue and not cues.cue_at(scopes, noise.start)):
            alone = [name for name in noise.noises if not lexicon.noise(name).get("needs_thing")]
            listed += [event("", name, noise) for name in alone]
    listed += [event(thing, "", mention) for mention in bare for thing in mention.things]
    broader = {  # the voice of "a voice sings" is no second sound
        (e.thing, kind)
        for e in listed
        if not e.cue
        for kind in lexicon.kinds("noise", e.noise) - {e.noise}
    }
    return [e for e in listed if (e.thing, e.noise) not in broader]


def claims(description: str) -> list[prose.Statement]:
    """Return the distinct statements, with a question that is answered "yes" as a plain claim."""
    listed = list(prose.statements(description))
    for at, statement in enumerate(listed[:-1]):
        if statement.text.endswith("? ") and AFFIRMING.match(listed[at + 1].text):
            listed[at] = statement._replace(text=statement.text[:-2])
    return list(dict.fromkeys(listed))


@lru_cache(maxsize=8)
def events(description: str, lexicon: Lexicon) -> list[Event]:
    """Return a description's events, with what each statement implies for the others."""
    found: list[Event] = []
    makers: dict[str, str] = {}
    previous = 0
    for statement in claims(description):
        own = statement_events(statement, lexicon)
        nothing = hearing.NOTHING_HEARD.search(statement.text)
        if nothing and not hearing.HEARING.search(statement.text, 0, nothing.start()):
            # "A dog barks. But there is no sound."
            found[previous:] = [
                e if e.heard or e.cue else e._replace(cue=nothing[0]) for e in found[previous:]
            ]
        previous = len(found)
        for event in own:  # after "a train whistle", "the whistle" is the train's
            refers_back = not event.thing and f" the {event.words} " in statement.text
            found.append(
                event._replace(thing=makers.get(event.noise, "")) if refers_back else event
            )
            makers[event.noise] = event.thing or makers.get(event.noise, "")
    # A thing that is merely named does not count once it is said to be silent, or only seen.
    denied = {
        e.thing: e.cue
        for e in found
        if e.cue and not re.search("sight|[?]", e.cue) and not hearing.HEDGE.search(f" {e.cue} ")
    }
    for at, event in enumerate(found):
        cue = "" if event.cue or event.heard or event.noise else denied.get(event.thing, "")
        if cue and (event.passing or SILENCING.search(f" {cue} ")):
            found[at] = event._replace(cue=cue)
    return found
