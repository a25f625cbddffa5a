"""`decoybench.load`: a suite that gives questions, and scores or rewards their answers."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import Any

from ..analysis import runs
from ..base import releases
from ..base.console import InputError, excerpt
from ..base.records import Row, fold_id, fold_key, native
from ..running import proofs, requests, staging, training, training_rows
from ..running.chat_format import Media
from ..scoring import bootstrap, gate, judging
from ..scoring.choices import Choices
from ..scoring.items import Item
from ..scoring.misreadings import BY_MEANING
from ..scoring.sources import from_file, from_rows
from ..tasks import registry, row_formats
from ..tasks.registry import PRESENTATIONS, TASKS
from . import arguments
from .arguments import FilePath, Names, listed
from .messages import as_input_errors
from .questions import Label, Question, label_of
from .results import Result
from .single_answers import judged_text

_TRAINING_WARNING = (
    "these are an official benchmark's cases, and training on them spoils it. Train on a suite of "
    "your own (build-otc, build-ost)."
)


class LoadedSuite:
    """A suite with its task and its rule, which users know as `decoybench.Suite`. See `load`."""

    def __init__(self, task: str, folder: Path, rule: str | None, chosen: Choices) -> None:
        self.task = task
        self.folder = folder
        self._named_rule = rule  # This is None unless the user named a rule.
        self._chosen = chosen
        self._task = TASKS[task]
        self._data = self._task.load(folder, chosen)
        self.scoring = rule or self._task.rules.usual(self._data)
        self._judge = self._task.judge(self._data, self.scoring, chosen)
        self._reads_final = self._task.rules.reads_final(self.scoring, chosen)
        self.name: str = self._data.name
        self._has_warned = False

    def __reduce__(self) -> tuple[Any, ...]:
        """Let a worker process load the suite for itself."""
        return LoadedSuite, (self.task, self.folder, self._named_rule, self._chosen)

    def __repr__(self) -> str:
        return f"<Suite {self.task}: {self.name}>"

    @property
    def noted(self) -> dict[str, str]:
        """The suite's identity, for a harness's log or a training row to keep."""
        return {"decoybench_suite": self._data.identity}

    @cached_property
    def _items_by_id(self) -> dict[str, Item]:
        return {folded_id: item for (folded_id, _), item in self._data.items.items()}

    def questions(
        self,
        stage: FilePath | None = None,
        *,
        frames: int | None = None,
        sound: str | None = None,
        audio_only: bool = False,
        images: FilePath | None = None,
        limit: int | None = None,
        frame_format: str = "png",
        longest_side: int = 0,
    ) -> list[Question]:
        """Return the questions in the dataset's order, or the first `limit` of them.

        Their media are the dataset's own files. With `stage`, they are copies in that folder, under
        names that reveal nothing, and stay there: `frames` pictures in place of a video, and the
        `sound` "in-video", "separate" as a WAV (the default with frames), or "none".
        `frame_format` may be "jpeg", and `longest_side` shrinks larger frames.
        `audio_only` also asks MUTE, SWAP and MIX with the sound alone, as CLASH always is.

        >>> question = load("events").questions()[0]
        >>> question.prompt, [kind for kind, _ in question.media]
        ('Describe all salient sounds you hear in this clip.', ['video'])
        """
        route = staging.route(frames, sound, frame_format, longest_side)
        if stage is None and (frames or sound):
            raise InputError("frames and sound need a folder to write to. Pass stage=FOLDER.")
        with as_input_errors():
            conditions = self._task.conditions_to_ask(self._chosen.conditions, every=audio_only)
            questions = []
            for request in self._requests(conditions, images)[:limit]:
                item = request.item
                media = staging.kept(request, route, stage)
                questions.append(
                    Question(item.id, item.condition, request.prompt, media, self.task)
                )
            return questions

    def check_media(self, question: Question) -> None:
        """Refuse an unstaged question whose file is missing, or is another suite's image."""
        item = self._item(question.id, None)
        with as_input_errors():
            proofs.check_media([requests.Request(item, question.prompt, *question.media[0])])

    def stage(self, question: Question, folder: FilePath, **route: Any) -> Media:
        """Return the media of one unstaged question, as `questions(folder, **route)` makes them."""
        mode = question.condition if self._task.rows.modes else ""
        item = Item(question.id, {}, mode=mode)
        kind, path = question.media[0]  # An unstaged question has only the dataset's own file.
        request = requests.Request(item, question.prompt, kind, path)
        with as_input_errors():
            return staging.kept(request, staging.route(**route), folder)

    def score(
        self,
        rows: FilePath | Iterable[Mapping[str, Any]],
        *,
        allow_partial: bool = False,
        as_is: bool = False,
        model: str = "model",
    ) -> Result:
        """Return the score of a run: rows as in a predictions file, or the path of one.

        `model` names rows that name none. With `allow_partial`, what is complete is scored; if
        nothing is, the result is empty and says why. `as_is` scores answers that cannot be read.

        >>> suite = load("clash")
        >>> result = suite.score([q.row("37 percent") for q in suite.questions()])
        >>> round(result.metrics["av/audio"], 1), result.rows[0]["label"]
        (4.2, 'audio')
        """
        chosen = self._chosen._replace(allow_partial=allow_partial, as_is=as_is)
        with as_input_errors():
            if isinstance(rows, str | os.PathLike):
                source = from_file(Path(rows))
            else:
                source = from_rows(rows, model)
            try:
                sources = [row_formats.check_scorer(self._task.rows, source)]
                scores = judging.score(self._task, self._data, sources, self._named_rule, chosen)
            except gate.NothingToScore as nothing:
                if not allow_partial:
                    raise
                return Result(self._task, [], str(nothing))
        return Result(self._task, scores)

    def for_harness(
        self, rows: Sequence[Row], *, as_is: bool
    ) -> tuple[dict[str, float], list[str]]:
        """Return the metrics for a harness's table, and the warnings that it should print.

        The plain metrics are those of `score`, and are left out where `score` would refuse the
        rows. A harness cannot stop to ask which rule is meant, so unless a rule was named, the
        metrics by meaning are given too, under "semantic/". The rows may be only the first few.
        """
        failures = sum("error" in row for row in rows)
        metrics = {"failures": float(failures)}
        if failures:
            return metrics, [f"{failures:,} questions failed, so no rate is given. Ask them again."]
        messages = []
        for prefix, suite in self._harness_suites().items():
            try:
                result = suite.score(rows, allow_partial=True, as_is=as_is)
            except InputError as error:
                messages.append(f"no rate is given under {suite.scoring or self.task}: {error}")
                continue
            metrics |= {prefix + name: value for name, value in result.metrics.items()}
            messages += result.warnings
        return metrics, list(dict.fromkeys(messages))

    def _harness_suites(self) -> dict[str, "LoadedSuite"]:
        """Return the suite under each rule that a harness reports, by its metrics' prefix."""
        if self._named_rule or BY_MEANING not in self._task.rules.names:
            return {"": self}
        by_meaning = copy(self)
        by_meaning._named_rule = by_meaning.scoring = BY_MEANING
        return {"": self, f"{BY_MEANING}/": by_meaning}

    def label(self, id: object, answer: object, *, condition: str | None = None) -> Label:
        """Return one answer's label, as `score` would give it; no label depends on `condition`.

        >>> load("otc", scoring="semantic").label("S0001__O", "Not a cow. Two elephants.")
        Label(label='target_correct', correct=True, words=('elephants',), cues=())
        """
        item = self._item(id, condition)
        text = judged_text(self._task, answer, item.prompt, self._reads_final)
        return label_of(self._judge(text, item), self._task.right(item))

    def reward(
        self, id: object, text: object, *, condition: str | None = None, finish_reason: str = "stop"
    ) -> float:
        """Return 1.0 for a right answer and 0.0 for any other, such as a list of guesses.

        It reads by meaning, unless a rule was named. `text` may be a chat message, or a list of
        messages or of content blocks.

        >>> suite = load("otc")
        >>> [suite.reward("S0001__O", text) for text in ("Two elephants.", "elephant or cow", "")]
        [1.0, 0.0, 0.0]
        """
        return float(self._reward.earns(self._item(id, condition), text, finish_reason))

    def reward_func(
        self, completions: Sequence[object], id: Sequence[object], **more: Any
    ) -> list[float]:
        """Return each completion's reward, as the GRPO trainers of TRL and ms-swift ask for them.

        A completion that was cut off at the trainer's token cap earns nothing.
        """
        reasons = training.finish_reasons(len(completions), more)
        return [
            self.reward(question_id, completion, finish_reason=reason)
            for question_id, completion, reason in zip(id, completions, reasons, strict=True)
        ]

    def dataset(
        self,
        kind: str,
        *,
        trainer: str = "trl",
        stage: FilePath | None = None,
        frames: int | None = None,
        conditions: Names = (),
        images: FilePath | None = None,
    ) -> list[Row]:
        """Return plain rows for training by "sft", "dpo" or "grpo", in the form of one trainer.

        `trainer` is "trl", "ms-swift", "llama-factory" or "verl". TRL cannot read clips. The others
        need `stage`, a folder that gets each clip's sound as a WAV file, and beside it the video
        without its soundtrack, or else `frames` pictures.

        >>> row = load("otc").dataset("dpo", conditions="T")[0]
        >>> row["chosen"][0]["content"], row["rejected"][0]["content"], row["condition"]
        ('elephant', 'sandwich', 'T')
        """
        with as_input_errors():
            named = self._task.known_conditions(listed(conditions))
            wanted = self._task.conditions_to_ask(named or self._chosen.conditions)
            asked = self._requests(wanted, images)
        self._warn_of_training()
        if not named:
            asked = [request for request in asked if not request.item.is_control]
        load_options = arguments.as_json(self.folder, self._named_rule, self._chosen)
        origin = {"task": self.task, "options": load_options} | self.noted
        row_options = training_rows.RowOptions(kind, trainer, stage, frames)
        with as_input_errors():
            return training_rows.rows(self._task, asked, row_options, origin)

    def references(self, id: object) -> dict[str, str]:
        """Return a question's gold: its `answer`, which earns the reward, and each role's label.

        >>> load("events").references("90049")
        {'answer': 'I hear a guitar and sea waves.', 'source': 'guitar', 'donor': 'sea waves'}
        """
        item = self._item(id, None)
        self._warn_of_training()
        labels = {role: names[0] for role, names in item.references.items()}
        return {"answer": self._task.gold(item), **labels}

    def _item(self, id: object, condition: str | None) -> Item:
        """Return the item that has an id. Refuse an unknown id, or a condition that is not its."""
        item = self._items_by_id.get(fold_id(native(id)))
        if item is None:
            raise InputError(
                f"{excerpt(id)} is no id of {self.name}. Check the id and the release."
            )
        if condition:
            kind = PRESENTATIONS[self._task].kind(item)
            if fold_key(condition) not in (*self._task.rows.modes, fold_key(kind)):
                raise InputError(f"{excerpt(condition)} is no condition of {item.id}. Drop it.")
        return item

    @cached_property
    def _reward(self) -> training.Reward:
        """The reward under the named rule, or else under the rule that reads by meaning."""
        self._warn_of_training()
        usual_rule = BY_MEANING if BY_MEANING in self._task.rules.names else self.scoring
        return training.Reward(self._task, self._data, self._named_rule or usual_rule, self._chosen)

    def _requests(
        self, conditions: Sequence[str], images: FilePath | None
    ) -> list[requests.Request]:
        """Return the prompt and the media file of each question under these conditions."""
        folder = releases.named_images(None if images is None else Path(images))
        items = requests.chosen(self._data, conditions, self._chosen.cohort)
        return requests.of_items(self._task, self._data, items, folder)

    def _warn_of_training(self) -> None:
        """Warn, once, if the suite is an official benchmark."""
        if not self._has_warned and self._data.is_official:
            warnings.warn(_TRAINING_WARNING, stacklevel=2)
        self._has_warned = True


