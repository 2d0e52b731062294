"""Learning a region from yes and no.

One side is where several functions are all positive. An answer on that side binds them all, and
one on the other binds whichever the rest do not excuse. The side and the number of functions are
those that best predict each answer from the others.
"""

from __future__ import annotations

import functools

import attrs
import numpy as np

from alframe.geometry import Array, by_blocks, unit
from alframe_version_spaces.smooth.face import Face, Prior
from alframe_version_spaces.smooth.region import Region, all_but_each, everywhere
from alframe_version_spaces.smooth.schedule import MOST_FITTED, Searches, least_certain, searched

PRIOR = Prior(
    length=(4.4, 0.7),
    slope=(1.0, 0.7),
    height=(2.0, 1.0),
    nugget=(3e-4, 2.0),
    relative_noise=(1.0, 1.0),
    anisotropy=(0.7, 0.5),
)
FLEXIBLE = PRIOR._replace(length=(0.8, 0.7), slope=(0.5, 0.7))  # for islands and ripples
SURPRISE = 0.03  # a label's chance, below which the flexible prior is tried too
OUTLIER, OUTLIER_IF_FLEXIBLE = 0.003, 0.25  # chances, below which an answer is asked about

FIRST_FLIP = 0.01  # the share of wrong answers with which a fit starts,
RARE_FLIP = 1e-6  # the share expected where the user states no noise,
PRIOR_LABELS = 50  # and how many labels an expectation is worth
LONE_FLIP = 0.8  # left out of the count, so that one odd answer cannot vouch for being wrong

SEARCH_SWEEPS = 20
ASSIGNED_SWEEPS = 6  # before the faces may trade answers
UNSETTLED_SWEEPS = 12  # before which a fit may not blame the answers for what it fails to explain
UPDATE_SWEEPS = 3
SURE = 4.0  # deviations; a later answer that the search predicts by so many adds nothing

FEWEST_SPLIT = 12  # answers
MOST_FACES = 8
FACE_COST = 1.0  # in log likelihood, as those below
MIRROR_COST = 3.0  # of making the no side the intersection, which is the rarer case
FLIP_COST = 1.0  # of a wrong answer, where the user states no noise
FLEXIBLE_COST = 2.0
DENIAL_COST = 30.0
FAR_BEHIND = 10.0


@attrs.define(eq=False, slots=False)
class Fit:
    faces: list[Face]
    labels: Array
    side: int
    noise: float
    flip: float
    chances: Array = attrs.field(init=False)
    """Of each label, given the others."""
    flipped: Array = attrs.field(init=False)
    """For each label, the chance that it is wrong."""

    def settle(self, sweeps: int, tune: bool = False, owners: Array | None = None) -> Fit:
        """Expectation propagation. `owners` says which face each outside answer belongs to."""
        from scipy.special import ndtr

        inside = self.labels == (self.side > 0)
        signs = np.where(inside, 1.0, -1.0)
        for sweep in range(sweeps + 1):
            for face in self.faces:
                face.condition(tune and 2 < sweep < sweeps - 1)
            positive = ndtr([face.deviates for face in self.faces])
            right = np.where(inside, positive.prod(axis=0), 1 - positive.prod(axis=0))
            self.chances = self.flip + (1 - 2 * self.flip) * right
            self.flipped = self.flip * (1 - right) / self.chances
            if sweep == sweeps:
                break
            others = all_but_each(positive)
            if owners is not None and sweep < ASSIGNED_SWEEPS:
                others = 1.0 * (inside | (owners == np.arange(len(self.faces))[:, None]))
            for face, share in zip(self.faces, others, strict=True):
                rise = (1 - 2 * self.flip) * share
                face.revise(signs, np.where(inside, self.flip, 1 - self.flip - rise), rise)
            if tune:
                expected = max(self.noise, RARE_FLIP) * PRIOR_LABELS
                wrong = expected + max(self.flipped.sum() - LONE_FLIP, 0)
                most = 0.45 if sweep >= UNSETTLED_SWEEPS else max(self.noise, FIRST_FLIP)
                self.flip = min(wrong / (PRIOR_LABELS + len(inside)), most)
        return self

    @property
    def is_flexible(self) -> bool:
        return self.faces[0].prior is FLEXIBLE

    @property
    def denies_a_label(self) -> bool:
        """Whether it calls most answers of one kind wrong, as a stiff fit does with an island."""
        return any(self.flipped[self.labels == label].mean() > 0.5 for label in (False, True))

    @property
    def score(self) -> float:
        cost = FACE_COST * len(self.faces) + MIRROR_COST * (self.side < 0)
        cost += FLEXIBLE_COST * self.is_flexible
        if not self.noise:
            cost += FLIP_COST * self.flipped.sum() + DENIAL_COST * self.denies_a_label
        return float(np.log(self.chances).sum() - cost)

    def extended(self, rows: Array, labels: Array, known: Array) -> Fit:
        """The same kernels on more answers, among which its own have the positions `known`."""
        if len(known) == len(rows):
            return self
        certainty = by_blocks(self.region.deviates, rows, len(known))
        certainty[~labels] *= -1
        kept = least_certain(known, np.where(certainty < SURE, certainty, np.inf), MOST_FITTED)
        rows, labels, known = rows[kept], labels[kept], np.searchsorted(kept, known)
        faces = [face.moved_to(rows, known) for face in self.faces]
        return Fit(faces, labels, self.side, self.noise, self.flip).settle(UPDATE_SWEEPS)

    @functools.cached_property
    def region(self) -> Region:
        # A flexible fit makes an island of any wrong answer, so it must suspect more of them.
        unlikely = self.flip + (OUTLIER_IF_FLEXIBLE if self.is_flexible else OUTLIER)
        outliers = tuple(self.faces[0].rows[self.chances < unlikely])
        return Region(tuple(face.process() for face in self.faces), self.side, outliers=outliers)


