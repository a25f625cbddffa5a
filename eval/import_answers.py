"""Turn other files into one predictions file: shards of `run`, batch results, tables, and the
logs of lmms-eval, lm-evaluation-harness, VLMEvalKit and Inspect.

Failures are left out and listed, never saved as answers; then the exit status is 1.
"""

import argparse
import re
import sys
from collections.abc import Callable
from functools import cache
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
from decoylib.running.foreign_logs import Entry
from decoylib.running.requests import Request
from decoylib.scoring import gate
from decoylib.scoring.choices import Choices
from decoylib.scoring.items import ItemKey, Suite
from decoylib.scoring.sources import read_record, unmade_checks
from decoylib.scoring.task import Task
from decoylib.tasks import manifest_keys, registry
from decoylib.tasks.registry import TASKS


def arguments(argv: list[str]) -> argparse.Namespace:
    parser = console.parser(
        __doc__,
        "shard-1.jsonl shard-2.jsonl --task otc --output outputs/my-model.jsonl",
        "answers.csv --task clash --model my-model --output outputs/clash.jsonl",
    )
    add = Options(parser)
    add.file("files", nargs="+", metavar="FILE")
    add("--task", choices=TASKS, required=True)
    add.file("--output", required=True)
    add("--model", "OST: for rows that name none (default: the output's stem)", metavar="NAME")
    modes = dict.fromkeys(mode for task in TASKS.values() for mode in task.rows.modes)
    add("--condition", "OST: for rows that name none (events default to av)", choices=modes)
    add.file("--record", "the run record that --export-batch wrote")
    add("--column", "a table's column of the model's text", default="", metavar="NAME")
    add.file("--data", "OST: another manifest than the dataset's whole one")
    add.count("--epoch", 1, "Inspect: which one to take")
    releases.add_option(parser)
    manifest_keys.add_option(parser)
    add.flag("--force", "replace an existing output")
    args = parser.parse_args(argv)
    task = TASKS[args.task]
    idle = ["condition"] * (not task.rows.modes) + [
        n for n in ("data", "field") if n not in task.options
    ]
    console.warn_unused(parser, args, " ".join(idle), f"on {args.task}")
    return args


def _check_unrecorded(files: list[Path], record: Row) -> None:
    """Refuse, or warn of, files without a run record among files with one."""
    bare = some(path for path in files if not beside(path, ".run.json").exists())
    if own := [key for key in ("prompt", "system") if key in record["settings"]]:
        raise InputError(
            f"{bare}: no run record, and the other files were asked with their own {own[0]}, "
            "which the signature must show. Put each .run.json beside its file or, if all are of "
            "one run, name its record with --record."
        )
    console.warn(
        f"{bare}: no run record, so nothing shows that these files are of one run, and the "
        "others' settings are not kept. If they are, name its record with --record."
    )


def merged_record(args: argparse.Namespace, suite: Suite) -> Row:
    """Return the run record that the files share, so that `run` can ask what is missing."""
    companions = (beside(path, ".run.json") for path in args.files)
    paths = [args.record] if args.record else list(filter(Path.exists, companions))
    records = list(map(read_record, paths))
    for path, record in zip(paths, records, strict=True):
        if "settings" not in record:
            raise InputError(f"{path} is no run record. Name the right file, or remove it.")
        record["settings"]["shard"] = "1/1"
        for section in ("settings", "adapter", "media"):
            if changed := journal.changes(records[0].get(section, {}), record.get(section, {})):
                raise InputError(
                    f"{paths[0]} and {path} are of different runs: {'; '.join(changed)}. Import "
                    "them apart."
                )
    for path, record in zip(paths, records, strict=True):
        gate.check_suite(record, suite, path)
    complete = args.record or len(paths) == len(args.files)
    if records and not complete:
        _check_unrecorded(args.files, records[0])
    record = records[0] if complete else {"settings": {"task": args.task, "via": "import"}}
    record.setdefault("suite", suite.recorded())
    for own in records:
        record |= unmade_checks(own)
    if TASKS[args.task].has_clips and record["settings"].get("via") == "import":
        record["sound_check"] = "not possible in an import"
    return record | {"imported": [{"file": p.name, "sha256": sha256(p)} for p in args.files]}