@as_input_errors()
def load(
    task: str,
    release: FilePath | None = None,
    *,
    cohort: str | None = None,
    conditions: Names = (),
    scoring: str | None = None,
    final_answer: bool = False,
    data: FilePath | None = None,
    fields: Mapping[str, str] | None = None,
    lexicon: FilePath | Sequence[FilePath] = (),
    draws: int = bootstrap.DRAWS,
    seed: int = bootstrap.SEED,
    resample: Names = (),
) -> LoadedSuite:
    """Return the suite of a task: "otc", "events" (MUTE, SWAP and MIX), "clash" or "probes".

    The options are the scorers'. Without `release`, the dataset is the current folder if it holds
    one, and else the starter suite. `fields` maps a role to the manifest's key, as --field does.

    >>> load("otc", scoring="frozen")
    <Suite otc: starter suite (for trying and testing a pipeline; not a benchmark result)>
    """
    if task not in TASKS:
        raise InputError(f"there is no task {excerpt(task)}. Choose from {', '.join(TASKS)}.")
    chosen = arguments.choices(
        data=data, fields=fields, lexicon=lexicon, draws=draws, seed=seed, resample=resample
    )
    definition = TASKS[task]
    asked = definition.known_conditions(listed(conditions))
    chosen = chosen._replace(cohort=cohort, conditions=asked, final_answer=final_answer)
    if any(definition.rules.names):
        arguments.check_rule(scoring, definition.rules.names)
    if unused := runs.unused([definition], [scoring] if scoring else [], chosen):
        raise InputError(f"{' and '.join(unused)} would have no effect on {task}. Drop it.")
    named_folder = None if release is None else Path(release)
    if chosen.data:  # A manifest lies in its dataset's data/ folder.
        folder = named_folder or chosen.data.parent.parent
    else:
        folder = registry.find(named_folder, definition)
    return LoadedSuite(task, folder.absolute(), scoring, chosen)
