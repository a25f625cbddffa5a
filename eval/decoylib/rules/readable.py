"""Tests of whether our rules can read a text: it must be English, and must not end in a loop.

When a rule finds nothing in a text that it cannot read, that says nothing about the model's answer.
"""

import re
from collections.abc import Iterable
from functools import cache, lru_cache

from ..base.records import read_records, read_text
from ..base.releases import LEXICON
from .cues import word_set
from .layouts import JSON_KEY
from .words import stem

_LISTS_OF_THINGS = ("sounds.jsonl", "objects.jsonl")
# A word list may have a word in another form than its stem: "sneezes" for "sneez".
_ENDINGS_OF_A_STEM = ("", "e", "s", "es")
# Each of these words shows English so surely that it counts three times.
_SURELY_ENGLISH = word_set("the and it this that there with from not you what")
# These words join the parts of a name, as in "a bowl of soup".
_LINKING_WORDS = word_set("a an of on in is")
# These are the commonest words of other languages in Latin letters. Some are rare English words.
_SURELY_FOREIGN = word_set("""un una unos unas uno el la los las del de se es son hay por para
    que en y al le les une des du est et il je ce c dans avec sur pas qui aux ein eine einen einem
    einer der die das den dem ist sind ich und mit nicht von im zu um uma os da dos em com ao nao
    di che gli della si sono een het ik zijn niet och ett jag det ada yang dan saya suara ini bir
    ve bu jest nie na""")
# Before a capital, these words are part of a name, as in "Los Angeles" or "Leonardo da Vinci".
_PARTICLES = word_set("el la los las le les de del della des du da di dos der den von al en y dan")
# A word is a run of letters. The "t" of "isn't" is no word, and nor is a fraction such as "½".
_WORD = re.compile(r"(?<![\w'’])[^\W\d_]+(?<![¼-¾⅐-⅟])")
_ENGLISH_ENDING = "[a-z]{2,}(?:ing|ed|ly|ness|less|ful|ght)"
_SAMPLE_LENGTH = 300  # The share of English words is taken over this many characters.
# This matches a word in another script. A lone Greek letter is a symbol, and no word.
_OTHER_SCRIPT = r"[^\W\d_\x00-\u03ff\u1e00-\u2bff]+|[\u0370-\u03ff]{2,}"
# These words show that a quotation in their sentence is said, sung or written in the clip.
_CITING = (
    r"(?i)\b(?:say|said|sp[eo]ak|spoke|speech|talk|ask|shout|yell|whisper|repl|announc|exclaim|sing"
    r"|sung|chant|greet|narrat|voice|recit|repeat|count|lyric|word|phrase|transcri|quot|dialog|read"
    r"|text|title|subtitle|sign\b|written|named|called)"
)
_QUOTATION = r"""["“«「『][^"“”«»「」『』\n]{1,600}["”»」』]|(?<!\w)['‘][^'‘’\n]{1,600}['’](?!\w)"""
# This matches the text in other scripts that follows a colon, or a word such as "says".
_UNMARKED_QUOTATION = (
    r"(?:[:：]|\b(?:says|said|saying|reads|sings),?) ?(?=[^\W\x00-\u036f])[^a-zA-Z]+"
)
_TRANSCRIPT_IN_JSON = r'(?i)"(?:transcri|speech|spoken|lyric|quot|dialog|words|utter)\w*": ?"[^"]*"'
# This matches a word of another script that has a translation, as in "a zither (古筝)".
_TRANSLATED = r"(?<=[a-z]) ?[(（][^()（）a-zA-Z]{1,40}[)）]|[^\x00-\u036f]{1,20} ?[(（](?=[a-zA-Z])"
# This matches a tag or a key of JSON. Its name is English whatever the answer's language is.
_MARKUP = rf"</?\w{{1,20}}>|{JSON_KEY}"
# This matches a stretch of 15 to 2,000 characters that stands three times in a row.
_THRICE = r"(?s)(.{15,2000}?)\1\1"


def is_english(text: str, names: Iterable[str] = (), *, may_be_a_name: bool = False) -> bool:
    """Return whether an answer is in English, apart from any speech or writing that it quotes.

    It must have no word in another script, and over two in five of its first words must be English.
    The words of `names` count as English. With `may_be_a_name`, the whole answer may be a name, so
    it also passes with up to two unknown words, unless it opens with one such as "una".

    >>> [is_english(text) for text in ("A kazoo in Los Angeles.", "Ich höre eine Gitarre.")]
    [True, False]
    """
    name_words = set(_WORD.findall(" ".join(names).lower()))
    if _is_all_english(text, name_words, may_be_a_name):
        return True
    return _is_all_english(_without_quotations(text), name_words, may_be_a_name)


def _is_all_english(text: str, name_words: set[str], may_be_a_name: bool) -> bool:
    """Return whether a text is in English, if its quotations are counted too."""
    if _has_other_script(text, name_words):
        return False
    words = _WORD.findall(_without_markup(text)[:_SAMPLE_LENGTH])
    if may_be_a_name and _could_be_a_name(words, name_words):
        return True
    return _is_mostly_english(words, name_words)


