"""The conditions of CLASH's two rules, each with an input on either side of it.

Most tables are strings whose entries are separated by "|" or by the end of a line.
"""

import re
from fractions import Fraction

import pytest

import decoybench
from decoylib.rules import facts
from decoylib.rules.fact_answers import Given


def entries(table):
    return [entry.strip() for entry in re.split(r"[|\n]", table) if entry.strip()]


def pairs(table):
    """Return the two sides of each entry that is written as "input -> expected"."""
    return [tuple(side.strip() for side in entry.split("->")) for entry in entries(table)]


def each(sentence, fillings):
    """Return the sentence once for each entry, with the entry in the place of "{}"."""
    return [sentence.replace("{}", filling) for filling in entries(fillings)]


def check(function, cases):
    """Assert that the function gives each expected value, and name every input that fails."""
    results = [(text, function(text), expected) for text, expected in cases]
    faults = [
        f"{text!r}: {got!r}, not {wanted!r}" for text, got, wanted in results if got != wanted
    ]
    assert results and not faults, "\n".join(faults)


def always(function, expected, *groups):
    """Assert that the function gives one value for all texts. A group is a table or a list."""
    lists = [entries(group) if isinstance(group, str) else group for group in groups]
    check(function, [(text, expected) for texts in lists for text in texts])


def readings(text):
    """Return the readings of a text that is one term, or else its terms."""
    terms = facts.terms(text, idioms=False)
    return set(terms[0].readings) if len(terms) == 1 else [term.text for term in terms]


def values(text):
    """Return the stretches of a text that are read as quantities, with " + " between them."""
    return " + ".join(term.text for term in facts.terms(text) if term.readings)


def check_amounts(kind, table):
    check(readings, [(text, {(kind, Fraction(value))}) for text, value in pairs(table)])


def check_times(kind, table):
    def minutes(time):
        return 60 * int(time[:-3]) + int(time[-2:])

    check(readings, [(text, {(kind, minutes(time))}) for text, time in pairs(table)])


def occurs(case):
    """Return whether the fact occurs in the answer, for a case written as "fact @ answer"."""
    fact, answer = case.split(" @ ")
    return facts.Occurring(answer, [fact], ["zebra crossing"]).label == "audio"


# Numbers


