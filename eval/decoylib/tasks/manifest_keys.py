"""Which key of an OST manifest holds which role, such as the source's sound or the question.

The official reference fields are not public, so each role is found by the words in its key. A wrong
guess would give a wrong score, so the run stops unless exactly one key clearly fits.
"""

import argparse
import re
from collections.abc import Sequence
from typing import NamedTuple

from ..base.console import InputError, Options, some
from ..base.records import Row, names, tidy_key
from ..rules import sound_lexicon


def _word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


class _RoleKeys(NamedTuple):
    """How the key that holds a role is recognised."""

    standard: str  # Our builders write this key.
    marks: frozenset[str]  # Any other key must contain one of these words.


ROLES = {
    "id": _RoleKeys("id", _word_set("id uid")),
    "operation": _RoleKeys("operation", _word_set("operation op task")),
    "group": _RoleKeys("group_id", frozenset()),
    "question": _RoleKeys("question", _word_set("question cloze")),
    "source": _RoleKeys("source_sound", _word_set("source src visual visible removed absent")),
    "donor": _RoleKeys("donor_sound", _word_set("donor inserted added injected")),
    "audio": _RoleKeys("audio_answer", _word_set("audio spoken speech new edited replacement")),
    "subtitle": _RoleKeys("subtitle_answer", _word_set("subtitle caption old original")),
}
# These four roles hold the references that answers are scored against. Each has an opposite.
OPPOSITES = {"source": "donor", "donor": "source", "audio": "subtitle", "subtitle": "audio"}
_SOUND_ROLES = ("source", "donor")
_FACT_ROLES = ("audio", "subtitle")

# These two keys hold sounds that are not in a clip, which the probes also ask about.
CONTROL = "control_sound"
ABSENT_DONOR = "absent_donor"
_STANDARD_KEYS = {CONTROL, ABSENT_DONOR, *(keys.standard for keys in ROLES.values())}

# A key with one of these words holds other names for a label.
_ALIAS_WORDS = _word_set("alias aliases synonyms keywords variants accepted")
# A key with one of these words is likely to hold a label.
_LABEL_WORDS = _word_set(
    "label labels sound sounds event events class category name names value values fact "
    "answer answers"
)
# A key with one of these words holds something other than a label.
_NOT_LABEL_WORDS = _word_set(
    "id ids uid index idx path paths file filename url uri dataset corpus split license licence "
    "hash sha sha256 md5 codec format rate channels gain db lufs onset offset start end duration "
    "seconds ms time timestamp role type kind language lang voice model transcript "
    "sentence utterance count fold level speaker gender accent position font color colour size "
    "style"
)
# These words say nothing about what a key holds.
_NEUTRAL_WORDS = _word_set("reference references ref gt gold meta metadata text")
# A key that identifies a video has one of the first words, and no other word but these.
_VIDEO_WORDS = _word_set("video clip youtube yt ytid videoid media group scene")
_VIDEO_KEY_WORDS = (
    _VIDEO_WORDS
    | _NEUTRAL_WORDS
    | _word_set("id uid path file filename name url source src original")
)

_DATASETS = _word_set(
    "vggsound ave esc50 audioset fsd50k audiocaps music21 youtube kinetics librispeech "
    "urbansound8k freesound commonvoice lrs3 voxceleb"
)
_FILE_NAME = re.compile(
    r"(?i)^\w+://|\.(mp4|m4a|wav|mp3|flac|ogg|webm|mkv|mov|srt|vtt|jsonl?|txt)$"
)
# A sentence has four or more words and a final stop, or ten or more words.
_SENTENCE = re.compile(r"(\S+ ){3}.*[a-z\d%][.!?]$|(\S+ ){9}")
# A sound's id has three digits in a row, or is little more than a number, or has two slashes.
_SOUND_ID = re.compile(r"\d{3}|^\W*\w?\d+$|^\S+/\S+/")


