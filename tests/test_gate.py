"""From a saved row to an answer: what is set aside, what is no answer, and whose run it is."""

import json
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import answers
import decoybench
import final_answers
import gate
from agreement import raw_verdict, verdict_key
from helpers import (
    ROOT,
    cli,
    copy,
    ok,
    ost_release,
    otc_release,
    program,
    read,
    reference,
    refused,
    write,
)

FAULTS = ROOT / "tests/faults"
WRONG = "It is a cat. A guitar plays. It was 46 percent."
ECHOES = [
    "{prompt}\n{}",
    "{prompt}{}",
    "User:<image>{prompt}<end_of_utterance>\nAssistant: {}",
    "system\nYou judge music.\nuser\n{prompt}\nassistant\n{}",
    "A chat between a user and a cat. USER: <image>\n{prompt} ASSISTANT: {}",
    "<|im_start|>system\nA cat.<|im_end|>\n<|im_start|>user\n{prompt}<|im_end|>\n"
    "<|im_start|>assistant\n{}",
    "<|begin_of_text|><|start_header_id|>user<|end_header_id|>\n\n<|image|>{prompt}<|eot_id|>"
    "<|start_header_id|>assistant<|end_header_id|>\n\n{}",
    "user\n\n{prompt}assistant\n\n{}",
    "<bos><start_of_turn>user\n{prompt}<end_of_turn>\n<start_of_turn>model\n{}",
    "user\n\n\n{prompt}\nmodel\n{}",
    "<s>[INST][IMG]{prompt}[/INST]{}",
    "<｜begin▁of▁sentence｜><｜User｜>{prompt}<｜Assistant｜>{}",
    "</s></s><|user|>\n{prompt} Is it a cat?<|end|>\n<|assistant|>\n{}",
    "### Instruction:\n{prompt}\n\n### Response:\n{}",
]
THOUGHTS = [
    "<think>{wrong}</think>{}",
    "{wrong}\nUser: they ask. </think>\n\n{}",
    "<seed:think>{wrong}</seed:think>{}",
    "[THINK]{wrong}[/THINK]{}",
    "◁think▷{wrong}◁/think▷{}",
    "<analysis>{wrong}</analysis>{}",
    "analysis{wrong}assistantfinal{}",
    "<|channel|>analysis<|message|>{wrong}<|end|><|start|>assistant<|channel|>final<|message|>{}",
    "<|channel>thought\n{wrong}<channel|>{}",
    "<|begin_of_thought|>{wrong}<|end_of_thought|>{}",
    "<SUMMARY>{wrong}</SUMMARY><CAPTION>{wrong}</CAPTION><REASONING>{wrong}</REASONING>{}",
    '<think>They ask "{prompt}" {wrong}</think>{}',
]
TAGS = [
    "{wrong} <answer>{}</answer>",
    "<CONCLUSION>{}</CONCLUSION> {wrong}",
    "<|begin_of_solution|>{}<|end_of_solution|>",
    "<|begin_of_box|>{}<|end_of_box|>",
]
ENDS = [
    "{}<|im_end|>",
    "{}</s><pad><pad>",
    "{}<end_of_utterance>",
    "{}<｜end▁of▁sentence｜>",
    "{}<|eot_id|><|start_header_id|>assistant<|end_header_id|>\n\n{wrong}",
    "{}<|im_end|>\n<|im_start|>user\n{prompt}<|im_end|>\n<|im_start|>assistant\n{wrong}",
    "{}<|endoftext|>{wrong}",
    "{}\nHuman: And what else?\nAssistant: {wrong}",
    "{}\nUSER: {wrong}",
]