def key_of(entry: Entry, ids: list[str], args: argparse.Namespace) -> ItemKey:
    name, condition = scalar(entry.id), ""
    if (task := TASKS[args.task]).rows.modes:
        name, _, condition = name.partition(":")
        condition = fold_key(condition or entry.condition) or args.condition or task.rows.usual_mode
    if entry.by_position:
        name = ids[entry.id] if type(entry.id) is int and 0 <= entry.id < len(ids) else ""
    return fold_id(name), condition


def check_positions(path: Path, count: int, total: int, args: argparse.Namespace) -> None:
    """Refuse a log without ids that seems made on one operation's manifest; warn of others."""
    is_of_several = len(TASKS[args.task].groups) > 1 and not args.data
    if is_of_several and count > 1 and total in (3 * count, 4 * count):
        raise InputError(
            f"{path} has no ids, and {count:,} rows for {total:,} cases. Name the manifest that "
            "the harness read with --data."
        )
    console.warn(
        f"{path} has no ids. Its doc_id is taken as the position in the dataset's manifest. No "
        "input or target contradicts that, but the harness must have kept the order."
    )


@cache
def _words(text: str) -> str:
    return " ".join(["", *re.findall(r"\w+", text.lower()), ""])


def _order_check(suite: Suite, asked: dict[ItemKey, Request]) -> Callable[[Entry, ItemKey], str]:
    """Return the function that says what, of a row without an id, belongs to another question."""
    prompts = {name: {_words(question.prompt)} for (name, _), question in asked.items()}
    labels = {
        name: {_words(own[0]) for own in item.references.values()} | {_words(item.id)}
        for (name, _), item in suite.items.items()
    }
    all_prompts, all_labels = (set[str]().union(*own.values()) for own in (prompts, labels))

    @cache
    def held(text: str, is_prompt: bool) -> set[str]:
        return {one for one in (all_prompts if is_prompt else all_labels) if one in _words(text)}

    def misfit(entry: Entry, key: ItemKey) -> str:
        for column, text, own in (
            ("input", entry.prompt, prompts),
            ("target", entry.target, labels),
        ):
            if (found := held(text, column == "input")) and found.isdisjoint(own.get(key[0], ())):
                return f"its {column}, {excerpt(text)}, is not that of {asked[key].name}"
        return ""

    return misfit


def _is_of_another_suite(entry: Entry, question: Request, suite: Suite, task: Task) -> bool:
    """Built suites share their ids, but not their identity, nor questions that vary by item."""
    is_other = (
        entry.prompt
        and not task.prompt
        and _words(question.item.prompt) not in _words(entry.prompt)
    )
    return bool(is_other) or entry.suite not in ("", suite.identity)


