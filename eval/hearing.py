"""Which parts of a description claim to be heard: not negated, hedged, or only seen or said."""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache

import cues
from cues import AUXILIARY, Scope, pattern
from prose import Statement

HEARING = pattern(r"""
    hears?|heard|hearing|listen\w*|ears?|audibl[ey]|audio|auditory|aurally|acoustically|sonic\w*
    |sounds?|sounding|soundtrack|soundscape|noises?|noisily|loud(?:ly)?|faint(?:ly)?
""")

# Cues that cancel what follows them.
HEDGE = pattern(r"""
    possibl[ey](?! to hear)|perhaps|maybe|might|may(?! hear| notice)|probabl[ey]|likely
    |presumably|potentially|conceivably|seemingly|apparently|supposedly|arguably|allegedly
    |could(?!(?: \w+ly| also| still| even)?\s                     # but not "could clearly hear"
        (?:not|hear|be(?: \w+ly)? heard|make out|detect|pick|identify|tell))
    |(?:seem|appear)(?:s|ed)? (?:to|like|that)|it seems|suggest(?:s|ing|ive)?
    |(?:what|something|(?<!^ )that|which|almost|kind of|sort of|vaguely)
        (?: \w+)? sound(?:s|ed)? like                             # but not "it sounds like"
    |(?:a little|somewhat|something|almost|rather|vaguely|much|bit|sounding) like
    |(?<!sounds )(?<!sounded )like(?= an? )                       # it roars like a lion
    |(?<!s )(?<!sound )(?<!sounded )(?<!noise )like               # a patter like rain
    |feel free|let me know                                        # an offer of more help
    |resembl\w+|reminiscent|similar to|akin to|evo[kc]\w+|imitat\w+|mimic(?:s|king)
    |as if|as though|whether|if|either(?! way| side)
    |guess\w*|wonder\w*|suspect|assum\w+|imagine|speculat\w+|i (?:think|believe|thought|suppose)
    |unclear|uncertain|unsure|(?:hard|difficult|impossible) to (?:tell|say|know|confirm)
    |expect\w*|would(?! say| describe| call)|should|typically|usually|normally|used (?:as|in|for)
""")
QUOTING = pattern(r"""
    (?:talk|speak|sing|rap|complain|chat|ask|joke|song|story|lecture|poem|conversation|lyric)\w*\s
        about
    |about how|(?:story|myth|tale|legend|memory|memories) of|the (?:words?|phrases?)|phrases like
    |(?:say|ask|explain|mention)(?:s|ing)|said|discuss(?:es|ing)
    |(?<!clip )(?<!audio )describ(?:es|ing)|(?:talk|speak)\w* to|calls? (?:for|to)
    |(?:sign|caption|subtitle|text|title)s? read\w*
""")
SEEING = pattern(r"""
    (?:i|we|you|one|viewers?)(?: can| could| also| only| clearly| do){0,3}\s
        (?:see|saw|spot|watch|observe)
    |(?:video|footage|image|picture|scene|frame|camera|shot|screen|visual|thumbnail|photo)s?
        (?: \w+){0,2}? (?:show|depict|display|pan|zoom|focus|cut|linger|follow|reveal|portray)\w*
    |clip (?:shows|depicts)|showing|depicting|looks like|visually|visuals|onscreen
    |(?:in|from) the (?:frame|picture|image|footage|shot|photo|visuals?)
    |on(?: the)? (?:screen|camera)|(?:is|are|be) (?:seen|shown|pictured)(?= \w+ing)
    |(?:close up|picture|photo|image|shot|view|footage|poster|painting|drawing|statue|model) of
""")

