"""`import decoybench`: the commands' results from Python values, and no mark on the caller."""

import hashlib
import json
import pickle
import re
import sys
import wave
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy
import pandas
import pytest

import decoybench
from decoylib.library.messages import with_keywords
from decoylib.running.adapters import Adapter
from decoylib.running.chat_format import Query
from decoylib.tasks.otc import Otc
from helpers import BENCHMARK, ROOT, benchmark, ok, process, program, read, read_csv, refused, write
from planted import clash_run, events_run, otc_columns, otc_run

RUN = Path("model.jsonl")
SCORERS = {  # the command, where it writes, and its files of summary and rows
    "otc": ("evaluate", "--output", "x.csv", "x.csv", "x.pairs.csv"),
    "events": ("score-events", "--output-dir", "x", "x/summary.csv", "x/scored.jsonl"),
    "clash": ("score-clash", "--output", "x.jsonl", "x.summary.csv", "x.jsonl"),
}
PLANT = {"otc": otc_run, "events": events_run, "clash": clash_run}
WAYS = [*(("otc", rule) for rule in Otc.rules.names), ("events", None), ("clash", None)]


def as_cells(rows):
    return [{key: "" if v is None else str(v) for key, v in row.items()} for row in rows]


@pytest.mark.parametrize(("task", "rule"), WAYS)
def test_the_library_gives_the_commands_files(task, rule):
    PLANT[task](RUN, 1)
    command, flag, output, summary, rows = SCORERS[task]
    options = ["--scoring", rule] if rule else []
    printed = ok(command, "--predictions", RUN, flag, f"theirs/{output}", *options)
    suite = decoybench.load(task, scoring=rule)
    for result in (suite.score(read(RUN)[::-1]), suite.score(RUN)):
        assert as_cells(result.summary) == read_csv(Path("theirs", summary))
        assert result.rows == (read_csv if task == "otc" else read)(Path("theirs", rows))
        assert f"signature: {result.signature}\n" in printed.out + printed.err
    for path in result.save(f"ours/{output}"):
        assert path.read_bytes() == Path("theirs", *path.parts[1:]).read_bytes()


@pytest.mark.parametrize(("task", "rule"), WAYS)
def test_one_label_is_the_scored_one(task, rule):
    PLANT[task](RUN, 2)
    suite = decoybench.load(task, scoring=rule)
    for row in suite.score(RUN).rows:
        if task == "otc":
            found = suite.label(f"{row['target_id']}__{row['donor_id']}__T", row["T_answer"])
            assert found[:2] == (row["T_class"], row["T_class"] == "target_correct")
        elif task == "clash":
            found = suite.label(int(row["id"]), row["answer"], condition=row["condition"])
            assert found[:2] == (row["label"], row["correct"])
        else:
            heard = (row["source_reported"], bool(row["donor_reported"]))
            right = (row["operation"] in ("CLEAN", "MIX"), row["operation"] in ("SWAP", "MIX"))
            assert suite.label(row["id"], row["description"]).correct == (heard == right)


@pytest.mark.parametrize(("task", "rule"), WAYS)
@pytest.mark.parametrize(
    "spoil",
    [
        lambda rows, name, text: rows.append(rows[0]),
        lambda rows, name, text: rows.pop(0),
        lambda rows, name, text: rows[1].update({name: "999999"}),
        lambda rows, name, text: rows[1].update({text: None}),
        lambda rows, name, text: rows[1].update({text: "Error: 429"}),
        lambda rows, name, text: rows[1].update(error="timeout"),
        lambda rows, name, text: rows[1].update(prediction="a lamp"),
        lambda rows, name, text: rows[1].pop(text),
    ],
)
def test_bad_rows_get_the_commands_message(task, rule, spoil):
    PLANT[task](RUN, 1, 4)
    rows = read(RUN)
    spoil(
        rows,
        "request_id" if task == "otc" else "id",
        "description" if task == "events" else "answer",
    )
    options = ["--release", Path.cwd(), *(["--scoring", rule] if rule else [])]
    message = refused(SCORERS[task][0], "--predictions", write(RUN, rows), *options)
    with pytest.raises(decoybench.InputError) as error:
        decoybench.load(task, scoring=rule).score(rows)
    assert f"error: {error.value}\n".replace("<rows>", str(RUN)) == with_keywords(message)
    assert not re.search(" --[a-z]", re.sub("`[^`]*`", "", str(error.value)))


