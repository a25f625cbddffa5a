"""The gate: decides once, for every task and caller, whether a saved row is an answer to this
suite, which text is its final answer, and whether the run is whole.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from ..base.console import Faults, InputError, excerpt, some, tracked
from ..base.records import Row, fingerprint, scalar
from . import answers, served
from .answers import Reading
from .choices import Choices
from .items import Extent, Item, Suite
from .sources import Setup, Source, worded
from .task import ASK_AGAIN, Task

# A key of the first kind may hold the model's text, unless it starts like one of the second.
_MODEL_TEXT = re.compile(
    r"description|generated|(?:\w+_)?(?:answer|pred|prediction|response|output|completion"
    r"|generation|generated_text|reply|resp)s?(?:_text)?"
)
_NOT_THE_TEXT = re.compile("(?:raw|gold|gt|correct|expected|true|reference|audio|subtitle)_")


class NothingToScore(InputError):
    """The usable answers make no complete case."""


class _Stray(Exception):
    """A row that has no place in the suite."""

    def __init__(self, cause: str, remedy: str) -> None:
        self.cause = cause
        self.remedy = remedy


class _NoFinalAnswer(NamedTuple):
    """A row that only a rule for raw text can score."""

    source: str
    line: int
    cause: str


@dataclass
class Run:
    """The rows of one model, asked by one route and with one set of tags."""

    setup: Setup
    sources: list[Source] = field(default_factory=list)
    places: dict[Item, tuple[str, int]] = field(default_factory=dict)  # Each row's file and line.
    readings: dict[Item, Reading] = field(default_factory=dict)  # Failed rows have none.
    without_final: dict[Item, _NoFinalAnswer] = field(default_factory=dict)
    served: set[str] = field(default_factory=set)  # A server says that these models answered.

    @property
    def model(self) -> str:
        return self.setup.model

    @property
    def place(self) -> str:
        return some(source.name for source in self.sources)

    def usable(self, *, needs_final: bool) -> dict[Item, Reading]:
        """Return the readings that a rule can score."""
        if not (needs_final and self.without_final):
            return self.readings
        return {item: reading for item, reading in self.readings.items() if not reading.no_final}


def admit(task: Task, suite: Suite, sources: Sequence[Source], *, partial: bool) -> list[Run]:
    """Return each model's answers. A failed request is a fault, unless `partial`."""
    runs: dict[Setup, Run] = {}
    for source in tracked("read", sources):
        _Door(task, suite, source, runs, partial).admit_all()
        check_suite(source.record, suite, source.name)
    if not runs:
        raise NothingToScore(
            f"{some(source.name for source in sources)} has no answer but for another part of "
            "the dataset. Check --release."
        )
    return sorted(runs.values(), key=lambda run: run.setup.rank)


