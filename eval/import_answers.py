"""Turn other files into one predictions file: shards of `run`, batch results, tables, and the
logs of lmms-eval, lm-evaluation-harness, VLMEvalKit and Inspect.

A failed request is left out and listed, and never saved as an answer. The exit status is then 1.
"""

import argparse
import re
import shlex
import sys
from functools import cache, cached_property
from pathlib import Path

from decoylib.base import console, releases
from decoylib.base.console import Faults, InputError, Options, excerpt, some
from decoylib.base.locks import locked
from decoylib.base.output_files import (
    beside,
    check_output,
    json_text,
    jsonl_text,
    would_change,
    write_files,
)
from decoylib.base.records import Row, fold_id, fold_key, scalar, sha256
from decoylib.running import foreign_logs, journal, requests
from decoylib.running.foreign_logs import LoggedAnswer
from decoylib.scoring import gate, served
from decoylib.scoring.choices import Choices
from decoylib.scoring.items import ItemKey, Suite
from decoylib.scoring.sources import read_record, unmade_checks
from decoylib.tasks import manifest_keys, registry
from decoylib.tasks.registry import TASKS

AnswerKey = tuple[str, ItemKey]  # This is a model's name, and the key of a question.
# These settings of a run must not be lost. Each comes with the words that a message has for it.
_SHOWN_WITH_SCORES = {
    "prompt": "with their own prompt",
    "system": "with a system prompt",
    "stream": "as a stream of chunks",
}


def arguments(argv: list[str]) -> argparse.Namespace:
    parser = console.parser(
        __doc__,
        "shard-1.jsonl shard-2.jsonl --task otc --output outputs/my-model.jsonl",
        "answers.csv --task clash --model my-model --output outputs/clash.jsonl",
    )
    _add_options(parser)
    args = parser.parse_args(argv)
    task = TASKS[args.task]
    unused = [name for name in ("data", "field") if name not in task.options]
    if not task.rows.modes:
        unused.insert(0, "condition")
    console.warn_unused(parser, args, " ".join(unused), f"on {args.task}")
    return args


def _add_options(parser: argparse.ArgumentParser) -> None:
    add = Options(parser)
    add.file("files", "Read the answers in these files.", nargs="+", metavar="FILE")
    add("--task", "The files answer the questions of this task.", choices=TASKS, required=True)
    add.file("--output", "Save the answers in this .jsonl file.", required=True)
    meaning = "Give this model name to OST rows that have none (default: the output's name)."
    add("--model", meaning, metavar="NAME")
    meaning = "Confirm that the model which the replies call NAME is the one that was asked."
    add("--served-as", meaning, metavar="NAME")
    modes = dict.fromkeys(mode for task in TASKS.values() for mode in task.rows.modes)
    meaning = "Give this condition to OST rows that name none (default: av; clash has no default)."
    add("--condition", meaning, choices=modes)
    add.file("--record", "Take the run's settings from this .run.json, as of a batch export.")
    add("--column", "Read the model's text from this column.", default="", metavar="NAME")
    add.file("--data", "The answers are to this OST manifest, and not to the dataset's whole one.")
    add.count("--epoch", 1, "Take the answers of this epoch from an Inspect log that has several.")
    releases.add_option(parser)
    manifest_keys.add_option(parser)
    add.flag("--force", "Replace the output if it exists.")


# The run record


def merged_record(args: argparse.Namespace, suite: Suite) -> Row:
    """Return the run record that the files share, so that `run` can ask what is missing."""
    records = _records_of(args)
    _check_one_run(records)
    for path, record in records.items():
        gate.check_suite(record, suite, path)
    merged = _shared_record(args, list(records.values()))
    merged.setdefault("suite", suite.recorded())
    for record in records.values():
        merged |= unmade_checks(record)
    if TASKS[args.task].has_clips and merged["settings"].get("via") == "import":
        merged["sound_check"] = "not possible in an import"
    merged[served.KEY] = max((scalar(r.get(served.KEY)) for r in records.values()), default="")
    merged["imported"] = [{"file": path.name, "sha256": sha256(path)} for path in args.files]
    return merged


def _records_of(args: argparse.Namespace) -> dict[Path, Row]:
    """Return the record that --record names, or else those beside the files, as of one shard."""
    companions = (beside(path, ".run.json") for path in args.files)
    paths = [args.record] if args.record else filter(Path.exists, companions)
    records = {path: read_record(path) for path in paths}
    for path, record in records.items():
        if "settings" not in record:
            raise InputError(
                f"{path} is no run record. Name the right file, or move this one away."
            )
        record["settings"]["shard"] = "1/1"
    return records


