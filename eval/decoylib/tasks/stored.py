"""How a stored signature compares with another, given what earlier releases left out of one."""

from ..base.signatures import Signature
from .otc_suite import OFFICIAL


def changed_parts(old: str, new: str) -> dict[str, tuple[str, str]]:
    """Return the parts in which two signatures differ, with "none" for one that is absent.

    The first release signed no `inputs`, so only for the official data does their absence tell.
    An OST signature without `stats` is of a release that signed no `conditions`.
    """
    a, b = Signature.parse(old), Signature.parse(new)
    both = {n: (a.parts.get(n, "none"), b.parts.get(n, "none")) for n in a.parts | b.parts}
    if not (a.inputs and b.inputs) and a.data not in OFFICIAL:
        both.pop("inputs", None)
    if a.task.startswith("ost") and not (a.stats and b.stats):
        both.pop("conditions", None)
    return {name: values for name, values in both.items() if len(set(values)) > 1}
