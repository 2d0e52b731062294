"""Carries a journal's points over to a pool whose rows have changed."""

import hashlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from alframe import ArgumentError
from alframe.geometry import Array
from alframe.tables.table import Names, numbered
from alframe_manifolds.pool.lookup import Lookup
from alframe_manifolds.pool.mixed import keys_of_columns


def adopt(
    earlier: Mapping[str, Any], points: Array, lookup: Lookup, names: Names, is_keyed: bool
) -> tuple[Array, list[str]]:
    was_keyed = earlier.get("categories") is not None
    stored = earlier["rows"]  # a large table is stored as a hash
    rows = np.array(stored, dtype=float) if isinstance(stored, list) else None
    width = points.shape[1] if rows is None else rows.shape[1]
    old_names = tuple(earlier.get("columns") or numbered(len(names) if was_keyed else width))
    _require_same_columns(old_names, names)

    if was_keyed == is_keyed and old_names == names and _are_same(stored, rows, lookup.rows):
        return points, []
    order = np.argsort(old_names)[np.argsort(np.argsort(names))]
    # One gap, added or filled, turns rows of numbers into keys or back.
    keys = Lookup(_keys(lookup.rows, names)) if was_keyed and not is_keyed else lookup

    def positions(old: Array) -> Array:
        if was_keyed:
            return keys.positions(old)
        if is_keyed:
            return lookup.positions(_keys(old, old_names))
        return lookup.positions(old[:, order])

    found = positions(points) if len(points) else np.arange(0)
    adopted = np.where(found[:, None] < 0, np.nan, lookup.rows[found].astype(float))
    if rows is not None and len(points) and not (was_keyed or is_keyed):
        never_in_it = (found < 0) & (Lookup(rows).positions(points) < 0)  # examples
        adopted[never_in_it] = points[never_in_it][:, order]
    return adopted, _row_changes(None if rows is None else positions(rows), lookup)


def _are_same(stored: Any, listed: Array | None, rows: Array) -> bool:
    if listed is None:
        return bool(stored == hashlib.sha256(rows.data).hexdigest())
    return np.array_equal(listed, rows)


def _keys(rows: Array, names: Names) -> Array:
    return keys_of_columns(dict(zip(names, rows.T, strict=True)))


def _require_same_columns(old: Names, new: Names) -> None:
    changes = [
        f"{verb} the column{'s' * (len(names) > 1)} {', '.join(map(repr, names[:10]))}"
        + f" and {len(names) - 10:,} more" * (len(names) > 10)
        for verb, names in (("lost", _only_in(old, new)), ("gained", _only_in(new, old)))
        if names
    ]
    if changes:
        raise ArgumentError(f"the pool has {' and '.join(changes)}")


def _only_in(names: Names, others: Names) -> list[str]:
    return sorted(set(names) - set(others))


def _row_changes(found: Array | None, lookup: Lookup) -> list[str]:
    """`found` is where each earlier row is now, if the journal lists them."""
    count = len(lookup.rows)
    if found is None:
        return [f"the pool has changed and now has {_rows(count)}"]
    firsts = lookup.positions(lookup.rows)
    if np.array_equal(found, firsts):
        return []
    before, now = (
        np.bincount(found[found >= 0], minlength=count),
        np.bincount(firsts, minlength=count),
    )
    gained = int(np.maximum(now - before, 0).sum())
    lost = len(found) + gained - count
    changes = [f"{verb} {_rows(n)}" for verb, n in (("gained", gained), ("lost", lost)) if n]
    return [f"the pool has {' and '.join(changes) or 'its rows in another order'}"]


def _rows(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"
