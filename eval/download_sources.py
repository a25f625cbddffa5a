"""Fetch the photographs that an OTC suite is drawn from, and check each against its SHA-256.

The photographs keep their own licences, which data/sources.jsonl gives one by one. Many forbid
derivatives or commercial use: do not redistribute them, or the images rendered from them.
"""

import hashlib
import http.client
import sys
import urllib.request
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path, PurePosixPath

from decoylib.base import console, releases, workers
from decoylib.base.console import InputError, Options
from decoylib.base.output_files import write_files
from decoylib.base.records import Row, inside, scalar, sha256
from decoylib.running.retries import MAX_BYTES, Failure, fetch, is_transient, retrying
from decoylib.tasks import otc_layout, registry


def main(argv: list[str]) -> int:
    parser = console.parser(
        __doc__,
        "--release OTC-Bench --sources sources",
        "--release OTC-Bench --sources sources --from val2014.zip",
    )
    add = Options(parser)
    add.folder("--sources", "folder to fill (default: the dataset's own)")
    add.file(
        "--from", "copy from COCO's val2014 zip or folder instead", dest="local", metavar="PATH"
    )
    releases.add_option(parser)
    add.count("--workers", 1, default=8)
    add.count("--retries", 0, default=3)
    add.count("--timeout", 1, default=60, metavar="SECONDS")
    args = parser.parse_args(argv)

    release = registry.find(args.release, registry.TASKS["otc"])
    folder = args.sources or releases.sources_folder(release)
    listing = release / "data" / "sources.jsonl"
    rows = otc_layout.read_table(listing, dict.fromkeys(("filename", "sha256"), otc_layout.is_text))
    paths = {name: inside(folder, name, listing) for name in rows}
    console.note(
        f"Each picture keeps its own licence, given in {listing}. Do not redistribute them."
    )
    for licence, count in Counter(map(licence_of, rows.values())).most_common():
        console.note(f"  {count:5,}  {licence}")
    todo = [
        name
        for name, path in paths.items()
        if not (path.is_file() and sha256(path) == rows[name]["sha256"])
    ]

    with ExitStack() as stack:
        read = (
            local_reader(args.local, stack)
            if args.local
            else lambda row: download(row, args.timeout)
        )

        def checked(row: Row) -> bytes:
            if hashlib.sha256(content := read(row)).hexdigest() != row["sha256"]:
                raise Failure("wrong SHA-256", transient=not args.local)
            return content

        def save(name: str) -> str:
            try:
                write_files({paths[name]: retrying(lambda: checked(rows[name]), args.retries)})
            except Failure as failure:
                return str(failure)
            return ""

        progress, failed = console.Progress("fetched", len(todo)), []
        for name, cause in workers.each(save, todo, args.workers):
            progress.step()
            if cause:
                failed.append(f"FAILED  {name}: {cause}")
    there = f"{len(rows) - len(failed):,} of {len(rows):,} pictures are in {folder}"
    already = f"({len(rows) - len(todo):,} were there already)."
    console.show("\n".join([*sorted(failed), f"{there} {already}"]))
    if failed:
        console.note("Run the same command to retry those, or pass --from with COCO's val2014.zip.")
    return 1 if failed else 0


def licence_of(row: Row) -> str:
    licence = row.get("license")
    parts = (licence.get("name"), licence.get("url")) if isinstance(licence, dict) else (licence,)
    return " ".join(filter(None, map(scalar, parts))) or "no licence given"


def download(row: Row, timeout: int) -> bytes:
    if not (url := scalar(row.get("coco_url"))).startswith(("http://", "https://")):
        raise Failure("it has no web address")
    try:
        status, _, content = fetch(urllib.request.build_opener(), url, timeout)
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise Failure(str(error), transient=True) from None
    if status != 200:
        raise Failure(f"HTTP {status}", transient=is_transient(status))
    return content


def local_reader(source: Path, stack: ExitStack) -> Callable[[Row], bytes]:
    """Return the function that reads a picture, by its file name, from a folder or a zip."""
    members: dict[str, Path | zipfile.Path]
    if source.is_dir():
        members = {path.name: path for path in source.rglob("*")}
    elif zipfile.is_zipfile(source):
        archive = stack.enter_context(zipfile.ZipFile(source))
        members = {
            PurePosixPath(name).name: zipfile.Path(archive, name) for name in archive.namelist()
        }
    else:
        raise InputError(f"{source} is neither a folder nor a whole zip file. Check --from.")

    def read(row: Row) -> bytes:
        try:
            with members[PurePosixPath(row["filename"]).name].open("rb") as file:
                return file.read(MAX_BYTES)
        except KeyError:
            raise Failure(f"not in {source}") from None
        except (OSError, zipfile.BadZipFile, zlib.error) as error:
            raise Failure(f"unreadable in {source}: {error}") from None

    return read


if __name__ == "__main__":
    sys.exit(console.run(main))
