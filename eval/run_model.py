"""Ask a model a benchmark's questions, through an OpenAI-compatible server or your own function.

Each answer is saved as it arrives, and a failure is never saved. Run the same command again to
resume: it asks only what is missing. A run record beside the answers says how they were made.
"""

import argparse
import json
import math
import os
import re
import sys
from contextlib import suppress
from pathlib import Path

from decoylib.analysis.gathered import note_fields
from decoylib.base import console, credentials, releases
from decoylib.base.console import InputError, Options
from decoylib.base.records import Row, read_text, sha256
from decoylib.commands import options
from decoylib.running import (
    batches,
    chat_format,
    filling,
    journal,
    requests,
    staging,
    streaming,
    token_caps,
)
from decoylib.running.adapters import Adapter
from decoylib.running.chat_format import PRESETS, ChatRequests
from decoylib.running.chat_server import ChatModel, Server
from decoylib.running.run_plan import RunPlan
from decoylib.scoring.choices import Choices
from decoylib.scoring.items import Suite
from decoylib.tasks import manifest_keys, otc_later, registry
from decoylib.tasks.registry import TASKS

SAMPLING = ("seed", "temperature")
FIRST_PROTOCOL = "0.1.0"
SHORTEST_CHUNK = 0.1  # A streamed chunk lasts at least so many seconds.


# The command line


def arguments(argv: list[str]) -> argparse.Namespace:
    """Return the parsed command line, having refused options that contradict each other."""
    parser = console.parser(
        __doc__,
        "--task otc --model my-model --base-url http://localhost:8000/v1 --output "
        "outputs/my-model.jsonl",
        "--task clash --model my-model --adapter my_adapter.py --output "
        "outputs/clash/my-model.jsonl",
    )
    _add_main_options(parser)
    _add_question_options(parser)
    _add_experiment_options(Options(parser.add_argument_group("experiments")))
    _add_clip_options(Options(parser.add_argument_group("clips")))
    _add_model_options(Options(parser.add_argument_group("model")))
    _add_request_options(parser.add_argument_group("requests"))
    args = parser.parse_args(argv)
    _warn_of_unused_options(parser, args)
    _check_extra_body(args)
    _check_what_is_asked(args)
    _check_stream(args)
    return args


def _add_main_options(parser: argparse.ArgumentParser) -> None:
    add = Options(parser)
    add("--task", "Ask the questions of this task.", choices=TASKS, required=True)
    meaning = "Ask the model of this name, as the server or the adapter knows it."
    add("--model", meaning, required=True, metavar="NAME")
    meaning = "Save the answers in this .jsonl file, or resume it if it exists."
    add.file("--output", meaning, required=True)
    way = Options(parser.add_mutually_exclusive_group(required=True))
    way("--base-url", "Ask the OpenAI-compatible server at this address.", metavar="URL")
    meaning = "Ask the function answer(prompt, media) that this Python file defines."
    way.file("--adapter", meaning, metavar="FILE.py")
    meaning = "Ask nothing, and write requests for OpenAI Batch or vllm run-batch to --output."
    way.flag("--export-batch", meaning)


def _add_question_options(parser: argparse.ArgumentParser) -> None:
    add = Options(parser)
    releases.add_option(parser)
    manifest_keys.add_option(parser)
    add.folder("--images", "Read OTC's rendered images from this folder (default: images).")
    add.flag("--audio-only", "Ask events or probes with the sound alone, as well as with video.")
    meaning = (
        "Follow this release of OTC-Bench (default: 0.1.0). Release 0.3.0 asks in five wordings, "
        "or in the one that --prompt names, and saves a file for each in the folder --output."
    )
    add("--protocol", meaning, choices=(FIRST_PROTOCOL, "0.3.0"), default=FIRST_PROTOCOL)
    add("--cohort", "Ask only about this group of OTC's targets, such as old_96.")
    options.add_conditions(parser, "Ask only under these conditions", TASKS.values())
    add.count("--limit", 1, "Ask only the first N questions. A later command can ask the rest.")
    meaning = "Ask only the I-th of N equal shares (default: 1/1). `import` joins the shares."
    add("--shard", meaning, type=_shard, default=(1, 1), metavar="I/N")


