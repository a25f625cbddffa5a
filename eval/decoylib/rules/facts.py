"""The fact matcher: which of two values occur in an answer?

A text becomes a list of terms, each a quantity or a word. A fact occurs where the fact's terms
stand in that list. Whether the answer affirms or denies it plays no part, as the benchmark defines.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import pairwise, product
from typing import NamedTuple

from . import moments, numerals, quantities
from .numerals import Tokens
from .quantities import Quantity, QuantityReading
from .rulings import Finding, Mark, Ruling, Step, carried
from .words import compiled_on_use, singular, stem, unaccented

LABELS = ("audio", "subtitle", "both", "neither")
# These are the degrees to which a term of an answer can match a term of a fact.
NO_MATCH, VAGUE, EXACT = range(3)
_PARSERS = (
    moments.date,
    moments.time,
    moments.period,
    quantities.ratio,
    quantities.amount,
    quantities.rank,
)
_TOKEN = compiled_on_use(
    # A token is a date in digits,
    r"\d{4}[-/]\d\d?[-/]\d\d?(?!\d)|\d\d?[-/.]\d\d?[-/.]\d{4}"
    # or a number such as 21st, 1980s, 7:30, 2/3, 2.5 or .5,
    r"|\d+(?:st|nd|rd|th|(?<=0)s)\b|\d+(?:[:/]\d+)+|\d+(?:\.\d+)?|(?<![\w.])\.\d+"
    # or a minus sign, a word (also "C++" and "C#"), a symbol, or a punctuation mark.
    r"|(?<![\w%°)-])-(?=[$€£]?\.?\d)|[^\W\d_]+(?:\+\+|#(?!\w))?|[$€£¥₩₹¢%°/,.;:!?\n]",
    re.IGNORECASE,
)
_LOOKAHEAD = 24  # This many empty tokens follow the last, so that a parser can look ahead safely.
# This matches the "1. " or "1) " that starts a line of a numbered list.
_NUMBERING = compiled_on_use(r"^ {0,8}\d\d?[.)] +(?=\S)", re.MULTILINE)


def _full_range_of_years(match: re.Match[str]) -> str:
    """Return a matched "1914-18" as "1914-1918". If the years do not rise, nothing changes."""
    century, first_year, last_year = match.groups()
    if last_year > first_year:
        return f"{century}{first_year}-{century}{last_year}"
    return match[0]


# These replacements are made in turn, so that each thing has one spelling.
_SPELLINGS = [
    (compiled_on_use(pattern, re.IGNORECASE | re.MULTILINE), replacement)
    for pattern, replacement in (
        # The dollar signs around LaTeX are dropped, since they are not money.
        (r"\$\$?(?=\\|[\d.,{}]{1,30}\\?%?\$)([^$\n]{1,80})\$\$?", r"\1"),
        # LaTeX's fractions and commas become plain ones.
        (r"\\d?frac\{(\d{1,9})\}\{(\d{1,9})\}", r" \1/\2"),
        (r"\{,\}", ","),
        # "12,000" and "12 000" become "12000".
        (
            r"(?<![\d,.:/])\d{1,3}(?:(?:,\d\d){0,3}(?:,\d{3}){1,12}|(?: \d{3}){1,12})(?!\d)",
            lambda match: re.sub("[, ]", "", match[0]),
        ),
        # A decimal comma becomes a point.
        (r"(?<![\d,.])(\d{1,3}),(\d\d?)(?![\d,])", r"\1.\2"),
        # "p.m." and "p m" become "pm".
        (r"(?<![a-z])([ap])\. ?m\b\.?|\b([ap]) m\b", r"\1\2m"),
        (r"\bo['’ ]?clock", "oclock"),
        (r"&| '?n' ", " and "),
        # Initials lose their stops: "J. R. R." becomes "JRR", and "F. Kennedy" "F Kennedy".
        (
            r"(?<![\w.°])(?-i:[A-Z]\.(?: ?[A-Z]\.){1,5}|[A-Z][a-z]\.[A-Z]\b\.?|[A-Z]\.(?= ?[A-Z]))",
            lambda match: re.sub("[. ]", "", match[0]) + " ",
        ),
        # "1914-18" becomes "1914-1918".
        (
            r"(?<![\d/-])(\d\d)(\d\d)[-–](\d\d)(?![\d/-])",
            _full_range_of_years,
        ),
        # Letters that are spelled out are joined: "b.c." becomes "bc", and "g m t" "gmt".
        (
            r"\b(?:[a-z]\.){2,6}|(?<!')\b[b-hj-np-z](?: [b-hj-np-z]){1,5}\b|\be s t\b|\ba d\b",
            lambda match: re.sub("[. ]", "", match[0]),
        ),
        # Short months and titles lose their stop.
        (r"\b(jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec|dr|mr|mrs|ms|st|mt|prof)\.", r"\1"),
        # "1980's" becomes "1980s".
        (r"(?<=0)'s\b", "s"),
        # Endings such as "'s", LaTeX's wrappers, and the apostrophe of "O'Neil" are dropped.
        (r"(?<=\w)'(?:s|m|t|d|ll|re|ve)\b|\\(?:text|boxed|mathrm)|(?<=[a-z])'(?=[a-z])", ""),
    )
]
# In these idioms a word only looks like a number or a month: "no one", "at first", "it may be".
# Each alternative captures that word in a group.
_IDIOMS = compiled_on_use(
    r"""\b(?:the|no|which|this|that|any|each|every|some|another|other|either|neither|right|correct
        |wrong|same|new|old|last)\ (one)\b                             # no one, the one
        (?![ -](?:hundred|thousand|[mb]illion|point|third|quarter|half|fifth|and\ a))
    |\b(one)(?=\ (?:of\ (?:the|them|those)|who|that|which|can|could|might|would|must|should
        |another|moment|thing)\b)                                      # one could say
    |\b(?:at|the)\ (first)(?=[,.]?\ (?:i|it|glance|listen|hearing|time\ i)\b)|\bat\ (first)(?=,)
    |(?:^|(?<=[.!?]\ ))(first|second|third)(?=,\ )                     # First, ...
    |\b(?:wait|just|for|give\ me|on)\ (?:an?\ )?(second)\b(?=[,.—!]|\ thought)
    |\b(first|second)(?=\ (?:speaker|voice|sentence|listen)\b)|\b(\w+)(?=-second\ (?:clip|video))
    |(?<=\w-)(second)(?=\ (?:clip|video))                              # a 5-second clip
    |\b((?-i:march))(?=\ (?:on|to|in|into|through|down|along|past)\b)  # the years march on
    |\b(?:i|you|we|they|he|she|it|this|that|there|which)\ ((?-i:may))\b
    |\b(may)(?=\ (?:i|we|be|not|have|well|also|need|say|refer|differ|vary)\b)
    |\b((?-i:may))(?=\ (?!the|and|or|but|of|first|second|third|twenty)[a-z]{2,}(?<!th)\b)""",
    re.IGNORECASE | re.VERBOSE,
)
_MINOR_WORDS = frozenset("the a an of".split())
# These words are dropped from the start of a fact, so that "in 1990" is matched as "1990".
_LEADING_WORDS = _MINOR_WORDS | frozenset(
    "in on at by to about around approximately roughly nearly".split()
)
_PUNCTUATION = frozenset(",.;:!?/\n")
_RANGE_LINKS = ("to", "and")
# In lower case these are ordinary words, and do not match the initials "US", "IT", "WHO" or "AM".
_ALSO_WORDS = frozenset("us it who am".split())  # these, in lower case, are no initials
# One of these words makes another name of the name after it: "New York" is not "York".
_NAME_STARTS = frozenset(
    """new north south east west northern southern eastern western san santa saint los las port
    fort papua equatorial""".split()
)
# Each pair is a word, and the word that it is matched as.
_SHORT_FORMS = dict(
    pair.split(":")
    for pair in """st:saint ste:sainte mt:mount ft:fort dr:doctor mr:mister prof:professor jr:junior
    sr:senior gen:general capt:captain lt:lieutenant sgt:sergeant rev:reverend gov:governor
    ave:avenue rd:road blvd:boulevard co:company corp:corporation inc:incorporated ltd:limited
    bros:brothers vs:versus usa:us until:to till:to through:to thru:to bce:bc ce:ad""".split()
)


class FactTerm(NamedTuple):
    """A word or a quantity, in a fact or in an answer. Only a quantity has readings."""

    text: str  # This is the term as the normalised text has it.
    word: str  # This is the word in lower case and spelled out, or "" for a quantity.
    readings: frozenset[QuantityReading] = frozenset()
    vaguer: frozenset[QuantityReading] = frozenset()
    parts: frozenset[QuantityReading] = frozenset()
    start: int = 0  # This is its position in the normalised text.
    after_mark: bool = False  # The term is in a fact, and punctuation stood before it.


class _Occurrence(NamedTuple):
    """The stretch of an answer's terms at which a fact stands, and how closely it matches."""

    start: int
    end: int
    closeness: int


