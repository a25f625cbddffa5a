"""Answers in other tools' files: batch results, tables, and the logs of four harnesses."""

import re
from collections.abc import Iterator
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
ADVICE = {
    ".eval": "is compressed. Convert it with `inspect log dump FILE > log.json`",
    ".xls": "is an old Excel workbook. Save it as XLSX or CSV",
}

# Inspect's providers whose good replies have the stop_reason "unknown".
_NO_ENDINGS = ("hf/", "nnterp/", "transformer_lens/", "mockllm/")


class Entry(NamedTuple):
    id: object  # or, if `by_position`, the row's position in the dataset from 0
    reply: Row  # "answer" and notes on it; or "error"
    condition: str = ""
    model: str = ""
    by_position: bool = False
    prompt: str = ""  # and `target`: what a harness's row says of its question
    target: str = ""
    suite: str = ""  # its identity, which our plug-ins note


def read(path: Path, epoch: int | None, column: str) -> Iterator[tuple[int, Entry]]:
    """Yield each entry of a file with its line, telling the format by the content."""
    if path.suffix.lower() in ADVICE:
        raise InputError(f"{path} {ADVICE[path.suffix.lower()]}.")
    is_json = False
    if path.suffix.lower() not in (".csv", ".tsv", ".xlsx"):
        with open_text(path, errors="replace") as file:
            is_json = bool(re.search(r'\A\s*([{[]|\Z)|\n\{"\w', file.read(4096)))
    rows = (
        read_records(path, raw_keys=True, limit=MAX_DOCUMENT)
        if is_json
        else spreadsheets.read_table(path, ID_KEYS + TEXT_KEYS)
    )
    for line, row in rows:
        try:
            for own in _rows_in(row):
                own = {fold_key(key): value for key, value in own.items()}
                yield from ((line, entry) for entry in entries(own, epoch, column))
        except (KeyError, IndexError, TypeError, AttributeError, ValueError) as error:
            problem = error if type(error) is ValueError else f"not a known format ({error!r})"
            raise InputError(
                f"{path}, line {line}: {problem}. The row has {some(row)}; docs/running.md "
                "lists the formats."
            ) from None


def _rows_in(value: Row) -> list[Row]:
    """Return the rows that one JSON object stands for: itself, pandas' columns, or id: answer."""
    ids = [key for key in value if fold_key(key) in (*ID_KEYS, "doc_id")]
    if ids and all(isinstance(column, dict) for column in value.values()):
        return [{key: column.get(at) for key, column in value.items()} for at in value[ids[0]]]
    if value and all(re.search(r"\d", key) for key in value):
        return [
            {"id": key} | (said if isinstance(said, dict) else {"answer": said})
            for key, said in value.items()
        ]
    return [value]


def entries(row: Row, epoch: int | None, column: str) -> Iterator[Entry]:
    if "samples" in row:
        yield from inspect_samples(row["samples"], epoch)
    elif "custom_id" in row and ("error" in row or not isinstance(row.get("response", ""), str)):
        yield Entry(row["custom_id"], batch_reply(row))
    elif "resps" in row or "filtered_resps" in row:
        yield _harness_row(row)
    else:
        yield plain(row, column)


def _harness_row(row: Row) -> Entry:
    """lm-evaluation-harness keeps the document. lmms-eval keeps an id only in a metric's value."""
    said = _texts(row.get("resps") or row["filtered_resps"])
    if len(said) > 1:  # repeats, which a filter such as a vote makes into one
        said = _texts(row.get("filtered_resps") or said)
    if len(said) > 1:
        raise ValueError("several sampled answers, and no filter chose one; run it without repeats")
    reply, (prompt, target) = (
        {"answer": said[0]},
        (str(row.get(k) or "") for k in ("input", "target")),
    )
    errors = [own["error"] for own in row.values() if isinstance(own, dict) and own.get("error")]
    if said[0] == "None" and (errors or not ("doc" in row or "failures" in row)):
        reply = {"error": "lmms-eval saves a missing reply as None"}
    for holder in (row.get("doc"), *row.values()):
        if isinstance(holder, dict) and (keys := [key for key in ID_KEYS[:2] if key in holder]):
            condition, suite = (
                scalar(holder.get(key)) for key in ("condition", "decoybench_suite")
            )
            return Entry(holder[keys[0]], reply, condition, prompt=prompt, suite=suite)
    return Entry(row["doc_id"], reply, by_position=True, prompt=prompt, target=target)


