import functools
import itertools
import math
import pickle

import numpy as np
import pytest
from scipy import stats

import alframe
from alframe.geometry import random_directions, unit
from tests.manifolds.spaces import at_least, at_most, options, ranges, steps

LOG = {"low": 100, "high": 3000, "log": True}


def shares(count, limits=(0, 1)):
    names = [f"s{i}" for i in range(count)]
    return ranges(at_most(1, **dict.fromkeys(names, 1)), **dict.fromkeys(names, limits))


SPACES = {
    "one": lambda: ranges(at_most(1, a=3), a=(0, 1)),
    "feed-ins": lambda: ranges(at_most(10, a=1, b=1), a=(0, 10), b=(0, 10), c=(0, 1)),
    "log": lambda: ranges(at_least(4000, v=1000, mhz=1), v=(0.8, 1.8), mhz=LOG),
    "mixed": lambda: ranges(
        at_most(60, n=1, r=0.3, x=7, t=1),
        n=steps(1, 40, log=True),
        r={"values": [10, 12, 47, 100]},
        x=(-1, 1),
        t=25,
    ),
    "two groups": lambda: ranges(
        at_most(0, a=1, b=-1),
        {"terms": {"c": 1, "d": 1}, "min": 0.9, "max": 1.1},
        **dict.fromkeys("abcd", (0, 1)),
    ),
    "grid": lambda: ranges(at_most(30, a=1, b=2), a=steps(0, 25), b=steps(1, 20, log=True)),
    "fine grid": lambda: ranges(at_most(1500, a=1, b=1), a=steps(0, 2000), b=steps(0, 2000)),
    "elevenths": lambda: ranges(at_most(1.2, a=1, b=1), a=steps(0, 1, 1 / 11), b=(0, 1)),
}


@functools.cache
def space_of(name):
    return SPACES[name]()


def satisfied(space, points):
    """Worked out from the options alone, with no allowance for rounding."""
    columns = space.parameters | dict(zip(space.names, points.T, strict=True))
    ok = np.ones(len(points), dtype=bool)
    for constraint in space.constraints:
        total = sum(factor * columns[name] for name, factor in constraint["terms"].items())
        ok &= (constraint.get("min", -np.inf) <= total) & (total <= constraint.get("max", np.inf))
    return ok


@functools.cache
def by_plain_rejection(name):
    space = space_of(name)
    points = ranges(**space.parameters).sample(150_000, np.random.default_rng(1))
    return points[satisfied(space, points)]


def plane_through(space, rng):
    normal, inner = random_directions(1, space.normal_size, rng)[0], space.sample(1, rng)
    (direction,) = space.to_sphere(inner)
    return unit(normal - (normal @ direction + 1e-3) * direction)


@pytest.mark.parametrize("name", SPACES)
def test_no_point_breaks_a_constraint(name):
    space, rng = space_of(name), np.random.default_rng(0)
    size, samples = space.normal_size, space.sample(200, rng)
    normals = [plane_through(space, rng), np.eye(size)[-1]]
    points = np.vstack(
        [
            samples,
            space.from_sphere(np.vstack([random_directions(99, size, rng), np.eye(size)])),
            space.points_between(samples, samples[::-1], rng.random(200)),
            *(space.offer(normal, np.eye(size), rng, ()) for normal in normals),
        ]
    )
    assert satisfied(space, points).all() and space.contains(points).all()
    assert all(map(space.can_ask, points[::10]))
    anywhere = ranges(**space.parameters).sample(100, rng)
    assert space.contains(anywhere).tolist() == satisfied(space, anywhere).tolist()
    assert list(map(space.can_ask, anywhere)) == satisfied(space, anywhere).tolist()


@pytest.mark.parametrize("name", SPACES)
def test_samples_agree_with_plain_rejection(name):
    space, rng = space_of(name), np.random.default_rng(0)
    ours = space.model_coordinates(space.sample(20_000, rng))
    plain = space.model_coordinates(by_plain_rejection(name))
    for along in [*np.eye(space.point_size), *random_directions(3, space.point_size, rng)]:
        assert stats.ks_2samp(ours @ along, plain @ along, method="asymp").pvalue > 1e-4
    assert np.abs(np.corrcoef(ours[1:, 0], ours[:-1, 0])[0, 1]) < 0.03


@pytest.mark.parametrize("count", [10, 40])
def test_many_shares_are_uniform_on_their_simplex(count):
    points = shares(count).sample(10_000, np.random.default_rng(0))
    assert stats.kstest(points.sum(axis=1), stats.beta(count, 1).cdf).pvalue > 1e-3
    assert stats.kstest(points[:, -1], stats.beta(1, count).cdf).pvalue > 1e-3


def test_steps_reach_a_limit_that_they_meet_exactly():
    space = ranges(at_most(0.3, a=1, b=1), a=steps(0, 1, 0.1), b=steps(0, 1, 0.1))
    expected = [[a / 10, b / 10] for a, b in itertools.product(range(4), repeat=2) if a + b <= 3]
    points, weights = space.listed_points()
    assert points.tolist() == expected and weights == pytest.approx(0.1)
    assert np.unique(space.sample(500, np.random.default_rng(0)), axis=0).tolist() == expected


