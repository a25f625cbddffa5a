"""A model's saved rows, from a file or from memory. Nothing after the gate takes a path."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ..base import credentials, releases
from ..base.console import Faults, InputError, excerpt
from ..base.records import (
    Row,
    fingerprint,
    fold_key,
    folded,
    native,
    natural_order,
    read_json,
    read_records,
    scalar,
    sha256,
)

AUDIO_BLIND, OFFLINE, STREAMING = ROUTES = ("audio-blind", "offline", "streaming")


class Setup(NamedTuple):
    """What tells one run from another, whatever task it answers and however many files hold it."""

    model: str
    route: str
    tags: tuple[tuple[str, str], ...]

    def label(self, among: Collection["Setup"], *, with_route: bool = True) -> str:
        """Return the model's name, with the route and the tags that not all of some runs share.

        >>> plain = Setup("m", OFFLINE, (("seed", "1"),))
        >>> ours = Setup("m", STREAMING, (("method", "ours"), ("seed", "1")))
        >>> ours.label([plain, ours]), plain.label([plain])
        ('m (streaming, method=ours)', 'm')
        """
        words = []
        if with_route and any(other.route != self.route for other in among):
            words.append(self.route)
        for tag in self.tags:
            if not all(tag in other.tags for other in among):
                words.append("=".join(tag))
        return f"{self.model} ({', '.join(words)})" if words else self.model

    @property
    def rank(self) -> tuple[object, ...]:
        """The key that sorts runs by their model, then their route, then their tags."""
        tags = [natural_order("=".join(tag)) for tag in self.tags]
        return releases.rank(self.model), ROUTES.index(self.route), tags


class Source(NamedTuple):
    """A model's saved rows. Make one with `from_file` or `from_rows`."""

    name: str  # Messages call it so.
    model: str  # Rows that name no model are this model's.
    record: Row  # This is the run record, or {}.
    path: Path | None = None
    rows: Sequence[object] = ()
    sha256: str = ""  # Rows in memory have none.
    record_path: Path | None = None
    only_model: str = ""  # If it is set, the rows that name another model are passed over.

    def numbered(self) -> Iterator[tuple[int, Row]]:
        """Yield each row with its line; in memory, that is its place counted from 1."""
        rows = read_records(self.path) if self.path else _numbered(self.rows, Faults(self.name))
        if not self.only_model:
            return rows
        return ((line, row) for line, row in rows if self.model_of(row) == self.only_model)

    def model_of(self, row: Row) -> str:
        return scalar(row.get("model")) or self.model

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
    def tags(self) -> dict[str, str]:
        """The factors that `run --tag` has recorded."""
        tags = dict(self.settings.get("tags", {}))
        return {fold_key(name): scalar(value) for name, value in tags.items()}

    def setup(self, model: str) -> Setup:
        return Setup(model, self.route, tuple(sorted(self.tags.items())))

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
    has_sections = all(isinstance(record.get(name, {}), dict) for name in sections)
    if not has_sections or not isinstance(record.get("settings", {}).get("tags", {}), dict):
        raise InputError(f"{path} is no run record. Restore it, or move it away.")
    if "adapter" in record:
        record["adapter"] = credentials.masked(record["adapter"])
    decoding = record.get("settings", {}).get("decoding")
    if isinstance(decoding, dict):  # Of the settings, only --extra-body can hold a secret.
        options = {name: value for name, value in decoding.items() if name != "model"}
        decoding |= credentials.masked(options)
    return record


def from_file(path: Path) -> Source:
    """Return a predictions file, with the run record beside it if there is one."""
    digest = sha256(path) if path.is_file() else ""
    source = Source(str(path), path.stem, {}, path, (), digest)
    if path.suffix != ".jsonl" or not path.with_suffix(".run.json").exists():
        return source
    record_path = path.with_suffix(".run.json")
    return source._replace(record=read_record(record_path), record_path=record_path)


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
