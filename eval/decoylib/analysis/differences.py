"""What differs between two result files, cell by cell, whatever their row order or encoding."""

import difflib
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from ..base import spreadsheets
from ..base.console import InputError, excerpt
from ..base.output_files import FORMULA_STARTS
from ..base.records import Row, flatten, fold_id, fold_key, read_json, read_records, read_text

SUMMARY_KEYS = (
    "model scoring cohort part donor_id scope donor_category by sound operation condition metric "
    "label"
).split()
CASE_KEYS = (
    ["request_id"],
    ["target_id", "donor_id"],
    ["id", "model", "condition"],
    ["mode", "model", "t", "n"],
)
STUDY_VALUES = frozenset(  # every other column of a study's files is a key
    """mean sample_sd n_runs ci_low ci_high difference p p_holm rules_low rules_high detectable
    count n percent""".split()
)
KNOWN = [*SUMMARY_KEYS, "request_id", "target_id", "id", "pairs", "value", "percent"]
Entry = tuple[str, dict[str, tuple[str, str]]]
NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")


def signature_files(path: Path) -> list[Path]:
    """Return the files in which a result file's signature may be saved."""
    stem = re.sub(r"\.(pairs|summary|signature|flips)$", "", path.stem)
    names = (f"{stem}.signature.json", f"{stem}.summary.json", "summary.json")
    if stem in ("study", "contrasts", "flows", "slices"):
        return [path.parent / "study.json"]
    return [path.parent / name for name in names]


def signature(path: Path) -> str:
    """Return the signature that was saved with a result file, or ""."""
    for saved in signature_files(path):
        with suppress(InputError):
            about = read_json(saved)  # `study` and `compare` once saved only those of their runs
            runs = [
                *about.get("signatures", []),
                *(s["signature"] for s in about.get("scores", [])),
            ]
            return str(about.get("signature", next(iter(runs), "")))
    return ""


def read_rows(path: Path) -> list[Row] | None:
    """Return a file's rows, or None if it is no table. A JSON object is a row after its lists'."""
    suffix = path.suffix.lower()
    if suffix in (".csv", ".tsv"):
        return [row for _, row in spreadsheets.read_table(path, KNOWN)]
    if suffix == ".jsonl" or (suffix == ".json" and read_text(path).lstrip().startswith("[")):
        return [row for _, row in read_records(path)]
    if suffix != ".json":
        return None
    whole = read_json(path)
    tables = [
        k for k, v in whole.items() if isinstance(v, list) and all(isinstance(r, dict) for r in v)
    ]
    return [*(row for name in tables for row in whole.pop(name)), dict(flatten(whole))]


def keyed(rows: Iterable[Row]) -> dict[tuple[object, ...], Entry]:
    """Return each row's name and its cells, as (column, text), by folded key and folded column."""
    found: dict[tuple[object, ...], Entry] = {}
    seen = Counter[tuple[str, ...]]()
    for row in rows:
        cells = {
            fold_key(k): (k, v if isinstance(v, str) else json.dumps(v)) for k, v in row.items()
        }
        columns = next((keys for keys in CASE_KEYS if keys[0] in cells), SUMMARY_KEYS)
        if cells.keys() & {"n_runs", "p_holm", "percent"}:
            columns = sorted(cells.keys() - STUDY_VALUES)
        values = [unguarded(cells[column][1]) for column in columns if column in cells]
        seen[key := tuple(map(fold_id, values))] += 1
        found[key, seen[key]] = (" ".join(values) or "(top level)", cells)
    return found


def unguarded(text: str) -> str:
    """Return a cell without the apostrophe that keeps a spreadsheet from running it."""
    return text[1:] if text.startswith("'") and text.startswith(FORMULA_STARTS, 1) else text


def _ungrouped(cell: str, other: str) -> str:
    """Return a count without its thousands separators; any other cell as it is.

    "1,600" is a count, since a spreadsheet saves 1.6 as "1,6". "1,625" is one beside another count.

    >>> _ungrouped("1,600", "1.6"), _ungrouped("1.600", "1600"), _ungrouped("0,125", "0.125")
    ('1600', '1600', '0,125')
    """
    is_grouped = re.fullmatch(r"-?[1-9]\d{0,2}([,. \xa0\u202f'])\d{3}(\1\d{3})*", cell)
    is_count = other.removeprefix("-").isdigit() or (cell.endswith("0") and "." not in cell)
    return re.sub(r"[^\d-]", "", cell) if is_grouped and is_count else cell


def same(column: str, old: str, new: str, tolerance: float, rounded: bool) -> bool:
    """Return whether two cells say the same. If `rounded`, one may have lost digits to Excel."""
    old, new = (unguarded(text).replace("\r\n", "\n").replace("\r", "\n") for text in (old, new))
    if old == new or column.endswith(("answer", "description")):
        return old == new
    old, new = old.strip(), new.strip()
    old, new = _ungrouped(old, new), _ungrouped(new, old)
    if not (NUMBER.fullmatch(old) and NUMBER.fullmatch(new)) or "sha256" in column:
        return old == new or (old.lower() == new.lower() and old.lower() in ("true", "false"))
    a, b = (float(text.replace(",", ".")) for text in (old, new))
    if old.isdigit() and new.isdigit():
        return a == b  # counts get no tolerance
    kept = [
        (x, (round(y, 9) if abs(y) > 1e-5 else y, float(f"{y:.10g}"), float(f"{y:.15g}")))
        for x, y in ((a, b), (b, a))
    ]
    return abs(a - b) <= tolerance or (rounded and any(x in forms for x, forms in kept))


def between_rows(old: list[Row], new: list[Row], tolerance: float, rounded: bool) -> Iterator[str]:
    before, after = keyed(old), keyed(new)
    columns = [
        {k: name for _, cells in side.values() for k, (name, _) in cells.items()}
        for side in (before, after)
    ]
    if "unread" not in columns[0]:  # a stored summary may lack it
        columns[1].pop("unread", None)
    for verb, (own, other) in (("missing", columns), ("added", columns[::-1])):
        yield from (
            f"{verb} column: {name}" for key, name in own.items() if key not in other and other
        )
    for key, (name, cells) in before.items():
        if key not in after:
            yield f"missing row: {name}"
            continue
        for column in filter(columns[1].__contains__, columns[0]):
            was, now = (side.get(column, ("", ""))[1] for side in (cells, after[key][1]))
            if not same(column, was, now, tolerance, rounded):
                yield f"{name}: {columns[0][column]}: {shown(was)} -> {shown(now)}"
    yield from (f"added row: {name}" for key, (name, _) in after.items() if key not in before)


def shown(cell: str) -> str:
    return cell if NUMBER.fullmatch(cell) else excerpt(cell, 300)


def between(old: Path, new: Path, *, tolerance: float = 0.0, rounded: bool = False) -> list[str]:
    """Return a line for each changed cell and each added or missing row or column."""
    if old.is_file() and new.is_file() and old.read_bytes() == new.read_bytes():
        return []
    before, after = read_rows(old), read_rows(new)
    if before is not None and after is not None:
        return list(between_rows(before, after, tolerance, rounded))
    texts = [
        path.read_bytes().decode("utf-8-sig", "backslashreplace").splitlines()
        for path in (old, new)
    ]
    if "\0" in "".join(texts[0][:5] + texts[1][:5]):
        return ["the bytes differ"]
    return [
        line[:200]
        for line in difflib.unified_diff(texts[0], texts[1], n=0, lineterm="")
        if line[0] != "@"
    ][2:]
