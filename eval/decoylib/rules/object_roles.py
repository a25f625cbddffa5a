"""The parts that a named thing may play in an answer, other than being the object.

It may be the pasted patch, a place, a possession or a picture, or it may only qualify another noun.
"""

import re
from collections.abc import Iterator
from itertools import takewhile

from . import cue_table, cues
from .cue_table import AUXILIARY
from .cues import Scope, of_kind, pattern, word_set
from .prose import Statement
from .words import PAST, singular

PATCH_WORD = pattern(cue_table.PATCH)
_PATCH_BEFORE = of_kind("patch before")
_PATCH_AFTER = of_kind("patch after")
_COVERING = of_kind("covering")
# These words stand for the object that the question asks about.
_WHAT_IS_ASKED = pattern(r"it|what\w*|most|part|region|area|box|object|item|original|target|view")
# These words and marks end a description of the patch.
_PATCH_ENDS = pattern(r"""
    [,;)—]|is|over|on|onto|but|and the|there|i|reveals?|leaves
    |covers?|covering|hides?|hiding|obscur\w+|conceal\w+|block\w+
""")
# This matches words such as "under the small" at the end of the text before the word "patch".
_UNDER_PATCH = pattern(
    r"(?:under|underneath|behind|beneath|by) (?:the|that|this)(?: \w+){0,2}(?= $)"
)
# With one of these words, a heading that names the patch is about the object: "Under the patch:".
_NOT_THE_PATCH = pattern("original|under|underneath|behind|beneath|ignoring|not|without|despite")

_ON_TOP = ("on", "onto", "over", "atop", "across", "top of", "front of", "in")
_RELATION = of_kind("relation")
_NO_RELATION = of_kind("no relation")
_LIKENESS = of_kind("likeness")
# These words start a new clause, and so end a phrase such as "on the couch".
_NEW_CLAUSE = pattern(r"""
    is|are|was|were|be|there|i|it|this|sits|stands|lies|specifically|namely|probably|likely|\)
    |suggests?|indicates?|belongs?|points? to|reveals?|identif\w+|makes?
    |(?:region|box|area|image|outline) (?:shows|contains|holds|depicts|has)
""")
# A phrase that opens its statement also ends at a verb such as that of "on a couch crouches a cat".
_NEW_OR_INVERTED_CLAUSE = pattern(rf"{_NEW_CLAUSE.pattern}|\w+s(?= an? )")
# This matches a verb in "-s" that has an object after it. Group 1 is the verb.
_ACTS_ON = re.compile(r" (?:\w+ly )?(\w+[^s']s)(?= (?:an?|the|its|his|her|two|some|several) )")
# This matches "is a" before a word that is not the patch or a picture.
_NAMES_OBJECT = pattern("(?:is|be) an?(?! patch| distractor| pasted| picture| image| photo)")
# These relations reach past an "is": "a mug whose logo is a cat".
_DEPICTION = pattern(r"whose|on (?:it|its \w+|the screen) is")

_PERSON = pattern("person|man|woman|people|child|boy|girl|someone|he|she|rider|surfer|player|hand")
_HANDLING = ("riding", "rides", "holds", "carries", "holding", "carrying", "using")
_RIDDEN = word_set("bicycle motorcycle horse skateboard surfboard snowboard skis")
_SINGULAR_DETERMINERS = word_set("a an one the this that")
_PLURAL_DETERMINERS = word_set("two three four five several many")
# A thing's name before one of these nouns still means that thing: a "bus wheel" shows a bus.
_PARTS = word_set("""wing wheel tail head face body leg ear nose neck fur slice piece half part
    section frame seat handlebar handle door screen set display cab carriage engine front rear side
    top canopy strap hull bow mast fuselage cockpit tire bunch pair unit basin tank blade floret
    breed mix cub pup puppy kitten calf foal type model plush toy doll stripe paw hindquarter snout
    muzzle torso rim interior exterior surface keyboard lid mane image picture photo object item
    patch eye mouth foot hoof horn back coat skin hide trunk tusk feather beak whisker belly chest
    shoulder arm hand hair window windshield roof hood bumper headlight pedal spoke edge base peel
    stem outline silhouette shape""")
