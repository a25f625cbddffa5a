"""A stored result, held against the text that we would write for it today."""

import json
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..base import checksums
from ..base.output_files import encode, json_text
from ..base.records import Row, fold_key, read_json, read_text
from ..scoring.score import Score
from ..tasks.registry import changed_parts
from . import differences

# A later release may change these parts of a signature, though the numbers stay as they were.
_VERSIONS = ("rules", "lexicon", "stats", "resample")


@contextmanager
def _as_file(text: str, suffix: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "fresh").with_suffix(suffix)
        path.write_bytes(encode(text))
        yield path


def columns_of(text: str, suffix: str) -> set[str]:
    """Return the folded columns of the first row of a file that we would write."""
    with _as_file(text, suffix) as path:
        return set(map(fold_key, (differences.read_rows(path) or [{}])[0]))


def differences_from(
    path: Path, text: str, scores: Sequence[Score] = (), *, suffix: str = "", rounded: bool = False
) -> list[str]:
    """Return a line for each place in which a stored file differs from its fresh text.

    `scores` are those that the text was made from. `suffix` is the text's, if not the file's.
    """
    if scores and path.suffix == ".json" and read_text(path).lstrip().startswith("{"):
        text = _as_once_written(read_json(path), json.loads(text), scores)
    with _as_file(text, suffix or path.suffix) as fresh:
        return differences.between(path, fresh, rounded=rounded)


def _as_once_written(old: Row, new: Any, scores: Sequence[Score]) -> str:
    """Return fresh JSON, with the stored file's words wherever those are no difference.

    They are none if a later release has added a key, if only a version has changed, or if a file's
    hash differs only because its line ends do.
    """
    if not isinstance(new, dict):
        return json_text(new)
    new = _without_added_keys(new, old)
    if _is_same_signature(str(old.get("signature", "")), str(new.get("signature", "")), scores[0]):
        new["signature"] = old["signature"]
    was, now = (side.get("input_sha256") for side in (old, new))
    if isinstance(was, dict) and isinstance(now, dict) and was != now:
        forms = [checksums.hashes_of(path.read_bytes()) for path in scores[0].inputs]
        for name in now:
            if any(now[name] in hashes and was[name] in hashes for hashes in forms):
                now[name] = was[name]
    return json_text(new)


def _without_added_keys(new: Row, old: Row) -> Row:
    """Return JSON without the keys that an older file lacks. A whole table is never excused."""
    kept = {}
    for key, value in new.items():
        if isinstance(value, dict) and isinstance(old.get(key), dict):
            kept[key] = _without_added_keys(value, old[key])
        elif key in old or isinstance(value, list):
            kept[key] = value
    return kept


def _is_same_signature(was: str, now: str, score: Score) -> bool:
    """Return whether a stored signature differs at most in versions and in parts that it predates.

    The hash of the media cannot be compared where the dataset does not list their hashes.
    """
    excused = set(_VERSIONS)
    if score.task.has_clips and not checksums.pinned(score.suite.folder):
        excused.add("inputs")
    changed = changed_parts(was, now).items()
    return bool(was) and all(part in excused or old == "none" for part, (old, _) in changed)
