"""`decoybench.load`: a suite that gives questions, and scores or rewards their answers."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from ..analysis import runs
from ..base import releases
from ..base.console import InputError, excerpt
from ..base.records import Row, fold_id, fold_key, native
from ..running import models, proofs, requests, training
from ..running.chat_format import Media
from ..scoring import answers, bootstrap, gate, judging
from ..scoring.choices import Choices
from ..scoring.items import Item
from ..scoring.misreadings import BY_MEANING
from ..scoring.sources import from_file, from_rows
from ..tasks import registry, row_formats
from ..tasks.registry import PRESENTATIONS, TASKS
from . import arguments
from .arguments import FilePath, Names, as_input_errors, listed
from .results import Result
from .single_answers import judged_text

_SPOILS = (
    "these are an official benchmark's cases, and training on them spoils it. Train on a suite of "
    "your own (build-otc, build-ost)."
)


class Question(NamedTuple):
    """What to ask a model. It holds no label."""

    id: str
    condition: str  # av or audio_only; or O, G, T, N-near or donor-check
    prompt: str
    media: list[tuple[str, Path]]  # ("image" | "video" | "audio", file), as an adapter gets them
    task: str

    def row(self, answer: object, **notes: object) -> Row:
        """Return the row that `Suite.score` takes for this answer, with notes such as `error`.

        >>> load("clash").questions()[0].row("37%")
        {'id': '90073', 'condition': 'av', 'answer': '37%'}
        """
        return TASKS[self.task].rows.row(self.id, self.condition, "", notes | {"answer": answer})


class Label(NamedTuple):
    """What a rule makes of one answer."""

    label: str
    correct: bool
    words: tuple[str, ...]  # that matched
    cues: tuple[str, ...]  # that cancelled a match


class LoadedSuite:
    """A suite with its task and its rule, which users know as `decoybench.Suite`. See `load`."""

    def __init__(self, task: str, folder: Path, rule: str | None, chosen: Choices) -> None:
        self.task, self.folder, self._named, self._chosen = task, folder, rule, chosen
        self._task = TASKS[task]
        self._data = self._task.load(folder, chosen)
        self.scoring = rule or self._task.rules.usual(self._data)
        self._judge = self._task.judge(self._data, self.scoring, chosen)
        self._reads_final = self._task.rules.reads_final(self.scoring, chosen)
        self.name: str = self._data.name
        self._has_warned = False

    def __reduce__(self) -> tuple[Any, ...]:
        """Let a worker process load the suite for itself."""
        return LoadedSuite, (self.task, self.folder, self._named, self._chosen)

    def __repr__(self) -> str:
        return f"<Suite {self.task}: {self.name}>"

    @property
    def noted(self) -> dict[str, str]:
        """What a harness's log holds, so that `import` knows the suite."""
        return {"decoybench_suite": self._data.identity}

    @cached_property
    def _items(self) -> dict[str, Item]:
        return {name: item for (name, _), item in self._data.items.items()}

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
        route = models.route(frames, sound, frame_format, longest_side)
        if stage is None and (frames or sound):
            raise InputError("frames and sound need a folder to write to. Pass stage=FOLDER.")
        with as_input_errors():
            conditions = self._task.conditions_to_ask(self._chosen.conditions, every=audio_only)
            return [
                Question(
                    q.item.id, q.item.condition, q.prompt, models.kept(q, route, stage), self.task
                )
                for q in self._requests(conditions, images)[:limit]
            ]

    def check_media(self, question: Question) -> None:
        """Refuse an unstaged question whose file is missing, or is another suite's image."""
        item = self._item(question.id, None)
        proofs.check_media([requests.Request(item, question.prompt, *question.media[0])])

    def stage(self, question: Question, folder: FilePath, **route: Any) -> Media:
        """Return the media of one unstaged question, as `questions(folder, **route)` makes them."""
        item = Item(question.id, {}, mode=question.condition * bool(self._task.rows.modes))
        own = requests.Request(item, question.prompt, *question.media[0])
        with as_input_errors():
            return models.kept(own, models.route(**route), folder)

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
        try:
            with as_input_errors():
                source = (
                    from_file(Path(rows))
                    if isinstance(rows, str | os.PathLike)
                    else from_rows(rows, model)
                )
                sources = [row_formats.check_scorer(self._task.rows, source)]
                scores = judging.score(self._task, self._data, sources, self._named, chosen)
        except gate.NothingToScore as nothing:
            if not allow_partial:
                raise
            return Result(self._task, [], str(nothing))
        return Result(self._task, scores)

    def for_harness(
        self, rows: Sequence[Row], *, as_is: bool
    ) -> tuple[dict[str, float], list[str]]:
        """Return a harness's metrics, and what it should print. It cannot stop to ask.

        So it gives both rules, and no rate where the scorers would refuse. The rows may be the
        first few of the suite.
        """
        metrics = {"failures": float(failures := sum("error" in row for row in rows))}
        if failures:
            return metrics, [f"{failures:,} questions failed, so no rate is given. Ask them again."]
        rules = {"": self._named or self._task.rules.default}
        if not self._named and BY_MEANING in self._task.rules.names:
            rules[f"{BY_MEANING}/"] = BY_MEANING
        said = dict[str, None]()
        for prefix, rule in rules.items():
            try:
                result = self._under(rule).score(rows, allow_partial=True, as_is=as_is)
            except InputError as error:
                said[f"no rate is given: {error}"] = None
                continue
            metrics |= {prefix + name: value for name, value in result.metrics.items()}
            said |= dict.fromkeys(result.warnings)
        return metrics, list(said)

    def _under(self, rule: str) -> "LoadedSuite":
        other = copy(self)
        other._named = rule
        return other

    def label(self, id: object, answer: object, *, condition: str | None = None) -> Label:
        """Return one answer's label, as `score` would give it; no label depends on `condition`.

        >>> load("otc", scoring="semantic").label("S0001__O", "Not a cow. Two elephants.")
        Label(label='target_correct', correct=True, words=('elephants',), cues=())
        """
        item = self._item(id, condition)
        ruling = self._judge(judged_text(self._task, answer, item.prompt, self._reads_final), item)
        words = tuple(found.words for found in ruling.findings() if found.words)
        cues = tuple(found.cue for found in ruling.findings() if found.cue)
        return Label(ruling.label, ruling.meaning == self._task.right(item), words, cues)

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
        ending = answers.ending({"finish_reason": finish_reason})
        return float(self._reward.earns(self._item(id, condition), training.text_of(text), ending))

    def reward_func(
        self, completions: Sequence[object], id: Sequence[object], **more: Any
    ) -> list[float]:
        """Return each completion's reward, as TRL's GRPOTrainer asks for them.

        One that has reached the trainer's max_completion_length was cut off, and earns nothing.
        """
        trainer = getattr(more.get("log_metric"), "__self__", None)  # TRL passes it no other way
        cap = more.get("max_completion_length") or getattr(trainer, "max_completion_length", None)
        lengths = map(len, more.get("completion_ids") or [()] * len(completions))
        endings = ("length" if cap and length >= cap else "stop" for length in lengths)
        every = zip(id, completions, endings, strict=True)
        return [self.reward(name, text, finish_reason=ending) for name, text, ending in every]

    def dataset(
        self, kind: str, *, conditions: Names = (), images: FilePath | None = None
    ) -> list[Row]:
        """Return plain rows to train on, in the form of TRL's "grpo", "sft" or "dpo".

        >>> row = load("otc").dataset("dpo", conditions="T")[0]
        >>> row["chosen"][0]["content"], row["rejected"][0]["content"], row["condition"]
        ('elephant', 'sandwich', 'T')
        """
        task, usual = self._task, self._task.conditions_to_ask(self._chosen.conditions)
        named = task.known_conditions(listed(conditions))
        self._warn_of_training()
        asked = self._requests(named or usual, images)
        if not named:
            asked = [request for request in asked if not request.item.is_control]
        return training.rows(task, asked, kind)

    def references(self, id: object) -> dict[str, str]:
        """Return a question's gold: its `answer`, which earns the reward, and each role's label.

        >>> load("events").references("90049")
        {'answer': 'I hear a guitar and sea waves.', 'source': 'guitar', 'donor': 'sea waves'}
        """
        item = self._item(id, None)
        self._warn_of_training()
        labels = {role: own[0] for role, own in item.references.items()}
        return {"answer": self._task.gold(item), **labels}

    def _item(self, id: object, condition: str | None) -> Item:
        if (item := self._items.get(fold_id(native(id)))) is None:
            raise InputError(
                f"{excerpt(id)} is no id of {self.name}. Check the id and the release."
            )
        if condition and fold_key(condition) not in (
            *self._task.rows.modes,
            fold_key(PRESENTATIONS[self._task].kind(item)),
        ):
            raise InputError(f"{excerpt(condition)} is no condition of {item.id}. Drop it.")
        return item

    @cached_property
    def _reward(self) -> training.Reward:
        self._warn_of_training()
        rule = self._named or (BY_MEANING if BY_MEANING in self._task.rules.names else self.scoring)
        return training.Reward(self._task, self._data, rule, self._chosen)

    def _requests(
        self, conditions: Sequence[str], images: FilePath | None
    ) -> list[requests.Request]:
        folder = releases.named_images(None if images is None else Path(images))
        items = requests.chosen(self._data, conditions, self._chosen.cohort)
        return requests.of_items(self._task, self._data, items, folder)

    def _warn_of_training(self) -> None:
        if not self._has_warned and self._data.is_official:
            warnings.warn(_SPOILS, stacklevel=2)
        self._has_warned = True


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
    own, rules = TASKS[task], [scoring] if scoring else []
    asked = own.known_conditions(listed(conditions))
    chosen = chosen._replace(cohort=cohort, conditions=asked, final_answer=final_answer)
    if any(own.rules.names):
        arguments.check_rule(scoring, own.rules.names)
    if unused := runs.unused([own], rules, chosen):
        raise InputError(f"{' and '.join(unused)} would have no effect on {task}. Drop it.")
    named = None if release is None else Path(release)
    with as_input_errors():
        folder = named or chosen.data.parent.parent if chosen.data else registry.find(named, own)
        return LoadedSuite(task, folder.absolute(), scoring, chosen)