def _add_experiment_options(add: Options) -> None:
    meaning = "Send this prompt in place of the suite's. In it, {question} stands for the suite's."
    add("--prompt", meaning, metavar="TEXT|FILE")
    add("--system", "Send this system prompt before each question.", metavar="TEXT|FILE")
    add.count("--seed", 0, "Sample with this seed (default: 0, where a server takes a seed).")
    meaning = "Sample at this temperature (default: 0, which is greedy decoding)."
    add("--temperature", meaning, type=_temperature, metavar="T")
    meaning = "Label the run, as in method=lora, so that `study` can group runs by that label."
    add("--tag", meaning, type=_tag, action="append", default=[], metavar="KEY=VALUE")


def _add_clip_options(add: Options) -> None:
    meaning = (
        "Send a clip's sound as the video's soundtrack (in-video) or as a WAV (separate), or send "
        "none for a deaf baseline. The default depends on --preset."
    )
    add("--sound", meaning, choices=staging.SOUND_ROUTES)
    meaning = (
        "Send N evenly spaced pictures in place of the video file. With --stream, send N of each "
        f"chunk (default: {streaming.FRAMES_PER_CHUNK})."
    )
    add.count("--frames", 1, meaning)
    meaning = "Send the frames in this format (default: png)."
    add("--frame-format", meaning, choices=staging.FRAME_FORMATS, default="png")
    meaning = "Scale each frame down until no side has more pixels than this."
    add.count("--longest-side", 1, meaning, metavar="PIXELS")
    meaning = (
        f"Send each clip in chunks of so many seconds (default: {streaming.CHUNK_SECONDS:g}). The "
        "model writes a short note after each chunk, and gets the question after the last."
    )
    seconds = streaming.CHUNK_SECONDS
    add("--stream", meaning, type=_chunk_seconds, nargs="?", const=seconds, metavar="SECONDS")


def _add_model_options(add: Options) -> None:
    meaning = "Shape the requests for this kind of server (default: generic)."
    add("--preset", meaning, choices=PRESETS, default="generic")
    meaning = (
        "Read the API key from this environment variable. By default, OPENAI_API_KEY is sent, but "
        "only to OpenAI or to this machine."
    )
    add("--key-env", meaning, metavar="NAME")
    first_cap, *larger_caps = token_caps.DEFAULT_CAPS
    meaning = (
        f"Let an answer have at most N tokens. By default it has {first_cap}, and one that is cut "
        f"off is asked again with {' and then '.join(map(str, larger_caps))}."
    )
    add.count("--max-tokens", 1, meaning)
    meaning = (
        "Add these fields to each request, where null removes a field. An adapter gets them as "
        "keyword arguments."
    )
    add("--extra-body", meaning, type=_json_object, default={}, metavar="JSON")
    add("--name", "Use this name for the model in OST's answers and in tables (default: --model).")
    meaning = (
        "Confirm that the model which the server calls NAME is the one in --model. This renames "
        "nothing."
    )
    add("--served-as", meaning, metavar="NAME")
    add("--revision", "Record this as the model's revision, which a server does not report.")
    add("--precision", "Record this as the precision of the model's weights, such as bfloat16.")


def _add_request_options(group: argparse._ArgumentGroup) -> None:
    add = Options(group)
    add.count("--workers", 1, "Ask N questions at once (default: 4, or 1 with an adapter).")
    meaning = "Try a request up to N more times if its failure may pass (default: 4)."
    add.count("--retries", 0, meaning, default=4)
    meaning = "Wait at most so long for the server's reply to a request (default: 600)."
    add.count("--timeout", 1, meaning, default=600, metavar="SECONDS")
    group.add_argument(
        "--skip-sound-check",
        "--skip-media-check",
        dest="skip_media_check",
        action="store_true",
        help="Do not check first that the pictures and the sound reach the model. Tables then say "
        "that the check was skipped.",
    )


