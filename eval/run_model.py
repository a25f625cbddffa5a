"""Ask a model a benchmark's questions, through an OpenAI-compatible server or your own function.

Each answer is saved as it arrives, and a failure never is: the same command asks what is missing.
"""

import argparse
import json
import re
import sys
from pathlib import Path

import chat_format
import console
import gate
import manifest_keys
import models
import protocols
import releases
import run_plan
from console import InputError, at_least
from records import Row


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
    add(
        "--protocol",
        choices=("0.1.0", "0.3.0"),
        default="0.1.0",
        help="OTC: 0.3.0 asks its five wordings, into the folder --output",
    )
    add("--cohort", help="OTC: ask this cohort alone")
    gate.add_conditions_option(parser, "ask only these")
    add("--limit", type=at_least(1), metavar="N", help="only the first N questions")
    add("--shard", type=shard, default=(1, 1), metavar="I/N", help="the I-th of N shares, from 1")
    add = parser.add_argument_group("experiments").add_argument
    add(
        "--prompt", metavar="TEXT|FILE", help="in place of the suite's, which {question} stands for"
    )
    add("--system", metavar="TEXT|FILE", help="a system prompt")
    add("--seed", type=at_least(0), help="default: 0, where a server takes one")
    add("--temperature", type=_temperature, metavar="T", help="default: 0")
    add(
        "--tag",
        type=_tag,
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="a factor for `study`",
    )
    add = parser.add_argument_group("clips").add_argument
    add(
        "--sound",
        choices=models.SOUND_ROUTES,
        help="route of a clip's sound: its own soundtrack, a WAV beside it, or none",
    )
    add(
        "--frames", type=at_least(1), metavar="N", help="send N pictures in place of the video file"
    )
    add("--frame-format", choices=models.FRAME_FORMATS, default="png", help="default: png")
    add("--longest-side", type=at_least(1), metavar="PIXELS", help="shrink larger frames to this")
    add(
        "--skip-sound-check",
        action="store_true",
        help="run without proof that the sound and the frames arrive",
    )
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
    add("--name", help="the model's name in OST predictions and in `study` (default: --model)")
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
    of_clips = "field audio_only sound frames frame_format longest_side skip_sound_check"
    other_task = of_clips if args.task == "otc" else "images"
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
    if (args.cohort or args.protocol != "0.1.0") and args.task != "otc":
        raise InputError("--cohort and --protocol are for OTC. Drop them.")
    is_capped = args.max_tokens in (parser.get_default("max_tokens"), protocols.TOKEN_CAP)
    if args.protocol != "0.1.0" and (args.prompt or args.conditions or not is_capped):
        raise InputError("the protocol sets --prompt, --conditions and --max-tokens. Drop them.")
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
    if not isinstance(value := json.loads(text), dict):
        raise argparse.ArgumentTypeError("takes a JSON object, such as '{\"top_p\": 1}'")
    return value


def route_of(args: argparse.Namespace) -> models.Route:
    """Return how clips travel, refusing a route on which the sound is known to get lost."""
    preset = chat_format.PRESETS[args.preset]
    video = "frames" if args.frames else preset.video
    started = gate.from_file(args.output).settings.get("preprocessing", {}).get("sound_route")
    sound = args.sound or started or preset.sound or ("in-video" if args.adapter else "")
    frames = (args.frames or preset.frames, args.frame_format, args.longest_side or 0)
    keeps_track = bool(preset.video_deaf_body) and sound != "none"
    if args.task != "otc":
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
    has_pictures = gate.known_conditions(args.task, args.conditions) != ("audio_only",)
    if sound == "separate" and has_pictures and not (preset.mixes or args.adapter):
        whole = "drop --sound and --frames, " if preset.hears_video else ""
        raise InputError(
            f"{args.preset} takes no sound beside pictures or a video. Either {whole}pass "
            "--conditions audio_only, or pass --sound none for a deaf reference."
        )
    if video != "frames" and (args.frame_format != "png" or args.longest_side):
        raise InputError("--frame-format and --longest-side are for frames. Pass --frames N.")


def main(argv: list[str]) -> int:
    args = arguments(argv)
    return run_plan.ask_all(args, route_of(args))


if __name__ == "__main__":
    sys.exit(console.run(main))
