"""CLASH's `semantic` rule: which value does an answer give as its own, or as what is spoken?

The values are found as the published rule finds them (facts.py). Each mention then has a standing,
by the words of its clause (fact_cues.py). The highest at which one value is alone decides:

    concluded   "so the answer is 64", "I mean 64"
    trusted     of the source that the answer says it follows: "I trust the audio"
    stated      said in the answer's own voice: "64 (the subtitle says 46)"
    heard       "the speaker says 64"
    read        "the subtitle shows 46"

A mention that is denied has none. Nor has one that is called wrong, beside the other value. In an
answer that declines to choose, only the first two decide, or a value stated in its own sentence.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from typing import NamedTuple

from . import fact_cues as cue
from . import facts
from .fact_cues import VALUE
from .rulings import Finding, Mark, Step, carried

VERSION = 1
_REACH = 200  # characters, of a cue
_OTHER = {"heard": "read", "read": "heard"}


class _Clause(NamedTuple):
    text: str
    start: int = 0
    sentence: int = 0
    introduces: bool = False  # it ends in a colon


@dataclass
class _Mention:
    role: str
    span: tuple[int, int]
    at: int  # in the text that has a mark for each value
    source: str = ""  # heard or read
    is_stated: bool = True
    is_concluded: bool = False
    is_alone: bool = False  # in its sentence
    denial: str = ""
    doubt: str = ""  # the words that call it wrong

    @property
    def standing(self) -> str:
        return "concluded" if self.is_concluded else "stated" if self.is_stated else self.source


def _spelled_out(text: str) -> str:
    """Return a text that parts well into clauses, with "n't", which facts.py drops, as a word."""
    text = re.sub(r"(?<=[ap]\.m\.)(?= [A-Z])", ".", text)  # which also ends a sentence
    text = text.replace(", however, ", " ")
    return re.sub(r"(?i)(?<=\bcan)(?:['’]t|not)\b|n['’]t\b", " not", text)


def _clauses(text: str) -> list[_Clause]:
    clauses, start, sentence = [], 0, 0
    for mark in cue.BREAK.finditer(f"{text}."):
        if (own := text[start : mark.start()]).strip(" \"'-#"):
            clauses.append(_Clause(own, start, sentence, mark[0] == ":"))
        start, sentence = mark.end(), sentence + bool(mark["sentence"])
    return clauses


def _source(text: str, at: int = 0) -> str:
    """Return the source that a text names: the last before a place, or else the first after."""
    named = sorted((m.start(), key) for key, own in cue.SOURCES.items() for m in own.finditer(text))
    before = [name for start, name in named if start < at]
    return before[-1] if before else named[0][1] if named else ""


def _found(pattern: re.Pattern[str], *texts: str) -> str:
    return next((match[0] for match in map(pattern.search, texts) if match), "")


def _beside(before: _Clause, own: _Clause, after: _Clause) -> tuple[str, str]:
    """Return the clauses on either side that speak of a clause's value: they have none."""
    is_apart = VALUE in before.text or cue.CONTRAST.match(own.text)
    is_verdict = cue.WRONG.search(before.text) and not own.text.startswith("and ")
    objects = cue.WRONG.search(after.text) and not _source(after.text)  # "46, but that is a typo"
    is_new = after.introduces or cue.CONTRAST.match(after.text)
    turns_away = VALUE in after.text or (is_new and not objects)
    lead, tail = "" if is_apart or is_verdict else before.text, "" if turns_away else after.text
    return lead[-_REACH:], tail[:_REACH]


def _weigh(mention: _Mention, plain: str, clause: _Clause, lead: str, tail: str) -> None:
    """Read the words around a mention."""
    start = max(clause.start, mention.at - _REACH)
    own = plain[start : min(clause.start + len(clause.text), mention.at + _REACH)]
    source = _source(own, mention.at - start) or _source(lead)
    if not source and cue.IT_SAYS.search(own):
        source = _source(plain[max(0, start - _REACH) : start], _REACH)
    is_quoted = bool(_found(cue.SAYS, own, lead))  # by whoever is not the screen
    mention.source = source or ("heard" if is_quoted else _source(tail))
    is_grounded = not mention.source or cue.GROUND.match(
        tail.strip()
    )  # "64, as the subtitle shows"
    is_own = is_grounded and not (source or is_quoted)
    mention.is_stated = bool(is_own or cue.BASIS.search(lead))
    is_of_another = _source(tail) not in ("", mention.source) or "either" in tail
    mention.doubt = _found(cue.WRONG, own, lead, "" if is_of_another else tail)
    concludes = _found(cue.CONCLUDES, own, lead) and not _found(cue.UNASSERTED, own, lead)
    is_reported = _source(own) == "read" and cue.SAYS.search(own)
    mention.is_concluded = bool((concludes and not is_reported) or cue.ENDORSES.search(tail))
    denial = cue.DENIAL.search(plain[max(0, mention.at - 60) : mention.at])
    if denial := denial or cue.RETRACTED.match(plain[mention.at + 1 : mention.at + 40]):
        mention.denial = denial[0].replace(VALUE, "…").strip(" \"'?")


