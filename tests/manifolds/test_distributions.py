"""Parameters with distributions and correlations, against SciPy and against samples."""

import json
import pickle

import numpy as np
import pytest
from scipy import stats

import alframe
from tests.manifolds.spaces import at_most, ranges, steps


def law(name, **numbers):
    return {"distribution": name, **numbers}


def sample(space, count=200_000):
    return space.sample(count, np.random.default_rng(0))


NORMAL = law("normal", mean=0, sd=1)
LOGNORMAL = law("lognormal", mean=1, sd=1)
FROZEN = [
    stats.norm(3, 2),
    stats.lognorm(1.5),
    stats.gumbel_r(1500, 300),
    stats.weibull_min(2.2, scale=900),
    stats.expon(),
    stats.uniform(70, 10),
    stats.beta(0.5, 0.5),
    stats.gamma(0.1),
    stats.triang(0.3),
    stats.t(3),
    stats.cauchy(),
    stats.pareto(1.1),
    stats.truncnorm(-1, np.inf),
    stats.dweibull(2),
    stats.weibull_max(3, loc=5),
]


@pytest.mark.parametrize("frozen", FROZEN, ids=lambda frozen: frozen.dist.name)
def test_scores_map_as_scipy_says_and_stay_within_the_support(frozen):
    space = ranges(x=frozen)
    scores = np.linspace(-5, 5, 400)
    values = space.from_scores(scores[:, None])[:, 0]
    exact = np.where(
        scores < 0, stats.norm.ppf(frozen.cdf(values)), stats.norm.isf(frozen.sf(values))
    )
    assert exact == pytest.approx(scores, abs=2e-3 if frozen.dist.name == "beta" else 5e-5)
    far = space.from_scores(np.linspace(-36, 36, 73)[:, None])
    low, high = frozen.support()
    assert np.all((low < far) & (far < high)) and np.all(np.diff(far[:, 0]) >= 0)
    assert all(map(space.can_ask, far))
    (axis,) = space.box_axes
    assert axis.position(values) * alframe.SCORE_SPAN == pytest.approx(scores, abs=2e-3)
    again = alframe.manifold("ranges", parameters=json.loads(json.dumps(space.parameters)))
    assert np.array_equal(sample(again, 9), sample(pickle.loads(pickle.dumps(space)), 9))


def test_the_upper_tail_is_kept_far_beyond_eight():
    space = ranges(x=stats.expon())
    assert space.from_scores(np.array([[30.0]])) == pytest.approx(-stats.norm.logsf(30))


@pytest.mark.parametrize(
    ("given", "mean", "sd"),
    [
        *[
            (law(name, mean=300, sd=60), 300, 60)
            for name in ("normal", "lognormal", "gumbel", "weibull", "gamma")
        ],
        (law("beta", mean=3, sd=0.5, low=2, high=6), 3, 0.5),
        (law("exponential", mean=4), 4, 4),
        (law("triangular", low=0, mode=3, high=6), 3, 6 / 24**0.5),
        (law("uniform", low=70, high=80), 75, 10 / 12**0.5),
        (law("gamma", a=4, scale=2), 8, 4),
    ],
)
def test_a_named_distribution_has_its_own_moments(given, mean, sd):
    values = sample(ranges(x=given))
    assert (values.mean(), values.std()) == pytest.approx((mean, sd), rel=0.01)


@pytest.mark.parametrize(("low", "high"), [(37, 43), (40, np.inf), (49, 50), (-np.inf, 31)])
def test_truncation_keeps_the_shape_within_the_limits(low, high):
    space = ranges(x=law("normal", mean=40, sd=1, low=low, high=high))
    values, truth = sample(space, 20_000), stats.truncnorm(low - 40, high - 40, 40)
    assert low < values.min() and values.max() < high
    assert stats.kstest(values[:, 0], truth.cdf).pvalue > 0.01
    assert space.pdf(values[:5]) == pytest.approx(truth.pdf(values[:5, 0]))


def test_correlations_are_those_of_the_values():
    parameters = {"a": law("gumbel", mean=5, sd=2), "k": steps(0, 3), "b": (0, 1), "c": NORMAL}
    pairs = [("a", "c", 0.6), ("b", "a", -0.4)]
    space = alframe.manifold("ranges", parameters=parameters, correlations=pairs)
    found = np.corrcoef(sample(space).T)
    assert (found[0, 3], found[0, 2], found[2, 3]) == pytest.approx((0.6, -0.4, 0), abs=0.01)
    scores = space.to_scores(sample(space))[:, [0, 2, 3]]
    assert np.cov(scores.T) == pytest.approx(np.eye(3), abs=0.01)
    assert space.from_scores(space.to_scores(sample(space, 50))) == pytest.approx(sample(space, 50))


def test_two_lognormals_have_the_score_correlation_of_the_formula():
    parameters = {"a": LOGNORMAL, "b": LOGNORMAL}
    space = alframe.manifold("ranges", parameters=parameters, correlations=[("a", "b", 0.5)])
    b = space.from_scores(np.array([[1.0, 0.0]]))[:, 1]
    assert space.box_axes[1].position(b) * alframe.SCORE_SPAN == pytest.approx(0.58496, abs=1e-5)


