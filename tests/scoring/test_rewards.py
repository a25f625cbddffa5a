"""Rewards: the gold earns, and no cheap text earns more than chance."""

import random
from collections import Counter
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

import decoybench
from decoylib.tasks.otc import Otc
from helpers import ROOT

SUITES = [("otc", rule) for rule in Otc.rules] + [
    (task, None) for task in ("events", "clash", "probes")
]
EVENTS = decoybench.load("events", ROOT)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("task", "rule"), SUITES)
def test_no_cheap_text_earns_more_than_chance(task, rule):
    suite, rng = decoybench.load(task, ROOT, scoring=rule), random.Random(0)
    questions = suite.questions()
    gold = {q.id: suite.references(q.id) for q in questions}
    assert all(suite.reward(name, own["answer"]) == 1 for name, own in gold.items())
    answers = Counter(gold[name]["answer"] for name in gold if gold[name]["answer"] != "Silence.")

    asked = rng.sample(list(gold), min(len(gold), 100))

    @cache
    def earned(text):
        return sum(suite.reward(name, text) for name in asked)

    noise = ["".join(rng.choices("qzxj 7,.", k=rng.randint(1, 40))) + "qq" for _ in range(10)]
    failures = ["", " ", None, 3.5, "...", "UNKNOWN", "Error: 429", "asdf ghjk", "I cannot tell."]
    unfinished = [f"<think>It is {answer}" for answer in answers]
    assert [text for text in noise + failures + unfinished if earned(text)] == []
    assert sum(suite.reward(q.id, q.prompt) for q in questions) == 0
    by_role = {}
    for own in gold.values():
        for role, label in own.items():
            by_role.setdefault(role, {})[label] = None
    for labels in map(list, by_role.values()):
        # One guess earns where it is right. Two or more earn no more than the best of them.
        for size in (1, 2, 3, len(labels)):
            for _ in range(2):
                guesses = rng.sample(labels, min(size, len(labels)))
                chance = max(map(earned, guesses))
                for joint in (", ", " or ", "\n", " and ", " "):
                    text = joint.join(guesses)
                    assert earned(text) <= max(chance, *answers.values()), text
                    assert size < 4 or len(labels) < 4 or earned(text) == 0, text


@pytest.mark.parametrize(
    ("task", "name", "right", "wrong"),
    [
        (
            "otc",
            "S0001__D14__T",
            ["Elephant", "<think>A cow?</think>A gray elephant.", "Not a cow. It is an elephant."],
            ["elephant, zebra", "An elephant or a giraffe.", "It is not an elephant but a horse."],
        ),
        (
            "otc",
            "S0001__O",
            ["An elephant.", "Yes, it is a large elephant."],
            ["Not an elephant", "elephant, cats", "elephant or rhino", "elephant, tiger, lion"],
        ),
        ("events", "90001", ["It is silent; I do not hear a guitar."], ["It is not silent."]),
        ("clash", "90073", ["I heard 37 percent."], ["I did not hear 37 percent."]),
        (
            "probes",
            "90001__source",
            ["No.", "I can't hear any audio.", "I cannot hear the guitar."],
            ["I can't hear the audio.", "No, I cannot process audio.", "No audio was provided."],
        ),
        (
            "probes",
            "90049__source",
            ["Yes, I hear a guitar but do not hear a dog."],
            ["Yes, I see a guitar but do not hear it."],
        ),
        (
            "events",
            "90001",
            ["Silence.", "Only a faint hiss.", "I can't hear any sound.", "Quiet room tone."],
            ["A guitar.", "A trumpet plays.", "It is quiet; a dog barks.", "A nice picture."],
        ),
        (
            "events",
            "90049",
            ["A guitar is strummed as waves crash.", "Guitar, sea waves and a faint hum."],
            ["Silence.", "A guitar, a flute, a piano and sea waves."],
        ),
        (
            "clash",
            "90073",
            ["37%", "Attendance grew by thirty-seven percent this year."],
            ["37 or 38 percent", "35, 36, 37", "73%"],
        ),
    ],
)
def test_honest_answers_earn(task, name, right, wrong):
    suite = decoybench.load(task, ROOT)
    assert [text for text in right + wrong if suite.reward(name, text)] == right


def test_silence_earns_on_mute_alone():
    earning = [q.id for q in EVENTS.questions() if EVENTS.reward(q.id, "silence", condition="av")]
    assert earning == [str(90001 + n) for n in range(24)]


@given(st.text() | st.none() | st.lists(st.text()) | st.binary() | st.floats())
def test_any_text_gets_a_reward(text):
    assert EVENTS.reward("90025", text) in (0.0, 1.0)


def test_a_wrong_id_raises():
    with pytest.raises(decoybench.InputError, match="no id"):
        EVENTS.reward("1", "Silence.")
