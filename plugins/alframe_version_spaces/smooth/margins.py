"""Learning where one limit is kept, from the numbers if they help and else from their signs."""

from itertools import compress

import numpy as np

from alframe import Limit
from alframe.geometry import Array
from alframe_version_spaces.smooth.numbers import LOOSE, Regression, spread
from alframe_version_spaces.smooth.readings import PENALTY, Readings
from alframe_version_spaces.smooth.region import Region, everywhere
from alframe_version_spaces.smooth.schedule import least_certain, searched
from alframe_version_spaces.smooth.signs import Signs

NEAR = 1.5  # how many of its standard deviations an element must come to its limit to be modelled
FEW_ELEMENTS, NEAR_IF_FEW = 6, 3.0  # the same, where there are so few that all can be afforded
MOST_FACES = 10
MOST_NUMBERS = 800
FEWEST_NUMBERS = 3
FEWEST_COMPARED = 16
SIGNS_LEAD = 2.0  # in log likelihood, from which on the signs are believed over the numbers
POOR = 0.08  # the same for each answer, below which the numbers are compared with the signs at all
FLIP = 1e-3
FAR = 0.3  # of how much a margin varies


class Margins:
    def __init__(self, limit: Limit, noise: float) -> None:
        self._limit = limit
        self._signs = Signs(noise)
        self._searches: dict[bytes, Regression] = {}
        self._verdict = b"", False
        self.is_rough = False
        """Whether the latest numbers had cliffs or kinks."""

    def learn(self, rows: Array, margins: Array, own: Array) -> tuple[Region, Array]:
        """The region, and a mask of the failures that it accounts for.

        `margins` has a column an element. A run that is only known to pass has infinities.
        """
        labels, faces = np.asarray((margins >= 0).all(axis=1)), []
        known = searched(own, np.asarray(np.isfinite(margins).any(axis=1)), labels, ~labels)
        earlier, self._searches, self.is_rough = self._searches, {}, False
        standard, every = _standardised(margins), margins.shape[1] <= FEW_ELEMENTS
        if not len(binding := _binding(standard, labels, every)):
            room = np.median(np.minimum(standard.min(axis=1), 1e3)) if len(rows) else 1.0
            return everywhere(rows.shape[1], float(room), 1e-6), ~labels
        columns = list(margins[:, binding].T)
        if len(binding) > MOST_FACES:
            # The least of several elements has kinks, so they are joined only where they are many.
            # The groups follow from the searched answers, or each new one would start a search.
            settled = _binding(_standardised(margins[known]), labels[known])
            starts = np.union1d(0, settled[:: 1 + len(settled) // MOST_FACES][1:])
            columns = list(np.minimum.reduceat(margins, starts, axis=1).T)
        read = [Readings.of(column[known]) for column in columns]
        numbered = [readings.n_levels >= FEWEST_NUMBERS for readings in read]
        if not any(numbered) or any((c < 0).any() for c in compress(columns, np.invert(numbered))):
            return self._signs.learn(rows, labels, own), ~labels
        for column, readings in compress(zip(columns, read, strict=True), numbered):
            key = known.tobytes() + column[known].tobytes()
            search = earlier.get(key) or Regression.search(rows[known], readings, self._limit)
            self._searches[key] = search
            faces.append((search, column))
        self.is_rough = True
        if self._mislead(rows, labels, known, faces):
            return self._signs.learn(rows, labels, own), ~labels
        parts, explained = [], np.zeros(len(rows), dtype=bool)
        for search, column in faces:
            readings = Readings.of(column)
            explained |= ~readings.passed & search.accounts_for(readings)
            kept = least_certain(known, np.nan_to_num(np.abs(column)), MOST_NUMBERS)
            if not (part := search.region(rows[kept], readings.at(kept))):
                return self._signs.learn(rows, labels, own), ~labels
            parts.append(part)
        self.is_rough = any(search.face.prior is LOOSE for search, _ in faces)
        processes = tuple(process for part in parts for process in part.faces)
        surprises = tuple(row for part in parts for row in part.surprises)
        return Region(processes, measured=True, surprises=surprises), explained

    @property
    def score(self) -> float:
        """How well the latest searches predict each number from the others."""
        return sum(search.score for search in self._searches.values())

    def _mislead(
        self, rows: Array, labels: Array, known: Array, faces: list[tuple[Regression, Array]]
    ) -> bool:
        """Whether the signs alone predict each sign from the others better than the numbers do."""
        from scipy.special import ndtr

        if len(known) < FEWEST_COMPARED or labels.all() or not labels.any():
            return False
        key = b"".join(self._searches)
        if self._verdict[0] != key:
            inside = ndtr(
                np.min(
                    [fit.deviates(rows[known], Readings.of(c[known])) for fit, c in faces], axis=0
                )
            )
            score = np.log(FLIP + np.where(labels[known], inside, 1 - inside)).sum() + SIGNS_LEAD
            is_poor = score < -POOR * min(len(known), 100)
            self._verdict = key, is_poor and score < self._signs.search(rows, labels, known).score
        return self._verdict[1]


def far_outside(margins: Array) -> Array:
    """A mask of those that break their limit by much."""
    return np.asarray(margins < -FAR * spread(np.append(margins[np.isfinite(margins)], 1e-300)))


def _standardised(margins: Array) -> Array:
    """The margins in units of how much each element varies."""
    finite = np.isfinite(margins)
    if margins.shape[1] <= MOST_FACES and len(margins):  # a penalty would dwarf all the rest
        numbers = np.transpose([Readings.of(column).numbers for column in margins.T])
        finite &= ~(np.abs(margins) / PENALTY > np.fmax.reduce(np.abs(numbers), axis=0))
    sizes = np.abs(margins).max(axis=0, where=finite, initial=1e-300)
    numbers = np.where(finite, margins, 0) / sizes
    counts = np.maximum(finite.sum(axis=0), 1)
    variances = np.sum(finite * (numbers - numbers.sum(axis=0) / counts) ** 2, axis=0) / counts
    with np.errstate(over="ignore"):
        return np.asarray(margins / sizes / np.sqrt(variances + 1e-18))


def _binding(standard: Array, labels: Array, every: bool = False) -> Array:
    """The elements that have the least margin in some run, and little of it.

    With `every`, those that come near at all: one that is never the least may still cut a corner.
    """
    if every:
        return np.flatnonzero(standard.min(axis=0, initial=np.inf) < NEAR_IF_FEW)
    near = ~labels | (standard.min(axis=1, initial=np.inf) < NEAR)
    return np.unique(standard[near].argmin(axis=1)) if near.any() else np.zeros(0, dtype=int)
