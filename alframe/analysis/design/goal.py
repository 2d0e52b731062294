"""What a user wants of a design."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from alframe.errors import ArgumentError
from alframe.options import require_number, unknown

FAILURE = "failure_probability"
KEYS = ("failure_below", "minimize", "maximize")
RISK = 1e-3  # the probability of failure that a setting may have, unless the user says otherwise


class Goal(NamedTuple):
    failure_below: float | None = None
    objective: str | None = None
    sign: int = 1
    """1 where the objective is minimised, and -1 where it is maximised."""

    @property
    def measurement(self) -> str | None:
        """The objective, unless it is the probability of failure."""
        return None if self.objective == FAILURE else self.objective

    def or_else(self, other: Goal | None) -> Goal:
        """With what it leaves open taken from another."""
        goal = self if self.objective or not other else other
        return goal._replace(failure_below=self.failure_below or (other or self).failure_below)

    def risk(self, settings: Mapping[str, Any]) -> float:
        """How often a unit may fail, in a run with these settings."""
        stated = self.failure_below or settings.get("failure_below")
        return float(stated or round(1 - settings.get("chance", 1), 15) or RISK)


def read_goal(given: Any) -> Goal:
    if not isinstance(given, Mapping):
        raise ArgumentError(
            f'design must be a dict such as {{"failure_below": 0.01, "minimize": "mass"}}, not '
            f"{given!r:.80}"
        )
    for key in given.keys() - set(KEYS):
        raise unknown("key of design", key, KEYS)
    risk, least, most = map(given.get, KEYS)
    if risk is not None:
        require_number("failure_below", risk, 1e-15, 0.5)
    if least is not None and most is not None:
        raise ArgumentError("give minimize or maximize, not both")
    if not isinstance(objective := most if least is None else least, str | None):
        raise ArgumentError(f"the objective must be a measurement's name, not {objective!r:.80}")
    if most == FAILURE:
        raise ArgumentError(f"for the highest yield, minimize {FAILURE}")
    return Goal(risk and float(risk), objective, 1 if most is None else -1)
