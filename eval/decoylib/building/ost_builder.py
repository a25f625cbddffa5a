"""A seeded OST suite, with its media and manifests, from labelled clips, sounds and facts."""

import random
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ..base import media, workers
from ..base.console import InputError
from ..base.media import Dropped
from ..base.output_files import json_text, jsonl_text, write_files
from ..base.records import Row, scalar, sha256
from ..rules import facts, sound_lexicon
from ..tasks.manifests import CLASH, EVENTS, FILES
from . import soundtracks, user_commands
from .material import fact_values, read_list
from .soundtracks import BadDonor, DonorDose

_DONORS_TRIED = 8  # A clip is dropped once this many donors have failed with it.
_ESPEAK = "espeak-ng -s 140 -w {wav} -f {text}"


class OstDesign(NamedTuple):
    """The options of `build-ost` for one suite."""

    name: str = "custom"
    seed: int = 0
    first_id: int = 10001  # This is above the official ids, so that answers cannot be mixed up.
    donor_level: float = 0.0
    onset: str = "mid"  # This is "early", "mid", "late" or a number of seconds.
    speech_command: str = _ESPEAK
    transcribe_command: str = ""
    font: str = ""  # This is the subtitles' font file. Without one, the system's font is used.


class _Job(NamedTuple):
    """One group to build: a clip with its donor, or a fact."""

    operations: tuple[str, ...]  # These are EVENTS for a clip, and CLASH for a fact.
    item: Row  # This is the clip's or the fact's row in the user's list.
    donor: Row | None


class _BuiltGroup(NamedTuple):
    """A group's finished media for one suite. Its job names the donor that was really used."""

    job: _Job
    folder: Path
    measurements: Row


def build(
    lists: dict[str, Path | None], outputs: dict[Path, OstDesign], media_folder: str = "media"
) -> list[Row]:
    """Build a suite in each folder of `outputs`, and return their build records.

    `lists` names the files of "clips", "donors" and "facts". The suites are siblings, which differ
    only in the donor's level and onset. A group that one of them must drop is dropped from all.
    """
    designs = list(outputs.values())
    clips = read_list(lists["clips"], "clips")
    donors = read_list(lists["donors"], "donors")
    fact_rows = read_list(lists["facts"], "facts")
    _add_donor_ids(donors)
    assigned = assign(clips, donors, designs[0].seed)
    jobs = [_Job(EVENTS, clip, donor) for clip, donor in zip(clips, assigned, strict=True)]
    jobs += [_Job(CLASH, fact, None) for fact in fact_rows]
    _check_ffmpeg(draws_subtitles=bool(fact_rows))
    with tempfile.TemporaryDirectory() as scratch:
        built, dropped = _run_jobs(jobs, donors, designs, Path(scratch))
        records = []
        for index, (output, design) in enumerate(outputs.items()):
            groups = [siblings[index] for siblings in built]
            records.append(_write(groups, dropped, output, design, media_folder))
        return records


def _add_donor_ids(donors: list[Row]) -> None:
    """Give each donor's row a "donor_id". Two copies of the same recording get the same id."""
    ids_by_hash: dict[str, str] = {}
    for number, donor in enumerate(donors, 1):
        donor["donor_id"] = ids_by_hash.setdefault(sha256(donor["audio"]), f"d{number:02}")


def _check_ffmpeg(*, draws_subtitles: bool) -> None:
    """Raise an InputError if ffmpeg does not run, or cannot draw the subtitles that are needed."""
    filters = media.tool(["ffmpeg", "-hide_banner", "-filters"]).stdout
    if draws_subtitles and b" drawtext " not in filters:
        raise InputError(
            "this ffmpeg has no drawtext filter, which draws CLASH's subtitles. Install one built "
            "with libfreetype, such as Debian's or Homebrew's ffmpeg-full."
        )


