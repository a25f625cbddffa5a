"""The data of the report's case browser, for one task.

A *card* shows one model's answers on a few *cases*: on an OTC pair, on a CLASH item, or on the
clips of one video. A case has its answers, and *traits* by which it can be filtered, such as its
causes. The traits are given under every rule, since the reader chooses the rule on the page.

Many cases have the same questions, answers and traits. Each of those is therefore listed once, and
a case refers to it by its number in the list.
"""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Generic, TypeVar

from ..base.records import Row, as_text
from ..scoring.failures import RIGHT, Cause
from ..scoring.items import Item
from ..scoring.score import Score
from ..scoring.sources import AUDIO_BLIND
from ..scoring.task import Task
from ..tasks.presentation import Card
from ..tasks.registry import PRESENTATIONS
from .attachments import Attachments
from .case_causes import CaseCauses
from .diagnosis import clause_of
from .shown_answers import ShownAnswer

_Listed = TypeVar("_Listed", bound=Hashable)
_Traits = tuple[tuple[str, tuple[str, ...]], ...]  # Each trait has a name, and some values.
# These fields of a suite get no menu: they differ in every case, or another menu has them.
_WITHOUT_MENU = re.compile(
    r"(^|[_.])(id|path|sha256|answer)$|^(image|prompt|question|cohort|operation|donor_category)$"
)
_ROUTE_REMARKS = {AUDIO_BLIND: "This run was sent the pictures, and no sound."}


class _Numbering(Generic[_Listed]):
    """A list that holds each distinct value once."""

    def __init__(self) -> None:
        self.numbers: dict[_Listed, int] = {}

    def number(self, value: _Listed) -> int:
        """Return a value's place in the list, adding the value if it is new."""
        return self.numbers.setdefault(value, len(self.numbers))


class CaseBrowser:
    """Collects the runs on one task's suite, and gives them as the page's script reads them."""

    def __init__(self, first: Score, attachments: Attachments) -> None:
        self.task = first.task
        self.suite = first.suite
        self.rule = first.rule  # The page opens under this rule.
        self.presentation = PRESENTATIONS[first.task]
        self.attachments = attachments
        self.questions = _Numbering[Item]()
        self.answers = _Numbering[ShownAnswer]()
        self.traits = _Numbering[_Traits]()
        self.cards: list[Row] = []
        self.causes: dict[str, Cause] = {}
        self.remarks: dict[str, str] = {}  # The page shows a model's remark on each of its cards.
        self.described: dict[str, Item] = {}  # Each case has the suite's fields of this item.

    def add(self, score: Score, answers: Mapping[Item, ShownAnswer]) -> None:
        """Add the cards of one run."""
        self.remarks[score.model] = _ROUTE_REMARKS.get(score.setup.route, "")
        traits = {rule: self._traits_by_case(score.under(rule)) for rule in self.task.rules.names}
        for card in self.presentation.cards(score):
            cases = []
            for name in card.cases:
                items = sorted(score.cases.by_name[name].values(), key=self.presentation.place)
                self.described[name] = card.described or items[0]
                by_rule = {rule: of_cases[name] for rule, of_cases in traits.items()}
                case = {"name": name, "group": items[0].group, "traits": by_rule}
                cases.append(case | {"asked": self._asked(items, answers)})
            heading = {"id": card.id, "model": score.model, "about": card.about}
            self.cards.append(heading | {"cases": cases})

    def _asked(self, items: Iterable[Item], answers: Mapping[Item, ShownAnswer]) -> list[Row]:
        """Return the number of each question, and the number of the answer to it."""
        return [
            {"question": self.questions.number(item), "answer": self.answers.number(answers[item])}
            for item in items
        ]

    def _traits_by_case(self, score: Score) -> dict[str, int]:
        """Return the number of each case's traits under a score's rule."""
        causes = CaseCauses(score)
        self.causes |= causes.known
        unusable = _cases_with_an_unusable_answer(score)
        return {
            name: self.traits.number(_traits(card, [] if name in unusable else causes.names(name)))
            for card in self.presentation.cards(score)
            for name in card.cases
        }

    def as_row(self) -> Row:
        """Return all that the page holds of the task."""
        files = self.attachments.files_of(self.suite)
        items = self.questions.numbers
        columns = map(self._column, sorted(items, key=self.presentation.place))
        fields = {name: self.suite.fields[item.id] for name, item in self.described.items()}
        return {
            "title": self.task.title,
            "rule": self.rule,
            "rules": list(filter(None, self.task.rules.names)),
            "columns": list(dict.fromkeys(columns)),
            "causes": {name: clause_of(cause) for name, cause in self.causes.items()},
            "remarks": self.remarks,
            "questions": [self._question(item, files.get(item)) for item in items],
            "answers": [answer.as_row() for answer in self.answers.numbers],
            "traits": list(map(dict, self.traits.numbers)),
            "fields": _fields_with_menus(fields),
            "cards": self.cards,
        }

    def _column(self, item: Item) -> str:
        """Return the name of the browser's column that shows the answers to an item."""
        return self.presentation.column(item.group, item.slot)

    def _question(self, item: Item, file: Path | None) -> Row:
        """Return a question for the page. "unseen" says why its pictures are hidden, if so."""
        return {
            "id": item.id,
            "column": self._column(item),
            "about": _about(self.task, item),
            "media": self.attachments.number(file),
            "unseen": self.presentation.shown_instead.get(item.condition, ""),
        }


def _cases_with_an_unusable_answer(score: Score) -> set[str]:
    """Return the cases in which a score's rule finds a text with no answer. They get no cause."""
    reads_final = score.task.rules.reads_final(score.rule, score.chosen)
    readings = score.readings.items()
    unusable = {item for item, reading in readings if reading.fault(needs_final=reads_final)}
    cases = score.cases.by_name.items()
    return {name for name, case in cases if not unusable.isdisjoint(case.values())}


def _traits(card: Card, causes: Sequence[str]) -> _Traits:
    """Return a case's traits: those of its card, its causes, and whether it is right or wrong."""
    traits = {**card.traits, "cause": causes}
    if causes:
        traits["result"] = ["right" if RIGHT in causes else "wrong"]
    return tuple((name, tuple(values)) for name, values in traits.items())


def _about(task: Task, item: Item) -> str:
    """Return what an answer is judged against, after the question if each item has its own."""
    roles = [role for role in item.references if role in task.labels(item)] or item.references
    references = ", ".join(f"{role}: {item.references[role][0]}" for role in roles)
    return references if task.prompt else f"{item.prompt} {references}".strip()


def _fields_with_menus(fields_by_case: Mapping[str, Row]) -> dict[str, dict[str, str]]:
    """Return each case's values of those fields of the suite that are worth a menu.

    Ids, paths and lists are not, and neither is a field that has only one value.
    """
    texts = {name: _field_texts(fields) for name, fields in fields_by_case.items()}
    values: dict[str, set[str]] = {}
    for of_case in texts.values():
        for key, text in of_case.items():
            values.setdefault(key, set()).add(text)
    return {
        name: {key: text for key, text in of_case.items() if len(values[key]) > 1}
        for name, of_case in texts.items()
    }


def _field_texts(fields: Row) -> dict[str, str]:
    """Return the text of each field that is not empty, and is no id, path or list."""
    return {
        key: as_text(value)
        for key, value in fields.items()
        if not _WITHOUT_MENU.search(key) and not isinstance(value, list) and as_text(value)
    }
