"""The sound lexicon: things, the noises that they make, and what a label asks for in those terms.

A row of lexicon/sounds.jsonl is one of these (data/SCHEMA.md describes the fields):

    {"thing": "dog", "is_a": ["animal"], "names": ["puppy"], "makes": ["bark", "growl"]}
    {"noise": "bark", "words": ["woof"], "usually": ["dog"]}
    {"labels": ["vehicle horn"], "mean": "road vehicle horn"}
    {"ignore": ["hot dog"]}
    {"also_seen": ["walk", "engine"]}
"""

import re
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from ..base.console import Faults
from ..base.records import Row, fingerprint, read_records
from ..base.releases import LEXICON
from .prose import normalise
from .words import Phrases, stem

SOUNDS_FILE = LEXICON / "sounds.jsonl"
# For each kind of row, these are the fields that it may have, and their types.
FIELDS: dict[str, dict[str, type]] = {
    "thing": {
        "thing": str,
        "is_a": list,
        "names": list,
        "kinds": list,
        "makes": list,
        "implies": list,
        "homonyms": list,
        "context": list,
        "audible": bool,
    },
    "noise": {
        "noise": str,
        "is_a": list,
        "words": list,
        "usually": list,
        "homonyms": list,
        "context": list,
        "must_be_named": bool,
        "needs_thing": bool,
        "device": bool,
        "by_default": str,
        "implies": list,
        "anything": bool,
        "figurative": bool,
    },
    "labels": {"labels": list, "mean": str, "needs": list},
    "ignore": {"ignore": list},
    "also_seen": {"also_seen": list},
}
# These words of a label say nothing about which sound it is.
MINOR_WORDS = frozenset(
    "a an the of on in at by with and or etc sound sounds noise people ( )".split()
)
# A label still counts as listed if these are its only words that the lexicon does not know.
EMPTY_WORDS = MINOR_WORDS | frozenset(
    """, / playing using driving calling food
    flyby firing shooting banging running opening closing striking impact bounce bouncing
    burbling launch lighting igniting spinning grinding shaving drying digging tree
    pecking nails swords timber writing wheels snow arc beeping popping electric computer
    knife""".split()
)


class Term(NamedTuple):
    """One meaning of a phrase."""

    kind: str  # This is "thing" or "noise".
    name: str
    context: frozenset[str] = frozenset()  # A homonym counts only near one of these stems.


class Sound(NamedTuple):
    """What a label asks for: one of the things, making one of the noises. Either may be empty."""

    things: frozenset[str]
    noises: frozenset[str]
    # If the lexicon lacks the label, these are the content words of each name in the label.
    unlisted: tuple[tuple[str, ...], ...] = ()
    # If there are stems here, the description must also have one of them.
    needs: frozenset[str] = frozenset()

    def __str__(self) -> str:
        if self.unlisted:
            return "its own words (it is not in the lexicon)"
        choices = [" or ".join(sorted(names)) for names in (self.things, self.noises) if names]
        return " + ".join(choices)