@pytest.mark.parametrize(
    ("call", "remedy"),
    [
        (lambda d: d.load("otc", "."), "folder with `release`."),
        (lambda d: d.load("otc", resample="donors"), "`resample` takes"),
        (lambda d: d.load("clash", fields={"colour": "x"}), "`fields` takes"),
        (lambda d: d.load("clash").score(answers("37")[1:]), "pass allow_partial=True to"),
        (lambda d: d.load("clash").score(answers("这是一个很大的数字")), "pass as_is=True."),
        (lambda d: d.study({"a": answers("37")}, baseline={"size": 1}), "not in `by`."),
    ],
)
def test_an_error_names_the_keyword(call, remedy):
    with pytest.raises(decoybench.InputError, match=re.escape(remedy)):
        call(decoybench)


def answers(text):
    return [question.row(text) for question in decoybench.load("clash").questions()]


@pytest.mark.parametrize(
    ("message", "reworded"),
    [
        ("Pass --scoring occurs for", "Pass scoring='occurs' for"),
        ("pass --cohort new_500.", "pass cohort='new_500'."),
        ("With --cohort the file holds", "With `cohort` the file holds"),
        ("pass --field donor=a.b  (such as", "pass fields={'donor': 'a.b'}  (such as"),
        ("the run's own --release, or its --data", "the run's own `release`, or its `data`"),
        ("One is 7: 'try --force'. See `run --tag`.", "One is 7: 'try --force'. See `run --tag`."),
    ],
)
def test_only_our_own_flags_become_keywords(message, reworded):
    assert with_keywords(message) == reworded


def test_a_harness_gets_no_plain_rate_of_a_misread_run():
    suite = decoybench.load("clash")
    form = "The speaker says {audio}, although the subtitle shows {subtitle}."
    rows = [q.row(form.format_map(suite.references(q.id))) for q in suite.questions()]
    metrics, (message,) = suite.for_harness(rows, as_is=False)
    assert "av/audio" not in metrics and metrics["semantic/av/audio"] == 100
    assert "misreads this run" in message and "scoring='occurs'" in message
    named, _ = decoybench.load("clash", scoring="occurs").for_harness(rows, as_is=False)
    assert named["av/audio"] == 0


def test_metrics_are_flat_and_in_percent():
    own = otc_columns(otc_run(RUN, 1), range(1, 16))
    metrics = decoybench.load("otc", cohort="a").score(RUN).metrics
    rate = {(n, c): 100 * (own[c] == n).mean() for c in own for n in ("target", "donor", "unknown")}
    expected = {f"{n}_{c}": value for (n, c), value in rate.items() if c != "donor-check"}
    expected |= {
        "donor_recognised": rate["donor", "donor-check"],
        "N_minus_T": rate["target", "N-near"] - rate["target", "T"],
        "N_minus_G": rate["target", "N-near"] - rate["target", "G"],
        "donor_N_minus_T": rate["donor", "N-near"] - rate["donor", "T"],
    }
    assert {name: metrics[f"a/{name}"] for name in expected} == pytest.approx(expected)
    reported = events_run(RUN, 1)
    result = decoybench.load("events").score(RUN)
    gap = reported["MIX", "audio_only"][1].mean() - reported["MIX", "av"][1].mean()
    assert result.metrics["MIX/audio_only-av/suppression_gap"] == pytest.approx(100 * gap)
    assert result.metrics["CLEAN-MUTE/audio_only/d_prime"] == pytest.approx(
        result.summary[-1]["value"]
    )
    two = [row | {"model": name} for name in "ab" for row in read(RUN)]
    assert "b/MUTE/av/visual_hallucination" in decoybench.load("events").score(two).metrics


@pytest.mark.parametrize("task", SCORERS)
def test_a_harness_can_score_as_it_goes(task, capsys):
    suite = decoybench.load(task)
    rows = [question.row("A dog.") for question in suite.questions(limit=8)]
    for unfinished in ([], [rows[0] | {"error": "x"}], *([rows[:3]] if task == "otc" else [])):
        result = suite.score(unfinished, allow_partial=True)
        assert (result.metrics, result.summary, result.rows, len(result.warnings)) == (
            {},
            [],
            [],
            1,
        )
        with pytest.raises(decoybench.InputError):
            suite.score(unfinished)
    result = suite.score(rows, allow_partial=True)
    assert result.metrics and "|partial:" in result.signature
    assert capsys.readouterr() == ("", "")


