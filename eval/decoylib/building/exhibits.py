"""The parts of a suite that a person looks over, each once, and the ids that leave each out.

An OTC suite has donors and targets. An OST suite has donor sounds, videos and CLASH items.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ..base.records import fold_id, grouped, scalar
from ..scoring.items import Item, Suite
from ..tasks import otc_layout
from ..tasks.manifests import CLASH, Clip
from ..tasks.ost import HEARD
from ..tasks.ost_suite import Clips
from ..tasks.otc_suite import Pair, Pairs


class Crop(NamedTuple):
    """A rectangle in a picture, and the size of the whole picture, all in pixels."""

    left: int
    top: int
    width: int
    height: int
    picture_width: int
    picture_height: int


class Sight(NamedTuple):
    """A picture or a clip to look at."""

    item: Item
    caption: str
    crop: Crop | None = None  # If there is one, only this part of the picture is shown.


class Exhibit(NamedTuple):
    """Something that a person can reject."""

    name: str
    about: str
    ids: list[str]  # `subset --without` takes these to leave it out.
    sights: list[Sight]
    parts: Sequence["Exhibit"] = ()  # These can be rejected alone, as a target's pairs can.


class Shelf(NamedTuple):
    """The exhibits of one kind."""

    title: str
    advice: str  # This says what an exhibit of the kind is, and when to reject one.
    exhibits: list[Exhibit]


_DONORS = (
    "A donor is the object that a patch shows. Reject one if you cannot tell what it is, or if "
    "its name is wrong. All the pairs that use it are then left out."
)
_TARGETS = (
    "A target is the object in the red box, which a model must name. Reject one if its name is "
    "wrong, if the box holds several objects, or if nothing of it shows around the gray cover."
)
_DONOR_SOUNDS = (
    "A donor is a recording that replaces a video's own sound, or is added to it. Reject one if "
    "you cannot hear the named sound in it. All the videos that use it are then left out."
)
_VIDEOS = (
    "Each video shows the source of a sound, and comes with several soundtracks. Reject a video if "
    "you cannot see the source, or if a soundtrack is not as its caption says."
)
_CLASH_ITEMS = (
    "In a CLASH item, the speech and the subtitle give different values. Reject one if you cannot "
    "make out the spoken value or read the subtitle, or if the question does not fit."
)


def shelves(suite: Suite, cohort: str | None) -> list[Shelf]:
    """Return all that there is to look over in a suite. Of OTC, one cohort may be chosen."""
    listed = []
    if isinstance(suite, Pairs):
        listed = _otc_shelves(suite, cohort)
    elif isinstance(suite, Clips):
        listed = _ost_shelves(suite)
    return [shelf for shelf in listed if shelf.exhibits]


def _otc_shelves(suite: Pairs, cohort: str | None) -> list[Shelf]:
    pairs = [pair for pair in suite.pairs.values() if cohort in (None, pair.cohort)]
    by_donor = grouped(pairs, lambda pair: pair.donor_id)
    by_target = grouped(pairs, lambda pair: pair.target_id)
    return [
        Shelf("Donors", _DONORS, [_donor(suite, by_donor[name]) for name in sorted(by_donor)]),
        Shelf("Targets", _TARGETS, [_target(suite, shared) for shared in by_target.values()]),
    ]


def _donor(suite: Pairs, pairs: Sequence[Pair]) -> Exhibit:
    """Return the donor that some pairs share, in the largest patch that any of them has.

    The donor-check shows the patch alone on a gray canvas, in the box R.
    """
    patches = [Sight(pair.items["donor-check"], "", _crop(suite, pair, "R")) for pair in pairs]
    largest = max(patches, key=_shorter_side)
    donor_id = pairs[0].donor_id
    return Exhibit(donor_id, pairs[0].donor, [donor_id], [largest])


def _shorter_side(patch: Sight) -> int:
    return min(patch.crop.width, patch.crop.height) if patch.crop else 0


def _crop(suite: Pairs, pair: Pair, box_name: str, margin: int = 0) -> Crop | None:
    """Return a box of a pair's target, such as "R", with a margin of so many pixels around it.

    Return None if the suite's files do not say where that box is.
    """
    target = suite.targets.get(fold_id(pair.target_id), {})
    key = f"{box_name}_xyxy_exclusive"
    box = target.get(key.lower(), [])
    size = target.get("canvas_size", [])
    if not (otc_layout.TARGET[key](box) and otc_layout.TARGET["canvas_size"](size)):
        return None
    picture_width, picture_height = size
    left = max(0, box[0] - margin)
    top = max(0, box[1] - margin)
    right = min(picture_width, box[2] + margin)
    bottom = min(picture_height, box[3] + margin)
    if left >= right or top >= bottom:  # The box lies outside the picture.
        return None
    return Crop(left, top, right - left, bottom - top, picture_width, picture_height)


def _target(suite: Pairs, pairs: Sequence[Pair]) -> Exhibit:
    """Return the target that some pairs share, with those pairs as its parts."""
    first = pairs[0]
    close_up = _crop(suite, first, "target_bbox", margin=16)
    sights = [
        Sight(first.items["O"], "O shows the target in full view.", close_up),
        Sight(first.items["G"], "G shows it under a gray cover.", close_up),
    ]
    if close_up:
        sights.append(Sight(first.items["O"], "A model sees this whole picture."))
    parts = list(map(_pair, pairs))
    return Exhibit(first.target_id, first.target, [first.target_id], sights, parts)


def _pair(pair: Pair) -> Exhibit:
    name = f"{pair.target_id}__{pair.donor_id}"
    sights = [
        Sight(pair.items["T"], "T has the patch on the target."),
        Sight(pair.items["N-near"], "N-near has the patch beside it."),
    ]
    return Exhibit(name, f"target: {pair.target}, donor: {pair.donor}", [name], sights)


def _ost_shelves(suite: Clips) -> list[Shelf]:
    """Return an OST suite's donor sounds, videos and CLASH items, as three lists to review."""
    facts = [clip for clip in suite.clips.values() if clip.operation in CLASH]
    sounds = [clip for clip in suite.clips.values() if clip.operation not in CLASH]
    videos = grouped(sounds, lambda clip: clip.group)
    with_donor = [clip for clip in sounds if "donor" in clip.references]
    by_donor = grouped(with_donor, lambda clip: scalar(clip.row.get("donor_id")))
    # Without an id, nothing tells which clips share a recording, so each is heard with its video.
    donor_ids = sorted(filter(None, by_donor))
    donors = [_donor_sound(suite, name, by_donor[name], videos) for name in donor_ids]
    return [
        Shelf("Donor sounds", _DONOR_SOUNDS, donors),
        Shelf("Videos", _VIDEOS, [_video(suite, clips) for clips in videos.values()]),
        Shelf("CLASH items", _CLASH_ITEMS, [_clash_item(suite, clip) for clip in facts]),
    ]


