"""A seeded, stratified draw of whole clusters, and the dataset folder that holds them."""

import os
import random
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import checksums
import identity
import otc_layout
import parts
import probe_scores
import releases
from manifests import FILES, Manifest
from otc_suite import Suite
from output_files import json_text, jsonl_text, write_files
from records import Row, fold_id, fold_key, inside, read_json, read_records, scalar

_EXCHANGES = 10  # that are tried, for each cluster drawn
# What is the same for every part of a dataset.
_COMMON = (
    "data/otc_build.json",
    "data/ost_build.json",
    "data/LICENSES.md",
    "current/prompts.json",
    "paper/scoring/assertion_core_ledger.json",
)
_OTC_FILES = ("requests", "model_inputs", "assignments", "human_votes", "targets", "donors")


class Cluster(NamedTuple):
    stratum: str  # the target's category, or the source's sound
    donors: list[str]
    ids: set[str]  # folded: of its requests, or of its cases
    material: set[object]  # its photograph, video or fact, which no other half may have


def _rows(path: Path) -> list[Row]:
    return [row for _, row in read_records(path)] if path.exists() else []


def of_targets(suite: Suite, cohort: str | None) -> list[Cluster]:
    photos = {
        fold_id(row.get("target_id")): row.get("source_sha256")
        for row in _rows(suite.folder / "data" / "targets.jsonl")
    }
    found: dict[str, Cluster] = {}
    for pair in (pair for pair in suite.pairs if cohort in (None, pair.cohort)):
        key = fold_id(pair.target_id)
        stratum, photo = f"{pair.cohort} {pair.target}", scalar(photos.get(key)) or key
        own = found.setdefault(key, Cluster(stratum, [], set(), {photo}))
        own.donors.append(pair.donor_id)
        own.ids.update(fold_id(suite.ids[at]) for at in pair.requests)
    return [found[key] for key in sorted(found)]


def of_groups(manifest: Manifest) -> list[Cluster]:
    path = manifest.folder / "data" / "ost_build.json"
    built = read_json(path).get("groups", {}) if path.exists() else {}
    found: dict[str, Cluster] = {}
    for key, case in manifest.cases.items():
        labels = {role: names[0].lower() for role, names in case.references.items()}
        own = found.setdefault(case.group, Cluster(labels.get("source", ""), [], set(), set()))
        own.ids.add(key)
        own.donors.extend([labels["donor"]] if "donor" in labels else [])
        fact = case.question and (case.question.lower(), frozenset(labels.values()))
        video = built.get(case.group, {}).get("video_sha256")
        own.material.update(filter(None, (fact, video, scalar(case.row.get("media_path")))))
    return [found[key] for key in sorted(found)]


def draw(clusters: Sequence[Cluster], size: int, seed: int) -> list[Cluster]:
    """Return `size` clusters, taken at even steps through the strata from a random start.

    Every cluster is then as likely as any other, and each stratum has its share to within one.
    Exchanges within a stratum then bring each donor near its share.
    """
    rng = random.Random(seed)
    places = {stratum: rng.random() for stratum in sorted({own.stratum for own in clusters})}
    ordered = sorted(clusters, key=lambda own: (places[own.stratum], rng.random()))
    start = rng.random()
    taken = {int((start + step) * len(ordered) / size) for step in range(size)}
    drawn, spare = [ordered[at] for at in sorted(taken)], defaultdict(list)
    for at, own in enumerate(ordered):
        if at not in taken:
            spare[own.stratum].append(own)

    excess = Counter(donor for own in drawn for donor in own.donors)
    for donor, uses in Counter(donor for own in clusters for donor in own.donors).items():
        # Rounded by chance, or a rare donor would never be drawn.
        excess[donor] -= int(uses * size / len(clusters) + rng.random())
    for at in rng.choices(range(size), k=_EXCHANGES * size):
        if others := spare[drawn[at].stratum]:
            other = rng.randrange(len(others))
            moved = Counter(others[other].donors)
            moved.subtract(drawn[at].donors)
            if sum((excess[donor] + n) ** 2 - excess[donor] ** 2 for donor, n in moved.items()) < 0:
                drawn[at], others[other] = others[other], drawn[at]
                excess.update(moved)
    return drawn


