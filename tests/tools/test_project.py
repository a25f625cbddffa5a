"""The docs' examples and commands, and each way to install."""

import doctest
import os
import re
import shlex
import subprocess
import zipfile
from pathlib import Path

import pytest

import decoybench
from helpers import (
    ROOT,
    completion,
    ok,
    process,
    program,
    read,
    serving,
    write,
)
from samples import coco, write_material


def test_docs_link_to_what_exists():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("[de]*/*.md")]:
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


@pytest.mark.parametrize("page", ["README.md", "docs/library.md"])
def test_the_docs_python_examples(page):
    text = (ROOT / page).read_text(encoding="utf-8").replace("```", "\n```")
    for command in re.findall(r"python benchmark.py (subset .*)", text):
        ok(*command.split())
    examples = doctest.DocTestParser().get_doctest(text, {}, page, page, 0)
    failed, tried = doctest.DocTestRunner().run(examples)
    assert failed == 0 and tried > 2


def test_the_readme_shows_real_output():
    shown = re.search(
        r"```text\n(.*?)```", (ROOT / "README.md").read_text(encoding="utf-8"), re.DOTALL
    )
    assert set(shown[1].splitlines()) <= set(ok("evaluate").out.splitlines())


@pytest.fixture
def clone():
    """A git repository of the working tree's files, without anything that git ignores."""
    listed = subprocess.check_output(
        [program("git"), "ls-files", "-zco", "--exclude-standard"], cwd=ROOT, text=True
    )
    for name in filter(lambda name: (ROOT / name).is_file(), listed.split("\0")):
        Path("clone", name).parent.mkdir(parents=True, exist_ok=True)
        Path("clone", name).write_bytes((ROOT / name).read_bytes())
    author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init", "-q"], ["add", "."], [*author, "commit", "-qm", "test"]):
        subprocess.run(["git", *command], cwd="clone", check=True)
    return Path("clone").resolve()


@pytest.mark.parametrize("kind", ["folder", "wheel", "git", "editable"])
def test_installs(clone, kind):
    pip, source = ["-m", "pip", "--disable-pip-version-check", "-q"], clone
    offline = ["--no-index", "--no-build-isolation"]
    if kind == "wheel":
        assert process(*pip, "wheel", *offline, "-w", "dist", clone).status == 0
        (source,) = Path("dist").iterdir()
        assert {name.split("/")[0] for name in zipfile.ZipFile(source).namelist()} == {
            "_decoybench",
            "decoybench.py",
            f"decoybench-{decoybench.__version__}.dist-info",
        }
    site = Path("site").resolve()
    result = process(
        *pip,
        "install",
        *offline,
        "--target",
        site,
        *{"git": [f"git+{clone.as_uri()}"], "editable": ["-e", source]}.get(kind, [source]),
    )
    assert result.status == 0, result.err
    before = {path: path.stat().st_mtime_ns for path in site.rglob("*")}
    Path("empty").mkdir()

    def python(*args):
        paths = [site, *(path.read_text().strip() for path in site.glob("*.pth"))]
        env = {"PYTHONPATH": os.pathsep.join(map(str, paths)), "PYTHONDONTWRITEBYTECODE": "1"}
        return process("-S", *args, cwd="empty", env=env)

    def installed(*args):
        return python(site / "bin/decoybench", *args)

    asked = "import decoybench as d; print(d.load('clash').label('90073', '37%').label)"
    assert python("-c", asked).out.split() == ["audio"]
    assert installed("--version").out.split() == ["decoybench", decoybench.__version__]
    for command in ("evaluate", "score-events", "score-clash", "report"):
        assert "starter suite" in installed(command).out
    assert installed("verify").status == 0
    if kind == "editable":
        return
    events = site / "_decoybench/predictions/audio_event/smolvlm2-500m-frames-only.jsonl"
    assert "`decoybench score-events`" in installed("evaluate", "--predictions", events).err
    assert "inside the installed program" in installed("verify", "--update").err
    assert {path: path.stat().st_mtime_ns for path in site.rglob("*")} == before


def test_the_readme_commands(clone, monkeypatch):
    """Run each `python` line, with stand-ins for the downloads, the server and the user's files."""
    monkeypatch.chdir(clone)
    coco(Path("photos"), targets=20)
    write_material()
    ok(
        "build-otc",
        "--annotations",
        "photos/coco.json",
        "--images",
        "photos",
        "--donor-categories",
        "cat,dog",
        "--targets",
        "2",
        "--output",
        "OTC-Bench",
    )
    requests = read(Path("OTC-Bench/data/requests.jsonl"))
    write(
        Path("OTC-Bench/predictions/idefics3.jsonl"),
        [{"request_id": r["request_id"], "answer": "cat"} for r in requests],
    )
    ok("replay", "--release", "OTC-Bench", "--update")
    Path("OST-DiagBench").mkdir()
    Path("OST-DiagBench/data").symlink_to(clone / "data")
    readme = Path("README.md").read_text(encoding="utf-8")
    script = "".join(re.findall(r"```sh\n(.*?)```", readme, re.DOTALL)).replace("\\\n", "")
    commands = [
        shlex.split(line, comments=True)[1:]
        for line in script.splitlines()
        if re.match("python (benchmark|eval)", line)
    ]
    assert len(commands) > 15

    def respond(handler, body):
        return 200, completion(
            "A bus", usage={"prompt_tokens": 9 + len(body["messages"][0]["content"])}
        )

    with serving(respond) as address:
        for command in commands:
            result = process(*(word.replace("http://localhost:8000", address) for word in command))
            assert result.status == 0, f"{command}\n{result.out}{result.err}"
    assert "my-model" in Path("outputs/tables/otc.tex").read_text()
