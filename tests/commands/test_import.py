"""`import`: tables as Excel saves them, batch results, and other harnesses' logs."""

import json
import zipfile
from pathlib import Path

import pytest

import decoybench
from helpers import ROOT, cli, completion, jsonl, ok, read, refused, write

IMPORT = ("import", "--task", "events", "--output", "out.jsonl")
TEXT = 'A dog; it barks, "loudly"'


def sample(name, text, **more):
    return {"id": name, "epoch": 1, "target": "gold", "output": {"completion": text}} | more


def batch(name, **more):
    return {
        "custom_id": name,
        "response": {"status_code": 200, "body": completion(TEXT)},
        "error": None,
    } | more


FILES = {
    "excel.csv": (
        '\ufeffMy results;;\r\n;;\r\nID;Description;\r\n\r\n2;"A dog; it barks, '
        '""loudly""";\r\n;;\r\n'
    ),
    "vlmevalkit.tsv": 'index\tanswer\tprediction\n2\tgold\t"A dog; it barks, ""loudly"""\n',
    "vlmevalkit.json": json.dumps([{"index": 2, "answer": "gold", "prediction": TEXT}], indent=1),
    "lmms_samples_1.jsonl": jsonl([{"doc_id": 1, "target": "gold", "filtered_resps": [TEXT]}]),
    "lmms_samples_2.jsonl": jsonl([{"doc_id": 1, "resps": [[TEXT]], "filtered_resps": "dog"}]),
    "samples_lm.jsonl": jsonl(
        {"doc_id": 0, "doc": {"id": "00002"}, "resps": [[TEXT]], "filtered_resps": [f]}
        for f in "ab"
    ),
    "inspect.json": json.dumps({"version": 2, "samples": [sample(2, TEXT)]}, indent=2),
    "older_inspect.json": json.dumps(
        {"samples": [{"id": 2, "output": {"choices": [{"message": {"content": TEXT}}]}}]}
    ),
    "batch.jsonl": jsonl([batch("00002:av")]),
}


@pytest.mark.parametrize("name", FILES)
def test_formats(ost, name):
    Path(name).write_bytes(FILES[name].encode())
    ok(*IMPORT, name, "--model", "m")
    (row,) = read(Path("out.jsonl"))
    assert list(row.values())[:4] == ["00002", "av", "m", TEXT]


@pytest.mark.parametrize(
    "failure",
    [
        batch("00003", response=None, error={"message": "expired"}),
        batch("00003", response={"status_code": 400, "body": None}, error="too long"),
        {"doc_id": 2, "filtered_resps": "[LMMS_EVAL_REQUEST_FAILED after 5 retries]"},
        {"index": 3, "answer": "gold", "prediction": "Failed to obtain answer via API."},
        {"samples": [sample(3, "", error={"message": "boom"})]},
        {
            "samples": [
                sample(3, "")
                | {
                    "output": {
                        "completion": "Too long",
                        "choices": [{"stop_reason": "model_length"}],
                    }
                }
            ]
        },
    ],
)
def test_failures_are_left_out_unless_another_file_answers(ost, failure):
    Path("a.jsonl").write_text(jsonl([batch("00002"), failure]))
    result = cli(*IMPORT, "a.jsonl")
    assert result.status == 1 and "a.jsonl, line 2: 00003" in result.err
    assert len(read(Path("out.jsonl"))) == 1
    Path("b.jsonl").write_text(jsonl([batch("00003")]))
    assert "would be lost" in refused(*IMPORT, "a.jsonl", "b.jsonl")
    ok(*IMPORT, "a.jsonl", "b.jsonl", "--force")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "id,answer,model_answer\n2,gold,a\n", "--column"),
        ("a.jsonl", jsonl({"doc_id": n, "resps": ["a"]} for n in range(3)), "--data"),
        ("a.jsonl", '# my run\n{"id": 2, "description": "a"}\n', "line 1: invalid JSON"),
        ("a.eval", "", "inspect log dump"),
        ("a.xlsx", "", "is no workbook"),
        ("a.tsv", "index\tanswer\tprediction\n2\tgold\tNone\n", "a missing reply"),
        ("a.tsv", "index\tanswer\n2\tgold\n", "the model's text"),
        (
            "a.csv",
            "id,description\n2,a\n2,b\n",
            "line 3: 00002:av has another answer in a.csv, line 2",
        ),
        ("a.csv", "id,description\n2,a, b\n", "line 2: has 3 cells"),
        ("a.csv", 'id,description\n2,"cut sho', "line 2"),
        ("a.csv", "id,description\n77,a\n", "no id of this dataset"),
        ("a.json", json.dumps({"samples": [sample(2, "a"), sample(2, "b", epoch=2)]}), "--epoch"),
    ],
)
def test_refusals(ost, name, content, message):
    Path(name).write_text(content)
    assert message in refused(*IMPORT, name)
    assert not Path("out.jsonl").exists()


