import functools
import itertools
import math
import pickle
import re
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import alframe
from alframe.geometry import random_directions, unit
from tests.manifolds.spaces import ranges, steps


def cube(size):
    return ranges(**{f"x{i}": (0, 1) for i in range(size)})


@st.composite
def limits(draw):
    log = draw(st.booleans())
    unit_ = Decimal(draw(st.sampled_from(["1", "0.1", "0.003", "250"])))
    low = draw(st.integers(1 if log else -50, 1000)) * unit_
    step = draw(st.integers(1, 7)) * unit_
    high = low + step * draw(st.sampled_from([1, 2, 9, 100, 10**5])) + unit_ / 2
    return steps(float(low), float(high), float(step) if draw(st.booleans()) else None, log)


def spaces(parameters):
    lists = st.lists(parameters, min_size=1, max_size=3)
    return lists.map(lambda all_: ranges(**dict(zip("abc", all_, strict=False))))


LISTED = st.builds(
    lambda values, log: {"values": values, "log": log},
    st.lists(st.sampled_from([1, 2, 2.01, 2.02, 3, 50, 1000]), min_size=2, unique=True),
    st.booleans(),
)
TOP_BY_ROUNDING = st.builds(steps, st.just(1), st.just(2), st.sampled_from([0.5000001, 1 / 11]))
SPACES = spaces(limits() | LISTED | TOP_BY_ROUNDING)


@given(spaces(limits()), st.integers(0, 2**32))
def test_no_point_leaves_the_limits_or_the_steps(space, seed):
    rng, size = np.random.default_rng(seed), space.normal_size
    directions = np.vstack([random_directions(20, size, rng), np.eye(size), -np.eye(size)])
    offers = [space.offer(normal, np.eye(size), rng, ())[:40] for normal in directions[-8:]]
    points = np.vstack([space.sample(50, rng), space.from_sphere(directions), *offers])
    for column, limit in zip(points.T, space.parameters.values(), strict=True):
        assert limit["low"] <= column.min() and column.max() <= limit["high"]
        if limit["step"]:
            low, step = Decimal(repr(limit["low"])), Decimal(repr(limit["step"]))
            assert all((Decimal(repr(x)) - low) % step == 0 for x in column.tolist())


@pytest.mark.slow
@given(SPACES, st.integers(0, 2**32), st.sampled_from([3, 10, 25]))
def test_a_run_never_proves_too_much(space, seed, labels):
    oracle = alframe.oracle("simulated", manifold=space, seed=seed)
    result = alframe.learn(
        space, oracle, version_space="polytope", max_labels=labels, audit=0, seed=seed
    )
    points = space.sample(4000, np.random.default_rng(seed))
    wrong = result.classifier.predict(points) != oracle.classifier.predict(points)
    assert wrong.mean() <= result.error_bound + 4 * math.sqrt(result.error_bound / 4000) + 1e-3
    assert not result.certain(points[wrong]).any()


@given(SPACES, st.integers(0, 2**32), st.sampled_from([1e-3, 0.02, 0.3]))
def test_the_bound_covers_every_normal_of_a_ball(space, seed, radius):
    rng = np.random.default_rng(seed)
    normal, *others = random_directions(20, space.normal_size, rng)
    bound = space.bound(alframe.Certificate(space, (alframe.Ball(normal, radius),)))
    across = unit(others - np.outer(others @ normal, normal))
    truths = math.cos(radius) * normal + math.sin(radius) * across
    directions = space.to_sphere(space.sample(20_000, rng))
    worst = ((directions @ truths.T >= 0) != (directions @ normal >= 0)[:, None]).mean(0).max()
    assert worst <= bound + 4 * math.sqrt(bound / 20_000) + 1e-4


def test_the_bound_counts_a_step_that_lies_on_the_boundary():
    # However small the radius, the true boundary may pass on either side of level = 2.
    space = ranges(level=steps(1, 3), load=(0, 1))
    ball = alframe.Ball(np.array([1.0, 0, 0]), 1e-9)
    assert 1 / 3 <= space.bound(alframe.Certificate(space, (ball,))) <= 0.34