def _temperature(text: str) -> float:
    if not 0 <= float(text) <= 100:
        raise argparse.ArgumentTypeError("takes a number from 0 to 100")
    return float(text)


def _chunk_seconds(text: str) -> float:
    with suppress(ValueError):
        if SHORTEST_CHUNK <= float(text) < math.inf:
            return float(text)
    raise argparse.ArgumentTypeError(f"takes a chunk's length in seconds, from {SHORTEST_CHUNK} up")


def _tag(text: str) -> tuple[str, str]:
    key, _, value = text.partition("=")
    if not re.fullmatch(r"\w[\w-]*", key) or not value.strip():
        raise argparse.ArgumentTypeError("takes KEY=VALUE, such as method=none")
    return key, value.strip()


def _shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)/(\d+)", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise argparse.ArgumentTypeError("takes I/N with I from 1 to N, such as 2/8")
    return int(match[1]), int(match[2])


def _json_object(text: str) -> Row:
    with suppress(ValueError):  # Otherwise argparse would print the text, with any secret in it.
        value = json.loads(text)
        if isinstance(value, dict):
            return value
    raise argparse.ArgumentTypeError("takes a JSON object, such as '{\"top_p\": 1}'")


def _warn_of_unused_options(parser: argparse.ArgumentParser, args: argparse.Namespace) -> None:
    for_clips = "field audio_only sound frames frame_format longest_side"
    for_other_tasks = "images" if TASKS[args.task].has_clips else for_clips
    console.warn_unused(parser, args, for_other_tasks, f"on {args.task}")
    if not args.base_url:
        console.warn_unused(parser, args, "key_env timeout", "without --base-url")
    if args.export_batch:
        console.warn_unused(parser, args, "workers retries", "on a batch")
    if args.adapter:
        when = "on an adapter, but for the defaults of --sound and --frames"
        console.warn_unused(parser, args, "preset", when)
    if _cap_field(args) in args.extra_body:
        console.warn_unused(
            parser, args, "max_tokens", f"while --extra-body sets {_cap_field(args)}"
        )


def _check_extra_body(args: argparse.Namespace) -> None:
    """Refuse fields that would change what is asked, or that another option sets too."""
    fixed_fields = sorted(args.extra_body.keys() & {"messages", "n", "model"})
    if fixed_fields and not args.adapter:
        raise InputError(
            f"--extra-body cannot set {' or '.join(fixed_fields)}: the run record would be untrue, "
            "since it says that --model gave one answer to each question. Drop that field."
        )
    for name in SAMPLING:
        if name in args.extra_body and getattr(args, name) is not None:
            raise InputError(f"--{name} and --extra-body both set {name}. Drop one of them.")


def _check_what_is_asked(args: argparse.Namespace) -> None:
    """Refuse options for choosing and labelling the questions that do not go together."""
    is_later_protocol = args.protocol != FIRST_PROTOCOL
    if (args.cohort or is_later_protocol) and "cohort" not in TASKS[args.task].options:
        raise InputError("--cohort and --protocol are only for --task otc. Drop them.")
    has_other_cap = args.max_tokens not in (None, otc_later.TOKEN_CAP)
    if is_later_protocol and (args.conditions or has_other_cap):
        raise InputError(
            "the protocol sets the conditions and the token cap itself. Drop --conditions and "
            "--max-tokens."
        )
    if is_later_protocol and (args.output.suffix == ".jsonl" or args.output.is_file()):
        raise InputError(
            f"this protocol saves a file for each wording, and {args.output} is one file. Name a "
            "folder with --output."
        )
    if args.audio_only and args.conditions:
        raise InputError("--audio-only means --conditions av,audio_only. Drop one of the two.")
    if len(dict(args.tag)) < len(args.tag):
        raise InputError("two --tag options have the same key. Drop one of them.")


def _check_stream(args: argparse.Namespace) -> None:
    if args.stream and not TASKS[args.task].has_clips:
        raise InputError(
            f"{args.task} has pictures, and only clips can be streamed. Drop --stream."
        )
    if args.stream and args.export_batch:
        raise InputError(
            "a batch cannot stream, since each request needs the model's note on the chunk before "
            "it. Drop --stream, or ask a server with --base-url."
        )


