"""Untidy input gives the clean result, and bad input a clear error."""

import gzip
import json
import resource
import shutil
from pathlib import Path

import pytest

from decoylib.base import records
from decoylib.base.console import InputError
from decoylib.scoring import answers
from helpers import (
    BENCHMARK,
    jsonl,
    ok,
    process,
    read,
    refused,
    write,
)

COMMANDS = {
    "otc": ("evaluate", "--predictions", "p.jsonl", "--output", "out/x.csv"),
    "events": ("score-events", "--output-dir", "out", "--draws", "20"),
    "clash": ("score-clash", "--output", "out/x.jsonl", "--draws", "20"),
}


RUNS = {
    "otc": "p.jsonl",
    "events": "predictions_audio_event.jsonl",
    "clash": "predictions_clash.jsonl",
}


DATA = [
    ("otc", "data/requests.jsonl"),
    ("otc", "data/human_votes.jsonl"),
    ("events", "data/audio_event.jsonl"),
    ("clash", "data/clash.jsonl"),
]


TEXT = {"otc": "answer", "events": "description", "clash": "answer"}


IDS = ("request_id", "id", "condition", "operation")


def recased(row):
    return {
        f" {k.upper()} ": f" {v.swapcase()} " if k in IDS and k != "id" else v
        for k, v in row.items()
    }


UNTIDY = {
    "bom": lambda rows: jsonl(rows).encode("utf-8-sig"),
    "utf-16": lambda rows: jsonl(rows).replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda rows: ("\ufeff" + jsonl(rows)).encode("utf-16-be"),
    "utf-16 without a bom": lambda rows: jsonl(rows).encode("utf-16-le"),
    "crlf": lambda rows: jsonl(rows).replace("\n", "\r\n").encode(),
    "cr": lambda rows: jsonl(rows).replace("\n", "\r").encode(),
    "blank lines": lambda rows: ("\n" + jsonl(rows).replace("\n", "\n \n")).encode(),
    "no final newline": lambda rows: jsonl(rows).strip().encode(),
    "joined files": lambda rows: b"".join(json.dumps(row).encode("utf-8-sig") for row in rows),
    "extra keys": lambda rows: jsonl(row | {"note": {"a": [1]}} for row in rows).encode(),
    "raw separators": lambda rows: (
        jsonl(row | {"note": "@"} for row in rows).replace("@", "\u2028\u2029\x85").encode()
    ),
    "array": lambda rows: json.dumps(rows).encode(),
    "pretty array": lambda rows: json.dumps(rows, indent=2).encode(),
    "pretty objects": lambda rows: "\n".join(json.dumps(row, indent=2) for row in rows).encode(),
    "case and spaces": lambda rows: jsonl(map(recased, rows)).encode(),
}


@pytest.fixture(autouse=True)
def suites(otc, ost):
    pass


def results(task):
    """Return the outputs, less the hashes of the input files."""
    ok(*COMMANDS[task])
    files = {path.name: path.read_bytes() for path in Path("out").iterdir()}
    return {name: content.partition(b'"input_sha256"')[0] for name, content in files.items()}


def with_answer(task, answer, **more):
    rows = read(Path(RUNS[task]))
    rows[2] |= {TEXT[task]: answer, **more}
    write(Path(RUNS[task]), rows)


@pytest.mark.parametrize(("task", "name"), [*RUNS.items(), *DATA])
def test_untidy_files_give_the_same_bytes(task, name):
    clean, rows = results(task), read(Path(name))
    for form, spell in UNTIDY.items():
        Path(name).write_bytes(spell(rows))
        assert results(task) == clean, form
    if "requests" not in name:  # whose order is that of pairs.csv
        write(Path(name), rows[::-1])
        assert results(task) == clean


def test_lost_zeros_spelled_conditions_and_numbers_as_answers(ost):
    rows = [row | {"answer": "64"} for row in ost[1]]
    write(Path(RUNS["clash"]), rows)
    clean = results("clash")
    spelled = {"av": "AV", "audio_only": "audio-only"}
    untidy = [
        r | {"id": int(r["id"]), "answer": 64, "condition": spelled[r["condition"]]} for r in rows
    ]
    write(Path(RUNS["clash"]), untidy)
    assert results("clash") == clean


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[:-9], "line 32: invalid JSON"),
        (lambda text: text[:-9], "cut short"),
        (lambda text: text.replace(b'"cat"}', b"cat}", 1), "line 3: invalid JSON"),
        (lambda text: text.replace(b'"cat"}', b'"cat"', 1), "line 3: invalid JSON"),
        (lambda text: text.replace(b"cat", b"c\xe4t", 1), "line 3: undecodable"),
        (gzip.compress, "Unpack a compressed one"),
        (lambda text: text.replace(b'"cat"}', b'"cat", "answer": "bus"}', 1), "line 3: the key"),
        (lambda text: b"", "is empty"),
        (lambda text: b"\n\n", "is empty"),
        (lambda text: b"[" + text.replace(b"\n", b",\n"), "never closed"),
        (lambda text: b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (lambda text: b"request_id;answer\nT0001__O;bus\n", "benchmark.py import"),
        (lambda text: text + b"7\n", "line 33: expected a JSON object"),
        (lambda text: text + b'{"a":' * 300 + b"1" + b"}" * 300 + b"\n", "line 33: JSON nested"),
        (lambda text: text + b'{"a":' * 100_000, "line 33: JSON nested"),
        (lambda text: text.replace(b'"cat"}', b'"cat", "Answer": "bus"}', 1), "line 3: two keys"),
    ],
)
def test_bad_files(spoil, message):
    Path("p.jsonl").write_bytes(spoil(Path("p.jsonl").read_bytes()))
    error = refused(*COMMANDS["otc"])
    assert error.startswith("error: p.jsonl") and message in error
    assert not Path("out").exists()


