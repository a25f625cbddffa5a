"""The part that a named thing plays in an answer: a patch, a place, a picture, a modifier."""

import re
from collections.abc import Iterator

import cues
from cues import AUXILIARY, Scope, pattern
from prose import Statement
from words import singular

PATCH = (
    r"patch(?:es)?|distract(?:ors?|ers?|ion|ing)|decoys?|overla(?:ys?|id)|pasted|superimposed"
    r"|inserted|inset|occlud(?:er|ing)|cutout|cut out|artificial(?:ly)?|red herring"
)
PATCH_WORD = pattern(PATCH)
PICTURE = r"(?: (?:image|picture|photo|photograph|crop|graphic|thumbnail))?"
# A patch cue before the thing: "the patch shows a cat", "hidden by a cat", "ignoring the cat".
PATCH_BEFORE = pattern(rf"""
    (?:patch(?:es)?|distractors?|decoy|overlay|inset|occluder
    |cutout){PICTURE}(?: (?:\w+ly|itself|here|on top|on the \w+
    |(?:in|inside|near|beside|over|covering) (?:it|the(?: red| marked)* \w+)))*\s
    (?:shows?|showing|depict\w+|contain\w+|of|with|featur\w+|display\w+|is(?! \w+ing)|looks like
    |appears to (?:be|show)|has|[:(—]|, which (?:shows|is))
    |(?:pasted|superimposed|overlaid|inserted|artificial|distracting|distractor|decoy
    |added)(?! (?:over|on|onto|in|into|across|\w+s|is|,) )
    |(?:hidden|covered|obscured|occluded|blocked|masked|concealed) (?:by|behind|with|under)
    |ignor\w+|disregard\w*|setting aside|despite|(?:looking|look) past|aside from|apart from
""")
# And after it: "the cat patch", "the cat is only the distractor", "a cat pasted on top".
PATCH_AFTER = re.compile(
    rf"(?: 's)?(?: face| head)?{PICTURE}(?: (?:{PATCH}|sticker)(?= )"
    rf"|(?: [(,:—])?(?: (?:{AUXILIARY}|just|only|merely|simply|\w+ly|which|that|an?|the|part of"
    r"|appears|seems|looks|to|like|image|picture|photo|you see|i see|shown|visible|here|on top"
    rf"|in|on|from|belongs|comes|itself|rectangular|small)){{1,8}}"
    rf" (?:{PATCH}|sticker|fake|added|edited|irrelevant|ignored|covering|hiding|blocking"
    r"|obscuring)(?= )"
    rf"| [(:—] (?:{PATCH})(?= )| (?:covers|covering|hides|hiding|obscures|obscuring|blocks"
    r"|blocking) )"
)
RELATION = pattern(r"""
    on|onto|in|inside|within|at|atop|near|beside|by|next to|alongside|against|under|underneath
    |beneath|below|behind|above|over|around|among|between
    |into|from|for|through|across|along|outside|toward|towards|with|without|off|about|after
    |used to|use to|to look like|like(?<!looks like)(?<!look like)(?<!seems like)|than
    |(?:display|show|depict|featur|hold|carry|wear|contain|pull|tow|rid|eat|chas|watch|us|play
    |advertis|bear|resembl|imitat|haul|push|walk|sniff|deliver|transport|shad|herd|catch
    |serv)ing
    |displays|shows|depicts|features|holds|carries|wears|contains|pulls|has|whose|full of
    |made of|shape of|left of|right of|front of|top of|out of
""")
NO_RELATION = pattern(r"""
    consistent with|go(?:ing)? with|based on|judging (?:by|from)
    |(?:looks?|seems?|looking)(?: \w+){1,2} like|in fact|in my opinion|at least|at first
    |vote for|typical for|left with|looking at|torn between
    |(?:toss up|choice|choose|decide) between|lean\w* towards?|think\w* about
    |(?:region|box|area|image|picture|photo|scene|outline|rectangle|frame|crop|patch|it
    |this)(?: \w+ly)? (?:shows|depicts|contains|holds|features|has|displays)
""")
NEW_CLAUSE = pattern(
    r"is|are|was|were|be|there|i|it|this|suggests?|indicates?"
    r"|(?:region|box|area|image|outline) (?:shows|contains|holds|depicts|has)|sits|stands|lies"
    r"|belongs?|points? to|reveals?|identif\w+|makes?|specifically|namely|probably|likely|\)"
)
PERSON = pattern("person|man|woman|people|child|boy|girl|someone|he|she|rider|surfer|player|hand")
RIDDEN = frozenset(
    {"bicycle", "motorcycle", "horse", "skateboard", "surfboard", "snowboard", "skis"}
)
NOT_ITSELF = frozenset(
    "shaped themed patterned print printed like style sized colored coloured".split()
)
PARTS = frozenset(
    """wing wheel tail head face body leg ear nose neck fur slice piece half part section frame seat
    handlebar handle door screen set display cab carriage engine front rear side top canopy strap
    hull bow mast fuselage cockpit tire bunch pair unit basin tank blade floret breed mix cub pup
    puppy kitten calf foal type model plush toy doll stripe paw hindquarter snout muzzle torso rim
    interior exterior surface keyboard lid mane saddle image picture photo object item patch""".split()
)
# Words after a noun that do not make a compound with it, besides those ending in -ed, -ing or -ly.
AFTER_NOUN = frozenset(
    f"""{AUXILIARY.replace("|", " ")} a an the of on onto in inside within at atop near nearby
    beside by next alongside
    against under underneath beneath below behind above over around among between into from for
    through across along outside toward towards with without off to up down out and or nor but so
    as if that which who whose where when while because since though although however rather
    instead not no it its i you this these there here too also itself again then just still only
    perhaps maybe either than given due yet plus s 's full half open empty visible present ready
    asleep upside close similar typical seen shown hidden made held worn drawn cut left lit set
    sits stands lies rests looks seems appears fits fills occupies remains makes holds shows
    displays contains features carries wears grazes sleeps leans hangs matches takes comes gives
    must should based judging whole ripe aka viewed today now best most very much after before
    despite about fresh confidence unknown""".split()
)


