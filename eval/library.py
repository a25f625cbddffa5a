"""What `import decoybench` gives: suites, scores and labels, from Python values."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import bootstrap
import facts
import gate
import identity
import judges
import library_input
import manifest_keys
import measures
import models
import otc_rules
import otc_suite
import questions
import releases
import rewards
import tasks
from console import InputError as InputError
from console import excerpt
from library_input import Names, Place, as_input_errors, listed, paths
from library_studies import Study as Study
from library_studies import study as study
from output_files import write_files
from records import Row, fold_id, fold_key, native
from tasks import TASKS, Choices, Item, Scores
from tasks import Label as Label

_SPOILS = (
    "these are an official benchmark's cases, and training on them spoils it. Train on a suite of "
    "your own (build-otc, build-ost)."
)


class Question(NamedTuple):
    """What to ask a model. It holds no label."""

    id: str
    condition: str  # av or audio_only; "" for OTC, whose ids say it
    prompt: str
    media: list[tuple[str, Path]]  # ("image" | "video" | "audio", file), as an adapter gets them
    task: str

    def row(self, answer: object, **notes: object) -> Row:
        """Return the row that `Suite.score` takes for this answer, with notes such as `error`.

        >>> load("clash").questions()[0].row("37%")
        {'id': '90073', 'condition': 'av', 'answer': '37%'}
        """
        form = gate.FORMS[self.task]
        condition = {"condition": self.condition} if self.condition else {}
        return {form.id_key: self.id, **condition, form.text_key: answer, **notes}


class Result:
    """The score of a run. Its `signature` says what it compares with; read its `warnings`."""

    def __init__(self, task: str, scored: Scores | None, chosen: Choices, why: str = "") -> None:
        self._task, self._scored, self._chosen = task, scored, chosen
        self.signature = scored.signature if scored else ""
        self.warnings = scored.warnings if scored else [why]

    @cached_property
    def metrics(self) -> dict[str, float]:
        """Each metric in percent (but d_prime), by part and name; led by the model, if several."""
        task, found = TASKS[self._task], {}
        by_model = task.counts(self._scored) if self._scored else {}
        for model, counts in by_model.items():
            for (part, name), cases in counts.items():
                path = [model] if len(by_model) > 1 else []
                path += [part] if "cohort" in task.options else part.split()
                if (value := measures.estimate(cases.values(), task.measures[name])) is not None:
                    found["/".join([*path, name])] = value
        return found

    @cached_property
    def summary(self) -> list[Row]:
        """The rows of the scorer's summary CSV."""
        draws, seed = self._chosen.draws, self._chosen.seed
        return TASKS[self._task].summary(self._scored, draws, seed) if self._scored else []

    @cached_property
    def rows(self) -> list[Row]:
        """The rows of the scorer's file of pairs or of scored answers."""
        return TASKS[self._task].rows(self._scored) if self._scored else []

    def save(self, path: Place) -> list[Path]:
        """Write the scorer's files, as its --output or --output-dir does, and return them."""
        if not self._scored:
            raise InputError(f"there is nothing to save: {self.warnings[0]}")
        draws, seed = self._chosen.draws, self._chosen.seed
        files = TASKS[self._task].files(self._scored, self.summary, Path(path), draws, seed)
        with as_input_errors():
            write_files(files, inputs=[*self._scored.inputs, *self._chosen.lexicon])
        return list(files)

    def __repr__(self) -> str:
        return f"<Result {self.signature or 'of nothing'}>"


