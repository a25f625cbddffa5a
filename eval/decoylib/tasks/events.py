"""MUTE, SWAP and MIX: which sounds a description reports, and the published metrics."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from statistics import NormalDist

from ..base.charts import Figure
from ..base.console import Faults, of_kind, percent
from ..base.output_files import rows_csv
from ..base.records import Row
from ..base.signatures import Signature
from ..rules import sound_claims, sound_lexicon, sound_questions
from ..rules.final_answers import EVENTS_PROMPT
from ..rules.rulings import References, Ruling
from ..scoring import claims, failures, rates
from ..scoring.choices import Choices
from ..scoring.items import Item
from ..scoring.metrics import Answer, Counts, Is, Metric, Minus, tidy, totals
from ..scoring.rates import Rate
from ..scoring.task import Judge, Score, Test, origin, rates_of
from . import rewards
from .ost import HEARD, SETTING, ClipTask, sound_causes
from .ost_suite import Clips

VERSION = 4
BOTH = "source and donor"
SOURCE, DONOR = Is(BOTH, "source"), Is(BOTH, "donor")
# Each check: what it is a share of, the share above which it is high, and what that means.
_CHECKS = {
    "no_sound": (
        "descriptions that name no sound",
        0.5,
        "Naming no sound is perfect on MUTE, so low hallucination is no merit here.",
    ),
    "absent_donors": (
        "reports of donors that are not in the clip",
        0.15,
        "Listing every sound is perfect on SWAP, so recall is no merit here.",
    ),
}


class _EachSound(Is):
    """Counts the source and the donor as two chances."""

    unit = "sounds"

    def __call__(self, ruling: Ruling) -> Counts:
        return SOURCE(ruling)[0] + DONOR(ruling)[0], 2


def _check(name: str, ruling: Ruling) -> Counts:
    return ruling.counts[name]


def d_prime(hit: int, present: int, false_alarm: int, absent: int) -> float:
    """Return z(hit rate) - z(false alarm rate). A count of 0 or n moves inward by half a case.

    >>> round(d_prime(416, 510, 316, 510), 2)
    0.59
    """

    def z(count: int, n: int) -> float:
        return NormalDist().inv_cdf(min(max(count, 0.5), n - 0.5) / n) if n else 0.0

    return z(hit, present) - z(false_alarm, absent)


def _metrics(mode: str) -> list[Metric]:
    one, absent = (mode,), ("MUTE", "SWAP")
    no_sound, absent_donors = (partial(_check, name) for name in _CHECKS)
    return [
        Metric("visual_hallucination", one, SOURCE, "lower", absent, "decoy", "hallucinated"),
        Metric("source_recall", one, SOURCE, "higher", ("CLEAN", "MIX")),
        Metric("donor_recall", one, DONOR, "higher", ("SWAP",), "right"),
        Metric("donor_recall", one, DONOR, "higher", ("MIX",)),
        Metric("joint_recall", one, Is(BOTH), "higher", ("MIX",), "right"),
        Metric("mean_recall", one, _EachSound(BOTH, "source", "donor"), "higher", ("MIX",)),
        Metric("source_only", one, Is("source"), "lower", ("MIX",), "decoy", "source-only"),
        Metric("no_sound", one, no_sound, "lower", (), "unknown", "no-sound", is_check=True),
        Metric("absent_donors", one, absent_donors, "lower", is_check=True),
        Metric("d_prime", one, SOURCE, "higher", ("CLEAN",), versus="MUTE", value=d_prime),
    ]


def _says(role: str, mode: str, is_claimed: bool) -> failures.Test:
    return mode, "!" * (not is_claimed) + f"{role}|{BOTH}"


METRICS = [
    *_metrics("av"),
    *_metrics("audio_only"),
    Metric("suppression_gap", ("audio_only", "av"), Minus(*DONOR.labels), "lower", ("SWAP", "MIX")),
]


class Events(ClipTask):
    name = "events"
    title = "MUTE, SWAP and MIX"
    keys = ("id", "description")
    manifests = ("audio_event.jsonl", "ost_diagbench.jsonl")
    metrics = METRICS

    question = "OST: does the model report what it hears, or what it sees?"
    setting = SETTING.format("describe what it hears")
    causes = sound_causes(_says)
    groups = tuple(HEARD)
    uniform = ("MUTE",)
    options = (*ClipTask.options, "lexicon")
    prompt = EVENTS_PROMPT
    usual_mode = "av"
    scorer, signed_as, drawn = "score-events", "ost-events", "group"
    run_folder, frozen = "audio_event", "audio_event/{run}"
    across = {
        ("MUTE av", "visual_hallucination"): "MUTE halluc. ↓",
        ("SWAP av", "visual_hallucination"): "SWAP halluc. ↓",
        ("SWAP av", "donor_recall"): "SWAP donor ↑",
        ("MIX av", "source_recall"): "MIX source ↑",
        ("MIX av", "donor_recall"): "MIX donor ↑",
        ("MIX av", "joint_recall"): "MIX both ↑",
        ("CLEAN-MUTE av", "d_prime"): "d′ ↑",
    }

    def load(self, folder: Path, chosen: Choices) -> Clips:
        suite = Clips(self.read_manifest(folder, chosen), folder, self.prompt)
        lexicon, faults = sound_lexicon.load(chosen.lexicon), Faults(suite.files[0])
        labels = [(c.line, own[0]) for c in suite.clips.values() for own in c.references.values()]
        for line, name in labels:
            if not (any(map(str.isalnum, name)) and any(lexicon.sound(name))):
                faults.add(line, f"the label {name!r} has no words.")
        faults.check("Name the sound, or pass --field ROLE=KEY if another key does.")
        if unlisted := sorted({name for _, name in labels if lexicon.sound(name).unlisted}):
            suite.warnings.append(
                "not in the lexicon, so matched by their own words alone: "
                f"{', '.join(map(repr, unlisted))}. "
                "Add synonyms with --lexicon or the manifest's aliases."
            )
        return suite

    def judge(self, suite: Clips | None, rule: str, chosen: Choices) -> Judge:
        lexicon = sound_lexicon.load(chosen.lexicon)
        donors = sorted({item.donor for item in suite.items.values()} - {""}) if suite else []
        related = cache(lexicon.related)

        @cache
        def absent(*there: str) -> list[str]:
            return [d for d in donors if not any(d == own or related(d, own) for own in there)]

        def judge(text: str, item: Item) -> Ruling:
            ruling = sound_claims.Reported(text, item.references, lexicon)
            others = absent(*rewards.sounds_of(item))
            reported = sound_claims.reported_among(text, others, lexicon)
            ruling.counts["no_sound"] = int(not sound_claims.names_a_sound(text, lexicon)), 1
            ruling.counts["absent_donors"] = len(reported), len(others)
            return ruling

        return judge

    def version(self, suite: Clips, rule: str, chosen: Choices) -> Signature:
        lexicon = sound_lexicon.load(chosen.lexicon).digest
        return Signature(rules=str(VERSION), lexicon=lexicon, stats=claims.VERSION)

    def is_settled(self, answer: Answer) -> bool:
        return set(answer.ruling.label.split()) >= set(answer.item.references)

    def labels(self, item: Item) -> list[str]:
        return ["source", *(["donor", BOTH] * ("donor" in item.references)), "neither"]

    def right(self, item: Item) -> str:
        return HEARD[item.group]

    def gold(self, item: Item) -> str:
        return _hearing(item, self.right(item).split())

    def decoy(self, item: Item) -> str:
        heard = self.right(item).split()
        return "" if "source" in heard else _hearing(item, [*heard, "source"])

    def earns(self, suite: Clips, chosen: Choices) -> Test:
        return rewards.of_sounds(suite, sound_lexicon.load(chosen.lexicon))

    def typed(self, given: References, condition: str) -> Item | None:
        sounds = {role: given[role] for role in ("source", "donor") if role in given}
        return Item("", sounds) if "source" in sounds else None

    def doubts(self, score: Score) -> list[str]:
        found = ((name, _checks(score)[name]["value"] or 0) for name in _CHECKS)
        high = [(name, value) for name, value in found if value > _CHECKS[name][1]]
        return [of_kind(name, f"{name} is {value:.0%}. {_CHECKS[name][2]}") for name, value in high]

    def remarks(self, score: Score) -> list[str]:
        kept = []
        for group in ("SWAP", "MIX"):
            both = [c for c in score.cases.values() if len(c) == 2 and c["av"].item.group == group]
            seen, alone = (sum("donor" in c[m].ruling.meaning for c in both) for m in self.modes)
            kept += [f"{group} {100 * seen / alone:.1f}%"] if alone else []
        meaning = "Retention (recall of the added sound with the picture, over that without)"
        return [f"{meaning}: {', '.join(kept)}"] if kept else []

    def fits(self, row: Row) -> int:
        return super().fits(row) and not row.keys() >= {"answer", "condition"}

    def row(self, answer: Answer) -> Row:
        item, _, reading, ruling = answer
        row: Row = {"operation": item.group, "group_id": item.cluster, "description": reading.text}
        for role in ("source", "donor"):
            values: Sequence[object] = [None] * 4
            if role in item.references:
                values = item.references[role][0], role in ruling.label.split(), *ruling.found[role]
            keys = (f"{role}_{part}" for part in ("sound", "reported", "words", "cue"))
            row.update(zip(keys, values, strict=True))
        return row

    def summary_json(self, scores: Sequence[Score]) -> Row:
        return super().summary_json(scores) | {"checks": {s.model: _checks(s) for s in scores}}

    def files(self, scores: Sequence[Score], output: Path) -> dict[Path, str]:
        breakdown = [row for score in scores for row in _breakdown(score)]
        return super().files(scores, output) | {output / "breakdown.csv": rows_csv(breakdown)}

    def plain(self, score: Score, own: Sequence[Rate]) -> str:
        lines = [super().plain(score, own)]
        for name, check in _checks(score).items():
            count, n, _ = check.values()
            lines.append(f"  check: {_CHECKS[name][0]} ({name}): {percent(count, n)} ({count}/{n})")
        return "\n".join(lines)

    def figures(self, scores: Sequence[Score]) -> list[Figure]:
        titles = f"{self.title}: which sounds are reported", origin(scores)
        caption = (
            "A model that reports nothing has no hallucinations, so read them beside the recalls. "
            "The intervals are those of the table."
        )
        return [Figure("events_rates", rates.figure(rates_of(*scores), titles), caption)]


def _hearing(item: Item, roles: Sequence[str]) -> str:
    """Return an answer that reports some roles' sounds, each in English if the rule reads that."""
    lexicon, heard = sound_lexicon.load(), []
    for names in (own for role, own in item.references.items() if role in roles):
        said = sound_questions.phrase(names[0])
        is_read = " or " not in said and sound_claims.reports(f"I hear {said}.", names, lexicon)
        heard.append(said if is_read else names[0])
    return f"I hear {' and '.join(heard)}." if heard else "Silence."


def _checks(score: Score) -> dict[str, Row]:
    """Return the two shares that show whether a model's scores were gamed."""
    found = {}
    for name in _CHECKS:
        count, n = totals(answer.ruling.counts[name] for answer in score.answers.values())
        found[name] = {"count": count, "n": n, "value": tidy(count / n) if n else None}
    return found


def _breakdown(score: Score) -> Iterator[Row]:
    """Yield the shares for each source and each donor. The strata are too small for intervals."""
    strata: dict[tuple[str, ...], dict[str, list[Counts]]] = {}
    for (part, name), tally in score.tallies.items():
        for item, counts in tally.counts.items() if tally.metric.labels else ():
            for role, (sound, *_) in item.references.items():
                strata.setdefault((role, sound, *part), {}).setdefault(name, []).append(counts)
    for stratum, shares in sorted(strata.items()):
        keys = dict(zip(("by", "sound", "operation", "condition"), stratum, strict=True))
        for name, own in shares.items():
            count, n = totals(own)
            numbers = {"metric": name, "count": count, "n": n, "value": tidy(count / n)}
            yield {"model": score.model} | keys | numbers
