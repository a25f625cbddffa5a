"""Numbers in digits and words, as exact fractions.

Each parser takes tokens and a position, and returns a value and the next position, or None.
"""

import re
from fractions import Fraction

Tokens = list[str]  # lower case, ending in enough "" to look ahead safely
Parsed = tuple[Fraction, int] | None

ONES = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen""".split()
TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
SMALL = {word: n for n, word in enumerate(ONES)} | {
    word: 20 + 10 * n for n, word in enumerate(TENS)
}
ILLIONS = "thousand million billion trillion quadrillion quintillion sextillion".split()
SCALES: dict[str, int] = {word: 1000 ** (n + 1) for n, word in enumerate(ILLIONS)}
SCALES |= {"dozen": 12, "hundred": 100, "lakh": 10**5, "crore": 10**7}
SHORT_SCALES = {"k": 10**3, "grand": 10**3, "mn": 10**6, "mil": 10**6, "bn": 10**9, "tn": 10**12}
DIGITS = {word: str(n) for n, word in enumerate(ONES[:10])} | dict.fromkeys(
    ("o", "oh", "nought"), "0"
)
ORDINALS = {re.sub("y$", "ie", word) + "th": word for word in SMALL | SCALES} | {
    "first": "one", "second": "two", "third": "three", "fifth": "five", "eighth": "eight",
    "ninth": "nine", "twelfth": "twelve",
}  # fmt: skip
PARTS = {o: (SMALL | SCALES)[word] for o, word in ORDINALS.items() if word not in ONES[:3]}
PARTS |= {"half": 2, "halve": 2, "quarter": 4}
NUMERAL = re.compile(r"(?:\d{1,40}(?:\.\d{1,40})?|\.\d{1,40})")


def past(tokens: Tokens, at: int, *words: str) -> int:
    """Return the position after an optional word, which is one of these."""
    return at + 1 if tokens[at] in words else at


def below_hundred(tokens: Tokens, at: int) -> tuple[int, int] | None:
    if (value := SMALL.get(tokens[at])) is None:
        return None
    if value >= 20 and 0 < SMALL.get(tokens[at + 1], 0) < 10:
        return value + SMALL[tokens[at + 1]], at + 2
    return value, at + 1


def plain(tokens: Tokens, at: int) -> Parsed:
    """Parse a number with no scale word: 1250.5, sixty-four, point five, "a" before a scale."""
    if NUMERAL.fullmatch(tokens[at]):
        return Fraction(tokens[at]), at + 1
    if tokens[at] == "a" and tokens[at + 1] in SCALES:
        return Fraction(1), at + 1
    whole, end = below_hundred(tokens, at) or (0, past(tokens, at, *DIGITS))
    if tokens[end] == "point":
        digits, after = "", end + 1
        while tokens[after] in DIGITS and len(digits) < 40:
            digits, after = digits + DIGITS[tokens[after]], after + 1
        if not digits and (pair := below_hundred(tokens, after)):
            digits, after = str(pair[0]), pair[1]
        if digits:
            return Fraction(f"{whole}.{digits}"), after
    return (Fraction(whole), end) if tokens[at] in SMALL else None


def fraction(tokens: Tokens, at: int) -> Parsed:
    """Parse 2/3, two thirds, a quarter or half."""
    first, second = tokens[at], tokens[at + 1]
    if (slash := re.fullmatch(r"(\d{1,9})/(\d{1,9})", first)) and int(slash[2]):
        return Fraction(int(slash[1]), int(slash[2])), at + 1
    count = int(first) if re.fullmatch("[1-9]", first) else SMALL.get(first, first in ("a", "an"))
    part = PARTS.get(second.removesuffix("s"))
    is_part = count == 1 and second not in ("hundredth", "thousandth", "millionth")
    if (
        part
        and count
        and tokens[at + 2] not in ("century", "floor", "grade", "place", "time")
        and (is_part or (count < 20 and second in ("quarter", "half")) or second.endswith("s"))
    ):
        return Fraction(count, part), at + 2
    if first == "half" or (first == "quarter" and second == "of"):
        return Fraction(1, PARTS[first]), at + 1
    return None


def mixed(tokens: Tokens, value: Fraction, at: int) -> tuple[Fraction, int]:
    """Add a following "and a half" or "1/2"."""
    if tokens[at] == "and" or "/" in tokens[at]:
        part = fraction(tokens, past(tokens, at, "and"))
        if part and part[0] < 1:
            return value + part[0], part[1]
    return value, at


def cardinal(tokens: Tokens, at: int, below: int = 10**30) -> Parsed:
    """Parse a number with scale words under `below`. A larger scale takes all that precedes it.

    >>> cardinal("two thousand three hundred and five hundred".split() + [""] * 4, 0)
    (Fraction(2300, 1), 4)
    """
    if part := fraction(tokens, at):
        value, at = part
        after = at + 2 if tokens[at : at + 2] == ["of", "a"] else past(tokens, at, "a")
        at = after if tokens[after] in SCALES else at  # half a million
    elif found := plain(tokens, at):
        value, at = mixed(tokens, *found)
    elif SCALES.get(tokens[at], below) < below and below == 10**30:
        value = Fraction(1)
    else:
        return None
    scale = 1
    while scale < (word := SCALES.get(tokens[at]) or SHORT_SCALES.get(tokens[at], 0)) < below:
        scale, value, at = word, value * word, at + 1
        start = past(tokens, at, "and", ",") if scale >= 1000 else past(tokens, at, "and")
        if tokens[at] == "and" and (half := fraction(tokens, start)):
            value, at = value + half[0] * (scale if scale != 100 else 1), half[1]
        elif tokens[start] not in SMALL and tokens[start] != "point" and start > at:
            continue
        elif (
            (rest := cardinal(tokens, start, scale))
            and rest[0] < scale
            and SCALES.get(tokens[rest[1]]) != scale
        ):
            value, at = value + rest[0], rest[1]
    return value, at


def ordinal(tokens: Tokens, at: int) -> Parsed:
    """Parse 21st or twenty-first."""
    if match := re.fullmatch(r"(\d{1,40})(?:st|nd|rd|th)", tokens[at]):
        return Fraction(match[1]), at + 1
    for end in range(at, at + 12):
        if tokens[end] in ORDINALS:
            found = cardinal([*tokens[at:end], ORDINALS[tokens[end]], *[""] * 6], 0)
            return (found[0], end + 1) if found and found[1] == end + 1 - at else None
        if (
            tokens[end] not in SMALL
            and tokens[end] not in SCALES
            and (tokens[end] != "and" or end == at)
        ):
            break
    return None


def two_digits(tokens: Tokens, at: int) -> tuple[int, int] | None:
    """Parse the second half of a year or a time: "oh five" or "forty-five"."""
    if DIGITS.get(tokens[at]) == "0" and tokens[at + 1] in DIGITS:
        return int(DIGITS[tokens[at + 1]]), at + 2
    found = below_hundred(tokens, at)
    return found if found and found[0] >= 10 else None


def in_pairs(tokens: Tokens, at: int) -> Parsed:
    """Parse a number read in pairs or digit by digit: nineteen oh five, four one two."""
    end = at
    while tokens[end] in DIGITS and end < at + 20:
        end += 1
    if end - at >= 3 and tokens[end] not in SCALES and tokens[at] in SMALL:
        return Fraction("".join(DIGITS[token] for token in tokens[at:end])), end
    first = below_hundred(tokens, at)
    second = first and two_digits(tokens, first[1])
    if first and second and tokens[second[1]] not in SCALES:
        return Fraction(100 * first[0] + second[0]), second[1]
    return None


def roman(word: str) -> int:
    """Return the value of an upper-case numeral from II to XXXIX, or 0.

    >>> roman("XIV"), roman("I")
    (14, 0)
    """
    if len(word) < 2 or not re.fullmatch("X{0,3}(IX|IV|V?I{0,3})", word):
        return 0
    total = sum({"X": 10, "V": 5, "I": 1}[letter] for letter in word)
    return total - 2 if word.endswith(("IV", "IX")) else total
