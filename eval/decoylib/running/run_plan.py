"""One run, from `run`'s options: what is asked, what is recorded, and who is asked."""

import argparse
import json
import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from ..analysis.gathered import note_fields
from ..base import console, credentials, releases
from ..base.console import InputError
from ..base.records import Row, read_text, sha256
from ..scoring import answers, gate
from ..scoring.choices import Choices
from ..scoring.items import Suite
from ..scoring.sources import from_file, unmade_checks
from ..scoring.task import Task
from ..tasks import otc_later, registry
from ..tasks.registry import TASKS
from . import asking, batches, chat_format, journal, models, proofs, requests
from .chat_server import Server
from .journal import Journal
from .requests import Request
from .retries import Failure, OutOfTokens

SAMPLING = ("seed", "temperature")
CAPS = (512, 2048, 8192)  # of tokens, in turn, for a question whose answer is cut off


def _wording(args: argparse.Namespace) -> Row:
    """Return the run's own prompt and system prompt, with the name of any file that held one."""
    found = {}
    for option in ("prompt", "system"):
        if (given := getattr(args, option)) is None:
            continue
        is_file = os.path.isfile(given) or re.fullmatch(r"\S+\.(txt|md)", given)
        found[option] = (read_text(Path(given)) if is_file else given).strip()
        if is_file:
            found[f"{option}_name"] = Path(given).stem
        if not found[option]:
            raise InputError(f"--{option} is empty. Give its text, or a file that holds it.")
    if not TASKS[args.task].prompt and "{question}" not in found.get("prompt", "{question}"):
        raise InputError(
            f"each {args.task.upper()} item has its own question. Put {{question}} into --prompt."
        )
    return found


def _share(args: argparse.Namespace, task: Task, suite: Suite, settings: Row) -> list[Request]:
    """Return this run's questions, in its own words."""
    conditions = task.conditions_to_ask(args.conditions, every=args.audio_only)
    asked = requests.chosen(suite, conditions, args.cohort)
    if not (share := asked[args.shard[0] - 1 :: args.shard[1]]):
        raise InputError(
            f"there are only {len(asked)} questions, so this shard is empty. Use fewer."
        )
    images = None if task.has_clips else releases.named_images(args.images)
    return requests.of_items(task, suite, share, images, settings.get("prompt", "{question}"))


def _caps(args: argparse.Namespace) -> tuple[int | None, list[int | None]]:
    """Return the token cap that the run's record has, and those to ask with, in turn."""
    key = "max_tokens" if args.adapter else chat_format.PRESETS[args.preset].token_cap
    started = from_file(args.output).settings.get("decoding")
    caps: list[int | None] = [args.max_tokens] if args.max_tokens else [*CAPS]
    if key in args.extra_body:  # which overrides ours
        return None, [None]
    if started is None or not args.output.is_file() or not args.output.stat().st_size:
        return caps[0], caps
    if not (first := started.get(key)):  # its adapter takes none
        return args.max_tokens, [args.max_tokens]
    if larger := [cap for cap in caps if cap >= first]:
        return first, larger
    return args.max_tokens or first, [args.max_tokens or first]


def _fields(args: argparse.Namespace, cap: int | None) -> Row:
    """Return what every request to a server holds, or the options of an adapter."""
    sampling = {name: getattr(args, name) for name in SAMPLING if getattr(args, name) is not None}
    if args.adapter:
        return ({"max_tokens": cap} if cap else {}) | sampling
    preset = chat_format.PRESETS[args.preset]
    if "seed" in sampling and "seed" not in preset.body:
        raise InputError(
            f"{args.preset} takes no seed. Drop --seed; a --tag can tell repeats apart."
        )
    fields = {"model": args.model, "temperature": 0, preset.token_cap: cap}
    reasons = args.extra_body.get("reasoning_effort") not in (None, "none")
    if preset.no_temperature and re.search(
        preset.no_temperature, args.model + " reasons" * reasons
    ):
        if "temperature" in sampling and args.preset == "gemini":
            raise InputError(f"{args.model} ignores a temperature. Drop --temperature.")
        del fields["temperature"]
    return fields | preset.body | sampling


def _recorded_conditions(task: Task, asked: tuple[str, ...]) -> list[str]:
    """Return a record's `conditions`. Where rows name no condition, asking all is left unsaid."""
    is_unsaid = not task.rows.modes and asked == tuple(task.conditions)
    return [] if is_unsaid else sorted(asked)


