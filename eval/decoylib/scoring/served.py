"""Who answered: whether the model that a server names is the one that was asked."""

import re
from collections.abc import Iterable

from ..base.console import some


def other_model(served: Iterable[str], accepted: Iterable[object]) -> str:
    """Return what shows that a run's answers are not all those of one accepted model, or ""."""
    models = {_model_itself(name): name for name in sorted(served) if name}
    if len(models) > 1:
        return f"more than one model answered: {some(models.values())}"
    names = [str(name) for name in accepted if name]
    if models and names and models.keys().isdisjoint(map(_model_itself, names)):
        return f"{names[0]} was asked, and the server says that {some(models.values())} answered"
    return ""


def _model_itself(name: str) -> str:
    """Return a model's name without what servers add to it: an owner, a date or a revision.

    >>> [_model_itself(name) for name in ("gpt-4o-2024-08-06", "Org/Model@main", "llava:latest")]
    ['gpt-4o', 'model', 'llava']
    """
    last = re.split(r"[/\\]", name.lower().rstrip("/"))[-1]
    return re.sub(r"(@.*|[:-]latest|\.gguf|[-_](\d\d-)?\d{4}(-\d\d-\d\d|\d{4})?|-0\d\d)$", "", last)
