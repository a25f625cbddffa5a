"""OTC-Bench's later releases: how they ask, and 0.2.0's tables, which subtract T from N."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

from ..base.console import InputError
from ..base.output_files import rows_csv
from ..base.records import Row, read_json, scalar
from ..scoring import bootstrap, claims
from ..scoring.metrics import Metric, Minus, count
from ..scoring.task import Score
from .otc_counts import BY_NAME, pairs_of
from .otc_suite import LEDGER, Pairs

TASK = "otc"
COHORT, CONDITIONS, TOKEN_CAP = "new_500", ("O", "G", "T", "N-near"), 32
MODES = {"format_tolerant": "format_tolerant", "assertion": "head_review"}  # as 0.2.0's files say
PAPER_TABLES = ("rates.csv", "flows.csv", "transitions.csv")
PAPER_DRAWS, PAPER_SEED = 10_000, 20261009
_LABELS = ("target", "donor", "unknown", "other", "ambiguous")
_CHANGES = {  # each change of rates.csv, and its metric
    "N_G": BY_NAME["N_minus_G"],
    "N_T": BY_NAME["N_minus_T"],
    "G_O": Metric("G_minus_O", ("G", "O"), Minus("target")),
    "T_G": Metric("T_minus_G", ("T", "G"), Minus("target")),
    "donor_N_T": BY_NAME["donor_N_minus_T"],
}


def releases_in(folder: Path) -> list[str]:
    """Return the versions of the later releases that a clone of OTC-Bench also holds."""
    found = (
        ["0.2.0"] if (folder / "paper" / "results").is_dir() or (folder / LEDGER).exists() else []
    )
    if (path := folder / "current" / "release.json").exists():
        found.append(scalar(read_json(path).get("version")).partition("-")[0] or "a later one")
    return found


def cohort_of(release: Path, named: str | None) -> str:
    """Return the cohort that the later releases report, or on another suite, its only one."""
    suite = Pairs(release)
    if not named and COHORT not in suite.cohorts and len(suite.cohorts) > 1:
        raise InputError(f"{suite.files[0]} has no cohort {COHORT}. Choose one with --cohort.")
    return named or (COHORT if COHORT in suite.cohorts else suite.cohorts[0])


def wordings(release: Path, only: str | None = None) -> dict[str, str]:
    """Return release 0.3.0's five prompts by name, or `only` one of those or of its ablation."""
    path = release / "current" / "prompts.json"
    listed = read_json(path) if path.exists() else {}
    base, more = listed.get("base"), listed.get("components", {})
    if not (base and isinstance(base, dict) and isinstance(more, dict)) or not all(
        name.replace("_", "").isalnum() and isinstance(text, str)
        for name, text in (base | more).items()
    ):
        raise InputError(
            f"{path} is missing, or has no wordings under `base`. Name a clone of OTC-Bench 0.3.0 "
            "or later with --release."
        )
    if only and only not in base | more:
        raise InputError(
            f"under the protocol, --prompt names a wording of {path}. Choose from "
            f"{', '.join(base | more)}."
        )
    return {name: (base | more)[name].strip() for name in ([only] if only else base)}


def _rates(run: Score, changes: Iterator[tuple[bootstrap.Statistic, bootstrap.Interval]]) -> Row:
    """Return a run's row of rates.csv, taking its five changes in the order of _CHANGES."""

    def delta(name: str) -> Row:
        statistic, (low, high) = next(changes)
        values = {"delta": statistic.estimate, "ci_low": low, "ci_high": high}
        return {f"{name}_{column}_pp": value for column, value in values.items()}

    totals, rates = {name: own.totals for (_, name), own in run.tallies.items()}, {}
    row = _keys(run) | {"n_targets": totals["target_O"][1], "n_pairs": len(run.cases)}
    for c in CONDITIONS:
        rates[c] = _by_target(run, BY_NAME[f"target_{c}"]).estimate
        row |= {f"{c}_target_rate_pp": rates[c], f"{c}_target_count": totals[f"target_{c}"][0]}
    row["strict_O_G_N_T"] = rates["O"] > rates["G"] > rates["N-near"] > rates["T"]
    *of_target, of_donor = _CHANGES
    for name in of_target:
        row |= delta(name)
    for c in ("T", "N-near"):
        row |= {f"{c}_{label}_count": totals[f"{label}_{c}"][0] for label in _LABELS[1:]}
    return row | delta(of_donor)


def _by_target(run: Score, metric: Metric) -> bootstrap.Statistic:
    """Return a metric as the mean of each target's share, rounded as the release does."""
    (tally,) = count([metric], {"": list(run.cases.values())})
    targets = claims.sample(tally).clusters
    parts = math.lcm(*(answers for _, answers in targets))
    clusters = [(parts // answers * hits,) for hits, answers in targets]
    return bootstrap.Statistic(clusters, lambda total: 100 * (total / parts / len(clusters)))


def _keys(run: Score) -> Row:
    return {"model": run.model, "mode": MODES[run.rule]}


def paper_tables(scores: Sequence[Score]) -> dict[str, str]:
    """Return release 0.2.0's three tables by file name, from scores under each of MODES."""
    models = list(dict.fromkeys(score.model for score in scores))
    runs, chosen = sorted(scores, key=lambda score: models.index(score.model)), scores[0].chosen
    flows, transitions = [], []
    for run in runs:
        moves = Counter((own.meaning("T"), own.meaning("N-near")) for own in pairs_of(run))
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
    changes = zip(
        statistics, bootstrap.intervals(statistics, chosen.draws, chosen.seed), strict=True
    )
    tables = [_rates(run, changes) for run in runs], flows, transitions
    texts = (rows_csv(rows).removeprefix("\ufeff") for rows in tables)
    return dict(zip(PAPER_TABLES, texts, strict=True))
