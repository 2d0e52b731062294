"""Questions that serve a design: first a setting, and then the unit of it that is most in doubt."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence

import attrs
import numpy as np

from alframe.analysis.design.draws import quantile
from alframe.analysis.design.goal import Goal
from alframe.analysis.design.objective import Objective
from alframe.analysis.design.search import Search
from alframe.analysis.design.units import Units
from alframe.geometry import Array
from alframe.interfaces import Turn
from alframe.interfaces.roles import Roles

HOPE = -2.0  # deviations, with which every other search looks for a better part of the space
CANDIDATES, RECENT, DRAWS, STEPS = 128, 24, 256, 10
LEAST_RISK = 1e-9


def first_points(roles: Roles, rng: np.random.Generator) -> Array:
    """A Latin hypercube over the settings, the corners and twice the spread of what scatters."""
    from scipy.special import ndtri
    from scipy.stats import qmc

    space, size = roles.settings, len(roles.axes)
    count, split = int(np.clip(2 * size + 2, 10, 40)), space.point_size
    cube = qmc.LatinHypercube(split + len(roles.scattering) + 1, seed=rng)
    shares = min((cube.random(count) for _ in range(16)), key=qmc.discrepancy).clip(0.02, 0.98)
    settings = space.nearest(2 * shares[:, :split] - 1)
    settings = np.where(space.contains(settings)[:, None], settings, space.sample(count, rng))
    spread = np.where(np.isin(roles.scattering, roles.toleranced), 1.0, 1.5)
    runs = roles.runs(roles.units(settings, spread * ndtri(shares[:, split:-1])))
    return np.asarray(runs[(shares[:, -1] * len(runs)).astype(int), np.arange(count)])


def settings_near(roles: Roles, points: Array) -> Array:
    """Those that could have given these points."""
    space = roles.settings
    settings = space.nearest(space.positions(points[:, roles.chosen]))
    return np.asarray(settings[space.contains(settings)])


@attrs.frozen(eq=False, slots=False)
class Aim:
    units: Units
    goal: Goal
    risk: float
    objective: Objective | None
    answered: Array
    turn: Turn

    def points(self) -> list[Array]:
        chosen = [question.point for question in self.turn.pending]
        setting = functools.cache(self._best_setting)
        for number in range(
            len(self.answered) + len(chosen), len(self.answered) + len(chosen) + self.turn.count
        ):
            if self.goal.objective:
                tries = [functools.partial(setting, hope) for hope in (0, HOPE)]
                tries = tries[::-1] if self._is_hopeful(number) else tries
            else:
                tries = []
            for find in (*tries, functools.partial(self._doubtful_setting, chosen)):
                if (point := self._doubtful_run(*find(), chosen)) is not None:
                    chosen.append(point)
                    break
        return chosen[len(self.turn.pending) :]

    def _is_hopeful(self, number: int) -> bool:
        """The last questions go to the setting that will be recommended."""
        return number % 2 == 0 and self.turn.left > 3

    @functools.cached_property
    def _candidates(self) -> Array:
        roles = self.units.roles
        recent = settings_near(roles, self.answered[-RECENT:])
        return np.vstack([roles.settings.sample(CANDIDATES, self.turn.rng), recent])

    def _best_setting(self, deviations: float) -> tuple[Array, float]:
        """And the risk at whose quantile its fate is decided."""
        cost = self.objective and functools.partial(self.objective, deviations=deviations)
        risk = self.risk if cost else 0.05
        search = Search(self.units, risk, deviations, cost, self._candidates)
        (start,) = search.starts(1)
        draws = self.units.draws(DRAWS, risk, start[None])
        setting = search.solved(start, draws, STEPS).setting
        if not cost:
            risk = float(np.clip(self.units.fate(setting[None], draws, risk).failure[0], 1e-4, 0.4))
        return setting, risk

    @functools.cached_property
    def _doubts(self) -> tuple[Array, Array]:
        """Settings, with how far their doubt reaches across the boundary of the design space."""
        space, units, risk = self.units.roles.settings, self.units, self.risk
        settings = space.sample(2 * CANDIDATES, self.turn.rng)
        outer = space.nearest(1.3 * space.positions(settings[:CANDIDATES]))
        settings[:CANDIDATES] = np.where(
            space.contains(outer)[:, None], outer, settings[:CANDIDATES]
        )
        draws = units.draws(32, risk, settings[:4])
        rooms = units.fate(settings, draws, risk).room
        if rooms.min() < 0 < rooms.max():  # a sure model's doubt is too thin for any to fall in
            inside, outside = (np.flatnonzero(side) for side in (rooms >= 0, rooms < 0))
            first, last = (
                self.turn.rng.choice(side, CANDIDATES // 2) for side in (inside, outside)
            )
            ends, values = [settings[first], settings[last]], [rooms[first], rooms[last]]
            for _ in range(4):
                shares = (values[0] / (values[0] - values[1])).clip(0.1, 0.9)
                middles = space.points_between(ends[0], ends[1], shares)
                room = units.fate(middles, draws, risk).room
                for side, is_own in enumerate((room >= 0, room < 0)):
                    ends[side][is_own], values[side][is_own] = middles[is_own], room[is_own]
            settings, rooms = np.vstack([settings, middles]), np.append(rooms, room)
        doubts = (rooms - units.fate(settings, draws, risk, 2).room) / 2 + 1e-12
        return settings, np.log(np.abs(doubts)) - np.minimum(np.abs(rooms / doubts), 1e3) ** 2 / 4

    def _doubtful_setting(self, chosen: Sequence[Array]) -> tuple[Array, float]:
        roles, (settings, doubts) = self.units.roles, self._doubts
        taken = np.reshape(chosen, (-1, len(roles.axes)))[:, roles.chosen]
        doubts = doubts + _apart(roles.settings.model_coordinates, settings, taken)
        return settings[doubts.argmax()], self.risk

    def _doubtful_run(self, setting: Array, risk: float, chosen: Sequence[Array]) -> Array | None:
        units, manifold = self.units, self.units.roles.manifold
        draws = units.draws(DRAWS, max(risk, LEAST_RISK), setting[None])
        (means,), (weights,) = units.parts(setting[None], draws, 0)
        spreads = np.abs(means - units.parts(setting[None], draws, 2)[0][0]) / 2 + 1e-12
        least = means.min(axis=(0, 1))
        level = float(quantile(least, weights, risk))
        # A margin counts where it is the one that decides its unit, near the quantile.
        widths = np.hypot(spreads, 0.3 * means.std(axis=2, keepdims=True))
        doubts = (
            np.log(spreads)
            - (((means - level) / widths) ** 2 + ((means - least) / widths) ** 2) / 2
        )
        doubts = doubts.max(axis=1) - (draws.scores**2).sum(axis=1) / max(8, units.size)
        points = units.runs(setting[None], draws.scores).reshape(-1, manifold.point_size)
        others = [*chosen, *(question.point for question in self.turn.skipped)]
        doubts = doubts.ravel() + _apart(manifold.model_coordinates, points, np.array(others))
        for point in points[np.argsort(-doubts, kind="stable")[:64]]:
            is_fresh = not any(np.array_equal(point, other) for other in chosen)
            if is_fresh and self.turn.is_new(point) and manifold.can_ask(point):
                return np.asarray(point)
        return None


def _apart(coordinates: Callable[[Array], Array], points: Array, others: Array) -> Array:
    """The logarithm of what an answer at each point is still worth beside those at the others."""
    from scipy.spatial.distance import cdist

    if not len(others):
        return np.zeros(len(points))
    gaps = cdist(coordinates(points), coordinates(others), "sqeuclidean").min(axis=1)
    return np.asarray(np.log(gaps / (gaps + 0.25) + 1e-12))
