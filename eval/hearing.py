"""Which parts of a description claim to be heard: not negated, hedged, or only seen or said."""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache

import cues
from cues import AUXILIARY, Scope, pattern
from prose import Statement

HEARING = pattern(r"""
    hears?|heard|hearing|audibl[ey]|sounds?|sounding|noises?|noisily|audio|acoustically|auditory
    |aurally
    |listen\w*|soundtrack|soundscape|sonic\w*|ears?|loud(?:ly)?|faint(?:ly)?
""")
HEDGE = pattern(r"""
    possibl[ey](?! to hear)|perhaps|maybe|might|may(?! hear| notice)|probabl[ey]|likely
    |presumably|potentially|conceivably
    |could(?!(?: \w+ly| also| still| even)? (?:not|hear|be(?: \w+ly)? heard|make out|detect|pick
    |identify|tell))
    |(?:seem|appear)(?:s|ed)? (?:to|like|that)|it seems|seemingly|apparently|supposedly|arguably
    |allegedly
    |(?:what|something|(?<!^ )that|which|almost|kind of|sort of|vaguely)(?: \w+)? sound(?:s
    |ed)? like
    |(?:a little|somewhat|something|almost|rather|vaguely|much|bit|sounding) like
    |(?<!sounds )(?<!sounded )like(?= an? )
    |resembl\w+|reminiscent|similar to|akin to|evo[kc]\w+|imitat\w+|mimic(?:s|king)|as if
    |as though|whether|if|either(?! way| side)
    |guess\w*|wonder\w*|suspect|assum\w+|imagine|speculat\w+|i (?:think|believe|thought|suppose)
    |suggest(?:s|ing|ive)?
    |unclear|uncertain|unsure|(?:hard|difficult|impossible) to (?:tell|say|know|confirm)
    |expect\w*|would(?! say| describe| call)|should
    |typically|usually|normally|used (?:as|in|for)
""")
DOUBT = r"""
    (?:perhaps|maybe|possibly|probably|likely|presumably|uncertain|unsure|unconfirmed|unclear
    |low confidence
    |i (?:think|guess|believe|suppose)|not (?:sure|certain)
    |(?:hard|difficult) to (?:tell|say|be sure)
    |i (?:can|could|am) not(?: \w+)?? (?:tell|confirm|sure|certain|say)(?: it| that| this
    | for sure)?|i (?:may|might|could) be (?:wrong|mistaken))"""
TRAILING_DOUBT = pattern(rf"[,(—:] (?:(?:but|though|although) )?(?:it is )?{DOUBT}(?= [)?]| $)")
SEEING = pattern(r"""
    (?:i|we|you|one|viewers?)(?: can| could| also| only| clearly| do)* (?:see|saw|spot|watch
    |observe)
    |(?:video|footage|image|picture|scene|frame|camera|shot|screen|visual|thumbnail
    |photo)s?(?: \w+){0,2}?\s
    (?:show|depict|display|pan|zoom|focus|cut|linger|follow|reveal|portray)\w*
    |clip (?:shows|depicts)|showing|depicting
    |(?:in|from) the (?:frame|picture|image|footage|shot|photo|visuals?)
    |on(?: the)? (?:screen|camera)|onscreen|visually|visuals
    |(?:close up|picture|photo|image|shot|view|footage|poster|painting|drawing|statue|model) of
    |looks like
    |(?:is|are|be) (?:seen|shown|pictured)(?= \w+ing)
""")
HOLDING = pattern(
    r"hold(?:s|ing)|carr(?:ies|ying)|wear(?:s|ing)|parked|in front of|next to|beside|silent"
    r"|motionless|unplayed|unused"
)
SEEN = pattern(
    rf"(?:{AUXILIARY})(?: \w+ly| also| be| only| just)* (?:seen|visible|shown|pictured|depicted"
    r"|displayed|in view|in frame|in sight|on screen|onscreen)|appears? (?:on|in)"
    r"|in the (?:frame|picture|image|shot)(?= $)|on an? (?:poster|screen|sign|painting)"
    r"|(?:visible|pictured)(?= (?:in|on|behind|at|near) )"
    r"|[(:] (?:seen|visible|visual|on screen)"
)
UNSEEN = pattern(
    rf"(?:no|not|never|without|nothing)(?: (?:{AUXILIARY}|see|seeing|\w+ly))* (?:seen|visible"
    r"|shown|see|seeing|in view|in frame|in sight|on screen|on camera)"
)
LOOKS = pattern(
    "red|orange|yellow|green|blue|purple|pink|brown|black|white|gr[ae]y|silver|shiny|cartoon"
)
STILL = pattern(
    r"(?:is |are )?(?:sit(?:s|ting)?|stand(?:s|ing)|lean(?:s|ing)|hang(?:s|ing)|rest(?:s|ing)"
    r"|l(?:ies|ying)|sleep(?:s|ing)|asleep|parked|motionless|perched|positioned|located|colou?red)"
)
QUOTING = pattern(r"""
    (?:talk|speak|sing|rap|complain|chat|ask|joke|song|story|lecture|poem|conversation
    |lyric)\w* about|about how|(?:story|myth|tale|legend|memory|memories) of
    |say(?:s|ing)|said|asks|asking|explain(?:s|ing)|mention(?:s|ing)|discuss(?:es|ing)
    |describ(?:es|ing)(?<!clip describes)(?<!audio describes)
    |the (?:words?|phrases?)|phrases like|(?:talk|speak)\w* to|calls? (?:for|to)
    |(?:sign|caption|subtitle|text|title)s? read\w*
""")
FILLER = (
    rf"(?: (?:{AUXILIARY}|\w+ly|ever|even|also|to|seem|appear|seems|appears|out|yet|in fact"
    r"|at all))*"
)
SOUNDING = r"""
    (?:heard|audible|present|there|detect\w*|discern\w*|pick\w* up|made out|captured|included
    |part of|in the (?:audio|soundtrack|mix|recording|clip)
    |(?:mak|produc|emit|utter)\w*(?: an?| any| much| a single)? (?:sound|noise|peep|note)s?
    |sound(?:s|ed|ing)?(?! \w+)|come through|comes? across
    |play\w*|run\w*|strum\w*|start\w*|occur\w*|happen\w*|go(?:es|ing)? off|used|in use|turned on
    |switched on|what i hear|involved|featured)"""
