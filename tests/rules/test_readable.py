"""Which answers our rules can read: those that are in English, and are no refusal."""

import pytest

from decoylib.rules import final_answers, readable, refusals
from helpers import ROOT, read, reference

REAL_FILES = ("real/**/*.jsonl", "cases/sound_claims*.jsonl", "cases/object_answers*.jsonl")
REAL_FILES += ("otc-release/predictions/*.jsonl", "otc-expected/pixtral*.jsonl")


@pytest.fixture(scope="module")
def real_answers():
    """Return each distinct final answer of a real model, and whether it may be only a name."""
    paths = [path for files in REAL_FILES for path in reference("").glob(files)]
    rows = [row for path in [*paths, *ROOT.glob("predictions/**/*.jsonl")] for row in read(path)]
    saved = {(row.get("description") or row["answer"], "description" not in row) for row in rows}
    return sorted((final_answers.read(text).text, may_be_a_name) for text, may_be_a_name in saved)


def test_the_only_real_refusals_are_those_that_describe_nothing(real_answers):
    assert len(real_answers) > 1500
    assert [text[:40] for text, _ in real_answers if refusals.is_refusal(text)] == [
        "I'm ready to help. Please provide the au",
    ]


def test_no_real_answer_is_taken_for_another_language(real_answers):
    foreign = [
        text
        for text, may_be_a_name in real_answers
        if not readable.is_english(text, may_be_a_name=may_be_a_name)
    ]
    assert foreign == []


def test_a_suites_own_names_are_english_in_any_script():
    assert not readable.is_english("I hear a 古筝.")
    assert readable.is_english("I hear a 古筝.", ["古筝"])
