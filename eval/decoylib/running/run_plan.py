"""One run, from `run`'s options: what is asked, what is recorded, and who is asked."""

import argparse
import json
import os
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path

from ..analysis.runs import note_fields
from ..base import console, releases
from ..base.console import InputError
from ..base.records import Row, read_text, sha256
from ..scoring import gate
from ..scoring.choices import Choices
from ..scoring.items import Suite
from ..scoring.task import Task
from ..tasks import otc_later, registry
from ..tasks.registry import TASKS
from . import asking, batches, chat_format, journal, models, requests
from .chat_server import Server
from .requests import Request

SAMPLING = ("seed", "temperature")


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


def _fields(args: argparse.Namespace) -> Row:
    """Return what every request to a server holds, or the options of an adapter."""
    sampling = {name: getattr(args, name) for name in SAMPLING if getattr(args, name) is not None}
    if args.adapter:
        return {"max_tokens": args.max_tokens} | sampling
    preset = chat_format.PRESETS[args.preset]
    if "seed" in sampling and "seed" not in preset.body:
        raise InputError(
            f"{args.preset} takes no seed. Drop --seed; a --tag can tell repeats apart."
        )
    fields = {"model": args.model, "temperature": 0, preset.token_cap: args.max_tokens}
    if preset.no_temperature and re.search(preset.no_temperature, args.model):
        del fields["temperature"]
    return fields | preset.body | sampling


def _settings(args: argparse.Namespace, task: Task, suite: Suite, route: models.Route) -> Row:
    """Return what the run record says of this run. A resumed run must say the same."""
    conditions = task.conditions_to_ask(args.conditions, every=args.audio_only)
    fields = _fields(args)
    settings = {
        "task": args.task,
        "model": args.model,
        "name": args.name or args.model,
        "dataset_hash": suite.asked_hash,
        "conditions": task.recorded_conditions(conditions),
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
    adapter = cache(
        lambda options: models.load_adapter(args.adapter, args.model, json.loads(options))
    )
    if args.protocol == "0.1.0":
        return _ask(args, route, {}, adapter)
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
        statuses.append(_ask(one, route, recorded, adapter))
    return max(statuses)


def _ask(
    args: argparse.Namespace,
    route: models.Route,
    recorded: Row,
    adapter: Callable[[str], tuple[models.Ask, Row]],
) -> int:
    """Ask what one run still lacks, or export it as a batch."""
    release = registry.find(args.release, task := TASKS[args.task])
    suite = task.to_ask(release, Choices(field=args.field, cohort=args.cohort))
    settings = _settings(args, task, suite, route) | recorded
    share, system = _share(args, task, suite, settings), settings.get("system", "")
    preset = chat_format.PRESETS[args.preset]
    if route.sound != "in-video":  # then nothing is switched on, and nothing needs switching off
        preset = preset._replace(video_deaf_body={})
    body = models.chat_body(preset, _fields(args), args.extra_body, system)
    console.note(f"dataset: {release.resolve()}")
    note_fields(suite)
    if args.export_batch:
        asking.check_media(share[: args.limit])
        own = suite.recorded()
        if preset.video_deaf_body and task.has_clips:
            console.note("note: start vllm run-batch with --trust-request-mm-kwargs.")
        return batches.export(share[: args.limit], route, body, settings, args.output, own)
    key = os.environ.get(args.key_env, "").strip()
    server = None
    if not args.adapter:
        server = Server(args.base_url, key, args.timeout, preset.key_header, preset.throttle)

    with journal.opened(args.output) as saved:
        saved.agree("settings", settings)
        if media := suite.media_record():
            saved.agree("media", media)
        gate.check_suite(saved.record, suite, args.output)
        saved.record.setdefault("suite", suite.recorded())
        done = saved.answered(task, {question.item.key for question in share})
        todo = [question for question in share[: args.limit] if question.item.key not in done]
        if not todo:
            console.show(
                f"{args.output} has {len(done):,} of {len(share):,} answers; nothing to ask."
            )
            return 0
        asking.check_media(todo)
        model: models.Ask
        if server:
            model = lambda prompt, files, sounding: server.ask(body(prompt, files, sounding))  # noqa: E731
        else:
            options = settings["decoding"] | ({"system": system} if system else {})
            model, about = adapter(json.dumps(options))
            saved.agree("adapter", about)
        asker = asking.Asker(task, model, route, args.retries, system)
        if task.has_clips:
            clip = next((question for question in share if question.kind == "video"), share[0])
            has_frames = route.video == "frames" and clip.kind == "video"
            if server and has_frames and not args.skip_sound_check:
                saved.record["frame_check"] = asker.check_frames(clip, preset.drops_parts)
            saved.record["sound_check"] = (
                "skipped" if args.skip_sound_check else asker.check_sound(clip, strict=bool(server))
            )
        saved.save_record()
        workers = args.workers or (1 if args.adapter else 4)
        failures = asker.ask_all(todo, saved, workers, proven=bool(done))
    console.show(
        f"{args.output} has {len(done) + len(todo) - failures:,} of {len(share):,} answers."
    )
    if failures:
        console.note(
            f"{failures:,} failed and were not saved. The same command asks only for them."
        )
    return 1 if failures else 0
