"""A seeded, stratified draw of whole clusters, and the dataset folder that holds them."""

import os
import random
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..base import checksums, releases
from ..base.console import InputError
from ..base.output_files import json_text, jsonl_text, write_files
from ..base.records import Row, fold_id, fold_key, inside, read_records, scalar
from ..scoring.items import Suite
from ..tasks import otc_layout
from ..tasks.manifests import FILES
from ..tasks.ost_suite import Clips
from ..tasks.otc_suite import Pairs
from ..tasks.probe_suite import absent_sounds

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


def clusters_of(suite: Suite, cohort: str | None) -> list[Cluster]:
    if isinstance(suite, Pairs):
        return of_targets(suite, cohort)
    if isinstance(suite, Clips):
        return of_groups(suite)
    raise InputError(f"{suite.name} cannot be drawn from. Choose another task with --task.")


def of_targets(suite: Pairs, cohort: str | None) -> list[Cluster]:
    photos = {
        fold_id(row.get("target_id")): row.get("source_sha256")
        for row in _rows(suite.folder / "data" / "targets.jsonl")
    }
    found: dict[str, Cluster] = {}
    for pair in (pair for pair in suite.pairs.values() if cohort in (None, pair.cohort)):
        key = fold_id(pair.target_id)
        stratum, photo = f"{pair.cohort} {pair.target}", scalar(photos.get(key)) or key
        own = found.setdefault(key, Cluster(stratum, [], set(), {photo}))
        own.donors.append(pair.donor_id)
        own.ids.update(fold_id(item.id) for item in pair.items.values())
    return [found[key] for key in sorted(found)]


def of_groups(suite: Clips) -> list[Cluster]:
    found: dict[str, Cluster] = {}
    for key, case in suite.clips.items():
        labels = {role: names[0].lower() for role, names in case.references.items()}
        own = found.setdefault(
            suite.items[key, "av"].cluster, Cluster(labels.get("source", ""), [], set(), set())
        )
        own.ids.add(key)
        own.donors.extend([labels["donor"]] if "donor" in labels else [])
        fact = case.question and (case.question.lower(), frozenset(labels.values()))
        own.material.update(filter(None, (fact, scalar(case.row.get("media_path")))))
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


def write(suites: Sequence[Suite], clusters: Iterable[Cluster], output: Path, about: Row) -> None:
    """Write the dataset that has only these clusters. checksums.json comes last."""
    kept, parent = {key for own in clusters for key in own.ids}, suites[0].folder
    earlier = releases.subset_record(parent)
    tables: dict[str, list[Row]] = {}
    ids, parents, links = list[str](), [], [name for name in _COMMON if (parent / name).exists()]
    for suite in suites:
        ids += dict.fromkeys(item.id for item in suite.items.values())
        if isinstance(suite, Pairs):
            tables |= _otc_tables(suite, kept)
            links += _pictures(parent, tables)
            parents.append(suite.as_parent())
        elif isinstance(suite, Clips):
            for name, rows in _manifests(suite, kept):
                tables.setdefault(name, []).extend(rows)
            own = (case.row for key, case in suite.clips.items() if key in kept)
            links += [scalar(row.get(k)) for row in own for k in ("media_path", "audio_path")]
    about = about | {
        "official": any(suite.is_official for suite in suites),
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
    pairs = [pair for pair in suite.pairs.values() if fold_id(pair.items["O"].id) in kept]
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


def _manifests(suite: Clips, kept: set[str]) -> Iterator[tuple[str, list[Row]]]:
    """Yield the kept rows for each manifest, with the sounds that the whole's probes ask about."""
    saved = dict(read_records(suite.files[0], raw_keys=True))
    cases = [case for key, case in suite.clips.items() if key in kept]
    is_of_sounds = "source" in cases[0].references
    absent = absent_sounds(suite.manifest, suite.release) if is_of_sounds else {}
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