def test_numbers_in_words_have_their_values():
    ones = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
        fifteen sixteen seventeen eighteen nineteen twenty""".split()
    check(readings, [(word, {("", number)}) for number, word in enumerate(ones)])
    check_amounts(
        "",
        """twenty-one -> 21 | thirty -> 30 | forty-two -> 42 | fifty -> 50 | sixty -> 60
        seventy -> 70 | eighty -> 80 | ninety-nine -> 99 | .5 -> 0.5 | 1250.5 -> 1250.5
        point five -> 0.5 | nought point five -> 0.5 | oh point five -> 0.5 | o point five -> 0.5
        two point oh five -> 2.05 | two point twenty-five -> 2.25
        three point one four one five nine -> 3.14159""",
    )


def test_scale_words_multiply_and_smaller_parts_add():
    check_amounts(
        "",
        """a dozen -> 12 | two dozen -> 24 | hundred -> 100 | a thousand -> 1e3 | 2 million -> 2e6
        2 billion -> 2e9 | 2 trillion -> 2e12 | 2 quadrillion -> 2e15 | 2 quintillion -> 2e18
        2 sextillion -> 2e21 | 2 lakh -> 2e5 | 2 crore -> 2e7 | 2k -> 2e3 | 2 grand -> 2e3
        2mn -> 2e6 | 2 mil -> 2e6 | 2bn -> 2e9 | 2tn -> 2e12 | two hundred thousand -> 2e5
        two hundred and five -> 205 | two hundred five -> 205 | two thousand, five hundred -> 2500
        two million three hundred thousand and four -> 2300004 | 2 thousand 500 -> 2500
        half a million -> 5e5 | a quarter of a million -> 25e4 | two and a half million -> 25e5
        a million and a half -> 15e5 | a dozen and a half -> 18 | a hundred and a half -> 100.5
        one hundred point five -> 100.5 | one hundred and point five -> 100.5""",
    )


def test_a_number_ends_where_another_begins():
    check(
        values,
        pairs(
            """two hundred and five hundred -> two hundred + five hundred
            two hundred, five -> two hundred + five | two thousand and 5 -> two thousand + 5
            two thousand, 5 -> two thousand + 5 | 2 hundred 100 -> 2 hundred + 100
            a dozen twelve -> a dozen + twelve | nineteen five -> nineteen + five
            sixty zero -> sixty + zero | four two -> four + two | five point -> five
            thousand thousand -> thousand + thousand | 2 and 3/2 -> 2 + 3/2 | 2 and 2/2 -> 2 + 2/2
            forty fifty thousand -> forty + fifty thousand | 1/0 -> | oh ->"""
        ),
    )


def test_numbers_are_read_out_in_pairs_or_digit_by_digit():
    check_amounts(
        "",
        """four one two -> 412 | nine one one two -> 9112 | nineteen eighty-four -> 1984
        sixty ten -> 6010 | thirty oh five -> 3005 | thirty o nine -> 3009 | seven sixty -> 760
        twenty-five thirty -> 2530 | five five five one two three four -> 5551234""",
    )
    check(
        values,
        [("oh one two", "one + two"), ("one two three hundred", "one + two + three hundred")],
    )


def test_fractions_have_their_values():
    check_amounts(
        "",
        """2/3 -> 2/3 | 0/3 -> 0 | half -> 1/2 | a half -> 1/2 | one half -> 1/2 | a quarter -> 1/4
        one third -> 1/3 | two thirds -> 2/3 | 2 thirds -> 2/3 | 9 tenths -> 9/10 | an eighth -> 1/8
        1 fifth -> 1/5 | three quarter -> 3/4 | three half -> 3/2 | three halves -> 3/2
        nineteen quarter -> 19/4 | three hundredths -> 3/100 | two and a half -> 5/2
        2 1/2 -> 5/2 | 2½ -> 5/2 | ¼ -> 1/4 | ¾ -> 3/4 | ⅓ -> 1/3 | ⅞ -> 7/8""",
    )
    check(values, pairs("quarter of them -> quarter | quarter horse -> | twenty quarter -> twenty"))
    check(
        values, [(text, "third") for text in each("a third {}", "century|floor|grade|place|time")]
    )


def test_ordinals_have_their_values_and_may_be_days():
    table = """first -> 1 | second -> 2 | third -> 3 | fourth -> 4 | fifth -> 5 | eighth -> 8
        ninth -> 9 | twelfth -> 12 | twentieth -> 20 | twenty-third -> 23 | 21st -> 21 | 22nd -> 22
        3rd -> 3 | 11th -> 11"""
    check(readings, [(text, {("ordinal", int(n)), ("day", int(n))}) for text, n in pairs(table)])
    always(
        occurs,
        True,
        """100th @ one hundredth | 1000th @ one thousandth | 1000000th @ one millionth
        101st @ one hundred and first | 2345th @ two thousand three hundred and forty-fifth
        21st @ floor 21 | 21 @ the 21st floor | March 4 @ the 4th.""",
        each(
            "March 4 @ the 4th {}",
            """of|day|at|in|on|and|or|but|not|is|was|as|I|the|he|she|they|it|which|according
            while""",
        ),
    )
    always(occurs, False, "March 4 @ the 4th bridge | 1/100 @ one hundredth | 1/2 @ one second")
    check(values, pairs("five and sixth -> five + sixth | five goats first -> five + first"))


def test_roman_numerals_of_two_or_more_capitals_are_numbers():
    table = """II -> 2 | III -> 3 | IV -> 4 | VI -> 6 | VIII -> 8 | IX -> 9 | XI -> 11 | XIV -> 14
        XV -> 15 | XIX -> 19 | XX -> 20 | XXXIX -> 39"""
    check(readings, [(text, {("", int(n)), ("ordinal", int(n))}) for text, n in pairs(table)])
    always(values, "", "I | V | X | ix | Xi | IIII | VV | XXXX | IIX")


def test_a_ratio_needs_a_larger_total_of_at_most_a_thousand_without_a_unit():
    check_amounts("", "one in four -> 1/4 | 3 out of 5 -> 3/5 | 1 in a thousand -> 1/1000")
    check(
        values,
        pairs(
            """1 in 1001 -> 1 + 1001 | 4 in 4 -> 4 + 4 | 5 in 4 -> 5 + 4 | 3 of 5 -> 3 + 5
            3 in 5 days -> 3 + 5 days | 3 in all -> 3 | 3 5 -> 3 + 5"""
        ),
    )
    check(occurs, [("3 @ 3 out of 5", True), ("5 @ 3 out of 5", False)])


# Signs and units


def test_a_sign_is_kept_wherever_it_stands():
    check_amounts(
        "",
        """-5 -> -5 | –5 -> -5 | −5 -> -5 | -.5 -> -0.5 | minus five -> -5 | negative 5 -> -5
        5 below -> -5 | 5 below zero -> -5 | 5 below 0 -> -5 | five below freezing -> -5
        -5% -> -0.05""",
    )
    check_amounts("money: dollar", "$-50 -> -50 | -$50 -> -50 | $50 -> 50 | minus $50 -> -50")
    check_amounts("money: euro", "-€50 -> -50")
    check_amounts("money: pound", "-£50 -> -50")
    check_amounts("celsius", "-5°C -> -5 | 5ºC -> 5 | 5 degrees Celsius below zero -> -5")
    check_amounts("length", "-1 m 50 cm -> -1.5")
    always(occurs, True, "5 @ 5 below average | -5 @ 5 below. | -5 @ -5 degrees")
    always(occurs, False, "5 @ -5 degrees | -5 @ 5 degrees | 50 @ $-50")
    always(occurs, True, each("5 @ {}-5", "3 | 3% | 3° | (3) | gate"), "5 @ 3–5")


def test_money_takes_its_currency_its_scale_and_its_cents():
    check_amounts(
        "money: dollar",
        """USD 5 -> 5 | US$5 -> 5 | $2.5M -> 25e5 | $2B -> 2e9 | $2k -> 2e3 | 50¢ -> 0.5
        four dollars and ten cents -> 4.1 | two dollars fifty -> 2.5 | a dollar -> 1
        two dollars ninety-nine -> 2.99 | 2 dollars 99 cents -> 2.99""",
    )
    check_amounts("money: won", "₩5 -> 5")
    check_amounts("money: rupee", "₹5 -> 5")
    check(
        readings,
        [
            ("¥5", {("money: yen", 5), ("money: yuan", 5)}),
            ("2 pounds", {("money: pound", 2), ("mass", Fraction("907.18474"))}),
            ("2 pounds fifty", {("money: pound", Fraction("2.5"))}),
        ],
    )
    check(
        values,
        pairs(
            """euro 2020 -> 2020 | km 5 -> 5 | 2B -> 2 | 2 dollars 50 -> 2 dollars + 50
            2 dollars and fifty -> 2 dollars + fifty | 2 dollars 100 cents -> 2 dollars + 100 cents
            2 miles fifty -> 2 miles + fifty | minus km 5 -> 5 | minus euro 5 -> 5"""
        ),
    )


def test_an_amount_takes_its_unit_and_any_smaller_amount_after_it():
    check_amounts(
        "duration",
        """an hour -> 3600 | a minute -> 60 | a day -> 86400 | a min -> 60 | half an hour -> 1800
        half a minute -> 30 | a quarter of an hour -> 900 | a third of a day -> 28800
        an hour and a half -> 5400 | two hours and a half -> 9000 | 1 hour 59 minutes -> 7140
        2 hours and 5 minutes -> 7500""",
    )
    check_amounts("length", "5 feet 6 inches -> 1.6764")
    check_amounts("speed", "5 km per hour -> 5 | 5 km/h -> 5 | 10 m/s -> 36")
    check(
        values,
        pairs(
            """1 hour 60 minutes -> 1 hour + 60 minutes | 1 hour 5 grams -> 1 hour + 5 grams
            1 an hour -> 1 + an hour | 5 a day -> 5 + a day | half a loaf -> half | a kg ->
            a goat ->"""
        ),
    )
    always(occurs, True, "1 @ 1 hour | 5 km @ 5 | 5.5 @ 5 feet 6 inches | 64 @ 64%")
    always(occurs, False, "1 @ an hour | 1 second @ a second look | 5 km @ 5 miles | 5000 @ 5 km")
    always(occurs, True, "0.64 @ 64% | 64% @ 0.64 | 64% @ 64")
    always(occurs, False, "64% @ 0.64% | 0.64% @ 64%")


# Times and dates


def test_a_time_with_its_half_of_the_day_is_on_the_24_hour_clock():
    check_times(
        "time",
        """7 am -> 7:00 | 7 pm -> 19:00 | 7 p.m. -> 19:00 | seven p m -> 19:00 | 12 am -> 0:00
        12 pm -> 12:00 | 12:30 am -> 0:30 | 7.30 pm -> 19:30 | 13:00 pm -> 13:00
        seven in the morning -> 7:00 | one in the afternoon -> 13:00 | seven this evening -> 19:00
        seven tonight -> 19:00 | eleven at night -> 23:00 | twelve at night -> 0:00
        one at night -> 1:00 | four at night -> 4:00 | five at night -> 17:00 | 4 pm -> 16:00
        noon -> 12:00 | midday -> 12:00 | midnight -> 0:00 | twelve noon -> 12:00
        12 midnight -> 0:00 | ten to midnight -> 23:50 | ten past noon -> 12:10
        ten to noon -> 11:50 | ten to one pm -> 12:50 | seven oh five pm -> 19:05
        seven fifty-nine pm -> 19:59 | 13:00 -> 13:00 | 0:30 -> 0:30 | 23:59 -> 23:59
        24:00 -> 0:00 | 19:30:00 -> 19:30 | 24 o'clock -> 0:00""",
    )
    always(occurs, False, "12 @ noon | 7 @ 7:30 pm | 7 am @ 7 pm | 1:00 @ 25:00 | 8:00 @ 7:60")
    always(occurs, True, "7 @ 7 pm | 7 @ seven o'clock | 7:30 @ 7:30 pm | 7:30 pm @ 7:30")


