"""An OST manifest as a suite: each clip with its video, its sound alone, and a neutral video."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from ..base import checksums, releases
from ..base.console import InputError, some
from ..base.records import Row, fingerprint, fold_id, inside, names, read_json, scalar, sha256
from ..base.signatures import Signature
from ..rules.prose import normalise
from ..rules.words import unaccented
from ..scoring.items import Item, ItemKey, Suite
from . import captions, manifests
from .manifest_keys import video_key
from .manifests import CLASH, REFERENCES, Clip, Manifest

MEDIA_KEYS = {"av": "media_path", "audio_only": "audio_path"}
# The neutral video has no file of its own. It is made from the clip when a question is asked.
_KEY_OF_MODE = MEDIA_KEYS | {"neutral_video": MEDIA_KEYS["av"]}
_OFFICIAL_CASES = 510  # OST-DiagBench has so many cases of each operation.


def _clusters(manifest: Manifest, key_of_video: str) -> dict[str, str]:
    """Return the cluster of each group. Groups that were cut from one video are one cluster.

    The build record tells that by the video's hash. For rows that name no group, the value
    under `key_of_video` tells it.
    """
    path = manifest.path.with_name("ost_build.json")
    built = read_json(path).get("groups", {}) if path.exists() else {}
    clusters = {}
    first_group_of: dict[str, str] = {}
    for clip in manifest.clips.values():
        video_id = fold_id(clip.row.get(key_of_video)) if clip.group.startswith("#") else ""
        video_hash = built.get(clip.group, {}).get("video_sha256")
        if video_id:
            clusters[clip.group] = video_id
        elif video_hash:
            clusters[clip.group] = first_group_of.setdefault(video_hash, clip.group)
        else:
            clusters[clip.group] = clip.group
    return clusters


def _plain(clip: Clip, name: str) -> object:
    """Return a reference without the spacing and accents that no rule heeds."""
    return unaccented(name).split() if clip.operation in CLASH else normalise(name)


class Clips(Suite):
    def __init__(self, manifest: Manifest, release: Path, prompt: str = "") -> None:
        self.manifest = manifest
        self.clips = manifest.clips
        self.release = release
        key = video_key([clip.row for clip in self.clips.values() if clip.group.startswith("#")])
        self._clusters = _clusters(manifest, key)
        in_order = sorted(self.clips.values(), key=lambda clip: clip.line)
        items = (item for clip in in_order for item in self._items(clip, prompt))
        super().__init__(manifest.path.absolute().parent.parent, manifest.path, items)
        self.mapping = ({"group": key} if key else {}) | manifest.mapping
        self.file_hash = _FileHashes(self.folder)
        is_each_alone = all(name.startswith("#") for name in self._clusters.values())
        self.clusters = "cases" if is_each_alone else "groups"

    def _items(self, clip: Clip, prompt: str) -> Iterator[Item]:
        """Yield a clip's question under each condition."""
        has_donor = "donor" in REFERENCES[clip.operation] and "donor" in self.manifest.mapping
        for mode, key in _KEY_OF_MODE.items():
            yield Item(
                clip.id,
                clip.references,
                group=clip.operation,
                cluster=self._clusters[clip.group],
                case=clip.id.removesuffix(f"__{clip.about}"),
                slot=f"{clip.about} {mode}".strip(),
                mode=mode,
                prompt=prompt or clip.question,
                media=scalar(clip.row.get(key)) or f"(no {key} on line {clip.line})",
                donor=names(clip.row[self.manifest.mapping["donor"]])[0] if has_donor else "",
                fields=clip.row,
            )

    @cached_property
    def name(self) -> str:
        suites = {scalar(clip.row.get("suite")) for clip in self.clips.values()}
        return releases.STARTER if suites == {"starter"} else self.described(suites == {""})

    def described(self, is_unnamed: bool) -> str:
        name = "OST-DiagBench manifest" if is_unnamed else "custom OST suite"
        name = f"subset of a larger {name}" if releases.subset_record(self.folder) else name
        return f"{name}, {len(self.clips):,} cases ({captions.UNCHECKED})"

    @cached_property
    def signature(self) -> Signature:
        """The hash of the references as `data`, and of the questions and media as `inputs`.

        Spacing and accents do not change `data`. The media count by their hashes in checksums.json,
        whether or not they are on disk. The official download has no `inputs`.
        """
        scored = []
        for key, clip in self.clips.items():
            references = [
                [_plain(clip, name) for name in role] for role in clip.references.values()
            ]
            scored.append((key, clip.operation, self._clusters[clip.group], references))
        if self._is_download:
            return Signature(data=fingerprint(scored))
        asked = [clip.question.split() for clip in self.clips.values()]
        media = [_clip_hash(clip, self.file_hash.as_listed) for clip in self.clips.values()]
        inputs = fingerprint([asked, media]) if any(asked) or any(media) else ""
        return Signature(data=fingerprint(scored), inputs=inputs)

    @property
    def _is_download(self) -> bool:
        """Whether it has the official download's size, and none of our builders made it."""
        rows = {clip.line: clip for clip in self.clips.values()}.values()
        sizes = set(Counter(clip.operation for clip in rows).values())
        return sizes == {_OFFICIAL_CASES} and not any("suite" in clip.row for clip in rows)

    @property
    def is_official(self) -> bool:
        return self._is_download or super().is_official

    def recorded(self) -> Row:
        """Return hashes for each clip, so that a manifest with only some can be checked too."""
        cases = {}
        for key, clip in self.clips.items():
            labels = [label.lower().split() for label, *_ in clip.references.values()]
            references = fingerprint([clip.operation, labels]) if labels else ""
            question = fingerprint(clip.question.split())
            cases[key] = f"{references}/{question}/{_clip_hash(clip, self.file_hash)}"
        roles = sorted({role for clip in self.clips.values() for role in clip.references})
        return {"fields": {role: self.mapping.get(role) for role in roles}, "cases": cases}

    def media_record(self) -> Row:
        paths = _videos(self)
        sizes = [path.stat().st_size if path.is_file() else None for path in paths]
        return {"clip_sizes_hash": fingerprint(sizes)}

    def mismatch(self, record: Row) -> str:
        """Return how the suite in a run record differs from this one, or "" if it does not."""
        recorded = record.get("suite", {}).get("cases")
        if not isinstance(recorded, dict):
            return _older_mismatch(self, record)
        current = self.recorded()
        fields = record["suite"].get("fields")
        reads_same_keys = isinstance(fields, dict) and current["fields"].items() <= fields.items()
        for at, part in enumerate(("references", "questions", "media")):
            if part == "references" and not reads_same_keys:
                continue
            changed = []
            for key, hashes in current["cases"].items():
                old = f"{recorded.get(key, '')}//".split("/")[at]
                new = hashes.split("/")[at]
                if old and new and old != new:
                    changed.append(self.clips[key].id)
            if changed:
                return f"the {part} of {some(changed)} differ"
        return ""

    def is_outside(self, key: ItemKey, record: Row) -> bool:
        clip_id = fold_id(key[0].rpartition("__")[0])  # A probe's id starts with its clip's.
        ids = {key[0], clip_id} - self.manifest.others
        recorded = record.get("suite", {}).get("cases", ())
        is_known = any(name in self.left_out or name in recorded for name in ids)
        return is_known and key[0] not in self.clips

    @cached_property
    def left_out(self) -> set[str]:
        whole = manifests.whole(self.manifest, self.release)
        return super().left_out | set(whole.clips if whole else ())

    def check_askable(self) -> None:
        for key, item in self.items.items():
            if not item.prompt.strip():
                place = f"{self.files[0]}, line {self.clips[key[0]].line}"
                raise InputError(f"{place}: the question is blank. Fill it in.")

    def media(self, item: Item, images: Path | None = None) -> Path:
        place = f"{self.files[0]}, line {self.clips[item.key[0]].line}"
        return inside(self.release, item.media, place)


