"""A parameter that has a distribution, and how a user may give one."""

from __future__ import annotations

import difflib
import functools
import inspect
import math
import reprlib
from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np

from alframe import SCORE_SPAN, ArgumentError
from alframe.geometry import Array
from alframe_manifolds.ranges.axis import FARTHEST, LARGEST, Axis, read_number
from alframe_manifolds.ranges.families import FAMILIES, Law
from alframe_manifolds.ranges.score_map import ScoreMap, score_map

MEASURED = "For a histogram or for measured data, give the numbers as values, with their weights"


@attrs.frozen(slots=False)
class Distribution(Axis):
    """Its own scale is its normal score, and its limits are those of its support."""

    law: tuple[str, tuple[tuple[str, float], ...], float, float] = attrs.field(kw_only=True)
    """The arguments of `score_map`. Plain data, since each query takes it to a worker."""
    given: dict[str, Any] = attrs.field(kw_only=True, eq=False)

    @property
    def map(self) -> ScoreMap:
        return score_map(*self.law)

    @property
    def options(self) -> dict[str, Any]:
        return dict(self.given)

    def __str__(self) -> str:
        (_, name), *numbers = self.given.items()
        return f"{name} with {', '.join(f'{key} {value:.15g}' for key, value in numbers)}"

    @property
    def is_random(self) -> bool:
        return True

    @property
    def is_linear(self) -> bool:
        return False

    def scaled(self, values: Any) -> Any:
        return self.map.scores(values)

    def unscaled(self, values: Any) -> Any:
        return self.from_scores(values)

    @functools.cached_property
    def units(self) -> tuple[float, float]:
        return 0.0, SCORE_SPAN

    @functools.cached_property
    def ends(self) -> Array:
        return self.nearest(np.array([-1.0, 1.0]))

    def nearest(self, positions: Array) -> Array:
        return self.from_scores(SCORE_SPAN * np.clip(positions, -FARTHEST, FARTHEST))

    def from_scores(self, scores: Array) -> Array:
        return np.asarray(self.map.values(np.clip(scores, -FARTHEST, FARTHEST)))

    def to_scores(self, values: Array) -> Array:
        return np.asarray(self.map.scores(values))

    def quantile(self, shares: Array) -> Array:
        from scipy.special import ndtri

        return self.from_scores(ndtri(shares))

    def pdf(self, values: Array) -> Array:
        return self.map.pdf(values)


@attrs.frozen(slots=False)
class Normal(Distribution):
    """One that is not truncated. Its scores are linear, so many are worked out at once."""

    @property
    def is_linear(self) -> bool:
        return True

    def scaled(self, values: Any) -> Any:
        return values

    def unscaled(self, values: Any) -> Any:
        return values

    @functools.cached_property
    def moments(self) -> tuple[float, float]:
        arguments = dict(self.law[1])
        return arguments.get("loc", 0.0), arguments.get("scale", 1.0)

    @functools.cached_property
    def units(self) -> tuple[float, float]:
        return self.moments[0], SCORE_SPAN * self.moments[1]

    def from_scores(self, scores: Array) -> Array:
        return np.asarray(self.moments[0] + self.moments[1] * np.clip(scores, -FARTHEST, FARTHEST))

    def to_scores(self, values: Array) -> Array:
        scores = (values - self.moments[0]) / self.moments[1]
        return np.asarray(np.clip(scores, -FARTHEST - 1, FARTHEST + 1))


def is_from_scipy(given: Any) -> bool:
    return any(kind.__module__.startswith("scipy.stats") for kind in type(given).__mro__)


def read_numbers(given: Mapping[str, Any]) -> tuple[str, dict[str, float]]:
    """From a dict whose `distribution` is a name, or a frozen distribution of SciPy's."""
    numbers = {key: value for key, value in given.items() if value is not None}
    if not isinstance(name := numbers.pop("distribution", None), str):
        name, arguments = _unfrozen(name)
        if extra := numbers.keys() - {"low", "high"}:
            raise ArgumentError(f"{extra.pop()} does not go with a distribution of SciPy's")
        numbers = arguments | numbers
    name = name.lower()
    # SciPy's truncated laws take infinite shapes, and an infinite limit cuts nothing off.
    numbers = {
        key: value
        if value in (math.inf, -math.inf) and key in ("a", "b")
        else read_number(key, value)
        for key, value in numbers.items()
        if not (np.ndim(value) == 0 and (key, value) in (("low", -math.inf), ("high", math.inf)))
    }
    low, high = numbers.get("low", -math.inf), numbers.get("high", math.inf)
    if low >= high:
        raise ArgumentError(f"low ({low:g}) must be below high ({high:g})")
    for key in ("sd", "cv", "scale"):
        if numbers.get(key, 1) <= 0:
            raise ArgumentError(f"{key} must be positive, not {numbers[key]:g}")
    return name, numbers