def _check_one_run(records: dict[Path, Row]) -> None:
    """Refuse records that differ in their settings, their adapter's model or their media."""
    for path, record in records.items():
        first_path, first = next(iter(records.items()))
        for section in ("settings", "adapter", "media"):
            if changes := journal.differences(first.get(section, {}), record.get(section, {})):
                raise InputError(
                    f"{first_path} and {path} are of different runs: {journal.described(changes)}. "
                    "Import each run by itself."
                )


def _shared_record(args: argparse.Namespace, records: list[Row]) -> Row:
    """Return the first record if every file has one, and else a record with no settings known."""
    unrecorded = [path for path in args.files if not beside(path, ".run.json").exists()]
    if args.record or not unrecorded:
        return records[0]
    if records:
        _check_unrecorded(unrecorded, records[0]["settings"])
    return {"settings": {"task": args.task, "via": "import"}}


def _check_unrecorded(unrecorded: list[Path], settings: Row) -> None:
    """Refuse, or warn of, files without a run record among files that have these settings."""
    for setting, how in _SHOWN_WITH_SCORES.items():
        if setting in settings:
            raise InputError(
                f"{some(unrecorded)}: no run record, and the other files were asked {how}, which "
                "the scores must show. Put each .run.json beside its file or, if all are of one "
                "run, name its record with --record."
            )
    console.warn(
        f"{some(unrecorded)}: no run record, so nothing shows that the files are of one run, and "
        "the others' settings are not kept. If they are of one run, name its record with --record."
    )


def check_dataset(record: Row, suite: Suite, release: Path) -> None:
    """Refuse a record of other questions than the suite's. One with no hash gets the suite's."""
    if record["settings"].setdefault("dataset_hash", suite.asked_hash) != suite.asked_hash:
        raise InputError(
            f"these runs were made on another dataset or task than {release.resolve()}. Name "
            "their own with --release and --task."
        )


# The answers


@cache
def _words(text: str) -> str:
    """Return a text's words in lower case, with a space on either side of each."""
    return " ".join(["", *re.findall(r"\w+", text.lower()), ""])


class _TextsOfQuestions:
    """Some texts that belong to each question, by which a row with no id can be checked."""

    def __init__(self, texts_by_id: dict[str, set[str]]) -> None:
        self.texts_by_id = texts_by_id
        self.all_texts = set[str]().union(*texts_by_id.values())
        self.texts_in = cache(self._texts_in)

    def _texts_in(self, logged: str) -> set[str]:
        return {text for text in self.all_texts if text in _words(logged)}

    def is_another_questions(self, logged: str, question_id: str) -> bool:
        """Return whether a logged text holds the texts of some questions, and none of this one."""
        held = self.texts_in(logged)
        return bool(held) and held.isdisjoint(self.texts_by_id.get(question_id, ()))


