"""Request files for OpenAI Batch and `vllm run-batch`, split to OpenAI's limits."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from ..base.console import InputError, Progress, note, show
from ..base.output_files import (
    beside,
    check_output,
    encode,
    json_text,
    jsonl_text,
    would_change,
    write_files,
)
from ..base.records import Row
from . import journal, models
from .chat_format import Media
from .requests import Request
from .retries import Failure

MAX_REQUESTS = 50_000
MAX_BYTES = 200_000_000
_ROUTE = "/v1/chat/completions"


def split(lines: Iterable[bytes]) -> Iterator[bytes]:
    """Yield the contents of files that each keep within the limits."""
    part: list[bytes] = []
    size = 0
    for line in lines:
        if part and (len(part) == MAX_REQUESTS or size + len(line) > MAX_BYTES):
            yield b"".join(part)
            part, size = [], 0
        part.append(line)
        size += len(line)
    yield b"".join(part)


def export(
    asked: list[Request],
    route: models.Route,
    body: Callable[[str, Media, bool], Row],
    record: Row,
    output: Path,
) -> int:
    """Write X.jsonl, X.2.jsonl and so on, and last the run record, which lists them."""
    record_path = journal.record_path(output)
    check_output(output)
    if check_output(record_path).exists():
        raise InputError(f"{output} holds a run or an export already. Choose another --output.")
    progress = Progress("exported", len(asked))

    def line(question: Request) -> bytes:
        try:
            request = models.call(body, question, route)
        except Failure as failure:
            raise InputError(f"{question.media}: {failure}. Send frames with --frames.") from None
        progress.step()
        request = {key: value for key, value in request.items() if not key.startswith("stream")}
        row = {"custom_id": question.name, "method": "POST", "url": _ROUTE, "body": request}
        if len(data := encode(jsonl_text([row]))) > MAX_BYTES:
            raise InputError(
                f"{question.media} alone is over a batch file's limit. Send frames with --frames."
            )
        return data

    paths = []
    for number, content in enumerate(split(map(line, asked)), 1):
        paths.append(output if number == 1 else beside(output, f".{number}{output.suffix}"))
        if would_change(paths[-1], content):
            raise InputError(f"{paths[-1]} exists already. Choose another --output.")
        write_files({paths[-1]: content})
    record["batch_files"] = [path.name for path in paths]
    write_files({record_path: json_text(record)})
    show(f"wrote {len(asked):,} requests to {', '.join(map(str, paths))}")
    note(
        f"Read the results with `benchmark.py import --task {record['settings']['task']} --record "
        f"{record_path}`."
    )
    return 0
