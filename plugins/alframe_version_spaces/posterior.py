"""A Gaussian belief about the normal, for labels that no plane need fit.

The normal has a standard Gaussian prior, and each label is its side of the plane, flipped at a
rate that is learned too. Expectation propagation replaces each label by a Gaussian factor along
its direction: its site, which is a precision and a shift (the precision times a mean).
"""

import math
from typing import ClassVar

import attrs
import numpy as np

import alframe
from alframe.geometry import Array, length, unit
from alframe_version_spaces.expectation import BLUR, sites

ALFRAME_API = 1

PRIOR_FLIP = 0.1  # the flip rate expected at first,
PRIOR_LABELS = 20  # and how many labels that expectation is worth
MAX_FLIP = 0.4  # at one half, labels would say nothing and the belief could never recover
GROWTH = 16  # all sites are revised whenever the labels have grown by one part in this many
SWEEPS = 4
DAMPING = 0.7  # sites that are revised all at once overshoot
UNSEEN = 0.1  # the share of a direction's variance that is left once it is in a batch


def _variances(directions: Array, covariance: Array) -> Array:
    return np.asarray(np.abs(np.einsum("ij,ij->i", directions @ covariance, directions)))


def _yes(scores: Array, flip: float) -> Array:
    """The probability of yes for margins that are `scores` standard deviations above zero."""
    from scipy.special import ndtr

    return np.asarray(flip + (1 - 2 * flip) * ndtr(scores))


def _sites(means: Array, variances: Array, flip: float) -> tuple[Array, Array, Array]:
    """For a yes on each of these margins: its precision, its shift and the chance it is a flip."""
    precisions, shifts, evidence = sites(means, variances, flip, 1 - 2 * flip)
    return precisions, shifts, flip * _yes(-means / np.sqrt(variances + BLUR), 0) / evidence


