"""Print each matcher's agreement with labelled cases: python tests/agreement.py FILE..."""

import sys
from pathlib import Path

from helpers import read  # isort: skip

import decoybench
import facts
import otc_rules
import sound_claims
import sound_lexicon


def occurs(fact, answer):
    return facts.judge(answer, [fact], ["unrelated"]).label == "audio"


def verdict_key(row):
    return next(key for key in ("class", "reported", "label") if key in row)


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


def misses(rows, rule="semantic"):
    """Return the rows on which the matcher that they are meant for disagrees."""
    reader = otc_rules.reader(
        rule, {row[k] for row in rows for k in ("target", "donor") if k in row}
    )

    def agrees(row):
        if "task" in row:
            return raw_verdict(row) == row[verdict_key(row)]
        if "sound" in row:
            verdict = sound_claims.judge(row["description"], [row["sound"]], sound_lexicon.load())
            return verdict.reported == row["reported"]
        if "spoken" in row:
            return occurs(row["spoken"], row["written"]) and occurs(row["written"], row["spoken"])
        if "label" in row:
            return (
                facts.judge(row["answer"], [row["audio_answer"]], [row["subtitle_answer"]]).label
                == row["label"]
            )
        return (
            otc_rules.classify(reader(row["answer"], False), "T", row["target"], row["donor"], rule)
            == row["class"]
        )

    return [row for row in rows if not agrees(row)]


if __name__ == "__main__":
    for name in sys.argv[1:]:
        rows = read(Path(name))
        wrong = misses(rows)
        print(*wrong, f"{name}: {len(rows) - len(wrong)}/{len(rows)}", sep="\n")
