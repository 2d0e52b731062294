"""Sparse rows, which stay sparse."""

import itertools
from typing import Any, Self

import attrs
import numpy as np

from alframe import ArgumentError
from alframe.geometry import Array
from alframe.tables.table import Names, require_shape
from alframe_manifolds.pool.keyed import Keyed, keys_of

MAX_COLUMNS = 2**24


@attrs.frozen(eq=False)
class SparseRows(Keyed):
    matrix: Any
    names: Names | None
    width: int

    what = "sparse rows"

    @classmethod
    def of(cls, data: Any, names: Names | None) -> Self:
        require_shape(data.shape, MAX_COLUMNS)
        if names is not None and len(names) != data.shape[1]:
            raise ArgumentError(f"columns has {len(names)} names, but a row has {data.shape[1]}")
        return cls(_canonical(data.tocsr(copy=True)), names, data.shape[1])

    def like(self, data: Any) -> Self:
        try:
            rows = (
                data.reshape(-1, data.shape[-1]) if hasattr(data, "tocsr") else np.atleast_2d(data)
            )
            matrix = type(self.matrix)(rows, copy=True)
        except (TypeError, ValueError):
            raise ArgumentError("rows must be a sparse matrix or an array of numbers") from None
        if matrix.shape[1] != self.width:
            raise ArgumentError(f"a row has {self.width:,} numbers, not {matrix.shape[1]:,}")
        return attrs.evolve(self, matrix=_canonical(matrix))

    def keys(self) -> Array:
        terms, numbers = self.matrix.indices, self.matrix.data
        return keys_of(
            terms[start:stop].astype("<i8").tobytes() + numbers[start:stop].astype("<f8").tobytes()
            for start, stop in itertools.pairwise(self.matrix.indptr.tolist())
        )

    def encoded(self, positions: Array) -> Any:
        return self.matrix[positions].astype(float, copy=False)

    def given(self, positions: Array) -> Any:
        return self.matrix[positions]

    def row(self, position: int) -> Any:
        return self.matrix[[position]]

    def values(self, position: int) -> dict[str, Any]:
        row = self.row(position)
        names = [self.names[term] if self.names else f"x{term}" for term in row.indices]
        return dict(zip(names, row.data.tolist(), strict=True))


def _canonical(matrix: Any) -> Any:
    """Sorted, and without stored zeros, so that equal rows have equal keys."""
    if matrix.dtype.kind not in "biuf":
        raise ArgumentError(f"sparse rows must hold real numbers, not {matrix.dtype}")
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    if not (finite := np.isfinite(matrix.data)).all():
        entry = finite.argmin()
        row = matrix.indptr.searchsorted(entry, side="right") - 1
        raise ArgumentError(f"row {row}, column {matrix.indices[entry]} is NaN or infinite")
    return matrix
