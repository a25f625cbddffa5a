"""Tests, intervals and the guards on a conclusion, through `study` and `compare`."""

import json
import random
import re
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import decoybench
import simulate
from decoylib.scoring import claims
from helpers import (
    ROOT,
    cli,
    ok,
    ost_release,
    otc_release,
    read,
    read_csv,
    reference,
    refused,
    write,
)
from planted import events_run, otc_run

BOTH = ("a.jsonl", "b.jsonl")
STUDY = ("study", *BOTH, "--baseline", "model=a", "--draws", 400, "--output-dir", "s")


def row_of(path, **wanted):
    (row,) = (row for row in read_csv(Path(path)) if wanted.items() <= row.items())
    return row


def clash_pair(items, lost):
    """Write two runs, right but for the first `lost` items of b."""
    rows = [row for row in ost_release(Path(), items)[1] if row["condition"] == "av"]
    for name, wrong in (("a", 0), ("b", lost)):
        said = ["46%"] * wrong + ["64%"] * items
        write(
            Path(f"{name}.jsonl"),
            [r | {"answer": a, "model": name} for r, a in zip(rows, said, strict=False)],
        )


@pytest.mark.parametrize("seed", range(12))
def test_p_equals_scipys_exact_tests(seed):
    rng = random.Random(seed)
    gains, losses = rng.randint(1, 150), rng.randint(0, 150)
    exact = stats.binomtest(gains, gains + losses).pvalue
    assert claims.sign_flips([3] * gains + [-3] * losses + [0] * 9) == pytest.approx(exact)
    gaps = [rng.randint(-3, 5) for _ in range(2 + seed)]
    exact = stats.permutation_test([gaps], np.sum, permutation_type="samples", n_resamples=np.inf)
    assert claims.sign_flips(gaps) == pytest.approx(exact.pvalue)


def test_the_approximation_is_near_the_exact_test_and_has_no_floor(monkeypatch):
    gaps = [1] * 60 + [-1] * 50 + [2] * 20 + [-2] * 10
    near = claims.sign_flips(gaps)
    assert max(claims.holm([claims.sign_flips([1, 2] * 60)] * 52)) < 1e-15
    monkeypatch.setattr(claims, "_EXACT_UP_TO", 999)
    assert near == pytest.approx(claims.sign_flips(gaps), abs=0.002) and 0.04 < near < 0.07


@pytest.mark.parametrize("shape", [(1, 0), (2, 0), (4, 0.5)])
@pytest.mark.parametrize(("clusters", "rate"), [(10, 0.1), (24, 0.02), (64, 0.5), (500, 0.02)])
def test_size_and_coverage(clusters, rate, shape):
    assert simulate.size(clusters, rate, shape, 2000) <= 0.055
    of_rate = simulate.of_rate(clusters, rate, shape, 300, 300)
    for coverage, width, *_ in (
        of_rate,
        simulate.of_change(clusters, (rate, rate / 2), shape, 300, 300),
    ):
        assert coverage >= 0.92 and (clusters < 500 or width <= 1.2)


@pytest.mark.parametrize("layout", [simulate.mix_layout, simulate.otc_layout])
def test_size_and_coverage_where_rates_differ_by_donor(layout):
    of_rate, of_change, size = simulate.with_donors(layout(), 0.2, 100, 200)
    assert min(of_rate, of_change) >= 0.92 and size <= 0.055


@pytest.mark.parametrize("clusters", [24, 200])
def test_a_detectable_difference_is_found_four_times_in_five(clusters):
    size = simulate.of_change(clusters, (0.3, 0.3), (1, 0), 200, 200)[-1]
    assert 0.75 < simulate.of_change(clusters, (0.3, 0.3 + size), (1, 0), 400, 200)[2] < 0.92