class Suite:
    """A task on one dataset, under one rule. Make one with `load`."""

    def __init__(self, task: str, folder: Path, rule: str, chosen: Choices) -> None:
        self.task, self.folder, self.scoring, self._chosen = task, folder, rule, chosen
        self._data = TASKS[task].load(folder, chosen)
        self._judge = TASKS[task].judge(self._data, rule, chosen)
        self._reads_final = otc_rules.reads_final(rule, chosen.final_answer)
        self.name: str = self._data.name
        self._has_warned = False

    def __reduce__(self) -> tuple[Any, ...]:
        """Let a worker process load the suite for itself."""
        return Suite, (self.task, self.folder, self.scoring, self._chosen)

    def __repr__(self) -> str:
        return f"<Suite {self.task}: {self.name}>"

    @cached_property
    def _items(self) -> dict[str, Item]:
        return TASKS[self.task].items(self._data)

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
            folder = releases.named_images(None if images is None else Path(images))
            asked = TASKS[self.task].questions(self._data, self.folder, folder)
            conditions = questions.conditions_to_ask(self.task, self._chosen.conditions, audio_only)
            asked = questions.chosen(asked, self._data, self._chosen.cohort, conditions)
            return [
                Question(q.id, q.condition, q.prompt, models.kept(q, route, stage), self.task)
                for q in asked[:limit]
            ]

    def stage(self, question: Question, folder: Place, **route: Any) -> models.Media:
        """Return the media of one unstaged question, as `questions(folder, **route)` makes them."""
        own = questions.Question(*question[:3], question.media[0][1])
        with as_input_errors():
            return models.kept(own, models.route(**route), folder)

    def score(
        self,
        rows: Place | Iterable[Mapping[str, Any]],
        *,
        allow_partial: bool = False,
        model: str = "model",
    ) -> Result:
        """Return the score of a run: rows as in a predictions file, or the path of one.

        `model` names rows that name none. With `allow_partial`, what is complete is scored; if
        nothing is, the result is empty and says why.

        >>> suite = load("clash")
        >>> result = suite.score([q.row("37 percent") for q in suite.questions()])
        >>> round(result.metrics["av/audio"], 1), result.rows[0]["label"]
        (4.2, 'audio')
        """
        chosen = self._chosen._replace(allow_partial=allow_partial)
        try:
            with as_input_errors():
                if isinstance(rows, str | os.PathLike):
                    source = gate.from_file(Path(rows))
                else:
                    source = gate.from_rows(rows, model)
                (scored,) = TASKS[self.task].score(
                    self._data, [source], self.scoring, chosen, False
                )
        except gate.NothingToScore as nothing:
            if not allow_partial:
                raise
            return Result(self.task, None, chosen, str(nothing))
        return Result(self.task, scored, chosen)

    def label(self, id: object, answer: object, *, condition: str | None = None) -> Label:
        """Return one answer's label, as `score` would give it; no label depends on `condition`.

        >>> load("otc", scoring="semantic").label("S0001__O", "Not a cow. Two elephants.")
        Label(label='target_correct', correct=True, words=('elephants',), cues=())
        """
        item = self._item(id, condition)
        return Label(*self._judge(_said(self.task, answer, item.prompt, self._reads_final), item))

    def reward(self, id: object, text: object, *, condition: str | None = None) -> float:
        """Return 1.0 for a right answer and 0.0 for any other text, such as a list of guesses.

        >>> suite = load("otc")
        >>> [suite.reward("S0001__O", text) for text in ("An elephant.", "elephant or cow", "")]
        [1.0, 0.0, 0.0]
        """
        item, earns = self._item(id, condition), self._earns
        reading = gate.reading(self.task, native(text), "", (item.prompt,))
        if reading.fault:
            return 0.0
        ruling = self._judge(reading.final, item)
        return float(ruling.correct and earns(reading.final, item, ruling))

    def references(self, id: object) -> dict[str, str]:
        """Return a question's gold: its `answer`, which earns the reward, and each role's label.

        >>> load("events").references("90049")
        {'answer': 'I hear a guitar and sea waves.', 'source': 'guitar', 'donor': 'sea waves'}
        """
        item = self._item(id, None)
        self._warn_of_training()
        labels = {role: names[0] for role, names in item.references.items()}
        return {"answer": TASKS[self.task].gold(item), **labels}

    def _item(self, id: object, condition: str | None) -> Item:
        if (item := self._items.get(fold_id(native(id)))) is None:
            raise InputError(
                f"{excerpt(id)} is no id of {self.name}. Check the id and the release."
            )
        if condition and fold_key(condition) not in (*questions.MEDIA_KEYS, fold_key(item.kind)):
            raise InputError(f"{excerpt(condition)} is no condition of {item.id}. Drop it.")
        return item

    @cached_property
    def _earns(self) -> rewards.Test:
        self._warn_of_training()
        return TASKS[self.task].earns(self._data, self._chosen)

    def _warn_of_training(self) -> None:
        if not self._has_warned and identity.is_official(self._data):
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
) -> Suite:
    """Return the suite of a task: "otc", "events" (MUTE, SWAP and MIX), "clash" or "probes".

    The options are the scorers'. Without `release`, the dataset is the current folder if it holds
    one, and else the starter suite. `fields` maps a role to the manifest's key, as --field does.

    >>> load("otc", scoring="frozen")
    <Suite otc: starter suite (for trying and testing a pipeline; not a benchmark result)>
    """
    if task not in TASKS:
        raise InputError(f"there is no task {excerpt(task)}. Choose from {', '.join(TASKS)}.")
    chosen = library_input.choices(
        data=data, fields=fields, lexicon=lexicon, draws=draws, seed=seed
    )
    asked = gate.known_conditions(task, listed(conditions))
    chosen = chosen._replace(cohort=cohort, conditions=asked, final_answer=final_answer)
    given = {name for own in TASKS.values() for name in own.options if getattr(chosen, name)}
    unused = given - set(TASKS[task].options) | (
        {"scoring"} if scoring and not TASKS[task].rules else set()
    )
    if unused:
        raise InputError(f"{' and '.join(sorted(unused))} would have no effect on {task}. Drop it.")
    named = None if release is None else Path(release)
    with as_input_errors():
        folder = named or chosen.data.parent.parent if chosen.data else releases.find(named, task)
        rule = library_input.rule(scoring) if TASKS[task].rules else ""
        return Suite(task, folder.absolute(), rule, chosen)


