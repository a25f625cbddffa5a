"""Tools for words that all matchers share: plain spelling, inflection, and finders of phrases."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import Generic, NamedTuple, TypeVar, cast

Meaning = TypeVar("Meaning")

# These quotes, hyphens and letters have plain forms that Unicode's decomposition does not give.
_PLAIN_FORMS = str.maketrans(
    dict.fromkeys("’‘ʼ´", "'")
    | dict.fromkeys("“”„«»", '"')
    | dict.fromkeys("‐‑‒−", "-")
    | {"ø": "o", "Ø": "O", "ł": "l", "Ł": "L", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "ß": "ss"}
)
# Each pair is an irregular plural or a variant spelling, and the word that it stands for.
_IRREGULAR = dict(
    pair.split(":")
    for pair in """men:man women:woman children:child people:person mice:mouse geese:goose oxen:ox
    teeth:tooth feet:foot knives:knife wives:wife leaves:leaf calves:calf wolves:wolf halves:half
    loaves:loaf shelves:shelf scarves:scarf hooves:hoof thieves:thief buses:bus busses:bus skis:ski
    minibuses:minibus taxis:taxi menus:menu emus:emu tutus:tutu quizzes:quiz lens:lens
    canvas:canvas canvases:canvas atlas:atlas atlases:atlas thermos:thermos thermoses:thermos
    timpanis:timpani cacti:cactus fungi:fungus gases:gas lenses:lens viruses:virus
    octopuses:octopus tvs:tv grey:gray tyre:tire plough:plow aluminium:aluminum
    jewellery:jewelry pyjamas:pajama doughnut:donut doughnuts:donut""".split()
)
# Each pair is an irregular form of a verb, and the verb.
PAST = dict(
    pair.split(":")
    for pair in """sang:sing sung:sing rang:ring rung:ring spoke:speak spoken:speak blew:blow
    blown:blow broke:break broken:break flew:fly drove:drive driven:drive ran:run wept:weep
    drank:drink ate:eat eaten:eat struck:strike torn:tear tore:tear said:say fell:fall fallen:fall
    rose:rise risen:rise grew:grow grown:grow shrank:shrink shrunk:shrink won:win lost:lose
    sold:sell bought:buy froze:freeze frozen:freeze swam:swim sawn:saw using:use""".split()
)
# This matches one syllable that ends in a single vowel and a single consonant, such as "plan".
# A final "e" makes another word of such a syllable ("plane"), so a stem must keep that "e".
_SHORT_SYLLABLE = re.compile("[^aeiouy]*[aeiouy][^aeiouwxy]")


class _CompiledOnUse:
    """Stands for a compiled regex, and compiles it when one of its methods is first used."""

    def __init__(self, regex: str, flags: int) -> None:
        self.pattern = regex
        self._flags = flags

    def __getattr__(self, name: str) -> object:
        """Return a method of the compiled regex, such as `search`, and keep it for next time."""
        method = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, method)
        return method


def compiled_on_use(regex: str, flags: int = 0) -> re.Pattern[str]:
    """Return a regex that is compiled on first use, since a run needs only some of ours."""
    return cast(re.Pattern[str], _CompiledOnUse(regex, flags))


def unaccented(text: str) -> str:
    """Return a text in plain letters and quotes, without accents or invisible characters.

    >>> unaccented("Zürich’s café")
    "Zurich's cafe"
    """
    if text.isascii():
        return text
    text = text.translate(_PLAIN_FORMS)
    decomposed = "".join(unicodedata.normalize("NFKD", letter) for letter in text)
    return re.sub("[\u0300-\u036f\u00ad\u200b-\u200d\ufeff]", "", decomposed)


@lru_cache(maxsize=2**14)
def singular(word: str) -> str:
    """Return a key that a noun shares with its plural, in British or American spelling.

    >>> [singular(word) for word in ("cherries", "peaches", "glass", "glasses", "bus", "colours")]
    ['cherry', 'peach', 'glass', 'glass', 'bus', 'color']
    """
    if word in _IRREGULAR:
        return _IRREGULAR[word]
    if len(word) < 4:
        return word
    word = _without_plural_ending(word)
    word = _IRREGULAR.get(word, word)  # This gives "tyres" the spelling of "tire".
    for ending, replacement in (("ie", "y"), ("our", "or"), ("tre", "ter")):
        if word.endswith(ending) and len(word) > len(ending) + 1:
            return word.removesuffix(ending) + replacement
    return word


def _without_plural_ending(word: str) -> str:
    """Return a word without a plural "s", and without the "e" of "peaches" or "tomatoes"."""
    if word.endswith("s") and not word.endswith(("ss", "us", "is")):
        word = word[:-1]
    if word.endswith(("che", "she", "sse", "xe", "zze")):
        return word[:-1]
    if word.endswith("oe") and len(word) > 4:
        return word[:-1]
    return word


@lru_cache(maxsize=2**14)
def stem(word: str) -> str:
    """Return a key that all the inflections of a noun or verb share.

    >>> [stem(word) for word in "barking barks clapped sneezes sneezing cried typing".split()]
    ['bark', 'bark', 'clap', 'sneez', 'sneez', 'cry', 'type']
    """
    word = singular(PAST.get(word, word))
    if word.endswith("rr"):  # "Purr" must get the same stem as "purring".
        word = word[:-1]
    base = _before_verb_ending(word)
    has_vowel = re.search("[aeiouy]", base)
    if has_vowel and not word.endswith("eed"):
        return _respelled(base, is_past=word.endswith("ed"))
    if word.endswith("e") and len(word) > 3 and not _SHORT_SYLLABLE.fullmatch(word[:-1]):
        return word[:-1]
    return word


def _before_verb_ending(word: str) -> str:
    """Return the letters before a word's final "ing" or "ed", or "" if it has neither ending."""
    if word.endswith("ing"):
        return word[:-3]
    if word.endswith("ed"):
        return word[:-2]
    return ""


