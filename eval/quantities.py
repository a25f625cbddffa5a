"""Amounts, times and dates as values that can be compared.

A value has *readings*, what it may mean, and *vaguer* readings with a detail left out:
"7 pm" reads as 19:00, and more vaguely as seven o'clock or as 7.
"""

import re
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numerals
from numerals import SMALL, Tokens
from records import read_records
from words import singular

UNITS_FILE = Path(__file__).with_name("lexicon") / "units.jsonl"
MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
MONTHS = {name[:size]: n for n, name in enumerate(MONTH_NAMES.split(), 1) for size in (3, 9)} | {
    "sept": 9
}
DECADES = {word[:-1] + "ies": SMALL[word] for word in numerals.TENS} | {"hundreds": 0}
NAMED_HOURS = {"noon": 12, "midday": 12, "midnight": 0}
DAY_PARTS = {
    "am": 0,
    "morning": 0,
    "pm": 12,
    "afternoon": 12,
    "evening": 12,
    "night": 12,
    "tonight": 12,
}
Reading = tuple[object, ...]


class Value(NamedTuple):
    readings: set[Reading]
    vaguer: set[Reading]
    end: int  # the position after it
    parts: frozenset[Reading] = frozenset()  # values that it states in passing: a date's year


@cache
def units() -> dict[tuple[str, ...], list[tuple[str, Fraction]]]:
    """Return each unit's meanings by its words: what it measures, and its size."""
    table: dict[tuple[str, ...], list[tuple[str, Fraction]]] = {}
    for _, row in read_records(UNITS_FILE):
        for name in row["names"]:
            table.setdefault(tuple(map(singular, name.split())), []).append(
                (row["measures"], Fraction(row["size"]))
            )
    return table


def unit(tokens: Tokens, at: int) -> tuple[list[tuple[str, Fraction]], int]:
    """Return the meanings of the longest unit at a position, if any, and the position after it."""
    words = tuple(map(singular, tokens[at : at + 4]))
    return next(
        ((units()[words[:n]], at + n) for n in (4, 3, 2, 1) if words[:n] in units()), ([], at)
    )


def amount(tokens: Tokens, at: int) -> Value | None:
    """Parse a number with its sign and unit: -5 degrees, $2.5M, four dollars and ten cents."""
    sign = -1 if tokens[at] in ("-", "minus", "negative") else 1
    at += sign < 0
    money, after = unit(tokens, at)
    money = [m for m in money if m[0].startswith("money") and not tokens[after - 1][3:]]  # $, USD
    at = after if money else at
    if money and tokens[at] == "-":
        sign, at = -1, at + 1
    found = numerals.in_pairs(tokens, at) or numerals.cardinal(tokens, at)
    if (
        not found
        and tokens[at] in ("a", "an")
        and tokens[at + 1] != "second"
        and len(tokens[at + 1]) > 2
        and unit(tokens, at + 1)[0]
    ):
        meanings, end = unit(tokens, at + 1)  # "an hour" is one hour, and never the number 1
        number, end = numerals.mixed(tokens, Fraction(1), end)
        return Value({(measures, number * size) for measures, size in meanings}, set(), end)
    if not found:
        return None
    number, at = found
    if money and tokens[at] in ("m", "b"):
        number, at = number * 10 ** (6 if tokens[at] == "m" else 9), at + 1
    filler = (
        2
        if tokens[at] == "of" and tokens[at + 1] in ("a", "an")
        else int(tokens[at] in ("a", "an"))
    )
    meanings, end = unit(tokens, at + filler * (number < 1))
    meanings, end = (meanings, end) if meanings else (money, at)
    if meanings:
        number, end = numerals.mixed(tokens, number, end)
    if tokens[end] == "below" and (
        tokens[end + 1] in ("zero", "0", "freezing") or not tokens[end + 1].isalnum()
    ):
        sign, end = -1, end + 1 + tokens[end + 1].isalnum()
    if not meanings:
        return Value({("", sign * number)}, set(), end)
    sizes = dict(meanings)
    totals, end = with_remainder(tokens, end, {m: number * size for m, size in meanings}, sizes)
    return Value(
        {(m, sign * total) for m, total in totals.items()},
        {("", sign * total / sizes[m]) for m, total in totals.items()},
        end,
    )


