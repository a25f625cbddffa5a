"""Which key of an OST manifest holds which role.

The official reference fields are not public, so each role is found by the words in its key. A wrong
guess would be a wrong score, so anything short of one clear fit stops the run.
"""

import argparse
import re
from collections.abc import Sequence

from ..base.console import InputError, Options, some
from ..base.records import Row, names, tidy_key
from ..rules import sound_lexicon

# For each role: our own key, then the words that mark it in any other.
ROLES = {
    "id": ("id", "id uid"),
    "operation": ("operation", "operation op task"),
    "group": ("group_id", ""),
    "question": ("question", "question cloze"),
    "source": ("source_sound", "source src visual visible removed absent"),
    "donor": ("donor_sound", "donor inserted added injected"),
    "audio": ("audio_answer", "audio spoken speech new edited replacement"),
    "subtitle": ("subtitle_answer", "subtitle caption old original"),
}
OPPOSITES = {"source": "donor", "donor": "source", "audio": "subtitle", "subtitle": "audio"}
CONTROL, ABSENT_DONOR = "control_sound", "absent_donor"  # what the probes ask about besides
OWN_KEYS = {CONTROL, ABSENT_DONOR, *(key for key, _ in ROLES.values())}
ALIAS_WORDS = {"alias", "aliases", "synonyms", "keywords", "variants", "accepted"}
LABEL_WORDS = set(
    (
        "label labels sound sounds event events class category name names value values fact "
        "answer answers"
    ).split()
)
NOT_LABELS = set(
    "id ids uid index idx path paths file filename url uri dataset corpus split license licence "
    "hash sha sha256 md5 codec format rate channels gain db lufs onset offset start end duration "
    "seconds ms time timestamp role type kind language lang voice model transcript "
    "sentence utterance count fold level speaker gender accent position font color colour size "
    "style".split()
)
_NEUTRAL_WORDS = {"reference", "references", "ref", "gt", "gold", "meta", "metadata", "text"}
_VIDEO_WORDS = {"video", "clip", "youtube", "yt", "ytid", "videoid", "media", "group", "scene"}
_NAME_WORDS = {*_NEUTRAL_WORDS, *"id uid path file filename name url source src original".split()}
DATASETS = {
    "vggsound",
    "ave",
    "esc50",
    "audioset",
    "fsd50k",
    "audiocaps",
    "music21",
    "youtube",
    "kinetics",
    "librispeech",
    "urbansound8k",
    "freesound",
    "commonvoice",
    "lrs3",
    "voxceleb",
}
FILE_NAME = re.compile(r"(?i)^\w+://|\.(mp4|m4a|wav|mp3|flac|ogg|webm|mkv|mov|srt|vtt|jsonl?|txt)$")


def add_option(parser: argparse.ArgumentParser) -> None:
    meaning = f"the OST manifest's dotted key for a role ({', '.join(ROLES)})"
    Options(parser)("--field", meaning, action="append", default=[], metavar="ROLE=KEY")


def candidates(role: str, rows: Sequence[Row], *, aliases: bool = False) -> list[str]:
    """Return the keys that could hold a role, or its aliases. Our own key goes before any."""
    own, marks = f"{role}_aliases" if aliases else ROLES[role][0], set(ROLES[role][1].split())
    if any(names(row.get(own)) for row in rows):
        return [own]
    return [
        key
        for key, words in _other_keys(rows).items()
        if words & marks
        and bool(words & ALIAS_WORDS) == aliases
        and fits(role, words)
        and _looks_the_part(role, words, _values(key, rows))
    ]


def _other_keys(rows: Sequence[Row]) -> dict[str, set[str]]:
    """Return the words of each key that is not one of our own."""
    keys = dict.fromkeys(key for row in rows for key in row if key not in OWN_KEYS)
    return {key: set(re.split("[._]", key)) for key in keys}


def _values(key: str, rows: Sequence[Row]) -> list[str]:
    return [name for row in rows for name in names(row.get(key))]


def _looks_the_part(role: str, words: set[str], values: list[str]) -> bool:
    is_constant = len(values) >= 20 and len(set(values)) == 1 and not words & LABEL_WORDS
    is_mostly_labels = 2 * sum(is_no_label(name, role) for name in values) < len(values)
    return is_mostly_labels and not (is_constant and role in OPPOSITES)


def _is_plain(role: str, key: str) -> bool:
    """Return whether a key names its role and nothing else, as `audio_source_label` does not."""
    known = {*ROLES[role][1].split(), *LABEL_WORDS, *_NEUTRAL_WORDS}
    return known.issuperset(re.split("[._]", key))


