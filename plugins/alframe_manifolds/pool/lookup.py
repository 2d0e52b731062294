"""Finds points among a pool's rows."""

import attrs
import numpy as np

from alframe.geometry import Array, blocks


@attrs.frozen(eq=False)
class Lookup:
    rows: Array
    order: Array = attrs.field(init=False)

    @order.default
    def _sorted(self) -> Array:
        return np.argsort(_bytes(self.rows), kind="stable")

    def positions(self, points: Array) -> Array:
        """Of the first row that equals each point, or -1."""
        if not len(self.rows):
            return np.full(len(points), -1)
        with np.errstate(over="ignore"):
            wanted = _bytes(np.ascontiguousarray(points, dtype=self.rows.dtype) + 0.0)
        places = _bytes(self.rows).searchsorted(wanted, sorter=self.order)
        found = self.order[np.minimum(places, len(self.rows) - 1)]
        return np.where((self.rows[found] == points).all(axis=1), found, -1)

    def first_of_their_kind(self) -> Array:
        keys, first = _bytes(self.rows), np.ones(len(self.rows), dtype=bool)
        for block in blocks(len(self.rows) - 1, self.rows.shape[1]):
            earlier, later = self.order[:-1][block], self.order[1:][block]
            first[later] = keys[earlier] != keys[later]
        return first


def _bytes(rows: Array) -> Array:
    """Each row as one string of bytes, which NumPy can sort and search without a copy."""
    return rows.view(np.dtype((np.void, rows.shape[1] * rows.itemsize)))[:, 0]