@pytest.mark.parametrize("slopes", [[1] * 6, [1, 2**0.5, -(3**0.5), 0.37, 2.71, -0.83]])
def test_many_coarse_steps_are_finer_than_one(slopes):
    space = ranges(**{name: steps(0, 10) for name in "abcdef"})
    normal = unit(np.append(slopes, 0.0))
    bound = space.bound(alframe.Certificate(space, (alframe.Ball(normal, 1e-5),)))
    levels = functools.reduce(np.add.outer, [s * np.linspace(-1, 1, 11) for s in normal[:-1]])
    in_doubt = (np.abs(levels) < 1e-5).mean()
    assert in_doubt <= bound <= in_doubt + 1e-3


def test_one_parameter_is_bisection():
    result = alframe.learn(
        cube(1), lambda x: x[0] > 0.3, version_space="polytope", error=1e-6, audit=0, seed=0
    )
    assert result.status == "certified" and result.n_labels <= 24
    assert -result.classifier.intercept_ / result.classifier.coef_[0] == pytest.approx(
        0.3, abs=1e-6
    )


@pytest.mark.parametrize("limit", [steps(0, 1000), steps(1, 10**9, log=True)])
@pytest.mark.parametrize(("test", "rule"), [(np.greater, "n >= 378"), (np.less, "n <= 376")])
def test_an_integer_threshold_is_found_exactly(limit, test, rule):
    result = alframe.learn(
        ranges(n=limit), lambda x: test(x[0], 377), version_space="polytope", error=0, seed=0
    )
    assert (result.status, result.error_bound, result.classifier.rule) == ("certified", 0, rule)


def test_a_small_grid_is_proven_point_by_point():
    space = ranges(a=steps(0, 20), b=steps(0, 2, 0.1))
    grid = np.array([(a, b / 10) for a, b in itertools.product(range(21), repeat=2)])
    result = alframe.learn(
        space,
        lambda x: x[0] + 13.7 * x[1] > 21.1,
        version_space="polytope",
        error=0,
        audit=0,
        seed=0,
    )
    assert result.error_bound == 0 and result.n_labels < 50
    assert (result.verdicts(grid) == np.where(grid @ [1, 13.7] > 21.1, "yes", "no")).all()


def test_steps_that_allow_nothing_finer_end_the_run():
    space = ranges(threads=steps(1, 4), load=(0, 1))
    result = alframe.learn(
        space, lambda x: x[0] > 2, version_space="polytope", error=1e-4, audit=0, seed=0
    )
    assert result.status == "precision" and "steps" in result.reason and result.n_labels < 100
    assert result.verdicts([[1, 0.5], [4, 0.5]]).tolist() == ["no", "yes"]


@pytest.mark.parametrize(("size", "label"), [(1, True), (3, False), (4, True)])
def test_equal_answers_at_every_corner_prove_the_box(size, label):
    result = alframe.learn(
        cube(size), lambda _: label, version_space="polytope", error=1e-4, audit=0, seed=0
    )
    assert result.status == "certified" and result.n_labels <= 2**size + 4
    assert result.classifier.rule.startswith("always" if label else "never")


def test_equal_answers_end_a_run_that_wants_more():
    result = alframe.learn(cube(2), lambda _: False, version_space="polytope", error=0, seed=0)
    assert result.status == "precision" and "every answer was no" in result.reason


@pytest.mark.parametrize("signs", [[1, -1, 1, -1], [1] * 14, [-1] * 14])
def test_a_tiny_corner_is_found(signs):
    def in_corner(x):
        return (2 * x - 1) @ signs > len(signs) - 1e-3

    result = alframe.learn(
        cube(len(signs)), in_corner, version_space="polytope", max_labels=20, audit=0, seed=0
    )
    assert result.history.labels.any() and not result.history.labels.all()


def test_the_rule_is_in_the_users_names_and_units():
    space = ranges(volts=(0.7, 1.2), mhz={"low": 100, "high": 3000, "log": True})
    result = alframe.learn(
        space,
        lambda x: 5 * x[0] - math.log(x[1]) >= -2,
        version_space="polytope",
        error=1e-8,
        seed=0,
    )
    found = result.classifier
    assert np.append(found.coef_, found.intercept_) / -found.coef_[1] == pytest.approx([5, -1, 2])
    assert found.log_.tolist() == [False, True]
    assert re.fullmatch(r"[\d.]+\*volts - [\d.]+\*ln\(mhz\) >= -[\d.]+", found.rule)
    assert found.predict({"mhz": [200, 2900], "volts": [1, 0.8]}).tolist() == [True, False]
    outside = [[1, 0], [1, -5], [1e308, 200], [-1e308, 200]]
    assert found.predict(outside).tolist() == [True, True, True, False]
    assert not result.certain(outside).any()