def _rivals(role: str, guess: str, rows: Sequence[Row], chosen: dict[str, str]) -> list[str]:
    """Return the keys with no role's mark whose values could be this role's, as `target_sound`."""
    other = OPPOSITES[role]
    taken = [guess, *candidates(other, rows), *chosen.values()]
    marks = {word for name in (role, other, "question") for word in ROLES[name][1].split()}

    def first_names(key: str) -> list[tuple[str, ...]]:
        return [names(row.get(key))[:1] for row in rows]

    def is_known_sound(name: str) -> bool:
        return role in ("source", "donor") and not sound_lexicon.load().sound(name).unlisted

    found = []
    for key, words in _other_keys(rows).items():
        values = _values(key, rows)
        if words & {*marks, *ALIAS_WORDS, "background"} or not fits(role, words):
            continue
        if not _looks_the_part(role, words, values) or first_names(key) in map(first_names, taken):
            continue
        if words & LABEL_WORDS or 2 * sum(map(is_known_sound, values)) > len(values):
            found.append(key)
    return found


def video_key(rows: Sequence[Row]) -> str:
    """Return the key that names the video that several cases share, or "": the coarsest."""
    sizes = {}
    for key, words in _other_keys(rows).items():
        values = _values(key, rows)
        is_of_a_video = words & _VIDEO_WORDS and words <= _VIDEO_WORDS | _NAME_WORDS
        if is_of_a_video and 1 < len(set(values)) < len(values):
            sizes[key] = len(set(values))
    return min(sizes, key=sizes.__getitem__, default="")


def fits(role: str, words: set[str]) -> bool:
    """Return whether the other words of a key that bears a role's mark leave it that role's."""
    if role == "id":
        return words <= {"id", "uid", "case", "sample", "item", "example"}
    if role not in OPPOSITES:
        return words == {role, "type"} or not words & NOT_LABELS
    is_media = words & {"video", "clip", "track", "recording"} and not words & LABEL_WORDS
    is_origin = (
        role in ("audio", "subtitle") and words & {"source", "origin"} and not words & LABEL_WORDS
    )
    is_opposite = OPPOSITES[role] in words and role not in words
    return not (words & NOT_LABELS or is_media or is_origin or is_opposite)


def is_no_label(name: str, role: str) -> bool:
    """Return whether a value is a path, a dataset's name, a fact's sentence or a sound's id."""
    if role in ("audio", "subtitle") and re.match(r"(\S+ ){3}.*[a-z\d%][.!?]$|(\S+ ){9}", name):
        return True
    if FILE_NAME.search(name) or re.sub(r"[\W_]", "", name.lower()) in DATASETS:
        return True
    return role in ("source", "donor") and bool(re.search(r"\d{3}|^\W*\w?\d+$|^\S+/\S+/", name))


def settle(
    role: str, rows: Sequence[Row], chosen: dict[str, str], place: str, *, needed: bool
) -> str:
    """Return the one key that holds a role, or stop and say how to name it."""
    if role in chosen:
        found = [chosen[role]] if any(chosen[role] in row for row in rows) else []
    else:
        found = candidates(role, rows)
    is_guess = role in OPPOSITES and role not in chosen and found != [ROLES[role][0]]
    if is_guess and len(found) == 1:
        found += _rivals(role, found[0], rows, chosen)
    if len(found) == 1 and (not is_guess or _is_plain(role, found[0])):
        return found[0]
    if not (needed or role in chosen):
        return ""
    if len(found) > 1:
        problem = f"{' and '.join(found)} could each hold"
    else:
        problem = f"{found[0]} may or may not hold" if found else "no key holds"
    flags = [
        f"--field {role}={key}  (such as {some(map(repr, sorted(set(_values(key, rows)))[:3]))})"
        for key in found
    ]
    raise InputError(
        f"{place}: {problem} the role {role!r}. The row's keys: {', '.join(rows[0])}.\n"
        "  Settle it with " + ("\n  or with ".join(flags) or f"--field {role}=dotted.key")
    )


def parse_fields(fields: Sequence[str]) -> dict[str, str]:
    chosen = {role.strip(): tidy_key(key) for role, _, key in (f.partition("=") for f in fields)}
    if not all(chosen.values()) or not set(chosen) <= set(ROLES):
        raise InputError(f"--field takes ROLE=KEY, with a role from {', '.join(ROLES)}.")
    return chosen
