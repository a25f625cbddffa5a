"""The gate: decides once, for every caller, whether a saved row is an answer to this suite.

Rows come from a file or from memory as a `Source`. Nothing after this step takes a path.
"""

import argparse
import functools
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import answers
from answers import Reading
from console import Faults, InputError, Options, excerpt, some
from forms import FORMS as FORMS
from forms import OTC
from forms import Form as Form
from records import Row, fingerprint, fold_key, folded, native, read_json, read_records
from signatures import Signature

_Key = TypeVar("_Key", bound=Hashable)


ASK_AGAIN = "Ask the model again for these, or pass --allow-partial to leave them out."
_MODEL_TEXT = re.compile(
    r"description|generated|(?:\w+_)?(?:answer|pred|prediction|response|output|completion"
    r"|generation|generated_text|reply|resp)s?(?:_text)?"
)
_NOT_THE_TEXT = re.compile("(?:raw|gold|gt|correct|expected|true|reference|audio|subtitle)_")


class Source(NamedTuple):
    """A model's saved rows. Make one with `from_file` or `from_rows`."""

    name: str  # for messages
    model: str  # for rows that name none
    record: Row  # the run record, or {}
    path: Path | None = None
    rows: Sequence[object] = ()

    def numbered(self) -> Iterator[tuple[int, Row]]:
        """Yield each row with its line; in memory, that is its place counted from 1."""
        return read_records(self.path) if self.path else _numbered(self.rows, Faults(self.name))

    @property
    def settings(self) -> Row:
        return dict(self.record.get("settings", {}))

    @property
    def prompts(self) -> tuple[str, ...]:
        """What the run record says was sent in place of the suite's prompt, or before it."""
        own = self.settings
        if "system" in own:
            return str(own["system"]), str(own.get("prompt", "{question}"))
        return (str(own["prompt"]),) if "prompt" in own else ()


def worded(template: str, question: str) -> str:
    """Return a run's own prompt, in which {question} stands for the suite's."""
    return template.replace("{question}", question)


def from_file(path: Path) -> Source:
    """Return a predictions file, with the run record beside it if there is one."""
    beside, record = path.with_name(f"{path.stem}.run.json") if path.name else path, {}
    if path.suffix == ".jsonl" and beside.exists():
        record = read_json(beside)
        sections = ("settings", "media", "suite", "adapter")
        if not all(isinstance(record.get(name, {}), dict) for name in sections):
            raise InputError(f"{beside} is no run record. Restore it, or move it away.")
    return Source(str(path), path.stem, record, path)


def prompt_hashes(sources: Sequence[Source]) -> str:
    """Return a signature's `prompt`, which is empty unless a run had a prompt of its own."""
    hashes = sorted({fingerprint(own.prompts) if own.prompts else "default" for own in sources})
    return "" if hashes == ["default"] else "+".join(hashes)


def signed_partial(
    signed: Signature, scored: Iterable[object], count: int, total: int
) -> Signature:
    """Return a signature that also says how many cases were scored, and which."""
    return signed._replace(partial=f"{count}/{total}", subset=fingerprint(sorted(map(str, scored))))


def from_rows(rows: Iterable[object], model: str) -> Source:
    if hasattr(rows, "itertuples") and hasattr(rows, "to_dict"):  # a DataFrame yields its columns
        rows = rows.to_dict("records")
    return Source("<rows>", model, {}, None, list(rows))


def _numbered(rows: Sequence[object], faults: Faults) -> Iterator[tuple[int, Row]]:
    for line, row in enumerate(rows, 1):
        row = row._asdict() if hasattr(row, "_asdict") else row
        if isinstance(row, dict | Mapping):
            yield line, folded({key: native(cell) for key, cell in row.items()}, line, faults)
        else:
            faults.add(line, f"expected a JSON object, found {excerpt(row)}.")
    faults.check("Mend or remove these rows: each must be a dict.")


class Stray(Exception):
    """A row that has no place in the suite. Its arguments are the cause and the remedy."""


class Outside(Exception):
    """A row of a larger suite, of which this one is a part. It is passed over."""


class NothingToScore(InputError):
    """The usable answers make no complete case."""


def add_conditions_option(parser: argparse.ArgumentParser, purpose: str) -> None:
    meaning = f"{purpose}: of {', '.join(OTC.conditions)} for OTC, or of av, audio_only"
    Options(parser)("--conditions", meaning, type=lambda s: s.split(","), default=(), metavar="A,B")


