"""`error=` by the sample check."""

import contextlib
import math
import sqlite3
from fractions import Fraction

import numpy as np
import pytest
from scipy.stats import binom

import alframe
from alframe.statistics import betting
from tests.loop.thresholds import LINE, Stubborn, above_half, abused_run
from tests.truth import Counted, answer, flipping

EXACT = {"version_space": Stubborn(), "error": 0.1, "seed": 0}


def start_checking(learner, oracle=above_half):
    while learner.result().history.roles[-1:] != ("check",):
        answer(learner, oracle, 1)


def test_a_single_bet_passes_where_the_closed_form_says():
    passes = [betting.rules_out(0.05, n, 0, 0.04, {1 / 8: 1}) for n in (71, 72)]
    assert passes == [False, True]


@pytest.mark.parametrize("risk", [0.035, 0.3])
def test_no_way_of_reading_passes_more_often_than_the_risk(risk):
    """The chance of ever passing at a true error equal to the goal, exact over all paths."""
    error, alive, passed = Fraction(1, 8), {0: Fraction(1)}, 0
    for n in range(1, 250):
        alive = {
            m: alive.get(m, 0) * (1 - error) + alive.get(m - 1, 0) * error
            for m in range(min(n, 40) + 1)
        }
        for m in [m for m in alive if betting.rules_out(0.125, n, m, risk)]:
            passed += alive.pop(m)
    assert risk / 2 < passed <= risk


def test_a_run_ends_certified_with_counted_labels():
    counted = Counted(above_half)
    result = alframe.learn(LINE, counted, **EXACT)
    assert (result.status, result.confidence, result.mistakes) == ("certified", 0.95, {})
    assert result.error_bound <= 0.1 and result.n_labels == len(counted.points)
    least = math.log(0.05) / math.log(0.9)
    assert least <= result.n_checked == result.history.roles.count("check") < 1.5 * least
    assert not result.certain([[0.9]]).any()


@pytest.mark.slow
def test_a_true_error_just_above_the_goal_is_rarely_certified():
    runs = [abused_run(s, 0.201, None, error=0.2, confidence=0.7, max_labels=70) for s in range(60)]
    false = sum(run.error_bound is not None and run.error_bound < 0.201 for run in runs)
    assert 0 < false <= binom.ppf(0.99, 60, 0.3)


def test_the_classifier_is_the_one_that_was_checked():
    learner = alframe.Learner(LINE, **EXACT | {"version_space": Stubborn(0.001)})
    start_checking(learner)
    edges = set()
    while not learner.done:
        result = answer(learner, above_half, 1)
        edges.add(result.classifier.decision_function([[0]])[0])
    assert len(edges) == 1 and result.status == "certified"


def test_examples_from_an_earlier_check_are_not_drawn_again():
    settings = {"version_space": Stubborn(memorises=True), "error": 0.2, "seed": 0}
    first = alframe.learn(LINE, above_half, max_labels=60, **settings)
    again = alframe.learn(LINE, above_half, max_labels=60, examples=first.history.pairs, **settings)
    assert "check" in first.history.roles and "check" in again.history.roles
    assert not np.isin(
        again.history.points[np.equal(again.history.roles, "check")], first.history.points
    ).any()
    assert again.status != "certified"


@pytest.mark.slow
@pytest.mark.parametrize("workers", [1, 3])
def test_a_check_resumes_where_it_was(tmp_path, workers):
    settings = EXACT | {"version_space": Stubborn(0.04), "seed": 3}
    unbroken, result = alframe.learn(LINE, above_half, **settings), None
    while result is None:
        with contextlib.suppress(alframe.OracleError):
            oracle = Counted(above_half, fail=13)
            result = alframe.learn(
                LINE, oracle, journal=tmp_path / "j", workers=workers, **settings
            )
    assert result.status == "certified"
    if workers == 1:
        assert np.array_equal(result.history.points, unbroken.history.points)
        assert result.error_bound == unbroken.error_bound
    again = alframe.learn(LINE, Counted(above_half, fail=0), journal=tmp_path / "j", **settings)
    assert (again.status, again.error_bound) == ("certified", result.error_bound)


def test_points_count_in_the_order_drawn_and_a_skip_is_a_mistake():
    learner = alframe.Learner(LINE, **EXACT)
    start_checking(learner)
    slow, *fast = learner.ask_batch(30)
    for query in fast:
        learner.tell(query, above_half(query.point))
    assert learner.result().n_checked <= 1
    learner.skip(slow)
    result = answer(learner, above_half)
    assert (result.status, result.mistakes) == ("certified", {"unanswered": 1})


