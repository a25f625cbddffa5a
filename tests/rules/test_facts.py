"""The fact matcher."""

import random
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agreement import occurs
from decoylib.rules import facts
from helpers import read, reference, refused, write


def test_a_changed_number_never_matches():
    for row in read(reference("cases/spoken_written.jsonl")):
        written = row["written"]
        for digit in re.finditer(r"\d", written):
            changed = (
                f"{written[: digit.start()]}{(int(digit[0]) + 3) % 10}{written[digit.end() :]}"
            )
            assert not occurs(row["spoken"], changed) and not occurs(changed, row["spoken"]), (
                changed
            )


@pytest.mark.parametrize(
    ("audio", "subtitle", "answer", "label"),
    [
        ("64", "46", "164 or 6.4 or sixty-four thousand", "neither"),  # parts of other values
        ("1.5 km", "2 km", "1,500 metres", "audio"),  # units convert
        ("90 minutes", "2 hours", "an hour and a half", "audio"),
        ("50%", "25%", "a quarter", "subtitle"),
        ("6 weeks", "6 months", "6", "neither"),  # fits both alike
        ("7 am", "7 pm", "07:00", "audio"),
        ("12 goats", "20 goats", "Twelve.", "audio"),  # the shared noun is optional
        ("March 3, 2020", "May 3, 2020", "2020-03-03", "audio"),
        ("1990", "1991", "On 3 May 1990", "audio"),  # a date states its year
        ("12,000", "120", "12 000", "audio"),
        ("York", "Leeds", "New York", "neither"),
        ("York", "New York", "New York", "subtitle"),  # the longer wins
        ("Henry VIII", "Henry VII", "Henry the Eighth", "audio"),
        ("5", "10", "5-10", "both"),  # a hyphen is no minus
        ("1", "2", "1. Hard to say.\n2. No one knows.", "neither"),  # numbering, and a pronoun
        ("37", "73", "37. She says it clearly.", "audio"),  # one line is no list
        ("64 percent", "46 percent", "$\\boxed{64}$", "audio"),  # LaTeX
        ("$5", "$10", "$5-$10", "both"),
        ("12,500", "500", "12 500 people", "audio"),
        ("A", "B", "It's B", "subtitle"),
        ("A", "B", "A.", "audio"),
        ("twelve", "five", "In this 5-second clip he says twelve", "audio"),
        ("pine", "oak", "a pin", "neither"),
        ("64 percent", "46 percent", "0.64 percent", "neither"),
        ("0.5%", "5%", "50 percent", "neither"),
        ("25%", "4", "One in four.", "audio"),  # a ratio is one value
        ("60 percent", "5", "3 out of 5", "audio"),
    ],
)
def test_facts(audio, subtitle, answer, label):
    assert facts.Occurring(answer, [audio], [subtitle]).label == label


@given(st.integers(0, 10**12), st.integers(0, 10**12))
def test_numbers_match_just_when_equal(a, b):
    assert occurs(str(a), f"It is {a:,}.")
    assert occurs(str(a), f"It is {b:,}.") == (a == b)


NAMES = st.lists(
    st.sampled_from(
        "John F. J.R.R. St. Dr. Jr. Paris, Texas New May One & the of 3rd II Ph.D. O'Neil".split()
    ),
    max_size=4,
    unique=True,
).map(lambda words: " ".join([*words, "Smith"]))
RANGES = st.builds(
    "{}{}{}{}".format,
    st.integers(1, 30),
    st.sampled_from(["-", "–", " to ", " - "]),
    st.integers(31, 3000),
    st.sampled_from(["", "%", " days", " km"]),
)


def assert_matches_itself(fact):
    for form in ("{}", "The answer is {}.", "I heard {}, clearly.", 'It was "{}" in the clip.'):
        assert facts.Occurring(form.format(fact), [fact], ["zebra crossing"]).label == "audio", form


@given(NAMES | RANGES)
def test_any_fact_matches_itself(fact):
    assert_matches_itself(fact)


def test_any_stretch_of_real_prose_matches_itself_or_is_known_not_to():
    rng, warned = random.Random(0), []
    for row in read(reference("real/captions.jsonl")):
        words = row["description"].split()
        for start in rng.sample(range(len(words)), 3):
            fact = " ".join(words[start : start + rng.randint(1, 5)]).strip('.,"')
            if facts.why_inseparable([fact], ["zebra crossing"]):
                continue
            if facts.unmatchable([fact], ["zebra crossing"]):
                warned.append(fact)
            else:
                assert_matches_itself(fact)
    no_value = r"(?i)\b(an?|the|of|to|through|it|was|her)$"  # no value ends so
    assert warned and not " / ".join(fact for fact in warned if not re.search(no_value, fact))


def test_a_miss_on_a_fact_that_cannot_match_is_unread(ost):
    path = Path("data/clash.jsonl")
    write(path, [row | {"audio_answer": "the king of"} for row in read(path)])
    assert "cannot find without aliases" in refused("score-clash")


def test_the_steps_read_a_range_as_the_ruling_does():
    steps = list(facts.Occurring("Five to ten.", ["5 to 10"], ["6 to 12"]).steps())
    values = [outcome.partition(" reads as ")[0] for step, outcome in steps if step == "value"]
    assert values == ["'Five'", "'ten'"]
