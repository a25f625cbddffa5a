"""The manual: its links, its length, and its commands with their output."""

import doctest
import re
import shlex
from pathlib import Path

import pytest

from helpers import ROOT, benchmark, completion, ok, process, read_csv, serving
from samples import coco

MANUAL = ["README.md", "SCORING.md", "eval/README.md", "data/SCHEMA.md"]
MANUAL += [f"docs/{page.name}" for page in ROOT.glob("docs/*.md")]
ADAPTER = "eval/transformers_adapter.py"
STAND_IN = """
def answer(prompt, media):
    return {"answer": "A bus", "prompt_tokens": sum(path.stat().st_size for _, path in media)}
"""


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page, kind):
    return re.findall(rf"(?s)```{kind}\n(.*?)```", text_of(page))


def commands(page):
    """Return the arguments of each of our commands in a page's shell blocks."""
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if "python benchmark" in line]


@pytest.mark.parametrize("page", [*MANUAL, "CHANGELOG.md"])
def test_links_lead_to_what_exists(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = (ROOT / page).parent / name if name else ROOT / page
        assert target.exists(), name
        if anchor:
            headings = re.findall("(?m)^#+ (.*)", text_of(target).lower())
            assert anchor in [re.sub(r"[^\w -]", "", name).replace(" ", "-") for name in headings]


def test_the_manual_is_short_and_names_every_command():
    words = [len(text_of(page).split()) for page in MANUAL]
    assert words[0] <= 1000 and sum(words) <= 14_000
    assert [name for name in benchmark.COMMANDS if f"`{name}`" not in text_of("README.md")] == []


def test_the_librarys_examples():
    text = text_of("docs/library.md").replace("```", "\n```")
    examples = doctest.DocTestParser().get_doctest(text, {}, "library", "library", 0)
    failed, tried = doctest.DocTestRunner().run(examples)
    assert failed == 0 and tried > 2


def test_the_readme(clone):
    results = [process(*command, cwd=clone) for command in commands("README.md")]
    assert [result.status for result in results] == [0] * 4
    for shown, result in zip(blocks("README.md", "text"), results[:2], strict=True):
        assert set(shown.splitlines()) <= set(result.out.splitlines())


@pytest.mark.parametrize("job", ["evaluate", "diagnose", "repair", "review"])
def test_a_walkthrough_shows_real_output(clone, job):
    for source in blocks(page := f"docs/{job}.md", "python"):
        if named := re.match(r"# (\w+\.py)", source):
            (clone / named[1]).write_text(source)
    steps = re.split(r"(?m)^\$ python ", "".join(blocks(page, "console")))[1:]
    assert len(steps) > 2
    for command, *shown in map(str.splitlines, steps):
        result = process(*shlex.split(command), cwd=clone)
        assert result.status == any(line.startswith(("WORSE", "DIFFERENT")) for line in shown)
        printed = iter(result.out.splitlines())
        assert [line for line in shown if line not in printed] == [], command


def follow(page):
    """Run a page's shell blocks, with stand-ins for the server and for the example adapter."""

    def respond(handler, body):
        usage = {"prompt_tokens": len(str(body))}
        return 200, completion("A bus", usage=usage) | {"model": body["model"]}

    Path("stand_in.py").write_text(STAND_IN)
    with serving(respond) as address:
        stand_ins = {"http://localhost:8000/v1": address, ADAPTER: "stand_in.py"}
        for command in commands(page):
            ok(*(stand_ins.get(word, word) for word in command[1:]))


def test_the_commands_for_the_official_datasets(clone, monkeypatch):
    monkeypatch.chdir(clone)
    ok(*coco(Path("photos")), "--targets", 2, "--output", "OTC-Bench")
    ok("subset", "--size", 2, "--output", "OST-DiagBench")
    follow("docs/evaluate.md")
    assert Path("outputs/my-model.csv").exists()
    rows = read_csv(Path("outputs/ost-tables/ost.csv"))
    assert [row["route"] for row in rows] == ["offline", "streaming"]
    assert all(row["MUTE_VHR"] and row["CLASH_Acc"] for row in rows)


def test_the_commands_for_a_change_of_ones_own(clone, monkeypatch):
    monkeypatch.chdir(clone)
    ok("subset", "--task", "otc", "--size", 4, "--output", "outputs/test")
    follow("docs/repair.md")
    assert "look-around" in Path("outputs/study/study.md").read_text(encoding="utf-8")