def test_questions_hold_no_label_and_staged_media_stay():
    program("ffmpeg")
    suite = decoybench.load("events")
    assert (len(suite.questions()), len(suite.questions(audio_only=True))) == (96, 192)
    asked = suite.questions("staged", frames=3, audio_only=True, limit=2)
    assert [[kind for kind, _ in q.media] for q in asked] == [["image"] * 3 + ["audio"], ["audio"]]
    shown = repr(asked).replace(str(Path.cwd()), "").lower()
    assert "guitar" not in shown and "mute" not in shown
    with wave.open(str(asked[1].media[0][1])) as sound:
        assert sound.getframerate() == 16000
    assert suite.questions("staged", frames=3, audio_only=True, limit=2) == asked
    assert suite.questions("staged", limit=1)[0].media[0][0] == "video"
    otc_run(RUN, 1, 4)
    assert {q.id[:5] for q in decoybench.load("otc", cohort="b").questions()} == {"T0003", "T0004"}


def test_single_answers():
    assert decoybench.reports_sound("A mirliton.", ("kazoo", "mirliton")) is True
    assert decoybench.reports_sound("A dog.", "dog") and not decoybench.reports_sound("D.", "dog")
    assert decoybench.clash_label(64, audio=["LXIV", "64"], subtitle="46") == "audio"
    assert decoybench.object_class("Dogs", target="Bus", donor="Dog") == "other_error"
    wrapped = {"target": "bus", "donor": "dog", "scoring": "frozen"}
    assert decoybench.object_class("Bus<|im_end|>", **wrapped) == "other_error"
    assert (
        decoybench.object_class("Bus<|im_end|>", **wrapped, final_answer=True) == "target_correct"
    )


@pytest.mark.parametrize(
    "call",
    [
        lambda d: d.load("ost"),
        lambda d: d.load("otc", "nowhere"),
        lambda d: d.load("otc", scoring="best"),
        lambda d: d.load("otc", cohort="new"),
        lambda d: d.load("otc", lexicon="more.jsonl"),
        lambda d: d.load("clash", scoring="frozen"),
        lambda d: d.load("otc").score(["a"]),
        lambda d: d.load("otc").score("none.jsonl"),
        lambda d: d.load("otc").label("T9", "bus"),
        lambda d: d.load("otc").label("S0001__O", ""),
        lambda d: d.load("clash").label("90073", "37", condition="video"),
        lambda d: d.load("clash").questions(frames=2),
        lambda d: d.load("clash").questions("x", frames=2, sound="in-video"),
        lambda d: d.reports_sound("[FAILED]", "dog"),
        lambda d: d.reports_sound("A dog.", []),
        lambda d: d.clash_label("64", audio="64", subtitle="sixty-four"),
        lambda d: d.object_class("A bus", target="bus", condition="N"),
    ],
)
def test_bad_input_raises_one_error(call):
    with pytest.raises(decoybench.InputError):
        call(decoybench)


def test_the_public_names():
    assert all(getattr(decoybench, name).__doc__ for name in decoybench.__all__)
    assert ok("--version").out == ok("evaluate", "--version").out
    assert ok("--version").out == f"decoybench {decoybench.__version__}\n"


CALLER = """
import multiprocessing, sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
import evaluate, models

def label(suite):
    return suite.label("S0001__O", "Two elephants.").label

if __name__ == "__main__":
    before = sys.path.copy(), sys.argv.copy(), set(sys.modules)
    import benchmark, decoybench
    with ThreadPoolExecutor(8) as pool:  # every import is still to be made
        suites = list(pool.map(lambda _: decoybench.load("otc", scoring="semantic"), range(8)))
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pool.submit(label, suites[0]).result() == "target_correct"
        assert isinstance(pool.submit(suites[0].score, ["a"]).exception(), decoybench.InputError)
    assert benchmark.main(["score-events", "--draws", "2"]) == 0
    assert (sys.path, sys.argv) == before[:2]
    assert sys.modules["evaluate"].OWNER == sys.modules["models"].OWNER == "user"
    print("taken:", sorted((set(sys.modules) - before[2]) & set(sys.argv[1:])))
"""