# How a clip reaches the model


def route_of(args: argparse.Namespace) -> staging.Route:
    """Return how clips are sent, refusing a route on which the sound is known to get lost."""
    preset = PRESETS[args.preset]
    sound = _sound_route(args)
    # A streamed chunk goes as frames, unless its sound is to be a video's soundtrack.
    sends_frames = args.frames or (args.stream and sound != "in-video")
    route = staging.Route(
        video="frames" if sends_frames else preset.video,
        sound=sound,
        frames=args.frames or (streaming.FRAMES_PER_CHUNK if args.stream else preset.frames),
        frame_format=args.frame_format,
        longest_side=args.longest_side or 0,
        keeps_track=bool(preset.video_deaf_body) and sound != "none",
        chunk_seconds=args.stream or 0,
    )
    if TASKS[args.task].has_clips:
        _check_sound_route(args, route)
        if route.video != "frames" and (args.frame_format != "png" or args.longest_side):
            raise InputError(
                "--frame-format and --longest-side change frames, and this run sends the video "
                "file. Pass --frames N, or drop them."
            )
    return route


def _sound_route(args: argparse.Namespace) -> str:
    """Return the user's --sound, or else a resumed run's, or else the default, which may be ""."""
    resumed = journal.started_settings(args.output).get("preprocessing", {}).get("sound_route")
    if chosen := args.sound or resumed or PRESETS[args.preset].sound:
        return str(chosen)
    if args.frames or args.stream:
        return "separate"
    return "in-video" if args.adapter else ""


def _check_sound_route(args: argparse.Namespace, route: staging.Route) -> None:
    preset = PRESETS[args.preset]
    if not route.sound:
        raise InputError(
            "say how a clip's sound is to reach the model. Pass --sound in-video for the video's "
            "soundtrack, --sound separate for a WAV, or --sound none, or name a --preset."
        )
    if route.sound == "in-video" and (route.video == "frames" or not preset.hears_video):
        carrier = "frames have" if args.frames else f"a {args.preset} server passes on"
        raise InputError(
            f"{carrier} no soundtrack, so the model would be deaf. Pass --sound separate."
        )
    has_pictures = any(TASKS[args.task].conditions[name] == "video" for name in _conditions(args))
    takes_both = args.adapter or re.search(preset.mixing, args.model)
    if route.sound == "separate" and has_pictures and not takes_both:
        in_video = "pass --sound in-video without --frames, " if preset.hears_video else ""
        raise InputError(
            f"{args.model} on {args.preset} takes no sound beside pictures or a video. Either "
            f"{in_video}pass --conditions audio_only, or pass --sound none for a deaf baseline."
        )


# What each request holds


def _cap_field(args: argparse.Namespace) -> str:
    """Return the name under which the model is given its token cap."""
    return "max_tokens" if args.adapter else PRESETS[args.preset].token_cap


def _caps(args: argparse.Namespace) -> token_caps.Caps:
    """Return the run's token caps. It has none of its own if --extra-body sets the cap."""
    if _cap_field(args) in args.extra_body:
        return token_caps.Caps(None, (None,))
    started = journal.started_settings(args.output).get("decoding")
    if started is None:
        return token_caps.for_new_run(args.max_tokens)
    return token_caps.for_resumed_run(args.max_tokens, started.get(_cap_field(args)))


def _sampling(args: argparse.Namespace) -> Row:
    """Return the seed and the temperature, as far as the user has set them."""
    return {name: getattr(args, name) for name in SAMPLING if getattr(args, name) is not None}


def _server_fields(args: argparse.Namespace, cap: int | None) -> Row:
    """Return the fields of every request to a server, before --extra-body is added."""
    preset = PRESETS[args.preset]
    if args.seed is not None and "seed" not in preset.body:
        raise InputError(
            f"{args.preset} takes no seed. Drop --seed, and tell repeated runs apart with a --tag."
        )
    fields = {"model": args.model, "temperature": 0, preset.token_cap: cap}
    if not _takes_temperature(args):
        if args.temperature is not None and args.preset == "gemini":
            raise InputError(f"{args.model} ignores a temperature. Drop --temperature.")
        del fields["temperature"]
    return fields | preset.body | _sampling(args)


