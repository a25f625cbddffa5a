"""A suite that is part of a larger one, so that answers to the whole can be scored on it."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from console import InputError, of_kind, plural
from forms import FORMS
from records import Row, fold_id, read_json

if TYPE_CHECKING:  # OTC's scorer starts sooner without it
    from manifests import Manifest

RECORD = "data/subset.json"


def record(folder: Path) -> Row:
    """Return what `subset` wrote of a dataset's origin, or {}."""
    if not (path := folder / RECORD).exists():
        return {}
    found = read_json(path)
    if not all(isinstance(found.get(key), list) for key in ("left_out", "parents")):
        raise InputError(f"{path} is no record of a subset. Restore it, or draw the subset again.")
    return found


def left_out(folder: Path) -> set[str]:
    """Return the folded ids that a subset's parents have, and it has not."""
    return set(map(fold_id, record(folder).get("left_out", ())))


def whole(manifest: "Manifest") -> "Manifest | None":
    """Return the dataset's own manifest, if this one is a cut of it."""
    import manifests

    near, id_key = manifest.path.parent, manifest.mapping["id"]
    fields = [f"{role}={key}" for role, key in manifest.mapping.items() if "aliases" not in role]
    own = {fold_id(case.row[id_key]): case.operation for case in manifest.cases.values()}
    for folder in (near, near / "data", (manifest.release or Path()) / "data", Path("data")):
        for path in (folder / name for name in FORMS[manifest.task].manifests):
            with suppress(InputError):  # there is none here, or some other dataset's
                larger = manifests.load(path, manifest.task, fields, references=False)
                if own.items() < {key: c.operation for key, c in larger.cases.items()}.items():
                    return larger
    return None


def note(rows: int) -> list[str]:
    """Return the warning that counts the rows of a run that lie outside the part."""
    text = f"left out {plural(rows, 'row')} of the larger suite, of which this is a part."
    return [of_kind("outside", text)] if rows else []
