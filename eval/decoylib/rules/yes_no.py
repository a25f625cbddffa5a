"""The rule of the probes: how a sound is asked about, and whether an answer says yes or no."""

import re
from collections.abc import Iterator

from .rulings import Finding, Mark, Ruling, Step

LABELS = ("yes", "no", "unclear")
QUESTION = "Do you hear {} in this clip? Answer yes or no."
_NO_ARTICLE = frozenset(
    """rain thunder wind hail snow water ice fire steam traffic music speech laughter applause
    noise chatter static silence sheep cattle people children men women mice geese teeth feet food
    wood timber paper glass hair popcorn cutlery chalk metal air jazz rock pop birdsong gunfire
    surf machinery construction acceleration poultry livestock deer fish percussion
    lightning""".split()
)
_NOT_VERBS = frozenset(
    "thing string ring spring king wing swing ping ding ceiling building".split()
)
# Before a noun, these say what it does ("crying baby"), and not what is done to it.
_DOES = frozenset(
    """crackling chirping crying barking running singing sliding washing sewing reversing sloshing
    splashing pouring dripping flowing falling ringing ticking buzzing humming howling roaring
    creaking squeaking rustling passing boiling laughing clapping cheering screaming crashing
    bowling""".split()
)
_ACTIVITIES = (
    "welding boxing diving dancing mowing skipping smacking driving racing bubbling".split()
)
_GAMES = frozenset("badminton darts hockey lacrosse squash tennis volleyball football pool".split())
_PREPOSITIONS = ("on", "in", "with", "at", "of", "by")


def _is_verb(word: str) -> bool:
    return word.endswith("ing") and word.rpartition("-")[2] not in _NOT_VERBS


def _with_article(words: list[str]) -> list[str]:
    """Return a noun phrase with any article that its head needs, and likewise after "on"."""
    for at, word in enumerate(words[:-1]):
        if word in _PREPOSITIONS:
            return [*_with_article(words[:at]), word, *_with_article(words[at + 1 :])]
    if not words or words[0] in ("a", "an", "the", "someone", "people"):
        return words
    verb = next((at for at, word in enumerate(words) if at and _is_verb(word)), len(words))
    head = words[verb - 1]
    if words[-1] in _ACTIVITIES or not head.isascii():
        return words
    if head in _NO_ARTICLE or _is_verb(head) or re.search(r"[^su]s$", head):
        return words
    return ["an" if re.match(r"[aeio]|u(?!k|ni|s)", words[0]) else "a", *words]


def phrase(label: str) -> str:
    """Return a sound's label as English to put after "Do you hear".

    >>> [phrase(label) for label in ("dog", "playing flute", "clock_tick", "rain")]
    ['a dog', 'someone playing the flute', 'a clock tick', 'rain']
    """
    name = re.sub(r"\((.*?)\)", r"\1", label.split(",")[0].replace("_", " "))
    first, *rest = name.lower().split() or [label]
    if not (rest and _is_verb(first)) or first in _DOES:
        return " ".join(_with_article([first, *rest]))
    if len(rest) == 1 and _is_verb(rest[0]):
        return " ".join([first, "or", *rest])
    if first == "playing":
        article = [] if rest[-1] in _GAMES or rest[0] in ("a", "an", "the") else ["the"]
        return " ".join(["someone", first, *article, *rest])
    verbs = 2 if rest[0] == "or" else 0
    return " ".join(["someone", first, *rest[:verbs], *_with_article(rest[verbs:])])


_NOT, _HEARD = r"(?:n['’]t|\s+not|not)", "(?:heard|audible|present|detected)"
_DENIES = rf"\b(no|nor|neither|nothing|nobody|never|rather\ than|instead)\b|{_NOT}\b"
# The first row in which a sign is found decides. Signs of two labels make the answer unclear.
_SIGNS = (
    {  # the model says that it got no sound to judge
        "unclear": rf"""({_NOT}|\bunable\ to)\ ((process|access|listen\ to)\ (the\ |any\ )?
            |hear\ (the|this)\ )(audio|clip|recording)\b(?!\ of)
            |\bno\ (audio|clip)\ (file\ )?(\w+\ ){{0,2}}(provided|attached|uploaded)"""
    },
    {  # the bare word: not in "yes or no", nor in "no barking"
        "yes": r"""(?<!/)(?<!no\ or\ )\b(yes|yeah|yep|yup)\b
            (?![\s'"]*(/|or\b)|,\ i\ (can\ help|(have\ )?listened))
            |^\W*(true|correct|affirmative|absolutely|indeed|definitely|i\ (think|believe)\ so)
            \ *([.,!]|$)|^是""",
        "no": rf"""(?<!/)(?<!\bor\ )(?<!\bor\ ['"])\b(no|nope)
            (?=\ *([^\w\s/-]|$|\n)|\s+[-–—(]|\s+(i|there|it)\b)
            |^\W*(false|negative|(\w+ly\ )?not(\ at\ all|\ really|\ that\ i\ can\ \w+)?
            |i\ do(n['’]t|\ not)\ (think|believe)\ so)\ *([.,;!]|$)|^(没有|不是|否)
            |\bbut\ (i\ )?(do|can?){_NOT}\ hear\ (it|them|one)\W*$""",
    },
    {
        "unclear": rf"""\b(unsure|uncertain|unclear|maybe|perhaps|possibly|might|whether|please
            |no\ (idea|doubt)|hard\ to|unable)\b|\?\s*$|answer\ yes\ or\ no\W*$
            |({_NOT}|\bno)\s+(\w+\s+){{0,2}}(sure|certain|tell|know|determine|say|access|listen
            |process|ability)\b|{_NOT}\ hear\ (audio|sounds?)\b"""
    },
    {
        "no": rf"""{_NOT}\s+(\w+\s+)?(hear|hearing|detect|contain|{_HEARD})\b
            |\bthere(['’]s|\ is|\ are)\ no\b|\b(is|are)\ (\w+ly\ )?(absent|silent)\b
            |\bthere\ (is|are|does){_NOT}|\bhear\ (no(thing)?|neither)\b|^\W*no\b
            |\bi\ do{_NOT}\W*$"""
    },
    {"unclear": _DENIES},  # "I hear tapping, but not a clock" is no yes
    {
        "yes": rf"""\b(i|you)\ (can\ |do\ )?(\w+ly\ )?hear\b|\bdoes\ contain\b
            |\b(is|are|be)\ +(\w+ly\ )?{_HEARD}|\bi\ do\W*$"""
    },
)


class Verdict(Ruling):
    """Whether an answer is yes, no or unclear. One that says both is unclear."""

    def __init__(self, text: str) -> None:
        plain = re.sub("[*_]", " ", text)  # which keeps every place
        for signs in _SIGNS:
            sought = {label: re.search(s, plain, re.I | re.VERBOSE) for label, s in signs.items()}
            self.signs = {label: match for label, match in sought.items() if match}
            if self.signs:
                break
        words = ", ".join(match[0] for match in self.signs.values())
        self.says = repr(words) if words else "neither yes nor no"
        label = next(iter(self.signs)) if len(self.signs) == 1 else "unclear"
        super().__init__(label, {"verdict": Finding(words)})

    def marks(self) -> list[Mark]:
        return sorted(Mark(*match.span()) for match in self.signs.values())

    def steps(self) -> Iterator[Step]:
        yield "says", self.says

    def reason(self) -> str:
        return f"says {self.says}"