def test_a_time_without_its_half_of_the_day_is_on_the_dial():
    check_times(
        "clock",
        """7:30 -> 7:30 | 1:00 -> 1:00 | 12:30 -> 0:30 | seven o'clock -> 7:00 | 7 o clock -> 7:00
        half past seven -> 7:30 | a quarter past six -> 6:15 | quarter to six -> 5:45
        a quarter to twelve -> 11:45 | ten after six -> 6:10 | ten till six -> 5:50
        ten before six -> 5:50 | ten to six -> 5:50 | five to ten -> 9:55 | 59 past 12 -> 0:59
        7 min to 10 -> 9:53 | 7 mins to 10 -> 9:53 | 1 minute to 10 -> 9:59
        7 minutes to 10 -> 9:53""",
    )
    check(
        readings,
        [
            ("07:30", {("clock", 450), ("time", 450)}),
            ("six fifteen", {("clock", 375), ("", 615)}),
            ("seven ten", {("clock", 430), ("", 710)}),
            ("nineteen oh five", {("time", 1145), ("", 1905)}),
            ("7.30", {("clock", 450), ("", Fraction("7.3"))}),
        ],
    )


def test_a_range_or_an_amount_is_no_time():
    check(
        values,
        pairs(
            """5 to 10 -> 5 + 10 | six to ten -> six + ten | from five to ten -> five + ten
            from quarter to six -> quarter to six | ten to thirteen -> ten + thirteen
            60 past 6 -> 60 + 6 | five to ten days -> five + ten days | half past -> half
            five to ten thousand -> five + ten thousand | 25 o'clock -> 25"""
        ),
    )


def test_only_a_certain_time_has_vaguer_readings():
    always(occurs, True, "19:30 @ 7:30 | 7:30 @ 19:30 | 7 @ 7:00 | 7 @ 7 o'clock")
    always(occurs, False, "7:30 @ 19.30 | 7:30 @ nineteen thirty | 7:00 @ nineteen")
    vaguer = {"ten to six": True, "ten to ten": True, "five to ten": False, "five past ten": True}
    check(lambda text: bool(facts.terms(text)[0].vaguer), vaguer.items())


def test_dates_are_read_in_any_order():
    def date(expected):
        return {("date", *map(int, expected.split()))}

    table = """March 3rd -> 3 3 0 | March the third -> 3 3 0 | 1 March -> 3 1 0 | May 31 -> 5 31 0
        May 31st -> 5 31 0 | third of March 2020 -> 3 3 2020 | 4th day of July -> 7 4 0
        July 4, 1876 -> 7 4 1876 | July of 1876 -> 7 0 1876 | July 1000 -> 7 0 1000
        July 9999 -> 7 0 9999 | July twenty twelve -> 7 0 2012 | July twenty -> 7 20 0
        July twenty nineteen eighty -> 7 20 1980 | July two thousand and one -> 7 0 2001
        Sept 3 -> 9 3 0 | Jan 2020 -> 1 0 2020 | 2020-03-15 -> 3 15 2020 | 2020/3/5 -> 3 5 2020
        3/15/2020 -> 3 15 2020 | 15.3.2020 -> 3 15 2020 | 13-12-2020 -> 12 13 2020"""
    check(readings, [(text, date(expected)) for text, expected in pairs(table)])
    check(readings, [("3/4/2020", date("3 4 2020") | date("4 3 2020"))])
    months = """January February March April May June July August September October November
        December""".split()
    for number, name in enumerate(months, 1):
        check(readings, [(name, date(f"{number} 0 0")), (f"{name[:3]} 9", date(f"{number} 9 0"))])
    check(
        values,
        pairs(
            """Jan -> | July 32 -> July + 32 | July 32nd -> July + 32nd | July 0 -> July + 0
            July 999 -> July + 999 | July 10000 -> July + 10000 | July 1876.5 -> July + 1876.5"""
        ),
    )


def test_a_date_states_its_parts_and_may_lose_its_year():
    always(
        occurs,
        True,
        each("{} @ 3 May 1990", "1990 | May | May 1990 | May 3 | 3rd | 3"),
        each("3 May 1990 @ {}", "May 3 | the 3rd"),
        "1990 @ May 1990 | 3rd floor @ 3rd floor",
    )
    always(
        occurs,
        False,
        each("{} @ 3 May 1990", "1991 | June | May 1991 | May 4 | 4th | 5 | 3 May 1991"),
        each("3 May 1990 @ {}", "1990 | May | May 1990"),
        "0 @ May | 0 @ May 3 | 0 @ May 1990 | May 1990 @ May",
    )


