"""The pictures and clips of a page, which it either links to or holds."""

import base64
import os
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from ..base import releases
from ..base.console import InputError
from ..base.records import Row
from ..scoring.items import Item, Suite

_MEDIA_TYPES = {".png": "image/png", ".mp4": "video/mp4", ".m4a": "audio/mp4"}


class Attachments:
    """Lists each file once, so that a page can refer to it by its number in the list."""

    def __init__(self, page: Path, images: Path | None, *, embed: bool) -> None:
        self.page_folder = os.path.realpath(page.parent)
        self.images = images  # The user has rendered OTC's images into this folder.
        self.embed = embed
        self.listed: list[Row] = []
        self._numbers: dict[Path, int | None] = {}

    def files_of(self, suite: Suite) -> dict[Item, Path]:
        """Return each item's file. A suite can be scored without naming any, and then has none."""
        images = self.images or releases.images_folder(suite.folder)
        with suppress(InputError):
            suite.check_askable()
            return {item: suite.media(item, images) for item in suite.items.values()}
        return {}

    def number(self, path: Path | None) -> int | None:
        """Return a file's number in the list, or None if the page cannot show the file."""
        if path is None:
            return None
        if path not in self._numbers:
            self._numbers[path] = self._add(path)
        return self._numbers[path]

    def _add(self, path: Path) -> int | None:
        media_type = _MEDIA_TYPES.get(path.suffix.lower())
        if not media_type or not path.is_file():
            return None
        address = data_address(media_type, path.read_bytes()) if self.embed else self._link(path)
        self.listed.append({"kind": media_type.partition("/")[0], "address": address})
        return len(self.listed) - 1

    def _link(self, path: Path) -> str:
        """Return the address of a file as seen from the page."""
        try:
            return quote(Path(os.path.relpath(path.resolve(), self.page_folder)).as_posix())
        except ValueError:  # On Windows, no relative path leads to another drive.
            return path.resolve().as_uri()


def data_address(media_type: str, content: bytes) -> str:
    """Return an address that holds a file's content, so that nothing has to be fetched."""
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
