"""`study`, and the options of `run` that lead to it."""

import json
import random
from itertools import cycle, product
from pathlib import Path
from statistics import NormalDist
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy import stats

import decoybench
from decoylib.analysis import contrasts, grids
from decoylib.analysis.grid_runs import Trial
from decoylib.scoring.bootstrap import Statistic
from decoylib.scoring.choices import Choices
from decoylib.scoring.claims import Sample
from decoylib.scoring.metrics import share
from decoylib.tasks.otc_counts import BY_NAME
from decoylib.tasks.registry import TASKS
from helpers import (
    cli,
    completion,
    ok,
    ost_release,
    program,
    read,
    read_csv,
    refused,
    serving,
    write,
)
from planted import (
    assert_holds,
    clash_run,
    draws,
    events_run,
    gap_interval,
    otc_columns,
    otc_run,
    rate_interval,
)
from samples import command, compile_latex, images, shown

STUDY = ("--by", "model,method", "--over", "seed", "--baseline", "method=none", "--output-dir", "s")


CELLS = list(product("ab", ("fix", "none", "other"), range(3)))


def plant(make, *args):
    """Write a run for each cell, all with one file name, and a runs.csv. Return their labels."""
    paths = {cell: Path("runs", *map(str, cell), "run.jsonl") for cell in CELLS}
    lines = [
        f"{path.relative_to('runs')},{','.join(map(str, cell))}" for cell, path in paths.items()
    ]
    labels = {cell: make(path, seed, *args) for seed, (cell, path) in enumerate(paths.items())}
    Path("runs/runs.csv").write_text("\n".join(["path,model,method,seed", *lines]))
    return labels


def check_against_numpy(part, metric, values, clusters, cases=0):
    """`values` gives a run's value in each row of an array of cluster indices.

    The intervals of a plain rate, which has `cases` in each cluster of a run, are checked exactly.
    """

    def check(row, replicates, formula, counts):
        bounds = [float(row[end]) for end in ("ci_low", "ci_high")]
        if cases:
            expected = formula(counts, 3 * cases, draws(clusters))
            assert bounds == pytest.approx([100 * end for end in expected])
        else:
            assert_holds(bounds, replicates)

    found = {
        name: {
            (row["model"], row["method"]): row
            for row in read_csv(Path(f"s/{name}.csv"))
            if (row["cohort"], row["metric"]) == (part, metric)
        }
        for name in ("study", "contrasts")
    }
    means, drawn, hits, singly = {}, {}, {}, np.arange(clusters)[:, None]
    for group, row in found["study"].items():
        own = [values((*group, seed), np.arange(clusters)[None])[0] for seed in range(3)]
        means[group] = np.mean(own)
        drawn[group] = np.mean([values((*group, seed), draws(clusters)) for seed in range(3)], 0)
        assert [float(cell) for cell in list(row.values())[4:7]] == pytest.approx(
            [means[group], stats.tstd(own), 3], abs=1e-9
        )
        hits[group] = (
            cases and sum(values((*group, seed), singly) for seed in range(3)) * cases / 100
        )
        check(row, drawn[group], rate_interval, hits[group])
    assert (len(means), len(found["contrasts"])) == (6, 4)
    for (model, method), row in found["contrasts"].items():
        assert float(row["difference"]) == pytest.approx(
            means[model, method] - means[model, "none"]
        )
        new, old = (model, method), (model, "none")
        check(row, drawn[new] - drawn[old], gap_interval, hits[new] - hits[old])
    if not (p_values := [float(row["p"]) for row in found["contrasts"].values() if row["p"]]):
        return  # d' has no test on so few groups
    stepped = np.maximum.accumulate(np.sort(p_values) * [4, 3, 2, 1]).clip(max=1)
    adjusted = stepped[stats.rankdata(p_values, "ordinal").astype(int) - 1]
    assert [float(row["p_holm"]) for row in found["contrasts"].values()] == pytest.approx(adjusted)