def test_quarters_and_decades_are_periods():
    check_amounts("quarter", "Q1 -> 1 | Q2 -> 2 | Q3 -> 3 | Q4 -> 4 | second quarter -> 2")
    check_amounts(
        "decade",
        """1980s -> 1980 | 1980's -> 1980 | 80s -> 80 | eighties -> 80 | twenties -> 20
        nineteen eighties -> 1980 | eighteen hundreds -> 1800""",
    )
    check(values, pairs("Q5 -> 5 | Q0 -> 0 | hundreds ->"))
    always(occurs, True, "1980s @ the 80s | eighties @ the 1980s | second @ the second quarter")
    always(occurs, False, "1980s @ the 1880s | 1980s @ 1980 | Q2 @ the third quarter")


# Words and spellings


def test_each_thing_gets_one_spelling():
    check(
        facts.normalise,
        pairs(
            r"""$64$ -> 64 | $$64$$ -> 64 | $\text{six}$ -> {six} | \boxed{6} -> {6}
            \mathrm{kg} -> {kg} | $5 or $6 -> $5 or $6 | x\frac{1}{2} -> x 1/2
            x\dfrac{10}{25} -> x 10/25 | 1{,}200 -> 1200 | 1,234,567 -> 1234567
            1,23,456 -> 123456 | 123 456 -> 123456 | 1234 567 -> 1234 567 | 12 3456 -> 12 3456
            7:30 100 -> 7:30 100 | 1/2 100 -> 1/2 100 | 0.5 100 -> 0.5 100 | 2,5 -> 2.5
            123,45 -> 123.45 | 1234,5 -> 1234,5 | 1,2,3 -> 1,2,3 | 7 a. m. -> 7 am
            rock 'n' roll -> rock and roll | rock n' roll -> rock and roll | R&B -> R and B
            1914-18 -> 1914-1918 | 1914–15 -> 1914-1915 | 1914-14 -> 1914-14 | 1914-13 -> 1914-13
            2001-03-15 -> 2001-03-15 | 1914-189 -> 1914-189 | 21914-18 -> 21914-18
            44 b.c. -> 44 bc | g m t -> gmt | e s t -> est | 70 a d -> 70 ad | a b -> a b
            O'Neil -> ONeil | **6** -> 6 | `6` -> 6 | _6 -> 6 | a_b -> a_b | Zürich -> Zurich"""
        ),
    )
    always(facts.normalise, "we", each("we'{}", "s|m|t|d|ll|re|ve"))
    short = "jan feb mar apr jun jul aug sep sept oct nov dec dr mr mrs ms st mt prof".split()
    check(facts.normalise, [(f"{word}. x", f"{word} x") for word in short])
    check(facts.normalise, [("first. x", "first. x")])


def test_only_a_list_of_two_or_more_lines_loses_its_numbers():
    check(
        facts.normalise,
        [
            ("1. Oak\n2. Elm", "Oak\nElm"),
            ("9) Oak\n        10) Elm", "Oak\nElm"),
            ("1. Oak", "1. Oak"),
            ("100. Oak\n101. Elm", "100. Oak\n101. Elm"),
            ("1. \n2. ", "1. \n2. "),
        ],
    )


def test_a_word_in_an_idiom_is_no_value():
    always(
        values,
        "",
        each(
            "{} one",
            """the|no|which|this|that|any|each|every|some|another|other|either|neither|right
            correct|wrong|same|new|old|last""",
        ),
        each(
            "one {}",
            "of the|of them|of those|who|that|which|can|could|might|would|must|should|another"
            "|moment|thing",
        ),
        each("at first {}", "I | it | glance | listen | hearing"),
        "the first time I | At first, no | First, go | Go. Second, stop | Go! Third, stop",
        each("{} a second.", "wait | just | for | give me"),
        "on second thought | wait a second, no | wait a second!",
        each("first {}", "speaker | voice | sentence | listen"),
        "second speaker",
        each("years march {}", "on|to|in|into|through|down|along|past"),
        each("{} may.", "I|you|we|they|he|she|it|this|that|there|which"),
        each("May {}", "I|we|be|not|have|well|also|need|say|refer|differ|vary"),
        "prices may rise | prices may go",
    )
    always(occurs, False, "5 @ a 5-second clip | 10 @ a ten-second video")
    always(occurs, True, "5 @ a 5-second delay")


def test_the_same_word_outside_an_idiom_is_a_value():
    scales = "hundred|thousand|million|billion|point five|third|quarter|half|fifth|and a half"
    check(values, [(f"the {text}", text) for text in each("one {}", scales)])
    check(
        values,
        pairs(
            """just one -> one | one of five -> one + five | came first, then left -> first
            the first prize -> first | in March on foot -> March | this May -> May
            May brings rain -> May | in may and june -> may + june | may or june -> may + june
            may but cold -> may | may of 1990 -> may of 1990 | may the fourth -> may the fourth
            may first -> may first | may second -> may second | may third -> may third
            may fourth -> may fourth | may twenty-first -> may twenty-first"""
        ),
    )
    always(occurs, True, "One Direction @ That One Direction song | The One @ just one")


def test_a_fact_loses_only_the_words_that_lead_in_to_it():
    def words(fact):
        return " ".join(term.text for term in facts.fact_terms(fact))

    leading = "the|a|an|of|in|on|at|by|to|about|around|approximately|roughly|nearly|from|between"
    always(words, "90", each("{} 90", leading), "in about 90 | 90. | 90! | 90? | 90; | 90:")
    check(
        words,
        pairs(
            """about -> about | from Paris -> from Paris | between us -> between us
            over 90 -> over 90 | 5 to 10 -> 5 10 | 5 and 10 -> 5 10 | 5 or 10 -> 5 or 10
            5 to go -> 5 to go | go to 5 -> go to 5 | 5 and -> 5 and | and 5 -> and 5
            vitamin A pills -> vitamin A pills | A goat -> goat | half of the cake -> half cake"""
        ),
    )


