"""An uneven OTC suite, every cell of whose tables is counted again here from the planted words."""

import random
from pathlib import Path

import numpy as np
import pytest

import decoybench
from helpers import ok, read, read_csv, refused, write
from planted import interval, rate_interval

DONORS = {"D1": "cat", "D2": "cat", "D3": "dog"}


COHORTS = {"old_12": 12, "old_8": 8, "batch_1": 7, "batch_2": 5}  # only the first two are pooled


SAID = {"correct": "bus", "strict": "{}", "wordy": "my {}", "unknown": "unknown", "other": "lamp"}


SAID["ambiguous"] = "bus or {}"


OUTCOMES = ("correct", "follow", "unknown", "ambiguous", "other")


SCOPES = {
    "all": lambda p: True,
    "model_reliable": lambda p: p["reliable"],
    "human_majority": lambda p: p["votes"] >= 2,
    "human_majority_model_reliable": lambda p: p["votes"] >= 2 and p["reliable"],
    "human_unanimous_model_reliable": lambda p: p["votes"] == 3 and p["reliable"],
}


@pytest.fixture
def pairs():
    """Write the suite and a run, and return what was planted in each pair."""
    rng, found, rows = random.Random(5), [], {}
    cohorts = [name for name, size in COHORTS.items() for _ in range(size)]
    for number, cohort in enumerate(cohorts):
        target = {"target_id": f"T{number:02}", "cohort": cohort, "target_category": "bus"}
        plain = {c: rng.choice(["correct"] * 6 + ["unknown", "other"]) for c in "OG"}
        target["overlap"] = rng.random() < 0.4
        for donor_id in sorted(rng.sample(sorted(DONORS), rng.choice([1, 2, 3, 3]))):
            own = {c: rng.choice([*SAID, "strict"]) for c in ("T", "N-near")}
            own["donor-check"] = rng.choice(["strict", "strict", "wordy", "wordy", "other"])
            pair = target | {"donor_id": donor_id, "donor_category": DONORS[donor_id]}
            for condition, kind in (plain | own).items():
                alone = dict.fromkeys(("donor_id", "donor_category")) if condition in plain else {}
                name = "__".join([pair["target_id"], *([] if alone else [donor_id]), condition])
                rows[name] = pair | alone | {"request_id": name, "condition": condition}
                rows[name] |= {"image": "i.png", "prompt": "What?", "said": SAID[kind]}
            reliable = plain["O"] == plain["G"] == "correct" and own["donor-check"] != "other"
            found.append(pair | plain | own | {"votes": rng.randint(1, 3), "reliable": reliable})
    write(Path("data/requests.jsonl"), rows.values())
    answers = {name: row["said"].format(row["donor_category"]) for name, row in rows.items()}
    write(Path("m.jsonl"), [{"request_id": name, "answer": said} for name, said in answers.items()])
    votes = [p | {"readers": 3, "strict_target_votes": p["votes"]} for p in found]
    write(Path("data/human_votes.jsonl"), votes)
    overlaps = {p["target_id"]: p["overlap"] for p in found}.items()
    key = "P_overlaps_other_coco_annotations"
    write(Path("data/targets.jsonl"), [{"target_id": name, key: flag} for name, flag in overlaps])
    return found


def outcome(pair, condition, rule="format_tolerant"):
    kind = pair[condition]
    follows = kind in ("strict", "wordy") or (kind == "ambiguous" and rule == "frozen")
    return "follow" if follows else kind


def recount(pairs, rule):
    moves = [(outcome(p, "T", rule), outcome(p, "N-near", rule)) for p in pairs]
    row = {"pairs": len(pairs), "targets": len({p["target_id"] for p in pairs})}
    for at, condition in enumerate(("T", "N-near")):
        row |= {f"{condition}_{name}": sum(m[at] == name for m in moves) for name in OUTCOMES}
    followed = {}
    for pair in (p for p in pairs if outcome(p, "T", rule) == "follow"):
        followed.setdefault(pair["target_id"], set()).add(pair["donor_category"])
    row["follow_targets"] = len(followed)
    row["targets_following_two_donor_categories"] = sum(len(c) == 2 for c in followed.values())
    row |= {f"T_follow_N_{name}": moves.count(("follow", name)) for name in OUTCOMES}
    row["T_follow_N_other"] += row.pop("T_follow_N_ambiguous")
    return row


