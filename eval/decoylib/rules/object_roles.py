"""The part that a named thing plays in an answer: a patch, a place, a picture, a modifier."""

import re
from collections.abc import Iterator
from itertools import takewhile

from . import cue_table, cues
from .cue_table import AUXILIARY
from .cues import Scope, of_kind, pattern, word_set
from .prose import Statement
from .words import PAST, singular

PATCH_WORD = pattern(cue_table.PATCH)
PATCH_BEFORE, PATCH_AFTER = of_kind("patch before"), of_kind("patch after")
_COVERING = of_kind("covering")
_WHAT_IS_ASKED = pattern(r"it|what\w*|most|part|region|area|box|object|item|original|target|view")
PATCH_ENDS = pattern(r"""
    [,;)—]|is|over|on|onto|but|and the|there|i|reveals?|leaves
    |covers?|covering|hides?|hiding|obscur\w+|conceal\w+|block\w+
""")
UNDER_PATCH = pattern(
    r"(?:under|underneath|behind|beneath|by) (?:the|that|this)(?: \w+){0,2}(?= $)"
)
NOT_THE_PATCH = pattern("original|under|underneath|behind|beneath|ignoring|not|without|despite")

ON_TOP = ("on", "onto", "over", "atop", "across", "top of", "front of", "in")
RELATION, NO_RELATION, LIKENESS = of_kind("relation"), of_kind("no relation"), of_kind("likeness")
NEW_CLAUSE = pattern(r"""
    is|are|was|were|be|there|i|it|this|sits|stands|lies|specifically|namely|probably|likely|\)
    |suggests?|indicates?|belongs?|points? to|reveals?|identif\w+|makes?
    |(?:region|box|area|image|outline) (?:shows|contains|holds|depicts|has)
""")
_INVERTED = pattern(rf"{NEW_CLAUSE.pattern}|\w+s(?= an? )")  # on the couch crouches a cat
_ACTS_ON = re.compile(r" (?:\w+ly )?(\w+[^s']s)(?= (?:an?|the|its|his|her|two|some|several) )")
NAMES_OBJECT = pattern("(?:is|be) an?(?! patch| distractor| pasted| picture| image| photo)")
DEPICTION = pattern(r"whose|on (?:it|its \w+|the screen) is")  # these reach past an "is"

PERSON = pattern("person|man|woman|people|child|boy|girl|someone|he|she|rider|surfer|player|hand")
RIDDEN = word_set("bicycle motorcycle horse skateboard surfboard snowboard skis")
_ONE, _SEVERAL = word_set("a an one the this that"), word_set("two three four five several many")
# Words after a thing that leave it that thing: its parts, and words that are no nouns.
PARTS = word_set("""wing wheel tail head face body leg ear nose neck fur slice piece half part
    section frame seat handlebar handle door screen set display cab carriage engine front rear side
    top canopy strap hull bow mast fuselage cockpit tire bunch pair unit basin tank blade floret
    breed mix cub pup puppy kitten calf foal type model plush toy doll stripe paw hindquarter snout
    muzzle torso rim interior exterior surface keyboard lid mane image picture photo object item
    patch eye mouth foot hoof horn back coat skin hide trunk tusk feather beak whisker belly chest
    shoulder arm hand hair window windshield roof hood bumper headlight pedal spoke edge base peel
    stem outline silhouette shape""")
NO_NOUN = pattern(rf"""
    {AUXILIARY}|{RELATION.pattern}|must|should|an?|the|of|to|up|down|out|next|nearby|upside|close
    |and|or|nor|but|so|as|if|that|which|who|where|when|while|because|since|though|although|however
    |rather|instead|not|no|its?|i|you|this|these|there|here|too|also|itself|again|then|just|still
    |perhaps|maybe|either|given|due|yet|plus|s|aka|today|now|best|most|very|much|before|despite
    |full|half|open|empty|visible|present|ready|asleep|similar|typical|whole|ripe|fresh|unknown
    |seen|shown|hidden|made|held|worn|drawn|cut|left|lit|confidence|sat|stood|lay|slept|took|went|came
    |overhead|outdoors|indoors|alone|away
    |(?!(?:bed|shed|sled|ring|swing|crossing|awning|painting|drawing|topping|frosting|icing
        |dressing|stuffing) )\w+(?:ed|ing|ly)
    |\w+ (?:out|up|the|through)                                   # the fins poke out
""")


