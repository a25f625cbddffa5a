"""OST predictions: through the gate, complete, and sorted by model, condition and id."""

import argparse
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import answers
import gate
import identity
import manifest_keys
import parts
import releases
from answers import Reading
from console import InputError, Options, excerpt, of_kind, reworded, some
from forms import CLASH, FORMS
from gate import Source, Stray
from gate import check_scorer as check_scorer
from manifests import Case, Manifest
from output_files import add_force_option
from records import Row, fold_id, fold_key, scalar
from signatures import Signature

CONDITIONS = CLASH.conditions
_Key = tuple[str, str, str]  # model, condition, folded id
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
    partial: str  # the end of the signature: any prompt of the run's own, and cases left out
    warnings: list[str]
    readings: Sequence[Reading] = ()  # of each answer


def add_options(parser: argparse.ArgumentParser) -> None:
    add = Options(parser)
    add.file("--data", "the manifest (default: the dataset's own)")
    add.file("--predictions", "JSON Lines (default: the dataset's own)")
    releases.add_option(parser)
    manifest_keys.add_option(parser)
    add.flag("--allow-partial", "score the cases that have usable answers")
    gate.add_conditions_option(parser, "score only these conditions")
    add.flag("--json", "print the summary's JSON in place of the table")
    add_force_option(parser)


def inputs(args: argparse.Namespace, task: str) -> tuple[Path, list[Path]]:
    """Return the manifest and the predictions that a command line means."""
    own = Path(f"predictions_{FORMS[task].run_folder}.jsonl")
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


def _admit(
    source: Source, manifest: Manifest, seen: dict[_Key, str], partial: bool, outside: list[str]
) -> Iterator[tuple[Answer, Reading, Row]]:
    """Yield a source's usable answers. `seen` collects where each row stood, usable or not.

    `outside` collects the ids that only a larger suite has.
    """
    named: set[bool] = set()
    form = FORMS[manifest.task]

    @cache
    def left_out() -> set[str]:
        whole = parts.whole(manifest)
        found = parts.left_out(manifest.folder) | set(whole.cases if whole else ())
        return (found | set(source.record.get("suite", {}).get("cases", ()))) - manifest.others

    def locate(row: Row) -> tuple[_Key, tuple[str, ...]]:
        name, model = fold_id(row["id"]), scalar(row.get("model"))
        key = (model or source.model, fold_key(scalar(row.get("condition"))) or form.usual, name)
        named.add(bool(model))
        if name not in manifest.cases:
            if {name, fold_id(name.rpartition("__")[0])} & left_out():  # a case, or its question
                outside.append(name)
                raise gate.Outside
            whose = (
                "the other OST scorer's" if name in manifest.others else f"not in {manifest.path}"
            )
            raise Stray(
                f"id {excerpt(row['id'])} is {whose}.",
                "Name the manifest that these answers belong to with --data, or its dataset "
                "with --release.",
            )
        if key[1] not in CONDITIONS:
            raise Stray(
                f"the condition is {excerpt(row.get('condition'))}.", "Make it av or audio_only."
            )
        if len(named) > 1:
            raise Stray("some rows name their model and some do not.", "Give every row a model.")
        if key in earlier:
            raise Stray(
                f"id {row['id']} ({key[0]}, {key[1]}) repeats {earlier[key]}.",
                "Keep one, or give the two runs different model names.",
            )
        return key, (manifest.cases[name].question or form.prompt,)

    earlier = seen.copy()
    rows = gate.admitted(source, manifest.task, locate, needs_final=True, partial=partial)
    for (model, condition, name), line, row, reading in rows:
        seen[model, condition, name] = f"{source.name}, line {line}"
        if not reading.fault:
            yield Answer(model, condition, manifest.cases[name], reading.text), reading, row
    identity.check(source.record, manifest, source.name)


