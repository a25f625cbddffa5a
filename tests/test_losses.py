"""Nothing that a user saved is lost, and large or odd input ends well."""

import base64
import json
import resource
import socket
import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path

import pytest

from helpers import BENCHMARK, ROOT, cli, jsonl, loaded, ok, process, program, read, refused, write
from test_gate import ask, small_suite

FAULTS = ROOT / "tests/faults"
RESAVED = {
    "cr": (lambda rows: jsonl(rows).replace("\n", "\r").encode(), True),
    "crlf and bom": (lambda rows: jsonl(rows).replace("\n", "\r\n").encode("utf-8-sig"), True),
    "one row, no newline": (lambda rows: json.dumps(rows[0]).encode("utf-8-sig"), True),
    "utf-16": (lambda rows: jsonl(rows).encode("utf-16"), False),
    "utf-16, one row": (lambda rows: json.dumps(rows[0]).encode("utf-16-le"), False),
    "pretty": (lambda rows: "\n".join(json.dumps(r, indent=1) for r in rows).encode(), False),
    "array": (lambda rows: json.dumps(rows).encode(), False),
    "one line": (lambda rows: "".join(map(json.dumps, rows)).encode(), False),
}


@pytest.mark.parametrize("form", RESAVED)
def test_a_resaved_run_resumes_or_is_left_alone(form):
    small_suite("otc", Path("s"))
    ask("otc", "s", run := Path("run.jsonl"))
    (spell, resumes), rows = RESAVED[form], read(run)
    run.write_bytes(before := spell(rows[:5]))
    result = ask("otc", "s", run)
    if resumes:
        assert result.status == 0 and run.read_bytes().startswith(before)
    else:
        assert result.status == 2 and run.read_bytes() == before and "import" in result.err
        ok("import", run, "--task", "otc", "--release", "s", "--output", run := "copy.jsonl")
        assert ask("otc", "s", run).status == 0
    ok("evaluate", "--release", "s", "--predictions", run)


def test_no_output_replaces_answers_a_record_or_another_output(otc):
    write(Path("run.json"), otc)
    Path("q.run.json").write_text('{"settings": {}}')
    scoring = ("evaluate", "--predictions", "p.jsonl", "--output")
    for name in ("run.json", "q.run.json"):
        assert "would be lost" in refused(*scoring, name)
    for name in ("qwen2.5", "qwen2.7"):
        ok(*scoring, name)
    assert len(list(Path().glob("qwen2.?.pairs.csv"))) == 2


def test_each_report_keeps_its_figures(otc):
    def is_of(page, folder):
        figure = base64.b64encode(Path(folder, "otc_answers.svg").read_bytes())
        return figure in Path(f"{page}.html").read_bytes()

    write(Path("q.jsonl"), [row | {"answer": "cat"} for row in otc])
    for run, page in (("q", "a"), ("p", "a"), ("q", "b"), ("p", "b")):
        ok("report", "--predictions", f"{run}.jsonl", "--output", f"{page}.html", "--draws", "2")
        assert is_of(page, {"a": "figures", "b": "b-figures"}[page])
    assert is_of("a", "figures")


def test_a_bom_in_the_middle_of_a_file_past_the_limit_for_arrays(monkeypatch):
    records = loaded("records")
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
    with Path(name).open("wb") as file:
        file.write(start.encode() + b"x" * min(megabytes, 200) * 10**6 + end.encode())
        file.truncate(max(file.tell(), megabytes * 10**6))
    result = process(
        *(BENCHMARK, "import", name, "--task", "otc", "--output", "o.jsonl"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9)),
    )
    Path(name).unlink()
    assert result.status == status and message in result.err, result.err[-300:]


def test_a_timeout_ends_headers_that_drip():
    small_suite("otc", Path("s"))

    def drip(server):
        with server.accept()[0] as client, suppress(OSError):
            client.recv(2**16)
            client.sendall(b"HTTP/1.1 200 OK\r\nX-Slow: ")
            for _ in range(100):
                time.sleep(0.1)
                client.sendall(b"a")

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=drip, args=[server], daemon=True).start()
        asking = f"--task otc --release s --model m --base-url http://127.0.0.1:{server.getsockname()[1]}"
        result = cli(
            "run", *asking.split(), *"--timeout 1 --retries 0 --limit 1 --output o.jsonl".split()
        )
    assert result.status == 1 and "timed out" in result.err


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [("1.6", "1,600", 1), ("1600", "1,600", 0), ("1.6", "1,6", 0), ("1.625", "1,625", 0)],
)
def test_diff_and_thousands_separators(old, new, status):
    for name, cell in (("a.csv", old), ("b.csv", new)):
        Path(name).write_text(f"model;value\nm;{cell}\n")
    assert cli("diff", "a.csv", "b.csv").status == status


def compile_latex(table):
    Path("paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,graphicx}"
        rf"\begin{{document}}\input{{{table}}}\end{{document}}"
    )
    command = [program("pdflatex"), "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    done = subprocess.run(command, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout[-600:]


def test_latex_compiles_whatever_a_name_holds(otc):
    ok(
        "tables",
        "--predictions",
        write(Path("α≥0.5 模型 é ą 😀 #%.jsonl"), otc),
        "--output-dir",
        "t",
    )
    assert r"$\alpha$$\geq$0.5" in Path("t/otc.tex").read_text(encoding="utf-8")
    compile_latex("t/otc.tex")


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("exif_180", "EXIF"),
        ("exif_90_upright_size", "EXIF"),
        ("png_16_bit", "16 or more bits"),
        ("duplicate_image_id", "two images have the id"),
        ("cvat_iscrowd", "CVAT marks every RLE mask so: pass --accept-crowds"),
    ],
)
def test_pictures_that_would_be_misread(name, cause):
    folder = FAULTS / "coco" / name
    command = (
        "build-otc",
        "--annotations",
        folder / "coco.json",
        "--images",
        folder,
        "--output",
        "s",
    )
    command += ("--donor-categories", "cat,dog", "--donors-per-category", "1", "--targets", "1")
    assert cause in refused(*command)
    assert cli(*command, "--accept-crowds").status == (0 if name == "cvat_iscrowd" else 2)


def test_clips_that_cancel_or_state_no_length():
    program("ffmpeg")

    def build(name):
        lists = [
            (f"--{kind}", FAULTS / f"clips/{name}/{kind}.jsonl") for kind in ("clips", "donors")
        ]
        return cli("build-ost", *lists[0], *lists[1], "--output", name)

    assert "its mono mix, which models get, is silent" in build("antiphase").err
    assert build("webm_no_duration").status == 0
    built = loaded("media").probe(Path("webm_no_duration/media/mix/0001.mp4"))
    assert [stream["seconds"] for stream in built.values()] == pytest.approx([5, 5], abs=0.1)