# These words are not nouns. They include most words in "-ed", "-ing" and "-ly", and any word that
# comes before "out", "up", "the" or "through".
_NO_NOUN = pattern(rf"""
    {AUXILIARY}|{_RELATION.pattern}|must|should|an?|the|of|to|up|down|out|next|nearby|upside|close
    |and|or|nor|but|so|as|if|that|which|who|where|when|while|because|since|though|although|however
    |rather|instead|not|no|its?|i|you|this|these|there|here|too|also|itself|again|then|just|still
    |perhaps|maybe|either|given|due|yet|plus|s|aka|today|now|best|most|very|much|before|despite
    |full|half|open|empty|visible|present|ready|asleep|similar|typical|whole|ripe|fresh|unknown
    |seen|shown|hidden|made|held|worn|drawn|cut|left|lit|confidence|sat|stood|lay|slept|took|went|came
    |overhead|outdoors|indoors|alone|away
    |(?!(?:bed|shed|sled|ring|swing|crossing|awning|painting|drawing|topping|frosting|icing
        |dressing|stuffing) )\w+(?:ed|ing|ly)
    |\w+ (?:out|up|the|through)                     # An example is "the fins poke out".
""")


def goes_with_person(text: str, cue: str, category: str, start: int) -> bool:
    """Return whether a person who is named before position `start` rides or holds the thing there.

    `cue` is the word that ties the thing to the person: "riding", or the "on" of "on a horse".
    """
    is_handled = cue in _HANDLING or (cue == "on" and category in _RIDDEN)
    return is_handled and bool(_PERSON.search(text, 0, start))


def is_modifier(text: str, start: int, end: int) -> bool:
    """Return whether the thing at text[start:end] only qualifies another thing.

    It does in "bus stop", "dog's leash" and "cat-shaped". It does not before one of its own parts
    ("bus wheel") or before a verb ("a dog runs").
    """
    if _LIKENESS.match(text, end + 1):
        return True
    next_word, *later_words = text[end + 1 :].split(" ")
    if next_word == "'s":
        return _names_a_possession(later_words[:3])
    if singular(next_word) in _PARTS or not _may_be_noun(text, end + 1):
        return False
    words_before = text[:start].split()[-4:]
    thing = text[:end].split()[-1]
    return not _is_verb(words_before, thing, next_word, later_words[0])


def _names_a_possession(words: list[str]) -> bool:
    """Return whether the words after "dog's" open with nouns, and none is a part such as "tail"."""
    nouns = list(takewhile(lambda word: _may_be_noun(f" {word} ", 1), words))
    return bool(nouns) and _PARTS.isdisjoint(map(singular, nouns))


def _may_be_noun(text: str, at: int) -> bool:
    """Return whether the word that starts at a position could be an English noun."""
    word = text[at:].partition(" ")[0]
    return word.isascii() and word.isalpha() and word not in PAST and not _NO_NOUN.match(text, at)


def _is_verb(words_before: list[str], thing: str, word: str, following: str) -> bool:
    """Return whether the `word` after a `thing` is its verb, judging by singular and plural.

    "A dog runs" and "dogs run" have verbs, but "a bus stop" and "two bus stops" do not.
    `words_before` come before the thing, and `following` comes after the word.
    """
    ends_like_plural = thing.endswith("s") and not thing.endswith(("ss", "us", "is"))
    thing_is_plural = ends_like_plural and "pair" not in words_before
    word_has_s_ending = re.search("[^su]s$", word)
    if not word_has_s_ending:
        return thing_is_plural or not _PLURAL_DETERMINERS.isdisjoint(words_before[-2:])
    if thing_is_plural or cues.HAS_VERB.search(f" {following} "):
        return False
    if not _SINGULAR_DETERMINERS.isdisjoint(words_before):
        return True
    has_complement = following in cues.DETERMINERS or _RELATION.search(f" {following} ")
    return bool(has_complement) and _PLURAL_DETERMINERS.isdisjoint(words_before)


