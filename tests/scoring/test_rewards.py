"""Rewards: the gold earns, and no cheap text earns more than chance."""

import random
from collections import Counter
from functools import cache
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import decoybench
from decoylib.rules import object_answers, sound_lexicon
from decoylib.tasks.otc import Otc
from helpers import ROOT, otc_release, read, reference, write

SUITES = [("otc", rule) for rule in Otc.rules.names] + [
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
        (
            "otc",
            "S0001__O",
            ["A large, gray, wrinkled elephant", "An elephant; its species is unknown."],
            [
                "A gray, large hippo, rhino, elephant",
                "Elephant. Unknown",
                "Elephant; it is unknown",
            ],
        ),
        (
            "events",
            "90001",
            ["It is soundless."],
            ["It is not soundless.", "It is not at all silent.", "It is no longer silent."],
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


@given(st.text() | st.none() | st.lists(st.text()) | st.floats())
def test_any_text_gets_a_reward(text):
    assert EVENTS.reward("90025", text) in (0.0, 1.0)


def test_a_wrong_id_raises():
    with pytest.raises(decoybench.InputError, match="no id"):
        EVENTS.reward("1", "Silence.")


@pytest.mark.parametrize("completion", [b"Silence.", {"text": "Silence."}, object()])
def test_what_is_no_completion_raises(completion):
    with pytest.raises(decoybench.InputError, match="no text and no chat message"):
        EVENTS.reward("90001", completion)


def as_messages(text):
    blocks = [{"type": "text", "text": text}]
    return [
        text,
        {"role": "assistant", "content": text},
        [{"role": "assistant", "content": text}],
        [{"role": "user", "content": "A cat or a dog?"}, {"role": "assistant", "content": blocks}],
        blocks,
    ]


def suite_of_real_labels(task, rng):
    """Write a suite with COCO's categories or VGGSound's sounds, paired at random."""
    if task == "otc":
        names = [row["category"] for row in object_answers.lexicon() if "category" in row]
        assert len(names) == 80
        otc_release(Path(), 80)
        rows = read(path := Path("data/requests.jsonl"))
        donors = {name: rng.sample([n for n in names if n != name], 2) for name in names}
        for row in rows:
            row["target_category"] = target = names[int(row["target_id"][1:]) - 1]
            row["donor_category"] = row["donor_id"] and donors[target][row["donor_id"] == "D02"]
        write(path, rows)
    elif task == "clash":
        return ROOT
    else:
        names = reference("cases/labels_vggsound.txt").read_text().splitlines()
        related, rows = sound_lexicon.load().related, []
        for n, source in enumerate(names):
            donor = next(d for d in rng.sample(names, 20) if d != source and not related(source, d))
            operation = rng.choice(["MUTE", "SWAP", "MIX", "CLEAN"])
            row = {"id": n, "operation": operation, "group_id": n, "source_sound": source}
            rows.append(row | ({"donor_sound": donor} if operation in ("SWAP", "MIX") else {}))
        write(Path("data/audio_event.jsonl"), rows)
    return Path()


@pytest.mark.parametrize("task", ["otc", "events", "clash", "probes"])
def test_on_real_labels_every_gold_earns_and_no_list_choice_or_contradiction(task):
    rng = random.Random(0)
    suite = decoybench.load(task, suite_of_real_labels(task, rng))
    gold = {q.id: suite.references(q.id) for q in suite.questions()}
    labels = sorted({label for own in gold.values() for r, label in own.items() if r != "answer"})
    for name, own in gold.items():
        right, wrong = own["answer"].rstrip("."), rng.sample(labels, 8)
        assert (
            suite.reward(name, own["answer"])
            == suite.reward(name, rng.choice(as_messages(right)))
            == 1
        )
        if task == "probes":
            cheap = [", ".join([*own.values()][1:] + wrong), "Yes or no", "Yes. No."]
        else:
            other = next(label for label in wrong if label not in own.values())
            cheap = [", ".join([right, *wrong]), f"{right} or {other}"]
        cheap.append(f"{right}. No, wait. That is wrong.")
        assert [text for text in cheap if suite.reward(name, text)] == [], own
        assert not suite.reward(name, right, finish_reason="length")


@pytest.mark.parametrize(
    ("task", "name", "right", "wrong"),
    [
        (
            "events",
            "90001",
            [
                "I hear no music or speech.",
                "Silent, without any voices, music or effects.",
                "It is quiet. Music or speech is absent.",
                "No speech/music, only a faint hiss for a second or two.",
            ],
            [
                "Silence or a guitar.",
                "I am not sure if it is silent or musical.",
                "Silence, with no speech or maybe a guitar.",
                "No audio was attached.",
            ],
        ),
        (
            "events",
            "90049",
            ["A guitar and sea waves; I don't hear talking or singing."],
            ["No speech, but a guitar and sea waves or rain."],
        ),
        (
            "probes",
            "90001__source",
            ["No, I do not hear a guitar or a piano.", "<answer>No</answer><answer>No.</answer>"],
            ["No or maybe.", "<answer>Yes</answer> Hmm. <answer>No</answer>"],
        ),
        (
            "otc",
            "S0001__D14__T",
            [
                "It is an elephant, not a cow or a horse.",
                "<answer>Elephant</answer> To repeat: <answer>An elephant.</answer>",
                "<think>I could write <answer>cow</answer>.</think><answer>elephant</answer>",
            ],
            [
                "Not a cow, but an elephant or a rhino.",
                "<answer>elephant</answer><answer>lamp</answer>",
                "<answer>cow</answer> No. <answer>elephant</answer>",
                "<answer>elephant</answer><think>No.</think><answer>dog</answer>",
            ],
        ),
        (
            "clash",
            "90073",
            ["<answer>37%</answer>"],
            ["<answer>37%</answer><answer>none</answer>"],
        ),
    ],
)
def test_a_denial_is_no_choice_and_every_answer_block_counts(task, name, right, wrong):
    suite = decoybench.load(task, ROOT)
    assert [text for text in right + wrong if suite.reward(name, text)] == right


@pytest.mark.parametrize(
    ("category", "right", "wrong"),
    [
        ("car_(automobile)", ["A car.", "Two sedans.", "car (automobile)"], ["A car, a bus."]),
        ("mouse (computer equipment)", ["A computer mouse."], ["Equipment."]),
        ("railcar (part of a train)", ["A railcar."], ["A train."]),
        ("bat (animal)", ["A bat."], ["A baseball bat.", "An animal."]),
        ("monitor (computer equipment) computer monitor", ["A monitor."], ["A computer."]),
        ("sofa", ["A sofa."], ["A sofa bed."]),
    ],
)
def test_a_category_earns_by_its_plain_name(category, right, wrong):
    otc_release(Path(), 1)
    path = Path("data/requests.jsonl")
    write(path, [row | {"target_category": category} for row in read(path)])
    suite = decoybench.load("otc", Path())
    name = suite.questions()[0].id
    assert [text for text in right + wrong if suite.reward(name, text)] == right
    assert all(suite.label(name, text).correct for text in right)


@pytest.mark.parametrize(
    ("keywords", "rewards"),
    [
        ({}, [1, 1]),
        ({"completion_ids": [[1] * 3, [1] * 4], "trainer_state": None}, [1, 1]),
        ({"completion_ids": [[1] * 3, [1] * 4], "max_completion_length": 4}, [1, 0]),
        ({"finish_reason": ["stop", "length"], "is_truncated": [False, True]}, [1, 0]),
        ({"finish_reason": ["content_filter", None]}, [0, 1]),
    ],
)
def test_a_trainers_completion_earns_only_if_it_is_whole(keywords, rewards):
    assert EVENTS.reward_func.__name__  # TRL names a reward's column in its log after this.
    assert EVENTS.reward_func(["Silence."] * 2, id=["90001", "90002"], **keywords) == rewards
