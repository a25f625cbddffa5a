"""Proofs of what a run record will claim: that these are the suite's media, and that they arrive.

A kind of media arrives if the model reports a larger prompt with it than in a control request,
which has less of it or none.
"""

import shutil
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import cache
from pathlib import Path

from ..base import media, workers
from ..base.console import InputError, note, some
from ..base.records import Row
from . import controls, remedies
from .controls import Evidence, Meter, Send, Sizes, Variant
from .requests import Request
from .retries import BadQuestion, Failure, Refused
from .staging import Route

_SKIP = "To run without this check, pass --skip-media-check; tables then say that it was skipped."
_QUESTIONS_TO_TRY = 4  # A proof moves on to another question if one is blocked or broken.
_NO_COUNT_FROM_ADAPTER = (
    "the adapter reports no prompt_tokens, so nothing shows that the media reach its model.\n"
    '  Make answer() return {"answer": text, "prompt_tokens": the number of input tokens}.'
)
_NO_COUNT_FROM_SERVER = (
    "the server reports no prompt_tokens, so nothing shows that the media reach its model.\n"
    "  Set the server to send `usage` with each reply."
)


def check_media(asked: Sequence[Request], *, may_skip: bool = False) -> None:
    """Refuse to start if a file is missing, or an image has other pixels than the suite's."""
    remedy = "Run `benchmark.py render` with the same --release, or name the folder with --images."
    if asked and asked[0].kind != "image":
        remedy = "Download the dataset's media again."
    if missing := [question.media for question in asked if not question.media.is_file()]:
        raise InputError(f"{len(missing):,} media files are missing: {some(missing)}.\n  {remedy}")
    hashed = [question for question in asked if question.item.rgb_sha256]
    if wrong := _with_other_pixels(hashed, may_skip=may_skip):
        raise InputError(
            f"these images do not match their rgb_sha256 in the manifest: {some(wrong)}."
            f"\n  {remedy}"
        )


def _with_other_pixels(hashed: Sequence[Request], *, may_skip: bool) -> list[Path]:
    """Return the images whose pixels do not have the hash that the suite states."""
    has_pixels = _pixel_test(may_skip=may_skip) if hashed else None
    if not has_pixels:
        return []
    checked = workers.each(
        lambda question: has_pixels(question.media, question.item.rgb_sha256),
        hashed,
        workers.cores(),
    )
    return sorted(question.media for question, matches in checked if not matches)


def _pixel_test(*, may_skip: bool) -> Callable[[Path, str], bool] | None:
    """Return Pillow's test of an image's hash. Without Pillow, skip it or use ffmpeg's slow one."""
    try:
        from ..building import pixels
    except ImportError:
        if may_skip:
            return None
        if shutil.which("ffmpeg"):
            return media.has_pixels
        raise InputError(
            "without ffmpeg, only Pillow can show that the images are this suite's, by their "
            f"hashes.\n  Install it: python -m pip install Pillow. {_SKIP}"
        ) from None
    return pixels.file_matches


def _claims(asked: Sequence[Request], route: Route) -> list[tuple[str, str]]:
    """Return what must be proven: each kind of media, with the kind of question that sends it."""
    sent = {question.kind for question in asked}
    claims = [("image", "image")] if "image" in sent else []
    if "video" in sent:
        claims.append(("frame" if route.video == "frames" else "video", "video"))
    clip_kinds = [kind for kind in ("video", "audio") if kind in sent]
    if route.sound == "in-video":
        claims += [("sound", kind) for kind in clip_kinds]
    elif route.sound == "separate":  # Either kind of question sends the same WAV.
        claims += [("sound", kind) for kind in clip_kinds[:1]]
    return claims


def unproven(asked: Sequence[Request], route: Route, why: str) -> Row:
    """Return the part of a run record that says which checks were not made, and why."""
    return {f"{kind}_check": why for kind, _ in _claims(asked, route)}


def prove(
    asked: Sequence[Request], route: Route, send: Send, retries: int, *, is_adapter: bool
) -> Row:
    """Return the part of a run record that proves that the media arrive, or stop the run."""
    proofs: dict[str, list[str]] = {}
    with ExitStack() as folders:
        prover = _Prover(route, send, retries, folders, is_adapter=is_adapter)
        for kind, question_kind in _claims(asked, route):
            meter = prover.meter(tuple(_candidates(asked, question_kind)))
            proofs.setdefault(kind, []).append(prover.proof(kind, meter))
            if route.chunk_seconds:
                proofs.setdefault("history", []).append(prover.proof_of_history(kind, meter))
    record = {"sound_check": "no sound is sent"} if route.sound == "none" else {}
    return record | {f"{kind}_check": "; ".join(texts) for kind, texts in proofs.items()}