def test_an_undone_mistake_still_counts():
    learner = alframe.Learner(LINE, **EXACT)
    start_checking(learner)
    query = learner.ask()
    learner.tell(query, not above_half(query.point))
    learner.undo()
    kind = "wrong yes" if above_half(query.point) else "wrong no"
    assert answer(learner, above_half).mistakes == {kind: 1}


def test_every_new_look_takes_a_smaller_share_of_the_risk(tmp_path):
    path, sizes = tmp_path / "j", []
    for ratio in (1, 2, 3):
        density = alframe.density("bounded-ratio", max_ratio=ratio, sampler=LINE.sample)
        sizes.append(
            alframe.learn(LINE, above_half, density=density, journal=path, **EXACT).n_checked
        )
    with alframe.Learner(LINE, density=density, journal=path, **EXACT) as learner:
        learner.undo(0)
        assert learner.result().error_bound is None
        sizes.append(answer(learner, above_half).n_checked)
    assert sizes == sorted(set(sizes))
    with contextlib.closing(sqlite3.connect(path)) as database:
        (spent,) = database.execute(
            "SELECT sum(json_extract(data, '$.share')) FROM events"
        ).fetchone()
    assert 0.9 < spent < 1


def test_reading_begins_no_check(tmp_path):
    alframe.learn(LINE, above_half, version_space=Stubborn(), max_labels=30, journal=tmp_path / "j")
    reader = alframe.Learner(LINE, journal=alframe.Journal(tmp_path / "j", read_only=True), **EXACT)
    assert (reader.result().status, reader.result().error_bound) == ("running", None)


def test_a_goal_beyond_the_budget_is_pointed_out_and_gives_a_weaker_bound():
    with pytest.warns(UserWarning, match=r"at least \d{3} labels"):
        learner = alframe.Learner(LINE, **EXACT | {"error": 0.01, "max_labels": 100})
    result = answer(learner, above_half)
    assert result.status == "budget"
    assert 1 - 0.05 ** (1 / result.n_checked) < result.error_bound < 0.1


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"error": 0}, "at least 1e-05"), ({"diameter": 0.1}, "diameter does nothing")],
)
def test_a_goal_that_no_sample_can_reach_is_refused(settings, cause, tmp_path):
    with pytest.raises(alframe.ArgumentError, match=cause):
        alframe.Learner(LINE, version_space="posterior", journal=tmp_path / "j", **settings)
    assert not list(tmp_path.iterdir())


def test_posterior_certifies_a_plane_and_gives_up_on_a_curve_and_on_noise():
    space = alframe.manifold("ranges", parameters={"a": (0, 1), "b": (0, 1)})
    points = np.random.default_rng(0).random((20_000, 2))
    settings = {"version_space": "posterior", "error": 0.05, "seed": 0}

    def plane(x):
        return x[0] + x[1] / 2 > 0.7

    result = alframe.learn(space, plane, **settings)
    assert result.status == "certified" and result.n_labels < 250
    assert np.mean(result.classifier.predict(points) != plane(points.T)) <= result.error_bound
    for oracle in (lambda x: np.hypot(*(x - 0.5)) < 0.35, flipping(plane, 0.2, 0)):
        result = alframe.learn(space, oracle, **settings)
        assert result.status == "precision" and "out of this model's reach" in result.reason
        assert result.n_labels < 900


def test_labelled_rows_of_a_pool_are_free():
    rows = np.random.default_rng(0).standard_normal((60, 2))
    counted = Counted(lambda x: x[0] > 0.2)
    result = alframe.learn(alframe.manifold("pool", rows=rows), counted, error=0.02, seed=0)
    assert result.status == "certified" and result.n_checked > 150
    assert len(counted.points) == len(np.unique(counted.points, axis=0)) <= 60
    assert np.mean(result.classifier.predict(rows) != (rows[:, 0] > 0.2)) <= result.error_bound


@pytest.mark.slow
def test_under_noise_a_fixed_sample_asks_every_draw():
    steps = alframe.manifold("ranges", parameters={"x": {"low": 0, "high": 10, "step": 1}})
    rng = np.random.default_rng(0)
    result = alframe.learn(
        steps, lambda x: x[0] > 4, version_space="polytope", error=0, noise=0.1, seed=0
    )

    def flipped(x):
        return (x[0] > 4) != (rng.random() < 0.1)

    limits = [result.check(flipped, n=100, seed=seed).limit for seed in range(100)]
    assert np.mean(np.less(limits, 0.1)) <= 0.1
