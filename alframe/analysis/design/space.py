"""The design space: all settings whose units fail seldom enough."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Mapping
from typing import Any

import attrs
import numpy as np

from alframe.analysis.design.rules import STAGES, Allowed
from alframe.analysis.design.units import Units
from alframe.analysis.edges import Edges, find_edges
from alframe.analysis.findings import Findings, Prediction
from alframe.analysis.window import Window, find_window
from alframe.errors import ArgumentError
from alframe.geometry import Array
from alframe.interfaces import names_of
from alframe.interfaces.roles import Roles
from alframe.options import printable
from alframe.wording import Kind, Statement, rough_percent, unit_scope

MOST_PARAMETERS = 200
SAMPLE = 512  # settings, for its share
CORRECTIONS = 5  # of a window's sketch


def units_of(findings: Findings, given: frozenset[int] = frozenset()) -> Units:
    findings.passing_axes("a design", MOST_PARAMETERS)
    roles = Roles(findings.manifold, given)
    if roles.scattering and not findings.density.is_own_measure:
        raise ArgumentError("a design goes by the parameters' distributions, so leave density out")
    rule = findings.rule.roughened() if roles.scattering else findings.rule
    return Units(roles, rule, findings.answer_rule)


@attrs.frozen(eq=False, repr=False, slots=False)
class DesignSpace:
    """The settings at which a unit is predicted to fail seldom enough, at any of its corners.

    `Result.design_space` makes one. All that it says is the model's estimate. Its rows name the
    settings only, and a part with a tolerance is given by its mean.

    Examples
    --------
    >>> import alframe
    >>> load = {"distribution": "normal", "mean": 5, "sd": 1}
    >>> space = alframe.manifold("ranges", parameters={"strength": (4, 10), "load": load})
    >>> settings = {"spec": {"reserve": {"min": 0}}, "max_labels": 15, "seed": 0}
    >>> result = alframe.learn(space, lambda x: {"reserve": x[0] - x[1]}, **settings)
    >>> allowed = result.design_space(failure_below=0.025)
    >>> round(allowed.edges("strength")[0].estimate, 1)
    7.0
    """

    _plain: Findings
    failure_below: float
    """The most that a unit's probability of failure may be."""
    _given: frozenset[int] = frozenset()

    @functools.cached_property
    def _rule(self) -> Allowed:
        return Allowed(units_of(self._plain, self._given), self.failure_below)

    @property
    def _roles(self) -> Roles:
        return self._rule.units.roles

    @functools.cached_property
    def _findings(self) -> Findings:
        """As if a run among the settings had learned this rule."""
        return self._plain.derived(self._roles.settings, self._rule)

    @functools.cached_property
    def _sketched(self) -> Findings:
        return attrs.evolve(self._findings, rule=self._rule.sketch())

    def failure_probability(self, X: Any) -> Array:
        """How often a unit fails that is built to each row.

        It is sampled to within a few percent near `failure_below`, and more roughly far below it.
        `Result.failure_probability` is finer, and has a likely range.

        Parameters
        ----------
        X : list, array or table
            The settings.

        Returns
        -------
        array of float
        """
        settings = self._roles.settings.points(X)
        # Few rows can afford all the draws.
        stages = STAGES[2 if len(settings) <= 256 else int(len(settings) <= 4096) :]
        return self._rule.fate(settings, 0, stages).failure

    def predict(self, X: Any) -> Prediction:
        """Which rows are allowed.

        Parameters
        ----------
        X : list, array or table
            The settings.

        Returns
        -------
        Prediction
        """
        return self._findings.prediction(self._roles.settings.points(X))

    def edges(self, name: str, at: Mapping[str, Any] | None = None) -> Edges:
        """Where the design space begins and ends along one setting.

        Parameters
        ----------
        name : str
            The setting to vary.
        at : dict, optional
            The values of the other settings.

        Returns
        -------
        Edges
        """
        self._require_settings([name, *(at if isinstance(at, Mapping) else ())])
        return find_edges(self._findings, name, at)

    def _require_settings(self, names: Iterable[Any]) -> None:
        roles = self._roles
        for name in set(names) & {*names_of(roles.manifold)} - {*roles.settings.names}:
            raise ArgumentError(f"{name!r} has a distribution or is a corner, so it is no setting")

    def window(self, including: Mapping[str, Any] | None = None) -> Window | None:
        """The largest box of settings that are all allowed, with room for the model's doubt.

        Parameters
        ----------
        including : dict, optional
            For some settings, a value or a list of values that the window must hold.

        Returns
        -------
        Window or None
        """
        self._require_settings(including if isinstance(including, Mapping) else ())
        return self._window if including is None else self._find_window(including)

    @functools.cached_property
    def _window(self) -> Window | None:
        return self._find_window(None)

    def _find_window(self, including: Mapping[str, Any] | None) -> Window | None:
        """The sketch finds it, and is corrected until the exact rule agrees at its worst points."""
        findings, rule, risk = self._sketched, self._rule, self.failure_below
        shift, window = 0.0, None
        for _ in range(CORRECTIONS if findings.advises else 0):
            sketch: Any = findings.rule
            if (window := find_window(findings, including, margin=shift, start=window)) is None:
                return None
            worst = np.vstack([*window.worst_points(), window.sample(32, np.random.default_rng(0))])
            fate = rule.fate(worst, 0, STAGES[-1:])
            doubted = rule.fate(worst, 2, STAGES[-1:]) if rule.units.size else fate
            if not rule.units.size or doubted.failure.max() <= 1.03 * risk:
                failure = float(fate.failure.max()) if rule.units.size else None
                return window.of_units(self._roles, failure, len(self._plain.missed))
            findings = attrs.evolve(findings, rule=(sketch := sketch.refined(worst)))
            lowered = sketch.lowered(findings.manifold, worst, 2)[:, 0]
            shift = max(float((lowered - doubted.room).max()), shift)
        return None

    @functools.cached_property
    def share(self) -> float:
        """About how much of all settings it holds, in each one's own scale."""
        settings = self._roles.settings.sample(SAMPLE, np.random.default_rng(0))
        return float(np.mean(self._rule.fate(settings, 0, STAGES[:2]).room >= 0))

    @property
    def condition(self) -> str:
        """What an allowed setting is predicted to do, in words."""
        where = unit_scope(self._roles)
        if self._rule.units.size:
            return f"fail with a probability under {self.failure_below:g}, {where}"
        return f"pass at every corner of {', '.join(self._roles.names(self._roles.cornered))}"

    @property
    def statement(self) -> Statement:
        """What it claims."""
        size = f"about {rough_percent(self.share)}" if self.share else f"under 1 in {SAMPLE}"
        text = f"{size} of all settings are predicted to {self.condition}"
        return Statement("allowed", text, Kind.ESTIMATE, "That is the model's estimate")

    def __repr__(self) -> str:
        return printable(f"Design space: {self.statement}.")


def design_space(
    findings: Findings, risk: float, given: frozenset[int] = frozenset()
) -> DesignSpace:
    """With the `given` random inputs and corners as further settings."""
    space = DesignSpace(findings, risk, given)
    _ = space._roles.settings  # so that a space without any is refused at once
    return space
