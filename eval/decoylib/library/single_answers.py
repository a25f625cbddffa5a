"""The label of a single answer that comes with its own references, and with no suite."""

from collections.abc import Sequence

from ..base.console import InputError, excerpt
from ..base.records import names, native
from ..rules import sound_claims, sound_lexicon
from ..rules.rulings import Ruling
from ..scoring.choices import Choices
from ..scoring.items import Item
from ..scoring.misreadings import BY_MEANING
from ..scoring.task import Task
from ..tasks import otc_suite
from ..tasks.otc_suite import category_name, references
from ..tasks.registry import TASKS
from . import arguments
from .arguments import FilePath, Names, listed, paths
from .messages import as_input_errors


def reports_sound(
    description: object, sound: Names, *, lexicon: FilePath | Sequence[FilePath] = ()
) -> bool:
    """Return whether a description reports hearing a sound: a label, or a label and its aliases.

    >>> reports_sound("No barking, only rain.", "dog")
    False
    >>> reports_sound("A mirliton drones.", ["kazoo", "mirliton"])
    True
    """
    sounds = _names(sound, "sound")
    with as_input_errors():
        known = sound_lexicon.load(paths(lexicon))
    return sound_claims.reports(judged_text(TASKS["events"], description), sounds, known)


def clash_label(
    answer: object, *, audio: Names, subtitle: Names, question: str = "", scoring: str | None = None
) -> str:
    """Return which fact occurs in an answer: "audio", "subtitle", "both" or "neither".

    With `scoring="semantic"`, it is the fact that the answer gives.
    A fact is a string, or a list of its spellings. An echo of `question` is set aside.

    >>> clash_label("Not 46 but sixty-four.", audio="64 percent", subtitle=["46 percent", "46pc"])
    'both'
    """
    task = TASKS["clash"]
    facts = {"audio": _names(audio, "audio"), "subtitle": _names(subtitle, "subtitle")}
    task.typed(facts, "")  # This refuses two facts that no answer could tell apart.
    return _ruling(task, scoring, Choices(), answer, Item("", facts, prompt=question)).label


def object_class(
    answer: object,
    *,
    target: str,
    donor: str = "",
    condition: str = "T",
    scoring: str | None = None,
    final_answer: bool = False,
    categories: Names = (),
) -> str:
    """Return the class of an OTC answer, such as "target_correct" or "donor_follow".

    `categories` are the other categories of the answer's suite. They can change the class, and
    the default rule: that is `semantic` if any category is not one of OTC-Bench's.

    >>> object_class("Two collies.", target="oven", donor="dog", scoring="semantic")
    'donor_follow'
    """
    task = TASKS["otc"]
    target = _names(target, "target")[0]
    if condition not in task.conditions:
        raise InputError(f"the condition must be one of {', '.join(task.conditions)}.")
    of_suite = [category_name(name) for name in (target, donor, *listed(categories)) if name]
    chosen = Choices(categories=of_suite, final_answer=final_answer)
    item = Item("", references(condition, target, donor), slot=condition)
    return _ruling(task, scoring, chosen, answer, item).label


def _ruling(task: Task, rule: str | None, chosen: Choices, answer: object, item: Item) -> Ruling:
    """Return the ruling on an answer that comes with no suite."""
    arguments.check_rule(rule, task.rules.names)
    rule = rule or (
        task.rules.default if otc_suite.are_published(chosen.categories) else BY_MEANING
    )
    text = judged_text(task, answer, item.prompt, task.rules.reads_final(rule, chosen))
    return task.judge(None, rule, chosen)(text, item)


def judged_text(task: Task, answer: object, prompt: str = "", reads_final: bool = True) -> str:
    """Return what a rule reads of one answer, which must pass the gate."""
    reading = task.rows.read(native(answer), "", (prompt,))
    if fault := reading.fault(needs_final=reads_final):
        raise InputError(f"{fault}, so the scorers refuse it.")
    return reading.final if reads_final else reading.text


def _names(value: object, role: str) -> tuple[str, ...]:
    """Return a reference, given as a name or a list of names, as a tuple of its names."""
    spellings = names(list(value) if isinstance(value, tuple) else value)
    if not spellings or not any(map(str.isalnum, spellings[0])):
        raise InputError(f"{role} is {excerpt(value)}. Give a name, or a list of names.")
    return spellings