def known_conditions(task: str, names: Iterable[object]) -> tuple[str, ...]:
    """Return the named conditions of a task, spelled and ordered as ours are.

    >>> known_conditions("otc", ["n", " T"])
    ('T', 'N-near')
    """
    own = FORMS[task].conditions
    named = {{"n": "n_near"}.get(key, key) for key in (fold_key(str(name)) for name in names)}
    if unknown := named - set(map(fold_key, own)):
        raise InputError(f"{task} has no condition {min(unknown)!r}. Choose from {', '.join(own)}.")
    return tuple(condition for condition in own if fold_key(condition) in named)


def task_of(row: Row) -> str:
    """Return the task whose prediction a row looks like, or ""."""
    return next((name for name, form in FORMS.items() if form.fits(row)), "")


def check_scorer(place: str, row: Row, task: str) -> None:
    """Refuse a prediction that is meant for another scorer."""
    own, other = FORMS[task], FORMS.get(task_of(row))
    if other and not row.keys() >= set(own[:2]) and row.keys() >= set(other[:2]):
        raise InputError(
            f"{place}: has {other.id_key} and {other.text_key}, where {own.id_key} and "
            f"{own.text_key} belong. Use `benchmark.py {other.scorer}`, or rename the keys."
        )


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
            raise Stray(
                f"{own} and {key} could each be the model's text, and the other the gold label.",
                "Keep one of them, or choose with `benchmark.py import --column KEY`.",
            )


def reading(
    task: str,
    answer: object,
    ending: str = "",
    prompts: Sequence[str] = (),
    *,
    needs_final: bool = True,
) -> Reading:
    """Return how one answer to a task reads. `ending` is what answers.ending says of its row."""
    read = functools.partial(answers.reading, silence_is_wrong=FORMS[task].silence_is_wrong)
    return read(answer, needs_final=needs_final, ending=ending, prompts=prompts)


def not_kept(task: str, reply: Row, prompts: Sequence[str]) -> str:
    """Return why `run` and `import` do not save a reply, or "".

    The published OTC rules score a text without a word, so it is kept, unless it is all reasoning.
    """
    answer, ending = reply.get("answer"), answers.ending(reply)
    found = reading(task, answer, ending, prompts)
    if FORMS[task].is_read_raw and answers.is_wordless(found):
        return reading(task, answer, ending, prompts, needs_final=False).fault
    return found.fault


def admitted(
    source: Source,
    task: str,
    locate: Callable[[Row], tuple[_Key, tuple[str, ...]]],
    *,
    needs_final: bool,
    partial: bool,
) -> Iterator[tuple[_Key, int, Row, Reading]]:
    """Yield each row's place in the suite, its line, the row, and how its answer reads.

    `locate` returns a row's place and the prompts that it may echo, or raises Stray or Outside.
    An unusable answer is a fault unless `partial`; then it is yielded. Faults are raised last.
    """
    id_key, text_key, *_ = FORMS[task]
    faults, remedies = Faults(source.name), dict[str, None]()
    lines: dict[_Key, int] = {}

    templates = source.prompts

    def read(answer: object, ending: str, prompts: tuple[str, ...]) -> Reading:
        sent = [worded(template, own) for template in templates for own in prompts]
        return reading(task, answer, ending, [*sent, *prompts], needs_final=needs_final)

    read_text = functools.cache(read)  # each distinct answer is read, and kept, once
    is_ours = "model" in source.settings  # `run` wrote it, so other keys are an adapter's notes

    @functools.cache
    def shape(keys: tuple[str, ...]) -> tuple[bool, bool]:
        return id_key in keys and text_key in keys, len(text_keys(keys)) > 1 and not is_ours

    for line, row in source.numbered():
        try:
            is_complete, has_rivals = shape(tuple(row))
            if not is_complete:
                check_scorer(f"{source.name}, line {line}", row, task)
                raise Stray(
                    f"needs the keys {id_key} and {text_key}, and has {some(row)}.",
                    "Rename the keys, or convert the file with `benchmark.py import`.",
                )
            if has_rivals:
                _check_one_text(row, text_key)
            key, prompts = locate(row)
            if lines.setdefault(key, line) != line:
                raise Stray(f"{row[id_key]} repeats line {lines[key]}.", "Keep one of each.")
            answer, ending = row[text_key], answers.ending(row)
            found = (read_text if type(answer) is str else read)(answer, ending, prompts)
            if found.fault and not partial:
                raise Stray(f"{row[id_key]}: {found.fault}.", ASK_AGAIN)
        except Outside:
            continue
        except Stray as stray:
            faults.add(line, stray.args[0])
            remedies[stray.args[1]] = None
        else:
            yield key, line, row, found
    faults.check(" ".join(remedies))


# Kept for programs written against earlier releases.


def prompt_part(sources: Sequence[Source]) -> str:
    return str(Signature(prompt=prompt_hashes(sources)))


def partial_part(scored: Iterable[object], count: int, total: int) -> str:
    return str(signed_partial(Signature(), scored, count, total))