def rest(clusters: Sequence[Cluster], drawn: Sequence[Cluster]) -> list[Cluster]:
    """Return the other clusters, but for those that share material with a drawn one."""
    taken = {thing for own in drawn for thing in (*own.ids, *own.material)}
    return [own for own in clusters if taken.isdisjoint((*own.ids, *own.material))]


def write(
    suites: Sequence[Suite | Manifest], clusters: Iterable[Cluster], output: Path, about: Row
) -> None:
    """Write the dataset that has only these clusters. checksums.json comes last."""
    kept, parent = {key for own in clusters for key in own.ids}, suites[0].folder
    earlier = parts.record(parent)
    tables: dict[str, list[Row]] = {}
    ids, parents, links = [], [], [name for name in _COMMON if (parent / name).exists()]
    for suite in suites:
        if isinstance(suite, Suite):
            tables |= _otc_tables(suite, kept)
            links += _pictures(parent, tables)
            ids += suite.ids
            parents.append(identity.as_parent(suite))
        else:
            for name, rows in _manifests(suite, kept):
                tables.setdefault(name, []).extend(rows)
            ids += [case.id for case in suite.cases.values()]
            own = (case.row for key, case in suite.cases.items() if key in kept)
            links += [scalar(row.get(k)) for row in own for k in ("media_path", "audio_path")]
    about = about | {
        "official": any(map(identity.is_official, suites)),
        "parents": [*earlier.get("parents", ()), *parents],
        "left_out": [*earlier.get("left_out", ()), *(n for n in ids if fold_id(n) not in kept)],
    }
    files = {output / "data" / f"{n}.jsonl": jsonl_text(own) for n, own in tables.items() if own}
    places = {inside(output, n, parent): inside(parent, n, parent) for n in links if n}
    write_files(files | {output / parts.RECORD: json_text(about)})
    for place, original in places.items():
        _link(original, place)
    checksums.update(output)


def _otc_tables(suite: Suite, kept: set[str]) -> dict[str, list[Row]]:
    pairs = [pair for pair in suite.pairs if fold_id(suite.ids[pair.requests[0]]) in kept]
    wanted = {
        "request_id": kept,
        "target_id": {fold_id(pair.target_id) for pair in pairs},
        "donor_id": {fold_id(pair.donor_id) for pair in pairs},
    }

    def is_wanted(row: Row) -> bool:
        return next((fold_id(row[key]) in own for key, own in wanted.items() if key in row), True)

    tables = {}
    for name in (*_OTC_FILES, "sources"):
        path = suite.folder / "data" / f"{name}.jsonl"
        rows = (row for _, row in read_records(path, raw_keys=True)) if path.exists() else ()
        tables[name] = [row for row in rows if is_wanted({fold_key(k): v for k, v in row.items()})]
    used = {row.get("source_filename") for row in tables["targets"] + tables["donors"]}
    return tables | {"sources": [row for row in tables["sources"] if row.get("filename") in used]}


def _pictures(parent: Path, tables: dict[str, list[Row]]) -> list[str]:
    """Return those that exist. The others can be downloaded and rendered in the subset."""
    sources, images = releases.sources_folder(parent), parent / "images"
    named = (row.get("source_filename") for row in tables["targets"] + tables["donors"])
    paths = [inside(sources, name, parent) for name in named if name]
    paths += [otc_layout.image_path(images, row) for row in tables["requests"] if "image" in row]
    return [path.relative_to(parent).as_posix() for path in paths if path.is_file()]


def _manifests(manifest: Manifest, kept: set[str]) -> Iterator[tuple[str, list[Row]]]:
    """Yield the kept rows for each manifest, with the control sound that the whole would ask."""
    saved = dict(read_records(manifest.path, raw_keys=True))
    cases = [case for key, case in manifest.cases.items() if key in kept]
    controls = probe_scores.controls(manifest) if "source" in cases[0].references else {}
    for name, operations in FILES.items():
        if (manifest.path.parent / f"{name}.jsonl").exists():
            rows = [
                saved[c.line]
                | ({"control_sound": controls[c.group]} if c.group in controls else {})
                for c in cases
                if c.operation in operations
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
