"""A suite as clusters to draw from, and the dataset folder that holds some of them."""

import os
import shutil
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from ..base import checksums, media, releases, workers
from ..base.console import InputError
from ..base.output_files import json_text, jsonl_text, write_files
from ..base.records import Row, fold_id, fold_key, inside, read_json, read_records, scalar
from ..scoring.items import Suite
from ..tasks import manifests, otc_layout
from ..tasks.manifests import Clip
from ..tasks.ost_suite import MEDIA_KEYS, Clips
from ..tasks.otc_suite import Pairs
from ..tasks.probe_questions import absent_sounds
from .splits import NO_DONOR, Cluster, Donor

# Every subset of a dataset has these files unchanged, if the dataset has them.
_COMMON_FILES = (
    "data/LICENSES.md",
    "current/prompts.json",
    "paper/scoring/assertion_core_ledger.json",
)
_OTC_TABLES = (
    "requests",
    "model_inputs",
    "assignments",
    "human_votes",
    "targets",
    "donors",
    "sources",
)
_OTC_RECORD = "data/otc_build.json"
_OST_RECORD = "data/ost_build.json"

# Each JSON Lines file of a data folder has its rows under its name, without the ending.
_Tables = dict[str, list[Row]]


def clusters_of(
    suite: Suite, cohort: str | None, without: set[str], *, for_split: bool
) -> list[Cluster]:
    """Return a suite's clusters, leaving out whatever the folded ids in `without` name.

    With `for_split`, files are read to tell which clusters have the same material.
    """
    if isinstance(suite, Pairs):
        return _target_clusters(suite, cohort, without, _photo_names(suite, for_split=for_split))
    if isinstance(suite, Clips):
        return _clip_clusters(suite, without, for_split=for_split)
    raise InputError(f"{suite.name} cannot be drawn from. Choose another task with --task.")


def _photo_names(suite: Pairs, *, for_split: bool) -> dict[str, str]:
    """Return a name for the photograph of each target and donor. Near copies have the same name."""
    rows = suite.targets | suite.donors
    photos = {key: scalar(row.get("source_sha256")) or key for key, row in rows.items()}
    folder = releases.sources_folder(suite.folder)
    paths = {
        photos[key]: inside(folder, row["source_filename"], folder)
        for key, row in rows.items()
        if row.get("source_filename")
    }
    families = _build_record(suite, _OTC_RECORD).get("near_copies")
    if families is None and for_split:
        families = _find_near_copies(paths)
    families = families or {}
    return {key: families.get(photo, photo) for key, photo in photos.items()}


def _build_record(suite: Suite, name: str) -> Row:
    """Return the record that a builder wrote into a suite's folder, or {} if there is none."""
    path = suite.folder / name
    return read_json(path) if path.exists() else {}


def _find_near_copies(paths: dict[str, Path]) -> dict[str, str]:
    """Return the family of near copies of each picture whose file exists.

    Pillow is needed only if some file does exist.
    """
    existing = {name: path for name, path in paths.items() if path.is_file()}
    if not existing:
        return {}
    from . import near_copies

    return near_copies.families(existing)


def _target_clusters(
    suite: Pairs, cohort: str | None, without: Collection[str], photos: dict[str, str]
) -> list[Cluster]:
    """Return a cluster for each OTC target of a cohort, with a part for each of its donors.

    A pair is left out if `without` names it, its target, its donor or one of its requests.
    """
    clusters: dict[str, Cluster] = {}
    for pair in suite.pairs.values():
        if cohort not in (None, pair.cohort):
            continue
        target_id = fold_id(pair.target_id)
        donor_id = fold_id(pair.donor_id)
        request_ids = {fold_id(item.id) for item in pair.items.values()}
        if not {target_id, donor_id, f"{target_id}__{donor_id}", *request_ids}.isdisjoint(without):
            continue
        if target_id not in clusters:
            photo = photos.get(target_id, target_id)
            clusters[target_id] = Cluster(f"{pair.cohort} {pair.target}", {}, {photo})
        donor = (pair.donor, photos.get(donor_id, donor_id))
        clusters[target_id].parts.setdefault(donor, set()).update(request_ids)
    return [clusters[target_id] for target_id in sorted(clusters)]


