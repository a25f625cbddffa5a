"""A seeded choice of an OTC suite's donors and targets among annotated objects."""

import hashlib
import random
import shlex
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..base.console import InputError, front_door, some
from ..base.records import Row, grouped, inside
from . import coco, geometry, masks, near_copies, pixels
from .coco import Thing

# These are the donor categories of OTC-Bench.
DONOR_CATEGORIES = ("backpack", "bicycle", "cake", "cat", "cow", "dog", "sandwich", "umbrella")
# Unless the user asks for a number, a suite takes as many as are usable, up to these.
_DEFAULT_TARGETS = 100
_DEFAULT_DONORS_PER_CATEGORY = 2


class OtcDesign(NamedTuple):
    """The options of `build-otc`. Counts and categories left unset are chosen automatically."""

    targets: int | None = None
    seed: int = 0
    cohort: str = "custom"
    prefix: str = "C"
    donor_categories: tuple[str, ...] = ()
    target_categories: tuple[str, ...] = ()  # By default, these are all but the donor categories.
    donors_per_category: int | None = None
    min_side: int = 64
    accept_crowds: bool = False


class ChosenThing(NamedTuple):
    """An object that is used as a donor or a target, with its row in the suite's manifest."""

    thing: Thing
    row: Row


def _mask(thing: Thing) -> masks.Mask:
    """Return an object's mask. An object without a segmentation fills its whole box."""
    x0, y0, x1, y1 = thing.box
    segmentation = thing.segmentation or [[x0, y0, x1, y0, x1, y1, x0, y1]]
    return masks.decode(segmentation, *thing.image["size"])


def _categories_in_picture(thing: Thing) -> set[str]:
    """Return the categories of all the objects that are annotated in this object's picture."""
    return {other.category for other in thing.image["things"]}


def _contradiction(thing: Thing) -> str:
    """Return how an object's annotations contradict each other or the picture, or ""."""
    if thing.overshoots and not thing.segmentation:
        return "its box leaves the picture (a bbox is x, y, width, height)"
    rivals = (other for other in thing.image["things"] if other.category != thing.category)
    if any(geometry.intersection_over_union(thing.box, rival.box) > 0.9 for rival in rivals):
        return "its box is also annotated as another category"
    try:
        mask = _mask(thing)
    except (KeyError, TypeError, ValueError, OverflowError):
        return "its segmentation is malformed"
    if not any(mask):
        return "its mask is empty"
    if geometry.intersection_over_union(masks.extent(mask), thing.box) < 0.6:
        return "its mask and its box disagree"
    return ""


