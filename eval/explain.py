"""Show why an answer gets its label: the normalised text, what matched and what cancelled it.

Name a prediction's id, or type an answer with its references.
"""

import argparse
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

import answers
import assertions
import console
import facts
import gate
import object_answers
import otc_rules
import otc_suite
import prose
import sound_claims
import sound_events
import sound_lexicon
import studies
import tasks
from answers import Reading
from console import InputError, show
from records import fold_id
from tasks import TASKS, Choices, Item


def main(argv: list[str]) -> int:
    parser = console.parser(
        __doc__,
        "S0001__O",
        '--answer "Hot dog" --target cup --donor dog',
        '--answer "No barking, only rain" --source dog --donor rain',
        '--answer "sixty-four per cent" --audio 64% --subtitle 46%',
    )
    add = parser.add_argument
    add("id", nargs="?", help="a request's or a case's id")
    add(
        "--predictions",
        type=Path,
        nargs="+",
        default=[],
        metavar="F",
        help="where to look it up (default: the cached runs)",
    )
    add("--answer", metavar="TEXT")
    add("--target", help="OTC: the target's category")
    add("--donor", default="", help="the donor's category, or the donor sound")
    add("--condition", choices=otc_suite.CONDITIONS, default="T", help="OTC (default: %(default)s)")
    add("--source", help="MUTE, SWAP, MIX: the visible source's sound")
    add("--audio", help="CLASH: the spoken value")
    add("--subtitle", help="CLASH: the subtitle's value")
    studies.add_options(parser)
    args = parser.parse_args(argv)

    if args.id and args.answer is None:
        return look_up(args)
    typed = {"otc": args.target, "events": args.source, "clash": args.audio and args.subtitle}
    named = [task for task, given in typed.items() if given]
    if args.answer is None or args.id or len(named) != 1:
        raise InputError(
            "name an id, or type --answer with --target, with --source, or with --audio and "
            "--subtitle."
        )
    (task,), chosen = named, studies.choices(args)
    console.warn(*studies.unused_options(named, [], chosen))
    reading = gate.reading(task, args.answer, needs_final=not TASKS[task].rules)
    if reading.fault:
        _show_answer(reading)
        raise InputError(f"{reading.fault}, so the scorers refuse it.")
    roles = ("target", "source", "donor", "audio", "subtitle")
    references = {role: (getattr(args, role),) for role in roles if getattr(args, role)}
    _EXPLAINERS[task](reading, Item("", args.condition, references), chosen)
    return 0


def look_up(args: argparse.Namespace) -> int:
    """Explain each answer that the runs hold for an id."""
    chosen = studies.choices(args)
    study = studies.score(args.predictions, [], chosen, gaps=True)
    found = [
        (task, scored, one)
        for task, scores in study.by_task.items()
        for scored in scores
        for one in TASKS[task].answers(scored)
        if fold_id(one.item.id) == fold_id(args.id)
    ]
    if not found:
        raise InputError(
            f"no run has an answer with the id {args.id!r}. Check it, or name --predictions and "
            "--release."
        )
    for task, scored, (item, model, condition, reading, _) in found:
        asked = f" ({item.kind}, {condition})" if condition else ""
        show(f"{item.id}{asked}, {model}, {scored.dataset}")
        _EXPLAINERS[task](reading, item, chosen)
    for fields in dict.fromkeys(
        study.ost[task].manifest.fields for task, *_ in found if task in study.ost
    ):
        console.note(f"fields:    {fields}")
    console.warn(*study.unused)
    return 0


def line(name: str, text: object) -> None:
    show(f"  {name:17}{text}")


def outcome(words: str, cue: str) -> str:
    return f"{words!r}, cancelled by {cue!r}" if cue else repr(words)


def show_statements(text: str) -> None:
    for statement in prose.statements(text):
        headings = ", ".join(heading.strip() for heading in statement.headings)
        line("  normalised", statement.text.strip() + (f"  (under {headings})" if headings else ""))


def _show_answer(reading: Reading) -> None:
    line("answer", repr(reading.text))
    for kind, text in reading.aside:
        line("  set aside", f"{kind}: {console.excerpt(text, 200)}")
    if reading.final != reading.text.strip():
        line("  final answer", repr(reading.final))


