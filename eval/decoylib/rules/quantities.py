"""Parsers for amounts with their signs and units, which give quantities that can be compared.

A quantity has *readings*, which are what it may mean, and *vaguer* readings with a detail left out.
"7 pm" reads as 19:00, and more vaguely as seven o'clock or as 7.
"""

from fractions import Fraction
from functools import cache
from typing import NamedTuple

from ..base.records import read_records
from ..base.releases import LEXICON
from . import numerals
from .numerals import SMALL, Number, Tokens, past, past_phrase
from .words import singular

UNITS_FILE = LEXICON / "units.jsonl"
# Before one of these words an ordinal may be a day of the month, as in "the 4th was a Monday".
_AFTER_A_DAY = frozenset(
    "of day at in on and or but not is was as i the he she they it which according while".split()
)
_MONEY_SCALES = {"m": 10**6, "b": 10**9}  # These count only after a currency, as in "$2.5M".
_ZERO = ("zero", "0", "freezing")

# A reading is a kind of quantity and its numbers, such as ("ordinal", 3). A bare number's kind is
# "", and an amount's kind is what its unit measures.
QuantityReading = tuple[object, ...]
# Each meaning of a unit is what it measures and its size. A pound is a weight and also money.
UnitMeanings = list[tuple[str, Fraction]]


class Quantity(NamedTuple):
    """An amount, a time or a date that was parsed, with all that it may mean."""

    readings: set[QuantityReading]
    vaguer: set[QuantityReading]
    end: int  # This is the position of the token after it.
    parts: frozenset[QuantityReading] = frozenset()  # It states these too, as a date does its year.


@cache
def units() -> dict[tuple[str, ...], UnitMeanings]:
    """Return the meanings of every unit, keyed by the singular words of each of its names."""
    table: dict[tuple[str, ...], UnitMeanings] = {}
    for _, row in read_records(UNITS_FILE):
        for name in row["names"]:
            words = tuple(map(singular, name.split()))
            table.setdefault(words, []).append((row["measures"], Fraction(row["size"])))
    return table


def unit(tokens: Tokens, at: int) -> tuple[UnitMeanings, int]:
    """Return the meanings of the longest unit at a position, if any, and the position after it."""
    words = tuple(map(singular, tokens[at : at + 4]))
    for length in (4, 3, 2, 1):
        if words[:length] in units():
            return units()[words[:length]], at + length
    return [], at


def starts_unit(tokens: Tokens, at: int) -> bool:
    """Return whether the name of a unit starts at a position."""
    meanings, _ = unit(tokens, at)
    return bool(meanings)


def amount(tokens: Tokens, at: int) -> Quantity | None:
    """Parse a number with any sign and unit: -5 degrees, $2.5M, four dollars and ten cents."""
    sign, currencies, at = _sign_and_currency(tokens, at)
    number = numerals.in_pairs(tokens, at) or numerals.cardinal(tokens, at)
    if not number:
        return _single_unit(tokens, at)
    if currencies and tokens[number.end] in _MONEY_SCALES:
        number = Number(number.value * _MONEY_SCALES[tokens[number.end]], number.end + 1)
    meanings, end = _unit_after(tokens, number)
    meanings = meanings or currencies
    value = number.value
    if meanings:
        value, end = numerals.plus_fraction(tokens, value, end)
    if _says_below_zero(tokens, end):
        sign = -1
        end = past(tokens, end + 1, *_ZERO)
    if not meanings:
        return Quantity({("", sign * value)}, set(), end)
    return _measured(tokens, Number(value, end), sign, meanings)


def _sign_and_currency(tokens: Tokens, at: int) -> tuple[int, UnitMeanings, int]:
    """Parse what may stand before a number: a minus, and a currency such as "$" or "USD".

    Return the sign as 1 or -1, the meanings of any currency, and the position of the number.
    """
    start = past(tokens, at, "-", "minus", "negative")
    sign = -1 if start > at else 1
    meanings, end = unit(tokens, start)
    currencies = [(measure, size) for measure, size in meanings if measure.startswith("money")]
    if not currencies or len(tokens[end - 1]) > 3:
        return sign, [], start
    if tokens[end] == "-":
        return -1, currencies, end + 1
    return sign, currencies, end


