"""Parsers for times of day, dates and decades, which give quantities (see quantities.py)."""

import re
from fractions import Fraction
from typing import NamedTuple

from . import numerals
from .numerals import SMALL, Integer, Tokens, past, past_phrase
from .quantities import Quantity, QuantityReading, starts_unit

_MONTH_NAMES = (
    "january february march april may june july august september october november december"
).split()
# A month is known by its whole name, and by its first three letters.
MONTHS = {name: number for number, name in enumerate(_MONTH_NAMES, 1)}
MONTHS |= {name[:3]: number for name, number in MONTHS.items()}
MONTHS["sept"] = 9
DECADES = {word[:-1] + "ies": SMALL[word] for word in numerals.TENS} | {"hundreds": 0}
NAMED_HOURS = {"noon": 12, "midday": 12, "midnight": 0}
# Each of these words has the hour at which its half of the day starts.
_HALVES_OF_THE_DAY = {
    "am": 0,
    "morning": 0,
    "pm": 12,
    "afternoon": 12,
    "evening": 12,
    "night": 12,
    "tonight": 12,
} | NAMED_HOURS
_NAMED_MINUTES = {"half": 30, "quarter": 15}
_DIRECTIONS = {"past": 1, "after": 1, "to": -1, "till": -1, "before": -1}


class _ClockFace(NamedTuple):
    """An hour and its minutes, before any "am" or "pm" is read."""

    hour: int
    minutes: int  # They are negative in "ten to six".
    end: int  # This is the position of the token after it.
    is_certain: bool  # The words can only be a time, as "7:30" can and "seven thirty" cannot.


def _up_to(tokens: Tokens, at: int, limit: int) -> Integer | None:
    """Parse a whole number in words or in one or two digits, if it is at most `limit`."""
    number: Integer | None
    if re.fullmatch(r"\d\d?", tokens[at]):
        number = Integer(int(tokens[at]), at + 1)
    else:
        number = numerals.below_hundred(tokens, at)
    return number if number and number.value <= limit else None


def _clock_face(tokens: Tokens, at: int) -> _ClockFace | None:
    """Parse an hour and its minutes: noon, 7:30, 7.30, half past seven, or seven thirty."""
    if tokens[at] in NAMED_HOURS:
        return _ClockFace(
            12, 0, at, is_certain=True
        )  # The word is read next, as a half of the day.
    in_digits = re.fullmatch(r"([01]?\d|2[0-4])([:.])([0-5]\d)(?::00)?", tokens[at])
    if in_digits:
        hour, separator, minutes = in_digits.groups()
        return _ClockFace(int(hour), int(minutes), at + 1, is_certain=separator == ":")
    return _minutes_then_hour(tokens, at) or _hour_then_minutes(tokens, at)


def _minutes_then_hour(tokens: Tokens, at: int) -> _ClockFace | None:
    """Parse a time whose minutes come first, such as "a quarter past six" or "ten to six".

    A number and a bare "to" may also be a range. So "5 to 10" is no time, and "five to ten" is a
    time that is not certain.
    """
    minutes = _leading_minutes(tokens, at)
    if not minutes:
        return None
    link = past(tokens, minutes.end, "min", "mins", "minute", "minutes")
    if tokens[link] not in _DIRECTIONS:
        return None
    hour = _trailing_hour(tokens, link + 1)
    if not hour:
        return None
    may_be_range = tokens[link] == "to" and link == minutes.end
    may_be_range = may_be_range and tokens[link - 1] not in _NAMED_MINUTES
    if may_be_range and _starts_range(tokens, at, minutes.value):
        return None
    is_certain = not may_be_range or minutes.value >= hour.value
    return _ClockFace(hour.value, _DIRECTIONS[tokens[link]] * minutes.value, hour.end, is_certain)


def _leading_minutes(tokens: Tokens, at: int) -> Integer | None:
    """Parse the minutes that come before "past" or "to": half, a quarter, or a number up to 59."""
    start = past(tokens, at, "a")
    if tokens[start] in _NAMED_MINUTES:
        return Integer(_NAMED_MINUTES[tokens[start]], start + 1)
    return _up_to(tokens, at, 59)


def _trailing_hour(tokens: Tokens, at: int) -> Integer | None:
    """Parse the hour that comes after "past" or "to". A number with a unit or a scale is no hour.

    "Noon" and "midnight" give 12, and are left to be read again as a half of the day.
    """
    hour = Integer(12, at) if tokens[at] in NAMED_HOURS else _up_to(tokens, at, 12)
    if not hour or starts_unit(tokens, hour.end) or tokens[hour.end] in numerals.SCALES:
        return None
    return hour