def discrete_law(name: str, numbers: Mapping[str, float]) -> Any:
    """SciPy's, or None if it is continuous."""
    if not hasattr(law := _scipy().get(name), "pmf") or law is None:
        return None
    _require_arguments(name, numbers, _shapes(law), [*_shapes(law), "loc", "low", "high"])
    return law(**{key: numbers[key] for key in (*_shapes(law), "loc") if key in numbers})


def read_distribution(given: Mapping[str, Any]) -> Distribution:
    name, numbers = read_numbers(given)
    if discrete_law(name, numbers):
        raise ArgumentError(f"{name!r} is discrete, so it takes no step and no range as its mean")
    low, high = numbers.get("low", -math.inf), numbers.get("high", math.inf)
    is_named = name in FAMILIES and not (
        name in _scipy() and numbers.keys() & {"a", "loc", "scale"}
    )
    family, arguments = _by_moments(name, numbers) if is_named else _by_arguments(name, numbers)
    law = family, tuple(sorted(arguments.items())), low, high
    support = np.clip([score_map(*law).low, score_map(*law).high], -LARGEST, LARGEST).tolist()
    kind = Normal if (family, low, high) == ("norm", -math.inf, math.inf) else Distribution
    return kind(*support, law=law, given={"distribution": name, **numbers})


@functools.cache
def _scipy() -> dict[str, Any]:
    from scipy import stats

    kinds = stats.rv_continuous, stats.rv_discrete
    return {name: law for name, law in vars(stats).items() if isinstance(law, kinds)}


def _shapes(law: Any) -> list[str]:
    return str(law.shapes or "").replace(",", " ").split()


def _unfrozen(frozen: Any) -> tuple[str, dict[str, float]]:
    from scipy import stats

    is_frozen = isinstance(frozen, stats.distributions.rv_frozen)
    law = frozen.dist if is_frozen else frozen
    kinds = {name: type(each) for name, each in _scipy().items()}
    if not is_frozen or kinds.get(law.name) is not type(law):
        raise ArgumentError(
            "a distribution is a name, or one of scipy.stats called with its arguments, such as "
            f"scipy.stats.norm(0, 1), not {reprlib.repr(frozen)}. {MEASURED}"
        )
    defaults = {"loc": 0.0} if hasattr(law, "pmf") else {"loc": 0.0, "scale": 1.0}
    arguments = dict(zip([*_shapes(law), *defaults], frozen.args, strict=False))
    return law.name, defaults | arguments | frozen.kwds


def _by_moments(name: str, numbers: Mapping[str, float]) -> Law:
    taken = inspect.signature(FAMILIES[name]).parameters
    if "cv" in numbers and "sd" in taken:
        if "sd" in numbers or not numbers.get("mean"):
            raise ArgumentError("cv is sd / mean, so it needs a mean other than 0, and no sd")
        numbers = dict(numbers, sd=numbers["cv"] * abs(numbers["mean"]))
        del numbers["cv"]
    needed = [key for key, parameter in taken.items() if parameter.default is parameter.empty]
    _require_arguments(name, numbers, needed, [*taken, "low", "high"])
    try:
        return FAMILIES[name](**{key: numbers[key] for key in taken if key in numbers})
    except ArithmeticError:
        raise ArgumentError("the mean and sd are too far apart in size for float64") from None


def _by_arguments(name: str, numbers: Mapping[str, float]) -> Law:
    if name not in (laws := _scipy()):
        nearest = difflib.get_close_matches(name, [*FAMILIES, *laws], 1)
        raise ArgumentError(
            f"unknown distribution {name!r}.{''.join(f' Did you mean {n!r}?' for n in nearest)} "
            f"Valid: {', '.join(FAMILIES)}, and those of scipy.stats. {MEASURED}"
        )
    shapes = _shapes(laws[name])
    _require_arguments(name, numbers, shapes, [*shapes, "loc", "scale", "low", "high"])
    return name, {key: value for key, value in numbers.items() if key not in ("low", "high")}


def _require_arguments(
    name: str, numbers: Mapping[str, float], needed: list[str], valid: list[str]
) -> None:
    takes = f"{name!r} takes {', '.join(dict.fromkeys(valid))}"
    if extra := [key for key in numbers if key not in valid]:
        raise ArgumentError(f"{takes}, but not {extra[0]!r}")
    if missing := [key for key in needed if key not in numbers]:
        raise ArgumentError(f"{takes}, and needs {' and '.join(missing)}")
