"""The files of an OTC suite that scoring does not need: targets, donors, sources and images.

A target has three slots for a patch: R lies on the target, P beside it, and S in the sidebar.
"""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from ..base.console import Faults, InputError, some
from ..base.records import Row, fold_id, inside, read_records
from ..scoring.items import Suite

CONDITIONS = ("O", "G", "T", "N-near", "donor-check")
WITHOUT_DONOR = ("O", "G")  # These are asked once for a target, and its pairs share the answers.
_WITH_DONOR = tuple(condition for condition in CONDITIONS if condition not in WITHOUT_DONOR)
SHOWN_TO_MODELS = ("request_id", "image", "prompt")
RESTORE = "Restore the dataset's file; `benchmark.py verify` checks it."
SIDEBAR = 24  # This many pixels lie between the picture and the slot S.
GAP = 4  # This many pixels lie between the target's box and the slot P.

# A check says whether the value of a field is well formed.
Check = Callable[[object], bool]
# A request is identified by its target's id, its donor's id (or "") and its condition.
RequestKey = tuple[str, str, str]


def is_text(value: object) -> bool:
    """Return whether a value is a string that is not empty."""
    return isinstance(value, str) and value != ""


def _is_text_list(value: object) -> bool:
    return isinstance(value, list) and all(map(is_text, value))


def _is_pixel_list(value: object, length: int) -> bool:
    """Return whether a value is a list of this many whole numbers, each from 0 to 20,000."""
    if not isinstance(value, list) or len(value) != length:
        return False
    return all(type(number) is int and 0 <= number <= 20_000 for number in value)


def _is_size(value: object) -> bool:
    """Return whether a value is a width and a height in pixels."""
    return _is_pixel_list(value, 2)


def _is_box(value: object) -> bool:
    """Return whether a value is [x0, y0, x1, y1] in pixels, with some width and height."""
    if not (isinstance(value, list) and _is_pixel_list(value, 4)):
        return False
    x0, y0, x1, y1 = value
    return bool(x0 < x1 and y0 < y1)


# These are the fields that the rows of donors.jsonl and targets.jsonl need, each with its check.
_SOURCE: dict[str, Check] = {"source_filename": is_text, "source_sha256": is_text}
DONOR: dict[str, Check] = {"donor_id": is_text, "crop_box_xyxy_exclusive": _is_box, **_SOURCE}
TARGET: dict[str, Check] = {
    "target_id": is_text,
    "canvas_size": _is_size,
    "donor_ids": _is_text_list,
    **{f"{box}_xyxy_exclusive": _is_box for box in ("target_bbox", "R", "P", "S")},
    **_SOURCE,
}
_REQUEST = dict.fromkeys(("request_id", "target_id", "condition", "image", "rgb_sha256"), is_text)


def read_table(path: Path, fields: Mapping[str, Check]) -> dict[str, Row]:
    """Return a file's rows, keyed by the value of the first of `fields`, which may not repeat.

    Each field must pass its check. The reader folds keys to lower case, so each field is stored
    again under the spelling given here.
    """
    if not path.exists():
        raise InputError(f"{path} does not exist, so the dataset is incomplete. {RESTORE}")
    id_field = next(iter(fields))
    faults = Faults(path)
    rows = {}
    lines: dict[str, int] = {}
    for line, row in read_records(path):
        row |= {name: row.get(name.lower()) for name in fields}
        malformed = [name for name, is_good in fields.items() if not is_good(row[name])]
        row_id = row[id_field]
        if malformed:
            faults.add(line, f"{', '.join(malformed)} missing or malformed.")
        elif row_id in rows:
            faults.add(line, f"{row_id} repeats line {lines[row_id]}.")
        else:
            rows[row_id] = row
            lines[row_id] = line
    faults.check(RESTORE)
    return rows


def read_plan(release: Path) -> tuple[list[Row], dict[str, Row], dict[RequestKey, Row]]:
    """Return a suite's targets, its donors by id, and its requests by `RequestKey`.

    Refuse a suite whose requests are not exactly those that its targets call for.
    """
    data = release / "data"
    targets = read_table(data / "targets.jsonl", TARGET)
    donors = read_table(data / "donors.jsonl", DONOR)
    requests = {
        (row["target_id"], str(row.get("donor_id") or ""), row["condition"]): row
        for row in read_table(data / "requests.jsonl", _REQUEST).values()
    }
    for name, target in targets.items():
        if not all(donor_id in donors for donor_id in target["donor_ids"]):
            raise InputError(f"{data / 'targets.jsonl'}: {name} has an unknown donor. {RESTORE}")
    if unmatched := _planned_requests(targets) ^ set(requests):
        example = " ".join(min(unmatched))
        raise InputError(
            f"{data}: requests.jsonl and targets.jsonl disagree on {example}. {RESTORE}"
        )
    return list(targets.values()), donors, requests


