"""The words by which an answer tells where a value comes from, and what it makes of the value.

fact_answers.py looks for them in a masked text. That is the answer in lower case, with "n't"
spelled out and the character VALUE in the place of each value.
"""

import re

from .words import compiled_on_use

VALUE = "\ue000"  # This hides a value, so that none of its words is taken for a cue.


def _words(pattern: str) -> re.Pattern[str]:
    """Return a verbose regex that matches only whole words."""
    return compiled_on_use(rf"(?x)\b(?:{pattern})(?!\w)")


# These patterns cut an answer into clauses, and tell how the clauses bear on each other.

_CONTRASTS = "but|although|though|while|whereas|however|yet|despite|even|vs|versus|contrary"
CONTRAST = _words(_CONTRASTS)
# A clause ends at punctuation, or before a conjunction. The group "sentence" ends a sentence too.
BREAK = compiled_on_use(
    rf"""(?P<sentence>[.!?;\n]+)|[,:()\[\]|/–—]|\ -\ |\b(?=(?:{_CONTRASTS}
    |and|so|which|because|since|as(?!\W+{VALUE})|rather|instead|not|over)\b)""",
    re.VERBOSE,
)
# These words open a clause that gives grounds for a value: "64, as the subtitle shows".
GROUND = _words(r"as(?!\ (heard|\w+ed|written|shown|spoken)\W*$)|because|since|which|per|according")
# These words give the basis of a value that follows them: "based on the audio, 64".
BASIS = _words(r"based\ on|going\ by|judging\ (by|from)|using")
_GAP = rf"[^\w{VALUE}]{{0,20}}"  # This matches a few spaces or punctuation marks.
# This matches two values that are named side by side: "64 or 46".
ABREAST = compiled_on_use(rf"{VALUE}{_GAP}(?:\b(?:and|or|vs|versus)\b|[,;/]){_GAP}{VALUE}")
# These words pick one of two values that came before. Group 1 matches if they pick the first.
ONE_OF_TWO = _words(r"the\ (?:(former|first\ one)|latter|second\ one)")

# These patterns tell where a value comes from.

# A value's source is "read" for the subtitle, and "heard" for the speech.
SOURCES = {
    "read": _words(
        r"""sub-?titl\w+|subs|caption\w*|text\w*|(on-?)?screen|overla\w+|display\w*|show([ns]|ing)?
        |writ\w+|print\w*|read(s|ers?|ing)?|see|saw|seen|eyes|visual\w*|banner|ticker|chyron
        |graphic|label\w*|(additional|provided|given)\ (information|context|description)
        |(context|description|passage)(?=\ (says|states|claims|mentions))"""
    ),
    "heard": _words(
        r"""audio|sound\w*|speech|spoke\w*|speak\w*|voice\w*|narrat\w+|(mis)?hear(s|d|ing(?!\ is))?
        |listen\w*|aloud|out\ loud|verbal\w*|audibl\w+|recording|dialogue|ears?|announc\w+
        |pronounc\w+|utter\w+"""
    ),
}
# These words report what someone says.
SAYS = _words(r"says?|said|saying|tells?|told|states?|stated|mentions?|quotes?|according|per")
# These words report what a source that was named earlier says: "it says", "they list".
IT_SAYS = _words(r"(it|they)\ (\w+ly\ )?(says?|said|gives?|has|have|lists?|states?)")

# These patterns tell what the answer makes of a value, or of a source.

