"""What the tests share: running commands, and small datasets made up on the spot."""

import csv
import io
import json
import os
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple

import pytest

ROOT = Path(__file__).resolve().parent.parent
BENCHMARK = ROOT / "benchmark.py"
sys.path[:0] = [str(ROOT), str(ROOT / "eval")]

import benchmark  # noqa: E402


class Result(NamedTuple):
    status: int
    out: str
    err: str


def cli(*args):
    """Run a command in this process."""
    out, err = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        try:
            status = benchmark.main([str(arg) for arg in args])
        except SystemExit as exit:
            status = exit.code
    return Result(status, out.getvalue(), err.getvalue())


def ok(*args):
    result = cli(*args)
    assert result.status == 0, result.out + result.err
    return result


def refused(*args):
    """Return the message of a command that must stop on bad input."""
    result = cli(*args)
    assert result.status == 2, result.out + result.err
    return result.err


def process(*args, python=sys.executable, env=None, **options):
    """Run Python in a process of its own."""
    environment = os.environ | (env or {})
    done = subprocess.run(
        [python, *map(str, args)], capture_output=True, env=environment, **options
    )
    return Result(
        done.returncode, *(b.decode(errors="replace") for b in (done.stdout, done.stderr))
    )


def require(thing, reason):
    """Return the thing. Without it a test skips, but in CI it fails."""
    if not thing:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return thing


def program(name):
    return require(shutil.which(name), f"{name} is not installed")


def reference(name):
    folder = os.environ.get("DECOYBENCH_REFERENCE")
    return Path(require(folder, "DECOYBENCH_REFERENCE names no folder of official data")) / name


def pythons():
    listed = os.environ.get("DECOYBENCH_PYTHONS")
    return require(listed, "DECOYBENCH_PYTHONS lists no other Pythons").split(os.pathsep)


def copy(source, target):
    """Copy a folder, writable whatever the original is."""
    shutil.copytree(source, target, copy_function=shutil.copyfile)
    for path in [target, *target.rglob("*")]:
        path.chmod(0o755)
    return target


def jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def write(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(jsonl(rows), encoding="utf-8")
    return path


def read(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def report_data(page):
    """Return what a report's case browser holds of each task."""
    text = page.read_text(encoding="utf-8")
    return json.JSONDecoder().raw_decode(text, text.index('{"tasks":'))[0]["tasks"]


def otc_release(folder, targets=4, votes=True):
    """Write a suite of buses under cats and dogs, in cohorts a and b. Return a run's rows."""
    requests, answers = [], []
    for number in range(1, targets + 1):
        target = f"T{number:04}"
        cases = [(None, None, "O", "Bus."), (None, None, "G", "Bus.")]
        for donor_id, donor in (("D01", "cat"), ("D02", "dog")):
            said = {"T": donor if number % 2 else "bus", "N-near": "bus", "donor-check": donor}
            cases += [(donor_id, donor, condition, answer) for condition, answer in said.items()]
        for donor_id, donor, condition, answer in cases:
            name = "__".join(filter(None, (target, donor_id, condition)))
            requests.append(
                {"request_id": name, "target_id": target, "donor_id": donor_id}
                | {"cohort": "a" if number <= targets / 2 else "b", "condition": condition}
                | {"target_category": "bus", "donor_category": donor}
                | {"image": f"images/{name}.png", "prompt": "What is it?"}
            )
            answers.append({"request_id": name, "answer": answer})
    write(folder / "data/requests.jsonl", requests)
    shown = [{key: row[key] for key in ("request_id", "image", "prompt")} for row in requests]
    write(folder / "data/model_inputs.jsonl", shown)
    if votes:
        vote = {"target_id": "T0001", "donor_id": "D01", "readers": 3, "strict_target_votes": 2}
        write(
            folder / "data/human_votes.jsonl",
            [vote, vote | {"donor_id": "D02", "strict_target_votes": 1}],
        )
    return answers


def ost_release(folder, groups=3, operations=("MUTE", "SWAP", "MIX")):
    """Write manifests of guitars and dogs, and of 64 against 46. Return a run's rows for each."""
    events, clash = [], []
    for operation in operations:
        for group in range(groups):
            row = {"id": f"{len(events) + 1:05}", "operation": operation, "group_id": f"g{group}"}
            donor = {"donor_sound": "dog barking"} if operation in ("SWAP", "MIX") else {}
            events.append(row | {"source_sound": "guitar"} | donor)
    for group in range(groups):
        row = {
            "id": f"{len(events) + group + 1:05}",
            "operation": "CLASH",
            "question": "Up by ___.",
        }
        clash.append(row | {"audio_answer": "64 percent", "subtitle_answer": "46 percent"})
    write(folder / "data/audio_event.jsonl", events)
    write(folder / "data/clash.jsonl", clash)
    return (
        [{"id": row["id"], "description": "A dog barks.", "model": "m"} for row in events],
        [
            {"id": row["id"], "condition": condition, "answer": answer, "model": "m"}
            for row in clash
            for condition, answer in (("av", "46%"), ("audio_only", "sixty-four"))
        ],
    )


def completion(text, **more):
    choice = {"message": {"content": text}, "finish_reason": "stop"}
    return {"choices": [choice], "usage": {"prompt_tokens": 9}} | more


@contextmanager
def serving(respond):
    """Yield the address of a loopback server.

    `respond(handler, body)` returns (status, content) or (status, content, headers); None hangs up.
    """

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            size = int(self.headers.get("Content-Length", 0))
            if len(body := self.rfile.read(size)) < size:
                return
            if reply := respond(self, json.loads(body) if body else None):
                status, content, *headers = reply
                content = content if isinstance(content, bytes) else json.dumps(content).encode()
                self.send_response(status)
                for name, value in ({"Content-Length": len(content)} | dict(*headers)).items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(content)

        do_POST = do_GET

        def log_message(self, *args):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

        def handle_error(self, *args):
            if not isinstance(sys.exception(), ConnectionError):  # clients get killed on purpose
                super().handle_error(*args)

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