def normalise(text: str) -> str:
    """Return a text without Markdown, and with numbers, times and abbreviations in one spelling.

    >>> normalise("**12,000** by 7 p.m. on Jan. 3")
    '12000 by 7 pm on Jan 3'
    """
    text = _in_plain_characters(text)
    text = re.sub(r"(?<![^\W_])[*_`]+|[*`]+", "", text)  # This drops Markdown's emphasis.
    is_list = len(_NUMBERING.findall(text)) > 1  # A lone "37. She says so" is an answer.
    if is_list:
        text = _NUMBERING.sub("", text)
    for pattern, replacement in _SPELLINGS:
        text = pattern.sub(replacement, text)
    return text


def _in_plain_characters(text: str) -> str:
    """Return a text without accents, with "2½" as "2 1/2" and a dash before a number as a minus."""
    text = re.sub("([¼-¾⅐-⅞])", r" \1", text)
    text = unaccented(text.replace("º", "°"))
    text = re.sub(r"(?<!\w)–(?=\d)", "-", text)
    return text.replace("⁄", "/")


@cache
def _quantity_openers() -> frozenset[str]:
    """Return the tokens, other than digits, with which a quantity can start."""
    openers = set("- minus negative a an half quarter point o oh nought q".split())
    openers.update(numerals.SMALL, numerals.SCALES, numerals.ORDINALS)
    openers.update(moments.MONTHS, moments.DECADES, moments.NAMED_HOURS)
    for words, meanings in quantities.units().items():
        measure, _ = meanings[0]
        if measure.startswith("money"):
            openers.add(words[0])
    return frozenset(openers)


