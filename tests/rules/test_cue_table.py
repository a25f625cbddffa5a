"""Every cue earns its row."""

import sys
from importlib import import_module
from types import ModuleType

import pytest

from decoylib.rules import cue_table, sound_lexicon


def ours(module):
    return import_module(f"decoylib.rules.{module}")


def copy_of_rules(name):
    """Return the function that imports a module of a fresh copy of the rules."""
    sys.modules[name] = ModuleType(name)
    sys.modules[name].__path__ = list(sys.modules["decoylib"].__path__)
    return lambda module: import_module(f"{name}.rules.{module}")


def holds(case, load):
    """Return whether a case of the cue table comes out as it says, under a copy of the matchers."""
    label, text = case[2:].replace("\\n", "\n").split(" | ")
    if label.startswith("["):
        verdict = load("object_answers").Matcher().read(text)
        is_positive = label[1:-1] in verdict.offered or (
            label == "[unknown]" and verdict.refusal != ""
        )
    else:
        is_positive = load("sound_claims").reports(text, [label], sound_lexicon.load())
    return is_positive == (case[0] == "+")


@pytest.mark.parametrize("cue", cue_table.CUES, ids=lambda cue: f"{cue.kind}: {cue.name}")
def test_a_cue_decides_its_example_and_spares_its_counter_example(cue):
    assert {cue.example[0], cue.counter_example[0]} == {"+", "-"}
    assert holds(cue.example, ours) and holds(cue.counter_example, ours)
    load = copy_of_rules(f"without_{cue_table.CUES.index(cue)}")
    load("cue_table").CUES.remove(cue)
    assert not holds(cue.example, load)
