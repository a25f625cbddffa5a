"""The project's own rules: its layout, its imports, its help, its docs, and its installs."""

import ast
import doctest
import importlib
import os
import re
import shlex
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import decoybench
from helpers import (
    BENCHMARK,
    ROOT,
    benchmark,
    completion,
    ok,
    process,
    program,
    read,
    serving,
    write,
)
from test_build_ost import write_material
from test_build_otc import coco

SOURCES = sorted((ROOT / "eval").glob("*.py"))
SCRIPTS = {name for name, _ in benchmark.COMMANDS.values()}
FRONT_DOORS = [BENCHMARK, ROOT / "decoybench.py"]
THIRD_PARTY = {
    "pixels": {"PIL"},
    "starter_pictures": {"PIL"},
    "transformers_adapter": {"torch", "transformers"},
}


def imports(path):
    nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    return {name.partition(".")[0] for name in names}


def test_flat_standard_library_only_and_no_script_is_imported():
    ours = {path.stem for path in SOURCES}
    assert not ours & {*sys.stdlib_module_names, "utils", "common", "__init__"}
    plugins = list(decoybench.PLUGINS.glob("*.py"))
    assert set((ROOT / "eval").rglob("*.py")) == {*SOURCES, *plugins}
    assert all(imports(path) & {*ours, "decoybench"} == {"decoybench"} for path in plugins)
    for path in [*FRONT_DOORS, *SOURCES]:
        assert imports(path) - ours - sys.stdlib_module_names == THIRD_PARTY.get(path.stem, set())
        assert not imports(path) & SCRIPTS


def layers():
    """Return each file's row of the map's table: its layer, and a letter if it shares that."""
    table = (ROOT / "eval/README.md").read_text(encoding="utf-8").partition("## Layers")[2]
    rows = re.findall(r"(?m)^\| (\d[a-d]?)\. (.*)$", table)
    return {name: number for number, row in rows for name in re.findall(r"`(\w+)\.py`", row)}


def test_every_file_is_on_the_map_and_imports_only_downward():
    layer = layers()
    assert set(layer) == {path.stem for path in SOURCES}
    assert {name for name in layer if layer[name] == max(layer.values())} == SCRIPTS
    for path in SOURCES:
        own = layer[path.stem]
        others = {name for name in imports(path) if layer.get(name, own) != own}
        reads_lexicon = own == "1" and '"lexicon"' in path.read_text(encoding="utf-8")
        allowed = {"records", "console"} if reads_lexicon else set()
        assert {name for name in others if layer[name][0] >= own[0]} <= allowed, path.name


def test_no_file_compares_with_a_tasks_name():
    heading = "# Kept for programs written against earlier releases."
    texts = {path.stem: path.read_text(encoding="utf-8").partition(heading)[0] for path in SOURCES}
    nodes = ((name, node) for name, text in texts.items() for node in ast.walk(ast.parse(text)))
    tests = {(name, ast.unparse(node)) for name, node in nodes if isinstance(node, ast.Compare)}
    assert {test for test in tests if re.search("'(otc|events|clash)'", test[1])} == set()


def test_evaluate_loads_nothing_of_other_tasks_and_commands(otc):
    code = "import benchmark, sys; benchmark.main(sys.argv[1:]); print(*sys.modules)"
    result = process(
        "-c", code, "evaluate", "--predictions", "p.jsonl", env={"PYTHONPATH": str(ROOT)}
    )
    used = set(re.findall(r"_decoybench_commands\.(\w+)", result.out))
    assert "judges" in used and not used & {"manifests", "prose", "facts", "looks", "marks"}
    assert not used & {"otc_tables", "otc_layout", "rewards"}


def test_docstring_examples():
    modules = (
        importlib.import_module(path.stem)
        for path in SOURCES
        if path.stem != "transformers_adapter"
    )
    failed, tried = map(sum, zip(*map(doctest.testmod, [decoybench, *modules]), strict=True))
    assert failed == 0 and tried > 20


@pytest.mark.parametrize("script", sorted(SCRIPTS))
def test_every_script_runs_alone_and_its_help_has_an_example(script):
    result = process("-S", ROOT / f"eval/{script}.py", "--help")
    assert result.status == 0 and f"example:\n  python eval/{script}.py " in result.out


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