def test_otc_equals_numpy():
    runs = {cell: otc_columns(own, range(1, 41)) for cell, own in plant(otc_run, 80).items()}
    ok("study", "--runs", "runs/runs.csv", *STUDY)

    def rate(condition, label):
        return lambda cell, at: 100 * (runs[cell][condition] == label)[at].mean((1, 2))

    def recovery(cell, at):
        followed = runs[cell]["T"] == "donor"
        return (
            100
            * (followed & (runs[cell]["N-near"] == "target"))[at].sum((1, 2))
            / followed[at].sum((1, 2))
        )

    for metric, values in {
        "donor_T": rate("T", "donor"),
        "target_G": rate("G", "target"),
        "N_minus_T": lambda *args: rate("N-near", "target")(*args) - rate("T", "target")(*args),
        "recovery": recovery,
    }.items():
        check_against_numpy("a", metric, values, 40, {"donor_T": 2, "target_G": 1}.get(metric, 0))
    flows = [
        r
        for r in read_csv(Path("s/flows.csv"))
        if list(r.values())[:4] == ["b", "fix", "a", "decoy"]
    ]
    old, new = (np.array([runs["b", m, seed]["T"] for seed in range(3)]) for m in ("none", "fix"))
    kinds = (["target"], ["donor"], ["unknown"], ["other", "ambiguous"])
    went = [np.isin(new[old == "donor"], own) for own in kinds]
    assert [(int(r["count"]), float(r["percent"])) for r in flows] == [
        (own.sum(), pytest.approx(100 * own.mean())) for own in went
    ]


def test_clash_equals_numpy():
    runs = plant(clash_run)
    ok("study", "--runs", "runs/runs.csv", *STUDY, "--scoring", "occurs")
    check_against_numpy(
        "av",
        "subtitle",
        lambda cell, at: 100 * (runs[cell]["av"] == "subtitle")[at].mean((1, 2)),
        12,
        3,
    )


def test_events_equal_numpy_and_compare_agrees():
    runs = plant(events_run)
    ok("study", "--runs", "runs/runs.csv", *STUDY)

    def gap(cell, at):
        return 100 * (runs[cell]["SWAP", "audio_only"][1] - runs[cell]["SWAP", "av"][1])[at].mean(1)

    def d_prime(cell, at):
        hits = (runs[cell][operation, "av"][0][at].sum(1) for operation in ("CLEAN", "MUTE"))
        return np.subtract(*(stats.norm.ppf(own.clip(0.5, 9.5) / 10) for own in hits))

    check_against_numpy("SWAP audio_only-av", "suppression_gap", gap, 10)
    check_against_numpy("CLEAN-MUTE av", "d_prime", d_prime, 10)
    ok("compare", "runs/a/none/0/run.jsonl", "runs/a/fix/0/run.jsonl", "--output", "c.csv")
    rows = {(row["part"], row["metric"]): row for row in read_csv(Path("c.csv"))}
    for key, values, scale in (
        (("SWAP audio_only-av", "suppression_gap"), gap, 100),
        (("CLEAN-MUTE av", "d_prime"), d_prime, 1),
    ):
        change = (values(("a", "fix", 0), draws(10)) - values(("a", "none", 0), draws(10))) / scale
        assert_holds((rows[key]["ci_low"], rows[key]["ci_high"]), change)


def test_with_no_effect_intervals_cover_and_holm_holds_its_level():
    """Each target has its own difficulty, shared by all runs, and one more for each method."""
    rng, trials, targets = np.random.default_rng(1), 400, 100
    groups = [("none",), ("a",), ("b",), ("c",)]

    def run(chance):
        keys = ((str(trial), "donor_T") for trial in range(trials))
        hits = rng.binomial(2, chance).tolist()
        own = {
            k: Sample(Statistic([(n, 2) for n in row], share), BY_NAME[k[1]])
            for k, row in zip(keys, hits, strict=True)
        }
        return Trial("", {}, frozenset(), [], {}, own, {})

    difficulty = rng.normal(size=(trials, targets))
    chances = [stats.norm.cdf(difficulty + rng.normal(size=difficulty.shape) - 0.5) for _ in groups]
    runs = {
        group: [run(chance), run(chance)] for group, chance in zip(groups, chances, strict=True)
    }
    baselines = dict.fromkeys(groups[1:], groups[0])
    chosen = Choices(draws=1000, seed=1)
    grid = grids.Grid([TASKS["otc"]], ["method"], [], runs, baselines, [], "", "", [], [], chosen)
    found = contrasts.of_grid(grid)
    truth = 100 * NormalDist().cdf(-0.5 / 3**0.5)
    assert 0.93 <= np.mean([r["ci_low"] <= truth <= r["ci_high"] for r in found.means]) <= 0.97
    assert 0.93 <= np.mean([r["ci_low"] <= 0 <= r["ci_high"] for r in found.contrasts]) <= 0.97
    erring = {
        name: {r["cohort"] for r in found.contrasts if r[name] < 0.05} for name in ("p", "p_holm")
    }
    assert stats.binomtest(len(erring["p_holm"]), trials, 0.05, alternative="greater").pvalue > 0.05
    assert len(erring["p"]) > 0.1 * trials