def with_remainder(
    tokens: Tokens, at: int, totals: dict[str, Fraction], sizes: dict[str, Fraction]
) -> tuple[dict[str, Fraction], int]:
    """Add a smaller unit that follows: 5 feet 6 inches, two dollars fifty."""
    start = at + (tokens[at] == "and")
    if rest := numerals.plain(tokens, start):
        meanings, end = unit(tokens, rest[1])
        if not meanings and start == at and tokens[at] in SMALL:
            meanings = [(m, Fraction(1, 100)) for m in totals if m.startswith("money")]
        parts = {
            m: rest[0] * size for m, size in meanings if m in totals and rest[0] * size < sizes[m]
        }
        if parts:
            return {m: totals[m] + part for m, part in parts.items()}, end
    return totals, at


def whole(tokens: Tokens, at: int, limit: int) -> tuple[int, int] | None:
    """Parse an hour, a minute or a day."""
    found = (
        (int(tokens[at]), at + 1)
        if re.fullmatch(r"\d\d?", tokens[at])
        else numerals.below_hundred(tokens, at)
    )
    return found if found and found[0] <= limit else None


def clock_face(tokens: Tokens, at: int) -> tuple[int, int, int, bool] | None:
    """Return hour, minutes, the next position, and whether the words can only be a time."""
    if match := re.fullmatch(r"([01]?\d|2[0-4])([:.])([0-5]\d)(?::00)?", tokens[at]):
        return int(match[1]), int(match[3]), at + 1, match[2] == ":"
    start = at + (tokens[at] == "a")
    named = {"half": 30, "quarter": 15}.get(tokens[start])
    if offset := (named, start + 1) if named else whole(tokens, at, 59):
        link = offset[1] + (tokens[offset[1]] in ("min", "mins", "minute", "minutes"))
        direction = {"past": 1, "after": 1, "to": -1, "till": -1, "before": -1}.get(tokens[link])
        hour = (12, link + 1) if tokens[link + 1] in NAMED_HOURS else whole(tokens, link + 1, 12)
        is_range = (
            tokens[link] == "to"
            and link == offset[1]
            and not named
            and (offset[0] % 5 or tokens[at - 1] == "from" or tokens[at].isdigit())
        )
        if (
            direction
            and hour
            and not is_range
            and not unit(tokens, hour[1])[0]
            and tokens[hour[1]] not in numerals.SCALES
        ):
            return (
                hour[0],
                direction * offset[0],
                hour[1],
                tokens[link] != "to" or bool(named) or offset[0] >= hour[0] or link > offset[1],
            )
    if not (hour := whole(tokens, at, 24)):
        return None
    if tokens[hour[1]] == "oclock":
        return hour[0], 0, hour[1] + 1, True
    minutes = numerals.two_digits(tokens, hour[1])
    return (
        (hour[0], *minutes, False) if minutes and minutes[0] < 60 else (hour[0], 0, hour[1], False)
    )


def time(tokens: Tokens, at: int) -> Value | None:
    """Parse a time of day. Without am or pm it reads as a position of the clock's hands."""
    named = tokens[at] in NAMED_HOURS
    if not (face := (12, 0, at, True) if named else clock_face(tokens, at)):
        return None
    hour, minutes, end, certain = face
    link = next(
        (len(w) for w in (["in", "the"], ["at"], ["this"]) if tokens[end : end + len(w)] == w), 0
    )
    half = (DAY_PARTS | NAMED_HOURS).get(tokens[end + link])
    if half is not None and tokens[end + link] == "night" and hour % 12 < 5:
        half = 0
    hands: Reading = ("clock", (60 * hour + minutes) % 720)
    number: set[Reading] = set() if minutes or named else {("", Fraction(hour))}
    if half is not None:
        hour = hour if hour > 12 else hour % 12 + half
        return Value({("time", (60 * hour + minutes) % 1440)}, {hands} | number, end + link + 1)
    if (
        not certain
        and (end == at + 1 or (tokens[at] in SMALL and not minutes))
        and "." not in tokens[at]
    ):
        return None
    readings = {hands} if 0 < hour <= 12 else set()
    if not readings or tokens[at].startswith("0"):
        readings.add(("time", (60 * hour + minutes) % 1440))
    return Value(readings, {hands} | number if certain else set(), end)


def year(tokens: Tokens, at: int) -> tuple[int, int] | None:
    found = numerals.in_pairs(tokens, at) or numerals.cardinal(tokens, at)
    return (
        (int(found[0]), found[1])
        if found and found[0].denominator == 1 and 1000 <= found[0] < 3000
        else None
    )


def day(tokens: Tokens, at: int) -> tuple[int, int] | None:
    found = numerals.ordinal(tokens, at) or whole(tokens, at, 31)
    return (int(found[0]), found[1]) if found and 1 <= found[0] <= 31 else None


