"""Answers in other tools' files: batch results, tables, and the logs of four harnesses."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ..base import spreadsheets
from ..base.console import InputError, excerpt, some
from ..base.records import MAX_DOCUMENT, Row, fold_key, open_text, read_records, scalar
from ..scoring import answers, gate
from . import chat_format
from .retries import Failure

ID_KEYS = ("request_id", "id", "custom_id", "index")
TEXT_KEYS = ("prediction", "description", "response", "output", "answer")
# A plain row's values under these keys are kept as notes on its answer.
_NOTE_KEYS = "finish_reason prompt_tokens max_tokens served_model transcript model_revision".split()
# A file with one of these endings cannot be read. The message goes on from the file's name.
_UNREADABLE_FORMATS = {
    ".eval": "is compressed. Convert it with `inspect log dump FILE > log.json`",
    ".xls": "is an old Excel workbook. Save it as XLSX or CSV",
}
# These providers of Inspect give even a good reply the stop_reason "unknown".
_PROVIDERS_WITHOUT_STOP_REASON = ("hf/", "nnterp/", "transformer_lens/", "mockllm/")


class LoggedAnswer(NamedTuple):
    """One answer in another tool's file, with whatever the file says about its question."""

    id: object  # If `by_position` is true, this is the question's position in the dataset, from 0.
    reply: Row  # This holds "answer" and notes on it, or an "error".
    condition: str = ""
    model: str = ""
    by_position: bool = False
    prompt: str = ""  # This is the prompt as the harness recorded it.
    target: str = ""  # This is the right answer as the harness recorded it.
    suite: str = ""  # This is the suite's identity, which our plug-ins put into the log.


def read(path: Path, epoch: int | None, column: str) -> Iterator[tuple[int, LoggedAnswer]]:
    """Yield each answer in a file with its line. The file's content shows which tool wrote it.

    `epoch` chooses one epoch of an Inspect log. `column` names the column with the model's text.
    """
    for line, record in _records(path):
        try:
            for row in _rows_in(record):
                folded_row = {fold_key(key): value for key, value in row.items()}
                for logged in _answers_in(folded_row, epoch, column):
                    yield line, logged
        except (KeyError, IndexError, TypeError, AttributeError, ValueError) as error:
            # The readers in this file raise a plain ValueError, with a message meant for the user.
            problem = error if type(error) is ValueError else f"not a known format ({error!r})"
            raise InputError(
                f"{path}, line {line}: {problem}. The row has {some(record)}; docs/running.md "
                "lists the formats."
            ) from None


def _records(path: Path) -> Iterable[tuple[int, Row]]:
    """Return a file's JSON objects, or the rows of its table, each with its line."""
    ending = path.suffix.lower()
    if ending in _UNREADABLE_FORMATS:
        raise InputError(f"{path} {_UNREADABLE_FORMATS[ending]}.")
    if ending not in (".csv", ".tsv", ".xlsx") and _looks_like_json(path):
        return read_records(path, raw_keys=True, limit=MAX_DOCUMENT)
    return spreadsheets.read_table(path, ID_KEYS + TEXT_KEYS)


def _looks_like_json(path: Path) -> bool:
    """Return whether a file is blank, opens with a bracket, or has an object on an early line."""
    with open_text(path, errors="replace") as file:
        return bool(re.search(r'\A\s*([{[]|\Z)|\n\{"\w', file.read(4096)))


def _rows_in(record: Row) -> list[Row]:
    """Return the rows that one JSON object stands for.

    It may be a whole table that pandas saved column by column, or a mapping from ids to answers.
    Any other object is one row.
    """
    id_columns = [key for key in record if fold_key(key) in (*ID_KEYS, "doc_id")]
    if id_columns and all(isinstance(column, dict) for column in record.values()):
        return _rows_of_columns(record, row_labels=record[id_columns[0]])
    has_only_ids_as_keys = record and all(re.search(r"\d", key) for key in record)
    if has_only_ids_as_keys:
        return [_row_with_id(key, value) for key, value in record.items()]
    return [record]


def _rows_of_columns(columns: dict[str, Row], row_labels: Iterable[str]) -> list[Row]:
    """Turn a table of the form {column: {row label: cell}} into a list of rows."""
    return [{name: cells.get(label) for name, cells in columns.items()} for label in row_labels]


def _row_with_id(row_id: str, value: object) -> Row:
    """Return the row for an id whose value is either the rest of the row or the answer alone."""
    fields = value if isinstance(value, dict) else {"answer": value}
    return {"id": row_id} | fields