class Lexicon:
    """The rows of the sound lexicon, ready to be looked up.

    `kinds`, `makes` and `sound` are the cached forms of `_kinds`, `_makes` and `_sound`.
    """

    def __init__(self, rows: list[Row]) -> None:
        self.given_rows = rows
        self.digest = fingerprint(rows)
        self.phrases = Phrases[Term | None]()  # A phrase that is to be ignored means None.
        self.label_meanings: dict[str, str] = {}
        self.label_needs: dict[str, frozenset[str]] = {}
        self.rows: dict[tuple[str, str], Row] = {}  # A key is "thing" or "noise", and a name.
        self.also_seen: set[tuple[str, ...]] = set()
        for row in rows:
            self._add_row(row)
        self.kinds = cache(self._kinds)
        self.makes = cache(self._makes)
        self.sound = cache(self._sound)

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle a lexicon as its rows, since its caches cannot be pickled."""
        return Lexicon, (self.given_rows,)

    def _add_row(self, row: Row) -> None:
        """Add a row of a lexicon file, whose keys data/SCHEMA.md describes.

        A row defines a thing or a noise, gives the meaning of some labels, or lists words that may
        name what is merely seen, or phrases to ignore.
        """
        self.also_seen.update(map(stems, row.get("also_seen", ())))
        for label in map(normalise, row.get("labels", ())):
            self.label_meanings[label] = row["mean"]
            self.label_needs[label] = frozenset(map(stem, row.get("needs", ())))
        for phrase in row.get("ignore", ()):
            self.phrases.add(normalise(phrase), None, verb=True)  # Any inflection is ignored too.
        kind = _kind_of_row(row)
        if kind in ("thing", "noise"):
            self._add_entry(kind, row)

    def _add_entry(self, kind: str, row: Row) -> None:
        """Add a thing or a noise, with its narrower kinds and its phrases.

        A second row with the same name extends the lists of the first, and replaces other fields.
        """
        name = row[kind]
        entry = self.rows.setdefault((kind, name), {})
        for narrower in row.get("kinds", ()):
            self._add_entry("thing", {"thing": narrower, "is_a": [name]})
        for field, value in row.items():
            entry[field] = entry.get(field, []) + value if isinstance(value, list) else value
        for phrase in (name, *row.get("names", ()), *row.get("words", ())):
            self._add_phrase(phrase, Term(kind, name))
        context = frozenset(map(stem, row.get("context", ())))
        for phrase in row.get("homonyms", ()):
            self._add_phrase(phrase, Term(kind, name, context))

    def _add_phrase(self, phrase: str, term: Term) -> None:
        """List a phrase for a thing or a noise. A noise's phrase matches in every inflection.

        A word that is listed in its -ing form matches only so: "lowing" does not match "low".
        """
        is_gerund = " " not in phrase and phrase.endswith("ing") and stem(phrase) != phrase
        self.phrases.add(normalise(phrase), term, verb=term.kind == "noise" and not is_gerund)

    def thing(self, name: str) -> Row:
        """Return the lexicon's row for a thing."""
        return self.rows["thing", name]

    def noise(self, name: str) -> Row:
        """Return the lexicon's row for a noise."""
        return self.rows["noise", name]

    def _kinds(self, kind: str, name: str) -> frozenset[str]:
        """Return the name of a "thing" or a "noise", and everything that it is a kind of."""
        reached = set()
        waiting = [name]
        while waiting:
            current = waiting.pop()
            reached.add(current)
            parents = self.rows.get((kind, current), {}).get("is_a", ())
            waiting += set(parents) - reached
        return frozenset(reached)

    def _makes(self, thing: str) -> frozenset[str]:
        """Return the noises that a thing can make.

        They are the noises listed for it or for anything that it is a kind of, and the noises whose
        usual maker is this thing or a kind of it.
        """
        noises = set()
        for kind in self.kinds("thing", thing):
            noises.update(self.rows.get(("thing", kind), {}).get("makes", ()))
        return frozenset(noises | self._usual_noises.get(thing, set()))

    @cached_property
    def _usual_noises(self) -> dict[str, set[str]]:
        """The noises that each thing, or a kind of it, is the usual maker of."""
        noises: dict[str, set[str]] = {}
        for row in self.rows.values():
            for usual_maker in row.get("usually", ()):
                for thing in self.kinds("thing", usual_maker):
                    noises.setdefault(thing, set()).add(row["noise"])
        return noises

    def _made_by_any(self, things: Iterable[str]) -> set[str]:
        """Return the noises that any of these things can make."""
        return {noise for thing in things for noise in self.makes(thing)}

    def _narrowest(self, kind: str, names: set[str]) -> frozenset[str]:
        """Return the names that are not broader than another: "guitar", but not "instrument"."""
        broader: set[str] = set()
        for name in names:
            broader |= self.kinds(kind, name) - {name}
        return frozenset(names - broader)

    def _sound(self, label: str) -> Sound:
        """Return what a label asks for, reading it with the same phrases as a description.

        If the label has words that matter and that the lexicon lacks, the sound is `unlisted`.
        """
        text = normalise(self.label_meanings.get(normalise(label), label))
        things, noises, unknown_words = self._read_label(text)
        if len(things) > 1:  # "Flute music" and "person playing flute" both ask for a flute.
            things -= {"music", "person"}
        is_listed = bool(things or noises) and EMPTY_WORDS.issuperset(unknown_words)
        asked_things = self._narrowest("thing", things)
        asked_noises = self._narrowest("noise", noises)
        if asked_things:
            asked_noises &= self._made_by_any(asked_things)
        unlisted = () if is_listed else _unlisted_names(text)
        needs = self.label_needs.get(normalise(label), frozenset())
        return Sound(asked_things, asked_noises, unlisted, needs)

    def _read_label(self, text: str) -> tuple[set[str], set[str], list[str]]:
        """Return the things and the noises that a normalised label names, and its other words."""
        things: set[str] = set()
        noises: set[str] = set()
        rest = text
        for (start, end), meanings in self.phrases.find(text):
            terms = [term for term in meanings if term and not term.context]
            if not terms:
                continue
            term = self._likeliest_term(terms, text[start:end], things)
            if term.kind == "thing":
                things.add(term.name)
            else:
                noises.add(term.name)
            rest = rest[:start] + " " * (end - start) + rest[end:]
        return things, noises, rest.split()

    def _likeliest_term(self, terms: list[Term], words: str, earlier_things: set[str]) -> Term:
        """Return the meaning that some words of a label have, out of their possible `terms`.

        A noise that an earlier thing of the label makes comes first, as in "rooster crowing". Next
        comes a term whose name is those very words, and then the first term.
        """
        made = self._made_by_any(earlier_things)
        for term in terms:
            if term.kind == "noise" and term.name in made:
                return term
        return next((term for term in terms if term.name == words), terms[0])

    def related(self, label: str, other: str) -> bool:
        """Return whether two labels are the same sound, one a kind of the other, or siblings."""
        return not self._family(label).isdisjoint(self._family(other))

    def _family(self, label: str) -> set[str]:
        """Return the names that a label shares with the labels that are related to it.

        They are all that its makers are kinds of, except "animal", and its unlisted words' stems.
        """
        sound = self.sound(label)
        makers = set(sound.things)
        if not makers:
            for noise in sound.noises:
                makers.update(self.noise(noise).get("usually", [noise]))
        family = {kind for maker in makers for kind in self.kinds("thing", maker)}
        family.discard("animal")
        for words in sound.unlisted:
            family.update(map(stem, words))
        return family


