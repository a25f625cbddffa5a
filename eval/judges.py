"""The only way from a text to its label, for the scorers, the library, `explain` and the report.

A judge reads an answer by a rule, against an item's references, and returns a Ruling. Each loads
its own rule's files when it is made, so that no task waits for another's.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache, partial
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import final_answers
import otc_rules

if TYPE_CHECKING:
    from marks import Mark
    from sound_lexicon import Lexicon

References = Mapping[str, tuple[str, ...]]  # by role: the label, then its aliases
Step = tuple[str, str]  # what a rule did, and what came of it
RIGHT_OBJECTS = ("target_correct", "donor_correct", "descriptive_correct")
RIGHT_SOUNDS = {"CLEAN": "source", "MUTE": "neither", "SWAP": "donor", "MIX": "source and donor"}


class Item(NamedTuple):
    """An OTC request or an OST case, with what its answers are judged against."""

    id: str
    kind: str  # the request's condition, or the case's operation
    references: References
    prompt: str = ""


class Label(NamedTuple):
    """What a rule makes of one answer."""

    label: str
    correct: bool
    words: tuple[str, ...]  # that matched
    cues: tuple[str, ...]  # that cancelled a match


class Ruling(Label):
    """A label with its grounds. Only people read marks and steps, so they are made on demand."""

    marks: Callable[[], list["Mark"]]  # the places in the text that decided it
    steps: Callable[[], Iterable[Step]]
    reason: Callable[[], str]  # in a line
    by_role: Mapping[str, tuple[str, str]]  # the words that matched a reference, and their cue
    offered: frozenset[str] | None = None  # every category that `semantic` finds on offer


Judge = Callable[[str, Item], Ruling]


def ruling(
    label: str,
    correct: bool,
    by_role: Mapping[str, tuple[str, str]],
    places: Callable[[], list["Mark"]] = list,
    steps: Callable[[], Iterable[Step]] = list,
) -> Ruling:
    """Return the ruling of a judge that seeks each reference by itself."""
    words, cues = (tuple(own[at] for own in by_role.values() if own[at]) for at in (0, 1))
    found = Ruling(label, correct, words, cues)
    found.marks, found.steps, found.by_role = places, steps, by_role
    found.reason = lambda: "; ".join(
        f"{role}: {outcome(*own) if own[0] else 'not found'}" for role, own in by_role.items()
    )
    return found


def otc_item(name: str, condition: str, target: str, donor: str, prompt: str = "") -> Item:
    roles = {"target": target, "donor": "" if condition in ("O", "G") else donor}
    return Item(name, condition, {role: (text,) for role, text in roles.items() if text}, prompt)


def outcome(words: str, cue: str) -> str:
    return f"{words!r}, cancelled by {cue!r}" if cue else repr(words)


def statement_steps(text: str) -> Iterator[Step]:
    import prose

    for statement in prose.statements(text):
        headings = ", ".join(heading.strip() for heading in statement.headings)
        yield "normalised", statement.text.strip() + (f"  (under {headings})" if headings else "")


def _asked(item: Item) -> tuple[str, str]:
    """Return an OTC request's target and donor, with "" for one that it does not show."""
    target = "" if item.kind == "donor-check" else item.references.get("target", ("",))[0]
    return target, item.references.get("donor", ("",))[0]


def _object_reason(
    label: str, reading: otc_rules.Reading, asked: tuple[str, str], rule: str
) -> str:
    """Return why an OTC answer that is no refusal has its class."""
    if reading.doubtful:
        return "the rule is in doubt about what it asserts"
    if label not in ("other_error", "incorrect"):
        roles = ("target", "donor") if label == "ambiguous_both" else ("donor",)
        roles = ("target",) if label == "target_correct" else roles
        return f"names the {' and the '.join(roles)}"
    if rule == "frozen" and asked[0] in reading.mentions:
        return "the target's name is not the whole answer"
    wanted, others = " or ".join(filter(None, asked)), ", ".join(sorted(reading.mentions))
    return f"names {others}, and not {wanted}" if others else f"the rule finds no name of {wanted}"


class _Published:
    """The judge of a published OTC rule. A call gives `label`'s class, and adds its grounds."""

    def __init__(self, rule: str, categories: set[str], ledger: otc_rules.Ledger | None) -> None:
        self.rule, self.read = rule, lru_cache(4096)(otc_rules.reader(rule, categories, ledger))

    def label(self, text: str, condition: str, target: str, donor: str) -> str:
        reading = self.read(text, condition == "donor-check")
        return otc_rules.classify(reading, condition, target, donor, self.rule)

    def __call__(self, text: str, item: Item) -> Ruling:
        import assertions
        import marks

        asked, reading = _asked(item), self.read(text, item.kind == "donor-check")
        label = self.label(text, item.kind, *asked)
        words = tuple(otc_rules.deciding_words(text, filter(None, asked)))

        def steps() -> Iterator[Step]:
            if self.rule == "assertion":
                yield "core", repr(assertions.core(text)[0])
            else:
                yield "normalised", repr(otc_rules.normalise(text))
                matched = ", ".join(map(repr, words)) or "nothing"
                yield "refusal" if label == "unknown" else "matched", matched

        def reason() -> str:
            if label != "unknown":
                return _object_reason(label, reading, asked, self.rule)
            if words:
                return f"a refusal: {words[0]!r}"
            if otc_rules.normalise(text):
                return "the rule takes it for a refusal"
            return "the rule drops an article, a leading colour and other scripts, leaving nothing"

        found = Ruling(label, label in RIGHT_OBJECTS, words, ())
        found.marks, found.steps = partial(marks.of_aliases, text, reading, asked, self.rule), steps
        found.reason = reason
        return found


