"""Which rows are answers: their notes, their keys, and the options that allow part of a run."""

import json
import re
from pathlib import Path
from types import MappingProxyType

import pytest

import decoybench
from decoylib.base.console import InputError
from decoylib.scoring.sources import from_rows
from decoylib.tasks import registry
from helpers import (
    ROOT,
    cli,
    ok,
    ost_release,
    otc_release,
    read,
    refused,
    write,
)

FAULTS = ROOT / "tests/faults"


@pytest.mark.parametrize(
    ("notes", "is_answer"),
    [
        ({"finish_reason": "content_filter: PROHIBITED_CONTENT"}, False),
        ({"finish_reason": "RECITATION"}, False),
        ({"stop_reason": "SAFETY_BLOCKED"}, False),
        ({"error": {"code": 500}}, False),
        ({"error": None, "stop_reason": 151645, "finish_reason": "eos"}, True),
        ({"error": float("nan"), "raw_response": "x", "gold_answer": "y", "output": "cat"}, True),
    ],
)
def test_a_rows_own_notes(otc, notes, is_answer):
    write(Path("p.jsonl"), [*otc[:2], otc[2] | notes, *otc[3:]])
    assert cli("evaluate", "--predictions", "p.jsonl").status == (0 if is_answer else 2)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("gold_in_answer", "answer and prediction could each be the model's text"),
        ("repeated_key", "the key 'answer' is given twice"),
        ("error_key", "the request failed"),
    ],
)
def test_faulty_otc_rows_are_refused(name, cause):
    run = FAULTS / f"otc/{name}.jsonl"
    assert cause in refused("evaluate", "--release", FAULTS / "otc", "--predictions", run)


def test_an_echo_is_scored_only_by_a_published_rule_that_is_named():
    command = ("evaluate", "--release", FAULTS / "otc", "--json", "--predictions")
    rows = read(run := FAULTS / "otc/echoed_prompt.jsonl")
    official = ok(*command, run, "--scoring", "format_tolerant")
    assert json.loads(official.out)[0]["T_unknown"] == 4
    bare = [row | {"answer": row["answer"].partition("Assistant: ")[2]} for row in rows]
    true = ok(*command, write(Path("bare.jsonl"), bare)).out
    for option, mark in (
        (["--scoring", "format_tolerant", "--final-answer"], "|final-answer:"),
        ([], "semantic"),
    ):
        result = ok(*command, run, *option)
        assert result.out == true and mark in result.err
    shown = ok("explain", "S0001__O", "--release", FAULTS / "otc", "--predictions", run).out
    assert re.search("set aside +an echo of the prompt: 'User: Identify", shown)
    assert re.search("final answer +'elephant'", shown)


def test_import_takes_the_models_text_and_never_the_gold():
    command = (
        "import",
        "--task",
        "otc",
        "--release",
        FAULTS / "otc",
        "--output",
        "o.jsonl",
        "--force",
    )
    beside_gold = FAULTS / "otc/gold_beside_generated_text.jsonl"
    assert "--column" in refused(*command, beside_gold)
    ok(*command, beside_gold, "--column", "generated_text")
    expected = read(Path("o.jsonl"))
    assert len(expected) == 16 and expected[1]["answer"] == "Square."
    for name in ("id_to_answer.json", "answers_in_lists.jsonl", "pandas_columns.json"):
        ok(*command, FAULTS / "otc" / name)
        assert read(Path("o.jsonl")) == expected
    assert "the request failed" in refused(*command, FAULTS / "otc/error_key.jsonl")
    ok("import", FAULTS / "ost/float_ids.csv", "--task", "clash", "--output", "c.jsonl")
    assert read(Path("c.jsonl"))[0]["id"] == "90073"


