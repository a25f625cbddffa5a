"""A new suite is built in a scratch folder, so that a failed build leaves nothing behind."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..base.console import InputError
from ..base.output_files import check_output


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder whose files move into `folder` if the block succeeds.

    No existing file is replaced. checksums.json moves last, so a suite that has one is complete.
    """
    check_output(folder / "checksums.json", force=True)
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", suffix=".part", dir=folder) as scratch:
        yield Path(scratch)
        names = [path.relative_to(scratch) for path in Path(scratch).rglob("*") if path.is_file()]
        for name in names:
            target = folder / name
            if target.exists() and target.read_bytes() != (scratch / name).read_bytes():
                raise InputError(f"{target} exists already. Choose a new output folder.")
        for name in sorted(names, key=lambda name: -len(name.parts)):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (scratch / name).replace(folder / name)
