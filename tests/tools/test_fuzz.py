"""The fuzzers' targets, on seeded input."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import fuzz

WORDS = """no not and or , . ? : ( ) # ** - dog barking horn cat patch is the a of one half hundred
    point $ % 1 0 2/3 1/0 3:30 pm March twenty first million <think> </think> "a": { | ’s might
    only hear see with on \n""".split(" ")


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2)
    ),
    max_leaves=3,
)


@pytest.mark.parametrize("target", [fuzz.sounds, fuzz.facts, fuzz.objects, fuzz.gate])
@given(words=st.lists(st.sampled_from(WORDS) | st.text(max_size=3), max_size=25))
def test_matchers_take_any_text(target, words):
    target(" ".join(words).encode())


def test_readers_take_any_value_in_any_field():
    seeds = [seed for seed in fuzz.seeds(fuzz.readers) if seed[1:2] == b"{"]

    @given(st.data())
    def check(data):
        for seed in seeds:
            rows = [json.loads(line) for line in seed[1:].splitlines()]
            row = data.draw(st.sampled_from(rows))
            row[data.draw(st.sampled_from(sorted(row)))] = data.draw(VALUES)
            fuzz.readers(seed[:1] + "".join(json.dumps(row) + "\n" for row in rows).encode())

    check()
