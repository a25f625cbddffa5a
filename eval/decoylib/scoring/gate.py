"""The gate: decides once, for every task and caller, whether a saved row is an answer to this
suite, which text is its final answer, and whether the run is whole.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

from ..base import releases
from ..base.console import Faults, InputError, excerpt, some
from ..base.records import Row, fingerprint, scalar
from ..base.signatures import Signature
from . import answers
from .answers import Reading
from .choices import Choices
from .items import Item, Suite, Unit
from .sources import Source, worded
from .task import ASK_AGAIN, Task

_MODEL_TEXT = re.compile(
    r"description|generated|(?:\w+_)?(?:answer|pred|prediction|response|output|completion"
    r"|generation|generated_text|reply|resp)s?(?:_text)?"
)
_NOT_THE_TEXT = re.compile("(?:raw|gold|gt|correct|expected|true|reference|audio|subtitle)_")


class NothingToScore(InputError):
    """The usable answers make no complete case."""


class _Stray(Exception):
    """A row that has no place in the suite. Its arguments are the cause and the remedy."""


@dataclass
class Run:
    """One model's rows."""

    model: str
    sources: list[Source] = field(default_factory=list)
    places: dict[Item, tuple[str, int]] = field(default_factory=dict)  # of every row, usable or not
    readings: dict[Item, Reading] = field(default_factory=dict)  # of the usable ones
    served: set[str] = field(default_factory=set)  # the models that a server says answered


def admit(
    task: Task, suite: Suite, sources: Sequence[Source], *, needs_final: bool, partial: bool
) -> list[Run]:
    """Return each model's answers. An unusable one is a fault, unless `partial`."""
    runs: dict[str, Run] = {}
    for source in sources:
        door = _Door(task, suite, source, runs, needs_final=needs_final, partial=partial)
        faults, remedies = Faults(source.name), dict[str, None]()
        for line, row in source.numbered():
            try:
                door.admit(line, row)
            except _Stray as stray:
                faults.add(line, stray.args[0])
                remedies[stray.args[1]] = None
        faults.check(" ".join(remedies))
        check_suite(source.record, suite, source.name)
    if not runs:
        raise NothingToScore(
            f"{some(source.name for source in sources)} has no answer but for another part of "
            "the dataset. Check --release."
        )
    return [runs[model] for model in sorted(runs, key=releases.rank)]


@dataclass
class _Door:
    """Checks the rows of one source, and adds each to its model's run."""

    task: Task
    suite: Suite
    source: Source
    runs: dict[str, Run]
    needs_final: bool
    partial: bool

    def __post_init__(self) -> None:
        self.is_ours = "model" in self.source.settings  # `run` wrote it, so other keys are notes
        self.own: dict[str, Run] = {}  # by the name in its rows, which may be ""
        self.read_text = cache(self.read)  # each distinct answer is read, and kept, once

    def read(self, answer: object, ending: str, prompt: str) -> Reading:
        sent = [worded(template, prompt) for template in self.source.prompts]
        return self.task.read(answer, ending, [*sent, prompt])

    def admit(self, line: int, row: Row) -> None:
        id_key, text_key = self.task.keys
        if id_key not in row or text_key not in row:
            raise _Stray(
                f"needs the keys {id_key} and {text_key}, and has {some(row)}.",
                "Rename the keys, or convert the file with `benchmark.py import`.",
            )
        if not self.is_ours:
            _check_one_text(row, text_key)
        if not (item := self.item_of(row)):
            return
        run, place = self.run_of(row), (self.source.name, line)
        if (earlier := run.places.setdefault(item, place)) is not place:
            if earlier[0] == self.source.name and earlier[1] != line:
                raise _Stray(f"{row[id_key]} repeats line {earlier[1]}.", "Keep one of each.")
            raise _Stray(
                f"{item.name} of {run.model} repeats {earlier[0]}, line {earlier[1]}.",
                "The two runs share a name. Keep one, or rename its model, or else its file.",
            )
        read = self.read_text if type(row[text_key]) is str else self.read
        reading = read(row[text_key], answers.ending(row), item.prompt)
        if not (fault := reading.fault(needs_final=self.needs_final)):
            run.readings[item] = reading
        elif not self.partial:
            raw = self.task.raw_rules and not reading.failure
            other = f" --scoring {self.task.default_rule} scores them as they are." if raw else ""
            raise _Stray(f"{row[id_key]}: {fault}.", ASK_AGAIN + other)
        if "served_model" in row:
            run.served.add(scalar(row["served_model"]))

    def item_of(self, row: Row) -> Item | None:
        """Return the item that a row answers, or None if only a larger suite has it."""
        key, modes = self.task.key(row), self.task.modes
        if item := self.suite.items.get(key):
            return item
        if self.suite.is_outside(key, self.source.record):
            return None
        if modes and key[1] not in modes:
            cause = f"the condition is {excerpt(row.get('condition'))}."
            raise _Stray(cause, f"Make it {' or '.join(modes)}.")
        cause = f"{excerpt(row[self.task.keys[0]])} is no {self.task.name} id"
        other = ", or its manifest with --data" * ("data" in self.task.options)
        raise _Stray(
            f"{cause} of {self.suite.files[0]}.",
            f"If these answers are for another dataset, name its folder with --release{other}.",
        )

    def run_of(self, row: Row) -> Run:
        named = scalar(row.get("model")) if self.task.rows_name_model else ""
        if named not in self.own:
            if self.own and ("" in self.own or not named):
                raise _Stray("some rows name their model and some do not.", "Give each a model.")
            model = named or self.source.model
            self.own[named] = self.runs.setdefault(model, Run(model))
            self.own[named].sources.append(self.source)
        return self.own[named]