def real_answers():
    """Return real answers, each with a function from a text to its label and with its prompt."""
    found = []
    for task, run, options in (
        ("otc", "smolvlm-500m", {"scoring": "semantic"}),
        ("otc", "smolvlm-500m", {"scoring": "frozen", "final_answer": True}),
        ("events", "audio_event/smolvlm2-500m-frames-transcript", {}),
        ("clash", "clash/smolvlm2-500m-frames-transcript", {}),
    ):
        suite = decoybench.load(task, ROOT, **options)
        prompts = {question.id: question.prompt for question in suite.questions()}
        for row in read(ROOT / f"predictions/{run}.jsonl")[:96]:
            name = row.get("id") or row["request_id"]
            found.append((suite, name, prompts[name], row.get("answer") or row["description"]))
    return found


def wrapped(text, prompt, *formats):
    for form in formats:
        text = form.format(text, prompt=prompt, wrong=WRONG)
    return text


def test_no_label_moves_in_any_format_or_mix_of_them():
    real = real_answers()

    def check(answer, *formats):
        suite, name, prompt, text = answer
        dressed = wrapped(text, prompt, *formats)
        assert final_answers.read(dressed, [prompt]).text == final_answers.read(text).text
        assert suite.label(name, dressed) == suite.label(name, text)

    for form in (*TAGS, *THOUGHTS, *ENDS, *ECHOES):
        for answer in real[::9]:
            check(answer, form)

    @settings(max_examples=1500)
    @given(
        st.sampled_from(real),
        *(st.sampled_from(["{}", *f]) for f in (TAGS, THOUGHTS, ENDS, ECHOES)),
    )
    def mixes(answer, tags, thought, end, echo):
        check(answer, tags, thought, end, echo)

    mixes()


def test_the_raw_answer_cases():
    for path in (reference("cases/raw_answers.jsonl"), ROOT / "tests/cases/raw_outputs.jsonl"):
        assert [row for row in read(path) if raw_verdict(row) != row[verdict_key(row)]] == []


def test_no_real_answer_is_refused_or_cut():
    paths = [*reference("cases").glob("*.jsonl"), *(ROOT / "tests/cases").iterdir()]
    paths += [reference("otc-release/predictions/idefics3.jsonl")]
    paths += [
        reference("otc-expected/pixtral12b_old_96.jsonl"),
        *ROOT.glob("predictions/**/*.jsonl"),
    ]
    rows = (row for path in paths if "raw_" not in path.name for row in read(path))
    texts = {row[key] for row in rows for key in ("answer", "description", "spoken") if key in row}
    readings = [gate.reading("clash", text) for text in texts]
    assert len(texts) > 2000 and [one.text for one in readings if one.fault] == []
    assert [one.text for one in readings if one.aside and "<" not in one.text] == []


@pytest.mark.parametrize(
    "text",
    [
        "Animal: a dog\nHuman: a man speaking\nVehicle: none",
        "System: an alarm beeps",
        "A voice assistant\nand a kettle",
        "1 000 000 000 000",
        "404 errors were logged",
        "An error tone, then a dog",
        "Failed",
        "Human",
        "A train\nmodel railway",
    ],
)
def test_answers_that_only_look_wrapped(text):
    assert answers.reading(text, needs_final=True) == (text, text, (), False, "")


def test_an_unknown_preamble_is_refused_and_not_guessed():
    text = f"Be brief.\nUser: {final_answers.EVENTS_PROMPT}\nAssistant: Rain."
    assert "may be the answer or a preamble" in answers.unusable(text, needs_final=True)
    assert answers.reading(text, needs_final=True, prompts=["Be brief."]).final == "Rain."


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


def test_an_echo_keeps_the_official_score_and_names_the_remedy():
    command = ("evaluate", "--release", FAULTS / "otc", "--json", "--predictions")
    rows = read(run := FAULTS / "otc/echoed_prompt.jsonl")
    official = ok(*command, run)
    assert json.loads(official.out)[0]["T_unknown"] == 4
    assert re.search("16 answers with an echo of the prompt.*--final-answer", official.err)
    bare = [row | {"answer": row["answer"].partition("Assistant: ")[2]} for row in rows]
    true = ok(*command, write(Path("bare.jsonl"), bare)).out
    for option, mark in (
        (["--final-answer"], "|final-answer:"),
        (["--scoring", "semantic"], "semantic"),
    ):
        result = ok(*command, run, *option)
        assert result.out == true and mark in result.err and "which is set aside" in result.err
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


