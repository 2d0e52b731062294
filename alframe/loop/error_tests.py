"""When a run with an `error` tests its rule, and when it stops trying."""

from __future__ import annotations

import functools
import warnings
from typing import Any

import numpy as np

from alframe import registry
from alframe.bounds.claims import SmallError
from alframe.errors import ArgumentError
from alframe.interfaces import Rule
from alframe.interfaces.rule import UNDECIDED
from alframe.loop.evidence import Evidence
from alframe.loop.schedule import (
    FEWEST_ANSWERS,
    FIRST_SHARE,
    LATER_SHARE,
    MOST_FAILED,
    SMALL_SHARE,
    Plan,
    Schedule,
)
from alframe.statistics import betting, binomial

LEAST_ERROR = 1e-5  # a test for less would take over 400,000 points
FREE_ALLOWANCE = 0.2  # of the goal, by which the estimate may be higher where a test costs nothing


class ErrorTests(Schedule):
    @staticmethod
    def are_needed(evidence: Evidence) -> bool:
        """A goal that nothing can reach is refused."""
        context = evidence.context
        if evidence.converges or context.error is None:
            return False
        if context.error >= LEAST_ERROR:
            return True
        if evidence.prover and context.density.listed_points(context.manifold):
            return False
        raise ArgumentError(
            f"with {registry.name_of(evidence.setup.version_space)!r}, error must be at least "
            f"{LEAST_ERROR:g}, since it is checked by sample. Less takes a version space that "
            f"proves, and for a curved region a grid or rows"
            + evidence.setup.try_instead("diameter")
        )

    @property
    def _error(self) -> float:
        return float(self._context.error or 0)

    @functools.cached_property
    def _cost(self) -> int:
        """The points of a first test that meets no mistake."""
        return betting.points_needed(self._error, 0, FIRST_SHARE * self._evidence.risk)

    def _claim(self, rule: Rule, data: dict[str, Any]) -> SmallError:
        return SmallError(rule, self._setup.manifold, self._setup.density, self._error)

    def _plan(self, is_stuck: bool) -> Plan | None:
        share = self._share(is_stuck)
        return Plan(self._claim(self._evidence.hypotheses.rule, {}), share) if share else None

    def _share(self, is_stuck: bool) -> float | None:
        evidence, latest, estimates = self._evidence, self._latest, self._readings.estimates
        learned, before = evidence.counts.learned, latest.data["taught"] if latest else 0
        share = LATER_SHARE if latest else FIRST_SHARE
        if is_stuck or self._is_patient:
            return share
        if len(evidence.observed) < FEWEST_ANSWERS or (latest and learned < 10 + before * 4 / 3):
            return None
        estimate = estimates[-1][1] if estimates else 1.0
        if self._has_learned_enough(estimate):
            return share if len(evidence.labels_seen) > 1 else SMALL_SHARE
        earlier = [value for count, value in estimates if count <= learned / 2]
        is_stalled = not estimates or (earlier and estimate > 0.7 * earlier[-1])
        is_affordable = learned >= max(3 * FEWEST_ANSWERS, 2 * min(self._cost, 3 / estimate))
        return SMALL_SHARE if is_stalled and is_affordable else None

    def _proven_share(self) -> float:
        """About the share of a test's points that cost no question."""
        if not (prover := self._evidence.prover):
            return 0.0
        return float(np.mean(prover.proof.verdicts(self._landmarks[:256]) != UNDECIDED))

    def _has_learned_enough(self, estimate: float) -> bool:
        """Whether a test's likely mistakes would cost fewer labels than learning to avoid them."""
        # The longer the learning has taken, the less each further answer gains.
        excess = (
            estimate / self._error - (1 + (self._evidence.counts.learned / self._cost) ** 2) / 20
        )
        if not 0 < excess <= FREE_ALLOWANCE:
            return excess <= 0
        return excess <= FREE_ALLOWANCE * self._proven_share() ** 2

    @property
    def _is_patient(self) -> bool:
        """The last labels are best spent on a test, which ends with some bound."""
        limit, cost = self._setup.settings.max_labels or 0, float(self._cost)
        if self._labels_left > 1.7 * cost + self._setup.audit:
            return False
        cost *= 1 - self._proven_share()
        kept = np.clip(0.6 * limit, cost, 1.7 * cost) + self._setup.audit
        return bool(self._labels_left <= (kept if kept + FEWEST_ANSWERS <= limit else limit / 2))

    @property
    def why_out_of_reach(self) -> str | None:
        test = self.current
        if not (test and test.failed and (failures := self._failed_tests)):
            return None
        before = failures[-1]
        assert before.outcome
        n, mistakes = (
            test.n + before.outcome["n"],
            len(test.mistaken) + before.outcome["mistakes"],
        )
        least = binomial.lower_limit(max(mistakes, 1), n, 0.95)
        moved = np.mean(np.not_equal(test.record.data["landmarks"], before.data["landmarks"]))
        if least - self._error <= 1.5 * moved and len(failures) + 1 < MOST_FAILED:
            return None
        return self._why_skips_prevent_it or (
            f"the goal seems out of this model's reach. Its last two checks found {mistakes} "
            f"mistakes in {n:,} random points ({mistakes / n:.1%}), and the labels in between "
            f"changed only {moved:.1%} of its predictions. The answers may be noisy, or the model "
            "too simple. Ask for a larger error, use another version space, or stop on max_labels."
        )

    def warn_of_cost(self) -> None:
        context, limit, left = self._context, self._setup.settings.max_labels, self._labels_left
        manifold, goal = context.manifold, f"error={context.error:g}"
        if self._evidence.prover or self.current:
            return
        if np.mean([not manifold.can_ask(x) for x in context.probes[:256]]) > self._error:
            raise ArgumentError(
                f"{goal} is checked at points from the density, but those cannot be asked on this "
                "manifold. Use a density on its steps or rows, or stop on max_labels"
            )
        if context.noise >= self._error:
            message = f"{goal} is checked against the oracle's answers, so it cannot be reached"
            warnings.warn(
                f"{message} if as many as noise={context.noise:g} are wrong", stacklevel=4
            )
        if limit is None or not 0 < left < self._cost:
            return
        listed = context.density.listed_points(manifold)
        if not (listed and len(listed[0]) <= limit):
            warnings.warn(
                f"max_labels cannot pay for {goal}: the check alone takes at least {self._cost:,} "
                f"labels, besides the learning, and {left:,} are left. The run will end with a "
                "weaker bound",
                stacklevel=4,
            )