def _single_unit(tokens: Tokens, at: int) -> Quantity | None:
    """Parse "an hour" or "an hour and a half". Unlike "1 hour", it never reads as a bare number.

    "A second" is not parsed, and nor is a unit's name of one or two letters.
    """
    if tokens[at] not in ("a", "an") or tokens[at + 1] == "second" or len(tokens[at + 1]) <= 2:
        return None
    meanings, end = unit(tokens, at + 1)
    if not meanings:
        return None
    count, end = numerals.plus_fraction(tokens, Fraction(1), end)
    return Quantity({(measure, count * size) for measure, size in meanings}, set(), end)


def _unit_after(tokens: Tokens, number: Number) -> tuple[UnitMeanings, int]:
    """Return the meanings of any unit that follows a number, and the position after the two.

    After a number below 1 an article may come first, as in "half an hour".
    """
    start = number.end
    if number.value < 1:
        start = past_phrase(tokens, start, "of a", "of an", "a", "an")
    meanings, end = unit(tokens, start)
    if not meanings:
        return [], number.end
    return meanings, end


def _says_below_zero(tokens: Tokens, at: int) -> bool:
    """Return whether "below zero", "below freezing", or a "below" that ends its phrase is here."""
    return tokens[at] == "below" and (tokens[at + 1] in _ZERO or not tokens[at + 1].isalnum())


def _measured(tokens: Tokens, number: Number, sign: int, meanings: UnitMeanings) -> Quantity:
    """Return a number of some unit as a quantity, with any smaller amount that follows added.

    Its readings are in the base unit of each measure. Its vaguer readings are the bare number.
    """
    sizes = dict(meanings)
    totals = {measure: number.value * size for measure, size in sizes.items()}
    remainders, end = _remainders(tokens, number.end, sizes)
    if remainders:
        totals = {measure: totals[measure] + rest for measure, rest in remainders.items()}
    readings: set[QuantityReading] = set()
    vaguer: set[QuantityReading] = set()
    for measure, total in totals.items():
        readings.add((measure, sign * total))
        vaguer.add(("", sign * total / sizes[measure]))
    return Quantity(readings, vaguer, end)


def _remainders(
    tokens: Tokens, at: int, sizes: dict[str, Fraction]
) -> tuple[dict[str, Fraction], int]:
    """Parse a smaller amount after a unit: the 6 inches of "5 feet 6 inches".

    `sizes` holds the size of the first unit in each thing that it measures. Return the smaller
    amount in each of those measures that fits, and the position after it.
    """
    count = numerals.plain(tokens, past(tokens, at, "and"))
    if not count:
        return {}, at
    meanings, end = unit(tokens, count.end)
    if not meanings and tokens[at] in SMALL:  # The fifty of "two dollars fifty" is cents.
        meanings = [(measure, Fraction(1, 100)) for measure in sizes if measure.startswith("money")]
    remainders = {}
    for measure, size in meanings:
        if measure in sizes and count.value * size < sizes[measure]:
            remainders[measure] = count.value * size
    if not remainders:
        return {}, at
    return remainders, end


def rank(tokens: Tokens, at: int) -> Quantity | None:
    """Parse an ordinal. Its vaguer reading is its number, since the 21st floor is floor 21.

    It also reads as a day of the month, unless it seems to qualify a noun, as in "the 4th bridge".
    """
    ordinal = numerals.ordinal(tokens, at)
    if not ordinal:
        return None
    readings: set[QuantityReading] = {("ordinal", ordinal.value)}
    next_token = tokens[ordinal.end]
    if not next_token.isalpha() or next_token in _AFTER_A_DAY:
        readings.add(("day", ordinal.value))
    return Quantity(readings, {("", ordinal.value)}, ordinal.end)


def ratio(tokens: Tokens, at: int) -> Quantity | None:
    """Parse "one in four" or "3 out of 5" as a fraction, and more vaguely as its first number.

    The second number must be the larger, be at most 1,000, and have no unit.
    """
    part = numerals.plain(tokens, at)
    if not part:
        return None
    after_link = past_phrase(tokens, part.end, "out of", "in")
    if after_link == part.end:
        return None
    total = numerals.cardinal(tokens, after_link)
    if total and part.value < total.value <= 1000 and not starts_unit(tokens, total.end):
        return Quantity({("", part.value / total.value)}, {("", part.value)}, total.end)
    return None
