"""Ask a model a benchmark's questions, through an OpenAI-compatible server or your own function.

Each answer is saved as it arrives, and a failure never is: the same command asks what is missing.
"""

import argparse
import json
import os
import re
import sys
from pathlib import Path

import asking
import batches
import chat_format
import console
import identity
import journal
import manifest_keys
import models
import questions
import releases
from chat_server import Server
from console import InputError, at_least
from manifests import Manifest
from records import Row, sha256


def arguments(argv: list[str]) -> argparse.Namespace:
    parser = console.parser(
        __doc__,
        "--task otc --model my-model --base-url http://localhost:8000/v1 --output "
        "outputs/my-model.jsonl",
        "--task clash --model my-model --adapter my_adapter.py --output "
        "outputs/clash/my-model.jsonl",
    )
    add = parser.add_argument
    add("--task", choices=releases.TASKS, required=True)
    add("--model", required=True, metavar="NAME", help="the name that the server or adapter knows")
    add(
        "--output",
        type=Path,
        required=True,
        metavar="F",
        help="predictions file, or first batch file",
    )
    way = parser.add_mutually_exclusive_group(required=True).add_argument
    way("--base-url", metavar="URL", help="an OpenAI-compatible server")
    way("--adapter", type=Path, metavar="FILE.py", help="defines answer(prompt, media)")
    way(
        "--export-batch",
        action="store_true",
        help="write requests for OpenAI Batch or vllm run-batch",
    )
    releases.add_option(parser)
    manifest_keys.add_option(parser)
    add("--images", type=Path, metavar="D", help="rendered OTC images (default: images)")
    add("--audio-only", action="store_true", help="events: also ask with the sound alone")
    add("--limit", type=at_least(1), metavar="N", help="only the first N questions")
    add("--shard", type=shard, default=(1, 1), metavar="I/N", help="the I-th of N shares, from 1")
    add = parser.add_argument_group("clips").add_argument
    add(
        "--sound",
        choices=models.SOUND_ROUTES,
        help="route of a clip's sound: its own soundtrack, a WAV beside it, or none",
    )
    add(
        "--frames", type=at_least(1), metavar="N", help="send N pictures in place of the video file"
    )
    add("--skip-sound-check", action="store_true", help="run without proof that the sound arrives")
    add = parser.add_argument_group("model").add_argument
    add("--preset", choices=chat_format.PRESETS, default="generic", help="kind of server")
    add(
        "--key-env",
        default="OPENAI_API_KEY",
        metavar="NAME",
        help="variable that holds the key (default: %(default)s)",
    )
    add("--max-tokens", type=at_least(1), default=512, metavar="N", help="default: %(default)s")
    add(
        "--extra-body",
        type=json_object,
        default={},
        metavar="JSON",
        help="more request fields (null removes one), or the adapter's options",
    )
    add("--name", help="the model's name in OST predictions (default: --model)")
    add("--revision", help="for the run record, where no adapter reports it")
    add("--precision", help="likewise")
    add(
        "--workers", type=at_least(1), metavar="N", help="at once (default: 4, or 1 for an adapter)"
    )
    add(
        "--retries",
        type=at_least(0),
        default=4,
        metavar="N",
        help="per question (default: %(default)s)",
    )
    add(
        "--timeout",
        type=at_least(1),
        default=600,
        metavar="SECONDS",
        help="per request (default: %(default)s)",
    )
    args = parser.parse_args(argv)
    other_task = (
        "field audio_only sound frames skip_sound_check name" if args.task == "otc" else "images"
    )
    console.warn_unused(parser, args, other_task, f"on {args.task}")
    if not args.base_url:
        console.warn_unused(parser, args, "key_env timeout", "without --base-url")
    if args.export_batch:
        console.warn_unused(parser, args, "workers retries", "on a batch")
    if args.adapter:
        console.warn_unused(parser, args, "preset", "on an adapter, beyond the route of a clip")
    elif untrue := sorted(args.extra_body.keys() & {"messages", "n", "model"}):
        raise InputError(
            f"--extra-body cannot set {' or '.join(untrue)}: the run record would be untrue. Each "
            "question is one message to --model, and gets one answer. Drop it."
        )
    return args


def shard(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"(\d+)/(\d+)", text)) or not 1 <= int(match[1]) <= int(match[2]):
        raise argparse.ArgumentTypeError("takes I/N with I from 1 to N, such as 2/8")
    return int(match[1]), int(match[2])


