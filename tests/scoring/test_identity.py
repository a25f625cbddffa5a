"""Which suite a run was made on."""

from pathlib import Path

import pytest

import decoybench
from decoylib.base import checksums
from helpers import (
    ROOT,
    copy,
    ok,
    read,
    refused,
    write,
)
from samples import ask, small_suite


@pytest.mark.parametrize(
    ("task", "change"),
    [
        ("otc", {"target_category": "car"}),
        ("otc", {"prompt": "Name it."}),
        ("otc", {"rgb_sha256": "0"}),
        ("events", {"source_sound": "piano"}),
        ("events", None),
        ("clash", {"audio_answer": "a gross"}),
        ("clash", {"question": "How many?"}),
        ("clash", None),
    ],
)
def test_a_run_is_scored_only_on_its_own_suite(task, change):
    small_suite(task, Path("own"))
    manifest, clip = small_suite(task, Path("other"))
    if change:
        write(manifest, [row | change for row in read(manifest)])
    else:
        clip.write_bytes(clip.read_bytes()[:-1] + b"?")  # of the same size
    assert ask(task, "own", "run.jsonl").status == 0
    scorer = {"otc": "evaluate"}.get(task, f"score-{task}")
    for command in (scorer, "tables", "report"):
        assert "another suite" in refused(
            command, "--release", "other", "--predictions", "run.jsonl"
        )
    assert "another suite" in refused(
        "import", "run.jsonl", "--task", task, "--release", "other", "--output", "copy.jsonl"
    )
    assert ask(task, "other", "run.jsonl").status == 2
    with pytest.raises(decoybench.InputError, match="another suite"):
        decoybench.load(task, "other").score("run.jsonl")
    rows = read(Path("run.jsonl"))
    for folder in ("own", "other"):  # A signature knows the clips only by their listed hashes.
        checksums.update(Path(folder))
    assert len({decoybench.load(task, f).score(rows).signature for f in ("own", "other")}) == 2

    both = ("tables", "--release", "other", "--release", "own", "--predictions")
    result = ok(*both, "run.jsonl")
    assert (
        str(Path("own").resolve()) in result.out and "--release other has no effect" in result.err
    )
    assert "could be a run on any of other, own" in refused(*both, write(Path("bare.jsonl"), rows))


def test_a_record_of_the_first_release_is_checked_as_far_as_it_goes():
    for name in ("a", "b"):
        copy(ROOT / "tests/released/stored-df7e2f5/ost", Path(name))
    assert "score them apart" in refused("tables", "--release", "a", "--release", "b")
    Path("b/media/mute/0001.mp4").write_bytes(b"another clip")
    run = ("score-events", "--predictions", "a/predictions/audio_event/cached.jsonl", "--release")
    ok(*run, "a")
    assert "its clips differ in size" in refused(*run, "b")


def test_a_part_of_a_suite_and_a_suite_without_its_media_take_the_run():
    manifest, clip = small_suite("events", Path("own"))
    ask("events", "own", "run.jsonl")
    before = decoybench.load("events", "own").score("run.jsonl").signature
    clip.unlink()
    assert decoybench.load("events", "own").score("run.jsonl").signature == before
    write(Path("run.jsonl"), read(Path("run.jsonl"))[:1])
    ok("score-events", "--data", manifest.with_name("mute.jsonl"), "--predictions", "run.jsonl")
