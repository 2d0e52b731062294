"""The best design, as the model sees it."""

from __future__ import annotations

import functools
import math
from typing import Any

import attrs
import numpy as np

from alframe.analysis.design.goal import Goal
from alframe.analysis.design.objective import Objective, fit_objective, require_measured
from alframe.analysis.design.questions import LEAST_RISK, settings_near
from alframe.analysis.design.search import Found, Search
from alframe.analysis.design.space import DesignSpace, units_of
from alframe.analysis.design.units import Units
from alframe.analysis.failure import FailureProbability, find_failure
from alframe.analysis.findings import Findings
from alframe.analysis.safest import Safest, find_safest, room_at
from alframe.analysis.sampler import DEVIATIONS
from alframe.analysis.within import OneSetting
from alframe.errors import ArgumentError
from alframe.geometry import Array
from alframe.interfaces.roles import Settings
from alframe.wording import Kind, Statement, layout, probability, values_text

CANDIDATES, STARTS, ROUGH, FINE = 384, 4, 256, 4096
CAUTION = 1.0  # deviations. Without any, a search would go where the model happens to be hopeful
CAUTION_IF_EXACT = 2.0  # where nothing scatters, the best setting lies right on the boundary


@attrs.frozen(eq=False, repr=False, kw_only=True, slots=False)
class Best(OneSetting):
    """The design that `Result.best` recommends. ``result.check(oracle, within=best)`` tests it."""

    values: dict[str, Any]
    """The settings by name. For a part with a tolerance that is its mean."""
    objective: float
    """The measurement with all that scatters at its median, at its worst corner.

    For the highest yield, it is the probability of failure.
    """
    likely: tuple[float, float]
    """The model's own 95% range for the `objective`."""
    failure_probability: FailureProbability
    """How often a unit of this design fails."""
    _goal: Goal

    def data(self) -> dict[str, Any]:
        """As plain data, for JSON."""
        data = {"values": self.values, "objective": self.objective, "likely": list(self.likely)}
        return data | {"failure_probability": self.failure_probability.data()}

    @property
    def statements(self) -> list[Statement]:
        """What it claims."""
        name, (low, high), text = (
            self._goal.measurement,
            self.likely,
            values_text(self.values, digits=9),
        )
        found = [
            Statement("best", text, Kind.ESTIMATE, "That is the model's estimate, so check it")
        ]
        if name and name not in self.values:
            text = f"{name} {self.objective:.5g}, likely {low:.5g} to {high:.5g}"
            found.append(Statement("objective", text, Kind.ESTIMATE))
        return found

    def __repr__(self) -> str:
        failure = Statement("failure", f"probability {self.failure_probability}")
        return layout(self.statements + [failure] * (not self.roles.is_plain))


def find_best(findings: Findings, goal: Goal, error: float | None) -> Best | None:
    units, risk = units_of(findings), goal.risk(findings.settings)
    require_measured(units.roles, goal, findings.observed, bool(findings.spec))
    if not findings.advises:
        return None
    objective = fit_objective(units.roles, goal, findings.observed, findings.modeller)
    if objective:
        found = _cheapest(findings, units, objective, risk)
        is_allowed = found.room >= 0
    elif goal.measurement:
        raise ArgumentError(f"too few runs have measured {goal.measurement!r} to model it")
    else:
        found, least = findings.once(most_reliable)
        is_allowed = least <= (goal.failure_below or 1) and (least < 1 or found.room >= 0)
    if not is_allowed:
        return None
    space = units.roles.settings
    setting = _rounded(space, found.setting)
    failure = find_failure(findings, error, space.values(setting))
    value, likely = failure.estimate, failure.likely
    if objective:
        shifts = (0, -DEVIATIONS, DEVIATIONS)
        value, *ends = (goal.sign * float(objective(setting[None], k)[0]) for k in shifts)
        likely = min(ends), max(ends)
    return Best(
        manifold=findings.manifold,
        held=dict(zip(units.roles.chosen, setting.tolist(), strict=True)),
        values=space.values(setting),
        objective=value,
        likely=likely,
        failure_probability=failure,
        goal=goal,
    )


