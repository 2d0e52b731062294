"""Named parameters within limits."""

import copy
import functools
import math
from collections.abc import Collection, Mapping
from typing import Any, ClassVar

import attrs
import numpy as np

import alframe
from alframe.geometry import EPS, Array, length, lifted, unit
from alframe.sampling import in_random_order
from alframe_manifolds.columns import shifted_rounding
from alframe_manifolds.ranges import bound as plane_bound
from alframe_manifolds.ranges import changes
from alframe_manifolds.ranges import offer as plane_offer
from alframe_manifolds.ranges.axis import Axis, Held
from alframe_manifolds.ranges.box import Box, crosses
from alframe_manifolds.ranges.constraints import Inequalities
from alframe_manifolds.ranges.copula import Copula
from alframe_manifolds.ranges.correlations import Correlation, read_correlations
from alframe_manifolds.ranges.joint import joint
from alframe_manifolds.ranges.parameters import Fixed, Parameter, read_constraints, read_parameters
from alframe_manifolds.ranges.tolerance import Tolerance
from alframe_manifolds.rules import linear_rule

ALFRAME_API = 1


@attrs.frozen(eq=False, slots=False)
class Ranges(alframe.Directions, alframe.NormalScores):
    """Named parameters: ranges, distributions, listed values, choices and fixed values.

    Every question keeps to their limits, steps and constraints. A point is an array of the
    parameters that vary, with a position for each choice, and ``values(point)`` gives them all by
    name. The own measure is uniform in each parameter's own scale, or follows its distribution,
    given that the constraints hold.

    Parameters
    ----------
    parameters : dict
        Maps up to 4,096 names to one of the following. Any dict may also have a ``unit``.

        - ``(low, high)``, or a dict with ``low`` and ``high``, is a range that includes both
          limits. With ``log`` it is uniform in the logarithm. With a ``step``, each value takes the
          mass up to the next.
        - ``{"values": [...]}`` lists up to 100,000 equally likely numbers.
        - ``{"choices": [...]}`` lists up to 1,000 equally likely names, which have no order.
        - ``{"distribution": name, ...}`` is a random input. ``normal``, ``lognormal``, ``gumbel``,
          ``weibull`` and ``gamma`` take the ``mean`` and ``sd`` of the parameter itself, and
          ``exponential`` takes its ``mean``. Adding ``low`` or ``high`` truncates them, and the
          moments are then those before truncation. ``beta`` takes ``mean``, ``sd``, ``low`` and
          ``high``; ``triangular`` takes ``low``, ``mode`` and ``high``; and ``uniform`` takes
          ``low`` and ``high``.
        - In place of ``sd``, ``cv`` gives it as a share of the mean.
        - With a range or ``values`` as its ``mean``, it is a part with a tolerance. You choose the
          mean, and the oracle gets the value. Its distribution is ``normal``, ``lognormal`` or
          ``gumbel``, or with ``cv`` also ``weibull`` or ``gamma``. A constraint limits its mean.
        - A range, values or choices with ``"every": True`` is a corner, which each unit must pass
          at all its values. There may be 256 combinations. A range counts as 9 even steps, or as 5
          or 3 where there are two or more such ranges. A constraint among corners leaves some
          combinations out, and one that names a setting too must hold at every corner.
        - A distribution of ``scipy.stats`` serves too, as an object or by its name and arguments
          there. With a ``step``, a continuous one is rounded to the nearest multiple, counted from
          ``low`` or else from 0. A discrete one may take 100,000 values, with tails beyond 1e-20
          left out.
        - With ``weights``, values or choices are a random input, as likely as those say.
        - A plain number or text is fixed.
    constraints : list of dict, optional
        Each gives the parameters' factors as ``terms``, and ``min``, ``max`` or both. It is linear
        in your own units, also on a log scale. At most 256 constraints link at most 128 parameters.
    correlations : list or table, optional
        Triples of two names and the correlation of their values, among at most 128 distributions
        and ranges without steps. Pairs that are left out are uncorrelated. A square table with the
        names on both sides serves too, or the path of one, and one of its halves may be empty.
    rank_correlations : list or table, optional
        The same for Spearman's correlations, which need no finite variance.

    Raises
    ------
    ArgumentError
        For an equation, for correlations that cannot hold, or for constraints that leave so little
        that one sample takes over 10,000 tries. Constraints that name a random parameter must leave
        1% of the probability. Numbers may be at most 1e150 in size, and a range or step must be at
        least 1e-12 of its limits' size.

    Notes
    -----
    For planes, a point maps to the direction of (z, 1), with each z from -1 to 1. The classifier
    says yes where ``coef_ @ x + intercept_ >= 0``. For a log parameter ln(x) stands in for x, and
    the mask `log_` marks those columns. Two choices count as 0 and 1. Planes are refused with three
    or more choices, with distributions and with correlations.

    Outside the space a plane is extended and nothing is proven. On a log scale, zero and below
    count as the smallest positive number.

    Examples
    --------
    >>> import alframe
    >>> parameters = {"volts": (0.8, 1.8), "corner": {"choices": ["slow", "fast"]}, "celsius": 25}
    >>> space = alframe.manifold("ranges", parameters=parameters)
    >>> (point,) = space.points({"volts": 1.2, "corner": "fast"})
    >>> space.values(point)
    {'volts': 1.2, 'corner': 'fast', 'celsius': 25}
    """

    _parameters: dict[str, Parameter] = attrs.field(converter=read_parameters)
    _constraints: list[dict[str, Any]] = attrs.field(default=None, converter=read_constraints)
    _correlations: Any = None
    _rank_correlations: Any = None
    _pairs: list[list[Correlation]] = attrs.field(init=False, repr=False)
    """Those of values, and those of ranks."""
    _copula: Copula = attrs.field(init=False, repr=False)
    _copula_of_units: Copula = attrs.field(init=False, repr=False)
    _box: Box = attrs.field(init=False, repr=False)

    file_options: ClassVar[dict[str, str]] = {"correlations": "path", "rank_correlations": "path"}

    @_pairs.default
    def _read_pairs(self) -> list[list[Correlation]]:
        given = self._correlations, self._rank_correlations
        return [read_correlations(each, self._parameters) for each in given]

    @_copula.default
    def _correlated(self) -> Copula:
        """Two parts scatter together, but their means are chosen apart."""
        parts = self._tolerances.keys()
        others = ([each for each in pairs if not parts & each[:2]] for pairs in self._pairs)
        return Copula.of(self._parameters, *others)

    @_copula_of_units.default
    def _correlated_with_parts(self) -> Copula:
        return Copula.of(self._parameters, *self._pairs) if self._tolerances else self._copula

    @_box.default
    def _constrained(self) -> Box:
        return joint(self._parameters, list(map(self._loosened, self._constraints)), self._copula)

    @property
    def _tolerances(self) -> dict[str, Tolerance]:
        return {name: p for name, p in self._parameters.items() if isinstance(p, Tolerance)}

    def _loosened(self, constraint: dict[str, Any]) -> dict[str, Any]:
        """It limits the means of parts with a tolerance, whose values may then lie beyond it."""
        parts, terms = self._tolerances, constraint["terms"]
        slack = sum(8 * abs(terms[name]) * parts[name].deviation() for name in parts.keys() & terms)
        if slack and any(map(self._is_unset, terms)):
            raise alframe.ArgumentError(
                "a constraint on a part with a tolerance limits its mean, so it cannot name a "
                "random input or a corner too"
            )
        axes = [axis for name in terms if isinstance(axis := self._parameters.get(name), Axis)]
        if any(axis.is_random for axis in axes) and any(axis.every for axis in axes):
            raise alframe.ArgumentError("a constraint cannot name both a corner and a random input")
        ends = {"min": -slack, "max": slack}
        return {key: x + ends[key] if key in ends else x for key, x in constraint.items()}

    def _is_unset(self, name: str) -> bool:
        axis = self._parameters.get(name)
        return isinstance(axis, Axis) and (axis.is_random or axis.every)

    def at(self, values: Mapping[int, float]) -> "Ranges":
        parameters = dict(self._parameters)
        for column, value in values.items():
            axis, name = self._box.axes[column], self.names[column]
            if isinstance(axis, Tolerance):
                parameters[name] = axis.around(value)
            elif axis.choices or axis.is_random:
                parameters[name] = axis.shown(value)
            else:
                is_whole = isinstance(axis.shown(value), int)
                kept: dict[str, Any] = {"at": value, "is_whole": is_whole, "unit": axis.unit}
                parameters[name] = Held(axis.low, axis.high, axis.log, **kept)
        # A constraint among the settings is kept already, and one with a random input remains.
        given = {self.names[column]: value for column, value in values.items()}
        constraints: list[dict[str, Any]] = []
        for each in self._constraints:
            rest = {name: x for name, x in each["terms"].items() if name not in given}
            known = sum(x * given[name] for name, x in each["terms"].items() if name in given)
            if any(isinstance(parameters[name], Axis) for name in rest):
                ends: dict[str, Any] = {
                    key: each[key] - known for key in ("min", "max") if key in each
                }
                constraints.append({"terms": rest, **ends})
        return Ranges(parameters, constraints, *self._pairs)

    @property
    def parameters(self) -> dict[str, Any]:
        """Each parameter as a dict from which it can be made again, or its fixed value."""
        return {
            name: p.options | {k: x for k, x in (("unit", p.unit), ("every", p.every)) if x}
            if isinstance(p, Axis)
            else p
            for name, p in self._parameters.items()
        }

    @property
    def correlations(self) -> list[Correlation]:
        if not self._pairs[0]:  # or the description of every earlier space would change
            raise AttributeError("this space has no correlations")
        return list(self._pairs[0])

    @property
    def rank_correlations(self) -> list[Correlation]:
        if not self._pairs[1]:
            raise AttributeError("this space has no rank correlations")
        return list(self._pairs[1])

    @property
    def constraints(self) -> list[dict[str, Any]]:
        return copy.deepcopy(self._constraints)

    @property
    def is_constrained(self) -> bool:
        return bool(self._constraints)

    @property
    def fixed(self) -> dict[str, Fixed]:
        return {name: p for name, p in self._parameters.items() if not isinstance(p, Axis)}

    @functools.cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(name for name, p in self._parameters.items() if isinstance(p, Axis))

    @property
    def point_size(self) -> int:
        return len(self._box.axes)

    @property
    def reach(self) -> alframe.Reach:
        return alframe.Reach.REGION

    @property
    def box_axes(self) -> tuple[Axis, ...]:
        return self._box.axes

    @functools.cached_property
    def inequalities(self) -> tuple[Array, Array]:
        cutting = Inequalities.of(Box(self._box.axes), self._parameters, self._constraints)
        return cutting.rows, cutting.limits

    def values(self, point: Array) -> dict[str, Any]:
        varied = dict(zip(self.names, map(float, point), strict=True))
        pairs = self._parameters.items()
        return {name: p.shown(varied[name]) if isinstance(p, Axis) else p for name, p in pairs}

    def contains(self, points: Array) -> Array:
        return self._box.contains(points)

    def can_ask(self, point: Array) -> bool:
        on_axes = all(axis.can_ask(x) for axis, x in zip(self._box.axes, point, strict=True))
        return on_axes and bool(self.contains(np.asarray(point)[None])[0])

    @in_random_order
    def sample(self, count: int, rng: np.random.Generator) -> Array:
        return self._box.sample(count, rng)

    def pdf(self, points: Array) -> Array:
        """A density along parameters without steps, and a probability along the others."""
        return self._box.pdf(points)

    @functools.cached_property
    def random_columns(self) -> tuple[int, ...]:
        return tuple(k for k, axis in enumerate(self._box.axes) if axis.is_random)

    @property
    def measure(self) -> str | None:
        is_stated = self.random_columns or any(self._pairs)
        return "the parameters' own distributions" if is_stated else None

    def from_scores(self, scores: Array, held: Mapping[int, Any] | None = None) -> Array:
        return (self._copula_of_units if held else self._copula).from_scores(scores, held or {})

    def to_scores(self, points: Array) -> Array:
        return self._copula.to_scores(points)

    def listed_points(self) -> tuple[Array, Array] | None:
        return self._box.listed

    def model_coordinates(self, points: Array) -> Array:
        """Positions, but a column for each choice: two are as far apart as the ends of a range."""
        if not self._box.unordered:
            return self._box.positions(points)
        columns = zip(self._box.axes, points.T, self._box.positions(points).T, strict=True)
        return np.column_stack(
            [
                math.sqrt(2) * (x[:, None] == np.arange(axis.count)) if axis.choices else z
                for axis, x, z in columns
            ]
        )

    def points_between(self, starts: Array, ends: Array, shares: Array) -> Array:
        first, last = self._box.positions(starts), self._box.positions(ends)
        unordered = [bool(axis.choices) for axis in self._box.axes]
        shares = np.where(unordered, shares[:, None] >= 0.5, shares[:, None])
        return self._box.nearest(first + shares * (last - first))

    def adopt_points(self, earlier: Mapping[str, Any], points: Array) -> tuple[Array, list[str]]:
        old = read_parameters(earlier["parameters"])
        points = changes.carried_over(old, self._parameters, points)
        lines = list(changes.changes(old, self._parameters))
        if read_constraints(earlier.get("constraints")) != self._constraints:
            lines.append("the constraints have changed")
        pairs = [read_correlations(earlier.get(key)) for key in self.file_options]
        if pairs != self._pairs:
            lines.append("the correlations have changed")
        return points, lines

    @property
    def why_no_planes(self) -> str | None:
        for name, axis in zip(self.names, self._box.axes, strict=True):
            if len(axis.choices) > 2:
                return f"the {axis.count} choices of {name!r} have no order"
            if axis.is_random or isinstance(axis, Tolerance):
                return f"{name!r} has a distribution, and planes are proven only on even ranges"
        return "planes are proven only on independent ranges" if any(self._pairs) else None

    @property
    def boundary_name(self) -> str:
        return "a plane" + " after logarithms" * any(axis.log for axis in self._box.axes)

    @property
    def is_affine(self) -> bool:
        return True

    @property
    def normal_size(self) -> int:
        return self.point_size + 1

    @functools.cached_property
    def _frame(self) -> Array:
        """Two rows: the middles and half widths that directions are measured in.

        They are the box's, but for a step such as 1/11. Its top value is reached only up to
        rounding, and saved normals leave that value out of the width.
        """
        return np.transpose([axis.framed_units for axis in self._box.axes])

    def _in_box(self, normals: Array) -> Array:
        """The same planes, in terms of the box's positions."""
        (middle, half), (frame_middle, frame_half) = self._box.units, self._frame
        slopes = normals[..., :-1]
        heights = normals[..., -1] + slopes @ ((middle - frame_middle) / frame_half)
        return np.concatenate([slopes * (half / frame_half), heights[..., None]], axis=-1)

    @functools.cached_property
    def rounding(self) -> float:
        # A relative error in a value is an absolute one in its logarithm.
        middle, half = self._frame
        offsets = (np.abs(middle) + [axis.log for axis in self._box.axes]) / half
        return shifted_rounding(self.point_size, offsets)

    def to_sphere(self, points: Array) -> Array:
        return unit(lifted(self._box.positions(points, self._frame)))

    def from_sphere(self, directions: Array) -> Array:
        (middle, half), (frame_middle, frame_half) = self._box.units, self._frame
        height = directions[:, -1:]
        framed = directions[:, :-1] / np.copysign(np.maximum(np.abs(height), EPS), height)
        return self._box.nearest(framed * (frame_half / half) + (frame_middle - middle) / half)

    def bound(self, certificate: alframe.Certificate) -> float:
        (normal,), radius = certificate.normals, certificate.radius + 2 * self.rounding
        if (stretch := np.abs(self._box.units[1] / self._frame[1] - 1)).any():
            # This is at least the condition number of `_in_box`, which bounds how angles grow.
            growth = (1 + stretch.max() + length(stretch)) ** 2
            normal = unit(self._in_box(normal))
            radius = 2 * math.atan(growth * math.tan(min(radius, math.pi) / 2))
        return plane_bound.bound(self._box, certificate, normal, radius)

    def offer(
        self, normal: Array, spread: Array, rng: np.random.Generator, taken: Collection[int]
    ) -> Array:
        spread = self._in_box(self._in_box(spread).T).T
        return plane_offer.offer(self._box, self._in_box(normal), spread, rng)

    def coefficients(self, normal: Array) -> dict[str, Any]:
        """Yes where coef_·x + intercept_ >= 0, with ln(x) for x where `log_` is true."""
        middle, half = self._frame
        coef = normal[:-1] / half
        terms = {"coef_": coef, "intercept_": float(normal[-1] - coef @ middle)}
        logs = np.array([axis.log for axis in self._box.axes])
        return terms | {"log_": logs} if logs.any() else terms

    def rule(self, normal: Array) -> str:
        if not crosses(in_box := self._in_box(normal)):
            return f"{'always' if in_box[-1] > 0 else 'never'}, within the limits"
        if self.point_size == 1:
            return _threshold(self.names[0], self._box.axes[0], in_box)
        terms = self.coefficients(normal)
        names = [
            f"[{name} = {axis.choices[1]}]" if axis.count == len(axis.choices) == 2 else name
            for name, axis in zip(self.names, self._box.axes, strict=True)
        ]
        names = [
            f"ln({n})" if axis.log else n for n, axis in zip(names, self._box.axes, strict=True)
        ]
        return linear_rule(terms["coef_"], terms["intercept_"], names)


def _threshold(name: str, axis: Axis, normal: Array) -> str:
    slope, edge = np.sign(normal[0]), axis.nearest(-normal[1:] / normal[0])
    if axis.count and axis.position(edge) * normal[0] + normal[1] < 0:
        edge = axis.value_at(axis.rank(edge) + slope)  # the first value that says yes
    if len(axis.choices) == 2:
        return f"{name} = {axis.shown(edge[0])}"
    return f"{name} {'>=' if slope > 0 else '<='} {edge[0]:.{15 if axis.count else 9}g}"


@alframe.hookimpl
def alframe_components() -> dict[str, type]:
    return {"ranges": Ranges}
