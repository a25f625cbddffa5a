"""How a sound's label is put into English, for a probe's question or a gold answer."""

import re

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