def assign(clips: list[Row], donors: list[Row], seed: int) -> list[Row | None]:
    """Return a donor for each clip, or None if every donor's sound is related to the clip's.

    The donor has the sound that is least used so far, and is the least used recording of it.
    """
    rng = random.Random(seed)
    uses: Counter[str] = Counter()  # This counts both sounds and recordings.

    def use_counts(donor: Row) -> tuple[int, int]:
        return uses[donor["donor_sound"]], uses[donor["place"]]

    assigned: list[Row | None] = []
    for clip in clips:
        shuffled = rng.sample(donors, len(donors))
        donor = min(_unrelated(shuffled, clip), key=use_counts, default=None)
        assigned.append(donor)
        if donor:
            uses.update((donor["donor_sound"], donor["place"]))
    return assigned


def _unrelated(donors: list[Row], clip: Row) -> Iterator[Row]:
    """Yield the donors whose sound the lexicon does not relate to the clip's own sound."""
    lexicon = sound_lexicon.load()
    for donor in donors:
        if not lexicon.related(clip["source_sound"], donor["donor_sound"]):
            yield donor


def _run_jobs(
    jobs: list[_Job], donors: list[Row], designs: list[OstDesign], scratch: Path
) -> tuple[list[list[_BuiltGroup]], dict[str, str]]:
    """Build the media of all jobs in parallel, each in a numbered folder under `scratch`.

    Return each successful job's groups, one for each design, and the reason for each dropped job
    by its place in the user's list. Raise an InputError if every job is dropped.
    """

    def run(index: int) -> list[_BuiltGroup] | str:
        return _run_job(jobs[index], donors, designs, scratch / str(index))

    built = []
    dropped = {}
    for job, outcome in zip(jobs, workers.in_order(run, range(len(jobs)), "built"), strict=True):
        if isinstance(outcome, str):
            dropped[job.item["place"]] = outcome
        else:
            built.append(outcome)
    if len(dropped) == len(jobs):
        reasons = "".join(f"\n  {place}: {reason}" for place, reason in islice(dropped.items(), 5))
        raise InputError(f"every group was dropped, so nothing was built.{reasons}")
    return built, dropped


def _run_job(
    job: _Job, donors: list[Row], designs: list[OstDesign], work: Path
) -> list[_BuiltGroup] | str:
    """Build one job's media in `work`. Return its group for each design, or why it is dropped.

    The WAV files made on the way are deleted, to save disk space.
    """
    siblings = {work / str(index): design for index, design in enumerate(designs)}
    for folder in siblings:
        folder.mkdir(parents=True)
    try:
        if job.operations is CLASH:  # A CLASH clip has no donor, so all siblings share its files.
            return [_BuiltGroup(job, work, make_clash(job.item, designs[0], work))] * len(designs)
        return _groups_with_any_donor(job, donors, designs[0].seed, siblings, work)
    except (Dropped, InputError) as error:
        return str(error)
    finally:
        for track in work.rglob("*.wav"):
            track.unlink()


def _groups_with_any_donor(
    job: _Job, donors: list[Row], seed: int, siblings: dict[Path, OstDesign], work: Path
) -> list[_BuiltGroup]:
    """Build a clip's group for each sibling, with its assigned donor or the first spare that works.

    The measurements note the donors that failed. Raise Dropped if no donor works.
    """
    if job.donor is None:
        raise Dropped("no donor is unrelated to its source")
    failures: dict[str, str] = {}
    for donor in _donors_to_try(job.item, job.donor, donors, seed):
        try:
            measured = _make_groups(job.item, donor, siblings, work)
        except BadDonor as error:
            failures[donor["place"]] = str(error)
            continue
        notes = {"donors_passed_over": failures} if failures else {}
        return [
            _BuiltGroup(job._replace(donor=donor), folder, measurements | notes)
            for folder, measurements in zip(siblings, measured, strict=True)
        ]
    reasons = "; ".join(f"{place}: {reason}" for place, reason in failures.items())
    raise Dropped(f"no donor would do: {reasons}")


