"""Who answered: whether the model that a server names is the one that was asked.

Nothing is guessed from how alike two names look. A name that differs must be confirmed by the
user, and the run record then keeps it.
"""

import re
from collections.abc import Iterable, Sequence

from ..base.console import some
from ..base.records import Row, scalar

KEY = "served_model"  # A row, and a run record, keep the server's name for the model under this.
_WHOLE_DATE = r"[-_@]20\d\d(-?)(0[1-9]|1[0-2])\1(0[1-9]|[12]\d|3[01])"
# On Azure the asked name is a deployment's, which says nothing of the model behind it.
_VIA_DEPLOYMENT = "chat completions (azure)"


def asked_names(settings: Row) -> list[str]:
    """Return the names by which a run's settings call its model. With none, any model fits."""
    if "model" not in settings or settings.get("via") == _VIA_DEPLOYMENT:
        return []
    return [scalar(settings[key]) for key in ("model", "name") if settings.get(key)]


def several_models(names: Iterable[str]) -> str:
    """Return a phrase that says that these served names are more than one model's, or ""."""
    distinct = {_plain(name): name for name in sorted(names) if name}
    return f"more than one model answered: {some(distinct.values())}" if len(distinct) > 1 else ""


def other_model(names: Iterable[str], asked: Sequence[str], confirmed: str = "") -> str:
    """Return a phrase that says that these served names are not all the right model's, or "".

    The right model is the one of the `confirmed` name if there is one, and else the asked one.
    """
    named = sorted(filter(None, names))
    if not named or several_models(named):
        return several_models(named)
    if confirmed:
        is_right = _plain(named[0]) == _plain(confirmed)
        expected = f"{confirmed} was to answer"
    else:
        is_right = not asked or any(is_asked_model(named[0], name) for name in asked)
        expected = f"{some(asked[:1])} was asked"
    return "" if is_right else f"{expected}, and the server says that {named[0]} answered"


def is_asked_model(served: str, asked: str) -> bool:
    """Return whether a served name is the asked one, or that one with a whole date added.

    >>> [is_asked_model(name, "gpt-4o") for name in ("GPT-4o", "gpt-4o-2024-08-06", "gpt-4o-0806")]
    [True, True, False]
    """
    return bool(re.fullmatch(f"{re.escape(_plain(asked))}(?:{_WHOLE_DATE})?", _plain(served)))


def _plain(name: str) -> str:
    """Return a name in lower case, and without a default revision."""
    return name.lower().removesuffix("@main").removesuffix(":latest")