def _texts(value: Any) -> list[Any]:
    if isinstance(value, list) and value:
        return [text for own in value for text in _texts(own)]
    return [value]


def plain(row: Row, column: str) -> Entry:
    """Return a row of ours, of a table, or of VLMEvalKit, where `answer` is the gold label."""
    name = next((key for key in ID_KEYS if key in row), "")
    texts = list(gate.text_keys(tuple(row)))
    if column or "prediction" in row:
        texts = [key for key in [fold_key(column) or "prediction"] if key in row]
    if not name:
        raise ValueError(f"no id ({some(ID_KEYS)})")
    if len(texts) != 1 or (texts, name, column) == (["answer"], "index", ""):
        raise ValueError("no one column is plainly the model's text; name it with --column")
    kept = ("finish_reason", "prompt_tokens", "served_model", "transcript", "model_revision")
    notes = {key: row[key] for key in kept if row.get(key) not in (None, "")}
    said = row[texts[0]]
    while isinstance(said, list) and len(said) == 1:  # as batch_decode returns it
        (said,) = said
    if answers.ending(row) == "failed":
        causes = (f"{key} {excerpt(row[key])}" for key in answers.STATUS_KEYS if row.get(key))
        notes["error"] = f"the row says that the request failed: {', '.join(causes)}"
    elif (name, said) == ("index", "None"):
        notes["error"] = "VLMEvalKit saves a missing reply as None"
    elif answers.ending(row):
        notes.setdefault("finish_reason", "length")
    condition, model = scalar(row.get("condition")), scalar(row.get("model"))
    return Entry(row[name], {"answer": said} | notes, condition, model)


def batch_reply(row: Row) -> Row:
    response = row.get("response") or {}
    if response and not row.get("error") and "status_code" not in response:
        raise ValueError(
            "a batch result in another form than OpenAI's, such as Gemini's own; save each "
            "custom_id and its text as a table"
        )
    if row.get("error") or response.get("status_code") != 200:
        return {
            "error": chat_format.error_text(
                row.get("error") or response.get("body") or "no response"
            )
        }
    try:
        return chat_format.read_reply(response.get("body"))
    except Failure as failure:
        return {"error": str(failure)}


def inspect_samples(samples: list[Row], epoch: int | None) -> Iterator[Entry]:
    epochs = sorted({sample.get("epoch", 1) for sample in samples})
    if len(epochs) > 1 if epoch is None else epoch not in epochs:
        raise ValueError(f"the log has epochs {some(epochs)}; choose one with --epoch")
    for sample in (sample for sample in samples if epoch in (None, sample.get("epoch", 1))):
        asked, suite = (
            sample.get("input"),
            (sample.get("metadata") or {}).get("decoybench_suite", ""),
        )
        prompt = asked if isinstance(asked, str) else ""
        yield Entry(sample["id"], inspect_reply(sample), prompt=prompt, suite=suite)


def inspect_reply(sample: Row) -> Row:
    """Return the answer of an Inspect sample and how it ended, or its `error`."""
    output = sample.get("output") or {}
    choice = (output.get("choices") or [{}])[0]
    text = output.get("completion") or choice.get("message", {}).get("content")  # older logs
    if isinstance(text, list):
        text = "\n".join(part["text"] for part in text if part.get("type") == "text")
    if error := sample.get("error") or output.get("error"):
        message = error.get("message", error) if isinstance(error, dict) else error
        return {"error": " ".join(str(message).split())[-300:]}  # the cause is at its end
    reason = choice.get("stop_reason")
    if reason != "content_filter" and (choice.get("stop_details") or {}).get("type") == "refusal":
        reason = "refusal"
    if reason in ("refusal", "content_filter", "model_length"):  # the text is the service's
        return {"error": f"{reason}: {excerpt(text, 200)}"}
    calls = [event for event in sample.get("events", ()) if event.get("event") == "model"]
    if reason == "unknown" and calls and not calls[-1]["model"].startswith(_NO_ENDINGS):
        raw = ((calls[-1].get("call") or {}).get("response") or {}).get("choices")
        if not raw:  # by default, Inspect keeps the server's own words for a few calls only
            return {"error": "it ended abnormally, or --log-model-api is needed to tell how"}
        reason = raw[0].get("finish_reason")
    reply = {"answer": text, "finish_reason": reason}
    return {"error": f"it ended with {reason}"} if answers.ending(reply) == "failed" else reply
