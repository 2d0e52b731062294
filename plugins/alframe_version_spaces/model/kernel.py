"""The built-in classifier: kernel ridge regression on each class's indicator.

It has a closed form in the labelled rows, so a fit takes about a millisecond however wide they
are, and what it would say about each label without that label costs one more inverse.
"""

import functools
import math
from typing import Any, NamedTuple

import attrs
import numpy as np
from attrs.validators import and_, gt, lt, min_len

import alframe
from alframe.geometry import Array, blocks
from alframe.options import numeric, structure, whole
from alframe_version_spaces.model.scoring import Sample, ScoringRule, sharpness, softmax

OFFSET = 0.2  # the prior variance of a class's overall level
SCALE = 5.0  # about what turns a regression's scores into log-probabilities
MOST_AT_ONCE = 1000  # labels; more are dealt out to several fits, which are averaged
POSITIVE: Any = and_(gt(0), lt(math.inf))


class Shape(NamedTuple):
    decay: float = 1.0  # of the kernel, over the mean squared distance between points
    ridge: float = 0.1


DECAYS = (0.25, 0.5, 1, 2, 4, 8)
RIDGES = (0.003, 0.03, 0.1, 0.3, 1)


def squares(rows: Any) -> Array:
    if isinstance(rows, np.ndarray):
        return np.asarray(np.einsum("ij,ij->i", rows, rows))
    return np.asarray(rows.multiply(rows).sum(axis=1)).ravel()


def squared_distances(rows: Any, others: Any) -> Array:
    """Both may be sparse."""
    products = rows @ others.T
    distances: Array = products if isinstance(products, np.ndarray) else products.toarray()
    distances *= -2
    distances += squares(rows)[:, None]
    distances += squares(others)
    return np.asarray(np.maximum(distances, 0, out=distances))


def _targets(labels: Array, seen: Array) -> Array:
    return np.asarray((labels[:, None] == seen) - 1 / len(seen))


def likeliest_shape(rows: Any, labels: Array, spread: float) -> Shape:
    """By the evidence of a Gaussian process with this kernel, under a prior about the default."""
    seen, usual = np.unique(labels), Shape()
    if len(seen) < 2:
        return usual
    distances, targets, costs = squared_distances(rows, rows) / spread, _targets(labels, seen), {}
    for decay in DECAYS:
        values, vectors = np.linalg.eigh(np.exp(-decay * distances) + OFFSET)
        along = ((vectors.T @ targets) ** 2).sum(axis=1)
        for ridge in RIDGES:
            costs[Shape(decay, ridge)] = (
                len(labels) * math.log((along / (values + ridge)).sum())
                + np.log(values + ridge).sum()
                + math.log(decay / usual.decay) ** 2
                + math.log(ridge / usual.ridge) ** 2 / 4
            )
    return min(costs, key=costs.__getitem__)


@attrs.frozen(eq=False, slots=False)
class KernelRule(ScoringRule):
    centers: Any
    weights: Array
    levels: Array
    decay: float = 1.0
    sharpness: float = 1.0
    note: str = ""

    def table(self, sample: Sample) -> Array:
        if not len(self.weights):
            return np.tile(self.levels, (len(sample.points), 1))
        rows, parts = sample.coordinates, blocks(len(sample.points), len(self.weights))
        return np.vstack([self._table(rows[block]) for block in parts])

    def _table(self, rows: Any) -> Array:
        kernel = squared_distances(rows, self.centers)
        kernel *= -self.decay
        return np.asarray(np.exp(kernel, out=kernel) @ self.weights + self.levels)

    def probabilities(self, manifold: alframe.Manifold, points: Array) -> Array:
        table = self._in_blocks(self.table, manifold, points)
        return self._widened(softmax(self.sharpness * table), 0.0)

    def text(self, manifold: alframe.Manifold) -> str:
        if not len(self.weights):
            return "no model yet, since fewer than two classes have been seen"
        return f"a kernel model of {len(self.weights):,} labels says so{self.note}"

    def data(self) -> Any:
        if not isinstance(self.centers, np.ndarray):
            raise alframe.ArgumentError(
                "a classifier of sparse rows or text cannot be saved as JSON. Keep the journal and "
                "the table, from which it is fitted again, or store it with joblib.dump"
            )
        return attrs.asdict(self, filter=lambda field, _: field.name != "note")

    @staticmethod
    def load(manifold: alframe.Manifold, data: Any) -> "KernelRule":
        width = manifold.model_coordinates(manifold.sample(1, np.random.default_rng(0))).shape[1]
        return structure("the model's rule", data, SavedRule, lambda saved: saved.rule(width))


@attrs.frozen
class SavedRule:
    n_classes: Any = attrs.field(validator=whole(2, 100_000))  # as an int, 2.5 would be read as 2
    seen: list[float] = attrs.field(validator=min_len(2))
    centers: list[list[float]]
    weights: list[list[float]]
    levels: list[float]
    decay: float = attrs.field(validator=POSITIVE)
    sharpness: float = attrs.field(validator=POSITIVE)

    def rule(self, width: int) -> KernelRule:
        seen, count = np.intersect1d(self.seen, range(self.n_classes)), len(self.weights)
        if not (
            seen.tolist() == self.seen
            and len(self.centers) == count
            and all(len(center) == width for center in self.centers)
            and all(len(row) == len(seen) for row in (self.levels, *self.weights))
        ):
            raise ValueError("its parts do not fit together")
        centers = numeric("centers", self.centers).reshape(count, width)
        weights = numeric("weights", self.weights).reshape(count, len(seen))
        rest = numeric("levels", self.levels), self.decay, self.sharpness
        return KernelRule(self.n_classes, seen.astype(int), centers, weights, *rest)


def by_counts(labels: Array, n_classes: int) -> KernelRule:
    """The rule until two classes have been seen."""
    levels = np.log(np.bincount(labels, minlength=n_classes) + 1 / n_classes)
    nothing = np.empty((0, n_classes))
    return KernelRule(n_classes, np.arange(n_classes), nothing, nothing, levels)


class KernelFit:
    def __init__(self, rows: Any, labels: Array, n_classes: int, shape: Shape, spread: float):
        from scipy.linalg import cho_factor, cho_solve

        self.labels, seen, decay = labels, np.unique(labels), shape.decay / spread
        self._targets = _targets(labels, seen)
        self._solved = np.empty_like(self._targets)
        count = math.ceil(len(labels) / MOST_AT_ONCE)
        self._parts = [np.argsort(labels, kind="stable")[part::count] for part in range(count)]
        self._factors = []
        for part in self._parts:
            kernel = np.exp(-decay * squared_distances(rows[part], rows[part])) + OFFSET
            self._factors.append(cho_factor(kernel + shape.ridge * np.eye(len(part))))
            self._solved[part] = cho_solve(self._factors[-1], self._targets[part])
        weights = self._solved * (SCALE / count)
        self.rule = KernelRule(n_classes, seen, rows, weights, OFFSET * weights.sum(axis=0), decay)

    @functools.cached_property
    def held_out(self) -> Array:
        """Each label's scores from the other labels of its part."""
        from scipy.linalg import cho_solve

        precisions = np.empty(len(self.labels))
        for part, factor in zip(self._parts, self._factors, strict=True):
            precisions[part] = cho_solve(factor, np.eye(len(part))).diagonal()
        return np.asarray(SCALE * (self._targets - self._solved / precisions[:, None]))

    @functools.cached_property
    def sharpness(self) -> float:
        return sharpness(self.held_out, self.rule.seen.searchsorted(self.labels))
