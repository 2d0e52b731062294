"""Reads the options of `ranges`: its parameters and its constraints."""

import itertools
import numbers
import reprlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Any, TypeAlias

import attrs
import numpy as np

from alframe import ArgumentError
from alframe.options import MAX_DIM, unknown
from alframe_manifolds.ranges.axis import LARGEST, Axis, Choices, Held, Listed, read_number
from alframe_manifolds.ranges.distribution import (
    MEASURED,
    discrete_law,
    is_from_scipy,
    read_distribution,
    read_numbers,
)
from alframe_manifolds.ranges.steps import Steps
from alframe_manifolds.ranges.tolerance import read_part, read_tolerance
from alframe_manifolds.ranges.weighted import (
    MAX_VALUES,
    Weighted,
    WeightedChoices,
    counted,
    stepped,
)

FINEST = 1e-12  # of the limits' size: float64 must tell neighbouring values well apart
MAX_CHOICES = 1000
MAX_CONSTRAINTS = 256

Fixed: TypeAlias = int | float | str
Parameter: TypeAlias = Axis | Fixed


def read_parameters(parameters: Any) -> dict[str, Parameter]:
    if not (isinstance(parameters, Mapping) and 1 <= len(parameters) <= MAX_DIM):
        raise ArgumentError(
            f"parameters must map 1 to {MAX_DIM:,} names to their limits, "
            "such as {'volts': (0.7, 1.2)}"
        )
    checked = {}
    for name, given in parameters.items():
        if not (isinstance(name, str) and name):
            raise ArgumentError(f"a parameter's name must be text, not {name!r}")
        try:
            checked[str(name)] = _parameter(given)
        except ArgumentError as error:
            raise ArgumentError(f"parameter {name!r}: {error}") from None
    if not any(isinstance(parameter, Axis) for parameter in checked.values()):
        raise ArgumentError("every parameter is fixed; give one limits, values or choices")
    return checked


def _parameter(given: Any) -> Parameter:
    given = given.tolist() if isinstance(given, np.ndarray | np.generic) else given
    if isinstance(given, Axis | str):
        return given
    if isinstance(given, numbers.Real) and not isinstance(given, bool):
        number = read_number("a fixed value", given)
        return int(given) if isinstance(given, numbers.Integral) else number
    if isinstance(given, tuple | list) and len(given) == 2:
        given = {"low": given[0], "high": given[1]}
    if is_from_scipy(given):
        given = {"distribution": given}
    if not isinstance(given, Mapping):
        raise ArgumentError(
            "give (low, high), a dict with low and high, values, choices or a distribution, or a "
            f"number or text that stays fixed, not {reprlib.repr(given)}. {MEASURED}"
        )
    if not isinstance(unit := given.get("unit"), str | None):
        raise ArgumentError(f"unit must be text, not {reprlib.repr(unit)}")
    if not isinstance(every := given.get("every", False), bool | np.bool_):
        raise ArgumentError(f"every must be true or false, not {every!r}")
    if every and given.keys() & {"distribution", "weights"}:
        raise ArgumentError(
            "every is for corners, which a unit meets at all their values, and does not go with a "
            "distribution or with weights. Give values, choices, or low and high"
        )
    parameter = _from_dict({k: value for k, value in given.items() if k not in ("unit", "every")})
    if not isinstance(parameter, Axis):
        return parameter
    return attrs.evolve(parameter, unit=unit or None, every=bool(every))


def _from_dict(given: Mapping[str, Any]) -> Parameter:
    if "distribution" in given:
        mean: Any = given.get("mean")
        if not isinstance(mean, Mapping | tuple | list | np.ndarray):
            return _random(given)
        if isinstance(mean, Mapping) and set(mean) == {"at"}:
            return read_part({**given, "mean": mean["at"]})
        if isinstance(mean := _parameter(mean), Axis):
            return read_tolerance(given, mean)
        return _random({**given, "mean": mean})
    if "weights" in given:
        return _weighted(given)
    if "at" in given:
        at = read_number("at", given["at"])
        axis = _range(given, bool(given.get("log")))
        return Held(axis.low, axis.high, axis.log, at=at, is_whole=isinstance(given["at"], int))
    if given.keys() & {"mean", "sd", "cv"}:
        raise ArgumentError("mean and sd need a distribution, such as 'normal'")
    _require_keys(
        given, ("low", "high", "log", "step", "values", "choices", "distribution", "unit", "every")
    )
    if "choices" in given:
        return _choices(given)
    if "low" in given and read_number("low", given["low"]) == read_number(
        "high", given.get("high")
    ):
        return _parameter(given["low"])
    log = given.get("log", False)
    if not isinstance(log, bool | np.bool_):
        raise ArgumentError(f"log must be true or false, not {log!r}")
    axis = _listed(given, bool(log)) if "values" in given else _range(given, bool(log))
    if log and axis.low < 1 / LARGEST:
        raise ArgumentError(f"a log scale needs positive limits, but low is {axis.low:g}")
    return axis


def _random(given: Mapping[str, Any]) -> Axis:
    if given.get("step") is not None:
        if (step := read_number("step", given["step"])) <= 0:
            raise ArgumentError(f"step must be positive, not {step:g}")
        return stepped(read_distribution({**given, "step": None}), step)
    name, numbers = read_numbers(given)
    law = discrete_law(name, numbers)
    return counted(law, {"distribution": name, **numbers}) if law else read_distribution(given)


