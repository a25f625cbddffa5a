"""The rows of the four tasks' predictions. A scorer can tell them apart with no rule loaded."""

from collections.abc import Iterable

from ..base.console import InputError
from ..base.records import Row, fold_id
from ..scoring.row_format import RowFormat
from ..scoring.sources import Source

CLIP_MODES = ("av", "audio_only", "neutral_video")
PROBE_ROLES = ("source", "donor", "control")  # A probe's id ends in the role that it asks about.


class _OtcRows(RowFormat):
    def fit(self, row: Row) -> int:
        """A clip's row may have a `request_id` too, which a server has given it."""
        is_of_clip = "id" in row and ("condition" in row or "description" in row)
        return int("request_id" in row and not is_of_clip)


class _EventRows(RowFormat):
    def fit(self, row: Row) -> int:
        """A CLASH row may have a `description` too, as a note."""
        return int(self.has_keys(row) and not ("answer" in row and "condition" in row))


class _ProbeRows(RowFormat):
    def fit(self, row: Row) -> int:
        """A probe's row has the keys of a CLASH row, and only its id fits the probes better."""
        is_probe = self.has_keys(row) and fold_id(row["id"]).rpartition("__")[2] in PROBE_ROLES
        return 2 if is_probe else 0


OTC = _OtcRows("request_id", "answer", run_folder="", scorer="evaluate")
EVENTS = _EventRows(
    "id", "description", "audio_event", "score-events", CLIP_MODES, "av", names_model=True
)
CLASH = RowFormat(
    "id", "answer", "clash", "score-clash", CLIP_MODES, names_model=True, silence_is_wrong=True
)
PROBES = _ProbeRows("id", "answer", "probes", "score-probes", CLIP_MODES, "av", names_model=True)


def best_fit(row: Row, formats: Iterable[RowFormat]) -> RowFormat | None:
    """Return the format that a row fits best, or None if it fits none."""
    best = max(formats, key=lambda candidate: candidate.fit(row))
    return best if best.fit(row) else None


def check_scorer(expected: RowFormat, source: Source) -> Source:
    """Return a run, unless its first row shows that it is meant for another task's scorer."""
    line, row = next(source.numbered(), (1, {}))
    other = best_fit(row, (OTC, EVENTS, CLASH, PROBES))
    if other and other.has_keys(row) and not expected.has_keys(row):
        raise InputError(
            f"{source.name}, line {line}: has {other.id_key} and {other.text_key}, where "
            f"{expected.id_key} and {expected.text_key} belong. Use `benchmark.py {other.scorer}`, "
            "or rename the keys."
        )
    return source
