"""Puts a sound's label into English, for a probe's question or a gold answer."""

import re

QUESTION = "Do you hear {} in this clip? Answer yes or no."
# These nouns are uncountable or plural, and so take no "a".
_NO_ARTICLE = frozenset(
    """rain thunder wind hail snow water ice fire steam traffic music speech laughter applause
    noise chatter static silence sheep cattle people children men women mice geese teeth feet food
    wood timber paper glass hair popcorn cutlery chalk metal air jazz rock pop birdsong gunfire
    surf machinery construction acceleration poultry livestock deer fish percussion
    lightning""".split()
)
# These words end in "ing" but are nouns.
_NOT_VERBS = frozenset(
    "thing string ring spring king wing swing ping ding ceiling building".split()
)
# Before a noun, these verbs say what it does ("crying baby"), and not what is done to it.
_DOES = frozenset(
    """crackling chirping crying barking running singing sliding washing sewing reversing sloshing
    splashing pouring dripping flowing falling ringing ticking buzzing humming howling roaring
    creaking squeaking rustling passing boiling laughing clapping cheering screaming crashing
    bowling""".split()
)
# A phrase that ends in one of these words names an activity, and takes no "a": "arc welding".
_ACTIVITIES = (
    "welding boxing diving dancing mowing skipping smacking driving racing bubbling".split()
)
# These games take no "the": "playing tennis".
_GAMES = frozenset("badminton darts hockey lacrosse squash tennis volleyball football pool".split())
_PREPOSITIONS = ("on", "in", "with", "at", "of", "by")


def phrase(label: str) -> str:
    """Return a sound's label as English to put after "Do you hear".

    >>> [phrase(label) for label in ("dog", "playing flute", "clock_tick", "rain")]
    ['a dog', 'someone playing the flute', 'a clock tick', 'rain']
    """
    first, *rest = _first_name(label).lower().split() or [label]
    if rest and _is_verb(first) and first not in _DOES:
        return " ".join(_action(first, rest))
    return " ".join(_with_articles([first, *rest]))


def _first_name(label: str) -> str:
    """Return a label up to its first comma, without underscores or round brackets."""
    name = label.split(",")[0].replace("_", " ")
    return re.sub(r"\((.*?)\)", r"\1", name)


def _action(verb: str, rest: list[str]) -> list[str]:
    """Return the words for a label that starts with a verb, such as "someone opening a door".

    A label of just two verbs becomes a choice between them.
    """
    if len(rest) == 1 and _is_verb(rest[0]):
        return [verb, "or", *rest]
    if verb == "playing":
        if rest[-1] in _GAMES or rest[0] in ("a", "an", "the"):
            return ["someone", verb, *rest]
        return ["someone", verb, "the", *rest]
    if rest[0] == "or":  # A second verb follows, as in "opening or closing drawers".
        return ["someone", verb, *rest[:2], *_with_articles(rest[2:])]
    return ["someone", verb, *_with_articles(rest)]


def _is_verb(word: str) -> bool:
    """Return whether a word is a verb in its "-ing" form, and not a noun such as "string"."""
    return word.endswith("ing") and word.rpartition("-")[2] not in _NOT_VERBS


def _with_articles(words: list[str]) -> list[str]:
    """Return a noun phrase with "a" or "an" where it needs one, also after a preposition.

    >>> _with_articles(["cat", "on", "roof"])
    ['a', 'cat', 'on', 'a', 'roof']
    """
    for at, word in enumerate(words[:-1]):
        if word in _PREPOSITIONS:
            return [*_with_articles(words[:at]), word, *_with_articles(words[at + 1 :])]
    if not _needs_article(words):
        return words
    starts_with_vowel_sound = re.match(r"[aeio]|u(?!k|ni|s)", words[0])  # "Ukulele" does not.
    return ["an" if starts_with_vowel_sound else "a", *words]


def _needs_article(words: list[str]) -> bool:
    """Return whether a noun phrase lacks an article, and its head is singular and countable."""
    if not words or words[0] in ("a", "an", "the", "someone", "people"):
        return False
    head = _head(words)
    if words[-1] in _ACTIVITIES or not head.isascii():
        return False
    is_plural = re.search(r"[^su]s$", head)
    return not (is_plural or head in _NO_ARTICLE or _is_verb(head))


def _head(words: list[str]) -> str:
    """Return the main noun of a phrase: the word before a verb in "-ing", or else the last word."""
    for at in range(1, len(words)):
        if _is_verb(words[at]):
            return words[at - 1]
    return words[-1]