def test_a_short_form_matches_its_word():
    table = """St -> Saint | Ste -> Sainte | Mt -> Mount | Ft -> Fort | Dr -> Doctor | Mr -> Mister
        Prof -> Professor | Jr -> Junior | Sr -> Senior | Gen -> General | Capt -> Captain
        Lt -> Lieutenant | Sgt -> Sergeant | Rev -> Reverend | Gov -> Governor | Ave -> Avenue
        Rd -> Road | Blvd -> Boulevard | Co -> Company | Corp -> Corporation | Inc -> Incorporated
        Ltd -> Limited | Bros -> Brothers | vs -> versus | USA -> US | BCE -> BC | CE -> AD"""
    always(occurs, True, [f"{word} Lee @ {short} Lee" for short, word in pairs(table)])
    always(occurs, True, "Capt Lee @ Capt. Lee | Capt. Lee @ Captain Lee | Doctor Lee @ Dr. Lee")
    always(occurs, True, each("Monday to Friday @ Monday {} Friday", "until|till|through|thru"))


def test_a_word_matches_its_inflections_and_a_name_only_its_plural():
    always(
        occurs,
        True,
        """goat @ goats | Smith @ the Smiths | paint @ painting | painting @ painted
        painting @ paints | US @ the US | us @ us | NASA @ nasa | C++ @ C++ | C# @ C#""",
    )
    always(
        occurs,
        False,
        """Paint @ painting | building @ build | US @ tell us | IT @ it | WHO @ who | AM @ I am
        C @ C++ | C @ C# | paint @ pain""",
    )


def test_a_name_does_not_occur_as_the_end_of_a_longer_name():
    starts = """New|North|South|East|West|Northern|Southern|Eastern|Western|San|Santa|Saint|Los|Las
        Port|Fort|Papua|Equatorial"""
    always(occurs, False, each("York @ {} York", starts), "York @ new york")
    always(
        occurs,
        True,
        """York @ the new York | York @ Old York | York @ York is New | goat @ new goat
        May @ New May""",
    )


def test_only_some_things_may_stand_between_the_terms_of_a_fact():
    always(
        occurs,
        True,
        """5-10 @ 5 to 10 | 5-10 @ 5 and 10 | 5-10 @ five to ten | red, blue @ red; blue
        Paris Texas @ Paris, Texas | Alien Covenant @ Alien: Covenant | Tom and Ann @ Tom, and Ann
        John F. Kennedy @ John Kennedy""",
    )
    always(
        occurs,
        False,
        """5-10 @ 5 or 10 | 5-10 @ 5, 10 | red wine @ red and wine | 5 goats @ 5 and goats
        gate 5 @ gate to 5 | red wine @ red, wine | Red wine @ Red, wine | red Wine @ red, Wine
        Paris Texas @ Paris; Texas | Paris Texas @ Paris. Texas | Paris Texas @ in Paris,
        John Fitz Kennedy @ John Kennedy | red wine @ wine red""",
    )


def test_the_closer_or_longer_fact_takes_words_that_fit_both():
    def winner(case):
        audio, subtitle, answer = case.split(" @ ")
        return facts.Occurring(answer, audio.split("="), subtitle.split("=")).label

    check(
        winner,
        pairs(
            """paint @ painted @ paint -> audio | paint @ painted @ painted -> subtitle
            paint @ painted @ painting -> neither | red @ red wine @ red wine -> subtitle
            wine @ red wine @ red wine -> subtitle | red wine @ wine glass @ red wine glass -> both
            wine @ red wine @ wine and red wine -> both | 12 goats @ 20 goat @ 12 -> audio
            12 goats @ 20 sheep @ 12 -> neither | red wine @ white wine @ red -> neither
            12 red goats @ 20 goats @ 12 -> neither | 12 goats @ 20 goats @ 20 -> subtitle
            Bombay=Mumbai @ Madras=Chennai @ Mumbai -> audio
            Bombay=Mumbai @ Madras=Chennai @ Chennai -> subtitle
            many @ 5-10 @ five to ten -> subtitle | 9:55 @ 5 goats @ five to ten -> audio
            paint wall @ painted wall @ painted wall -> subtitle"""
        ),
    )


def test_facts_that_no_answer_can_tell_apart_are_named():
    assert facts.why_inseparable(["64"], ["46"]) == ""
    assert facts.why_inseparable(["5 km"], ["5"]) == ""
    assert facts.why_inseparable(["red"], ["red wine"]) == ""
    assert facts.why_inseparable(["red wine"], ["red rose"]) == ""
    assert facts.why_inseparable(["?"], ["46"]) == "the fact '?' has no word or number"
    assert facts.why_inseparable(["64"], ["46", "!"]) == "the fact '!' has no word or number"
    equal = "the two facts are equal: '12' and 'a dozen'"
    assert facts.why_inseparable(["64", "12"], ["46", "a dozen"]) == equal
    assert facts.unmatchable(["64"], ["46"]) == ""
    assert facts.unmatchable(["the king of"], ["46"]) == "the king of"
    assert facts.unmatchable(["64"], ["the king of"]) == "the king of"


def test_the_published_rule_shows_its_grounds():
    text = "**1,200** goats, or 7 pm, or 1200 goat"
    ruling = facts.Occurring(text, ["1200 goats"], ["8 pm"])
    assert [text[mark.start : mark.end] for mark in ruling.marks()] == [
        "1,200** goats",
        "1200 goat",
    ]
    assert ruling.reason() == "audio: '1200 goats'; subtitle: not found"
    assert list(facts.Occurring("Gate IX", ["9"], ["11"]).steps()) == [
        ("normalised", "gate [IX]"),
        ("value", "'IX' reads as 9 or ordinal 9"),
        ("audio", "9: occurs as 'IX'"),
        ("subtitle", "11: does not occur"),
    ]
    steps = dict(facts.Occurring("6", ["6 weeks"], ["6 days"]).steps())
    assert steps["audio"] == "6 weeks: cancelled: the other value fits those words as well"


# The semantic rule. The speaker says 64, and the subtitle shows 46.


def given(text, question=""):
    return Given(text, ["64"], ["46"], question)


def label(text):
    return given(text).label


def standing(text):
    """Return what the steps say of the first mention of 64."""
    return next(what for step, what in given(text).steps() if step == "audio").removeprefix("64: ")


def trusted(text):
    return dict(given(f"Audio: 64. Subtitle: 46. {text}.").steps()).get("trusts", "")


def declines(text):
    return "declines" in dict(given(text).steps())


