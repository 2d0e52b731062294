"""Where the label changes along one parameter."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from alframe.analysis.findings import Findings
from alframe.analysis.line import Line, column_of, point_at
from alframe.classifier import class_names
from alframe.errors import ArgumentError
from alframe.geometry import Array
from alframe.interfaces import names_of
from alframe.interfaces.rule import UNDECIDED

OUTSIDE = -2
SURE = 0.975  # of its label, at either end of the likely range


class Edge(NamedTuple):
    """A crossing. Each of its values is one that the parameter can take.

    Examples
    --------
    >>> import alframe
    >>> space = alframe.manifold("ranges", parameters={"a": (0, 1)})
    >>> settings = {"version_space": "polytope", "error": 0.01, "seed": 0}
    >>> result = alframe.learn(space, lambda x: x[0] > 0.3, **settings)
    >>> (edge,) = result.edges("a")
    >>> edge.no <= 0.3 < edge.yes, edge.below, edge.above
    (True, False, True)
    """

    estimate: float
    """The last value that is predicted yes. With more than two classes, the first of `above`."""
    yes: float | None
    """The nearest value that is proven yes, if there is one before the next crossing."""
    no: float | None
    """Likewise, the nearest value that is proven no."""
    below: Any
    """The label that is predicted just below the crossing."""
    above: Any
    """The label that is predicted just above it."""
    likely: tuple[float, float]
    """The model's own 95% range for the crossing. It is no bound."""


class Edges(list[Edge]):
    """The crossings along a line, with how far the doubt reaches that there are no others.

    Examples
    --------
    >>> import alframe
    >>> space = alframe.manifold("ranges", parameters={"a": (0, 1)})
    >>> edges = alframe.learn(space, lambda x: 0.52 < x[0] < 0.53, max_labels=6, seed=0).edges("a")
    >>> len(edges), edges.doubted
    (0, (0.0, 1.0))
    """

    doubted: tuple[float, float] | None = None
    """The least and the greatest value at which the model is under 97.5% sure of its label."""
    unexplored: tuple[float, float] | None = None
    """The widest unproven stretch that no run comes near. Another label could hide there."""

    @property
    def caveat(self) -> str:
        """Both in words."""
        doubt = "The model is sure of that"
        if self.doubted:
            doubt = "The model is in doubt from {:.4g} to {:.4g}".format(*self.doubted)
        if not self.unexplored:
            return f"{doubt}."
        gap = "no run lies near the stretch from {:.4g} to {:.4g}".format(*self.unexplored)
        return (
            f"{doubt}, {'and' if self.doubted else 'but'} {gap}, so another label could hide there."
        )

    def __repr__(self) -> str:
        return super().__repr__() if self else f"No edge was found. {self.caveat}"


def stretches(findings: Findings, name: str, at: Any) -> tuple[Line, list[tuple[int, Array]]]:
    """The line cut where its predicted label changes: each piece's label and rising values."""
    manifold, axes = findings.manifold, findings.axes("edges")
    column = column_of(manifold, name)
    if axes[column].choices:
        raise ArgumentError(f"the choices of {name!r} have no order; give it a value in at")
    line = Line(point_at(manifold, at, [name]), column, axes[column], findings.is_derived)
    if at is not None and name in at:
        raise ArgumentError(f"{name!r} is the parameter that varies, so at must leave it out")

    def labels(points: Array) -> Array:
        return np.where(manifold.contains(points), findings.predicted(points), OUTSIDE)

    tested = line.axis.snapped(line.values_among(findings.tested))  # examples may lie between
    values = np.union1d(line.scan(), tested)
    pieces = list(_pieces(line, labels, values))
    if all(label == OUTSIDE for label, _ in pieces):
        raise ArgumentError(f"at these values, the constraints allow no value of {name!r}")
    return line, pieces


