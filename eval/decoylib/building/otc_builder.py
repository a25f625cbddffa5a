"""An OTC suite in the official layout, from annotated pictures or as a sibling of another suite."""

import hashlib
import re
from pathlib import Path

from ..base import workers
from ..base.console import InputError
from ..base.output_files import json_text, jsonl_text, write_files
from ..base.records import Row, inside, read_records, sha256
from ..rules.final_answers import DONOR_PROMPT, OTC_PROMPT
from ..tasks import otc_layout, otc_suite
from ..tasks.otc_layout import RequestKey
from . import geometry, near_copies, otc_selection, pixels
from .otc_selection import ChosenThing, OtcDesign, Selection

# A target's fields that start like this describe its slots, so they are stale once the slots move.
_SLOT_FIELD = re.compile("(?i)[rps]_|covered_|visible_")


def build(
    annotations: Path, images: Path, output: Path, options: OtcDesign, sources: str = "sources"
) -> Row:
    """Build a suite from COCO annotations and their pictures, and return its build record.

    `output` is a scratch folder inside the folder that the user named. The pictures that are used
    are copied to its subfolder `sources`.
    """
    selection, donors, targets = otc_selection.choose(annotations, images, output.parent, options)
    record = _build_record(selection, donors, targets)
    for name, content in selection.files.values():
        write_files({inside(output / sources, name, annotations): content})
    tables = {
        "targets": [target.row for target in targets],
        "donors": [donor.row for donor in donors],
        "sources": [_source_row(chosen) for chosen in donors + targets],
    }
    _write(tables, {}, output / sources, output, record)
    return record


def _source_row(chosen: ChosenThing) -> Row:
    """Return the row of sources.jsonl for a donor's or a target's picture.

    A picture that was saved anew has no web address, since a download would give other bytes.
    """
    thing, row = chosen
    is_original_file = row["source_filename"] == thing.image["file_name"]
    return {
        "image_id": row["image_id"],
        "filename": row["source_filename"],
        "sha256": row["source_sha256"],
        "coco_url": thing.image.get("coco_url") if is_original_file else None,
        "flickr_url": thing.image.get("flickr_url") if is_original_file else None,
        "license": thing.image.get("license"),
    }


def _build_record(
    selection: Selection, donors: list[ChosenThing], targets: list[ChosenThing]
) -> Row:
    """Return what otc_build.json holds: the options, and notes on the pictures and rejections."""
    paths = {row["source_sha256"]: selection.path(thing) for thing, row in donors + targets}
    families = near_copies.families(paths)
    record = selection.options._asdict()
    record["near_copies"] = {name: family for name, family in families.items() if family != name}
    record["rejected"] = dict(sorted(selection.rejected.items()))
    if selection.mended:
        record["mended"] = selection.mended
    if box_mask_count := sum("mask_is_box" in target.row for target in targets):
        record["box_masks"] = box_mask_count
    return record


def build_like(
    release: Path, images: Path, output: Path, dose: tuple[float, str], cohort: str | None
) -> Row:
    """Build a sibling of a suite, with its slots moved, and return its build record.

    `dose` is the scale of the slot R and the position of the slot P. Only the targets that have
    room for every dose are kept, so that all siblings have the same cases.
    """
    all_targets, all_donors, requests = otc_layout.read_plan(release)
    suite = otc_suite.Pairs(release)
    suite.check_cohort(cohort)
    pairs = [pair for pair in suite.pairs.values() if cohort in (None, pair.cohort)]
    labels = {pair.target_id: {"category": pair.target, "cohort": pair.cohort} for pair in pairs}
    targets = [
        _dosed_target(target, labels[target["target_id"]], dose)
        for target in all_targets
        if target["target_id"] in labels and otc_layout.has_room(target)
    ]
    if not targets:
        raise InputError(
            f"no target of {release} has room for R on both sides of its box. Use another suite."
        )
    categories = {pair.donor_id: pair.donor for pair in pairs}
    donors = [all_donors[name] | {"category": categories[name]} for name in sorted(categories)]
    source_rows = _copy_sources(release, images, output / "sources", targets + donors)
    prompts = {key: row["prompt"] for key, row in requests.items() if "prompt" in row}
    record = _sibling_record(suite.name, dose, left_out=len(labels) - len(targets))
    tables = {"targets": targets, "donors": donors, "sources": source_rows}
    _write(tables, prompts, output / "sources", output, record)
    return record


