"""Times of day, dates and decades as values that can be compared (see quantities.py)."""

import re
from fractions import Fraction

from . import numerals
from .numerals import SMALL, Tokens, past
from .quantities import Reading, Value, unit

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
    start = past(tokens, at, "a")
    named = {"half": 30, "quarter": 15}.get(tokens[start])
    if offset := (named, start + 1) if named else whole(tokens, at, 59):
        link = past(tokens, offset[1], "min", "mins", "minute", "minutes")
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
            certain = (
                tokens[link] != "to" or bool(named) or offset[0] >= hour[0] or link > offset[1]
            )
            return hour[0], direction * offset[0], hour[1], certain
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
        if found and found[0].denominator == 1 and 1000 <= found[0] < 10000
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
        vaguer |= {("date", month, number, 0), ("day", number)} if number else set()
        parts |= {("ordinal", number)} if number else set()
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
    if number:
        end = end + 2 if tokens[end : end + 2] == ["day", "of"] else past(tokens, end, "of")
    if not (month := MONTHS.get(tokens[end])):
        return None
    end += 1
    after = day(tokens, past(tokens, end, "the"))
    alone = year(tokens, end)  # "July twenty twelve" has no day
    if not number and after and (not alone or (year(tokens, after[1]) or after)[1] > alone[1]):
        number, end = after
    in_year, end = year(tokens, past(tokens, end, ",", "of")) or (0, end)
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
