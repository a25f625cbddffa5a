"""A score's signature: all that must be the same for two scores to be compared."""

from collections.abc import Iterable
from typing import NamedTuple

_MARKS = {
    "partial": "partial",
    "prompt": "changed prompt",
    "final-answer": "final answers",
    "as-is": "unread answers",
}


class Signature(NamedTuple):
    """SCORING.md says what each part means. One that is empty is not printed.

    >>> str(Signature.parse("otc|data:cbbf9b1c|rules:1")._replace(final_answer="1"))
    'otc|data:cbbf9b1c|rules:1|final-answer:1'
    """

    task: str = ""
    data: str = ""
    inputs: str = ""
    scoring: str = ""
    rules: str = ""
    ledger: str = ""
    lexicon: str = ""
    final_answer: str = ""
    prompt: str = ""
    cohort: str = ""
    conditions: str = ""
    partial: str = ""
    subset: str = ""
    as_is: str = ""
    stats: str = ""
    resample: str = ""

    @classmethod
    def parse(cls, text: str) -> "Signature":
        """Return a printed signature, or some parts of one."""
        split = (part.partition(":") for part in text.split("|") if part)
        parts = dict((n.replace("-", "_"), v) if colon else ("task", n) for n, colon, v in split)
        return cls(**{name: parts[name] for name in cls._fields if name in parts})

    @property
    def parts(self) -> dict[str, str]:
        """Those that are printed after the task, by their printed names."""
        named = zip(self._fields[1:], self[1:], strict=True)
        return {name.replace("_", "-"): value for name, value in named if value}

    def __str__(self) -> str:
        return self.task + "".join(f"|{name}:{value}" for name, value in self.parts.items())


def joint(signatures: Iterable[Signature]) -> Signature:
    """Return one signature for the runs in one file, with each value of a part that they differ in.

    >>> str(joint([Signature("t", prompt="a1"), Signature("t")]))
    't|prompt:a1+default'
    """
    parts = (sorted({own or "default" for own in part}) for part in zip(*signatures, strict=True))
    return Signature(*("" if own == ["default"] else "+".join(own) for own in parts))


def marks(signatures: Iterable[Signature]) -> list[str]:
    """Return what must be said of some scores where there is no room for their signatures."""
    parts = {part for signature in signatures for part in signature.parts}
    return [mark for part, mark in _MARKS.items() if part in parts]