def _clip_clusters(suite: Clips, without: Collection[str], *, for_split: bool) -> list[Cluster]:
    """Return the clusters of an OST suite, leaving out the clips, groups and clusters named.

    Clips and groups may both be numbered. A name that fits one of each means the clip.
    """
    named_groups = set(without).difference(suite.clips, suite.manifest.others)
    built_groups = _build_record(suite, _OST_RECORD).get("groups", {})
    donors = _donors_by_group(suite)
    videos = _videos_of_ungrouped(suite) if for_split else {}
    clusters: dict[str, Cluster] = {}
    for clip_id, clip in suite.clips.items():
        cluster_name = suite.items[clip_id, "av"].cluster
        if clip_id in without or not named_groups.isdisjoint((clip.group, cluster_name)):
            continue
        cluster_name = videos.get(clip_id, cluster_name)
        labels = {role: names[0].lower() for role, names in clip.references.items()}
        cluster = clusters.setdefault(cluster_name, Cluster(labels.get("source", ""), {}, set()))
        cluster.parts.setdefault(donors.get(clip.group, NO_DONOR), set()).add(clip_id)
        if clip.question:
            cluster.material.update((clip.question.lower(), label) for label in labels.values())
        if for_split:
            cluster.material.update(_media_identities(suite, clip))
        cluster.material.update(_video_hashes(built_groups.get(clip.group, {})))
    return [clusters[name] for name in sorted(clusters)]


def _videos_of_ungrouped(suite: Clips) -> dict[str, str]:
    """Return the hash of the video stream of each clip on sounds whose row names no group.

    One video's MUTE, SWAP and MIX differ in their sound, and so only that stream shows them to be
    one video.
    """
    items = (suite.items[clip_id, "av"] for clip_id in suite.clips)
    ungrouped = [
        item for item in items if item.cluster.startswith("#") and "source" in item.references
    ]
    if not ungrouped:
        return {}
    paths = list(map(suite.media, ungrouped))
    if missing := [path for path in paths if not path.is_file()]:
        raise InputError(
            f"{suite.files[0]} names no groups, so only the videos can show which cases share one, "
            f"and {missing[0]} is missing. Download the media, or name the key of a case's video "
            "with --field group=KEY."
        )
    hashes = workers.in_order(lambda path: media.stream_hash(path, "v").decode(), paths, "hashed")
    return {item.key[0]: digest for item, digest in zip(ungrouped, hashes, strict=True)}


def _donors_by_group(suite: Clips) -> dict[str, Donor]:
    """Return each group's donor as its sound and its id. A donor without an id uses its sound."""
    donors = {}
    for clip in suite.clips.values():
        if "donor" in clip.references:
            sound = clip.references["donor"][0].lower()
            donors[clip.group] = (sound, scalar(clip.row.get("donor_id")) or sound)
    return donors


def _media_identities(suite: Clips, clip: Clip) -> list[str]:
    """Return the hash of each media file of a clip, or the file's name if it has no hash."""
    names = (scalar(clip.row.get(key)) for key in MEDIA_KEYS.values())
    return [suite.file_hash(name) or name for name in names if name]


def _video_hashes(group_record: Row) -> list[str]:
    """Return the hashes of the videos that a group was built from, as far as they were recorded."""
    return [group_record[key] for key in ("video_sha256", "backdrop_sha256") if key in group_record]


def names_in(suite: Suite) -> set[str]:
    """Return all that --without may name: questions, clusters, groups, pairs and donors."""
    names = set()
    for item in suite.items.values():
        names |= {fold_id(item.id), fold_id(item.cluster)}
    if isinstance(suite, Pairs):
        for pair in suite.pairs.values():
            names |= {fold_id(pair.donor_id), fold_id(f"{pair.target_id}__{pair.donor_id}")}
    if isinstance(suite, Clips):
        names |= {clip.group for clip in suite.clips.values()}
    return names


