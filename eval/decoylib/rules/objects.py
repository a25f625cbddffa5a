"""The judge of an OTC answer under each rule, which gives the answer's class and its grounds."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from ..base.records import fingerprint
from ..base.signatures import Signature
from . import assertions, object_answers, otc_rules, prose
from .otc_rules import Naming
from .rulings import Finding, Mark, Ruling, Step, carried, in_prose

# Either category is "" if the image does not show it.
TargetAndDonor = tuple[str, str]
# Each entry of rule A's ledger is the core of an answer, its status, and its categories.
Ledger = tuple[tuple[str, str, frozenset[str]], ...]


class _Classed(Ruling):
    """A ruling whose label is an OTC class. Its grounds are those of the published rules."""

    def __init__(
        self, text: str, naming: Naming, condition: str, asked: TargetAndDonor, rule: str
    ) -> None:
        super().__init__(otc_rules.classify(naming, condition, *asked, rule))
        self.meaning = otc_rules.MEANINGS[self.label]
        self.text = text
        self.naming = naming
        self.target, self.donor = asked
        self.rule = rule

    def _categories(self) -> list[str]:
        """Return the target and the donor, leaving out either that the image does not show."""
        return [category for category in (self.target, self.donor) if category]

    def findings(self) -> list[Finding]:
        """Return the answer's words of refusal, or else its names for the target and the donor."""
        return [Finding(words) for words in otc_rules.deciding_words(self.text, self._categories())]

    def marks(self) -> list[Mark]:
        """Return the places where the answer refuses, or names the target or the donor."""
        normalised = otc_rules.normalise(self.text)
        marks = [Mark(*match.span()) for match in otc_rules.REFUSAL.finditer(normalised)]
        for category in self._categories():
            marks += self._category_marks(category, normalised)
        return carried(marks, normalised, self.text)

    def _category_marks(self, category: str, normalised: str) -> Iterator[Mark]:
        """Yield a mark for each alias of a category, or its plural, in the normalised answer."""
        longest_first = sorted(otc_rules.aliases(category), key=len, reverse=True)
        any_alias = "|".join(map(re.escape, longest_first))
        for number, match in enumerate(re.finditer(rf"\b(?:{any_alias})(e?s)?\b", normalised)):
            why_not = self._why_not(category, is_first=number == 0, is_plural=bool(match[1]))
            yield Mark(*match.span(), why_not)

    def _why_not(self, category: str, *, is_first: bool, is_plural: bool) -> str:
        """Return why the rule does not count a mention of a category, or "" if it counts."""
        if self.naming.unknown:
            return "[a refusal outranks it]"
        if self.rule == "assertion":
            if self.naming.doubtful:
                return "[the rule is in doubt]"
            is_head = is_first and category in self.naming.mentions
            return "" if is_head else "[not what the answer is about]"
        if is_plural:
            return "[this rule takes no plural]"
        if self.rule == "frozen" and category != self.donor and category not in self.naming.equals:
            return "[not the whole answer]"
        return ""

    def steps(self) -> Iterator[Step]:
        """Yield the steps that `explain` prints: the text that the rule reads, and its matches.

        The rule `assertion` reads the "core", which is the answer without an opening such as "The
        image shows a".
        """
        if self.rule == "assertion":
            core, _ = assertions.core(self.text)
            yield "core", repr(core)
            return
        yield "normalised", repr(otc_rules.normalise(self.text))
        step = "refusal" if self.label == "unknown" else "matched"
        yield step, ", ".join(map(str, self.findings())) or "nothing"

    def reason(self) -> str:
        """Return one line that says why the answer got its class."""
        if self.label == "unknown":
            return self._reason_for_unknown()
        if self.naming.doubtful:
            return "the rule is in doubt about what it asserts"
        if self.meaning == "ambiguous":
            return "names the target and the donor"
        if self.meaning == "other":
            return self._reason_for_other()
        return f"names the {self.meaning}"

    def _reason_for_unknown(self) -> str:
        """Return one line that says why the rule took the answer for a refusal."""
        findings = self.findings()
        if findings:
            refusal = findings[-1] if self.rule == "semantic" else findings[0]
            return f"a refusal: {refusal}"
        if otc_rules.normalise(self.text):
            return "the rule takes it for a refusal"
        return "the rule drops an article, a leading colour and other scripts, leaving nothing"

    def _reason_for_other(self) -> str:
        """Return one line that says why the answer counts for neither the target nor the donor."""
        if self.rule == "frozen" and self.target in self.naming.mentions:
            return "the target's name is not the whole answer"
        wanted = " or ".join(self._categories())
        others = ", ".join(sorted(self.naming.mentions))
        if others:
            return f"names {others}, and not {wanted}"
        return f"the rule finds no name of {wanted}"


