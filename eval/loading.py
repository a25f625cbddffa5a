"""Imports the files of this folder under a private prefix, for benchmark.py and decoybench.py.

Users have an `evaluate`, a `models` and a `media` of their own. Loaded through here, our files
still import each other by their bare names, yet take none of them, and need no entry in sys.path.
"""

import builtins
import importlib
import os
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import spec_from_file_location
from types import ModuleType
from typing import Any

_FOLDER = os.path.dirname(os.path.realpath(__file__))
NAMES = frozenset(name[:-3] for name in os.listdir(_FOLDER) if name.endswith(".py"))


def importer(prefix: str) -> Callable[[str], ModuleType]:
    """Return the function that imports one of our files, as the module PREFIX.NAME.

    Python's own import system does the loading, so it is safe in threads, and pickle can find our
    classes in another process.
    """

    def load(name: str) -> ModuleType:
        return importlib.import_module(f"{prefix}.{name}")

    def import_statement(name: str, *args: Any, **options: Any) -> ModuleType:
        return load(name) if name in NAMES else builtins.__import__(name, *args, **options)

    class Loader(SourceFileLoader):
        def exec_module(self, module: ModuleType) -> None:
            vars(module)["__builtins__"] = vars(builtins) | {"__import__": import_statement}
            super().exec_module(module)

    class Finder:
        def find_spec(self, full_name: str, *_: object) -> ModuleSpec | None:
            parent, _dot, name = full_name.rpartition(".")
            if parent != prefix or name not in NAMES:
                return None
            path = os.path.join(_FOLDER, f"{name}.py")
            return spec_from_file_location(full_name, path, loader=Loader(full_name, path))

    if prefix not in sys.modules:
        sys.meta_path.insert(0, Finder())
        parent = sys.modules[prefix] = ModuleType(prefix)
        parent.__path__ = []
    return load


def give_back_names() -> tuple[dict[str, ModuleType], list[str]]:
    """Forget our files' bare names, such as `models`, which an adapter may need. Return them."""
    paths = [path for path in sys.path if os.path.realpath(path) == _FOLDER]
    sys.path[:] = [path for path in sys.path if path not in paths]
    files = {name: getattr(sys.modules.get(name), "__file__", None) or "" for name in NAMES}
    ours = [name for name in NAMES if os.path.dirname(os.path.realpath(files[name])) == _FOLDER]
    return {name: sys.modules.pop(name) for name in ours if files[name]}, paths


def take_names(modules: dict[str, ModuleType], paths: list[str]) -> None:
    """Undo `give_back_names`, so that no file of ours is ever loaded twice."""
    sys.modules.update(modules)
    sys.path[:0] = paths


def run_apart(script: str) -> int:
    """Run a script that was started by its path as benchmark.py would, with no bare name taken."""
    give_back_names()
    load = importer("_decoybench_commands")
    return int(load("console").run(load(script).main))
