"""The sound lexicon: things, the noises that they make, and what a label asks for in those terms.

A row of lexicon/sounds.jsonl is one of these (data/SCHEMA.md describes the fields):

    {"thing": "dog", "is_a": ["animal"], "names": ["puppy"], "makes": ["bark", "growl"]}
    {"noise": "bark", "words": ["woof"], "usually": ["dog"]}
    {"labels": ["vehicle horn"], "mean": "road vehicle horn"}
    {"ignore": ["hot dog"]}
    {"also_seen": ["walk", "engine"]}
"""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ..base.console import Faults
from ..base.records import Row, fingerprint, read_records
from ..base.releases import LEXICON
from .prose import normalise
from .words import Phrases, stem

SOUNDS_FILE = LEXICON / "sounds.jsonl"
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
# Words of a label that say nothing about which sound it is.
MINOR_WORDS = frozenset(
    "a an the of on in at by with and or etc sound sounds noise people ( )".split()
)
EMPTY_WORDS = MINOR_WORDS | frozenset(
    """, / playing using driving calling food
    flyby firing shooting banging running opening closing striking impact bounce bouncing
    burbling launch lighting igniting spinning grinding shaving drying digging tree
    pecking nails swords timber writing wheels snow arc beeping popping electric computer
    knife""".split()
)


class Term(NamedTuple):
    """One meaning of a phrase."""

    kind: str  # "thing" or "noise"
    name: str
    context: frozenset[str] = frozenset()  # a homonym counts only with one of these stems near


class Sound(NamedTuple):
    """What a label asks for: one of the things, making one of the noises. Either may be empty."""

    things: frozenset[str]
    noises: frozenset[str]
    unlisted: tuple[tuple[str, ...], ...] = ()  # of a label that the lexicon lacks: content words
    needs: frozenset[str] = frozenset()  # stems, one of which the description must also have

    def __str__(self) -> str:
        asked = " + ".join(" or ".join(sorted(part)) for part in (self.things, self.noises) if part)
        return "its own words (it is not in the lexicon)" if self.unlisted else asked


class Lexicon:
    def __init__(self, rows: list[Row]) -> None:
        self.given, self.digest = rows, fingerprint(rows)
        self.phrases = Phrases[Term | None]()
        self.labels: dict[str, str] = {}
        self.needs: dict[str, frozenset[str]] = {}
        self.rows: dict[tuple[str, str], Row] = {}
        self.also_seen = {stems(words) for row in rows for words in row.get("also_seen", ())}
        for row in rows:
            kind = next(kind for kind in FIELDS if kind in row)
            for label in map(normalise, row.get("labels", ())):
                self.labels[label] = row["mean"]
                self.needs[label] = frozenset(map(stem, row.get("needs", ())))
            for phrase in row.get("ignore", ()):
                self.phrases.add(normalise(phrase), None, verb=True)
            if kind in ("thing", "noise"):
                self.add(kind, row)
        self.kinds = cache(self.find_kinds)
        self.makes = cache(self.find_makes)
        self.sound = cache(self.read_label)

    def __reduce__(self) -> tuple[object, ...]:
        return Lexicon, (self.given,)

    def add(self, kind: str, row: Row) -> None:
        """Add a thing or a noise. A second row with the same name extends the first."""
        known = self.rows.setdefault((kind, row[kind]), {})
        for name in row.get("kinds", ()):
            self.add("thing", {"thing": name, "is_a": [row[kind]]})
        known |= {
            key: known.get(key, []) + v if isinstance(v, list) else v for key, v in row.items()
        }
        for phrase in (row[kind], *row.get("names", ()), *row.get("words", ())):
            self.add_phrase(phrase, Term(kind, row[kind]))
        context = frozenset(stem(word) for word in row.get("context", ()))
        for phrase in row.get("homonyms", ()):
            self.add_phrase(phrase, Term(kind, row[kind], context))

    def add_phrase(self, phrase: str, term: Term) -> None:
        """List a phrase. A noise inflects, unless listed in its -ing form: "low" is no lowing."""
        is_gerund = " " not in phrase and phrase.endswith("ing") and stem(phrase) != phrase
        self.phrases.add(normalise(phrase), term, verb=term.kind == "noise" and not is_gerund)

    def find_kinds(self, kind: str, name: str) -> frozenset[str]:
        """Return a name and everything that it is a kind of."""
        found, waiting = set(), [name]
        while waiting:
            found.add(latest := waiting.pop())
            waiting += set(self.rows.get((kind, latest), {}).get("is_a", ())) - found
        return frozenset(found)

    def find_makes(self, thing: str) -> frozenset[str]:
        """Return a thing's noises, with those that it inherits and those usual for its kinds."""
        rows = (self.rows.get(("thing", name), {}) for name in self.kinds("thing", thing))
        usual = (
            row["noise"]
            for row in self.rows.values()
            if any(thing in self.kinds("thing", maker) for maker in row.get("usually", ()))
        )
        return frozenset([*(noise for row in rows for noise in row.get("makes", ())), *usual])

    def noise(self, name: str) -> Row:
        return self.rows["noise", name]

    def narrowest(self, kind: str, names: set[str]) -> frozenset[str]:
        """Return the names of which no other is a kind: "guitar" of "instrument / guitar"."""
        return frozenset(
            a for a in names if not any(a != b and a in self.kinds(kind, b) for b in names)
        )

    def read_label(self, label: str) -> Sound:
        """Return what a label asks for, read with the same phrases as a description."""
        text = normalise(self.labels.get(normalise(label), label))
        things, noises, rest = set[str](), set[str](), text
        for hit, terms in self.phrases.find(text):
            made = {noise for thing in things for noise in self.makes(thing)}
            listed = [term for term in terms if term and not term.context]
            if listed:
                exact = [t for t in listed if t.name == text[hit.start : hit.end]]
                term = next(
                    (t for t in listed if t.kind == "noise" and t.name in made),
                    (exact or listed)[0],
                )
                (things if term.kind == "thing" else noises).add(term.name)
                rest = rest[: hit.start] + " " * (hit.end - hit.start) + rest[hit.end :]
        if len(things) > 1:  # the music of "flute music", or the person of "person playing flute"
            things -= {"music", "person"}
        needs = self.needs.get(normalise(label), frozenset())
        sound = Sound(self.narrowest("thing", things), self.narrowest("noise", noises), (), needs)
        if sound.things:
            made = {noise for thing in sound.things for noise in self.makes(thing)}
            sound = sound._replace(noises=sound.noises & made)
        if (things or noises) and set(rest.split()).issubset(EMPTY_WORDS):
            return sound
        return sound._replace(
            unlisted=tuple(filter(None, map(content_words, re.split("[,/]", text))))
        )

    def related(self, one: str, other: str) -> bool:
        """Return whether two labels are the same sound, one a kind of the other, or siblings."""
        families = []
        for sound in map(self.sound, (one, other)):
            makers = sound.things or {
                thing
                for noise in sound.noises
                for thing in self.noise(noise).get("usually", [noise])
            }
            kinds = {name for thing in makers for name in self.kinds("thing", thing)}
            families.append(
                kinds - {"animal"} | {stem(word) for words in sound.unlisted for word in words}
            )
        return not families[0].isdisjoint(families[1])