@pytest.mark.parametrize(("items", "lost", "p"), [(2, 2, 0.5), (24, 4, 0.125), (24, 0, 1)])
def test_study_and_compare_claim_nothing_from_few_changes(items, lost, p):
    clash_pair(items, lost)
    shown = ok(*STUDY).out, ok("compare", *BOTH, "--draws", 400, "--output", "c.csv").out
    assert all("No difference is significant" in text for text in shown)
    assert all(("too few" if items == 2 else "36.9 points") in text for text in shown)
    ours, theirs = row_of("s/contrasts.csv", metric="audio"), row_of("c.csv", name="audio")
    assert float(ours["p"]) == float(theirs["p"]) == float(theirs["mcnemar_p"]) == p
    assert float(ours["ci_high"]) == pytest.approx(100 * float(theirs["ci_high"]))
    assert float(ours["ci_high"]) > 0
    none = row_of("s/study.csv", model="a", metric="subtitle")
    wilson = stats.binomtest(0, items).proportion_ci(method="wilson")
    assert (none["ci_low"], float(none["ci_high"])) == ("0.0", pytest.approx(100 * wilson.high))


def test_fail_if_worse():
    for lost, status in ((5, 0), (6, 1)):
        clash_pair(24, lost)
        for name in ("audio", "av/subtitle", "both,subtitle"):
            assert cli("compare", *BOTH, "--fail-if-worse", name).status == status
    assert "WORSE: av/audio" in cli("compare", *BOTH, "--fail-if-worse", "audio").out
    passed = ok("compare", *BOTH[::-1], "--fail-if-worse", "audio").out
    assert "not shown to be worse: av/audio" in passed and "No difference" not in passed
    assert "Choose from audio" in refused("compare", *BOTH, "--fail-if-worse", "donor_T")
    clash_pair(4, 4)
    assert "could never fail" in refused("compare", *BOTH, "--fail-if-worse", "audio")


def test_the_gate_keeps_every_flag_and_wants_whole_runs():
    clash_pair(24, 6)
    gate = ("compare", *BOTH, "--fail-if-worse", "audio")
    assert cli(*gate, "--fail-if-worse", "both").status == 1
    write(Path(BOTH[1]), read(Path(BOTH[1]))[4:])
    for command in (gate, gate[:3]):
        assert "4 of 24 answers are missing" in refused(*command)
        assert "partial" in ok(*command, "--allow-partial").err


def test_a_yes_to_the_source_is_better_only_where_it_sounds():
    questions = decoybench.load("probes", ROOT).questions()
    for name, answer in zip(BOTH, ("No.", "Yes."), strict=True):
        write(Path(name), [q.row(answer) | {"model": name} for q in questions])
    gate = ("--release", ROOT, "--draws", 20, "--fail-if-worse", "yes_source")
    for runs, operations in ((BOTH, ["MUTE", "SWAP"]), (BOTH[::-1], ["CLEAN", "MIX"])):
        assert sorted(re.findall(r"WORSE: (\w+)", cli("compare", *runs, *gate).out)) == operations
    shown = ok("score-probes", "--predictions", BOTH[0], *gate[:4]).out
    assert re.search(r"MUTE +av +yes_source +lower", shown)
    assert re.search(r"MIX +av +yes_source +higher", shown)
    assert "outside MUTE, 216 of 216" in cli("compare", *BOTH, *gate).err


def test_a_metric_that_is_no_sum_has_no_p_on_few_clusters():
    for groups, has_p in ((5, False), (30, True)):
        for seed, name in enumerate(BOTH):
            events_run(Path(name), seed, groups)
        ok(*STUDY, "--metrics", "d_prime")
        row = row_of("s/contrasts.csv", metric="d_prime", cohort="CLEAN-MUTE av")
        assert bool(row["p"]) == bool(row["p_holm"]) == has_p