def _starts_range(tokens: Tokens, at: int, number: int) -> bool:
    """Return whether a number before "to" is the start of a range, and not minutes to an hour.

    It is if it is no multiple of five, follows "from", or is written in digits.
    """
    return number % 5 != 0 or tokens[at - 1] == "from" or tokens[at].isdigit()


def _hour_then_minutes(tokens: Tokens, at: int) -> _ClockFace | None:
    """Parse "seven o'clock", "seven thirty" or a bare "seven". Only the first is surely a time."""
    hour = _up_to(tokens, at, 24)
    if not hour:
        return None
    if tokens[hour.end] == "oclock":
        return _ClockFace(hour.value, 0, hour.end + 1, is_certain=True)
    minutes = numerals.two_digits(tokens, hour.end)
    if minutes and minutes.value < 60:
        return _ClockFace(hour.value, minutes.value, minutes.end, is_certain=False)
    return _ClockFace(hour.value, 0, hour.end, is_certain=False)


def time(tokens: Tokens, at: int) -> Quantity | None:
    """Parse a time of day. Without am or pm, it reads as a position of the clock's hands."""
    face = _clock_face(tokens, at)
    if not face:
        return None
    vaguer = {_on_the_dial(face)}
    if face.minutes == 0 and tokens[at] not in NAMED_HOURS:
        vaguer.add(("", Fraction(face.hour)))
    half_at = past_phrase(tokens, face.end, "in the", "at", "this")
    if tokens[half_at] in _HALVES_OF_THE_DAY:
        hour = _hour_of_the_day(face.hour, tokens[half_at])
        if tokens[half_at] == "morning" and hour == 0 and face.minutes < 0:
            hour = 12  # "Ten to twelve in the morning" is just before noon.
        return Quantity({_in_the_day(hour, face.minutes)}, vaguer, half_at + 1)
    if _is_only_a_number(tokens, at, face):
        return None
    readings = _readings_without_half(face, tokens[at])
    return Quantity(readings, vaguer if face.is_certain else set(), face.end)


def _on_the_dial(face: _ClockFace) -> QuantityReading:
    """Return the reading of a time on a 12-hour clock, as minutes after twelve."""
    return "clock", (60 * face.hour + face.minutes) % 720


def _in_the_day(hour: int, minutes: int) -> QuantityReading:
    """Return the reading of a time on a 24-hour clock, as minutes after midnight."""
    return "time", (60 * hour + minutes) % 1440


def _hour_of_the_day(hour: int, half: str) -> int:
    """Return an hour on the 24-hour clock, given a word for its half of the day, such as "pm".

    >>> _hour_of_the_day(7, "pm"), _hour_of_the_day(11, "night"), _hour_of_the_day(2, "night")
    (19, 23, 2)
    """
    if hour > 12:
        return hour
    if half in ("night", "tonight", "evening") and hour == 12:
        return 0
    if half in ("night", "tonight") and hour < 5:
        return hour
    return hour % 12 + _HALVES_OF_THE_DAY[half]


def _is_only_a_number(tokens: Tokens, at: int, face: _ClockFace) -> bool:
    """Return whether what was parsed as a clock face is a bare number, such as 7 or twenty-one."""
    if face.is_certain or "." in tokens[at]:
        return False
    return face.end == at + 1 or (tokens[at] in SMALL and face.minutes == 0)


def _readings_without_half(face: _ClockFace, first_token: str) -> set[QuantityReading]:
    """Return the readings of a time that has no am or pm.

    "7:30" is a time on the 12-hour clock, "19:30" is one on the 24-hour clock, and "07:30" is both.
    """
    if not 0 < face.hour <= 12:
        return {_in_the_day(face.hour, face.minutes)}
    if first_token.startswith("0"):
        return {_on_the_dial(face), _in_the_day(face.hour, face.minutes)}
    return {_on_the_dial(face)}


def _year(tokens: Tokens, at: int) -> Integer | None:
    """Parse a year from 1000 to 9999, in digits or in words."""
    number = numerals.in_pairs(tokens, at) or numerals.cardinal(tokens, at)
    if number and number.value.denominator == 1 and 1000 <= number.value < 10000:
        return Integer(int(number.value), number.end)
    return None


def _day(tokens: Tokens, at: int) -> Integer | None:
    """Parse a day of the month, such as 3, 3rd or "third"."""
    number = numerals.ordinal(tokens, at) or _up_to(tokens, at, 31)
    if number and 1 <= number.value <= 31:
        return Integer(int(number.value), number.end)
    return None