def safest_design(findings: Findings, allowed: DesignSpace) -> Safest | None:
    """Its room is that within the design space."""
    if not findings.advises:
        return None
    if not allowed._rule.units.size:
        return find_safest(allowed._findings)
    found, least = findings.once(most_reliable)
    setting = _rounded(space := allowed._roles.settings, found.setting)
    room = room_at(allowed._sketched, setting) if least <= allowed.failure_below else 0.0
    return Safest(space.values(setting), setting, room, "predicted") if least < 1 else None


def why_none_is_allowed(findings: Findings, risk: float) -> str:
    if not findings.advises:
        return "the study is refuted, so it recommends nothing"
    found, least = findings.once(most_reliable)
    space = (units := units_of(findings)).roles.settings
    where = values_text(space.values(_rounded(space, found.setting)))
    if not units.size:
        return f"no setting is predicted to pass. The nearest is {where}"
    return (
        f"no setting is confidently predicted to fail with a probability under {risk:g}. The least "
        f"that was found is about {probability(least)}, at {where}"
    )


def _candidates(findings: Findings, units: Units) -> Array:
    points = np.array([answer.point for answer in findings.observed[-CANDIDATES // 2 :]])
    drawn = units.roles.settings.sample(CANDIDATES, np.random.default_rng(0))
    return np.vstack([drawn, settings_near(units.roles, points)])


def _solved(search: Search, starts: list[Array]) -> Found:
    def from_start(start: Array, count: int, steps: int = 20) -> Found:
        return search.solved(start, search.units.draws(count, search.risk, start[None]), steps)

    rough = min((from_start(start, ROUGH) for start in starts), key=lambda each: each.loss)
    return from_start(rough.setting, _fine(search.units), 12)


def _fine(units: Units) -> int:
    return FINE >> min(int(math.log2(len(units.roles.corners))), 3)


def _cheapest(findings: Findings, units: Units, objective: Objective, risk: float) -> Found:
    caution, candidates = CAUTION if units.size else CAUTION_IF_EXACT, _candidates(findings, units)
    for deviations in (caution, 0):
        cost = functools.partial(objective, deviations=deviations)
        search = Search(units, risk, deviations, cost, candidates)
        if (found := _solved(search, search.starts(STARTS))).room >= 0:
            break
        # What is allowed may be too small for the scan to meet.
        candidates = np.vstack([candidates, findings.once(most_reliable)[0].setting])
        if (found := _solved(search, [candidates[-1]])).room >= 0:
            break
    return found


def most_reliable(findings: Findings) -> tuple[Found, float]:
    """The setting that fails least, and how often. Its room is greatest at that very risk."""
    units, risk = units_of(findings), 0.05
    search = Search(units, risk, CAUTION, None, _candidates(findings, units))
    starts = search.starts(STARTS)
    for _ in range(4):
        found = _solved(attrs.evolve(search, risk=risk), starts)
        draws, starts = units.draws(_fine(units), risk, found.setting[None]), [found.setting]
        least = float(units.fate(found.setting[None], draws, risk).failure[0])
        doubted = float(units.fate(found.setting[None], draws, risk, CAUTION).failure[0])
        before, risk = risk, float(np.clip(doubted, max(risk / 1000, LEAST_RISK), 0.9))
        if not units.size or before / 2 < risk < 2 * before:
            break
    return found, least


def _rounded(space: Settings, setting: Array) -> Array:
    """To about a hundred thousandth of each range."""
    ends = space.nearest(space.positions(setting[None]) + np.array([[-1e-4], [1e-4]]))
    short = setting.copy()
    for column, (axis, width) in enumerate(zip(space.box_axes, np.ptp(ends, axis=0), strict=True)):
        if width and not axis.count and axis.low < setting[column] < axis.high:
            short[column] = round(setting[column], -math.floor(math.log10(width / 2)))
    return short if space.contains(short[None])[0] else setting
