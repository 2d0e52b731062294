"""Reads a rule's `data` back from a file, which may hold anything."""

from __future__ import annotations

from typing import Any, Literal

import attrs
import numpy as np
from attrs.validators import and_, deep_iterable, ge, gt, le, lt, max_len, min_len

from alframe import options
from alframe_version_spaces.smooth.frame import Frame
from alframe_version_spaces.smooth.process import Kernel, Process
from alframe_version_spaces.smooth.region import Region
from alframe_version_spaces.smooth.rule import SmoothRule
from alframe_version_spaces.smooth.scatter.rule import KNOTS, Cause, ScatterRule
from alframe_version_spaces.smooth.schedule import MOST_FITTED

LARGEST = 1e30  # of a number in a file, so that no product overflows
FINITE: Any = and_(gt(-LARGEST), lt(LARGEST))
POSITIVE: Any = and_(ge(1 / LARGEST), lt(LARGEST))
ROW: Any = deep_iterable(FINITE)
SHARE: Any = and_(ge(0), le(1))
RANGES: Any = deep_iterable(deep_iterable(SHARE))
CORRELATIONS: Any = deep_iterable(and_(gt(-1), lt(1)))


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
class SavedCause:
    mean: SavedFace
    log_variance: SavedFace | None
    offset: float = attrs.field(validator=[gt(-200), lt(200)])
    scores: list[float] = attrs.field(validator=ROW)
    doubt: float = attrs.field(validator=FINITE)
    floor: float = attrs.field(validator=SHARE)
    ceiling: float = attrs.field(validator=SHARE)
    limit: int
    ranges: tuple[tuple[float, float], ...] = attrs.field(default=(), validator=RANGES)

    def cause(self, size: int) -> Cause:
        if len(self.scores) != len(KNOTS) or self.floor >= self.ceiling:
            raise ValueError(f"a cause has {len(KNOTS)} scores, and a floor below its ceiling")
        if len(self.ranges) not in (0, 2):
            raise ValueError("ranges holds those of the floor and of the ceiling")
        varying = self.log_variance.process(size) if self.log_variance else None
        rest = self.doubt, self.floor, self.ceiling, self.limit, self.ranges
        return Cause(self.mean.process(size), varying, self.offset, np.array(self.scores), *rest)


@attrs.frozen(kw_only=True)
class SavedFrame:
    center: list[float] = attrs.field(validator=ROW)
    scale: list[float] = attrs.field(validator=deep_iterable(POSITIVE))
    values: tuple[tuple[int, int], ...] = ()
    logs: tuple[tuple[int, int], ...] = ()
    radial: bool = False
    limits: int = attrs.field(validator=[ge(0), le(10**6)])

    def frame(self, size: int, width: int) -> Frame:
        if not len(self.center) == len(self.scale) == size:
            raise ValueError(f"center and scale must have {size} coordinates")
        if not all(0 <= k < size and 0 <= column < width for k, column in self.values + self.logs):
            raise ValueError("values and logs must pair coordinates with columns")
        return Frame(
            np.array(self.center), np.array(self.scale), self.values, self.logs, self.radial
        )


@attrs.frozen(kw_only=True)
class SavedRegions(SavedFrame):
    classes: int
    regions: list[SavedRegion] = attrs.field(validator=min_len(1))

    def rule(self, size: int, width: int) -> SmoothRule:
        if self.classes not in (2, max(len(self.regions), 2)):
            raise ValueError("classes must be 2, or the number of regions")
        named = {limit for region in self.regions for limit in region.breaks}
        most = len(self.regions) * (self.classes == 2)
        if not (self.limits <= most and named <= set(range(self.limits))):
            raise ValueError("limits must count some of the regions")
        regions = tuple(
            Region(
                tuple(face.process(size + self.radial) for face in r.faces), r.side, limits=r.breaks
            )
            for r in self.regions
        )
        return SmoothRule(self.frame(size, width), regions, self.classes, self.limits)


@attrs.frozen(kw_only=True)
class SavedCauses(SavedFrame):
    causes: list[SavedCause] = attrs.field(validator=min_len(1))
    correlations: list[list[float]] = attrs.field(validator=deep_iterable(CORRELATIONS))
    chance: float = attrs.field(validator=SHARE)

    def rule(self, size: int, width: int) -> ScatterRule:
        correlations, count = np.array(self.correlations), len(self.causes)
        if correlations.shape != (count, count):
            raise ValueError("correlations has the wrong size")
        if any(cause.limit >= self.limits for cause in self.causes):
            raise ValueError("a cause names a limit that there is not")
        causes = tuple(cause.cause(size + self.radial) for cause in self.causes)
        return ScatterRule(self.frame(size, width), causes, correlations, self.chance, self.limits)


def load(data: Any, size: int, width: int) -> SmoothRule | ScatterRule:
    """For a manifold with `size` coordinates, and points of `width` numbers."""
    form: Any = SavedCauses if isinstance(data, dict) and "causes" in data else SavedRegions

    def rule(saved: SavedCauses | SavedRegions) -> SmoothRule | ScatterRule:
        return saved.rule(size, width)

    return options.structure("the smooth rule", data, form, rule)
