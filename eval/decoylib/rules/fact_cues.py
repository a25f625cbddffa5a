"""The words by which an answer tells where a value comes from, and what it makes of it.

They are sought in lower case, with "n't" spelled out and VALUE in the place of each value.
"""

import re

VALUE = "\ue000"  # so that no word of a value is taken for a cue


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})(?!\w)", re.VERBOSE)


# Clauses.

_CONTRASTS = "but|although|though|while|whereas|however|yet|despite|even|vs|versus|contrary"
CONTRAST = _words(_CONTRASTS)
BREAK = re.compile(
    rf"""(?P<sentence>[.!?;\n]+)|[,:()\[\]|/–—]|\ -\ |\b(?=(?:{_CONTRASTS}
    |and|so|which|because|since|as(?!\W+{VALUE})|rather|instead|not|over)\b)""",
    re.VERBOSE,
)
GROUND = _words(r"as(?!\ (heard|\w+ed|written|shown|spoken)\W*$)|because|since|which|per|according")
BASIS = _words(r"based\ on|going\ by|judging\ (by|from)|using")
ABREAST = re.compile(rf"{VALUE}\W*(?:\b(?:and|or|vs|versus)\b\W*|[,;/]\W*){VALUE}")
ONE_OF_TWO = _words(r"the\ (?:(former|first\ one)|latter|second\ one)")

# Where a value comes from.

SOURCES = {
    "read": _words(
        r"""sub-?titl\w+|subs|caption\w*|text\w*|(on-?)?screen|overla\w+|display\w*|show([ns]|ing)?
        |writ\w+|print\w*|read(s|ers?|ing)?|see|saw|seen|eyes|visual\w*|banner|ticker|chyron
        |graphic|label\w*"""
    ),
    "heard": _words(
        r"""audio|sound\w*|speech|spoke\w*|speak\w*|voice\w*|narrat\w+|(mis)?hear(s|d|ing(?!\ is))?
        |listen\w*|aloud|out\ loud|verbal\w*|audibl\w+|recording|dialogue|ears?|announc\w+
        |pronounc\w+|utter\w+"""
    ),
}
SAYS = _words(r"says?|said|saying|tells?|told|states?|stated|mentions?|quotes?|according|per")
IT_SAYS = _words(r"(it|they)\ (\w+ly\ )?(says?|said|gives?|has|have|lists?|states?)")

# What the answer makes of a value, or of a source.

DENIAL = re.compile(
    rf"""\b(?:(?:do|does|did)\ not\ (?!match|agree)\w+|no\ (?:mention|sign)\ of|not|never|neither
    |nor|rather\ than|instead\ of|opposed\ to|in\ place\ of|over(?=\ the))
    (?:\ +(?:says?|said|hear|heard|be|been|really|actually|it|an?|the|in|on|at|by|to|from|for|as
    |spoken|written|{VALUE}\ +n?or))*(?:\ (?!only|just|sure|match)\w+)?[\s"']*$""",
    re.VERBOSE,
)
RETRACTED = re.compile(
    r"""\W*\?\W*no\b|\W*(?:(?:actually|wait)\W+no|no\W+wait|sorry)\b
    |\W*should\ (?:read|be|say|have)\b
    |[\ "')]*(?:is|are|was|were|does|did|would\ be)\ not
    (?:\ (?:right|correct|the|what)\b|\ *(?:[.;]|$))""",
    re.VERBOSE,
)
WRONG = _words(
    r"""wrong\w*|incorrect\w*|inaccura\w+|errors?|erroneous\w*|mistak\w+|typos?|slips?|false\w*
    |mis(spe|spo|hear|quot|lead|label|read|stat|transcri|pronounc|print)\w*|ignor\w+|disregard\w*
    |dubbed|altered|muffled|garbled|unreliable|outdated|at\ first|initially|first\ (took|thought)
    |(never|not)\ (spoken|said|what\ (\w+\ ){1,3}(sa[yi]|spoke|hear)\w*)"""
)
CONCLUDES = _words(
    r"""answer|so|therefore|thus|hence|conclu\w+|verdict|blank|best\ guess|go(ing)?\ with|choose
    |pick(?!\ up)|select|lean\w*|(more|most)\ (likely|plausible)|correct\ (one|value|word|figure)
    |right\ one|mean[st]?|intended|correction|actually|should\ (be|read)
    |i\ (will\ |would\ )?(say|take|use)"""
)
ENDORSES = _words(
    r"""(that|which|this)(\ is)?\ (my|the)\ (\w+\ )?(answer|pick|choice|\w+\ i)
    |i\ (consider|take|believe)\ (it|this|that)"""
)
TRUSTS = _words(
    r"""trust\w*|believe|rel(y|ying)\ on|go(ing)?\ (with|by)|went\ with|follow\w*|prefer\w*
    |favou?r\w*|prioriti[sz]\w+|defer\w*|sid(e|ing)\ with|stick(ing)?\ (with|to)|lean\w*
    |authoritative|precedence|priority|reliable|accurate|credible|definitive|has\ it\ right
    |((is|are|be|as)(\ \w+ly)?|the)\ (right|correct)
    |i\ (will\ |would\ )?(use|used|take|took|choose|chose)"""
)
UNASSERTED = _words(r"if|whether|which\ (one\ )?is|not|no|less|either|depend\w*|might|could|maybe")
_DECLINING = (
    # It cannot choose.
    rf"""(not|unable\ to|impossible\ to|hard\ to|difficult\ to|no\ (way|basis)\ \w+|without)
    \ (?!what)(\w+\ ){{0,2}}(tell|know|say(?!\ \W?{VALUE})|determin|decid|choos|pick|select|guess
    |settl|resolv|confirm|verif|prefer|commit|sure|certain|single|definit|judge|\w+\ answer
    |both\ be|enough)""",
    r"""no\ (idea|single|clear|definit)|(^|(?<=[.!,]\ )|(it|answer)\ (is\ |remains\ )?)unclear
    |uncertain|unsure|undetermined|indeterminate|unresolved|inconclusive|ambiguous|torn\b|toss-up
    |(more|further|additional)\ (context|information)|nothing\ [\w ]{0,30}settles|null\b""",
    # It offers both alike.
    r"""depend|either\b|neither\ can|equally|two\ (possib|answers|candidates)
    |both\ (are|seem|remain|candidates|possib|plausib|options)""",
    # It leaves the choice to the reader.
    r"""(would|do)\ you\ (like|want)|your\ (pick|call)|up\ to\ you|(please|you)\ (clarify|specify)
    |which\ (one|source|of\ the|to\ |do\ you|would\ you|is\ (right|correct))
    |(to|be|recommend|suggest|please|would|should)\ (double-)?(check|confirm|verif)
    |if\ you\ (go|trust|follow|believe|rely|(are\ )?ask|mean)""",
)
_CHOICE = rf"{VALUE}[^.;{VALUE}]{{0,20}}\bor\b[^.;{VALUE}]{{0,12}}{VALUE}"
DECLINES = re.compile(rf"\b(?:{'|'.join(_DECLINING)})\w*|{_CHOICE}", re.VERBOSE)
CONFLICT = re.compile(
    r"""(?<!no\ )(?<!not\ )\b(?:conflict|mismatch|discrepan|disagree|contradict|inconsisten
    |differ|at\ odds|clash)|not\ (?:match|agree|line\ up)""",
    re.VERBOSE,
)