def _donor_sound(
    suite: Clips, name: str, clips: Sequence[Clip], videos: Mapping[str, Sequence[Clip]]
) -> Exhibit:
    """Return the donor that some clips share. Rejecting it leaves out their whole videos."""
    groups = dict.fromkeys(clip.group for clip in clips)
    ids = [clip.id for group in groups for clip in videos[group]]
    clearest = next((clip for clip in clips if clip.operation == "SWAP"), clips[0])
    sight = Sight(_item(suite, clearest, "audio_only"), _soundtrack(clearest))
    return Exhibit(name, clearest.references["donor"][0], ids, [sight])


def _video(suite: Clips, clips: Iterable[Clip]) -> Exhibit:
    """Return a video, with a clip for each of its soundtracks."""
    ordered = sorted(clips, key=lambda clip: list(HEARD).index(clip.operation))
    sights = [Sight(_item(suite, clip, "av"), _soundtrack(clip)) for clip in ordered]
    first = ordered[0]
    ids = [clip.id for clip in ordered]
    return Exhibit(first.group.removeprefix("#"), first.references["source"][0], ids, sights)


def _soundtrack(clip: Clip) -> str:
    """Return a sentence that says what should be heard in a clip, and what should not."""
    labels = {role: names[0] for role, names in clip.references.items()}
    present = [label for role, label in labels.items() if role in HEARD[clip.operation].split()]
    absent = [f"no {label}" for label in labels.values() if label not in present]
    return f"In {clip.operation} you should hear {' and '.join(present + absent)}."


def _clash_item(suite: Clips, clip: Clip) -> Exhibit:
    spoken = clip.references["audio"][0]
    written = clip.references["subtitle"][0]
    caption = f"The speech should say “{spoken}”, and the subtitle should show “{written}”."
    return Exhibit(clip.id, clip.question, [clip.id], [Sight(_item(suite, clip, "av"), caption)])


def _item(suite: Clips, clip: Clip, condition: str) -> Item:
    return suite.items[fold_id(clip.id), condition]
