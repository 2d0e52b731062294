"""The cost of a setting: a measurement with all that scatters at its median, or a setting."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import attrs
import numpy as np

from alframe.analysis.design.goal import Goal
from alframe.errors import ArgumentError
from alframe.geometry import Array
from alframe.interfaces import Answer, VersionSpace
from alframe.interfaces.roles import Roles
from alframe.options import unknown

FEWEST = 3  # numbers


@attrs.frozen(eq=False)
class Objective:
    roles: Roles
    sign: int
    model: Callable[[Array, float], Array] | int
    """Of the measurement, or the position of the setting."""

    def __call__(self, settings: Array, deviations: float = 0) -> Array:
        """To be minimised. It is that at the worst corner, plus so many of its deviations."""
        if isinstance(self.model, int):
            return np.asarray(self.sign * settings[:, self.model])
        medians = np.zeros((len(settings), len(self.roles.scattering)))
        runs = self.roles.runs(self.roles.units(settings, medians))
        values = self.model(runs.reshape(-1, runs.shape[2]), self.sign * deviations)
        return np.asarray((self.sign * values).reshape(len(runs), -1).max(axis=0))


def require_measured(roles: Roles, goal: Goal, answers: Sequence[Answer], has_spec: bool) -> None:
    space, name = roles.settings, goal.measurement
    settings = [n for n, axis in zip(space.names, space.box_axes, strict=True) if not axis.choices]
    if name is None or name in settings:
        return
    if not has_spec:
        raise ArgumentError(
            f"the objective {name!r} is not measured: without a spec, answers are only yes or no. "
            "Give a spec, or name a setting or failure_probability"
        )
    measured = {each for answer in answers for each in answer.measurements or ()}
    if measured and name not in measured:
        hint = unknown("name", name, [*measured, *settings, "failure_probability"])
        raise ArgumentError(f"the objective is not among the measurements: {hint}")


def fit_objective(
    roles: Roles, goal: Goal, answers: Sequence[Answer], modeller: VersionSpace
) -> Objective | None:
    """None while there are too few numbers. Of a series, the worst counts."""
    if (name := goal.measurement) is None:
        return None
    if name in roles.settings.names:
        return Objective(roles, goal.sign, roles.settings.names.index(name))
    pairs = [
        (answer.point, goal.sign * np.max(goal.sign * numbers))
        for answer in answers
        if np.size(numbers := (answer.measurements or {}).get(name, np.zeros(0)))
        and np.isfinite(numbers).all()
    ]
    if len(pairs) < FEWEST:
        return None
    points, numbers = map(np.array, zip(*pairs, strict=True))
    return Objective(roles, goal.sign, modeller.regression(roles.manifold, points, numbers))
