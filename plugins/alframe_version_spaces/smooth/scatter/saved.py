"""A rule for scatter as plain data, and back."""

from __future__ import annotations

from typing import Any

import attrs
import numpy as np
from attrs.validators import and_, deep_iterable, ge, gt, le, lt, min_len

import alframe
from alframe.options import structure
from alframe_version_spaces.smooth.frame import Frame
from alframe_version_spaces.smooth.saved import FINITE, POSITIVE, ROW, SavedFace, face_data
from alframe_version_spaces.smooth.scatter.rule import KNOTS, Cause, ScatterRule

SHARE: Any = and_(ge(0), le(1))
RANGES: Any = deep_iterable(deep_iterable(SHARE))
CORRELATIONS: Any = deep_iterable(and_(gt(-1), lt(1)))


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


@attrs.frozen
class SavedRule:
    center: list[float] = attrs.field(validator=ROW)
    scale: list[float] = attrs.field(validator=deep_iterable(POSITIVE))
    causes: list[SavedCause] = attrs.field(validator=min_len(1))
    correlations: list[list[float]] = attrs.field(validator=deep_iterable(CORRELATIONS))
    chance: float = attrs.field(validator=SHARE)
    limits: int = attrs.field(validator=[ge(0), le(10**6)])

    def rule(self, size: int) -> ScatterRule:
        correlations, count = np.array(self.correlations), len(self.causes)
        if not len(self.center) == len(self.scale) == size or correlations.shape != (count, count):
            raise ValueError("center, scale or correlations has the wrong size")
        if any(cause.limit >= self.limits for cause in self.causes):
            raise ValueError("a cause names a limit that there is not")
        frame = Frame(np.array(self.center), np.array(self.scale))
        causes = tuple(cause.cause(size) for cause in self.causes)
        return ScatterRule(frame, causes, correlations, self.chance, self.limits)


def unstructure(rule: ScatterRule) -> dict[str, Any]:
    causes = [
        cause._asdict()
        | {"mean": face_data(cause.mean)}
        | {"log_variance": cause.log_variance and face_data(cause.log_variance)}
        for cause in rule.causes
    ]
    frame = {"center": rule.frame.center, "scale": rule.frame.scale}
    rest = {"correlations": rule.correlations, "chance": rule.chance, "limits": rule.n_limits}
    return frame | {"causes": causes} | rest


def load(data: Any, size: int) -> alframe.Rule:
    return structure("the smooth rule", data, SavedRule, lambda saved: saved.rule(size))
