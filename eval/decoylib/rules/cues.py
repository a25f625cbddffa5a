"""Works out how far a cue reaches in a statement.

A cue is a word or phrase that bears on a mention, as "no" cancels the dog of "no dog". The cues are
listed in cue_table.py, and statements are made by prose.py. The stretch of a statement that a cue
governs is its scope. A joint is the comma, "and", "or", "nor" or slash between items of a list.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from . import cue_table
from .cue_table import AUXILIARY
from .words import compiled_on_use


class Scope(NamedTuple):
    """A stretch of a statement, and the cue that cancels what is mentioned in it."""

    start: int
    end: int
    cue: str


@cache
def pattern(alternatives: str) -> re.Pattern[str]:
    """Return a regex that matches only whole words of a statement, between two spaces.

    Line breaks, indentation and "# comments" in the regex are for the reader, and are removed.
    """
    if "\n" in alternatives:
        alternatives = re.sub(r"(\s+# .*)?\n\s*", "", alternatives)
    return compiled_on_use(f"(?<= )(?:{alternatives})(?= )")


def of_kind(kind: str) -> re.Pattern[str]:
    """Return one regex for all the cues of a kind in the cue table. With none, it never matches."""
    regexes = [cue.regex for cue in cue_table.CUES if cue.kind == kind]
    return pattern("|".join(regexes) or "(?!)")


def word_set(words: str) -> frozenset[str]:
    """Return the set of the words in a string, which white space separates."""
    return frozenset(words.split())


HAS_VERB = pattern(AUXILIARY)
DETERMINERS = word_set("a an the some this that these those his her its their several two")
_PRONOUNS = word_set("i you we he she it they there someone somebody all what everything")
# After a joint, these words open a new clause or phrase, and not another item of the list.
_CLAUSE_OPENERS = _PRONOUNS | word_set("with in at on from leaving making giving which where")
ADJECTIVES = word_set("""thin high low loud soft faint deep sharp long short quiet small large big
    brief steady distant clear pitched rhythmic gentle slow fast heavy old""")
_JOINT = pattern(r", and|, or|, nor|,|and|or|nor|/")
# These words and marks turn the sentence to something new, so no cue reaches across them.
BREAK = pattern(r"""
    but|however|although|(?<! as )though|yet|whereas|despite|instead(?! of)|rather(?! than)|[;—:]
    |while|whilst|until|when|then|(?<!be )followed by|before|after|because|since|so|due to|given
    |(?<!such )(?<!well )as(?! if| though| well| an? )
    |except|other than|besides|beyond|apart from|aside from|save for|(?<!not )(?:only|just)