def stems(words: str) -> tuple[str, ...]:
    """Return the stem of each word in a phrase."""
    return tuple(map(stem, words.split()))


def _unlisted_names(label: str) -> tuple[tuple[str, ...], ...]:
    """Return the content words of each name in a label. Commas and slashes part the names."""
    names = (_content_words(name) for name in re.split("[,/]", label))
    return tuple(words for words in names if words)


def _content_words(name: str) -> tuple[str, ...]:
    """Return the words that must all be said for an unlisted name: its nouns, or else its verbs.

    >>> _content_words("playing a toy kazoo"), _content_words("people ululating")
    (('toy', 'kazoo'), ('ululating',))
    """
    words = tuple(word for word in name.split() if word not in MINOR_WORDS) or tuple(name.split())
    nouns = tuple(word for word in words if not word.endswith("ing")) or words
    return tuple(word for word in nouns if word != "music") or nouns


def _kind_of_row(row: Row) -> str:
    """Return a row's kind, such as "thing" or "labels", or "" if it is of no known kind."""
    return next((kind for kind in FIELDS if kind in row), "")


def _is_well_formed(row: Row) -> bool:
    """Return whether a row is of a known kind, and has only that kind's fields in their types.

    Its lists must hold strings, and a row of labels must say what they mean.
    """
    kind = _kind_of_row(row)
    if not kind:
        return False
    for field, value in row.items():
        if type(value) is not FIELDS[kind].get(field):
            return False
        if isinstance(value, list) and not all(isinstance(item, str) for item in value):
            return False
    return ("labels" in row) == ("mean" in row)


def _links(row: Row) -> list[tuple[str, str]]:
    """Return each thing or noise that a row refers to, as "thing" or "noise" and its name."""
    parent_kind = "thing" if "thing" in row else "noise"
    links = [(parent_kind, name) for name in row.get("is_a", ())]
    links += [("noise", name) for name in row.get("makes", []) + row.get("implies", [])]
    links += [("thing", name) for name in row.get("usually", ())]
    if "by_default" in row:
        links.append(("noise", row["by_default"]))
    return links


def _defined(rows: Iterable[Row]) -> set[tuple[str, str]]:
    """Return each thing or noise that has a row, as "thing" or "noise" and its name."""
    return {(kind, row[kind]) for row in rows for kind in ("thing", "noise") if kind in row}


def _read_rows(path: Path, earlier_rows: list[Row]) -> list[Row]:
    """Return a lexicon file's rows. Stop with an input error if any row is malformed.

    It is also an error to refer to a thing or a noise that has no row here or in `earlier_rows`.
    """
    faults = Faults(path)
    numbered_rows = []
    for line, row in read_records(path):
        if _is_well_formed(row):
            numbered_rows.append((line, row))
        else:
            faults.add(
                line,
                "not a thing, noise, labels, ignore or also_seen row with only its own fields.",
            )
    rows = [row for _, row in numbered_rows]
    defined = _defined([*earlier_rows, *rows])
    for line, row in numbered_rows:
        for kind, name in _links(row):
            if (kind, name) not in defined:
                faults.add(line, f"there is no {kind} called {name!r}.")
    faults.check(
        'A row looks like {"thing": "kazoo", "is_a": ["musical instrument"], "names": '
        '["mirliton"]}.'
    )
    return rows


def load(extra: Sequence[Path] = ()) -> Lexicon:
    """Return the built-in lexicon, extended by any files of the user's."""
    return _extended(extra) if extra else _built_in()


@cache
def _built_in() -> Lexicon:
    """Return the built-in lexicon, which is read only once."""
    return _extended(())


def _extended(extra: Sequence[Path]) -> Lexicon:
    """Read the built-in file and then the extra files, and return one lexicon of all their rows."""
    rows: list[Row] = []
    for path in (SOUNDS_FILE, *extra):
        rows += _read_rows(path, rows)
    return Lexicon(rows)
