"""A score's signature: all that must be the same for two scores to be compared."""

from collections.abc import Iterable
from typing import NamedTuple

# A score whose signature has one of these parts is marked with these words.
_MARKS = {
    "partial": "partial",
    "prompt": "changed prompt",
    "final-answer": "final answers",
    "as-is": "unread answers",
}


class Signature(NamedTuple):
    """The parts of a signature, which SCORING.md explains. An empty part is not printed.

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
        """Read a printed signature, or some parts of one. A part without a colon is the task."""
        values = {}
        for part in filter(None, text.split("|")):
            name, colon, value = part.partition(":")
            if colon:
                values[name.replace("-", "_")] = value
            else:
                values["task"] = part
        return cls(**{name: values[name] for name in cls._fields if name in values})

    @property
    def parts(self) -> dict[str, str]:
        """Return the parts that are printed after the task, by their printed names."""
        named_values = zip(self._fields[1:], self[1:], strict=True)
        return {name.replace("_", "-"): value for name, value in named_values if value}

    def __str__(self) -> str:
        return self.task + "".join(f"|{name}:{value}" for name, value in self.parts.items())


def joint(signatures: Iterable[Signature]) -> Signature:
    """Return one signature for several runs. Where they differ in a part, it lists every value.

    >>> str(joint([Signature("t", prompt="a1"), Signature("t")]))
    't|prompt:a1+default'
    """
    return Signature(*map(_joint_part, zip(*signatures, strict=True)))


def _joint_part(values: Iterable[str]) -> str:
    """Join the distinct values of one part with "+". Among others, an empty one is "default"."""
    distinct = sorted({value or "default" for value in values})
    return "" if distinct == ["default"] else "+".join(distinct)


def marks(signatures: Iterable[Signature]) -> list[str]:
    """Return short caveats about scores, such as "partial", to show in place of signatures."""
    parts = {part for signature in signatures for part in signature.parts}
    return [mark for part, mark in _MARKS.items() if part in parts]
