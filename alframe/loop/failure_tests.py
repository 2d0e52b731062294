"""When a run with `failure_below` tests that goal, from which side, and at which spread."""

from __future__ import annotations

import functools
import math
import warnings
from typing import Any, NamedTuple

import attrs
import numpy as np

from alframe.analysis.sampler import Sampler, WeightedPoints
from alframe.bounds.failure_claims import BATCH, TEST_RISK, FailsOften, FailsSeldom
from alframe.bounds.sample import SampleRecord
from alframe.errors import ArgumentError
from alframe.files.events import Event
from alframe.geometry import Array, by_blocks
from alframe.interfaces import NormalScores, Rule
from alframe.interfaces.context import TEST
from alframe.interfaces.roles import Roles
from alframe.interfaces.rule import UNDECIDED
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
from alframe.statistics.rare_events import clusters
from alframe.wording import probability

SPREADS = (1.5, 2.0, 2.5, 3.0, 3.5, 4.0, 4.5, 5.0)
PILOT = 20_000  # points that choose among the claims. No bound rests on them
MEASURED, MOST_MEASURED = 400_000, 2_000_000  # points that measure a rule
MOST_DRAWN = 5e7
DRAWS_PER_LABEL = 1e5  # the time that drawing takes counts too
GROWTH = 1.25  # of the answers, from one review to the next
PATIENCE = 100  # answers, before a goal may be called too costly
# Labels that a test may cost where no max_labels allows more.
MOST_LABELS, MOST_LABELS_WITH_PROOF = 400_000, 10_000


class Option(NamedTuple):
    """A claim as the pilot sees it, before the rule is measured."""

    claim: FailsSeldom | FailsOften
    cost: float  # in labels
    doubt: float  # the share of mistakes that the model expects, over the share that is allowed


