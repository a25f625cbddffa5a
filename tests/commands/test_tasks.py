"""Every task, with every mix of conditions and under every rule, through every command."""

import json
import re
import shutil
from itertools import combinations
from pathlib import Path

import pytest

import decoybench
from decoylib.tasks.otc import Otc
from decoylib.tasks.otc_layout import CONDITIONS
from helpers import ROOT, cli, copy, ok, process, read, report_data, write
from planted import clash_run, events_run, otc_run, probes_run

PLANT = {"otc": otc_run, "events": events_run, "clash": clash_run, "probes": probes_run}
SCORER = {"otc": "evaluate", "events": "score-events", "clash": "score-clash"}
SCORER["probes"] = "score-probes"
FOLDER = {"otc": "predictions", "events": "predictions/audio_event", "clash": "predictions/clash"}
FOLDER["probes"] = "predictions/probes"
MIXES = [
    *(("otc", None, rule) for rule in Otc.rules.names),
    *(("otc", " ".join(own), None) for n in (1, 2, 3, 4) for own in combinations(CONDITIONS, n)),
    *(
        (task, c, None)
        for task in ("events", "clash", "probes")
        for c in ("av", "audio_only", "av audio_only")
    ),
]


@pytest.mark.parametrize(("task", "conditions", "rule"), MIXES)
def test_every_command(task, conditions, rule):
    a, b = runs = [Path(FOLDER[task], f"{name}.jsonl") for name in "ab"]
    for seed, run in enumerate(runs):
        PLANT[task](run, seed, 4)
        rows = read(run)
        if conditions and task == "otc":  # as `run --conditions` leaves it
            rows = [row for row in rows if row["request_id"].split("__")[-1] in conditions.split()]
            record = {"settings": {"conditions": conditions.split()}}
            run.with_suffix(".run.json").write_text(json.dumps(record))
        elif conditions:
            rows = [r | {"model": run.stem} for r in rows if r["condition"] in conditions.split()]
        write(run, rows)
    options = ["--scoring", rule] if rule else []
    result = decoybench.load(task, scoring=rule).score(a)
    for command in (
        (SCORER[task], "--predictions", a),
        ("tables", "--predictions", a, b, "--draws", "20"),
        ("report", "--predictions", a, b, "--draws", "20"),
        ("audit", "--predictions", a, "--sample", "5", "--output", "sheet.csv"),
        ("compare", a, b, "--draws", "20"),
        ("study", a, b, "--baseline", "model=a", "--draws", "20"),
    ):
        assert result.signature in ok(*command, *options).out
    diagnosed = cli("diagnose", a, "--draws", 20, *options)
    can_fail = not conditions or not {"T", "av"}.isdisjoint(conditions.split())
    assert (result.signature if can_fail else "cannot be diagnosed") in diagnosed.err
    name = rows[0].get("id") or rows[0]["request_id"]
    assert ok("explain", name, "--predictions", a).out.startswith(name)
    ok("import", a, "--task", task, "--output", "again/a.jsonl")
    assert decoybench.load(task, scoring=rule).score("again/a.jsonl").rows == result.rows
    Path("data/otc_build.json").write_text("{}")
    ok("replay", "--update")
    assert "0 same cells, 0 different, 0 unchecked" in ok("replay").out
    if task == "otc":
        fresh, frozen = Path("fresh/a.csv"), Path("results", f"a_{rule or 'format_tolerant'}.csv")
        ok("evaluate", "--predictions", a, "--output", fresh, *options)
    elif task == "clash":
        fresh, frozen = Path("outputs/clash_scored.jsonl"), Path("results/clash/a.jsonl")
    else:
        folder = Path(FOLDER[task]).name
        fresh, frozen = Path("outputs", folder), Path("results", folder, "a")
    assert "no differences" in ok("diff", frozen, fresh).out
    other = frozen.with_name(frozen.name.replace("a", "b", 1))
    if task == "otc":  # Without T and N-near, only the file of pairs tells two runs apart.
        other, fresh = other.with_suffix(".pairs.csv"), fresh.with_suffix(".pairs.csv")
    assert cli("diff", other, fresh).status == 1