class Selection:
    """Takes donors and targets, at most one from a picture, and counts why it rejects others."""

    def __init__(self, things: list[Thing], images: Path, options: OtcDesign) -> None:
        self.images = images
        self.options = options
        shuffled = random.Random(options.seed).sample(things, len(things))
        self.candidates = grouped(shuffled, lambda thing: thing.category)
        self.rejected: Counter[str] = Counter()
        # Each picture in use has a name and a content for the suite's folder of sources.
        self.files: dict[Path, tuple[str, bytes]] = {}
        # This counts the pictures in use by the changes that `pixels.as_seen` made to them.
        self.mended: Counter[str] = Counter()
        self._used_outlines: list[tuple[near_copies.Outline, set[str]]] = []
        self._used_pixel_hashes: set[str] = set()

    def path(self, thing: Thing) -> Path:
        """Return the file of an object's picture."""
        return inside(self.images, thing.image["file_name"], f"image {thing.image['id']}")

    def take(self, role: str, categories: list[str], count: int) -> list[ChosenThing]:
        """Take up to `count` objects as "donor" or "target", one from each category in turn."""
        queue = [self._usable(category, role) for category in categories]
        taken: list[ChosenThing] = []
        while queue and len(taken) < count:
            category_objects = queue.pop(0)
            if chosen := next(category_objects, None):
                taken.append(chosen)
                queue.append(category_objects)
        return taken

    def _usable(self, category: str, role: str) -> Iterator[ChosenThing]:
        """Yield a category's objects that can serve in a role, and mark their pictures as in use.

        An object is examined only when the next one is asked for. Rejected objects are counted.
        """
        for thing in self.candidates.get(category, []):
            fields_or_fault = self._examine(thing, role)
            if isinstance(fields_or_fault, str):
                self.rejected[f"{role}: {fields_or_fault}"] += 1
            else:
                self._use_picture(thing)
                yield ChosenThing(thing, fields_or_fault)

    def _examine(self, thing: Thing, role: str) -> Row | str:
        """Return why an object cannot serve in a role, or else its geometry: {} for a donor."""
        if fault := self._fault_before_loading(thing) or self._fault_in_picture(thing):
            return fault
        if role != "target":
            return {}
        if _categories_in_picture(thing) & set(self.options.donor_categories):
            return "its picture shows a donor category, so naming the donor could be right"
        other_boxes = [other.box for other in thing.image["things"] if other is not thing]
        return geometry.plan(_mask(thing), thing.box, thing.image["size"], other_boxes)

    def _fault_before_loading(self, thing: Thing) -> str:
        """Return a reason to reject an object that needs no look at its picture, or ""."""
        if thing.crowd and not self.options.accept_crowds:
            return "it is a crowd (CVAT marks every RLE mask so: pass --accept-crowds)"
        if min(geometry.size_of(thing.box)) < self.options.min_side:
            return f"its box has a side under {self.options.min_side} pixels"
        if self.path(thing) in self.files:
            return "its picture is already in use"
        if not self.path(thing).is_file():
            return "its picture is missing from the --images folder"
        return ""

    def _fault_in_picture(self, thing: Thing) -> str:
        """Load an object's picture, and return a reason to reject the object, or ""."""
        picture, changes = pixels.as_seen(self.path(thing))
        if picture.size != thing.image["size"]:
            turned = ", once it is turned upright by its EXIF tag" if "EXIF" in changes else ""
            return f"its picture is not of the annotated size{turned}"
        is_near_copy = self._is_near_copy(thing, near_copies.outline(picture))
        if is_near_copy or pixels.rgb_sha256(picture) in self._used_pixel_hashes:
            return "its picture is a copy or near copy of one that is already in use"
        if contradiction := _contradiction(thing):
            return contradiction
        if pixels.is_blank(picture, thing.box):
            return "nothing can be seen in its box"
        return ""

    def _is_near_copy(self, thing: Thing, outline: near_copies.Outline) -> bool:
        """Return whether a picture in use has a similar outline, and a category in common too."""
        categories = _categories_in_picture(thing)
        return any(
            categories & used_categories and near_copies.are_alike(outline, used_outline)
            for used_outline, used_categories in self._used_outlines
        )

    def _use_picture(self, thing: Thing) -> None:
        """Mark an object's picture as in use, and keep its file for the suite.

        A picture that a viewer shows differently from how it is stored is kept as a new PNG.
        """
        path = self.path(thing)
        name = thing.image["file_name"]
        picture, changes = pixels.as_seen(path)
        self._used_outlines.append((near_copies.outline(picture), _categories_in_picture(thing)))
        self._used_pixel_hashes.add(pixels.rgb_sha256(picture))
        if changes:
            self.files[path] = (f"{name}.png", pixels.png(picture))
            self.mended[changes] += 1
        else:
            self.files[path] = (name, path.read_bytes())