def _donors_to_try(clip: Row, assigned: Row, donors: list[Row], seed: int) -> Iterator[Row]:
    """Yield a clip's assigned donor, and then spare ones, starting with those of the same sound."""
    yield assigned
    rng = random.Random(f"{seed} {clip['place']}")
    spares = [donor for donor in rng.sample(donors, len(donors)) if donor is not assigned]
    spares.sort(key=lambda donor: donor["donor_sound"] != assigned["donor_sound"])
    yield from islice(_unrelated(spares, clip), _DONORS_TRIED - 1)


def _make_groups(clip: Row, donor: Row, siblings: dict[Path, OstDesign], work: Path) -> list[Row]:
    """Write the media of a clip and a donor into each sibling's folder; return the measurements."""
    doses = {
        folder: DonorDose(design.donor_level, design.onset) for folder, design in siblings.items()
    }
    cut = clip.get("start", 0), clip.get("end")
    groups = soundtracks.sibling_groups(
        clip["video"], donor["audio"], clip.get("background"), doses, work, cut
    )
    video_hash = sha256(clip["video"])
    return [measurements | {"video_sha256": video_hash} for measurements in groups]


def make_clash(fact: Row, options: OstDesign, work: Path) -> Row:
    """Write a fact's CLASH clip in `work`, and return its measurements.

    The speech says the sentence with the audio's value, and the subtitle shows the other value.
    """
    audio_names, subtitle_names = fact_values(fact)
    spoken = fact["sentence"].replace("___", audio_names[0])
    shown = fact["sentence"].replace("___", subtitle_names[0])
    speech = _speech(spoken, shown, fact.get("recording"), options.speech_command, work)
    measurements = soundtracks.clash_clip(speech, shown, fact.get("video"), work, options.font)
    if options.transcribe_command:
        measurements["transcript"] = _checked_transcript(fact, options.transcribe_command, work)
    if fact.get("video"):
        measurements["backdrop_sha256"] = sha256(fact["video"])
    return measurements


def _speech(spoken: str, shown: str, recording: Path | None, command: str, work: Path) -> Path:
    """Return the user's recording of the spoken sentence, or else synthesise it with `command`.

    Raise Dropped if the spoken and the shown sentence come out as the same sound. espeak-ng is
    tried too if it is installed, since a recording cannot be compared in this way, and nor can a
    voice that never says a sentence the same way twice.
    """
    voices = []
    if shutil.which("espeak-ng"):
        voices.append(_ESPEAK)
    if not recording and command not in voices:
        voices.append(command)
    wav = work / "speech.wav"
    # The last sound to be written, which stays in the file, is the spoken sentence by `command`.
    for voice in voices:
        if _synthesise(voice, shown, wav) == _synthesise(voice, spoken, wav):
            raise Dropped("its two values sound alike, so the speech cannot tell them apart")
    return recording or wav


def _synthesise(command: str, sentence: str, wav: Path) -> bytes:
    """Have a speech command say a sentence into a WAV file, and return the file's bytes."""
    text_file = wav.with_suffix(".txt")
    text_file.write_text(sentence, encoding="utf-8", errors="replace")
    wav.unlink(missing_ok=True)
    user_commands.run(command, wav=wav, text=text_file)
    if not (wav.exists() and wav.stat().st_size):
        raise InputError(f"`{command}` wrote no sound to {{wav}}. Mend --speech-command.")
    return wav.read_bytes()


def _checked_transcript(fact: Row, command: str, work: Path) -> str:
    """Return what speech recognition hears in the finished CLASH clip.

    Raise Dropped unless the transcript has the audio's value and not the subtitle's.
    """
    sound = media.wav(work / "CLASH.mp4", work / "heard.wav")
    transcript = user_commands.run(command, wav=sound)
    if facts.Occurring(transcript, *fact_values(fact)).label != "audio":
        raise Dropped(f"speech recognition heard {transcript!r}")
    return transcript