def _settings(
    args: argparse.Namespace, task: Task, suite: Suite, route: models.Route, fields: Row
) -> Row:
    """Return what the run record says of this run. A resumed run must say the same."""
    conditions = task.conditions_to_ask(args.conditions, every=args.audio_only)
    settings = {
        "task": args.task,
        "model": args.model,
        "name": args.name or args.model,
        "dataset_hash": suite.asked_hash,
        "conditions": _recorded_conditions(task, conditions),
        "shard": "{}/{}".format(*args.shard),
        "via": f"adapter {args.adapter.name}"
        if args.adapter
        else f"chat completions ({args.preset})",
        "decoding": fields | args.extra_body
        if args.adapter
        else chat_format.merged(fields, args.extra_body),
        "preprocessing": asking.describe(task, route),
        "revision": args.revision,
        "precision": args.precision,
    }
    if args.adapter and args.adapter.is_file():
        settings["adapter_sha256"] = sha256(args.adapter)
    given = {"cohort": args.cohort, "tags": dict(args.tag)}
    return settings | _wording(args) | {key: value for key, value in given.items() if value}


def ask_all(args: argparse.Namespace, route: models.Route) -> int:
    """Make the run, or under protocol 0.3.0 one for each wording. Return the exit status."""
    loaded: dict[str, models.Adapter] = {}  # one at a time, for the sake of memory

    def adapter(options: Row) -> models.Adapter:
        if (key := json.dumps(options)) not in loaded:
            loaded.clear()
            loaded[key] = models.load_adapter(args.adapter, args.model, options)
        return loaded[key]

    def made(own: argparse.Namespace, recorded: Row) -> int:
        run = _Run(own, route, recorded, adapter)
        return run.export() if args.export_batch else run.fill()

    if args.protocol == "0.1.0":
        return made(args, {})
    if args.output.suffix == ".jsonl" or args.output.is_file():
        raise InputError(
            f"under this protocol --output names a folder, and {args.output} is a file."
        )
    release, statuses = registry.find(args.release, TASKS[args.task]), []
    fixed = {"conditions": otc_later.CONDITIONS, "max_tokens": otc_later.TOKEN_CAP}
    own = fixed | {"cohort": otc_later.cohort_of(release, args.cohort)}
    for name, wording in otc_later.wordings(release, args.prompt).items():
        named = {"output": args.output / f"{name}.jsonl", "prompt": None}
        one = argparse.Namespace(**vars(args) | own | named)
        recorded = {"protocol": args.protocol, "prompt": wording, "prompt_name": name}
        statuses.append(made(one, recorded))
    return max(statuses)


