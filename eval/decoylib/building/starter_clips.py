"""The starter suite's raw OST material: drawn clips with synthesised sounds, donors, and facts."""

import struct
from itertools import product
from pathlib import Path
from typing import NamedTuple

from ..base import media
from ..base.output_files import jsonl_text
from ..base.records import Row
from . import starter_pictures

SECONDS = 5
_MIDDLE_C = 60


class _Voice(NamedTuple):
    """An instrument or a sound effect of General MIDI or its extension GS."""

    bank: int
    program: int


class _Source(NamedTuple):
    """What a starter clip shows, and what it sounds like."""

    emoji: str
    setting: str
    voice: _Voice
    middle_note: int | None = None  # An instrument's tunes lie around it. An effect has no tune.


SOURCES = {
    "guitar": _Source("🎸", "room", _Voice(0, 27), 57),
    "violin": _Source("🎻", "room", _Voice(0, 40), 72),
    "trumpet": _Source("🎺", "room", _Voice(0, 56), 67),
    "saxophone": _Source("🎷", "room", _Voice(0, 65), 62),
    "piano": _Source("🎹", "room", _Voice(0, 0), 64),
    "accordion": _Source("🪗", "room", _Voice(0, 21), 64),
    "banjo": _Source("🪕", "room", _Voice(0, 105), 62),
    "helicopter": _Source("🚁", "field", _Voice(0, 125)),
    "train": _Source("🚂", "road", _Voice(6, 125)),
    "airplane": _Source("✈", "field", _Voice(7, 125)),
    "dog barking": _Source("🐕", "field", _Voice(1, 123)),
    "bird chirping": _Source("🐦", "field", _Voice(0, 123)),
}
DONORS = {
    "telephone ringing": _Voice(0, 124),
    "clapping": _Voice(0, 126),
    "laughing": _Voice(1, 126),
    "door creaking": _Voice(2, 124),
    "rain": _Voice(1, 122),
    "thunder": _Voice(2, 122),
    "sea waves": _Voice(0, 122),
    "footsteps": _Voice(5, 126),
}
# These short effects are played again after so many seconds. Any other effect is held throughout.
REPEAT_SECONDS = {
    "dog barking": 0.75,
    "bird chirping": 1.5,
    "laughing": 1.5,
    "door creaking": 1.5,
    "footsteps": 0.5,
}
# Each tune is given in semitones from an instrument's middle note.
TUNES = ((0, 2, 4, 7, 4, 2, 0, -5, 0, 4, 2, 0), (7, 5, 4, 2, 0, 2, 4, 4, 2, -1, -5, 0))
# Each fact is a sentence, the value that is spoken, the value in the subtitle, and an emoji.
FACTS = (
    ("Attendance grew by ___ this year.", "37 percent", "73 percent", "📈"),
    ("The farmer keeps ___ goats.", "twelve", "twenty", "🐐"),
    ("The parcel weighs ___.", "2.5 kilograms", "4.5 kilograms", "📦"),
    ("A ticket costs ___.", "18 dollars", "25 dollars", "🎫"),
    ("The new school cost ___.", "3 million dollars", "8 million dollars", "🏫"),
    ("The castle was restored in ___.", "1984", "1948", "🏰"),
    ("The election is on ___.", "June 5th", "July 5th", "🗳"),
    ("The ferry departs at ___.", "half past seven", "half past nine", "⛴"),
    ("The bakery closes at ___.", "6 pm", "4 pm", "🥖"),
    ("Our team finished in ___ place.", "second", "seventh", "🏆"),
    ("About ___ of the forest is pine.", "three quarters", "one quarter", "🌲"),
    ("The temperature outside is ___.", "minus 20 degrees", "20 degrees", "🌡"),
    ("The trail is ___ long.", "11 miles", "11 kilometres", "🥾"),
    ("The repair will take ___.", "three weeks", "three days", "🔧"),
    ("The choir has ___ members.", "140", "410", "🎼"),
    ("The market is open on ___.", "Saturday", "Tuesday", "🧺"),
    ("The harvest begins in ___.", "September", "November", "🚜"),
    ("The conference moves to ___.", "Chicago", "Boston", "🏙"),
    ("My neighbour was born in ___.", "New Mexico", "Mexico", "🏠"),
    ("The prize went to ___.", "Maria", "Daniel", "🏅"),
    ("The new uniforms are ___.", "yellow", "purple", "🧵"),
    ("The jam is made from ___.", "strawberries", "apricots", "🥄"),
    ("The wind is coming from the ___.", "north", "south", "🧭"),
    ("Over the summer, prices ___.", "increased", "dropped", "🛒"),
)