def add_option(parser: argparse.ArgumentParser) -> None:
    """Add --field, with which the user names the key of a role, to a command's options."""
    meaning = (
        "OST: say which key of the manifest holds a role, as in source=reference.visual.name; the "
        f"roles are {', '.join(ROLES)}"
    )
    Options(parser)("--field", meaning, action="append", default=[], metavar="ROLE=KEY")


def parse_fields(fields: Sequence[str]) -> dict[str, str]:
    """Return the key that the user chose for each role, from the ROLE=KEY values of --field."""
    chosen = {}
    for field in fields:
        role, _, key = field.partition("=")
        chosen[role.strip()] = tidy_key(key)
    if not all(chosen.values()) or not set(chosen) <= set(ROLES):
        raise InputError(f"--field takes ROLE=KEY, with a role from {', '.join(ROLES)}.")
    return chosen


def settle(
    role: str, rows: Sequence[Row], chosen: dict[str, str], place: str, *, needed: bool
) -> str:
    """Return the one key that holds a role. `chosen` has the keys that the user named.

    If no key clearly holds the role, raise an InputError that says how to name one. For a role that
    is neither needed nor named by the user, return "" instead.
    """
    if role in chosen:
        if any(chosen[role] in row for row in rows):
            return chosen[role]
        raise _unsettled(role, [], rows, place)
    keys = candidates(role, rows)
    if len(keys) == 1:
        key = keys[0]
        if role not in OPPOSITES or key == ROLES[role].standard:
            return key
        # This key is a guess at a reference, so it must have no rival and name nothing else.
        keys += _rivals(role, key, rows, chosen)
        if len(keys) == 1 and _names_only_the_role(role, key):
            return key
    if needed:
        raise _unsettled(role, keys, rows, place)
    return ""


def _unsettled(role: str, keys: list[str], rows: Sequence[Row], place: str) -> InputError:
    """Return the error for a role that no key clearly holds. It offers a --field for each key."""
    if len(keys) > 1:
        problem = f"{' and '.join(keys)} could each hold"
    elif keys:
        problem = f"{keys[0]} may or may not hold"
    else:
        problem = "no key holds"
    flags = []
    for key in keys:
        examples = sorted(set(_values(key, rows)))[:3]
        flags.append(f"--field {role}={key}  (such as {some(map(repr, examples))})")
    remedy = "\n  or with ".join(flags) or f"--field {role}=dotted.key"
    return InputError(
        f"{place}: {problem} the role {role!r}. The row's keys: {', '.join(rows[0])}.\n"
        f"  Name the right key with {remedy}"
    )


def candidates(role: str, rows: Sequence[Row], *, aliases: bool = False) -> list[str]:
    """Return the keys that could hold a role, or with `aliases`, its other names.

    If any row has a value under the standard key, that key is the only candidate.
    """
    standard_key = f"{role}_aliases" if aliases else ROLES[role].standard
    if any(names(row.get(standard_key)) for row in rows):
        return [standard_key]
    return [
        key
        for key, words in _nonstandard_keys(rows).items()
        if words & ROLES[role].marks
        and bool(words & _ALIAS_WORDS) == aliases
        and _words_suit(role, words)
        and _values_suit(role, words, _values(key, rows))
    ]


def _words_of(key: str) -> set[str]:
    return set(re.split("[._]", key))


def _nonstandard_keys(rows: Sequence[Row]) -> dict[str, set[str]]:
    """Return each key of the rows that is not a standard key, with the words that it is made of."""
    keys = dict.fromkeys(key for row in rows for key in row if key not in _STANDARD_KEYS)
    return {key: _words_of(key) for key in keys}


def _values(key: str, rows: Sequence[Row]) -> list[str]:
    """Return the rows' values under a key, as text. A list gives each of its items."""
    return [name for row in rows for name in names(row.get(key))]


