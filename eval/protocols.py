"""The tables of OTC-Bench's later releases. Both subtract T from N, the reverse of 0.1.0."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from pathlib import Path

import bootstrap
import contrasts
import gate
import grids
import headlines
import measures
import otc_counts
import otc_suite
import studies
from console import InputError
from otc_runs import Run
from otc_suite import TOKEN_CAP as TOKEN_CAP
from otc_suite import cohort_of as cohort_of
from otc_suite import wordings as wordings
from output_files import json_text, rows_csv
from records import Row
from signatures import Signature
from tasks import Choices

COHORT, CONDITIONS = otc_suite.LATER_COHORT, otc_suite.LATER_CONDITIONS
MODES = {"format_tolerant": "format_tolerant", "assertion": "head_review"}  # as 0.2.0's files say
PAPER_TABLES = ("rates.csv", "flows.csv", "transitions.csv")
PAPER_DRAWS, PAPER_SEED = 10_000, 20261009
_LABELS = ("target", "donor", "unknown", "other", "ambiguous")
_CHANGES = {  # each change of rates.csv, and its metric
    "N_G": "N_minus_G",
    "N_T": "N_minus_T",
    "G_O": "G_minus_O",
    "T_G": "T_minus_G",
    "donor_N_T": "donor_N_minus_T",
}
_HEADLINE = {  # each column of 0.3.0's headline: its rule and metric
    "O": ("format_tolerant", "target_O"),
    "G": ("format_tolerant", "target_G"),
    "T": ("format_tolerant", "target_T"),
    "N": ("format_tolerant", "target_N-near"),
    "N − T": ("format_tolerant", "N_minus_T"),
    "N − G": ("format_tolerant", "N_minus_G"),
    "N − T, rule A": ("assertion", "N_minus_T"),
}


def _rates(run: Run, changes: Iterator[tuple[bootstrap.Statistic, bootstrap.Interval]]) -> Row:
    """Return a run's row of rates.csv, taking its five changes in the order of _CHANGES."""

    def delta(name: str) -> Row:
        statistic, (low, high) = next(changes)
        values = {"delta": statistic.estimate, "ci_low": low, "ci_high": high}
        return {f"{name}_{column}_pp": value for column, value in values.items()}

    totals, rates = otc_counts.totals(run.scored), {}
    row = _keys(run) | {"n_targets": totals["target_O"][1], "n_pairs": len(run.scored)}
    for c in CONDITIONS:
        rates[c] = _by_target(run, f"target_{c}").estimate
        row |= {f"{c}_target_rate_pp": rates[c], f"{c}_target_count": totals[f"target_{c}"][0]}
    row["strict_O_G_N_T"] = rates["O"] > rates["G"] > rates["N-near"] > rates["T"]
    *of_target, of_donor = _CHANGES
    for name in of_target:
        row |= delta(name)
    for c in ("T", "N-near"):
        row |= {f"{c}_{label}_count": totals[f"{label}_{c}"][0] for label in _LABELS[1:]}
    return row | delta(of_donor)


