"""Ask a model a benchmark's questions, through an OpenAI-compatible server or your own function.

Each answer is saved as it arrives, and a failure never is: the same command asks what is missing.
"""

import argparse
import json
import re
import sys
from contextlib import suppress

from decoylib.base import console, releases
from decoylib.base.console import InputError, Options
from decoylib.base.records import Row
from decoylib.commands import options
from decoylib.running import chat_format, models, run_plan
from decoylib.scoring.sources import from_file
from decoylib.tasks import manifest_keys, otc_later
from decoylib.tasks.registry import TASKS


def arguments(argv: list[str]) -> argparse.Namespace:
    parser = console.parser(
        __doc__,
        "--task otc --model my-model --base-url http://localhost:8000/v1 --output "
        "outputs/my-model.jsonl",
        "--task clash --model my-model --adapter my_adapter.py --output "
        "outputs/clash/my-model.jsonl",
    )
    add = Options(parser)
    add("--task", choices=TASKS, required=True)
    add("--model", "the name that the server or adapter knows", required=True, metavar="NAME")
    add.file("--output", "predictions file, or first batch file", required=True)
    way = Options(parser.add_mutually_exclusive_group(required=True))
    way("--base-url", "an OpenAI-compatible server", metavar="URL")
    way.file("--adapter", "defines answer(prompt, media)", metavar="FILE.py")
    way.flag("--export-batch", "write requests for OpenAI Batch or vllm run-batch")
    releases.add_option(parser)
    manifest_keys.add_option(parser)
    add.folder("--images", "rendered OTC images (default: images)")
    add.flag("--audio-only", "events: also ask with the sound alone")
    meaning = "OTC: 0.3.0 asks its five wordings (or the one named by --prompt) into a folder"
    add("--protocol", meaning, choices=("0.1.0", "0.3.0"), default="0.1.0")
    add("--cohort", "OTC: ask this cohort alone")
    options.add_conditions(parser, "ask only these", TASKS.values())
    add.count("--limit", 1, "only the first N questions")
    add("--shard", "the I-th of N shares, from 1", type=shard, default=(1, 1), metavar="I/N")
    add = Options(parser.add_argument_group("experiments"))
    add("--prompt", "in place of the suite's, which {question} stands for", metavar="TEXT|FILE")
    add("--system", "a system prompt", metavar="TEXT|FILE")
    add.count("--seed", 0, "default: 0, where a server takes one")
    add("--temperature", "default: 0", type=_temperature, metavar="T")
    add(
        "--tag", "a factor for `study`", type=_tag, action="append", default=[], metavar="KEY=VALUE"
    )
    add = Options(parser.add_argument_group("clips"))
    add(
        "--sound",
        "route of a clip's sound: its own soundtrack, a WAV beside it, or none",
        choices=models.SOUND_ROUTES,
    )
    add.count("--frames", 1, "send N pictures in place of the video file")
    add("--frame-format", choices=models.FRAME_FORMATS, default="png")
    add.count("--longest-side", 1, "shrink larger frames to this", metavar="PIXELS")
    add.flag("--skip-sound-check", "run without proof that the media arrive; tables say so")
    add = Options(parser.add_argument_group("model"))
    add("--preset", "kind of server", choices=chat_format.PRESETS, default="generic")
    add(
        "--key-env",
        "the key's variable (default: OPENAI_API_KEY, for OpenAI and localhost)",
        metavar="NAME",
    )
    caps = " and then ".join(map(str, run_plan.CAPS[1:]))
    add.count("--max-tokens", 1, f"default: {run_plan.CAPS[0]}, and {caps} for what is cut off")
    meaning = "more request fields (null removes one), or the adapter's options"
    add("--extra-body", meaning, type=json_object, default={}, metavar="JSON")
    add("--name", "the model's name in OST predictions and in `study` (default: --model)")
    add("--revision", "for the run record, where no adapter reports it")
    add("--precision", "likewise")
    add.count("--workers", 1, "at once (default: 4, or 1 for an adapter)")
    add.count("--retries", 0, "per question", default=4)
    add.count("--timeout", 1, "per request", default=600, metavar="SECONDS")
    args = parser.parse_args(argv)
    of_clips = "field audio_only sound frames frame_format longest_side"
    other_task = "images" if TASKS[args.task].has_clips else of_clips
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
    if twice := [
        n for n in run_plan.SAMPLING if n in args.extra_body and getattr(args, n) is not None
    ]:
        raise InputError(f"--{twice[0]} and --extra-body both set {twice[0]}. Drop one.")
    if (args.cohort or args.protocol != "0.1.0") and "cohort" not in TASKS[args.task].options:
        raise InputError("--cohort and --protocol are for OTC. Drop them.")
    is_capped = args.max_tokens in (None, otc_later.TOKEN_CAP)
    if args.protocol != "0.1.0" and (args.conditions or not is_capped):
        raise InputError("the protocol sets --conditions and --max-tokens. Drop them.")
    if args.audio_only and args.conditions:
        raise InputError("--audio-only means --conditions av,audio_only. Drop one.")
    if len(dict(args.tag)) < len(args.tag):
        raise InputError("two of the --tag options have one key. Drop one.")
    return args