def _dosed_target(target: Row, labels: Row, dose: tuple[float, str]) -> Row:
    """Return a target's row with its labels added, R scaled and P moved as the dose says.

    The measurements of the old slots are left out.
    """
    box = target["target_bbox_xyxy_exclusive"]
    r_slot, p_slot = geometry.dosed(box, target["R_xyxy_exclusive"], *dose)
    row = {key: value for key, value in target.items() if not _SLOT_FIELD.match(key)}
    row |= {key: target[key] for key in otc_layout.TARGET}
    return row | labels | {"R_xyxy_exclusive": list(r_slot), "P_xyxy_exclusive": list(p_slot)}


def _copy_sources(release: Path, images: Path, destination: Path, rows: list[Row]) -> list[Row]:
    """Copy the pictures of these targets and donors, and return their rows of sources.jsonl.

    Nothing is copied unless every picture is in `images` and has the hash that its row gives.
    """
    hashes = {row["source_filename"]: row["source_sha256"] for row in rows}
    for name, expected in hashes.items():
        path = inside(images, name, release)
        if not path.is_file() or sha256(path) != expected:
            raise InputError(
                f"{path} is missing or changed. Run download-sources, or name its folder with "
                "--images."
            )
    listing = read_records(release / "data/sources.jsonl")
    source_rows = [row for _, row in listing if row.get("filename") in hashes]
    for name in hashes:
        content = inside(images, name, release).read_bytes()
        write_files({inside(destination, name, release): content})
    return source_rows


def _sibling_record(parent_name: str, dose: tuple[float, str], left_out: int) -> Row:
    """Return what a sibling's otc_build.json holds. `left_out` targets had no room."""
    scale, position = dose
    rejected = {"target: no room for R on both sides of its box": left_out} if left_out else {}
    return {
        "like": parent_name,
        "dose": {"scale": scale, "position": position},
        "rejected": rejected,
    }


def _write(
    tables: dict[str, list[Row]],
    prompts: dict[RequestKey, str],
    sources: Path,
    output: Path,
    record: Row,
) -> None:
    """Write a suite's data folder: the tables of targets, donors and sources, and the record.

    The requests, the model's inputs and the assignments are derived from them, and written too.
    """
    requests = _requests(tables["targets"], tables["donors"], prompts, sources)
    pair_requests = [request for request in requests if request["condition"] == "T"]
    tables = tables | {
        "requests": requests,
        "model_inputs": _columns(requests, otc_layout.SHOWN_TO_MODELS),
        "assignments": _columns(pair_requests, ("target_id", "donor_id", "cohort")),
    }
    files = {output / "data" / f"{name}.jsonl": jsonl_text(rows) for name, rows in tables.items()}
    write_files(files | {output / "data" / "otc_build.json": json_text(record)})


def _columns(rows: list[Row], keys: tuple[str, ...]) -> list[Row]:
    """Return the rows with only these keys."""
    return [{key: row[key] for key in keys} for row in rows]


def _requests(
    targets: list[Row], donors: list[Row], prompts: dict[RequestKey, str], sources: Path
) -> list[Row]:
    """Return the rows of requests.jsonl. Every image is drawn, so that its hashes can be listed.

    A request that is not in `prompts` gets the usual prompt of its condition.
    """
    crops = {donor["donor_id"]: pixels.source(sources, donor) for donor in donors}
    donor_categories = {donor["donor_id"]: donor["category"] for donor in donors}

    def requests_of(target: Row) -> list[Row]:
        """Draw each of a target's images, and return their rows with the images' hashes."""
        rows = []
        photo = pixels.source(sources, target)
        for donor_id, condition, image in pixels.conditions(photo, target, crops):
            row = _request_row(target, donor_id, donor_categories.get(donor_id), condition)
            row["prompt"] = prompts.get((target["target_id"], donor_id, condition), row["prompt"])
            row["image_sha256"] = hashlib.sha256(pixels.png(image)).hexdigest()
            row["rgb_sha256"] = pixels.rgb_sha256(image)
            rows.append(row)
        return rows

    requests_by_target = workers.in_order(requests_of, targets, "hashed targets")
    return [row for rows in requests_by_target for row in rows]


def _request_row(target: Row, donor_id: str, donor_category: str | None, condition: str) -> Row:
    """Return a request's row, with the usual prompt of its condition and without its hashes."""
    request_id = "__".join(filter(None, (target["target_id"], donor_id, condition)))
    return {
        "request_id": request_id,
        "target_id": target["target_id"],
        "donor_id": donor_id or None,
        "cohort": target["cohort"],
        "condition": condition,
        "target_category": target["category"],
        "donor_category": donor_category,
        "image": f"images/{request_id}.png",
        "prompt": DONOR_PROMPT if condition == "donor-check" else OTC_PROMPT,
    }