def choose(
    annotations: Path, images: Path, output: Path, wanted: OtcDesign
) -> tuple[Selection, list[ChosenThing], list[ChosenThing]]:
    """Return a selection, and the donors and the targets that it took.

    If the pictures do not allow the suite that is wanted, raise an InputError that gives every
    cause, and where there is one, a command that does build a suite in `output`.
    """
    things = coco.read_things(annotations)
    trial = Selection(things, images, wanted)
    donor_counts = _usable_donor_counts(trial)
    causes = _shortfalls(trial, donor_counts)
    selection = Selection(things, images, _possible_design(trial, donor_counts))
    donors: list[ChosenThing] = []
    targets: list[ChosenThing] = []
    if len(donor_counts) > 1:
        donors = _take_donors(selection)
        targets = _take_targets(selection, donors)
    selection.options = selection.options._replace(targets=len(targets))
    if len(targets) < (wanted.targets or 1):
        wanted_count = wanted.targets or _DEFAULT_TARGETS
        causes.append(f"only {len(targets)} of {wanted_count} targets are usable")
    if causes:
        paths = {"annotations": annotations, "images": images, "output": output}
        raise _cannot_build(causes, trial, selection, paths)
    return selection, donors, targets


def _usable_donor_counts(trial: Selection) -> dict[str, int]:
    """Take donors on trial, and return how many each category gave, for those that gave any.

    The categories that the user named are tried, or else those of OTC-Bench. While fewer than two
    have given a donor, other categories are tried too, from the rarest up.
    """
    wanted = trial.options
    annotated = trial.candidates
    preferred = sorted(set(wanted.donor_categories))
    if not preferred:
        preferred = [category for category in DONOR_CATEGORIES if category in annotated]
    others = annotated.keys() - set(preferred)
    rarest_first = sorted(others, key=lambda category: (len(annotated[category]), category))
    per_category = wanted.donors_per_category or _DEFAULT_DONORS_PER_CATEGORY
    counts: dict[str, int] = {}
    for category in (*preferred, *rarest_first):
        is_needed = category in preferred or len(counts) < 2
        if not is_needed or category in wanted.target_categories:
            continue
        if donors := trial.take("donor", [category], per_category):
            counts[category] = len(donors)
    return counts


def _shortfalls(trial: Selection, donor_counts: dict[str, int]) -> list[str]:
    """Return a clause for each way in which the categories or donors wanted cannot be had."""
    wanted = trial.options
    annotated = set(trial.candidates)
    named_donors = set(wanted.donor_categories)
    named_targets = set(wanted.target_categories)
    absent = (named_donors | named_targets) - annotated
    causes = [f"nothing is annotated as {category}" for category in sorted(absent)]
    in_both_roles = named_donors & named_targets
    if in_both_roles:
        causes.append(f"{some(sorted(in_both_roles))} cannot be both donor and target")
    if len(named_donors) == 1 or len(donor_counts) < 2:
        causes.append("two or more donor categories are needed")
    sought = wanted.donors_per_category or _DEFAULT_DONORS_PER_CATEGORY
    required = wanted.donors_per_category or 1
    for category in sorted(named_donors.union(donor_counts) - absent - in_both_roles):
        count = donor_counts.get(category, 0)
        if count < required:
            causes.append(f"only {count} of {sought} donors ({category}) are usable")
    return causes


def _possible_design(trial: Selection, donor_counts: dict[str, int]) -> OtcDesign:
    """Return the options that were wanted, cut down to the categories and donors that exist."""
    wanted = trial.options
    annotated_targets = [name for name in wanted.target_categories if name in trial.candidates]
    return wanted._replace(
        donor_categories=tuple(donor_counts),
        target_categories=tuple(annotated_targets),
        donors_per_category=min(donor_counts.values(), default=1),
    )


def _take_donors(selection: Selection) -> list[ChosenThing]:
    """Take each donor category's donors, and return them with their rows, sorted by category."""
    options = selection.options
    # Two categories can want the same picture. They choose in the order in which
    # `_usable_donor_counts` tried them, so that each gets as many donors as it did there.
    taken = {
        category: selection.take("donor", [category], options.donors_per_category or 1)
        for category in options.donor_categories
    }
    things = [chosen.thing for category in sorted(taken) for chosen in taken[category]]
    donors = []
    for number, thing in enumerate(things, 1):
        row: Row = {"donor_id": f"D{number:02}", "crop_box_xyxy_exclusive": list(thing.box)}
        donors.append(ChosenThing(thing, row | _origin(selection, thing)))
    return donors