class _Door:
    """Checks the rows of one source, and adds each to its model's run."""

    def __init__(
        self, task: Task, suite: Suite, source: Source, runs: dict[Setup, Run], partial: bool
    ) -> None:
        self.task = task
        self.format = task.rows
        self.suite = suite
        self.source = source
        self.runs = runs
        self.partial = partial
        self.is_ours = "model" in source.settings  # `run` wrote it, so its other keys are notes.
        self.runs_by_name: dict[str, Run] = {}  # The name is the one in the rows, and may be "".
        self.read_text = cache(self.read)  # Each distinct answer is read, and kept, only once.

    def admit_all(self) -> None:
        """Admit every row of the source, and then raise one error for all that do not belong."""
        faults = Faults(self.source.name)
        remedies = []
        for line, row in self.source.numbered():
            try:
                self.admit(line, row)
            except _Stray as stray:
                faults.add(line, stray.cause)
                remedies.append(stray.remedy)
        faults.check(" ".join(dict.fromkeys(remedies)))

    def admit(self, line: int, row: Row) -> None:
        """Add a row to its model's run, or raise _Stray."""
        self.check_keys(row)
        item = self.item_of(row)
        if item is None:
            return
        run = self.run_of(row)
        if item in run.places:
            raise self.repeated(row, line, item, run)
        run.places[item] = self.source.name, line
        answer = row[self.format.text_key]
        read = self.read_text if type(answer) is str else self.read
        reading = read(answer, answers.ending(row), item.prompt)
        if not reading.failure:
            run.readings[item] = reading
        elif not self.partial:
            raise _Stray(f"{row[self.format.id_key]}: {reading.failure}.", ASK_AGAIN)
        if reading.no_final:
            cause = f"{row[self.format.id_key]}: {reading.no_final}."
            run.without_final[item] = _NoFinalAnswer(self.source.name, line, cause)
        if "served_model" in row:
            run.served.add(scalar(row["served_model"]))

    def read(self, answer: object, ending: str, prompt: str) -> Reading:
        """Return the reading of an answer, without an echo of anything that the model was sent."""
        sent = [worded(template, prompt) for template in self.source.prompts]
        return self.format.read(answer, ending, [*sent, prompt])

    def check_keys(self, row: Row) -> None:
        """Refuse a row that lacks our keys, or in which another key may be the model's text."""
        id_key, text_key = self.format.id_key, self.format.text_key
        if id_key not in row or text_key not in row:
            raise _Stray(
                f"needs the keys {id_key} and {text_key}, and has {some(row)}.",
                "Rename the keys, or convert the file with `benchmark.py import`.",
            )
        if self.is_ours:
            return
        for key in text_keys(tuple(row)):
            is_rival = key != text_key and not isinstance(row[key], dict | bool)
            if is_rival and row[key] != row[text_key]:
                raise _Stray(
                    f"{text_key} and {key} could each be the model's text, and the other the gold "
                    "label.",
                    "Keep one of them, or choose with `benchmark.py import --column KEY`.",
                )

    def item_of(self, row: Row) -> Item | None:
        """Return the item that a row answers, or None if only a larger suite has it."""
        key = self.format.key(row)
        if item := self.suite.items.get(key):
            return item
        if self.suite.is_outside(key, self.source.record):
            return None
        modes = self.format.modes
        if modes and key[1] not in modes:
            cause = f"the condition is {excerpt(row.get('condition'))}."
            raise _Stray(cause, f"Make it one of {', '.join(modes)}.")
        cause = f"{excerpt(row[self.format.id_key])} is no {self.task.name} id"
        other = ", or its manifest with --data" if "data" in self.task.options else ""
        raise _Stray(
            f"{cause} of {self.suite.files[0]}.",
            f"If these answers are for another dataset, name its folder with --release{other}.",
        )

    def run_of(self, row: Row) -> Run:
        """Return the run of the model that gave a row, starting one if the model is new."""
        name = scalar(row.get("model")) if self.format.names_model else ""
        if name not in self.runs_by_name:
            if self.runs_by_name and ("" in self.runs_by_name or not name):
                raise _Stray("some rows name their model and some do not.", "Give each a model.")
            setup = self.source.setup(name or self.source.model)
            self.runs_by_name[name] = self.runs.setdefault(setup, Run(setup))
            self.runs_by_name[name].sources.append(self.source)
        return self.runs_by_name[name]

    def repeated(self, row: Row, line: int, item: Item, run: Run) -> _Stray:
        """Return the fault of a row whose question the run has answered already."""
        earlier_source, earlier_line = run.places[item]
        if earlier_source == self.source.name and earlier_line != line:
            cause = f"{row[self.format.id_key]} repeats line {earlier_line}."
            return _Stray(cause, "Keep one of each.")
        return _Stray(
            f"{item.name} of {run.model} repeats {earlier_source}, line {earlier_line}.",
            "The two runs have the same name, route and tags, so they are taken for one. Leave one "
            "out, give one a tag in its .run.json, or rename its model (on OTC, its file).",
        )


