"""`replay`: the cached runs against the frozen results."""

import re
from pathlib import Path

from decoylib.tasks import clash
from helpers import (
    BENCHMARK,
    ROOT,
    cli,
    ok,
    process,
    pythons,
    read,
    write,
)


def test_replay_names_a_changed_version_as_the_cause(ost, tmp_path):
    (tmp_path / "data/ost_build.json").write_text("{}")
    ok("replay", "--update")
    for path in tmp_path.glob("results/clash/*.summary.json"):
        path.write_text(re.sub(r"rules:\d+", "rules:1", path.read_text()))
    (tmp_path / "results/figures/clash_conditions.svg").write_text("<svg/>")
    assert "2 same cells, 0 different" in ok("replay").out
    (scored,) = tmp_path.glob("results/clash/*.jsonl")
    write(scored, [row | {"label": "both"} for row in read(scored)])
    assert f"(rules 1 -> {clash.VERSION})" in cli("replay").out
    path.write_text(path.read_text().replace("data:", "data:0"))
    assert "2 different" in cli("replay").out


def failed(*args):
    result = cli(*args)
    assert result.status == 1, result.out + result.err
    return result.out


def test_replay_passes_on_every_python():
    for python in pythons():
        result = process("-S", BENCHMARK, "replay", "--release", ROOT, python=python)
        assert result.status == 0 and "0 same cells, 0 different, 0 unchecked" in result.out, (
            result.out
        )


def test_replay_fails_on_what_it_could_not_check(otc, ost):
    write(Path("predictions/m.jsonl"), otc)
    assert "it has no frozen results" in failed("replay")
    Path("data/otc_build.json").write_text("{}")
    ok("replay", "--update")
    Path("results/other_frozen.csv").write_text("x")
    assert "results/other_frozen.csv" in failed("replay")
    Path("results/other_frozen.csv").unlink()
    write(Path("predictions_clash.jsonl"), [ost[1][0] | {"answer": "64"}, *ost[1][1:]])
    assert "00010 m av: label: 'subtitle' -> 'audio'" in failed("replay")
    write(Path("predictions_clash.jsonl"), ost[1])
    Path("results/m_frozen.csv").unlink()
    assert "results/m_frozen.csv" in failed("replay")