class Collector:
    """Gathers the answers in some files, and finds the question that each one belongs to."""

    def __init__(self, args: argparse.Namespace, suite: Suite, settings: Row) -> None:
        self.args = args
        self.task = TASKS[args.task]
        self.suite = suite
        self.default_model = args.model or scalar(settings.get("name")) or args.output.stem
        template = str(settings.get("prompt", "{question}"))  # An answer may echo that prompt.
        questions = requests.of_items(self.task, suite, suite.items.values(), None, template)
        self.questions = {question.item.key: question for question in questions}
        self.ids = list(dict.fromkeys(question.item.id for question in questions))
        self.replies: dict[AnswerKey, Row] = {}
        self._places: dict[AnswerKey, str] = {}  # This has the file and line of each reply.
        self._failures: dict[AnswerKey, str] = {}

    @property
    def models(self) -> list[str]:
        return sorted({model for model, _ in self.replies})

    @property
    def failures(self) -> list[str]:
        """The failed requests for which no file has an answer, each with its place and cause."""
        return [cause for key, cause in self._failures.items() if key not in self.replies]

    def read(self, path: Path) -> None:
        """Add the answers in one file, or refuse the file if any has no place in the suite."""
        faults = Faults(path)
        placed_by_position = set()
        for line, logged in foreign_logs.read(path, self.args.epoch, self.args.column):
            key = self._key_of(logged)
            if logged.by_position:
                placed_by_position.add(key)
            fault = self._why_misplaced(logged, key) or self._add(
                logged, key, f"{path}, line {line}"
            )
            if fault:
                faults.add(line, fault)
        faults.check()
        if placed_by_position:
            self._check_positions(path, len(placed_by_position))

    def _key_of(self, logged: LoggedAnswer) -> ItemKey:
        """Return the key of the question that an answer claims to be for."""
        question_id = scalar(logged.id)
        condition = ""
        if self.task.rows.modes:  # A batch's id has the condition after a colon.
            question_id, _, condition = question_id.partition(":")
            condition = fold_key(condition or logged.condition)
            condition = condition or self.args.condition or self.task.rows.usual_mode
        if logged.by_position:
            position = logged.id if type(logged.id) is int else -1
            question_id = self.ids[position] if 0 <= position < len(self.ids) else ""
        return fold_id(question_id), condition

    def _why_misplaced(self, logged: LoggedAnswer, key: ItemKey) -> str:
        """Return why an answer is not to the question of this key, with the remedy, or ""."""
        modes = self.task.rows.modes
        if modes and key[1] not in modes:
            return (
                f"the condition is {key[1] or 'missing'}. Pass --condition, or give each row the "
                f"condition {' or '.join(modes)}."
            )
        if key not in self.questions:
            return (
                f"{excerpt(logged.id)} is no id of this dataset and task. Check --task and "
                "--release."
            )
        if logged.by_position and (misfit := self._misfit(logged, key)):
            return (
                f"{misfit}, so the log has another order than the dataset. Name the manifest that "
                "the harness read with --data, or use the tasks in eval/plugins, which keep ids."
            )
        if self._is_of_another_suite(logged, key):
            return (
                f"the log shows that {self.questions[key].name} was asked on another suite with "
                "the same ids. Name the log's own dataset with --release."
            )
        return ""

    def _misfit(self, logged: LoggedAnswer, key: ItemKey) -> str:
        """Return which part of a row with no id belongs to another question, or "" if none does."""
        name = self.questions[key].name
        if self._prompts.is_another_questions(logged.prompt, key[0]):
            return f"its input, {excerpt(logged.prompt)}, is not that of {name}"
        if self._labels.is_another_questions(logged.target, key[0]):
            return f"its target, {excerpt(logged.target)}, is not that of {name}"
        return ""

    @cached_property
    def _prompts(self) -> _TextsOfQuestions:
        prompts = {key[0]: {_words(question.prompt)} for key, question in self.questions.items()}
        return _TextsOfQuestions(prompts)

    @cached_property
    def _labels(self) -> _TextsOfQuestions:
        """Each question's id and the labels of its references, any of which a target may hold."""
        labels = {
            key[0]: {_words(item.id), *(_words(names[0]) for names in item.references.values())}
            for key, item in self.suite.items.items()
        }
        return _TextsOfQuestions(labels)

    def _is_of_another_suite(self, logged: LoggedAnswer, key: ItemKey) -> bool:
        """Return whether the log names another suite, or asked another question under this id."""
        if logged.suite not in ("", self.suite.identity):
            return True
        if self.task.prompt or not logged.prompt:  # Then the prompt cannot tell suites apart.
            return False
        return _words(self.questions[key].item.prompt) not in _words(logged.prompt)

    def _add(self, logged: LoggedAnswer, key: ItemKey, place: str) -> str:
        """Keep an answer or a failure. Return the fault if the question has another answer."""
        question = self.questions[key]
        answer_key = (logged.model or self.default_model, key)
        reply = logged.reply
        if failure := reply.get("error") or gate.not_kept(self.task, reply, [question.prompt]):
            self._failures[answer_key] = f"{place}: {question.name}: {failure}"
            return ""
        fields = {name: value for name, value in reply.items() if value is not None}
        if self.replies.setdefault(answer_key, fields)["answer"] != reply["answer"]:
            return f"{question.name} has another answer in {self._places[answer_key]}. Keep one."
        self._places[answer_key] = place
        return ""

    def _check_positions(self, path: Path, count: int) -> None:
        """Refuse a log with no ids that seems made on one operation's manifest. Warn of others."""
        total = len(self.ids)
        has_several_operations = len(self.task.groups) > 1 and not self.args.data
        if has_several_operations and count > 1 and total in (3 * count, 4 * count):
            raise InputError(
                f"{path} has no ids, and {count:,} rows for {total:,} cases, so it may answer only "
                "one operation. Name the manifest that the harness read with --data."
            )
        console.warn(
            f"{path} has no ids. Its doc_id is taken as the position in the dataset's manifest. No "
            "input or target contradicts that, but the harness must have kept the order."
        )

    def rows(self) -> list[Row]:
        """Return the rows to save, model by model, in the order of the suite."""
        return [
            self.task.rows.row(
                question.item.id, question.item.mode, model, self.replies[model, key]
            )
            for model in self.models
            for key, question in self.questions.items()
            if (model, key) in self.replies
        ]

    def unanswered(self, settings: Row) -> list[str]:
        """Return the names of the run's questions to which a model has no answer."""
        answered_modes = {mode for _, (_, mode) in self.replies if mode}
        named = settings.get("conditions") or answered_modes or self.task.conditions
        items = requests.chosen(
            self.suite, self.task.known_conditions(named), settings.get("cohort")
        )
        return [
            self.questions[item.key].name
            for model in self.models
            for item in items
            if (model, item.key) not in self.replies
        ]


