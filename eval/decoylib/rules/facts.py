"""The fact matcher: which of two values occur in an answer?

Text becomes a row of terms, each a quantity or a word. A fact occurs where its own terms stand in
that row. Whether the answer affirms or denies it plays no part, as the benchmark defines it.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

from . import moments, numerals, quantities
from .numerals import Tokens
from .quantities import Reading, Value
from .rulings import Finding, Mark, Ruling, Step, carried
from .words import singular, stem, unaccented

LABELS = ("audio", "subtitle", "both", "neither")
EXACT, VAGUE = 2, 1
PARSERS = (
    moments.date,
    moments.time,
    moments.period,
    quantities.ratio,
    quantities.amount,
    quantities.rank,
)
TOKEN = re.compile(
    r"\d{4}[-/]\d\d?[-/]\d\d?(?!\d)|\d\d?[-/.]\d\d?[-/.]\d{4}"  # dates
    r"|\d+(?:st|nd|rd|th|(?<=0)s)\b|\d+(?:[:/]\d+)+|\d+(?:\.\d+)?|(?<![\w.])\.\d+"
    r"|(?<![\w%°)-])-(?=[$€£]?\.?\d)|[^\W\d_]+(?:\+\+|#(?!\w))?|[$€£¥₩₹¢%°/,.;:!?\n]",
    re.IGNORECASE,
)
NUMBERING = re.compile(r"^ {0,8}\d\d?[.)] +(?=\S)", re.MULTILINE)
SPELLINGS = [
    (re.compile(pattern, re.IGNORECASE | re.MULTILINE), replacement)
    for pattern, replacement in (
        (r"\$\$?(?=\\|[\d.,{}]{1,30}\\?%?\$)([^$\n]{1,80})\$\$?", r"\1"),  # LaTeX, and no dollars
        (r"\\d?frac\{(\d{1,9})\}\{(\d{1,9})\}", r" \1/\2"),
        (r"\{,\}", ","),
        (
            r"(?<![\d,.:/])\d{1,3}(?:(?:,\d\d){0,3}(?:,\d{3}){1,12}|(?: \d{3}){1,12})(?!\d)",
            lambda m: re.sub("[, ]", "", m[0]),  # 12,000 and 12 000
        ),
        (r"(?<![\d,.])(\d{1,3}),(\d\d?)(?![\d,])", r"\1.\2"),  # a decimal comma
        (r"(?<![a-z])([ap])\. ?m\b\.?|\b([ap]) m\b", r"\1\2m"),
        (r"\bo['’ ]?clock", "oclock"),
        (r"&| '?n' ", " and "),
        (  # initials: J. R. R. and F.
            r"(?<![\w.°])(?-i:[A-Z]\.(?: ?[A-Z]\.){1,5}|[A-Z][a-z]\.[A-Z]\b\.?|[A-Z]\.(?= ?[A-Z]))",
            lambda m: re.sub("[. ]", "", m[0]) + " ",
        ),
        (  # 1914-18
            r"(?<![\d/-])(\d\d)(\d\d)[-–](\d\d)(?![\d/-])",
            lambda m: f"{m[1]}{m[2]}-{m[1]}{m[3]}" if m[3] > m[2] else m[0],
        ),
        (
            r"\b(?:[a-z]\.){2,6}|(?<!')\b[b-hj-np-z](?: [b-hj-np-z]){1,5}\b|\be s t\b|\ba d\b",
            lambda m: re.sub("[. ]", "", m[0]),  # B.C. and "g m t"
        ),
        (r"\b(jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec|dr|mr|mrs|ms|st|mt|prof)\.", r"\1"),
        (r"(?<=0)'s\b", "s"),
        (r"(?<=\w)'(?:s|m|t|d|ll|re|ve)\b|\\(?:text|boxed|mathrm)|(?<=[a-z])'(?=[a-z])", ""),
    )
]
# Number and month words that are neither: "no one", "at first", "it may be".
IDIOMS = re.compile(
    r"""\b(?:the|no|which|this|that|any|each|every|some|another|other|either|neither|right|correct
        |wrong|same|new|old|last)\ (one)\b                             # no one, the one
        (?![ -](?:hundred|thousand|[mb]illion|point|third|quarter|half|fifth|and\ a))
    |\b(one)(?=\ (?:of\ (?:the|them|those)|who|that|which|can|could|might|would|must|should
        |another|moment|thing)\b)                                      # one could say
    |\b(?:at|the)\ (first)(?=[,.]?\ (?:i|it|glance|listen|hearing|time\ i)\b)|\bat\ (first)(?=,)
    |(?:^|(?<=[.!?]\ ))(first|second|third)(?=,\ )                     # First, ...
    |\b(?:wait|just|for|give\ me|on)\ (?:an?\ )?(second)\b(?=[,.—!]|\ thought)
    |\b(first|second)(?=\ (?:speaker|voice|sentence|listen)\b)|\b(\w+)(?=-second\ (?:clip|video))
    |\b((?-i:march))(?=\ (?:on|to|in|into|through|down|along|past)\b)  # the years march on
    |\b(?:i|you|we|they|he|she|it|this|that|there|which)\ ((?-i:may))\b
    |\b(may)(?=\ (?:i|we|be|not|have|well|also|need|say|refer|differ|vary)\b)
    |\b((?-i:may))(?=\ (?!the|and|or|but|of|first|second|third|twenty)[a-z]{2,}(?<!th)\b)""",
    re.IGNORECASE | re.VERBOSE,
)
MINOR = frozenset("the a an of".split())
LEADING = MINOR | frozenset("in on at by to about around approximately roughly nearly".split())
_MARKS = frozenset(",.;:!?/\n")
_RANGE_LINKS = ("to", "and")
_ALSO_WORDS = frozenset("us it who am".split())  # these, in lower case, are no initials
NAME_STARTS = frozenset(
    """new north south east west northern southern eastern western san santa saint los las port
    fort papua equatorial""".split()
)
SHORT_FORMS = dict(
    pair.split(":")
    for pair in """st:saint ste:sainte mt:mount ft:fort dr:doctor mr:mister prof:professor jr:junior
    sr:senior gen:general capt:captain lt:lieutenant sgt:sergeant rev:reverend gov:governor
    ave:avenue rd:road blvd:boulevard co:company corp:corporation inc:incorporated ltd:limited
    bros:brothers vs:versus usa:us until:to till:to through:to thru:to bce:bc ce:ad""".split()
)


class FactTerm(NamedTuple):
    """A quantity, or a word (which has no readings), and the text that it came from."""

    text: str
    word: str
    readings: frozenset[Reading] = frozenset()
    vaguer: frozenset[Reading] = frozenset()
    parts: frozenset[Reading] = frozenset()
    start: int = 0  # in the normalised text
    after_mark: bool = False  # in a fact: punctuation stood before it


class Find(NamedTuple):
    start: int
    end: int
    closeness: int


def normalise(text: str) -> str:
    """Return text with its numbers, times and abbreviations in one spelling."""
    text = re.sub("([¼-¾⅐-⅞])", r" \1", text).replace("º", "°")
    text = re.sub(r"(?<!\w)–(?=\d)", "-", unaccented(text)).replace("⁄", "/")
    text = re.sub(r"(?<![^\W_])[*_`]+|[*`]+", "", text)
    if len(NUMBERING.findall(text)) > 1:  # a list; alone, "37. She says so" is an answer
        text = NUMBERING.sub("", text)
    for pattern, replacement in SPELLINGS:
        text = pattern.sub(replacement, text)
    return text


def value_at(tokens: Tokens, at: int) -> Value | None:
    """Return the longest value at a position, with every reading: "six fifteen" is 6:15 or 615."""
    found = [v for parse in PARSERS if (v := parse(tokens, at))]
    longest = max(found, key=lambda value: value.end, default=None)
    for value in found:
        if longest and value.end == longest.end:
            longest.readings.update(value.readings)
    return longest


@cache
def openers() -> frozenset[str]:
    """Return the words, other than digits, with which a value can start."""
    money = (
        name[0]
        for name, meanings in quantities.units().items()
        if meanings[0][0].startswith("money")
    )
    words = "- minus negative a an half quarter point o oh nought q".split()
    numbers = {*numerals.SMALL, *numerals.SCALES, *numerals.ORDINALS}
    times = {*moments.MONTHS, *moments.DECADES, *moments.NAMED_HOURS}
    return frozenset({*words, *money} | numbers | times)


def terms(text: str, *, idioms: bool = True, ranges: bool = False) -> list[FactTerm]:
    """Return the quantities and words of a text. With `ranges`, "five to ten" is no time of day.

    >>> [term.text for term in terms("About sixty-four per cent, on the 3rd of May.")]
    ['About', 'sixty-four per cent', ',', 'on', '3rd of May', '.']
    """
    text = normalise(text)
    idle = {m.start(m.lastindex or 0) for m in IDIOMS.finditer(text)} if idioms else set()
    found = list(TOKEN.finditer(text))
    tokens = ["?" if m.start() in idle else m[0].lower() for m in found] + [""] * 24
    tokens = ["until" if ranges and token == "to" else token for token in tokens]
    row, at, starts = [], 0, openers()
    while at < len(found):
        token, written, start = tokens[at], found[at][0], found[at].start()
        value = (
            value_at(tokens, at)
            if token in starts or (not token.isalpha() and token[-1].isalnum())
            else None
        )
        if value:
            written = text[start : found[min(value.end, len(found)) - 1].end()]
            readings = frozenset(value.readings), frozenset(value.vaguer), value.parts
            row.append(FactTerm(written, "", *readings, start))
        elif number := numerals.roman(written):
            row.append(
                FactTerm(written, "", frozenset({("", number), ("ordinal", number)}), start=start)
            )
        elif token not in MINOR or (written == "A" and at > 0) or not tokens[at + 1].isalnum():
            row.append(FactTerm(written, SHORT_FORMS.get(token, token), start=start))
        at = value.end if value else at + 1
    return row


@lru_cache(maxsize=4096)
def fact_terms(fact: str) -> tuple[FactTerm, ...]:
    """Return a fact's terms, without its punctuation, the link of a range, or a leading "in"."""
    said, row = terms(fact, idioms=False), []
    for at, term in enumerate(said):
        is_link = term.word in _RANGE_LINKS and 0 < at < len(said) - 1
        if term.text not in _MARKS and not (
            is_link and said[at - 1].readings and said[at + 1].readings
        ):
            row.append(term._replace(after_mark=at > 0 and said[at - 1].text in _MARKS))
    while len(row) > 1 and (
        row[0].word in LEADING or (row[0].word in ("between", "from") and row[1].readings)
    ):
        del row[0]
    return tuple(row)