def test_nothing_is_ignored_in_silence(otc, ost):
    lexicon = write(Path("more.jsonl"), [{"thing": "kazoo"}])
    for options, flag in (
        (("tables", "--predictions", "p.jsonl", "--lexicon", lexicon), "--lexicon"),
        (
            ("tables", "--predictions", "predictions_clash.jsonl", "--scoring", "frozen"),
            "--scoring",
        ),
        (("explain", "--answer", "a", "--target", "b", "--lexicon", lexicon), "--lexicon"),
        (("evaluate", "--predictions", "p.jsonl", "--seed", "1"), "--seed"),
    ):
        assert f"{flag} has no effect" in ok(*options).err
    assert "none does not exist" in refused(
        "report", "--predictions", "p.jsonl", "--images", "none"
    )
    run = ("run", "--task", "otc", "--model", "m", "--export-batch", "--output", "b.jsonl")
    assert "none does not exist" in refused(*run, "--images", "none")
    assert "--frames has no effect" in refused(*run, "--frames", "2")
    for body in ('{"n": 2}', '{"messages": []}'):
        assert "the run record would be untrue" in refused(*run, "--extra-body", body)
    shown = read(path := Path("data/model_inputs.jsonl"))
    write(path, [row | {"prompt": "Mine."} for row in shown])
    assert "model_inputs.jsonl, line 1: its image or prompt" in refused(*run)


RUN = Path("m.jsonl")


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        *(({"status": said}, "failed or was filtered") for said in ("failed", "Failure", "ERROR")),
        *(
            ({"finish_reason": said}, "failed or was filtered")
            for said in "content_filter BLOCKED blocklist recitation SAFETY prohibited_content "
            "error aborted".split()
        ),
        ({"done_reason": "error", "finish_reason": "stop"}, "failed or was filtered"),
        *(({"answer": said}, "blank, null") for said in (None, "nan", "NaN", "\u200b", "\ufeff")),
        *(({"answer": said}, "is not text") for said in (["bus"], {"a": 1}, True)),
        ({"answer": "▁bus"}, "token pieces"),
        ({"answer": "Ġbus"}, "token pieces"),
        ({"answer": "..."}, "has no word"),
        ({"answer": "</s>"}, "only special tokens"),
        ({"response": "cat"}, "could each be the model's text"),
        *(({"error": said}, "") for said in ("", 0, False, None, " null ", "NaN", {}, [])),
        ({"status": "ok"}, ""),
        ({"answer": 7}, ""),
        ({"answer": "<think>▁</think>Bus"}, ""),
        *(({"response": said}, "") for said in ("Bus.", True, {"id": 1})),
        ({"gold_answer": "cat"}, ""),
    ],
)
def test_a_rows_own_keys(otc, change, fault):
    suite, rows = decoybench.load("otc", scoring="semantic"), [otc[0] | change, *otc[1:]]
    if fault:
        with pytest.raises(decoybench.InputError, match=f"line 1: .*{fault}"):
            suite.score(rows)
    else:
        assert len(suite.score(rows).rows) == 8


def test_an_adapters_notes_are_no_rival_text(otc):
    write(RUN, [row | {"response": "cat"} for row in otc])
    Path("m.run.json").write_text(json.dumps({"settings": {"model": "m"}}))
    ok("evaluate", "--predictions", RUN)


@pytest.mark.parametrize("section", ["settings", "media", "suite", "adapter"])
def test_a_damaged_run_record(otc, section):
    Path("p.run.json").write_text(json.dumps({section: []}))
    assert "is no run record" in refused("evaluate", "--predictions", "p.jsonl")
    ok("evaluate", "--predictions", write(Path("p.json"), otc))  # the record is not this file's


def test_rows_in_memory_are_mappings(otc):
    suite = decoybench.load("otc")
    assert suite.score(map(MappingProxyType, otc)).rows == suite.score(otc).rows
    with pytest.raises(decoybench.InputError, match="line 33: expected a JSON object"):
        suite.score([*otc, "Bus"])


@pytest.mark.parametrize(
    ("keys", "task"),
    [
        ("request_id answer", "otc"),
        ("request_id answer id", "otc"),
        ("request_id answer condition", "otc"),
        ("request_id answer id condition", "clash"),
        ("request_id description id", "events"),
        ("id answer", "clash"),
        ("id answer description condition", "clash"),
        ("id answer description", "events"),
        ("id text", ""),
    ],
)
def test_whose_prediction_a_row_is(keys, task):
    source = from_rows([dict.fromkeys(keys.split(), "x")], "m")
    if task:
        assert registry.task_of(source).name == task
    else:
        with pytest.raises(InputError, match="no prediction; it has id, text"):
            registry.task_of(source)