def test_a_shell_loop_and_one_command():
    """The method turns donor answers into right ones for one model, and into UNKNOWN for two."""
    images(16)  # eight in a cohort, since fewer cannot give a star after Holm's correction

    def respond(handler, body):
        *system, asked = body["messages"]
        name, rng = shown({"messages": [asked]}), random.Random(str(body))
        donor = "cat" if "D01" in name else "dog"
        mended = "bus" if body["model"] == "α" else "UNKNOWN"
        return 200, completion(
            mended if system and rng.random() < 0.9 else rng.choice([donor] * 4 + ["bus"])
        )

    for number in range(3):
        Path(f"P{number}.txt").write_text(f"Wording {number}.\n")
    with serving(respond) as url:
        for n, (model, prompt, seed, method) in enumerate(
            product("αbc", range(3), range(3), ("fix", "none"))
        ):
            system = ["--system", "Ignore patches."] if method == "fix" else []
            options = f"--model {model} --prompt P{prompt}.txt --seed {seed} --temperature 0.7"
            options += f" --tag method={method} --conditions T --cohort b --output runs/{n}.jsonl"
            ok(*command(url, *options.split(), *system))
    looks = ("--name", "fix=Ours (λ=1)", "--name", "donor_T=Donor", "--order", "c,b")
    result = ok("study", "runs", *STUDY, "--over", "prompt,seed", *looks)
    assert "differ in method also differ in these recorded settings: system" in result.err
    header, _, *rows = (
        line.split(" | ") for line in Path("s/study.md").read_text().splitlines()[:8]
    )
    assert [row[:2] for row in rows] == [
        [f"| {m}", own] for m in "cbα" for own in ("none", "Ours (λ=1)")
    ]
    assert header[4] == "Donor ↓" and [row[2].startswith("**") for row in rows] == [False] * 5 + [
        True
    ]
    assert ["†" in row[9] for row in rows] == [False, True, False, True, False, False]
    assert all(row[5].startswith("−") and row[5].endswith("*") for row in rows[1::2])
    assert {row["n_runs"] for row in read_csv(Path("s/study.csv"))} == {"9"}
    assert "changed prompt" in Path("s/study.tex").read_text()
    compile_latex("s/study.tex")
    assert all(ElementTree.parse(f"s/{name}.svg") for name in ("contrasts", "tradeoff"))
    ours = decoybench.study(
        "runs",
        by=["model", "method"],
        over="prompt,seed",
        baseline={"method": "none"},
        names={"fix": "Ours (λ=1)", "donor_T": "Donor"},
        order="c,b",
    )
    assert all(path.read_bytes() == Path("s", path.name).read_bytes() for path in ours.save("ours"))

    assert "They differ in seed" in refused("study", "runs", *STUDY, "--over", "prompt")
    record = Path("runs/7.run.json")
    record.write_text(record.read_text().replace("0.7", "0.9"))
    message = refused("study", "runs", *STUDY, "--over", "prompt,seed")
    assert "temperature varies and is in neither" in message and "runs/7.jsonl" in message
    assert "temperature: 0.7 -> 0.9" in ok("compare", "runs/5.jsonl", "runs/7.jsonl").out
    Path("runs/7.jsonl").unlink()
    message = refused("study", "runs", *STUDY, "--over", "prompt,seed")
    assert "no run for (model='α', method='none', prompt='P1', seed='0')" in message