# Cues that cancel their subject.
TRAILING_DOUBT = pattern(r"""
    [,(—:] (?:(?:but|though|although) )?(?:it is )?
    (?:perhaps|maybe|possibly|probably|likely|presumably|uncertain|unsure|unconfirmed|unclear
        |low confidence|not (?:sure|certain)|(?:hard|difficult) to (?:tell|say|be sure)
        |i (?:think|guess|believe|suppose)|i (?:may|might|could) be (?:wrong|mistaken)
        |i (?:can|could|am) not(?: \w+)?? (?:tell|confirm|sure|certain|say)
            (?: it| that| this| for sure)?
    )(?= [)?]| $)
""")
SEEN = pattern(rf"""
    (?:{AUXILIARY})(?: \w+ly| also| be| just){{0,3}}\s
        (?:seen|visible|shown|pictured|depicted|displayed|in (?:view|frame|sight)|on ?screen)
    |appears? (?:on|in)|(?:visible|pictured)(?= (?:in|on|behind|at|near) )
    |in the (?:frame|picture|image|shot)(?= $)|on an? (?:poster|screen|sign|painting)
    |[(:] (?:seen|visible|visual|on screen)
""")
SILENT = pattern(rf"""
    (?:{AUXILIARY}|(?:remain|stay|seem|appear|sit|stand|keep)s?|[:(—])
        (?: \w+ly| been| be| all| both| itself| also| quite){{0,3}}\s
        (?:silent|inaudible|muted?|absent|missing|unheard|soundless|removed|lacking|nowhere
        |(?:turned|switched) off)
    |\w+ly (?:absent|missing|inaudible)|(?:remain|stay|keep)s? quiet
    |silently|soundlessly|noiselessly|in silence|unplayed
    |(?:make|produce|emit|give)\w*(?: off)? no (?:\w+ )?(?:sound|noise)s?
    |without (?:making |producing )?(?:an? |any )?(?:sound|noise)
    |with no (?:audible |accompanying )?(?:sound|audio)(?! of| from)
    |[:(—] (?:none|no|false|n / a|nil|null|not)                   # Music: none
        (?: heard| detected| present| audible| at all)?(?= $| [,;)—])
""")
DENIED_VERB = pattern(rf"""
    (?:(?:{AUXILIARY}|seems?|appears?) ){{0,3}}
    (not|never|may|might|could(?! be heard)|possibly|probably|(?:seems?|appears?) to)
    (?: (?:{AUXILIARY}|\w+ly|ever|even|also|to|seems?|appears?|out|yet|in fact|at all)){{0,5}}
""")
SOUNDING_WORD = pattern(r"""
    heard|audible|present|there|detect\w*|discern\w*|pick\w* up|made out|captured|included
    |part of|involved|featured|in the (?:audio|soundtrack|mix|recording|clip)|what i hear
    |(?:mak|produc|emit|utter)\w*(?: an?| any| much| a single)? (?:sound|noise|peep|note)s?
    |sound(?:s|ed|ing)?(?! \w+)|come through|comes? across|go(?:es|ing)? off
    |(?:play|run|strum|start|occur|happen)\w*|used|in use|turned on|switched on
""")

# Cues that cancel what came before them, unless that was said to be heard.
NOTHING_HEARD = pattern(r"""
    no (?:audible |accompanying |actual )?(?:sounds?|audio)       # but there is no sound
        (?! (?:of|from an?|other|except|but|besides|apart|effects?))
    |(?:not|never)(?: \w+)?? hear                                 # but I cannot hear it
        \s(?:it|them|him|her|anything|any of (?:it|them)|a (?:thing|note))
        (?! (?:else|but|except|other|besides|\w+ly))
    |hear nothing(?! but| else| except| other)
    |(?:it|they|audio|clip|video|soundtrack|track|footage) (?:is|are|remains?|stays?)
        (?: \w+ly)? (?:silent|inaudible|muted?)
    |(?:it|they) (?:can not be heard|(?:is|are) not (?:audible|heard)|makes? no|do(?:es)? not make)
    |(?:but|though|yet)(?: \w+){0,2} (?:not (?:audible|heard)|inaudible|silent)(?= $| [,;])
    |none of (?:it|them|these|those) (?:is|are|can be) (?:audible|heard)
    |(?<!then )the only (?:audible )?(?:sound|noise|thing)s?(?: \w+){0,4}? (?:is|are)
    |(?<!then )all (?:i|you)(?: can| actually| really)? hear
    |the (?:audio|soundtrack)(?: , however ,| itself)? (?:is|contains|has) (?:just|only|nothing but)
    |(?:but|yet|however)(?: ,)? the (?:audio|soundtrack)          # but the audio is a siren
        \s(?:is|contains|consists|has|features|only)
        (?! also| not| muffled| noisy| poor| distorted| quiet| faint| low| a bit| very)
    |(?:but|yet|however)(?: ,)? (?:(?:what )?i (?:only|actually) hear|i hear only|what i hear)
""")

# Cues that cancel a thing but no noise of its: "a parked car", though it may honk.
HOLDING = pattern(r"""
    hold(?:s|ing)|carr(?:ies|ying)|wear(?:s|ing)|in front of|next to|beside
    |parked|silent|motionless|unplayed|unused
""")
LOOKS = pattern("red|orange|yellow|green|blue|purple|pink|brown|black|white|gr[ae]y|shiny|cartoon")
STILL = pattern(r"""
    (?:is |are )?(?:sit(?:s|ting)?|(?:stand|lean|hang|rest|sleep)(?:s|ing)|lies|lying
        |asleep|parked|motionless|perched|positioned|located|colou?red)
""")

# Headings that cancel what is under them.
ABSENT_HEADING = pattern(
    "not|no|absent|missing|inaudible|silent|excluded|un(?:heard|detected)|ruled out"
)
UNSURE_HEADING = pattern(r"""
    possibl[ey]|possibilities|maybe|uncertain|unsure|likely|probabl[ey]|might|may|could be
    |guess\w*|candidates?|unconfirmed|expect\w*|low confidence|tentative
""")
SEEN_HEADING = pattern(r"""
    visuals?|visually|visible|video|see|seen|sight|shown|shows
    |scene|images?|pictures?|frames?|footage|screen|camera
""")

