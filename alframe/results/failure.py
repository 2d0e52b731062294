"""The probability of a no, for any rule and any density."""

from __future__ import annotations

import contextlib
import functools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import attrs
import numpy as np

from alframe.errors import ArgumentError
from alframe.geometry import Array, by_blocks
from alframe.interfaces import Density, Limit, Manifold, NormalScores, Reach, Rule, in_scores
from alframe.options import unknown
from alframe.results.findings import Findings
from alframe.results.line import held_at
from alframe.results.wording import probability
from alframe.statistics.rare_events import RareEvent, TooConstrainedError, rare_event

if TYPE_CHECKING:
    from alframe.results.result import Result

Margin = Callable[[Array], Array]  # of points; negative in an event

DOUBT = 0.025  # a point with this chance of the other label counts toward the likely range
DEVIATIONS = 1.96
ENOUGH = 4000  # failures, at which plain sampling ends
MOST_DRAWN, MOST_NUMBERS = 2**21, 2**25
RATE_BANDS = 0.03 * 0.01 ** np.arange(6)
FEW = 10  # failures, below which a count says little


@attrs.frozen(kw_only=True, repr=False)
class FailureProbability:
    """How often a point from the density fails. Only `low` and `high` are a bound."""

    estimate: float
    """The mass that the rule predicts to fail. Under scatter, the share of all runs."""
    likely: tuple[float, float]
    """The model's own 95% range. It knows nothing of a way to fail that no answer has shown."""
    low: float = 0.0
    high: float = 1.0
    confidence: float | None = None
    """With which the probability is from `low` to `high`, under the result's assumptions."""
    limits: Mapping[str, float] = attrs.field(factory=dict)
    """The estimate for each limit of the spec. A point may break several."""
    unanswered: float = 0.0
    """The predicted mass at which the oracle gives no answer. The top of `likely` includes it."""
    sampling_error: float = 0.0
    """The standard error that sampling the rule adds, as a share of the estimate."""
    note: str | None = None
    """Why the estimate says little, if so."""

    @property
    def reliability_index(self) -> float:
        """The normal score whose tail has the estimated probability, known as β."""
        from scipy.special import ndtri

        return -float(ndtri(self.estimate))

    def data(self) -> dict[str, Any]:
        """As JSON, which has no infinity."""
        index = self.reliability_index
        return attrs.asdict(self) | {"reliability_index": index if math.isfinite(index) else None}

    def __repr__(self) -> str:
        low, high = map(probability, self.likely)
        text = f"likely under {high}"
        if self.estimate:
            index = f" (reliability index {self.reliability_index:.2f})" * (self.estimate < 1)
            span = f"{low} to {high}" if self.likely[0] else f"under {high}"
            text = f"{probability(self.estimate)}{index}, likely {span}"
        return ". ".join([f"{text}, by the model's own estimate", *self.remarks])

    @property
    def remarks(self) -> list[str]:
        """The sentences that must go with the estimate."""
        missing = f"A share of {probability(self.unanswered)} is predicted to get no answer"
        missing += ", and the top of the range counts that as failing"
        return [missing] * bool(self.unanswered) + ([self.note] if self.note else [])


class WeightedPoints(NamedTuple):
    """Weighted points at which a margin is negative."""

    points: Array
    weights: Array
    """Each point's probability."""
    error: float = 0.0
    """The relative standard error of their sum."""
    counted: int = 0
    """If they were counted among a sample, its size."""
    sampled: RareEvent | None = None

    @property
    def probability(self) -> float:
        return min(float(self.weights.sum()), 1.0)

    def range(self, mass: float) -> tuple[float, float]:
        """For a mass that was measured on these points, what sampling leaves open at 95%."""
        from scipy.special import betaincinv

        if count := self.counted:
            hits = min(mass * count, count)
            low = betaincinv(hits, count - hits + 1, DOUBT) if hits else 0.0
            high = betaincinv(hits + 1, count - hits, 1 - DOUBT) if hits < count else 1.0
            return float(low), float(high)
        factor = math.exp(DEVIATIONS * self.error)
        return mass / factor, min(
            mass * factor or (self.sampled.resolution if self.sampled else 0), 1
        )