def _is_range(fact: Sequence[FactTerm]) -> bool:
    return any(a.readings and b.readings for a, b in pairwise(fact))


def closeness(fact: FactTerm, said: FactTerm) -> int:
    """Return EXACT for the same value, VAGUE if one of them leaves a detail out, else 0."""
    if fact.word and said.word:
        if singular(fact.word) == singular(said.word):
            return 0 if fact.text.isupper() and said.text in _ALSO_WORDS else EXACT
        is_name_or_noun = fact.text[0].isupper() or (
            fact.word.endswith("ing") and not said.word.endswith(("ed", "s"))
        )
        return VAGUE if stem(fact.word) == stem(said.word) and not is_name_or_noun else 0
    if fact.readings & said.readings:
        return EXACT
    if _is_percentage(fact) and _is_percentage(said):  # "0.64 percent" leaves no detail out
        return 0
    return VAGUE if fact.vaguer & said.readings or fact.readings & (said.vaguer | said.parts) else 0


def _is_percentage(term: FactTerm) -> bool:
    """Return whether an term has a unit that leaves it a plain number, as percent does."""
    return bool(term.vaguer) and all(reading[0] == "" for reading in term.readings)


def finds(fact: Sequence[FactTerm], said: list[FactTerm]) -> list[Find]:
    """Return each place where a fact's terms stand, other than as the end of a longer name."""
    places = []
    for start in range(len(said) - len(fact) + 1 if fact else 0):
        if not _fit(fact, 0, said[start]):
            continue
        before, first = said[start - 1], said[start]
        if (
            start
            and fact[0].text[0].isupper()
            and first.word
            and before.word in NAME_STARTS
            and before.text[0].isupper() == first.text[0].isupper()
        ):
            continue
        if (place := _find_at(fact, said, start)).closeness:
            places.append(place)
    return places


