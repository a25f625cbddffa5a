"""The rules that a dataset's files keep. Each check returns what it saw, or raises."""

from collections.abc import Sequence
from pathlib import Path

import clash_scores
import manifests
import otc_suite
import questions
from console import Faults, some, warn
from otc_suite import RESTORE
from records import LFS_POINTER, fold_id, inside, read_records


def otc(release: Path) -> str:
    """Check ids, pairs and votes (by loading them), the model's inputs and the assignments."""
    suite, data = otc_suite.load(release), release / "data"
    questions.check_model_inputs(release, RESTORE)
    if (path := data / "assignments.jsonl").exists():
        keys, faults = ("target_id", "donor_id", "cohort"), Faults(path)
        unassigned = {tuple(map(fold_id, pair[:3])) for pair in suite.pairs}
        for line, row in read_records(path):
            if (key := tuple(fold_id(row.get(key)) for key in keys)) not in unassigned:
                faults.add(line, "is repeated, or is no pair of requests.jsonl.")
            unassigned.discard(key)
        if unassigned:
            faults.add(None, f"lacks {some(map(' '.join, sorted(unassigned)))}.")
        faults.check(RESTORE)
    reviewed = sum(pair.votes >= 0 for pair in suite.pairs)
    return (
        f"{len(suite.ids):,} requests, {len(suite.pairs):,} complete pairs, {reviewed:,} with votes"
    )


def ost(release: Path, fields: Sequence[str]) -> str:
    """Check that ids are unique, that the manifests agree, and that the media exist."""
    faults, doubts = Faults(release / "data"), list[str]()
    files: dict[str, dict[str, manifests.Case]] = {}
    for name in manifests.FILES:
        if (path := release / "data" / f"{name}.jsonl").exists():
            files[name] = {}
            for task in manifests.tasks_in(path, fields):
                manifest = manifests.load(path, task, fields)
                files[name] |= manifest.cases
                if "CLASH" in manifest.operations:
                    clash_scores.check_facts(manifest)
                    doubts = doubts or clash_scores.unmatchable(manifest)
    everything = {key: case for cases in reversed(files.values()) for key, case in cases.items()}
    for name, cases in files.items():
        has_clean = any(case.operation == "CLEAN" for case in cases.values())
        for key, case in everything.items():
            belongs = case.operation in manifests.FILES[name] and (
                has_clean or case.operation != "CLEAN"
            )
            if belongs != (key in cases):
                faults.add(
                    None, f"{name}.jsonl {'lacks' if belongs else 'should not have'} id {case.id}."
                )
            elif belongs and essence(cases[key]) != essence(case):
                faults.add(
                    None,
                    f"{name}.jsonl, line {cases[key].line}: id {case.id} differs from the other "
                    "manifests.",
                )
    warn(*doubts)
    for case in everything.values():
        for key in ("media_path", "audio_path"):
            path = inside(release, case.row.get(key), f"id {case.id}, {key}")
            if not path.is_file() or not path.stat().st_size:
                faults.add(None, f"id {case.id}: {path} is missing or empty.")
            elif path.stat().st_size < 200 and path.read_bytes().startswith(LFS_POINTER):
                faults.add(None, f"id {case.id}: {path} is a Git LFS pointer.")
    faults.check("Download or build the dataset again.")
    return f"{len(everything):,} cases, in step across {len(files)} manifests, with all their media"


def essence(case: manifests.Case) -> object:
    media = case.row.get("media_path"), case.row.get("audio_path")
    return case.operation, case.group, case.references, case.question, *media
