"""How far a cue (cue_table.py) reaches, in a statement made by prose.py."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from . import cue_table
from .cue_table import AUXILIARY


class Scope(NamedTuple):
    """A stretch of a statement, and the cue that cancels what is mentioned in it."""

    start: int
    end: int
    cue: str


def pattern(alternatives: str) -> re.Pattern[str]:
    """Return a regex for whole words. Line breaks and "# examples" are only for the reader."""
    return re.compile("(?<= )(?:{})(?= )".format(re.sub(r"(\s+# .*)?\n\s*", "", alternatives)))


def of_kind(kind: str) -> re.Pattern[str]:
    """Return the regex for all the table's cues of one kind."""
    return pattern("|".join(cue.regex for cue in cue_table.CUES if cue.kind == kind) or "(?!)")


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


HAS_VERB = pattern(AUXILIARY)
DETERMINERS = word_set("a an the some this that these those his her its their several two")
PRONOUNS = word_set("i you we he she it they there someone somebody all what everything")
OPENERS = PRONOUNS | word_set("with in at on from leaving making giving which where")
ADJECTIVES = word_set("""thin high low loud soft faint deep sharp long short quiet small large big
    brief steady distant clear pitched rhythmic gentle slow fast heavy old""")
JOINT = pattern(r", and|, or|, nor|,|and|or|nor|/")
# A turn of the sentence, which no cue reaches across.
BREAK = pattern(r"""
    but|however|although|though|yet|whereas|despite|instead(?! of)|rather(?! than)|[;—:]
    |while|whilst|until|when|then|(?<!be )followed by|before|after|because|since|so|due to|given
    |(?<!such )(?<!well )as(?! if| though| well| an? )
    |except|other than|besides|beyond|apart from|aside from|save for|(?<!not )(?:only|just)
""")
COVERED = pattern(r"over|above|beneath|underneath|under|amid|amidst|behind|\)")
NEGATION, NO_NEGATION = of_kind("negation"), of_kind("no negation")


def starts_clause(item: str, joint: str, articles: bool) -> bool:
    """Return whether the words after a comma or "and" are a new clause and not one more list item.

    `articles` says that the list's first item had a determiner, so that the next may too.
    """
    words = item.split()
    if not words or words[0] in OPENERS or HAS_VERB.search(item):
        return True
    if words[0] in DETERMINERS:
        return not articles or len(words) > 3 or (len(words) == 3 and words[2].endswith("s"))
    inflected = any(w.endswith("s") and w not in ("sounds", "noises") for w in words[1:])
    return len(words) > 3 or inflected or (joint == ", and" and len(words) > 2)


def joins_adjectives(joint: re.Match[str]) -> bool:
    """Return whether a comma is that of "a thin, high sound"."""
    before = joint.string[: joint.start()].split()[-1:]
    after = joint.string[joint.end() :].split()[:1]
    is_open = joint[0] == "," and OPENERS.isdisjoint(after) and DETERMINERS.isdisjoint(after)
    return is_open and not ADJECTIVES.isdisjoint(before)


def reach(text: str, start: int, *, covered: re.Pattern[str] = COVERED) -> int:
    """Return where the scope of a cue that ends at `start` stops. It runs through a list.

    >>> text = " no music , speech or barking , and a dog howls "
    >>> text[3 : reach(text, 3)]
    ' music , speech or barking '
    """
    stops = (BREAK.search(text, start), covered.search(text, start))
    end = min((stop.start() for stop in stops if stop), default=len(text))
    joints = [joint for joint in JOINT.finditer(text, start, end) if not joins_adjectives(joint)]
    if not joints:
        return end
    items = [
        text[a.end() : b]
        for a, b in zip(joints, [*(j.start() for j in joints[1:]), end], strict=True)
    ]
    articles = not DETERMINERS.isdisjoint(text[start : joints[0].start()].split())
    last_or = max(
        (at for at, joint in enumerate(joints) if joint[0].endswith(("or", "/"))), default=-1
    )
    for at, (joint, item) in enumerate(zip(joints, items, strict=True)):
        words = item.split()
        if joint[0].endswith(("or", "/")) or words[:1] in (["like"], ["such"], ["including"]):
            continue
        if at < last_or and len(words) <= 4 and words[:1] and words[0] not in OPENERS:
            continue
        lone_comma = joint[0] == "," and len(joints) == 1
        if lone_comma or starts_clause(item, joint[0] if at == 0 else "and", articles):
            return joint.start()
    return end


def aside_end(text: str, cue: Scope) -> Scope:
    """Return a scope cut to its aside, if its cue opens one. A list with "or" is all aside.

    >>> text = " a hum , maybe a fan , a pump or a fridge , and snoring "
    >>> text[aside_end(text, Scope(14, len(text), "maybe")).end :]
    ', and snoring '
    """
    if not re.search(r", (?:\w+ ){0,3}$", text[: cue.start - len(cue.cue)]):
        return cue
    joints = [
        joint for joint in JOINT.finditer(text, cue.start, cue.end) if not joins_adjectives(joint)
    ]
    choices = [joint.start() for joint in joints if joint[0].endswith("or")]
    for joint in joints:
        next_choice = next((at for at in choices if at >= joint.start()), None)
        is_listing = next_choice is not None and not re.search(
            ", and |ing ", text[joint.start() : next_choice]
        )
        if joint[0].startswith(",") and not is_listing:
            return cue._replace(end=joint.start())
    return cue


def subject(text: str, end: int) -> int:
    """Return where the subject of a verb at `end` starts. It runs back through a list."""
    start = max([0, *(turn.end() for turn in BREAK.finditer(text, 0, end - 1))])
    joints = list(JOINT.finditer(text, start, end - 1))
    plural = re.match(r" ?(?:are|were|can|could|do|have|remain) ", text[end:])
    is_list = False
    for at, joint in reversed(list(enumerate(joints))):
        item = text[joints[at - 1].end() if at else start : joint.start()]
        is_list = is_list or "or" in joint[0] or bool(plural and "and" in joint[0])
        is_clause = HAS_VERB.search(item) or re.search(r" (?:an?|the) \w+ \w+s ", item)
        is_alone = joint[0] == ", and" and len(joints) == 1
        if not is_list or is_clause or is_alone or not PRONOUNS.isdisjoint(item.split()):
            return joint.end()
    return start


def forward(
    text: str, cue: re.Pattern[str], unless: re.Pattern[str] | None = None
) -> Iterator[Scope]:
    """Yield the scope after each cue, passing over those inside a match of `unless`."""
    for match in cue.finditer(text):
        if not (unless and inside_match(unless, text, match.start())):
            yield Scope(match.end(), reach(text, match.end()), match[0])


def inside_match(phrase: re.Pattern[str], text: str, at: int) -> bool:
    nearby = phrase.finditer(text, max(0, at - 40), at + 60)
    return any(match.start() <= at < match.end() for match in nearby)


def backward(
    text: str, cue: re.Pattern[str], keep: Callable[[re.Match[str]], object] = bool
) -> Iterator[Scope]:
    """Yield the subject of each predicate that `cue` matches and `keep` accepts."""
    for match in filter(keep, cue.finditer(text)):
        yield Scope(subject(text, match.start()), match.start(), match[0].strip(":—( "))


def negated(text: str) -> Iterator[Scope]:
    return forward(text, NEGATION, NO_NEGATION)


def cue_at(scopes: list[Scope], at: int) -> str:
    """Return the first cue whose scope holds a position, or ""."""
    return next((scope.cue for scope in scopes if scope.start <= at < scope.end), "")