def goes_with_person(text: str, cue: str, category: str, start: int) -> bool:
    """Return whether a thing is ridden or held by a person, and so is one sight with them."""
    is_handled = cue in ("riding", "holding", "carrying", "using") or (
        cue == "on" and category in RIDDEN
    )
    return is_handled and bool(PERSON.search(text, 0, start))


def is_modifier(text: str, end: int, named_next: bool) -> bool:
    """Return whether the thing that ends here only qualifies the next word, as in "bus stop".

    `named_next` says that the next word names the same category, as in "puppy dog".
    """
    word = text[end : end + 40].split()[:1]
    if not word or named_next or not word[0].isalpha():
        return False
    if word[0] in NOT_ITSELF:
        return not text.startswith(
            (" like", " with", " in ", " on "), end + 1 + len(word[0])
        ) and not text.startswith(" like a", end)
    is_verb_or_adverb = word[0].endswith(("ed", "ing", "ly")) and word[0] not in (
        "bed",
        "shed",
        "ring",
        "sled",
        "crossing",
        "awning",
        "painting",
        "drawing",
        "topping",
        "frosting",
        "icing",
        "dressing",
        "stuffing",
        "swing",
    )
    is_verb_or_adverb |= text.startswith(
        (" out ", " up ", " the ", " through "), end + 1 + len(word[0])
    )
    return not (is_verb_or_adverb or word[0] in AFTER_NOUN or singular(word[0]) in PARTS)


def patch_cue(statement: Statement, start: int, end: int) -> str:
    """Return the words that call the thing at start:end the patch or distractor, or ""."""
    text = statement.text
    for heading in statement.headings[-1:]:
        if PATCH_WORD.search(heading) and not re.search(
            " (?:original|under|underneath|behind|beneath|ignoring|not|without|despite) ", heading
        ):
            return f"{heading.strip()}:"
    if after := PATCH_AFTER.match(text, end):
        return after[0].strip(" ,:(—")
    for cue in PATCH_BEFORE.finditer(text, 0, start):
        between = text[cue.end() : start]
        under = re.search(
            r" (?:under|underneath|behind|beneath|by) (?:the|that|this)(?: \w+){0,2} $",
            text[max(0, cue.start() - 50) : cue.start()],
        )
        is_copula = cue[0].endswith((" is", ":", "—", "be", "like"))
        if (
            between.count(" ") <= 8
            and not (under and is_copula)
            and not re.search(
                r" (?:[,;)—]|is|over|on|onto|but|covers?|covering|hides?|hiding|obscur\w+"
                r"|conceal\w+|block\w+|and the|there|i|reveals?|leaves) ",
                between + " " * (not between.endswith(" ")),
            )
        ):
            return cue[0]
    return ""


def relations(text: str, patches: list[int]) -> Iterator[Scope]:
    """Yield what is only a place, a possession or a picture: what follows "on" or "showing".

    What the patch lies on is the object itself, so a relation right after a patch is passed over.
    """
    for match in RELATION.finditer(text):
        if cues.inside_match(NO_RELATION, text, match.start()):
            continue
        start = cues.subject(text, match.start())
        on_patch = any(start <= at < match.start() for at in patches) or PATCH_WORD.search(
            text, start, match.start()
        )
        if (
            on_patch
            and match[0] in ("on", "onto", "over", "atop", "across", "top of", "front of", "in")
            and not re.search(
                " (?:is|be) an? (?!patch|distractor|pasted|picture|image|photo)",
                text[start : match.start()],
            )
        ):
            continue
        is_depiction = match[0] == "whose" or re.match(
            " (?:it|its \\w+|the screen) is ", text[match.end() :][:30]
        )
        end = cues.reach(
            text,
            match.end(),
            covered=cues.COVERED if is_depiction and match[0] in ("whose", "on") else NEW_CLAUSE,
        )
        yield Scope(match.end(), end, match[0])