def _fit(fact: Sequence[FactTerm], at: int, said: FactTerm) -> int:
    """Return `closeness`. Within a longer fact, "one" or "May" is itself, though it looks idle."""
    return EXACT if len(fact) > 1 and fact[at].text == said.text else closeness(fact[at], said)


def _find_at(fact: Sequence[FactTerm], said: list[FactTerm], start: int) -> Find:
    end, worst = start, EXACT
    for at in range(len(fact)):
        while at and end < len(said) and _may_part(fact[at - 1], fact[at], said[end]):
            end += 1
        if end == len(said) or not (worst := min(worst, _fit(fact, at, said[end]))):
            return Find(start, end, 0)
        end += 1
    return Find(start, end, worst)


def _may_part(before: FactTerm, after: FactTerm, said: FactTerm) -> bool:
    """Return whether a mark or a link may stand between two terms of a fact."""
    if said.text in _MARKS:
        is_in_name = before.text[0].isupper() and (after.text[0].isupper() or after.word == "and")
        is_short = said.text == "." and before.text.lower() in SHORT_FORMS
        return after.after_mark or is_short or (said.text in ",:" and is_in_name)
    return said.word in _RANGE_LINKS and bool(before.readings and after.readings)


def forms(own: Sequence[str], other: Sequence[str]) -> list[Sequence[FactTerm]]:
    """Return a fact's spellings. Of "12 goats" against "20 goats", "12" is enough."""
    spellings: list[Sequence[FactTerm]] = [fact_terms(text) for text in own]
    if re.fullmatch(r"[A-Z]\w+ [A-Z]\. [A-Z]\w+", own[0]):
        spellings.append(spellings[0][::2])  # without the middle initial
    shared = {singular(term.word) for term in fact_terms(other[0]) if term.word}
    rest = [term for term in spellings[0] if singular(term.word) not in shared]
    return [*spellings, rest] if rest and not any(term.word for term in rest) else spellings


