"""The part that a named thing plays in an answer: a patch, a place, a picture, a modifier."""

from collections.abc import Iterator

import cues
from cues import AUXILIARY, Scope, pattern, word_set
from prose import Statement
from words import singular

PATCH = (
    r"patch(?:es)?|distract(?:ors?|ers?|ion|ing)|decoys?|overla(?:ys?|id)|pasted|superimposed"
    r"|inserted|inset|occlud(?:er|ing)|cutout|cut out|artificial(?:ly)?|red herring"
)
PATCH_WORD = pattern(PATCH)
PICTURE = r"(?:(?:image|picture|photo|photograph|crop|graphic|thumbnail) )?"
PATCH_BEFORE = pattern(rf"""
    (?:patch(?:es)?|distractors?|decoy|overlay|inset|occluder|cutout) {PICTURE}
        (?:(?:\w+ly|itself|here|on top|on the \w+                 # the patch in the box shows a cat
            |(?:in|inside|near|beside|over|covering) (?:it|the(?: red| marked){{0,2}} \w+)) ){{0,3}}
        (?:shows?|showing|depict\w+|contain\w+|featur\w+|display\w+|of|with|has|is(?! \w+ing)
            |looks like|appears to (?:be|show)|[:(—]|, which (?:shows|is))
    |(?:pasted|superimposed|overlaid|inserted|artificial|distracting|distractor|decoy|added)
        (?! (?:over|on|onto|in|into|across|\w+s|is|,) )           # a pasted cat
    |(?:hidden|covered|obscured|occluded|blocked|masked|concealed) (?:by|behind|with|under)
    |ignor\w+|disregard\w*|setting aside|despite|(?:looking|look) past|aside from|apart from
""")
PATCH_AFTER = pattern(rf"""
    (?:'s )?(?:face |head )?{PICTURE}
    (?:(?:[(:—] )?(?:{PATCH})|sticker                             # the cat patch
        |cover(?:s|ing)|hid(?:es|ing)|obscur(?:es|ing)|block(?:s|ing)
        |(?:[(,:—] )?                                             # the cat is just a distractor
            (?:(?:{AUXILIARY}|just|\w+ly|which|that|an?|the|part of|appears|seems|looks|to|like
                |image|picture|photo|you see|i see|shown|visible|here|on top|in|on|from|belongs
                |comes|itself|rectangular|rectangle|small) ){{1,8}}
            (?:{PATCH}|sticker|fake|added|edited|irrelevant|ignored
                |covering|hiding|blocking|obscuring))
""")
PATCH_ENDS = pattern(r"""
    [,;)—]|is|over|on|onto|but|and the|there|i|reveals?|leaves
    |covers?|covering|hides?|hiding|obscur\w+|conceal\w+|block\w+
""")
UNDER_PATCH = pattern(
    r"(?:under|underneath|behind|beneath|by) (?:the|that|this)(?: \w+){0,2}(?= $)"
)
NOT_THE_PATCH = pattern("original|under|underneath|behind|beneath|ignoring|not|without|despite")

ON_TOP = ("on", "onto", "over", "atop", "across", "top of", "front of", "in")
RELATION = pattern(r"""
    on|onto|in|into|inside|within|at|atop|near|beside|by|next to|alongside|against|around|among
    |under|underneath|beneath|below|behind|above|over|between|through|across|along|outside|off
    |from|for|towards?|with|without|about|after|than|used? to|whose
    |to look like|(?<!looks )(?<!look )(?<!seems )like
    |(?:display|show|depict|featur|hold|carry|wear|contain|pull|tow|rid|eat|chas|watch|us|play
        |advertis|bear|resembl|imitat|haul|push|walk|sniff|deliver|transport|shad|herd|catch
        |serv)ing
    |displays|shows|depicts|features|holds|carries|wears|contains|pulls|has
    |(?:full|made|shape|left|right|front|top|out) of
""")
NO_RELATION = pattern(r"""
    consistent with|go(?:ing)? with|left with|based on|judging (?:by|from)|looking at
    |in fact|in my opinion|at least|at first|vote for|typical for|lean\w* towards?|think\w* about
    |(?:looks?|seems?|looking)(?: \w+){1,2} like|(?:torn|toss up|choice|choose|decide) between
    |(?:region|box|area|image|picture|photo|scene|outline|rectangle|frame|crop|patch|it|this)
        (?: \w+ly)? (?:shows|depicts|contains|holds|features|has|displays)
""")
NEW_CLAUSE = pattern(r"""
    is|are|was|were|be|there|i|it|this|sits|stands|lies|specifically|namely|probably|likely|\)
    |suggests?|indicates?|belongs?|points? to|reveals?|identif\w+|makes?
    |(?:region|box|area|image|outline) (?:shows|contains|holds|depicts|has)
""")
NAMES_OBJECT = pattern("(?:is|be) an?(?! patch| distractor| pasted| picture| image| photo)")
DEPICTION = pattern(r"whose|on (?:it|its \w+|the screen) is")  # these reach past an "is"