def _words_suit(role: str, words: set[str]) -> bool:
    """Return whether a key made of these words may hold a role.

    A key may not if its words show that it holds something else, as in `source_path`.
    """
    if role == "id":
        return words <= {"id", "uid", "case", "sample", "item", "example"}
    if role not in OPPOSITES:
        return words == {role, "type"} or not words & _NOT_LABEL_WORDS
    names_the_opposite = OPPOSITES[role] in words and role not in words
    if words & _NOT_LABEL_WORDS or names_the_opposite:
        return False
    if words & _LABEL_WORDS:
        return True
    names_a_recording = words & {"video", "clip", "track", "recording"}
    names_an_origin = role in _FACT_ROLES and words & {"source", "origin"}
    return not (names_a_recording or names_an_origin)


def _values_suit(role: str, key_words: set[str], values: list[str]) -> bool:
    """Return whether a key's values could be a role's. Most of them must look like labels.

    A reference may be the same in twenty or more rows only if its key has a word such as "label".
    """
    is_constant = len(values) >= 20 and len(set(values)) == 1
    if is_constant and role in OPPOSITES and not key_words & _LABEL_WORDS:
        return False
    non_labels = sum(_is_no_label(value, role) for value in values)
    return 2 * non_labels < len(values)


def _is_no_label(value: str, role: str) -> bool:
    """Return whether a value is a path, a dataset's name, a fact's sentence or a sound's id."""
    if role in _FACT_ROLES and _SENTENCE.match(value):
        return True
    if _FILE_NAME.search(value) or re.sub(r"[\W_]", "", value.lower()) in _DATASETS:
        return True
    return role in _SOUND_ROLES and bool(_SOUND_ID.search(value))


def _names_only_the_role(role: str, key: str) -> bool:
    """Return whether each word of a key marks the role, speaks of a label, or is neutral.

    `source_label` passes for the source. `audio_source_label` does not, because of "audio".
    """
    return _words_of(key) <= ROLES[role].marks | _LABEL_WORDS | _NEUTRAL_WORDS


def _rivals(role: str, guess: str, rows: Sequence[Row], chosen: dict[str, str]) -> list[str]:
    """Return the keys that might hold a role in place of the guessed key, such as `target_sound`.

    A rival has no word that marks a role, but its values look like labels. A key that only repeats
    the values of the guess, of the opposite role or of a key that the user named is no rival.
    """
    opposite = OPPOSITES[role]
    explained_keys = [guess, *candidates(opposite, rows), *chosen.values()]
    role_marks = ROLES[role].marks | ROLES[opposite].marks | ROLES["question"].marks
    excluding_words = role_marks | _ALIAS_WORDS | {"background"}
    rivals = []
    for key, words in _nonstandard_keys(rows).items():
        if words & excluding_words or not _words_suit(role, words):
            continue
        values = _values(key, rows)
        if not _values_suit(role, words, values) or _repeats_any(key, explained_keys, rows):
            continue
        if words & _LABEL_WORDS or (role in _SOUND_ROLES and _are_mostly_known_sounds(values)):
            rivals.append(key)
    return rivals


def _repeats_any(key: str, other_keys: list[str], rows: Sequence[Row]) -> bool:
    """Return whether a key has the same first value as one of the other keys, in every row."""

    def first_values(of_key: str) -> list[tuple[str, ...]]:
        return [names(row.get(of_key))[:1] for row in rows]

    return first_values(key) in map(first_values, other_keys)


def _are_mostly_known_sounds(values: list[str]) -> bool:
    """Return whether the lexicon of sounds lists more than half of the values."""
    lexicon = sound_lexicon.load()
    known_count = sum(not lexicon.sound(value).unlisted for value in values)
    return 2 * known_count > len(values)


def video_key(rows: Sequence[Row]) -> str:
    """Return the key that identifies a video which several cases share, or "" if there is none.

    If several keys do, return the one that tells the fewest videos apart.
    """
    video_counts = {}
    for key, words in _nonstandard_keys(rows).items():
        if words & _VIDEO_WORDS and words <= _VIDEO_KEY_WORDS:
            values = _values(key, rows)
            distinct_count = len(set(values))
            if 1 < distinct_count < len(values):
                video_counts[key] = distinct_count
    return min(video_counts, key=video_counts.__getitem__, default="")