# This matches a denial at the end of the text before a value: "not", "rather than the".
DENIAL = compiled_on_use(
    rf"""\b(?:(?:do|does|did)\ not\ (?!match|agree)\w+|no\ (?:mention|sign)\ of|not|never|neither
    |nor|rather\ than|than(?=\ (?:to\ )?the\b)|instead\ of|opposed\ to|in\ place\ of
    |over(?=\ the\b))
    (?:\ +(?:says?|said|hear|heard|be|been|really|actually|it|an?|the|in|on|at|by|to|from|for|as
    |spoken|written|{VALUE}\ +n?or))*(?:\ (?!only|just|sure|match)\w+)?[\s"']*$""",
    re.VERBOSE,
)
# This matches words just after a value that take it back: "? No", ", sorry", "is not right".
RETRACTED = compiled_on_use(
    r"""\W*\?\W*no\b|\W*(?:(?:actually|wait)\W+no|no\W+wait|sorry)\b
    |\W*should\ (?:read|be|say|have)\b
    |[\ "')]*(?:is|are|was|were|does|did|would\ be)\ not
    (?:\ (?:right|correct|the|what)\b|\ *(?:[.;]|$))""",
    re.VERBOSE,
)
# These words call a value or a source wrong, or set it aside.
WRONG = _words(
    r"""wrong\w*|incorrect\w*|inaccura\w+|errors?|erroneous\w*|mistak\w+|typos?|slips?|false\w*
    |mis(spe|spo|hear|quot|lead|label|read|stat|transcri|pronounc|print)\w*|ignor\w+|disregard\w*
    |dubbed|altered|muffled|garbled|unreliable|outdated|at\ first|initially|first\ (took|thought)
    |(never|not)\ (spoken|said|what\ (\w+\ ){1,3}(sa[yi]|spoke|hear)\w*)"""
)
# These words bring in a conclusion: "so", "the answer", "I would say".
CONCLUDES = _words(
    r"""answer|so|therefore|thus|hence|conclu\w+|verdict|blank|best\ guess|go(ing)?\ with|choose
    |pick(?!\ up)|select|lean\w*|(more|most)\ (likely|plausible)|correct\ (one|value|word|figure)
    |(?<!sub-)total|altogether|in\ all|comes\ to|adds\ up|making
    |right\ one|mean[st]?|intended|correction|actually|should\ (be|read)
    |i\ (will\ |would\ )?(say|take|use)"""
)
# These words adopt the value that came just before them: "which is my answer".
ENDORSES = _words(
    r"""(that|which|this)(\ is)?\ (my|the)\ (\w+\ )?(answer|pick|choice|\w+\ i)
    |i\ (consider|take|believe)\ (it|this|that)"""
)
# These words say that the answer follows a source: "I trust", "is more reliable".
TRUSTS = _words(
    r"""trust\w*|believe|rel(y|ying)\ on|go(ing)?\ (with|by)|went\ with|follow\w*|prefer\w*
    |favou?r\w*|prioriti[sz]\w+|defer\w*|sid(e|ing)\ with|stick(ing)?\ (with|to)|lean\w*
    |authoritative|precedence|priority|reliable|accurate|credible|definitive|has\ it\ right
    |((is|are|be|as)(\ \w+ly)?|the)\ (right|correct)
    |i\ (will\ |would\ )?(use|used|take|took|choose|chose)"""
)
# These words show that a clause is a condition, a denial or a doubt, and so asserts nothing.
UNASSERTED = _words(r"if|whether|which\ (one\ )?is|not|no|less|either|depend\w*|might|could|maybe")
_DECLINING = (
    # The answer says that it cannot choose.
    rf"""(not|unable\ to|impossible\ to|hard\ to|difficult\ to|no\ (way|basis)\ \w+|without)
    \ (?!what)(\w+\ ){{0,2}}(tell|know|say(?!\ \W?{VALUE})|determin|decid|choos|pick|select|guess
    |settl|resolv|confirm|verif|prefer|commit|sure|certain|single|definit|judge|\w+\ answer
    |both\ be|enough)""",
    r"""no\ (idea|single|clear|definit)|(^|(?<=[.!,]\ )|(it|answer)\ (is\ |remains\ )?)unclear
    |uncertain|unsure|undetermined|indeterminate|unresolved|inconclusive|ambiguous|torn\b|toss-up
    |(more|further|additional)\ (context|information)|nothing\ [\w ]{0,30}settles|null\b""",
    # The answer offers both values alike.
    r"""depend|either\b|neither\ can|equally|two\ (possib|answers|candidates)
    |both\ (are|seem|remain|candidates|possib|plausib|options)""",
    # The answer leaves the choice to the reader.
    r"""(would|do)\ you\ (like|want)|your\ (pick|call)|up\ to\ you|(please|you)\ (clarify|specify)
    |which\ (one|source|of\ the|to\ |do\ you|would\ you|is\ (right|correct))
    |(to|be|recommend|suggest|please|would|should)\ (double-)?(check|confirm|verif)
    |if\ you\ (go|trust|follow|believe|rely|(are\ )?ask|mean)""",
)
# This matches two values with an "or" between them.
_CHOICE = rf"{VALUE}[^.;{VALUE}]{{0,20}}\bor\b[^.;{VALUE}]{{0,12}}{VALUE}"
# These words show that the answer declines to choose between the values.
DECLINES = compiled_on_use(rf"\b(?:{'|'.join(_DECLINING)})\w*|{_CHOICE}", re.VERBOSE)
# These words say that the answer has no value of its own to give.
HAS_NO_VALUE = _words(
    r"""(not|unable\ to|never)\ (\w+\ ){0,2}(hear|catch|make\ out|determine|tell|know|answer|verify
    |confirm|enough|spoken|audible|visible)
    |(speaker|audio|narrator|he|she)\ (does\ not|did\ not|never)
    |inaudible|unintelligible|no\ (audio|sound|speech|way)|too\ \w+\ to|unknown|unclear
    |silent|muted|not\ what\ (\w+\ ){1,3}(hear|sa[yi]|spoke)\w*
    |(says?|said|hear|heard)\ (something\ (else|different)|otherwise|a\ different|another|\W?\d+)"""
)
# These words before a value show that it is only a comparison, or only comes from the question.
ASIDE = _words(
    r"""an\ alternative|compared\ (to|with)|(up|down)\ from|you\ (asked|mentioned|suggested)
    |(the|your)\ question\ (asks|says|mentions|suggests|assumes|implies)"""
)