def _clip_hash(clip: Clip, file_hash: Callable[[str], str]) -> str:
    """Return one hash of a clip's video and sound, or "" if either file is unknown."""
    hashes = [file_hash(scalar(clip.row.get(key))) for key in MEDIA_KEYS.values()]
    return fingerprint(hashes) if all(hashes) else ""


def _videos(suite: Clips) -> list[Path]:
    return [suite.media(item) for item in suite.items.values() if item.mode == "av"]


class _FileHashes:
    """Gives the hash of a dataset's media file by its name, or "" if that is unknown."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.known: dict[str, str] = {}  # The probes ask several questions of each file.

    @cached_property
    def pinned(self) -> Row:
        return checksums.pinned(self.folder)

    def as_listed(self, name: str) -> str:
        """Return the hash that checksums.json has for a file."""
        return scalar(self.pinned.get(name))

    def __call__(self, name: str) -> str:
        """Return the hash of the file on disk, or if it is not there, the listed one."""
        with suppress(InputError, OSError):
            if name not in self.known:
                self.known[name] = sha256(inside(self.folder, name, ""))
        return self.known.get(name) or self.as_listed(name)


def _older_mismatch(suite: Clips, record: Row) -> str:
    """Return how a suite differs from a run record of release 0.1, or "" if it does not.

    Such a record has one hash of all the ids and prompts, and one of the clips' sizes.
    """
    made_on = record.get("settings", {}).get("dataset_hash")
    is_whole = suite.files[0].stem in ("audio_event", "clash", "ost_diagbench")
    if not made_on or not is_whole or releases.subset_record(suite.folder):
        return ""
    try:
        suite.check_askable()
        has_media = all(path.is_file() for path in _videos(suite))
    except InputError:
        return ""
    if made_on != suite.asked_hash:
        return "its ids or questions differ"
    is_other = has_media and record.get("media") not in (None, {}, suite.media_record())
    return "its clips differ in size" if is_other else ""