@pytest.mark.parametrize("task", ["otc", "events", "clash"])
def test_a_missing_or_failed_row_needs_allow_partial(task):
    events, clash = ost_release(Path())
    *rows, last = {"otc": otc_release(Path()), "events": events, "clash": clash}[task]
    suite = decoybench.load(task)
    whole = len(suite.score([*rows, last]).rows)
    for own in (rows, [*rows, last | {"error": 1}]):
        assert len(suite.score(own, allow_partial=True).rows) == whole - 1
        with pytest.raises(decoybench.InputError, match="allow_partial=True"):
            suite.score(own)


def test_which_otc_answers_are_missing(otc):
    command = ("evaluate", "--predictions", RUN)
    write(RUN, otc[2:16])
    assert "2 of 16 answers are missing: T0001__O, T0001__G." in refused(*command, "--cohort", "a")
    assert "32 of 32" not in (message := refused(*command, "--cohort", "b"))
    assert "18 of 32 answers are missing" in message
    write(RUN, otc[:3])
    assert "not one pair is complete and usable" in refused(*command, "--allow-partial")


@pytest.mark.parametrize("task", ["events", "clash"])
@pytest.mark.parametrize("condition", ["av", "audio_only"])
def test_one_ost_condition_scores_as_a_run_of_it_alone(task, condition):
    events, clash = ost_release(Path())
    both = [row | {"condition": c} for row in events for c in ("av", "audio_only")]
    rows = both if task == "events" else clash
    own = [row for row in rows if row["condition"] == condition]
    other = [row for row in rows if row not in own]
    suite = decoybench.load(task, conditions=condition)
    found, alone = suite.score(own + other[1:]), decoybench.load(task).score(own)
    assert (found.rows, found.signature) == (alone.rows, alone.signature)
    with pytest.raises(decoybench.InputError, match=f"has no {condition} answers"):
        suite.score(other)
    with pytest.raises(decoybench.InputError, match="not one answer is complete and usable"):
        suite.score([row | {"error": 1} for row in own] + other, allow_partial=True).save("x")
    with pytest.raises(decoybench.InputError, match="no condition 'video'"):
        decoybench.load(task, conditions="video")


def test_whose_ost_answers_they_are():
    rows = ost_release(Path())[1]
    nameless = [{key: row[key] for key in ("id", "condition", "answer")} for row in rows]
    assert {row["model"] for row in decoybench.load("clash").score(write(RUN, nameless)).rows} == {
        "m"
    }
    write(RUN, nameless[:1] + rows[1:])
    assert "some rows name their model" in refused("score-clash", "--predictions", RUN)
    for name in "ab":
        write(Path(f"predictions/clash/{name}.jsonl"), rows)
    assert "a.jsonl, line 1." in refused("score-clash")


def test_which_files_an_ost_scorer_reads(ost):
    def models(*options):
        printed = json.loads(ok("score-clash", "--json", "--draws", "2", *options).out)
        return {row["model"] for row in printed["summary"]}

    rows = ost_release(Path("other"))[1]
    write(Path("other/predictions/clash/x.jsonl"), [row | {"model": "cached"} for row in rows])
    assert models() == models("--data", "other/data/clash.jsonl") == {"m"}
    assert models("--release", "other") == {"cached"}
    assert models("--release", "other", "--data", "data/clash.jsonl") == {"cached"}
    Path("predictions_clash.jsonl").unlink()
    assert models("--data", "other/data/clash.jsonl") == {"cached"}


def test_a_partial_run_keeps_its_prompt_in_the_signature():
    Path("m.run.json").write_text(json.dumps({"settings": {"system": "Listen."}}))
    write(RUN, ost_release(Path())[1][1:])
    signature = decoybench.load("clash").score(RUN, allow_partial=True).signature
    assert "|prompt:" in signature and "|partial:5/6|" in signature


@pytest.mark.parametrize("label", ["-", "???"])
def test_a_sound_must_have_a_name(ost, label):
    first, *rest = read(path := Path("data/audio_event.jsonl"))
    write(path, [first | {"source_sound": label}, *rest])
    assert f"line 1: the label {label!r} has no words" in refused("score-events")