class _Run:
    """One predictions file to fill."""

    def __init__(
        self,
        args: argparse.Namespace,
        route: models.Route,
        recorded: Row,
        adapter: Callable[[Row], models.Adapter],
    ) -> None:
        self.args, self.route, self.adapter = args, route, adapter
        self.task = task = TASKS[args.task]
        release = registry.find(args.release, task)
        self.suite = suite = task.to_ask(release, Choices(field=args.field, cohort=args.cohort))
        self.first_cap, self.caps = _caps(args)
        self.settings = (
            _settings(args, task, suite, route, _fields(args, self.first_cap)) | recorded
        )
        self.share = _share(args, task, suite, self.settings)
        self.system = self.settings.get("system", "")
        self.preset = chat_format.PRESETS[args.preset]
        if route.sound != "in-video":  # then nothing is switched on, or needs switching off
            self.preset = self.preset._replace(video_deaf_body={})
        self.failures: dict[Request, Failure] = {}
        self.has_asked = False
        console.note(f"dataset: {release.resolve()}")
        note_fields(suite.mapping)

    def _body(self, cap: int | None, prompt: str, files: chat_format.Media, sounding: bool) -> Row:
        """Return the body of a request to a server."""
        preset, fields = self.preset, _fields(self.args, cap)
        listening = chat_format.merged(fields, preset.video_sound_body if sounding else {})
        own = chat_format.merged(listening, self.args.extra_body)
        if not sounding and any(kind == "video" for kind, _ in files):
            own = chat_format.merged(own, preset.video_deaf_body)
        return chat_format.request_body(prompt, files, preset, own, self.system)

    def export(self) -> int:
        if credentials.among(self.args.extra_body):
            raise InputError("--extra-body has a secret, which the batch file would hold. Drop it.")
        proofs.check_media(
            asked := self.share[: self.args.limit], may_skip=self.args.skip_sound_check
        )
        if self.preset.video_deaf_body and self.task.has_clips:
            console.note("note: start vllm run-batch with --trust-request-mm-kwargs.")
        record = {"settings": self.settings, "suite": self.suite.recorded()}
        record |= proofs.unshown(asked, self.route, "not possible in a batch")
        console.note(
            "note: a batch cannot show that its media arrive; try --base-url with --limit 1."
        )
        return batches.export(
            asked, self.route, partial(self._body, self.first_cap), record, self.args.output
        )

    def _model(self, saved: Journal, cap: int | None) -> models.Ask:
        args, preset = self.args, self.preset
        if not args.adapter:
            secrets, body = credentials.among(args.extra_body), partial(self._body, cap)
            server = Server(args.base_url, args.key_env, args.timeout, preset, secrets)
            return lambda prompt, files, sounding: server.ask(body(prompt, files, sounding))
        system = {"system": self.system} if self.system else {}
        own = self.adapter(_fields(args, cap) | args.extra_body | system)
        if not own.takes_cap:
            if args.max_tokens or "max_tokens" in args.extra_body:
                raise InputError(
                    f"{args.adapter} cannot take max_tokens. Drop the cap, or give the adapter's "
                    "setup(model, ...) or answer(prompt, media, ...) a parameter max_tokens."
                )
            saved.record["settings"]["decoding"].pop("max_tokens", None)
            self.caps.clear()
        saved.agree("adapter", own.about, (self.first_cap, cap))
        return own.ask

    def _is_lacking(self, question: Request, saved: Journal, cap: int | None) -> bool:
        """Return whether a question has no answer, or one that a smaller cap cut off."""
        if failure := self.failures.get(question):
            return isinstance(failure, OutOfTokens)
        if not (row := saved.rows.get(question.item.key)):
            return True
        said = self.task.rows.read(row[self.task.rows.text_key], answers.ending(row))
        return said.is_unfinished and (row.get("max_tokens") or self.first_cap or 0) < (cap or 0)

    def _checks(self, asker: asking.Asker) -> Row:
        """Return the proofs that the media arrive. An adapter's image needs none."""
        if self.args.skip_sound_check:
            return proofs.unshown(self.share, self.route, "skipped")
        claimed = (
            {}
            if self.args.adapter and not self.task.has_clips
            else proofs.claimed(self.share, self.route)
        )
        found = {"sound_check": "no sound is sent"} if self.route.sound == "none" else {}
        for kind, questions in claimed.items():
            shown = (proofs.shown(kind, own, self.route, asker.tokens) for own in questions)
            found[f"{kind}_check"] = "; ".join(shown)
        return found

    def _ask_with(self, cap: int | None, saved: Journal) -> None:
        args = self.args
        if not (todo := [q for q in self.share[: args.limit] if self._is_lacking(q, saved, cap)]):
            return
        proofs.check_media(todo, may_skip=args.skip_sound_check)
        asker = asking.Asker(
            self.task, self._model(saved, cap), self.route, args.retries, self.system
        )
        if self.has_asked:
            console.note(f"{len(todo):,} were cut off; asking again with up to {cap:,} tokens")
        else:
            saved.record |= self._checks(asker) | unmade_checks(saved.record if saved.rows else {})
        if noted := {"max_tokens": cap} if cap != self.first_cap else {}:
            saved.record["largest_cap"] = max(cap or 0, saved.record.get("largest_cap", 0))
        saved.save_record()
        self.has_asked = True
        for question in todo:
            self.failures.pop(question, None)
        workers = args.workers or (1 if args.adapter else 4)
        self.failures |= asker.ask_all(todo, saved, workers, noted)

    def fill(self) -> int:
        """Ask what the file still lacks."""
        output, suite = self.args.output, self.suite
        with journal.opened(output) as saved:
            saved.agree("settings", self.settings)
            if media := suite.media_record():
                saved.agree("media", media)
            gate.check_suite(saved.record, suite, output)
            saved.record.setdefault("suite", suite.recorded())
            saved.load(self.task, {question.item.key for question in self.share})
            while self.caps:
                self._ask_with(self.caps.pop(0), saved)
        ending = "." if self.has_asked else "; nothing to ask."
        console.show(f"{output} has {len(saved.rows):,} of {len(self.share):,} answers{ending}")
        if failed := len(self.failures):
            console.note(
                f"{failed:,} failed and were not saved. The same command asks only for them."
            )
        return 1 if failed else 0