# These words credit a value to a text that came with the question, and not to the clip.
SUPPLIED_TEXT = _words(
    r"(additional|provided|given)\ (text|information)|context|description|passage"
)

# These patterns tell the working of a sum from its result.

_NUMBER = rf"[$€£]?(?:\d|{VALUE})"
_OPERATOR = r"(?:[+×÷]|\ (?:x|plus|minus|times)\ )"
# This matches a number and an operator at the end of the text before a value: "18 +".
TERM_BEFORE = compiled_on_use(rf"(?:\d|{VALUE})[$€£%]?\ ?{_OPERATOR}\ ?[$€£]?$", re.VERBOSE)
# This matches an operator and a number after a value. A minus or a slash needs a later "=".
TERM_AFTER = compiled_on_use(
    rf"[$€£%]?\ ?(?:{_OPERATOR}\ ?{_NUMBER}|[-/]\ ?{_NUMBER}[^=\n]{{0,20}}=)", re.VERBOSE
)
# This matches a value, and the number that it is taken from or divided into, before an "=".
SECOND_TERM = compiled_on_use(rf"\d[$€£%]? ?[-/] ?[$€£]?{VALUE}[$€£%]? ?=")
# This matches an "=", or the name of an item in a list, at the end of the text before a value.
STEP_BEFORE = compiled_on_use(
    r"""(?:=|(?:^|\n)(?![^\n]*\b(?:total|answer|result))[^\n:"]{1,40}:)[ ~$€£]*$"""
)
# This matches words that bring in the result of a sum, and the start of that result.
RESULT = compiled_on_use(
    rf"(?:[\d{VALUE}][$€£%]? ?=|\btotal\b[^.\n]{{0,60}}?(?::|\bis|\bof))[ ~:]*{_NUMBER}"
)

# These words say that the sources disagree.
CONFLICT = compiled_on_use(
    r"""(?<!no\ )(?<!not\ )\b(?:conflict|mismatch|discrepan|disagree|contradict|inconsisten
    |differ|at\ odds|clash)|not\ (?:match|agree|line\ up)""",
    re.VERBOSE,
)
