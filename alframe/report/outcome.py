"""What a run has found, as data. `Result` adds the calls that a user makes on it."""

from __future__ import annotations

import contextlib
import enum
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import attrs

from alframe.analysis.design.best import Best, find_best, safest_design
from alframe.analysis.design.goal import Goal, read_goal
from alframe.analysis.design.space import DesignSpace, design_space
from alframe.analysis.design.tolerances import find_tolerances
from alframe.analysis.failure import FailureProbability, find_failure
from alframe.analysis.findings import Findings
from alframe.analysis.importance import find_importance
from alframe.analysis.modes import FailureMode, find_modes
from alframe.analysis.safest import Safest, find_safest
from alframe.analysis.shares import Shares
from alframe.analysis.window import Window, find_window
from alframe.bounds.bound import Bound
from alframe.classifier import Classifier
from alframe.errors import ArgumentError
from alframe.geometry import Array
from alframe.interfaces import Density
from alframe.interfaces.roles import Roles
from alframe.report.history import History
from alframe.report.provenance import Provenance

NO_BOUND = Bound(of="error", scope="")


class Status(enum.StrEnum):
    """How a run stands. Each is also its name as text."""

    RUNNING = "running"
    """There are more questions to ask."""
    CERTIFIED = "certified"
    """The goal is reached."""
    EXCEEDED = "exceeded"
    """The probability of failure is shown to be above `failure_below`."""
    BUDGET = "budget"
    """`max_labels` is spent. Any bound still holds."""
    PRECISION = "precision"
    """No further question can help. Any bound still holds."""
    REFUTED = "refuted"
    """The answers contradict what was assumed or claimed. There is no bound."""


class Suspect(NamedTuple):
    """An answer that is worth asking again."""

    id: int | None
    """Of its query, as `Learner.undo` takes it. An example has none."""
    point: Array
    """Where it was given."""
    label: Any
    """What was answered."""


