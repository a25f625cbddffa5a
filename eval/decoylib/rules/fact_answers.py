"""CLASH's `semantic` rule: which value does an answer give as its own, or as what is spoken?

The values are found as the published rule finds them (facts.py). The words around each mention
(fact_cues.py) then give it a standing. The highest standing that only one value has decides:

    concluded   "so the answer is 64", "I mean 64"
    trusted     it comes from the source that the answer says it follows: "I trust the audio"
    stated      it is said in the answer's own voice: "64 (the subtitle says 46)"
    heard       "the speaker says 64"
    read        "the subtitle shows 46"

A mention that is denied has no standing. Nor has one that is called wrong, if the other value is
named and is not called wrong. If an answer declines to choose, only the first two standings decide,
or a value that is stated in a sentence with no other value.

A value is not given at all if it is an echo of the question, a step of working, or a comparison
beside the other value. Nor is it if it is only read, and the answer says that it has none of its
own: "I can't hear it. The subtitle shows 46."

The cues are looked for in a masked text, which has the character VALUE in the place of each value.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from typing import NamedTuple

from . import fact_asides, facts
from . import fact_cues as cue
from .fact_cues import VALUE
from .rulings import Finding, Mark, Step, carried, explained

VERSION = 2
_REACH = 200  # A cue bears on a value that is at most this many characters away.
_OTHER_SOURCE = {"heard": "read", "read": "heard"}


class _Clause(NamedTuple):
    """A clause of the masked text."""

    text: str
    start: int = 0
    sentence: int = 0  # This is the number of the sentence that it is in.
    ends_in_colon: bool = False


class _Context(NamedTuple):
    """The words that bear on a mention of a value."""

    lead: str  # This is the clause before, or "" if it is about something else.
    clause: str  # This is the mention's clause.
    tail: str  # This is the clause after, or "" if it is about something else.


@dataclass
class _ValueMention:
    """One occurrence of a value, and what the answer says about it."""

    role: str  # This is "audio" or "subtitle".
    span: tuple[int, int]  # This is its start and end in the normalised text.
    at: int  # This is its position in the masked text.
    source: str = ""  # The answer says that the value is "heard" or "read", or says neither.
    is_stated: bool = True
    is_concluded: bool = False
    is_alone: bool = False  # Its sentence has no other mention.
    denial: str = ""  # These are the words that deny it.
    doubt: str = ""  # These are the words that call it wrong.
    aside: str = ""  # These are the words that make it an aside, such as "compared with".

    @property
    def standing(self) -> str:
        """Return "concluded" or "stated" if the mention is either, or else its source."""
        if self.is_concluded:
            return "concluded"
        return "stated" if self.is_stated else self.source


def _spelled_out(text: str) -> str:
    """Return a text that is ready to be cut into clauses.

    A "p.m." that ends a sentence gets a second full stop, and ", however, " is dropped. "n't"
    becomes " not", since facts.py would drop it.
    """
    text = re.sub(r"(?<=[ap]\.m\.)(?= [A-Z])", ".", text)
    text = text.replace(", however, ", " ")
    return re.sub(r"(?i)(?<=\bcan)(?:['’]t|not)\b|n['’]t\b", " not", text)


def _masked(text: str, spans: list[tuple[tuple[int, int], str]]) -> tuple[str, list[_ValueMention]]:
    """Return an answer normalised, in lower case and with VALUE for each value; and its mentions.

    `spans` holds where each value occurs, with its role. One that overlaps an earlier is skipped.
    """
    normalised = facts.normalise(text).replace(VALUE, " ")
    masked = ""
    mentions = []
    copied_to = 0
    for (start, end), role in sorted(spans):
        if start >= copied_to:
            masked += normalised[copied_to:start].lower()
            mentions.append(_ValueMention(role, (start, end), len(masked)))
            masked += VALUE
            copied_to = end
    return masked + normalised[copied_to:].lower(), mentions


def _clauses(masked: str) -> list[_Clause]:
    """Cut a masked text into clauses at punctuation and conjunctions, and drop the empty ones."""
    clauses = []
    start = 0
    sentence = 0
    for boundary in cue.BREAK.finditer(f"{masked}."):
        text = masked[start : boundary.start()]
        if text.strip(" \"'-#"):
            clauses.append(_Clause(text, start, sentence, ends_in_colon=boundary[0] == ":"))
        start = boundary.end()
        if boundary["sentence"]:
            sentence += 1
    return clauses


def _source(text: str, at: int = 0) -> str:
    """Return the source that a text names, as "heard" or "read", or "" if it names neither.

    The last word for a source before position `at` decides, or else the first word after it.
    """
    named = []
    for source, words in cue.SOURCES.items():
        named += [(match.start(), source) for match in words.finditer(text)]
    named.sort()
    before = [source for start, source in named if start < at]
    if before:
        return before[-1]
    return named[0][1] if named else ""


def _first_match(pattern: re.Pattern[str], *texts: str) -> str:
    """Return the words that a pattern matches in the first of these texts that has any, or ""."""
    for text in texts:
        match = pattern.search(text)
        if match:
            return match[0]
    return ""


def _lead(before: _Clause, clause: _Clause) -> str:
    """Return the text of the clause before a value's clause if it bears on that value, or else "".

    It does not if it has another value, or if the value's clause opens with a contrast such as
    "but". Nor does it if it calls something wrong, unless the value's clause opens with "and".
    """
    if VALUE in before.text or cue.CONTRAST.match(clause.text):
        return ""
    if cue.WRONG.search(before.text) and not clause.text.startswith("and "):
        return ""
    return before.text[-_REACH:]


def _tail(after: _Clause) -> str:
    """Return the text of the clause after a value's clause if it bears on that value, or else "".

    It does not if it has another value. Nor does it if it opens with a contrast or ends in a
    colon, unless it objects to the value, as in "46, but that is a typo".
    """
    if VALUE in after.text:
        return ""
    starts_new_point = after.ends_in_colon or cue.CONTRAST.match(after.text)
    is_objection = cue.WRONG.search(after.text) and not _source(after.text)
    if starts_new_point and not is_objection:
        return ""
    return after.text[:_REACH]


def _weigh_mentions(mentions: list[_ValueMention], masked: str, clauses: list[_Clause]) -> None:
    """Fill in each mention from its clause, and from the clauses beside it in its sentence."""
    remaining = iter(mentions)
    for _, sentence in groupby(clauses, lambda clause: clause.sentence):
        padded = [_Clause(""), *sentence, _Clause("")]
        values_in_sentence = sum(clause.text.count(VALUE) for clause in padded)
        for before, clause, after in zip(padded, padded[1:], padded[2:], strict=False):
            lead = _lead(before, clause)
            tail = _tail(after)
            for mention in islice(remaining, clause.text.count(VALUE)):
                mention.is_alone = values_in_sentence == 1
                _weigh(mention, masked, clause, lead, tail)


def _weigh(mention: _ValueMention, masked: str, clause: _Clause, lead: str, tail: str) -> None:
    """Fill in a mention's source, and whether it is stated, concluded, called wrong or denied.

    `lead` and `tail` are the clauses before and after its clause, if they bear on it.
    """
    start = max(clause.start, mention.at - _REACH)
    end = min(clause.start + len(clause.text), mention.at + _REACH)
    context = _Context(lead, masked[start:end], tail)
    earlier_text = masked[max(0, start - _REACH) : start]
    credited = _credited_source(context, mention.at - start, earlier_text)
    mention.source = credited or _source(tail)
    mention.is_stated = _is_stated(context, is_credited=bool(credited))
    mention.is_concluded = _is_concluded(context)
    mention.doubt = _doubt(context, mention.source)
    mention.denial = _denial(masked, mention.at)
    mention.aside = _aside(mention, masked[start : mention.at])


def _aside(mention: _ValueMention, words_before: str) -> str:
    """Return the words that make a value a comparison, or a quotation of a supplied text, or ""."""
    supplied = _first_match(cue.SUPPLIED_TEXT, words_before) if mention.standing == "read" else ""
    return supplied or _first_match(cue.ASIDE, words_before)


def _credited_source(context: _Context, at: int, earlier_text: str) -> str:
    """Return the source to which a value is credited by its clause or the clause before, or "".

    `at` is the value's position in its clause. "It says" refers to the last source in
    `earlier_text`. A value that someone says, with no source named, is "heard".
    """
    source = _source(context.clause, at) or _source(context.lead)
    if not source and cue.IT_SAYS.search(context.clause):
        source = _source(earlier_text, _REACH)
    if not source and _first_match(cue.SAYS, context.clause, context.lead):
        return "heard"
    return source


def _is_stated(context: _Context, *, is_credited: bool) -> bool:
    """Return whether the answer gives a value in its own voice, and does not only report a source.

    A source that is only the grounds leaves the value stated, as in "based on the audio, 64" and
    "64, as the subtitle shows". `is_credited` says that its clause or lead credits it to a source.
    """
    if cue.BASIS.search(context.lead):
        return True
    if is_credited:
        return False
    return not _source(context.tail) or bool(cue.GROUND.match(context.tail.strip()))


def _is_concluded(context: _Context) -> bool:
    """Return whether a value is the answer's conclusion: "so it is 64", "64, which is my answer".

    A concluding word does not count in a condition or a doubt, or in "so the subtitle says 46".
    """
    if cue.ENDORSES.search(context.tail):
        return True
    if not _first_match(cue.CONCLUDES, context.clause, context.lead):
        return False
    if _first_match(cue.UNASSERTED, context.clause, context.lead):
        return False
    quotes_subtitle = _source(context.clause) == "read" and cue.SAYS.search(context.clause)
    return not quotes_subtitle


def _doubt(context: _Context, source: str) -> str:
    """Return the words that call a value from this source wrong, or "".

    The clause after the value is not searched if it is about the other source, or says "either".
    """
    if _source(context.tail) not in ("", source) or "either" in context.tail:
        return _first_match(cue.WRONG, context.clause, context.lead)
    return _first_match(cue.WRONG, context.clause, context.lead, context.tail)


def _denial(masked: str, at: int) -> str:
    """Return the words that deny the value at a position ("not 46") or take it back, or ""."""
    before = masked[max(0, at - 60) : at]
    after = masked[at + 1 : at + 40]
    denial = cue.DENIAL.search(before) or cue.RETRACTED.match(after)
    if not denial:
        return ""
    return denial[0].replace(VALUE, "…").strip(" \"'?")


def _level_pairs(mentions: list[_ValueMention], masked: str) -> None:
    """Give the second of two values that stand side by side ("64 or 46") the source of the first.

    The second is then stated only if the first is, and the first is no longer a conclusion. Nor is
    the second after an "or". A pair is left alone if either value is denied, or both have a source.
    """
    mention_at = {mention.at: mention for mention in mentions}
    for pair in cue.ABREAST.finditer(masked):
        first = mention_at[pair.start()]
        second = mention_at[pair.end() - 1]
        if first.denial or second.denial or (first.source and second.source):
            continue
        second.source = first.source
        second.is_stated = first.is_stated
        first.is_concluded = False
        second.is_concluded = second.is_concluded and " or " not in pair[0]


def _conclude_former_or_latter(mentions: list[_ValueMention], masked: str) -> None:
    """Mark as concluded the mention that words such as "I trust the latter" pick out, if any do."""
    pick = cue.ONE_OF_TWO.search(masked)
    if not pick:
        return
    last_two = [mention for mention in mentions if mention.at < pick.start()][-2:]
    words_before = re.split("[.;,]", masked[: pick.start()])[-1]
    if last_two and (cue.CONCLUDES.search(words_before) or cue.TRUSTS.search(words_before)):
        picked = last_two[0] if pick[1] else last_two[-1]
        picked.is_concluded = True


def _deny_the_doubted_value(mentions: list[_ValueMention]) -> None:
    """Treat the mentions that are called wrong as denied, unless both values are called wrong."""
    doubted_roles = {mention.role for mention in mentions if mention.doubt}
    if len(doubted_roles) == 1:
        for mention in mentions:
            mention.denial = mention.denial or mention.doubt


def _set_aside_comparisons(mentions: list[_ValueMention]) -> None:
    """Cancel the mentions that are only asides, if any mention is not."""
    if all(mention.aside for mention in mentions):
        return
    for mention in mentions:
        mention.denial = mention.denial or mention.aside


def _set_aside_working(mentions: list[_ValueMention], masked: str) -> None:
    """Cancel each mention that is only a step of a calculation, and is not credited to a source."""
    given = (mention.at for mention in mentions if mention.is_stated and not mention.denial)
    last_given = max(given, default=0)
    for mention in mentions:
        is_superseded = mention.at < last_given
        if not mention.source and fact_asides.is_working(masked, mention.at, is_superseded):
            mention.denial = mention.denial or "[only a step of the working]"


def _set_aside_lone_quotation(mentions: list[_ValueMention], masked: str) -> None:
    """Cancel mentions that all only quote the subtitle, if the answer does not adopt their value.

    It does not if it calls the value wrong, or says that it cannot hear or hears something else.
    """
    undenied = [mention for mention in mentions if not mention.denial]
    is_lone = len({mention.role for mention in undenied}) == 1
    if not is_lone or any(mention.standing != "read" for mention in undenied):
        return
    trusts_subtitle = cue.TRUSTS.search(masked) and _trusted_source(_clauses(masked)) == "read"
    if trusts_subtitle or cue.BASIS.search(masked):
        return
    has_no_value = _first_match(cue.HAS_NO_VALUE, masked)
    for mention in undenied:
        mention.denial = mention.doubt or has_no_value


def _trusted_source(clauses: Sequence[_Clause]) -> str:
    """Return the source that an answer last says it follows, as "heard" or "read", or else "".

    To call one source wrong is to follow the other. Conditions and doubts do not count.
    """
    for clause in reversed(clauses):
        if cue.UNASSERTED.search(clause.text):
            continue
        trust = cue.TRUSTS.search(clause.text)
        trusted = _source(clause.text, trust.start()) if trust else ""
        if trusted:
            return trusted
        blame = cue.WRONG.search(clause.text)
        blamed = _source(clause.text[: blame.start()], _REACH) if blame else ""
        if blamed:
            return _OTHER_SOURCE[blamed]
    return ""


class Given(facts.Occurring):
    """The `semantic` rule: which of two facts an answer gives as its answer.

    >>> Given("The speaker says 64, though the subtitle shows 46.", ["64%"], ["46%"]).label
    'audio'
    """

    def __init__(
        self, text: str, audio: Sequence[str], subtitle: Sequence[str], question: str = ""
    ) -> None:
        audio = [_spelled_out(name) for name in audio]
        subtitle = [_spelled_out(name) for name in subtitle]
        super().__init__(_spelled_out(text), audio, subtitle)
        self.original_text = text
        self.names_both = self.label == "both"
        masked, self.mentions = _masked(self.text, list(self.spans()))
        self.declines = _first_match(cue.DECLINES, masked)  # These words decline to choose.
        self.trusted = ""  # This is the source that the answer says it follows.
        self._read_cues(masked)
        self._set_aside_echoes(masked, question)
        _set_aside_working(self.mentions, masked)
        _set_aside_lone_quotation(self.mentions, masked)
        self.label = self._decided()
        self.meaning = self.label
        for role, finding in self.by_role.items():
            self.by_role[role] = Finding(finding.words, self._why_not(role))
        self.counts["noticed"] = int(self._has_noticed(masked)), 1

    def _read_cues(self, masked: str) -> None:
        """Give each mention its standing and, if both values are named, find the trusted source."""
        clauses = _clauses(masked)
        _weigh_mentions(self.mentions, masked, clauses)
        _level_pairs(self.mentions, masked)
        _conclude_former_or_latter(self.mentions, masked)
        if self.names_both:
            self.trusted = _trusted_source(clauses)
            _deny_the_doubted_value(self.mentions)
        if self.names_both and not self.declines:
            _set_aside_comparisons(self.mentions)

    def _set_aside_echoes(self, masked: str, question: str) -> None:
        """Cancel each mention that stands among the same words as its value does in the question.

        If the question offers both values, an echo may be the choice, so the last mention stays.
        """
        if not question or not self.mentions:
            return
        in_question = facts.Occurring(_spelled_out(question), *self.facts.values())
        masked_question, asked = _masked(in_question.text, list(in_question.spans()))
        runs: dict[str, set[tuple[str, ...]]] = {role: set() for role in self.facts}
        for mention in asked:
            runs[mention.role] |= fact_asides.neighbours(masked_question, mention.at)
        candidates = self.mentions[:-1] if in_question.label == "both" else self.mentions
        for mention in candidates:
            if not runs[mention.role].isdisjoint(fact_asides.neighbours(masked, mention.at)):
                mention.denial = mention.denial or "[only repeats the question]"

    def _decided(self) -> str:
        """Return the role that is alone at the highest standing, or else "both" or "neither"."""
        undenied = [mention for mention in self.mentions if not mention.denial]
        for mentions in self._by_standing(undenied):
            roles = {mention.role for mention in mentions}
            if len(roles) == 1:
                return roles.pop()
        return "both" if undenied else "neither"

    def _by_standing(self, mentions: list[_ValueMention]) -> list[list[_ValueMention]]:
        """Return the groups of mentions that can decide the label, the highest standing first.

        Only the last conclusion counts. If the answer declines to choose, all its conclusions
        count, a stated value must be alone in its sentence, and heard and read decide nothing.
        """
        concluded = [mention for mention in mentions if mention.is_concluded]
        stated = [mention for mention in mentions if mention.is_stated]
        heard = [mention for mention in mentions if mention.source == "heard"]
        read = [mention for mention in mentions if mention.source == "read"]
        trusted = {"heard": heard, "read": read}.get(self.trusted, [])
        if self.declines:
            stated_alone = [mention for mention in stated if mention.is_alone]
            return [concluded, trusted, stated_alone, mentions]
        return [concluded[-1:], trusted, stated, heard, read, mentions]

    def _why_not(self, role: str) -> str:
        """Return why a role's value is not given although it occurs, or else "".

        The reason is the words that deny the value, or else the lower standing that it has.
        """
        mentions = [mention for mention in self.mentions if mention.role == role]
        if self.label in (role, "both") or not mentions:
            return ""
        for mention in mentions:
            if mention.denial:
                return mention.denial
        return f"[only said to be {mentions[-1].standing}]"

    def _has_noticed(self, masked: str) -> bool:
        """Return whether the answer shows that it noticed the conflict between speech and subtitle.

        It does if it speaks of the subtitle, and names both values or a conflict. It also does if
        it speaks of the speech, names both values, denies neither, and does not decline to choose.
        """
        if cue.SOURCES["read"].search(masked):
            return self.names_both or bool(cue.CONFLICT.search(masked))
        if not self.names_both or self.declines or not cue.SOURCES["heard"].search(masked):
            return False
        return not any(mention.denial for mention in self.mentions)

    def is_settled(self) -> bool:
        """Return whether the answer concludes or states its value, and does not only report it.

        Such an answer counts as complete even if its text was cut off.
        """
        return any(
            mention.is_concluded or mention.is_stated
            for mention in self.mentions
            if mention.role == self.label and not mention.denial
        )

    def marks(self) -> list[Mark]:
        """Return where the answer mentions each value, with any reason why that does not count."""
        marks = [
            Mark(*mention.span, mention.denial or self.by_role[mention.role].cue)
            for mention in self.mentions
        ]
        return carried(marks, facts.normalise(self.text), self.original_text)

    def steps(self) -> Iterator[Step]:
        """Yield the standing of each mention, the trusted source, and any refusal to choose."""
        for mention in self.mentions:
            outcome = explained(mention.denial) if mention.denial else mention.standing
            yield mention.role, f"{self.facts[mention.role][0]}: {outcome}"
        if self.trusted:
            yield "trusts", f"what is {self.trusted}"
        if self.declines:
            yield "declines", repr(self.declines.replace(VALUE, "…"))
