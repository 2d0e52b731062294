"""The coordinates in which a pool's planes are learned."""

import math
from collections.abc import Iterator

import attrs
import numpy as np

from alframe.geometry import EPS, Array, blocks
from alframe_manifolds.columns import shifted_rounding

JITTER = 8 * EPS  # a column that varies by less, such as a sum of shares, is constant
MAX_RELATED = 256  # columns; wider tables are not searched for columns that others determine
RELATION_SLACK = 16  # how many roundings a row may miss such a relation by


def parts(rows: Array) -> Iterator[Array]:
    """A few rows at a time, so that no float64 copy of the table is made."""
    return (rows[block] for block in blocks(*rows.shape))


def measure(rows: Array, bias: bool, center: Array | None) -> tuple[Array, Array]:
    """A center and a scale for each column. The scale is 0 where all rows are at the center."""
    size = rows.shape[1]
    low, high = rows.min(axis=0).astype(float), rows.max(axis=0).astype(float)
    peak = np.maximum(-low, high)
    peak[peak == 0] = 1  # sums are taken in units of the peak, where they cannot overflow
    constant = np.zeros(size, dtype=bool)
    if center is None:
        center = np.zeros(size)
        if bias:
            constant = high / peak - low / peak <= JITTER
            mean = sum((block / peak).sum(axis=0) for block in parts(rows)) / len(rows)
            center = np.where(constant, low, mean * peak)
    squares = sum(((b / peak - center / peak) ** 2).sum(axis=0) for b in parts(rows))
    scale = np.where(constant, 0, peak * np.sqrt(squares / len(rows)))
    if bias:
        # A typical z then has length 2. Beside a much longer one the final 1 would count for
        # nothing, and the far-off plane of a rare class would seem impossible.
        scale *= math.sqrt(np.count_nonzero(scale)) / 2
    return center, scale


@attrs.frozen(eq=False)
class Units:
    """z = (x - center) / scale in the `kept` columns, followed by a 1 with `bias`.

    A column is left out when it is constant or the others determine it. Otherwise some plane
    would pass through every row, no answer could rule that plane out, and nothing could be proven.
    """

    center: Array
    scale: Array
    bias: bool
    kept: Array
    constant: Array
    related: Array = attrs.field(factory=lambda: np.arange(0))
    relation: Array | None = None  # from the lifted point to the related columns' z

    def lift(self, points: Array) -> Array:
        lifted = np.ones((len(points), len(self.kept) + self.bias))
        lifted[:, : len(self.kept)] = self._z(points, self.kept)
        return lifted

    def tamed(self, points: Array) -> Array:
        """About a standard deviation to a unit in each column, with outliers drawn in."""
        stretch = math.sqrt(len(self.kept)) / 2 if self.bias else 1.0  # undoes that in `measure`
        return np.arcsinh(stretch * self._z(points, self.kept))

    def _z(self, points: Array, columns: Array) -> Array:
        if len(columns) == len(self.scale):
            return np.asarray((points - self.center) / self.scale)
        return np.asarray((points[:, columns] - self.center[columns]) / self.scale[columns])

    @property
    def _arithmetic(self) -> float:
        varying = self.scale > 0
        return shifted_rounding(len(self.scale), self.center[varying] / self.scale[varying])

    @property
    def rounding(self) -> float:
        if self.relation is None:
            return self._arithmetic
        return self._arithmetic * (1 + RELATION_SLACK * math.sqrt(len(self.related)))

    def covers(self, points: Array) -> Array:
        """A mask of the points whose left-out columns are as in the table."""
        values = points[:, self.constant]
        covered = np.isclose(values, self.center[self.constant], 2 * JITTER, 0).all(axis=1)
        if self.relation is not None:
            lifted = self.lift(points)
            misses = np.abs(self._z(points, self.related) - lifted @ self.relation).max(axis=1)
            covered &= misses <= RELATION_SLACK * self._arithmetic * np.linalg.norm(lifted, axis=1)
        return np.asarray(covered)

    def without_related(self, rows: Array) -> "Units":
        """Leave out each column that the earlier ones determine, such as the last of a one-hot."""
        size = len(self.kept)
        if size > MAX_RELATED or len(rows) <= 2 * size:  # few rows are related by accident
            return self
        factor = np.empty((0, size + self.bias))  # its columns are related as the table's are
        for block in parts(rows):
            factor = np.asarray(np.linalg.qr(np.vstack([factor, self.lift(block)]), mode="r"))
            if np.linalg.matrix_rank(factor, rtol=1e-9) == factor.shape[1]:
                return self
        free = [size] if self.bias else []
        for column in range(size):
            if np.linalg.matrix_rank(factor[:, [*free, column]], rtol=1e-9) > len(free):
                free.append(column)
        free, others = sorted(free), np.setdiff1d(range(size), free)
        if len(free) < 2 or not others.size:
            return self
        reduced = attrs.evolve(
            self,
            kept=np.delete(self.kept, others),
            related=self.kept[others],
            relation=np.linalg.lstsq(factor[:, free], factor[:, others])[0],
        )
        exact = all(reduced.covers(block).all() for block in parts(rows))
        return reduced if exact else self
