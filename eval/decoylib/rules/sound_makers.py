"""Decides which thing in a statement makes a noise, and whether a noise is a figure of speech."""

import re

from . import sound_signs
from .cues import of_kind, pattern
from .narration import QUOTATION
from .sound_lexicon import Lexicon
from .sound_signs import Mention, is_a, is_noise_of_kind

_AS_TIMBRE = of_kind("as timbre")
_AS_QUALITY = of_kind("as quality")
_AS_MANNER = of_kind("as manner")
# These words may stand between a thing and a noise that is plainly its own: "a dog keeps barking".
_THING_THEN_NOISE = re.compile(
    r"(?: (?:'s|is|are|was|were|keeps?|starts?|begins?|to|can|be|heard|\w+ly|that|which|being|not"
    r"|does|do|also|still|now|then|lets? out|makes?|making|gives?|an?(?: \w+)?|sounds? its"
    r"|blows? its)){0,6} "
)
# These words may stand between a noise and the thing that makes it: "the bark of a dog".
_NOISE_THEN_THING = re.compile(
    r"(?: and \w+)?(?: sounds?| noises?)? (?:of|from|by|between)"
    r"(?: (?:an?|the|some)(?: \w+){0,2}?| \w+)? "
)
# These words may stand between a noise and the thing that it is made on: "a knock at the door".
_NOISE_ON_THING = re.compile(r" (?:(?:\w+ ){0,3}(?:on|at) )?(?:an?|the|some|his|her) (?:\w+ ){0,2}")
# This matches a subject such as "a small lock" at the end of the text before a verb.
_OTHER_SUBJECT = pattern(r"""
    (?:an?|'s)(?! few| couple| dozen| series)(?: (?!and |then |that |which |it |of )\w+){1,3}(?= $)
""")
# These words bring in a new subject, so a noise after them is not made by the thing before them.
_NEW_SUBJECT = pattern(
    "(?:and|,|then|but) (?:an?|the(?! other (?:one|is) )|some)|someone|followed by|while|as|there|;"
)
# These words join two things that make one noise: "a man and a woman talk".
_PARTNER = re.compile(r" (?:and|or)(?: an?| the| another)?(?: \w+)?? ")
# These words bring in a thing that takes over a noise: "a woman talks, followed by a man".
_SUCCESSOR = re.compile(
    r"(?: \w+)?(?: ,)? (?:followed by|(?:and )?then|and so does|as does|with)"
    r" (?:an?|another)(?: \w+)?? "
)
# This matches the end of a word such as "asks" or "to ask" that is used as a verb, or a quotation.
_IS_VERB = re.compile(rf"(?:s|ing|ed|{QUOTATION}|that|out|a \w+| to \w+) $")
_MAX_EARLIER_THINGS = 8  # Only this many things before a noise are considered as its maker.


def maker_of(
    text: str, noise: Mention, things: list[Mention], lexicon: Lexicon, *, narrates: bool
) -> Mention | None:
    """Return the thing that makes a noise in a statement, or None if no thing there does.

    A description that `narrates` the picture puts many words between a person and their voice. So
    there a voice goes to its speaker, unless a thing other than music stands right beside it.
    """
    maker = _nearest_maker(text, noise, things, lexicon)
    if not narrates or not is_noise_of_kind(noise, "voice", lexicon):
        return maker
    if maker and _adjoins(text, maker, noise) and not is_a(maker, {"music"}, lexicon):
        return maker
    if noise.noises == ["telling"] and not _IS_VERB.search(text, 0, noise.end + 1):
        return None  # A word such as "comment" has a speaker only where it is a verb.
    return sound_signs.speaker(text, noise, things, lexicon) or maker


def _nearest_maker(
    text: str, noise: Mention, things: list[Mention], lexicon: Lexicon
) -> Mention | None:
    """Return the thing beside a noise that makes it, or else a farther thing that is known to.

    A noise that the lexicon says needs a thing beside it never gets a farther maker.
    """
    before = [thing for thing in reversed(things) if thing.end < noise.start][:_MAX_EARLIER_THINGS]
    after = [thing for thing in things if thing.start > noise.end][:1]
    maker = _adjoining_maker(text, noise, before[:1] + after, lexicon)
    if maker or all(lexicon.noise(name).get("needs_thing") for name in noise.noises):
        return maker
    for thing in after + before:
        if _can_make(thing, noise, lexicon) and _is_linked(text, thing, noise, lexicon):
            return thing
    return None


def _adjoining_maker(
    text: str, noise: Mention, neighbours: list[Mention], lexicon: Lexicon
) -> Mention | None:
    """Return the neighbour that the wording ties to a noise, preferring one known to make it."""
    adjoining = [thing for thing in neighbours if _adjoins(text, thing, noise)]
    for thing in adjoining:
        if _can_make(thing, noise, lexicon):
            return thing
    for thing in adjoining:
        if _may_be_unlisted_maker(thing, noise, lexicon):
            return thing
    return None


def _can_make(thing: Mention, noise: Mention, lexicon: Lexicon) -> bool:
    """Return whether the lexicon lists a noise as one that a thing makes."""
    return any(lexicon.makes(name).intersection(noise.noises) for name in thing.things)


