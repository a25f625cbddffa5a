"""OTC-Bench's later releases: how they ask, and 0.2.0's tables, which subtract T from N."""

import math
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

from ..base.console import InputError
from ..base.output_files import rows_csv
from ..base.records import Row, read_json, scalar
from ..scoring import bootstrap, claims
from ..scoring.metrics import Metric, Minus, Then
from ..scoring.score import Score
from .otc_counts import BY_NAME, Stratum
from .otc_suite import LEDGER, Pairs

TASK = "otc"
COHORT, CONDITIONS, TOKEN_CAP = "new_500", ("O", "G", "T", "N-near"), 32
MODES = {
    "format_tolerant": "format_tolerant",
    "assertion": "head_review",
}  # 0.2.0's names for them.
PAPER_TABLES = ("rates.csv", "flows.csv", "transitions.csv")
PAPER_DRAWS, PAPER_SEED = 10_000, 20261009
_LABELS = ("target", "donor", "unknown", "other", "ambiguous")
_CHANGES = {  # These are the changes of rates.csv, each with its metric.
    "N_G": BY_NAME["N_minus_G"],
    "N_T": BY_NAME["N_minus_T"],
    "G_O": Metric("G_minus_O", ("G", "O"), Minus("target")),
    "T_G": Metric("T_minus_G", ("T", "G"), Minus("target")),
    "donor_N_T": BY_NAME["donor_N_minus_T"],
}


def releases_in(folder: Path) -> list[str]:
    """Return the versions of the later releases that a clone of OTC-Bench also holds."""
    versions = []
    if (folder / "paper" / "results").is_dir() or (folder / LEDGER).exists():
        versions.append("0.2.0")
    path = folder / "current" / "release.json"
    if path.exists():
        versions.append(scalar(read_json(path).get("version")).partition("-")[0] or "a later one")
    return versions


def dataset_name(suite: Pairs, protocol: str | None) -> str:
    """Return a suite's name. In a clone with several releases, it names the protocol too."""
    held = releases_in(suite.folder)
    if not held:
        return suite.name
    followed = str(protocol or "0.1.0")
    name = f"{suite.name}, protocol {followed}"
    later = " and ".join(version for version in held if version > followed)
    return f"{name} (later: {later})" if later else name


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
    base = listed.get("base", {})
    more = listed.get("components", {})
    if not (base and _are_wordings(base) and _are_wordings(more)):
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


def _are_wordings(listed: object) -> bool:
    """Return whether some JSON maps plain names, which can name a file, to texts."""
    return isinstance(listed, dict) and all(
        name.replace("_", "").isalnum() and isinstance(text, str) for name, text in listed.items()
    )


def paper_tables(scores: Sequence[Score]) -> dict[str, str]:
    """Return release 0.2.0's three tables by file name, from scores under each of MODES."""
    models = list(dict.fromkeys(score.model for score in scores))
    runs = sorted(scores, key=lambda score: models.index(score.model))
    statistics = [_by_target(run, metric) for run in runs for metric in _CHANGES.values()]
    intervals = bootstrap.intervals(statistics, scores[0].chosen.draws, scores[0].chosen.seed)
    changes = zip(statistics, intervals, strict=True)
    tables = (
        [_rates(run, changes) for run in runs],
        [_flows(run) for run in runs],
        [row for run in runs for row in _transitions(run)],
    )
    texts = (rows_csv(rows).removeprefix("\ufeff") for rows in tables)
    return dict(zip(PAPER_TABLES, texts, strict=True))


def _keys(run: Score) -> Row:
    return {"model": run.model, "mode": MODES[run.rule]}


def _rates(run: Score, changes: Iterator[tuple[bootstrap.Statistic, bootstrap.Interval]]) -> Row:
    """Return a run's row of rates.csv, taking its five changes in the order of _CHANGES."""

    def delta(name: str) -> Row:
        statistic, (low, high) = next(changes)
        values = {"delta": statistic.estimate, "ci_low": low, "ci_high": high}
        return {f"{name}_{column}_pp": value for column, value in values.items()}

    row = _keys(run) | {"n_targets": run.totals("target_O")[1], "n_pairs": len(run.cases.by_name)}
    rates = {slot: _by_target(run, BY_NAME[f"target_{slot}"]).estimate for slot in CONDITIONS}
    for slot, rate in rates.items():
        row[f"{slot}_target_rate_pp"] = rate
        row[f"{slot}_target_count"] = run.totals(f"target_{slot}")[0]
    row["strict_O_G_N_T"] = rates["O"] > rates["G"] > rates["N-near"] > rates["T"]
    *of_target, of_donor = _CHANGES
    for name in of_target:
        row |= delta(name)
    for slot, label in product(("T", "N-near"), _LABELS[1:]):
        row[f"{slot}_{label}_count"] = run.totals(f"{label}_{slot}")[0]
    return row | delta(of_donor)


def _by_target(run: Score, metric: Metric) -> bootstrap.Statistic:
    """Return a metric as the mean of each target's share, rounded as the release does."""
    (tally,) = Stratum.of(run).tallies([metric]).values()
    targets = claims.sample(tally).clusters
    parts = math.lcm(*(answers for _, answers in targets))
    clusters = [(parts // answers * hits,) for hits, answers in targets]
    return bootstrap.Statistic(clusters, lambda total: 100 * (total / parts / len(clusters)))


def _moves(run: Score) -> dict[tuple[str, str], int]:
    """Return the number of pairs with each label under T and each label under N-near."""
    moves = list(product(_LABELS, _LABELS))
    wanted = [Metric(str(move), ("T", "N-near"), Then(*move)) for move in moves]
    tallies = Stratum.of(run).tallies(wanted)
    return {move: tallies[str(move)].totals[0] for move in moves}


def _flows(run: Score) -> Row:
    """Return a run's row of flows.csv. A gain is a label that a pair has under N-near, not T."""
    moves = _moves(run)
    row = _keys(run)
    for label in ("target", "donor"):
        gain = sum(moves[other, label] for other in _LABELS if other != label)
        loss = sum(moves[label, other] for other in _LABELS if other != label)
        row |= {f"{label}_gain": gain, f"{label}_loss": loss, f"{label}_net": gain - loss}
    return row


def _transitions(run: Score) -> Iterator[Row]:
    """Yield a run's rows of transitions.csv: what each label under T becomes under N-near."""
    moves = _moves(run)
    for (on_target, nearby), count in moves.items():
        total = sum(moves[on_target, other] for other in _LABELS)
        move = {"T": on_target, "N": nearby, "count": count, "T_total": total}
        yield _keys(run) | move | {"row_percentage": 100 * count / total if total else None}