@cache
def text_keys(keys: tuple[str, ...]) -> tuple[str, ...]:
    """Return the keys of a row that could hold the model's text.

    >>> text_keys(("id", "answer", "gold_answer", "generated_text"))
    ('answer', 'generated_text')
    """
    return tuple(key for key in keys if _MODEL_TEXT.fullmatch(key) and not _NOT_THE_TEXT.match(key))


def _check_one_text(row: Row, own: str) -> None:
    """Refuse a row in which another key may be the model's text, and ours the gold label."""
    for key in text_keys(tuple(row)):
        if key != own and row[key] != row[own] and not isinstance(row[key], dict | bool):
            raise _Stray(
                f"{own} and {key} could each be the model's text, and the other the gold label.",
                "Keep one of them, or choose with `benchmark.py import --column KEY`.",
            )


def check_suite(record: Row, suite: Suite, run: object) -> None:
    """Refuse a run whose record shows that it was made on another suite."""
    if record and (cause := suite.mismatch(record)):
        raise InputError(
            f"{run} was made on another suite than {suite.folder}: by its run record, {cause}.\n"
            "  Name the run's own dataset with --release. If you changed this one on purpose and "
            "the answers still hold, move the .run.json away."
        )


def check_model(run: Run, *, as_is: bool) -> str:
    """Refuse a run that another model answered, or return what a table must say of it."""
    settings = run.sources[-1].settings
    accepted = (settings["model"], settings.get("name"), run.model) if "model" in settings else ()
    if (cause := answers.other_model(run.served, accepted)) and not as_is:
        raise InputError(
            f"{some(source.name for source in run.sources)}: {cause}.\n  Run it again, or pass "
            "--as-is to score it with a note that says so."
        )
    return cause


def whole(task: Task, suite: Suite, run: Run, chosen: Choices) -> tuple[list[Unit], Signature, str]:
    """Return what is scored of a run, the parts of a signature that say so, and any warning."""
    place = some(source.name for source in run.sources)
    units, noun, signed, remedy, also = task.extent(suite, run.places, run.sources, chosen)
    needed = dict.fromkeys([*(item for unit in units for item in unit.items), *also])
    if not (missing := [item.name for item in needed if item not in run.readings]):
        return units, signed, ""
    if not chosen.allow_partial:
        place += f" ({run.model})" if task.rows_name_model else ""
        raise InputError(
            f"{place}: {len(missing):,} of {len(needed):,} answers are missing: "
            f"{some(missing)}.\n  {remedy}"
        )
    if not (kept := [unit for unit in units if all(item in run.readings for item in unit.items)]):
        raise NothingToScore(f"{place}: no {noun} is whole and usable. Finish more of the run.")
    if len(kept) == len(units):
        return units, signed, ""
    which = fingerprint(sorted(unit.name for unit in kept))
    signed = signed._replace(partial=f"{len(kept)}/{len(units)}", subset=which)
    return kept, signed, f"partial: {len(units) - len(kept):,} of {len(units):,} {noun}s left out."


def not_kept(task: Task, reply: Row, prompts: Sequence[str]) -> str:
    """Return why `run` and `import` do not save a reply, or "".

    A rule that reads the raw text scores one without a word, unless it is all reasoning.
    """
    found = task.read(reply.get("answer"), answers.ending(reply), prompts)
    return found.fault(needs_final=not (task.raw_rules and found.is_wordless))