class Belief(alframe.Cell):
    def __init__(self, frame: Array) -> None:
        self._first_guess: Array = frame[0].copy()
        self._mean: Array = np.zeros(len(frame))
        self._covariance: Array = np.eye(len(frame))
        self._flip = PRIOR_FLIP
        self._cuts: list[Array] = []  # each turned so that its label is yes
        self._precisions: list[float] = []
        self._shifts: list[float] = []
        self._next_revision = 2

    @property
    def center(self) -> Array:
        return unit(self._mean) if self._mean.any() else self._first_guess

    @property
    def radius(self) -> float:
        return math.pi

    def probability(self, directions: Array) -> Array:
        deviations = np.sqrt(_variances(directions, self._covariance) + BLUR)
        return _yes(directions @ self._mean / deviations, self._flip)

    def cut(self, direction: Array, label: bool, slack: float) -> None:
        if not direction.any():
            return
        direction = direction * (1 if label else -1)
        along = self._covariance @ direction
        mean, variance = self._mean @ direction, abs(along @ direction)
        precision, shift, _ = map(float, _sites(mean, variance, self._flip))
        self._cuts.append(direction)
        self._precisions.append(precision)
        self._shifts.append(shift)
        if len(self._cuts) == self._next_revision:
            self._next_revision += 1 + len(self._cuts) // GROWTH
            self._revise()
        else:
            step = along / (1 + precision * variance)
            self._mean = self._mean + (shift - precision * mean) * step
            self._covariance -= np.outer(precision * along, step)

    def _revise(self) -> None:
        """Judge every label again in the light of all the others."""
        cuts, basis = np.array(self._cuts), None
        precisions, shifts = np.array(self._precisions), np.array(self._shifts)
        if 2 * len(cuts) < len(self._mean):  # outside the cuts' span the belief is the prior
            basis = np.linalg.qr(cuts.T).Q
            cuts = cuts @ basis
        prior = np.eye(cuts.shape[1])

        def combined() -> tuple[Array, Array]:
            covariance = np.linalg.inv(prior + (cuts.T * precisions) @ cuts)
            return covariance @ (shifts @ cuts), covariance

        mean, covariance = combined()
        for _ in range(SWEEPS):
            variances = _variances(cuts, covariance)
            others = np.maximum(1 - precisions * variances, 1e-9)  # divides a site back out
            new_precisions, new_shifts, flipped = _sites(
                (cuts @ mean - variances * shifts) / others, variances / others, self._flip
            )
            precisions += DAMPING * (new_precisions - precisions)
            shifts += DAMPING * (new_shifts - shifts)
            flips = PRIOR_FLIP * PRIOR_LABELS + float(flipped.sum())
            self._flip = min(flips / (PRIOR_LABELS + len(cuts)), MAX_FLIP)
            mean, covariance = combined()
        if basis is not None:
            mean, covariance = basis @ mean, basis @ (covariance - prior) @ basis.T
            covariance += np.eye(len(mean))
        self._mean, self._covariance = mean, covariance
        self._precisions, self._shifts = precisions.tolist(), shifts.tolist()

    def propose(self, request: alframe.Request) -> list[Array]:
        spread = self._covariance
        for direction in request.pending:
            spread = self._once_asked(spread, direction)
        chosen: dict[bytes, Array] = {}
        while len(offered := self._offered(request, spread)):
            best = offered[self._merits(offered, spread).argmax()]
            if best.tobytes() in chosen:  # only once it is pending does the offer leave it out
                break
            chosen[best.tobytes()] = best
            if len(chosen) >= request.count:
                break
            spread = self._once_asked(spread, best)
        return list(chosen.values())

    def _offered(self, request: alframe.Request, spread: Array) -> Array:
        offered = request.offer(self.center, spread)
        if len(offered):
            return offered
        # A circle has only two points on a boundary. If they are taken, try a likely one beside it.
        step = spread @ request.rng.standard_normal(len(spread))
        step -= (step @ self.center) * self.center
        step *= request.rng.random() / math.sqrt(length(step) + BLUR)
        return request.offer(unit(self.center * (length(self._mean) or 1) + step), spread)

    def _once_asked(self, spread: Array, direction: Array) -> Array:
        """The doubt that is left to other questions, whatever the answer to this one."""
        along = spread @ direction
        noise = UNSEEN * abs(direction @ self._covariance @ direction) + BLUR
        return np.asarray(spread - np.outer(along, along / (abs(along @ direction) + noise)))

    def _merits(self, offered: Array, spread: Array) -> Array:
        """How much of the doubt about all the offered points each one's label would remove.

        So a typical doubtful row wins over an outlier, whose label says little about the others.
        """
        deviations = np.sqrt(_variances(offered, self._covariance) + BLUR)
        scores = offered @ self._mean / deviations
        yes, nearness = _yes(scores, self._flip), -(scores**2) / 2
        doubt = np.exp(nearness - nearness.max())
        scaled = offered / deviations[:, None]
        shared = (scaled @ spread @ scaled.T) ** 2 @ doubt
        return np.asarray(doubt**2 / (yes * (1 - yes)) * shared)


@attrs.frozen
class Posterior(alframe.PlaneVersionSpace):
    """Estimates a plane from labels of which some are wrong. It proves nothing.

    It is the default for a pool of plain numbers with two classes, takes any labelled point, and
    has no options. Its classifier has `predict_proba`, and on a pool `coef_` and `intercept_` in
    your own units. With `error`, the classifier is checked on random points.

    Notes
    -----
    It keeps a Gaussian belief about the plane by expectation propagation. A label is taken to be
    the row's side of the plane, flipped at a rate that is learned from the labels. Among the rows
    nearest the boundary, it asks the one whose label would remove most doubt about the others. Its
    probabilities tend to be too cautious on real data, since it learns the rate of flips near the
    boundary.

    Examples
    --------
    >>> import alframe, numpy as np
    >>> pool = alframe.manifold("pool", rows=np.random.default_rng(0).normal(size=(200, 2)))
    >>> settings = {"version_space": "posterior", "max_labels": 15, "seed": 0}
    >>> result = alframe.learn(pool, lambda x: x[0] > x[1], **settings)
    >>> result.classifier.predict([[1, -1], [-1, 1]]).tolist()
    [True, False]
    """

    guaranteed: ClassVar[bool] = False
    takes_any_point: ClassVar[bool] = True

    def start(self, frame: Array) -> Belief:
        return Belief(frame)


@alframe.hookimpl
def alframe_components() -> dict[str, type]:
    return {"posterior": Posterior}