def _temperature(text: str) -> float:
    if not 0 <= float(text) <= 100:
        raise argparse.ArgumentTypeError("takes a number of 0 or more")
    return float(text)


def _tag(text: str) -> tuple[str, str]:
    key, _, value = text.partition("=")
    if not re.fullmatch(r"\w[\w-]*", key) or not value.strip():
        raise argparse.ArgumentTypeError("takes KEY=VALUE, such as method=none")
    return key, value.strip()


def shard(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"(\d+)/(\d+)", text)) or not 1 <= int(match[1]) <= int(match[2]):
        raise argparse.ArgumentTypeError("takes I/N with I from 1 to N, such as 2/8")
    return int(match[1]), int(match[2])


def json_object(text: str) -> Row:
    with suppress(ValueError):  # or argparse would print the text, with any secret in it
        if isinstance(value := json.loads(text), dict):
            return value
    raise argparse.ArgumentTypeError("takes a JSON object, such as '{\"top_p\": 1}'")


def route_of(args: argparse.Namespace) -> models.Route:
    """Return how clips travel, refusing a route on which the sound is known to get lost."""
    preset = chat_format.PRESETS[args.preset]
    video = "frames" if args.frames else preset.video
    started = from_file(args.output).settings.get("preprocessing", {}).get("sound_route")
    sound = args.sound or started or preset.sound or ("in-video" if args.adapter else "")
    frames = (args.frames or preset.frames, args.frame_format, args.longest_side or 0)
    keeps_track = bool(preset.video_deaf_body) and sound != "none"
    if TASKS[args.task].has_clips:
        _check_route(args, preset, video, sound)
    return models.Route(video, sound, *frames, keeps_track)


def _check_route(
    args: argparse.Namespace, preset: chat_format.Preset, video: str, sound: str
) -> None:
    if not sound:
        raise InputError(
            "say how a clip's sound reaches the model: --sound in-video, separate or none, or a "
            "--preset."
        )
    if sound == "in-video" and (video == "frames" or not preset.hears_video):
        raise InputError(
            "frames, or this server's videos, carry no soundtrack, so the model would be deaf. "
            "Pass --sound separate."
        )
    task = TASKS[args.task]
    has_pictures = any(
        task.conditions[c] == "video" for c in task.conditions_to_ask(args.conditions)
    )
    mixes = args.adapter or re.search(preset.mixing, args.model)
    if sound == "separate" and has_pictures and not mixes:
        whole = "drop --sound and --frames, " if preset.hears_video else ""
        raise InputError(
            f"{args.model} on {args.preset} takes no sound beside pictures or a video. Either "
            f"{whole}pass --conditions audio_only, or pass --sound none for a deaf reference."
        )
    if video != "frames" and (args.frame_format != "png" or args.longest_side):
        raise InputError("--frame-format and --longest-side are for frames. Pass --frames N.")


def main(argv: list[str]) -> int:
    args = arguments(argv)
    return run_plan.ask_all(args, route_of(args))


if __name__ == "__main__":
    sys.exit(console.run(main))
