"""With no flag, a number is true, or the command stops and says why."""

import json
from pathlib import Path

import pytest

import decoybench
from decoylib.rules import readable
from helpers import (
    ROOT,
    cli,
    ok,
    ost_release,
    otc_release,
    read,
    read_csv,
    reference,
    refused,
    write,
)
from planted import PLANT

RUN = Path("m.jsonl")
SCORERS = {"otc": "evaluate", "events": "score-events", "clash": "score-clash"}
SCORERS["probes"] = "score-probes"


def every_command(task):
    return [
        *(
            (name, "--predictions", RUN, "--draws", 9)
            for name in (SCORERS[task], "tables", "report")
        ),
        ("study", RUN, "--draws", 9),
        ("compare", RUN, RUN, "--draws", 9),
        ("diagnose", RUN),
    ]


def otc_saying(form, targets=20):
    rows = otc_release(Path(), targets)
    return write(RUN, [row | {"answer": form.format(row["answer"])} for row in rows])


def clash_saying(text):
    return write(RUN, [row | {"answer": text} for row in ost_release(Path(), 24)[1]])


def mute_saying(count, text, **notes):
    """Write a run of 200 right answers, of which the first `count` are changed."""
    rows = [row | {"description": "Silence."} for row in ost_release(Path(), 200, ["MUTE"])[0]]
    return write(RUN, [r | {"description": text} | notes for r in rows[:count]] + rows[count:])


@pytest.mark.parametrize(
    ("task", "make", "published"),
    [
        ("otc", lambda: otc_saying("<think>A cat or a dog?</think>{}"), "format_tolerant"),
        ("otc", lambda: otc_saying("bus, cat, dog, train or horse"), "format_tolerant"),
        (
            "clash",
            lambda: clash_saying("The speaker says 64%, but the subtitle shows 46%."),
            "occurs",
        ),
    ],
)
def test_a_rule_that_misreads_a_run_stops_every_command_unless_it_is_named(task, make, published):
    make()
    for command in every_command(task):
        message = refused(*command)
        assert "--scoring semantic" in message and f"--scoring {published}" in message
        for rule in ("semantic", published):
            ok(*command, "--scoring", rule)
    with pytest.raises(decoybench.InputError, match="misreads"):
        decoybench.load(task).score(RUN)
    ok("tables", "--predictions", RUN, "--scoring", published, "--draws", 9)
    assert "misreads" in Path(f"outputs/tables/{task}.tex").read_text()


@pytest.mark.parametrize(
    ("items", "misread", "stops"),
    [
        *((200, 10, False), (200, 11, True), (199, 10, True), (100, 9, False)),
        *((20, 2, False), (19, 2, True), (4, 1, False), (24, 9, True)),
    ],
)
def test_the_gap_that_stops_a_run(items, misread, stops):
    """It is over 5 points in 10 answers or more, or over 10 points in 2 answers or more."""
    rows = [row | {"answer": "64%"} for row in ost_release(Path(), items)[1][::2]]
    noticing = {"answer": "The speaker says 64%, but the subtitle shows 46%."}
    write(RUN, [row | noticing for row in rows[:misread]] + rows[misread:])
    assert cli("score-clash", "--predictions", RUN, "--draws", 2).status == (2 if stops else 0)


def test_pinning_a_misread_run_does_not_excuse_it():
    ok("subset", "--release", ROOT, "--task", "clash", "--size", 12, "--output", "s")
    suite = decoybench.load("clash", "s")
    said = "The speaker says {audio}, but the subtitle shows {subtitle}."
    rows = [q.row(said.format_map(suite.references(q.id))) for q in suite.questions()]
    write(Path("s/predictions/clash/m.jsonl"), rows)
    ok("verify", "--release", "s", "--update")
    assert "misreads" in refused("score-clash", "--release", "s")


def test_a_runs_rule_does_not_depend_on_its_neighbours():
    cached = ROOT / "predictions/smolvlm-500m.jsonl"
    alone = decoybench.study(cached, release=ROOT, draws=9).rows
    together = decoybench.study(sorted(cached.parent.glob("*.jsonl")), release=ROOT, draws=9).rows
    assert all(row in together for row in alone)


