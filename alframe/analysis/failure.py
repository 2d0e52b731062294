"""The probability of a no, for any rule and any density."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from alframe.analysis.every_run import EveryRun
from alframe.analysis.findings import Findings
from alframe.analysis.line import any_point, held_at
from alframe.analysis.sampler import DEVIATIONS, Margin, Sampler, WeightedPoints
from alframe.errors import ArgumentError
from alframe.geometry import Array, by_blocks
from alframe.interfaces import Limit, Manifold, Rule
from alframe.interfaces.roles import Roles
from alframe.options import require_two_classes, unknown
from alframe.wording import probability, scope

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
    scope: str = ""
    """Over what it is taken, in words."""
    note: str | None = None
    """Why the estimate says little, if so."""

    @property
    def reliability_index(self) -> float:
        """The normal score whose tail has the estimated probability, known as β."""
        from scipy.special import ndtri

        return -float(ndtri(self.estimate))

    def __float__(self) -> float:
        return self.estimate

    def data(self) -> dict[str, Any]:
        """As JSON, which has no infinity."""
        index = self.reliability_index
        return attrs.asdict(self) | {"reliability_index": index if math.isfinite(index) else None}

    @property
    def brief(self) -> str:
        """The estimate and its likely range, in words."""
        return self._text("")

    def _text(self, index: str) -> str:
        low, high = map(probability, self.likely)
        if not self.estimate:
            return f"likely under {high}"
        span = f"{low} to {high}" if self.likely[0] else f"under {high}"
        return f"{probability(self.estimate)}{index}, likely {span}"

    def __repr__(self) -> str:
        index = f" (reliability index {self.reliability_index:.2f})" * (self.estimate < 1)
        return ". ".join([f"{self._text(index)}, by the model's own estimate", *self.remarks])

    @property
    def remarks(self) -> list[str]:
        """The sentences that must go with the estimate."""
        missing = f"A share of {probability(self.unanswered)} is predicted to get no answer"
        missing += ", and the top of the range counts that as failing"
        scope = [f"It is taken {self.scope}"] * bool(self.scope)
        return scope + [missing] * bool(self.unanswered) + ([self.note] if self.note else [])


def find_failure(
    findings: Findings,
    error: float | None,
    at: Any = None,
    limit: str | None = None,
    changed: Callable[[Array], Array] | None = None,
) -> FailureProbability:
    """`error` is the rule's, bounded or guessed. It stands in where it has no probabilities.

    With `changed`, it is that of points which are changed so, without a share for each limit.
    """
    findings.require_answers()
    require_two_classes(findings.classes)
    manifold, held = findings.manifold, held_at(findings.manifold, at)
    roles = Roles(manifold, frozenset(held))

    def of_units(rule: Rule) -> Rule:
        if not (roles.cornered or changed):
            return rule
        return EveryRun(rule, lambda points: roles.runs(changed(points) if changed else points))

    rule, hints = of_units(findings.rule.roughened()), findings.failed
    is_told_apart = findings.spec and not changed and tells_limits_apart(rule, manifold)
    spec = findings.spec if is_told_apart else ()
    chosen = None if limit is None else _named(findings, limit, bool(spec))
    # A part's score depends on its mean, so an answer's point says nothing of it.
    sampler = Sampler(manifold, findings.density, held, None if roles.toleranced else hints)
    if rule.chance:
        failure = _under_scatter(sampler, rule, spec, chosen)
    else:
        failure = _without_scatter(sampler, rule, spec, chosen, _unknown_mass(findings, error, at))
    answer_rule = findings.answer_rule and of_units(findings.answer_rule)
    failure = _with_unanswered(failure, findings, sampler, rule, answer_rule)
    if findings.shares_noise:
        failure = attrs.evolve(failure, note="Runs share their noise, so the range is too narrow")
    return attrs.evolve(failure, scope=scope(manifold, findings.density, held))


def _unknown_mass(findings: Findings, error: float | None, at: Any) -> float:
    if not findings.rule.has_probabilities:
        # An error is a mean over the density, and says nothing of one slice.
        return 1.0 if error is None or at else error
    is_one_sided = len(set(findings.answered.values())) == 1
    return is_one_sided * 3 / (len(findings.answered) + 2)  # the rule of three


def _without_scatter(
    sampler: Sampler,
    rule: Rule,
    spec: Sequence[Limit],
    chosen: list[int] | None,
    unknown_mass: float,
) -> FailureProbability:
    """The mass that is predicted to fail, or to break the `chosen` limits."""
    manifold = sampler.manifold

    def of_limits(columns: list[int]) -> Margin:
        return lambda points: np.min([rule.margin(manifold, points, k) for k in columns], axis=0)

    margin = of_limits(chosen) if chosen else functools.partial(rule.scores, manifold)
    event, limits = sampler.event(margin), {}
    for k in chosen or range(len(spec)):
        # The event's own points measure a large part well, and a small one needs a search.
        limits[str(spec[k])] = share = _share(event, of_limits([k]))
        if share <= event.probability / 4:
            part = sampler.event(of_limits([k]), roughly=True)
            limits[str(spec[k])] = part.probability
            if part.probability > event.probability / 2:  # another limit drew the search away
                event = sampler.event(margin, known=part)
    low, high = _likely(sampler, rule, margin, event, of_part=bool(chosen))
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


def _with_unanswered(
    failure: FailureProbability,
    findings: Findings,
    sampler: Sampler,
    rule: Rule,
    answer_rule: Rule | None,
) -> FailureProbability:
    """A point without an answer may well fail, whatever the points around it do."""
    manifold = findings.manifold
    # Where runs scatter, one that crashed may have been a bad one, and its retry does not tell.
    mass = most = findings.unanswered.by_chance if rule.chance else 0.0
    if answer_rule:
        sampler = attrs.evolve(sampler, hints=findings.missed)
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
    probe = any_point(manifold)[None]
    return (rule.limit_rates if rule.chance else rule.margins)(manifold, probe) is not None


def _named(findings: Findings, limit: str, has_margins: bool) -> list[int]:
    """The positions of the limits that a measurement's name, or a limit as text, stands for."""
    spec = findings.spec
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