def _pieces(
    line: Line, labels: Callable[[Array], Array], values: Array
) -> Iterator[tuple[int, Array]]:
    found = labels(line.points(values)).tolist()
    label, piece = found[0], [values[0]]
    for value, own in zip(values[1:], found[1:], strict=True):
        while own != label:  # a thin piece of a third kind may lie between two values
            last, first = line.narrowed(labels, label, piece[-1], value)
            after = own if first == value else int(labels(line.points(np.array([first])))[0])
            if after != label:  # it may not be, since a row alone is rounded otherwise
                yield label, np.unique([*piece, last])
                label, piece = after, []
            piece.append(first)
        piece.append(value)
    yield label, np.unique(piece)


def find_edges(findings: Findings, name: str, at: Any) -> Edges:
    line, pieces = stretches(findings, name, at)
    names, found = class_names(findings.classes).tolist(), Edges()

    def shown(value: float | None) -> Any:
        if value is None:
            return None
        values = findings.manifold.values(line.points(np.array([value]))[0])
        return values[names_of(findings.manifold)[line.column]]

    for (below, lower), (above, upper) in itertools.pairwise(pieces):
        if OUTSIDE in (below, above):
            continue
        sides = {below: lower[::-1], above: upper}  # each from the crossing outward
        inside, yes, no = upper, None, None
        if len(names) == 2:
            inside = sides[1]
            yes, no = (_nearest_proven(findings, line, label, sides[label]) for label in (1, 0))
        estimate = line.cleared(inside[0], inside[-1] if yes is None else yes)
        low, high = (_nearest_likely(findings, line, *side) for side in sides.items())
        likely = shown(min(low, estimate)), shown(max(high, estimate))
        found.append(
            Edge(shown(estimate), shown(yes), shown(no), names[below], names[above], likely)
        )
    values = np.concatenate([values for label, values in pieces if label != OUTSIDE])
    if len(values := values[findings.proven(line.points(values)) == UNDECIDED]):
        found.doubted = _doubted(findings, line, values)
        found.unexplored = _unexplored(findings, line, values)
    return found


def _doubted(findings: Findings, line: Line, values: Array) -> tuple[float, float] | None:
    if findings.rule.has_probabilities:
        chances = findings.rule.probabilities(findings.manifold, line.points(values))
        values = values[chances.max(axis=1) < SURE]
    return (float(values[0]), float(values[-1])) if len(values) else None


def _unexplored(findings: Findings, line: Line, values: Array) -> tuple[float, float] | None:
    """The part of the line in the largest ball around one of its values that holds no answer."""
    from scipy.spatial.distance import cdist

    if not len(findings.tested):  # under scatter no answer settles its point
        return None
    rows = findings.manifold.model_coordinates(line.points(values))
    radii = cdist(rows, findings.manifold.model_coordinates(findings.tested)).min(axis=1)
    inside = values[np.linalg.norm(rows - rows[radii.argmax()], axis=1) < radii.max()]
    return (float(inside[0]), float(inside[-1])) if len(inside) else None


def _nearest_likely(findings: Findings, line: Line, label: int, values: Array) -> float:
    """The first of these values at which the label is all but sure, or else the last."""
    rule = findings.rule

    def is_sure(points: Array) -> Array:
        sure = findings.proven(points) == label
        if rule.has_probabilities:
            sure |= rule.probabilities(findings.manifold, points)[:, label] >= SURE
        return np.asarray(sure)

    if not len(rows := np.flatnonzero(is_sure(line.points(values)))):
        return float(values[-1])
    return float(line.narrowed(is_sure, True, values[rows[0]], values[max(rows[0] - 1, 0)])[0])


def _nearest_proven(findings: Findings, line: Line, label: int, values: Array) -> float | None:
    for row in np.flatnonzero(findings.proven(line.points(values)) == label).tolist():
        nearest = line.narrowed(findings.proven, label, values[row], values[max(row - 1, 0)])[0]
        for value in (nearest, values[row]):
            # Alone, as a user will try it: a row may be rounded otherwise within a block.
            if findings.proven(line.points(np.array([value])))[0] == label:
                return float(value)
    return None
