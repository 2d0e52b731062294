"""A part with a tolerance: its mean is a setting, and its value scatters around that."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np

from alframe import ArgumentError
from alframe.geometry import Array
from alframe_manifolds.ranges.axis import Axis
from alframe_manifolds.ranges.distribution import Distribution, read_distribution

ASKED = 4.0  # normal scores beyond the ends of the mean, up to which questions are asked
FAR = 30.0  # the same, within which an earlier answer serves one design
BY_SD = ("normal", "lognormal", "gumbel")


@attrs.frozen(slots=False)
class Part(Distribution):
    """One whose mean has been chosen."""

    @property
    def held_at(self) -> float:
        return float(self.given["mean"])

    @property
    def options(self) -> dict[str, Any]:
        return self.given | {"mean": {"at": self.held_at}}


def read_part(given: Mapping[str, Any]) -> Part:
    axis = read_distribution(given)
    low, high = axis.from_scores(np.array([-FAR, FAR])).tolist()
    return Part(low, high, law=axis.law, given=axis.given)


@attrs.frozen(slots=False)
class Tolerance(Axis):
    """As a range of plain values it takes in all usual parts, and rarer ones lie beyond it."""

    mean: Axis = attrs.field(kw_only=True)
    family: str = attrs.field(kw_only=True)
    sd: float | None = attrs.field(kw_only=True)
    cv: float | None = attrs.field(kw_only=True)

    @property
    def setting(self) -> Axis:
        return attrs.evolve(self.mean, unit=self.unit)

    @property
    def _scatter(self) -> dict[str, Any]:
        return {"distribution": self.family} | ({"cv": self.cv} if self.cv else {"sd": self.sd})

    @property
    def options(self) -> dict[str, Any]:
        return self._scatter | {"mean": self.mean.options}

    def __str__(self) -> str:
        spread = f"cv {self.cv:.15g}" if self.cv else f"sd {self.sd:.15g}"
        return f"{self.family} with a mean of {self.mean} and {spread}"

    def around(self, mean: float) -> Distribution:
        return attrs.evolve(read_part(self._scatter | {"mean": mean}), unit=self.unit)

    def built(self, means: Any, scores: Array) -> Array:
        """The values of parts with these means and normal scores."""
        if self.family == "normal":
            return np.asarray(means + scores * (self.sd or self.cv * means))
        if self.family == "lognormal":
            variance = np.log1p((self.cv or self.sd / means) ** 2)
            return np.asarray(means * np.exp(np.sqrt(variance) * scores - variance / 2))
        standard = read_distribution(self._scatter | {"mean": 1.0}).from_scores(scores)
        return np.asarray(means * standard if self.cv else means + standard - 1)

    def deviation(self) -> float:
        """The greatest that any mean has."""
        return float(self.sd or (self.cv or 0) * self.mean.high)


def read_tolerance(given: Mapping[str, Any], mean: Axis) -> Tolerance:
    if extra := sorted(given.keys() - {"distribution", "mean", "sd", "cv"}):
        raise ArgumentError(f"{extra[0]} does not go with a range as the mean")
    if mean.choices or mean.every or mean.is_random or isinstance(mean, Tolerance):
        raise ArgumentError("the mean must be a number, a range or a list of values")
    for end in (mean.low, mean.high):
        law = read_distribution({**given, "mean": end}).given
    family, sd, cv = law["distribution"], law.get("sd"), law.get("cv")
    if not (cv and mean.low > 0) and not (sd and family in BY_SD):
        raise ArgumentError(
            f"a range as the mean needs cv and positive means, or sd and one of {', '.join(BY_SD)}"
        )
    axis = Tolerance(0.0, 1.0, mean=mean, family=family, sd=sd, cv=cv)
    values = axis.built(np.array([[mean.low], [mean.high]]), np.array([-ASKED, ASKED]))
    is_log = bool(cv or mean.log or family == "lognormal")
    is_log &= bool(axis.built(mean.low, np.array(-3 * ASKED)) > 0)
    return attrs.evolve(axis, low=float(values.min()), high=float(values.max()), log=is_log)