def test_donors_are_resampled_by_kind_as_numpy_does():
    release = reference("otc-release")
    run = release / "predictions/idefics3.jsonl"
    found = decoybench.study(run, release=release, cohort="new_500", resample="targets,donors")
    bounds = {row["metric"]: [row["ci_low"], row["ci_high"]] for row in found.rows}
    pairs = decoybench.load("otc", release, cohort="new_500").score(run).rows
    rng, weights = np.random.default_rng(0), 1
    for key in ("target_id", "donor_category"):
        names, at = np.unique([pair[key] for pair in pairs], return_inverse=True)
        weights = weights * rng.multinomial(len(names), [1 / len(names)] * len(names), 9999)[:, at]
    rates = 100 * weights @ [p["T_class"] == "donor_follow" for p in pairs] / weights.sum(1)
    reach = stats.t.ppf(0.975, 7) * (8 / 7) ** 0.5 * rates.std()
    assert bounds["donor_T"] == pytest.approx([38.3 - reach, 38.3 + reach], abs=1.2)
    fixed = decoybench.study(run, release=release, cohort="new_500").rows
    (row,) = (row for row in fixed if row["metric"] == "donor_T")
    assert [row["ci_low"], row["ci_high"]] == pytest.approx([35.2, 41.5], abs=0.15)


def test_an_effect_on_one_donor_is_no_claim_about_donors():
    rows = [row | {"answer": "bus"} for row in otc_release(Path(), 60)]
    write(Path("a.jsonl"), rows)
    write(
        Path("b.jsonl"), [r | {"answer": "cat"} if "D01__T" in r["request_id"] else r for r in rows]
    )
    gate = ("compare", *BOTH, "--draws", 400, "--fail-if-worse", "donor_T")
    assert cli(*gate).status == 1
    assert "targets and donors" in ok(*gate, "--resample", "targets,donors").out
    ok(*STUDY, "--resample", "targets,donors")
    assert float(row_of("s/contrasts.csv", cohort="a", metric="donor_T")["p"]) > 0.05
    assert "resample:targets,donors" in json.loads(Path("s/study.json").read_text())["signature"]
    assert "--resample takes" in refused(*STUDY, "--resample", "donors")


def test_ost_resamples_groups_and_donor_sounds():
    runs = [ROOT / "predictions/audio_event", ROOT / "predictions/clash"]
    baseline = ("--baseline", "model=smolvlm2-500m-frames-only", "--draws", 200)
    assert "test over groups, on these donors" in " ".join(
        ok("study", runs[0], *baseline).out.split()
    )
    wide = ok("study", runs[0], "--resample", "groups,donors", *baseline)
    assert "test over groups and donors" in " ".join(wide.out.split())
    assert "no donors" in ok("study", runs[1], "--resample", "groups,donors", "--draws", 20).err


@pytest.mark.parametrize(("said", "is_marked"), [("Two cats.", True), ("bus", False)])
def test_a_change_of_wording_is_marked(said, is_marked):
    rows = otc_release(Path(), 40)
    for name, answer in zip(BOTH, ("cat", said), strict=True):
        write(
            Path(name), [r | {"answer": answer} if "D01__T" in r["request_id"] else r for r in rows]
        )
    for command in (STUDY, ("compare", *BOTH)):
        assert cli(*command).status == 2 * is_marked
        assert ("‡" in ok(*command, "--scoring", "format_tolerant").out) == is_marked
    row = row_of("s/contrasts.csv", cohort="a", metric="donor_T")
    assert [float(row[f"rules_{end}"]) for end in ("low", "high")] == [-50, 0 if is_marked else -50]


def test_guessing_is_warned_of_by_every_scorer_and_honest_runs_are_not():
    honest = ok("evaluate", "--predictions", ROOT / "predictions/smolvlm-500m.jsonl").err
    honest += ok("score-events").err + ok("score-clash").err
    assert "guess" not in honest
    for task in ("otc", "events", "clash", "probes"):
        suite = decoybench.load(task)
        rows = [question.row("Yes, a dog.") for question in suite.questions()]
        assert "may be guessing" in str(suite.score(rows).warnings)
    mute = decoybench.load("events", data=ROOT / "data/mute.jsonl")
    assert "guess" not in str(mute.score([q.row("Silence.") for q in mute.questions()]).warnings)