def test_a_held_parameter_conditions_its_partner_and_the_density_is_joint():
    parameters = {"a": NORMAL, "b": NORMAL}
    space = alframe.manifold("ranges", parameters=parameters, correlations=[("a", "b", 0.8)])
    points = space.from_scores(np.array([[0.0, 5.0], [1.0, -5.0]]), {1: 2.0})
    assert points == pytest.approx(np.array([[1.6, 2], [2.2, 2]]))
    assert space.pdf(points) == pytest.approx(
        stats.multivariate_normal(cov=[[1, 0.8], [0.8, 1]]).pdf(points), rel=1e-5
    )


def test_they_mix_with_steps_choices_and_constraints():
    parameters = {"a": NORMAL, "b": NORMAL, "k": steps(0, 9), "x": (0, 9)}
    choices = {"choices": ["p", "q"], "unit": "grade"}
    space = ranges(at_most(0, a=1, b=-1), at_most(2, k=1, x=1), **parameters, c=choices)
    a, b, k, x, _ = (points := sample(space, 50_000)).T
    assert np.all((a <= b) & (k + x <= 2)) and space.contains(points).all()
    assert b.mean() == pytest.approx(np.pi**-0.5, abs=0.02)  # of the greater of two
    between = space.points_between(points[:99], points[99:198], np.full(99, 3.0))
    assert all(map(space.can_ask, between))
    assert [axis.unit for axis in space.box_axes] == [None] * 4 + ["grade"]
    assert space.random_columns == (0, 1)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (law("normal", mean=1), "needs sd"),
        (law("normal", mean=1, sd=0), "sd must be positive"),
        (law("normal", mean=1, std=1), "but not 'std'"),
        (law("normal", mean="1", sd=1), "mean must be a number"),
        (law("normal", mean=np.nan, sd=1), "must be finite"),
        (law("normal", mean=0, sd=1, low=3, high=2), "below high"),
        (law("normal", mean=0, sd=1, low=50), "leave nothing"),
        (law("normal", mean=1e20, sd=1e-9), "float64 cannot tell"),
        (law("lognormal", mean=-1, sd=1), "is positive"),
        (law("lognormal", mean=1, sd=1, high=-1), "leave nothing"),
        (law("beta", mean=0.5, sd=0.6), "sd must be below 0.5"),
        (law("beta", mean=5, sd=0.1), "must lie between"),
        (law("exponential", mean=1, sd=2), "sd is its mean"),
        (law("triangular", low=0, mode=7, high=6), "the mode"),
        (law("weibul", mean=1, sd=1), "Did you mean 'weibull'"),
        (law("norm", mean=1, sd=1), "takes loc, scale"),
        (law("weibull_min", c=-1), "not possible"),
        ({"mean": 1, "sd": 1}, "need a distribution"),
        ({"low": 0, "high": 1, "unit": 5}, "unit must be text"),
        (stats.zipf(2), "over 100,000 values"),
        (stats.norm, "called with its arguments"),
        (stats.norm([0, 1]), "loc must be a number"),
        (stats.rv_histogram(np.histogram([1, 2, 3]))(), "as values"),
    ],
)
def test_an_impossible_distribution_is_refused_by_name(given, message):
    with pytest.raises(alframe.ArgumentError, match=f"parameter 'x'.*{message}"):
        ranges(x=given)


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ([("a", "b", -0.6)], "lies between -0.500 and 1"),
        ([("a", "b", 1)], "below 1"),
        ([("a", "a", 0.5)], "two different"),
        ([("a", "b", 0.1), ("b", "a", 0.2)], "given twice"),
        ([("a", "z", 0.1)], "unknown parameter"),
        ([("a", "k", 0.1)], "'k' cannot be correlated"),
        ([("a", "t", 0.1)], "no finite variance"),
        ([("a", "b", 0.9), ("a", "c", 0.8), ("b", "c", -0.3)], "among 'a', 'b', 'c' cannot"),
        (("a", "b", 0.3), "two names and a number"),
    ],
)
def test_impossible_correlations_are_refused(pairs, message):
    parameters = {"a": LOGNORMAL, "b": LOGNORMAL, "c": NORMAL, "k": steps(0, 3), "t": stats.t(2)}
    with pytest.raises(alframe.ArgumentError, match=message):
        alframe.manifold("ranges", parameters=parameters, correlations=pairs)


def test_a_changed_distribution_keeps_its_answers_but_not_its_bound(tmp_path):
    def run(frozen, **settings):
        settings |= {"version_space": "smooth", "journal": tmp_path / "run.db", "seed": 0}
        return alframe.learn(ranges(x=frozen), lambda x: bool(x[0] < 2), **settings)

    first = run(stats.norm(0, 1), error=0.1)
    second = run(stats.norm(3, 2), error=0.1, max_labels=first.n_labels)
    assert first.status == "certified" != second.status
    assert np.array_equal(second.history.points, first.history.points)
    assert "'x' was norm with loc 0, scale 1, and is now norm with loc 3" in second.notes[0]


def test_planes_are_refused():
    with pytest.raises(alframe.AlframeError, match="'x' has a distribution"):
        alframe.learn(ranges(x=NORMAL), lambda x: True, version_space="polytope", max_labels=5)