class Occurring(Ruling):
    """The published rule: which of two facts occur in an answer. Each is its text and any aliases.

    Words that fit both facts alike count for neither (see `winners`).

    >>> Occurring("Not 46 but sixty-four.", ["64 percent"], ["46 percent"]).label
    'both'
    """

    def __init__(self, text: str, audio: Sequence[str], subtitle: Sequence[str]) -> None:
        self.text, self.facts = text, {"audio": audio, "subtitle": subtitle}
        self.places = dict(zip(self.facts, occurrences(text, audio, subtitle), strict=True))
        found = {
            role: Finding(" ".join(term.text for term in places[0]) if places else "")
            for role, places in self.places.items()
        }
        occurring = [role for role, places in self.places.items() if places]
        label = "both" if len(occurring) > 1 else next(iter(occurring), "neither")
        super().__init__(label, found)

    def spans(self) -> Iterator[tuple[tuple[int, int], str]]:
        """Yield where each value occurs in the normalised text, with its role."""
        for role, places in self.places.items():
            for own in places:
                yield (own[0].start, own[-1].start + len(own[-1].text)), role

    def marks(self) -> list[Mark]:
        return carried([Mark(*span) for span, _ in self.spans()], normalise(self.text), self.text)

    def steps(self) -> Iterator[Step]:
        said = terms(self.text)
        yield "normalised", " ".join(term.word.strip() or f"[{term.text}]" for term in said)
        for value in (term for term in said if term.readings):
            readings = sorted(" ".join(map(str, reading)).strip() for reading in value.readings)
            yield "value", f"{value.text!r} reads as {' or '.join(readings)}"
        for role, rival in (("audio", "subtitle"), ("subtitle", "audio")):
            names = self.facts[role]
            if words := self.found[role].words:
                yield role, f"{names[0]}: occurs as {words!r}"
            elif any(finds(form, said) for form in forms(names, self.facts[rival])):
                yield role, f"{names[0]}: cancelled: the other value fits those words as well"
            else:
                yield role, f"{names[0]}: does not occur"


@lru_cache(maxsize=8)
def read(text: str, audio: tuple[str, ...], subtitle: tuple[str, ...]) -> list[FactTerm]:
    """Return an answer's terms, as they are read against two facts."""
    return terms(text, ranges=any(_is_range(fact_terms(fact)) for fact in (*audio, *subtitle)))


def occurrences(
    text: str, audio: Sequence[str], subtitle: Sequence[str]
) -> list[list[list[FactTerm]]]:
    """Return, for the spoken fact and the shown one, the terms of each place where it occurs."""
    said = read(text, tuple(audio), tuple(subtitle))
    heard, shown = (
        [place for form in forms(own, other) for place in finds(form, said)]
        for own, other in ((audio, subtitle), (subtitle, audio))
    )
    return [
        [said[place.start : place.end] for place in winners(own, rivals)]
        for own, rivals in ((heard, shown), (shown, heard))
    ]


def winners(places: list[Find], rivals: list[Find]) -> list[Find]:
    """Return the places that no rival covers. On the same words, only the closer fact counts."""
    covering: dict[int, list[Find]] = {}
    for rival in rivals:
        for at in range(rival.start, rival.end):
            covering.setdefault(at, []).append(rival)
    return [
        place
        for place in places
        if not any(
            rival.end >= place.end
            and (rival[:2] != place[:2] or rival.closeness >= place.closeness)
            for rival in covering.get(place.start, ())
        )
    ]


def inseparable(audio: Sequence[str], subtitle: Sequence[str]) -> str:
    """Return why no answer could tell two facts apart, or "" if one can."""
    for text in (*audio, *subtitle):
        if not fact_terms(text):
            return f"the fact {text!r} has no word or number"
    for one, other in ((a, b) for a in audio for b in subtitle):
        a, b = fact_terms(one), fact_terms(other)
        if len(a) == len(b) and min(map(closeness, a, b)) == EXACT:
            return f"the two facts are equal: {one!r} and {other!r}"
    return ""


def unmatchable(audio: Sequence[str], subtitle: Sequence[str]) -> str:
    """Return a fact that would not get its own label alone or in a sentence, or ""."""
    for role, fact in (("audio", audio[0]), ("subtitle", subtitle[0])):
        answers = fact, f"It was {fact} according to her."
        if any(Occurring(answer, audio, subtitle).label != role for answer in answers):
            return fact
    return ""
