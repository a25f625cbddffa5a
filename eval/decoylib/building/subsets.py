"""A suite as clusters to draw from, and the dataset folder that holds some of them."""

import os
import shutil
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from ..base import checksums, releases
from ..base.console import InputError
from ..base.output_files import json_text, jsonl_text, write_files
from ..base.records import Row, fold_id, fold_key, inside, read_json, read_records, scalar
from ..scoring.items import Suite
from ..tasks import otc_layout
from ..tasks.manifests import FILES
from ..tasks.ost_suite import MEDIA_KEYS, Clips
from ..tasks.otc_suite import Pairs
from ..tasks.probe_questions import absent_sounds
from .splits import NO_DONOR, Cluster

# What is the same for every part of a dataset.
_COMMON = (
    "data/LICENSES.md",
    "current/prompts.json",
    "paper/scoring/assertion_core_ledger.json",
)
_OTC_FILES = ("requests", "model_inputs", "assignments", "human_votes", "targets", "donors")


def clusters_of(
    suite: Suite, cohort: str | None, without: set[str], *, for_split: bool
) -> list[Cluster]:
    """Return a suite's clusters, less what some folded ids name."""
    if isinstance(suite, Pairs):
        return _of_targets(suite, cohort, without, _photos(suite, for_split=for_split))
    if isinstance(suite, Clips):
        return _of_groups(suite, without, for_split=for_split)
    raise InputError(f"{suite.name} cannot be drawn from. Choose another task with --task.")


def _photos(suite: Pairs, *, for_split: bool) -> dict[str, str]:
    """Return a name for the photograph of each target and donor. Near copies have one name."""
    names = suite.targets | suite.donors
    photos = {name: scalar(row.get("source_sha256")) or name for name, row in names.items()}
    folder = releases.sources_folder(suite.folder)
    paths = {
        photos[n]: inside(folder, r["source_filename"], folder)
        for n, r in names.items()
        if r.get("source_filename")
    }
    record = suite.folder / "data/otc_build.json"
    first = read_json(record).get("near_copies") if record.exists() else None
    if for_split and first is None and (there := {n: p for n, p in paths.items() if p.is_file()}):
        from . import near_copies

        first = near_copies.families(there)
    return {name: (first or {}).get(photo, photo) for name, photo in photos.items()}


def _of_targets(
    suite: Pairs, cohort: str | None, without: Collection[str], photos: dict[str, str]
) -> list[Cluster]:
    found: dict[str, Cluster] = {}
    for pair in (pair for pair in suite.pairs.values() if cohort in (None, pair.cohort)):
        key, donor = fold_id(pair.target_id), fold_id(pair.donor_id)
        ids = {fold_id(item.id) for item in pair.items.values()}
        if {key, donor, f"{key}__{donor}", *ids}.isdisjoint(without):
            own = found.setdefault(
                key, Cluster(f"{pair.cohort} {pair.target}", {}, {photos.get(key, key)})
            )
            own.parts.setdefault((pair.donor, photos.get(donor, donor)), set()).update(ids)
    return [found[key] for key in sorted(found)]


def _of_groups(suite: Clips, without: Collection[str], *, for_split: bool) -> list[Cluster]:
    found: dict[str, Cluster] = {}
    path = suite.folder / "data" / "ost_build.json"
    built = read_json(path).get("groups", {}) if path.exists() else {}
    donors = {
        clip.group: (
            sound := clip.references["donor"][0].lower(),
            scalar(clip.row.get("donor_id")) or sound,
        )
        for clip in suite.clips.values()
        if "donor" in clip.references
    }
    for key, clip in suite.clips.items():
        if {key, clip.group, name := suite.items[key, "av"].cluster}.isdisjoint(without):
            labels = {role: names[0].lower() for role, names in clip.references.items()}
            own = found.setdefault(name, Cluster(labels.get("source", ""), {}, set()))
            own.parts.setdefault(donors.get(clip.group, NO_DONOR), set()).add(key)
            own.material.update(
                (clip.question.lower(), v) for v in labels.values() if clip.question
            )
            files = filter(None, (scalar(clip.row.get(kind)) for kind in MEDIA_KEYS.values()))
            own.material.update(suite.file_hash(file) or file for file in files if for_split)
            made = built.get(clip.group, {})
            own.material.update(
                made[key] for key in ("video_sha256", "backdrop_sha256") if key in made
            )
    return [found[key] for key in sorted(found)]


def names_in(suite: Suite) -> set[str]:
    """Return all that --without may name: questions, clusters, pairs and donors."""
    names = {fold_id(name) for item in suite.items.values() for name in (item.id, item.cluster)}
    for pair in suite.pairs.values() if isinstance(suite, Pairs) else ():
        names |= {fold_id(pair.donor_id), fold_id(f"{pair.target_id}__{pair.donor_id}")}
    return (
        names | {clip.group for clip in suite.clips.values()} if isinstance(suite, Clips) else names
    )


def ids_of(clusters: Iterable[Cluster]) -> set[str]:
    return {key for own in clusters for ids in own.parts.values() for key in ids}


