"""The tables of OTC-Bench's later releases. Both subtract T from N, the reverse of 0.1.0."""

import math
from collections import Counter
from collections.abc import Sequence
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
from output_files import json_text, rows_csv
from records import Row, read_json
from tasks import Choices

COHORT, CONDITIONS = "new_500", ("O", "G", "T", "N-near")
MODES = {"format_tolerant": "format_tolerant", "assertion": "head_review"}  # as 0.2.0's files say
PAPER_TABLES = ("rates.csv", "flows.csv", "transitions.csv")
PAPER_DRAWS, PAPER_SEED = 10_000, 20261009
TOKEN_CAP = 32
_LABELS = ("target", "donor", "unknown", "other", "ambiguous")
_HEADLINE = {  # each column of 0.3.0's headline: its rule and metric
    "O": ("format_tolerant", "target_O"),
    "G": ("format_tolerant", "target_G"),
    "T": ("format_tolerant", "target_T"),
    "N": ("format_tolerant", "target_N-near"),
    "N − T": ("format_tolerant", "N_minus_T"),
    "N − G": ("format_tolerant", "N_minus_G"),
    "N − T, rule A": ("assertion", "N_minus_T"),
}


def cohort_of(suite: otc_suite.Suite, named: str | None) -> str:
    """Return the cohort that the later releases report, or on another suite, its only one."""
    if not named and COHORT not in suite.cohorts and len(suite.cohorts) > 1:
        raise InputError(f"{suite.files[0]} has no cohort {COHORT}. Choose one with --cohort.")
    return named or (COHORT if COHORT in suite.cohorts else suite.cohorts[0])


def wordings(release: Path) -> dict[str, str]:
    """Return the prompts of release 0.3.0 by name, from a clone."""
    path = release / "current" / "prompts.json"
    base = read_json(path).get("base") if path.exists() else None
    if (
        not isinstance(base, dict)
        or not base
        or not all(name.isalnum() and isinstance(text, str) for name, text in base.items())
    ):
        raise InputError(
            f"{path} is missing, or has no wordings under `base`. Name a clone of OTC-Bench 0.3.0 "
            "or later with --release."
        )
    return {name: text.strip() for name, text in base.items()}


def _shares(run: Run, metric: str) -> list[float]:
    """Return each target's share, in the order of their ids: the mean over its answers."""
    clusters = measures.statistic(otc_counts.cases(metric, run.scored).values()).clusters
    return [hits / answers for hits, answers in clusters]


def _rates(runs: Sequence[Run], draws: int, seed: int) -> list[Row]:
    steps = [
        ("target", a, b) for a, b in (("N-near", "G"), ("N-near", "T"), ("G", "O"), ("T", "G"))
    ]
    steps.append(("donor", "N-near", "T"))
    statistics = [_delta(run, *step) for run in runs for step in steps]
    found = iter(zip(statistics, bootstrap.intervals(statistics, draws, seed), strict=True))

    def delta(label: str, first: str, second: str) -> Row:
        statistic, (low, high) = next(found)
        name = f"{'donor_' if label == 'donor' else ''}{first[0]}_{second[0]}"
        return {
            f"{name}_delta_pp": statistic.estimate,
            f"{name}_ci_low_pp": low,
            f"{name}_ci_high_pp": high,
        }

    rows = []
    for run in runs:
        totals, shares = (
            otc_counts.totals(run.scored),
            {c: _shares(run, f"target_{c}") for c in CONDITIONS},
        )
        rates = {c: 100 * (sum(own) / len(own)) for c, own in shares.items()}
        row = _keys(run) | {"n_targets": len(shares["O"]), "n_pairs": len(run.scored)}
        for c in CONDITIONS:
            row |= {f"{c}_target_rate_pp": rates[c], f"{c}_target_count": totals[f"target_{c}"][0]}
        row["strict_O_G_N_T"] = rates["O"] > rates["G"] > rates["N-near"] > rates["T"]
        for step in steps[:-1]:
            row |= delta(*step)
        for c in ("T", "N-near"):
            row |= {f"{c}_{label}_count": totals[f"{label}_{c}"][0] for label in _LABELS[1:]}
        rows.append(row | delta(*steps[-1]))
    return rows


def _delta(run: Run, label: str, first: str, second: str) -> bootstrap.Statistic:
    """Return the mean over targets of one share minus another, rounded as the release does."""
    parts = math.lcm(*Counter(pair.target_id for pair, _ in run.scored).values())
    both = zip(_shares(run, f"{label}_{first}"), _shares(run, f"{label}_{second}"), strict=True)
    clusters = [(round(parts * (a - b)),) for a, b in both]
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
            transitions.append(
                _keys(run) | {"T": t, "N": near, "count": moves[t, near], "T_total": total}
            )
    tables = zip(PAPER_TABLES, (_rates(runs, draws, seed), flows, transitions), strict=True)
    named = [run._replace(protocol="0.2.0") for run in study.otc]
    return {name: rows_csv(rows).removeprefix("\ufeff") for name, rows in tables}, study._replace(
        otc=named
    )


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
    for folder in folders:
        found: dict[tuple[str, str], Row] = {}
        for rule in MODES:
            grid = grids.load(_runs_in(folder, prompts), ["model"], ["prompt"], {}, rule, chosen)
            own = contrasts.of_grid(grid, chosen.draws, chosen.seed).means
            found |= {(rule, row["metric"]): row for row in own}
            means += [{"model": row["model"], "scoring": rule} | row for row in own]
            about, warnings = about + grid.about, warnings + grid.warnings
        form = "{mean:.1f} ± {sample_sd:.1f}" if len(prompts) > 1 else "{mean:.1f}"
        cells = (headlines.minus(form.format_map(found[key])) for key in _HEADLINE.values())
        rows.append([own[0]["model"], *cells])
    caption = (
        f"{suite.name}, protocol 0.3.0, cohort {cohort}: target rate in %, mean ± SD over "
        f"{len(prompts)} wordings, which is no confidence interval. Under rule W unless marked."
    )
    table = headlines.Table(caption, ["Model", *_HEADLINE], rows, 1)
    files = {
        "headline.md": headlines.markdown(table),
        "headline.tex": headlines.latex(table),
        "study.csv": rows_csv(means),
        "signatures.json": json_text({"draws": chosen.draws, "seed": chosen.seed, "scores": about}),
    }
    return files, table, list(dict.fromkeys(warnings))