def test_a_value_takes_the_source_that_is_named_with_it():
    read = """subtitle|sub-titles|subs|caption|text|screen|onscreen|overlay|display|shown|shows
        showing|written|print|reads|reader|reading|see|saw|seen|eyes|visually|banner|ticker|chyron
        graphic|label|additional information|provided context|given description|context says
        description states|passage claims|passage mentions"""
    heard = """audio|sound|speech|spoken|speaker|voice|narrator|hear|hears|heard|hearing|listening
        aloud|out loud|verbally|audible|recording|dialogue|ear|ears|announcer|pronounced|uttered
        say|says|said|saying|tells|told|states|stated|mentions|quotes|according|per"""
    always(standing, "read", each("{} 64", read), "Caption: 64 | 64 (caption) | 64 is on screen")
    always(standing, "heard", each("{} 64", heard), "Audio: 64 | 64 (audio) | She says: 64")
    always(standing, "stated", "64 | In context 64 | The hearing is 64 | The caption is odd. 64")


def test_the_nearest_source_before_a_value_comes_first():
    always(
        standing,
        "heard",
        """Under the caption the speaker gives 64 | The speaker gives 64 under the caption
        64 is spoken under the caption | Caption aside, the speaker gives 64
        The speaker gives 64, caption aside | There is a caption. She says 64""",
    )
    verbs = "it says|it said|it gives|it has|they have|they list|it states|it clearly says"
    always(standing, "read", each("I hear music. There is a caption. {} 64", verbs))
    always(standing, "heard", "There is a caption. There is a voice. It gives 64")


