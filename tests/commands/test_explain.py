"""`explain`."""

import re

import pytest

from decoylib.rules import sound_claims
from helpers import (
    ok,
)


@pytest.mark.parametrize(
    ("args", "parts"),
    [
        (
            ("--answer", "Not a dog", "--target", "cup", "--donor", "dog"),
            ["descriptive_donor", "'not a dog'", "cancelled by 'not'", "other_error"],
        ),
        (
            ("--answer", "No barking", "--source", "dog"),
            ["dog: not reported", "'barking', cancelled by 'no'"],
        ),
        (
            ("--answer", "New York", "--audio", "New York", "--subtitle", "York"),
            ["occurs as 'New York'", "audio"],
        ),
        (("t0001__d01__t", "--predictions", "p.jsonl"), ["T0001__D01__T, p", "strict_donor"]),
        (("10",), ["(CLASH, av)", "(CLASH, audio_only)", "reads as 64"]),
        (("4",), ["dog barking: reported", "guitar: not reported"]),
    ],
)
def test_explain(otc, ost, args, parts):
    out = ok("explain", *args).out
    assert [part for part in parts if part not in out] == []


def test_the_steps_of_a_sound_are_those_that_its_file_lists():
    text = 'A dog lies on the rug. The sign says "Rain". A piano plays.'
    out = ok("explain", "--answer", text, "--source", "dog", "--donor", "piano").out
    steps = re.findall(r"(?m)^\d\. \S+", sound_claims.__doc__)
    assert list(dict.fromkeys(re.findall(r"\d\. \S+", out))) == steps and len(steps) == 5
    assert "'dog': nothing shows that it sounds" in out and 'set aside: "Rain"' in out
    assert "'piano': counts as heard, because of 'plays'" in out