PERSON = pattern("person|man|woman|people|child|boy|girl|someone|he|she|rider|surfer|player|hand")
RIDDEN = word_set("bicycle motorcycle horse skateboard surfboard snowboard skis")
LIKENESS = pattern(r"""
    (?:shaped|themed|patterned|print|printed|style|sized|colou?red)(?! like| with| in | on )
    |like(?! a)
""")
# Words after a thing that leave it that thing: its parts, and words that are no nouns.
PARTS = word_set("""wing wheel tail head face body leg ear nose neck fur slice piece half part
    section frame seat handlebar handle door screen set display cab carriage engine front rear side
    top canopy strap hull bow mast fuselage cockpit tire bunch pair unit basin tank blade floret
    breed mix cub pup puppy kitten calf foal type model plush toy doll stripe paw hindquarter snout
    muzzle torso rim interior exterior surface keyboard lid mane saddle image picture photo object
    item patch""")
NO_NOUN = pattern(rf"""
    {AUXILIARY}|{RELATION.pattern}|must|should|an?|the|of|to|up|down|out|next|nearby|upside|close
    |and|or|nor|but|so|as|if|that|which|who|where|when|while|because|since|though|although|however
    |rather|instead|not|no|its?|i|you|this|these|there|here|too|also|itself|again|then|just|still
    |perhaps|maybe|either|given|due|yet|plus|s|aka|today|now|best|most|very|much|before|despite
    |full|half|open|empty|visible|present|ready|asleep|similar|typical|whole|ripe|fresh|unknown
    |seen|shown|hidden|made|held|worn|drawn|cut|left|lit|confidence
    |(?:sit|stand|lie|rest|look|seem|appear|fit|fill|occupie|remain|make|graze|sleep|lean|hang
        |matche|take|come|give)s
    |(?!(?:bed|shed|sled|ring|swing|crossing|awning|painting|drawing|topping|frosting|icing
        |dressing|stuffing) )\w+(?:ed|ing|ly)
    |\w+ (?:out|up|the|through)                                   # the fins poke out
""")


def goes_with_person(text: str, cue: str, category: str, start: int) -> bool:
    """Return whether a thing is ridden or held by a person, and so is one sight with them."""
    is_handled = cue in ("riding", "holding", "carrying", "using") or (
        cue == "on" and category in RIDDEN
    )
    return is_handled and bool(PERSON.search(text, 0, start))


def is_modifier(text: str, end: int) -> bool:
    """Return whether the thing that ends here only qualifies the next word, as in "bus stop"."""
    word = text[end + 1 :].partition(" ")[0]
    if LIKENESS.match(text, end + 1):
        return True
    return (
        word.isascii()
        and word.isalpha()
        and singular(word) not in PARTS
        and not NO_NOUN.match(text, end + 1)
    )


def patch_cue(statement: Statement, start: int, end: int) -> str:
    """Return the words that call the thing at start:end the patch or distractor, or ""."""
    text = statement.text
    for heading in statement.headings[-1:]:
        if PATCH_WORD.search(heading) and not NOT_THE_PATCH.search(heading):
            return f"{heading.strip()}:"
    if after := PATCH_AFTER.match(text, end + 1):
        return after[0].strip(" ,:(—")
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
            start = cues.subject(text, at)
            is_patch = any(start <= p < at for p in patches) or PATCH_WORD.search(text, start, at)
            if is_patch and not NAMES_OBJECT.search(text, start, at):
                continue
        stop = cues.COVERED if DEPICTION.match(text, at) else NEW_CLAUSE
        yield Scope(match.end(), cues.reach(text, match.end(), covered=stop), match[0])