class Signs:
    """Learns one region, and keeps its latest search."""

    def __init__(self, noise: float) -> None:
        self._noise = noise
        self._searches = Searches()

    def search(self, rows: Array, labels: Array, known: Array) -> Fit:
        rows, labels = rows[known], labels[known]
        return self._searches(None, lambda: _search(rows, labels, self._noise), rows, labels)

    def learn(self, rows: Array, labels: Array, own: Array) -> Region:
        from scipy.special import ndtri

        if labels.all() or not labels.any():
            share = (labels.sum() + 1) / (len(labels) + 2)  # Laplace's rule of succession
            return everywhere(rows.shape[1], float(ndtri(share)), 1.0)
        known = searched(own, labels, ~labels)
        return self.search(rows, labels, known).extended(rows, labels, known).region


def _search(rows: Array, labels: Array, noise: float) -> Fit:
    """The best of several fits: with one face, and on either side with more while that helps."""

    def fitted(side: int, owners: Array, prior: Prior = PRIOR, flip: float = FIRST_FLIP) -> Fit:
        faces = [Face(rows, prior) for _ in range(owners.max() + 1)]
        fit = Fit(faces, labels, side, noise, max(noise, flip))
        return fit.settle(SEARCH_SWEEPS, tune=True, owners=owners)

    one = np.zeros(len(rows), dtype=int)
    best = single = fitted(1, one)
    if single.chances.min() < single.flip + SURPRISE:
        flip = RARE_FLIP if single.denies_a_label else FIRST_FLIP
        best = single = _better(single, fitted(1, one, FLEXIBLE, flip))
    if len(rows) < FEWEST_SPLIT:
        return best
    normals = unit(single.region.faces[0].gradients(rows))
    for side in 1, -1:
        lead = single
        for count in range(2, MOST_FACES + 1):
            fit = fitted(side, _grouped(normals, labels != (side > 0), count))
            lead, best = _better(lead, fit), _better(best, fit)
            # The usual side may fail to gain once, since the next face often does.
            if count > len(lead.faces) + (side > 0) or fit.score < best.score - FAR_BEHIND:
                break
    if best.flipped.sum() > 0.5 and not noise:
        # What a fit calls wrong answers may be a bend or a face that it missed.
        side, count = best.side, len(best.faces)
        for more in range(count, min(count + 1, MOST_FACES) + 1):
            owners = _grouped(normals, labels != (side > 0), more)
            best = _better(best, fitted(side, owners, flip=RARE_FLIP))
    return best


def _better(fit: Fit, rival: Fit) -> Fit:
    return rival if rival.score > fit.score else fit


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