def test_runs_that_do_not_compare_are_named():
    plant(otc_run, 4)
    study, table = ("study", "--runs", "runs/runs.csv", *STUDY), Path("runs/runs.csv")
    assert "not in --by" in refused(*study, "--baseline", "seed=0")
    assert "Choose from 'fix', 'none', 'other'" in refused(*study, "--baseline", "method=plain")
    assert "has no factor 'size'" in refused(*study, "--over", "seed,size")
    assert "--order has 'z'" in refused(*study, "--order", "z")
    header, *lines = table.read_text().splitlines()
    table.write_text("\n".join([f"{header},gpu", *(f"{line},{line[0]}" for line in lines)]))
    assert "gpu varies and is in neither" in refused(*study)
    table.write_text("\n".join([header, *lines]))
    write(run := Path("runs/b/fix/1/run.jsonl"), read(run)[1:])
    assert f"{run} have different signatures" in refused(*study, "--allow-partial")
    plant(clash_run)
    write(run, read(run)[::2])
    study += ("--scoring", "occurs")
    assert f"{run} are averaged, but answer different conditions" in refused(*study)
    ok(*study, "--conditions", "av")
    whole = read(Path("runs/a/fix/0/run.jsonl"))
    both = write(Path("both.jsonl"), whole + [row | {"model": "n"} for row in whole[::2]])
    cells = {(row["model"], row["cohort"]) for row in decoybench.study(both, scoring="occurs").rows}
    assert ("n", "av") in cells and ("n", "audio_only") not in cells


OPTIONS = {
    "--prompt": "Look closely. {question}",
    "--system": "Be exact.",
    "--seed": "7",
    "--temperature": "0.5",
    "--cohort": "a",
    "--conditions": "t,donor-check",
    "--tag": "method=fix",
}


GIVEN = [word for option in OPTIONS.items() for word in option]


def test_options_reach_servers_and_batches_and_bar_a_resume():
    images()
    bodies = []

    def respond(handler, body):
        bodies.append(body)
        return 200, completion(f"{body['messages'][1]['content'][1]['text']} A bus.")

    with serving(respond) as url:
        ok(*command(url, *GIVEN, "--workers", "1"))
        others = ("Look.", "Be quick.", "8", "0", "b", "T", "method=none")
        for option, other in zip(OPTIONS, others, strict=True):
            changed = [word for pair in (OPTIONS | {option: other}).items() for word in pair]
            assert "other settings" in refused(*command(url, *changed))
    assert [body["messages"][1]["content"][1]["text"] for body in bodies] == [
        "Look closely. What is it?",
        "What is it?",
    ] * 2
    assert bodies[0]["messages"][0] == {"role": "system", "content": "Be exact."}
    assert (bodies[0]["seed"], bodies[0]["temperature"]) == (7, 0.5)
    ok("run", "--task", "otc", "--model", "m", "--export-batch", "--output", "b.jsonl", *GIVEN)
    assert [row["body"] for row in read(Path("b.jsonl"))] == bodies
    result = ok(
        "evaluate",
        "--predictions",
        "out.jsonl",
        "--scoring",
        "frozen",
        "--final-answer",
        "--output",
        "x.csv",
    )
    (row,) = json.loads(result.out)
    assert (row["pairs"], row["T_correct"], row["N-near_correct"], row["T_follow_N_other"]) == (
        2,
        2,
        None,
        None,
    )
    assert "|prompt:" in result.err and "|cohort:a|conditions:T,donor-check" in result.err
    ok("tables", "--predictions", "out.jsonl")
    assert "With a changed prompt: out" in Path("outputs/tables/otc.md").read_text(encoding="utf-8")
    otc_run(bare := Path("bare.jsonl"), 1, 2)
    write(bare, [row for row in read(bare) if "__O" not in row["request_id"]])
    assert "--conditions G,T,N-near,donor-check" in refused(
        "evaluate", "--predictions", "bare.jsonl"
    )
    assert "not asked" in ok("evaluate", "--predictions", "bare.jsonl", "--conditions", "T,N").out


@pytest.mark.parametrize(
    ("adapter", "said"),
    [
        (
            "answer = lambda _, media, system, seed, temperature: f'{system} {seed} {temperature}'",
            "Be exact. 7 0.5",
        ),
        (
            "own = {}\ndef setup(model, max_tokens, seed): own.update(seed=seed)\n"
            "def answer(prompt, media, **more): return f'{own} {sorted(more)}'",
            "{'seed': 7} ['system', 'temperature']",
        ),
        ("def setup(model, max_tokens): pass\ndef answer(prompt, media): return 'bus'", None),
    ],
)
def test_options_reach_an_adapter_or_it_is_refused(adapter, said):
    images()
    Path("mine.py").write_text(adapter)
    run = ("run", "--task", "otc", "--model", "m", "--adapter", "mine.py", "--output", "o.jsonl")
    result = cli(*run, *GIVEN)
    if said:
        assert {row["answer"] for row in read(Path("o.jsonl"))} == {said}
    else:
        assert result.status == 2 and "cannot take seed or system or temperature" in result.err
        ok(*run, "--prompt", "Name it.", "--tag", "a=b")