def _planned_requests(targets: dict[str, Row]) -> set[RequestKey]:
    """Return the requests that should exist: O and G for each target, and three for each pair."""
    planned = set()
    for target_id, target in targets.items():
        planned |= {(target_id, "", condition) for condition in WITHOUT_DONOR}
        for donor_id in target["donor_ids"]:
            planned |= {(target_id, donor_id, condition) for condition in _WITH_DONOR}
    return planned


def geometry(target: Row) -> Row:
    """Return the share of the picture that the slot R covers, and on which side of R the slot P is.

    Return {} if the target's row lacks these boxes or the picture's size.
    """
    r_box = target.get("r_xyxy_exclusive", [])
    p_box = target.get("p_xyxy_exclusive", [])
    size = target.get("original_size") or target.get("canvas_size", [])
    if not (_is_box(r_box) and _is_box(p_box) and _is_size(size) and all(size)):
        return {}
    x0, y0, x1, y1 = r_box
    width, height = size
    share = (x1 - x0) * (y1 - y0) / (width * height)
    return {"r_share": round(share, 4), "p_side": _direction(p_box[0] - x0, p_box[1] - y0)}


def _direction(rightwards: int, downwards: int) -> str:
    """Return whether a shift goes mainly "left", "right", "above" or "below"."""
    if abs(rightwards) > abs(downwards):
        return "right" if rightwards > 0 else "left"
    return "below" if downwards > 0 else "above"


def has_room(target: Row) -> bool:
    """Return whether a slot as wide as R fits in the picture on both sides of the target's box.

    The spatial study uses only such targets.
    """
    box_left, _, box_right, _ = target["target_bbox_xyxy_exclusive"]
    r_left, _, r_right, _ = target["R_xyxy_exclusive"]
    picture_width = target["S_xyxy_exclusive"][0] - SIDEBAR
    narrower_side = min(box_left, picture_width - box_right)
    return bool(narrower_side >= r_right - r_left + GAP)


def image_path(folder: Path, request: Row) -> Path:
    """Return where a request's image is, in a folder of rendered images."""
    listed_path = inside(folder, request.get("image"), f"request {request.get('request_id')}")
    return folder / listed_path.name


def check_model_inputs(suite: Suite, remedy: str) -> None:
    """Refuse a model_inputs.jsonl unless it holds exactly each request's id, image and prompt."""
    path = suite.folder / "data" / "model_inputs.jsonl"
    faults = Faults(path)
    unlisted = {request_id: item for (request_id, _), item in suite.items.items()}
    for line, row in read_records(path):
        request = unlisted.pop(fold_id(row.get("request_id")), None)
        if extra_keys := sorted(set(row) - set(SHOWN_TO_MODELS)):
            allowed = some(SHOWN_TO_MODELS)
            faults.add(line, f"has {some(extra_keys)}, and a model may be shown only {allowed}.")
        elif request is None:
            faults.add(line, f"{row.get('request_id')} is repeated, or is no request.")
        elif (row.get("image"), row.get("prompt")) != (request.media, request.prompt):
            faults.add(line, "its image or prompt is not the request's.")
    if unlisted:
        faults.add(None, f"lacks {some(item.id for item in unlisted.values())}.")
    faults.check(remedy)


def check_assignments(release: Path, pairs: Iterable[tuple[str, str, str]]) -> None:
    """Refuse an assignments.jsonl unless it lists each (target id, donor id, cohort) exactly once.

    A suite need not have the file.
    """
    path = release / "data" / "assignments.jsonl"
    if not path.exists():
        return
    faults = Faults(path)
    unlisted = {tuple(map(fold_id, pair)) for pair in pairs}
    for line, row in read_records(path):
        pair = tuple(fold_id(row.get(key)) for key in ("target_id", "donor_id", "cohort"))
        if pair not in unlisted:
            faults.add(line, "is repeated, or is no pair of requests.jsonl.")
        unlisted.discard(pair)
    if unlisted:
        faults.add(None, f"lacks {some(map(' '.join, sorted(unlisted)))}.")
    faults.check(RESTORE)