def goes_with_person(text: str, cue: str, category: str, start: int) -> bool:
    """Return whether a thing is ridden or held by a person, and so is one sight with them."""
    is_handled = cue in ("riding", "rides", "holds", "carries", "holding", "carrying", "using") or (
        cue == "on" and category in RIDDEN
    )
    return is_handled and bool(PERSON.search(text, 0, start))


def is_modifier(text: str, end: int, start: int = 0) -> bool:
    """Return whether the thing that ends here only qualifies another: "bus stop", "dog's leash"."""
    if LIKENESS.match(text, end + 1):
        return True
    word, *rest = text[end + 1 :].split(" ")
    if word == "'s":
        owned = list(takewhile(lambda own: _may_be_noun(f" {own} ", 1), rest[:3]))
        return bool(owned) and PARTS.isdisjoint(map(singular, owned))
    if singular(word) in PARTS or not _may_be_noun(text, end + 1):
        return False
    return not _is_verb(text[:start].split()[-4:], text[:end].split()[-1], word, rest[0])


def _may_be_noun(text: str, at: int) -> bool:
    word = text[at:].partition(" ")[0]
    return word.isascii() and word.isalpha() and word not in PAST and not NO_NOUN.match(text, at)


def _is_verb(before: list[str], thing: str, word: str, following: str) -> bool:
    """Return whether the word after a thing agrees with it as its verb does: "a dog runs"."""
    is_plural = thing.endswith("s") and not thing.endswith(("ss", "us", "is"))
    is_plural, has_s = is_plural and "pair" not in before, bool(re.search("[^su]s$", word))
    if not has_s:
        return is_plural or not _SEVERAL.isdisjoint(before[-2:])
    if is_plural or cues.HAS_VERB.search(f" {following} "):
        return False
    goes_on = following in cues.DETERMINERS or RELATION.search(f" {following} ")
    return not _ONE.isdisjoint(before) or (bool(goes_on) and _SEVERAL.isdisjoint(before))


def patch_cue(statement: Statement, start: int, end: int, is_last: bool = False) -> str:
    """Return the words that call the thing at start:end the patch or distractor, or "".

    It is a patch if it covers the object, or another category; but not if it blocks a path.
    """
    text = statement.text
    for heading in statement.headings[-1:]:
        if PATCH_WORD.search(heading) and not NOT_THE_PATCH.search(heading):
            return f"{heading.strip()}:"
    if after := PATCH_AFTER.match(text, end + 1):
        return after[0].strip(" ,:(—")
    covers = _COVERING.match(text, end + 1)
    if covers and (not is_last or _WHAT_IS_ASKED.search(text, covers.end())):
        return covers[0]
    for cue in PATCH_BEFORE.finditer(text, 0, start):
        between = text[cue.end() : start]
        is_copula = cue[0].endswith((" is", ":", "—", "be", "like"))
        if is_copula and UNDER_PATCH.search(text, 0, cue.start()):
            continue  # "under the patch is a bus"
        if between.count(" ") <= 8 and not PATCH_ENDS.search(between):
            return cue[0]
    return ""


def relations(text: str, patches: list[int]) -> Iterator[Scope]:
    """Yield what is only a place, a possession or a picture: what follows "on" or "showing".

    What a patch lies on is the object itself. `patches` holds where the patch is named.
    """
    for match in RELATION.finditer(text):
        at = match.start()
        if cues.inside_match(NO_RELATION, text, at):
            continue
        if match[0] in ON_TOP:
            start = cues.subject_start(text, at)
            is_patch = any(start <= p < at for p in patches) or PATCH_WORD.search(text, start, at)
            if is_patch and not NAMES_OBJECT.search(text, start, at):
                continue
        stop = cues.COVERED if DEPICTION.match(text, at) else _INVERTED if at == 1 else NEW_CLAUSE
        yield Scope(match.end(), cues.reach(text, match.end(), covered=stop), match[0])


def acted_on(text: str, end: int) -> Iterator[Scope]:
    """Yield the object of the verb after a thing: the frisbee of "a dog snatches a frisbee"."""
    verb = _ACTS_ON.match(text, end)
    if (
        verb
        and not NEW_CLAUSE.match(text, verb.start(1))
        and not cues.HAS_VERB.match(text, verb.start(1))
    ):
        yield Scope(verb.end(), cues.reach(text, verb.end()), verb[1])