def _may_be_unlisted_maker(thing: Mention, noise: Mention, lexicon: Lexicon) -> bool:
    """Return whether a thing beside a noise is its maker, although the lexicon does not say so.

    A thing after a device such as "siren" is not, since the device is a noun. A person is the maker
    only of an animal's noise: a man who barks is no dog, but a man who types works a keyboard.
    """
    if thing.start > noise.start and is_device(noise, lexicon):
        return False
    return not is_a(thing, {"person"}, lexicon) or _is_animal_noise(noise, lexicon)


def _is_linked(text: str, thing: Mention, noise: Mention, lexicon: Lexicon) -> bool:
    """Return whether the words between a noise and a farther thing allow the thing to make it.

    A later thing must be what the noise is made on ("a knock at the door"), and not a person. An
    earlier thing must be a vehicle, or have no new subject between it and the noise.
    """
    if thing.start > noise.start:
        is_made_on_it = _NOISE_ON_THING.fullmatch(text, noise.end, thing.start)
        return bool(is_made_on_it) and not is_a(thing, {"person"}, lexicon)
    if is_a(thing, {"vehicle"}, lexicon):
        return True
    return not _NEW_SUBJECT.search(text, thing.end, noise.start)


def _adjoins(text: str, thing: Mention, noise: Mention) -> bool:
    """Return whether the wording ties a thing to a noise.

    It does in "a dog is barking", "a barking dog" and "the bark of a dog".
    """
    if thing.start < noise.start:
        return bool(_THING_THEN_NOISE.fullmatch(text, thing.end, noise.start))
    is_adjective = thing.start == noise.end + 1 and text[noise.end - 1] != "s"
    return is_adjective or bool(_NOISE_THEN_THING.fullmatch(text, noise.end, thing.start))


def _is_animal_noise(noise: Mention, lexicon: Lexicon) -> bool:
    """Return whether an animal is among the usual makers of a noise."""
    for name in noise.noises:
        usual_makers = lexicon.noise(name).get("usually", ())
        if any("animal" in lexicon.kinds("thing", maker) for maker in usual_makers):
            return True
    return False


def is_device(mention: Mention, lexicon: Lexicon) -> bool:
    """Return whether a mention names a noise that is also an apparatus, or a kind of such a noise.

    A siren and an engine are devices.
    """
    for name in mention.noises:
        if any(lexicon.noise(kind).get("device") for kind in lexicon.kinds("noise", name)):
            return True
    return False


def shares_noise(text: str, other: Mention, maker: Mention, noise: Mention) -> bool:
    """Return whether the wording says that another thing makes the same noise as its maker.

    It does in "a man and a woman talk", and in "a woman talks, followed by a man". A thing that
    comes after the maker must have no verb of its own.
    """
    if other.start < maker.start:
        return bool(_PARTNER.fullmatch(text, other.end, maker.start))
    has_no_verb = re.match(r" (?:$|[,;]|(?:and|in|with|at) )", text[other.end :])
    if not has_no_verb:
        return False
    if noise.start < maker.start:
        return bool(_PARTNER.fullmatch(text, maker.end, other.start))
    return bool(_SUCCESSOR.fullmatch(text, noise.end, other.start))


def is_figurative(text: str, noise: Mention, mentions: list[Mention], lexicon: Lexicon) -> bool:
    """Return whether a noise that has no known maker is only a figure of speech.

    It is if it describes a device ("an engine coughs") or another sound ("with a throaty growl"),
    or if it is an animal's noise that an unlisted thing makes ("a lock chirps").
    """
    return (
        _describes_device(text, noise, mentions, lexicon)
        or _describes_other_sound(text, noise, mentions, lexicon)
        or _is_borrowed_from_animal(text, noise, lexicon)
    )


def _describes_device(text: str, noise: Mention, mentions: list[Mention], lexicon: Lexicon) -> bool:
    """Return whether a noise only tells how a device among the mentions sounds.

    It does in "an engine coughs" and in "the engine revs, snarling and barking".
    """
    if is_device(noise, lexicon):
        return False
    devices = (mention for mention in mentions if is_device(mention, lexicon))
    return any(
        _adjoins(text, device, noise) or _is_manner_of(text, device, noise) for device in devices
    )


def _is_manner_of(text: str, verb: Mention, noise: Mention) -> bool:
    """Return whether a noise tells the manner of an earlier verb in "-s": "it revs, snarling"."""
    if verb.end >= noise.start or text[verb.end - 1] != "s":
        return False
    manner = _AS_MANNER.match(text, verb.end + 1)
    return manner is not None and noise.start <= manner.end() + 1


def _describes_other_sound(
    text: str, noise: Mention, mentions: list[Mention], lexicon: Lexicon
) -> bool:
    """Return whether a noise is the timbre or quality of another sound: "three sobbing notes".

    Only a noise that the lexicon calls figurative can be. A timbre must follow the first mention.
    """
    if not any(lexicon.noise(name).get("figurative") for name in noise.noises):
        return False
    masked = f"{text[: noise.start]}# {text[noise.end + 1 :]}"
    return bool(_AS_TIMBRE.search(masked, mentions[0].end) or _AS_QUALITY.match(text, noise.start))


def _is_borrowed_from_animal(text: str, noise: Mention, lexicon: Lexicon) -> bool:
    """Return whether an animal's noise is the verb of some other subject: "a lock chirps"."""
    is_verb = text[noise.end - 1] == "s" and _OTHER_SUBJECT.search(text, 0, noise.start)
    return bool(is_verb) and _is_animal_noise(noise, lexicon)