def _respelled(base: str, *, is_past: bool) -> str:
    """Undo the change of spelling that adding "ing" or "ed" made to the base of a verb.

    >>> [_respelled(base, is_past=True) for base in ("clapp", "typ", "cri", "bark")]
    ['clap', 'type', 'cry', 'bark']
    """
    is_doubled = base[-1] == base[-2:-1]
    if is_doubled and base[-1] in "bdgmnprtv":
        return base[:-1]
    if _SHORT_SYLLABLE.fullmatch(base):
        return base + "e"
    if is_past:
        return re.sub("i$", "y", base)
    return base


class Hit(NamedTuple):
    """The stretch of a text at which a phrase or a word stands."""

    start: int
    end: int


class Phrases(Generic[Meaning]):
    """A list of phrases with their meanings, which can be looked for in a normalised text.

    The longest phrase wins. Filler words, such as "his", are skipped in phrases and texts alike.

    >>> phrases = Phrases[str]()
    >>> phrases.add("brush teeth", "brushing", verb=True)
    >>> list(phrases.find(" he is brushing his teeth "))
    [(Hit(start=7, end=25), ['brushing'])]
    """

    def __init__(self, fillers: str = "his her their its 's") -> None:
        self.fillers = frozenset(fillers.split())
        # A phrase is filed under its stems, as its nouns and its meaning. A verb has no nouns.
        self.by_stems: dict[tuple[str, ...], list[tuple[tuple[str, ...], Meaning]]] = {}
        # This holds the number of words in the longest phrase that starts with each stem.
        self.longest: dict[str, int] = {}

    def add(self, phrase: str, meaning: Meaning, *, verb: bool = False) -> None:
        """List a phrase. A noun also matches its plural, and a verb matches every inflection."""
        words = [word for word in phrase.split() if word not in self.fillers]
        if not words:
            return
        stems = tuple(map(stem, words))
        nouns = () if verb else tuple(map(singular, words))
        self.by_stems.setdefault(stems, []).append((nouns, meaning))
        self.longest[stems[0]] = max(len(stems), self.longest.get(stems[0], 0))

    def find(self, text: str) -> Iterator[tuple[Hit, list[Meaning]]]:
        """Yield where each listed phrase stands in a text, with its meanings. None overlap."""
        words, starts = self._words_and_starts(text)
        stems = list(map(stem, words))
        previous_end = 0
        for first, first_stem in enumerate(stems):
            if first_stem not in self.longest or first < previous_end:
                continue
            meanings, end = self._longest_phrase(words, stems, first)
            if meanings:
                previous_end = end
                last = end - 1
                yield Hit(starts[first], starts[last] + len(words[last])), meanings

    def _words_and_starts(self, text: str) -> tuple[list[str], list[int]]:
        """Return the words of a text that are not fillers, and the position where each starts."""
        words = []
        starts = []
        start = 0
        for word in text.split(" "):
            if word and word not in self.fillers:
                words.append(word)
                starts.append(start)
            start += len(word) + 1
        return words, starts

    def _longest_phrase(
        self, words: list[str], stems: list[str], first: int
    ) -> tuple[list[Meaning], int]:
        """Return the meanings of the longest listed phrase that starts at word number `first`.

        The number of the word after the phrase comes second. With no phrase there are no meanings.
        """
        farthest_end = min(first + self.longest[stems[first]], len(stems))
        for end in range(farthest_end, first, -1):
            entries = self.by_stems.get(tuple(stems[first:end]))
            if not entries:
                continue
            singulars = tuple(map(singular, words[first:end]))
            meanings = [meaning for nouns, meaning in entries if not nouns or nouns == singulars]
            if meanings:
                return meanings, end
        return [], first
