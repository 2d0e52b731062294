"""Learning a region from yes and no.

One side is where several functions are all positive. An answer on that side binds them all, and
one on the other binds whichever the rest do not excuse. The side and the number of functions are
those that best predict each answer from the others.
"""

from __future__ import annotations

import attrs
import numpy as np

from alframe.geometry import Array, unit
from alframe_version_spaces.smooth.face import Face, Prior
from alframe_version_spaces.smooth.region import Region, all_but_each, everywhere
from alframe_version_spaces.smooth.schedule import searched

PRIOR = Prior(
    length=(4.0, 0.7),
    slope=(1.0, 0.7),
    height=(2.0, 1.0),
    blur=(1e-3, 2.0),
    slack=(1.0, 1.0),
    unlike=(0.7, 0.5),
)
FACE = PRIOR
RARE_FLIP = 1e-6  # the share of wrong answers expected where the user states no noise,
PRIOR_LABELS = 50  # and how many labels an expectation is worth
MOST_FACES = 8
SEARCH_SWEEPS = 20
ASSIGNED_SWEEPS = 6  # before the faces may trade answers
UPDATE_SWEEPS = 4
FACE_COST = 1.0
PATIENCE = 1
FEWEST = 12


@attrs.define(eq=False)
class Fit:
    faces: list[Face]
    labels: Array
    side: int
    noise: float
    flip: float
    chances: Array = attrs.field(init=False)
    """Of each label, given the others."""

    def settle(self, sweeps: int, tune: bool = False, owners: Array | None = None) -> Fit:
        """Expectation propagation. `owners` says which face each outside answer belongs to."""
        from scipy.special import ndtr

        inside = self.labels == (self.side > 0)
        signs = np.where(inside, 1.0, -1.0)
        for sweep in range(sweeps + 1):
            for face in self.faces:
                face.condition(tune and sweep % 2 == 0 and sweep > 2 and sweep < sweeps - 1)
            positive = ndtr([face.deviates for face in self.faces])
            right = np.where(inside, positive.prod(axis=0), 1 - positive.prod(axis=0))
            self.chances = self.flip + (1 - 2 * self.flip) * right
            if sweep == sweeps:
                break
            others = all_but_each(positive)
            if owners is not None and sweep < ASSIGNED_SWEEPS:
                others = 1.0 * (inside | (owners == np.arange(len(self.faces))[:, None]))
            for face, share in zip(self.faces, others, strict=True):
                rise = (1 - 2 * self.flip) * share
                face.revise(signs, np.where(inside, self.flip, 1 - self.flip - rise), rise)
            if tune:
                flips = np.sum(self.flip * (1 - right) / self.chances)
                expected = max(self.noise, RARE_FLIP) * PRIOR_LABELS
                self.flip = min((expected + flips) / (PRIOR_LABELS + len(inside)), 0.45)
        return self

    @property
    def score(self) -> float:
        return float(np.log(self.chances).sum()) - FACE_COST * len(self.faces)

    def extended(self, rows: Array, labels: Array, known: Array) -> Fit:
        """The same kernels on more answers, among which its own have the positions `known`."""
        faces = [face.moved_to(rows, known) for face in self.faces]
        return Fit(faces, labels, self.side, self.noise, self.flip).settle(UPDATE_SWEEPS)

    def region(self) -> Region:
        return Region(tuple(face.process() for face in self.faces), self.side)


class Signs:
    """Learns one region, and keeps its latest search."""

    def __init__(self, noise: float) -> None:
        self._noise = noise
        self._latest: tuple[bytes, Fit] | None = None

    def search(self, rows: Array, labels: Array, known: Array) -> Fit:
        key = rows[known].tobytes() + labels[known].tobytes()
        if self._latest is None or self._latest[0] != key:
            self._latest = key, _search(rows[known], labels[known], self._noise)
        return self._latest[1]

    def learn(self, rows: Array, labels: Array, own: Array) -> tuple[Region, Array]:
        """The region, and the chance of each label given the others."""
        from scipy.special import ndtri

        if labels.all() or not labels.any():
            share = (labels.sum() + 1) / (len(labels) + 2)  # Laplace's rule of succession
            return everywhere(rows.shape[1], float(ndtri(share)), 1.0), np.ones(len(labels))
        known = searched(own, labels, ~labels)
        fit = self.search(rows, labels, known).extended(rows, labels, known)
        return fit.region(), fit.chances


def _search(rows: Array, labels: Array, noise: float) -> Fit:
    """Add faces while that helps, on the side where the second face helps more."""

    def fitted(faces: list[Face], side: int, owners: Array | None = None) -> Fit:
        fit = Fit(faces, labels, side, noise, max(noise, RARE_FLIP))
        return fit.settle(SEARCH_SWEEPS, tune=True, owners=owners)

    def split(side: int, count: int) -> Fit:
        owners = _grouped(normals, labels != (side > 0), count)
        return fitted([Face(rows, FACE) for _ in range(count)], side, owners)

    best = fitted([Face(rows, PRIOR)], 1)
    if len(rows) < FEWEST:
        return best
    normals = unit(best.faces[0].process().gradients(rows))
    last = max(split(1, 2), split(-1, 2), key=lambda fit: fit.score)
    while True:
        best = max(best, last, key=lambda fit: fit.score)
        if len(last.faces) >= min(len(best.faces) + 1 + PATIENCE, MOST_FACES):
            return best
        last = split(last.side, len(last.faces) + 1)


def _grouped(normals: Array, counted: Array, count: int) -> Array:
    """A group for each normal, by k-means on the counted ones, from starts that lie far apart."""
    own = normals[counted] if counted.any() else normals
    centers = own[[np.argmin(own @ own.mean(axis=0))]]
    while len(centers) < count:
        centers = np.vstack([centers, own[(own @ centers.T).max(axis=1).argmin()]])
    for _ in range(8):
        groups = (own @ centers.T).argmax(axis=1)
        centers = unit((groups == np.arange(count)[:, None]) @ own)
    return np.asarray((normals @ centers.T).argmax(axis=1))
