"""Request files for OpenAI Batch and `vllm run-batch`, split to OpenAI's limits."""

import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..base import credentials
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
from ..scoring import served
from . import journal, proofs, staging
from .chat_format import ChatRequests
from .requests import Request
from .retries import Failure
from .run_plan import RunPlan

MAX_REQUESTS = 50_000
MAX_BYTES = 200_000_000
_ENDPOINT = "/v1/chat/completions"


def export(plan: RunPlan, requests: ChatRequests) -> int:
    """Write X.jsonl, X.2.jsonl and so on, and last the run record, which lists them."""
    record_path = journal.record_path(plan.output)
    _check_export(plan, requests, record_path)
    if requests.preset.video_deaf_body and plan.task.has_clips:
        note("note: start vllm run-batch with --trust-request-mm-kwargs.")
    note(
        "note: a batch cannot show that its media reach the model. To check that, ask a live "
        "server one question, with --base-url and --limit 1."
    )
    paths = _write_parts(split(_lines(plan, requests)), plan.output)
    write_files({record_path: json_text(_record(plan, paths))})
    show(f"wrote {len(plan.wanted):,} requests to {', '.join(map(str, paths))}")
    note(
        f"Read the results with `benchmark.py import --task {plan.task.name} --record "
        f"{record_path}`."
    )
    return 0


def _check_export(plan: RunPlan, requests: ChatRequests, record_path: Path) -> None:
    """Refuse an export that would hold a secret, lack its media, or replace a run."""
    if credentials.among(requests.extra):
        raise InputError(
            "--extra-body holds a key or another secret, which would be written into the batch "
            "file. Take it out of --extra-body."
        )
    proofs.check_media(plan.wanted, may_skip=plan.skips_proofs)
    check_output(plan.output)
    if check_output(record_path).exists():
        raise InputError(
            f"{plan.output} holds a run or an export already. Choose another --output."
        )


def _lines(plan: RunPlan, requests: ChatRequests) -> Iterator[bytes]:
    """Yield the line of a batch file for each question, showing the progress."""
    progress = Progress("exported", len(plan.wanted))
    for question in plan.wanted:
        body = _body(question, plan, requests)
        row = {"custom_id": question.name, "method": "POST", "url": _ENDPOINT, "body": body}
        line = encode(jsonl_text([row]))
        if len(line) > MAX_BYTES:
            raise InputError(
                f"{question.media} alone is larger than a batch file may be. Pass --frames 8 to "
                "send pictures in its place."
            )
        progress.step()
        yield line


def _body(question: Request, plan: RunPlan, requests: ChatRequests) -> Row:
    """Return the body of a question's request. A batch has no streamed replies."""
    try:
        with staging.failing_alone(question), tempfile.TemporaryDirectory() as folder:
            files = staging.stage(question, plan.route, Path(folder))
            body = requests.body(plan.route.query(question.prompt, files), plan.caps.first)
    except Failure as failure:
        raise InputError(f"{question.name}: {failure}.\n  {failure.remedy}") from None
    return {key: value for key, value in body.items() if not key.startswith("stream")}


def split(lines: Iterable[bytes]) -> Iterator[bytes]:
    """Yield the contents of files that each keep within the limits."""
    part: list[bytes] = []
    size = 0
    for line in lines:
        if part and (len(part) == MAX_REQUESTS or size + len(line) > MAX_BYTES):
            yield b"".join(part)
            part = []
            size = 0
        part.append(line)
        size += len(line)
    yield b"".join(part)


def _write_parts(parts: Iterable[bytes], output: Path) -> list[Path]:
    """Write the first part as `output`, and the others beside it. Return their paths."""
    paths = []
    for number, content in enumerate(parts, 1):
        path = output if number == 1 else beside(output, f".{number}{output.suffix}")
        if would_change(path, content):
            raise InputError(f"{path} exists already. Choose another --output.")
        write_files({path: content})
        paths.append(path)
    return paths


def _record(plan: RunPlan, batch_files: list[Path]) -> Row:
    """Return the run record of an export, which `import` completes."""
    return {
        "settings": plan.settings,
        "suite": plan.suite.recorded(),
        **proofs.unproven(plan.wanted, plan.route, "not possible in a batch"),
        served.KEY: plan.served_as or None,
        "batch_files": [path.name for path in batch_files],
    }