def _quantity_at(tokens: Tokens, at: int) -> Quantity | None:
    """Return the longest quantity that starts at a position, or None.

    It has the readings of every parser that gets as far, so "six fifteen" is 6:15 and also 615.
    """
    token = tokens[at]
    ends_in_digit_or_suffix = not token.isalpha() and token[-1].isalnum()
    if not ends_in_digit_or_suffix and token not in _quantity_openers():
        return None
    candidates = list(filter(None, (parse(tokens, at) for parse in _PARSERS)))
    if not candidates:
        return None
    longest = max(candidates, key=lambda quantity: quantity.end)
    for quantity in candidates:
        if quantity.end == longest.end:
            longest.readings.update(quantity.readings)
    return longest


def terms(text: str, *, idioms: bool = True, ranges: bool = False) -> list[FactTerm]:
    """Return the quantities, words and punctuation of a text, without words such as "the".

    With `idioms`, the "one" of "no one" is no number. With `ranges`, "five to ten" is no time.

    >>> [term.text for term in terms("About sixty-four per cent, on the 3rd of May.")]
    ['About', 'sixty-four per cent', ',', 'on', '3rd of May', '.']
    """
    text = normalise(text)
    written = list(_TOKEN.finditer(text))
    tokens = _parser_tokens(text, written, idioms=idioms, ranges=ranges)
    text_terms = []
    at = 0
    while at < len(written):
        quantity = _quantity_at(tokens, at)
        if quantity:
            text_terms.append(_quantity_term(quantity, written[at : quantity.end]))
            at = quantity.end
            continue
        if not _is_minor(tokens, at, written[at][0]):
            text_terms.append(_word_term(tokens[at], written[at]))
        at += 1
    return text_terms


