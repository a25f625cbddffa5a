"""Words, for all three matchers: plain spelling, inflection, and the longest known phrase."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate
from typing import Generic, NamedTuple, TypeVar

Value = TypeVar("Value")

LETTERS = str.maketrans(
    dict.fromkeys("’‘ʼ´", "'")
    | dict.fromkeys("“”„«»", '"')
    | dict.fromkeys("‐‑‒−", "-")
    | {"ø": "o", "Ø": "O", "ł": "l", "Ł": "L", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "ß": "ss"}
)
IRREGULAR = dict(
    pair.split(":")
    for pair in """men:man women:woman children:child people:person mice:mouse geese:goose oxen:ox
    teeth:tooth feet:foot knives:knife wives:wife leaves:leaf calves:calf wolves:wolf halves:half
    loaves:loaf shelves:shelf scarves:scarf hooves:hoof thieves:thief buses:bus busses:bus skis:ski
    minibuses:minibus taxis:taxi
    timpanis:timpani cacti:cactus fungi:fungus gases:gas lenses:lens viruses:virus
    octopuses:octopus tvs:tv grey:gray tyre:tire plough:plow aluminium:aluminum
    jewellery:jewelry pyjamas:pajama doughnut:donut doughnuts:donut""".split()
)
PAST = dict(
    pair.split(":")
    for pair in """sang:sing sung:sing rang:ring rung:ring spoke:speak spoken:speak blew:blow
    blown:blow broke:break broken:break flew:fly drove:drive driven:drive ran:run wept:weep
    drank:drink ate:eat eaten:eat struck:strike torn:tear tore:tear said:say fell:fall fallen:fall
    rose:rise risen:rise grew:grow grown:grow shrank:shrink shrunk:shrink won:win lost:lose
    sold:sell bought:buy froze:freeze frozen:freeze swam:swim sawn:saw using:use""".split()
)
SHORT_SYLLABLE = re.compile("[^aeiouy]*[aeiouy][^aeiouwxy]")  # "plan", which differs from "plane"


def unaccented(text: str) -> str:
    """Return text in plain letters and quotes.

    >>> unaccented("Zürich’s café")
    "Zurich's cafe"
    """
    if text.isascii():
        return text
    text = "".join(unicodedata.normalize("NFKD", letter) for letter in text.translate(LETTERS))
    return re.sub("[\u0300-\u036f\u00ad\u200b-\u200d\ufeff]", "", text)


@lru_cache(maxsize=2**14)
def singular(word: str) -> str:
    """Return a key that a noun shares with its plural, in British or American spelling.

    >>> [singular(w) for w in ("cherries", "peaches", "glass", "glasses", "bus", "colours")]
    ['cherry', 'peach', 'glass', 'glass', 'bus', 'color']
    """
    if word in IRREGULAR or len(word) < 4:
        return IRREGULAR.get(word, word)
    if word.endswith("s") and not word.endswith(("ss", "us", "is")):
        word = word[:-1]
    if word.endswith(("che", "she", "sse", "xe", "zze")) or (word.endswith("oe") and len(word) > 4):
        word = word[:-1]
    for ending, key in (("ie", "y"), ("our", "or"), ("tre", "ter")):
        if word.endswith(ending) and len(word) > len(ending) + 1:
            return word.removesuffix(ending) + key
    return word


@lru_cache(maxsize=2**14)
def stem(word: str) -> str:
    """Return a key that all the inflections of a noun or verb share.

    >>> [stem(w) for w in ("barking", "barks", "clapped", "sneezes", "sneezing", "cried", "typing")]
    ['bark', 'bark', 'clap', 'sneez', 'sneez', 'cry', 'type']
    """
    word = re.sub("rr$", "r", singular(PAST.get(word, word)))
    base = word[:-3] if word.endswith("ing") else word[:-2] if word.endswith("ed") else ""
    if re.search("[aeiouy]", base) and not word.endswith("eed"):
        if base[-1] == base[-2:-1] and base[-1] in "bdgmnprtv":
            return base[:-1]
        if SHORT_SYLLABLE.fullmatch(base):
            return base + "e"
        return re.sub("i$", "y", base) if word[-1] == "d" else base
    if word.endswith("e") and len(word) > 3 and not SHORT_SYLLABLE.fullmatch(word[:-1]):
        return word[:-1]
    return word


class Hit(NamedTuple):
    """A stretch of a text."""

    start: int
    end: int


class Phrases(Generic[Value]):
    """Finds listed phrases in normalised text, the longest first, across words that add nothing.

    >>> phrases = Phrases[str]()
    >>> phrases.add("brush teeth", "brushing", verb=True)
    >>> list(phrases.find(" he is brushing his teeth "))
    [(Hit(start=7, end=25), ['brushing'])]
    """

    def __init__(self, fillers: str = "his her their its 's") -> None:
        self.fillers = frozenset(fillers.split())
        self.entries: dict[tuple[str, ...], list[tuple[tuple[str, ...], Value]]] = {}
        self.longest: dict[str, int] = {}

    def add(self, phrase: str, value: Value, *, verb: bool = False) -> None:
        """List a phrase. A noun matches its plural; a verb matches every inflection."""
        if words := [word for word in phrase.split() if word not in self.fillers]:
            key = tuple(map(stem, words))
            self.entries.setdefault(key, []).append(
                (() if verb else tuple(map(singular, words)), value)
            )
            self.longest[key[0]] = max(len(key), self.longest.get(key[0], 0))

    def find(self, text: str) -> Iterator[tuple[Hit, list[Value]]]:
        """Yield each phrase found, with the values listed for it."""
        every = text.split(" ")
        kept = [at for at, word in enumerate(every) if word and word not in self.fillers]
        words, free = [every[at] for at in kept], 0
        stems, lengths = list(map(stem, words)), [0, *accumulate(map(len, every))]
        for at, first in enumerate(stems):
            if first not in self.longest or at < free:
                continue
            for end in range(min(at + self.longest[first], len(stems)), at, -1):
                if entries := self.entries.get(tuple(stems[at:end])):
                    nouns = tuple(map(singular, words[at:end]))
                    if values := [value for form, value in entries if form in ((), nouns)]:
                        a, b, free = kept[at], kept[end - 1], end
                        yield Hit(lengths[a] + a, lengths[b + 1] + b), values
                        break
