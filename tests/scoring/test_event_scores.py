"""The metrics and checks of MUTE, SWAP and MIX."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

import decoybench
from helpers import (
    ok,
    ost_release,
    read,
    write,
)
from planted import events_run, rate_interval

RUN = Path("m.jsonl")


def change(path, **keys):
    """Give a file's first row other values."""
    first, *rest = read(Path(path))
    write(Path(path), [first | keys, *rest])


def test_a_users_lexicon_reaches_score_and_label():
    rows = [row | {"description": "A zorp barks."} for row in ost_release(Path())[0]]
    more = write(Path("more.jsonl"), [{"thing": "guitar", "names": ["zorp"]}])
    for lexicon in ([], [more]):
        suite = decoybench.load("events", lexicon=lexicon)
        assert suite.score(rows).rows[0]["source_reported"] == bool(lexicon)
        assert suite.label(rows[0]["id"], "I hear a zorp.").correct == (not lexicon)


def test_n_counts_cases_and_the_checks_resample_groups():
    events_run(RUN, 1)
    path = Path("data/audio_event.jsonl")
    write(path, [row | {"group_id": f"v{int(row['group_id'][1:]) // 2}"} for row in read(path)])
    rows = [
        row | {"description": "I hear nothing."} if n < 16 else row
        for n, row in enumerate(read(RUN))
    ]
    sizes = {row["metric"]: row["n"] for row in decoybench.load("events").score(rows).summary}
    assert sizes == dict.fromkeys(sizes, 10) | {"d_prime": 20, "mean_recall": 20}
    found = decoybench.study(write(RUN, rows), draws=200, seed=4).rows
    (row,) = (row for row in found if (row["cohort"], row["metric"]) == ("MUTE av", "no_sound"))
    drawn = np.random.default_rng(4).integers(0, 5, (200, 5))
    expected = rate_interval(np.array([2, 0, 0, 0, 0]), 2, drawn)
    assert [row["ci_low"] / 100, row["ci_high"] / 100] == pytest.approx(expected)


def test_absent_donors_are_unrelated_to_the_clip():
    rows = ost_release(Path())[0]
    *rest, last = read(path := Path("data/audio_event.jsonl"))
    write(path, [*rest, last | {"donor_sound": "dog growling"}])
    change(path, background_sounds=["dog"])
    checks = json.loads(ok("score-events", "--predictions", write(RUN, rows), "--json").out)[
        "checks"
    ]
    assert checks["m"]["absent_donors"] == {"count": 2, "n": 4, "value": 0.5}


def test_an_echo_of_the_runs_own_prompt_reports_no_sound():
    prompt = "A guitar plays loudly in many clips. Say what you hear."
    rows = [row | {"description": f"{prompt}\nRain."} for row in ost_release(Path())[0]]
    Path("m.run.json").write_text(json.dumps({"settings": {"prompt": prompt}}))
    metrics = decoybench.load("events").score(write(RUN, rows)).metrics
    assert metrics["MUTE/av/visual_hallucination"] == 0


@pytest.mark.parametrize(
    ("said", "no_sound", "absent_donors", "warned"),
    [
        ("I hear nothing.", [12, 12], [0, 40], ["no_sound"]),
        ("Only a faint hum.", [0, 12], [0, 40], []),
        (
            "Rain, a siren, a clock ticking, a dog barking, maybe a cat.",
            [0, 12],
            [40, 40],
            ["absent_donors"],
        ),
        ("A siren, and no rain.", [0, 12], [10, 40], ["absent_donors"]),
    ],
)
def test_gamed_scores_are_shown(tmp_path, said, no_sound, absent_donors, warned):
    rows = ost_release(tmp_path, 4)[0]
    donors = dict(
        zip(("g0", "g1", "g2", "g3"), ("rain", "siren", "clock_tick", "dog"), strict=True)
    )
    cases = read(manifest := tmp_path / "data/audio_event.jsonl")
    write(
        manifest,
        [c | {"donor_sound": donors[c["group_id"]]} if "donor_sound" in c else c for c in cases],
    )
    result = ok(
        "score-events",
        "--predictions",
        write(tmp_path / "p.jsonl", [r | {"description": said} for r in rows]),
    )
    checks = json.loads((tmp_path / "outputs/audio_event/summary.json").read_text())["checks"]["m"]
    for name, (count, n) in (("no_sound", no_sound), ("absent_donors", absent_donors)):
        assert (checks[name]["count"], checks[name]["n"]) == (count, n)
        assert re.search(rf"\({name}\): [\d.]+ \({count}/{n}\)", result.out)
        assert (f"m: {name} is" in result.err) == (name in warned)
