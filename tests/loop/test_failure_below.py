"""`failure_below`, against closed forms."""

import math
import sqlite3

import numpy as np
import pytest
from scipy.stats import norm

import alframe
from alframe.bounds.failure_claims import widened
from tests.loop.believing import Believing

SPEC = {"g": {"min": 0}}
CONVEX = alframe.version_space("convex", side="yes")


def normals(count):
    return alframe.manifold("ranges", parameters={f"u{i}": norm() for i in range(count)})


def half_space(truth):
    return lambda x: {"g": norm.isf(truth) - x.sum() / math.sqrt(len(x))}


def test_the_wider_spread_is_exact_for_a_half_space_and_safe_for_a_ball():
    assert widened(0.115, 1 / 4) == pytest.approx(7.9e-7, rel=0.01)
    assert widened(norm.sf(5), 4) == pytest.approx(norm.sf(5 / 4))
    for radius in (3, 5, 7):  # in the plane, a ball is left with the probability exp(-r²/2)
        assert widened(math.exp(-((radius / 2) ** 2) / 2), 1 / 2) >= math.exp(-(radius**2) / 2)


@pytest.mark.slow
@pytest.mark.parametrize("size", [2, 7])
def test_a_convex_yes_side_certifies_one_in_a_million_in_hundreds_of_runs(size):
    result = alframe.learn(
        normals(size), half_space(1e-7), spec=SPEC, version_space=CONVEX, failure_below=1e-6, seed=0
    )
    p = result.failure_probability()
    assert result.status == "certified" and result.n_labels < 400 and result.n_audited == 20
    assert (p.low, p.confidence) == (0, 0.95) and 1e-7 <= p.high <= 1e-6
    assert "convex" in result.assumptions[0] and (
        "the spread" in result.assumptions[-1] or size < 6
    )
    assert "the probability of failure is at most" in str(result)


@pytest.mark.slow
def test_a_monotone_region_does_too():
    shape = alframe.version_space("monotone", hurts=["u0", "u1"])
    settings = {"spec": SPEC, "version_space": shape, "failure_below": 1e-5, "seed": 0}
    result = alframe.learn(normals(2), half_space(1e-6), **settings)
    assert result.status == "certified" and result.n_labels < 400


@pytest.mark.parametrize("truth", [3e-6, 0.05])
def test_a_probability_above_the_goal_is_exceeded_with_no_assumption(truth):
    with (
        pytest.warns(UserWarning, match=r"at least [\d,]+ runs.*convex")
        if truth < 0.01
        else np.errstate()
    ):
        result = alframe.learn(
            normals(2), half_space(truth), spec=SPEC, failure_below=truth / 3, seed=0
        )
    p = result.failure_probability()
    assert result.status == "exceeded" and result.n_labels < 80
    assert truth / 3 <= p.low <= truth and p.high == 1


def test_with_no_assumption_it_takes_three_over_p_runs():
    square = alframe.manifold("ranges", parameters={"a": (0, 1), "b": (0, 1)})
    result = alframe.learn(square, lambda x: x[0] + x[1] < 1.9, failure_below=0.03, seed=0)
    assert result.status == "certified" and result.history.roles.count("check") >= 3 / 0.03
    assert 0.005 <= result.failure_probability().high <= 0.03


@pytest.mark.slow
def test_a_goal_that_would_take_millions_of_runs_is_named_before_the_first_and_given_up():
    with pytest.warns(UserWarning, match="at least 2,995,731 runs"):
        result = alframe.learn(normals(1), half_space(1e-8), spec=SPEC, failure_below=1e-6, seed=0)
    assert result.status == "precision" and "convex" in result.reason
    assert result.failure_probability().confidence is None


@pytest.mark.slow
@pytest.mark.parametrize("convex", [False, True])
@pytest.mark.filterwarnings("ignore:with no assumption")
def test_a_model_that_believes_too_little_or_too_much_earns_no_false_bound(convex):
    goal = 1e-6 if convex else 0.02
    for believed, truth in ((goal / 4, 1.5 * goal), (3 * goal, goal / 1.5)):
        model = Believing(norm.isf(believed), convex)
        result = alframe.learn(
            normals(1),
            lambda x, t=truth: x[0] < norm.isf(t),
            version_space=model,
            failure_below=goal,
            max_labels=900,
            seed=0,
        )
        low, high = result.failure_bounds
        assert result.status not in ("certified", "exceeded") and low <= truth <= high


