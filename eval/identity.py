"""Which suite a run was made on.

Built suites share their ids, so ids prove nothing. A run record therefore holds hashes of the
suite's references, prompts and media.
"""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import manifests
import otc_suite
import parts
import questions
import releases
from console import InputError, some
from forms import FORMS
from manifests import Case, Manifest
from otc_suite import OFFICIAL, Suite
from records import Row, fingerprint, fold_id, inside, read_json, scalar, sha256

_OFFICIAL_CASES = 510  # of each operation of OST-DiagBench


def of_suite(suite: Suite | Manifest) -> Row:
    """Return a run record's `suite` section."""
    return _of_otc(suite) if isinstance(suite, Suite) else _of_ost(suite)


def of_release(
    release: Path, task: str, fields: Sequence[str], data: Path | None = None
) -> Suite | Manifest:
    """Return the suite that a model is asked from. Asking needs no references, so they may lack."""
    if not FORMS[task].operations:
        return otc_suite.load(release)
    path = data or releases.manifest(release, task)
    try:
        return manifests.load(path, task, fields)
    except InputError:
        return manifests.load(path, task, fields, references=False)


def mismatch(record: Row, suite: Suite | Manifest) -> str:
    """Return what shows that a run was made on another suite, or ""."""
    return (
        _otc_mismatch(record, suite) if isinstance(suite, Suite) else _ost_mismatch(record, suite)
    )


def _of_otc(suite: Suite) -> Row:
    """The record's dataset_hash covers the prompts and the pixels."""
    pairs = ((p.target_id.lower(), p.donor_id.lower(), p.target, p.donor) for p in suite.pairs)
    return {"references": fingerprint(sorted(pairs))}


def _of_ost(manifest: Manifest) -> Row:
    """Hash case by case, so that a manifest with only some of the cases can be checked."""
    references, media = {}, _media(manifest)
    for key, case in manifest.cases.items():
        labels = [names[0].lower().split() for names in case.references.values()]
        references[key] = fingerprint([case.operation, labels]) if labels else ""
    return {
        "fields": {role: manifest.mapping.get(role) for role in _roles(manifest)},
        "cases": {
            key: f"{references[key]}/{fingerprint(case.question.split())}/{media[key]}"
            for key, case in manifest.cases.items()
        },
    }


def _roles(manifest: Manifest) -> list[str]:
    return sorted({role for case in manifest.cases.values() for role in case.references})


@lru_cache(maxsize=2**13)
def _file_hash(path: Path, size: int, changed: int) -> str:
    return sha256(path)


def _media(manifest: Manifest) -> dict[str, str]:
    """Return a hash of each case's media, or "". Without the files, checksums.json may know."""
    folder, pinned = manifest.folder, {}
    with suppress(InputError):
        pinned = read_json(folder / "checksums.json")

    def file_hash(name: str) -> str:
        with suppress(InputError, OSError):
            if name and (path := inside(folder, name, "")).is_file():
                return _file_hash(path, path.stat().st_size, path.stat().st_mtime_ns)
        return scalar(pinned.get(name))

    def case_hash(case: Case) -> str:
        own = [file_hash(scalar(case.row.get(key))) for key in ("media_path", "audio_path")]
        return fingerprint(own) if all(own) else ""

    return {key: case_hash(case) for key, case in manifest.cases.items()}


def _is_download(manifest: Manifest) -> bool:
    rows = {case.line: case for case in manifest.cases.values()}.values()
    sizes = set(Counter(case.operation for case in rows).values())
    return sizes == {_OFFICIAL_CASES} and not any("suite" in case.row for case in rows)


def is_official(suite: Suite | Manifest) -> bool:
    """Return whether a suite is one of the published benchmarks, or a subset of one."""
    is_whole = suite.digest in OFFICIAL if isinstance(suite, Suite) else _is_download(suite)
    return is_whole or bool(parts.record(suite.folder).get("official"))


def as_parent(suite: Suite) -> Row:
    """Return what a subset must keep of an OTC suite, to know the records of its runs."""
    asked = zip(map(fold_id, suite.ids), suite.prompts, suite.pixels, strict=False)
    return {"suite": _of_otc(suite), "dataset_hash": questions.digest_of(asked)}


def ost_inputs(manifest: Manifest) -> str:
    """Return a hash of the questions and media; "" for the official download, or with neither."""
    cases = manifest.cases.values()
    if _is_download(manifest):
        return ""
    asked, media = [case.question.split() for case in cases], list(_media(manifest).values())
    return fingerprint([asked, media]) if any(asked) or any(media) else ""


def _otc_mismatch(record: Row, suite: Suite) -> str:
    known = [as_parent(suite), *parts.record(suite.folder).get("parents", ())]
    if "suite" in record and all(record["suite"] != own["suite"] for own in known):
        return "its targets or donors differ"
    made_on = record.get("settings", {}).get("dataset_hash")
    if suite.prompts and made_on and all(made_on != own["dataset_hash"] for own in known):
        return "its prompts or images differ"
    return ""


def _ost_mismatch(record: Row, manifest: Manifest) -> str:
    if not isinstance(recorded := record.get("suite", {}).get("cases"), dict):
        return _older_mismatch(record, manifest)
    own, fields = _of_ost(manifest), record["suite"].get("fields")
    same_keys = isinstance(fields, dict) and own["fields"].items() <= fields.items()
    for at, part in enumerate(("references", "questions", "media")):
        if part == "references" and not same_keys:
            continue  # --field names other keys than the run read
        pairs = (
            (key, f"{recorded.get(key, '')}//".split("/")[at], hashes.split("/")[at])
            for key, hashes in own["cases"].items()
        )
        if changed := [
            manifest.cases[key].id for key, old, new in pairs if old and new not in ("", old)
        ]:
            return f"the {part} of {some(changed)} differ"
    return ""


def _older_mismatch(record: Row, manifest: Manifest) -> str:
    """Check a first release's record, which hashed a whole manifest's ids, prompts and sizes."""
    made_on = record.get("settings", {}).get("dataset_hash")
    is_whole = manifest.path.name in FORMS[manifest.task].manifests
    if not made_on or not is_whole or parts.record(manifest.folder):
        return ""
    try:
        asked = questions.of_manifest(manifest, manifest.folder, ["av"])
    except InputError:  # scoring needs no questions and no media
        return ""
    if made_on != questions.digest(asked):
        return "its ids or questions differ"
    sizes = record.get("media", {}).get("clip_sizes_hash")
    if sizes and all(q.media.is_file() for q in asked) and sizes != questions.media_digest(asked):
        return "its clips differ in size"
    return ""


def check(record: Row, suite: Suite | Manifest, run: object) -> None:
    """Refuse a run whose record shows that it was made on another suite."""
    if cause := mismatch(record, suite):
        raise InputError(
            f"{run} was made on another suite than {suite.folder}: by its run record, {cause}.\n"
            "  Name the run's own dataset with --release. If you changed this one on purpose and "
            "the answers still hold, move the .run.json away."
        )
