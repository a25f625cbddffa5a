"""Output is whole or absent, stays text, and replaces nothing that a user saved."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from decoylib.base.console import InputError
from decoylib.base.output_files import write_files
from helpers import BENCHMARK, ROOT, cli, ok, process, read, read_csv, refused, write
from samples import coco, write_material


def test_no_output_replaces_answers_a_record_or_another_output(otc):
    write(Path("run.json"), otc)
    Path("q.run.json").write_text('{"settings": {}}')
    scoring = ("evaluate", "--predictions", "p.jsonl", "--output")
    for name in ("run.json", "q.run.json"):
        assert "would be lost" in refused(*scoring, name)
    for name in ("qwen2.5", "qwen2.7"):
        ok(*scoring, name)
    assert len(list(Path().glob("qwen2.?.pairs.csv"))) == 2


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


TEXT = {"otc": "answer", "events": "description", "clash": "answer"}


def results(task):
    """Return the outputs, less the hashes of the input files."""
    ok(*COMMANDS[task])
    files = {path.name: path.read_bytes() for path in Path("out").iterdir()}
    return {name: content.partition(b'"input_sha256"')[0] for name, content in files.items()}


def with_answer(task, answer, **more):
    rows = read(Path(RUNS[task]))
    rows[2] |= {TEXT[task]: answer, **more}
    write(Path(RUNS[task]), rows)


@pytest.mark.usefixtures("otc", "ost")
def test_frozen_results_are_replaced_only_when_asked():
    Path("results").mkdir()
    Path("results/x.csv").write_text("frozen")
    Path("checksums.json").write_text('{"results/x.csv": "0"}')
    command = ("evaluate", "--predictions", "p.jsonl", "--output", "results/x.csv")
    assert "is frozen" in refused(*command)
    assert [path.read_text() for path in Path("results").iterdir()] == ["frozen"]
    ok(*command, "--force")
    assert read_csv(Path("results/x.csv"))


@pytest.mark.parametrize(
    ("error", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(28, "No space"), InputError)],
)
@pytest.mark.usefixtures("otc", "ost")
def test_files_appear_whole_or_not_at_all(monkeypatch, error, raised):
    write_files({Path("out/a"): "old"})
    real = Path.write_bytes

    def fail_on_b(path, content):
        real(path, content[:1])
        if content == b"bbb":
            raise error

    monkeypatch.setattr(Path, "write_bytes", fail_on_b)
    with pytest.raises(raised):
        write_files({Path("out/a"): "aaa", Path("out/b"): "bbb"}, force=True)
    assert {path.name: path.read_text() for path in Path("out").iterdir()} == {"a": "old"}


@pytest.mark.usefixtures("otc", "ost")
def test_another_runs_answers_are_no_output_and_a_foreign_checksums_file_pins_nothing():
    assert "not an earlier output" in refused("score-clash", "--output", "p.jsonl")
    Path("checksums.json").write_text("[]")
    assert results("clash") == results("clash")


@pytest.mark.usefixtures("otc", "ost")
def test_a_device_or_a_path_under_a_file_is_no_output():
    assert "folder or a device" in refused(
        "evaluate", "--predictions", "p.jsonl", "--output", os.devnull
    )
    assert "cannot write" in refused(
        "evaluate", "--predictions", "p.jsonl", "--output", "p.jsonl/x.csv"
    )


@pytest.mark.parametrize("start", "=+-@\t\r")
@pytest.mark.usefixtures("otc", "ost")
def test_formulas_stay_text(start):
    with_answer("otc", f"{start}cat")
    assert "apostrophe" in ok(*COMMANDS["otc"]).err
    assert read_csv(Path("out/x.pairs.csv"))[0]["T_answer"] == f"'{start}cat"
    assert "apostrophe" not in ok(*COMMANDS["otc"], "--raw-answers", "--output", "raw.csv").err
    assert read_csv(Path("raw.pairs.csv"))[0]["T_answer"] == f"{start}cat"
    ok("diff", "out/x.pairs.csv", "raw.pairs.csv")


@pytest.mark.usefixtures("otc", "ost")
def test_control_codes_do_not_reach_the_terminal(ost):
    write(Path(RUNS["clash"]), [row | {"model": "m\x1b[2J\x07"} for row in ost[1]])
    assert "m[2J (" in cli(*COMMANDS["clash"]).out


@pytest.mark.usefixtures("otc", "ost")
def test_a_narrow_console_and_a_path_with_spaces_and_accents(otc):
    run = write(Path("mes données/模型 é.jsonl"), otc)
    env = {"PYTHONIOENCODING": "cp1252"}
    result = process(BENCHMARK, "evaluate", "--predictions", run, env=env)
    assert result.status == 0 and "\\u6a21" in result.out
    assert (
        process(
            BENCHMARK, "tables", "--predictions", run, "--output-dir", run.parent, env=env
        ).status
        == 0
    )


@pytest.mark.usefixtures("otc", "ost")
def test_a_closed_pipe_is_no_crash():
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, BENCHMARK, "evaluate", "--predictions", "p.jsonl"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert done.stderr == b"" and done.returncode == 141


KILLER = """import os, pathlib, runpy, signal, sys
real, left = pathlib.Path.write_bytes, [int(sys.argv.pop(1))]
def write_half_and_die(path, content):
    left[0] -= 1
    if left[0] == 0:
        real(path, content[: len(content) // 2])
        os.kill(os.getpid(), signal.SIGKILL)
    return real(path, content)
pathlib.Path.write_bytes = write_half_and_die
runpy.run_path(sys.argv.pop(1), run_name="__main__")"""


WRITERS = [
    "evaluate --predictions p.jsonl --output out/x.csv",
    "score-events --output-dir out",
    "score-clash --output out/x.jsonl",
    "tables --predictions p.jsonl --output-dir out",
    "compare p.jsonl p.jsonl --output out/x.csv",
    "report --output out/x.html",
    "import p.jsonl --task otc --output out/x.jsonl",
    "render --release suite --output out",
    "download-sources --release suite --sources out --from photos",
    "run --task otc --release suite --images drawn --model m --export-batch --output out/x.jsonl",
    "build-otc --annotations photos/coco.json --images photos --donor-categories cat,dog "
    "--targets 2 --output out",
    "build-ost --facts facts.jsonl --output out",
    "replay --release suite --update",
]


def visible():
    files = (p for p in Path().rglob("*") if p.is_file() and p.suffix != ".lock")
    return {p: p.read_bytes() for p in files if ".part" not in str(p)}


@pytest.mark.parametrize("command", WRITERS)
def test_a_killed_command_leaves_no_half_file_and_can_run_again(otc, ost, command):
    if "suite" in command or "build" in command:
        write_material()
        ok(*coco(Path("photos")), "--targets", "2", "--output", "suite")
        ok("render", "--release", "suite", "--output", "drawn")
        rows = read(Path("suite/data/requests.jsonl"))
        write(Path("suite/predictions/m.jsonl"), [row | {"answer": "cat"} for row in rows])
    before = visible()
    assert process("-c", KILLER, 2, BENCHMARK, *command.split()).status == -signal.SIGKILL
    left = visible()
    ok(*command.split())
    finished = visible()
    assert finished != before and all(
        content in (before.get(p), finished[p]) for p, content in left.items()
    )


def test_a_read_only_folder(otc):
    """Root may write anywhere, so the command runs once to load itself and then as nobody."""
    script = (
        "import os, sys; sys.path.insert(0, sys.argv.pop(1)); import score_otc\n"
        "from decoylib.base import console\n"
        "os.chmod('.', 0o755); console.run(score_otc.main, sys.argv[1:3])\n"
        "os.chmod('.', 0o555); os.geteuid() or os.setuid(65534)\n"
        "sys.exit(console.run(score_otc.main))"
    )
    result = process("-c", script, ROOT / "eval", "--predictions", "p.jsonl", "--output", "x.csv")
    Path().chmod(0o755)
    assert result.status == 2 and "x.csv" in result.err and "Permission denied" in result.err


@pytest.mark.parametrize("more", [(), ("--force",)])
@pytest.mark.parametrize("name", ["frozen.csv", "unpinned.csv"])
def test_a_link_into_a_download_cache_is_not_written_through(otc, name, more):
    snapshot, blob = Path("cache/snapshots/abc"), Path("cache/blobs/1f2e")
    for folder in (snapshot, blob.parent):
        folder.mkdir(parents=True)
    blob.write_text("kept")
    (snapshot / name).symlink_to("../../blobs/1f2e")
    (snapshot / "checksums.json").write_text('{"frozen.csv": "1f2e"}')
    message = refused("evaluate", "--predictions", "p.jsonl", "--output", snapshot / name, *more)
    assert ("is frozen" if name == "frozen.csv" and not more else "download cache") in message
    assert blob.read_text() == "kept" and (snapshot / name).is_symlink()