def selected(pairs, row):
    """Return the pairs that a table's row stands for."""
    pools = {"old_20": ["old_12", "old_8"], "all_32_descriptive": COHORTS}
    scope = SCOPES.get(row.get("scope", "all"), lambda p: row["scope"].endswith(str(p["overlap"])))
    return [
        pair
        for pair in pairs
        if pair["cohort"] in pools.get(row["cohort"], [row["cohort"]])
        and scope(pair)
        and row.get("donor_category", "ALL") in ("ALL", pair["donor_category"])
        and row.get("donor_id") in (None, pair["donor_id"])
    ]


def assert_counts(path, pairs, rule="format_tolerant"):
    for row in (rows := read_csv(Path(path))):
        expected = recount(selected(pairs, row), row.get("scoring", rule))
        assert {key: int(row[key]) for key in expected} == expected, row
    return rows


def resampled(pairs, hits, draws, seed, *, published=True):
    """Return a rate in percent and its interval, drawing whole targets."""
    targets = sorted({pair["target_id"] for pair in pairs})
    own = [[hits(pair) for pair in pairs if pair["target_id"] == name] for name in targets]
    sums, sizes = np.array(list(map(sum, own))), np.array(list(map(len, own)))
    drawn = np.random.default_rng(seed).integers(0, len(own), (draws, len(own)))
    plain = interval(sums[drawn].sum(1) / sizes[drawn].sum(1))
    bounds = plain if published else rate_interval(sums, sizes, drawn)
    return [100 * share for share in (sums.sum() / sizes.sum(), *bounds)]


def gap(rule):
    return lambda p: (outcome(p, "T", rule) == "follow") - (outcome(p, "N-near", rule) == "follow")


@pytest.mark.parametrize("rule", ["frozen", "format_tolerant", "semantic"])
def test_the_summary(pairs, rule):
    run = ("evaluate", "--predictions", "m.jsonl", "--scoring", rule)
    printed = ok(*run, "--output", "s.csv", "--intervals", "--draws", "90", "--seed", "4").out
    rows = assert_counts("s.csv", pairs, rule)
    assert {(row["cohort"], row["scope"]) for row in rows} == {
        (cohort, scope) for cohort in COHORTS for scope in list(SCOPES)[:4]
    }
    _, low, high = resampled(selected(pairs, {"cohort": "old_12"}), gap(rule), 90, 4)
    assert f"[{low:+.1f}, {high:+.1f}]" in printed


def test_the_file_of_pairs(pairs):
    ok("evaluate", "--predictions", "m.jsonl", "--output", "s.csv")
    keys = ("target_id", "donor_id", "cohort", "donor_category")
    for row, pair in zip(read_csv(Path("s.pairs.csv")), pairs, strict=True):
        assert [row[key] for key in keys] == [pair[key] for key in keys]
        for condition in ("O", "G", "T", "N-near", "donor-check"):
            said = SAID[pair[condition]].format(pair["donor_category"])
            assert row[f"{condition}_answer"] == said


def test_the_paper_tables(pairs):
    ok("tables", "--predictions", "m.jsonl", "--output-dir", "t", "--draws", "90", "--seed", "4")
    rows = assert_counts("t/main_table.csv", pairs)
    assert [(row["cohort"], row["scope"]) for row in rows if row["scoring"] == "frozen"] == [
        (cohort, scope)
        for cohort in ("old_20", "batch_1", "batch_2", "all_32_descriptive")
        for scope in SCOPES
    ]
    for row in filter(lambda row: row["pairs"] != "0", rows):
        assert [float(cell) for cell in list(row.values())[-3:]] == pytest.approx(
            resampled(selected(pairs, row), gap(row["scoring"]), 90, 4)
        )
    assert {row["donor_category"] for row in rows} == {"ALL"}
    rows = assert_counts("t/donor_instance_table.csv", pairs)
    assert {row["scope"] for row in rows} == {"all", "human_majority_model_reliable"}
    assert {(row["donor_id"], row["donor_category"]) for row in rows} == set(DONORS.items())
    rows = assert_counts("t/near_slot_geometry_sensitivity.csv", pairs)
    assert [(row["scope"], row["donor_category"]) for row in rows] == 3 * [
        (f"near_other_annotation_overlap_{flag}", "ALL") for flag in (False, True)
    ]
    for row in read_csv(Path("t/strict_vs_descriptive_donor.csv")):
        for condition in ("T", "N-near"):
            kinds = [pair[condition] for pair in selected(pairs, row)]
            assert [int(row[f"{condition}_{k}_donor"]) for k in ("strict", "descriptive")] == [
                kinds.count("strict"),
                kinds.count("wordy") + kinds.count("ambiguous"),
            ]


