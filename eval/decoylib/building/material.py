"""What an OST suite is built from: clips, donors and facts, as JSON Lines, a table or a folder."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..base.console import Faults, InputError, excerpt, show, some, warn
from ..base.records import Row, fold_key, inside, names, read_records, scalar
from ..base.spreadsheets import read_table
from ..rules import facts, sound_lexicon
from ..rules.sound_claims import reports


class _ListKeys(NamedTuple):
    """The keys that the rows of one kind of list may have."""

    needed: tuple[str, ...]
    files: tuple[str, ...]  # These keys name files. Some of them are also needed.
    optional: tuple[str, ...]

    @property
    def known(self) -> tuple[str, ...]:
        return *self.needed, *self.files, *self.optional


LISTS = {
    "clips": _ListKeys(
        needed=("video", "source_sound"),
        files=("video", "background"),
        optional=("start", "end", "background_sounds", "source_aliases"),
    ),
    "donors": _ListKeys(
        needed=("audio", "donor_sound"),
        files=("audio",),
        optional=("donor_aliases",),
    ),
    "facts": _ListKeys(
        needed=("sentence", "audio_answer", "subtitle_answer"),
        files=("video", "recording"),
        optional=("question", "audio_aliases", "subtitle_aliases"),
    ),
}
# A folder with such a name holds a split or a batch of a dataset, and does not name a sound.
_ORGANISING_FOLDER = re.compile(
    r"(training|test(ing)?|val(id(ation)?)?|dev|eval(uation)?|fold|split|part|set|batch|data"
    r"|audios?|videos?|clips?|wavs?|mp4s?|raw|all|misc|(train|test) ?(set|data)|train(?=\W?\d))"
    r"\W?\d*"
)
# A time is a number of seconds, which may follow minutes and hours, as in 1:30.
_TIME = re.compile(r"(\d+:){0,2}\d+(\.\d+)?([eE][+-]?\d\d?)?")
_VIDEO_ENDINGS = ".mp4 .m4v .mov .mkv .webm .avi .mpg .mpeg .ts .mts .flv .wmv .3gp .ogv".split()
_SOUND_ENDINGS = ".wav .flac .ogg .oga .opus .mp3 .m4a .aac .aif .aiff .wma .caf .au".split()


def fact_values(fact: Row) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return a fact's spoken value and its subtitle's value, each followed by its aliases."""
    spoken = (fact["audio_answer"], *names(fact.get("audio_aliases")))
    shown = (fact["subtitle_answer"], *names(fact.get("subtitle_aliases")))
    return spoken, shown


def read_list(path: Path | None, kind: str) -> list[Row]:
    """Return the rows of a list of "clips", "donors" or "facts", from a file or a folder.

    The files that a row names become paths. Each row gains a "place", by which messages name it.
    """
    if path is None:
        return []
    return _read_folder(path, kind) if path.is_dir() else _read_file(path, kind)


def _read_file(path: Path, kind: str) -> list[Row]:
    """Return the checked rows of a list in JSON Lines or a table, and warn of unknown keys."""
    keys = LISTS[kind]
    is_table = path.suffix.lower() in (".csv", ".tsv", ".xlsx")
    given_rows = _table_rows(path, keys.known) if is_table else read_records(path)
    faults = Faults(path)
    rows = []
    unknown_keys: set[str] = set()
    for line, given in given_rows:
        unknown_keys |= given.keys() - keys.known
        row = {key: value for key, value in given.items() if key in keys.known}
        for fault in _tidy_row(row, kind, path, line):
            faults.add(line, fault)
        rows.append(row | {"place": f"{path.name}, line {line}"})
    needed = ", ".join(keys.needed)
    faults.check(f"Each row needs {needed}; paths are relative to the list.")
    if not rows:
        raise InputError(f"{path} has no rows. Add some, with {needed}.")
    if unknown_keys:
        warn(f"{path}: these keys have no effect: {some(sorted(unknown_keys))}.")
    return rows


def _table_rows(path: Path, known: tuple[str, ...]) -> Iterator[tuple[int, Row]]:
    """Yield a table's rows with their lines, leaving out blank cells.

    A cell of aliases or sounds becomes a list. The names in it are separated by "|".
    """
    for line, cells in read_table(path, known):
        row: Row = {fold_key(key): cell.strip() for key, cell in cells.items() if cell.strip()}
        for key, cell in row.items():
            if key.endswith(("_aliases", "_sounds")):
                row[key] = [name.strip() for name in cell.split("|")]
        yield line, row


def _tidy_row(row: Row, kind: str, list_path: Path, line: int) -> list[str]:
    """Convert a row's values in place, and return a message for each fault in the row.

    The needed values become text, the names of files become paths, and times become seconds.
    """
    keys = LISTS[kind]
    row |= {key: scalar(row.get(key)) for key in keys.needed}
    if missing := [key for key in keys.needed if not row[key]]:
        return [f"{', '.join(missing)} missing or blank."]
    faults = []
    for key in keys.files:
        if row.get(key):
            row[key] = inside(list_path.parent, row[key], f"{list_path}, line {line}")
            if not row[key].is_file():
                faults.append(f"{row[key]} does not exist.")
    fault = _tidy_fact(row) if kind == "facts" else _tidy_cut(row)
    if fault:
        faults.append(fault)
    return faults