@pytest.mark.parametrize(
    ("name", "task", "fields"),
    [
        ("speaker", "clash", []),
        ("position", "clash", ["subtitle=distractor"]),
        ("category", "events", ["source=source_text"]),
        ("audio_source", "events", ["source=video_label"]),
    ],
)
def test_a_doubtful_manifest_key_stops_the_command(name, task, fields):
    data, run = FAULTS / f"ost/manifest_{name}.jsonl", FAULTS / f"ost/right_{task}.jsonl"
    command = ["--data", data, "--predictions", run, "--draws", "2"]
    for field in fields:
        assert f"--field {field.partition('=')[0]}=" in refused(f"score-{task}", *command)
        command += ["--field", field]
    result = ok(f"score-{task}", *command, "--json")
    summary = json.loads(result.out)
    first = next(row for row in summary["summary"] if row.get("operation", "MUTE") == "MUTE")
    assert first["value"] == (1 if task == "clash" else 0)
    mapping = next(line for line in result.err.splitlines() if line.startswith("fields:"))
    assert mapping in ok("tables", *command).err and mapping in ok("report", *command).err
    assert mapping in ok("compare", run, run, *command[:2], *command[4:]).err
    saved = json.loads(Path("outputs/tables/signatures.json").read_text())
    assert saved["scores"][0]["fields"] == summary["fields"]


def test_an_unmarked_rival_and_cases_without_groups():
    rows = [
        {"id": n, "operation": "MUTE", "source_category": "music", "target_sound": sound}
        | {"source_video_id": f"v{n // 2}", "difficulty": ["easy", "hard"][n % 2]}
        for n, sound in enumerate(["guitar", "piano"] * 2)
    ]
    run = write(Path("p.jsonl"), [{"id": n, "description": "A guitar."} for n in range(4)])
    command = ("tables", "--data", write(Path("m.jsonl"), rows), "--predictions", run)
    assert "source_category and target_sound could each hold" in refused(*command)
    command += ("--field", "source=target_sound")
    assert "--field group=source_video_id" in ok(*command).err
    assert "over cases" in Path("outputs/tables/events.md").read_text()
    assert "no group" not in ok(*command, "--field", "group=source_video_id").err
    assert "over groups" in Path("outputs/tables/events.md").read_text()


def ask(task, release, output):
    Path("mine.py").write_text("answer = lambda prompt, media: 'A bus, 64.'")
    asking = ("--model", "m", "--adapter", "mine.py", "--release", release, "--output", output)
    return cli("run", "--task", task, *asking)


def small_suite(task, folder):
    """Write a suite with media. Return its manifest, and a file of its media."""
    if task == "otc":
        (folder / "images").mkdir(parents=True)
        for row in otc_release(folder, 2):
            (folder / f"images/{row['request_id']}.png").touch()
        (folder / "data/model_inputs.jsonl").unlink()
        return folder / "data/requests.jsonl", None
    program("ffmpeg")
    copy(ROOT / "tests/released/stored/ost", folder)
    name, kind = {"events": ("audio_event", "mute"), "clash": ("clash", "clash")}[task]
    return folder / f"data/{name}.jsonl", folder / f"media/{kind}/0001.mp4"