@pytest.mark.slow
def test_a_journal_gives_no_second_look(tmp_path):
    settings = {
        "version_space": Believing(norm.isf(2e-7), True),
        "seed": 0,
        "journal": tmp_path / "j",
    }

    def learn(goal, **more):
        return alframe.learn(
            normals(1), lambda x: x[0] < norm.isf(2e-7), failure_below=goal, **settings, **more
        )

    part = learn(1e-6, max_labels=80)
    whole = learn(1e-6)
    assert (part.status, whole.status) == ("budget", "certified")
    assert np.array_equal(whole.history.points[:80], part.history.points)
    assert learn(1e-6).failure_bounds == whole.failure_bounds
    learn(1e-8, max_labels=whole.n_labels + 150)
    with alframe.Learner(normals(1), failure_below=1e-6, **settings) as learner:
        shares = [record.data["share"] for record in learner._ledger.tests]
    assert len(shares) > 1 and sum(shares) < 1


def test_a_check_that_finds_more_failures_withdraws_the_bound():
    square = alframe.manifold("ranges", parameters={"a": (0, 1)})
    result = alframe.learn(square, lambda x: x[0] < 0.99, failure_below=0.1, seed=0)
    assert result.status == "certified"
    assert result.check(lambda x: x[0] < 0.6, 60, seed=0).contradiction
    assert result.failure_probability().high == 1


NORMAL = {"distribution": "normal", "mean": 0, "sd": 1}


def test_the_status_says_what_is_averaged_over():
    space = alframe.manifold("ranges", parameters={"width": (3, 6), "load": NORMAL})
    result = alframe.learn(space, lambda x: x[1] < x[0], failure_below=0.2, seed=0)
    assert result.status == "certified" and "on average over width" in result.reason
    rows = alframe.manifold("pool", rows=np.arange(20.0)[:, None])
    result = alframe.learn(rows, lambda x: True, failure_below=0.01, seed=0)
    assert result.status == "certified" and "nothing of new ones" in result.reason


def test_reused_answers_are_a_premise_of_the_status():
    grid = alframe.manifold("ranges", parameters={"a": {"values": [1, 2, 3]}})
    result = alframe.learn(grid, lambda x: True, failure_below=0.01, seed=0)
    assert str(result).startswith("status    certified if a point always gets the same answer")


def test_noise_without_votes_is_refused():
    space = alframe.manifold("ranges", parameters={"load": NORMAL})
    with pytest.raises(alframe.ArgumentError, match="wrong answer"):
        alframe.Learner(space, failure_below=0.1, noise=0.1)


def test_a_higher_confidence_takes_a_new_test(tmp_path):
    space = alframe.manifold("ranges", parameters={"load": NORMAL})
    settings = {"failure_below": 0.3, "seed": 0, "journal": tmp_path / "runs.db"}
    first = alframe.learn(space, lambda x: x[0] < 2, **settings)
    with alframe.Learner(space, confidence=0.96, **settings) as learner:
        assert first.status == "certified" and learner.result().failure_bounds == (0, 1)


@pytest.mark.slow
def test_reopening_the_journal_for_each_answer_brings_no_further_review(tmp_path):
    settings = {"failure_below": 0.05, "seed": 0, "max_labels": 150}

    def passes(x):
        return x.sum() < 3

    unbroken = alframe.learn(normals(2), passes, journal=tmp_path / "one", **settings)
    for _ in range(unbroken.n_labels):
        with alframe.Learner(normals(2), journal=tmp_path / "many", **settings) as learner:
            learner.tell(query := learner.ask(), passes(query.point))
    reopened = learner.result()
    assert np.array_equal(reopened.history.points, unbroken.history.points)
    assert reopened.failure_bounds == unbroken.failure_bounds != (0, 1)
    query = "SELECT count(*) FROM events WHERE kind = 'review'"
    counts = {
        sqlite3.connect(tmp_path / name).execute(query).fetchone() for name in ("one", "many")
    }
    assert len(counts) == 1
