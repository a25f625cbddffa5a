"""Show why an answer gets its label: the normalised text, what matched and what cancelled it.

Name a prediction's id, or type an answer with its references.
"""

import argparse
import sys
from pathlib import Path

import answers
import console
import facts
import object_answers
import otc_rules
import otc_suite
import prose
import sound_claims
import sound_events
import sound_lexicon
import studies
from console import InputError, show
from records import fold_id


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
    if (
        args.answer is None
        or args.id
        or [bool(args.target), bool(args.source), bool(args.audio and args.subtitle)].count(True)
        != 1
    ):
        raise InputError(
            "name an id, or type --answer with --target, with --source, or with --audio and "
            "--subtitle."
        )
    if fault := answers.unusable(args.answer, needs_final=not args.target):
        raise InputError(f"{fault}, so the scorers refuse it.")
    if args.target:
        target, donor = map(otc_suite.category_name, (args.target, args.donor))
        explain_object(args.answer, args.condition, target, donor, set())
    elif args.source:
        references: dict[str, tuple[str, ...]] = {"source": (args.source,)}
        references |= {"donor": (args.donor,)} if args.donor else {}
        explain_sounds(args.answer, references, args.lexicon)
    elif fault := facts.inseparable([args.audio], [args.subtitle]):
        raise InputError(f"{fault}. Give two different values.")
    else:
        explain_facts(args.answer, {"audio": (args.audio,), "subtitle": (args.subtitle,)})
    return 0


def look_up(args: argparse.Namespace) -> int:
    """Explain each answer that the runs hold for an id."""
    study, key, found = (
        studies.score(args.predictions, [otc_rules.DEFAULT_RULE], studies.choices(args), gaps=True),
        fold_id(args.id),
        0,
    )
    for run in study.otc:
        at = run.suite.position.find(key)
        if at is None:
            continue
        for pair in [pair for pair in run.suite.pairs if at in pair.requests and run.answers[at]][
            :1
        ]:
            condition = otc_suite.CONDITIONS[pair.requests.index(at)]
            show(f"{run.suite.ids[at]}, {run.model}, {run.suite.name}")
            explain_object(
                run.answers[at],
                condition,
                pair.target,
                "" if condition in ("O", "G") else pair.donor,
                run.suite.categories,
            )
            found += 1
    for task, scored in study.ost.items():
        for row in (row for row in scored.rows if fold_id(row["id"]) == key):
            case = scored.manifest.cases[key]
            show(
                f"{case.id} ({case.operation}, {row['condition']}), {row['model']}, "
                f"{scored.manifest.name}"
            )
            if task == "events":
                explain_sounds(row["description"], case.references, args.lexicon)
            else:
                explain_facts(row["answer"], case.references)
            found += 1
    if not found:
        raise InputError(
            f"no run has an answer with the id {args.id!r}. Check it, or name --predictions and "
            "--release."
        )
    return 0


def line(name: str, text: object) -> None:
    show(f"  {name:17}{text}")


def outcome(words: str, cue: str) -> str:
    return f"{words!r}, cancelled by {cue!r}" if cue else repr(words)


def show_statements(text: str) -> None:
    for statement in prose.statements(text):
        under = f"  (under {', '.join(h.strip() for h in statement.headings)})" * bool(
            statement.headings
        )
        line("  normalised", statement.text.strip() + under)


def explain_object(
    text: str, condition: str, target: str, donor: str, categories: set[str]
) -> None:
    own, about_patch = list(filter(None, (target, donor))), condition == "donor-check"
    categories = categories | set(own)
    line("answer", repr(text))
    line(
        "references",
        f"target {target}" + f", donor {donor}" * bool(donor) + f"; condition {condition}",
    )
    for rule in otc_rules.RULES:
        if rule == "semantic" and (fault := answers.unusable(text, needs_final=True)):
            line(rule, f"refused: {fault}")
            continue
        reading = otc_rules.reader(rule, categories)(text, about_patch)
        line(rule, otc_rules.classify(reading, condition, target, donor, rule))
        if rule == "semantic":
            show_statements(text)
            verdict = object_answers.Matcher(categories).read(text, about_patch=about_patch)
            for mention in verdict.mentions:
                line("  matched", f"{mention.category}: {outcome(mention.words, mention.cue)}")
            if verdict.refusal:
                line("  refusal", repr(verdict.refusal))
        else:
            line("  normalised", repr(otc_rules.normalise(text)))
            matched = ", ".join(map(repr, otc_rules.deciding_words(text, own)))
            line("  refusal" if reading.unknown else "  matched", matched or "nothing")
    show()


def explain_sounds(text: str, references: dict[str, tuple[str, ...]], lexicons: list[Path]) -> None:
    lexicon = sound_lexicon.load(tuple(lexicons))
    line("answer", repr(text))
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
    verdict = facts.judge(text, references["audio"], references["subtitle"])
    items = facts.items(answers.final_answer(text))
    line("answer", repr(text))
    line("  normalised", " ".join(item.word.strip() or f"[{item.text}]" for item in items))
    for item in (item for item in items if item.readings):
        readings = sorted(" ".join(map(str, reading)).strip() for reading in item.readings)
        line("  value", f"{item.text!r} reads as {' or '.join(readings)}")
    for role, words in (("audio", verdict.audio), ("subtitle", verdict.subtitle)):
        other = references["subtitle" if role == "audio" else "audio"]
        covered = not words and any(
            facts.finds(form, items) for form in facts.forms(references[role], other)
        )
        state = (
            f"occurs as {words!r}"
            if words
            else "cancelled: the other value fits those words at least as well"
            if covered
            else "does not occur"
        )
        line(role, f"{references[role][0]}: {state}")
    line("label", verdict.label)
    show()


if __name__ == "__main__":
    sys.exit(console.run(main))