def _tidy_fact(row: Row) -> str:
    """Rewrite the blank in a fact's sentence as ___. Return what is wrong with the fact, or ""."""
    row["sentence"] = re.sub("_{2,}", "___", row["sentence"])
    if row["sentence"].count("___") != 1:
        return "the sentence needs one ___ where the fact goes."
    fault = facts.why_inseparable(*fact_values(row))
    return f"{fault}." if fault else ""


def _tidy_cut(row: Row) -> str:
    """Turn a clip's start and end into seconds. Return what is wrong with them, or ""."""
    for key in ("start", "end"):
        given = row.pop(key, None)
        if given in (None, ""):
            continue
        time = str(given).strip()
        if not _TIME.fullmatch(time):
            return f"{key} is {excerpt(given)}, and must be seconds, or a time such as 1:30."
        row[key] = _seconds(time)
    if row.get("end", 1e9) <= row.get("start", 0):
        return "end must come after start."
    return ""


def _seconds(time: str) -> float:
    """Return a time such as "90", "1:30" or "0:01:30" in seconds."""
    smallest_unit_first = reversed(time.split(":"))
    return sum(float(part) * 60.0**power for power, part in enumerate(smallest_unit_first))


def _read_folder(folder: Path, kind: str) -> list[Row]:
    """Return a row for each media file in a subfolder that names its sound, and print the sounds.

    Warn of the files that are left out because no subfolder names their sound.
    """
    if kind == "facts":
        raise InputError(f"{folder} is a folder. Give the facts as JSON Lines or CSV.")
    file_key, sound_key = LISTS[kind].needed
    endings = _VIDEO_ENDINGS + _SOUND_ENDINGS if kind == "donors" else _VIDEO_ENDINGS
    rows: list[Row] = []
    unlabelled = []
    for file in _visible_files(folder, endings):
        if sound := _sound_of(folder, file):
            rows.append({file_key: folder / file, sound_key: sound, "place": file.as_posix()})
        else:
            unlabelled.append(file.as_posix())
    if not rows:
        example = "dog/1.wav" if kind == "donors" else "dog/1.mp4"
        raise InputError(
            f"{folder} has no {kind} in subfolders that name a sound, such as {example}. Sort "
            "them so, or list them in a CSV."
        )
    if unlabelled:
        warn(f"{folder}: left out, as no subfolder names their sound: {some(unlabelled)}.")
    counts = Counter(row[sound_key] for row in rows)
    counted_sounds = ", ".join(f"{sound} ({count})" for sound, count in counts.items())
    show(f"sounds of the {kind}: {counted_sounds}")
    return rows


def _visible_files(folder: Path, endings: list[str]) -> Iterator[Path]:
    """Yield the sorted relative paths under a folder that have one of the endings.

    Hidden files, and files in hidden folders, are left out.
    """
    for file in sorted(path.relative_to(folder) for path in folder.rglob("*")):
        is_hidden = any(part.startswith(".") for part in file.parts)
        if file.suffix.lower() in endings and not is_hidden:
            yield file


def _folder_words(name: str) -> str:
    """Return a folder's name as words in lower case, without a number at its start.

    >>> [_folder_words(name) for name in ("001 - Dog bark", "PlayingGuitar", "sea_waves")]
    ['dog bark', 'playing guitar', 'sea waves']
    """
    spaced = re.sub(r"^\d+\b[\W_]*|^\d+_|_|(?<=[a-z])(?=[A-Z])|(?<=[a-z])-(?=[a-z])", " ", name)
    return " ".join(spaced.lower().split())


def _sound_of(folder: Path, file: Path) -> str:
    """Return the sound that one of the subfolders above a file names, or "" if none does.

    If several could name it, the innermost that the lexicon knows is taken, provided that it is an
    instance of every other that the lexicon knows. Otherwise raise an InputError.
    """
    possible = _possible_sounds(folder, file)
    if len(possible) < 2:
        return possible[0] if possible else ""
    lexicon = sound_lexicon.load()
    known = [name for name in possible if not lexicon.sound(name).unlisted]
    if known and all(reports(known[-1], [name], lexicon) for name in known):
        return known[-1]
    raise InputError(
        f"{folder / file}: any of its subfolders could name the sound: {', '.join(possible)}. Keep "
        "one level of them, or list the files in a CSV."
    )


def _possible_sounds(folder: Path, file: Path) -> list[str]:
    """Return the names of the subfolders above a file that could be sounds, outermost first."""
    possible = []
    for subfolder in reversed(file.parents[:-1]):
        name = _folder_words(subfolder.name)
        is_training_split = name == "train" and not _train_is_a_sound(folder, subfolder, file)
        if name and not is_training_split and not _ORGANISING_FOLDER.fullmatch(name):
            possible.append(name)
    return possible


def _train_is_a_sound(folder: Path, subfolder: Path, file: Path) -> bool:
    """Return whether a subfolder called "train" means the vehicle, and not a training split.

    It does if the file lies directly in it, and no folder beside it has a name such as "test".
    """
    neighbours = (path for path in (folder / subfolder).parent.iterdir() if path.is_dir())
    is_among_splits = any(
        _ORGANISING_FOLDER.fullmatch(_folder_words(neighbour.name)) for neighbour in neighbours
    )
    return subfolder == file.parent and not is_among_splits