def check_answers(collector: Collector, files: list[Path]) -> None:
    """Refuse files with no usable answer, or with several models where a file takes one."""
    if not collector.replies:
        cause = collector.failures[0] if collector.failures else "there are no rows"
        raise InputError(f"{some(files)}: no usable answer ({cause}). Check the files.")
    if len(collector.models) > 1 and not collector.task.rows.names_model:
        raise InputError(
            f"{some(files)}: the answers are of {some(collector.models)}, and a file of this task "
            "takes one model. Import each model by itself."
        )


def served_name(collector: Collector, args: argparse.Namespace, record: Row) -> str | None:
    """Return the server's name for the one model that answered. Refuse another model's answers."""
    asked = served.asked_names(record["settings"])
    if args.model and (asked or "model" not in record["settings"]):
        asked.append(args.model)
    confirmed = args.served_as or record[served.KEY]
    names_by_model: dict[str, set[str]] = {model: set() for model in collector.models}
    for (model, _), reply in collector.replies.items():
        names_by_model[model].add(scalar(reply.get(served.KEY)))
    for names in names_by_model.values():
        _check_served_names(names, asked, confirmed, args.files)
    first_names, *others = names_by_model.values()
    return None if others else max(first_names) or None


def _check_served_names(
    names: set[str], asked: list[str], confirmed: str, files: list[Path]
) -> None:
    """Refuse answers that came from several models, or from another than the one asked for."""
    if cause := served.several_models(names):
        raise InputError(
            f"{some(files)}: {cause}, and a run holds one model. Import each model's answers by "
            "themselves."
        )
    if cause := served.other_model(names, asked, confirmed):
        raise InputError(
            f"{some(files)}: {cause}.\n  If that is the model that you mean, confirm it with "
            f"--served-as {shlex.quote(max(names))}, which renames nothing."
        )


def save(args: argparse.Namespace, rows: list[Row], record: Row, manifest: Path) -> None:
    """Write the predictions and their record. Only with --force may they replace other content."""
    files = {args.output: jsonl_text(rows), journal.record_path(args.output): json_text(record)}
    inputs = [*args.files, *filter(None, [args.record, args.data]), manifest]
    with locked(check_output(args.output)):
        for path, content in files.items():
            if would_change(path, content, inputs) and not args.force:
                raise InputError(
                    f"{path} exists, and would be lost. Choose another --output, or pass --force."
                )
        write_files(files, force=True)


def report_gaps(collector: Collector, settings: Row) -> None:
    """Say which questions have no answer, and list the first few failures."""
    if missing := collector.unanswered(settings):
        console.warn(
            f"{len(missing):,} questions have no answer: {some(missing)}. Import more files to "
            "fill them, or score the run with --allow-partial."
        )
    if failures := collector.failures:
        shown = failures[: console.SHOWN_FAULTS]
        console.note("\n  ".join([f"{len(failures):,} failures were left out:", *shown]))


def main(argv: list[str]) -> int:
    args = arguments(argv)
    task = TASKS[args.task]
    release = registry.find(args.release, task)
    suite = task.to_ask(release, Choices(field=args.field, data=args.data))
    record = merged_record(args, suite)
    check_dataset(record, suite, release)

    collector = Collector(args, suite, record["settings"])
    for path in args.files:
        collector.read(path)
    check_answers(collector, args.files)
    record[served.KEY] = served_name(collector, args, record)

    rows = collector.rows()
    save(args, rows, record, task.manifest(release))
    console.show(f"wrote {len(rows):,} answers to {args.output}; dataset: {release.resolve()}")
    report_gaps(collector, record["settings"])
    return 1 if collector.failures else 0


if __name__ == "__main__":
    sys.exit(console.run(main))
