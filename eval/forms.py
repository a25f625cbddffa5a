"""What a task's files look like: the part of its row (tasks.py) that the layers below need."""

from collections.abc import Callable
from typing import NamedTuple

from final_answers import EVENTS_PROMPT
from records import Row


class Form(NamedTuple):
    id_key: str  # of a prediction
    text_key: str
    scorer: str
    conditions: tuple[str, ...] = ("av", "audio_only")
    silence_is_wrong: bool = False  # saying nothing can only lower the score
    manifests: tuple[str, ...] = ()  # in data/; the first that exists is used
    run_folder: str = ""  # of its cached runs, in predictions/
    operations: tuple[str, ...] = ()  # its rows of an OST manifest; none if it asks of images
    prompt: str = ""  # unless each case has its own
    usual: str = ""  # the condition that is asked, and that a row has, when none is named
    fits: Callable[[Row], bool] = lambda _row: False  # is this row one of its predictions?
    caveat: str = ""  # in place of the benchmark's name, for a task that is not part of it
    is_read_raw: bool = False  # its published rules read the saved text, whatever it holds


def _is_probe(row: Row) -> bool:
    return str(row.get("id")).strip().lower().endswith(("__source", "__donor", "__control"))


def _is_request(row: Row) -> bool:
    return "request_id" in row and not ("id" in row and row.keys() & {"condition", "description"})


OTC = Form(
    "request_id",
    "answer",
    "evaluate",
    conditions=("O", "G", "T", "N-near", "donor-check"),
    manifests=("requests.jsonl",),
    fits=_is_request,
    is_read_raw=True,
)
EVENTS = Form(
    "id",
    "description",
    "score-events",
    manifests=("audio_event.jsonl", "ost_diagbench.jsonl"),
    run_folder="audio_event",
    operations=("CLEAN", "MUTE", "SWAP", "MIX"),
    prompt=EVENTS_PROMPT,
    usual="av",
    fits=lambda row: "description" in row and not row.keys() >= {"answer", "condition"},
)
CLASH = Form(
    "id",
    "answer",
    "score-clash",
    silence_is_wrong=True,
    manifests=("clash.jsonl", "ost_diagbench.jsonl"),
    run_folder="clash",
    operations=("CLASH",),
    fits=lambda row: "answer" in row and not _is_probe(row),
)
PROBES = EVENTS._replace(
    text_key="answer",
    scorer="score-probes",
    run_folder="probes",
    prompt="",
    fits=lambda row: "answer" in row and _is_probe(row),
    caveat="decoybench's own probes; not an OST-DiagBench score",
)
FORMS = {"otc": OTC, "events": EVENTS, "clash": CLASH, "probes": PROBES}