def test_a_folder_a_missing_file_and_a_line_past_the_limit(monkeypatch):
    assert "is a folder" in refused("evaluate", "--predictions", "data")
    assert "does not exist" in refused("evaluate", "--predictions", "none.jsonl")
    monkeypatch.setattr(records, "MAX_TEXT", 1000)
    with_answer("otc", "a" * 100_000)
    assert "line 3" in (message := refused(*COMMANDS["otc"])) and "limit of 1,000" in message


@pytest.mark.parametrize(
    "name", ["../x", "/etc/x", "a/../../x", "C:\\x", "a\\..\\..\\x", "", "a\0"]
)
def test_manifest_paths_stay_inside(name):
    with pytest.raises(InputError):
        records.inside(Path("data"), name, "here")


def test_a_bom_in_the_middle_of_a_file_past_the_limit_for_arrays(monkeypatch):
    monkeypatch.setattr(records, "MAX_TEXT", 100_000)
    Path("a.jsonl").write_bytes(jsonl({"n": n} for n in range(20_000)).encode("utf-8-sig") * 2)
    assert [line for line, _ in records.read_records(Path("a.jsonl"))] == list(range(1, 40_001))


@pytest.mark.parametrize(
    ("name", "start", "megabytes", "end", "status", "message"),
    [
        ("a.csv", "request_id,answer,x\nS0001__O,bus,", 200, "\n", 2, "line 2: longer than the"),
        ("a.csv", "request_id,answer,x\nS0001__O,bus,", 60, "\n", 0, "have no answer"),
        ("a.jsonl", '{"id": "S0001__O", "answer": "😀a", "x": "', 60, '"}\n', 0, "have no answer"),
        ("a.json", '[{"id": "', 1100, "", 2, "longer than the limit"),
    ],
)
def test_large_input_within_a_gigabyte(name, start, megabytes, end, status, message):
    shutil.rmtree("data")  # these are answers to the starter suite
    with Path(name).open("wb") as file:
        file.write(start.encode() + b"x" * min(megabytes, 200) * 10**6 + end.encode())
        file.truncate(max(file.tell(), megabytes * 10**6))
    result = process(
        *(BENCHMARK, "import", name, "--task", "otc", "--output", "o.jsonl"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9)),
    )
    Path(name).unlink()
    assert result.status == status and message in result.err, result.err[-300:]


@pytest.mark.parametrize("task", RUNS)
class TestAnswers:
    @pytest.mark.parametrize("answer", ["None", "N/A", 64, "Error of judgement", "a\ud83d"])
    def test_odd_but_real(self, task, answer):
        with_answer(task, answer)
        assert results(task)

    @pytest.mark.parametrize(
        "answer",
        [
            "",
            " \n",
            None,
            float("nan"),
            "nan",
            True,
            ["bus"],
            "[LMMS_EVAL_REQUEST_FAILED] x",
            "Failed to obtain answer via API.",
            "Error: 429 Too Many Requests",
            "Connection error.",
            "502 Bad Gateway",
            "#NAME?",
        ],
    )
    def test_failures_are_refused_or_left_out(self, task, answer):
        with_answer(task, answer)
        message = refused(*COMMANDS[task])
        assert f"{RUNS[task]}, line 3" in message and "--allow-partial" in message
        assert not Path("out").exists()
        result = ok(*COMMANDS[task], "--allow-partial")
        assert "|partial:" in result.out + result.err and "partial: 1 of" in result.err

    def test_a_finish_reason_of_error_is_a_failure(self, task):
        with_answer(task, "A do", finish_reason="error")
        assert "the request failed" in refused(*COMMANDS[task])

    def test_too_long(self, task):
        with_answer(task, "a" * (answers.MAX_ANSWER + 1))
        assert "longer than the limit" in refused(*COMMANDS[task])

    def test_missing_duplicate_and_foreign_ids(self, task):
        path = Path(RUNS[task])
        rows, key = read(path), "request_id" if task == "otc" else "id"
        write(path, rows[1:])
        assert f"missing: {rows[0][key]}" in refused(*COMMANDS[task])
        write(path, [rows[0], *rows])
        message = refused(*COMMANDS[task], "--allow-partial")
        assert "line 2" in message and "repeats line 1" in message
        write(path, [row | {key: f"9{row[key]}"} for row in rows])
        message = refused(*COMMANDS[task])
        assert "--release" in message and f"and {len(rows) - 5} more" in message

    def test_unclosed_think(self, task):
        with_answer(task, "<think>It may be</think>")
        ours = ["--scoring", "semantic"] if task == "otc" else []
        if task == "clash":  # where it is simply wrong
            ok(*COMMANDS[task])
            assert "neither" in [row["label"] for row in read(Path("out/x.jsonl"))]
        else:
            assert "no answer follows its reasoning" in refused(*COMMANDS[task], *ours)
        with_answer(task, "<think>It may be")
        assert "larger token cap" in refused(*COMMANDS[task], *ours)

    def test_a_file_for_another_scorer(self, task):
        for other in set(RUNS) - {task}:
            assert "Use " in refused(*COMMANDS[task], "--predictions", RUNS[other]).replace(
                "use ", "Use "
            )

    def test_output_is_an_input(self, task):
        target = Path("out/scored.jsonl")
        write(target, read(Path(RUNS[task])))
        before, flag = (
            target.read_bytes(),
            ["--output", "out/../out/scored.jsonl"] * (task != "events"),
        )
        assert "is an input" in refused(*COMMANDS[task], "--predictions", target, *flag)
        assert target.read_bytes() == before and len(list(target.parent.iterdir())) == 1
