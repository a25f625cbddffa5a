"""Every cue earns its row."""

import sys

import pytest

from decoylib.rules import cue_table
import loading
from decoylib.rules import sound_lexicon


def holds(case, load):
    """Return whether a case of the cue table comes out as it says, under a copy of the matchers."""
    label, text = case[2:].replace("\\n", "\n").split(" | ")
    if label.startswith("["):
        verdict = load("object_answers").Matcher().read(text)
        found = label[1:-1] in verdict.offered or (label == "[unknown]" and verdict.refusal != "")
    else:
        found = load("sound_claims").judge(text, [label], sound_lexicon.load()).reported
    return found == (case[0] == "+")


@pytest.mark.parametrize("cue", cue_table.CUES, ids=lambda cue: f"{cue.kind}: {cue.name}")
def test_a_cue_decides_its_example_and_spares_its_counter_example(cue):
    assert {cue.example[0], cue.counter_example[0]} == {"+", "-"}
    assert holds(cue.example, __import__) and holds(cue.counter_example, __import__)
    prefix = f"without_{cue_table.CUES.index(cue)}"
    load = loading.importer(prefix)
    load("cue_table").CUES.remove(cue)
    assert not holds(cue.example, load)
    sys.meta_path.pop(0)