class Offered(_Classed):
    """A ruling under the `semantic` rule, whose grounds are what the answer offers."""

    def __init__(
        self, text: str, offer: object_answers.Offer, condition: str, asked: TargetAndDonor
    ):
        naming = Naming(unknown=bool(offer.refusal), mentions=offer.offered)
        super().__init__(text, naming, condition, asked, "semantic")
        self.offer = offer

    @property
    def mentions(self) -> list[object_answers.ObjectMention]:
        """The answer's mentions of the target and of the donor."""
        asked = self._categories()
        return [mention for mention in self.offer.mentions if mention.category in asked]

    def findings(self) -> list[Finding]:
        """Return each mention of the target or the donor, and then any words of refusal."""
        findings = [Finding(mention.words, mention.cue) for mention in self.mentions]
        if self.offer.refusal:
            findings.append(Finding(self.offer.refusal))
        return findings

    def marks(self) -> list[Mark]:
        """Return the places where the answer names the target or the donor, or refuses."""
        statements = object_answers.claims(self.text)
        passages = [(mention.place, mention.cue) for mention in self.mentions]
        if self.offer.refusal:
            passages += [(passage, "") for passage in _passages(self.offer.refusal, statements)]
        return in_prose(self.text, statements, passages)

    def steps(self) -> Iterator[Step]:
        """Yield the answer's statements, its mentions of any category, and any refusal."""
        for statement in object_answers.claims(self.text):
            shown = statement.text.strip()
            headings = ", ".join(heading.strip() for heading in statement.headings)
            if headings:
                shown += f"  (under {headings})"
            yield "normalised", shown
        for mention in self.offer.mentions:
            yield "matched", f"{mention.category}: {Finding(mention.words, mention.cue)}"
        if self.offer.refusal:
            yield "refusal", repr(self.offer.refusal)


def _passages(words: str, statements: list[prose.Statement]) -> Iterator[prose.Passage]:
    """Yield the first place at which some words stand in each statement that has them."""
    for statement in statements:
        space_before = statement.text.find(f" {words} ")
        if space_before >= 0:
            start = space_before + 1
            yield prose.Passage(statement, start, start + len(words))


class ObjectJudge:
    """Judges answers under one rule, for a suite with the given categories.

    Call `judge(text, condition, target, donor)`. It is cached, since few answers differ.
    """

    def __init__(self, rule: str, categories: Iterable[str], ledger: Ledger = ()) -> None:
        self.rule = rule
        self.categories = set(categories)
        self.ledger = {core: (status, named) for core, status, named in ledger}
        self.seek = otc_rules.seeker(self.categories)
        if rule == "semantic":
            self.offer = lru_cache(4096)(object_answers.Matcher(self.categories).read)
        if rule == "assertion":
            aliases = {name: [name] for name in self.categories} | otc_rules.published_aliases()
            self.assertions = assertions.CoreDecider(aliases, otc_rules.is_unknown)
        self.naming = lru_cache(4096)(self._naming)
        self.judge = lru_cache(2**15)(self._judge)

    def _judge(self, text: str, condition: str, target: str, donor: str) -> Ruling:
        """Return the ruling on an answer. Under donor-check, only the donor is asked about."""
        about_patch = condition == "donor-check"
        asked = ("", donor) if about_patch else (target, donor)
        if self.rule == "semantic":
            return Offered(text, self.offer(text, about_patch=about_patch), condition, asked)
        return _Classed(text, self.naming(text, about_patch), condition, asked, self.rule)

    def _naming(self, text: str, about_patch: bool) -> Naming:
        """Return what a published rule finds in an answer: a refusal, or some categories."""
        if self.rule == "assertion":
            return self._asserted(text, about_patch)
        if otc_rules.is_unknown(text):
            return Naming(unknown=True)
        return self.seek(otc_rules.normalise(text))

    def _asserted(self, text: str, about_patch: bool) -> Naming:
        """Return what rule A finds in an answer, from its ledger or else by its steps.

        An answer that speaks of the patch is doubtful, unless the question was `about_patch`.
        """
        core, speaks_of_patch = assertions.core(text)
        status, categories = self.ledger.get(core) or self.assertions.decide(core)
        doubtful = status in ("ambiguous", "depiction") or (speaks_of_patch and not about_patch)
        return Naming(unknown=status == "unknown", mentions=categories, doubtful=doubtful)


def version(rule: str, ledger: Ledger) -> Signature:
    """Return the parts of a signature that identify a rule. Only rule A's include its ledger."""
    if rule == "semantic":
        return object_answers.version()
    ledger_digest = _ledger_digest(ledger) if rule == "assertion" else ""
    return Signature(scoring=rule, rules="1", ledger=ledger_digest)


def _ledger_digest(ledger: Ledger) -> str:
    """Return the fingerprint of rule A's ledger, or "none" if the ledger is empty."""
    entries = {core: [status, sorted(named)] for core, status, named in ledger}
    return fingerprint(entries) if entries else "none"