def _by_target(run: Run, metric: str) -> bootstrap.Statistic:
    """Return a metric as the mean of each target's share, rounded as the release does."""
    targets = measures.statistic(otc_counts.cases(metric, run.scored).values()).clusters
    parts = math.lcm(*(answers for _, answers in targets))
    clusters = [(parts // answers * hits,) for hits, answers in targets]
    return bootstrap.Statistic(clusters, lambda total: 100 * (total / parts / len(clusters)))


def _keys(run: Run) -> Row:
    return {"model": run.model, "mode": MODES[run.scoring]}


def paper_tables(
    paths: Sequence[Path], chosen: Choices, draws: int = PAPER_DRAWS, seed: int = PAPER_SEED
) -> tuple[dict[str, str], studies.Study]:
    """Return release 0.2.0's three tables by file name, and the study of their runs."""
    paths = studies.runs_by_task(paths, chosen).get("otc", [])
    if not paths:
        raise InputError("--protocol is for OTC runs, and there is none. Drop it.")
    cohort = cohort_of(otc_suite.load(studies.folder_of("otc", chosen, paths[0])), chosen.cohort)
    study = studies.score(paths, list(MODES), chosen._replace(cohort=cohort, conditions=CONDITIONS))
    models = list(dict.fromkeys(run.model for run in study.otc))
    runs = sorted(study.otc, key=lambda run: models.index(run.model))
    flows, transitions = [], []
    for run in runs:
        label = otc_counts.LABEL
        moves = Counter(
            (label[on_target], label[nearby]) for _, (_, _, on_target, nearby, _) in run.scored
        )
        flows.append(row := _keys(run))
        for name in ("target", "donor"):
            gain = sum(n for (t, near), n in moves.items() if near == name != t)
            loss = sum(n for (t, near), n in moves.items() if t == name != near)
            row |= {f"{name}_gain": gain, f"{name}_loss": loss, f"{name}_net": gain - loss}
        for t, near in product(_LABELS, _LABELS):
            total = sum(moves[t, other] for other in _LABELS)
            move = {"T": t, "N": near, "count": moves[t, near], "T_total": total}
            share = 100 * moves[t, near] / total if total else None
            transitions.append(_keys(run) | move | {"row_percentage": share})
    statistics = [_by_target(run, metric) for run in runs for metric in _CHANGES.values()]
    changes = zip(statistics, bootstrap.intervals(statistics, draws, seed), strict=True)
    tables = [_rates(run, changes) for run in runs], flows, transitions
    texts = (rows_csv(rows).removeprefix("\ufeff") for rows in tables)
    named = study._replace(otc=[run._replace(protocol="0.2.0") for run in study.otc])
    return dict(zip(PAPER_TABLES, texts, strict=True)), named


def _runs_in(folder: Path, prompts: dict[str, str]) -> dict[Path, dict[str, str]]:
    """Return the run of each wording in a folder, refusing one that was asked otherwise."""
    runs = {
        folder / f"{name}.jsonl": {"model": folder.absolute().name, "prompt": name}
        for name in prompts
    }
    for path, factors in runs.items():
        if not path.is_file():
            raise InputError(
                f"{path} does not exist. Name a folder that `run --protocol 0.3.0` has filled."
            )
        settings = gate.from_file(path).settings
        if "model" in settings and settings.get("prompt") != prompts[factors["prompt"]]:
            raise InputError(
                f"{path} was not asked in the wording {factors['prompt']}. Run it again."
            )
        factors["model"] = settings.get("name", factors["model"])
    return runs


def _departures(paths: Iterable[Path], signatures: Iterable[str]) -> list[str]:
    """Return how some runs were asked or scored otherwise than upstream's."""
    found = set()
    for settings in (gate.from_file(path).settings for path in paths):
        decoding = settings.get("decoding") or {}
        cap = decoding.get("max_tokens") or decoding.get("max_completion_tokens") or TOKEN_CAP
        found |= {"a system prompt"} if "system" in settings else set()
        found |= (
            {"a temperature"} if decoding.get("temperature") or decoding.get("do_sample") else set()
        )
        found |= {"another token cap"} if cap != TOKEN_CAP else set()
    for signed in map(Signature.parse, signatures):
        found |= {"missing answers"} if signed.partial else set()
        found |= {"--final-answer"} if signed.final_answer else set()
    return sorted(found)


def headline(
    folders: Sequence[Path], chosen: Choices
) -> tuple[dict[str, str], headlines.Table, list[str]]:
    """Return the files of release 0.3.0's headline for some models, its table, and any warnings."""
    if not folders:
        raise InputError("name each model's folder of runs with --predictions.")
    release = studies.folder_of("otc", chosen)
    prompts, suite = wordings(release), otc_suite.load(release)
    cohort = cohort_of(suite, chosen.cohort)
    chosen = chosen._replace(cohort=cohort, conditions=CONDITIONS)
    rows, means, about, warnings = [], list[Row](), list[Row](), list[str]()
    marked = []
    for folder in folders:
        found: dict[tuple[str, str], Row] = {}
        runs, signatures = _runs_in(folder, prompts), list[str]()
        for rule in MODES:
            grid = grids.load(runs, ["model"], ["prompt"], {}, rule, chosen)
            own = contrasts.of_grid(grid, chosen.draws, chosen.seed).means
            found |= {(rule, row["metric"]): row for row in own}
            means += [{"model": row["model"], "scoring": rule} | row for row in own]
            signatures += [score["signature"] for score in grid.about]
            about, warnings = about + grid.about, warnings + grid.warnings
        form = "{mean:.1f} ± {sample_sd:.1f}" if len(prompts) > 1 else "{mean:.1f}"
        cells = (headlines.minus(form.format_map(found[key])) for key in _HEADLINE.values())
        model, departures = own[0]["model"], ", ".join(_departures(runs, signatures))
        rows.append([f"{model} *" if departures else model, *cells])
        if departures:
            marked.append(f"{model} does not compare with upstream's rows: it has {departures}.")
    caption = (
        f"{suite.name}, protocol 0.3.0, cohort {cohort}: target rate in %, mean ± SD over "
        f"{len(prompts)} wordings, which is no confidence interval. Under format_tolerant, "
        "but for the last column, which is under assertion (rule A)."
    ) + "".join(f" * {text}" for text in marked)
    table = headlines.Table(caption, ["Model", *_HEADLINE], rows, 1)
    files = {
        "headline.md": headlines.markdown(table),
        "headline.tex": headlines.latex(table),
        "study.csv": rows_csv(means),
        "signatures.json": json_text({"draws": chosen.draws, "seed": chosen.seed, "scores": about}),
    }
    return files, table, list(dict.fromkeys(warnings + marked))
