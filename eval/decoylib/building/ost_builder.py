"""A seeded OST suite, with its media and manifests, from labelled clips, sounds and facts."""

import random
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from ..base import media, workers
from ..base.console import InputError, Progress
from ..base.media import Dropped
from ..base.output_files import json_text, jsonl_text, write_files
from ..base.records import Row, scalar, sha256
from ..rules import facts, sound_lexicon
from ..tasks.manifests import CLASH, EVENTS, FILES
from . import soundtracks
from .material import LISTS, read_list, values
from .soundtracks import BadDonor

_TRIES = 8  # donors, for one clip


class OstDesign(NamedTuple):
    name: str = "custom"
    seed: int = 0
    first_id: int = 10001  # clear of the official ids, so that answers cannot be mixed up
    donor_level: float = 0.0
    onset: str = "mid"  # or early, late, or a number of seconds
    speech_command: str = "espeak-ng -s 140 -w {wav} -f {text}"
    transcribe_command: str = ""
    font: str = ""  # a file, in place of the system's


class _Job(NamedTuple):
    operations: tuple[str, ...]
    item: Row  # a clip or a fact
    donor: Row | None


def assign(clips: list[Row], donors: list[Row], seed: int) -> list[Row | None]:
    """Return each clip's donor: the least used of those unrelated to its source, if any is."""
    lexicon, rng, uses = sound_lexicon.load(), random.Random(seed), Counter[str]()
    chosen: list[Row | None] = []
    for clip in clips:
        shuffled = rng.sample(donors, len(donors))
        unrelated = [
            d for d in shuffled if not lexicon.related(clip["source_sound"], d["donor_sound"])
        ]
        chosen.append(
            donor := min(
                unrelated, key=lambda d: (uses[d["donor_sound"]], uses[d["place"]]), default=None
            )
        )
        uses.update((donor["donor_sound"], donor["place"]) if donor else ())
    return chosen


def _make_groups(
    clip: Row, donor: Row | None, siblings: dict[Path, OstDesign], work: Path
) -> list[Row]:
    if donor is None:
        raise Dropped("no donor is unrelated to its source")
    doses = {folder: (own.donor_level, own.onset) for folder, own in siblings.items()}
    cut = clip.get("start", 0), clip.get("end")
    groups = soundtracks.sibling_groups(
        clip["video"], donor["audio"], clip.get("background"), doses, work, cut
    )
    return [group | {"video_sha256": sha256(clip["video"])} for group in groups]


def _spares(clip: Row, first: Row | None, donors: list[Row], seed: int) -> Iterator[Row | None]:
    """Yield a clip's donor, and then others to try: those of the same sound come first."""
    yield first
    lexicon, rng = sound_lexicon.load(), random.Random(f"{seed} {clip['place']}")
    others = [donor for donor in rng.sample(donors, len(donors)) if donor is not first]
    others.sort(key=lambda donor: not first or donor["donor_sound"] != first["donor_sound"])
    unrelated = (d for d in others if not lexicon.related(clip["source_sound"], d["donor_sound"]))
    yield from islice(unrelated, _TRIES - 1)


def make_clash(fact: Row, options: OstDesign, work: Path) -> Row:
    spoken, shown = (fact["sentence"].replace("___", value[0]) for value in values(fact))
    speech = fact.get("recording") or work / "speech.wav"

    def said(command: str, sentence: str) -> bytes:
        (work / "speech.txt").write_text(sentence, encoding="utf-8", errors="replace")
        (wav := work / "speech.wav").unlink(missing_ok=True)
        soundtracks.user_command(command, wav=wav, text=work / "speech.txt")
        if not (wav.exists() and wav.stat().st_size):
            raise InputError(f"`{command}` wrote no sound to {{wav}}. Mend --speech-command.")
        return wav.read_bytes()

    # espeak-ng also speaks for a recording, and for a voice that never says a thing twice alike.
    voices = [OstDesign().speech_command] * bool(shutil.which("espeak-ng"))
    voices += [] if fact.get("recording") else [options.speech_command]
    if any(said(voice, shown) == said(voice, spoken) for voice in dict.fromkeys(voices)):
        raise Dropped("its two values sound alike, so the speech cannot tell them apart")
    measured = soundtracks.clash_clip(speech, shown, fact.get("video"), work, options.font)
    if options.transcribe_command:
        heard = media.wav(work / "CLASH.mp4", work / "heard.wav")
        measured["transcript"] = text = soundtracks.user_command(
            options.transcribe_command, wav=heard
        )
        if facts.Occurring(text, *values(fact)).label != "audio":
            raise Dropped(f"speech recognition heard {text!r}")
    return measured | ({"backdrop_sha256": sha256(fact["video"])} if fact.get("video") else {})


def references(operation: str, item: Row, donor: Row | None) -> Row:
    """Return the reference fields of a manifest row."""
    keys = ["source_sound", "source_aliases", "background_sounds"]
    if operation == "CLASH":
        item = item | {"question": scalar(item.get("question")) or item["sentence"]}
        keys = ["question", "audio_answer", "subtitle_answer", "audio_aliases", "subtitle_aliases"]
    elif donor and operation in ("SWAP", "MIX"):
        item = item | donor
        keys += ["donor_sound", "donor_aliases", "donor_id"]
    return {key: item[key] for key in keys if key in item}


