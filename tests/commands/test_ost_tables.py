"""The OST paper's tables and figure, and the studies that such a paper makes."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

import decoybench
from helpers import cli, ok, ost_release, read, read_csv, refused, write
from samples import compile_latex

# The counts out of 510 that give the paper's row for Qwen2.5-Omni-7B: source, donor and both.
PUBLISHED = {
    ("CLEAN", "av"): (416, 0, 0),
    ("MUTE", "av"): (316, 0, 0),
    ("SWAP", "av"): (285, 306, 200),
    ("MIX", "av"): (434, 110, 99),
    ("SWAP", "audio_only"): (0, 397, 0),
    ("MIX", "audio_only"): (0, 221, 0),
}
ROWS = {
    "ost": "d_prime=0.59 CLEAN_SR=81.57 MUTE_VHR=61.96 SWAP_AFR=60.00 MIX_JR=19.41 CLASH_Acc=2.75",
    "ost_core": """CLEAN_SR=81.57 MUTE_VHR=61.96 SWAP_AFR=60.00 SWAP_VHR=55.88 MIX_DR=21.57
        MIX_SR=85.10 MIX_JR=19.41""",
    "ost_audio_only": """SWAP_A_ONLY=77.84 SWAP_AFR=60.00 SWAP_CMSG=17.84 SWAP_Ret=0.77
        MIX_A_ONLY=43.33 MIX_DR=21.57 MIX_CMSG=21.76 MIX_Ret=0.50""",
    "ost_clash": "A_ONLY=100.00 AV=2.75 lost=496 to_subtitle=490",
}


def descriptions(counts, model="m"):
    """Return a run in which so many cases of each part report the source, the donor, and both."""
    cases = read(Path("data/audio_event.jsonl"))
    rows = []
    for (operation, mode), (sources, donors, both) in counts.items():
        of_operation = (case for case in cases if case["operation"] == operation)
        for number, case in enumerate(of_operation):
            heard = ["a guitar"] if number < sources else []
            if number < both or sources <= number < sources + donors - both:
                heard.append(case["donor_sound"])
            text = f"I hear {' and '.join(heard or ['wind'])}."
            rows.append({"id": case["id"], "condition": mode, "model": model, "description": text})
    return rows


def saved(name, rows, **settings):
    path = write(Path("runs", f"{name}.jsonl"), rows)
    path.with_suffix(".run.json").write_text(json.dumps({"settings": settings}))
    return path


def test_the_papers_row_in_all_four_tables():
    _, clash = ost_release(Path(), 510, ("MUTE", "SWAP", "MIX", "CLEAN"))
    for number, row in enumerate(row for row in clash if row["condition"] == "av"):
        row["answer"] = "64%" if number < 14 else "46%" if number < 504 else "12%"
    runs = saved("events", descriptions(PUBLISHED)), saved("clash", clash)
    ok("tables", "--predictions", *runs, "--draws", 2, "--output-dir", "t")
    for name, cells in ROWS.items():
        expected = dict(cell.split("=") for cell in cells.split())
        (row,) = read_csv(Path(f"t/{name}.csv"))
        assert list(row.items()) == [("model", "m"), ("route", "offline"), *expected.items()]
        markdown = Path(f"t/{name}.md").read_text(encoding="utf-8")
        assert f"| offline | m | {' | '.join(expected.values())} |" in markdown
        assert markdown.count("not checked against the official scorer") == 1
        assert " & ".join(expected.values()) in Path(f"t/{name}.tex").read_text()
    assert {"78 / 60", "43 / 22", "100 / 3", "(a) Hearing, or guessing?"} <= texts("t/ost.svg")


def texts(svg):
    return {element.text for element in ElementTree.parse(svg).iter()}


@pytest.fixture
def paper():
    """Runs of a paper on a suite without CLEAN: deaf, offline, streamed, and with a method."""
    _, clash = ost_release(Path(), 8)

    def counts(heard, *modes):
        parts = [(operation, mode) for operation in ("MUTE", "SWAP", "MIX") for mode in modes]
        return {part: (8 - heard, heard * (part[0] != "MUTE"), 0) for part in parts}

    deaf = {"preprocessing": {"sound_route": "none"}, "tags": {"method": "none"}}
    saved("deaf", descriptions(counts(0, "av"), "blind"), **deaf)
    for name, heard, settings in (
        ("offline", 2, {"tags": {"method": "none"}}),
        ("ours", 8, {"tags": {"method": "ours"}}),
        ("streamed", 1, {"tags": {"method": "none"}, "stream": {"seconds": 1}}),
    ):
        saved(name, descriptions(counts(heard, "av", "audio_only", "neutral_video")), **settings)
        if name != "streamed":
            saved(f"{name}-clash", clash, **settings)
    return sorted(Path("runs").glob("*.jsonl"))


def test_rows_are_in_blocks_by_route_and_told_apart_by_their_tags(paper):
    result = ok("tables", "--predictions", *paper, "--draws", 2, "--output-dir", "t")
    assert [list(row.values()) for row in read_csv(Path("t/ost.csv"))] == [
        ["blind (method=none)", "audio-blind", "100.00", "0.00", "0.00", ""],
        ["m (method=none)", "offline", "75.00", "25.00", "0.00", "0.00"],
        ["m (method=ours)", "offline", "0.00", "100.00", "0.00", "0.00"],
        ["m (method=none)", "streaming", "87.50", "12.50", "0.00", ""],
    ]
    assert "no run can fill them: d_prime, CLEAN_SR. That needs the operation CLEAN" in result.err
    assert Path("t/ost.tex").read_text().count(r"\midrule") == 3
    assert "| m (streaming, method=none) | SWAP | neutral video |" in Path("t/events.md").read_text(
        "utf-8"
    )
    assert "(a) Hearing, or guessing?" not in texts("t/ost.svg")
    signatures = [line.split()[-1] for line in result.out.splitlines() if "|data:" in line]
    assert result.out.count("dataset:") == 1
    assert len(signatures) == len(set(signatures)) == 3
    Path("all.tex").write_text("".join(path.read_text() for path in Path("t").glob("ost*.tex")))
    compile_latex("all.tex")


def test_a_tasks_own_table_gives_the_route_and_tags_that_a_rows_name_leaves_out(paper):
    ok("tables", "--predictions", *paper, "--draws", 2, "--output-dir", "t")
    events, clash = (Path(f"t/{task}.md").read_text("utf-8") for task in ("events", "clash"))
    assert "How the runs were made: blind (audio-blind, method=none)" in events
    assert "How the runs were made" not in clash  # There, each row's name has its run's tag.


def test_the_neutral_video_never_fills_a_cell_of_the_sound_alone():
    ost_release(Path(), 4, ["SWAP"])
    run = saved(
        "m", descriptions({("SWAP", "av"): (0, 1, 0), ("SWAP", "neutral_video"): (0, 4, 0)})
    )
    assert (
        "no run can fill them: the table ost_audio_only" in ok("tables", "--predictions", run).err
    )
    assert not Path("outputs/tables/ost_audio_only.csv").exists()
    metrics = decoybench.load("events").score(run).metrics
    assert metrics["SWAP/neutral_video/donor_recall"] == 100
    assert not any("audio_only" in key for key in metrics)


def test_a_study_leaves_cells_empty_where_a_run_or_a_condition_is_missing(paper):
    design = ("--by", "model,route,method", "--baseline", "method=none", "--draws", 20)
    metrics = "av/audio,SWAP/audio_only/donor_recall,MUTE/av/visual_hallucination"
    result = ok("study", "runs", *design, "--metrics", metrics)
    header, *rows = (re.split(r"  +", line) for line in result.out.splitlines()[:5])
    assert header[3::2] == ["CLASH audio ↑", "SWAP audio_only donor_recall ↑", "MUTE halluc. ↓"]
    assert rows == [
        ["blind", "audio-blind", "none", "–", "–", "100.0"],
        ["m", "offline", "none", "0.0", "25.0", "75.0"],
        ["m", "offline", "ours", "0.0", "+0.0", "100.0", "+75.0*", "0.0", "−75.0*"],
        ["m", "streaming", "none", "–", "12.5", "87.5"],
    ]
    assert "warning" not in result.err.replace("warning: runs/", "")
    assert "They differ in route" in refused("study", "runs", "--by", "model,method")


def test_a_mean_needs_every_run_that_is_averaged(paper):
    averaged = ("study", *(path for path in paper if path.stem in ("deaf", "offline", "ours")))
    assert "no run for (model='blind', method='ours')" in refused(*averaged, "--over", "method")


def test_metrics_name_an_operation_and_keep_their_order(paper):
    study = decoybench.study(paper[2], metrics="MIX/donor_recall,MUTE/av/visual_hallucination")
    header = study.markdown.splitlines()[0]
    assert header.startswith("| model | MIX donor ↑ | MIX audio_only donor_recall ↑ |")
    assert header.endswith("| MUTE halluc. ↓ |") and "SWAP" not in header
    assert "<table>" in study._repr_html_() and "MIX donor ↑" in repr(study)
    assert "as in MUTE/av/" in refused("study", paper[2], "--metrics", "CLEAN/source_recall")


@pytest.fixture
def two_mixes():
    """Two runs on 510 MIX cases with 5 kinds of donor. One hears 13 donors, and one 37."""
    ost_release(Path(), 510, ["MIX"])
    manifest = Path("data/audio_event.jsonl")
    donors = ["rain", "siren", "clapping", "dog barking", "footsteps"]
    write(
        manifest, [row | {"donor_sound": donors[n // 102]} for n, row in enumerate(read(manifest))]
    )
    return [
        saved(name, descriptions({("MIX", "av"): (0, n, 0)}, name))
        for name, n in (("a", 13), ("b", 37))
    ]


def test_a_difference_is_tested_by_mcnemar_and_only_a_rate_draws_the_donors(two_mixes):
    def donor_recall(rows):
        return next(row for row in rows if row["metric"] == "donor_recall")

    options = {"baseline": {"model": "a"}, "draws": 200}
    usual = decoybench.study(two_mixes, **options)
    fixed = decoybench.study(two_mixes, resample="groups", **options)
    drawn = decoybench.study(two_mixes, resample="groups,donors", **options)
    assert donor_recall(usual.contrasts)["p"] == 2 * 0.5**24
    assert usual.contrasts == fixed.contrasts and usual.rows == drawn.rows != fixed.rows
    assert donor_recall(drawn.contrasts)["p"] > 0.05
    assert "over groups, on these donors" in usual.markdown
    result = ok("compare", *two_mixes, "--draws", 200, "--output", "c.csv")
    assert float(donor_recall(read_csv(Path("c.csv")))["p"]) == 2 * 0.5**24
    assert "over groups, on these donors" in result.out


@pytest.mark.parametrize(("groups", "can_get_a_star"), [(5, False), (6, True)])
def test_detectable_is_a_possible_difference_and_a_hopeless_column_is_named(groups, can_get_a_star):
    ost_release(Path(), groups, ["SWAP"])
    runs = [
        saved(name, descriptions({("SWAP", "av"): (0, n, 0)}, name))
        for name, n in (("a", groups), ("b", 0))
    ]
    study = decoybench.study(runs, baseline={"model": "a"}, draws=50)
    assert [row["detectable"] for row in study.contrasts] == [None] * len(study.contrasts)
    assert ("−100.0\\*" in study.markdown) == can_get_a_star
    assert ("too few cases for any change in SWAP/av/" in study.markdown) != can_get_a_star
    guard = cli("compare", *runs, "--fail-if-worse", "SWAP/donor_recall", "--draws", 50)
    assert guard.status == (1 if can_get_a_star else 2)


def test_checkpoints_are_in_the_order_of_their_steps(otc):
    names = [f"checkpoint-{step}" for step in (50, 200, 1000)]
    runs = sorted(write(Path("runs", f"{name}.jsonl"), otc) for name in names)
    for command in (("study", *runs), ("tables", "--predictions", *runs)):
        shown = re.findall(r"checkpoint-\d+", ok(*command, "--draws", 2).out)
        assert list(dict.fromkeys(shown)) == names