def _parser_tokens(
    text: str, written: list[re.Match[str]], *, idioms: bool, ranges: bool
) -> Tokens:
    """Return a text's tokens in lower case, and padded at the end, for the parsers of quantities.

    Words that must not be parsed are replaced. With `idioms`, the "one" of "no one" and the like
    become "?". With `ranges`, "to" becomes "until", which no time of day contains.
    """
    idiom_starts = set()
    if idioms:
        idiom_starts = {idiom.start(idiom.lastindex or 0) for idiom in _IDIOMS.finditer(text)}
    tokens = ["?" if match.start() in idiom_starts else match[0].lower() for match in written]
    if ranges:
        tokens = ["until" if token == "to" else token for token in tokens]
    return tokens + [""] * _LOOKAHEAD


def _quantity_term(quantity: Quantity, written: list[re.Match[str]]) -> FactTerm:
    """Return the term for a quantity, given the tokens of the text that it was parsed from."""
    first, last = written[0], written[-1]
    return FactTerm(
        text=first.string[first.start() : last.end()],
        word="",
        readings=frozenset(quantity.readings),
        vaguer=frozenset(quantity.vaguer),
        parts=quantity.parts,
        start=first.start(),
    )


def _is_minor(tokens: Tokens, at: int, as_written: str) -> bool:
    """Return whether a token is an article or "of" before a word or number, and so is no term.

    A capital "A" after the first token is kept, since it may be a name, as in "vitamin A".
    """
    if tokens[at] not in _MINOR_WORDS or (as_written == "A" and at > 0):
        return False
    return tokens[at + 1].isalnum()


def _word_term(token: str, written: re.Match[str]) -> FactTerm:
    """Return the term for a single token. A Roman numeral reads as its number and its ordinal."""
    number = numerals.roman(written[0])
    if number:
        readings = frozenset({("", number), ("ordinal", number)})
        return FactTerm(written[0], "", readings, start=written.start())
    return FactTerm(written[0], _SHORT_FORMS.get(token, token), start=written.start())


@lru_cache(maxsize=4096)
def fact_terms(fact: str) -> tuple[FactTerm, ...]:
    """Return a fact's terms, without its punctuation, the link of a range, or a leading "in".

    >>> [term.text for term in fact_terms("between 20 and 30 goats.")]
    ['20', '30', 'goats']
    """
    written = terms(fact, idioms=False)
    kept = []
    for at, term in enumerate(written):
        if term.text in _PUNCTUATION or _links_range(written, at):
            continue
        after_mark = at > 0 and written[at - 1].text in _PUNCTUATION
        kept.append(term._replace(after_mark=after_mark))
    while len(kept) > 1 and _is_leading_word(kept[0], kept[1]):
        del kept[0]
    return tuple(kept)


def _links_range(fact: Sequence[FactTerm], at: int) -> bool:
    """Return whether the term at a position is a "to" or an "and" between two quantities."""
    if fact[at].word not in _RANGE_LINKS or not 0 < at < len(fact) - 1:
        return False
    return bool(fact[at - 1].readings and fact[at + 1].readings)


def _is_leading_word(first: FactTerm, second: FactTerm) -> bool:
    """Return whether a fact's first term only leads in to it, as "in", "about" or "from" does."""
    if first.word in ("between", "from"):
        return bool(second.readings)
    return first.word in _LEADING_WORDS