@cache
def text_keys(keys: tuple[str, ...]) -> tuple[str, ...]:
    """Return the keys of a row that could hold the model's text.

    >>> text_keys(("id", "answer", "gold_answer", "generated_text"))
    ('answer', 'generated_text')
    """
    return tuple(key for key in keys if _MODEL_TEXT.fullmatch(key) and not _NOT_THE_TEXT.match(key))


def check_suite(record: Row, suite: Suite, run: object) -> None:
    """Refuse a run whose record shows that it was made on another suite."""
    cause = suite.mismatch(record) if record else ""
    if cause:
        raise InputError(
            f"{run} was made on another suite than {suite.folder}: by its run record, {cause}.\n"
            "  Name the run's own dataset with --release. If you changed this one on purpose and "
            "the answers still hold, move the .run.json away."
        )


def check_final_answers(task: Task, runs: Sequence[Run]) -> None:
    """Refuse runs with a row that has no final answer, listing those of the first such file."""
    rows = [row for run in runs for row in run.without_final.values()]
    if not rows:
        return
    faults = Faults(rows[0].source)
    for source, line, cause in sorted(rows):
        if source == faults.path:
            faults.add(line, cause)
    if task.rules.raw:
        faults.check(f"{ASK_AGAIN} --scoring {task.rules.default} scores them as they are.")
    faults.check(ASK_AGAIN)


def check_model(run: Run, *, as_is: bool) -> str:
    """Refuse a run that another model answered. If it is scored even so, return what a table says.

    It is scored with `as_is`. So is one model's run whose record is too old to keep a served name,
    since its user could not confirm that name.
    """
    records = [source.record for source in run.sources]
    confirmed = max(scalar(record.get(served.KEY)) for record in records)
    asked = served.asked_names(run.sources[-1].settings)
    cause = served.other_model(run.served, [*asked, run.model] if asked else [], confirmed)
    could_confirm = any(served.KEY in record for record in records)
    if cause and not as_is and (could_confirm or served.several_models(run.served)):
        raise InputError(
            f"{run.place}: {cause}.\n  Remove the other model's rows and ask those questions "
            "again, or pass --as-is to score the run with a note that says so."
        )
    return cause


def whole(
    task: Task, suite: Suite, run: Run, usable: dict[Item, Reading], chosen: Choices
) -> tuple[Extent, str]:
    """Return what is scored of a run, and a sentence on what was left out, if anything was.

    A run that lacks answers is refused, unless the user allows a partial score.
    """
    extent = task.extent(suite, run.places, run.sources, chosen)
    units = extent.units
    needed = dict.fromkeys([*(item for unit in units for item in unit.items), *extent.also])
    missing = [item.name for item in needed if item not in usable]
    if missing and not chosen.allow_partial:
        place = f"{run.place} ({run.model})" if task.rows.names_model else run.place
        raise InputError(
            f"{place}: {len(missing):,} of {len(needed):,} answers are missing: "
            f"{some(missing)}.\n  {extent.remedy}"
        )
    if not missing:
        return extent, ""
    kept = [unit for unit in units if all(item in usable for item in unit.items)]
    if not kept:
        raise NothingToScore(
            f"{run.place}: not one {extent.noun} is complete and usable. Finish more of the run."
        )
    if len(kept) == len(units):
        return extent, ""
    subset = fingerprint(sorted(unit.name for unit in kept))
    signed = extent.signed._replace(partial=f"{len(kept)}/{len(units)}", subset=subset)
    left_out = f"partial: {len(units) - len(kept):,} of {len(units):,} {extent.noun}s left out."
    return extent._replace(units=kept, signed=signed), left_out


def not_kept(task: Task, reply: Row, prompts: Sequence[str]) -> str:
    """Return why `run` and `import` do not save a reply, or "" if they do.

    A reply with no word in it is saved only if a rule for raw text can score it.
    """
    reading = task.rows.read(reply.get("answer"), answers.ending(reply), prompts)
    return reading.fault(needs_final=not (task.rules.raw and reading.is_wordless))