def _without_quotations(text: str) -> str:
    """Return a text without what it quotes as said or written, and without translated words."""
    if re.search(JSON_KEY, text):
        return re.sub(_TRANSCRIPT_IN_JSON, " ", text)
    sentences = re.split(r"(?<=[a-z][.!?]) (?=[A-Z])|\n(?![\"“])", text)
    return re.sub(_TRANSLATED, " ", " ".join(map(_without_cited_words, sentences)))


def _without_cited_words(sentence: str) -> str:
    """Return a sentence without its quotations, if it has a word such as "says"."""
    if not re.search(_CITING, sentence):
        return sentence
    return re.sub(f"{_QUOTATION}|{_UNMARKED_QUOTATION}", " ", sentence)


def _without_markup(text: str) -> str:
    """Return a text without its tags and the keys of its JSON."""
    return re.sub(_MARKUP, " ", text) if "<" in text or "{" in text else text


def _has_other_script(text: str, name_words: set[str]) -> bool:
    """Return whether a text has a word in another script that may name something unread.

    A word does not count if it is one of the names, or follows an English name: "an oven 烤箱".
    """
    if text.isascii() or not re.search(_OTHER_SCRIPT, text):
        return False
    for word_before, word in re.findall(rf"(?:\b([a-z]{{1,20}}) )?({_OTHER_SCRIPT})", text.lower()):
        if word not in name_words and word_before not in _names_of_things():
            return True
    return False


def _could_be_a_name(words: list[str], name_words: set[str]) -> bool:
    """Return whether words are too few to show a language, and do not open with a foreign word."""
    if _foreign_words(words[:3]) - name_words:
        return False
    lower_case = [word for word in words if word.islower() and word not in name_words]
    doubtful = [word for word in lower_case if word not in _SURELY_ENGLISH | _LINKING_WORDS]
    return len(doubtful) < 3 or sum(not _is_listed(word) for word in doubtful) < 3


def _foreign_words(words: list[str]) -> set[str]:
    """Return those of some words that are surely foreign, and are no part of a name."""
    foreign: set[str] = set()
    if _SURELY_FOREIGN.isdisjoint(map(str.lower, words)):
        return foreign
    for word, following in zip(words, [*words[1:], ""], strict=False):
        is_in_name = word.lower() in _PARTICLES and following[:1].isupper()
        if word.lower() in _SURELY_FOREIGN and following and not is_in_name and not word.isupper():
            foreign.add(word.lower())
    return foreign


def _is_mostly_english(words: list[str], name_words: set[str]) -> bool:
    """Return whether over two in five of some words are English.

    The surest words of English and of other languages count three times. An unknown word with a
    capital is taken for a name and is not counted, unless it is the first word.
    """
    surely_foreign = _foreign_words(words) - name_words
    english = 0
    foreign = 3 * len(surely_foreign)
    for at, written in enumerate(words):
        word = written.lower()
        if word in surely_foreign:
            continue
        if word in name_words or _is_listed(word):
            english += 3 if word in _SURELY_ENGLISH else 1
        elif written.islower() or at == 0:
            foreign += 1
    return foreign == 0 or 3 * english > 2 * foreign


@lru_cache(maxsize=2**14)
def _is_listed(word: str) -> bool:
    """Return whether a word has an English ending, or is in our word lists in some inflection."""
    if word in _english_words() or re.fullmatch(_ENGLISH_ENDING, word):
        return True
    key = stem(word)
    return not _english_words().isdisjoint(key + ending for ending in _ENDINGS_OF_A_STEM)


@cache
def _english_words() -> frozenset[str]:
    """Return the words of our list of English, and those of our lists of things and units."""
    rows = [row for _, row in read_records(LEXICON / "english.jsonl")]
    common_words = " ".join(row.get("words", "") for row in rows).split()
    other_lists = " ".join(read_text(LEXICON / name) for name in (*_LISTS_OF_THINGS, "units.jsonl"))
    return frozenset([*common_words, *re.findall("[a-z]+", other_lists)])


@cache
def _names_of_things() -> frozenset[str]:
    """Return the main name of each thing in our lists of sounds and objects."""
    rows = [row for name in _LISTS_OF_THINGS for _, row in read_records(LEXICON / name)]
    return frozenset(row[key] for row in rows for key in ("thing", "category") if row.get(key))


def ends_in_loop(text: str) -> bool:
    """Return whether a text ends by saying the same thing three times, if numbers are ignored.

    >>> ends_in_loop("1. A dog barks. 2. A dog barks. 3. A dog barks. 4. A dog barks. 5. A dog b")
    True
    """
    ending = re.sub(r"\d+", "0", text[-8000:])
    backwards = ending[::-1]
    return bool(re.match(_THRICE, backwards))
