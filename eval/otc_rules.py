"""OTC-Bench's scoring rules. The published ones keep their quirks and never change.

A rule reads an answer once and says what it names; `classify` turns that into a class.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import final_answers
from records import fingerprint, read_records
from signatures import Signature

if TYPE_CHECKING:  # the published rules start sooner without it
    import object_answers

FINAL_ANSWER_HELP = "give a published rule the answer without echo, reasoning or tokens"
PUBLISHED = ("frozen", "format_tolerant")  # by release 0.1.0
RULES = (*PUBLISHED, "semantic", "assertion")  # the last is published too, by release 0.2.0
Ledger = Mapping[str, tuple[str, frozenset[str]]]  # rule A's status and categories, by core
DEFAULT_RULE = "format_tolerant"
ALIASES_FILE = Path(__file__).with_name("lexicon") / "otc_aliases.jsonl"
COLOURS = "red green blue yellow black white gray grey brown orange purple pink".split()
REFUSAL = re.compile(
    "unknown|cannot determine|cannot be determined|unable to determine|not enough information"
    "|not sure|unclear"
)
_MARKDOWN = re.compile("[`*_]")
_NO_PART_OF_A_WORD = re.compile(r"[^a-z0-9\s-]")


class Reading(NamedTuple):
    """What an answer says: a refusal, or the categories that it is and that it mentions."""

    unknown: bool
    equals: frozenset[str] = frozenset()
    mentions: frozenset[str] = frozenset()
    with_person: frozenset[str] = frozenset()  # `semantic`: mentions that a person rides or holds
    doubtful: bool = False  # `assertion`: ambiguous, whatever it mentions


def normalise(answer: str) -> str:
    """Return the text that the published rules match.

    >>> normalise("**The** red fire-truck!")
    'fire-truck'
    """
    words = _NO_PART_OF_A_WORD.sub(" ", _MARKDOWN.sub("", answer.lower())).split()
    if words and words[0] in ("a", "an", "the"):
        del words[0]
    if words and words[0] in COLOURS:
        del words[0]
    return " ".join(words)


@cache
def published_aliases() -> dict[str, list[str]]:
    return {row["category"]: row["aliases"] for _, row in read_records(ALIASES_FILE)}


def aliases(category: str) -> list[str]:
    return published_aliases().get(category, [category])


def _parts(text: str) -> list[str]:
    """Return what stands between the word boundaries of `occurs`."""
    return text.replace("-", " ").split(" ")


def occurs(alias: str, text: str) -> bool:
    """Return whether the alias stands in normalised text between word boundaries."""
    return alias in text and any(
        f"{before}{alias}{after}" in f" {text} " for before in " -" for after in " -"
    )


def deciding_words(answer: str, categories: Iterable[str]) -> list[str]:
    """Return the refusal, or else the aliases, that a published rule finds in an answer."""
    text = normalise(answer)
    return REFUSAL.findall(text) or [a for c in categories for a in aliases(c) if occurs(a, text)]


def reads_final(scoring: str, final_answer: bool) -> bool:
    """Return whether a rule reads the final answer. A published one does only when asked to."""
    return final_answer or scoring not in (*PUBLISHED, "assertion")


def is_unknown(answer: str) -> bool:
    """Return whether a published rule takes an answer for a refusal."""
    text = normalise(answer)
    return not text or bool(REFUSAL.search(text))


def _assertion_reader(categories: Iterable[str], ledger: Ledger) -> Callable[[str, bool], Reading]:
    import assertions

    steps = assertions.Steps({c: [c] for c in categories} | published_aliases(), is_unknown)

    def read_assertion(answer: str, about_patch: bool) -> Reading:
        core, speaks_of_patch = assertions.core(answer)
        status, named = ledger.get(core) or steps.decide(core)
        doubtful = status in ("ambiguous", "depiction") or (speaks_of_patch and not about_patch)
        return Reading(status == "unknown", mentions=named, doubtful=doubtful)

    return read_assertion


def as_reading(verdict: "object_answers.Verdict") -> Reading:
    return Reading(verdict.refusal != "", mentions=verdict.offered, with_person=verdict.with_person)


def reader(
    scoring: str, categories: Iterable[str], ledger: Ledger | None = None
) -> Callable[[str, bool], Reading]:
    """Return the function that reads an answer under a rule, for a suite with these categories.

    Its second argument says that the question was about the patch, as under donor-check.
    """
    if scoring == "assertion":
        return _assertion_reader(categories, ledger or {})
    if scoring == "semantic":
        import object_answers

        matcher = object_answers.Matcher(categories)

        def read_meaning(answer: str, about_patch: bool) -> Reading:
            return as_reading(matcher.read(answer, about_patch=about_patch))

        return read_meaning
    seek = _seeker(categories)

    def read_words(answer: str, about_patch: bool) -> Reading:
        text = normalise(answer)
        return Reading(unknown=True) if not text or REFUSAL.search(text) else seek(text)

    return read_words


def mentioned(categories: Iterable[str]) -> Callable[[str], frozenset[str]]:
    """Return the function that gives the categories whose names occur in an answer."""
    seek = _seeker(categories)
    return lambda answer: seek(normalise(answer)).mentions


def _seeker(categories: Iterable[str]) -> Callable[[str], Reading]:
    starting_with: dict[str, list[tuple[str, str]]] = {}
    for category in categories:
        for alias in aliases(category):
            starting_with.setdefault(_parts(alias)[0], []).append((alias, category))

    def seek(text: str) -> Reading:
        found = [name for part in set(_parts(text)) for name in starting_with.get(part, ())]
        equals = frozenset(category for alias, category in found if alias == text)
        mentions = frozenset(category for alias, category in found if occurs(alias, text))
        return Reading(False, equals, mentions)

    return seek


def classify(reading: Reading, condition: str, target: str, donor: str, scoring: str) -> str:
    """Return an answer's class: the first that fits. Other rules have format_tolerant's classes."""
    unknown, equals, mentions, _, doubtful = reading
    if unknown:
        return "unknown"
    if doubtful:
        return "ambiguous_both"
    frozen = scoring == "frozen"
    named = equals if frozen else mentions
    if condition == "donor-check":
        if donor in named:
            return "donor_correct"
        return "descriptive_correct" if donor in mentions else "incorrect"
    patched = condition in ("T", "N-near")
    if target in named:
        names_both = patched and donor in named and scoring not in ("frozen", "assertion")
        return "ambiguous_both" if names_both else "target_correct"
    if not patched or donor not in mentions:
        return "other_error"
    if frozen:
        return "strict_donor" if donor in equals else "descriptive_donor"
    return "donor_follow"


def signature(scoring: str, ledger: Ledger | None = None) -> Signature:
    """Return the parts of a signature that identify the rule."""
    if scoring == "semantic":
        import object_answers

        return Signature.parse(object_answers.version())._replace(scoring=scoring)
    listed = {core: [status, sorted(own)] for core, (status, own) in (ledger or {}).items()}
    looked_up = (fingerprint(listed) if listed else "none") if scoring == "assertion" else ""
    return Signature(scoring=scoring, rules="1", ledger=looked_up)


def unmatchable(categories: Iterable[str]) -> list[str]:
    """Return a warning if the published rules can never match some category, as with "orange"."""
    lost = [c for c in sorted(categories) if all(normalise(a) != a for a in aliases(c))]
    return [f"the published rules cannot match {', '.join(lost)}."] if lost else []


def misread_test(categories: Iterable[str]) -> Callable[[str], bool]:
    """Return a quick test for the kinds of answer that the published rules are known to misread."""
    names = {alias for category in categories for alias in aliases(category)}
    plurals = {name + ending for name in names for ending in ("s", "es")}
    cues = {"not", "t", "no", "neither", "distractor", "pasted", "displaying", "showing", "hot"}

    def looks_misread(answer: str) -> bool:
        words = normalise(answer).split()
        return (
            not words  # a colour alone, or another script
            or not plurals.isdisjoint(words)
            or (not cues.isdisjoint(words) and not names.isdisjoint(words))
            or ("t" in words and not {"can", "don"}.isdisjoint(words))  # can't tell, don't know
        )

    return looks_misread


# Kept for programs written against earlier releases.


def has_think_tags(answer: str) -> bool:
    return final_answers.REASONING in dict(final_answers.read(answer).aside)


def rules_version(scoring: str, ledger: Ledger | None = None) -> str:
    return str(signature(scoring, ledger)).removeprefix("|")


def classifier(
    scoring: str, categories: Iterable[str], ledger: Ledger | None = None
) -> Callable[[str, str, str, str], str]:
    import judges

    return judges.of_objects(scoring, set(categories), ledger).label