def write_lists(font: Path, sound_fonts: list[Path], folder: Path) -> dict[str, Path | None]:
    """Write the clips, donors and facts into a folder, with the lists that `build-ost` reads.

    Return the path of each list by its kind.
    """
    rows_by_kind = {
        "clips": _write_clips(font, sound_fonts, folder),
        "donors": _write_donors(sound_fonts, folder),
        "facts": _write_facts(font, folder),
    }
    for kind, rows in rows_by_kind.items():
        (folder / f"{kind}.jsonl").write_text(jsonl_text(rows), encoding="utf-8")
    return {kind: folder / f"{kind}.jsonl" for kind in rows_by_kind}


def _write_clips(font: Path, sound_fonts: list[Path], folder: Path) -> list[Row]:
    """Write a clip with sound for each source and each tune, and return the rows of their list."""
    rows = []
    for number, (label, semitones) in enumerate(product(SOURCES, TUNES)):
        source = SOURCES[label]
        sound = folder / f"s{number}.wav"
        video = folder / f"s{number}.mov"
        if source.middle_note is None:
            _write_effect(sound_fonts, label, source.voice, sound)
        else:
            notes = [source.middle_note + semitone for semitone in semitones]
            _synthesise(sound_fonts, source.voice, notes, SECONDS / len(notes), sound)
        _film(font, source.emoji, source.setting, number, sound, video)
        rows.append({"video": video.name, "source_sound": label})
    return rows


def _write_donors(sound_fonts: list[Path], folder: Path) -> list[Row]:
    """Write each donor's sound, and return the rows of their list."""
    rows = []
    for number, (label, voice) in enumerate(DONORS.items()):
        sound = folder / f"d{number}.wav"
        _write_effect(sound_fonts, label, voice, sound)
        rows.append({"audio": sound.name, "donor_sound": label})
    return rows


def _write_facts(font: Path, folder: Path) -> list[Row]:
    """Write a silent backdrop for each fact, and return the rows of their list."""
    rows = []
    for number, (sentence, spoken, shown, emoji) in enumerate(FACTS):
        video = folder / f"f{number}.mov"
        _film(font, emoji, "field", 2 * number, None, video)  # An even seed is not mirrored.
        rows.append(
            {
                "sentence": sentence,
                "audio_answer": spoken,
                "subtitle_answer": shown,
                "video": video.name,
                "question": f"Fill in the blank from the clip: {sentence}",
            }
        )
    return rows


def _write_effect(sound_fonts: list[Path], label: str, voice: _Voice, path: Path) -> None:
    """Write a sound effect as WAV. It is held or repeated for the length of a clip."""
    note_seconds = REPEAT_SECONDS.get(label, SECONDS)
    notes = [_MIDDLE_C] * round(SECONDS / note_seconds)
    _synthesise(sound_fonts, voice, notes, note_seconds, path)


def _synthesise(
    sound_fonts: list[Path], voice: _Voice, notes: list[int], note_seconds: float, path: Path
) -> None:
    """Have fluidsynth play the notes in turn into a WAV file, without reverb or chorus."""
    score = path.with_suffix(".mid")
    score.write_bytes(_midi(voice, notes, note_seconds))
    files = [str(file) for file in (path, *sound_fonts, score)]
    media.tool("fluidsynth -ni -g 1 -R 0 -C 0 -F".split() + files)


def _midi(voice: _Voice, notes: list[int], note_seconds: float) -> bytes:
    """Return a MIDI file that plays the notes one after another, each for `note_seconds`."""
    ticks = round(note_seconds * 192)  # There are 96 ticks in a beat, and two beats in a second.
    # Each event starts with the ticks since the last event. A long wait takes two bytes of 7 bits.
    select_bank = [0, 0xB0, 0, voice.bank]
    select_program = [0, 0xC0, voice.program]
    events = select_bank + select_program
    for note in notes:
        note_on = [0, 0x90, note, 110]
        note_off = [0x80 | (ticks >> 7), ticks & 127, 0x80, note, 0]
        events += note_on + note_off
    end_of_track = [0, 0xFF, 0x2F, 0]
    track = bytes(events + end_of_track)
    return struct.pack(">4sIHHH4sI", b"MThd", 6, 0, 1, 96, b"MTrk", len(track)) + track


def _film(font: Path, emoji: str, setting: str, seed: int, sound: Path | None, path: Path) -> None:
    """Write a video that pans slowly over an emoji in a drawn scene, with an optional sound."""
    still = path.with_suffix(".png")
    starter_pictures.write_still(font, emoji, setting, seed, still)
    inputs: list[str | Path] = ["-loop 1 -framerate 6 -i", still]
    if sound:
        inputs += ["-i", sound, "-ar 16000 -ac 1 -c:a pcm_s16le"]
    pan = f"-t {SECONDS} -vf crop=456:342:2*n/3:9"
    media.ffmpeg(*inputs, pan, "-c:v libx264 -crf 30 -pix_fmt yuv420p -threads 1", path)
