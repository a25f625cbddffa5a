"""The address of the cases behind each number of a report."""

from collections.abc import Iterable, Mapping
from urllib.parse import urlencode

Wanted = Mapping[str, str | Iterable[str]]  # a label, or any of several, by column
_RENAMED = {"unknown": "UNKNOWN", "ambiguous": "both"}


def label_name(meaning: str) -> str:
    """Return a label as the report words it."""
    return _RENAMED.get(meaning, meaning)


def view(task: str, wanted: Wanted | None = None, **filters: str) -> str:
    """Return the address of a view of the case browser.

    >>> view("otc", {"T": "donor", "G": ["other", "both"]}, model="m")
    '#cases?task=otc&model=m&is.T=donor&is.G=other%7Cboth'
    """
    labels = {
        f"is.{name}": own if isinstance(own, str) else "|".join(own)
        for name, own in (wanted or {}).items()
    }
    return f"#cases?{urlencode({'task': task} | filters | labels)}"
