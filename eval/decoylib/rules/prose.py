"""Cuts an answer into statements: short runs of plain words, each with the headings above it.

A statement's text is lower case, with one space around every word and punctuation mark, so that
a pattern needs only spaces to match whole words.

There are three kinds of heading. A section, such as "# Sounds", holds until the next section.
A lead is a line such as "I hear:" or "**Audio**", and holds until the list below it ends.
A key, such as the "Music:" of "Music: none", holds to the end of its line.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from .layouts import plain_lines
from .words import unaccented

_MAX_WORDS = 120  # A longer sentence is cut, which keeps the time linear in the answer's length.
_MAX_KEY_WORDS = 6
_MAX_HEADING_WORDS = 20
_CONTRACTIONS = {"can't": "can not", "cannot": "can not", "won't": "will not", "i'm": "i am"}
_DASH_OR_ELLIPSIS = re.compile(r" [-–]{1,2} |--|–|\.\.\.")
_MARKDOWN = " \t*_#`"
# A line of a list starts with a bullet or with a number such as "1." or "1)".
_BULLET = re.compile(r"\s*(?:[-*+•·>]|\d{1,3}[.)])\s+")
# A sentence ends at a full stop, "!" or "?", with any closing quotes or emphasis and a space.
# It also ends at a semicolon before a new key, as in "Video: a dog; Audio: rain".
_SENTENCE_END = re.compile(r"(?<=[.!?])[\"'*_]*\s+|。|; (?=\**[A-Z][a-z]{1,20}\**:)")
# This matches a time, or a span of time, that opens a statement: "0 : 00 — 0 : 05 :".
_LEADING_TIME = r"^ (?:\( )?\d\w*(?: (?:\d\w*|[:—)]|to|s|secs?|seconds))*(?= )"
# This matches a yes or a no that opens a statement, perhaps after a key. Group 1 holds a yes.
_REPLY = re.compile(r" (?:\w+ : )?(?:(yes|yeah|yep|indeed)|no|nope)(?: [,—]|(?= $))(?= )")
# This matches the opening of a question: any key, and words such as "is it" or "can you".
_QUESTION_OPENING = re.compile(
    r"^ (?:\w+ : )?(?:(?:is|are|was|do|can|could) (?:there|it|this|that|i|you) )?"
)
# A token is a word, a possessive "'s", or a punctuation mark that the rules read.
_TOKEN = re.compile(r"[^\W_]+|(?<=\w)'s\b|[,;:()?—/]")


class Statement(NamedTuple):
    """A normalised sentence, or a part of a very long one."""

    text: str
    headings: tuple[str, ...]  # The outermost is first. The last may be the statement's own key.


class Passage(NamedTuple):
    """A stretch of a statement, such as the words that mention a sound."""

    statement: Statement
    start: int
    end: int


class _Line(NamedTuple):
    """A line of an answer that is not blank."""

    sentences: list[str]  # They are normalised.
    continues_list: bool  # The line has a bullet or is indented.
    is_section: bool
    is_lead: bool


@lru_cache(maxsize=64)  # A line is read again without its quotations, with most sentences the same.
def normalise(text: str) -> str:
    """Return a sentence in lower case, with contractions spelled out and spaces around each token.

    >>> normalise("It’s **not** a dog's bark - I can't say.")
    " it is not a dog 's bark — i can not say "
    """
    text = unaccented(text).lower()
    if "'" in text or "cannot" in text:
        text = _without_contractions(text)
    text = text.replace("&", " and ")
    text = _DASH_OR_ELLIPSIS.sub(" — ", text)
    return f" {' '.join(_TOKEN.findall(text))} "


def _without_contractions(text: str) -> str:
    """Return lower-case text with "can't", "it's", "isn't" and the like spelled out."""
    text = re.sub(r"\b(?:can't|cannot|won't|i'm)\b", lambda match: _CONTRACTIONS[match[0]], text)
    text = re.sub(r"\b(it|that|there|here|what|he|she)'s\b", r"\1 is", text)
    return text.replace("n't", " not").replace("'re ", " are ").replace("'d ", " would ")


@lru_cache(maxsize=32)  # Several rules read the lines of one answer, one rule after another.
def _parsed_line(line: str) -> _Line:
    """Return a line's normalised sentences, and the part that the line plays in the layout."""
    bullet = _BULLET.match(line)
    body = line[bullet.end() :].strip() if bullet else line.strip()
    is_bold_title = not bullet and re.fullmatch(r"\*\*[^*.:]{1,30}\*\*", body)
    return _Line(
        sentences=[normalise(part) for part in _SENTENCE_END.split(body) if part.strip()],
        continues_list=bool(bullet) or line[0].isspace(),
        is_section=line.lstrip().startswith("#"),
        is_lead=line.strip(_MARKDOWN).endswith(":") or bool(is_bold_title),
    )


