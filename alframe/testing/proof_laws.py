"""The laws of a version space that is no plane, and that proves."""

from __future__ import annotations

from unittest import SkipTest

import attrs
import numpy as np
from hypothesis import strategies as st

from alframe import registry
from alframe.errors import ArgumentError
from alframe.geometry import Array
from alframe.interfaces import Answer, Proving, Question, Role
from alframe.report.outcome import Status
from alframe.testing.law import Example, Laws, Region, Subject, require
from alframe.testing.regions import (
    SAMPLE,
    draw_region,
    labelled,
    points_and_truth,
    prover_told,
    proves,
    run_on,
)
from alframe.testing.statistics import margin
from alframe.testing.strategies import seeds

PAIRS = 100
HALVINGS = 14
OTHER_SHAPE = (
    ". No `regions` were given, so thresholds on the first number were tried. If those break the "
    "premise, give `check` regions that keep it"
)

laws = Laws()


def _at_the_boundary(subject: Subject, region: Region, points: Array, truth: Array) -> Array:
    """Points that are no, and for each a yes just across the boundary."""
    count = min(PAIRS, int(truth.sum()), int((~truth).sum()))
    if not count:
        raise SkipTest("the region has only one label")
    ends = np.array([points[~truth][:count], points[truth][:count]])
    for _ in range(HALVINGS):
        middles = subject.manifold.points_between(ends[0], ends[1], np.full(count, 0.5))
        ends[[int(bool(region(x))) for x in middles], np.arange(count)] = middles
    return ends


def _examples(points: Array, label: bool) -> list[Answer]:
    return [Answer(Question(point, Role.EXAMPLE), label) for point in points]


def _require_true(subject: Subject, hypotheses: Proving, points: Array, truth: Array) -> None:
    hint = "" if subject.regions else OTHER_SHAPE
    require(not hypotheses.conflict, f"it reports a conflict{hint}")
    false = hypotheses.proof.verdicts(points) == ~truth
    require(not false.any(), f"the verdict at {points[false][:1]} is false{hint}")


def _told_if_served(subject: Subject, answers: list[Answer], **settings: float) -> Proving:
    try:
        return prover_told(subject, answers, **settings)
    except ArgumentError as reason:
        raise SkipTest(str(reason)) from None


@laws.add(examples=4, when=proves)
def proves_nothing_wrongly(subject: Subject, example: Example) -> None:
    """A run with true answers is not refuted. Its proven labels are true and predicted, and its
    bound covers its error."""
    region, hint = draw_region(subject, example), "" if subject.regions else OTHER_SHAPE
    labels = example.draw("labels", st.sampled_from([25, 10]))
    result = run_on(subject, region, example.draw("seed", seeds()), labels)
    require(result.status is not Status.REFUTED, f"it was refuted by {result.conflict}{hint}")
    points, truth = points_and_truth(subject, region, example)
    verdicts, wrong = result.verdicts(points), result.classifier.predict(points) != truth
    false = verdicts == np.where(truth, "no", "yes")
    require(not false.any(), f"the verdict at {points[false][:1]} is false{hint}")
    require(not (wrong & (verdicts != "undecided")).any(), "the rule contradicts the proof")
    error, bound = float(wrong.mean()), result.error_bound or 0.0
    require(error - margin(error, SAMPLE) <= bound, f"the bound is {bound}; the error {error}")


@laws.add(examples=2, when=proves)
def proves_nothing_across_the_boundary(subject: Subject, example: Example) -> None:
    """True answers very near the boundary prove no label on its other side."""
    region = draw_region(subject, example)
    nos, yeses = _at_the_boundary(subject, region, *points_and_truth(subject, region, example))
    hypotheses = prover_told(subject, [*_examples(nos[:10], False), *_examples(yeses[10:20], True)])
    truth = np.repeat([False, True], len(nos))
    _require_true(subject, hypotheses, np.vstack([nos, yeses]), truth)


@laws.add(examples=2, when=lambda s: proves(s) and bool(s.manifold.box_axes))
def covers_only_what_passes(subject: Subject, example: Example) -> None:
    """A box that the proof `covers` holds no point that fails. Proven windows rest on it."""
    region, manifold = draw_region(subject, example), subject.manifold
    answers = labelled(subject, region, example.rng(), 40)
    points, truth = points_and_truth(subject, region, example)
    is_choice = [bool(axis.choices) for axis in manifold.box_axes or ()]
    first, second = points[:200], np.where(is_choice, points[:200], points[200:400])
    lows, highs = np.minimum(first, second), np.maximum(first, second)
    for box in np.flatnonzero(prover_told(subject, answers).proof.covers(lows, highs)):
        inside = ((lows[box] <= points) & (points <= highs[box])).all(axis=1)
        example.show(low=lows[box], high=highs[box])
        require(truth[inside].all(), f"it covers {points[inside & ~truth][:1]}, which fails")


@laws.add(examples=2, when=proves)
def bound_heeds_the_density(subject: Subject, example: Example) -> None:
    """Under a density on the points that the rule gets wrong, the proof's bound is 1."""
    region, manifold = draw_region(subject, example), subject.manifold
    answers = labelled(subject, region, example.rng(), 40)
    points, truth = points_and_truth(subject, region, example)
    points = np.vstack(list(_at_the_boundary(subject, region, points, truth)))
    truth = np.arange(len(points)) >= len(points) // 2
    wrong = points[prover_told(subject, answers).rule.labels(manifold, points) != truth]
    if not len(wrong):
        raise SkipTest("the rule makes no mistake")
    density = registry.density("empirical", rows=wrong)
    proof = prover_told(subject, answers, density=density).proof
    require((bound := proof.bound(manifold, density)) >= 1 - 1e-9, f"it is {bound}")


@laws.add(examples=2, when=proves)
def proves_only_from_sure_answers(subject: Subject, example: Example) -> None:
    """Under `noise`, a wrong answer that is not `sure` proves nothing and refutes nothing."""
    region = draw_region(subject, example)
    answers = labelled(subject, region, example.rng(), 30)
    answers[::3] = [attrs.evolve(a, label=not a.label, sure=False) for a in answers[::3]]
    hypotheses = _told_if_served(subject, answers, noise=0.1)
    _require_true(subject, hypotheses, *points_and_truth(subject, region, example))


@laws.add(examples=2, when=proves)
def allows_for_the_tolerance(subject: Subject, example: Example) -> None:
    """Wrong answers well within `tolerance` of the boundary refute nothing."""
    if any(axis.count for axis in subject.manifold.box_axes or ()):
        raise SkipTest("a step may be wider than the tolerance")
    region = draw_region(subject, example)
    nos, yeses = _at_the_boundary(subject, region, *points_and_truth(subject, region, example))
    swapped = [*_examples(nos[:20], True), *_examples(yeses[:20], False)]
    hypotheses = _told_if_served(subject, swapped, tolerance=0.02)
    require(not hypotheses.conflict, "it reports a conflict. Count the tolerance, or refuse one")