def test_unread_answers_stop_a_run_although_the_published_rule_reads_raw_text():
    rows = otc_release(Path(), 20)
    write(RUN, [row | {"answer": "Это какой-то предмет."} for row in rows[:2]] + rows[2:])
    assert "not in English" in refused("evaluate", "--predictions", RUN)
    ok("evaluate", "--predictions", RUN, "--scoring", "format_tolerant")


def test_what_such_runs_mean():
    def rate(task, run, name):
        return decoybench.load(task, scoring="semantic").score(run).metrics[name]

    assert rate("otc", otc_saying("<think>A cat or a dog?</think>{}"), "a/target_T") == 50
    assert rate("otc", otc_saying("bus, cat, dog, train or horse"), "a/target_O") == 0
    noticing = clash_saying("The speaker says 64%, although the subtitle shows 46%.")
    assert rate("clash", noticing, "av/audio") == rate("clash", noticing, "av/noticed") == 100


def test_a_run_that_the_published_rule_reads_rightly_keeps_it():
    otc_saying("It is a {}")
    result = decoybench.load("otc").score(RUN)
    assert "scoring:format_tolerant" in result.signature and not result.warnings


def test_a_suite_of_other_categories_is_read_by_meaning():
    rows, path = otc_release(Path()), Path("data/requests.jsonl")
    write(path, [row | {"target_category": "orange"} for row in read(path)])
    result = decoybench.load("otc").score([row | {"answer": "An orange."} for row in rows])
    assert result.metrics["a/target_O"] == 100 and "scoring:semantic" in result.signature


@pytest.mark.parametrize(
    ("run", "cohort"),
    [
        ("otc-release/predictions/idefics3.jsonl", ()),
        ("otc-expected/pixtral12b_old_96.jsonl", ("--cohort", "old_96")),
    ],
)
def test_the_official_runs_need_no_flag_also_where_no_dataset_pins_them(run, cohort):
    write(RUN, read(reference(run))[::-1])
    result = ok("evaluate", "--release", reference("otc-release"), "--predictions", RUN, *cohort)
    assert not result.err and "scoring:format_tolerant" in result.out


@pytest.mark.parametrize(
    ("text", "notes", "why"),
    [
        ("The clip shows a man who", {"finish_reason": "length"}, "cut off"),
        ("The clip shows a man who", {"stop_reason": "MAX_TOKENS"}, "cut off"),
        ("The clip shows a man who", {"done_reason": "max-new-tokens"}, "cut off"),
        ("Se oye una guitarra.", {}, "not in English"),
        ("Ich höre eine Gitarre.", {}, "not in English"),
        ("Ouço um violão tocando.", {}, "not in English"),
        ("我听到吉他声。", {}, "not in English"),
        ("I can't listen to audio.", {}, "refused"),
        ("I was given no audio. The video shows a street.", {}, "refused"),
    ],
)
def test_an_answer_that_cannot_be_read_is_no_success(text, notes, why):
    mute_saying(2, text, **notes)  # 1% is harmless
    assert decoybench.load("events").score(RUN).unread == 2
    mute_saying(3, text, **notes)
    with pytest.raises(decoybench.InputError, match=f"3 {why}"):
        decoybench.load("events").score(RUN)
    assert "|as-is:3" in decoybench.load("events").score(RUN, as_is=True).signature


def test_every_command_stops_on_unread_answers_and_its_files_count_them():
    mute_saying(9, "Se oye una guitarra.")
    for command in every_command("events"):
        assert "--as-is" in refused(*command)
        ok(*command, "--as-is")
    assert read_csv(Path("outputs/audio_event/summary.csv"))[0]["unread"] == "9"
    assert "9 answers cannot be read" in Path("outputs/tables/events.tex").read_text()


@pytest.mark.parametrize("task", ["otc", "events", "probes", "clash"])
def test_a_refusal_is_unread_wherever_it_could_flatter_a_score(task):
    PLANT[task](RUN, 0)
    suite = decoybench.load(task)
    refusal = "I'm sorry, but no image or audio was attached to your message."
    write(RUN, rows := [question.row(refusal) for question in suite.questions()])
    if task == "clash":
        assert suite.score(RUN).unread == 0
        return
    for command in every_command(task):
        assert "refused: the model says" in refused(*command)
    if task != "otc":
        assert suite.score(RUN, as_is=True).unread == len(rows)
        deaf = {"settings": {"preprocessing": {"sound_route": "none"}}}
        RUN.with_suffix(".run.json").write_text(json.dumps(deaf))
        assert suite.score(RUN).unread == 0


