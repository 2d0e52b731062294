"""A smooth rule as plain data, and back."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal

import attrs
import numpy as np
from attrs.validators import and_, deep_iterable, ge, gt, lt, max_len, min_len

from alframe import options
from alframe_version_spaces.smooth.frame import Frame
from alframe_version_spaces.smooth.process import Kernel, Process
from alframe_version_spaces.smooth.region import Region
from alframe_version_spaces.smooth.schedule import MOST_FITTED

LARGEST = 1e30  # of a number in a file, so that no product overflows
FINITE: Any = and_(gt(-LARGEST), lt(LARGEST))
POSITIVE: Any = and_(ge(1 / LARGEST), lt(LARGEST))
ROW: Any = deep_iterable(FINITE)


@attrs.frozen
class SavedFace:
    lengths: list[float] = attrs.field(validator=deep_iterable(POSITIVE))
    slopes: list[float] = attrs.field(validator=ROW)
    height: float = attrs.field(validator=POSITIVE)
    blur: float = attrs.field(validator=POSITIVE)  # the nugget
    centers: list[list[float]] = attrs.field(validator=deep_iterable(ROW))
    weights: list[float] = attrs.field(
        validator=[min_len(1), max_len(MOST_FITTED), deep_iterable(FINITE)]
    )
    noise: list[float] = attrs.field(validator=deep_iterable(POSITIVE))

    def process(self, size: int) -> Process:
        if {size} != set(map(len, [self.lengths, self.slopes, *self.centers])):
            raise ValueError(f"lengths, slopes and centers must have {size} coordinates")
        if not len(self.centers) == len(self.weights) == len(self.noise):
            raise ValueError("there must be as many centers as weights and noises")
        kernel = Kernel(np.array(self.lengths), np.array(self.slopes), self.height, self.blur)
        return Process(kernel, *map(np.array, (self.centers, self.weights, self.noise)))


@attrs.frozen
class SavedRegion:
    side: Literal[1, -1]
    faces: list[SavedFace] = attrs.field(validator=min_len(1))
    breaks: tuple[int, ...] = ()


@attrs.frozen
class SavedRule:
    center: list[float] = attrs.field(validator=ROW)
    scale: list[float] = attrs.field(validator=deep_iterable(POSITIVE))
    classes: int
    limits: int
    regions: list[SavedRegion] = attrs.field(validator=min_len(1))
    values: tuple[tuple[int, int], ...] = ()

    def __attrs_post_init__(self) -> None:
        if self.classes not in (2, max(len(self.regions), 2)):
            raise ValueError("classes must be 2, or the number of regions")
        named = {limit for region in self.regions for limit in region.breaks}
        most = len(self.regions) * (self.classes == 2)
        if not (0 <= self.limits <= most and named <= set(range(self.limits))):
            raise ValueError("limits must count some of the regions")


def face_data(face: Process) -> dict[str, Any]:
    values = *face.kernel, face.centers, face.weights, face.noise
    return dict(zip(attrs.fields_dict(SavedFace), values, strict=True))


def unstructure(frame: Frame, regions: Sequence[Region], classes: int, limits: int) -> Any:
    saved = [
        {"side": r.side, "faces": list(map(face_data, r.faces)), "breaks": r.limits}
        for r in regions
    ]
    return frame._asdict() | {"classes": classes, "limits": limits, "regions": saved}


def structure(data: Any, size: int, width: int) -> tuple[Frame, tuple[Region, ...], int, int]:
    """What `unstructure` was given, for a manifold with `size` coordinates, and points of
    `width` numbers."""

    def parts(rule: SavedRule) -> tuple[Frame, tuple[Region, ...], int, int]:
        if not len(rule.center) == len(rule.scale) == size:
            raise ValueError(f"center and scale must have {size} coordinates")
        if not all(0 <= place < size and 0 <= column < width for place, column in rule.values):
            raise ValueError("values must pair coordinates with columns")
        regions = tuple(
            Region(tuple(face.process(size) for face in r.faces), r.side, limits=r.breaks)
            for r in rule.regions
        )
        frame = Frame(np.array(rule.center), np.array(rule.scale), rule.values)
        return frame, regions, rule.classes, rule.limits

    return options.structure("the smooth rule", data, SavedRule, parts)