class _Semantic:
    """The judge of `semantic`, likewise."""

    def __init__(self, categories: set[str]) -> None:
        import object_answers

        self.read = lru_cache(4096)(object_answers.Matcher(categories).read)

    def label(self, text: str, condition: str, target: str, donor: str) -> str:
        reading = otc_rules.as_reading(self.read(text, about_patch=condition == "donor-check"))
        return otc_rules.classify(reading, condition, target, donor, "semantic")

    def __call__(self, text: str, item: Item) -> Ruling:
        import marks

        asked, verdict = _asked(item), self.read(text, about_patch=item.kind == "donor-check")
        label = self.label(text, item.kind, *asked)
        mentions = [mention for mention in verdict.mentions if mention.category in asked]
        words = tuple(filter(None, [*(mention.words for mention in mentions), verdict.refusal]))

        def steps() -> Iterator[Step]:
            yield from statement_steps(text)
            yield from (("matched", f"{m.category}: {outcome(*m[1:3])}") for m in verdict.mentions)
            yield from [("refusal", repr(verdict.refusal))] if verdict.refusal else ()

        cues = tuple(mention.cue for mention in mentions if mention.cue)
        found = Ruling(label, label in RIGHT_OBJECTS, words, cues)
        found.marks, found.steps = partial(marks.of_objects, text, verdict, asked), steps
        found.offered = verdict.offered
        found.reason = lambda: (
            f"a refusal: {verdict.refusal!r}"
            if verdict.refusal
            else _object_reason(label, otc_rules.as_reading(verdict), asked, "semantic")
        )
        return found


def of_objects(
    rule: str, categories: set[str], ledger: otc_rules.Ledger | None = None
) -> _Published | _Semantic:
    """Return the judge of an OTC rule, for a suite with these categories."""
    return _Semantic(categories) if rule == "semantic" else _Published(rule, categories, ledger)


def of_sounds(lexicon: "Lexicon") -> Judge:
    """Return the judge whose label says which sounds are reported: the source, the donor, both."""
    import marks
    import sound_claims

    def judge(text: str, item: Item) -> Ruling:
        references = item.references.items()
        mentions = {role: sound_claims.matching(text, names, lexicon) for role, names in references}
        verdicts = {role: sound_claims.verdict(events) for role, events in mentions.items()}
        label = " and ".join(role for role in verdicts if verdicts[role].reported) or "neither"

        def steps() -> Iterator[Step]:
            yield from sound_claims.steps(text, lexicon)
            for role, (name, *_) in references:
                reported, words, cue = verdicts[role]
                yield "5. match", f"{role} {name}: {'reported' if reported else 'not reported'}"
                yield "   asks for", str(lexicon.sound(name))
                yield "   matched", outcome(words, cue) if words else "nothing"

        def places() -> list["Mark"]:
            return marks.of_events(text, chain(*mentions.values()))

        by_role = {role: (verdict.words, verdict.cue) for role, verdict in verdicts.items()}
        return ruling(label, label == RIGHT_SOUNDS.get(item.kind), by_role, places, steps)

    return judge


def of_facts(text: str, item: Item) -> Ruling:
    """Judge which of a CLASH item's two values occur."""
    import facts
    import marks

    audio, subtitle = item.references["audio"], item.references["subtitle"]
    occurrences = facts.occurrences(final := final_answers.read(text).text, audio, subtitle)
    verdict = facts.verdict(occurrences)

    def steps() -> Iterator[Step]:
        said = facts.items(final)
        yield "normalised", " ".join(part.word.strip() or f"[{part.text}]" for part in said)
        for value in (part for part in said if part.readings):
            readings = sorted(" ".join(map(str, reading)).strip() for reading in value.readings)
            yield "value", f"{value.text!r} reads as {' or '.join(readings)}"
        for role, names, rival in (("audio", audio, subtitle), ("subtitle", subtitle, audio)):
            if words := getattr(verdict, role):
                yield role, f"{names[0]}: occurs as {words!r}"
            elif any(facts.finds(form, said) for form in facts.forms(names, rival)):
                yield role, f"{names[0]}: cancelled: the other value fits those words as well"
            else:
                yield role, f"{names[0]}: does not occur"

    by_role = {"audio": (verdict.audio, ""), "subtitle": (verdict.subtitle, "")}
    places = partial(marks.of_values, text, occurrences)
    return ruling(verdict.label, verdict.label == "audio", by_role, places, steps)