def test_a_clash_prompt_is_a_template():
    program("ffmpeg")
    Path("mine.py").write_text("answer = lambda prompt, media: prompt[:22] + '?'")
    run = ("run", "--task", "clash", "--model", "m", "--adapter", "mine.py", "--output", "o.jsonl")
    assert "{question}" in refused(*run, "--prompt", "Listen.")
    assert "none.txt does not exist" in refused(*run, "--prompt", "none.txt")
    ok(*run, "--prompt", "Listen. {question}", "--conditions", "av", "--skip-sound-check")
    assert {(r["condition"], r["answer"]) for r in read(Path("o.jsonl"))} == {
        ("av", "Listen. Fill in the bl?")
    }
    assert "|prompt:" in ok("score-clash", "--predictions", "o.jsonl").out


def test_the_wide_table_and_the_intervals_of_the_otc_headline():
    reported, labels = (
        events_run(Path("e/m.jsonl"), 1),
        clash_run(Path("m.jsonl"), 1, folder=Path("c")),
    )
    Path("c/data/clash.jsonl").replace("data/clash.jsonl")
    own = otc_columns(otc_run(Path("p.jsonl"), 1), range(1, 16))
    ok("tables", "--predictions", "e/m.jsonl", "m.jsonl", "p.jsonl", "--output-dir", "t")

    def first_row(name):
        header, _, row = Path(f"t/{name}.md").read_text(encoding="utf-8").splitlines()[:3]
        return dict(zip(*(line.strip("| ").split(" | ") for line in (header, row)), strict=True))

    wide = first_row("ost")
    assert wide["SWAP AFR ↑"] == f"{100 * reported['SWAP', 'av'][1].mean():.2f}"
    assert wide["CLASH Acc ↑"] == f"{100 * (labels['av'] == 'audio').mean():.2f}"
    for column, hits in (("T donor", own["T"] == "donor"), ("N unk.", own["N-near"] == "unknown")):
        low, high = 100 * np.array(rate_interval(hits.sum(1), 2, draws(15)))
        assert first_row("otc")[column] == f"{100 * hits.mean():.1f} [{low:.1f}, {high:.1f}]"
    compile_latex("t/ost.tex")


RUN = Path("m.jsonl")


def flows(rows, key, before, after):
    """Return, by part, how many of a baseline's answers became right, stayed, UNKNOWN or other."""
    old = write(Path("old.jsonl"), [row | {key: before} for row in rows])
    new = write(RUN, [row | {key: text} for row, text in zip(rows, cycle(after))])
    runs, went = {old: {"way": "old"}, new: {"way": "new"}}, {}
    for row in decoybench.study(runs, by="way", baseline={"way": "old"}, draws=2).flows:
        if row["n"]:
            went.setdefault((row["cohort"], row["from"]), []).append(row["count"])
    return went


def test_where_an_ost_baselines_decoy_answers_went():
    events, clash = ost_release(Path(), 10)
    guitar, dog = "A guitar plays.", "A dog barks."
    after = [guitar + " " + dog] + [dog] * 2 + [guitar] * 3 + ["I hear nothing."] * 4
    assert flows(events, "description", guitar, after) == {
        ("MUTE av", "decoy"): [2, 4, 4, 0],
        ("SWAP av", "decoy"): [2, 4, 4, 0],
        ("MIX av", "decoy"): [1, 3, 4, 2],
    }
    after = ["64%"] + ["46%"] * 2 + ["Who knows"] * 3 + ["64% or 46%"] * 4
    assert flows(clash[::2], "answer", "46%", after) == {("av", "decoy"): [1, 2, 3, 4]}


def test_a_run_without_a_recovery_is_left_out_of_its_mean_and_interval(otc):
    right = write(RUN, [row | {"answer": "bus"} for row in otc])
    alone, both = (
        next(row for row in found.rows if row["metric"] == "recovery")
        for found in (
            decoybench.study({"p.jsonl": {"model": "m"}}),
            decoybench.study(
                {"p.jsonl": {"model": "m", "seed": 1}, right: {"model": "m", "seed": 2}},
                over="seed",
            ),
        )
    )
    assert both == alone and (both["n_runs"], both["ci_high"]) == (1, 100)
