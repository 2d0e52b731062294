"""The distinct ways to fail: by limit, and within a limit by separate region.

Two failing points are linked if all between them fails. Groups that the links join are one mode,
unless each holds a peak of the density with a deep valley between them.
"""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np

from alframe.analysis.failure import tells_limits_apart
from alframe.analysis.findings import Findings
from alframe.analysis.sampler import Margin, Sampler, WeightedPoints
from alframe.geometry import Array, by_blocks
from alframe.interfaces import Density, Manifold, NormalScores, random_columns
from alframe.wording import probability, shortened, values_text

MOST_PARAMETERS = 200
NODES, NEIGHBOURS, STRANGERS = 400, 8, 5
VALLEY = 1.5  # the fall in the log density that parts two modes
FEWEST = 4  # nodes, without which a group may be a gap in the sample
RAREST = 1e-4  # of the likeliest mode's probability
PROBES = np.linspace(0, 1, 7)[1:-1]


@attrs.frozen(eq=False, kw_only=True)
class FailureMode:
    """One way to fail, as the model predicts it. `Result.failure_modes` lists them.

    Examples
    --------
    >>> import alframe
    >>> space = alframe.manifold("ranges", parameters={"a": (0, 1)})
    >>> spec = {"gain": {"max": 8}}
    >>> result = alframe.learn(space, lambda x: {"gain": 10 * x[0]}, spec=spec, max_labels=12)
    >>> (mode,) = result.failure_modes
    >>> mode.limit, round(mode.probability, 1), round(mode.values["a"], 1)
    ('gain <= 8', 0.2, 0.8)
    """

    limit: str | None
    """The limit that is broken. None without a spec, or if the method learns only from labels."""
    probability: float
    """Its mass under the density. A point that breaks two limits counts for both.

    Where answers scatter, it is the share of all runs that fail in this way.
    """
    values: dict[str, Any]
    """Its most likely setting. Along even ranges that is the one nearest to their middle."""
    point: Array = attrs.field(repr=False)
    """The same setting as an array."""

    def __str__(self) -> str:
        cause = f"breaks {self.limit}" if self.limit else "fails"
        setting = shortened(values_text(self.values, digits=4), 400)
        return f"{probability(self.probability):<7} {cause}, most likely at {setting}"

    def data(self) -> dict[str, Any]:
        """The mode as plain data, for JSON."""
        return {"limit": self.limit, "probability": self.probability, "values": self.values}


def find_modes(findings: Findings) -> list[FailureMode]:
    manifold, density, rule = findings.manifold, findings.density, findings.rule
    findings.passing_axes("failure modes", MOST_PARAMETERS)

    def margins(column: int | None, points: Array) -> Array:
        if column is None:
            return by_blocks(functools.partial(rule.scores, manifold), points)
        return by_blocks(lambda block: rule.margin(manifold, block, column), points)

    def rates(column: int | None, points: Array) -> Array:
        if column is None:
            return by_blocks(lambda x: np.asarray(rule.fail_rates(manifold, x)), points)
        return by_blocks(lambda x: np.asarray(rule.limit_rates(manifold, x))[:, column], points)

    limits: dict[int | None, str | None] = {None: None}
    if findings.spec and tells_limits_apart(rule, manifold):
        limits = dict(enumerate(map(str, findings.spec)))
    failed, modes = findings.failed, []
    for column, limit in limits.items():
        margin: Margin = functools.partial(margins, column)
        runs = None
        if rule.chance:
            runs = Sampler(manifold, density).rated(own := functools.partial(rates, column))
            margin = _often(own, runs, 1 - rule.chance)
        hints = failed[margin(failed) < 0] if len(failed) else None
        event = Sampler(manifold, density, hints=hints).event(margin, findings.is_costly)
        weighed = runs or event
        for mass, point in _regions(manifold, density, margin, event, weighed):
            values = manifold.values(point)
            modes.append(FailureMode(limit=limit, probability=mass, values=values, point=point))
    modes.sort(key=lambda mode: -mode.probability)
    return [mode for mode in modes if mode.probability > RAREST * modes[0].probability]


def _often(rates: Margin, runs: WeightedPoints, allowed: float) -> Margin:
    """Negative where runs fail more often than is allowed, or than most failing runs do."""
    level = allowed
    if runs.probability:
        typical = np.quantile(rates(runs.points), 0.25, weights=runs.weights, method="inverted_cdf")
        level = min(level, 0.999 * float(typical))
    return lambda points: np.log(level / (rates(points) + 1e-300))


def _rng() -> np.random.Generator:
    return np.random.default_rng(0)


