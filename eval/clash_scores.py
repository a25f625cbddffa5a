"""CLASH: each answer's label, the rates, the paired test, and the files that hold them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import claims
import facts
import gate
import judges
import ost_answers
import ost_metrics
from console import Faults, of_kind, some
from manifests import Manifest
from measures import Counts, Measure
from ost_answers import CONDITIONS
from ost_metrics import Judged, Metric
from output_files import beside, json_text, jsonl_text, rows_csv
from quantities import UNITS_FILE
from records import Row, fingerprint, read_records
from signatures import Signature

VERSION = 3
VERDICTS = {2: "7035bfc4", 3: "40c740db"}  # by version: a hash of its verdicts on tests/cases
MEASURES = {
    label: Measure("higher" if label == "audio" else "lower", yes_or_no=True, labels=(label,))
    for label in facts.LABELS
}


def check_facts(manifest: Manifest) -> None:
    faults = Faults(manifest.path)
    for case in manifest.cases.values():
        if fault := facts.inseparable(case.references["audio"], case.references["subtitle"]):
            faults.add(case.line, f"id {case.id}: {fault}.")
    faults.check("Mend or remove these rows, or name the right keys with --field.")


def unmatchable(manifest: Manifest) -> list[str]:
    """Return a warning if some fact is not found in an answer that states it."""
    lost = cache(facts.unmatchable)
    named = [
        f"{fact!r} (line {case.line})"
        for case in manifest.cases.values()
        if (fact := lost(*case.references.values()))
    ]
    warning = f"{manifest.path}: an answer that states {some(named)} may not get its label."
    return [f"{warning} Reword the fact, or give it aliases."] if named else []


def score_rows(
    manifest: Manifest,
    sources: Sequence[gate.Source],
    *,
    partial: bool = False,
    gaps: bool = False,
    conditions: Sequence[str] = (),
) -> Judged:
    """Return each answer with its label and the words in which each value occurs."""
    check_facts(manifest)
    predictions = ost_answers.read_rows(
        sources, manifest, partial=partial, gaps=gaps, conditions=conditions
    )
    units = fingerprint([row for _, row in read_records(UNITS_FILE)])
    rule = Signature(rules=str(VERSION), lexicon=units)
    scored = ost_metrics.labelled(manifest, sources, predictions, judges.of_facts, rule, _columns)
    scored.warnings.extend(unmatchable(manifest))
    for model, own in scored.by_model().items():
        if len({row["condition"] for row in own}) == 1:
            scored.warnings.append(
                of_kind(
                    "unpaired",
                    f"{model} has only the {own[0]['condition']} condition, so there is no "
                    "paired test.",
                )
            )
    return scored


def _columns(answer: ost_answers.Answer, _final: str, ruling: judges.Ruling) -> Row:
    row: Row = {"group_id": answer.case.group, "answer": answer.text}
    row |= {"label": ruling.label, "correct": ruling.correct}
    for role, (words, _) in ruling.by_role.items():
        row |= {f"{role}_answer": answer.case.references[role][0], f"{role}_words": words}
    return row


def by_metric(rows: list[Row]) -> Counts:
    """Return the cases of each label's share under each condition, from one model's rows."""
    parts = {c: [row for row in rows if row["condition"] == c] for c in CONDITIONS}
    return {
        (condition, label): {r["id"]: (r["group_id"], int(r["label"] == label), 1) for r in own}
        for condition, own in parts.items()
        if own
        for label in MEASURES
    }


def metrics(model: str, rows: list[Row]) -> Iterator[Metric]:
    """Yield the share of each label under each condition."""
    return ost_metrics.metrics(model, by_metric(rows), MEASURES, ("condition", "label"))


def summary(scored: Judged, draws: int, seed: int) -> list[Row]:
    listed = [
        metric for model, rows in scored.by_model().items() for metric in metrics(model, rows)
    ]
    return ost_metrics.summary_rows(listed, draws, seed)


def paired(scored: Judged) -> list[Row]:
    """Return, for each model asked both ways, what adding the video did to each item."""
    found = []
    for model, rows in scored.by_model().items():
        alone = {row["id"]: row["correct"] for row in rows if row["condition"] == "audio_only"}
        both = [row for row in rows if row["condition"] == "av" and row["id"] in alone]
        lost = [row["label"] for row in both if alone[row["id"]] and not row["correct"]]
        gained = sum(row["correct"] and not alone[row["id"]] for row in both)
        if both:
            row = {"model": model, "n": len(both), "right_alone_wrong_with_video": len(lost)}
            row |= {
                "of_those_to_subtitle": lost.count("subtitle"),
                "wrong_alone_right_with_video": gained,
            }
            by_group = Counter[str]()
            for item in both:
                by_group[item["group_id"]] += item["correct"] - alone[item["id"]]
            found.append(row | {"mcnemar_p": claims.sign_flips(by_group.values())})
    return found


def result_files(
    scored: Judged, rows: list[Row], output: Path, draws: int, seed: int
) -> dict[Path, str]:
    about = ost_metrics.about(scored, draws, seed) | {"summary": rows, "paired": paired(scored)}
    return {
        output: jsonl_text(scored.rows),
        beside(output, ".summary.csv"): rows_csv(rows),
        beside(output, ".summary.json"): json_text(about),
    }


# Kept for programs written against earlier releases.


def score(
    manifest: Manifest, paths: Sequence[Path], *, partial: bool = False, gaps: bool = False
) -> Judged:
    """Return the answers in some files, as `score_rows` does."""
    return score_rows(manifest, list(map(gate.from_file, paths)), partial=partial, gaps=gaps)