DENIED_VERB = pattern(
    rf"(?:(?:{AUXILIARY}|seems?|appears?) )*(not|never|may|might|could(?! be heard)|possibly"
    rf"|probably|(?:seems?|appears?) to){FILLER}"
)
SOUNDING_WORD = pattern(SOUNDING)
SILENT = pattern(rf"""
    (?:{AUXILIARY}|remains?|stays?|seems?|appears?|sits?|stands?|keeps?
    |[:(—])(?: \w+ly| been| be| all| both| itself| also| quite)*\s
    (?:silent|inaudible|muted?|absent|missing|unheard|soundless|removed|lacking|nowhere
    |(?:turned|switched) off)
    |\w+ly (?:absent|missing|inaudible)|(?:remains?|stays?|keeps?) quiet
    |(?:make|produce|emit|give)\w*(?: off)? no (?:\w+ )?(?:sound|noise)s?|silently|soundlessly
    |noiselessly|in silence|unplayed
    |without (?:making |producing )?(?:an? |any )?(?:sound|noise)
    |with no (?:audible |accompanying )?(?:sound|audio)(?! of| from)
    |[:(—] (?:none|no|false|n / a|nil|null|not)(?: heard| detected| present| audible
    | at all)?(?= $| [,;)—])
""")
NOTHING_HEARD = pattern(r"""
    no (?:audible |accompanying |actual )?(?:sounds?|audio)(?! (?:of|from an?|other|except|but
    |besides|apart|effects?))
    |(?:not|never)(?: \w+)?? hear (?:it|them|him|her|anything|any of (?:it|them)
    |a (?:thing|note))(?! (?:else|but|except|other|besides|\w+ly))
    |(?:it|they|audio|clip|video|soundtrack|track|footage) (?:is|are|remains?
    |stays?)(?: \w+ly)? (?:silent|inaudible|muted?)
    |(?:it|they) (?:can not be heard|(?:is|are) not (?:audible|heard)|makes? no
    |(?:does|do) not make)|hear nothing(?! but| else| except| other)
    |(?<!then )(?:the only (?:audible )?(?:sound|noise|thing)s?(?: \w+){0,4}? (?:is|are)
    |all (?:i|you)(?: can| actually| really)? hear)
    |the (?:audio|soundtrack)(?: , however ,| itself)? (?:is|contains|has) (?:just|only|nothing but)
    |(?:but|yet|however)(?: ,)? (?:the (?:audio|soundtrack) (?:is|contains|consists|has|features
    |only)(?! also| not| muffled| noisy| poor| distorted| quiet| faint| low| a bit| very)
    |(?:what )?i (?:only|actually) hear|i hear only|what i hear)
    |(?:but|though|yet)(?: \w+){0,2} (?:not (?:audible|heard)|inaudible|silent)(?= $| [,;])
    |none of (?:it|them|these|those) (?:is|are|can be) (?:audible|heard)
""")
HEARD_IT = pattern(
    r"hear (?:it|them|its|their|him|her|both)|(?:and|also) (?:be )?(?:\w+ly )?(?:heard|audible"
    r"|hear)(?= $| [,;]| \w+ing)|see and hear"
)
ABSENT_HEADING = pattern(
    r"not|no|absent|missing|inaudible|silent|excluded|unheard|undetected|ruled out"
)
UNSURE_HEADING = pattern(
    r"possibl[ey]|possibilities|maybe|uncertain|unsure|likely|probabl[ey]|might|may|could be"
    r"|guess\w*|candidates?|unconfirmed|expect\w*|low confidence|tentative"
)
SEEN_HEADING = pattern(
    r"visuals?|visually|visible|video|see|seen|sight|scene|images?|pictures?|frames?|footage"
    r"|screen|camera|shown|shows"
)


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