def stems(words: str) -> tuple[str, ...]:
    return tuple(map(stem, words.split()))


def content_words(name: str) -> tuple[str, ...]:
    """Return the words that must all be said for an unlisted name: its nouns, or else its verbs.

    >>> content_words("playing a toy kazoo"), content_words("people ululating")
    (('toy', 'kazoo'), ('ululating',))
    """
    words = tuple(word for word in name.split() if word not in MINOR_WORDS) or tuple(name.split())
    nouns = tuple(word for word in words if not word.endswith("ing")) or words
    return tuple(word for word in nouns if word != "music") or nouns


def read_rows(path: Path, known: list[Row]) -> list[Row]:
    """Return a lexicon file's rows, refusing unknown fields and links that lead nowhere."""
    faults, rows = Faults(path), []
    for line, row in read_records(path):
        fields: Mapping[str, type] = next((FIELDS[kind] for kind in FIELDS if kind in row), {})
        lists = [item for value in row.values() if isinstance(value, list) for item in value]
        typed = fields and all(type(value) is fields.get(key) for key, value in row.items())
        if (
            typed
            and all(isinstance(item, str) for item in lists)
            and ("labels" in row) == ("mean" in row)
        ):
            rows.append((line, row))
        else:
            faults.add(
                line,
                "not a thing, noise, labels, ignore or also_seen row with only its own fields.",
            )
    every = [*known, *(row for _, row in rows)]
    names = {(kind, row[kind]) for row in every for kind in ("thing", "noise") if kind in row}
    for line, row in rows:
        links = [("thing" if "thing" in row else "noise", name) for name in row.get("is_a", ())]
        links += [("noise", name) for name in row.get("makes", []) + row.get("implies", [])]
        links += [("thing", name) for name in row.get("usually", ())]
        links += [("noise", row["by_default"])] if "by_default" in row else []
        for kind, name in (link for link in links if link not in names):
            faults.add(line, f"there is no {kind} called {name!r}.")
    faults.check(
        'A row looks like {"thing": "kazoo", "is_a": ["musical instrument"], "names": '
        '["mirliton"]}.'
    )
    return [row for _, row in rows]


def load(extra: Sequence[Path] = ()) -> Lexicon:
    """Return the built-in lexicon, extended by a tuple of the user's files."""
    return _extended(extra) if extra else _built_in()


@cache
def _built_in() -> Lexicon:
    return _extended(())


def _extended(extra: Sequence[Path]) -> Lexicon:
    rows: list[Row] = []
    for path in (SOUNDS_FILE, *extra):
        rows += read_rows(path, rows)
    return Lexicon(rows)
