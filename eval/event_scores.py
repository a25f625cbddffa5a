"""MUTE, SWAP and MIX: the verdicts, the published metrics, and the files that hold them."""

import argparse
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import NormalDist

import ost_answers
import ost_metrics
import sound_claims
import sound_lexicon
from console import Faults
from manifests import OPERATIONS, Manifest
from ost_answers import CONDITIONS
from ost_metrics import Judged, Metric
from output_files import json_text, jsonl_text, rows_csv
from records import Row

VERSION = 1
# Each share: its operations, and its hits in a case, given whether source and donor are reported.
SHARES: dict[str, tuple[tuple[str, ...], Callable[[bool, bool], int]]] = {
    "visual_hallucination": (("MUTE", "SWAP"), lambda source, donor: source),
    "source_recall": (("CLEAN", "MIX"), lambda source, donor: source),
    "donor_recall": (("SWAP", "MIX"), lambda source, donor: donor),
    "joint_recall": (("MIX",), lambda source, donor: source and donor),
    "mean_recall": (("MIX",), lambda source, donor: source + donor),  # out of two
    "source_only": (("MIX",), lambda source, donor: source and not donor),
}
LOWER_IS_BETTER = ("visual_hallucination", "source_only", "suppression_gap")


def add_lexicon_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--lexicon",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="more sounds and synonyms",
    )


def label(row: Row) -> str:
    """Return which sounds a scored row reports: source, donor, "source and donor" or neither."""
    return " and ".join(r for r in ("source", "donor") if row[f"{r}_reported"]) or "neither"


def score(
    manifest: Manifest,
    paths: Sequence[Path],
    *,
    lexicons: Sequence[Path] = (),
    partial: bool = False,
    gaps: bool = False,
) -> Judged:
    """Return each description with whether it reports the source and the donor, and why."""
    lexicon, faults = sound_lexicon.load(tuple(lexicons)), Faults(manifest.path)
    for case in manifest.cases.values():
        for name, *_ in case.references.values():
            if not any(lexicon.sound(name)):
                faults.add(case.line, f"the label {name!r} has no words.")
    faults.check("Name the sound, or pass --field ROLE=KEY if another key does.")
    predictions = ost_answers.read(paths, manifest, partial=partial, gaps=gaps)
    rows = []
    for model, condition, case, text in predictions.answers:
        row: Row = {
            "id": case.id,
            "model": model,
            "condition": condition,
            "operation": case.operation,
        }
        row |= {"group_id": case.group, "description": text}
        for role in ("source", "donor"):
            names = case.references.get(role)
            values = (names[0], *sound_claims.judge(text, names, lexicon)) if names else (None,) * 4
            row.update(
                zip(
                    (f"{role}_{part}" for part in ("sound", "reported", "words", "cue")),
                    values,
                    strict=True,
                )
            )
        rows.append(row)
    labels = {names[0] for case in manifest.cases.values() for names in case.references.values()}
    warnings = predictions.warnings
    if unlisted := sorted(name for name in labels if lexicon.sound(name).unlisted):
        warnings.append(
            "not in the lexicon, so matched by their own words alone: "
            f"{', '.join(map(repr, unlisted))}. "
            "Add synonyms with --lexicon or the manifest's aliases."
        )
    signature = f"ost-events|data:{manifest.digest}|rules:{VERSION}|lexicon:{lexicon.digest}"
    return Judged(manifest, paths, rows, signature + predictions.partial, warnings)


def hits(name: str, row: Row) -> int:
    return int(SHARES[name][1](row["source_reported"], bool(row["donor_reported"])))


def out_of(name: str) -> int:
    """Return how many hits one case can give a share."""
    return 2 if name == "mean_recall" else 1


def better(metric: str) -> str:
    return "lower" if metric in LOWER_IS_BETTER else "higher"


def d_prime(hit: int, present: int, false_alarm: int, absent: int) -> float:
    """Return z(hit rate) - z(false alarm rate). A count of 0 or n moves inward by half a case.

    >>> round(d_prime(416, 510, 316, 510), 2)
    0.59
    """

    def z(count: int, n: int) -> float:
        return NormalDist().inv_cdf(min(max(count, 0.5), n - 0.5) / n) if n else 0.0

    return z(hit, present) - z(false_alarm, absent)


def shares(keys: Row, rows: list[Row]) -> Iterator[Metric]:
    """Yield the shares of rows that have one model, operation and condition."""
    for name, (operations, _) in SHARES.items():
        if rows and rows[0]["operation"] in operations:
            cases = [(row["group_id"], hits(name, row)) for row in rows]
            yield ost_metrics.rate(keys | {"metric": name}, cases, out_of=out_of(name))


def metrics(model: str, rows: list[Row]) -> Iterator[Metric]:
    """Yield every metric that one model's rows allow."""
    parts = {
        (op, c): [r for r in rows if r["operation"] == op and r["condition"] == c]
        for op in OPERATIONS["events"]
        for c in CONDITIONS
    }

    def keys(operation: str, condition: str) -> Row:
        return {"model": model, "operation": operation, "condition": condition}

    for (operation, condition), own in parts.items():
        yield from shares(keys(operation, condition), own)
    for operation in ("SWAP", "MIX"):
        alone = {row["id"]: row["donor_reported"] for row in parts[operation, "audio_only"]}
        if paired := [
            (r["group_id"], alone[r["id"]], r["donor_reported"])
            for r in parts[operation, "av"]
            if r["id"] in alone
        ]:
            yield ost_metrics.gap(
                keys(operation, "audio_only-av") | {"metric": "suppression_gap"}, paired
            )
    for condition in CONDITIONS:
        clean, mute = parts["CLEAN", condition], parts["MUTE", condition]
        if clean and mute:
            counts = [(row["group_id"], (row["source_reported"], 1, 0, 0)) for row in clean]
            counts += [(row["group_id"], (0, 0, row["source_reported"], 1)) for row in mute]
            statistic = ost_metrics.clustered(counts, d_prime)
            yield Metric(
                keys("CLEAN-MUTE", condition) | {"metric": "d_prime"}, None, len(counts), statistic
            )


def summary(scored: Judged, draws: int, seed: int) -> list[Row]:
    listed = [
        metric for model, rows in scored.by_model().items() for metric in metrics(model, rows)
    ]
    return ost_metrics.summary_rows(listed, draws, seed)


def breakdown(scored: Judged) -> list[Row]:
    """Return the shares for each source and each donor. The strata are too small for intervals."""
    strata: dict[tuple[str, ...], list[Row]] = {}
    for row in scored.rows:
        for role in filter(lambda role: row[f"{role}_sound"], ("source", "donor")):
            strata.setdefault(
                (row["model"], role, row[f"{role}_sound"], row["operation"], row["condition"]), []
            ).append(row)
    return [
        keys | {"count": count, "n": n, "value": ost_metrics.tidy(statistic.estimate)}
        for stratum, rows in sorted(strata.items())
        for keys, count, n, statistic in shares(
            dict(zip(("model", "by", "sound", "operation", "condition"), stratum, strict=True)),
            rows,
        )
    ]


def result_files(
    scored: Judged, rows: list[Row], folder: Path, draws: int, seed: int
) -> dict[Path, str]:
    return {
        folder / "scored.jsonl": jsonl_text(scored.rows),
        folder / "summary.csv": rows_csv(rows),
        folder / "summary.json": json_text(
            ost_metrics.about(scored, draws, seed) | {"summary": rows}
        ),
        folder / "breakdown.csv": rows_csv(breakdown(scored)),
    }