def ids_of(clusters: Iterable[Cluster]) -> set[str]:
    """Return the folded ids of all the questions in these clusters."""
    return set().union(*(ids for cluster in clusters for ids in cluster.parts.values()))


def write(suites: Sequence[Suite], clusters: Iterable[Cluster], output: Path, about: Row) -> None:
    """Write a dataset folder that has only these clusters of the suites.

    Media and pictures are linked to the parent's files. `about` starts the record of the subset's
    origin. checksums.json is written last, so a folder that has it is complete.
    """
    kept = ids_of(clusters)
    parent = suites[0].folder
    earlier_record = releases.subset_record(parent)
    tables, linked_names = _contents(suites, kept, parent)
    record = about | _origin(suites, kept, earlier_record)
    originals = {
        inside(output, name, parent): inside(parent, name, parent) for name in linked_names
    }
    files = {
        output / "data" / f"{name}.jsonl": jsonl_text(rows) for name, rows in tables.items() if rows
    }
    write_files(files | {output / releases.SUBSET_RECORD: json_text(record)})
    for link, original in originals.items():
        _link(original, link)
    checksums.update(output)


def _contents(suites: Sequence[Suite], kept: set[str], parent: Path) -> tuple[_Tables, list[str]]:
    """Return a subset's tables, and the relative paths of the parent's files that it shares."""
    tables: _Tables = {}
    linked_names = _existing(parent, *_COMMON_FILES)
    for suite in suites:
        if isinstance(suite, Pairs):
            tables |= _otc_tables(suite, kept)
            linked_names += _existing_pictures(parent, tables) + _existing(parent, _OTC_RECORD)
        elif isinstance(suite, Clips):
            for name, rows in _ost_manifests(suite, kept):
                tables.setdefault(name, []).extend(rows)
            linked_names += _existing(parent, _OST_RECORD) + _media_paths(suite, kept)
    return tables, linked_names


def _existing(folder: Path, *names: str) -> list[str]:
    """Return those of the relative paths that exist in a folder."""
    return [name for name in names if (folder / name).exists()]


def _media_paths(suite: Clips, kept: set[str]) -> list[str]:
    """Return the relative paths of the video and audio files of the kept clips."""
    rows = (clip.row for clip_id, clip in suite.clips.items() if clip_id in kept)
    paths = (scalar(row.get(key)) for row in rows for key in ("media_path", "audio_path"))
    return [path for path in paths if path]


def _origin(suites: Sequence[Suite], kept: set[str], earlier_record: Row) -> Row:
    """Return what a subset records of its parent, including the ids that it leaves out.

    If the parent is a subset too, the parents and left-out ids of its record are carried over.
    """
    parents = list(earlier_record.get("parents", ()))
    left_out = list(earlier_record.get("left_out", ()))
    for suite in suites:
        if isinstance(suite, Pairs):
            parents.append(suite.as_parent())
        question_ids = dict.fromkeys(item.id for item in suite.items.values())
        left_out += [name for name in question_ids if fold_id(name) not in kept]
    return {
        "official": any(suite.is_official for suite in suites),
        "fields": {role: key for suite in suites for role, key in suite.mapping.items()},
        "pinned": sorted(checksums.pinned_runs(suites[0].folder)),
        "parents": parents,
        "left_out": left_out,
    }