def test_column_names_the_models_text(ost):
    Path("a.csv").write_text("id,answer,Model answer\n2,gold,a dog\n")
    ok(*IMPORT, "a.csv", "--column", "Model answer")
    assert read(Path("out.jsonl"))[0]["description"] == "a dog"


def imported(name, task, *more):
    return cli("import", name, "--task", task, "--output", "out.jsonl", "--force", *more)


LOGS = ROOT / "tests/faults/logs"


def test_inspects_http_400s_are_failures():
    result = imported(LOGS / "inspect_http_400.json", "events")
    assert result.status == 2 and "content_filter" in result.err and not Path("out.jsonl").exists()


def test_ids_in_an_lmms_log_decide():
    assert imported(LOGS / "lmms_eval_both_conditions_samples.jsonl", "clash").status == 0
    asked = decoybench.load("clash").questions()
    assert [(r["id"], r["condition"]) for r in read(Path("out.jsonl"))] == [q[:2] for q in asked]
    other = LOGS / "lmms_eval_other_order_samples.jsonl"
    assert imported(other, "clash", "--condition", "av").status == 0
    assert [(r["id"], r["condition"]) for r in read(Path("out.jsonl"))] == [
        q[:2] for q in asked[:24]
    ]
    for key in ("input", "target"):
        bare = [{k: row[k] for k in ("doc_id", "filtered_resps", key)} for row in read(other)]
        result = imported(write(Path("bare.jsonl"), bare), "clash", "--condition", "av")
        assert result.status == 2 and f"line 2: its {key}" in result.err


def test_an_otc_log_without_ids_must_keep_the_order():
    requests = read(ROOT / "data/requests.jsonl")
    for order, status in ((requests, 0), (sorted(requests, key=lambda row: row["condition"]), 2)):
        log = [
            {"doc_id": n, "input": row["prompt"], "target": row["target_category"]}
            | {"filtered_resps": "cat"}
            for n, row in enumerate(order)
        ]
        assert imported(write(Path("log.jsonl"), log), "otc").status == status


def test_a_workbook():
    result = imported(LOGS / "vlmevalkit.xlsx", "otc")
    assert result.status == 1 and "2 failures were left out" in result.err
    rows = read(Path("out.jsonl"))
    assert rows[0] == {"request_id": "S0001__O", "answer": "a dog"} and len(rows) == 2


def test_a_workbook_with_gaps_inline_text_and_a_formula(ost):
    def text(place, said):
        return f'<c r="{place}" t="inlineStr"><is><r><t>{said}</t></r></is></c>'

    rows = (
        text("A1", "index") + text("B1", "answer") + text("C1", "prediction"),
        '<c r="A2"><v>2</v></c>' + text("C2", "A dog,_x000D_\nrain"),
        '<c r="A3"><v>3</v></c><c r="C3"><f>wind</f><v>0</v></c>',
    )
    with zipfile.ZipFile("a.xlsx", "w") as book:
        cells = "".join(f"<row>{row}</row>" for row in rows)
        book.writestr("xl/worksheets/sheet1.xml", f"<w><sheetData>{cells}</sheetData></w>")
    ok(*IMPORT, "a.xlsx")
    assert [row["description"] for row in read(Path("out.jsonl"))] == ["A dog,\r\nrain", "=wind"]


FORMS = ROOT / "tests/faults/files"


def outcome(path, task="clash"):
    """Return the exit status, the answers that were kept, and the messages."""
    way = ("--condition", "av") if task == "clash" else ()
    result = cli("import", path, "--task", task, *way, "--output", "out.jsonl", "--force")
    rows = read(Path("out.jsonl")) if result.status < 2 else []
    return result.status, [row.get("answer") or row["description"] for row in rows], result.err


@pytest.mark.parametrize(
    ("name", "task", "status", "kept", "said"),
    [
        ("xlsx_cells/formulas.xlsx", "clash", 0, ["twelve", "140"], ""),
        ("xlsx_cells/plain.xlsx", "clash", 0, ["=twelve goats", "1984", "140"], ""),
        ("xlsx_cells/errors.xlsx", "clash", 1, ["1984"], "#DIV/0!"),
        ("xlsx_cells/shown.xlsx", "clash", 1, ["37%"], "date or time"),
        ("xlsx_cells/empty_second_sheet.xlsx", "clash", 0, ["twelve"], ""),
        ("inspect_endings/served.json", "clash", 1, 2, "it ended with abort"),
        ("inspect_endings/local.json", "clash", 0, 2, ""),
        ("repeated_samples/log.jsonl", "otc", 0, ["elephant", "elephant"], ""),
        ("tsv_stray_quotes/a.tsv", "events", 2, [], "line 2: a quote opens here"),
        ("gemini_batch_results/a.jsonl", "otc", 2, [], "another form than OpenAI's"),
    ],
)
def test_a_cell_or_a_reply_is_read_as_it_was_meant_or_not_at_all(name, task, status, kept, said):
    found, answers, messages = outcome(FORMS / name, task)
    assert (found, len(answers) if type(kept) is int else answers) == (status, kept)
    assert said in messages


