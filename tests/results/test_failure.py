"""The failure probability of a result, against closed forms and counts."""

import json
import re

import numpy as np
import pytest
from scipy import stats
from scipy.stats import norm

import alframe
from tests.simulators import RISKS

STANDARD = {"a": norm(), "b": norm()}
SPEC = {"first": {"max": 4}, "second": {"min": -4.5, "max": 30}}


def learn(parameters, oracle, labels, correlations=None, **settings):
    space = alframe.manifold("ranges", parameters=parameters, correlations=correlations)
    settings = {"version_space": "smooth", "max_labels": labels, "seed": 0} | settings
    return alframe.learn(space, oracle, **settings)


def two_limits(x):
    return {"first": x[0], "second": x[1]}


@pytest.fixture(scope="module")
def result():
    return learn(STANDARD, two_limits, 20, [("a", "b", 0.5)], spec=SPEC)


def test_it_is_given_overall_and_for_each_limit(result):
    p, truth = result.failure_probability(), norm.sf(4) + norm.sf(4.5)
    assert p.estimate == pytest.approx(truth, rel=0.05) and p.likely[0] < truth < p.likely[1]
    assert p.likely[1] < 1.3 * truth and p.reliability_index == pytest.approx(3.975, abs=0.02)
    each = {"first <= 4": norm.sf(4), "second >= -4.5": norm.sf(4.5), "second <= 30": 0}
    assert p.limits == result.limits == pytest.approx(each, rel=0.15)
    second = result.failure_probability(limit="second")
    assert second.estimate == pytest.approx(norm.sf(4.5), rel=0.05)
    assert (p.low, p.high, p.confidence) == (0, 1, None)
    with pytest.raises(alframe.ArgumentError, match="Did you mean 'second'"):
        result.failure_probability(limit="secnd")


def test_holding_a_parameter_conditions_those_correlated_with_it(result):
    p = result.failure_probability(at={"b": 2})
    assert p.estimate == pytest.approx(norm.sf(3 / 0.75**0.5), rel=0.06)
    assert result.failure_probability(at={"a": 7, "b": 0}).estimate == pytest.approx(1, abs=0.02)
    assert result.failure_probability(at={"a": 0, "b": 0}).estimate == 0


def test_small_probabilities_are_printed_as_numbers(result):
    assert re.search(r"probability 3\.[456]e-5 \(reliability index 3\.9", str(result))
    assert "first <= 4 is predicted to fail on 3." in result.report()
    assert json.dumps(result.failure_probability(at={"a": 0, "b": 0}).data(), allow_nan=False)


def test_edges_plots_and_files_work_in_the_users_units(result, tmp_path):
    (edge,) = result.edges("a", at={"b": 0})
    assert edge.estimate == pytest.approx(4, abs=0.01)
    result.classifier.save(tmp_path / "rule.json")
    loaded = alframe.Classifier.load(tmp_path / "rule.json")
    assert loaded.predict({"a": [3.9, 4.1], "b": [0, 0]}).tolist() == [True, False]
    assert loaded.manifold.correlations == [("a", "b", 0.5)]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "labels"), [("rp28", 25), ("rp110", 50), ("rp14", 30)])
def test_smooth_aims_at_a_rare_failure(name, labels):
    task = RISKS[name]
    space = alframe.manifold("ranges", parameters=task.parameters)
    results = (
        alframe.learn(space, task.measure, spec=task.spec, max_labels=labels, seed=seed)
        for seed in range(3)
    )
    assert sorted(task.miss(r.failure_probability().estimate) for r in results)[1] < 0.15


@pytest.mark.slow
def test_a_sum_of_skewed_inputs_is_learned_in_their_values(tmp_path):
    parameters = {name: stats.expon() for name in "abcdef"}
    result = learn(parameters, lambda x: {"sum": x.sum()}, 16, spec={"sum": {"min": 0.5}})
    assert result.failure_probability().estimate == pytest.approx(stats.gamma(6).cdf(0.5), rel=0.1)
    result.classifier.save(tmp_path / "rule.json")
    rows = [[0.08] * 6, [0.09] * 6]
    assert alframe.Classifier.load(tmp_path / "rule.json").predict(rows).tolist() == [False, True]


@pytest.mark.slow
def test_yes_and_no_alone_find_a_rare_failure():
    p = learn(STANDARD, lambda x: bool(x.sum() < 7), 50).failure_probability()
    truth = norm.sf(7 / 2**0.5)
    assert p.likely[0] < truth < p.likely[1] and 1 / 1.5 < p.estimate / truth < 1.5