def collect(
    args: argparse.Namespace,
    asked: dict[ItemKey, Request],
    name: str,
    suite: Suite,
) -> tuple[dict[tuple[str, ItemKey], Row], dict[tuple[str, ItemKey], str]]:
    """Return the replies, and the failures that no reply makes good, by model and key."""
    task = TASKS[args.task]
    ids = list(dict.fromkeys(question.item.id for question in asked.values()))
    replies: dict[tuple[str, ItemKey], Row] = {}
    failures, places = {}, dict[tuple[str, ItemKey], str]()
    order_check = cache(lambda: _order_check(suite, asked))
    for path in args.files:
        faults, positions = Faults(path), set[ItemKey]()
        for line, entry in foreign_logs.read(path, args.epoch, args.column):
            key = key_of(entry, ids, args)
            if entry.by_position:
                positions.add(key)
            kept = {note: value for note, value in entry.reply.items() if value is not None}
            slot = (entry.model or name, key)
            prompts = [asked[key].prompt] if key in asked else []
            fault = entry.reply.get("error") or gate.not_kept(task, entry.reply, prompts)
            if task.rows.modes and key[1] not in task.rows.modes:
                faults.add(
                    line,
                    f"the condition is {key[1] or 'missing'}. Pass --condition, or give each "
                    f"row {' or '.join(task.rows.modes)}.",
                )
            elif key not in asked:
                faults.add(
                    line,
                    f"{excerpt(entry.id)} is no id of this dataset and task. Check --task and "
                    "--release.",
                )
            elif entry.by_position and (misfit := order_check()(entry, key)):
                faults.add(
                    line,
                    f"{misfit}, so the log has another order. Name the manifest that the harness "
                    "read with --data, or use the tasks in eval/plugins, which keep the ids.",
                )
            elif _is_of_another_suite(entry, asked[key], suite, task):
                faults.add(
                    line,
                    f"{asked[key].name} was asked on another suite, by its input or the plug-in's "
                    "note. Name the log's own dataset with --release.",
                )
            elif fault:
                failures[slot] = f"{path}, line {line}: {asked[key].name}: {fault}"
            elif replies.setdefault(slot, kept)["answer"] != entry.reply["answer"]:
                faults.add(
                    line, f"{asked[key].name} has another answer in {places[slot]}. Keep one."
                )
            else:
                places[slot] = f"{path}, line {line}"
        faults.check()
        if positions:
            check_positions(path, len(positions), len(ids), args)
    return replies, {slot: cause for slot, cause in failures.items() if slot not in replies}


def main(argv: list[str]) -> int:
    args = arguments(argv)
    release = registry.find(args.release, task := TASKS[args.task])
    suite = task.to_ask(release, Choices(field=args.field, data=args.data))
    record = merged_record(args, suite)
    settings, digest = record["settings"], suite.asked_hash
    if settings.setdefault("dataset_hash", digest) != digest:
        raise InputError(
            f"these runs were made on another dataset or task than {release.resolve()}. Check "
            "--release and --task."
        )
    template = str(settings.get("prompt", "{question}"))  # so that its echo is known
    everything = requests.of_items(task, suite, suite.items.values(), None, template)
    asked = {question.item.key: question for question in everything}
    replies, failures = collect(
        args, asked, args.model or scalar(settings.get("name")) or args.output.stem, suite
    )
    models = sorted({model for model, _ in replies})
    if not replies or (len(models) > 1 and not task.rows.names_model):
        cause = (
            f"answers of {some(models)}, and a file of this task takes one model"
            if replies
            else f"no usable answer ({next(iter(failures.values()), 'no rows')})"
        )
        raise InputError(f"{some(args.files)}: {cause}. Check the files.")
    text = jsonl_text(
        task.rows.row(question.item.id, question.item.mode, model, replies[model, key])
        for model in models
        for key, question in asked.items()
        if (model, key) in replies
    )
    files = {args.output: text, journal.record_path(args.output): json_text(record)}
    manifest = task.manifest(release)
    inputs = [*args.files, *filter(None, [args.record, args.data]), manifest]
    with locked(check_output(args.output)):
        for path, content in files.items():
            if would_change(path, content, inputs) and not args.force:
                raise InputError(
                    f"{path} exists, and would be lost. Choose another --output, or pass --force."
                )
        write_files(files, force=True)

    console.show(f"wrote {len(replies):,} answers to {args.output}; dataset: {release.resolve()}")
    conditions = settings.get("conditions") or {condition for _, (_, condition) in replies} - {""}
    conditions = task.known_conditions(conditions or task.conditions)
    meant = [asked[item.key] for item in requests.chosen(suite, conditions, settings.get("cohort"))]
    if missing := [q.name for model in models for q in meant if (model, q.item.key) not in replies]:
        console.warn(f"{len(missing):,} questions have no answer: {some(missing)}.")
    if failures:
        shown = list(failures.values())[: console.SHOWN_FAULTS]
        console.note("\n  ".join([f"{len(failures):,} failures were left out:", *shown]))
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(console.run(main))
