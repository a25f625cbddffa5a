"""`verify`: hashes and data rules."""

import hashlib
import json
from pathlib import Path

import pytest

from helpers import (
    cli,
    ok,
    read,
    write,
)


def pin(*names):
    Path("checksums.json").write_text(
        json.dumps({n: hashlib.sha256(Path(n).read_bytes()).hexdigest() for n in names})
    )


def failed(*args):
    result = cli(*args)
    assert result.status == 1, result.out + result.err
    return result.out


def test_verify_tells_missing_changed_and_line_ends_apart(otc):
    for name in "abc":
        Path(name).write_bytes(b"one\ntwo\n")
    pin("a", "b", "c")
    ok("verify")
    Path("a").unlink()
    Path("b").write_bytes(b"one\r\ntwo\r\n")
    Path("c").write_bytes(b"one\ntoo\n")
    out = failed("verify")
    assert (
        "a is missing" in out
        and "b differs only in its line ends" in out
        and "c has changed" in out
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows[1].update(target_category="bus"), "line 2: has target_category"),
        (lambda rows: rows[1].update(prompt="Is it a bus?"), "line 2: its image or prompt"),
        (lambda rows: rows.pop(), "lacks T0004__D02__donor-check"),
    ],
)
def test_verify_checks_what_the_model_is_shown(otc, change, message):
    pin("p.jsonl")
    rows = read(Path("data/model_inputs.jsonl"))
    change(rows)
    write(Path("data/model_inputs.jsonl"), rows)
    assert message in failed("verify")


def test_verify_an_ost_download_without_checksums(ost):
    Path("clip").write_text("media")
    for path in Path("data").iterdir():
        write(path, [row | {"media_path": "clip", "audio_path": "clip"} for row in read(path)])
    mute = read(Path("data/audio_event.jsonl"))[:3]
    write(Path("data/mute.jsonl"), mute)
    assert "skipped hashes" in ok("verify").out
    write(Path("data/mute.jsonl"), [mute[0] | {"source_sound": "piano"}, mute[1]])
    out = failed("verify")
    assert "id 00001 differs" in out and "mute.jsonl lacks id 00003" in out
