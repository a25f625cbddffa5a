"""A model's saved rows, from a file or from memory. Nothing after the gate takes a path."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ..base import credentials
from ..base.console import Faults, InputError, excerpt
from ..base.records import Row, fingerprint, folded, native, read_json, read_records, sha256


class Source(NamedTuple):
    """A model's saved rows. Make one with `from_file` or `from_rows`."""

    name: str  # for messages
    model: str  # for rows that name none
    record: Row  # the run record, or {}
    path: Path | None = None
    rows: Sequence[object] = ()
    sha256: str = ""  # of the file

    def numbered(self) -> Iterator[tuple[int, Row]]:
        """Yield each row with its line; in memory, that is its place counted from 1."""
        return read_records(self.path) if self.path else _numbered(self.rows, Faults(self.name))

    @property
    def settings(self) -> Row:
        return dict(self.record.get("settings", {}))

    @property
    def unproven(self) -> list[str]:
        """The media of which the run record cannot show that they reached the model."""
        return [key.removesuffix("_check") for key in unmade_checks(self.record)]

    @property
    def prompts(self) -> tuple[str, ...]:
        """What the run record says was sent in place of the suite's prompt, or before it."""
        own = self.settings
        if "system" in own:
            return str(own["system"]), str(own.get("prompt", "{question}"))
        return (str(own["prompt"]),) if "prompt" in own else ()


def unmade_checks(record: Row) -> Row:
    """Return a run record's media checks that showed nothing. They stay with its answers."""
    checks = ((key, str(said)) for key, said in record.items() if key.endswith("_check"))
    return {key: said for key, said in checks if said.startswith(("skipped", "not pos", "failed"))}


def worded(template: str, question: str) -> str:
    """Return a run's own prompt, in which {question} stands for the suite's."""
    return template.replace("{question}", question)


def read_record(path: Path) -> Row:
    record, sections = read_json(path), ("settings", "media", "suite", "adapter")
    if not all(isinstance(record.get(name, {}), dict) for name in sections):
        raise InputError(f"{path} is no run record. Restore it, or move it away.")
    return record | {
        name: credentials.masked(record[name]) for name in ("settings", "adapter") if name in record
    }


def from_file(path: Path) -> Source:
    """Return a predictions file, with the run record beside it if there is one."""
    has_record = path.suffix == ".jsonl" and (beside := path.with_suffix(".run.json")).exists()
    record = read_record(beside) if has_record else {}
    return Source(str(path), path.stem, record, path, (), sha256(path) if path.is_file() else "")


def from_rows(rows: Iterable[object], model: str) -> Source:
    if hasattr(rows, "itertuples") and hasattr(rows, "to_dict"):  # a DataFrame yields its columns
        rows = rows.to_dict("records")
    return Source("<rows>", model, {}, None, list(rows))


def _numbered(rows: Sequence[object], faults: Faults) -> Iterator[tuple[int, Row]]:
    for line, row in enumerate(rows, 1):
        row = row._asdict() if hasattr(row, "_asdict") else row
        if isinstance(row, dict | Mapping):
            yield line, folded({str(key): native(cell) for key, cell in row.items()}, line, faults)
        else:
            faults.add(line, f"expected a JSON object, found {excerpt(row)}.")
    faults.check("Mend or remove these rows: each must be a dict.")


def prompt_hashes(sources: Sequence[Source]) -> str:
    """Return a signature's `prompt`, which is empty unless a run had a prompt of its own."""
    hashes = sorted({fingerprint(own.prompts) if own.prompts else "default" for own in sources})
    return "" if hashes == ["default"] else "+".join(hashes)
