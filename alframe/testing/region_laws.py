"""The laws of a version space that is no plane, tried on regions that have its shape."""

from __future__ import annotations

import functools
import json
import pickle
from unittest import SkipTest

import numpy as np
from hypothesis import strategies as st

from alframe.errors import ArgumentError
from alframe.geometry import Array
from alframe.interfaces import Answer, Hypotheses, Question, Role
from alframe.interfaces.rule import UNDECIDED
from alframe.run.driver import learn
from alframe.run.learner import Learner
from alframe.run.result import Result, Status
from alframe.run.setup import Setup
from alframe.storage.description import describe
from alframe.testing.common_laws import common_laws
from alframe.testing.law import Example, Laws, Region, Subject, require
from alframe.testing.sampling import require_inside
from alframe.testing.statistics import margin
from alframe.testing.strategies import seeds

SAMPLE = 3000
LABELS_TO_LEARN = 30  # per number of a point

laws = Laws()


def _is_above(edge: float, point: Array) -> bool:
    return bool(point[0] >= edge)


def _regions(subject: Subject) -> tuple[Region, ...]:
    """Those given, or else thresholds on the first number, which have almost any shape."""
    first = subject.manifold.sample(200, np.random.default_rng(0))[:, 0]
    edges = np.quantile(first, [0.3, 0.55, 0.8])
    return subject.regions or tuple(functools.partial(_is_above, edge) for edge in edges)


def _draw_region(subject: Subject, example: Example) -> Region:
    regions = _regions(subject)
    return regions[example.draw("region", st.integers(0, len(regions) - 1))]


def _labelled(
    subject: Subject, region: Region, rng: np.random.Generator, count: int
) -> list[Answer]:
    points = np.asarray(subject.manifold.sample(count, rng), dtype=float)
    return [Answer(Question(x, Role.EXAMPLE), bool(region(x))) for x in points]


def _test_points(subject: Subject, region: Region, example: Example) -> tuple[Array, Array]:
    answers = _labelled(subject, region, example.rng(), SAMPLE)
    return np.array([a.point for a in answers]), np.array([a.label for a in answers])


def _told(subject: Subject, answers: list[Answer]) -> Hypotheses:
    setup = Setup.build(subject.manifold, {"version_space": subject.component, "max_labels": 0})
    hypotheses = setup.version_space.begin(subject.manifold, setup.context(0, {}))
    for answer in answers:
        hypotheses.observe(answer)
    return hypotheses


def _learner(subject: Subject, seed: int, labels: int) -> Learner:
    return Learner(subject.manifold, version_space=subject.component, seed=seed, max_labels=labels)


def _run(subject: Subject, region: Region, seed: int, labels: int) -> Result:
    strategy = subject.component
    return learn(subject.manifold, region, version_space=strategy, seed=seed, max_labels=labels)


def _guaranteed(subject: Subject) -> bool:
    return bool(subject.component.guaranteed)


def behaviour(subject: Subject, seed: int) -> list[Array]:
    result = _run(subject, _regions(subject)[0], seed, 12)
    points = subject.manifold.sample(20, np.random.default_rng(0))
    return [result.history.points, result.classifier.decision_function(points)]


@laws.add(examples=6)
def rules_are_well_formed(subject: Subject, example: Example) -> None:
    """After any number of answers, even none, the rule gives a score a row and probabilities that
    add up, the estimate is a share, and there is a proof just if `guaranteed` says so."""
    count = example.draw("answers", st.sampled_from([0, 1, 20]))
    region = _draw_region(subject, example)
    hypotheses = _told(subject, _labelled(subject, region, rng := example.rng(), count))
    rule, manifold, estimate = hypotheses.rule, subject.manifold, hypotheses.estimated_error
    for rows in (5, 0):
        points = np.asarray(manifold.sample(5, rng), dtype=float)[:rows]
        scores = rule.scores(manifold, points)
        require(np.shape(scores) == (rows,) and not np.isnan(scores).any(), f"scores: {scores}")
        if rule.has_probabilities:
            chances = rule.probabilities(manifold, points)
            adds_up = np.shape(chances) == (rows, 2) and np.allclose(chances.sum(axis=1), 1)
            require(adds_up and (chances >= 0).all(), f"probabilities: {chances}")
    require(isinstance(rule.text(manifold), str), "text must give a string")
    require(estimate is None or 0 <= estimate <= 1, f"the estimated error is {estimate}")
    has_proof = hypotheses.proof is not None
    require(has_proof == _guaranteed(subject), f"set guaranteed = {has_proof}, to match `proof`")


@laws.add(examples=3)
def proposes_what_can_be_asked(subject: Subject, example: Example) -> None:
    """Its questions belong to the manifold and can be asked, also in batches, after skips and with
    answers out of order, and it does not give up at once."""
    learner = _learner(subject, example.draw("seed", seeds()), 16)
    region = _draw_region(subject, example)
    rng, manifold = example.rng(), subject.manifold
    while queries := learner.ask_batch(3):
        require_inside(manifold, np.array([query.point for query in queries]), "propose")
        query = queries[rng.integers(len(queries))]
        require(manifold.can_ask(query.point), f"{query.point} cannot be asked")
        if query.id % 5 == 1:
            learner.skip(query)
        else:
            learner.tell(query, region(query.point))
    require(learner.n_labels >= 4, f"it stopped after {learner.n_labels} labels")