def read_rows(
    sources: Sequence[Source],
    manifest: Manifest,
    *,
    partial: bool = False,
    gaps: bool = False,
    conditions: Sequence[str] = (),
) -> Predictions:
    """Return the answers of some runs. Each model must have answered every case.

    A model may leave out a condition, and under audio_only, a whole operation.
    `gaps` lets cases be missing; `partial` lets answers be unusable as well.
    """
    seen: dict[_Key, str] = {}
    found: dict[_Key, tuple[Answer, Reading]] = {}
    leaked, served, outside = set[str](), dict[str, set[str]](), list[str]()
    asked: dict[str, object] = {}
    for source in sources:
        for answer, reading, row in _admit(source, manifest, seen, partial, outside):
            found[answer.model, answer.condition, fold_id(answer.case.id)] = answer, reading
            asked[answer.model] = source.settings.get("model")
            leaked |= GROUND_TRUTH.intersection(row)
            served.setdefault(answer.model, set()).add(scalar(row.get("served_model")))
    place = some(source.name for source in sources)
    if wanted := gate.known_conditions(manifest.task, conditions):
        if absent := set(wanted) - {condition for _, condition, _ in seen}:
            raise InputError(f"{place} has no {some(absent)} answers. Change --conditions.")
        seen = {key: where for key, where in seen.items() if key[1] in wanted}
        found = {key: entry for key, entry in found.items() if key in seen}
    if outside and not seen:
        raise gate.NothingToScore(
            f"{place}: every answer is for another part of the dataset. Check --release."
        )
    if not found:
        raise gate.NothingToScore(f"{place}: no answer is usable. Ask the model again.")
    missing = _missing(manifest, seen, found)
    total = len(found) + len(missing)
    if missing and not (partial or gaps):
        raise InputError(
            f"{place}: {len(missing):,} of {total:,} answers are missing: {some(missing)}.\n  Ask "
            "for them, name a smaller manifest with --data, or pass --allow-partial to leave "
            "them out."
        )

    def order(entry: tuple[Answer, Reading]) -> tuple[str, int, int, str]:
        model, condition, case, _ = entry[0]
        return model, CONDITIONS.index(condition), len(case.id), case.id

    listed = sorted(found.values(), key=order)
    readings = [reading for _, reading in listed]
    warnings = manifest.warnings + parts.note(len(outside))
    warnings += answers.warnings_on(Counter(readings), reads_final=True)
    for model in sorted(served):
        doubts = answers.served_by(served[model], asked[model])
        # One answer, that there is silence, is right throughout MUTE.
        if said := [r for a, r in listed if a.model == model and a.case.operation != "MUTE"]:
            scope = "outside MUTE, " * any(a.case.operation == "MUTE" for a, _ in listed)
            doubts += [reworded(doubt, scope) for doubt in answers.all_alike(Counter(said))]
        warnings += [reworded(doubt, f"{model}: ") for doubt in doubts]
    for model in sorted(
        set(served) - {model for model, condition, _ in found if condition == "av"}
    ):
        warnings.append(
            of_kind("no av", f"{model} has no av answers: it was asked with the sound alone.")
        )
    if leaked:
        warnings.append(
            f"predictions hold no ground truth, so these keys are ignored: {some(sorted(leaked))}."
        )
    signed = Signature(prompt=gate.prompt_hashes(sources), conditions=_conditions(manifest, seen))
    if len({source.prompts for source in sources}) > 1:
        own = (f"{source.name} ({gate.prompt_hashes([source]) or 'default'})" for source in sources)
        warnings.append(f"these runs had different prompts: {', '.join(own)}.")
    if missing:
        warnings.append(
            of_kind("partial", f"partial: {len(missing):,} of {total:,} answers left out.")
        )
        signed = gate.signed_partial(signed, (key[1:] for key in found), len(found), total)
    return Predictions([answer for answer, _ in listed], str(signed), warnings, readings)


def _conditions(manifest: Manifest, seen: Collection[_Key]) -> str:
    """Return a signature's `conditions`, which is empty for those that a task asks by default."""
    form, every = FORMS[manifest.task], {case.operation for case in manifest.cases.values()}
    named = []
    for condition in CONDITIONS:
        if own := {manifest.cases[name].operation for _, c, name in seen if c == condition}:
            is_whole = condition == "av" or own == every
            named.append(condition if is_whole else f"{condition}({'+'.join(sorted(own))})")
    return "" if named == ([form.usual] if form.usual else [*form.conditions]) else ",".join(named)


def _missing(manifest: Manifest, seen: Collection[_Key], found: Collection[_Key]) -> list[str]:
    asked = {(model, condition, manifest.cases[name].operation) for model, condition, name in seen}
    return [
        f"{case.id} ({model}, {condition})"
        for model, condition in sorted({entry[:2] for entry in asked})
        for name, case in manifest.cases.items()
        if (condition == "av" or (model, condition, case.operation) in asked)
        and (model, condition, name) not in found
    ]


# Kept for programs written against earlier releases.


def rows_of(
    path: Path, manifest: Manifest, seen: dict[tuple[str, str, str], str], partial: bool
) -> Iterator[tuple[Answer, Row]]:
    """Yield a file's usable answers. `seen` collects where each (model, condition, id) stood."""
    admitted = _admit(gate.from_file(path), manifest, seen, partial, [])
    return ((one, row) for one, _, row in admitted)


def read(
    paths: Sequence[Path], manifest: Manifest, *, partial: bool = False, gaps: bool = False
) -> Predictions:
    """Return the answers in some files, as `read_rows` does."""
    return read_rows(list(map(gate.from_file, paths)), manifest, partial=partial, gaps=gaps)


TEXT_KEYS = {task: form.text_key for task, form in FORMS.items() if form.operations}
