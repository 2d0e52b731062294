"""The bounds of `box` and `simplex`, against exact arithmetic."""

import contextlib
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import alframe
from tests.truth import answer, exact_dot, exact_plane, liar, plane, true_error, unit_vector

both = pytest.mark.parametrize("strategy", ["box", "simplex"])
seeds = st.integers(0, 2**32)


def sphere(size):
    return alframe.manifold("sphere", dim=size - 1)


def near_boundary(normal, seed):
    """Directions at every distance from the true boundary."""
    rng = np.random.default_rng(seed)
    points = rng.standard_normal((60, len(normal)))
    points -= np.outer(points @ normal, normal) / (normal @ normal)
    return points + np.outer(rng.choice([-1, 1], 60) * np.logspace(-17, 0, 60), normal)


@pytest.mark.slow
@both
@given(
    normal=st.lists(
        st.sampled_from([0, 0, 1, -1, 1e-9]) | st.floats(-1, 1), min_size=2, max_size=6
    ),
    error=st.sampled_from([0.3, 1e-2, 1e-6, 1e-12, 0]),
    seed=seeds,
)
def test_bound_holds_in_exact_arithmetic(strategy, normal, error, seed):
    normal = np.array(normal if max(map(abs, normal)) > 1e-12 else [1.0, *normal[1:]], dtype=float)
    result = alframe.learn(
        sphere(len(normal)), exact_plane(normal), error=error, seed=seed, version_space=strategy
    )
    assert result.status == ("certified" if result.error_bound <= error else "precision")
    assert true_error(result, normal) <= result.error_bound <= max(error, 1e-8)
    points = near_boundary(normal, seed)
    certain = points[result.certain(points)]
    assert list(result.classifier.predict(certain)) == [exact_dot(x, normal) >= 0 for x in certain]


@both
@given(size=st.integers(2, 12), labels=st.integers(0, 120), seed=seeds)
def test_bound_holds_at_any_budget(strategy, size, labels, seed):
    normal = unit_vector(size, seed)
    result = alframe.learn(
        sphere(size), plane(normal), max_labels=labels, seed=seed, version_space=strategy
    )
    assert result.n_labels <= labels
    assert true_error(result, normal) <= result.error_bound


@both
@pytest.mark.parametrize("cuts", [(0,), (1, 2), (0, 1, 2), (7,), (3, 20)])
def test_target_exactly_on_cuts(strategy, cuts):
    settings = {"error": 1e-7, "seed": 3, "version_space": strategy}
    first = unit_vector(4, 1)
    asked = alframe.learn(sphere(4), plane(first), **settings).history.points[list(cuts)]
    normal = first - np.linalg.pinv(asked) @ (asked @ first)
    result = alframe.learn(sphere(4), exact_plane(normal), **settings)
    assert true_error(result, normal) <= result.error_bound < 1e-6


@pytest.mark.slow
@both
@pytest.mark.parametrize(("size", "error"), [(80, 1e-6), (200, 1e-3)])
def test_high_dimension_keeps_the_target(strategy, size, error):
    normal = unit_vector(size, 0)
    result = alframe.learn(sphere(size), plane(normal), error=error, seed=0, version_space=strategy)
    assert result.status in ("certified", "precision")
    assert true_error(result, normal) <= result.error_bound < 0.05


@pytest.mark.slow
@both
@given(
    size=st.integers(2, 8),
    tolerance=st.sampled_from([0.3, 0.03, 1e-3, 1e-7]),
    lies=st.sampled_from(["wrong", "yes", "no", "random"]),
    seed=seeds,
)
def test_tolerance_survives_a_liar(strategy, size, tolerance, lies, seed):
    normal = unit_vector(size, seed)
    result = alframe.learn(
        sphere(size),
        liar(normal, tolerance, lies),
        error=tolerance / 10,
        tolerance=tolerance,
        seed=seed,
        version_space=strategy,
    )
    assert result.status == "precision"
    assert true_error(result, normal) <= result.error_bound
    points = near_boundary(normal, seed)
    certain = points[result.certain(points)]
    assert np.array_equal(result.classifier.predict(certain), certain @ normal >= 0)


def test_a_liar_breaks_the_bound_without_tolerance():
    normal = unit_vector(5, 0)
    result = alframe.learn(sphere(5), liar(normal, 1e-2, "wrong"), error=1e-6, seed=0, audit=0)
    assert true_error(result, normal) > result.error_bound