def _take_targets(selection: Selection, donors: list[ChosenThing]) -> list[ChosenThing]:
    """Take the targets, evenly from their categories, and return them with two donors each."""
    options = selection.options
    non_donor_categories = set(selection.candidates) - set(options.donor_categories)
    categories = sorted(set(options.target_categories) or non_donor_categories)
    rng = random.Random(options.seed)
    rng.shuffle(categories)
    donor_ids = donor_order([donor.row for donor in donors], rng)
    targets = selection.take("target", categories, options.targets or _DEFAULT_TARGETS)
    for number, (thing, row) in enumerate(targets, 1):
        row["target_id"] = f"{options.prefix}{number:04}"
        row["cohort"] = options.cohort
        row |= _origin(selection, thing)
        row["target_bbox_xyxy_exclusive"] = list(thing.box)
        row["segmentation"] = thing.segmentation or None
        if not thing.segmentation:
            row["mask_is_box"] = True
        row["donor_ids"] = [next(donor_ids), next(donor_ids)]
    return targets


def _origin(selection: Selection, thing: Thing) -> Row:
    """Return the fields of a row that say what an object is, and which picture it comes from."""
    name, content = selection.files[selection.path(thing)]
    return {
        "category": thing.category,
        "image_id": thing.image["id"],
        "annotation_id": thing.id,
        "source_filename": name,
        "source_sha256": hashlib.sha256(content).hexdigest(),
    }


def donor_order(donors: list[Row], rng: random.Random) -> Iterator[str]:
    """Yield donor ids without end, in shuffled rounds that each use every donor once.

    Two donors in a row never have the same category.
    """
    by_category = grouped(donors, lambda donor: donor["category"])
    last_category = ""
    while True:
        shuffled = [rng.sample(members, len(members)) for members in by_category.values()]
        for one_per_category in zip(*shuffled, strict=False):
            turn = rng.sample(one_per_category, len(one_per_category))
            if turn[0]["category"] == last_category:
                turn.reverse()
            last_category = turn[-1]["category"]
            yield from (donor["donor_id"] for donor in turn)


def _cannot_build(
    causes: list[str], trial: Selection, selection: Selection, paths: dict[str, Path]
) -> InputError:
    """Return the error for a suite that cannot be built as it was wanted.

    It gives the causes, why objects were rejected, the annotated categories, and what to do next.
    `trial` tried the wanted design, and `selection` has the largest design that can be built.
    """
    lines = [f"{'; '.join(causes)}."]
    rejected = trial.rejected | selection.rejected
    lines += [f"{count:,} rejected as {reason}" for reason, count in rejected.most_common()]
    lines.append(f"The annotations have {', '.join(sorted(trial.candidates))}.")
    if selection.options.targets:
        lines.append(f"This works: {_build_command(paths, selection.options)}")
    else:
        lines.append("Mend or add annotations. If objects are too small, lower --min-side.")
    return InputError("\n  ".join(lines))


def _build_command(paths: dict[str, Path], options: OtcDesign) -> str:
    """Return the `build-otc` command with these paths and all options not at their default."""
    settings: Row = paths | options._asdict()
    flags = [
        f"--{name.replace('_', '-')} {_shell_value(value)}"
        for name, value in settings.items()
        if value != OtcDesign._field_defaults.get(name)
    ]
    return f"{front_door()} build-otc {' '.join(flags)}"


def _shell_value(value: object) -> str:
    """Return an option's value as it is typed in a shell. A flag that is on has no value."""
    if value is True:
        return ""
    return shlex.quote(",".join(value) if isinstance(value, tuple) else str(value))
