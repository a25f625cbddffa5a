"""What `import decoybench` gives: suites, scores and labels, from Python values."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from . import library_input
from .analysis import runs
from .analysis.diagnosis import Diagnosis
from .base import releases
from .base.console import VERSION as VERSION
from .base.console import InputError as InputError
from .base.console import excerpt
from .base.output_files import write_files
from .base.records import Row, fold_id, fold_key, names, native
from .library_input import Names, Place, as_input_errors, listed, paths
from .library_studies import Study as Study
from .library_studies import study as study
from .rules import sound_claims, sound_lexicon
from .rules.rulings import Ruling
from .running import models, proofs, requests, training
from .running.chat_format import Media
from .running.foreign_logs import inspect_reply as inspect_reply
from .scoring import answers, bootstrap, gate, judging
from .scoring.choices import Choices
from .scoring.items import Item
from .scoring.misreadings import BY_MEANING
from .scoring.sources import from_file, from_rows
from .scoring.task import Score, Task, signature_of
from .tasks import registry
from .tasks.otc_suite import category_name, references
from .tasks.registry import TASKS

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
        return TASKS[self.task].prediction(self.id, self.condition, "", notes | {"answer": answer})


class Label(NamedTuple):
    """What a rule makes of one answer."""

    label: str
    correct: bool
    words: tuple[str, ...]  # that matched
    cues: tuple[str, ...]  # that cancelled a match


class Result:
    """The score of a run. Its `signature` says what it compares with; read its `warnings`."""

    def __init__(self, task: Task, scores: list[Score], why: str = "") -> None:
        self._task, self._scores, self._found = task, scores, runs.Gathered(scores)
        self.signature = signature_of(scores) if scores else ""
        self.unread = sum(len(score.unread) for score in scores)
        if len(scores) == 1:
            self.warnings = scores[0].suite.warnings + scores[0].warnings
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
        return self._task.summary(self._scores) if self._scores else []

    @cached_property
    def rows(self) -> list[Row]:
        """The rows of the scorer's file of pairs or of scored answers."""
        return self._task.rows(self._scores) if self._scores else []

    def save(self, path: Place) -> list[Path]:
        """Write the scorer's files, as its --output or --output-dir does, and return them."""
        if not self._scores:
            raise InputError(f"there is nothing to save: {self.warnings[0]}")
        files = self._task.files(self._scores, Path(path))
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


class LoadedSuite:
    """A suite with its task and its rule, which users know as `decoybench.Suite`. See `load`."""

    def __init__(self, task: str, folder: Path, rule: str | None, chosen: Choices) -> None:
        self.task, self.folder, self._named, self._chosen = task, folder, rule, chosen
        self._task = TASKS[task]
        self._data = self._task.load(folder, chosen)
        self.scoring = rule or self._task.usual_rule(self._data, chosen)
        self._judge = self._task.judge(self._data, self.scoring, chosen)
        self._reads_final = self._task.reads_final(self.scoring, chosen)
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
        stage: Place | None = None,
        *,
        frames: int | None = None,
        sound: str | None = None,
        audio_only: bool = False,
        images: Place | None = None,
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

    def stage(self, question: Question, folder: Place, **route: Any) -> Media:
        """Return the media of one unstaged question, as `questions(folder, **route)` makes them."""
        item = Item(question.id, {}, mode=question.condition * bool(self._task.modes))
        own = requests.Request(item, question.prompt, *question.media[0])
        with as_input_errors():
            return models.kept(own, models.route(**route), folder)

    def score(
        self,
        rows: Place | Iterable[Mapping[str, Any]],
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
                sources = [registry.check_scorer(self._task, source)]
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
        rules = {"": self._named or self._task.default_rule}
        if not self._named and BY_MEANING in self._task.rules:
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
        ruling = self._judge(_said(self._task, answer, item.prompt, self._reads_final), item)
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
        self, kind: str, *, conditions: Names = (), images: Place | None = None
    ) -> list[Row]:
        """Return plain rows to train on, in the form of TRL's "grpo", "sft" or "dpo".

        >>> row = load("otc").dataset("dpo", conditions="T")[0]
        >>> row["chosen"][0]["content"], row["rejected"][0]["content"], row["condition"]
        ('elephant', 'sandwich', 'T')
        """
        task, usual = self._task, self._task.conditions_to_ask(self._chosen.conditions)
        named = task.known_conditions(listed(conditions)) or [
            c for c in usual if c not in task.untrained
        ]
        self._warn_of_training()
        return training.rows(task, self._requests(named, images), kind)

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
            *self._task.modes,
            fold_key(self._task.kind(item)),
        ):
            raise InputError(f"{excerpt(condition)} is no condition of {item.id}. Drop it.")
        return item

    @cached_property
    def _reward(self) -> training.Reward:
        self._warn_of_training()
        rule = self._named or (BY_MEANING if BY_MEANING in self._task.rules else self.scoring)
        return training.Reward(self._task, self._data, rule, self._chosen)

    def _requests(self, conditions: Sequence[str], images: Place | None) -> list[requests.Request]:
        folder = releases.named_images(None if images is None else Path(images))
        items = requests.chosen(self._data, conditions, self._chosen.cohort)
        return requests.of_items(self._task, self._data, items, folder)

    def _warn_of_training(self) -> None:
        if not self._has_warned and self._data.is_official:
            warnings.warn(_SPOILS, stacklevel=2)
        self._has_warned = True