def _answers_in(row: Row, epoch: int | None, column: str) -> Iterator[LoggedAnswer]:
    """Yield the answers in an Inspect log, a batch result, a harness's row or a plain row."""
    if "samples" in row:
        yield from _inspect_answers(row["samples"], epoch)
    elif "custom_id" in row and ("error" in row or not isinstance(row.get("response", ""), str)):
        yield LoggedAnswer(row["custom_id"], _batch_reply(row))
    elif "resps" in row or "filtered_resps" in row:
        yield _harness_answer(row)
    else:
        yield _plain_answer(row, column)


def _harness_answer(row: Row) -> LoggedAnswer:
    """Return the answer in a row of lm-evaluation-harness or lmms-eval.

    The first keeps the question's id under "doc". The second keeps it only inside the value of a
    metric. If the row has no id, the answer is identified by its position.
    """
    reply = _harness_reply(row)
    prompt = str(row.get("input") or "")
    for fields in (row.get("doc"), *row.values()):
        if isinstance(fields, dict) and ("request_id" in fields or "id" in fields):
            question_id = fields["request_id"] if "request_id" in fields else fields["id"]
            condition = scalar(fields.get("condition"))
            suite = scalar(fields.get("decoybench_suite"))
            return LoggedAnswer(question_id, reply, condition, prompt=prompt, suite=suite)
    target = str(row.get("target") or "")
    return LoggedAnswer(row["doc_id"], reply, by_position=True, prompt=prompt, target=target)


def _harness_reply(row: Row) -> Row:
    """Return the one answer in a harness's row, or an error if the reply is missing."""
    texts = _flattened(row.get("resps") or row["filtered_resps"])
    if len(texts) > 1:  # The question was repeated, and a filter such as a vote may choose one.
        texts = _flattened(row.get("filtered_resps") or texts)
    if len(texts) > 1:
        raise ValueError("several sampled answers, and no filter chose one; run it without repeats")
    # lmms-eval saves a missing reply as "None", but a model may also say "None". A row with "doc"
    # is not from lmms-eval. A row with "failures" is from our plug-in, which would report an error.
    can_tell_them_apart = "doc" in row or "failures" in row
    reports_error = any(isinstance(value, dict) and value.get("error") for value in row.values())
    if texts[0] == "None" and (reports_error or not can_tell_them_apart):
        return {"error": "lmms-eval saves a missing reply as None"}
    return {"answer": texts[0]}


def _flattened(value: Any) -> list[Any]:
    """Return the items of nested lists as one list. An empty list counts as an item itself."""
    if isinstance(value, list) and value:
        return [item for nested in value for item in _flattened(nested)]
    return [value]


def _plain_answer(row: Row, column: str) -> LoggedAnswer:
    """Return the answer in a row that has an id and a text: ours, a table's, or VLMEvalKit's."""
    id_key = next((key for key in ID_KEYS if key in row), "")
    if not id_key:
        raise ValueError(f"no id ({some(ID_KEYS)})")
    text = row[_text_key(row, id_key, column)]
    while isinstance(text, list) and len(text) == 1:  # batch_decode returns a text in a list.
        (text,) = text
    reply = {"answer": text} | _notes(row, id_key, text)
    return LoggedAnswer(row[id_key], reply, scalar(row.get("condition")), scalar(row.get("model")))


def _text_key(row: Row, id_key: str, column: str) -> str:
    """Return the key that holds the model's text, or raise a ValueError if that is not clear.

    The column that the user named comes first, then "prediction", and then the usual keys.
    """
    if column or "prediction" in row:
        key = fold_key(column) or "prediction"
        keys = [key] if key in row else []
    else:
        keys = list(gate.text_keys(tuple(row)))
    # VLMEvalKit calls its ids "index", and its "answer" is the gold label, not the model's text.
    is_gold_label = keys == ["answer"] and id_key == "index" and not column
    if len(keys) != 1 or is_gold_label:
        raise ValueError("no one column is plainly the model's text; name it with --column")
    return keys[0]