def patch_cue(statement: Statement, start: int, end: int, *, is_last: bool) -> str:
    """Return the words that call the thing at start:end the patch or distractor, or else "".

    They may be in its heading, after it or before it. `is_last` says that the statement names no
    other thing after this one.
    """
    return (
        _patch_heading(statement)
        or _patch_cue_after(statement.text, end, is_last=is_last)
        or _patch_cue_before(statement.text, start)
    )


def _patch_heading(statement: Statement) -> str:
    """Return a statement's innermost heading if it is about the patch, as "Patch:" is, or ""."""
    if not statement.headings:
        return ""
    heading = statement.headings[-1]
    if PATCH_WORD.search(heading) and not _NOT_THE_PATCH.search(heading):
        return f"{heading.strip()}:"
    return ""


def _patch_cue_after(text: str, end: int, *, is_last: bool) -> str:
    """Return the words after a thing that make it the patch, such as "is a distractor", or "".

    A thing is also the patch if it covers the object, or if it covers something and is not the
    last thing named. So "a cat blocks the object" is about a patch, and "blocks the path" is not.
    """
    called_patch = _PATCH_AFTER.match(text, end + 1)
    if called_patch:
        return called_patch[0].strip(" ,:(—")
    covers = _COVERING.match(text, end + 1)
    if covers and (not is_last or _WHAT_IS_ASKED.search(text, covers.end())):
        return covers[0]
    return ""


def _patch_cue_before(text: str, start: int) -> str:
    """Return the words shortly before a thing that make it the patch ("patch shows"), or ""."""
    for cue in _PATCH_BEFORE.finditer(text, 0, start):
        is_copula = cue[0].endswith((" is", ":", "—", "be", "like"))
        if is_copula and _UNDER_PATCH.search(text, 0, cue.start()):
            continue  # In "under the patch is a bus", the bus is the object.
        between = text[cue.end() : start]
        if between.count(" ") <= 8 and not _PATCH_ENDS.search(between):
            return cue[0]
    return ""


def relations(text: str, patch_starts: list[int]) -> Iterator[Scope]:
    """Yield the scope after each word such as "on", "with" or "showing".

    A thing in such a scope is only a place, a possession or a picture. What the patch lies on is an
    exception, since that is the object. `patch_starts` holds where the patch's things are named.
    """
    for relation in _RELATION.finditer(text):
        at = relation.start()
        if cues.inside_match(_NO_RELATION, text, at):
            continue
        if relation[0] in _ON_TOP and _subject_is_patch(text, at, patch_starts):
            continue
        end = cues.reach(text, relation.end(), covered=_relation_stops(text, at))
        yield Scope(relation.end(), end, relation[0])


def _subject_is_patch(text: str, at: int, patch_starts: list[int]) -> bool:
    """Return whether the subject before a position is the patch, and names no object by "is a"."""
    start = cues.subject_start(text, at)
    has_patch_thing = any(start <= patch_start < at for patch_start in patch_starts)
    if not (has_patch_thing or PATCH_WORD.search(text, start, at)):
        return False
    return not _NAMES_OBJECT.search(text, start, at)


def _relation_stops(text: str, at: int) -> re.Pattern[str]:
    """Return the pattern of the words that end the scope of the relation at a position."""
    if _DEPICTION.match(text, at):
        return cues.COVERED
    opens_statement = at == 1
    return _NEW_OR_INVERTED_CLAUSE if opens_statement else _NEW_CLAUSE


def acted_on(text: str, end: int) -> Iterator[Scope]:
    """Yield the object of any verb that follows the thing ending at `end`, as a scope.

    In "a dog snatches a frisbee", that is "a frisbee". Verbs such as "is" or "suggests" have none.
    """
    verb = _ACTS_ON.match(text, end)
    if not verb:
        return
    if _NEW_CLAUSE.match(text, verb.start(1)) or cues.HAS_VERB.match(text, verb.start(1)):
        return
    yield Scope(verb.end(), cues.reach(text, verb.end()), verb[1])
