"""The files of an OTC suite that scoring does not need: targets, donors, sources and images."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from ..base.console import Faults, InputError, some
from ..base.records import Row, fold_id, inside, read_records
from ..scoring.items import Suite

CONDITIONS = ("O", "G", "T", "N-near", "donor-check")
WITHOUT_DONOR = ("O", "G")  # asked once for a target, and shared by its pairs
SHOWN_TO_MODELS = ("request_id", "image", "prompt")
RESTORE = "Restore the dataset's file; `benchmark.py verify` checks it."
SIDEBAR = 24  # pixels between the picture and S
GAP = 4  # pixels between the target box and P
Check = Callable[[object], bool]


def is_text(value: object) -> bool:
    return isinstance(value, str) and value != ""


def is_size(value: object, length: int = 2) -> bool:
    numbers = value if isinstance(value, list) else []
    return len(numbers) == length and all(type(n) is int and 0 <= n <= 20_000 for n in numbers)


def is_box(value: object) -> bool:
    return (
        isinstance(value, list)
        and is_size(value, 4)
        and value[0] < value[2]
        and value[1] < value[3]
    )


SOURCE: dict[str, Check] = {"source_filename": is_text, "source_sha256": is_text}
DONOR: dict[str, Check] = {"donor_id": is_text, "crop_box_xyxy_exclusive": is_box, **SOURCE}
TARGET: dict[str, Check] = {
    "target_id": is_text,
    "canvas_size": is_size,
    "donor_ids": lambda value: isinstance(value, list) and all(map(is_text, value)),
    **{f"{box}_xyxy_exclusive": is_box for box in ("target_bbox", "R", "P", "S")},
    **SOURCE,
}


def read_table(path: Path, fields: Mapping[str, Check]) -> dict[str, Row]:
    """Return a file's rows by their first field, with every listed field checked and so spelled."""
    if not path.exists():
        raise InputError(f"{path} does not exist, so the dataset is incomplete. {RESTORE}")
    faults, rows, lines = Faults(path), {}, dict[str, int]()
    for line, row in read_records(path):
        row |= {name: row.get(name.lower()) for name in fields}
        if bad := [name for name, is_good in fields.items() if not is_good(row[name])]:
            faults.add(line, f"{', '.join(bad)} missing or malformed.")
        elif (key := row[next(iter(fields))]) in rows:
            faults.add(line, f"{key} repeats line {lines[key]}.")
        else:
            rows[key], lines[key] = row, line
    faults.check(RESTORE)
    return rows


def read_plan(release: Path) -> tuple[list[Row], dict[str, Row], dict[tuple[str, str, str], Row]]:
    """Return the targets, the donors, and the requests by (target id, donor id, condition)."""
    data = release / "data"
    targets = read_table(data / "targets.jsonl", TARGET)
    donors = read_table(data / "donors.jsonl", DONOR)
    fields = dict.fromkeys(("request_id", "target_id", "condition", "image", "rgb_sha256"), is_text)
    rows = read_table(data / "requests.jsonl", fields).values()
    requests = {(r["target_id"], str(r.get("donor_id") or ""), r["condition"]): r for r in rows}
    planned = {(name, "", condition) for name in targets for condition in WITHOUT_DONOR}
    with_donor = [condition for condition in CONDITIONS if condition not in WITHOUT_DONOR]
    for name, target in targets.items():
        known = [donor for donor in target["donor_ids"] if donor in donors]
        planned |= {(name, donor, condition) for donor in known for condition in with_donor}
        if known != target["donor_ids"]:
            raise InputError(f"{data / 'targets.jsonl'}: {name} has an unknown donor. {RESTORE}")
    if odd := planned ^ set(requests):
        raise InputError(
            f"{data}: requests.jsonl and targets.jsonl disagree on {' '.join(min(odd))}. {RESTORE}"
        )
    return list(targets.values()), donors, requests


def geometry(target: Row) -> Row:
    """Return R's share of the picture and the side of R on which P lies, if a row has the boxes."""
    r, p = (target.get(f"{slot}_xyxy_exclusive", []) for slot in "rp")
    size = target.get("original_size") or target.get("canvas_size", [])
    if not (is_box(r) and is_box(p) and is_size(size) and all(size)):
        return {}
    right, down = p[0] - r[0], p[1] - r[1]
    sides = ("left", "right") if abs(right) > abs(down) else ("above", "below")
    share = (r[2] - r[0]) * (r[3] - r[1]) / (size[0] * size[1])
    return {"r_share": round(share, 4), "p_side": sides[max(right, down, key=abs) > 0]}


def has_room(target: Row) -> bool:
    """Return whether R fits in the picture on both sides of the box, as the spatial study asks."""
    box, r, s = (target[f"{name}_xyxy_exclusive"] for name in ("target_bbox", "R", "S"))
    return bool(min(box[0], s[0] - SIDEBAR - box[2]) >= r[2] - r[0] + GAP)


def image_path(folder: Path, request: Row) -> Path:
    """Return where a request's image is, in a folder of rendered images."""
    return (
        folder / inside(folder, request.get("image"), f"request {request.get('request_id')}").name
    )


def check_model_inputs(suite: Suite, remedy: str) -> None:
    """Refuse an OTC suite's model_inputs.jsonl unless it says what requests.jsonl does."""
    waiting = {name: item for (name, _), item in suite.items.items()}
    faults = Faults(path := suite.folder / "data" / "model_inputs.jsonl")
    for line, row in read_records(path):
        request = waiting.pop(fold_id(row.get("request_id")), None)
        if extra := sorted(set(row) - set(SHOWN_TO_MODELS)):
            faults.add(
                line, f"has {some(extra)}, and a model may be shown only {some(SHOWN_TO_MODELS)}."
            )
        elif request is None:
            faults.add(line, f"{row.get('request_id')} is repeated, or is no request.")
        elif (row.get("image"), row.get("prompt")) != (request.media, request.prompt):
            faults.add(line, "its image or prompt is not the request's.")
    if waiting:
        faults.add(None, f"lacks {some(item.id for item in waiting.values())}.")
    faults.check(remedy)


def check_assignments(release: Path, pairs: Iterable[tuple[str, str, str]]) -> None:
    """Refuse an assignments.jsonl that lists other target ids, donor ids and cohorts than these."""
    if not (path := release / "data" / "assignments.jsonl").exists():
        return
    keys, faults = ("target_id", "donor_id", "cohort"), Faults(path)
    unassigned = {tuple(map(fold_id, pair)) for pair in pairs}
    for line, row in read_records(path):
        if (key := tuple(fold_id(row.get(key)) for key in keys)) not in unassigned:
            faults.add(line, "is repeated, or is no pair of requests.jsonl.")
        unassigned.discard(key)
    if unassigned:
        faults.add(None, f"lacks {some(map(' '.join, sorted(unassigned)))}.")
    faults.check(RESTORE)