def test_slices():
    labels = [otc_run(Path(name), seed, 20) for seed, name in enumerate(BOTH)]
    assert "no answer of any run" not in ok(*STUDY, "--slice", "donor_category").err
    row = row_of("s/slices.csv", model="b", cohort="a", metric="donor_T", donor_category="dog")
    follows = [labels[1][f"T{n:04}__D02__T"] == "donor" for n in range(1, 11)]
    assert (float(row["mean"]), row["n"]) == (100 * np.mean(follows), "10")
    assert set(row) == {*read_csv(Path("s/study.csv"))[0], "donor_category", "n"}
    assert "no row of the suite has the field 'colour'" in refused(*STUDY, "--slice", "colour")
    ok(*STUDY)
    assert not Path("s/slices.csv").exists()
    found = decoybench.study(ROOT / "predictions/audio_event", release=ROOT, slice="source_sound")
    assert "banjo" in {row["source_sound"] for row in found.slices}


def test_a_reference_that_nothing_matched_and_one_line_for_many_runs():
    rows = otc_release(Path())
    for name in BOTH:
        said = (r | {"answer": r["answer"].replace("dog", "hound")} for r in rows)
        write(Path(name), list(said)[1:])
    assert "no answer of any run" not in ok(*STUDY, "--allow-partial").err
    for path in Path("data").glob("*.jsonl"):
        path.write_text(path.read_text().replace('"dog"', '"okapi"'))
    warnings = ok(*STUDY, "--allow-partial").err
    assert "no answer of any run matched 'okapi'." in warnings
    assert warnings.count("partial") == 1 and "Likewise for 1 more run." in warnings


def test_one_table_across_osts_tasks():
    runs = [ROOT / "predictions" / task for task in ("audio_event", "clash")]
    found = decoybench.study(runs, baseline={"model": "smolvlm2-500m-frames-only"}, draws=50)
    assert all(name in found.markdown.splitlines()[0] for name in ("MUTE", "SWAP", "MIX", "CLASH"))
    alone = [decoybench.study(run, draws=50).rows for run in runs]
    assert sorted(map(str, found.rows)) == sorted(map(str, alone[0] + alone[1]))
    ragged = decoybench.study([runs[0], min(runs[1].glob("*.jsonl"))], draws=50)
    assert ragged.markdown.splitlines()[3].endswith("| – | – | – |")


def test_runs_csv_needs_no_model_and_prompts_of_one_name_stay_two():
    for seed, name in enumerate(BOTH):
        otc_run(Path(name), seed, 4)
    Path("runs.csv").write_text("path,method\na.jsonl,none\nb.jsonl,ours\n")
    assert "varies" not in ok("study", "--runs", "runs.csv", "--by", "method", "--draws", 20).err
    for name in BOTH:
        record = {"settings": {"prompt": f"Say {name}", "prompt_name": "prompt"}}
        Path(name).with_suffix(".run.json").write_text(json.dumps(record))
    assert len({row["prompt"] for row in decoybench.study(BOTH, by="prompt", draws=20).rows}) == 2


def test_diff_matches_a_studys_rows_and_names_an_older_method():
    for seed, name in enumerate(BOTH):
        otc_run(Path(name), seed, 8)
    ok(*STUDY, "--slice", "donor_id")
    Path("old").mkdir()
    for name in ("study.csv", "contrasts.csv", "flows.csv", "slices.csv"):
        header, *lines = Path("s", name).read_text().splitlines()
        Path("old", name).write_text("\n".join([header, *lines[::-1]]))
        assert "no differences" in ok("diff", f"old/{name}", f"s/{name}").out
    about = json.loads(Path("s/study.json").read_text())
    Path("old/study.json").write_text(json.dumps({"scores": about["scores"]}))
    Path("old/study.csv").write_text(Path("s/study.csv").read_text().replace(",1,0.0,", ",1,0.5,"))
    assert "cause: another method of tests" in cli("diff", "old/study.csv", "s/study.csv").out