def test_a_cut_cell_is_no_answer():
    status, answers, messages = outcome(FORMS / "xlsx_cells/cut.xlsx")
    assert status and "32,767" in messages and all(len(text) < 100 for text in answers)


@pytest.mark.parametrize("separator", ",;\t")
def test_stray_quotes_are_told_from_an_answer_of_several_lines(separator):
    def table(*lines):
        Path("a.csv").write_text("\n".join(["id|prediction", *lines]).replace("|", separator))
        return outcome("a.csv", "events")

    assert table('90001|"Go, he says', "90002|Rain", '90003|hello"')[0] == 2
    status, answers, _ = table('90001|"I hear:', "1| a dog", 'then| 1000 bees"', "90002|Rain")
    assert status == 0 and len(answers) == 2


def test_repeats_that_no_filter_chose_among_are_refused():
    row = {"doc": {"id": 90001}, "resps": [["a", "b"]], "filtered_resps": [["a", "b"]]}
    write(Path("log.jsonl"), [row])
    assert "several sampled answers" in outcome("log.jsonl", "events")[2]


def test_an_answer_without_a_word_is_kept_where_a_published_rule_scores_it():
    said = {"S0001__O": "...", "S0001__G": "<think>Hm"}
    Path("a.json").write_text(json.dumps(said))
    assert outcome("a.json", "otc")[:2] == (1, ["..."])
    Path("a.json").write_text(json.dumps({"90001": "...", "90002": "Rain"}))
    assert outcome("a.json", "events")[:2] == (1, ["Rain"])


def test_shards_by_a_wildcard_and_one_without_its_record():
    write(Path("shard-1.jsonl"), [{"id": 90001, "description": "Rain"}])
    write(Path("shard-2.jsonl"), [{"id": 90002, "description": "Wind"}])
    assert outcome("shard-*.jsonl", "events")[:2] == (0, ["Rain", "Wind"])
    assert "none-*.jsonl: No such file" in outcome("none-*.jsonl", "events")[2]
    record = Path("shard-1.run.json")
    record.write_text(json.dumps({"settings": {"task": "events"}}))
    status, _, messages = outcome("shard-*.jsonl", "events")
    assert status == 0 and "warning: shard-2.jsonl: no run record" in messages
    record.write_text(json.dumps({"settings": {"task": "events", "prompt": "Listen."}}))
    assert "their own prompt" in refused(*IMPORT, "shard-*.jsonl", "--force")
    ok(*IMPORT, "shard-*.jsonl", "--force", "--record", record)
    assert "|prompt:" in ok("score-events", "--predictions", "out.jsonl", "--allow-partial").out


@pytest.mark.parametrize("code_page", ["cp1252", "gbk", "shift_jis", "mac_roman"])
def test_a_legacy_code_page_is_refused_and_not_guessed(ost, code_page):
    Path("a.csv").write_bytes("id,description\n1,I don’t hear a guitar\n".encode(code_page))
    assert "UTF-8" in refused(*IMPORT, "a.csv")


def test_a_null_reply_in_an_lmms_log_is_no_answer(ost):
    log = [{"doc_id": n, "filtered_resps": [said]} for n, said in enumerate(["Rain.", "None"])]
    assert cli(*IMPORT, write(Path("log.jsonl"), log)).status == 1
    assert [row["description"] for row in read(Path("out.jsonl"))] == ["Rain."]


def test_a_log_of_another_suite_with_the_same_ids_is_refused(ost):
    asked = decoybench.load("clash").questions()[0]
    for prompt, status in (("Fill in the blank: We sold ___ goats.", 2), (asked.prompt, 0)):
        samples = [sample(f"{asked.id}:av", "64", input=prompt)]
        Path("log.json").write_text(json.dumps({"samples": samples}))
        assert cli("import", "log.json", "--task", "clash", "--output", "o.jsonl").status == status


def test_merged_cells_keep_their_condition():
    ok("import", FORMS / "xlsx_cells/merged_cells.xlsx", "--task", "events", "--output", "o.jsonl")
    assert [row["condition"] for row in read(Path("o.jsonl"))] == ["audio_only"] * 3


def test_a_workbooks_numbers_are_read_as_they_are_shown():
    fact = {"operation": "CLASH", "question": "___?", "audio_answer": "1", "subtitle_answer": "2"}
    write(Path("data/clash.jsonl"), [fact | {"id": 10001 + n} for n in range(3)])
    assert outcome(FORMS / "xlsx_cells/number_digits.xlsx")[1] == ["8.2", "9.7", "$18"]
