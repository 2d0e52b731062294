"""The laws of a version space that is no plane, tried on regions that have its shape."""

from __future__ import annotations

import json
import pickle
from unittest import SkipTest

import numpy as np
from hypothesis import strategies as st

from alframe.errors import ArgumentError
from alframe.files.description import describe
from alframe.geometry import Array
from alframe.interfaces import Turn
from alframe.interfaces.rule import UNDECIDED
from alframe.testing import proof_laws
from alframe.testing.common_laws import common_laws, require_capabilities
from alframe.testing.law import Example, Laws, Subject, require
from alframe.testing.regions import (
    draw_region,
    labelled,
    learner_for,
    points_and_truth,
    prover_told,
    proves,
    regions_of,
    run_on,
    told,
)
from alframe.testing.sampling import require_inside
from alframe.testing.strategies import seeds

LABELS_TO_LEARN = 30  # per number of a point

laws = Laws()


def behaviour(subject: Subject, seed: int) -> list[Array]:
    result = run_on(subject, regions_of(subject)[0], seed, 12)
    points = subject.manifold.sample(20, np.random.default_rng(0))
    return [result.history.points, result.classifier.decision_function(points)]


@laws.add(examples=6)
def rules_are_well_formed(subject: Subject, example: Example) -> None:
    """After any number of answers, even none, the rule gives a score a row and probabilities that
    add up, and the estimate is a share. Hypotheses that have a `proof` derive from `Proving`."""
    count = example.draw("answers", st.sampled_from([0, 1, 20]))
    region = draw_region(subject, example)
    hypotheses = told(subject, labelled(subject, region, rng := example.rng(), count))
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
    require_capabilities(hypotheses)


@laws.add(examples=2)
def rules_agree_with_themselves(subject: Subject, example: Example) -> None:
    """A row's score does not depend on its batch, its label is that of its score, and the label
    that is predicted is not the less probable one."""
    region, manifold = draw_region(subject, example), subject.manifold
    rule = told(subject, labelled(subject, region, example.rng(), 25)).rule
    points = np.asarray(manifold.sample(200, example.rng()), dtype=float)
    scores = rule.scores(manifold, points)
    apart = np.concatenate(
        [rule.scores(manifold, points[rows]) for rows in (np.s_[:1], np.s_[1:4])]
    )
    is_same = np.allclose(apart, scores[:4], 1e-4, 1e-6 * np.abs(scores[:4]).max())
    require(is_same, f"the scores {apart} became {scores[:4]} among other rows")
    require(np.array_equal(rule.labels(manifold, points), scores >= 0), "labels and scores differ")
    if rule.has_probabilities:  # they may be calibrated apart, so a near tie is let pass
        own = np.choose(scores >= 0, rule.probabilities(manifold, points).T)
        require(own.min() > 0.3, f"a predicted label has the probability {own.min():.3g}")


@laws.add(examples=3)
def proposes_what_can_be_asked(subject: Subject, example: Example) -> None:
    """Its questions belong to the manifold and can be asked, also in batches, after skips and with
    answers out of order, and it does not give up at once."""
    learner = learner_for(subject, example.draw("seed", seeds()), 16)
    region = draw_region(subject, example)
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
    region, labels = draw_region(subject, example), LABELS_TO_LEARN * subject.manifold.point_size
    result = run_on(subject, region, example.draw("seed", seeds()), labels)
    points, truth = points_and_truth(subject, region, example)
    error = np.mean(result.classifier.predict(points) != truth)
    rarer = min(truth.mean(), 1 - truth.mean())
    require(error <= rarer / 2, f"it is wrong on {error:.3f}; one label alone on {rarer:.3f}")


@laws.add(examples=3)
def is_rebuilt_by_its_answers(subject: Subject, example: Example) -> None:
    """New hypotheses that only observe the same answers go on in the same way, however often the
    old ones proposed or were read. Journals and `undo` rely on it."""
    seed, region = example.draw("seed", seeds()), draw_region(subject, example)
    replayed_at = example.draw("replayed after", st.sampled_from([13, 5]))
    unbroken, replayed = learner_for(subject, seed, 22), learner_for(subject, seed, 22)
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
    answers, manifold = labelled(subject, region, example.rng(), 20), subject.manifold
    asked, points = told(subject, answers[:5]), np.array([answer.point for answer in answers])
    asked.propose(Turn(1, (), (), 0, (), seed, 5))
    for answer in answers[5:]:
        asked.observe(answer)
    first, second = (each.rule.scores(manifold, points) for each in (asked, told(subject, answers)))
    require(np.allclose(first, second), "the rule depends on whether `propose` was called")


@laws.add(examples=2)
def rules_stay_as_they_are(subject: Subject, example: Example) -> None:
    """Later answers leave a rule alone, and it can be pickled. The check's bound relies on it."""
    region, manifold = draw_region(subject, example), subject.manifold
    answers = labelled(subject, region, example.rng(), 40)
    hypotheses, points = told(subject, answers[:10]), np.array([a.point for a in answers])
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
    region, manifold = draw_region(subject, example), subject.manifold
    rule = told(subject, labelled(subject, region, example.rng(), 25)).rule
    try:
        data = rule.data()
    except ArgumentError as reason:
        raise SkipTest(str(reason)) from None
    loaded = subject.component.load_rule(manifold, json.loads(json.dumps(describe(data))))
    points, _ = points_and_truth(subject, region, example)
    same = np.array_equal(loaded.labels(manifold, points), rule.labels(manifold, points))
    require(same, "the loaded rule predicts otherwise")


@laws.add(examples=2, when=proves)
def amends_only_what_is_proven(subject: Subject, example: Example) -> None:
    """`amended` gives an earlier rule the labels that are proven by now, and changes no other."""
    region, manifold = draw_region(subject, example), subject.manifold
    answers = labelled(subject, region, example.rng(), 40)
    earlier, hypotheses = told(subject, answers[:4]).rule, prover_told(subject, answers)
    points, _ = points_and_truth(subject, region, example)
    proven = hypotheses.proof.verdicts(points)
    expected = np.where(proven == UNDECIDED, earlier.labels(manifold, points), proven)
    differ = hypotheses.amended(earlier).labels(manifold, points) != expected
    require(not differ.any(), f"the amended label at {points[differ][:1]} is neither")


laws += proof_laws.laws
laws += common_laws(behaviour)