def _candidates(asked: Sequence[Request], kind: str) -> list[Request]:
    """Return a few questions of a kind, evenly spread over the run, to make a proof with.

    Those whose files are missing are left out. If all are, the first question is returned.
    """
    questions = [question for question in asked if question.kind == kind]
    spread = questions[:: max(1, len(questions) // _QUESTIONS_TO_TRY)][:_QUESTIONS_TO_TRY]
    return [question for question in spread if question.media.is_file()] or questions[:1]


class _Prover:
    """Makes the proofs of one run, or stops it with the cause and its remedy."""

    def __init__(
        self, route: Route, send: Send, retries: int, folders: ExitStack, *, is_adapter: bool
    ) -> None:
        self.route = route
        self.send = send
        self.retries = retries
        self.folders = folders
        self.is_adapter = is_adapter
        self.meter = cache(self._working_meter)

    def _working_meter(self, candidates: tuple[Request, ...]) -> Meter:
        """Return the meter of the first of these questions whose request the model takes."""
        question, *others = candidates
        folder = Path(self.folders.enter_context(tempfile.TemporaryDirectory()))
        meter = Meter(question, self.route, self.send, folder)
        try:
            sizes = meter.sizes(Variant(self.route), self.retries)
        except Failure as failure:
            if others and isinstance(failure, BadQuestion):
                return self._working_meter(tuple(others))
            raise _failed_request(failure, _remedy_for_request(failure, meter)) from None
        if "prompt_tokens" not in sizes:
            cause = _NO_COUNT_FROM_ADAPTER if self.is_adapter else _NO_COUNT_FROM_SERVER
            raise InputError(f"{cause} {_SKIP}")
        return meter

    def proof(self, kind: str, meter: Meter) -> str:
        """Return the proof that a kind of media arrives."""
        evidence = self._best_evidence(kind, meter, in_history=False)
        if not evidence.is_proof:
            raise InputError(
                f"the {kind} check failed: the {kind} is dropped, so the run would measure a model "
                f"without it ({evidence.text}).\n  {_remedy_for_dropped(kind, meter)} {_SKIP}"
            )
        note(f"{kind} check passed: {evidence.text}")
        return f"passed: {evidence.text}"

    def proof_of_history(self, kind: str, meter: Meter) -> str:
        """Return the proof that the first chunk's media of a kind are still there at the end."""
        evidence = self._best_evidence(kind, meter, in_history=True)
        text = f"for the first chunk's {kind}, {evidence.text}"
        if not evidence.is_proof:
            raise InputError(
                "the history check failed: earlier chunks are dropped before the question is asked "
                f"({text}).\n  {remedies.KEEP_THE_HISTORY} {_SKIP}"
            )
        note(f"history check passed: {text}")
        return f"passed: {text}"

    def _best_evidence(self, kind: str, meter: Meter, *, in_history: bool) -> Evidence:
        """Return the first evidence that is a proof, or else the last that is none."""

        def measure(variant: Variant) -> Sizes | None:
            try:
                return meter.sizes(variant, self.retries, in_history=in_history)
            except Refused:
                return None

        evidence = Evidence(False, "the model refuses every request to compare with")
        try:
            whole = meter.sizes(Variant(self.route), self.retries, in_history=in_history)
            for evidence in controls.EVIDENCE[kind](whole, measure, meter):
                if evidence.is_proof:
                    break
        except Failure as failure:
            remedy = remedies.for_known_cause(failure) or remedies.MEND_THE_ERROR
            raise _failed_request(failure, remedy) from None
        return evidence


def _failed_request(failure: Failure, remedy: str) -> InputError:
    return InputError(f'a trial request before the run failed with "{failure}".\n  {remedy}')


def _remedy_for_request(failure: Failure, meter: Meter) -> str:
    """Return the remedy for a request that failed as the run would send it.

    If the error's words do not tell the cause, the request is tried without its sound, and then
    without any media.
    """
    if isinstance(failure, BadQuestion) and not failure.remedy:
        return f"The service's filter blocked each question that was tried. {_SKIP}"
    if remedy := remedies.for_known_cause(failure):
        return remedy
    if not (isinstance(failure, Refused) or str(failure).startswith("HTTP 500")):
        return remedies.MEND_THE_ERROR
    route, question = meter.route, meter.question
    deaf = route._replace(sound="none")
    if question.kind != "image" and route != deaf and _is_taken(meter, deaf):
        return remedies.NO_SOUND
    if route.pictures_of(question) and _is_taken(meter, deaf._replace(video="none")):
        return remedies.NO_VIDEO if route.pictures_of(question) == "file" else remedies.NO_PICTURES
    return remedies.MEND_THE_ERROR


def _is_taken(meter: Meter, route: Route) -> bool:
    """Return whether the model replies, at the first try, to a question sent by another route."""
    try:
        meter.sizes(Variant(route), retries=0)
    except Failure:
        return False
    return True


def _remedy_for_dropped(kind: str, meter: Meter) -> str:
    """Return the remedy for a kind of media that is sent, and that the model does not get."""
    if kind == "sound" and not meter.route.sends_wav(meter.question):
        return "The model does not hear a video's soundtrack. Pass --sound separate to send a WAV."
    if kind == "frame":
        return (
            "Check that the model takes pictures. If it does, lower --frames, or give it a larger "
            "context (Ollama: OLLAMA_CONTEXT_LENGTH)."
        )
    by_kind = {
        "sound": remedies.NO_SOUND,
        "video": remedies.NO_VIDEO,
        "image": remedies.NO_PICTURES,
    }
    return by_kind[kind]