def test_too_few_answers_give_a_wide_range():
    p = learn(STANDARD, lambda x: bool(x.sum() < 14), 8).failure_probability()
    assert p.likely[0] == 0 and p.likely[1] > 0.1 and "likely under" in str(p)


@pytest.mark.slow
def test_a_resume_asks_what_an_unbroken_run_does(tmp_path):
    task = RISKS["rp53"]
    for labels in 17, 21:
        resumed = learn(
            task.parameters, task.measure, labels, spec=task.spec, journal=tmp_path / "run.db"
        )
    unbroken = learn(task.parameters, task.measure, 21, spec=task.spec)
    assert np.array_equal(resumed.history.points, unbroken.history.points)


@pytest.mark.slow
def test_random_inputs_mix_with_ranges_steps_and_choices():
    parameters = {
        "load": norm(),
        "width": (0, 1),
        "bolts": {"low": 0, "high": 1, "step": 1},
        "grade": {"choices": ["low", "high"]},
    }
    spec = {"margin": {"min": 0}}
    result = learn(parameters, lambda x: {"margin": 3 + x[1:].sum() - x[0]}, 30, spec=spec)
    widths = np.linspace(0.0005, 0.9995, 1000)
    truth = np.mean([norm.sf(3 + widths + more) for more in (0, 1, 1, 2)])
    assert result.failure_probability().estimate == pytest.approx(truth, rel=0.1)
    held = result.failure_probability(at={"width": 0.5, "grade": "high"}).estimate
    assert held == pytest.approx(norm.sf([4.5, 5.5]).mean(), rel=0.2)


@pytest.mark.slow
@pytest.mark.parametrize(
    "claim", [{"name": "convex"}, {"name": "monotone", "hurts": ["a", "b"]}], ids=str
)
def test_the_shapes_serve_random_inputs(claim):
    shape = alframe.version_space(claim["name"], **{k: claim[k] for k in claim.keys() - {"name"}})
    spec = {"sum": {"max": 5}}
    result = learn(STANDARD, lambda x: {"sum": x.sum()}, 24, spec=spec, version_space=shape)
    assert result.failure_probability().estimate == pytest.approx(norm.sf(5 / 2**0.5), rel=0.06)
    assert np.abs(result.history.points).max() < 8.001
    points = 4 * np.random.default_rng(0).standard_normal((5000, 2))
    proven = result.certain(points)
    assert proven.any()
    assert np.array_equal(result.classifier.predict(points)[proven], points[proven].sum(1) <= 5)


def test_rows_that_are_too_few_are_said_to_be():
    rows = np.random.default_rng(0).standard_normal((1000, 2))
    density = alframe.density("empirical", rows=rows)
    result = learn({"a": (-6, 6), "b": (-6, 6)}, two_limits, 14, spec=SPEC, density=density)
    p = result.failure_probability()
    assert p.likely == pytest.approx((0, 0.00368), abs=1e-5)
    assert str(p).startswith("likely under 3.7e-3") and "too few" in str(p)


def test_a_plane_on_a_sphere_a_pool_and_a_grid_have_one_too():
    sphere = alframe.learn(
        alframe.manifold("sphere", dim=2), lambda x: x[0] > 0, error=0.01, seed=0
    )
    p = sphere.failure_probability()
    assert 0.45 < p.likely[0] < 0.5 < p.likely[1] < 0.55
    rows = np.random.default_rng(0).standard_normal((300, 2))
    space = alframe.manifold("pool", rows=rows)
    pool = alframe.learn(space, lambda x: x[0] < 1, version_space="polytope", error=0, seed=0)
    assert pool.failure_probability().estimate == pytest.approx(np.mean(rows[:, 0] >= 1))
    grid = learn({"k": {"low": 1, "high": 10, "step": 1}}, lambda x: bool(x[0] < 8), 10)
    assert grid.failure_probability().estimate == pytest.approx(0.3)
    assert grid.failure_probability().note is None


@pytest.mark.slow
def test_batches_and_skips_keep_to_the_constraints_and_the_support():
    parameters = {"a": stats.lognorm(0.3), "b": stats.lognorm(0.3)}
    constraints = [{"terms": {"a": 1, "b": -1}, "min": 0}]
    space = alframe.manifold("ranges", parameters=parameters, constraints=constraints)
    learner = alframe.Learner(space, spec={"y": {"max": 7}}, max_labels=32, seed=0)
    while not learner.done:
        for query in learner.ask_batch(4):
            a, b = query.point
            assert a >= b > 0
            learner.skip(query) if b < 0.4 else learner.tell(query, {"y": a * b})
    truth = norm.sf(np.log(7) / (0.3 * 2**0.5))  # which of the two is greater has no effect on it
    assert learner.result().failure_probability().estimate == pytest.approx(truth, rel=0.1)
