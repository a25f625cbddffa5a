"""Parsers for numbers in digits and in words, which give exact fractions.

Each parser takes a list of tokens and a position in it. It returns the value that starts there
together with the position after that value, or None if no such value starts there.
"""

import re
from fractions import Fraction
from typing import NamedTuple

Tokens = list[str]  # They are lower case, and end in enough "" for a parser to look ahead safely.

ONES = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen""".split()
TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
# These are the values of the single words below a hundred.
SMALL = {word: number for number, word in enumerate(ONES)}
SMALL |= {word: 20 + 10 * at for at, word in enumerate(TENS)}
_POWERS_OF_A_THOUSAND = (
    "thousand million billion trillion quadrillion quintillion sextillion".split()
)
# A scale word multiplies the number before it.
SCALES: dict[str, int] = {word: 1000 ** (at + 1) for at, word in enumerate(_POWERS_OF_A_THOUSAND)}
SCALES |= {"dozen": 12, "hundred": 100, "lakh": 10**5, "crore": 10**7}
_SHORT_SCALES = {"k": 10**3, "grand": 10**3, "mn": 10**6, "mil": 10**6, "bn": 10**9, "tn": 10**12}
_NO_LIMIT = 10**30  # This is larger than every scale.
# These are the words for digits that are read out one by one.
_DIGITS = {word: str(digit) for digit, word in enumerate(ONES[:10])}
_DIGITS |= dict.fromkeys(("o", "oh", "nought"), "0")
# Each ordinal word has its cardinal word: "twentieth" has "twenty".
ORDINALS = {re.sub("y$", "ie", word) + "th": word for word in SMALL | SCALES}
ORDINALS |= {
    "first": "one", "second": "two", "third": "three", "fifth": "five", "eighth": "eight",
    "ninth": "nine", "twelfth": "twelve",
}  # fmt: skip
# Each word for a part of a whole has its denominator: "third" has 3.
_DENOMINATORS = {
    part: (SMALL | SCALES)[word] for part, word in ORDINALS.items() if word not in ONES[:3]
}
_DENOMINATORS |= {"half": 2, "halve": 2, "quarter": 4}
_DECIMAL = re.compile(r"(?:\d{1,40}(?:\.\d{1,40})?|\.\d{1,40})")


class Number(NamedTuple):
    """A number that was parsed, and the position of the token after it."""

    value: Fraction
    end: int


class Integer(NamedTuple):
    """A whole number that was parsed, and the position of the token after it."""

    value: int
    end: int


def past(tokens: Tokens, at: int, *words: str) -> int:
    """Return the next position if the token at `at` is one of these words, or else `at` itself."""
    return at + 1 if tokens[at] in words else at


def past_phrase(tokens: Tokens, at: int, *phrases: str) -> int:
    """Return the position after the first of these phrases that stands at `at`, or else `at`."""
    for phrase in phrases:
        words = phrase.split()
        if tokens[at : at + len(words)] == words:
            return at + len(words)
    return at


def below_hundred(tokens: Tokens, at: int) -> Integer | None:
    """Parse a number from zero to ninety-nine that is written in words."""
    value = SMALL.get(tokens[at])
    if value is None:
        return None
    if value >= 20 and 0 < SMALL.get(tokens[at + 1], 0) < 10:
        return Integer(value + SMALL[tokens[at + 1]], at + 2)
    return Integer(value, at + 1)


def plain(tokens: Tokens, at: int) -> Number | None:
    """Parse a number with no scale word: 1250.5, sixty-four, point five, or the "a" of a dozen."""
    if _DECIMAL.fullmatch(tokens[at]):
        return Number(Fraction(tokens[at]), at + 1)
    if tokens[at] == "a" and tokens[at + 1] in SCALES:
        return Number(Fraction(1), at + 1)
    whole = below_hundred(tokens, at) or Integer(0, past(tokens, at, *_DIGITS))
    if tokens[whole.end] == "point":
        decimals, end = _decimals(tokens, whole.end + 1)
        if decimals:
            return Number(Fraction(f"{whole.value}.{decimals}"), end)
    if tokens[at] in SMALL:
        return Number(Fraction(whole.value), whole.end)
    return None


def _decimals(tokens: Tokens, at: int) -> tuple[str, int]:
    """Return the digits that are spoken after "point", or "", and the position after them.

    Both "two five" and "twenty-five" give "25".
    """
    digits = _spoken_digits(tokens, at, limit=40)
    if digits:
        return digits, at + len(digits)
    pair = below_hundred(tokens, at)
    if pair:
        return str(pair.value), pair.end
    return "", at


def _spoken_digits(tokens: Tokens, at: int, limit: int) -> str:
    """Return up to `limit` digits that are read out one by one: "four oh two" gives "402"."""
    digits = ""
    while tokens[at] in _DIGITS and len(digits) < limit:
        digits += _DIGITS[tokens[at]]
        at += 1
    return digits


def fraction(tokens: Tokens, at: int) -> Number | None:
    """Parse a fraction, such as 2/3, "two thirds", "a quarter" or "half"."""
    first, second = tokens[at], tokens[at + 1]
    slashed = re.fullmatch(r"(\d{1,9})/(\d{1,9})", first)
    if slashed and int(slashed[2]) != 0:
        return Number(Fraction(int(slashed[1]), int(slashed[2])), at + 1)
    numerator = _numerator(first)
    denominator = _DENOMINATORS.get(second.removesuffix("s"))
    if numerator and denominator and _names_parts(numerator, second, tokens[at + 2]):
        return Number(Fraction(numerator, denominator), at + 2)
    if first == "half" or (first == "quarter" and second == "of"):
        return Number(Fraction(1, _DENOMINATORS[first]), at + 1)
    return None


def _numerator(token: str) -> int:
    """Return the value of a single digit, a small number word, or "a". Other tokens give 0."""
    if re.fullmatch("[1-9]", token):
        return int(token)
    if token in ("a", "an"):
        return 1
    return SMALL.get(token, 0)


def _names_parts(count: int, word: str, next_word: str) -> bool:
    """Return whether a count and a word such as "third" make a fraction, and not an ordinal.

    "One third", "two thirds" and "three quarter" are fractions. "Twenty third", "one hundredth"
    and "a third time" are not.
    """
    if next_word in ("century", "floor", "grade", "place", "time"):
        return False
    if count == 1 and word not in ("hundredth", "thousandth", "millionth"):
        return True
    return word.endswith("s") or (count < 20 and word in ("quarter", "half"))


def plus_fraction(tokens: Tokens, value: Fraction, at: int) -> Number:
    """Return a value with any "and a half" or "1/2" that stands at `at` added to it."""
    if tokens[at] == "and" or "/" in tokens[at]:
        part = fraction(tokens, past(tokens, at, "and"))
        if part and part.value < 1:
            return Number(value + part.value, part.end)
    return Number(value, at)


def cardinal(tokens: Tokens, at: int, below: int = _NO_LIMIT) -> Number | None:
    """Parse a number that may have scale words, such as "thousand", if they are less than `below`.

    A scale word multiplies all that comes before it, so each must be larger than the last.

    >>> cardinal("two thousand three hundred and five hundred".split() + [""] * 4, 0)
    Number(value=Fraction(2300, 1), end=4)
    """
    number = _multiplier(tokens, at, may_be_implied=below == _NO_LIMIT)
    if not number:
        return None
    scale = 1
    while scale < _scale_of(tokens[number.end]) < below:
        scale = _scale_of(tokens[number.end])
        scaled = Number(number.value * scale, number.end + 1)
        number = _plus_rest(tokens, scaled, scale)
    return number


def _scale_of(token: str) -> int:
    """Return the value of a scale word such as "million" or "bn", or 0 for any other token."""
    return SCALES.get(token) or _SHORT_SCALES.get(token, 0)


def _multiplier(tokens: Tokens, at: int, *, may_be_implied: bool) -> Number | None:
    """Parse the number that comes before a first scale word: the "half a" of "half a million".

    No scale word need follow. With `may_be_implied`, a bare "hundred" has the multiplier 1.
    """
    part = fraction(tokens, at)
    if part:
        after_article = past_phrase(tokens, part.end, "of a", "a")
        return Number(part.value, after_article) if tokens[after_article] in SCALES else part
    number = plain(tokens, at)
    if number:
        return plus_fraction(tokens, number.value, number.end)
    if may_be_implied and tokens[at] in SCALES:
        return Number(Fraction(1), at)
    return None


def _plus_rest(tokens: Tokens, number: Number, scale: int) -> Number:
    """Add to a number that ends in a scale word the smaller part that follows it, if any does.

    That part is the "and five" of "two hundred and five", or the "and a half" of "a million and
    a half". In "two hundred and five hundred" the five starts another number, and is not added.
    """
    links = ("and", ",") if scale >= 1000 else ("and",)
    start = past(tokens, number.end, *links)
    part = fraction(tokens, start) if tokens[number.end] == "and" else None
    if part:
        whole = 1 if scale == 100 else scale  # "A hundred and a half" is 100.5, and not 150.
        return Number(number.value + part.value * whole, part.end)
    is_in_words = tokens[start] in SMALL or tokens[start] == "point"
    if start > number.end and not is_in_words:
        return number
    rest = cardinal(tokens, start, below=scale)
    if rest and rest.value < scale and SCALES.get(tokens[rest.end]) != scale:
        return Number(number.value + rest.value, rest.end)
    return number


def ordinal(tokens: Tokens, at: int) -> Number | None:
    """Parse an ordinal, such as 21st or "twenty-first"."""
    in_digits = re.fullmatch(r"(\d{1,40})(?:st|nd|rd|th)", tokens[at])
    if in_digits:
        return Number(Fraction(in_digits[1]), at + 1)
    words = _ordinal_as_cardinal(tokens, at)
    if not words:
        return None
    padding = [""] * 6
    number = cardinal(words + padding, 0)
    if number and number.end == len(words):
        return Number(number.value, at + len(words))
    return None


def _ordinal_as_cardinal(tokens: Tokens, at: int) -> list[str]:
    """Return the number words from `at` up to an ordinal word, with that word made a cardinal.

    The list is empty if the number words do not end in an ordinal.

    >>> _ordinal_as_cardinal(["twenty", "first", "floor"], 0)
    ['twenty', 'one']
    """
    for last in range(at, at + 12):
        token = tokens[last]
        if token in ORDINALS:
            return [*tokens[at:last], ORDINALS[token]]
        is_inner_and = token == "and" and last > at
        if not (token in SMALL or token in SCALES or is_inner_and):
            break
    return []


def two_digits(tokens: Tokens, at: int) -> Integer | None:
    """Parse the second half of a spoken year or time, such as "oh five" or "forty-five"."""
    if _DIGITS.get(tokens[at]) == "0" and tokens[at + 1] in _DIGITS:
        return Integer(int(_DIGITS[tokens[at + 1]]), at + 2)
    number = below_hundred(tokens, at)
    return number if number and number.value >= 10 else None


def in_pairs(tokens: Tokens, at: int) -> Number | None:
    """Parse a number that is read digit by digit or in pairs: four one two, nineteen oh five."""
    digits = _spoken_digits(tokens, at, limit=20)
    end = at + len(digits)
    if len(digits) >= 3 and tokens[end] not in SCALES and tokens[at] in SMALL:
        return Number(Fraction(digits), end)
    first = below_hundred(tokens, at)
    if not first:
        return None
    second = two_digits(tokens, first.end)
    if second and tokens[second.end] not in SCALES:
        return Number(Fraction(100 * first.value + second.value), second.end)
    return None


def roman(word: str) -> int:
    """Return the value of an upper-case Roman numeral of two or more letters, up to XXXIX, or 0.

    >>> roman("XIV"), roman("I")
    (14, 0)
    """
    if len(word) < 2 or not re.fullmatch("X{0,3}(IX|IV|V?I{0,3})", word):
        return 0
    total = sum({"X": 10, "V": 5, "I": 1}[letter] for letter in word)
    if word.endswith(("IV", "IX")):
        return total - 2  # The sum added that "I", which must be subtracted.
    return total