def _takes_temperature(args: argparse.Namespace) -> bool:
    """Return whether the model heeds a temperature. Some do so only while they do not reason."""
    pattern = PRESETS[args.preset].no_temperature
    reasons = args.extra_body.get("reasoning_effort") not in (None, "none")
    return not (pattern and re.search(pattern, f"{args.model} reasons" if reasons else args.model))


def _chat_requests(args: argparse.Namespace, plan: RunPlan) -> ChatRequests:
    preset = PRESETS[args.preset]
    if plan.route.sound != "in-video":  # Listening is not switched on, so it need not be off.
        preset = preset._replace(video_deaf_body={})
    fields = _server_fields(args, plan.caps.first)
    return ChatRequests(preset, fields, args.extra_body, plan.settings.get("system", ""))


def _chat_model(args: argparse.Namespace, plan: RunPlan) -> ChatModel:
    secrets = credentials.among(args.extra_body)
    server = Server(args.base_url, args.key_env, args.timeout, PRESETS[args.preset], secrets)
    return ChatModel(server, _chat_requests(args, plan), plan.served_as)


def _adapter(args: argparse.Namespace) -> Adapter:
    """Return the user's adapter with its options. It is loaded only once there is work for it."""
    adapter_options = _sampling(args) | args.extra_body
    if args.system is not None:
        adapter_options["system"] = _wording("system", args.system)["system"]
    needs_cap = bool(args.max_tokens) or "max_tokens" in args.extra_body
    return Adapter(
        args.adapter, args.model, adapter_options, needs_cap=needs_cap, streams=bool(args.stream)
    )


# What the run record says


def _settings(args: argparse.Namespace, suite: Suite, route: staging.Route, cap: int | None) -> Row:
    """Return what the run record says of this run. A resumed run must say the same."""
    via = f"adapter {args.adapter.name}" if args.adapter else f"chat completions ({args.preset})"
    has_clips = TASKS[args.task].has_clips
    settings = {
        "task": args.task,
        "model": args.model,
        "name": args.name or args.model,
        "dataset_hash": suite.asked_hash,
        "conditions": _recorded_conditions(args),
        "shard": "{}/{}".format(*args.shard),
        "via": via,
        "decoding": _recorded_decoding(args, cap),
        "preprocessing": route.recorded()
        if has_clips
        else {"image": "the rendered PNG, unchanged"},
        "revision": args.revision,
        "precision": args.precision,
    }
    if args.adapter and args.adapter.is_file():
        settings["adapter_sha256"] = sha256(args.adapter)
    if args.stream:
        settings["stream"] = streaming.recorded(route)
    settings |= _wordings(args)
    if args.cohort:
        settings["cohort"] = args.cohort
    if args.tag:
        settings["tags"] = dict(args.tag)
    return settings


def _conditions(args: argparse.Namespace) -> tuple[str, ...]:
    return TASKS[args.task].conditions_to_ask(args.conditions, every=args.audio_only)


def _recorded_conditions(args: argparse.Namespace) -> list[str]:
    """Return the asked conditions, or [] for all those of a task whose rows name no condition."""
    task = TASKS[args.task]
    asks_all = _conditions(args) == tuple(task.conditions)
    return [] if asks_all and not task.rows.modes else sorted(_conditions(args))


def _recorded_decoding(args: argparse.Namespace, cap: int | None) -> Row:
    """Return the fields of a request, or the options of an adapter, with any secret hidden."""
    extra: Row = credentials.masked(args.extra_body)
    if not args.adapter:
        return chat_format.merged(_server_fields(args, cap), extra)
    cap_option = {"max_tokens": cap} if cap else {}
    return cap_option | _sampling(args) | extra


