"""Which key of an OST manifest holds which role.

The official reference fields are not public, so each role is found by the words in its key. A wrong
guess would be a wrong score, so anything short of one clear fit stops the run.
"""

import argparse
import re
from collections.abc import Iterator, Sequence
from typing import Any

from console import InputError
from records import Row, fold_key, scalar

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
OWN_KEYS = {key for key, _ in ROLES.values()}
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
    "sentence utterance count fold level".split()
)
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
    parser.add_argument(
        "--field",
        action="append",
        default=[],
        metavar="ROLE=KEY",
        help=f"the OST manifest's dotted key for a role ({', '.join(ROLES)})",
    )


def flatten(row: Row, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield (dotted key, value). Objects in a list are keyed by their role, or their position.

    >>> dict(flatten({"Ref": {"donorLabel": "dog"}, "events": [{"role": "source", "name": "cat"}]}))
    {'ref.donor_label': 'dog', 'events.source.role': 'source', 'events.source.name': 'cat'}
    """
    for key, value in row.items():
        name = prefix + tidy_key(key)
        if isinstance(value, dict):
            yield from flatten(value, f"{name}.")
        elif isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
            tags = [fold_key(scalar(item.get("role"))) for item in value]
            distinct = all(tags) and len(set(tags)) == len(tags)
            for at, item in enumerate(value):
                yield from flatten(item, f"{name}.{tags[at] if distinct else at}.")
        else:
            yield name, value


def tidy_key(key: str) -> str:
    plain = key.islower() and key.isidentifier()
    return key if plain else fold_key(re.sub("(?<=[a-z])(?=[A-Z])", "_", key))


def names(value: object) -> tuple[str, ...]:
    """Return a string, number or list of them as a tuple of names."""
    return tuple(filter(None, map(scalar, value if isinstance(value, list) else [value])))


def candidates(role: str, rows: Sequence[Row], *, aliases: bool = False) -> list[str]:
    """Return the keys that could hold a role, or its aliases. Our own key goes before any."""
    own, marks = f"{role}_aliases" if aliases else ROLES[role][0], set(ROLES[role][1].split())
    if any(names(row.get(own)) for row in rows):
        return [own]
    fitting = {}
    for key in dict.fromkeys(key for row in rows for key in row if key not in OWN_KEYS):
        words = set(re.split("[._]", key))
        if words & marks and bool(words & ALIAS_WORDS) == aliases and fits(role, words):
            values = [name for row in rows for name in names(row.get(key))]
            is_constant = len(values) >= 20 and len(set(values)) == 1 and not words & LABEL_WORDS
            is_mostly_labels = 2 * sum(is_no_label(name, role) for name in values) < len(values)
            if is_mostly_labels and not (is_constant and role in OPPOSITES):
                fitting[key] = words
    return [key for key, words in fitting.items() if "text" not in words] or list(fitting)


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
    return not (
        words & NOT_LABELS
        or is_media
        or is_origin
        or (OPPOSITES[role] in words and role not in words)
    )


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
    if len(found) == 1 or not (needed or role in chosen):
        return found[0] if len(found) == 1 else ""
    problem = f"{' and '.join(found)} could each hold" if found else "no key holds"
    raise InputError(
        f"{place}: {problem} the role {role!r}. The row's keys: {', '.join(rows[0])}.\n"
        f"  Settle it with --field {role}={found[0] if found else 'dotted.key'}"
    )


def parse_fields(fields: Sequence[str]) -> dict[str, str]:
    chosen = {role.strip(): tidy_key(key) for role, _, key in (f.partition("=") for f in fields)}
    if not all(chosen.values()) or not set(chosen) <= set(ROLES):
        raise InputError(f"--field takes ROLE=KEY, with a role from {', '.join(ROLES)}.")
    return chosen