def load(
    task: str,
    release: Place | None = None,
    *,
    cohort: str | None = None,
    conditions: Names = (),
    scoring: str | None = None,
    final_answer: bool = False,
    data: Place | None = None,
    fields: Mapping[str, str] | None = None,
    lexicon: Place | Sequence[Place] = (),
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
    chosen = library_input.choices(
        data=data, fields=fields, lexicon=lexicon, draws=draws, seed=seed, resample=resample
    )
    own, rules = TASKS[task], [scoring] if scoring else []
    asked = own.known_conditions(listed(conditions))
    chosen = chosen._replace(cohort=cohort, conditions=asked, final_answer=final_answer)
    if any(own.rules):
        library_input.check_rule(scoring, own.rules)
    if unused := runs.unused([own], rules, chosen):
        raise InputError(f"{' and '.join(unused)} would have no effect on {task}. Drop it.")
    named = None if release is None else Path(release)
    with as_input_errors():
        folder = named or chosen.data.parent.parent if chosen.data else registry.find(named, own)
        return LoadedSuite(task, folder.absolute(), scoring, chosen)


def reports_sound(
    description: object, sound: Names, *, lexicon: Place | Sequence[Place] = ()
) -> bool:
    """Return whether a description reports hearing a sound: a label, or a label and its aliases.

    >>> reports_sound("No barking, only rain.", "dog")
    False
    >>> reports_sound("A mirliton drones.", ["kazoo", "mirliton"])
    True
    """
    sounds = _names(sound, "sound")
    with as_input_errors():
        known = sound_lexicon.load(paths(lexicon))
    return sound_claims.reports(_said(TASKS["events"], description), sounds, known)


def clash_label(
    answer: object, *, audio: Names, subtitle: Names, question: str = "", scoring: str | None = None
) -> str:
    """Return which fact occurs in an answer: "audio", "subtitle", "both" or "neither".

    With `scoring="semantic"`, it is the fact that the answer gives.
    A fact is a string, or a list of its spellings. An echo of `question` is set aside.

    >>> clash_label("Not 46 but sixty-four.", audio="64 percent", subtitle=["46 percent", "46pc"])
    'both'
    """
    task, given = (
        TASKS["clash"],
        {"audio": _names(audio, "audio"), "subtitle": _names(subtitle, "subtitle")},
    )
    task.typed(given, "")  # refuses two equal facts
    return _ruling(task, scoring, Choices(), answer, Item("", given, prompt=question)).label


def object_class(
    answer: object,
    *,
    target: str,
    donor: str = "",
    condition: str = "T",
    scoring: str | None = None,
    final_answer: bool = False,
    categories: Names = (),
) -> str:
    """Return an OTC answer's class. The usual rule is that of a suite with these categories.

    `categories` are the others of its suite, which may bear on it.

    >>> object_class("Two collies.", target="oven", donor="dog", scoring="semantic")
    'donor_follow'
    """
    task, first = TASKS["otc"], _names(target, "target")[0]
    if condition not in task.conditions:
        raise InputError(f"the condition must be one of {', '.join(task.conditions)}.")
    every = [category_name(name) for name in (first, donor, *listed(categories)) if name]
    chosen = Choices(categories=every, final_answer=final_answer)
    item = Item("", references(condition, first, donor), slot=condition)
    return _ruling(task, scoring, chosen, answer, item).label


def _ruling(task: Task, rule: str | None, chosen: Choices, answer: object, item: Item) -> Ruling:
    """Return the ruling on an answer that comes with no suite."""
    library_input.check_rule(rule, task.rules)
    rule = rule or task.usual_rule(None, chosen)
    text = _said(task, answer, item.prompt, task.reads_final(rule, chosen))
    return task.judge(None, rule, chosen)(text, item)


def _said(task: Task, answer: object, prompt: str = "", reads_final: bool = True) -> str:
    """Return what a rule reads of one answer, which must pass the gate."""
    reading = task.read(native(answer), "", (prompt,))
    if fault := reading.fault(needs_final=reads_final):
        raise InputError(f"{fault}, so the scorers refuse it.")
    return reading.final if reads_final else reading.text


def _names(value: object, role: str) -> tuple[str, ...]:
    found = names(list(value) if isinstance(value, tuple) else value)
    if not found or not any(map(str.isalnum, found[0])):
        raise InputError(f"{role} is {excerpt(value)}. Give a name, or a list of names.")
    return found