def _wordings(args: argparse.Namespace) -> Row:
    """Return the run's own prompt and system prompt, as far as the user has given them."""
    wordings: Row = {}
    for option in ("prompt", "system"):
        if getattr(args, option) is not None:
            wordings |= _wording(option, getattr(args, option))
    if not TASKS[args.task].prompt and "{question}" not in wordings.get("prompt", "{question}"):
        raise InputError(
            f"each {args.task.upper()} item has its own question, which --prompt would leave out. "
            "Put {question} into --prompt where the question belongs."
        )
    return wordings


def _wording(option: str, given: str) -> Row:
    """Return the text that an option gives. If it names a file, return that file's name too."""
    is_file = os.path.isfile(given) or re.fullmatch(r"\S+\.(txt|md)", given)
    text = (read_text(Path(given)) if is_file else given).strip()
    if not text:
        raise InputError(f"--{option} is empty. Give its text, or a file that holds the text.")
    return {option: text, f"{option}_name": Path(given).stem} if is_file else {option: text}


# The runs of one command


def plan_of(args: argparse.Namespace, more_settings: Row) -> RunPlan:
    """Return the plan of one run, and show which dataset it asks."""
    task = TASKS[args.task]
    route = route_of(args)
    release = registry.find(args.release, task)
    suite = task.to_ask(release, Choices(field=args.field, cohort=args.cohort))
    caps = _caps(args)
    settings = _settings(args, suite, route, caps.first) | more_settings
    questions = _questions(args, suite, settings.get("prompt", "{question}"))
    console.note(f"dataset: {release.resolve()}")
    note_fields(suite.mapping)
    return RunPlan(
        task=task,
        suite=suite,
        questions=questions,
        limit=args.limit,
        route=route,
        caps=caps,
        settings=settings,
        output=args.output,
        served_as=args.served_as or "",
        skips_proofs=args.skip_media_check,
        retries=args.retries,
        workers=args.workers or (1 if args.adapter else 4),
    )


def _questions(args: argparse.Namespace, suite: Suite, template: str) -> list[requests.Request]:
    """Return the questions of this run's shard, worded by the run's own prompt."""
    task = TASKS[args.task]
    items = requests.chosen(suite, _conditions(args), args.cohort)
    number, shard_count = args.shard
    share = items[number - 1 :: shard_count]
    if not share:
        raise InputError(
            f"there are only {len(items)} questions, so shard {number} is empty. Use fewer shards."
        )
    images = None if task.has_clips else releases.named_images(args.images)
    return requests.of_items(task, suite, share, images, template)


def _runs(args: argparse.Namespace) -> list[tuple[argparse.Namespace, Row]]:
    """Return the options of each run to make, with more settings for its record.

    There is one run, or under OTC's later protocol one for each wording.
    """
    if args.protocol == FIRST_PROTOCOL:
        return [(args, {})]
    release = registry.find(args.release, TASKS[args.task])
    set_by_protocol = {
        "conditions": otc_later.CONDITIONS,
        "max_tokens": otc_later.TOKEN_CAP,
        "cohort": otc_later.cohort_of(release, args.cohort),
        "prompt": None,
    }
    runs = []
    for name, wording in otc_later.wordings(release, args.prompt).items():
        run_options = vars(args) | set_by_protocol | {"output": args.output / f"{name}.jsonl"}
        more_settings = {"protocol": args.protocol, "prompt": wording, "prompt_name": name}
        runs.append((argparse.Namespace(**run_options), more_settings))
    return runs


def main(argv: list[str]) -> int:
    statuses = []
    adapter = None  # All the runs share one, so that its model is loaded once.
    for args, more_settings in _runs(arguments(argv)):
        plan = plan_of(args, more_settings)
        if args.export_batch:
            statuses.append(batches.export(plan, _chat_requests(args, plan)))
        elif args.adapter:
            adapter = adapter or _adapter(args)
            statuses.append(filling.fill(plan, adapter))
        else:
            statuses.append(filling.fill(plan, _chat_model(args, plan)))
    return max(statuses)


if __name__ == "__main__":
    sys.exit(console.run(main))
