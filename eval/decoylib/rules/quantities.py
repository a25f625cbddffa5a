"""Amounts, with their signs and units, as values that can be compared.

A value has *readings*, what it may mean, and *vaguer* readings with a detail left out:
"7 pm" reads as 19:00, and more vaguely as seven o'clock or as 7.
"""

from fractions import Fraction
from functools import cache
from typing import NamedTuple

from ..base.records import read_records
from ..base.releases import LEXICON
from . import numerals
from .numerals import SMALL, Tokens, past
from .words import singular

UNITS_FILE = LEXICON / "units.jsonl"
_AFTER_A_DAY = frozenset(
    "of day at in on and or but not is was as i the he she they it which according while".split()
)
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
    sign, at = (-1, at + 1) if tokens[at] in ("-", "minus", "negative") else (1, at)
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
    is_of_a = tokens[at] == "of" and tokens[at + 1] in ("a", "an")
    after_article = at + 2 if is_of_a else past(tokens, at, "a", "an")
    meanings, end = unit(tokens, after_article if number < 1 else at)  # half an hour
    meanings, end = (meanings, end) if meanings else (money, at)
    if meanings:
        number, end = numerals.mixed(tokens, number, end)
    if tokens[end] == "below" and (
        tokens[end + 1] in ("zero", "0", "freezing") or not tokens[end + 1].isalnum()
    ):
        sign, end = -1, past(tokens, end + 1, "zero", "0", "freezing")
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
    start = past(tokens, at, "and")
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


def rank(tokens: Tokens, at: int) -> Value | None:
    """Parse an ordinal, which is vaguely its number: the 21st floor is floor 21."""
    if not (found := numerals.ordinal(tokens, at)):
        return None
    number, end = found
    is_alone = not tokens[end].isalpha() or tokens[end] in _AFTER_A_DAY  # and no "4th bridge"
    return Value({("ordinal", number), *[("day", number)] * is_alone}, {("", number)}, end)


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
