"""An answer as statements: short runs of plain words, each with the headings that it stands under.

A statement's text is lower case, with one space around every word and punctuation mark, so that
a pattern needs only spaces to match whole words.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .words import unaccented

MAX_WORDS = 120  # a longer sentence is cut, which keeps the time linear in the answer's length
CONTRACTIONS = {"can't": "can not", "cannot": "can not", "won't": "will not", "i'm": "i am"}
BULLET = re.compile(r"\s*(?:[-*+•·>]|\d{1,3}[.)])\s+")
SENTENCE_END = re.compile(r"(?<=[.!?])[\"'*_]*\s+|。")
REPLY = re.compile(r" (?:\w+ : )?(?:(yes|yeah|yep|indeed)|no|nope)(?: [,—]|(?= $))(?= )")
ASKING = re.compile(r"^ (?:\w+ : )?(?:(?:is|are|was|do|can|could) (?:there|it|this|that|i|you) )?")
TOKEN = re.compile(r"[^\W_]+|(?<=\w)'s\b|[,;:()?—/]")


class Statement(NamedTuple):
    text: str
    headings: tuple[str, ...]  # outermost first; the last may be the statement's own "Key:"


class Place(NamedTuple):
    """Where a mention stands."""

    statement: Statement
    start: int
    end: int


def normalise(text: str) -> str:
    """Return a sentence as spaced words.

    >>> normalise("It’s **not** a dog's bark - I can't say.")
    " it is not a dog 's bark — i can not say "
    """
    text = unaccented(text).lower()
    if "'" in text or "cannot" in text:
        text = re.sub(r"\b(?:can't|cannot|won't|i'm)\b", lambda m: CONTRACTIONS[m[0]], text)
        text = re.sub(r"\b(it|that|there|here|what|he|she)'s\b", r"\1 is", text)
        text = text.replace("n't", " not").replace("'re ", " are ").replace("'d ", " would ")
    text = re.sub(r" [-–]{1,2} |--|–|\.\.\.", " — ", text.replace("&", " and "))
    return f" {' '.join(TOKEN.findall(text))} "


def lines(text: str) -> list[str]:
    """Return the lines, with JSON keys, tags and table rows rewritten as "Key: value"."""
    if re.search(r'[{,]\s{0,40}"[^"\n]{1,60}" ?:', text):
        text = re.sub(r'"([^"]{1,60})" ?:', r"\n\1:", " ".join(text.split()))
        text = re.sub(r"[\[\]{}\"]", " ", text)
    text = re.sub(r"</\w{1,20}>|<br ?/?>|```\w{0,20}", "\n", text)
    text = re.sub(r"<(\w{1,20})>|\\(boxed)\{", lambda m: f"\n{m[1] or 'answer'}: ", text)
    return [
        line.strip("| ").replace("|", ":", 1).replace("|", ",") if line.startswith("|") else line
        for row in text.splitlines()
        for line in ([row] if row.startswith("|") else row.split(" | "))
    ]


def statements(answer: str) -> Iterator[Statement]:
    """Yield the statements of an answer.

    A "# Section" holds until the next one, a "Lead:" line until its list ends, and a "Key:" to
    the end of its line.
    """
    section = lead = ""
    listed = gap = False
    for line in lines(answer):
        bullet, bare = BULLET.match(line), line.strip(" \t*_#`")
        if not bare:
            gap = listed
            continue
        if gap and not bullet and not line[0].isspace():
            lead = ""
        body = line[bullet.end() if bullet else 0 :].strip()
        sentences = [part for part in SENTENCE_END.split(body) if part.strip()]
        is_section = line.lstrip().startswith("#")
        is_lead = bare.endswith(":") or (not bullet and re.fullmatch(r"\*\*[^*.:]{1,30}\*\*", body))
        key, listed, gap = "", not is_lead, False
        if is_section:
            section = lead = ""
        for number, sentence in enumerate(sentences, 1):
            text = normalise(sentence)
            name, colon, _ = text.partition(" : ")
            if colon and name.count(" ") <= 6:
                key = f"{name} "
            if is_lead and number == len(sentences):
                lead = ""
            words = text.split()
            for at in range(0, len(words), MAX_WORDS):
                headings = tuple(filter(None, (section, lead, key)))
                yield Statement(f" {' '.join(words[at : at + MAX_WORDS])} ", headings)
        if sentences and (is_section or is_lead):
            heading = f" {' '.join(words[-20:]).rstrip(' :')} "
            section, lead = (heading, "") if is_section else (section, heading)


def claims(answer: str) -> list[Statement]:
    """Return the distinct statements, with a question that is answered yes or no as a claim.

    >>> [claim.text for claim in claims("A dog? No, a cup.")]
    [' not a dog ', ' a cup ']
    """
    listed = list(statements(answer))
    for at in range(len(listed) - 1):
        question, reply = listed[at : at + 2]
        if question.text.endswith("? ") and (word := REPLY.match(reply.text)):
            asked = ASKING.sub(" ", question.text[:-2])
            listed[at] = question._replace(text=asked if word[1] else f" not{asked}")
            listed[at + 1] = reply._replace(text=reply.text[word.end() :])
    return [claim for claim in dict.fromkeys(listed) if claim.text.strip()]