def json_object(text: str) -> Row:
    if not isinstance(value := json.loads(text), dict):
        raise argparse.ArgumentTypeError("takes a JSON object, such as '{\"top_p\": 1}'")
    return value


def route_of(args: argparse.Namespace) -> models.Route:
    """Return how clips travel, refusing a route on which the sound is known to get lost."""
    preset = chat_format.PRESETS[args.preset]
    video = "frames" if args.frames else preset.video
    sound = args.sound or preset.sound or ("in-video" if args.adapter else "")
    if args.task != "otc" and not sound:
        raise InputError(
            "say how a clip's sound reaches the model: --sound in-video, separate or none, or a "
            "--preset."
        )
    if args.task != "otc" and sound == "in-video" and (video == "frames" or not preset.hears_video):
        raise InputError(
            "frames carry no soundtrack, so the model would be deaf. Pass --sound separate."
        )
    return models.Route(video, sound, args.frames or 8)


def main(argv: list[str]) -> int:
    args = arguments(argv)
    release, route = releases.find(args.release, args.task), route_of(args)
    images = releases.named_images(args.images) if args.task == "otc" else None
    everything = questions.to_ask(
        release, args.task, audio_only=args.audio_only, images=images, fields=args.field
    )
    suite = identity.of_release(release, args.task, args.field)
    share = everything[args.shard[0] - 1 :: args.shard[1]]
    if not share:
        raise InputError(
            f"there are only {len(everything)} questions, so this shard is empty. Use fewer."
        )
    preset = chat_format.PRESETS[args.preset]
    fields = {
        "model": args.model,
        "temperature": 0,
        preset.token_cap: args.max_tokens,
    } | preset.body
    options = {"max_tokens": args.max_tokens} | args.extra_body
    body = models.chat_body(preset, fields, args.extra_body)
    settings = {
        "task": args.task,
        "model": args.model,
        "name": args.name or args.model,
        "dataset_hash": questions.digest(everything),
        "conditions": sorted({question.condition for question in everything} - {""}),
        "shard": "{}/{}".format(*args.shard),
        "via": f"adapter {args.adapter.name}"
        if args.adapter
        else f"chat completions ({args.preset})",
        "decoding": options if args.adapter else chat_format.merged(fields, args.extra_body),
        "preprocessing": asking.describe(args.task, route),
        "revision": args.revision,
        "precision": args.precision,
    }
    console.note(f"dataset: {release.resolve()}")
    if isinstance(suite, Manifest):
        console.note(f"fields:  {suite.fields}")
    if args.export_batch:
        asking.check_media(share[: args.limit])
        return batches.export(
            share[: args.limit], route, body, settings, args.output, identity.of_suite(suite)
        )
    if args.adapter and args.adapter.is_file():
        settings["adapter_sha256"] = sha256(args.adapter)
    server = (
        None
        if args.adapter
        else Server(args.base_url, os.environ.get(args.key_env, "").strip(), args.timeout)
    )

    with journal.opened(args.output) as saved:
        saved.agree("settings", settings)
        if args.task != "otc":
            saved.agree("media", {"clip_sizes_hash": questions.media_digest(everything)})
        identity.check(saved.record, suite, args.output)
        saved.record.setdefault("suite", identity.of_suite(suite))
        done = saved.answered(args.task, {question.key for question in share})
        todo = [question for question in share[: args.limit] if question.key not in done]
        if not todo:
            console.show(
                f"{args.output} has {len(done):,} of {len(share):,} answers; nothing to ask."
            )
            return 0
        asking.check_media(todo)
        ask: models.Ask
        if server:
            ask = lambda prompt, files, sounding: server.ask(body(prompt, files, sounding))  # noqa: E731
        else:
            ask, about = models.load_adapter(args.adapter, args.model, options)
            saved.agree("adapter", about)
        asker = asking.Asker(ask, route, args.retries)
        if args.task != "otc":
            clip = next(question for question in everything if question.condition == "av")
            saved.record["sound_check"] = (
                "skipped" if args.skip_sound_check else asker.check_sound(clip, strict=bool(server))
            )
        saved.save_record()
        failures = asker.ask_all(
            todo, saved, args.workers or (1 if args.adapter else 4), proven=bool(done)
        )
    console.show(
        f"{args.output} has {len(done) + len(todo) - failures:,} of {len(share):,} answers."
    )
    if failures:
        console.note(
            f"{failures:,} failed and were not saved. The same command asks only for them."
        )
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(console.run(main))
