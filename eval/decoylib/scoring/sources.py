"""A model's saved rows, from a file or from memory. Nothing after the gate takes a path."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ..base import credentials
from ..base.console import Faults, InputError, excerpt
from ..base.records import Row, fingerprint, folded, native, read_json, read_records, sha256

AUDIO_BLIND, OFFLINE, STREAMING = ROUTES = ("audio-blind", "offline", "streaming")


class Source(NamedTuple):
    """A model's saved rows. Make one with `from_file` or `from_rows`."""

    name: str  # Messages call it so.
    model: str  # Rows that name no model are this model's.
    record: Row  # This is the run record, or {}.
    path: Path | None = None
    rows: Sequence[object] = ()
    sha256: str = ""  # Rows in memory have none.

    def numbered(self) -> Iterator[tuple[int, Row]]:
        """Yield each row with its line; in memory, that is its place counted from 1."""
        return read_records(self.path) if self.path else _numbered(self.rows, Faults(self.name))

    @property
    def settings(self) -> Row:
        return dict(self.record.get("settings", {}))

    @property
    def route(self) -> str:
        """How the clips reached the model: one of ROUTES. Without a record, it is offline."""
        preprocessing = self.settings.get("preprocessing")
        if isinstance(preprocessing, dict) and preprocessing.get("sound_route") == "none":
            return AUDIO_BLIND
        return STREAMING if self.settings.get("stream") else OFFLINE

    @property
    def unproven(self) -> list[str]:
        """The media of which the run record cannot show that they reached the model."""
        return [key.removesuffix("_check") for key in unmade_checks(self.record)]

    @property
    def prompts(self) -> tuple[str, ...]:
        """What the run record says was sent in place of the suite's prompt, or before it."""
        settings = self.settings
        if "system" in settings:
            return str(settings["system"]), str(settings.get("prompt", "{question}"))
        return (str(settings["prompt"]),) if "prompt" in settings else ()


def unmade_checks(record: Row) -> Row:
    """Return a run record's media checks that showed nothing. They stay with its answers."""
    checks = ((key, str(said)) for key, said in record.items() if key.endswith("_check"))
    return {key: said for key, said in checks if said.startswith(("skipped", "not pos", "failed"))}


def worded(template: str, question: str) -> str:
    """Return a run's own prompt, in which {question} stands for the suite's."""
    return template.replace("{question}", question)


def read_record(path: Path) -> Row:
    """Return a run record, with any secret that it holds hidden."""
    record = read_json(path)
    sections = ("settings", "media", "suite", "adapter")
    if not all(isinstance(record.get(name, {}), dict) for name in sections):
        raise InputError(f"{path} is no run record. Restore it, or move it away.")
    return record | {
        name: credentials.masked(record[name]) for name in ("settings", "adapter") if name in record
    }


def from_file(path: Path) -> Source:
    """Return a predictions file, with the run record beside it if there is one."""
    has_record = path.suffix == ".jsonl" and path.with_suffix(".run.json").exists()
    record = read_record(path.with_suffix(".run.json")) if has_record else {}
    return Source(str(path), path.stem, record, path, (), sha256(path) if path.is_file() else "")


def from_rows(rows: Iterable[object], model: str) -> Source:
    """Return rows in memory: dicts, named tuples or a pandas DataFrame."""
    if hasattr(rows, "itertuples") and hasattr(rows, "to_dict"):  # A DataFrame yields its columns.
        rows = rows.to_dict("records")
    return Source("<rows>", model, {}, None, list(rows))


def _numbered(rows: Sequence[object], faults: Faults) -> Iterator[tuple[int, Row]]:
    """Yield rows in memory as if they were read from a file, refusing any that is no dict."""
    for line, row in enumerate(rows, 1):
        row = row._asdict() if hasattr(row, "_asdict") else row
        if isinstance(row, dict | Mapping):
            yield line, folded({str(key): native(cell) for key, cell in row.items()}, line, faults)
        else:
            faults.add(line, f"expected a JSON object, found {excerpt(row)}.")
    faults.check("Mend or remove these rows: each must be a dict.")


def prompt_hashes(sources: Sequence[Source]) -> str:
    """Return a signature's `prompt`, which is empty unless a run had a prompt of its own."""
    hashes = {fingerprint(source.prompts) if source.prompts else "default" for source in sources}
    return "" if hashes == {"default"} else "+".join(sorted(hashes))
