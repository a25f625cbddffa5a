"""OST predictions: read, checked against the manifest, and sorted by model, condition and id."""

import argparse
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import answers
import manifest_keys
import manifests
import releases
from console import Faults, InputError, excerpt, some
from manifests import Case, Manifest
from output_files import add_force_option
from records import Row, fold_id, fold_key, read_records, scalar

CONDITIONS = ("av", "audio_only")
TEXT_KEYS = {"events": "description", "clash": "answer"}
GROUND_TRUTH = frozenset(
    "audio_answer subtitle_answer source_sound donor_sound label gold gold_answer ground_truth gt "
    "reference references correct_answer expected expected_answer target".split()
)


class Answer(NamedTuple):
    model: str
    condition: str
    case: Case
    text: str


class Predictions(NamedTuple):
    answers: list[Answer]
    partial: str  # the end of the signature, if cases were left out
    warnings: list[str]


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--data", type=Path, metavar="F", help="the manifest (default: the dataset's own)")
    add("--predictions", type=Path, metavar="F", help="JSON Lines (default: the dataset's own)")
    releases.add_option(parser)
    manifest_keys.add_option(parser)
    add("--allow-partial", action="store_true", help="score the cases that have usable answers")
    add_force_option(parser)


def inputs(args: argparse.Namespace, task: str) -> tuple[Path, list[Path]]:
    """Return the manifest and the predictions that a command line means."""
    own = Path(f"predictions_{releases.RUN_FOLDERS[task]}.jsonl")
    if args.data:
        release = args.release or args.data.absolute().parent.parent
    else:
        release = releases.find(args.release, task)
    given = args.predictions or (own if own.exists() and not args.release else None)
    if not (paths := [given] if given else releases.cached_runs(release, task)):
        raise InputError(
            f"{release / own} does not exist. Name the model's answers with --predictions."
        )
    return args.data or releases.manifest(release, task), paths


def check_scorer(place: str, row: Row, task: str) -> None:
    """Refuse a prediction that is meant for another scorer."""
    other = "clash" if task == "events" else "events"
    if "request_id" in row and "id" not in row:
        raise InputError(f"{place}: an OTC-Bench prediction. Use `benchmark.py evaluate`.")
    if TEXT_KEYS[task] not in row and TEXT_KEYS[other] in row:
        raise InputError(
            f"{place}: has {TEXT_KEYS[other]!r} where {TEXT_KEYS[task]!r} belongs. "
            f"Rename the key, or use {manifests.SCORERS[other]}."
        )


def rows_of(
    path: Path, manifest: Manifest, seen: dict[tuple[str, str, str], str], partial: bool
) -> Iterator[tuple[Answer, Row]]:
    """Yield a file's usable answers. `seen` collects where each (model, condition, id) stood."""
    faults, key, remedy = Faults(path), TEXT_KEYS[manifest.task], ""
    named: set[bool] = set()
    for line, row in read_records(path):
        check_scorer(f"{path}, line {line}", row, manifest.task)
        name, model = fold_id(row.get("id")), scalar(row.get("model"))
        condition = fold_key(scalar(row.get("condition"))) or (
            "av" if manifest.task == "events" else ""
        )
        named.add(bool(model))
        entry = (model or path.stem, condition, name)
        if "id" not in row or key not in row:
            faults.add(line, f"needs the keys id and {key}, and has {some(row)}.")
            remedy = "Rename the keys, or convert the file with `benchmark.py import`."
        elif name not in manifest.cases:
            whose = (
                "the other OST scorer's" if name in manifest.others else f"not in {manifest.path}"
            )
            faults.add(line, f"id {excerpt(row['id'])} is {whose}.")
            remedy = (
                "Name the manifest that these answers belong to with --data, or its dataset "
                "with --release."
            )
        elif condition not in CONDITIONS:
            faults.add(
                line, f"the condition is {excerpt(row.get('condition'))}. Make it av or audio_only."
            )
        elif len(named) > 1:
            faults.add(line, "some rows name their model and some do not. Give every row a model.")
        elif entry in seen:
            faults.add(
                line,
                f"id {row['id']} ({entry[0]}, {condition}) repeats "
                f"{seen[entry].removeprefix(f'{path}, ')}. Keep one.",
            )
        else:
            seen[entry] = f"{path}, line {line}"
            if not (
                fault := answers.unusable(row[key], needs_final=True, ending=answers.ending(row))
            ):
                yield (
                    Answer(entry[0], condition, manifest.cases[name], answers.as_text(row[key])),
                    row,
                )
            elif not partial:
                faults.add(line, f"id {row['id']}: {fault}.")
                remedy = (
                    remedy
                    or "Ask the model again for these, or pass --allow-partial to leave them out."
                )
    faults.check(remedy)


def read(
    paths: Sequence[Path], manifest: Manifest, *, partial: bool = False, gaps: bool = False
) -> Predictions:
    """Return the answers in some files. Each model must have answered every case.

    A model may leave out a condition, and under audio_only, a whole operation.
    `gaps` lets cases be missing; `partial` lets answers be unusable as well.
    """
    seen: dict[tuple[str, str, str], str] = {}
    found, cut_off, leaked = [], [], set[str]()
    for path in paths:
        for answer, row in rows_of(path, manifest, seen, partial):
            found.append(answer)
            cut_off += [answer.text] * bool(answers.ending(row))
            leaked |= GROUND_TRUTH.intersection(row)
    place = some(paths)
    if not found:
        raise InputError(f"{place}: no answer is usable. Ask the model again.")
    asked = {(model, condition, manifest.cases[name].operation) for model, condition, name in seen}
    given = {(a.model, a.condition, a.case.id) for a in found}
    missing = [
        f"{case.id} ({model}, {condition})"
        for model, condition in sorted({entry[:2] for entry in asked})
        for case in manifest.cases.values()
        if (condition == "av" or (model, condition, case.operation) in asked)
        and (model, condition, case.id) not in given
    ]
    total = len(found) + len(missing)
    if missing and not (partial or gaps):
        raise InputError(
            f"{place}: {len(missing):,} of {total:,} answers are missing: {some(missing)}.\n  "
            "Ask for "
            "them, name a smaller manifest with --data, or pass --allow-partial to leave them out."
        )
    warnings = answers.warnings_for(Counter(answer.text for answer in found), cut_off)
    for model in sorted({a.model for a in found} - {a.model for a in found if a.condition == "av"}):
        warnings.append(f"{model} has no av answers: it was asked with the sound alone.")
    if leaked:
        warnings.append(
            f"predictions hold no ground truth, so these keys are ignored: {some(sorted(leaked))}."
        )
    if missing:
        warnings.append(f"partial: {len(missing):,} of {total:,} answers left out.")
    found.sort(key=lambda a: (a.model, CONDITIONS.index(a.condition), len(a.case.id), a.case.id))
    return Predictions(found, f"|partial:{len(found)}/{total}" if missing else "", warnings)