def dated(days: list[tuple[int, int]], in_year: int, end: int) -> Value:
    """Return a date that may be any of these (month, day); 0 stands for a part not given."""
    vaguer: set[Reading] = set()
    parts: set[Reading] = {("", in_year)} if in_year else set()
    for month, number in days:
        vaguer |= {("date", month, number, 0), ("ordinal", number)} if number else set()
        parts |= {
            ("date", month, 0, in_year),
            ("date", month, 0, 0),
            ("", number or in_year or None),
        }
    return Value(
        {("date", month, number, in_year) for month, number in days}, vaguer, end, frozenset(parts)
    )


def date(tokens: Tokens, at: int) -> Value | None:
    """Parse March 3rd, the third of March 2020, July 1876, 2020-03-15 or 3/15/2020."""
    if match := re.fullmatch(r"(\d{4})[-/](\d\d?)[-/](\d\d?)", tokens[at]):
        return dated([(int(match[2]), int(match[3]))], int(match[1]), at + 1)
    if match := re.fullmatch(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})", tokens[at]):
        a, b, in_year = map(int, match.groups())
        return dated([(m, d) for m, d in ((a, b), (b, a)) if m <= 12], in_year, at + 1)
    number, end = day(tokens, at) or (0, at)
    end += number and tokens[end : end + 2] == ["day", "of"]
    end += number and tokens[end] == "of"
    if not (month := MONTHS.get(tokens[end])):
        return None
    end += 1
    after = day(tokens, end + (tokens[end] == "the"))
    alone = year(tokens, end)  # "July twenty twelve" has no day
    if not number and after and (not alone or (year(tokens, after[1]) or after)[1] > alone[1]):
        number, end = after
    in_year, end = year(tokens, end + (tokens[end] in (",", "of"))) or (0, end)
    return (
        dated([(month, number)], in_year, end)
        if number or in_year or tokens[at] in MONTH_NAMES.split()
        else None
    )


def period(tokens: Tokens, at: int) -> Value | None:
    """Parse a decade or a quarter of a year: the 1980s, nineteen eighties, Q2, second quarter."""
    if tokens[at] == "q" and tokens[at + 1] in ("1", "2", "3", "4"):
        return Value({("quarter", int(tokens[at + 1]))}, set(), at + 2)
    if tokens[at + 1] == "quarter" and (nth := numerals.ordinal(tokens, at)):
        return Value({("quarter", nth[0])}, {("ordinal", nth[0])}, at + 2)
    if re.fullmatch(r"(\d\d)?\d0s", tokens[at]):
        start, end = int(tokens[at][:-1]), at + 1
    else:
        century, end = numerals.below_hundred(tokens, at) or (0, at)
        if tokens[end] not in DECADES or not (century or DECADES[tokens[end]]):
            return None
        start, end = 100 * century + DECADES[tokens[end]], end + 1
    return Value({("decade", start)}, {("decade", start % 100)}, end)


def rank(tokens: Tokens, at: int) -> Value | None:
    """Parse an ordinal, which is vaguely its number: the 21st floor is floor 21."""
    found = numerals.ordinal(tokens, at)
    return found and Value({("ordinal", found[0])}, {("", found[0])}, found[1])


def ratio(tokens: Tokens, at: int) -> Value | None:
    """Parse "one in four" or "3 out of 5"."""
    if part := numerals.plain(tokens, at):
        link = next(
            (w for w in (["out", "of"], ["in"]) if tokens[part[1] : part[1] + len(w)] == w), []
        )
        total = numerals.cardinal(tokens, part[1] + len(link)) if link else None
        if total and part[0] < total[0] <= 1000 and not unit(tokens, total[1])[0]:
            return Value({("", part[0] / total[0])}, {("", part[0])}, total[1])
    return None


def value_at(tokens: Tokens, at: int) -> Value | None:
    """Return the longest value at a position, with every reading: "six fifteen" is 6:15 or 615."""
    found = [v for parse in (date, time, period, ratio, amount, rank) if (v := parse(tokens, at))]
    longest = max(found, key=lambda value: value.end, default=None)
    for value in found:
        if longest and value.end == longest.end:
            longest.readings.update(value.readings)
    return longest


@cache
def openers() -> frozenset[str]:
    """Return the words, other than digits, with which a value can start."""
    money = (name[0] for name, meanings in units().items() if meanings[0][0].startswith("money"))
    words = "- minus negative a an half quarter point o oh nought q".split()
    return frozenset(
        [
            *words,
            *money,
            *SMALL,
            *numerals.SCALES,
            *numerals.ORDINALS,
            *MONTHS,
            *DECADES,
            *NAMED_HOURS,
        ]
    )