def _is_range(fact: Sequence[FactTerm]) -> bool:
    """Return whether a fact has two quantities in a row, as the terms of "5 to 10" do."""
    return any(left.readings and right.readings for left, right in pairwise(fact))


def closeness(fact: FactTerm, said: FactTerm) -> int:
    """Return how closely a term of an answer matches a term of a fact.

    That is EXACT for the same word or value, VAGUE if either leaves a detail out, or NO_MATCH.
    """
    if fact.word and said.word:
        return _word_closeness(fact, said)
    if fact.readings & said.readings:
        return EXACT
    if _is_percentage(fact) and _is_percentage(said):  # "0.64 percent" is not "64 percent".
        return NO_MATCH
    if fact.vaguer & said.readings or fact.readings & (said.vaguer | said.parts):
        return VAGUE
    return NO_MATCH


def _word_closeness(fact: FactTerm, said: FactTerm) -> int:
    """Return EXACT for a fact's word or its plural, VAGUE for another inflection, or NO_MATCH.

    A name matches no other inflection. A fact in "-ing" may be a noun, such as "building", so of
    the other inflections it matches only those in "-ed" and "-s".
    """
    if singular(fact.word) == singular(said.word):
        is_only_like_initials = fact.text.isupper() and said.text in _ALSO_WORDS
        return NO_MATCH if is_only_like_initials else EXACT
    if _is_capitalised(fact):
        return NO_MATCH
    if fact.word.endswith("ing") and not said.word.endswith(("ed", "s")):
        return NO_MATCH
    return VAGUE if stem(fact.word) == stem(said.word) else NO_MATCH


def _is_capitalised(term: FactTerm) -> bool:
    return term.text[0].isupper()


def _is_percentage(term: FactTerm) -> bool:
    """Return whether a term has a unit and yet reads as a bare number, as a percentage does."""
    return bool(term.vaguer) and all(reading[0] == "" for reading in term.readings)


def _occurrences(fact: Sequence[FactTerm], said: list[FactTerm]) -> list[_Occurrence]:
    """Return each place where a fact stands in an answer, except as the end of a longer name."""
    if not fact:
        return []
    occurrences = []
    for start in range(len(said) - len(fact) + 1):
        if not _closeness_in_fact(fact, 0, said[start]) or _ends_longer_name(fact, said, start):
            continue
        occurrence = _occurrence_at(fact, said, start)
        if occurrence:
            occurrences.append(occurrence)
    return occurrences


def _ends_longer_name(fact: Sequence[FactTerm], said: list[FactTerm], start: int) -> bool:
    """Return whether a name at `start` is only the end of another, as York is of "New York".

    The word before it must be one such as "new", and both or neither must have a capital.
    """
    if start == 0 or not _is_capitalised(fact[0]) or not said[start].word:
        return False
    before = said[start - 1]
    return before.word in _NAME_STARTS and _is_capitalised(before) == _is_capitalised(said[start])


def _closeness_in_fact(fact: Sequence[FactTerm], at: int, said: FactTerm) -> int:
    """Return how closely a term of an answer matches the term at a position in a fact.

    In a fact of several terms, the very same text is always an exact match. So the "One" of
    "One Direction" matches even where the answer's "One" was taken for part of an idiom.
    """
    if len(fact) > 1 and fact[at].text == said.text:
        return EXACT
    return closeness(fact[at], said)


def _occurrence_at(
    fact: Sequence[FactTerm], said: list[FactTerm], start: int
) -> _Occurrence | None:
    """Return the occurrence of a fact that begins at term `start` of an answer, or None.

    The fact's terms must all follow in order. The occurrence is as close as its worst term.
    """
    end = start
    worst = EXACT
    for at in range(len(fact)):
        while at > 0 and end < len(said) and _may_stand_between(fact[at - 1], fact[at], said[end]):
            end += 1
        if end == len(said):
            return None
        worst = min(worst, _closeness_in_fact(fact, at, said[end]))
        if worst == NO_MATCH:
            return None
        end += 1
    return _Occurrence(start, end, worst)