# Words that lift a cue.
UNSEEN = pattern(rf"""
    (?:no|not|never|without|nothing)(?: (?:{AUXILIARY}|see|seeing|\w+ly)){{0,4}}\s
    (?:seen|visible|shown|see|seeing|in (?:view|frame|sight)|on (?:screen|camera))
""")
HEARD_IT = pattern(r"""
    hear (?:it|them|its|their|him|her|both)|see and hear
    |(?:and|also) (?:be )?(?:\w+ly )?(?:heard|audible|hear)(?= $| [,;]| \w+ing)
""")


@lru_cache(maxsize=1024)
def heading_cue(headings: tuple[str, ...]) -> str:
    """Return the heading that cancels what is under it. An inner "Audio" lifts an outer "Video"."""
    cue = ""
    for heading in headings:
        sure = (
            cues.NO_NEGATION.search(heading)
            or UNSEEN.search(heading)
            or re.search(" (?:but|only|just) ", heading)
        )
        if (ABSENT_HEADING.search(heading) and not sure) or UNSURE_HEADING.search(heading):
            return heading.strip()
        if HEARING.search(heading):
            cue = ""
        elif SEEN_HEADING.search(heading) and not sure:
            cue = heading.strip()
    return cue


def seen(text: str) -> Iterator[Scope]:
    """Yield what is only seen: from a seeing word to a hearing word or a turn of the sentence."""
    if HEARD_IT.search(text) and not NOTHING_HEARD.search(text):
        return

    def unheard(match: re.Match[str]) -> bool:
        return not HEARING.search(text, cues.subject(text, match.start()), match.start())

    for match in SEEING.finditer(text):
        turn = cues.BREAK.search(text, match.end() + 2)
        end = turn.start() if turn else len(text)
        if heard := HEARING.search(text, match.end(), end):
            ends_its_clause = heard[0].endswith("ly") or heard[0] in (
                "heard",
                "audible",
                "sound",
                "sounds",
                "noise",
                "noises",
            )
            denied = cues.NEGATION.search(text, max(0, heard.start() - 20), heard.start())
            end = (
                cues.subject(text, heard.start())
                if ends_its_clause and not denied
                else heard.start()
            )
        if unheard(match) or match[0].endswith(("see", "saw")):
            yield Scope(match.end(), end, match[0])
    yield from cues.backward(text, SEEN, unheard)


def negated(text: str, noises: Collection[int]) -> Iterator[Scope]:
    """Yield the scopes of negation, except that "no dog is visible" says nothing of its barking."""
    for scope in cues.negated(text):
        words = text[scope.start - len(scope.cue) - 1 : scope.end + 1]
        of_sight = (UNSEEN.search(words) or SEEN.search(words)) and not HEARING.search(words)
        if not of_sight:
            yield scope
        elif not HEARD_IT.search(text) and not any(scope.start <= at < scope.end for at in noises):
            yield scope._replace(cue=f"{scope.cue} (of sight)")


def denied_subjects(text: str, noises: Collection[int]) -> Iterator[Scope]:
    """Yield the subject of "is not barking", "cannot be heard" or "may be playing"."""

    def is_about_sound(match: re.Match[str]) -> bool:
        after = match.end() + 1
        is_verb = SOUNDING_WORD.match(text, after) or (after in noises and match[0] != match[1])
        return bool(is_verb) and not cues.inside_match(cues.NO_NEGATION, text, match.start(1))

    return cues.backward(text, DENIED_VERB, is_about_sound)


def questioned(text: str) -> Iterator[Scope]:
    for mark in re.finditer(r"\?", text):
        bracketed = text.startswith(" )", mark.end())
        start = text.rfind("(", 0, mark.start()) if bracketed else cues.subject(text, mark.start())
        yield Scope(start, mark.start(), "?")


def scopes(statement: Statement, noises: Collection[int]) -> list[Scope]:
    """Return the stretches of a statement in which a mention is no report of a sound.

    `noises` holds the positions at which a noise word starts.
    """
    text = statement.text
    if cue := heading_cue(statement.headings):
        return [Scope(0, len(text), f"{cue}:")]
    found = [
        *negated(text, noises),
        *denied_subjects(text, noises),
        *cues.backward(text, SILENT),
        *cues.forward(text, HEDGE),
        *cues.backward(text, TRAILING_DOUBT),
        *questioned(text),
        *cues.forward(text, QUOTING),
        *seen(text),
    ]
    nothing = NOTHING_HEARD.search(text)
    if nothing and not HEARING.search(
        text, 0, nothing.start()
    ):  # "A dog barks, but there is no sound."
        found.append(Scope(0, nothing.start(), nothing[0]))
    return found


def still(text: str) -> list[Scope]:
    """Return where a thing is only held, placed or coloured. That cancels no noise of its."""
    held = [
        Scope(m.end(), min(m.end() + 30, cues.reach(text, m.end())), m[0])
        for m in HOLDING.finditer(text)
    ]
    looks = [
        Scope(m.end(), m.end() + 12, m[0])
        for m in LOOKS.finditer(text)
        if not text.startswith(" noise", m.end())
    ]
    return [*held, *looks, *cues.backward(text, STILL)]