def statements(answer: str) -> Iterator[Statement]:
    r"""Yield the statements of an answer, each with the section, lead and key that it is under.

    A lead's list ends at a blank line, unless the next line has a bullet or is indented.

    >>> [statement.headings for statement in statements("Not heard:\n- a dog\n\nIt rains.")]
    [(' not heard ',), (' not heard ',), ()]
    """
    section = ""
    lead = ""
    list_has_begun = False
    list_may_have_ended = False
    for written_line in plain_lines(answer):
        if not written_line.strip(_MARKDOWN):
            list_may_have_ended = list_has_begun
            continue
        line = _parsed_line(written_line)
        if line.is_section:
            section = ""
        if line.is_section or (list_may_have_ended and not line.continues_list):
            lead = ""
        yield from _line_statements(line, section, lead)
        if line.sentences and line.is_section:
            section = _as_heading(line.sentences[-1])
        elif line.sentences and line.is_lead:
            lead = _as_heading(line.sentences[-1])
        list_has_begun = not line.is_lead
        list_may_have_ended = False


def _line_statements(line: _Line, section: str, lead: str) -> Iterator[Statement]:
    """Yield the statements of one line, under the given headings and any key in the line."""
    key = ""
    for number, sentence in enumerate(line.sentences, 1):
        key = _key_of(sentence) or key
        if line.is_lead and number == len(line.sentences):
            lead = ""  # This sentence is a new lead, so it does not stand under the old one.
        headings = tuple(filter(None, (section, lead, key)))
        words = sentence.split()
        for at in range(0, len(words), _MAX_WORDS):
            yield Statement(f" {' '.join(words[at : at + _MAX_WORDS])} ", headings)


def _key_of(sentence: str) -> str:
    """Return the words before a normalised sentence's first colon if they are few, or else "".

    A time that opens the sentence is skipped.
    """
    if ":" not in sentence:
        return ""
    before_colon, colon, _ = re.sub(_LEADING_TIME, "", sentence).partition(" : ")
    if colon and before_colon.count(" ") <= _MAX_KEY_WORDS:
        return f"{before_colon} "
    return ""


def _as_heading(sentence: str) -> str:
    """Return the last words of a normalised sentence, without a final colon."""
    last_words = " ".join(sentence.split()[-_MAX_HEADING_WORDS:])
    return f" {last_words.rstrip(' :')} "


def claims(answer: str) -> list[Statement]:
    """Return an answer's distinct statements. A question that it answers yes or no becomes a claim.

    >>> [claim.text for claim in claims("A dog? No, a cup.")]
    [' not a dog ', ' a cup ']
    """
    said = list(statements(answer))
    for at in range(len(said) - 1):
        if said[at].text.endswith("? "):
            said[at : at + 2] = _with_reply_applied(said[at], said[at + 1])
    return [claim for claim in dict.fromkeys(said) if claim.text.strip()]


def _with_reply_applied(question: Statement, reply: Statement) -> tuple[Statement, Statement]:
    """Return a question as a claim or a denial, and its reply without the opening yes or no.

    If the reply does not open with a yes or a no, both statements are returned as they are.
    """
    yes_or_no = _REPLY.match(reply.text)
    if not yes_or_no:
        return question, reply
    asked = _QUESTION_OPENING.sub(" ", question.text.removesuffix("? "))
    is_yes = yes_or_no[1] is not None
    claim = asked if is_yes else f" not{asked}"
    return question._replace(text=claim), reply._replace(text=reply.text[yes_or_no.end() :])