def write(suites: Sequence[Suite], clusters: Iterable[Cluster], output: Path, about: Row) -> None:
    """Write the dataset that has only these clusters. checksums.json comes last."""
    kept, parent = ids_of(clusters), suites[0].folder
    earlier = releases.subset_record(parent)
    tables: dict[str, list[Row]] = {}
    ids, parents, links = list[str](), [], [name for name in _COMMON if (parent / name).exists()]
    for suite in suites:
        ids += dict.fromkeys(item.id for item in suite.items.values())
        if isinstance(suite, Pairs):
            tables |= _otc_tables(suite, kept)
            links += _pictures(parent, tables)
            links.append("data/otc_build.json" * (parent / "data/otc_build.json").exists())
            parents.append(suite.as_parent())
        elif isinstance(suite, Clips):
            for name, rows in _manifests(suite, kept):
                tables.setdefault(name, []).extend(rows)
            links.append("data/ost_build.json" * (parent / "data/ost_build.json").exists())
            own = (case.row for key, case in suite.clips.items() if key in kept)
            links += [scalar(row.get(k)) for row in own for k in ("media_path", "audio_path")]
    about = about | {
        "official": any(suite.is_official for suite in suites),
        "fields": {role: key for suite in suites for role, key in suite.mapping.items()},
        "pinned": sorted(checksums.pinned_runs(parent)),
        "parents": [*earlier.get("parents", ()), *parents],
        "left_out": [*earlier.get("left_out", ()), *(n for n in ids if fold_id(n) not in kept)],
    }
    files = {output / "data" / f"{n}.jsonl": jsonl_text(own) for n, own in tables.items() if own}
    places = {inside(output, n, parent): inside(parent, n, parent) for n in links if n}
    write_files(files | {output / releases.SUBSET_RECORD: json_text(about)})
    for place, original in places.items():
        _link(original, place)
    checksums.update(output)


def _otc_tables(suite: Pairs, kept: set[str]) -> dict[str, list[Row]]:
    pairs = [pair for pair in suite.pairs.values() if fold_id(pair.items["T"].id) in kept]
    both = {(fold_id(pair.target_id), fold_id(pair.donor_id)) for pair in pairs}
    wanted = {("", ""), *both, *((t, "") for t, _ in both), *(("", d) for _, d in both)}

    def is_wanted(row: Row) -> bool:
        if "request_id" in row:
            return fold_id(row["request_id"]) in kept
        return (fold_id(row.get("target_id")), fold_id(row.get("donor_id"))) in wanted

    tables = {}
    for name in (*_OTC_FILES, "sources"):
        path = suite.folder / "data" / f"{name}.jsonl"
        rows = (row for _, row in read_records(path, raw_keys=True)) if path.exists() else ()
        tables[name] = [row for row in rows if is_wanted({fold_key(k): v for k, v in row.items()})]
    for row in (row for row in tables["targets"] if "donor_ids" in row):
        row["donor_ids"] = [
            d for d in row["donor_ids"] if (fold_id(row["target_id"]), fold_id(d)) in both
        ]
    used = {row.get("source_filename") for row in tables["targets"] + tables["donors"]}
    return tables | {"sources": [row for row in tables["sources"] if row.get("filename") in used]}


def _pictures(parent: Path, tables: dict[str, list[Row]]) -> list[str]:
    """Return those that exist. The others can be downloaded and rendered in the subset."""
    sources, images = releases.sources_folder(parent), parent / "images"
    named = (row.get("source_filename") for row in tables["targets"] + tables["donors"])
    paths = [inside(sources, name, parent) for name in named if name]
    paths += [otc_layout.image_path(images, row) for row in tables["requests"] if "image" in row]
    return [path.relative_to(parent).as_posix() for path in paths if path.is_file()]


def _manifests(suite: Clips, kept: set[str]) -> Iterator[tuple[str, list[Row]]]:
    """Yield the kept rows for each manifest, with the sounds that the whole's probes ask about."""
    saved = dict(read_records(suite.files[0], raw_keys=True))
    cases = [case for key, case in suite.clips.items() if key in kept]
    fields = [
        f"{role}={key}" for role, key in suite.manifest.mapping.items() if "aliases" not in role
    ]
    is_of_sounds = cases and "source" in cases[0].references
    absent = absent_sounds(suite.manifest, suite.release, fields) if is_of_sounds else {}
    for name, operations in FILES.items():
        if (suite.files[0].parent / f"{name}.jsonl").exists():
            rows = [
                saved[c.line] | absent.get(c.group, {}) for c in cases if c.operation in operations
            ]
            yield name, rows


def _link(original: Path, place: Path) -> None:
    """Give a file a second name. One that does not exist yet is referred to."""
    place.parent.mkdir(parents=True, exist_ok=True)
    if not original.exists():
        with suppress(OSError):  # Windows lets few users do it, and `verify` will name the file
            place.symlink_to(original.resolve())
        return
    try:
        os.link(original.resolve(), place)
    except OSError:  # it is on another disk
        shutil.copyfile(original, place)