@attrs.frozen(eq=False, repr=False, kw_only=True, slots=False)
class Outcome:
    status: Status
    """How the run stands."""
    reason: str
    """Why the run ended, and what to do about it."""
    bounds: tuple[Bound, ...]
    """What the run has shown of the probability of failure, and of the error, in that order."""
    estimated_error: float | None
    """The model's own guess, which is no bound; None where there is none."""
    unseen: float | None
    """How large a wrongly predicted part could well have gone unseen. It is no bound.

    Where parameters have distributions, it counts only parts that reach into the tails.
    """
    n_labels: int
    """How many answers were taken. Examples and skips do not count."""
    n_audited: int
    """How many proven labels the audit has tested."""
    mistakes: Mapping[str, int]
    """Among `n_checked`, by kind: "wrong yes", "wrong no", "wrong class" and "unanswered"."""
    n_failed: int
    """Questions at which the oracle failed. The next run asks those again that have no answer."""
    notes: tuple[str, ...]
    """What changed since the journal was last written, and what is set aside."""
    classifier: Classifier
    """What predicts. A bound on the error is about this one."""
    history: History
    """Every answer, in order."""
    conflict: tuple[tuple[Array, Any], ...]
    """When refuted, the (point, label) pairs that showed it."""
    suspects: tuple[Suspect, ...]
    """The answers that are most likely wrong, the worst first.

    For a refuted plane they are those without which the rest fit a plane, or above 128 dimensions
    just the `conflict`.
    """
    goal: Goal | None
    """What the run's `design` asked for."""
    provenance: Provenance
    """The method, the oracle, the dates and the units, for a report."""
    findings: Findings
    """The rule, the proof and the answers, from which the analyses work."""

    def withdraw(self, status: Status, reason: str) -> None:
        """Give up every bound and proof, in place, so that no one goes on reading "certified".

        Parameters
        ----------
        status : Status
            How the run stands from now on.
        reason : str
            Why, for its user.
        """
        findings = attrs.evolve(self.findings, proof=None, is_refuted=status == Status.REFUTED)
        vars(self).update(status=status, reason=reason, bounds=(), findings=findings)

    @property
    def _bound(self) -> Bound:
        return self.bounds[0] if self.bounds else NO_BOUND

    @property
    def error_bound(self) -> float | None:
        """The most that the probability of a wrong prediction can be; None without a guarantee."""
        return next((bound.high for bound in self.bounds if bound.of == "error"), None)

    @property
    def failure_bounds(self) -> tuple[float, float]:
        """With `failure_below`, the least and the most that the probability of failure can be."""
        return (self._bound.low, self._bound.high) if self._bound.of == "failure" else (0.0, 1.0)

    @property
    def confidence(self) -> float | None:
        """The probability that the bound holds; None where it always does, given `assumptions`."""
        return self._bound.confidence

    @property
    def premise(self) -> str | None:
        """What follows "certified if": a shape, or that answers repeat, where some were reused."""
        return self._bound.premise

    @property
    def assumptions(self) -> tuple[str, ...]:
        """All that the bound rests on."""
        return self._bound.assumptions

    @property
    def n_checked(self) -> int:
        """How many random points the bound rests on, asked or not."""
        return self._bound.n

    @property
    def density(self) -> Density:
        """Under which errors and probabilities are measured."""
        return self.findings.density

    @property
    def settings(self) -> Mapping[str, Any]:
        """The run's goals, its seed and its other numeric settings."""
        return self.findings.settings

    @property
    def radii(self) -> tuple[float, ...] | None:
        """For proven planes, the most that each factor's normal can be off, in radians."""
        proof = self.findings.proof
        return proof.attributes().get("radii") if proof else None

    @property
    def masses(self) -> Shares:
        """How the density divides among labels, verdicts and limits."""
        return self.findings.once(Shares.under)

    @property
    def shares(self) -> dict[str, float]:
        """About how much of the density is proven "yes", proven "no" and "undecided"."""
        return dict(self.masses.proven)

    @property
    def limits(self) -> dict[str, float]:
        """With a spec, about how much of the density is predicted to fail on each limit."""
        failure = self.stated_failure
        return dict((failure and failure.limits) or self.masses.failing)

    @property
    def _error(self) -> float | None:
        return self.estimated_error if self.error_bound is None else self.error_bound

    @property
    def _failure(self) -> FailureProbability:
        failure, (low, high) = self.findings.once(find_failure, self._error), self.failure_bounds
        if (low, high) == (0, 1):
            return failure
        return attrs.evolve(failure, low=low, high=high, confidence=self.confidence)

    @property
    def stated_failure(self) -> FailureProbability | None:
        """The failure probability where summaries show it unasked, as for random inputs."""
        findings = self.findings
        is_wanted = self.roles.scattering or "failure_below" in self.settings
        is_known = findings.advises and len(findings.classes) <= 2
        if is_known and is_wanted and (best := self.stated_best):
            return best.failure_probability
        return self._failure if is_wanted and is_known else None

    @property
    def roles(self) -> Roles:
        """Which parameters are settings, which scatter, and which are corners."""
        return Roles(self.findings.manifold)

    def _best(self, goal: Goal) -> Best | None:
        return self.findings.once(find_best, goal.or_else(self.goal), self._error)

    @property
    def stated_best(self) -> Best | None:
        """The best design that summaries show unasked, if `design` has an objective."""
        with contextlib.suppress(ArgumentError):  # too few runs have measured the objective
            return self._best(Goal()) if self.goal and self.goal.objective else None
        return None

    def _allowed(
        self, failure_below: float | None = None, given: Iterable[Any] = ()
    ) -> DesignSpace:
        """With the random inputs and corners that are named in `given` as further settings."""
        risk = read_goal({"failure_below": failure_below}).or_else(self.goal).risk(self.settings)
        return self.findings.once(design_space, risk, self._given(given))

    def _given(self, names: Iterable[Any]) -> frozenset[int]:
        roles, named = self.roles, set(names)
        unset = {*roles.scattering, *roles.cornered} - {*roles.toleranced}
        return frozenset(k for k in unset if roles.names([k])[0] in named)

    def _is_plain(self, given: Iterable[Any] = ()) -> bool:
        """Whether nothing scatters and no corner is left, once these parameters have values."""
        return Roles(self.findings.manifold, self._given(given)).is_plain

    def _along(self, name: str, at: Mapping[str, Any] | None) -> Findings:
        """Those in which to follow one parameter. They pick no value that the user left out."""
        given = [name, *(at.keys() if hasattr(at, "keys") else ())]  # type: ignore[union-attr]
        return self.findings if self._is_plain(given) else self._allowed(None, given)._findings

    def _window(
        self, including: Any = None, proven: bool | None = None, failure_below: float | None = None
    ) -> Window | None:
        if failure_below is not None and not self.roles.scattering:
            raise ArgumentError(
                "failure_below needs parameters with distributions, so leave it out"
            )
        if not self.roles.is_plain:
            return None if proven else self._allowed(failure_below).window(including)
        if including is None:
            return self.findings.once(find_window, None, proven)
        return find_window(self.findings, including, proven)

    def _tolerances(self, at: Mapping[str, Any]) -> dict[str, FailureProbability]:
        return dict(self.findings.once(find_tolerances, self._error, tuple(dict(at).items())))

    @property
    def safest(self) -> Safest | None:
        """The passing point with most room around it. None if none passes, or if refuted.

        With random inputs or corners it is the setting whose units are predicted to fail least,
        and None if there is no setting to choose.
        """
        if self.roles.is_plain:
            return self.findings.once(find_safest)
        return self.findings.once(safest_design, self._allowed()) if self.roles.chosen else None

    @property
    def importance(self) -> dict[str, float]:
        """Each parameter's share in what decides pass or fail, largest first, as the model sees it.

        The shares add up to 1. They are measured where the density meets the boundary, so for
        random inputs they are FORM's importance factors. Without a boundary the dict is empty.

        Raises
        ------
        ArgumentError
            Before the first answer, with more than two classes or 200 parameters, or if the space
            has no parameters with ranges or distributions.

        Examples
        --------
        >>> import alframe
        >>> space = alframe.manifold("ranges", parameters={"a": (0, 1), "b": (0, 1)})
        >>> settings = {"spec": {"y": {"max": 1.5}}, "max_labels": 20, "seed": 0}
        >>> result = alframe.learn(space, lambda x: {"y": x @ [1, 2]}, **settings)
        >>> {name: round(share, 1) for name, share in result.importance.items()}
        {'b': 0.8, 'a': 0.2}
        """
        return dict(self.findings.once(find_importance))

    @property
    def failure_modes(self) -> list[FailureMode]:
        """Each distinct way to fail, most probable first: by limit, and by separate region.

        They are the model's estimate. One with under 0.0001 of the first's probability is left
        out. `FailureMode` has an example.

        Raises
        ------
        ArgumentError
            As `importance` does.
        """
        return list(self.findings.once(find_modes))
