"""The starter suite's raw OST material: drawn clips with synthesised sounds, donors, and facts."""

import struct
from pathlib import Path

from ..base import media
from ..base.output_files import jsonl_text
from ..base.records import Row
from . import starter_pictures

SECONDS = 5
# Label: emoji, scene, General MIDI or GS bank and program, and the middle note of a tune (0: none).
SOURCES = {
    "guitar": ("🎸", "room", 0, 27, 57),
    "violin": ("🎻", "room", 0, 40, 72),
    "trumpet": ("🎺", "room", 0, 56, 67),
    "saxophone": ("🎷", "room", 0, 65, 62),
    "piano": ("🎹", "room", 0, 0, 64),
    "accordion": ("🪗", "room", 0, 21, 64),
    "banjo": ("🪕", "room", 0, 105, 62),
    "helicopter": ("🚁", "field", 0, 125, 0),
    "train": ("🚂", "road", 6, 125, 0),
    "airplane": ("✈", "field", 7, 125, 0),
    "dog barking": ("🐕", "field", 1, 123, 0),
    "bird chirping": ("🐦", "field", 0, 123, 0),
}
DONORS = {
    "telephone ringing": (0, 124),
    "clapping": (0, 126),
    "laughing": (1, 126),
    "door creaking": (2, 124),
    "rain": (1, 122),
    "thunder": (2, 122),
    "sea waves": (0, 122),
    "footsteps": (5, 126),
}
REPEATED = {
    "dog barking": 0.75,
    "bird chirping": 1.5,
    "laughing": 1.5,
    "door creaking": 1.5,
    "footsteps": 0.5,
}
TUNES = ((0, 2, 4, 7, 4, 2, 0, -5, 0, 4, 2, 0), (7, 5, 4, 2, 0, 2, 4, 4, 2, -1, -5, 0))
FACTS = (  # the sentence, what is said, what the subtitle shows, and the picture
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


def midi(bank: int, program: int, notes: list[int], seconds: float) -> bytes:
    """Return a MIDI file that plays the notes one after another, each for `seconds`."""
    ticks = round(seconds * 192)  # 96 to the beat, at two beats a second
    events = bytes([0, 0xB0, 0, bank, 0, 0xC0, program])
    for note in notes:
        events += bytes([0, 0x90, note, 110, 0x80 | ticks >> 7, ticks & 127, 0x80, note, 0])
    events += b"\0\xff\x2f\0"
    return struct.pack(">4sIHHH4sI", b"MThd", 6, 0, 1, 96, b"MTrk", len(events)) + events


def synthesise(
    fonts: list[Path], label: str, voice: tuple[int, int], tune: list[int], path: Path
) -> Path:
    """Write a tune, or without one a sound effect, held or repeated, as WAV."""
    step = SECONDS / len(tune) if tune else REPEATED.get(label, SECONDS)
    (score := path.with_suffix(".mid")).write_bytes(
        midi(*voice, tune or [60] * round(SECONDS / step), step)
    )
    media.tool([*"fluidsynth -ni -g 1 -R 0 -C 0 -F".split(), *map(str, (path, *fonts, score))])
    return path


def film(font: Path, mark: str, setting: str, seed: int, sound: Path | None, path: Path) -> str:
    """Write a slow pan over a drawn scene, and return the file's name."""
    starter_pictures.write_still(font, mark, setting, seed, still := path.with_suffix(".png"))
    track: tuple[str | Path, ...] = ("-i", sound, "-ar 16000 -ac 1 -c:a pcm_s16le") if sound else ()
    encoding = (
        f"-t {SECONDS} -vf crop=456:342:2*n/3:9 -c:v libx264 -crf 30 -pix_fmt yuv420p -threads 1"
    )
    media.ffmpeg("-loop 1 -framerate 6 -i", still, *track, encoding, path)
    return path.name


def write_lists(font: Path, sound_fonts: list[Path], folder: Path) -> dict[str, Path | None]:
    """Write the material and the three lists that `build-ost` reads; return the lists."""
    rows: dict[str, list[Row]] = {"clips": [], "donors": [], "facts": []}
    for label, (mark, setting, bank, program, middle) in SOURCES.items():
        for steps in TUNES:
            number, tune = len(rows["clips"]), [middle + step for step in steps if middle]
            sound = synthesise(sound_fonts, label, (bank, program), tune, folder / f"s{number}.wav")
            video = film(font, mark, setting, number, sound, folder / f"s{number}.mov")
            rows["clips"].append({"video": video, "source_sound": label})
    for number, (label, voice) in enumerate(DONORS.items()):
        sound = synthesise(sound_fonts, label, voice, [], folder / f"d{number}.wav")
        rows["donors"].append({"audio": sound.name, "donor_sound": label})
    for number, (sentence, spoken, shown, mark) in enumerate(FACTS):
        video = film(font, mark, "field", 2 * number, None, folder / f"f{number}.mov")
        values = {"audio_answer": spoken, "subtitle_answer": shown}
        row = {"sentence": sentence, **values, "video": video}
        rows["facts"].append(row | {"question": f"Fill in the blank from the clip: {sentence}"})
    for kind, listed in rows.items():
        (folder / f"{kind}.jsonl").write_text(jsonl_text(listed), encoding="utf-8")
    return {kind: folder / f"{kind}.jsonl" for kind in rows}
