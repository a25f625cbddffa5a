"""The layout of eval/: flat scripts on top, and folders that import one way."""

import ast
import doctest
import importlib
import inspect
import re
import sys
from collections import Counter
from graphlib import TopologicalSorter

import pytest

import decoybench
from helpers import BENCHMARK, ROOT, benchmark, process

EVAL, LIBRARY = ROOT / "eval", ROOT / "eval/decoylib"
FOLDERS = ["base", "rules", "scoring", "tasks", "analysis", "building", "running"]
FOLDERS += ["library", "commands"]
SHARED = sorted(LIBRARY.rglob("*.py"))
SCRIPTS = [EVAL / f"{name}.py" for name in benchmark.COMMANDS.values()]
TREES = {path: ast.parse(path.read_text(encoding="utf-8")) for path in [*SHARED, *SCRIPTS]}
OF_ONE_BENCHMARK = "score_otc evaluate score_clash score_probes build_otc build_ost build_starter"
OF_ONE_BENCHMARK += " render download_sources"


def imports(tree):
    return [node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]


def outside_names(tree):
    """Return the top-level names of a file's absolute imports."""
    nodes = [node for node in imports(tree) if not getattr(node, "level", 0)]
    names = (getattr(node, "module", alias.name) for node in nodes for alias in node.names)
    return {name.partition(".")[0] for name in names}


def our_files(path):
    """Yield the files of decoylib that one of them imports."""
    for node in (node for node in imports(TREES[path]) if getattr(node, "level", 0)):
        place = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
        own = [place / alias.name for alias in node.names] if place.is_dir() else [place]
        yield from (file.with_suffix(".py") for file in own)


def test_scripts_are_flat_and_nothing_is_a_package():
    assert {*EVAL.glob("*.py")} == {*SCRIPTS, EVAL / "transformers_adapter.py"}
    assert len([path for path in EVAL.iterdir() if path.name != "__pycache__"]) <= 32
    assert not list(EVAL.rglob("__init__.py"))


def test_a_folder_imports_only_from_those_before_it_and_never_in_a_circle():
    graph = {path: set(our_files(path)) for path in SHARED}
    for path, imported in graph.items():
        assert imported <= set(SHARED)
        later = FOLDERS[FOLDERS.index(path.parent.name) + 1 :]
        assert [own for own in imported if own.parent.name in later] == [], path
    TopologicalSorter(graph).prepare()


def test_only_pixels_need_more_than_the_standard_library():
    for path, tree in TREES.items():
        allowed = {"PIL"} if path.stem in ("pixels", "near_copies", "starter_pictures") else set()
        allowed |= {"decoylib"} if path in SCRIPTS else set()
        assert outside_names(tree) - sys.stdlib_module_names == allowed, path
    for path in decoybench.PLUGINS.glob("*.py"):
        assert "decoylib" not in outside_names(ast.parse(path.read_text(encoding="utf-8")))


def test_imports_stand_at_the_top_and_nothing_patches_them():
    late = [n for tree in TREES.values() for n in imports(tree) if n not in tree.body]
    assert len(late) <= 12
    for path in [*TREES, BENCHMARK, ROOT / "decoybench.py"]:
        assert not re.search("meta_path|__import__|path_hooks", path.read_text(encoding="utf-8"))


def test_a_public_class_name_means_one_thing():
    nodes = (node for tree in TREES.values() for node in tree.body)
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, times in names.items() if times > 1 and name[0] != "_"] == []


def members(kind):
    """Return the names that a class and its bases of ours define, or set on an instance."""
    names = set()
    for base in (base for base in kind.__mro__ if base.__module__.startswith("decoylib")):
        tree = ast.parse(inspect.getsource(base))
        names |= {name for name in (*vars(base), *inspect.get_annotations(base)) if name[0] != "_"}
        names |= {node.name for node in tree.body[0].body if isinstance(node, ast.FunctionDef)}
        stored = (node for node in ast.walk(tree) if isinstance(node, ast.Attribute))
        names |= {
            node.attr
            for node in stored
            if isinstance(node.ctx, ast.Store) and ast.unparse(node.value) == "self"
        }
    return names


def test_no_class_has_over_35_members():
    sizes = {}
    for path in SHARED:
        module = importlib.import_module(".".join(path.relative_to(EVAL).with_suffix("").parts))
        for node in TREES[path].body:
            if isinstance(node, ast.ClassDef):
                sizes[node.name] = len(members(getattr(module, node.name)))
    assert sizes["Task"] > 25
    assert {name: size for name, size in sizes.items() if size > 35} == {}


def test_scoring_otc_loads_no_rule_for_sounds_or_facts():
    loaded = process("-X", "importtime", BENCHMARK, "evaluate").err
    assert "rules.otc_rules" in loaded and not re.search(r"rules\.(sound|fact)", loaded)


def test_shared_code_never_asks_which_task_it_has():
    asks = re.compile(r"""'(otc|ost|events|clash|probes)\b|\b(Otc|Pairs|Clips|ClipTask)\b""")
    for path, tree in TREES.items():
        if (
            path.parent.name not in ("tasks", "building")
            and path.stem not in OF_ONE_BENCHMARK.split()
        ):
            tests = [node for node in ast.walk(tree) if isinstance(node, ast.Compare | ast.Call)]
            texts = [ast.unparse(node) for node in tests if isinstance(node, ast.Compare)]
            texts += [
                t for t in map(ast.unparse, tests) if re.match(r"isinstance|\S+\.startswith", t)
            ]
            assert [text for text in texts if asks.search(text)] == [], path


def test_docstring_examples():
    names = (".".join(path.relative_to(EVAL).with_suffix("").parts) for path in SHARED)
    modules = [decoybench, *map(importlib.import_module, names)]
    failed, tried = map(sum, zip(*map(doctest.testmod, modules), strict=True))
    assert failed == 0 and tried > 20


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.stem)
def test_every_script_runs_alone_and_its_help_has_an_example(script):
    result = process("-S", script, "--help")
    assert result.status == 0 and f"example:\n  python eval/{script.name} " in result.out