def build(
    lists: dict[str, Path | None], outputs: dict[Path, OstDesign], media_folder: str = "media"
) -> list[Row]:
    """Write a suite for each of some options that differ in their dose; return the build records.

    All have the same cases: a group that one must drop is dropped from all.
    """
    options = next(iter(outputs.values()))
    clips, donors, fact_rows = (read_list(lists[kind], kind) for kind in LISTS)
    recordings: dict[str, str] = {}  # two copies of a file are one donor
    for number, donor in enumerate(donors, 1):
        donor["donor_id"] = recordings.setdefault(sha256(donor["audio"]), f"d{number:02}")
    chosen = assign(clips, donors, options.seed)
    jobs = [_Job(EVENTS, *pair) for pair in zip(clips, chosen, strict=True)]
    jobs += [_Job(CLASH, fact, None) for fact in fact_rows]
    filters = media.tool(["ffmpeg", "-hide_banner", "-filters"]).stdout
    if fact_rows and b" drawtext " not in filters:
        raise InputError(
            "this ffmpeg has no drawtext filter, which draws CLASH's subtitles. Install one built "
            "with libfreetype, such as Debian's or Homebrew's ffmpeg-full."
        )
    with tempfile.TemporaryDirectory() as scratch:

        def make(index: int) -> list[tuple[Path, Row]] | str:
            """Return each sibling's folder of media and measurements, or why there are none."""
            (operations, item, donor), work = jobs[index], Path(scratch, str(index))
            siblings = {work / str(at): own for at, own in enumerate(outputs.values())}
            for folder in siblings:
                folder.mkdir(parents=True)
            try:
                if operations is CLASH:
                    return [(work, make_clash(item, options, work))] * len(outputs)
                passed = {}
                for spare in _spares(item, donor, donors, options.seed):
                    try:
                        groups = _make_groups(item, spare, siblings, work)
                    except BadDonor as error:
                        passed[spare and spare["place"]] = str(error)
                    else:
                        jobs[index] = _Job(operations, item, spare)
                        notes = {"donors_passed_over": passed} if passed else {}
                        return [
                            (own, group | notes)
                            for own, group in zip(siblings, groups, strict=True)
                        ]
                return "no donor would do: " + "; ".join(f"{p}: {why}" for p, why in passed.items())
            except (Dropped, InputError) as error:
                return str(error)
            finally:
                for track in work.rglob("*.wav"):
                    track.unlink()

        progress, results = Progress("built", len(jobs)), {}
        for index, result in workers.each(make, range(len(jobs)), workers.cores()):
            results[index] = result
            progress.step()
        done = [(job, results[index]) for index, job in enumerate(jobs)]
        dropped = {job.item["place"]: why for job, why in done if isinstance(why, str)}
        if len(dropped) == len(jobs):
            reasons = "".join(f"\n  {place}: {why}" for place, why in list(dropped.items())[:5])
            raise InputError(f"every group was dropped, so nothing was built.{reasons}")
        records = []
        for at, (output, own) in enumerate(outputs.items()):
            made = [(job, *result[at]) for job, result in done if not isinstance(result, str)]
            records.append(_write(made, dropped, output, own, media_folder))
        return records


def _write(
    made: list[tuple[_Job, Path, Row]],
    dropped: Row,
    output: Path,
    options: OstDesign,
    media_folder: str,
) -> Row:
    """Write one suite from each job's folder of media and measurements; return its build record."""
    onset = options.onset if options.onset in soundtracks.ONSETS else float(options.onset)
    record: Row = options._asdict() | {"dose": {"donor_level": options.donor_level, "onset": onset}}
    record |= {"groups": {}, "dropped": dropped, "ffmpeg": media.version()}
    record["font"] = Path(options.font).name
    for key in ("speech_command", "transcribe_command"):  # a command may hold a path or a key
        record[key] = PureWindowsPath((soundtracks.command_words(record[key]) or [""])[0]).name
    rows: dict[str, list[Row]] = {op: [] for op in (*EVENTS, *CLASH)}
    videos = Counter(measured.get("video_sha256") for *_, measured in made)
    for (operations, item, donor), folder, measured in made:
        number = len(rows[operations[0]]) + 1
        group = f"{'v' if operations is CLASH else 'g'}{number:02}"
        record["groups"][group] = measured
        for operation in operations:
            stem = f"{media_folder}/{operation.lower()}/{number:04}"
            (output / stem).parent.mkdir(parents=True, exist_ok=True)
            for ending in (".mp4", ".m4a"):
                shutil.copyfile(folder / (operation + ending), output / (stem + ending))
            row = {"operation": operation, "operation_local_id": f"{number:04}", "group_id": group}
            row |= {"suite": options.name, "media_path": f"{stem}.mp4", "audio_path": f"{stem}.m4a"}
            if (video := measured.get("video_sha256")) and videos[video] > 1:
                row["video_id"] = video[:12]
            rows[operation].append(row | references(operation, item, donor))
    files = manifest_files(rows, output / "data", options.first_id)
    write_files(files | {output / "data" / "ost_build.json": json_text(record)})
    return record


def manifest_files(rows: dict[str, list[Row]], folder: Path, first_id: int) -> dict[Path, str]:
    """Return the manifests. Ids run through MUTE, SWAP, MIX and CLASH as officially, then CLEAN."""
    ordered = (
        row for operation in ("MUTE", "SWAP", "MIX", "CLASH", "CLEAN") for row in rows[operation]
    )
    numbered = [{"id": f"{number:05}"} | row for number, row in enumerate(ordered, first_id)]
    texts = {
        name: jsonl_text(r for r in numbered if r["operation"] in ops)
        for name, ops in FILES.items()
    }
    return {folder / f"{name}.jsonl": text for name, text in texts.items() if text}