@laws.add(examples=2)
def learns_the_region(subject: Subject, example: Example) -> None:
    """Within 30 true answers per number of a point, the rule makes at most half the mistakes of
    always giving the commoner label."""
    region, labels = _draw_region(subject, example), LABELS_TO_LEARN * subject.manifold.point_size
    result = _run(subject, region, example.draw("seed", seeds()), labels)
    points, truth = _test_points(subject, region, example)
    error = np.mean(result.classifier.predict(points) != truth)
    rarer = min(truth.mean(), 1 - truth.mean())
    require(error <= rarer / 2, f"it is wrong on {error:.3f}; one label alone on {rarer:.3f}")


@laws.add(examples=3)
def is_rebuilt_by_its_answers(subject: Subject, example: Example) -> None:
    """New hypotheses that only observe the same answers go on in the same way, however often the
    old ones proposed or were read. Journals and `undo` rely on it."""
    seed, region = example.draw("seed", seeds()), _draw_region(subject, example)
    replayed_at = example.draw("replayed after", st.sampled_from([13, 5]))
    unbroken, replayed = _learner(subject, seed, 22), _learner(subject, seed, 22)
    while not (unbroken.done or replayed.done):
        query, twin = unbroken.ask(), replayed.ask()
        same = np.allclose(query.point, twin.point, 1e-9, 1e-12)
        require(same, f"question {query.id} is {query.point}, but {twin.point} in a replay")
        unbroken.tell(query, label := region(query.point))
        replayed.tell(twin, label)
        if query.id % 4 == 2:
            unbroken.result()
        if unbroken.n_labels == replayed_at:
            replayed.tell(replayed.undo(), label)
    require(unbroken.done == replayed.done, "one of the run and its replay ended early")


@laws.add(examples=2)
def rules_stay_as_they_are(subject: Subject, example: Example) -> None:
    """Later answers leave a rule alone, and it can be pickled. The check's bound relies on it."""
    region, manifold = _draw_region(subject, example), subject.manifold
    answers = _labelled(subject, region, example.rng(), 40)
    hypotheses, points = _told(subject, answers[:10]), np.array([a.point for a in answers])
    rule = hypotheses.rule
    before = rule.scores(manifold, points).copy()
    for answer in answers[10:]:
        hypotheses.observe(answer)
    hypotheses.rule.scores(manifold, points)
    for each in (rule, pickle.loads(pickle.dumps(rule))):
        require(np.allclose(each.scores(manifold, points), before), "the rule's scores changed")


@laws.add(examples=2)
def rules_can_be_saved(subject: Subject, example: Example) -> None:
    """`load_rule` turns a rule's `data`, after JSON, into one that predicts the same."""
    region, manifold = _draw_region(subject, example), subject.manifold
    rule = _told(subject, _labelled(subject, region, example.rng(), 25)).rule
    try:
        data = rule.data()
    except ArgumentError as reason:
        raise SkipTest(str(reason)) from None
    loaded = subject.component.load_rule(manifold, json.loads(json.dumps(describe(data))))
    points, _ = _test_points(subject, region, example)
    same = np.array_equal(loaded.labels(manifold, points), rule.labels(manifold, points))
    require(same, "the loaded rule predicts otherwise")


@laws.add(examples=4, when=_guaranteed)
def proves_nothing_wrongly(subject: Subject, example: Example) -> None:
    """A run with true answers is not refuted. Its proven labels are true and predicted, and its
    bound covers its error."""
    region = _draw_region(subject, example)
    labels = example.draw("labels", st.sampled_from([25, 10]))
    result = _run(subject, region, example.draw("seed", seeds()), labels)
    require(result.status is not Status.REFUTED, f"it was refuted by {result.conflict}")
    points, truth = _test_points(subject, region, example)
    verdicts, wrong = result.verdicts(points), result.classifier.predict(points) != truth
    false = verdicts == np.where(truth, "no", "yes")
    require(not false.any(), f"the verdict at {points[false][:1]} is false")
    require(not (wrong & (verdicts != "undecided")).any(), "the rule contradicts the proof")
    error, bound = float(wrong.mean()), result.error_bound or 0.0
    require(error - margin(error, SAMPLE) <= bound, f"the bound is {bound}; the error {error}")


@laws.add(examples=2)
def amends_only_what_is_proven(subject: Subject, example: Example) -> None:
    """`amended` gives an earlier rule the labels that are proven by now, and changes no other."""
    region, manifold = _draw_region(subject, example), subject.manifold
    answers = _labelled(subject, region, example.rng(), 40)
    earlier, hypotheses = _told(subject, answers[:4]).rule, _told(subject, answers)
    points, _ = _test_points(subject, region, example)
    expected = earlier.labels(manifold, points)
    if proof := hypotheses.proof:
        expected = np.where((proven := proof.verdicts(points)) == UNDECIDED, expected, proven)
    differ = hypotheses.amended(earlier).labels(manifold, points) != expected
    require(not differ.any(), f"the amended label at {points[differ][:1]} is neither")


laws += common_laws(behaviour)
