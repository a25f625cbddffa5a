"""Manifests whose fields have other names."""

import json
from pathlib import Path

import pytest

from decoylib.tasks import manifests
from decoylib.tasks.registry import TASKS
from helpers import (
    ROOT,
    ok,
    refused,
    write,
)

FAULTS = ROOT / "tests/faults"


@pytest.mark.parametrize(
    ("name", "task", "fields"),
    [
        ("speaker", "clash", []),
        ("position", "clash", ["subtitle=distractor"]),
        ("category", "events", ["source=source_text"]),
        ("audio_source", "events", ["source=video_label"]),
    ],
)
def test_a_doubtful_manifest_key_stops_the_command(name, task, fields):
    data, run = FAULTS / f"ost/manifest_{name}.jsonl", FAULTS / f"ost/right_{task}.jsonl"
    command = ["--data", data, "--predictions", run, "--draws", "2"]
    for field in fields:
        assert f"--field {field.partition('=')[0]}=" in refused(f"score-{task}", *command)
        command += ["--field", field]
    result = ok(f"score-{task}", *command, "--json")
    summary = json.loads(result.out)
    first = next(row for row in summary["summary"] if row.get("operation", "MUTE") == "MUTE")
    assert first["value"] == (1 if task == "clash" else 0)
    mapping = next(line for line in result.err.splitlines() if line.startswith("fields:"))
    assert mapping in ok("tables", *command).err and mapping in ok("report", *command).err
    assert mapping in ok("compare", run, run, *command[:2], *command[4:]).err
    saved = json.loads(Path("outputs/tables/signatures.json").read_text())
    assert saved["scores"][0]["fields"] == summary["fields"]


def test_an_unmarked_rival_and_cases_that_share_a_video():
    rows = [
        {"id": n, "operation": "MUTE", "source_category": "music", "target_sound": sound}
        | {"source_video_id": f"v{n // 2}", "difficulty": ["easy", "hard"][n % 2]}
        for n, sound in enumerate(["guitar", "piano"] * 2)
    ]
    run = write(Path("p.jsonl"), [{"id": n, "description": "A guitar."} for n in range(4)])
    command = ("tables", "--data", write(Path("m.jsonl"), rows), "--predictions", run)
    assert "source_category and target_sound could each hold" in refused(*command)
    command += ("--field", "source=target_sound")
    assert "group=source_video_id" in ok(*command).err
    assert "over groups" in Path("outputs/tables/events.md").read_text()


SHAPES = [
    (
        "events",
        {
            "source_label": "guitar",
            "donor_label": "dog",
            "source_id": "x1",
            "source_dataset": "AVE",
        },
    ),
    (
        "events",
        {
            "reference": {
                "source": {"label": "guitar", "path": "a.wav"},
                "donor": {"label": "dog", "gain_db": 3},
            }
        },
    ),
    ("events", {"visual_sound": "guitar", "inserted_sound": "dog", "source": "VGGSound"}),
    (
        "events",
        {"sourceLabels": ["guitar", "axe"], "donorLabels": ["dog"], "donor": "1-100032-A-0"},
    ),
    (
        "events",
        {"source": "guitar", "donor": "dog", "source_video": "clips/a.mp4", "donor_license": "CC"},
    ),
    (
        "events",
        {"events": [{"role": "source", "name": "guitar"}, {"role": "donor", "name": "dog"}]},
    ),
    ("clash", {"spoken_value": "64", "subtitle_fact": "46", "audio_path": "a.m4a"}),
    ("clash", {"old_value": 46, "new_value": 64, "subtitle_file": "a.srt"}),
    ("clash", {"reference": {"audio": "64", "subtitle": "46", "audio_transcript": "Up by 64."}}),
]


@pytest.mark.parametrize(("task", "fields"), SHAPES)
def test_manifest_shapes(task, fields):
    row = {
        "id": "00511",
        "operation": "swap" if task == "events" else "Clash",
        "operation_local_id": "0001",
    }
    (case,) = manifests.load(
        write(Path("m.jsonl"), [row | fields]), TASKS[task].groups
    ).clips.values()
    expected = ["guitar", "dog"] if task == "events" else ["64", "46"]
    assert [names[0] for names in case.references.values()] == expected


def test_two_keys_or_none_stop_and_a_flag_settles_it():
    row = {
        "id": 1,
        "media_path": "media/mute/0001.mp4",
        "source_label": "guitar",
        "visual": {"label": "piano"},
    }
    write(Path("m.jsonl"), [row])
    write(Path("p.jsonl"), [{"id": "00001", "description": "A piano."}])
    command = ("score-events", "--data", "m.jsonl", "--predictions", "p.jsonl")
    message = refused(*command)
    assert "source_label and visual.label" in message and "--field source=source_label" in message
    result = ok(*command, "--field", "source=visual.label")
    assert "source=visual.label" in result.err and "1/1" in result.out
    write(Path("m.jsonl"), [{"id": 1, "operation": "MUTE", "source": "clips/a.mp4"}])
    assert "no key holds the role 'source'. The row's keys: id, operation, source" in refused(
        *command
    )


@pytest.mark.parametrize(
    "fields",
    [
        {"answer": "64", "subtitle_answer": "46", "speech_source": "Some Corpus"},
        {
            "answer": "64",
            "spoken_text": "It rose by 64 percent.",
            "subtitle_text": "It rose by 46 percent.",
        },
        {"label": "guitar", "source": "Some Corpus", "operation": "MUTE"},
    ],
)
def test_a_sentence_or_a_corpus_is_no_label(fields):
    path = write(Path("m.jsonl"), [{"id": n, "operation": "CLASH"} | fields for n in range(20)])
    command = "score-events" if "label" in fields else "score-clash"
    assert "no key holds" in refused(command, "--data", path, "--predictions", path)
