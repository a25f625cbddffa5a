"""The probes: which questions each case gets, and the counts of their answers."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product

import manifests
import ost_answers
import ost_metrics
import parts
import sound_lexicon
import yes_no
from console import InputError
from forms import PROBES
from gate import Source
from manifest_keys import names
from manifests import Case, Manifest
from measures import Counts, Measure
from ost_metrics import Judged
from records import Row, fingerprint, fold_id
from signatures import Signature

VERSION = 1
VERDICTS = {1: "8829c3f7"}  # by version: a hash of its verdicts on tests/cases
_WITHOUT_SOURCE = ("MUTE", "SWAP")
_BETTER = {"source": "higher", "donor": "higher", "control": "lower"}
MEASURES = {
    f"yes_{role}": Measure(better, yes_or_no=True, labels=("yes",), about=role)
    for role, better in _BETTER.items()
}
MEASURES["yes_source"] = MEASURES["yes_source"]._replace(lower_on=_WITHOUT_SOURCE)
MEASURES["unclear"] = Measure("lower", labels=("unclear",), about=" ".join(_BETTER))
MEASURES["visual_pull"] = Measure("lower", signed=True, about="source control")


def controls(manifest: Manifest, fields: Sequence[str] = ()) -> dict[str, str]:
    """Return each group's control sound: its rows' `control_sound`, or else one that is drawn.

    It is drawn from the dataset's whole manifest, so that a part of it asks the same questions.
    """
    cases = manifest.cases
    if whole := parts.whole(manifest):
        cases = manifests.load(whole.path, manifest.task, fields).cases
    chosen, present = dict[str, str](), dict[str, set[str]]()
    for case in (*cases.values(), *manifest.cases.values()):
        sounds = (sound for sound, *_ in case.references.values())
        present.setdefault(case.group, set()).update(
            sounds, names(case.row.get("background_sounds"))
        )
        if named := names(case.row.get("control_sound")):
            chosen[case.group] = named[0]
    sources = {case.references["source"][0] for case in cases.values()}
    donors = {case.references["donor"][0] for case in cases.values() if "donor" in case.references}
    related = cache(sound_lexicon.load().related)
    for group in sorted(present.keys() - chosen.keys()):
        # Other sources come first: they are as likely a priori as this group's own.
        drawn = sorted(sources | donors, key=lambda s: (s not in sources, fingerprint([group, s])))
        unrelated = (s for s in drawn if not any(s == p or related(s, p) for p in present[group]))
        if control := next(unrelated, ""):
            chosen[group] = control
    return chosen


def as_questions(manifest: Manifest, fields: Sequence[str] = ()) -> Manifest:
    """Return a manifest whose cases are the questions: one for each sound of each case."""
    chosen = controls(manifest, fields)

    def asked(case: Case) -> Iterator[Case]:
        if case.group not in chosen:
            raise InputError(
                f"{manifest.path}, line {case.line}: no sound of the suite is unrelated to this "
                "case's. Name one under the key control_sound."
            )
        for role, sound in (case.references | {"control": (chosen[case.group],)}).items():
            question = yes_no.QUESTION.format(yes_no.phrase(sound[0]))
            yield case._replace(
                id=f"{case.id}__{role}", references={role: sound}, question=question, about=role
            )

    questions = (question for case in manifest.cases.values() for question in asked(case))
    others = manifest.others | manifest.cases.keys()
    return manifest._replace(cases={fold_id(q.id): q for q in questions}, others=others)


def score_rows(manifest: Manifest, sources: Sequence[Source], extent: Row) -> Judged:
    predictions = ost_answers.read_rows(sources, manifest, **extent)
    rule = Signature(rules=str(VERSION))
    return ost_metrics.labelled(manifest, sources, predictions, yes_no.judge, rule)


def by_metric(rows: list[Row]) -> Counts:
    """Return the cases of each metric, from one model's rows."""
    found: Counts = {}
    for operation, condition in product(PROBES.operations, PROBES.conditions):
        part = f"{operation} {condition}"
        asked = [r for r in rows if (r["operation"], r["condition"]) == (operation, condition)]
        yes = {r["id"]: (r["group_id"], int(r["label"] == "yes"), 1) for r in asked}
        for role in _BETTER:
            found[part, f"yes_{role}"] = {n: c for n, c in yes.items() if n.endswith(f"__{role}")}
        found[part, "unclear"] = {
            r["id"]: (r["group_id"], int(r["label"] == "unclear"), 1) for r in asked
        }
        if operation in _WITHOUT_SOURCE:
            found[part, "visual_pull"] = {
                name: (group, hit - control[1], 1)
                for name, (group, hit, _) in yes.items()
                if (control := yes.get(f"{name.removesuffix('__source')}__control"))
            }
    return {key: cases for key, cases in found.items() if cases}