def _explain_object(
    reading: Reading, item: Item, chosen: Choices, categories: Iterable[str] = ()
) -> None:
    roles = ("target", "donor")
    target, donor = (otc_suite.category_name(item.references.get(r, ("",))[0]) for r in roles)
    item, known = tasks.otc_item("", item.kind, target, donor), {*categories, target, donor} - {""}
    _show_answer(reading)
    references = ", ".join(f"{role} {name}" for role, (name,) in item.references.items())
    line("references", f"{references}; condition {item.kind}")
    for rule in otc_rules.RULES:
        reads_final = otc_rules.reads_final(rule, chosen.final_answer)
        if reads_final and (fault := answers.no_final_answer(reading)):
            line(rule, f"refused: {fault}")
            continue
        text = reading.final if reads_final else reading.text
        found = tasks.object_judge(rule, known, studies.folder_of("otc", chosen))(text, item)
        line(rule, found.label)
        if rule == "semantic":
            show_statements(text)
            verdict = object_answers.Matcher(known).read(
                text, about_patch=item.kind == "donor-check"
            )
            for mention in verdict.mentions:
                line("  matched", f"{mention.category}: {outcome(mention.words, mention.cue)}")
            if verdict.refusal:
                line("  refusal", repr(verdict.refusal))
        elif rule == "assertion":
            line("  core", repr(assertions.core(text)[0]))
        else:
            line("  normalised", repr(otc_rules.normalise(text)))
            matched = ", ".join(map(repr, found.words)) or "nothing"
            line("  refusal" if found.label == "unknown" else "  matched", matched)
    show()


def explain_object(
    text: str, condition: str, target: str, donor: str, categories: set[str]
) -> None:
    item = tasks.otc_item("", condition, target, donor)
    _explain_object(answers.reading(text, needs_final=False), item, Choices(), categories)


def explain_sounds(text: str, references: dict[str, tuple[str, ...]], lexicons: list[Path]) -> None:
    reading = answers.reading(text, needs_final=True)
    _explain_sounds(reading, Item("", "", references), Choices(lexicon=lexicons))


def _explain_sounds(reading: Reading, item: Item, chosen: Choices) -> None:
    text, references = reading.final, item.references
    lexicon = sound_lexicon.load(tuple(chosen.lexicon))
    _show_answer(reading)
    show_statements(text)
    for event in sound_events.events(text, lexicon):
        line("  found", f"{' + '.join(filter(None, event[:2]))}: {outcome(event.words, event.cue)}")
    for role, names in references.items():
        sound, verdict = lexicon.sound(names[0]), sound_claims.judge(text, names, lexicon)
        line(role, f"{names[0]}: {'reported' if verdict.reported else 'not reported'}")
        asks = " + ".join(
            " or ".join(sorted(part)) for part in (sound.things, sound.noises) if part
        )
        line("  asks for", "its own words (it is not in the lexicon)" if sound.unlisted else asks)
        line("  matched", outcome(verdict.words, verdict.cue) if verdict.words else "nothing")
    show()


def explain_facts(text: str, references: dict[str, tuple[str, ...]]) -> None:
    _explain_facts(answers.reading(text, needs_final=True), Item("", "", references), Choices())


def _explain_facts(reading: Reading, case: Item, _: Choices) -> None:
    references = case.references
    if fault := facts.inseparable(references["audio"], references["subtitle"]):
        raise InputError(f"{fault}. Give two different values.")
    verdict = facts.judge(reading.final, references["audio"], references["subtitle"])
    items = facts.items(reading.final)
    _show_answer(reading)
    line("  normalised", " ".join(item.word.strip() or f"[{item.text}]" for item in items))
    for item in (item for item in items if item.readings):
        readings = sorted(" ".join(map(str, value)).strip() for value in item.readings)
        line("  value", f"{item.text!r} reads as {' or '.join(readings)}")
    for role, words in (("audio", verdict.audio), ("subtitle", verdict.subtitle)):
        other = references["subtitle" if role == "audio" else "audio"]
        if words:
            state = f"occurs as {words!r}"
        elif any(facts.finds(form, items) for form in facts.forms(references[role], other)):
            state = "cancelled: the other value fits those words at least as well"
        else:
            state = "does not occur"
        line(role, f"{references[role][0]}: {state}")
    line("label", verdict.label)
    show()


_EXPLAINERS: dict[str, Callable[[Reading, Item, Choices], None]] = {
    "otc": _explain_object,
    "events": _explain_sounds,
    "clash": _explain_facts,
}

if __name__ == "__main__":
    sys.exit(console.run(main))
