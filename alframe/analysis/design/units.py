"""How the units fare that are built to a setting, by a rule over plain values."""

from __future__ import annotations

import functools
import math
from typing import NamedTuple

import attrs
import numpy as np

from alframe.analysis.design.draws import COMMON, Draws, draw, quantile
from alframe.geometry import Array, blocks, by_blocks
from alframe.interfaces import Rule
from alframe.interfaces.roles import Roles
from alframe.statistics.rare_events import clusters

CRASH_DEVIATIONS = 1.0  # by which a design keeps back from where runs give no answer
PILOT = 256  # draws at each setting, in each round that looks for the failures
MOST_CENTERS = 8
STEP = 0.1  # in scores, over which a slope is taken
FEW = 8  # scores. Among more, the mean of some draws is mostly noise


class Fate(NamedTuple):
    """Of the units of each setting."""

    room: Array
    """The quantile of their least margin at the risk allowed, so at least 0 where that holds."""
    failure: Array
    """The probability that one fails."""
    error: Array
    """The standard error of that."""


@attrs.frozen(eq=False, slots=False)
class Units:
    roles: Roles
    rule: Rule
    answer_rule: Rule | None = None
    """Yes where the oracle answers. A unit that gets no answer counts as failing."""

    @functools.cached_property
    def size(self) -> int:
        """How many scores a unit has. Where answers scatter, each of its runs has one more."""
        return len(self.roles.scattering) + len(self.roles.corners) * bool(self.rule.chance)

    def runs(self, settings: Array, scores: Array) -> Array:
        """The points by corner, and then by setting and by draw."""
        own = np.tile(scores[:, : len(self.roles.scattering)], (len(settings), 1))
        return self.roles.runs(self.roles.units(settings.repeat(len(scores), axis=0), own))

    def parts(self, settings: Array, draws: Draws, deviations: float) -> tuple[Array, Array]:
        """Margins by setting, corner, limit and draw, and weights by setting and draw."""
        from scipy.special import ndtri

        manifold, shape = self.roles.manifold, (len(settings), len(draws.weights))
        points = (runs := self.runs(settings, draws.scores)).reshape(-1, manifold.point_size)
        if self.rule.chance:
            rates = np.clip(np.asarray(self.rule.fail_rates(manifold, points, deviations)), 0, 1)
            luck = draws.scores[:, len(self.roles.scattering) :].T[:, None]
            indices = -ndtri(rates.clip(1e-300, 1 - 1e-16)).reshape(len(runs), *shape)
            parts = (indices + luck).reshape(-1, 1)
        else:
            parts = self.rule.lowered(manifold, points, deviations)
        if self.answer_rule:
            answered = self.answer_rule.lowered(manifold, points, deviations + CRASH_DEVIATIONS)
            parts = np.hstack([parts, answered])
        weights = np.broadcast_to(draws.weights, shape)
        if self.roles.is_cut:
            weights = weights * manifold.contains(runs[0]).reshape(shape)
            weights *= draws.weights.sum() / (weights.sum(axis=1, keepdims=True) + 1e-300)
        return parts.reshape(len(runs), *shape, -1).transpose(1, 0, 3, 2), weights

    def fate(self, settings: Array, draws: Draws, risk: float, deviations: float = 0) -> Fate:
        found = [np.zeros((3, 0))]
        for rows in blocks(len(settings), 16 * len(draws.weights) * len(self.roles.corners)):
            parts, weights = self.parts(settings[rows], draws, deviations)
            margins = np.where(weights.any(axis=1, keepdims=True), parts.min(axis=(1, 2)), -1.0)
            room = quantile(margins, weights, risk)
            failing, passing = (weights * (margins < 0)).sum(1), (weights * (margins >= 0)).sum(1)
            # Weighted draws measure a small mass best as it is, and a large one as a share of all.
            failure = failing / np.where(failing < COMMON, 1, failing + passing)
            error = np.std(weights * (margins < 0), axis=1) * math.sqrt(margins.shape[1])
            found.append(np.array([room, np.where(passing, failure, 1), error]))
        return Fate(*np.hstack(found))

    def draws(self, count: int, risk: float, settings: Array) -> Draws:
        """Aimed at the worst units of these settings, which are found level by level."""
        from scipy.special import ndtri

        centers = None
        n_levels = math.ceil(-ndtri(risk) / 1.7) + (self.size > FEW)
        for _ in range(n_levels if self.size and risk < COMMON else 0):
            pilot = draw(PILOT * (4 if len(settings) == 1 else 1), self.size, risk, centers)
            parts, weights = self.parts(settings, pilot, 0)
            margins = parts.min(axis=(1, 2))
            level = quantile(margins, weights, risk)
            level = np.maximum(level, np.quantile(margins, 0.1, axis=1))
            worst = np.sqrt(weights) * (margins <= level[:, None]) + 1e-300
            masses = np.cumsum((worst / worst.sum(axis=1, keepdims=True)).mean(axis=0))
            scores = pilot.scores[np.searchsorted(masses[:-1], (np.arange(256) + 0.5) / 256)]
            if self.size > FEW:
                centers = self._downhill(scores[2::4], settings, level, margins.std(axis=1))
            else:
                groups = clusters(scores, MOST_CENTERS)
                centers = np.array([scores[groups == k].mean(axis=0) for k in np.unique(groups)])
        return draw(count, self.size, risk, centers)

    def _downhill(self, scores: Array, settings: Array, levels: Array, spreads: Array) -> Array:
        """Each row's part along the slope of the margin, at the setting that it suits best."""

        def margins(settings: Array, scores: Array) -> Array:
            """A column a setting."""
            draws = Draws(scores, np.ones(len(scores)))
            return np.asarray(self.parts(settings, draws, 0)[0].min(axis=(1, 2)).T)

        heights = (margins(settings, scores) - levels) / (spreads + 1e-300)
        owners, slopes = np.abs(heights).argmin(axis=1), np.zeros(scores.shape)
        steps = STEP * np.eye(self.size + 1, self.size, -1)
        for owner in np.unique(owners):
            around = (scores[owners == owner, None] + steps).reshape(-1, self.size)
            own = functools.partial(margins, settings[[owner]])
            found = by_blocks(own, around, self.size * len(self.roles.corners))
            found = found.reshape(-1, len(steps))
            slopes[owners == owner] = found[:, 1:] - found[:, :1]
        shares = (slopes * scores).sum(axis=1) / ((slopes**2).sum(axis=1) + 1e-300)
        return np.where(slopes.any(axis=1, keepdims=True), shares[:, None] * slopes, scores)