class FailureTests(Schedule):
    @property
    def _goal(self) -> float:
        return float(self._context.failure_below or 0)

    @property
    def _aim(self) -> str:
        """All that a review's outcome depends on, besides the answers."""
        limit, risk = self._setup.settings.max_labels, self._evidence.risk
        return f"{self._setup.terms[:16]} {self._goal} {limit} {risk} "

    def _record_of(self, plan: Plan) -> dict[str, Any]:
        return super()._record_of(plan) | {"risk": self._evidence.risk}

    def _is_own(self, record: SampleRecord) -> bool:
        """The rule's mass was measured at the confidence of its day, and serves no higher one."""
        return super()._is_own(record) and bool(record.data["risk"] <= self._evidence.risk)

    def _claim(self, rule: Rule, data: dict[str, Any]) -> FailsSeldom | FailsOften | None:
        parts = rule, self._setup.manifold, self._setup.density, 0.0
        claim: FailsSeldom | FailsOften
        if data["failure"] == "below":
            claim = FailsSeldom(*parts, data["spread"], data["mass"])
            # Release 0.2 measured the mass without the clamped draws, so its bound may be false.
            is_old = claim.spread > 1 and not data.get("clamps")
            if is_old and claim.widely(PILOT, self._context.stream(TEST, 0))[1].any():
                return None
        else:
            centers = data["centers"] and np.array(data["centers"])
            claim = FailsOften(*parts, data["mass"], centers, data["cap"])
        claim = claim.for_goal(self._goal)
        return claim if claim.target > 0 else None

    def _plan(self, is_stuck: bool) -> Plan | None:
        evidence, latest = self._evidence, self._latest
        learned, count = evidence.counts.learned, len(evidence.observed)
        is_early = count < FEWEST_ANSWERS or (
            latest and learned < 10 + latest.data["taught"] * 4 / 3
        )
        # The ledger keeps each review, so that reopening a journal brings no further one.
        occasion = f"{self._aim}{_step(learned)}" + f" {evidence.counts.entries}" * is_stuck
        if (is_early and not is_stuck) or occasion in self._ledger.reviews:
            return None
        option = self._review()
        data = {"occasion": occasion, "cost": option and float(option.cost)}
        self._archive.add(Event("review", data=data), durable=False)
        if not (option and self._can_pay(option.cost)):
            return None
        # The longer the learning has taken, the less each further answer gains.
        is_ready = option.doubt <= (1 + (learned / max(option.cost, 1) * 2) ** 2) / 10
        if not (is_ready or is_stuck or self._labels_left <= 1.5 * option.cost):
            return None
        share = (
            SMALL_SHARE if len(evidence.labels_seen) < 2 else LATER_SHARE if latest else FIRST_SHARE
        )
        return Plan(self._measured(option.claim, self._share_of_all(share) * evidence.risk), share)

    def _can_pay(self, cost: float) -> bool:
        """With a proof, a test that is cut short still gives a useful bound."""
        has_proof = bool(self._evidence.prover)
        if self._setup.settings.max_labels is None:
            return cost <= (MOST_LABELS_WITH_PROOF if has_proof else MOST_LABELS)
        return cost <= self._labels_left * (10 if has_proof else 1)

    def _review(self) -> Option | None:
        """The cheapest claim that the model believes."""
        rule, setup = self._evidence.hypotheses.rule, self._setup
        sampler = Sampler(setup.manifold, setup.density)
        event = sampler.event(functools.partial(rule.scores, setup.manifold), roughly=True)
        is_above = event.probability > self._goal
        options = [self._above(rule, event)] if is_above else self._below(rule, event)
        return min(filter(None, options), key=lambda option: option.cost, default=None)

    def _above(self, rule: Rule, event: WeightedPoints) -> Option | None:
        claim = FailsOften(rule, self._setup.manifold, self._setup.density, 0.0)
        if event.sampled and event.probability < 0.01:
            rng, found = self._context.stream(TEST, 0), event.sampled
            scores = rng.choice(found.particles, 2000, p=found.weights / found.weights.sum())
            groups = clusters(scores, 8)
            centers = [scores[groups == group].mean(axis=0) for group in np.unique(groups)]
            claim = attrs.evolve(claim, centers=np.array(centers))
            claim = attrs.evolve(claim, cap=float(np.quantile(claim.weights(scores), 0.95)))
        claim = attrs.evolve(claim, mass=0.95 * event.probability).for_goal(self._goal)
        if claim.target <= 0:
            return None
        doubts = self._chances(rule, event.points, of=1) @ event.weights / event.probability
        return Option(claim, self._points_needed(claim.target), float(doubts) / claim.target)

    def _below(self, rule: Rule, event: WeightedPoints) -> list[Option | None]:
        plain = FailsSeldom(rule, self._setup.manifold, self._setup.density, 0.0)
        claims = [attrs.evolve(plain, spread=spread) for spread in SPREADS if self._may_widen]
        options = [self._weighed(claim, None) for claim in claims]
        if self._goal * MOST_MEASURED >= 200:
            return [*options, self._weighed(plain, event.probability)]
        # So small a mass cannot be measured, and the failures themselves are counted.
        ratio = event.probability / self._goal
        points = self._points_needed(self._goal) / max(1 - 1.4 * ratio, 1e-9) ** 2
        cost = points * self._unproven(self._context.probes[:512]) ** 2 + points / DRAWS_PER_LABEL
        doubt = self._evidence.hypotheses.estimated_error or 0.0
        option = Option(plain.for_goal(self._goal), cost, doubt / self._goal / 5)
        return [*options, option if points <= MOST_DRAWN else None]

    def _weighed(self, claim: FailsSeldom, mass: float | None) -> Option | None:
        points, passes = claim.judged(PILOT, self._context.stream(TEST, 0))
        mass = float(np.mean(~passes)) if mass is None else mass
        n = self._n_measured(claim)
        claim = attrs.evolve(claim, mass=mass + 4 * math.sqrt(mass / n) + 10 / n).for_goal(
            self._goal
        )
        if claim.target <= 0:
            return None
        doubt = self._chances(claim.rule, points[passes][:4000], of=0).mean() if passes.any() else 0
        cost = self._points_needed(claim.target) * self._unproven(points[passes][:512]) ** 2
        return Option(claim, cost, float(doubt) / claim.target)

    def _n_measured(self, claim: FailsSeldom | FailsOften) -> int:
        is_rare = isinstance(claim, FailsSeldom) and claim.spread == 1
        if isinstance(claim, FailsOften) and claim.centers is None:
            return int(np.clip(2000 / claim.mass, BATCH, MOST_MEASURED))
        return int(np.clip(2000 / self._goal, BATCH, MOST_MEASURED)) if is_rare else MEASURED

    def _measured(self, claim: FailsSeldom | FailsOften, risk: float) -> FailsSeldom | FailsOften:
        """With the mass that its rule predicts to fail, as a fresh sample bounds that."""
        if claim.mass is None:
            return claim
        n, confidence = self._n_measured(claim), 1 - risk * (1 - TEST_RISK)
        rng = self._context.stream(TEST, len(self._ledger.tests), self._evidence.counts.entries)
        if isinstance(claim, FailsSeldom):
            mass = binomial.upper_limit(claim.count_failures(n, rng), n, confidence)
        else:
            batches = math.ceil(n / BATCH)
            count = sum(len(claim.kept(BATCH, rng)) for _ in range(batches))
            mass = claim.cap * binomial.lower_limit(count, batches * BATCH, confidence)
        return attrs.evolve(claim, mass=mass).for_goal(self._goal)

    def _points_needed(self, target: float) -> int:
        return betting.points_needed(target, 0, FIRST_SHARE * TEST_RISK * self._evidence.risk)

    def _chances(self, rule: Rule, points: Array, of: int) -> Array:
        if not (rule.has_probabilities and len(points)):
            return np.zeros(len(points))
        return by_blocks(lambda x: rule.probabilities(self._setup.manifold, x)[:, of], points)

    def _unproven(self, points: Array) -> float:
        prover = self._evidence.prover
        return (
            float(np.mean(prover.proof.verdicts(points) == UNDECIDED))
            if prover and len(points)
            else 1.0
        )

    @functools.cached_property
    def _may_widen(self) -> bool:
        """It takes a convex yes side, and independent normal scores that no constraint cuts."""
        manifold, prover = self._setup.manifold, self._evidence.prover
        if not (prover and prover.proof.is_yes_convex and self._setup.density.is_own_measure):
            return False
        if self._context.tolerance:  # the answers that the bound is about need not be convex then
            return False
        # Over a count, the yes side is a staircase in the scores, and never convex.
        axes = manifold.box_axes or ()
        is_random = bool(axes) and not Roles(manifold).chosen and all(a.count < 2 for a in axes)
        return is_random and isinstance(manifold, NormalScores) and not manifold.is_constrained

    @property
    def why_out_of_reach(self) -> str | None:
        test, failures = self.current, self._failed_tests
        if test and not test.failed:
            return None
        if reason := self._why_skips_prevent_it:
            return reason
        if test and len(failures) + 1 >= MOST_FAILED:
            return (
                f"{MOST_FAILED} checks have failed, so the probability of failure is too near "
                "the goal for this model to tell. Choose another goal, or stop on max_labels."
            )
        is_open = (
            self._setup.settings.max_labels is None and self._evidence.counts.learned >= PATIENCE
        )
        reviews = self._ledger.reviews.items() if is_open else ()
        costs = [cost for occasion, cost in reviews if occasion.startswith(self._aim)]
        if not costs or (costs[-1] is not None and self._can_pay(costs[-1])):
            return None
        cost = f"about {costs[-1]:,.0f} runs" if costs[-1] else "more runs than can be had"
        return (
            f"showing on which side of {probability(self._goal)} the probability of failure lies "
            f"would take {cost}. {self._cheaper_ways}"
        )

    @property
    def _cheaper_ways(self) -> str:
        if self._evidence.prover:
            return "Choose a goal farther from the estimate, or allow the runs with max_labels."
        return (
            "It takes a few hundred if you can assume that the yes side is convex, or that each "
            'parameter only helps or hurts: set version_space to "convex" or "monotone". Without '
            "failure_below you get an estimate from a few dozen."
        )

    def warn_of_cost(self) -> None:
        manifold = self._setup.manifold
        if self._context.noise and not self._evidence.votes:
            raise ArgumentError(
                "with noise, failure_below needs a version space that proves, since a wrong answer "
                "would count as given. If runs really fail at random, give chance in its place"
            )
        if not all(map(manifold.can_ask, self._context.probes[:64])) and not self._evidence.prover:
            raise ArgumentError(
                "failure_below is checked at points from the density, but those cannot be asked on "
                "this manifold. Use a density on its steps or rows"
            )
        runs = binomial.fewest_trials(self._goal, self._setup.settings.confidence)
        if not (self._evidence.prover or self.current) and runs > min(self._labels_left, 500):
            warnings.warn(
                f"with no assumption, showing that the probability of failure is below "
                f"{probability(self._goal)} takes at least {runs:,} runs. {self._cheaper_ways}",
                stacklevel=4,
            )


def _step(count: int) -> int:
    """It rises by one whenever the answers have grown by `GROWTH`."""
    return int(math.log(max(count, FEWEST_ANSWERS - 1) / FEWEST_ANSWERS, GROWTH) + 1)
