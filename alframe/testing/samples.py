"""What the kit fills in when it is not told: values for options, and manifolds to try things on."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import attrs
import numpy as np

from alframe import registry
from alframe.errors import ArgumentError
from alframe.geometry import Array
from alframe.interfaces import Density, Manifold, require_directions

SIZES = (3, 2, 1, *range(4, 33))  # of a point, in the order tried


def _first_is_positive(point: Array) -> bool:
    return bool(point[0] >= 0)


def _crashes(point: Array) -> bool:
    raise RuntimeError("the black box is down")


def _gives_nothing(point: Array) -> None:
    return None


def _gives_nan(point: Array) -> float:
    return math.nan


def _gives_text(point: Array) -> str:
    return "error"


@attrs.frozen
class _Model:
    function: Callable[[Array], Any]

    def predict(self, rows: Array) -> Array:
        return np.array([self.function(row) for row in rows])


def _program(source: str) -> list[str]:
    return [sys.executable, "-I", "-S", "-c", source]


def _rows(size: int) -> Array:
    return np.random.default_rng(0).uniform(-1, 1, (200, size)) ** 3


def _ranges(size: int) -> dict[str, tuple[float, float]]:
    return {f"x{column}": (-1.0, 1.0 + column) for column in range(size)}


def _product() -> Manifold:
    factors = [registry.manifold("sphere", dim=1), registry.manifold("euclidean", dim=1)]
    return registry.manifold("product", factors=factors)


# Both tables go by the name of a required option, whoever wrote the component.
OPTIONS: dict[str, Callable[[], Any]] = {
    "dim": lambda: 3,
    "factors": lambda: require_directions(_product()).factors,
    "parameters": lambda: _ranges(3),
    "rows": lambda: _rows(3),
    "kappa": lambda: 2.0,
    "manifold": _product,
    "function": lambda: _first_is_positive,
    "estimator": lambda: _Model(_first_is_positive),
    "arguments": lambda: _program("print('yes')"),
}
_FAULTS = (_crashes, _gives_nothing, _gives_nan, _gives_text)
FAILING: dict[str, list[Any]] = {
    "function": list(_FAULTS),
    "estimator": list(map(_Model, _FAULTS)),
    "arguments": [_program("print('yes'); raise SystemExit(126)")],
}


def build(kind: str, name: str, options: Mapping[str, Any]) -> Any:
    """An installed component, with sample values for the required options that are not given."""
    filled = {option: OPTIONS[option]() for option in _missing(kind, name, options)}
    try:
        return registry.installed().build(kind, name, {**filled, **options})
    except (ArgumentError, TypeError) as error:
        tried = f" (with sample values for {', '.join(filled)})" if filled else ""
        raise ArgumentError(f"{error}{tried}. Give options as KEY=VALUE") from None


def failing_oracles(name: str, options: Mapping[str, Any]) -> list[Any]:
    """The oracle, with each failing stand-in for a black box that `build` would fill in."""
    return [
        build("oracle", name, {**options, option: value})
        for option in _missing("oracle", name, options)
        for value in FAILING.get(option, ())
    ]


def _missing(kind: str, name: str, options: Mapping[str, Any]) -> list[str]:
    parameters = registry.option_parameters(registry.installed().of_kind(kind)[name])
    required = (option for option, p in parameters.items() if p.default is p.empty)
    return [option for option in required if option in OPTIONS and option not in options]


def manifolds_for(density: Density) -> Iterator[Manifold]:
    """One manifold of each shape that the density accepts, at the first size that it accepts."""
    shapes: list[Callable[[int], Manifold]] = [
        lambda size: registry.manifold("sphere", dim=max(size - 1, 1)),
        lambda size: registry.manifold("linear-no-bias", dim=max(size, 2)),
        lambda size: registry.manifold("euclidean", dim=size),
        lambda size: registry.manifold("euclidean", dim=size, chart="stereographic"),
        lambda size: registry.manifold("torus", dim=size),
        lambda size: registry.manifold("torus", dim=size, chart="gnomonic"),
        lambda size: registry.manifold("ranges", parameters=_ranges(size)),
        lambda size: registry.manifold("pool", rows=_rows(size)),
    ]
    for shape in shapes:
        accepted = (each for each in map(shape, SIZES) if density.refusal(each) is None)
        if (manifold := next(accepted, None)) is not None:
            yield manifold