def test_an_oracle_that_rounds_in_its_own_units_is_not_refuted():
    space = ranges(a=(1e9, 1e9 + 1), b=(-1e9, -1e9 + 1))
    result = alframe.learn(
        space,
        lambda x: 0.3 * x[0] + 0.7 * x[1] > -399999999.6,
        version_space="polytope",
        error=0,
        seed=0,
    )
    assert result.status == "precision" and result.error_bound < 1e-2


def test_values_are_integers_and_clean_decimals():
    space = ranges(n=steps(1, 9, 2), x=steps(0.1, 0.3, 0.1))
    seen = [space.values(point) for point in space.sample(200, np.random.default_rng(0))]
    assert {repr(values["n"]) for values in seen} == {"1", "3", "5", "7", "9"}
    assert {repr(values["x"]) for values in seen} == {"0.1", "0.2", "0.3"}


def test_samples_follow_the_density_function():
    space = ranges(n=steps(1, 9, log=True))
    values = np.arange(1.0, 10)
    benford = np.log10(1 + 1 / values)
    assert space.pdf(values[:, None]) == pytest.approx(benford)
    drawn = space.sample(50_000, np.random.default_rng(0))
    assert (drawn == values).mean(axis=0) == pytest.approx(benford, abs=0.01)
    smooth = ranges(a=(0, 4), b={"low": 1, "high": math.e, "log": True})
    assert smooth.pdf(np.array([[1.0, 2], [5, 2]])) == pytest.approx([1 / 8, 0])


def test_it_survives_saving_and_pickling(tmp_path):
    space = ranges(z=(0, 1), a=steps(1, 99, log=True))
    alframe.Classifier(space, alframe.Normals.of(space, [[1, 2, 0.5]])).save(tmp_path / "rule.json")
    for copy in (
        alframe.Classifier.load(tmp_path / "rule.json").manifold,
        pickle.loads(pickle.dumps(space)),
    ):
        assert list(copy.parameters.items()) == list(space.parameters.items())


@pytest.mark.parametrize(
    ("limit", "message"),
    [
        ((2, 1), "below high"),
        ((0, math.inf), "finite"),
        ((math.nan, 1), "finite"),
        (("0", 1), "must be a number"),
        ((0, 1, 2), "low, high"),
        ((1e15, 1e15 + 1), "too close"),
        ({"low": 0}, "high must be a number"),
        ({"low": 0, "high": 1, "stpe": 1}, "Did you mean 'step'"),
        (steps(0, 1, log=True), "positive limits"),
        (steps(1, 2, log="yes"), "true or false"),
        (steps(0, 1, 2), "only one value"),
        (steps(0, 1, 0), "step must be at least"),
    ],
)
def test_bad_limits_are_named(limit, message):
    with pytest.raises(alframe.ArgumentError, match=f"parameter 'volts'.*{message}"):
        ranges(volts=limit)


@pytest.mark.parametrize("parameters", [{}, [(0, 1)], {1: (0, 1)}])
def test_parameters_need_names(parameters):
    with pytest.raises(alframe.ArgumentError, match="name"):
        alframe.manifold("ranges", parameters=parameters)


@pytest.mark.parametrize(("low", "step"), [(1e9, 0.0011), (1.7e9, 0.01)])
def test_steps_far_from_zero_have_their_exact_mass(low, step):
    limits = {"low": low, "high": low + 20.5 * step, "step": step}
    space = alframe.manifold("ranges", parameters={"t": limits})
    values = np.unique(space.sample(2000, np.random.default_rng(0)))
    examples = [([values[i]], i >= 10) for i in (0, 20, 9, 11)]
    result = alframe.Learner(
        space, version_space="polytope", max_labels=0, seed=0, examples=examples
    ).result()
    assert len(values) == 21 and 1 / 21 <= result.error_bound < 0.05


@pytest.mark.parametrize("noise", [0, 0.1])
def test_an_example_off_the_steps_is_never_part_of_a_question(noise):
    steps = {"low": 0, "high": 10, "step": 1}
    factors = [alframe.manifold("ranges", parameters={name: steps}) for name in "ab"]
    result = alframe.learn(
        alframe.manifold("product", factors=factors),
        lambda x: x[0] > 3.5 and x[1] > 6.5,
        version_space="polytope",
        error=0,
        noise=noise,
        examples=[([8.5, 8.5], True)],
        seed=0,
    )
    assert result.status == "certified" and not (result.history.points % 1).any()