def _trusted(clauses: Sequence[_Clause]) -> str:
    """Return the source that an answer last says it follows, or the other of one that errs."""
    for text in (own.text for own in reversed(clauses) if not cue.UNASSERTED.search(own.text)):
        if (verb := cue.TRUSTS.search(text)) and (source := _source(text, verb.start())):
            return source
        if (verb := cue.WRONG.search(text)) and (source := _source(text[: verb.start()], _REACH)):
            return _OTHER[source]
    return ""


class Given(facts.Occurring):
    """Which of two facts an answer gives.

    >>> Given("The speaker says 64, though the subtitle shows 46.", ["64%"], ["46%"]).label
    'audio'
    """

    def __init__(self, text: str, audio: Sequence[str], subtitle: Sequence[str]) -> None:
        super().__init__(_spelled_out(text), *([*map(_spelled_out, v)] for v in (audio, subtitle)))
        self.said, names_both = text, self.label == "both"
        self.mentions, plain = self._masked()
        self._read(plain, clauses := _clauses(plain))
        self._read_pairs(plain)
        self.trusted = _trusted(clauses) if names_both else ""
        self.declines = _found(cue.DECLINES, plain)
        if names_both and len({mention.role for mention in self.mentions if mention.doubt}) == 1:
            for mention in self.mentions:
                mention.denial = mention.denial or mention.doubt
        self.label = self.meaning = self._decided()
        for role, finding in self.found.items():
            self.found[role] = Finding(finding.words, self._why_not(role) if finding.words else "")
        sources = {name for name, words in cue.SOURCES.items() if words.search(plain)}
        differ = names_both or cue.CONFLICT.search(plain)
        are_apart = names_both and not any(m.denial for m in self.mentions) and not self.declines
        has_noticed = (differ and "read" in sources) or (are_apart and sources)
        self.counts["noticed"] = int(bool(has_noticed)), 1

    def _masked(self) -> tuple[list[_Mention], str]:
        """Return the mentions in their order, and the text with a mark in the place of each."""
        text, plain, mentions, at = facts.normalise(self.text).replace(VALUE, " "), "", [], 0
        for (start, end), role in sorted(self.spans()):
            if start >= at:
                plain += text[at:start].lower()
                mentions.append(_Mention(role, (start, end), len(plain)))
                plain += VALUE
                at = end
        return mentions, plain + text[at:].lower()

    def _read(self, plain: str, clauses: list[_Clause]) -> None:
        waiting = iter(self.mentions)
        for _, members in groupby(clauses, lambda clause: clause.sentence):
            own = [_Clause(""), *members, _Clause("")]
            values = sum(clause.text.count(VALUE) for clause in own)
            for before, clause, after in zip(own, own[1:], own[2:], strict=False):
                beside = _beside(before, clause, after)
                for mention in islice(waiting, clause.text.count(VALUE)):
                    mention.is_alone = values == 1
                    _weigh(mention, plain, clause, *beside)

    def _read_pairs(self, plain: str) -> None:
        """Give values that are named abreast one standing, until "the latter" picks one."""
        by_place = {mention.at: mention for mention in self.mentions}
        for pair in cue.ABREAST.finditer(plain):
            first, second = by_place[pair.start()], by_place[pair.end() - 1]
            if not (first.denial or second.denial or (second.source and first.source)):
                second.source, second.is_stated = first.source, first.is_stated
                first.is_concluded = False
        if pick := cue.ONE_OF_TWO.search(plain):
            earlier = [mention for mention in self.mentions if mention.at < pick.start()][-2:]
            clause = re.split("[.;,]", plain[: pick.start()])[-1]
            if earlier and (cue.CONCLUDES.search(clause) or cue.TRUSTS.search(clause)):
                earlier[0 if pick[1] else -1].is_concluded = True

    def _decided(self) -> str:
        standing = [mention for mention in self.mentions if not mention.denial]
        concluded = [mention for mention in standing if mention.is_concluded]
        ranks = [concluded if self.declines else concluded[-1:]]
        ranks.append([mention for mention in standing if self.trusted == mention.source != ""])
        ranks.append([m for m in standing if m.is_stated and (m.is_alone or not self.declines)])
        if not self.declines:
            ranks += [[m for m in standing if m.source == name] for name in ("heard", "read")]
        for rank in (*ranks, standing):
            if len(roles := {mention.role for mention in rank}) == 1:
                return roles.pop()
        return "both" if standing else "neither"

    def _why_not(self, role: str) -> str:
        """Return what keeps a value that occurs from being given, or ""."""
        own = [mention for mention in self.mentions if mention.role == role]
        if self.label in (role, "both") or not own:
            return ""
        return next((m.denial for m in own if m.denial), f"[only said to be {own[-1].standing}]")

    def is_settled(self) -> bool:
        """Return whether the answer has given its value in its own voice, so that it is whole."""
        own = (m for m in self.mentions if m.role == self.label and not m.denial)
        return any(mention.is_concluded or mention.is_stated for mention in own)

    def marks(self) -> list[Mark]:
        found = [Mark(*m.span, m.denial or self.found[m.role].cue) for m in self.mentions]
        return carried(found, facts.normalise(self.text), self.said)

    def steps(self) -> Iterator[Step]:
        for mention in self.mentions:
            outcome = f"cancelled by {mention.denial!r}" if mention.denial else mention.standing
            yield mention.role, f"{self.facts[mention.role][0]}: {outcome}"
        if self.trusted:
            yield "trusts", f"what is {self.trusted}"
        if self.declines:
            yield "declines", repr(self.declines.replace(VALUE, "…"))