def _notes(row: Row, id_key: str, text: object) -> Row:
    """Return a plain row's notes on its answer, including whether it failed or was cut off."""
    notes = {key: row[key] for key in _NOTE_KEYS if row.get(key) not in (None, "")}
    if isinstance(row.get("notes"), list):  # A streamed answer has a note for each chunk.
        notes["notes"] = row["notes"]
    ending = answers.ending(row)
    if ending == "failed":
        causes = (f"{key} {excerpt(row[key])}" for key in answers.STATUS_KEYS if row.get(key))
        notes["error"] = f"the row says that the request failed: {', '.join(causes)}"
    elif id_key == "index" and text == "None":
        notes["error"] = "VLMEvalKit saves a missing reply as None"
    elif ending:
        notes.setdefault("finish_reason", "length")
    return notes


def _batch_reply(row: Row) -> Row:
    """Return the answer in one result of an OpenAI-style batch, or its error."""
    response = row.get("response") or {}
    error = row.get("error")
    if response and not error and "status_code" not in response:
        raise ValueError(
            "a batch result in another form than OpenAI's, such as Gemini's own; save each "
            "custom_id and its text as a table"
        )
    if error or response.get("status_code") != 200:
        return {"error": chat_format.error_text(error or response.get("body") or "no response")}
    try:
        return chat_format.read_reply(response.get("body"))
    except Failure as failure:
        return {"error": str(failure)}


def _inspect_answers(samples: list[Row], epoch: int | None) -> Iterator[LoggedAnswer]:
    """Yield the answer of each sample in one epoch of an Inspect log.

    `epoch` may be None if the log has only one.
    """
    epochs = sorted({sample.get("epoch", 1) for sample in samples})
    is_epoch_clear = len(epochs) <= 1 if epoch is None else epoch in epochs
    if not is_epoch_clear:
        raise ValueError(f"the log has epochs {some(epochs)}; choose one with --epoch")
    for sample in samples:
        if epoch in (None, sample.get("epoch", 1)):
            asked = sample.get("input")
            prompt = asked if isinstance(asked, str) else ""
            suite = (sample.get("metadata") or {}).get("decoybench_suite", "")
            yield LoggedAnswer(sample["id"], inspect_reply(sample), prompt=prompt, suite=suite)


def inspect_reply(sample: Row) -> Row:
    """Return the answer of an Inspect sample and how it ended, or its `error`."""
    output = sample.get("output") or {}
    choice = (output.get("choices") or [{}])[0]
    text = _inspect_text(output, choice)
    if error := sample.get("error") or output.get("error"):
        return {"error": _end_of_message(error)}
    reason = _inspect_stop_reason(choice)
    if reason in ("refusal", "content_filter", "model_length"):
        # The service wrote this text, and the model did not.
        return {"error": f"{reason}: {excerpt(text, 200)}"}
    calls = [event for event in sample.get("events", ()) if event.get("event") == "model"]
    if reason == "unknown" and calls and _reports_stop_reasons(calls[-1]):
        raw_choices = _raw_choices(calls[-1])
        if not raw_choices:
            return {"error": "it ended abnormally, or --log-model-api is needed to tell how"}
        reason = raw_choices[0].get("finish_reason")
    reply = {"answer": text, "finish_reason": reason}
    return {"error": f"it ended with {reason}"} if answers.ending(reply) == "failed" else reply


def _inspect_text(output: Row, choice: Row) -> Any:
    """Return the text of an Inspect sample's output. Older logs have it only in the message."""
    text = output.get("completion") or choice.get("message", {}).get("content")
    if isinstance(text, list):
        return "\n".join(part["text"] for part in text if part.get("type") == "text")
    return text


def _end_of_message(error: object) -> str:
    """Return the last 300 characters of an Inspect error on one line. The cause is at the end."""
    message = error.get("message", error) if isinstance(error, dict) else error
    return " ".join(str(message).split())[-300:]


def _inspect_stop_reason(choice: Row) -> Any:
    """Return why a reply stopped. Its details can turn any reason but a filter into "refusal"."""
    reason = choice.get("stop_reason")
    if reason != "content_filter" and (choice.get("stop_details") or {}).get("type") == "refusal":
        return "refusal"
    return reason


def _reports_stop_reasons(model_call: Row) -> bool:
    """Return whether the provider of a model call says why a good reply stopped."""
    return not model_call["model"].startswith(_PROVIDERS_WITHOUT_STOP_REASON)


def _raw_choices(model_call: Row) -> Any:
    """Return the choices in the server's own response to a model call, or None if it was not kept.

    By default, Inspect keeps the server's response for a few calls only.
    """
    response = (model_call.get("call") or {}).get("response") or {}
    return response.get("choices")