@attrs.frozen(eq=False)
class Sampler:
    """Finds events under a density, with some columns `held`. Each call draws the same."""

    manifold: Manifold
    density: Density
    held: Mapping[int, float] = attrs.field(factory=dict)
    hints: Array | None = None
    """Points that are known to fail. A rule's score need not lead to each way of failing."""

    def event(
        self, margin: Margin, roughly: bool = False, known: WeightedPoints | None = None
    ) -> WeightedPoints:
        """By counting where points can be listed, in the scores if there are any, or by drawing."""
        manifold, density, rng = self.manifold, self.density, np.random.default_rng(0)
        has_scores = density.is_own_measure and isinstance(manifold, NormalScores)
        if not (has_scores and self.held) and (listed := density.listed_points(manifold)):
            return self._counted(margin, *listed)
        if has_scores:
            assert isinstance(manifold, NormalScores)
            effort = (0.04, 2000) if roughly else (0.012, 4000)
            with contextlib.suppress(TooConstrainedError):
                scored, start = (
                    in_scores(manifold, margin, self.held),
                    known.sampled if known else None,
                )
                found = rare_event(
                    scored, manifold.point_size, rng, *effort, start, self._scored_hints
                )
                points = manifold.from_scores(found.particles, self.held)
                return WeightedPoints(points, found.weights, found.error, sampled=found)
        return self._drawn(margin, rng)

    @property
    def _scored_hints(self) -> Array | None:
        if self.hints is None or not len(self.hints):
            return None
        assert isinstance(self.manifold, NormalScores)
        scores = self.manifold.to_scores(self.hints)
        scores[:, list(self.held)] = 0
        return scores

    def rated(self, rates: Callable[[Array], Array]) -> WeightedPoints:
        """Points weighted by the share of their runs that fail, in bands of that share."""
        points, weights, errors, top = [], [], [], np.inf
        for floor in RATE_BANDS:
            band = self.event(lambda x, f=floor: np.log(f / (rates(x) + 1e-300)), roughly=True)  # type: ignore[misc]
            own = by_blocks(rates, band.points) if len(band.points) else np.zeros(0)
            points.append(band.points[own <= top])
            weights.append((band.weights * own)[own <= top])
            errors.append(band.error * weights[-1].sum())
            if len(own) and (band.sampled or band.counted):  # the rates vary among the points too
                even = band.weights * weights[-1].sum() / band.weights.sum()
                errors.append(np.linalg.norm(band.weights * own * (own <= top) - even))
            total, top = sum(each.sum() for each in weights), floor
            if floor * (1 - band.probability) <= total / 100:
                break
        return WeightedPoints(
            np.vstack(points), np.hstack(weights), math.hypot(*errors) / (total or 1)
        )

    def _placed(self, points: Array) -> tuple[Array, Array]:
        """The points with the held values, and a mask of those that are then in the space."""
        if not self.held:
            return points, np.ones(len(points), dtype=bool)
        points = np.array(points, dtype=float)
        points[:, list(self.held)] = list(self.held.values())
        if not (inside := self.manifold.contains(points)).any():
            raise ArgumentError("the constraints leave next to no point with the values in at")
        return points[inside], inside

    def _counted(self, margin: Margin, points: Array, masses: Array) -> WeightedPoints:
        points, inside = self._placed(points)
        weights, failing = masses[inside] / masses[inside].sum(), by_blocks(margin, points) < 0
        # A grid's steps are the whole space, but a user's rows are only a sample of theirs.
        is_sample = not self.density.is_own_measure or self.manifold.reach is Reach.FINITE
        rows = round(1 / weights[weights > 0].min()) * is_sample
        return WeightedPoints(points[failing], weights[failing], counted=rows)

    def _drawn(self, margin: Margin, rng: np.random.Generator) -> WeightedPoints:
        most, found = min(MOST_DRAWN, MOST_NUMBERS // self.manifold.point_size), list[Array]()
        tried = drawn = 0
        while tried < most and sum(map(len, found)) < ENOUGH:
            count = min(max(tried, 2**13), most // 16)
            points, _ = self._placed(self.density.sample(self.manifold, count, rng))
            found.append(points[by_blocks(margin, points) < 0])
            tried, drawn = tried + count, drawn + len(points)
        hits = len(points := np.vstack(found))
        error = math.sqrt((1 - hits / drawn) / hits) if hits else 0.0
        return WeightedPoints(points, np.full(hits, 1 / drawn), error, counted=drawn)


def failure_probability(
    manifold: Manifold,
    rule: Rule,
    density: Density,
    spec: Sequence[Limit] = (),
    at: Mapping[str, Any] | None = None,
    limit: str | None = None,
    unknown_mass: float = 0.0,
    failed: Array | None = None,
) -> FailureProbability:
    """What `Result.failure_probability` gives, for a rule of two classes.

    `unknown_mass` is how much the rule may have wrong beyond what its probabilities say, and
    `failed` holds points that are known to fail.
    """
    sampler = Sampler(manifold, density, held_at(manifold, at), failed)
    has_margins = bool(spec) and tells_limits_apart(rule, manifold)
    chosen = _named(spec, limit, has_margins)

    def of_limits(columns: list[int]) -> Margin:
        return lambda points: np.asarray(rule.margins(manifold, points))[:, columns].min(axis=1)

    if rule.chance:
        return _under_scatter(sampler, rule, spec if has_margins else (), chosen if limit else None)
    margin = of_limits(chosen) if limit else lambda points: rule.scores(manifold, points)
    event = sampler.event(margin)
    limits = {}
    for k in chosen if has_margins else ():
        # The event's own points measure a large part well, and a small one needs a search.
        limits[str(spec[k])] = share = _share(event, of_limits([k]))
        if share <= event.probability / 4:
            part = sampler.event(of_limits([k]), roughly=True)
            limits[str(spec[k])] = part.probability
            if part.probability > event.probability / 2:  # another limit drew the search away
                event = sampler.event(margin, known=part)
    low, high = _likely(sampler, rule, margin, event, of_part=bool(limit))
    likely = max(low - unknown_mass, 0.0), min(high + unknown_mass, 1.0)
    return FailureProbability(
        estimate=event.probability,
        likely=likely,
        limits=_consistent(limits, event.probability),
        sampling_error=event.error,
        note=next(_doubts(event, likely), None),
    )


def _consistent(limits: dict[str, float], total: float) -> dict[str, float]:
    """Sampled apart, the parts may add up to a little less than the whole, or one exceed it."""
    factor = max(total / (sum(limits.values()) or 1), 1)
    return {name: min(factor * share, total) for name, share in limits.items()}


def _under_scatter(
    sampler: Sampler, rule: Rule, spec: Sequence[Limit], chosen: list[int] | None
) -> FailureProbability:
    """The share of all runs that fail, or that break the `chosen` limits."""
    manifold = sampler.manifold

    def rates(columns: list[int] | None, deviations: float, points: Array) -> Array:
        if columns is None:
            return np.asarray(rule.fail_rates(manifold, points, deviations))
        own = np.asarray(rule.limit_rates(manifold, points, deviations))[:, columns].sum(axis=1)
        # No number is both under its min and over its max, but a series may be.
        most = 1 if len(columns) == 1 else rates(None, deviations, points)
        return np.asarray(np.minimum(own, most))

    event, best, worst = (
        sampler.rated(functools.partial(rates, chosen, deviations))
        for deviations in (0, -DEVIATIONS, DEVIATIONS)
    )
    total, limits = event.probability, {}
    if spec:
        each = by_blocks(lambda x: np.asarray(rule.limit_rates(manifold, x)), event.points)
        shares = (
            event.weights / by_blocks(functools.partial(rates, chosen, 0), event.points)
        ) @ each
        for k in chosen or range(len(spec)):
            limits[str(spec[k])] = float(shares[k])
            if shares[k] < total / 20:
                limits[str(spec[k])] = sampler.rated(functools.partial(rates, [k], 0)).probability
    return FailureProbability(
        estimate=total,
        likely=(
            best.range(min(best.probability, total))[0],
            worst.range(max(worst.probability, total))[1],
        ),
        limits=_consistent(limits, total),
        sampling_error=event.error,
    )


def failure_of(result: Result, at: Any = None, limit: str | None = None) -> FailureProbability:
    findings = result.findings
    findings.require_answers()
    if len(findings.classes) > 2:
        raise ArgumentError("with more than two classes, none is the one that fails")
    unknown_mass = 0.0
    if not findings.rule.has_probabilities:
        errors = [e for e in (result.error_bound, result.estimated_error) if e is not None]
        # An error is a mean over the density, and says nothing of one slice.
        unknown_mass = errors[0] if errors and not at else 1.0
    elif len(set(findings.answered.values())) == 1:
        unknown_mass = 3 / (len(findings.answered) + 2)  # the rule of three
    parts = findings.manifold, findings.rule, result.density, findings.spec
    failed = findings.failed if findings.answered else None
    failure = failure_probability(*parts, at, limit, unknown_mass, failed)
    return _with_unanswered(failure, findings, result.density, held_at(findings.manifold, at))


def _with_unanswered(
    failure: FailureProbability, findings: Findings, density: Density, held: Mapping[int, float]
) -> FailureProbability:
    """A point without an answer may well fail, whatever the points around it do."""
    manifold, rule, answer_rule = findings.manifold, findings.rule, findings.answer_rule
    # Where runs scatter, one that crashed may have been a bad one, and its retry does not tell.
    mass = most = findings.unanswered.by_chance if findings.unanswered and rule.chance else 0.0
    if answer_rule:
        sampler = Sampler(manifold, density, held, findings.missed)
        event = sampler.event(functools.partial(answer_rule.scores, manifold), roughly=True)

        def may_hide_a_failure(points: Array) -> Array:
            room = rule_deviates(answer_rule, manifold, points) - DEVIATIONS
            return room if rule.chance else np.maximum(room, -rule.scores(manifold, points))

        hidden = sampler.event(may_hide_a_failure, roughly=True, known=event)
        mass, most = mass + event.probability, most + hidden.range(hidden.probability)[1]
    low, high = failure.likely
    high = min(max(high + most, mass), 1.0)
    return attrs.evolve(failure, unanswered=min(mass, 1.0), likely=(low, high))


def tells_limits_apart(rule: Rule, manifold: Manifold) -> bool:
    probe = np.asarray(manifold.sample(1, np.random.default_rng(0)), dtype=float)
    return (rule.limit_rates if rule.chance else rule.margins)(manifold, probe) is not None


def _named(spec: Sequence[Limit], limit: str | None, has_margins: bool) -> list[int]:
    """The positions of the limits that a measurement's name, or a limit as text, stands for."""
    if limit is None:
        return list(range(len(spec)))
    if not has_margins:
        cause = "this version space learned only from the labels" if spec else "the run had no spec"
        raise ArgumentError(f"the limits cannot be told apart, since {cause}")
    if not (found := [k for k, each in enumerate(spec) if str(limit) in (each.name, str(each))]):
        raise unknown("limit", limit, {text for each in spec for text in (each.name, str(each))})
    return found


def _share(event: WeightedPoints, margin: Margin) -> float:
    if not len(event.points):
        return 0.0
    return min(float(event.weights[by_blocks(margin, event.points) < 0].sum()), 1.0)


def rule_deviates(rule: Rule, manifold: Manifold, points: Array) -> Array:
    """The normal score of the probability of yes."""
    from scipy.special import ndtri

    chances = rule.probabilities(manifold, points)
    size = -ndtri(np.maximum(chances.min(axis=1), 1e-300))
    return np.asarray(np.where(chances[:, 0] > 0.5, -size, size))


def _likely(
    sampler: Sampler, rule: Rule, margin: Margin, event: WeightedPoints, of_part: bool
) -> tuple[float, float]:
    """From the mass that all but surely fails to the mass that well may.

    That takes the rule's errors to go together everywhere, which is the widest case. A rule has
    no probabilities for a part of its limits, so there all its doubt counts.
    """
    if not rule.has_probabilities:
        return event.range(event.probability)
    deviates = functools.partial(rule_deviates, rule, sampler.manifold)

    def may_fail(points: Array) -> Array:
        own, margins = deviates(points), margin(points)
        # Where the rule is too sure for float64, its margin still leads toward the failure.
        own = np.where(np.abs(own) > 37, np.sign(own) * (37 + np.arcsinh(np.abs(margins))), own)
        return np.where(margins < 0, -1.0, (np.abs(own) if of_part else own) - DEVIATIONS)

    wider = sampler.event(may_fail, roughly=True, known=event)
    # Two samplings differ by their errors, so a small excess is measured within the wider one.
    part = _share(wider, margin)
    most = wider.probability * (event.probability / part if part > wider.probability / 4 else 1)
    least = _share(event, lambda points: deviates(points) + DEVIATIONS)
    rough = wider if part <= wider.probability / 4 else event
    return event.range(least)[0], max(rough.range(most)[1], event.range(event.probability)[1])


def _doubts(event: WeightedPoints, likely: tuple[float, float]) -> Iterator[str]:
    if event.counted and (hits := round(event.probability * event.counted)) < FEW:
        yield (
            f"{f'Only {hits}' if hits else 'None'} of the {event.counted:,} points from the "
            f"density {'are' if hits > 1 else 'is'} predicted to fail, so they are too few to "
            "show this probability. Parameters with distributions have no such limit"
        )
    if not event.probability:
        yield "No point was found that is predicted to fail"
    if likely[1] > 10 * likely[0] and likely[1] > 3 * event.probability:
        yield "The answers are too few to know it"
