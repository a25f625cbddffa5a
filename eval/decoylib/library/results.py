"""`decoybench.Result`: the score of a run, as Python values."""

from functools import cached_property
from pathlib import Path

from ..analysis.diagnosis import Diagnosis
from ..analysis.gathered import Gathered
from ..base.console import InputError
from ..base.output_files import write_files
from ..base.records import Row
from ..scoring import judging
from ..scoring.score import Score
from ..scoring.task import Task
from ..tasks import captions
from ..tasks.registry import PRESENTATIONS
from .arguments import FilePath, as_input_errors


class Result:
    """The score of a run. Its `signature` says what it compares with; read its `warnings`."""

    def __init__(self, task: Task, scores: list[Score], why: str = "") -> None:
        self._shown = PRESENTATIONS[task]
        self._scores = scores
        self._found = Gathered(scores)
        self.signature = captions.signature_of(scores) if scores else ""
        self.unread = sum(len(score.unread) for score in scores)
        if len(scores) == 1:
            self.warnings = scores[0].suite.warnings + judging.doubts(scores[0])
        else:
            self.warnings = self._found.warnings if scores else [why]

    @cached_property
    def metrics(self) -> dict[str, float]:
        """Each metric in percent (but d_prime), by part and name; led by the model, if several."""
        return {
            "/".join([*[score.model] * (len(self._scores) > 1), *part, name]): value
            for score in self._scores
            for (part, name), tally in score.tallies.items()
            if (value := tally.value) is not None
        }

    @cached_property
    def summary(self) -> list[Row]:
        """The rows of the scorer's summary CSV."""
        return self._shown.summary(self._scores) if self._scores else []

    @cached_property
    def rows(self) -> list[Row]:
        """The rows of the scorer's file of pairs or of scored answers."""
        return self._shown.rows(self._scores) if self._scores else []

    def save(self, path: FilePath) -> list[Path]:
        """Write the scorer's files, as its --output or --output-dir does, and return them."""
        if not self._scores:
            raise InputError(f"there is nothing to save: {self.warnings[0]}")
        files = self._shown.files(self._scores, Path(path))
        with as_input_errors():
            write_files(files, inputs=self._found.inputs)
        return list(files)

    def diagnose(self, baseline: "Result | None" = None) -> Diagnosis:
        """Return what `benchmark.py diagnose` finds. Printed, it is that command's screen."""
        scores = [*self._scores, *(baseline._scores if baseline else ())]
        if (
            len(scores) != 1 + bool(baseline)
            or len({(s.signature.data, s.rule) for s in scores}) > 1
        ):
            raise InputError(
                "diagnose takes one model's result, and a baseline on its suite and rule."
            )
        return Diagnosis(*scores)

    def __repr__(self) -> str:
        return f"<Result {self.signature or 'of nothing'}>"