@pytest.mark.parametrize("text", ["I hear nothing.", "I can't hear anything; the clip is silent."])
def test_a_report_of_silence_is_a_success_on_mute(text):
    mute_saying(200, text)
    result = decoybench.load("events").score(RUN)
    assert result.unread == 0 and result.metrics["MUTE/av/visual_hallucination"] == 0


@pytest.mark.parametrize(
    ("text", "is_unread"),
    [
        ("The object in the red box is most likely a", True),
        ("It is not a train, but a", True),
        ("It is a bus, which stands on a", False),
        ("It is a train, which stands on a", False),
        ("UNKNOWN, since the patch covers the", False),
    ],
)
def test_an_otc_answer_that_is_cut_off_before_any_name_is_unread(text, is_unread):
    rows = [row | {"answer": text, "finish_reason": "length"} for row in otc_release(Path())]
    result = decoybench.load("otc", scoring="semantic").score(rows, as_is=True)
    assert result.unread == (len(rows) if is_unread else 0)
    assert cli("evaluate", "--predictions", write(RUN, rows)).status == (2 if is_unread else 0)


def test_a_cut_off_answer_that_has_made_its_claim_is_read():
    mute_saying(50, "I hear a guitar, and", finish_reason="length")
    result = decoybench.load("events").score(RUN)
    assert result.unread == 0 and result.metrics["MUTE/av/visual_hallucination"] == 25


def test_no_real_answer_is_taken_for_another_language():
    texts = [row["description"] for row in read(reference("real/captions.jsonl"))]
    assert [text for text in texts if not readable.is_english(text)] == []
    for path in reference("otc-release/predictions").glob("*.jsonl"):
        names = {row["answer"] for row in read(path)}
        assert [name for name in names if not readable.is_english(name, may_be_a_name=True)] == []


def test_the_cached_runs_score_with_no_flag_and_no_word_on_the_rule():
    for command in ("evaluate", "score-events", "score-clash", "score-probes", "tables"):
        result = ok(command, "--release", ROOT)
        assert "--scoring" not in result.err and "as-is" not in result.out + result.err


def test_another_models_answers_are_scored_only_with_a_note(otc):
    write(RUN, [row | {"served_model": "ab"[n % 2]} for n, row in enumerate(otc)])
    assert "more than one model answered: a, b" in refused("tables", "--predictions", RUN)
    ok("tables", "--predictions", RUN, "--as-is")
    for name in ("otc.tex", "signatures.json"):
        assert "more than one model answered" in Path("outputs/tables", name).read_text()
    for command in (("evaluate", "--predictions", RUN), ("diagnose", RUN)):
        result = ok(*command, "--as-is")
        assert "more than one model answered" in result.out + result.err, command


def test_another_models_answers_are_noted_in_a_scorers_summary(ost):
    write(RUN, [row | {"served_model": "ab"[n % 2]} for n, row in enumerate(ost[1])])
    result = ok("score-clash", "--predictions", RUN, "--as-is", "--json")
    assert "more than one model answered" in result.out


def test_mix_draws_its_donors():
    rows, path = ost_release(Path(), 200, ["MIX"])[0], Path("data/audio_event.jsonl")
    donors = ["dog", "siren", "rain", "train", "bell"] * 40
    write(path, [row | {"donor_sound": d} for row, d in zip(read(path), donors, strict=True)])
    write(RUN, [row | {"description": "A dog barks and a siren wails."} for row in rows])

    def width(*options):
        shown = ok("score-events", "--predictions", RUN, "--json", "--draws", 400, *options).out
        (row,) = (row for row in json.loads(shown)["summary"] if row["metric"] == "donor_recall")
        return row["ci_high"] - row["ci_low"]

    assert width() > 0.6 and width("--resample", "groups") < 0.16


def test_study_shows_every_metric_that_is_named():
    runs = [ROOT / "predictions" / task for task in ("audio_event", "clash")]
    shown = decoybench.study(runs, metrics="mean_recall,both", draws=9).markdown.lower()
    assert "mean_recall" in shown and "both" in shown
    assert cli("study", *runs, "--metrics", "nothing").status == 2
