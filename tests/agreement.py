"""Print each matcher's agreement with labelled cases: python tests/agreement.py FILE..."""

import sys
from pathlib import Path

from helpers import read  # isort: skip

import decoybench
from decoylib.rules import facts
from decoylib.rules import final_answers
from decoylib.tasks import otc_counts
from decoylib.rules import otc_rules
from decoylib.rules import sound_claims
from decoylib.rules import sound_lexicon
from decoylib.rules import yes_no
from decoylib.rules.judges import Item


def occurs(fact, answer):
    return facts.judge(answer, [fact], ["unrelated"]).label == "audio"


def verdict_key(row):
    return next(
        (key for key in ("class", "reported", "label", "human_label", "says") if key in row), None
    )


def raw_verdict(row):
    """Return what the library makes of a saved text, which may be "refused"."""
    try:
        if "sound" in row:
            return decoybench.reports_sound(row["description"], row["sound"])
        if "label" in row:
            values = {"audio": row["audio_answer"], "subtitle": row["subtitle_answer"]}
            return decoybench.clash_label(row["answer"], **values, question=row["question"])
        own = {"target": row["target"], "donor": row["donor"], "scoring": "semantic"}
        return decoybench.object_class(row["answer"], **own)
    except decoybench.InputError:
        return "refused"


def verdicts(rows, rule="semantic"):
    """Return what the matcher that each row is meant for makes of it."""
    categories = {row[key] for row in rows for key in ("target", "donor") if row.get(key)}
    class_of = otc_rules.classifier(rule, categories)

    def verdict(row):
        if "task" in row:
            return raw_verdict(row)
        if "says" in row:
            return yes_no.judge(final_answers.read(row["answer"]).text, Item("", "", {})).label
        if "sound" in row:
            return sound_claims.judge(
                row["description"], [row["sound"]], sound_lexicon.load()
            ).reported
        if "spoken" in row:
            return occurs(row["spoken"], row["written"]) and occurs(row["written"], row["spoken"])
        if "label" in row:
            return facts.judge(row["answer"], [row["audio_answer"]], [row["subtitle_answer"]]).label
        found = class_of(row["answer"], row.get("condition", "T"), row["target"], row["donor"])
        return otc_counts.LABEL[found] if "human_label" in row else found

    return list(map(verdict, rows))


def misses(rows, rule="semantic"):
    """Return the rows on which their matcher disagrees."""
    pairs = zip(rows, verdicts(rows, rule), strict=True)
    return [row for row, found in pairs if found != row.get(verdict_key(row), True)]


if __name__ == "__main__":
    for name in sys.argv[1:]:
        rows = read(Path(name))
        wrong = misses(rows)
        print(*wrong, f"{name}: {len(rows) - len(wrong)}/{len(rows)}", sep="\n")
