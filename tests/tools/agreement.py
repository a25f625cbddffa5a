"""Print each matcher's agreement with labelled cases: python tests/tools/agreement.py FILE..."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from helpers import read  # isort: skip

import decoybench
from decoylib.rules import (
    fact_answers,
    facts,
    final_answers,
    objects,
    readable,
    refusals,
    sound_claims,
    sound_lexicon,
    yes_no,
)

VERDICT_KEYS = """class reported label human_label says gives semantic offered refuses
    is_english""".split()


def occurs(fact, answer):
    return facts.Occurring(answer, [fact], ["unrelated"]).label == "audio"


def verdict_key(row):
    return next((key for key in VERDICT_KEYS if key in row), None)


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
    judge = objects.ObjectJudge(rule, categories).judge

    def verdict(row):
        if "task" in row:
            return raw_verdict(row)
        if "spoken" in row:
            return occurs(row["spoken"], row["written"]) and occurs(row["written"], row["spoken"])
        text = final_answers.read(raw := row.get("answer", row.get("description"))).text
        if "refuses" in row:
            return refusals.is_refusal(text)
        if "is_english" in row:
            return readable.is_english(text, may_be_a_name=row["may_be_a_name"])
        if "gives" in row or "semantic" in row:
            values = [row["audio_answer"]], [row["subtitle_answer"]]
            return fact_answers.Given(text, *values, row.get("question", "")).label
        if "says" in row:
            return yes_no.Verdict(text, [row.get("asked", "kazoo")], sound_lexicon.load()).label
        if "sound" in row:
            return sound_claims.reports(text, [row["sound"]], sound_lexicon.load())
        if "label" in row:
            return facts.Occurring(text, [row["audio_answer"]], [row["subtitle_answer"]]).label
        asked = row.get("condition", "T"), row["target"], row["donor"]
        ruling = judge(text if rule == "semantic" else raw, *asked)
        if "offered" in row:
            return ruling.meaning == "target"
        return ruling.meaning if "human_label" in row else ruling.label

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
