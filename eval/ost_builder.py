"""A seeded OST suite, with its media and manifests, from labelled clips, sounds and facts."""

import random
import re
import shutil
import tempfile
from collections import Counter
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

import facts
import media
import sound_lexicon
import soundtracks
import workers
from console import Faults, InputError, Progress
from forms import CLASH, EVENTS, Form
from manifest_keys import names
from manifests import FILES
from output_files import json_text, jsonl_text, write_files
from records import Row, inside, read_records, scalar
from soundtracks import Dropped

LISTS = {  # the keys that each list needs, and those that name files
    "clips": (("video", "source_sound"), ("video", "background")),
    "donors": (("audio", "donor_sound"), ("audio",)),
    "facts": (("sentence", "audio_answer", "subtitle_answer"), ("video", "recording")),
}


class Options(NamedTuple):
    name: str = "custom"
    seed: int = 0
    first_id: int = 10001  # clear of the official ids, so that answers cannot be mixed up
    donor_level: float = 0.0
    onset: str = "mid"  # or early, late, or a number of seconds
    speech_command: str = "espeak-ng -s 140 -w {wav} -f {text}"
    transcribe_command: str = ""


class _Job(NamedTuple):
    form: Form
    item: Row  # a clip or a fact
    donor: Row | None


def read_list(path: Path | None, kind: str) -> list[Row]:
    """Return a list's rows, with its files as paths and each row's "place" for messages."""
    if path is None:
        return []
    faults, rows, (needed, files) = Faults(path), [], LISTS[kind]
    for line, row in read_records(path):
        row |= {key: scalar(row.get(key)) for key in needed} | {
            "place": f"{path.name}, line {line}"
        }
        if missing := [key for key in needed if not row[key]]:
            faults.add(line, f"{', '.join(missing)} missing or blank.")
            continue
        for key in filter(row.get, files):
            row[key] = inside(path.parent, row[key], f"{path}, line {line}")
            if not row[key].is_file():
                faults.add(line, f"{row[key]} does not exist.")
        if kind == "facts":
            row["sentence"] = re.sub("_{2,}", "___", row["sentence"])  # a blank of any length
        if kind == "facts" and row["sentence"].count("___") != 1:
            faults.add(line, "the sentence needs one ___ where the fact goes.")
        elif kind == "facts" and (fault := facts.inseparable(*values(row))):
            faults.add(line, f"{fault}.")
        rows.append(row)
    faults.check(f"Each row needs {', '.join(needed)}; paths are relative to the list.")
    return rows


def values(fact: Row) -> list[tuple[str, ...]]:
    return [(fact[f"{r}_answer"], *names(fact.get(f"{r}_aliases"))) for r in ("audio", "subtitle")]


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
    clip: Row, donor: Row | None, siblings: dict[Path, Options], work: Path
) -> list[Row]:
    if donor is None:
        raise Dropped("no donor is unrelated to its source")
    doses = {folder: (own.donor_level, own.onset) for folder, own in siblings.items()}
    return soundtracks.sibling_groups(
        clip["video"], donor["audio"], clip.get("background"), doses, work
    )


def make_clash(fact: Row, options: Options, work: Path) -> Row:
    spoken, shown = (fact["sentence"].replace("___", value[0]) for value in values(fact))
    speech = fact.get("recording") or work / "speech.wav"
    if not fact.get("recording"):
        (work / "speech.txt").write_text(spoken, encoding="utf-8", errors="replace")
        soundtracks.user_command(options.speech_command, wav=speech, text=work / "speech.txt")
    measured = soundtracks.clash_clip(speech, shown, fact.get("video"), work)
    if options.transcribe_command:
        heard = media.wav(work / "CLASH.mp4", work / "heard.wav")
        measured["transcript"] = text = soundtracks.user_command(
            options.transcribe_command, wav=heard
        )
        if facts.judge(text, *values(fact)).label != "audio":
            raise Dropped(f"speech recognition heard {text!r}")
    return measured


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
    lists: dict[str, Path | None], output: Path, options: Options, media_folder: str = "media"
) -> Row:
    """Write a suite's media and manifests into `output`; return the build record."""
    return build_siblings(lists, {output: options}, media_folder)[0]


def build_siblings(
    lists: dict[str, Path | None], outputs: dict[Path, Options], media_folder: str = "media"
) -> list[Row]:
    """Write a suite for each of some options that differ in their dose; return the build records.

    All have the same cases: a group that one must drop is dropped from all.
    """
    options = next(iter(outputs.values()))
    clips, donors, fact_rows = (read_list(lists[kind], kind) for kind in LISTS)
    for number, donor in enumerate(donors, 1):
        donor["donor_id"] = f"d{number:02}"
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
            (form, item, donor), work = jobs[index], Path(scratch, str(index))
            siblings = {work / str(at): own for at, own in enumerate(outputs.values())}
            for folder in siblings:
                folder.mkdir(parents=True)
            try:
                if form is CLASH:
                    return [(work, make_clash(item, options, work))] * len(outputs)
                return list(zip(siblings, _make_groups(item, donor, siblings, work), strict=True))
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
    options: Options,
    media_folder: str,
) -> Row:
    """Write one suite from each job's folder of media and measurements; return its build record."""
    onset = options.onset if options.onset in soundtracks.ONSETS else float(options.onset)
    record: Row = options._asdict() | {"dose": {"donor_level": options.donor_level, "onset": onset}}
    record |= {"groups": {}, "dropped": dropped}
    for key in ("speech_command", "transcribe_command"):  # a command may hold a path or a key
        record[key] = PureWindowsPath((soundtracks.command_words(record[key]) or [""])[0]).name
    rows: dict[str, list[Row]] = {op: [] for op in (*EVENTS.operations, *CLASH.operations)}
    for (form, item, donor), folder, measured in made:
        number = len(rows[form.operations[0]]) + 1
        group = f"{'v' if form is CLASH else 'g'}{number:02}"
        record["groups"][group] = measured
        for operation in form.operations:
            stem = f"{media_folder}/{operation.lower()}/{number:04}"
            (output / stem).parent.mkdir(parents=True, exist_ok=True)
            for ending in (".mp4", ".m4a"):
                shutil.copyfile(folder / (operation + ending), output / (stem + ending))
            row = {"operation": operation, "operation_local_id": f"{number:04}", "group_id": group}
            row |= {"suite": options.name, "media_path": f"{stem}.mp4", "audio_path": f"{stem}.m4a"}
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


# Kept for programs written against earlier releases.


def make_group(clip: Row, donor: Row | None, options: Options, work: Path) -> Row:
    return _make_groups(clip, donor, {work: options}, work)[0]
