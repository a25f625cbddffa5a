"""CLASH: each answer's label, the rates, the paired test, and the files that hold them."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import bootstrap
import facts
import ost_answers
import ost_metrics
from console import Faults
from manifests import Manifest
from ost_answers import CONDITIONS
from ost_metrics import Judged, Metric
from output_files import beside, json_text, jsonl_text, rows_csv
from quantities import UNITS_FILE
from records import Row, fingerprint, read_records

VERSION = 1


def check_facts(manifest: Manifest) -> None:
    faults = Faults(manifest.path)
    for case in manifest.cases.values():
        if fault := facts.inseparable(case.references["audio"], case.references["subtitle"]):
            faults.add(case.line, f"id {case.id}: {fault}.")
    faults.check("Mend or remove these rows, or name the right keys with --field.")


def score(
    manifest: Manifest, paths: Sequence[Path], *, partial: bool = False, gaps: bool = False
) -> Judged:
    """Return each answer with its label and the words in which each value occurs."""
    check_facts(manifest)
    predictions, rows = ost_answers.read(paths, manifest, partial=partial, gaps=gaps), []
    for model, condition, case, text in predictions.answers:
        audio, subtitle = case.references["audio"], case.references["subtitle"]
        verdict = facts.judge(text, audio, subtitle)
        rows.append(
            {"id": case.id, "model": model, "condition": condition, "group_id": case.group}
            | {"answer": text, "label": verdict.label, "correct": verdict.label == "audio"}
            | {"audio_answer": audio[0], "audio_words": verdict.audio}
            | {"subtitle_answer": subtitle[0], "subtitle_words": verdict.subtitle}
        )
    units = fingerprint([row for _, row in read_records(UNITS_FILE)])
    signature = (
        f"ost-clash|data:{manifest.digest}|rules:{VERSION}|lexicon:{units}{predictions.partial}"
    )
    scored = Judged(manifest, paths, rows, signature, predictions.warnings)
    for model, own in scored.by_model().items():
        if len({row["condition"] for row in own}) == 1:
            scored.warnings.append(
                f"{model} has only the {own[0]['condition']} condition, so there is no paired test."
            )
    return scored


def metrics(model: str, rows: list[Row]) -> Iterator[Metric]:
    """Yield the share of each label under each condition."""
    for condition in CONDITIONS:
        own = [row for row in rows if row["condition"] == condition]
        for label in facts.LABELS if own else ():
            keys = {"model": model, "condition": condition, "label": label}
            yield ost_metrics.rate(
                keys, [(row["group_id"], int(row["label"] == label)) for row in own]
            )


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
            found.append(
                {"model": model, "n": len(both), "right_alone_wrong_with_video": len(lost)}
                | {
                    "of_those_to_subtitle": lost.count("subtitle"),
                    "wrong_alone_right_with_video": gained,
                }
                | {"mcnemar_p": bootstrap.mcnemar(gained, len(lost))}
            )
    return found


def result_files(
    scored: Judged, rows: list[Row], output: Path, draws: int, seed: int
) -> dict[Path, str]:
    about = ost_metrics.about(scored, draws, seed)
    return {
        output: jsonl_text(scored.rows),
        beside(output, ".summary.csv"): rows_csv(rows),
        beside(output, ".summary.json"): json_text(
            about | {"summary": rows, "paired": paired(scored)}
        ),
    }
