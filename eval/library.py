"""What `import decoybench` gives: suites, scores and labels, from Python values."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import bootstrap
import contrasts
import facts
import gate
import grids
import manifest_keys
import measures
import models
import otc_rules
import otc_suite
import questions
import releases
import study_pages
import tasks
from console import InputError as InputError
from console import excerpt
from output_files import write_files
from records import Row, fingerprint, fold_id, fold_key, scalar
from tasks import TASKS, Choices, Item, Scores
from tasks import Label as Label

_Place = str | os.PathLike[str]
_Names = str | Sequence[str]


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

    def save(self, path: _Place) -> list[Path]:
        """Write the scorer's files, as its --output or --output-dir does, and return them."""
        if not self._scored:
            raise InputError(f"there is nothing to save: {self.warnings[0]}")
        draws, seed = self._chosen.draws, self._chosen.seed
        files = TASKS[self._task].files(self._scored, self.summary, Path(path), draws, seed)
        with _as_input_errors():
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
        stage: _Place | None = None,
        *,
        frames: int | None = None,
        sound: str | None = None,
        audio_only: bool = False,
        images: _Place | None = None,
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
        with _as_input_errors():
            folder = releases.named_images(None if images is None else Path(images))
            asked = TASKS[self.task].questions(self._data, self.folder, folder)
            conditions = questions.conditions_to_ask(self.task, self._chosen.conditions, audio_only)
            asked = questions.chosen(asked, self._data, self._chosen.cohort, conditions)
            return [
                Question(q.id, q.condition, q.prompt, _media(q, route, stage), self.task)
                for q in asked[:limit]
            ]

    def stage(self, question: Question, folder: _Place, **route: Any) -> models.Media:
        """Return the media of one unstaged question, as `questions(folder, **route)` makes them."""
        own = questions.Question(*question[:3], question.media[0][1])
        with _as_input_errors():
            return _media(own, models.route(**route), folder)

    def score(
        self,
        rows: _Place | Iterable[Mapping[str, Any]],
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
            with _as_input_errors():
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
        if (item := self._items.get(fold_id(id))) is None:
            raise InputError(
                f"{excerpt(id)} is no id of {self.name}. Check the id and the release."
            )
        if condition and fold_key(condition) not in (*questions.MEDIA_KEYS, fold_key(item.kind)):
            raise InputError(f"{excerpt(condition)} is no condition of {item.id}. Drop it.")
        return self._judge(_said(self.task, answer, item.prompt, self._reads_final), item)


def load(
    task: str,
    release: _Place | None = None,
    *,
    cohort: str | None = None,
    conditions: _Names = (),
    scoring: str | None = None,
    final_answer: bool = False,
    data: _Place | None = None,
    fields: Mapping[str, str] | None = None,
    lexicon: _Place | Sequence[_Place] = (),
    draws: int = bootstrap.DRAWS,
    seed: int = bootstrap.SEED,
) -> Suite:
    """Return the suite of a task: "otc", "events" (MUTE, SWAP and MIX) or "clash".

    The options are the scorers'. Without `release`, the dataset is the current folder if it holds
    one, and else the starter suite. `fields` maps a role to the manifest's key, as --field does.

    >>> load("otc", scoring="frozen")
    <Suite otc: starter suite (for trying and testing a pipeline; not a benchmark result)>
    """
    if task not in TASKS:
        raise InputError(f"there is no task {excerpt(task)}. Choose from {', '.join(TASKS)}.")
    chosen = _choices(
        cohort=cohort,
        conditions=gate.known_conditions(task, _listed(conditions)),
        final_answer=final_answer,
        data=data,
        fields=fields,
        lexicon=lexicon,
        draws=draws,
        seed=seed,
    )
    given = {name for own in TASKS.values() for name in own.options if getattr(chosen, name)}
    unused = given - set(TASKS[task].options) | (
        {"scoring"} if scoring and not TASKS[task].rules else set()
    )
    if unused:
        raise InputError(f"{' and '.join(sorted(unused))} would have no effect on {task}. Drop it.")
    named = None if release is None else Path(release)
    with _as_input_errors():
        folder = named or chosen.data.parent.parent if chosen.data else releases.find(named, task)
        return Suite(task, folder.absolute(), _rule(scoring) if TASKS[task].rules else "", chosen)


class Study:
    """Many runs, compared. `rows`, `contrasts` and `flows` are the rows of the command's CSVs."""

    def __init__(self, pages: study_pages.Pages, chosen: Choices) -> None:
        self.rows, self.contrasts, self.flows = pages.found
        self.warnings = pages.grid.warnings
        self._files, self._inputs = pages.files(chosen.draws, chosen.seed), pages.grid.inputs
        self.markdown, self.latex = self._files["study.md"], self._files["study.tex"]

    def save(self, folder: _Place) -> list[Path]:
        """Write the command's files into a folder, and return them."""
        files = {Path(folder, name): text for name, text in self._files.items()}
        with _as_input_errors():
            write_files(files, inputs=self._inputs)
        return list(files)


def study(
    runs: _Place | Sequence[_Place] | Mapping[_Place, Mapping[str, object]],
    *,
    by: _Names = "model",
    over: _Names = (),
    baseline: Mapping[str, object] | None = None,
    names: Mapping[str, str] | None = None,
    order: _Names = (),
    metrics: _Names = (),
    release: _Place | Sequence[_Place] = (),
    scoring: str | None = None,
    allow_partial: bool = False,
    **options: Any,
) -> Study:
    """Return what `benchmark.py study` finds. It also takes the other options of `load`.

    `runs` are predictions files, folders of them or a runs.csv; or a dict from file to factors.

    >>> cached = load("otc").folder / "predictions"
    >>> both = {cached / f"smolvlm-{size}.jsonl": {"size": size} for size in ("256m", "500m")}
    >>> found = study(both, by="size", baseline={"size": "256m"}, draws=200)
    >>> [round(row["difference"]) for row in found.contrasts if row["metric"] == "donor_T"]
    [86]
    """
    chosen = _choices(**options)._replace(release=_paths(release), allow_partial=allow_partial)
    with _as_input_errors():
        if isinstance(runs, Mapping):
            listed = {Path(run): _factors(own) for run, own in runs.items()}
        else:
            table = next((path for path in _paths(runs) if path.suffix.lower() == ".csv"), None)
            listed = grids.gathered([path for path in _paths(runs) if path != table], table)
        rule = scoring and _rule(scoring)
        grid = grids.load(
            listed, _listed(by), _listed(over), _factors(baseline or {}), rule, chosen
        )
    found = contrasts.of_grid(grid, chosen.draws, chosen.seed)
    looks = study_pages.Looks(names or {}, _listed(order), _listed(metrics))
    return Study(study_pages.Pages(grid, found, looks), chosen)


def _factors(given: Mapping[str, object]) -> dict[str, str]:
    return {fold_key(name): scalar(value) or str(value) for name, value in given.items()}


def _choices(
    *,
    cohort: str | None = None,
    conditions: _Names = (),
    final_answer: bool = False,
    data: _Place | None = None,
    fields: Mapping[str, str] | None = None,
    lexicon: _Place | Sequence[_Place] = (),
    draws: int = bootstrap.DRAWS,
    seed: int = bootstrap.SEED,
) -> Choices:
    if draws < 2 or seed < 0:
        raise InputError("draws must be at least 2, and seed at least 0.")
    return Choices(
        data=None if data is None else Path(data).absolute(),
        field=[f"{role}={key}" for role, key in (fields or {}).items()],
        lexicon=_paths(lexicon),
        cohort=cohort,
        draws=draws,
        seed=seed,
        final_answer=final_answer,
        conditions=_listed(conditions),
    )


def reports_sound(
    description: object, sound: _Names, *, lexicon: _Place | Sequence[_Place] = ()
) -> bool:
    """Return whether a description reports hearing a sound: a label, or a label and its aliases.

    >>> reports_sound("No barking, only rain.", "dog")
    False
    >>> reports_sound("A mirliton drones.", ["kazoo", "mirliton"])
    True
    """
    item = Item("", "CLEAN", {"source": _names(sound, "sound")})
    with _as_input_errors():
        return tasks.sound_judge(_paths(lexicon))(_said("events", description), item).correct


def clash_label(answer: object, *, audio: _Names, subtitle: _Names, question: str = "") -> str:
    """Return which fact occurs in an answer: "audio", "subtitle", "both" or "neither".

    A fact is a string, or a list of its spellings. An echo of `question` is set aside.

    >>> clash_label("Not 46 but sixty-four.", audio="64 percent", subtitle=["46 percent", "46pc"])
    'both'
    """
    heard, read = _names(audio, "audio"), _names(subtitle, "subtitle")
    if fault := facts.inseparable(heard, read):
        raise InputError(f"{fault}. Give two different values.")
    item = Item("", "CLASH", {"audio": heard, "subtitle": read})
    return tasks.fact_judge(_said("clash", answer, question), item).label


def object_class(
    answer: object,
    *,
    target: str,
    donor: str = "",
    condition: str = "T",
    scoring: str | None = None,
    final_answer: bool = False,
) -> str:
    """Return an OTC answer's class, under format_tolerant unless `scoring` names another rule.

    >>> object_class("Two collies.", target="oven", donor="dog", scoring="semantic")
    'donor_follow'
    """
    if condition not in otc_suite.CONDITIONS:
        raise InputError(f"the condition must be one of {', '.join(otc_suite.CONDITIONS)}.")
    own = otc_suite.category_name(_names(target, "target")[0]), otc_suite.category_name(donor)
    rule = _rule(scoring)
    text = _said("otc", answer, "", otc_rules.reads_final(rule, final_answer))
    return _object_judge(rule, *own)(text, tasks.otc_item("", condition, *own)).label


@lru_cache(maxsize=256)
def _object_judge(rule: str, *categories: str) -> tasks.Judge:
    return tasks.object_judge(rule, set(filter(None, categories)))


def _rule(scoring: str | None) -> str:
    if scoring not in (None, *otc_rules.RULES):
        raise InputError(f"there is no rule {scoring!r}. Choose from {', '.join(otc_rules.RULES)}.")
    return scoring or otc_rules.DEFAULT_RULE


def _said(task: str, answer: object, prompt: str = "", reads_final: bool = True) -> str:
    """Return what a rule reads of one answer, which must pass the gate."""
    reading = gate.reading(task, answer, "", (prompt,), needs_final=reads_final)
    if reading.fault:
        raise InputError(f"{reading.fault}, so the scorers refuse it.")
    return reading.final if reads_final else reading.text


def _names(value: object, role: str) -> tuple[str, ...]:
    found = manifest_keys.names(list(value) if isinstance(value, tuple) else value)
    if not found or not any(map(str.isalnum, found[0])):
        raise InputError(f"{role} is {excerpt(value)}. Give a name, or a list of names.")
    return found


def _listed(given: _Names) -> list[str]:
    """Return a list of names, which may be given as on a command line: "T,N-near"."""
    return list(filter(None, given.split(",") if isinstance(given, str) else given))


def _paths(given: _Place | Sequence[_Place]) -> list[Path]:
    listed = [given] if isinstance(given, str | os.PathLike) else given
    return [Path(path).absolute() for path in listed]


def _media(question: questions.Question, route: models.Route, stage: _Place | None) -> models.Media:
    """Return a question's files: the dataset's own, or copies staged once for each route."""
    if stage is None:
        kinds = {"": "image", "av": "video", "audio_only": "audio"}
        return [(kinds[question.condition], question.media)]
    if not question.media.is_file():
        raise InputError(f"{question.media} is missing. Render or download the dataset's media.")
    about = question.media.stat()
    parts = (str(question.media.absolute()), about.st_size, about.st_mtime_ns, route)
    folder = Path(stage).absolute() / f"{fingerprint(parts)}{fingerprint(question.name)}"
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(suffix=".part", prefix=".", dir=folder.parent) as scratch:
            (draft := Path(scratch, "media")).mkdir()
            models.stage(question, route, draft)
            with suppress(OSError):  # another process was quicker
                draft.rename(folder)
    return models.staged_files(folder)


@contextmanager
def _as_input_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{error}. Check the path, its permissions and the disk.") from None
