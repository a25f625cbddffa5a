"""The judge of an OTC answer under each rule: its class, and the grounds for it."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from ..base.records import fingerprint
from ..base.signatures import Signature
from . import assertions, object_answers, otc_rules, prose
from .otc_rules import Naming
from .rulings import Finding, Mark, Ruling, Step, carried, in_prose

Asked = tuple[str, str]  # the target and the donor, with "" for one that the image does not show
Ledger = tuple[tuple[str, str, frozenset[str]], ...]  # rule A's cores, with status and categories


class _Classed(Ruling):
    """A ruling under `frozen` or `format_tolerant`."""

    def __init__(self, text: str, naming: Naming, condition: str, asked: Asked, rule: str) -> None:
        super().__init__(otc_rules.classify(naming, condition, *asked, rule))
        self.meaning = otc_rules.MEANINGS[self.label]
        self.text, self.naming, self.asked, self.rule = text, naming, asked, rule

    def findings(self) -> list[Finding]:
        return list(map(Finding, otc_rules.deciding_words(self.text, filter(None, self.asked))))

    def marks(self) -> list[Mark]:
        plain = otc_rules.normalise(self.text)
        found = [Mark(*match.span()) for match in otc_rules.REFUSAL.finditer(plain)]
        for category in filter(None, self.asked):
            names = sorted(otc_rules.aliases(category), key=len, reverse=True)
            pattern = rf"\b(?:{'|'.join(map(re.escape, names))})(e?s)?\b"
            for number, match in enumerate(re.finditer(pattern, plain)):
                why_not = self._why_not(category, number, is_plural=bool(match[1]))
                found.append(Mark(*match.span(), why_not))
        return carried(found, plain, self.text)

    def _why_not(self, category: str, number: int, *, is_plural: bool) -> str:
        naming = self.naming
        if naming.unknown:
            return "[a refusal outranks it]"
        if self.rule == "assertion":
            is_head = category in naming.mentions and number == 0
            return (
                "[the rule is in doubt]"
                if naming.doubtful
                else ""
                if is_head
                else "[not what the answer is about]"
            )
        if is_plural:
            return "[this rule takes no plural]"
        is_part = category not in naming.equals and category != self.asked[-1]
        return "[not the whole answer]" if self.rule == "frozen" and is_part else ""

    def steps(self) -> Iterator[Step]:
        if self.rule == "assertion":
            yield "core", repr(assertions.core(self.text)[0])
        else:
            yield "normalised", repr(otc_rules.normalise(self.text))
            matched = ", ".join(map(str, self.findings())) or "nothing"
            yield "refusal" if self.label == "unknown" else "matched", matched

    def reason(self) -> str:
        if self.label == "unknown":
            return self._refusal()
        if self.naming.doubtful:
            return "the rule is in doubt about what it asserts"
        if self.meaning != "other":
            return f"names the {self.meaning.replace('ambiguous', 'target and the donor')}"
        if self.rule == "frozen" and self.asked[0] in self.naming.mentions:
            return "the target's name is not the whole answer"
        wanted = " or ".join(filter(None, self.asked))
        if others := ", ".join(sorted(self.naming.mentions)):
            return f"names {others}, and not {wanted}"
        return f"the rule finds no name of {wanted}"

    def _refusal(self) -> str:
        if found := self.findings():
            return f"a refusal: {found[-1 if self.rule == 'semantic' else 0]}"
        if otc_rules.normalise(self.text):
            return "the rule takes it for a refusal"
        return "the rule drops an article, a leading colour and other scripts, leaving nothing"


class Offered(_Classed):
    """A ruling under `semantic`."""

    def __init__(self, text: str, offer: object_answers.Offer, condition: str, asked: Asked):
        naming = Naming(bool(offer.refusal), mentions=offer.offered)
        super().__init__(text, naming, condition, asked, "semantic")
        self.offer = offer
        self.mentions = [mention for mention in offer.mentions if mention.category in asked]

    def findings(self) -> list[Finding]:
        found = [Finding(mention.words, mention.cue) for mention in self.mentions]
        return found + ([Finding(self.offer.refusal)] if self.offer.refusal else [])

    def marks(self) -> list[Mark]:
        found = [(mention.place, mention.cue) for mention in self.mentions]
        statements, refusal = prose.claims(self.text), self.offer.refusal
        for statement in statements if refusal else ():
            if (at := statement.text.find(f" {refusal} ")) >= 0:
                found.append((prose.Passage(statement, at + 1, at + 1 + len(refusal)), ""))
        return in_prose(self.text, statements, found)

    def steps(self) -> Iterator[Step]:
        for statement in prose.statements(self.text):
            under = ", ".join(heading.strip() for heading in statement.headings)
            yield "normalised", statement.text.strip() + (f"  (under {under})" if under else "")
        for mention in self.offer.mentions:
            yield "matched", f"{mention.category}: {Finding(mention.words, mention.cue)}"
        if self.offer.refusal:
            yield "refusal", repr(self.offer.refusal)


class ObjectJudge:
    """One rule, for a suite with these categories."""

    def __init__(self, rule: str, categories: Iterable[str], ledger: Ledger = ()) -> None:
        self.rule, self.categories = rule, set(categories)
        self.ledger = {core: (status, named) for core, status, named in ledger}
        self.seek = otc_rules.seeker(self.categories)
        if rule == "semantic":
            self.offer = lru_cache(4096)(object_answers.Matcher(self.categories).read)
        if rule == "assertion":
            names = {name: [name] for name in self.categories} | otc_rules.published_aliases()
            self.assertions = assertions.Steps(names, otc_rules.is_unknown)
        self.naming = lru_cache(4096)(self._naming)
        self.judge = lru_cache(2**15)(self._judge)  # few answers differ, even between runs

    def _judge(self, text: str, condition: str, target: str, donor: str) -> Ruling:
        about_patch = condition == "donor-check"
        asked = "" if about_patch else target, donor
        if self.rule == "semantic":
            return Offered(text, self.offer(text, about_patch=about_patch), condition, asked)
        return _Classed(text, self.naming(text, about_patch), condition, asked, self.rule)

    def _naming(self, text: str, about_patch: bool) -> Naming:
        if self.rule == "assertion":
            core, speaks_of_patch = assertions.core(text)
            status, named = self.ledger.get(core) or self.assertions.decide(core)
            doubtful = status in ("ambiguous", "depiction") or (speaks_of_patch and not about_patch)
            return Naming(status == "unknown", mentions=named, doubtful=doubtful)
        return Naming(True) if otc_rules.is_unknown(text) else self.seek(otc_rules.normalise(text))


def version(rule: str, ledger: Ledger) -> Signature:
    """Return the parts of a signature that identify a rule."""
    if rule == "semantic":
        return object_answers.version()
    listed = {core: [status, sorted(named)] for core, status, named in ledger}
    looked_up = (fingerprint(listed) if listed else "none") if rule == "assertion" else ""
    return Signature(scoring=rule, rules="1", ledger=looked_up)