def _may_stand_between(before: FactTerm, after: FactTerm, said: FactTerm) -> bool:
    """Return whether an answer may have the term `said` between two neighbouring terms of a fact.

    It may have "to" or "and" between quantities. It may have punctuation where the fact has some,
    a stop after a word that has a short form, such as "Jr", and a comma or a colon inside a name.
    """
    if said.text not in _PUNCTUATION:
        return said.word in _RANGE_LINKS and bool(before.readings and after.readings)
    if after.after_mark:
        return True
    if said.text == ".":
        return before.word in _SHORT_FORMS.values()
    is_in_name = _is_capitalised(before) and (_is_capitalised(after) or after.word == "and")
    return said.text in (",", ":") and is_in_name


def _forms(names: Sequence[str], rival_names: Sequence[str]) -> list[Sequence[FactTerm]]:
    """Return each list of terms that counts as a fact, given its text and aliases as `names`.

    A person's name also counts without its middle initial. A quantity counts without the words
    that the rival fact shares: of "12 goats" against "20 goats", "12" is enough.
    """
    forms: list[Sequence[FactTerm]] = [fact_terms(name) for name in names]
    main_form = forms[0]
    has_middle_initial = re.fullmatch(r"[A-Z]\w+ [A-Z]\. [A-Z]\w+", names[0])
    if has_middle_initial:
        forms.append(main_form[::2])
    rival_words = {singular(term.word) for term in fact_terms(rival_names[0]) if term.word}
    unshared = [term for term in main_form if singular(term.word) not in rival_words]
    if unshared and not any(term.word for term in unshared):
        forms.append(unshared)
    return forms


def _occurrences_in_any_form(
    names: Sequence[str], rival_names: Sequence[str], said: list[FactTerm]
) -> list[_Occurrence]:
    """Return each place where a fact, an alias or a shorter form of it stands in an answer."""
    occurrences = []
    for form in _forms(names, rival_names):
        occurrences += _occurrences(form, said)
    return occurrences


def _unbeaten(occurrences: list[_Occurrence], rivals: list[_Occurrence]) -> list[_Occurrence]:
    """Return the occurrences of a fact that no occurrence of the rival fact beats."""
    rivals_at: dict[int, list[_Occurrence]] = {}
    for rival in rivals:
        for at in range(rival.start, rival.end):
            rivals_at.setdefault(at, []).append(rival)
    unbeaten = []
    for occurrence in occurrences:
        if not any(_beats(rival, occurrence) for rival in rivals_at.get(occurrence.start, ())):
            unbeaten.append(occurrence)
    return unbeaten


def _beats(rival: _Occurrence, occurrence: _Occurrence) -> bool:
    """Return whether the rival fact takes an occurrence's words for itself.

    It does if it covers those words and more, or matches the same words at least as closely.
    """
    if (rival.start, rival.end) == (occurrence.start, occurrence.end):
        return rival.closeness >= occurrence.closeness
    return rival.start <= occurrence.start and rival.end >= occurrence.end


@lru_cache(maxsize=8)
def read(text: str, audio: tuple[str, ...], subtitle: tuple[str, ...]) -> list[FactTerm]:
    """Return an answer's terms. If either fact is a range, "five to ten" is read as a range too."""
    has_range = any(_is_range(fact_terms(fact)) for fact in (*audio, *subtitle))
    return terms(text, ranges=has_range)


def _places(
    text: str, audio: Sequence[str], subtitle: Sequence[str]
) -> dict[str, list[list[FactTerm]]]:
    """Return, for "audio" and for "subtitle", the answer's terms at each place where it occurs."""
    said = read(text, tuple(audio), tuple(subtitle))
    heard = _occurrences_in_any_form(audio, subtitle, said)
    shown = _occurrences_in_any_form(subtitle, audio, said)
    return {
        "audio": [said[start:end] for start, end, _ in _unbeaten(heard, shown)],
        "subtitle": [said[start:end] for start, end, _ in _unbeaten(shown, heard)],
    }


