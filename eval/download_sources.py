"""Fetch the photographs that an OTC suite is drawn from, and check each against its SHA-256.

The photographs keep their own licences, which data/sources.jsonl gives one by one. Many forbid
derivatives or commercial use: do not redistribute them, or the images rendered from them.
"""

import argparse
import hashlib
import http.client
import sys
import urllib.request
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from functools import partial
from pathlib import Path, PurePosixPath

from decoylib.base import console, releases, workers
from decoylib.base.console import InputError, Options
from decoylib.base.output_files import write_files
from decoylib.base.records import Row, inside, scalar, sha256
from decoylib.running.retries import MAX_BYTES, Failure, fetch, is_transient, retrying
from decoylib.tasks import otc_layout, registry

# A reader takes a row of sources.jsonl and returns the picture's bytes, or raises a Failure.
_PictureReader = Callable[[Row], bytes]


def main(argv: list[str]) -> int:
    args = _parser().parse_args(argv)
    release = registry.find(args.release, registry.TASKS["otc"])
    folder = args.sources or releases.sources_folder(release)
    listing = release / "data" / "sources.jsonl"
    fields = {"filename": otc_layout.is_text, "sha256": otc_layout.is_text}
    rows = otc_layout.read_table(listing, fields)
    paths = {name: inside(folder, name, listing) for name in rows}
    _show_licences(listing, rows.values())
    missing = [name for name, row in rows.items() if not _is_intact(paths[name], row["sha256"])]
    failures = _fetch_all(missing, rows, paths, args)
    present = f"{len(rows) - len(failures):,} of {len(rows):,} pictures are in {folder}"
    already = f"({len(rows) - len(missing):,} were there already)."
    console.show("\n".join([*sorted(failures), f"{present} {already}"]))
    if failures:
        console.note("Run the same command to retry those, or pass --from with COCO's val2014.zip.")
    return 1 if failures else 0


def _parser() -> argparse.ArgumentParser:
    parser = console.parser(
        __doc__,
        "--release OTC-Bench --sources sources",
        "--release OTC-Bench --sources sources --from val2014.zip",
    )
    add = Options(parser)
    add.folder("--sources", "save the photographs here (default: in the dataset)")
    meaning = "copy them from COCO's val2014 zip file or folder, and download nothing"
    add.file("--from", meaning, dest="local", metavar="PATH")
    releases.add_option(parser)
    add.count("--workers", 1, "how many to download at once", default=8)
    add.count("--retries", 0, "how often to try a failed download again", default=3)
    add.count("--timeout", 1, "how long to wait for the server", default=60, metavar="SECONDS")
    return parser


def _show_licences(listing: Path, rows: Iterable[Row]) -> None:
    """Print on stderr how many of the pictures have each licence."""
    console.note(
        f"Each picture keeps its own licence, given in {listing}. Do not redistribute them."
    )
    for licence, count in Counter(map(_licence_of, rows)).most_common():
        console.note(f"  {count:5,}  {licence}")


def _licence_of(row: Row) -> str:
    """Return the name and the address of a picture's licence, as far as its row gives them."""
    licence = row.get("license")
    parts = (licence.get("name"), licence.get("url")) if isinstance(licence, dict) else (licence,)
    return " ".join(filter(None, map(scalar, parts))) or "no licence given"


def _is_intact(path: Path, expected: str) -> bool:
    """Return whether a file exists and has the expected SHA-256."""
    return path.is_file() and sha256(path) == expected


def _fetch_all(
    names: list[str], rows: dict[str, Row], paths: dict[str, Path], args: argparse.Namespace
) -> list[str]:
    """Fetch the named pictures in parallel, from the web or from --from, and save the right ones.

    Return a line for each picture that failed.
    """
    with ExitStack() as stack:
        read: _PictureReader = partial(_download, timeout=args.timeout)
        if args.local:
            read = _local_reader(args.local, stack)

        def save(name: str) -> str:
            """Fetch and save one picture. Return why that failed, or ""."""
            attempt = partial(_checked_content, read, rows[name], is_download=not args.local)
            try:
                write_files({paths[name]: retrying(attempt, args.retries)})
            except Failure as failure:
                return str(failure)
            return ""

        progress = console.Progress("fetched", len(names))
        failures = []
        for name, cause in workers.each(save, names, args.workers):
            progress.step()
            if cause:
                failures.append(f"FAILED  {name}: {cause}")
        return failures


def _checked_content(read: _PictureReader, row: Row, *, is_download: bool) -> bytes:
    """Return a picture's bytes, or raise a Failure, transient for a download, on a wrong hash."""
    content = read(row)
    if hashlib.sha256(content).hexdigest() != row["sha256"]:
        raise Failure("wrong SHA-256", transient=is_download)
    return content


def _download(row: Row, timeout: int) -> bytes:
    """Return the bytes at a picture's `coco_url`, or raise a Failure."""
    url = scalar(row.get("coco_url"))
    if not url.startswith(("http://", "https://")):
        raise Failure("it has no web address")
    try:
        status, _, content = fetch(urllib.request.build_opener(), url, timeout)
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise Failure(str(error), transient=True) from None
    if status != 200:
        raise Failure(f"HTTP {status}", transient=is_transient(status))
    return content


def _local_reader(source: Path, stack: ExitStack) -> _PictureReader:
    """Return a function that reads a picture, by its file name, from a folder or a zip."""
    files = _files_by_name(source, stack)

    def read(row: Row) -> bytes:
        try:
            with files[PurePosixPath(row["filename"]).name].open("rb") as file:
                return file.read(MAX_BYTES)
        except KeyError:
            raise Failure(f"not in {source}") from None
        except (OSError, zipfile.BadZipFile, zlib.error) as error:
            raise Failure(f"unreadable in {source}: {error}") from None

    return read


def _files_by_name(source: Path, stack: ExitStack) -> dict[str, Path | zipfile.Path]:
    """Return all files in a folder or a zip, by their names alone. `stack` will close the zip."""
    if source.is_dir():
        return {path.name: path for path in source.rglob("*")}
    if not zipfile.is_zipfile(source):
        raise InputError(f"{source} is neither a folder nor a whole zip file. Check --from.")
    archive = stack.enter_context(zipfile.ZipFile(source))
    return {PurePosixPath(name).name: zipfile.Path(archive, name) for name in archive.namelist()}


if __name__ == "__main__":
    sys.exit(console.run(main))