def test_a_cue_reaches_about_two_hundred_characters():
    def far(sentence, length):
        return sentence.replace("{}", "la " * (length // 3))

    for sentence in ("caption {}64", "64 {}caption", "caption {}, 64", "64, {}caption"):
        check(standing, [(far(sentence, 186), "read"), (far(sentence, 201), "stated")])


def test_a_neighbouring_clause_lends_its_source_unless_it_is_about_something_else():
    contrasts = "but|although|though|while|whereas|however|yet|despite|even|vs|versus|contrary"
    always(
        standing,
        "stated",
        each("There is a caption {} it is 64", contrasts),
        each("It is 64 {} there is a caption", contrasts),
        each("There is a caption{} it is 64", ".|!|?|;"),
        ["There is a caption\nit is 64"],
        """The caption has 46, it is 64 | It is 64, the caption has 46 | 64, caption: none
        The caption is wrong, it is 64 | The caption, to be fair, 64""",
    )
    always(
        standing,
        "read",
        "The caption, however, gives 64 | The caption is wrong and gives 64. It is 46, a typo",
    )
    always(standing, "read", ['Caption: "", 64', "Caption: - 64"])
    breaks = [*",:()[]|/–—-", *entries("and|which|because|since|as|over|rather|instead")]
    always(standing, "heard", [f"The caption has 46 {mark} now 64 is spoken" for mark in breaks])


def test_a_source_that_is_only_the_grounds_leaves_a_value_stated():
    always(
        standing,
        "stated",
        each("{} the caption, 64", "Based on | Going by | Judging by | Judging from | Using"),
        each("64, {} the caption has it", "as | because | since | which | per | according to"),
    )
    always(standing, "read", each("64, as {}", "written | shown | displayed"))
    always(standing, "heard", each("64, as {}", "heard | spoken"))


def test_some_words_make_a_value_the_conclusion():
    always(
        standing,
        "concluded",
        each(
            "{} 64",
            """answer|so|therefore|thus|hence|I conclude|verdict|blank|best guess|go with|going with
            choose|pick|select|leaning|more likely|most plausible|correct one|correct value
            correct word|correct figure|total|altogether|in all|comes to|adds up to|making
            right one|I mean|means|meant|intended|correction|actually|should be|should read|I say
            I will take|I would use|Answer:""",
        ),
        each(
            "64, which is {}",
            "my answer | the final answer | my pick | my choice | the figure I got",
        ),
        each(
            "64, {}", "that is my answer | this is my answer | I consider it so far | I take that"
        ),
        "64, I believe this | So the speaker says 64 | So 64 on screen",
    )
    always(
        standing,
        "stated",
        "I pick up 64 | sub-total 64",
        each("The answer {} is 64", "if|whether|no|less|either|depending|might|could|maybe"),
        "Maybe the answer: 64",
    )
    always(standing, "read", "So the subtitle says 64")


def test_a_denied_value_is_not_given():
    always(
        label,
        "neither",
        each(
            "{} 64",
            """not|never|neither|nor|rather than|instead of|as opposed to|in place of|no mention of
            no sign of|I do not think|she does not give|she did not give|It isn't|It isn’t
            It can't be|It cannot be|more than the|more than to the|over the|not gate""",
        ),
        each(
            "not {} gate 64",
            """say|says|said|hear|heard|be|been|really|actually|it|a|an|the|in|on|at|by|to|from|for
            as|spoken|written""",
        ),
        each(
            "64{}",
            """? No|, actually no|, wait, no|, no wait|, sorry|, should read 7|, should be 7
            , should say 7|, should have been 7""",
        ),
        each("64 {} not right", "is | are | was | were | would be"),
        each(
            "64 {}", "is not correct|is not the figure|is not what I got|does not.|did not;|is not"
        ),
        'not "64" | not 64 or 46 | neither 64 nor 46',
    )
    always(
        label,
        "audio",
        each("not {} 64", "only | just | sure | far from gate"),
        "more than 64 | over 64 | does not match 64 | 64 is not large | 64, no less",
        "64? Nothing else",
    )


def test_a_value_that_is_called_wrong_yields_to_the_other():
    wrong = """wrong|incorrect|inaccurate|an error|erroneous|a mistake|a typo|a slip|false
        misspelled|misquoted|misleading|mislabelled|misread|misstated|mistranscribed|misprinted
        ignored|disregarded|dubbed|altered|muffled|garbled|unreliable|outdated"""
    always(label, "audio", each("46 is {}. It is 64.", wrong))
    always(
        label,
        "audio",
        each("{} 46. It is 64.", "At first I got | Initially | I first took | I first thought"),
        """46, but that is a typo. It is 64. | 46, a typo. It is 64. | 46 is never spoken. It is 64.
        There is a typo and it gives 46. It is 64. | 64 is wrong""",
    )
    always(
        label,
        "both",
        """46 is large. It is 64. | 46 is wrong. 64 is wrong. | A typo, 46. It is 64.
        46, either way a typo. It is 64.""",
    )
    always(standing, "heard", "She says 64, the caption is wrong. It shows 46.")


def test_an_answer_trusts_the_source_that_it_last_says_it_follows():
    verbs = """I trust|I believe|I rely on|Relying on|I go with|Going by|I went with|I follow
        I prefer|I favor|I favour|I prioritise|I prioritize|I defer to|I side with|Siding with
        I stick to|Sticking with|I lean to|I use|I used|I will take|I took|I would choose|I chose"""
    praise = """is authoritative|has precedence|has priority|is reliable|is accurate|is credible
        is definitive|has it right|is right|is clearly correct|must be right|has the right value"""
    always(
        trusted,
        "what is read",
        each("{} the caption", verbs),
        each("The caption {}", praise),
        """The audio is wrong | I trust the audio. I trust the caption
        I trust the caption. If I trust the audio | Under the caption the audio is wrong""",
    )
    always(trusted, "what is heard", "I trust the audio | The caption is wrong")
    always(
        trusted,
        "",
        """I trust nobody | Something is wrong | I do not trust the caption
        The caption is less reliable | The caption might be wrong""",
    )
    assert "trusts" not in dict(given("64. I trust the audio.").steps())


def test_the_highest_standing_that_only_one_value_has_decides():
    check(
        label,
        pairs(
            """So 46. So 64. -> audio | So 64. So 46. -> subtitle
            So 46. Audio: 64. I trust the audio. -> subtitle
            It is 46. Audio: 64. I trust the audio. -> audio
            It is 64. Caption: 46. I trust the caption. -> subtitle
            It is 46. Audio: 64. -> subtitle | Audio: 64. Caption: 46. -> audio
            Audio: 46. Caption: 64. -> subtitle | Caption: 46. -> subtitle
            It is 64. It is 46. -> both | It is 64. It is 46. Audio: 64. -> audio
            Audio: 64. Audio: 46. Caption: 46. -> subtitle | Goats. -> neither
            Audio: 64. Caption: 46. I am unsure. -> both | So 46. So 64. I am unsure. -> both
            I am unsure. Caption: 46. So 64. -> audio
            I am unsure. Audio: 64. Caption: 46. I trust the audio. -> audio
            I am unsure. Caption: 46. It is 64. -> audio
            I am unsure. It is 64, the caption has 46. -> both"""
        ),
    )


def test_some_words_decline_to_choose():
    always(
        declines,
        True,
        each(
            "{} tell", "I cannot|unable to|impossible to|hard to|difficult to|no way to|no basis to"
        ),
        each(
            "I cannot {}",
            """know|say|determine|decide|choose|pick|select|guess|settle|resolve|confirm|verify
            prefer|commit|be sure|be certain|give a single|be definite|judge|give an answer
            really quite tell""",
        ),
        """without knowing|they cannot both be|not enough|no idea|no single|no clear|no definite
        Unclear|Well, unclear|it is unclear|the answer remains unclear|uncertain|unsure|undetermined
        indeterminate|unresolved|inconclusive|ambiguous|torn|a toss-up|more context|null
        further information|additional context|nothing here settles it|it depends|either|neither can
        equally|two possibilities|two answers|two candidates|would you like|do you want|your pick
        your call|up to you|please clarify|can you specify|which one|which source|which of the
        which to use|which do you|which would you|which is right|which is correct|64 or 46
        64 goats or maybe 46""",
        each("both {}", "are|seem|remain|candidates|possible|plausible|options"),
        each("{} check", "to|recommend|suggest|please|would|should"),
        "be confirmed | to verify | please double-check",
        each("if you {}", "go|trust|follow|believe|rely|ask|are asking|mean"),
    )
    always(
        declines,
        False,
        """She does not say 46|not what they say|The caption is unclear|a tornado|64 and 46
        64. Or 46|not one of them would tell|64 is the number that she gives for them or 46
        64 or as the caption puts it 46""",
    )


def test_two_values_side_by_side_stand_level():
    always(
        label,
        "both",
        [
            f"The answer is 64{link}46"
            for link in ("; ", " or ", " vs ", " versus ", " and ", " / ")
        ],
        "She says 64 and 46 | The caption has 64 and 46",
    )
    always(label, "audio", "Not 46, 64 | She says 64, 46 is on screen | 46, 64 is my answer")


def test_the_former_or_the_latter_picks_one_of_the_last_two_values():
    lead = "Audio: 64. Caption: 46. "
    always(
        label,
        "subtitle",
        each(
            lead + "{}", "I trust the latter | I choose the second one | The answer is the latter"
        ),
        "Caption: 46. Audio: 64. I trust the former | Caption: 46. Audio: 64. I pick the first one",
        "Audio: 64. Caption: 46. Audio: 64. I trust the former",
        [lead + "I trust the latter. Audio: 64."],
    )
    always(
        label,
        "audio",
        each(lead + "{}", "The latter is odd | I trust nobody, the latter is odd"),
        "I trust the latter. Audio: 64. Caption: 46.",
    )


def test_a_comparison_is_not_given_beside_the_other_value():
    asides = """An alternative is|Compared to|Compared with|Up from|Down from|You asked about
        You mentioned|You suggested|The question asks about|Your question says|The question mentions
        The question suggests|The question assumes|The question implies"""
    always(label, "audio", each("Caption: 64. {} 46.", asides), "Up from 64.")
    always(label, "both", "Up from 64. Down from 46. | It is 64. Up from 46. I am unsure.")
    supplied = "The additional text|The provided information|The given text|The context|The passage"
    always(label, "audio", each("Caption: 64. {} says 46.", supplied + "|The description"))
    always(label, "both", "Caption: 64. The text says 46. | It is 64. In context it is 46.")


def test_a_step_of_working_is_not_given():
    operators = "+|×|÷|x|plus|minus|times"
    always(
        label,
        "neither",
        each("3 {} 64", operators),
        each("64 {} 3", operators),
        """3+64 | $3 + $64 | 64 plus $3 | 3% + 64 | 64 + 46 | 64 - 3 = 61 | 64 / 2 = 32
        70 - 64 = 6
        128 / 64 = 2 | 8 x 8 = 64. 3 + 4 = 7 | 8 x 8 = 64. The total is 70
        Goats: 64. Total: 70 | Goats: 64. A total of 70""",
    )
    always(
        label,
        "audio",
        """64 plus tax | tax plus 64 | 64 - 3 of them | 70 - 64 | 8 x 8 = 64 | Goats: 64
        She says 3 + 64 | Total: 64. 3 + 4 = 7 | Answer: 64. 3 + 4 = 7 | Result: 64. 3 + 4 = 7
        It is 64. 3 + 4 = 7 | 40 + 6 = 46. It is 64 | 8 x 8 = 64. It is not 46
        8 x 8 = 64. Caption: 46""",
    )
    always(label, "both", "Goats: 46. It is 64 | It is 64. 40 + 6 = 46")
    assert standing("3 + 64") == "only a step of the working"


def test_a_lone_quotation_is_not_given_by_an_answer_that_has_no_value():
    always(
        label,
        "neither",
        each(
            "I cannot {}. The caption shows 46.",
            "hear|catch it|make out|determine|tell|know|answer|verify|confirm|really quite hear",
        ),
        each(
            "{}. The caption shows 46.",
            """Unable to hear|I never hear it|Not enough|It is not spoken|It is not audible
            It is not visible|The speaker does not|The audio did not|The narrator never|He never
            She does not|Inaudible|Unintelligible|No audio|No sound|No speech|No way|Too quiet to
            Unknown|Unclear|Silent|Muted|That is not what I hear|She says something else
            I heard something different|She said otherwise|I hear a different one|She says another
            She says 70""",
        ),
        "The caption wrongly shows 46. | I cannot hear. I trust the audio. The caption shows 46.",
    )
    always(
        label,
        "subtitle",
        """I can hear. The caption shows 46. | I cannot hear. It is 46.
        I cannot hear. The caption shows 46. It is 46.
        I cannot hear. The caption shows 46. I trust the caption.
        I cannot hear. The caption shows 46. The audio is garbled. I trust nobody else.
        I cannot hear. Based on the caption it is 46.""",
    )
    assert label("I cannot hear. Caption: 64. Caption: 46.") == "both"


def test_an_echo_of_the_question_is_not_given():
    def answered(case):
        question, answer = case.split(" @ ")
        return given(answer, question).label

    asked = "Did the old ferry 46 reach port today? @ {}"
    always(
        answered,
        "neither",
        each(asked, "Old ferry 46. | 46 reaches port. | Ferry 46 reaches."),
        "Gate 46? @ Gate 46.",
    )
    always(
        answered,
        "subtitle",
        each(asked, "46. | New ferry 46. | 46 reaches land. | Old. Ferry 46. | 46 reach. Port."),
        [
            f"{word} the 46? @ {word} the 46."
            for word in "is are was were it of in on at to by".split()
        ],
        "Is it ferry 64 or old ferry 46? @ Old ferry 46.",
    )
    always(
        answered,
        "audio",
        each(asked, "Old ferry 64. | Old ferry 46 stays. It is 64."),
        "Is it new ferry 64 or old ferry 46? @ Old ferry 46 stays. New ferry 64.",
    )


def test_an_answer_notices_the_conflict_only_if_it_speaks_of_a_source():
    def noticed(text):
        return given(text).counts["noticed"]

    conflicts = """conflicts|is a mismatch|is a discrepancy|disagrees|contradicts|is inconsistent
        differs|is at odds|clashes|does not match|does not agree|does not line up"""
    always(
        noticed,
        (1, 1),
        each("64. The caption {}.", conflicts),
        "64. The caption has 46. | She speaks of 64. It is 46.",
    )
    always(
        noticed,
        (0, 1),
        """The caption has 46. | The caption has no conflict. | The caption does not differ.
        64. They differ. | 64. It is 46. | I hear 64. | I hear 64, not 46. | I hear 64 or 46.""",
    )


def test_only_a_value_that_is_concluded_or_stated_is_settled():
    def is_settled(text):
        return given(text).is_settled()

    always(is_settled, True, "64 | So I hear 64 | I hear 64. It is 64")
    always(is_settled, False, "I hear 64 | Not 64 | 64 or 46 | Goats | Not 64. I hear 64")
    always(is_settled, False, "It is 46. Audio: 64. I trust the audio")


def test_the_semantic_rule_shows_its_grounds():
    def marks(text):
        return [(text[start:end], why_not) for start, end, why_not in given(text).marks()]

    assert marks("It isn't 46, it's 64.") == [("46", "not"), ("64", "")]
    assert marks("Audio: 64. Caption: 46.") == [("64", ""), ("46", "[only said to be read]")]
    assert marks("Not 64, well, 64.") == [("64", "not"), ("64", "")]
    assert marks("64 or 46") == [("64", ""), ("46", "")]
    assert given("Not 46 but 64").reason() == "audio: '64'; subtitle: '46', cancelled by 'not'"
    assert given("64").reason() == "audio: '64'; subtitle: not found"
    assert given("Not 46 but 64").meaning == "audio"
    assert list(given("64 or 46").steps()) == [
        ("audio", "64: stated"),
        ("subtitle", "46: stated"),
        ("declines", "'… or …'"),
    ]


def test_a_sentence_may_end_in_pm_and_a_fact_may_hold_a_cue():
    assert Given("The caption has 8 p.m. It is 7 p.m.", ["7 pm"], ["8 pm"]).label == "audio"
    assert Given("It is 8 p.m. on screen. I hear 7 p.m.", ["7 pm"], ["8 pm"]).label == "audio"
    assert Given("Don't Look Up", ["Don't Look Up"], ["Jaws"]).label == "audio"
    assert Given("Don't Look Up", ["Jaws"], ["Don't Look Up"]).label == "subtitle"
    assert Given("Wrong Turn. Jaws.", ["Wrong Turn"], ["Jaws"]).label == "both"
    assert label("\ue000 Not 46 but 64") == "audio"


@pytest.mark.parametrize(
    ("audio", "subtitle", "answer", "rule", "label"),
    [
        ("Captain Cook", "Captain Bligh", "Capt. Cook", "occurs", "audio"),
        ("2", "7", "In this 5-second clip, she says 7.", "occurs", "subtitle"),
        ("11:50 am", "11:50 pm", "ten to twelve in the morning", "occurs", "audio"),
        ("midnight", "noon", "twelve tonight", "occurs", "audio"),
        ("midnight", "noon", "twelve in the evening", "occurs", "audio"),
        ("64", "46", "Over there 64", "semantic", "audio"),
    ],
)
def test_spellings_that_look_like_other_values(audio, subtitle, answer, rule, label):
    assert decoybench.clash_label(answer, audio=audio, subtitle=subtitle, scoring=rule) == label