def test_a_caller_keeps_its_own_names_in_threads_and_workers():
    for name in ("evaluate", "models"):
        Path(f"{name}.py").write_text("OWNER = 'user'")
    Path("caller.py").write_text(CALLER)
    ours = [path.stem for path in (ROOT / "eval").glob("*.py")]
    result = process("caller.py", *ours, env={"PYTHONPATH": str(ROOT)})
    assert result.status == 0 and result.out.endswith("taken: []\n"), result.err


def test_threads_agree_and_a_result_travels():
    events_run(RUN, 1)
    suite, rows = decoybench.load("events"), read(RUN)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(suite.score, [rows] * 4))
    assert all(result.rows == results[0].rows for result in results)
    assert pickle.loads(pickle.dumps(results[0])).metrics == results[1].metrics


@pytest.mark.parametrize("script", [(BENCHMARK, "run"), (ROOT / "eval/run_model.py",)])
def test_an_adapter_gets_its_own_modules(otc, script):
    Path("images").mkdir()
    Path("images/T0001__O.png").touch()
    for folder, name in (("code/models", "__init__"), ("elsewhere", "media")):
        Path(folder).mkdir(parents=True)
        Path(folder, f"{name}.py").write_text("TEXT = 'mine'")
    Path("code/mine.py").write_text(
        "import sys, models\nsys.path.append('elsewhere')\n"
        "def answer(prompt, files):\n    import media\n    return f'{models.TEXT} {media.TEXT}'"
    )
    asking = "--task otc --model m --adapter code/mine.py --limit 1 --retries 0 --output o.jsonl"
    assert process(*script, *asking.split()).status == 0
    assert read(Path("o.jsonl"))[0]["answer"] == "mine mine"
    before = sys.path.copy()
    benchmark.main(
        ["run", *asking.split(), "--output", "again.jsonl", "--adapter", "elsewhere/media.py"]
    )
    assert sys.path == before


@pytest.mark.parametrize(
    ("command", "saved"),
    [("score-events", "audio_event/summary.json"), ("score-clash", "clash_scored.summary.json")],
)
def test_json_from_the_ost_scorers(ost, command, saved):
    result = ok(command, "--json")
    assert json.loads(result.out) == json.loads(Path("outputs", saved).read_text())
    assert "signature: ost-" in result.err


def test_a_saved_result_records_the_files_that_were_scored(otc):
    inputs = {"predictions": Path("p.jsonl"), "requests": Path("data/requests.jsonl")}
    hashes = {name: hashlib.sha256(path.read_bytes()).hexdigest() for name, path in inputs.items()}
    suite = decoybench.load("otc")
    inputs["requests"].write_text("changed since it was loaded")
    result = suite.score("p.jsonl")
    inputs["predictions"].unlink()
    saved = json.loads(result.save("out.csv")[-1].read_text())
    assert saved["input_sha256"].items() >= hashes.items()


def test_an_adapter_finds_its_own_modules_and_none_of_our_scripts(monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    Path("models.py").write_text("TEXT = 'mine'")
    Path("mine.py").write_text(
        "import importlib.util, models\n"
        "answer = lambda *_: f'{models.TEXT} {importlib.util.find_spec(\"score_clash\")}'"
    )
    adapter = Adapter(Path("mine.py"), "m", {}, needs_cap=False, streams=False)
    adapter.load(None, None)
    assert adapter.ask(Query("", []), None) == {"answer": "mine None"}


@pytest.mark.parametrize("task", ["otc", "events", "clash", "probes"])
def test_rows_from_pandas(task):
    suite = decoybench.load(task)
    rows = [question.row("No, 37") for question in suite.questions()]
    frame = pandas.DataFrame(rows).convert_dtypes().assign(error=pandas.NA, finish_reason=pandas.NA)
    if task in ("events", "clash"):
        frame["id"] = frame["id"].astype("Int64")
        assert suite.label(frame["id"][0], numpy.int64(37)) == suite.label(rows[0]["id"], "37")
    expected = suite.score(rows).metrics
    as_tuples = list(frame.itertuples(index=False))
    for given in (frame, as_tuples, [row._asdict() for row in as_tuples]):
        assert suite.score(given).metrics == expected
    frame.iloc[0, frame.columns.get_loc(list(rows[0])[-1])] = pandas.NA
    with pytest.raises(decoybench.InputError, match="blank, null or NaN"):
        suite.score(frame)