def reports_sound(
    description: object, sound: Names, *, lexicon: Place | Sequence[Place] = ()
) -> bool:
    """Return whether a description reports hearing a sound: a label, or a label and its aliases.

    >>> reports_sound("No barking, only rain.", "dog")
    False
    >>> reports_sound("A mirliton drones.", ["kazoo", "mirliton"])
    True
    """
    item = Item("", "CLEAN", {"source": _names(sound, "sound")})
    with as_input_errors():
        judge = tasks.events().judge(None, "", Choices(lexicon=paths(lexicon)))
    return judge(_said("events", description), item).correct


def clash_label(answer: object, *, audio: Names, subtitle: Names, question: str = "") -> str:
    """Return which fact occurs in an answer: "audio", "subtitle", "both" or "neither".

    A fact is a string, or a list of its spellings. An echo of `question` is set aside.

    >>> clash_label("Not 46 but sixty-four.", audio="64 percent", subtitle=["46 percent", "46pc"])
    'both'
    """
    heard, read = _names(audio, "audio"), _names(subtitle, "subtitle")
    if fault := facts.inseparable(heard, read):
        raise InputError(f"{fault}. Give two different values.")
    item = Item("", "CLASH", {"audio": heard, "subtitle": read})
    return judges.of_facts(_said("clash", answer, question), item).label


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
    """Return an OTC answer's class, under format_tolerant unless `scoring` names another rule.

    `categories` are the others of its suite, which may bear on it.

    >>> object_class("Two collies.", target="oven", donor="dog", scoring="semantic")
    'donor_follow'
    """
    if condition not in otc_suite.CONDITIONS:
        raise InputError(f"the condition must be one of {', '.join(otc_suite.CONDITIONS)}.")
    own = otc_suite.category_name(_names(target, "target")[0]), otc_suite.category_name(donor)
    rule = library_input.rule(scoring)
    text = _said("otc", answer, "", otc_rules.reads_final(rule, final_answer))
    return _object_judge(rule, *own, *map(otc_suite.category_name, listed(categories)))(
        text, tasks.otc_item("", condition, *own)
    ).label


@lru_cache(maxsize=256)
def _object_judge(rule: str, *categories: str) -> tasks.Judge:
    return judges.of_objects(rule, set(filter(None, categories)))


def _said(task: str, answer: object, prompt: str = "", reads_final: bool = True) -> str:
    """Return what a rule reads of one answer, which must pass the gate."""
    reading = gate.reading(task, native(answer), "", (prompt,), needs_final=reads_final)
    if reading.fault:
        raise InputError(f"{reading.fault}, so the scorers refuse it.")
    return reading.final if reads_final else reading.text


def _names(value: object, role: str) -> tuple[str, ...]:
    found = manifest_keys.names(list(value) if isinstance(value, tuple) else value)
    if not found or not any(map(str.isalnum, found[0])):
        raise InputError(f"{role} is {excerpt(value)}. Give a name, or a list of names.")
    return found
