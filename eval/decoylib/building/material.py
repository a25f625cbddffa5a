"""What an OST suite is built from: clips, donors and facts, as JSON Lines, a table or a folder."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from ..base.console import Faults, InputError, excerpt, show, some, warn
from ..base.records import Row, fold_key, inside, names, read_records, scalar
from ..base.spreadsheets import read_table
from ..rules import facts, sound_lexicon
from ..rules.sound_claims import reports

LISTS = {  # the keys that each list needs, and those that name files
    "clips": (("video", "source_sound"), ("video", "background")),
    "donors": (("audio", "donor_sound"), ("audio",)),
    "facts": (("sentence", "audio_answer", "subtitle_answer"), ("video", "recording")),
}
_OPTIONAL = {
    "clips": ("start", "end", "background_sounds", "source_aliases"),
    "donors": ("donor_aliases",),
    "facts": ("question", "audio_aliases", "subtitle_aliases"),
}
_NO_SOUND = re.compile(
    r"(training|test(ing)?|val(id(ation)?)?|dev|eval(uation)?|fold|split|part|set|batch|data"
    r"|audios?|videos?|clips?|wavs?|mp4s?|raw|all|misc|(train|test) ?(set|data)|train(?=\W?\d))"
    r"\W?\d*"
)
_VIDEOS = ".mp4 .m4v .mov .mkv .webm .avi .mpg .mpeg .ts .mts .flv .wmv .3gp .ogv".split()
_SOUNDS = ".wav .flac .ogg .oga .opus .mp3 .m4a .aac .aif .aiff .wma .caf .au".split()


def values(fact: Row) -> list[tuple[str, ...]]:
    return [(fact[f"{r}_answer"], *names(fact.get(f"{r}_aliases"))) for r in ("audio", "subtitle")]


def read_list(path: Path | None, kind: str) -> list[Row]:
    """Return a list's rows, with its files as paths and each row's "place" for messages."""
    if path is None:
        return []
    if path.is_dir():
        return _of_folder(path, kind)
    faults, rows, (needed, files) = Faults(path), [], LISTS[kind]
    known, unused = (*needed, *files, *_OPTIONAL[kind]), set[str]()
    is_table = path.suffix.lower() in (".csv", ".tsv", ".xlsx")
    for line, row in _of_table(path, known) if is_table else read_records(path):
        unused.update(key for key in row if key not in known)
        row = {key: row[key] for key in row if key in known}
        row |= {key: scalar(row.get(key)) for key in needed}
        if missing := [key for key in needed if not row[key]]:
            faults.add(line, f"{', '.join(missing)} missing or blank.")
            continue
        for key in filter(row.get, files):
            row[key] = inside(path.parent, row[key], f"{path}, line {line}")
            if not row[key].is_file():
                faults.add(line, f"{row[key]} does not exist.")
        if fault := _tidy_fact(row) if kind == "facts" else _tidy_cut(row):
            faults.add(line, fault)
        rows.append(row | {"place": f"{path.name}, line {line}"})
    faults.check(f"Each row needs {', '.join(needed)}; paths are relative to the list.")
    if not rows:
        raise InputError(f"{path} has no rows. Add some, with {', '.join(needed)}.")
    if unused:
        warn(f"{path}: these keys have no effect: {some(sorted(unused))}.")
    return rows


def _of_table(path: Path, known: tuple[str, ...]) -> Iterator[tuple[int, Row]]:
    """Yield a table's rows. In a cell, | parts the names of a list."""
    for line, cells in read_table(path, known):
        row: Row = {fold_key(key): cell.strip() for key, cell in cells.items() if cell.strip()}
        lists = (key for key in row if key.endswith(("_aliases", "_sounds")))
        yield line, row | {key: [name.strip() for name in row[key].split("|")] for key in lists}


def _of_folder(folder: Path, kind: str) -> list[Row]:
    """Return a row for each file in a subfolder that names its sound, and show the sounds."""
    if kind == "facts":
        raise InputError(f"{folder} is a folder. Give the facts as JSON Lines or CSV.")
    (file_key, label_key), endings = LISTS[kind][0], _VIDEOS + _SOUNDS * (kind == "donors")
    every = sorted(path.relative_to(folder) for path in folder.rglob("*"))
    files = [
        n for n in every if n.suffix.lower() in endings and not any(p[0] == "." for p in n.parts)
    ]
    labels = {name: _sound_of(folder, name) for name in files}
    rows = [
        {file_key: folder / n, label_key: own, "place": n.as_posix()}
        for n, own in labels.items()
        if own
    ]
    unlabelled = [name.as_posix() for name in files if not labels[name]]
    if not rows:
        raise InputError(
            f"{folder} has no {kind} in subfolders that name a sound, such as "
            f"dog/1{endings[-1 if kind == 'donors' else 0]}. Sort them so, or list them in a CSV."
        )
    if unlabelled:
        warn(f"{folder}: left out, as no subfolder names their sound: {some(unlabelled)}.")
    sounds = Counter(row[label_key] for row in rows).items()
    show(f"sounds of the {kind}: {', '.join(f'{name} ({count})' for name, count in sounds)}")
    return rows


def _words(name: str) -> str:
    """Return a folder's name as words, without its number.

    >>> _words("001 - Dog bark"), _words("PlayingGuitar"), _words("sea_waves")
    ('dog bark', 'playing guitar', 'sea waves')
    """
    spaced = re.sub(r"^\d+\b[\W_]*|^\d+_|_|(?<=[a-z])(?=[A-Z])|(?<=[a-z])-(?=[a-z])", " ", name)
    return " ".join(spaced.lower().split())


def _sound_of(folder: Path, file: Path) -> str:
    """Return the sound that one of a file's folders names, or "". Splits and the like name none."""
    names = []
    for level in reversed(file.parents[:-1]):
        beside = (_words(own.name) for own in (folder / level).parent.iterdir() if own.is_dir())
        is_among_splits = any(_NO_SOUND.fullmatch(own) for own in beside)
        is_split = (name := _words(level.name)) == "train" and (
            is_among_splits or level != file.parent
        )
        names += [name] if name and not (is_split or _NO_SOUND.fullmatch(name)) else []
    lexicon = sound_lexicon.load()
    known = [name for name in names if not lexicon.sound(name).unlisted]
    if len(names) < 2 or (known and all(reports(known[-1], [own], lexicon) for own in known)):
        return (known or names or [""])[-1]
    raise InputError(
        f"{folder / file}: any of its subfolders could name the sound: {', '.join(names)}. Keep "
        "one level of them, or list the files in a CSV."
    )


def _tidy_fact(row: Row) -> str:
    """Give a fact's blank one length. Return what is wrong with the fact, or ""."""
    row["sentence"] = re.sub("_{2,}", "___", row["sentence"])
    if row["sentence"].count("___") != 1:
        return "the sentence needs one ___ where the fact goes."
    fault = facts.inseparable(*values(row))
    return fault and f"{fault}."


def _tidy_cut(row: Row) -> str:
    """Turn a clip's start and end into seconds. Return what is wrong with them, or ""."""
    for key in ("start", "end"):
        if (given := row.pop(key, None)) in (None, ""):
            continue
        if not re.fullmatch(r"(\d+:){0,2}\d+(\.\d+)?([eE][+-]?\d\d?)?", text := str(given).strip()):
            return f"{key} is {excerpt(given)}, and must be seconds, or a time such as 1:30."
        row[key] = sum(float(part) * 60**at for at, part in enumerate(text.split(":")[::-1]))
    return "end must come after start." if row.get("end", 1e9) <= row.get("start", 0) else ""