def _regions(
    manifold: Manifold,
    density: Density,
    margin: Margin,
    event: WeightedPoints,
    weighed: WeightedPoints,
) -> Iterator[tuple[float, Array]]:
    """For each region of `event`, the `weighed` mass nearest to it, and its likeliest point."""
    from scipy.spatial.distance import cdist

    if not (event.probability and weighed.probability):
        if weighed.probability:
            yield weighed.probability, weighed.points[margin(weighed.points).argmin()]
        return

    # The root gives a small mode enough nodes.
    keys = _rng().exponential(size=len(event.weights)) / np.sqrt(event.weights + 1e-300)
    nodes, heights = event.points[np.argsort(keys)[:NODES]], np.zeros(min(NODES, len(keys)))
    has_scores = density.is_own_measure and isinstance(manifold, NormalScores)
    if has_scores:
        assert isinstance(manifold, NormalScores)
        heights = -(manifold.to_scores(nodes)[:, list(random_columns(manifold))] ** 2).sum(1) / 2
    order = np.argsort(-heights, kind="stable")
    nodes, heights = nodes[order], heights[order]
    places = manifold.model_coordinates(nodes)
    groups = _joined(manifold, margin, nodes, heights, cdist(places, places))
    sizes = np.bincount(groups)[groups]
    # Where all failing points are listed, even a single one is no gap in the sample.
    kept = sizes >= min(FEWEST if len(keys) > NODES else 1, sizes.max())

    def groups_of(points: Array) -> Array:
        rows = manifold.model_coordinates(points)
        nearest = [
            cdist(x, places[kept]).argmin(1) for x in np.array_split(rows, 1 + len(rows) // 2048)
        ]
        return np.asarray(groups[kept][np.concatenate(nearest)])

    members = groups_of(event.points)
    counted = members if weighed is event else groups_of(weighed.points)
    for group in np.unique(members):
        points, weights = event.points[members == group], event.weights[members == group]
        if has_scores:
            assert isinstance(manifold, NormalScores)
            point = points[(manifold.to_scores(points) ** 2).sum(axis=1).argmin()]
            nearer = _design_point(manifold, margin, point)
            is_linked = len(
                _linked(manifold, margin, np.array([point, nearer]), np.array([[1, 0]]))
            )
            point = nearer if is_linked or groups_of(nearer[None])[0] == group else point
        else:  # of a user's rows or density, the most typical
            rows = manifold.model_coordinates(points)
            point = points[cdist(rows, [np.average(rows, 0, weights + 1e-300)]).argmin()]
        yield min(float(weighed.weights[counted == group].sum()), 1.0), point


def _joined(
    manifold: Manifold, margin: Margin, nodes: Array, heights: Array, distances: Array
) -> Array:
    """Each node's group. A link is tested only while its ends are in different ones."""
    count = len(nodes)
    nearest_earlier = np.where(np.tri(count, k=-1) > 0, distances, np.inf).argmin(axis=1)
    near = np.argsort(distances, axis=1)[:, 1 : NEIGHBOURS + 1]
    # Among many parameters all nodes are about as far apart, and any earlier one may be the link.
    earlier = (_rng().random((count, STRANGERS)) ** 2 * np.arange(count)[:, None]).astype(int)
    groups, links = np.arange(count), np.zeros((0, 2), dtype=int)
    for others in (nearest_earlier[:, None], near, earlier):
        pairs = np.column_stack([np.repeat(np.arange(count), others.shape[1]), others.ravel()])
        pairs = np.unique(np.sort(pairs, axis=1)[:, ::-1], axis=0)
        pairs = pairs[groups[pairs[:, 0]] != groups[pairs[:, 1]]]
        links = np.unique(np.vstack([links, _linked(manifold, margin, nodes, pairs)]), axis=0)
        groups = _groups(heights, links)
    return groups


def _linked(manifold: Manifold, margin: Margin, nodes: Array, pairs: Array) -> Array:
    """Those pairs of nodes between which all fails."""
    starts, length = np.zeros(len(pairs)), 1.0
    for _ in range(4):  # closer and closer around the best point, which finds a thin passing band
        if not len(pairs):
            break
        shares = starts[:, None] + length * PROBES
        first, last = nodes[np.repeat(pairs, len(PROBES), axis=0).T]
        margins = margin(manifold.points_between(first, last, shares.ravel())).reshape(shares.shape)
        length *= 2 * PROBES[0]
        starts = shares[np.arange(len(pairs)), margins.argmax(axis=1)] - length / 2
        pairs, starts = (each[(margins < 0).all(axis=1)] for each in (pairs, starts))
    return pairs


def _groups(heights: Array, links: Array) -> Array:
    """For nodes from the highest down, each one's peak. Links come sorted, later end first."""
    peaks = np.arange(len(heights))
    for node, other in links.tolist():
        higher, lower = sorted((peaks[node], peaks[other]))
        if heights[lower] - heights[node] < VALLEY:
            peaks[peaks == lower] = higher
    return peaks


def _design_point(manifold: NormalScores, margin: Margin, start: Array) -> Array:
    """The failing point nearest to the median in scores, from a start. Steps and choices stay."""
    from scipy.optimize import minimize

    axes, scores = manifold.box_axes or (), manifold.to_scores(start[None])[0]
    held = {column: float(start[column]) for column, axis in enumerate(axes) if axis.count}
    if not (free := [column for column in range(len(axes)) if column not in held]):
        return start

    def points(rows: Array) -> Array:
        whole = np.zeros((len(rows), len(axes)))
        whole[:, free] = rows
        return manifold.from_scores(whole, held)

    def slopes(row: Array) -> Array:
        margins = margin(points(row + 1e-4 * np.eye(len(row) + 1, len(row), -1)))
        return np.asarray((margins[1:] - margins[0]) / 1e-4)

    scale = -float(np.linalg.norm(slopes(scores[free]))) or -1.0
    found = minimize(  # type: ignore[call-overload]
        lambda row: (row @ row / 2, row),
        scores[free],
        jac=True,
        method="SLSQP",
        constraints={
            "type": "ineq",
            "fun": lambda row: margin(points(row[None])) / scale,
            "jac": lambda row: slopes(row)[None] / scale,
        },
        options={"maxiter": 30, "ftol": 1e-5},
    ).x
    # It ends on the boundary, so go back toward the start until the point fails.
    back = np.array([0, 0.002, 0.02, 0.2, 0.5])[:, None]
    rows = np.nan_to_num(found + back * (scores[free] - found))
    tried = points(rows := np.vstack([rows[:1], 1.001 * rows[:1], rows[1:]]))
    is_better = (rows**2).sum(axis=1) < scores[free] @ scores[free]
    return np.asarray(
        next(iter(tried[is_better & (margin(tried) < 0) & manifold.contains(tried)]), start)
    )