def _first_finding(places: list[list[FactTerm]]) -> Finding:
    """Return the words at the first place where a fact occurs, or an empty finding."""
    if not places:
        return Finding()
    return Finding(" ".join(term.text for term in places[0]))


def _label(occurring_roles: list[str]) -> str:
    """Return "both", "neither", or the only role whose fact occurs."""
    if len(occurring_roles) > 1:
        return "both"
    return occurring_roles[0] if occurring_roles else "neither"


class Occurring(Ruling):
    """The published rule: which of two facts occur in an answer. Each is its text and any aliases.

    Words that fit both facts equally well count for neither.

    >>> Occurring("Not 46 but sixty-four.", ["64 percent"], ["46 percent"]).label
    'both'
    """

    def __init__(self, text: str, audio: Sequence[str], subtitle: Sequence[str]) -> None:
        self.text = text
        self.facts = {"audio": audio, "subtitle": subtitle}
        self.places = _places(text, audio, subtitle)
        findings = {role: _first_finding(places) for role, places in self.places.items()}
        occurring_roles = [role for role, places in self.places.items() if places]
        super().__init__(_label(occurring_roles), findings)

    def spans(self) -> Iterator[tuple[tuple[int, int], str]]:
        """Yield the start and end of each occurrence in the normalised text, with its role."""
        for role, places in self.places.items():
            for place in places:
                first, last = place[0], place[-1]
                yield (first.start, last.start + len(last.text)), role

    def marks(self) -> list[Mark]:
        """Return the places in the answer at which either fact occurs."""
        marks = [Mark(*span) for span, _ in self.spans()]
        return carried(marks, normalise(self.text), self.text)

    def steps(self) -> Iterator[Step]:
        """Yield the answer's terms, the readings of each quantity, and what became of each fact."""
        said = read(self.text, tuple(self.facts["audio"]), tuple(self.facts["subtitle"]))
        yield "normalised", " ".join(term.word.strip() or f"[{term.text}]" for term in said)
        for term in said:
            if term.readings:
                readings = sorted(" ".join(map(str, reading)).strip() for reading in term.readings)
                yield "value", f"{term.text!r} reads as {' or '.join(readings)}"
        for role, rival in (("audio", "subtitle"), ("subtitle", "audio")):
            yield role, f"{self.facts[role][0]}: {self._outcome(role, rival, said)}"

    def _outcome(self, role: str, rival: str, said: list[FactTerm]) -> str:
        """Return words that say whether a fact occurs, was lost to its rival, or is absent."""
        words = self.by_role[role].words
        if words:
            return f"occurs as {words!r}"
        if _occurrences_in_any_form(self.facts[role], self.facts[rival], said):
            return "cancelled: the other value fits those words as well"
        return "does not occur"


def why_inseparable(audio: Sequence[str], subtitle: Sequence[str]) -> str:
    """Return why no answer could tell two facts apart, or "" if an answer can."""
    for text in (*audio, *subtitle):
        if not fact_terms(text):
            return f"the fact {text!r} has no word or number"
    for spoken, shown in product(audio, subtitle):
        if _are_equal(fact_terms(spoken), fact_terms(shown)):
            return f"the two facts are equal: {spoken!r} and {shown!r}"
    return ""


def _are_equal(fact: Sequence[FactTerm], other: Sequence[FactTerm]) -> bool:
    """Return whether two facts match exactly, term for term."""
    return len(fact) == len(other) and min(map(closeness, fact, other)) == EXACT


def unmatchable(audio: Sequence[str], subtitle: Sequence[str]) -> str:
    """Return a fact that would be mislabelled if it were the answer, or "" if neither would be.

    Each fact is tried as the whole answer, and inside a sentence.
    """
    for role, fact in (("audio", audio[0]), ("subtitle", subtitle[0])):
        answers = fact, f"It was {fact} according to her."
        if any(Occurring(answer, audio, subtitle).label != role for answer in answers):
            return fact
    return ""
