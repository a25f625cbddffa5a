"""A model behind the user's own Python file, which defines `answer` and perhaps `setup`."""

import gc
import importlib.util
import inspect
import json
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from ..base import credentials
from ..base.console import InputError
from ..base.records import Row
from ..base.releases import SCRIPTS
from .chat_format import Query
from .retries import Refused

_CAP = "max_tokens"


class Adapter:
    """An adapter's file, with the options that the user gave it. It is loaded when first needed.

    Each option goes to `setup` if that has a parameter for it, and else to `answer`. An option
    that neither takes is refused, since the run record would show it. The token cap goes to
    `answer` on every call if that has a parameter of its name, and else is an option too.
    """

    def __init__(
        self, path: Path, model: str, options: Row, *, needs_cap: bool, streams: bool
    ) -> None:
        self.path = path
        self.model = model
        self.options = options
        self.needs_cap = needs_cap  # The user has set a cap, so the adapter must take it.
        self.streams = streams
        self.secrets = credentials.among(options)
        self.about: Row = {}  # This is what `setup` says of the model.
        self.takes_cap = True
        self._answer: Callable[..., object] | None = None
        self._answer_options: Row = {}
        self._answer_parameters: set[str] = set()
        self._takes_cap_per_call = False
        self._loaded_cap: int | None = None

    def load(self, first_cap: int | None, cap: int | None) -> None:
        """Make the adapter ready to answer under `cap`, in a run that began with `first_cap`.

        It is loaded again for a new cap only if nothing but `setup` takes the cap.
        """
        if self._answer and (self._takes_cap_per_call or cap == self._loaded_cap):
            return
        self._answer = None
        try:
            module = _imported(self.path)
            self._read_parameters(module)
            self._loaded_cap = first_cap if self._takes_cap_per_call else cap
            self._set_up(module)
        except InputError:
            raise
        except Exception as error:
            raise InputError(
                f"{self.path} did not load: {self._described(error)}\n  Mend that error. An "
                "adapter must define answer(prompt, media), and the packages that it imports must "
                "be installed."
            ) from None

    def _read_parameters(self, module: ModuleType) -> None:
        """Learn what `answer` takes, and refuse an adapter that cannot stream if it must."""
        self._answer_parameters = set(inspect.signature(module.answer).parameters)
        setup_takes_cap = _taken(getattr(module, "setup", None), {_CAP: None})
        self._takes_cap_per_call = _CAP in self._answer_parameters or (
            not setup_takes_cap and bool(_taken(module.answer, {_CAP: None}))
        )
        self.takes_cap = self._takes_cap_per_call or bool(setup_takes_cap)
        lacking = [name for name in ("history", _CAP) if name not in self._answer_parameters]
        if self.streams and lacking:
            raise InputError(
                f"{self.path} cannot stream, since its answer() has no parameter "
                f"{' or '.join(lacking)}. Define answer(prompt, media, history=(), "
                "max_tokens=512), where history lists the earlier turns as (prompt, media, note), "
                "or drop --stream."
            )

    def _set_up(self, module: ModuleType) -> None:
        """Share out the options between `setup` and `answer`, and call `setup`."""
        cap_option = {_CAP: self._loaded_cap} if self._loaded_cap else {}
        options = cap_option | self.options
        setup = getattr(module, "setup", None)
        for_setup = _taken(setup, options)
        rest = {name: value for name, value in options.items() if name not in for_setup}
        self._answer_options = _taken(module.answer, rest)
        if self._takes_cap_per_call and _CAP in options:
            self._answer_options[_CAP] = options[_CAP]
        self._check_all_are_taken(sorted(rest.keys() - self._answer_options.keys()))
        about = dict((setup and setup(self.model, **for_setup)) or {})
        self.about = credentials.masked(credentials.without(_as_json(about), self.secrets))
        self._answer = module.answer

    def _check_all_are_taken(self, left_over: list[str]) -> None:
        """Refuse options that neither function takes. Our default token cap may be left over."""
        if lost := [name for name in left_over if name != _CAP or self.needs_cap]:
            raise InputError(
                f"{self.path} cannot take {' or '.join(lost)}. Drop the option, or give the "
                f"adapter's setup(model, ...) or answer(prompt, media, ...) a parameter {lost[0]}."
            )

    def ask(self, query: Query, cap: int | None) -> Row:
        """Return the loaded adapter's reply to a query: its "answer", and any notes on it."""
        assert self._answer, "the adapter must be loaded first"
        try:
            reply = self._answer(query.prompt, list(query.media), **self._arguments(query, cap))
            notes = dict(reply) if isinstance(reply, dict) else {"answer": reply}
            text = notes.pop("answer", None)
            return {"answer": text, **credentials.without(_as_json(notes), self.secrets)}
        except Exception as error:
            raise Refused(self._described(error), transient=True) from None

    def _arguments(self, query: Query, cap: int | None) -> Row:
        """Return the keyword arguments of one call to `answer`."""
        arguments = dict(self._answer_options)
        if cap and self._takes_cap_per_call:
            arguments[_CAP] = cap
        if self.streams:
            arguments["history"] = [
                (text, list(files), note) for text, files, note in query.history
            ]
        return arguments

    def _described(self, error: Exception) -> str:
        """Return an exception's type and message, without any secret."""
        return str(credentials.without(f"{type(error).__name__}: {error}", self.secrets))


def _imported(path: Path) -> ModuleType:
    """Import an adapter's file anew. It can import the files beside it, and none of our scripts."""
    spec = importlib.util.spec_from_file_location("decoybench_adapter", path)
    if not (spec and spec.loader and path.is_file()):
        raise InputError(f"{path} is not a Python file. Name your adapter's file with --adapter.")
    module = importlib.util.module_from_spec(spec)
    sys.modules[spec.name] = module
    gc.collect()  # A model that was set up with another token cap now gives back its memory.
    other_folders = [folder for folder in sys.path if Path(folder).resolve() != SCRIPTS]
    sys.path[:] = [str(path.resolve().parent), *other_folders]
    spec.loader.exec_module(module)
    return module


def _taken(function: object, options: Row) -> Row:
    """Return the options that a function has parameters for."""
    if not callable(function):
        return {}
    parameters = inspect.signature(function).parameters
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    return {name: value for name, value in options.items() if takes_any or name in parameters}


def _as_json(value: object) -> Any:
    """Return a value in JSON's types. NumPy's and PyTorch's numbers become Python's own."""

    def converted(other: Any) -> object:
        return other.tolist() if hasattr(other, "tolist") else str(other)

    return json.loads(json.dumps(value, default=converted))