def _date_quantity(months_and_days: list[tuple[int, int]], year: int, end: int) -> Quantity:
    """Return a date that may be any of these (month, day) pairs. A day or year of 0 is not given.

    Its vaguer readings leave out the year, or the year and the month. Its parts are the month, the
    day and the year, each of which it also states.
    """
    readings: set[QuantityReading] = set()
    vaguer: set[QuantityReading] = set()
    parts: set[QuantityReading] = set()
    if year:
        parts.add(("", year))
    for month, day in months_and_days:
        readings.add(("date", month, day, year))
        parts |= {("date", month, 0, year), ("date", month, 0, 0), ("", day or year or None)}
        if day:
            vaguer |= {("date", month, day, 0), ("day", day)}
            parts.add(("ordinal", day))
    return Quantity(readings, vaguer, end, frozenset(parts))


def date(tokens: Tokens, at: int) -> Quantity | None:
    """Parse March 3rd, the third of March 2020, July 1876, 2020-03-15 or 3/15/2020."""
    return _date_in_digits(tokens, at) or _date_in_words(tokens, at)


def _date_in_digits(tokens: Tokens, at: int) -> Quantity | None:
    """Parse 2020-03-15 or 3/4/2020. If the year comes last, the month may be first or second."""
    year_first = re.fullmatch(r"(\d{4})[-/](\d\d?)[-/](\d\d?)", tokens[at])
    if year_first:
        year, month, day = map(int, year_first.groups())
        return _date_quantity([(month, day)], year, at + 1)
    year_last = re.fullmatch(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})", tokens[at])
    if year_last:
        first, second, year = map(int, year_last.groups())
        orders = ((first, second), (second, first))
        return _date_quantity([(month, day) for month, day in orders if month <= 12], year, at + 1)
    return None


def _date_in_words(tokens: Tokens, at: int) -> Quantity | None:
    """Parse a month's name with any day and year. A short name such as "Jan" needs one of them."""
    day, end = _day(tokens, at) or (0, at)
    if day:
        end = past_phrase(tokens, end, "day of", "of")
    month = MONTHS.get(tokens[end])
    if not month:
        return None
    end += 1
    if not day:
        day, end = _day_after_month(tokens, end) or (0, end)
    year, end = _year(tokens, past(tokens, end, ",", "of")) or (0, end)
    if day or year or tokens[at] in _MONTH_NAMES:
        return _date_quantity([(month, day)], year, end)
    return None


def _day_after_month(tokens: Tokens, at: int) -> Integer | None:
    """Parse the day that follows a month, unless its words are better read as the start of a year.

    The reading that takes in more words wins, so "July twenty twelve" has a year and no day.
    """
    day = _day(tokens, past(tokens, at, "the"))
    year_alone = _year(tokens, at)
    if not day or not year_alone:
        return day
    year_after_day = _year(tokens, day.end)
    end_with_day = year_after_day.end if year_after_day else day.end
    return day if end_with_day > year_alone.end else None


def period(tokens: Tokens, at: int) -> Quantity | None:
    """Parse a quarter of a year or a decade: Q2, second quarter, the 1980s, nineteen eighties."""
    return _quarter(tokens, at) or _decade(tokens, at)


def _quarter(tokens: Tokens, at: int) -> Quantity | None:
    """Parse a quarter of a year, such as Q2 or "second quarter"."""
    if tokens[at] == "q" and tokens[at + 1] in ("1", "2", "3", "4"):
        return Quantity({("quarter", int(tokens[at + 1]))}, set(), at + 2)
    if tokens[at + 1] != "quarter":
        return None
    ordinal = numerals.ordinal(tokens, at)
    if not ordinal:
        return None
    return Quantity({("quarter", ordinal.value)}, {("ordinal", ordinal.value)}, at + 2)


def _decade(tokens: Tokens, at: int) -> Quantity | None:
    """Parse 1980s, 80s or "nineteen eighties". The vaguer reading leaves out the century."""
    if re.fullmatch(r"(\d\d)?\d0s", tokens[at]):
        first_year = int(tokens[at].removesuffix("s"))
        last = at
    else:
        century, last = numerals.below_hundred(tokens, at) or (0, at)
        if tokens[last] not in DECADES:
            return None
        first_year = 100 * century + DECADES[tokens[last]]
        if first_year == 0:  # "Hundreds" is a decade only after a century.
            return None
    return Quantity({("decade", first_year)}, {("decade", first_year % 100)}, last + 1)