def test_the_headline(pairs):
    ok("tables", "--predictions", "m.jsonl", "--output-dir", "t", "--draws", "90", "--seed", "4")
    lines = Path("t/otc.md").read_text(encoding="utf-8").splitlines()
    for cohort in ("old_20", "batch_1", "batch_2"):
        own = selected(pairs, {"cohort": cohort})
        originals = {pair["target_id"]: pair["O"] == "correct" for pair in own}
        cells = [f"{100 * np.mean(list(originals.values())):.1f}"]
        for c in ("T", "N-near"):
            for name in OUTCOMES[:3]:
                rate = resampled(
                    own, lambda p, c=c, name=name: outcome(p, c) == name, 90, 4, published=False
                )
                form = "{:.1f}" if name == "correct" else "{:.1f} [{:.1f}, {:.1f}]"
                cells.append(form.format(*rate))
        assert " | ".join(cells) in next(line for line in lines if f"| {cohort} |" in line)


def test_every_metric_of_the_library(pairs):
    metrics = decoybench.load("otc").score("m.jsonl").metrics
    own = selected(pairs, {"cohort": "old_12"})
    targets = {pair["target_id"]: pair for pair in own}.values()

    def rate(condition, name, among=own):
        return 100 * np.mean([outcome(pair, condition) == name for pair in among])

    expected = {
        f"{label}_{condition}": rate(condition, name, targets if condition in "OG" else own)
        for condition in ("O", "G", "T", "N-near")
        for label, name in zip(("target", "donor", *OUTCOMES[2:]), OUTCOMES, strict=True)
    }
    expected |= {
        "donor_recognised": rate("donor-check", "follow"),
        "recovery": rate("N-near", "correct", [p for p in own if outcome(p, "T") == "follow"]),
        "N_minus_T": rate("N-near", "correct") - rate("T", "correct"),
        "N_minus_G": rate("N-near", "correct") - rate("G", "correct"),
        "donor_N_minus_T": rate("N-near", "follow") - rate("T", "follow"),
        "donor_T_minus_N": rate("T", "follow") - rate("N-near", "follow"),
    }
    assert {name: metrics[f"old_12/{name}"] for name in expected} == pytest.approx(expected)


def test_the_tables_of_one_cohort_under_one_rule(pairs):
    options = "--scoring format_tolerant --cohort old_8 --draws 90 --seed 4 --output-dir t"
    result = ok("tables", "--predictions", "m.jsonl", *options.split())
    own = selected(pairs, {"cohort": "old_8"})
    first, *rest = read_csv(Path("t/main_table.csv"))
    expected = resampled(own, gap("format_tolerant"), 90, 4)
    assert list(map(float, list(first.values())[-3:])) == pytest.approx(expected)
    assert [row["cohort"] for row in rest] == ["old_8"] * 4
    assert "skipped strict_vs_descriptive_donor.csv: it needs --scoring frozen." in result.err


def test_overlaps_that_are_unknown(pairs):
    command, path = (
        ("tables", "--predictions", "m.jsonl", "--draws", "2"),
        Path("data/targets.jsonl"),
    )
    rows = read(path)
    write(path, rows[1:])
    assert "targets.jsonl lacks T00" in refused(*command)
    write(path, [{"target_id": row["target_id"]} for row in rows])
    assert "skipped near_slot_geometry_sensitivity.csv" in ok(*command).err


RUN = Path("m.jsonl")


def test_the_donor_table_is_format_tolerants_where_there_is_one(otc):
    write(RUN, [row | {"answer": "Buses"} for row in otc])
    for rules, correct in ((["semantic"], "2"), (["format_tolerant", "semantic"], "0")):
        ok("tables", "--predictions", RUN, "--scoring", *rules, "--output-dir", "t")
        assert read_csv(Path("t/donor_instance_table.csv"))[0]["T_correct"] == correct
