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
from .arguments import FilePath
from .messages import as_input_errors, with_keywords


class Result:
    """The score of a run. Its `signature` says what it compares with; read its `warnings`."""

    def __init__(self, task: Task, scores: list[Score], why: str = "") -> None:
        self._presentation = PRESENTATIONS[task]
        self._scores = scores
        self._gathered = Gathered(scores)
        self.signature = captions.signature_of(scores) if scores else ""
        self.unread = sum(len(score.unread) for score in scores)
        if len(scores) == 1:
            warnings = scores[0].suite.warnings + judging.doubts(scores[0])
        else:
            warnings = self._gathered.warnings if scores else [why]
        self.warnings = list(map(with_keywords, warnings))

    @cached_property
    def metrics(self) -> dict[str, float]:
        """Each metric's value under a key such as "CLEAN/av/source_recall".

        The values are percentages, except d_prime. If the run holds the answers of several models,
        each key starts with the model's name.
        """
        values = {}
        for score in self._scores:
            model = [score.model] if len(self._scores) > 1 else []
            for (part, name), tally in score.tallies.items():
                if tally.value is not None:
                    values["/".join([*model, *part, name])] = tally.value
        return values

    @cached_property
    def summary(self) -> list[Row]:
        """The rows of the scorer's summary CSV."""
        return self._presentation.summary(self._scores) if self._scores else []

    @cached_property
    def rows(self) -> list[Row]:
        """The rows of the scorer's file of pairs or of scored answers."""
        return self._presentation.rows(self._scores) if self._scores else []

    def save(self, path: FilePath) -> list[Path]:
        """Write the scorer's files, as its --output or --output-dir does, and return them."""
        if not self._scores:
            raise InputError(f"there is nothing to save: {self.warnings[0]}")
        files = self._presentation.files(self._scores, Path(path))
        with as_input_errors():
            write_files(files, inputs=self._gathered.inputs)
        return list(files)

    def diagnose(self, baseline: "Result | None" = None) -> Diagnosis:
        """Return what `benchmark.py diagnose` finds. Printed, it is that command's screen."""
        scores = [*self._scores, *(baseline._scores if baseline else ())]
        if len(self._scores) != 1 or (baseline and len(baseline._scores) != 1):
            raise InputError("diagnose takes the result of one model. Score each model on its own.")
        if len({(score.signature.data, score.rule) for score in scores}) > 1:
            raise InputError(
                "the baseline must be scored on the same suite and under the same rule."
            )
        with as_input_errors():
            return Diagnosis(*scores)

    def __repr__(self) -> str:
        return f"<Result {self.signature or 'of nothing'}>"