def _weighted(given: Mapping[str, Any]) -> Weighted:
    """Those of an entry that is listed twice add up, as in measured data."""
    rest = {key: value for key, value in given.items() if key != "weights"}
    if (key := "choices" if "choices" in rest else "values") not in rest:
        raise ArgumentError("weights go with values or choices")
    entries = _entries(rest, key, MAX_VALUES, beside=rest)
    weights = [
        read_number("each of weights", x) for x in _entries(given, "weights", MAX_VALUES, given)
    ]
    if len(weights) != len(entries) or min(weights) < 0:
        raise ArgumentError(f"weights must hold a number of at least 0 for each of the {key}")
    sums: dict[Any, float] = defaultdict(float)
    for entry, weight in zip(entries, weights, strict=True):
        if weight:
            sums[entry if isinstance(entry, str) else read_number(f"each of {key}", entry)] += (
                weight
            )
    axis = _from_dict(rest | {key: list(sums)})
    assert isinstance(axis, Listed)
    masses = tuple(sums[entry] for entry in axis.choices or axis.values)
    if axis.choices:
        return WeightedChoices(
            0.0, axis.high, values=axis.values, weights=masses, names=axis.choices
        )
    return Weighted(axis.low, axis.high, axis.log, values=axis.values, weights=masses)


def _range(given: Mapping[str, Any], log: bool) -> Axis:
    low, high = read_number("low", given.get("low")), read_number("high", given.get("high"))
    if low >= high:
        raise ArgumentError(f"low ({low:g}) must be below high ({high:g})")
    finest = _require_apart(low, high)
    if given.get("step") is None:
        return Axis(low, high, log)
    if (step := read_number("step", given["step"])) < finest:
        raise ArgumentError(f"step must be at least {finest:g}, not {step:g}")
    axis = Steps(low, high, log, step=step)
    if axis.count == 1:
        raise ArgumentError(f"a step of {step:g} leaves only one value in the limits")
    return axis


def _listed(given: Mapping[str, Any], log: bool) -> Listed:
    entries = _entries(given, "values", MAX_VALUES, beside={"log"})
    values = sorted(read_number("each of values", entry) for entry in entries)
    _require_distinct("values", values)
    for first, second in itertools.pairwise(values):
        _require_apart(first, second)
    if any(isinstance(entry, int) and abs(entry) > 2**53 for entry in entries):
        raise ArgumentError("whole values must be at most 2**53 in size; give others as choices")
    return Listed(values[0], values[-1], log, values=tuple(values))


def _choices(given: Mapping[str, Any]) -> Choices:
    names = _entries(given, "choices", MAX_CHOICES, beside=())
    for name in names:
        if not (isinstance(name, str) and name):
            raise ArgumentError(f"each choice must be text, not {name!r}. Numbers go in values")
    _require_distinct("choices", names)
    values = tuple(map(float, range(len(names))))
    return Choices(0.0, values[-1], values=values, names=tuple(map(str, names)))


def _entries(given: Mapping[str, Any], key: str, most: int, beside: Collection[str]) -> list[Any]:
    if others := [other for other in given if other != key and other not in beside]:
        raise ArgumentError(f"{key} does not go with {others[0]}")
    entries = given[key]
    # A set would put the choices in another order in each process.
    if isinstance(entries, str | Mapping | set) or not isinstance(entries, Collection):
        raise ArgumentError(f"{key} must be a list, not {reprlib.repr(entries)}")
    if not 2 <= len(entries) <= most:
        raise ArgumentError(
            f"{key} must hold 2 to {most:,} entries, not {len(entries):,}. "
            "To fix a parameter, give the value itself"
        )
    return [entry.item() if isinstance(entry, np.generic) else entry for entry in entries]


def read_constraints(constraints: Any) -> list[dict[str, Any]]:
    """Each as a dict of `terms`, and of `min`, `max` or both."""
    constraints = () if constraints is None else constraints
    if not isinstance(constraints, list | tuple) or len(constraints) > MAX_CONSTRAINTS:
        raise ArgumentError(
            f"constraints must be a list of at most {MAX_CONSTRAINTS}, "
            "such as [{'terms': {'a': 1, 'b': 1}, 'max': 10}]"
        )
    checked = []
    for number, given in enumerate(constraints, 1):
        try:
            checked.append(_constraint(given))
        except ArgumentError as error:
            raise ArgumentError(f"constraint {number}: {error}") from None
    return checked


def _constraint(given: Any) -> dict[str, Any]:
    if not isinstance(given, Mapping):
        raise ArgumentError(f"give a dict of terms and min or max, not {reprlib.repr(given)}")
    _require_keys(given, ("terms", "min", "max"))
    if not (isinstance(terms := given.get("terms"), Mapping) and terms):
        raise ArgumentError("terms must map parameters to their factors, such as {'a': 1, 'b': 2}")
    ends = {
        key: read_number(key, given[key]) for key in ("min", "max") if given.get(key) is not None
    }
    if not ends:
        raise ArgumentError("give min, max or both")
    factors = {name: read_number(f"the factor of {name!r}", value) for name, value in terms.items()}
    return {"terms": factors, **ends}


def _require_keys(given: Mapping[str, Any], valid: Collection[str]) -> None:
    for key in given:
        if key not in valid:
            raise unknown("key", key, valid)


def _require_distinct(key: str, entries: Iterable[Any]) -> None:
    ((entry, count),) = Counter(entries).most_common(1)
    if count > 1:
        raise ArgumentError(f"{key} holds {entry!r} more than once. Random ones need weights")


def _require_apart(low: float, high: float) -> float:
    finest = max(FINEST * max(abs(low), abs(high)), 1 / LARGEST)
    if high - low < finest:
        raise ArgumentError(f"{low!r} and {high!r} are too close for float64; subtract an offset")
    return finest
