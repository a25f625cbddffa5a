"""The fuzzers' targets on seeded input, and commands killed while they write."""

import gc
import json
import signal
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import fuzz
from helpers import BENCHMARK, ROOT, cli, ok, process, read, write
from test_build_ost import write_material
from test_build_otc import coco

WORDS = """no not and or , . ? : ( ) # ** - dog barking horn cat patch is the a of one half hundred
    point $ % 1 0 2/3 1/0 3:30 pm March twenty first million <think> </think> "a": { | ’s might
    only hear see with on \n""".split(" ")
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2)
    ),
    max_leaves=3,
)


@pytest.mark.parametrize("target", [fuzz.sounds, fuzz.facts, fuzz.objects, fuzz.gate])
@given(words=st.lists(st.sampled_from(WORDS) | st.text(max_size=3), max_size=25))
def test_matchers_take_any_text(target, words):
    target(" ".join(words).encode())


def test_readers_take_any_value_in_any_field():
    seeds = [seed for seed in fuzz.seeds(fuzz.readers) if seed[1:2] == b"{"]

    @given(st.data())
    def check(data):
        for seed in seeds:
            rows = [json.loads(line) for line in seed[1:].splitlines()]
            row = data.draw(st.sampled_from(rows))
            row[data.draw(st.sampled_from(sorted(row)))] = data.draw(VALUES)
            fuzz.readers(seed[:1] + "".join(json.dumps(row) + "\n" for row in rows).encode())

    check()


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
    return {p: p.read_bytes() for p in Path().rglob("*") if p.is_file() and ".part" not in str(p)}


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
        "import os, sys; sys.path.insert(0, sys.argv.pop(1)); import console, score_otc\n"
        "os.chmod('.', 0o755); console.run(score_otc.main, sys.argv[1:3])\n"
        "os.chmod('.', 0o555); os.geteuid() or os.setuid(65534)\n"
        "sys.exit(console.run(score_otc.main))"
    )
    result = process("-c", script, ROOT / "eval", "--predictions", "p.jsonl", "--output", "x.csv")
    Path().chmod(0o755)
    assert result.status == 2 and "x.csv" in result.err and "Permission denied" in result.err


def test_a_calling_program_gets_its_garbage_collector_back():
    for args in ((), ("--predictions", "missing.jsonl")):
        cli("evaluate", *args)
        assert gc.isenabled()
