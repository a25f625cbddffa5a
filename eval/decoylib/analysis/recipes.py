"""How `tables`, `study` or `diagnose` was called, in a form that another machine can repeat.

A recipe has the options that decide what is written, and names each input by its hash. It has no
path: whoever repeats it says where the dataset and the runs are.
"""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..base import folder_records
from ..base.console import InputError, excerpt
from ..base.folder_records import Making
from ..base.records import Row, sha256
from ..scoring.choices import Choices
from ..scoring.sources import Source
from ..scoring.task import Task
from ..tasks.registry import RULES

Listed = tuple[Source, Mapping[str, str]]  # A run, with any factors that its record lacks.
PROTOCOLS = ("0.1.0", "0.2.0", "0.3.0")
GET_UNEDITED = "Get the unedited file from the author."
# These fields of Choices are recorded. The others are paths, or are not the user's to set.
_CHOICES = "field cohort conditions allow_partial as_is final_answer resample slice".split()
_REPEATED = ("field", "name", "scoring")  # These options are typed once for each value.


class Recipe(NamedTuple):
    """A command, and those of its options that are not among the Choices."""

    command: str
    chosen: Choices
    scoring: Sequence[str] = ()
    protocol: str = PROTOCOLS[0]
    by: Sequence[str] = ()
    over: Sequence[str] = ()
    baseline: Sequence[str] = ()  # Each is FACTOR=VALUE.
    name: Sequence[str] = ()  # Each is OLD=NEW.
    order: Sequence[str] = ()
    metrics: Sequence[str] = ()
    model: str = ""
    baseline_model: str = ""

    @property
    def rule(self) -> str | None:
        """The one rule that was named, for a command that takes only one."""
        return self.scoring[-1] if self.scoring else None

    @property
    def options(self) -> Row:
        """The options that are not at their default, and the bootstrap's two, by their names."""
        values = self._asdict() | {name: getattr(self.chosen, name) for name in _CHOICES}
        given = {name: values[name] for name in _KINDS if values.get(name)}
        if self.protocol == PROTOCOLS[0]:
            del given["protocol"]
        return given | {"draws": self.chosen.draws, "seed": self.chosen.seed}

    def typed(self) -> str:
        """Return the command with its options, as a user types them."""
        words = [self.command]
        for name, value in self.options.items():
            flag = f"--{name.replace('_', '-')}"
            if value is True:
                words.append(flag)
            elif name in _REPEATED:
                words += [word for each in value for word in (flag, each)]
            else:
                words += [flag, str(value) if isinstance(value, str | int) else ",".join(value)]
        return shlex.join(words)


# A record may hold these options, each with a value of this type. A list holds texts.
_KINDS: dict[str, type] = {
    **dict.fromkeys("protocol model baseline_model cohort".split(), str),
    **dict.fromkeys("scoring by over baseline name order metrics".split(), list),
    **dict.fromkeys("slice conditions field resample".split(), list),
    **dict.fromkeys("allow_partial as_is final_answer".split(), bool),
    **dict.fromkeys(("draws", "seed"), int),
}


def from_record(making: Making, places: Choices, record: Path) -> Recipe:
    """Return a recorded recipe, with the dataset, manifest and lexicons that `places` names."""
    options = making.details.get("options")
    if not isinstance(options, dict):
        raise InputError(f"{record} has no options for `{making.command}`. {GET_UNEDITED}")
    for name, value in options.items():
        if not _is_allowed(name, value):
            raise InputError(
                f"{record} has the option {excerpt(name)} with the value {excerpt(value)}, which "
                f"`{making.command}` does not record. {GET_UNEDITED}"
            )
    shared = {name: value for name, value in options.items() if name not in Recipe._fields}
    chosen = Choices(places.release, places.data, lexicon=places.lexicon)._replace(**shared)
    others: dict[str, Any] = {name: options[name] for name in options if name not in shared}
    return Recipe(making.command, chosen.checked(), **others)


def _is_allowed(name: str, value: Any) -> bool:
    if type(value) is not _KINDS.get(name):
        return False
    if isinstance(value, list):
        return all(word in RULES if name == "scoring" else isinstance(word, str) for word in value)
    limits = {"draws": range(2, 2**31), "seed": range(2**256), "protocol": PROTOCOLS}
    return value in limits.get(name, [value])


class Made(NamedTuple):
    """What a recipe has made of some runs."""

    recipe: Recipe
    runs: Sequence[Listed]
    files: dict[str, str]
    tasks: Sequence[Task]
    signatures: Sequence[str]
    inputs: Sequence[Path]

    def making(self) -> Making:
        """Return the entry for the folder's record."""
        chosen = self.recipe.chosen
        details: Row = {"options": self.recipe.options, "runs": list(map(described, self.runs))}
        for option, paths in (
            ("data", [chosen.data] if chosen.data else []),
            ("lexicon", chosen.lexicon),
        ):
            if paths:
                details[option] = [{"name": path.name, "sha256": sha256(path)} for path in paths]
        details["signatures"] = list(dict.fromkeys(self.signatures))
        return Making(self.recipe.command, self._subjects(), details)

    def _subjects(self) -> list[str]:
        """Return the names under which these files are listed in the folder's record.

        A later call replaces the files that are listed under the same name. `tables` has a name for
        each benchmark and protocol, so that its calls for OTC and for OST can share a folder.
        """
        if self.recipe.command != "tables":
            return ["all"]
        names = dict.fromkeys((task.benchmark or task).name for task in self.tasks)
        is_usual = self.recipe.protocol == PROTOCOLS[0]
        return [name if is_usual else f"{name} {self.recipe.protocol}" for name in names]

    def save(self, folder: Path, *, force: bool = False) -> list[Path]:
        """Write the files and the record into a folder, and return their paths."""
        folder_records.write({folder: self.files}, self.making(), self.inputs, force)
        return [folder / name for name in (*self.files, folder_records.NAME)]


def described(run: Listed) -> Row:
    """Return what a record says of a run. One that was never a file has no hash."""
    source, factors = run
    row: Row = {"name": source.path.name if source.path else source.name, "sha256": source.sha256}
    if source.record_path:
        row["record_sha256"] = sha256(source.record_path)
    return row | ({"factors": dict(factors)} if factors else {})