def _otc_tables(suite: Pairs, kept: set[str]) -> _Tables:
    """Return each table of an OTC suite, cut down to the kept requests and what they use."""
    kept_pairs = {
        (fold_id(pair.target_id), fold_id(pair.donor_id))
        for pair in suite.pairs.values()
        if fold_id(pair.items["T"].id) in kept
    }
    # A row may name a pair, a target alone, a donor alone, or neither of them.
    kept_subjects = {("", ""), *kept_pairs}
    for target_id, donor_id in kept_pairs:
        kept_subjects |= {(target_id, ""), ("", donor_id)}
    tables = {}
    for name in _OTC_TABLES:
        rows = _saved_rows(suite.folder / "data" / f"{name}.jsonl")
        tables[name] = [row for row in rows if _is_kept(row, kept, kept_subjects)]
    _drop_other_donors(tables["targets"], kept_pairs)
    used_pictures = {row.get("source_filename") for row in tables["targets"] + tables["donors"]}
    tables["sources"] = [row for row in tables["sources"] if row.get("filename") in used_pictures]
    return tables


def _saved_rows(path: Path) -> Iterator[Row]:
    """Yield a file's rows with their keys as they are spelled there. A missing file has none."""
    if path.exists():
        for _, row in read_records(path, raw_keys=True):
            yield row


def _is_kept(row: Row, request_ids: set[str], subjects: set[tuple[str, str]]) -> bool:
    """Return whether a row is about a kept request, or else about a kept (target id, donor id)."""
    fields = {fold_key(key): value for key, value in row.items()}
    if "request_id" in fields:
        return fold_id(fields["request_id"]) in request_ids
    return (fold_id(fields.get("target_id")), fold_id(fields.get("donor_id"))) in subjects


def _drop_other_donors(targets: list[Row], kept_pairs: set[tuple[str, str]]) -> None:
    """Remove from each target's row the donors with which it makes no kept pair."""
    for target in targets:
        if "donor_ids" in target:
            target["donor_ids"] = [
                donor_id
                for donor_id in target["donor_ids"]
                if (fold_id(target["target_id"]), fold_id(donor_id)) in kept_pairs
            ]


def _existing_pictures(parent: Path, tables: _Tables) -> list[str]:
    """Return the relative paths of the tables' source pictures and images that the parent has.

    The missing ones can be downloaded and rendered in the subset.
    """
    sources = releases.sources_folder(parent)
    source_names = (row.get("source_filename") for row in tables["targets"] + tables["donors"])
    paths = [inside(sources, name, parent) for name in source_names if name]
    for request in tables["requests"]:
        if "image" in request:
            paths.append(otc_layout.image_path(parent / "images", request))
    return [path.relative_to(parent).as_posix() for path in paths if path.is_file()]


def _ost_manifests(suite: Clips, kept: set[str]) -> Iterator[tuple[str, list[Row]]]:
    """Yield the name of each manifest that an OST suite has, with the rows of the kept clips.

    Each row gains the absent sounds that the probes ask about in the whole suite, so that the
    subset asks the same questions.
    """
    manifest_path = suite.files[0]
    saved_rows = dict(read_records(manifest_path, raw_keys=True))
    clips = [clip for clip_id, clip in suite.clips.items() if clip_id in kept]
    absent = {}
    if clips and "source" in clips[0].references:
        fields = manifests.field_options(suite.manifest)
        absent = absent_sounds(suite.manifest, suite.release, fields)
    for name, operations in manifests.FILES.items():
        if (manifest_path.parent / f"{name}.jsonl").exists():
            members = (clip for clip in clips if clip.operation in operations)
            yield name, [saved_rows[clip.line] | absent.get(clip.group, {}) for clip in members]


def _link(original: Path, link: Path) -> None:
    """Make `link` a hard link to a file, or a copy of it where a hard link cannot be made.

    If the file does not exist yet, `link` becomes a symbolic link, which works once it does.
    """
    link.parent.mkdir(parents=True, exist_ok=True)
    if not original.exists():
        # Windows lets few users make symbolic links. `verify` will then name the missing file.
        with suppress(OSError):
            link.symlink_to(original.resolve())
        return
    try:
        os.link(original.resolve(), link)
    except OSError:  # The original may be on another disk.
        shutil.copyfile(original, link)
