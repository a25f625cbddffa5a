"""The matchers' agreement with labelled cases."""

import pytest

from agreement import misses
from helpers import ROOT, read, reference

# How each case that we are known to miss starts. A mended one must leave the list.
MISSES = {
    "objects": ["Cows don't have headlights! You're", "She's holding a blow dryer."],
    "sounds_round1": ['A man yells "Duck!" and'],
    "sounds_round2": ["Fans are pouring out of", "We see a woman in"],
    "sounds_round3": ["A car engine runs with"],
    "sounds_round4": [
        "A bedside alarm goes off",
        "A saxophone player honks out",
        "A freight train passes, with",
        "A car door is unlocked",
        "A golden retriever leans out",
        "A yellow locomotive with horns",
    ],
    "sounds_round5": [
        "A train rolls by with",
        "The audio features a steam",
        "Cattle stand in a field",
        "Two friends smile and laugh",
        "A dump truck reverses with",
        "A stone church with a",
        "The clip is filmed in",
        "From 0 to 4 seconds,",
        "A police cruiser rolls slowly",
        "A man opens the hood",
        "The engine has a pronounced",
        "An older man sits on",
    ],
    "sound_claims": ["This clip features a drum"],
    "sound_claims_natural": [
        "The audio shows a bird",
        "The audio shows a person",
        "The low quality recording features",
        "Speech and laughter from adult",
    ],
}


def assert_known_misses(path):
    missed = [row.get("description") or row.get("answer") or row for row in misses(read(path))]
    known = MISSES.get(path.stem, [])
    assert len(missed) == len(known) and all(map(str.startswith, missed, known)), missed


@pytest.mark.parametrize(
    "name",
    "sound_claims sound_claims_natural sound_claims_faults clash_answers spoken_written "
    "object_answers object_answers_faults".split(),
)
def test_agreement_with_the_reference_cases(name):
    assert_known_misses(reference(f"cases/{name}.jsonl"))


@pytest.mark.parametrize(
    "path", sorted((ROOT / "tests/cases").glob("*.jsonl")), ids=lambda path: path.stem
)
def test_agreement_with_our_own_cases(path):
    assert_known_misses(path)


def test_agreement_with_people():
    rows = read(reference("cases/object_answers_people.jsonl"))
    assert [len(misses(rows, rule)) for rule in ("semantic", "format_tolerant")] == [13, 18]
