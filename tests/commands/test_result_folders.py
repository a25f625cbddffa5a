"""A folder of results says how it was made: nothing is lost in it, and `replay` can check it."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import decoybench
from decoylib.analysis import stored
from decoylib.base import output_files
from helpers import ROOT, cli, copy, ok, program, read, read_csv, refused, write
from planted import clash_run, events_run, otc_run

RECORD = Path("out/made_by.json")
OTC, EVENTS, CLASH = (
    f"runs/{task}-a.jsonl runs/{task}-b.jsonl" for task in ("otc", "events", "clash")
)
SHARED = [
    (OTC, "--scoring frozen --final-answer --cohort a"),
    (OTC, "--conditions T,N-near,O,G --seed 3"),
    ("runs/part-a.jsonl runs/part-b.jsonl", "--allow-partial"),
    ("runs/cut-a.jsonl runs/cut-b.jsonl", "--as-is"),
    (EVENTS, "--field group=id --lexicon words.jsonl"),
    (CLASH, "--data data/clash.jsonl --scoring semantic"),
]
CALLS = [
    *(f"tables --predictions {runs} {options}" for runs, options in SHARED),
    *(f"study {runs} {options}" for runs, options in SHARED),
    *(f"diagnose {runs.replace(' ', ' --baseline ')} {options}" for runs, options in SHARED),
    f"tables --predictions {OTC} {EVENTS} {CLASH}",
    f"tables --predictions {OTC} --protocol 0.2.0 --cohort a",
    "tables --predictions runs/worded --protocol 0.3.0 --cohort a",
    "study --runs runs/runs.csv --by step --over seed --baseline step=1 --order 2 --name step=Step",
    f"study {OTC} --metrics donor_T,a/target_O --slice donor_category --resample targets,donors",
    "diagnose runs/both.jsonl --model y --baseline runs/both.jsonl --baseline-model x",
    "diagnose runs/otc-a.jsonl --resample targets,donors",
]


@pytest.fixture
def author():
    """A dataset of both benchmarks, with runs on every task, in the current folder."""
    for seed, name in enumerate("ab"):
        otc_run(Path(f"runs/otc-{name}.jsonl"), seed, 4)
        write(Path(f"runs/part-{name}.jsonl"), read(Path(f"runs/otc-{name}.jsonl"))[:-1])
        write(Path(f"runs/worded/P{seed}.jsonl"), read(Path(f"runs/otc-{name}.jsonl")))
        clash_run(Path(f"runs/clash-{name}.jsonl"), seed, 2, 2)
        events_run(Path(f"runs/events-{name}.jsonl"), seed, 4)
        rows = read(Path(f"runs/events-{name}.jsonl"))
        write(Path(f"runs/cut-{name}.jsonl"), [row | {"finish_reason": "length"} for row in rows])
    write(Path("runs/both.jsonl"), [row | {"model": model} for model in "xy" for row in rows])
    for name in "ab":  # The events' suite was written last, and has other ids for CLASH.
        ids = [case["id"] for case in read(Path("data/clash.jsonl")) for _ in range(2)]
        path = Path(f"runs/clash-{name}.jsonl")
        write(
            path, [row | {"id": id, "model": name} for row, id in zip(read(path), ids, strict=True)]
        )
    Path("runs/runs.csv").write_text("path,step,seed\notc-a.jsonl,1,0\notc-b.jsonl,2,0\n")
    write(Path("words.jsonl"), [{"thing": "guitar", "names": ["axe"]}])
    Path("current").mkdir()
    Path("current/prompts.json").write_text(json.dumps({"base": {"P0": "What?", "P1": "Which?"}}))


def with_a_digit_changed(text, position):
    return text[:position] + str((int(text[position]) + 1) % 10) + text[position + 1 :]


@pytest.mark.parametrize("call", CALLS)
def test_an_honest_folder_passes_elsewhere_and_a_changed_digit_is_named(author, call, monkeypatch):
    ok(*call.split(), "--draws", 20, "--output-dir", "out")
    assert str(Path.cwd()) not in RECORD.read_text() and "runs/" not in RECORD.read_text()
    Path("reviewer/suite").mkdir(parents=True)
    for name in ("data", "current", "words.jsonl", "out"):
        shutil.move(name, "reviewer/suite")
    for number, run in enumerate(sorted(Path("runs").rglob("*.jsonl"))):
        run.rename(f"reviewer/{number}.jsonl")
    monkeypatch.chdir("reviewer")
    places = ["--release", "suite", "--predictions", *Path().glob("*.jsonl")]
    for option, path in re.findall(r"(--data|--lexicon) (\S+)", call):
        assert option in refused("replay", "--claimed", "suite/out", *places)
        places += [option, f"suite/{path}"]
    result = ok("replay", "--claimed", "suite/out", *places)
    assert " 0 different, 0 unchecked" in result.out
    options = re.findall(r"--(?!predictions|runs|data|lexicon|baseline runs)[a-z-]+", call)
    assert set(options) <= set(result.out.splitlines()[0].split())
    tables = [
        path for path in Path("suite/out").iterdir() if path.suffix in (".tex", ".md", ".csv")
    ]
    tables = [path for path in tables if re.search(r"\d", path.read_text("utf-8"))]
    for number, path in enumerate(tables):
        text = path.read_bytes().decode()
        digits = [match.start() for match in re.finditer(r"[0-9]", text)]
        path.write_bytes(
            with_a_digit_changed(text, digits[(len(call) + 7 * number) % len(digits)]).encode()
        )
    result = cli("replay", "--claimed", "suite/out", *places)
    assert result.status == 1 and f" {len(tables)} different" in result.out


def test_every_digit_of_a_table_counts(author):
    ok("study", *OTC.split(), "--baseline", "model=otc-a", "--draws", 20, "--output-dir", "out")

    for name in ("study.tex", "study.md", "contrasts.csv"):
        text = Path("out", name).read_bytes().decode()
        text = "".join(text.splitlines(keepends=True)[:16])[:1500].rpartition("\n")[0] + "\n"
        for digit in re.finditer(r"[0-9]", text):
            Path(name).write_bytes(with_a_digit_changed(text, digit.start()).encode())
            assert stored.differences_from(Path(name), text, rounded=True), (name, digit.start())


def test_one_file_is_checked_and_its_cell_is_named(author):
    ok("tables", "--predictions", *EVENTS.split(), "--draws", 20, "--output-dir", "out")
    value = read_csv(Path("out/ost.csv"))[1]["MUTE_VHR"]
    for name, place in (
        ("ost.csv", "events-b offline: MUTE_VHR"),
        ("ost.tex", r"line 11: events-b: MUTE VHR $\downarrow$"),
        ("ost.md", "line 4: events-b: MUTE VHR ↓"),
    ):
        check = ("replay", "--claimed", Path("out", name), "--predictions", "runs")
        assert "1 identical, 0 same cells, 0 different, 0 unchecked" in ok(*check).out
        head, model, tail = Path("out", name).read_bytes().decode().partition("events-b")
        cells = re.split(r"( & | \| |,)", tail)
        cells[8 if name == "ost.csv" else 6] = "1.23"
        Path("out", name).write_bytes((head + model + "".join(cells)).encode())
        assert f"{place}: 1.23 -> {value}" in cli(*check).out


def test_a_run_that_is_missing_or_changed_is_named(author):
    record = Path("runs/otc-a.run.json")
    record.write_text('{"settings": {"tags": {"method": "ours"}}}')
    ok("tables", "--predictions", *OTC.split(), "--draws", 2, "--output-dir", "out")
    check = ("replay", "--claimed", "out", "--predictions")
    assert "otc-b.jsonl is missing" in refused(*check, "runs/otc-a.jsonl")
    for path in (record, Path("runs/otc-b.jsonl")):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    ok(*check, "runs")
    record.unlink()
    write(Path("runs/otc-b.jsonl"), read(Path("runs/otc-b.jsonl"))[::-1])
    message = refused(*check, *OTC.split())
    assert "lost its .run.json" in message and "runs/otc-b.jsonl has other bytes" in message
    RECORD.unlink()
    assert "has no made_by.json" in refused(*check, "runs")
    assert "get the made_by.json" in refused(
        "replay", "--claimed", "out/otc.tex", "--predictions", "runs/otc-a.jsonl"
    )


@pytest.mark.parametrize(
    "change",
    [
        {"options": {"adapter": "mine.py"}},
        {"options": {"data": "../elsewhere.jsonl"}},
        {"options": {"lexicon": ["../elsewhere.jsonl"]}},
        {"options": {"release": ["/"]}},
        {"options": {"output_dir": "elsewhere"}},
        {"options": {"draws": True}},
        {"options": {"scoring": ["mine"]}},
        {"options": None},
        {"runs": [{"name": "../runs/otc-a.jsonl", "sha256": "0"}]},
        {"runs": "runs/otc-a.jsonl"},
        {"runs": []},
    ],
)
def test_a_record_chooses_only_among_options_and_the_reviewers_files(author, change):
    ok("diagnose", "runs/otc-a.jsonl", "--draws", 2, "--output-dir", "out")
    record = json.loads(RECORD.read_text())
    record["made"][0]["details"] |= change
    RECORD.write_text(json.dumps(record))
    before = set(Path().rglob("*"))
    assert "made_by.json" in refused(
        "replay", "--claimed", "out", "--predictions", "runs/otc-b.jsonl"
    )
    assert set(Path().rglob("*")) == before


def test_a_record_cannot_hide_a_file_or_reach_out_of_its_folder(author):
    command = ("diagnose", "runs/otc-a.jsonl", "--draws", 2, "--output-dir", "out")
    check = ("replay", "--claimed", "out", "--predictions", "runs")
    ok(*command)
    record = json.loads(RECORD.read_text())
    files = record["made"][0]["files"]
    digest = files.pop("causes.csv")
    RECORD.write_text(json.dumps(record))
    shutil.move("out/causes.csv", "mine.csv")
    Path("out/causes.csv").write_text(
        Path("mine.csv").read_text("utf-8").replace("right", "wrong"), "utf-8"
    )
    Path("out/extra.tex").write_text("99.9")
    shown = cli(*check).out
    assert "DIFFERENT  out/causes.csv" in shown and "unchecked  out/extra.tex" in shown
    Path("out/causes.csv").unlink()
    Path("out/causes.csv").symlink_to("../mine.csv")
    assert "leads out of its folder" in refused(*check)
    files["../mine.csv"] = digest
    RECORD.write_text(json.dumps(record))
    assert "is not a record" in refused(*command, "--force") and Path("mine.csv").exists()


def test_commands_and_benchmarks_share_a_folder(author):
    for call in (f"tables --predictions {OTC}", f"tables --predictions {EVENTS}", f"study {CLASH}"):
        ok(*call.split(), "--draws", 2, "--output-dir", "out")
    ok("diagnose", "runs/otc-a.jsonl", "--draws", 2, "--output-dir", "out")
    shown = ok("replay", "--claimed", "out", "--predictions", "runs").out
    assert shown.count("Made again by") == 4 and "0 different, 0 unchecked" in shown
    assert {"otc.tex", "ost.tex", "study.tex", "causes.csv"} <= {
        path.name for path in Path("out").iterdir()
    }
    later = ("--protocol", "0.2.0", "--cohort", "a", "--draws", 2, "--output-dir", "out")
    assert "flows.csv was not written by `tables`" in refused(
        "tables", "--predictions", *OTC.split(), *later
    )


def test_stale_files_go_unless_they_were_edited(author):
    ok("study", *OTC.split(), "--baseline", "model=otc-a", "--draws", 2, "--output-dir", "out")
    Path("out/tradeoff.svg").write_text("<svg>mine</svg>")
    result = ok("study", "runs/otc-a.jsonl", "--draws", 2, "--output-dir", "out")
    assert not Path("out/contrasts.svg").exists()
    assert Path("out/tradeoff.svg").exists() and "tradeoff.svg is from other runs" in result.err


@pytest.mark.parametrize("is_ours_edited", [False, True])
@pytest.mark.parametrize(
    ("call", "name"),
    [
        ("tables --predictions", "otc.tex"),
        ("tables --predictions", "main_table.csv"),
        ("study", "study.md"),
        ("diagnose", "causes.csv"),
    ],
)
def test_only_a_file_with_the_bytes_that_we_wrote_is_replaced(author, call, name, is_ours_edited):
    def command(run):
        return *call.split(), f"runs/otc-{run}.jsonl", "--draws", 2, "--output-dir", "out"

    ok(*command("b"))
    ok(*command("a"))
    path = Path("out", name)
    mine = path.read_bytes() + b"% a note of mine\n"
    if not is_ours_edited:
        shutil.rmtree("out")
        path.parent.mkdir()
    path.write_bytes(mine)
    before = {file: file.read_bytes() for file in path.parent.iterdir()}
    assert "--force" in refused(*command("b"))
    assert {file: file.read_bytes() for file in path.parent.iterdir()} == before
    ok(*command("b"), "--force")
    assert path.read_bytes() != mine


@pytest.mark.parametrize("renames", [0, 1, 3, 11])
def test_a_command_runs_again_after_a_kill_halfway(author, renames, monkeypatch):
    def study(run):
        return "study", f"runs/otc-{run}.jsonl", "--draws", 2, "--output-dir", "out"

    ok("study", *OTC.split(), "--baseline", "model=otc-a", "--draws", 2, "--output-dir", "out")
    left = iter(range(renames))
    replace = Path.replace

    def dying(draft, target):
        if next(left, None) is None:
            raise KeyboardInterrupt
        return replace(draft, target)

    with monkeypatch.context() as patch:
        patch.setattr(output_files.Path, "replace", dying)
        cli(*study("a"))
    ok(*study("b"))
    assert (
        "0 different, 0 unchecked" in ok("replay", "--claimed", "out", "--predictions", "runs").out
    )
    assert len(json.loads(RECORD.read_text())["made"]) == 1


def test_the_librarys_study_is_recorded_as_the_commands_is(author):
    ok("study", *OTC.split(), "--baseline", "model=otc-a", "--draws", 20, "--output-dir", "out")
    decoybench.study(OTC.split(), baseline={"model": "otc-a"}, draws=20).save("library")
    assert Path("library/made_by.json").read_bytes() == RECORD.read_bytes()
    decoybench.study([read(Path("runs/otc-a.jsonl"))], draws=2).save("library")
    assert "in a program's memory" in refused(
        "replay", "--claimed", "library", "--predictions", "runs"
    )


def test_a_scorer_replaces_its_own_kind_of_table_and_nothing_else(author):
    scorer = ("score-clash", "--draws", 2, "--output", "s.jsonl", "--predictions")
    ok(*scorer, "runs/clash-a.jsonl")
    rows = [
        row | {"served_model": f"m{n}"} for n, row in enumerate(read(Path("runs/clash-b.jsonl")))
    ]
    ok(*scorer, write(Path("mixed.jsonl"), rows), "--as-is")
    ok(*scorer, "runs/clash-a.jsonl")
    mine = [row | {"my_note": "kept"} for row in read(Path("s.jsonl"))]
    write(Path("s.jsonl"), mine)
    assert (
        "would be lost" in refused(*scorer, "runs/clash-b.jsonl") and read(Path("s.jsonl")) == mine
    )


@pytest.mark.parametrize("conditions", ["O,T", "T,N-near", "O,G,T,donor-check", "G"])
@pytest.mark.parametrize("name", ["x.csv", "x.pairs.csv"])
def test_a_csv_of_some_conditions_needs_no_signature_file(author, conditions, name):
    ok(
        "evaluate",
        "--predictions",
        "runs/otc-a.jsonl",
        "--conditions",
        conditions,
        "--output",
        "x.csv",
    )
    Path("x.signature.json").unlink()
    ok("replay", "--predictions", "runs/otc-a.jsonl", "--claimed", name)
    if "T" in conditions:
        assert cli("replay", "--predictions", "runs/otc-b.jsonl", "--claimed", name).status == 1


def test_the_list_that_evaluate_prints_and_a_row_above_a_header(author):
    run = ("--predictions", "runs/otc-a.jsonl")
    Path("list.json").write_text(ok("evaluate", *run, "--json").out)
    ok("replay", *run, "--claimed", "list.json")
    assert cli("replay", "--predictions", "runs/otc-b.jsonl", "--claimed", "list.json").status == 1
    ok("evaluate", *run, "--output", "x.csv")
    honest = Path("x.csv").read_text(encoding="utf-8-sig")
    Path("x.csv").write_text("sep=,\n,,\n" + honest)
    ok("replay", *run, "--claimed", "x.csv")
    Path("x.csv").write_text("a,all,ALL,4,2,4,0\n" + honest)
    result = cli("replay", *run, "--claimed", "x.csv")
    assert result.status == 1 and "above its header: 'a,all,ALL,4,2,4,0'" in result.out


@pytest.mark.parametrize("has_checksums", [True, False])
def test_an_ost_signature_does_not_depend_on_the_media_on_disk(has_checksums):
    ok("subset", "--task", "clash", "--size", 3, "--output", "author")
    run = ROOT / "predictions/clash/smolvlm2-500m-frames-only.jsonl"
    ok("score-clash", "--release", "author", "--predictions", run, "--output", "s.jsonl")
    copy(Path("author"), Path("reviewer"))
    shutil.rmtree("reviewer/data/media")
    if not has_checksums:
        Path("reviewer/checksums.json").unlink()
    result = ok(
        "replay", "--release", "reviewer", "--predictions", run, "--claimed", "s.summary.json"
    )
    signature = json.loads(Path("s.summary.json").read_text())["signature"]
    assert (signature in result.out) == has_checksums


@pytest.mark.parametrize("has_attributes", [True, False])
def test_a_suite_of_ours_replays_after_a_clone_that_changes_line_ends(has_attributes):
    ok("subset", "--task", "otc", "--size", 4, "--output", "own")
    requests = read(Path("own/data/requests.jsonl"))
    answers = [
        {"request_id": row["request_id"], "answer": row["target_category"]} for row in requests
    ]
    write(Path("own/predictions/m.jsonl"), answers)
    for command in ("replay", "verify"):
        ok(command, "--update", "--release", "own")
    if not has_attributes:
        Path("own/.gitattributes").unlink()
    git = [program("git"), "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (
        "init -q own",
        "-C own add -A",
        "-C own commit -qm results",
        "-c core.autocrlf=true clone -q own clone",
    ):
        subprocess.run([*git, *command.split()], check=True)
    assert " 0 different" in ok("replay", "--release", "clone").out
    assert cli("verify", "--release", "clone").status == (0 if has_attributes else 1)
