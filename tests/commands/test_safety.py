"""No command leaks a secret or loses a file."""

import json
from pathlib import Path

import pytest

from decoylib.running import chat_format
from decoylib.running.chat_server import Server
from helpers import BENCHMARK, cli, completion, jsonl, ok, process, read, refused, serving, write
from planted import PLANT, otc_run
from samples import KEY, command, images

pytestmark = pytest.mark.usefixtures("waits")
SECRET = "planted-0123456789"
LEAKY = """
def setup(model, hf_token):
    return {"loaded with": hf_token}

def answer(prompt, media):
    if media[0][1].read_text() == "T0001__G":
        raise ValueError("cannot use " + TOKEN)
    return {"answer": "A bus", "note": TOKEN}
"""


def test_a_secret_is_in_no_file_and_no_message():
    images()
    Path("mine.py").write_text(f"TOKEN = {SECRET[:5]!r} + {SECRET[5:]!r}{LEAKY}")
    extra = ("--extra-body", json.dumps({"hf_token": SECRET}))
    asking = ("run", "--task", "otc", "--model", "m", *extra, "--output")
    results = [cli(*asking, "a.jsonl", "--adapter", "mine.py")]
    results.append(cli(*asking, "batch.jsonl", "--export-batch"))
    replies = [(400, {"error": f"bad field {SECRET}"})]
    with serving(lambda *_: replies.pop() if replies else (200, completion("A bus"))) as url:
        results += [cli(*command(url, *extra)) for _ in range(2)]
    assert [result.status for result in results] == [1, 2, 1, 0]

    write(Path("stored/old.jsonl"), read(Path("out.jsonl")))  # as an earlier release recorded it
    record = json.loads(Path("out.run.json").read_text())
    record["settings"] |= {"name": "old", "decoding": {"hf_token": SECRET, "seed": 1}}
    Path("stored/old.run.json").write_text(json.dumps(record))
    runs = ("stored/old.jsonl", "out.jsonl")
    for words in (
        ("compare", *runs, "--output", "c.csv"),
        ("study", *runs),
        ("tables", "--predictions", *runs),
        ("report", "--predictions", *runs),
        ("diagnose", runs[0], "--baseline", runs[1]),
        ("evaluate", "--predictions", runs[0], "--output", "e.csv"),
        ("audit", "--predictions", runs[0], "--sample", 3, "--output", "sheet.csv"),
        ("explain", "T0001__O", "--predictions", runs[0]),
        ("import", runs[0], "--task", "otc", "--output", "copy.jsonl"),
        ("replay", "--predictions", runs[0], "--claimed", "e.csv"),
    ):
        results.append(ok(*words))
    assert SECRET not in str(results)
    files = (path for path in Path().rglob("*") if path.is_file() and path.suffix != ".pyc")
    assert [path.name for path in files if SECRET.encode() in path.read_bytes()] == ["old.run.json"]


@pytest.mark.parametrize(
    ("address", "preset", "is_sent"),
    [
        ("https://api.openai.com/v1", "openai", True),
        ("http://localhost:8000/v1", "vllm", True),
        ("http://localhost:8000/v1", "gemini", False),
        ("https://example.invalid/v1", "openai", False),
        ("https://api.openai.com.example.invalid/v1", "generic", False),
    ],
)
def test_openais_key_goes_unasked_only_to_openai_or_loopback(monkeypatch, address, preset, is_sent):
    """No request is made: the headers are those that one would carry."""
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    for named, expected in ((None, is_sent), ("OPENAI_API_KEY", True)):
        server = Server(address, named, 1, chat_format.PRESETS[preset], [])
        assert (KEY in str(server.headers)) == expected


@pytest.mark.parametrize(
    "writer",
    [
        "evaluate --predictions p.jsonl",
        "compare p.jsonl p.jsonl --draws 9",
        "audit --predictions p.jsonl --sample 3",
        "report --predictions p.jsonl --draws 9",
        "run --task otc --model m --export-batch",
        "import p.jsonl --task otc",
    ],
)
def test_an_output_replaces_no_file_of_another_kind(writer):
    images()
    otc_run(Path("p.jsonl"), 0, 2)
    ok("audit", "--predictions", "p.jsonl", "--sample", 3, "--output", "sheet.csv")
    theirs = {
        "answers.csv": "request_id,answer\nT0001__O,bus\n",
        "sheet.csv": Path("sheet.csv").read_text().replace("other,", "other,target"),
        "results.jsonl": jsonl([{"custom_id": "T0001__O", "response": {}, "error": None}]),
    }
    for name, text in theirs.items():
        Path(name).write_text(text)
        refused(*writer.split(), "--output", name)
        assert Path(name).read_text() == text


def test_import_does_not_replace_a_run_that_is_being_written():
    names, imports = images(), []
    write(Path("other.jsonl"), [{"request_id": name, "answer": "cat"} for name in names])

    def respond(handler, body):
        onto = ("--task", "otc", "--output", "out.jsonl", "--force")
        imports.append(process(BENCHMARK, "import", "other.jsonl", *onto))
        return 200, completion("bus")

    with serving(respond) as url:
        ok(*command(url, "--limit", 1))
    assert imports[0].status == 2 and read(Path("out.jsonl"))[0]["answer"] == "bus"


def test_a_minus_sign_on_a_console_of_another_code_page():
    for seed, name in enumerate("ab"):
        otc_run(Path(f"{name}.jsonl"), seed)
    study = ("study", "a.jsonl", "b.jsonl", "--baseline", "model=b", "--draws", 9)
    assert "−" in ok(*study).out
    result = process(BENCHMARK, *study, env={"PYTHONIOENCODING": "cp1252"})
    assert result.status == 0 and "\\u" not in result.out


def test_a_command_replaces_its_own_output_for_any_other_task():
    for task in (*PLANT, "otc"):
        for seed, run in enumerate(runs := (Path(task, "a.jsonl"), Path(task, "b.jsonl"))):
            PLANT[task](run, seed)
            write(run, [row | {"model": run.stem} for row in read(run)])
        for words in (
            ("diagnose", runs[0], "--baseline", runs[1]),
            ("compare", *runs, "--output", "c.csv"),
            ("study", *runs, "--baseline", "model=a"),
            ("tables", "--predictions", *runs),
            ("report", "--predictions", *runs),
        ):
            ok(*words, "--draws", 9)