def test_the_suppression_gap_reaches_the_tables_and_the_report():
    given = ("--data", ROOT / "tests/faults/ost/events.jsonl", "--predictions")
    given += (ROOT / "tests/faults/ost/both_conditions.jsonl",)
    assert "suppression gap" in ok("tables", *given).out
    ok("report", *given)
    assert "suppression gap" in Path("outputs/report.html").read_text(encoding="utf-8")


def test_a_fifth_task_is_one_file_and_a_line_in_the_registry():
    source = (ROOT / "tests/commands/fifth_task.txt").read_text()
    assert len(source.splitlines()) < 60
    copy(ROOT / "eval", Path("eval"))
    for name in ("benchmark.py", "decoybench.py"):
        shutil.copyfile(ROOT / name, name)
    Path("eval/decoylib/tasks/stroop.py").write_text(source)
    text = (registry := Path("eval/decoylib/tasks/registry.py")).read_text()
    text = text.replace("probes, row_formats\n", "probes, row_formats, stroop\n")
    registry.write_text(
        text.replace("Probes()),\n", "Probes()),\n Presentation(stroop.Stroop()),\n")
    )
    cards = [{"card": f"c{n}", "ink": "red", "word": "blue", "image": f"{n}.png"} for n in range(8)]
    write(Path("data/stroop.jsonl"), cards)
    for n in range(8):
        Path(f"{n}.png").write_text("Red." if n < 2 else "Blue.")

    def output(*args):
        result = process(*args)
        assert result.status == 0, result.err
        return result.out

    def command(line):
        return output("benchmark.py", *line.split())

    Path("mine.py").write_text("answer = lambda prompt, media: media[0][1].read_text()")
    command("run --task stroop --model a --adapter mine.py --output a.jsonl")
    Path("b.csv").write_text("id,answer\n" + "".join(f"c{n},It is red\n" for n in range(8)))
    command("import b.csv --task stroop --output b.jsonl")
    assert re.search(r"a +cards +ink ↑ +8 +25.0", command("tables --predictions a.jsonl b.jsonl"))
    assert "stroop|data:" in Path("outputs/tables/signatures.json").read_text()
    Path("runs.csv").write_text("path,model\na.jsonl,a\nb.jsonl,b\n")
    assert re.search(r"b +100.0 +\+75.0", command("study --runs runs.csv --baseline model=a"))
    assert "6 of 8 common answers changed label" in command("compare a.jsonl b.jsonl")
    command("report --predictions a.jsonl b.jsonl")
    answers = report_data(Path("outputs/report.html"))["stroop"]["answers"]
    ruling = {"label": "ink", "right": True, "text": "Red.", "marks": [], "reason": "ink: 'red'"}
    assert ruling | {"rule": "", "unread": ""} in [answer["rulings"][""] for answer in answers]
    assert "word (lower is better)" in Path("outputs/figures/stroop_rates.svg").read_text()
    assert re.search(r"label +word", command("explain c5 --predictions a.jsonl"))
    command("audit --predictions a.jsonl --sample 8 --output sheet.csv")
    sheet = Path("sheet.csv")
    sheet.write_bytes(sheet.read_bytes().replace(b"| other,", b"| other,ink"))
    found = json.loads(command("audit --predictions a.jsonl --sheet sheet.csv --json"))
    assert found["agreement"] == 25 and found["rates"][0]["corrected"] == 100
    program = (
        "import decoybench; suite = decoybench.load('stroop');"
        "print(suite.score(q.row('red') for q in suite.questions()).metrics['cards/ink'],"
        " suite.label('c0', 'Blue').correct, suite.reward('c0', suite.references('c0')['answer']))"
    )
    assert output("-c", program).split() == ["100.0", "False", "1.0"]
    write(Path("data/stroop.jsonl"), [*cards, cards[0] | {"ink": "green"}])
    assert "has c0 twice" in process("benchmark.py", "verify").out
    assert "has c0 twice" in process("benchmark.py", "tables", "--predictions", "a.jsonl").err
