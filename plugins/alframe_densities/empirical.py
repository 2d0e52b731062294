"""The user's own rows."""

from collections.abc import Iterator
from typing import Any, ClassVar

import attrs
import numpy as np

import alframe
from alframe.geometry import Array
from alframe.sampling import in_random_order
from alframe.tables import named_columns

ALFRAME_API = 1

NUMBERS_PER_CUT = 20_000  # about what a cut costs, in numbers of the table read
MAX_STRIDE = 32


def _frozen(rows: Any) -> Array | dict[str, Array]:
    """A read-only copy: an array, or the columns of a table by name."""
    rows = list(rows) if isinstance(rows, Iterator) else rows
    if (table := named_columns(rows)) is None:
        return _copy(rows)
    columns = {name: _copy(column) for name, column in table.items()}
    if [len(shape) for shape in {column.shape for column in columns.values()}] != [1]:
        raise alframe.ArgumentError("rows must have columns of one length")
    return columns


def _copy(values: Any) -> Array:
    try:
        array = np.array(values)
        if array.dtype.kind == "U" and isinstance(values, list | tuple):
            array = np.array(values, dtype=object)  # numbers among names stay numbers
    except ValueError as error:
        raise alframe.ArgumentError(f"rows must be a table of numbers: {error}") from None
    if not (array.ndim and array.size):
        raise alframe.ArgumentError(f"rows must be a table with at least one row, not {values!r}")
    array.flags.writeable = False
    return array


@attrs.frozen(eq=False)
class Empirical(alframe.PlaneBound):
    """Your own rows, each equally likely.

    A proof's bound is the share of the rows whose label is not proven, so ``error=0`` proves them
    all. The rows decide when to stop, but the questions may lie anywhere. To ask only the rows
    themselves, use a ``"pool"``. The bound of a large table is read less often, but at least every
    32 answers.

    Parameters
    ----------
    rows : list, array or table
        Where the space has names, columns are matched by name. A learner refuses rows that lie
        outside the space. In a study file it is the name of a file.

    Examples
    --------
    >>> import alframe
    >>> space = alframe.manifold("ranges", parameters={"a": (0, 1)})
    >>> rows = [[0.1], [0.25], [0.4], [0.9]]
    >>> density = alframe.density("empirical", rows=rows)
    >>> settings = {"version_space": "polytope", "density": density, "error": 0, "seed": 0}
    >>> alframe.learn(space, lambda x: x[0] > 0.3, **settings).verdicts(rows).tolist()
    ['no', 'no', 'yes', 'yes']
    """

    file_options: ClassVar[dict[str, str]] = {"rows": "points"}

    rows: Any = attrs.field(converter=_frozen, repr=False)
    _last_read: list[tuple[alframe.Manifold, Array]] = attrs.field(
        init=False, factory=list, repr=False
    )

    def _points(self, manifold: alframe.Manifold) -> Array:
        """Read once: a check draws a few rows at a time from a table of any size."""
        for reader, points in self._last_read:
            if reader is manifold:
                return points
        points = manifold.points(self.rows)
        self._last_read[:] = [(manifold, points)]
        return points

    def refusal(self, manifold: alframe.Manifold) -> str | None:
        try:
            points = self._points(manifold)
        except alframe.ArgumentError as error:
            return str(error)
        outside = np.flatnonzero(~manifold.contains(points))
        if not outside.size:
            return None
        return (
            f"{outside.size:,} of its {len(points):,} rows lie outside the manifold, where nothing "
            f"can be proven; the first is row {outside[0]}. Drop them or widen the limits"
        )

    @in_random_order
    def sample(self, manifold: alframe.Manifold, count: int, rng: np.random.Generator) -> Array:
        points = self._points(manifold)
        return np.asarray(points[rng.integers(len(points), size=count)], dtype=float)

    def listed_points(self, manifold: alframe.Manifold) -> tuple[Array, Array]:
        rows = np.asarray(self._points(manifold), dtype=float) + 0.0  # turns -0.0 into 0.0
        points, counts = np.unique(rows, axis=0, return_counts=True)
        return points, counts / counts.sum()

    def bound(self, certificate: alframe.Certificate) -> float:
        return float(np.mean(~certificate.certain(self._points(certificate.manifold))))

    @property
    def stride(self) -> int:
        columns = self.rows.values() if isinstance(self.rows, dict) else [self.rows]
        return min(1 + int(sum(column.size for column in columns)) // NUMBERS_PER_CUT, MAX_STRIDE)


@alframe.hookimpl
def alframe_components() -> dict[str, type]:
    return {"empirical": Empirical}