def test_a_remainder_is_listed_though_its_box_is_too_large():
    space = shares(8, steps(0, 1, 0.125))
    assert len(alframe.density("uniform").listed_points(space)[0]) == math.comb(16, 8)
    assert ranges(**space.parameters).listed_points() is None
    assert len(pickle.dumps(space)) < 200_000  # without the list


@pytest.mark.parametrize("name", SPACES)
def test_the_proven_share_is_just_below_the_true_one(name):
    share = len(by_plain_rejection(name)) / 150_000
    assert share / 2 < space_of(name)._box.least_share < share + 0.005


@pytest.mark.parametrize("name", SPACES)
def test_the_bound_covers_every_normal_of_a_ball(name):
    space, rng = space_of(name), np.random.default_rng(0)
    directions = space.to_sphere(by_plain_rejection(name)[:20_000])
    for radius in (1e-4, 3e-3, 3e-3, 0.02, 0.1):
        normal, others = plane_through(space, rng), random_directions(20, space.normal_size, rng)
        bound = space.bound(alframe.Certificate(space, (alframe.Ball(normal, radius),)))
        across = unit(others - np.outer(others @ normal, normal))
        truths = math.cos(radius) * normal + math.sin(radius) * across
        worst = ((directions @ truths.T >= 0) != (directions @ normal >= 0)[:, None]).mean(0).max()
        assert worst <= bound + 4 * math.sqrt(bound / len(directions))


@pytest.mark.slow
@pytest.mark.parametrize("name", SPACES)
def test_a_plane_is_certified_under_the_constrained_density(name):
    space = space_of(name)
    normal = plane_through(space, np.random.default_rng(2))
    oracle = alframe.oracle("simulated", manifold=space, normals=[normal])
    result = alframe.learn(space, oracle, version_space="polytope", error=0.01, audit=4, seed=0)
    points = by_plain_rejection(name)[:20_000]
    wrong = result.classifier.predict(points) != oracle.classifier.predict(points)
    assert result.status == "certified" and wrong.mean() <= result.error_bound
    assert satisfied(space, result.history.points).all()


def test_the_posterior_asks_within_the_constraints():
    space = space_of("mixed")
    result = alframe.learn(
        space, lambda x: x[2] > 0.01 * x[1], version_space="posterior", max_labels=30, seed=0
    )
    points = by_plain_rejection("mixed")
    assert satisfied(space, result.history.points).all()
    assert result.classifier.score(points, points[:, 2] > 0.01 * points[:, 1]) > 0.95


@pytest.mark.parametrize(("limit", "rule"), [(11, "never"), (9.99, "tiny corner")])
def test_the_corners_of_the_remainder_settle_a_one_sided_study(limit, rule):
    space = space_of("feed-ins")
    result = alframe.learn(
        space,
        lambda x: x[0] + x[1] / 2 > limit,
        version_space="polytope",
        error=1e-3,
        audit=0,
        seed=0,
    )
    assert result.status == "certified"
    assert result.history.labels.any() == (rule == "tiny corner")


def test_constraints_survive_json_and_one_that_cuts_nothing_changes_nothing():
    space = space_of("mixed")
    copy = alframe.manifold("ranges", **options(space))
    loose, plain = ranges(at_most(2, a=1, b=1), a=(0, 1), b=(0, 1)), ranges(a=(0, 1), b=(0, 1))
    for pair in ((space, copy), (loose, plain)):
        assert np.array_equal(*(each.sample(9, np.random.default_rng(0)) for each in pair))


@pytest.mark.parametrize(
    ("constraints", "message"),
    [
        ([at_least(3, a=1, b=1)], "'a', 'b' leave no point within"),
        ([at_most(-0.1, a=1, b=-1), at_most(-0.1, b=1, a=-1)], "no point within"),
        ([{"terms": {"a": 1}, "min": 0.6, "max": 0.4}], "no point within"),
        ([at_most(24, t=1)], "fixed values break"),
        ([at_least(2, a=1, b=1)], "flat"),
        ([{"terms": {"a": 1, "b": 1}, "min": 1, "max": 1}], "flat"),
        ([{"terms": {"m": 1, "n": 1}, "min": 4.5, "max": 5.5}], "flat"),
        ([{"terms": {"m": 1, "n": 1}, "min": 4.2, "max": 4.8}], "no point on steps"),
        ([{"terms": {"a": 1, "b": 1}, "min": 1, "max": 1 + 1e-7}], "over 10,000 tries"),
        ([at_most(1, aa=1)], "constraint 1: 'aa'. Did you mean 'a'"),
        ([at_most(1, corner=1)], "'corner' is text"),
        ([at_most(1, a="1")], "factor of 'a' must be a number"),
        ([at_most(math.nan, a=1)], "finite"),
        ([{"terms": {"a": 1}}], "min, max or both"),
        ([{"terms": {"a": 1}, "maximum": 1}], "Did you mean 'max'"),
        ([{"max": 1}], "terms must map"),
        (["a + b < 1"], "give a dict"),
        ([at_most(1, a=1)] * 257, "at most 256"),
    ],
)
def test_bad_constraints_are_refused(constraints, message):
    parameters = {"a": (0, 1), "b": (0, 1), "m": steps(0, 9), "n": steps(0, 9), "t": 25}
    with pytest.raises(alframe.ArgumentError, match=message):
        ranges(*constraints, **parameters, corner={"choices": ["slow", "fast"]})