""")
# A scope also ends at a closing bracket, or at a word such as the "over" of "no music over rain".
COVERED = pattern(r"over|above|beneath|underneath|under|amid|amidst|behind|\)")
NEGATION = of_kind("negation")
NO_NEGATION = of_kind("no negation")


def reach(text: str, start: int, *, covered: re.Pattern[str] = COVERED) -> int:
    """Return the position at which the scope of a cue stops, given that the cue ends at `start`.

    The scope runs on through a list. It stops where a new clause begins, at a turn of the sentence
    such as "but", at a match of `covered`, or else at the end of the text.

    >>> text = " no music , speech or barking , and a dog howls "
    >>> text[3 : reach(text, 3)]
    ' music , speech or barking '
    """
    stops = (BREAK.search(text, start), covered.search(text, start))
    end = min((stop.start() for stop in stops if stop), default=len(text))
    return _list_end(text, start, end)


def _list_end(text: str, start: int, end: int) -> int:
    """Return the position of the first joint in text[start:end] that ends a list, or else `end`.

    A joint ends the list if a new clause follows it, or if it is a comma and the only joint.
    """
    joints = _list_joints(text, start, end)
    if not joints:
        return end
    first_item = text[start : joints[0].start()]
    item_ends = [*(joint.start() for joint in joints[1:]), end]
    last_or = max((at for at, joint in enumerate(joints) if _is_or(joint)), default=-1)
    for at, joint in enumerate(joints):
        item = text[joint.end() : item_ends[at]]
        if _is_or(joint) or _is_surely_an_item(item, or_follows=at < last_or):
            continue
        is_lone_comma = joint[0] == "," and len(joints) == 1
        follows_lone_item = at == 0 and joint[0] == ", and"
        if is_lone_comma or _is_new_clause(item, first_item, follows_lone_item):
            return joint.start()
    return end


def _list_joints(text: str, start: int, end: int) -> list[re.Match[str]]:
    """Return the commas and conjunctions in text[start:end], except commas between adjectives."""
    return [joint for joint in _JOINT.finditer(text, start, end) if not _joins_adjectives(joint)]


def _joins_adjectives(joint: re.Match[str]) -> bool:
    """Return whether a joint is a comma between adjectives, as in "a thin, high sound"."""
    if joint[0] != ",":
        return False
    word_before = joint.string[: joint.start()].split()[-1:]
    word_after = joint.string[joint.end() :].split()[:1]
    if ADJECTIVES.isdisjoint(word_before):
        return False
    return _CLAUSE_OPENERS.isdisjoint(word_after) and DETERMINERS.isdisjoint(word_after)


def _is_or(joint: re.Match[str]) -> bool:
    """Return whether a joint of a list is "or", "nor" or a slash."""
    return joint[0].endswith(("or", "/"))


def _is_surely_an_item(item: str, *, or_follows: bool) -> bool:
    """Return whether the words after a comma or "and" surely go on with a list.

    They do if they give examples ("such as rain"). They also do if an "or" follows later in the
    list, and they are at most four words that do not open like a clause.
    """
    words = item.split()
    if not words:
        return False
    if words[0] in ("like", "such", "including"):
        return True
    return or_follows and len(words) <= 4 and words[0] not in _CLAUSE_OPENERS


def _is_new_clause(item: str, first_item: str, follows_lone_item: bool) -> bool:
    """Return whether the words after a comma or "and" are a new clause and not one more list item.

    The signs of a clause are an opener such as "it", a verb, length, or a determiner that the
    list's first item lacks. `follows_lone_item` says that only the first item and ", and" come
    before these words, and then three words without a determiner are enough for a clause.
    """
    words = item.split()
    if not words or words[0] in _CLAUSE_OPENERS or HAS_VERB.search(item) or len(words) > 3:
        return True
    if words[0] in DETERMINERS:
        ends_in_verb = len(words) == 3 and words[2].endswith("s")  # An example is "a dog howls".
        return ends_in_verb or DETERMINERS.isdisjoint(first_item.split())
    has_verb = any(word.endswith("s") and word not in ("sounds", "noises") for word in words[1:])
    return has_verb or (follows_lone_item and len(words) == 3)


def cut_to_aside(text: str, scope: Scope) -> Scope:
    """Return a scope cut short at the comma that closes its aside, if its cue opens an aside.

    A cue opens an aside if a comma stands at most three words before it. The commas in a list of
    choices do not close the aside.

    >>> text = " a hum , maybe a fan , a pump or a fridge , and snoring "
    >>> text[cut_to_aside(text, Scope(14, len(text), "maybe")).end :]
    ', and snoring '
    """
    before_cue = text[: scope.start - len(scope.cue)]
    if not re.search(r", (?:\w+ ){0,3}$", before_cue):
        return scope
    joints = _list_joints(text, scope.start, scope.end)
    or_starts = [joint.start() for joint in joints if joint[0].endswith("or")]
    for joint in joints:
        if joint[0].startswith(",") and not _leads_to_or(text, joint.start(), or_starts):
            return scope._replace(end=joint.start())
    return scope


def _leads_to_or(text: str, comma: int, or_starts: list[int]) -> bool:
    """Return whether the comma at a position is inside a list of choices, as in "a, b or c".

    It is if an "or" follows, with no ", and" and no word that ends in "ing" on the way there.
    """
    next_or = next((start for start in or_starts if start >= comma), None)
    if next_or is None:
        return False
    return not re.search(", and |ing ", text[comma:next_or])


def subject_start(text: str, verb_start: int) -> int:
    """Return the position at which the subject of a verb starts. The subject may be a list.

    The subject runs back to the last turn of the sentence or the last joint. It runs on past
    joints only in a list with "or", or in a list with "and" before a plural verb.

    >>> text = " it is windy , and music or speech is absent "
    >>> text[subject_start(text, text.index("is absent")) :]
    ' music or speech is absent '
    """
    start = max((turn.end() for turn in BREAK.finditer(text, 0, verb_start - 1)), default=0)
    joints = list(_JOINT.finditer(text, start, verb_start - 1))
    if len(joints) == 1 and joints[0][0] == ", and":
        return joints[0].end()
    is_plural = re.match(r" ?(?:are|were|can|could|do|have|remain) ", text[verb_start:])
    is_list = False
    for at in reversed(range(len(joints))):
        joint = joints[at]
        if "or" in joint[0] or (is_plural and "and" in joint[0]):
            is_list = True
        item_start = joints[at - 1].end() if at > 0 else start
        if not is_list or _is_clause(text[item_start : joint.start()]):
            return joint.end()
    return start


def _is_clause(words: str) -> bool:
    """Return whether words hold an auxiliary verb, a pronoun, or words such as "a dog barks"."""
    if HAS_VERB.search(words) or re.search(r" (?:an?|the) \w+ \w+s ", words):
        return True
    return not _PRONOUNS.isdisjoint(words.split())


def forward(
    text: str, cue: re.Pattern[str], unless: re.Pattern[str] | None = None
) -> Iterator[Scope]:
    """Yield the scope that follows each match of `cue`, except for those inside one of `unless`."""
    for match in cue.finditer(text):
        if unless and inside_match(unless, text, match.start()):
            continue
        yield Scope(match.end(), reach(text, match.end()), match[0])


def inside_match(phrase: re.Pattern[str], text: str, at: int) -> bool:
    """Return whether a position lies inside a match of a phrase. Only nearby text is searched."""
    nearby = phrase.finditer(text, max(0, at - 40), at + 60)
    return any(match.start() <= at < match.end() for match in nearby)


def backward(
    text: str, cue: re.Pattern[str], keep: Callable[[re.Match[str]], object] = bool
) -> Iterator[Scope]:
    """Yield, as a scope, the subject before each match of `cue` that `keep` accepts.

    In "the guitar is silent", the cue is "is silent" and its scope is "the guitar".
    """
    for match in filter(keep, cue.finditer(text)):
        yield Scope(subject_start(text, match.start()), match.start(), match[0].strip(":—( "))


def negated(text: str) -> Iterator[Scope]:
    """Yield the scope after each negation. Phrases such as "no doubt" are not negations."""
    return forward(text, NEGATION, unless=NO_NEGATION)


def cue_at(scopes: list[Scope], at: int) -> str:
    """Return the cue of the first scope that holds a position, or "" if none does."""
    for scope in scopes:
        if scope.start <= at < scope.end:
            return scope.cue
    return ""
