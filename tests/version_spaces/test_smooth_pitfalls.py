"""`smooth` on regions and numbers that once misled it."""

import numpy as np
import pytest

import alframe
from alframe_version_spaces.smooth import Smooth, coverage
from alframe_version_spaces.smooth.region import everywhere
from tests.simulators import TASKS, pitfalls
from tests.simulators.shapes import below


def space(task):
    return alframe.manifold("ranges", parameters=task.parameters)


def learn(task, labels, seed=0, **settings):
    settings = {"spec": task.spec, "max_labels": labels, "seed": seed} | settings
    return alframe.learn(space(task), task.measure, version_space="smooth", **settings)


def told(task, points):
    manifold = space(task)
    context = alframe.Context(manifold=manifold, density=alframe.density("uniform"), seed=0)
    hypotheses = Smooth().begin(manifold, context)
    for point, label in zip(points, task.labels(points), strict=True):
        hypotheses.observe(alframe.Answer(alframe.Question(point), bool(label)))
    return hypotheses


@pytest.mark.slow
@pytest.mark.parametrize("task", pitfalls.SLABS, ids=lambda task: task.name)
def test_it_finds_both_sides_of_a_slab(task):
    result = alframe.learn(space(task), task.passes, version_space="smooth", max_labels=40, seed=2)
    means, limits = result.history.points.mean(axis=1), task.spec["mean"]
    assert (means < limits["min"]).sum() > 2 and (means > limits["max"]).sum() > 2


def test_a_side_without_answers_counts_as_unseen():
    task = pitfalls.SLABS[0]
    points = np.random.default_rng(0).random((400, 6))
    points = points[points.mean(axis=1) < 0.58][:150]
    hypotheses = told(task, points)
    error = task.error(lambda x: hypotheses.rule.labels(space(task), x))
    assert hypotheses.estimated_error < 0.05 < 0.2 < error < 2 * hypotheses.unseen


def test_for_random_answers_the_unseen_mass_is_what_they_miss_one_time_in_twenty():
    rng, flat = np.random.default_rng(0), [everywhere(4, 1.0, 1.0)]
    found = [
        coverage.unseen(flat, rng.random((50, 4)), rng.random((2000, 4)), rng) for _ in range(9)
    ]
    assert np.median(found) == pytest.approx(1 - 0.05 ** (1 / 50), rel=0.3)


def test_the_estimate_has_no_floor():
    task = below("plane", 2, 0.9, lambda a, b: a + b)
    result = learn(task, 20)
    assert 0 < result.estimated_error < 0.2 / 22**2
    assert task.error(result.classifier.predict) < 1e-4


@pytest.mark.slow
@pytest.mark.parametrize("penalty", [3.0, 1e10, np.inf, np.finfo(float).max])
def test_a_penalty_does_no_more_harm_than_nan(penalty):
    task = pitfalls.penalised(penalty)
    result = learn(task, 36)
    assert task.error(result.classifier.predict) < 0.006
    assert result.limits["y <= 0.5"] == pytest.approx(1 - task.truth[1].mean(), abs=0.02)


@pytest.mark.parametrize("seed", [0, 102, 106])
def test_few_runs_go_to_a_plateau(seed):
    result = learn(pitfalls.PLATEAU, 30, seed)
    assert (result.history.points >= 990).sum() <= 5  # 5.5 would by chance
    assert pitfalls.PLATEAU.error(result.classifier.predict) < 0.001


def test_each_of_four_rare_modes_in_one_array_is_learned():
    rows = np.random.default_rng(0).standard_normal((100_000, 2))
    result = learn(pitfalls.MODES, 40, 1, density=alframe.density("empirical", rows=rows))
    assert np.sum(result.classifier.predict(rows) != pitfalls.MODES.labels(rows)) <= 3


def test_a_series_may_change_its_length():
    task, manifold = TASKS["ball2"], space(TASKS["ball2"])
    spec = (alframe.Limit("distance", "max", 0.33),)
    context = alframe.Context(
        manifold=manifold, density=alframe.density("uniform"), seed=0, spec=spec
    )
    hypotheses, rng = Smooth().begin(manifold, context), np.random.default_rng(0)
    for point in rng.random((40, 2)):
        series = task.measure(point)["distance"] * np.linspace(1, 0, rng.integers(1, 9))
        measured = {"distance": series}
        hypotheses.observe(
            alframe.Answer(alframe.Question(point), task.passes(point), measurements=measured)
        )
    assert task.error(lambda x: hypotheses.rule.labels(manifold, x)) < 0.01