@pytest.mark.slow
@both
@given(offset=st.sampled_from([0, 1e3, 1e9]), far=st.sampled_from([0, 1e2, 1e6, 1e12]), seed=seeds)
def test_boundary_far_from_the_charts_center(strategy, offset, far, seed):
    scale, weights = np.array([2.0**-10, 1, 2.0**12]), unit_vector(3, seed)
    space = alframe.manifold("euclidean", dim=3, center=offset, scale=scale)
    coef = weights / scale
    intercept = far - coef.sum() * offset
    result = alframe.learn(
        space, lambda x: x @ coef + intercept >= 0, error=1e-9, seed=seed, version_space=strategy
    )
    lifted = [*weights, exact_dot([*coef, intercept], [offset] * 3 + [1])]
    assert result.status != "refuted"
    assert true_error(result, lifted) <= result.error_bound


@both
def test_diameter_stop(strategy):
    normal = unit_vector(6, 2)
    result = alframe.learn(sphere(6), plane(normal), diameter=0.01, seed=1, version_space=strategy)
    assert result.status == "certified"
    assert true_error(result, normal) * math.pi <= result.radii[0] < 0.01


@pytest.mark.slow
@both
@given(seed=seeds, k=st.integers(2, 20))
def test_batches_in_any_order(strategy, seed, k):
    normal, rng = unit_vector(8, seed), np.random.default_rng(seed)
    learner = alframe.Learner(sphere(8), error=1e-3, seed=seed, version_space=strategy)
    while not learner.done:
        batch = learner.ask_batch(k)
        assert 1 <= len({query.point.tobytes() for query in batch}) == len(batch) <= k
        for position in rng.permutation(len(batch))[: rng.integers(1, k + 1)]:
            learner.tell(batch[position], plane(normal)(batch[position].point))
    result = learner.result()
    assert result.status == "certified"
    assert true_error(result, normal) <= result.error_bound <= 1e-3


@pytest.mark.slow
@given(seed=seeds)
def test_box_works_around_skips(seed):
    normal, rng = unit_vector(6, seed), np.random.default_rng(seed)
    learner = alframe.Learner(sphere(6), error=1e-3, seed=seed)
    answer(learner, plane(normal), 1)
    while not learner.done:
        if rng.random() < 0.3:
            learner.skip(learner.ask())
        else:
            answer(learner, plane(normal), 1)
    result = learner.result()
    assert result.status == "certified"
    assert true_error(result, normal) <= result.error_bound


@pytest.mark.slow
@both
@given(seed=seeds)
def test_cuts_it_did_not_propose_do_no_harm(strategy, seed):
    """A journal from another release may hold any cuts."""
    rng = np.random.default_rng(seed)
    normal = unit_vector(4, seed)
    learner = alframe.Learner(sphere(4), error=1e-5, seed=seed, version_space=strategy)
    while not learner.done:
        stray = unit_vector(4, rng.integers(2**32))
        learner.hypotheses.certificate.cells[0].cut(stray, plane(normal)(stray), 1e-15)
        result = answer(learner, plane(normal), 5)
    assert true_error(result, normal) <= result.error_bound <= 1e-5


def test_box_needs_fewer_labels_than_simplex():
    def labels(strategy):
        settings = {"error": 1e-3, "audit": 0, "version_space": strategy}
        runs = (
            alframe.learn(sphere(10), plane(unit_vector(10, s)), seed=s, **settings)
            for s in range(20)
        )
        return np.mean([run.n_labels for run in runs])

    assert 77.8 < labels("box") < 93.4 < labels("simplex") < 112


@pytest.mark.slow
@both
@given(size=st.integers(2, 9), seed=seeds)
def test_bound_holds_through_any_mix_of_undo_skip_and_late_answers(strategy, size, seed):
    normal, rng, asked = unit_vector(size, seed), np.random.default_rng(seed), []
    learner = alframe.Learner(
        sphere(size), max_labels=60, audit=0, seed=seed, version_space=strategy
    )
    for draw in rng.random(120):
        asked += learner.ask_batch(int(rng.integers(1, 4)))
        query = asked[-min(int(rng.integers(1, 7)), len(asked))]
        with contextlib.suppress(alframe.ArgumentError):  # already answered, or nothing to undo
            if draw < 0.15:
                learner.undo()
            elif draw < 0.2:
                learner.skip(query)
            else:
                learner.tell(query, plane(normal)(query.point))
    result = learner.result()
    assert true_error(result, normal) <= result.error_bound


def test_box_ignores_a_contest_answered_before_its_sign():
    for seed in range(200):
        normal = unit_vector(8, seed)
        learner = alframe.Learner(sphere(8), max_labels=22, seed=seed, audit=0)
        answer(learner, plane(normal), 2)
        contest = learner.ask()
        learner.undo()
        sign = learner.ask()
        learner.tell(contest, plane(normal)(contest.point))
        learner.skip(sign)
        answer(learner, plane(normal))
        (cell,) = learner.hypotheses.certificate.cells
        ratios = cell.frame @ normal / abs(cell.frame[cell.pivot] @ normal)
        assert np.all((cell.low - 1e-9 <= ratios) & (ratios <= cell.high + 1e-9))