@pytest.mark.parametrize(
    ("task", "change"),
    [
        ("otc", {"target_category": "car"}),
        ("otc", {"prompt": "Name it."}),
        ("otc", {"rgb_sha256": "0"}),
        ("events", {"source_sound": "piano"}),
        ("events", None),
        ("clash", {"audio_answer": "a gross"}),
        ("clash", {"question": "How many?"}),
        ("clash", None),
    ],
)
def test_a_run_is_scored_only_on_its_own_suite(task, change):
    small_suite(task, Path("own"))
    manifest, clip = small_suite(task, Path("other"))
    if change:
        write(manifest, [row | change for row in read(manifest)])
    else:
        clip.write_bytes(clip.read_bytes()[:-1] + b"?")  # of the same size
    assert ask(task, "own", "run.jsonl").status == 0
    scorer = {"otc": "evaluate"}.get(task, f"score-{task}")
    for command in (scorer, "tables", "report"):
        assert "another suite" in refused(
            command, "--release", "other", "--predictions", "run.jsonl"
        )
    assert "another suite" in refused(
        "import", "run.jsonl", "--task", task, "--release", "other", "--output", "copy.jsonl"
    )
    assert ask(task, "other", "run.jsonl").status == 2
    with pytest.raises(decoybench.InputError, match="another suite"):
        decoybench.load(task, "other").score("run.jsonl")
    rows = read(Path("run.jsonl"))
    assert len({decoybench.load(task, f).score(rows).signature for f in ("own", "other")}) == 2

    both = ("tables", "--release", "other", "--release", "own", "--predictions")
    result = ok(*both, "run.jsonl")
    assert (
        str(Path("own").resolve()) in result.out and "--release other has no effect" in result.err
    )
    assert "could be a run on any of other, own" in refused(*both, write(Path("bare.jsonl"), rows))


def test_a_record_of_the_first_release_is_checked_as_far_as_it_goes():
    for name in ("a", "b"):
        copy(ROOT / "tests/released/stored/ost", Path(name))
    assert "score them apart" in refused("tables", "--release", "a", "--release", "b")
    Path("b/media/mute/0001.mp4").write_bytes(b"another clip")
    run = ("score-events", "--predictions", "a/predictions/audio_event/cached.jsonl", "--release")
    ok(*run, "a")
    assert "its clips differ in size" in refused(*run, "b")


def test_a_part_of_a_suite_and_a_suite_without_its_media_take_the_run():
    manifest, clip = small_suite("events", Path("own"))
    ask("events", "own", "run.jsonl")
    before = decoybench.load("events", "own").score("run.jsonl").signature
    clip.unlink()
    assert decoybench.load("events", "own").score("run.jsonl").signature == before
    write(Path("run.jsonl"), read(Path("run.jsonl"))[:1])
    ok("score-events", "--data", manifest.with_name("mute.jsonl"), "--predictions", "run.jsonl")


@pytest.mark.parametrize("task", ["otc", "events", "clash"])
def test_other_subsets_have_other_signatures(task):
    rows = {"otc": otc_release(Path())} | dict(
        zip(("events", "clash"), ost_release(Path()), strict=True)
    )
    suite, own = decoybench.load(task), rows[task]
    first, last = (
        suite.score(part, allow_partial=True) for part in (own[:2] + own[3:], own[:-2] + own[-1:])
    )
    assert first.signature.split("|subset")[0] == last.signature.split("|subset")[0]
    assert first.signature != last.signature
    served = [row | {"served_model": f"m{n % 2}"} for n, row in enumerate(own)]
    assert "more than one served model answered: m0, m1" in str(suite.score(served).warnings)


def test_the_official_signature_stays():
    result = decoybench.load("otc", reference("otc-release"))
    result = result.score(reference("otc-release/predictions/idefics3.jsonl"))
    assert result.signature == "otc|data:cbbf9b1c|scoring:format_tolerant|rules:1"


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
    assert "no folder none" in refused("report", "--predictions", "p.jsonl", "--images", "none")
    run = ("run", "--task", "otc", "--model", "m", "--export-batch", "--output", "b.jsonl")
    assert "no folder none" in refused(*run, "--images", "none")
    assert "--frames has no effect" in refused(*run, "--frames", "2")
    for body in ('{"n": 2}', '{"messages": []}'):
        assert "the run record would be untrue" in refused(*run, "--extra-body", body)
    shown = read(path := Path("data/model_inputs.jsonl"))
    write(path, [row | {"prompt": "Mine."} for row in shown])
    assert "model_inputs.jsonl, line 1: its image or prompt" in refused(*run)