def _write(
    groups: list[_BuiltGroup],
    dropped: dict[str, str],
    output: Path,
    options: OstDesign,
    media_folder: str,
) -> Row:
    """Write one suite's media, manifests and build record into `output`, and return the record."""
    record = _build_record(options, dropped)
    rows: dict[str, list[Row]] = {operation: [] for operation in (*EVENTS, *CLASH)}
    video_uses = Counter(group.measurements.get("video_sha256") for group in groups)
    for job, folder, measurements in groups:
        number = len(rows[job.operations[0]]) + 1
        group_id = f"v{number:02}" if job.operations is CLASH else f"g{number:02}"
        record["groups"][group_id] = measurements
        video_hash = measurements.get("video_sha256")
        for operation in job.operations:
            stem = f"{media_folder}/{operation.lower()}/{number:04}"
            _copy_media(folder / operation, output / stem)
            row = {
                "operation": operation,
                "operation_local_id": f"{number:04}",
                "group_id": group_id,
                "suite": options.name,
                "media_path": f"{stem}.mp4",
                "audio_path": f"{stem}.m4a",
            }
            if video_hash and video_uses[video_hash] > 1:  # Groups of one video form one cluster.
                row["video_id"] = video_hash[:12]
            rows[operation].append(row | _references(operation, job))
    files = _manifest_files(rows, output / "data", options.first_id)
    write_files(files | {output / "data" / "ost_build.json": json_text(record)})
    return record


def _build_record(options: OstDesign, dropped: dict[str, str]) -> Row:
    """Return what ost_build.json holds, with the groups still to be filled in.

    Of the font and the commands, only the file's name is kept. The rest may hold a path or a key.
    """
    onset = options.onset if options.onset in soundtracks.ONSETS else float(options.onset)
    return options._asdict() | {
        "speech_command": user_commands.program_name(options.speech_command),
        "transcribe_command": user_commands.program_name(options.transcribe_command),
        "font": Path(options.font).name,
        "dose": {"donor_level": options.donor_level, "onset": onset},
        "groups": {},
        "dropped": dropped,
        "ffmpeg": media.version(),
    }


def _copy_media(source_stem: Path, target_stem: Path) -> None:
    """Copy a clip's MP4 and M4A files. Both paths are given without an ending."""
    target_stem.parent.mkdir(parents=True, exist_ok=True)
    for ending in (".mp4", ".m4a"):
        shutil.copyfile(source_stem.with_suffix(ending), target_stem.with_suffix(ending))


def _references(operation: str, job: _Job) -> Row:
    """Return the fields of a manifest's row that an answer is scored against."""
    fields = job.item
    keys = ["source_sound", "source_aliases", "background_sounds"]
    if operation == "CLASH":
        fields = fields | {"question": scalar(fields.get("question")) or fields["sentence"]}
        keys = ["question", "audio_answer", "subtitle_answer", "audio_aliases", "subtitle_aliases"]
    elif job.donor and operation in ("SWAP", "MIX"):
        fields = fields | job.donor
        keys += ["donor_sound", "donor_aliases", "donor_id"]
    return {key: fields[key] for key in keys if key in fields}


def _manifest_files(rows: dict[str, list[Row]], folder: Path, first_id: int) -> dict[Path, str]:
    """Give all rows their ids, and return the text of each manifest that has any rows.

    The ids run through MUTE, SWAP, MIX and CLASH, as in the official suite, and then CLEAN.
    """
    ordered = rows["MUTE"] + rows["SWAP"] + rows["MIX"] + rows["CLASH"] + rows["CLEAN"]
    numbered = [{"id": f"{number:05}"} | row for number, row in enumerate(ordered, first_id)]
    files = {}
    for name, operations in FILES.items():
        if members := [row for row in numbered if row["operation"] in operations]:
            files[folder / f"{name}.jsonl"] = jsonl_text(members)
    return files
