"""Finds a row of totals, which a learner would take for an extreme case."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from alframe.errors import ArgumentError
from alframe.geometry import Array
from alframe.tables.numbers import TOTAL

ROUNDING = 2e-3  # of a total, since the cells may be shown with fewer digits than were added
FEWEST_TERMS, STANDS_OUT = 5, 2.5  # below these, small whole numbers add up by chance


def refuse_totals(numbers: Array, others: Iterable[Any], where: Callable[[int], str]) -> None:
    """`numbers` has the columns of numbers side by side, and `others` may name a row "Total"."""
    count, others = len(numbers), list(others)
    if count < 3 or not numbers.size:
        return
    with np.errstate(all="ignore"):
        whole = numbers.sum(axis=0, dtype=float)
        gaps = np.flatnonzero(np.isnan(whole))
        whole[gaps] = np.nansum(numbers[:, gaps], axis=0, dtype=float)
        # It stands first or last, or above a few more such as the mean.
        for row in (0, *range(count - 1, max(count - 5, 1), -1)):
            terms, left_out = (numbers[:row], numbers[row:]) if row else (numbers[1:], numbers[:1])
            sums = whole - np.nansum(left_out, axis=0, dtype=float)
            is_named = any(TOTAL.fullmatch(str(column[row])[:40]) for column in others)
            if _is_total(numbers[row], sums, terms, is_named):
                raise ArgumentError(
                    f"{where(row)} is a row of totals, which would mislead the learner. Delete it"
                )


def _is_total(row: Array, sums: Array, terms: Array, is_named: bool) -> bool:
    def equals(values: Array) -> Array:
        return np.asarray((np.abs(row - values) <= ROUNDING * np.abs(row)) & (row != 0))

    is_sum = equals(sums) | equals(sums / 2)  # with subtotals among them, the terms count twice
    if is_named or not is_sum.any():
        return bool(is_sum.any())
    filled = np.count_nonzero(np.nan_to_num(row))
    if 2 * np.count_nonzero(is_sum | equals(sums / len(terms))) < filled:
        return False
    sizes = np.abs(np.nan_to_num(terms[:, is_sum]))
    is_clear = (np.count_nonzero(sizes, axis=0) >= FEWEST_TERMS) & (
        np.abs(row[is_sum]) > np.where(equals(sums)[is_sum], STANDS_OUT, 1) * sizes.max(axis=0)
    )
    is_exact = np.isclose(row, sums, rtol=1e-6, atol=0)[is_sum]
    return bool((is_clear & is_exact).any() or (is_clear.any() and is_sum.sum() > 1 + (filled > 2)))
