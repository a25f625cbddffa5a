"""Build OST suites for the toy models of toy_models.py, from clips that are made up here.

The clips show the starter's emoji and play its sound-font presets, but none is a starter clip.
The scenes and the background noise have other seeds, the tunes are random, and no effect has the
starter's pitch.
"""

import random
import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "eval"))

from build_starter import FONT, SOUND_FONTS  # noqa: E402
from decoylib.base import media  # noqa: E402
from decoylib.base.output_files import jsonl_text  # noqa: E402
from decoylib.base.records import sha256  # noqa: E402
from decoylib.building import starter_clips  # noqa: E402

MIDDLE_C = 60  # The starter plays every effect on this note.
NOTES_IN_A_TUNE = 12


def build(output, shifts, first_seed):
    """Build a suite with a clip of each source, and a recording of each donor, for each shift.

    A shift is the number of semitones by which an effect differs from the starter's. The scenes'
    seeds count up from `first_seed`, and the starter's are below 100.
    """
    rng = random.Random(first_seed)
    with tempfile.TemporaryDirectory() as temporary:
        material = Path(temporary)
        sources = enumerate(product(starter_clips.SOURCES, shifts), first_seed)
        clips = [write_clip(label, shift, seed, rng, material) for seed, (label, shift) in sources]
        recordings = product(starter_clips.DONORS, sorted(set(shifts)))
        donors = [write_donor(label, shift, rng, material) for label, shift in recordings]
        (material / "clips.jsonl").write_text(jsonl_text(clips))
        (material / "donors.jsonl").write_text(jsonl_text(donors))
        lists = ["--clips", material / "clips.jsonl", "--donors", material / "donors.jsonl"]
        command = [sys.executable, ROOT / "benchmark.py", "build-ost", *lists, "--output", output]
        subprocess.run(command, check=True)
    assert not hashes(output / "media") & hashes(ROOT / "data/media"), "a file is the starter's"


def hashes(folder):
    return {sha256(path) for path in folder.rglob("*") if path.is_file()}


def write_clip(label, shift, seed, rng, folder):
    """Write a video of a source with its sound, and return its row for the list of clips."""
    source = starter_clips.SOURCES[label]
    sound = folder / f"clip{seed}.wav"
    video = folder / f"clip{seed}.mov"
    if source.middle_note is None:
        write_effect(label, source.voice, shift, rng, sound)
    else:
        tune = [source.middle_note + rng.randint(-6, 8) for _ in range(NOTES_IN_A_TUNE)]
        note_seconds = starter_clips.SECONDS / len(tune)
        starter_clips._synthesise(SOUND_FONTS, source.voice, tune, note_seconds, sound)
    starter_clips._film(FONT, source.emoji, source.setting, seed, sound, video)
    # Without a background of its own, a MUTE clip would have the very noise of the starter's.
    noise = folder / f"noise{seed}.wav"
    pink = f"anoisesrc=color=pink:seed={seed}:amplitude=0.1:duration={starter_clips.SECONDS}"
    media.ffmpeg(f"-f lavfi -i {pink}", noise)
    return {"video": video.name, "source_sound": label, "background": noise.name}


def write_donor(label, shift, rng, folder):
    """Write a donor's recording, and return its row for the list of donors."""
    sound = folder / f"{label}{shift:+}.wav"
    write_effect(label, starter_clips.DONORS[label], shift, rng, sound)
    return {"audio": sound.name, "donor_sound": label}


def write_effect(label, voice, shift, rng, path):
    """Write a sound effect. A long one is held, and a short one is repeated at a random pace."""
    note_seconds = starter_clips.SECONDS
    if label in starter_clips.REPEAT_SECONDS:
        note_seconds = starter_clips.REPEAT_SECONDS[label] * rng.uniform(0.8, 1.2)
    notes = [MIDDLE_C + shift] * round(starter_clips.SECONDS / note_seconds)
    starter_clips._synthesise(SOUND_FONTS, voice, notes, note_seconds, path)
