import math
from fractions import Fraction

import numpy as np
import pytest

import alframe
from alframe.geometry import unit
from tests.manifolds.spaces import at_most, options, ranges, steps

CHIP = ranges(
    volts=(0.8, 1.8),
    celsius=25,
    ohms={"values": [100, 10, 47]},
    corner={"choices": ["slow", "typical", "fast"]},
    lot="B7",
)


@pytest.mark.parametrize(
    ("low", "high", "step", "count"),
    [
        *[(0, 1, 1 / n, n + 1) for n in (3, 7, 11, 13, 49, 9973)],
        (0, 0.9, 0.1 * 3, 4),
        (0, 0.3, 0.1 * 3, 2),
        (0.1 * 3, 1, 0.1, 8),
        (0, 0.1 * 3, 0.1, 4),
        (0, 0.7 + 0.1, 0.1, 9),
        (1, 2, 0.166667, 7),
        (1, 2, np.float32(0.1), 11),
        (-math.pi, math.pi, math.tau / 25, 26),
        (1e9, 1e9 + 1, 1 / 11, 12),
        (1e9 + 0.1, 1e9 + 0.8, (1e9 + 0.2) - (1e9 + 0.1), 8),
    ],
)
def test_a_step_that_divides_the_range_up_to_rounding_keeps_the_top(low, high, step, count):
    for log in {False, low > 0}:
        space = ranges(x=steps(low, high, step, log))
        points, weights = space.listed_points()
        assert (len(points), points[0, 0], points[-1, 0]) == (count, low, high)
        assert np.diff(points[:, 0]) == pytest.approx(step, rel=1e-4)
        assert space.pdf(points) == pytest.approx(weights)
        assert space.from_sphere(space.to_sphere(points)).tolist() == points.tolist()
        assert space.parameters["x"]["step"] == step


@pytest.mark.parametrize(
    ("high", "step", "top"), [(1, 0.3, 0.9), (0.999999, 0.1, 0.9), (2**40 - 1, 2**39, 2**39)]
)
def test_a_step_that_does_not_divide_the_range_stops_short(high, step, top):
    assert ranges(x=steps(0, high, step)).listed_points()[0].max() == top


def test_the_top_step_is_asked():
    result = alframe.learn(
        ranges(x=steps(0, 1, 1 / 11)),
        lambda x: x[0] > 0.95,
        version_space="polytope",
        error=0,
        seed=0,
    )
    assert (result.status, result.classifier.rule) == ("certified", "x >= 1")


def test_a_normal_saved_with_such_a_step_means_what_it_meant():
    space, top = ranges(x=steps(0, 1, 1 / 11), y=(0, 1)), float(10 * Fraction(repr(1 / 11)))
    x, y = np.random.default_rng(0).random((2, 50))
    as_released = unit(np.column_stack([2 * x / top - 1, 2 * y - 1, np.ones(50)]))
    assert space.to_sphere(np.column_stack([x, y])) == pytest.approx(as_released, abs=1e-14)


def test_values_show_names_integers_and_what_is_fixed():
    shown = CHIP.values(np.array([1.0, 47, 2]))
    assert repr(shown) == repr(
        {"volts": 1.0, "celsius": 25, "ohms": 47, "corner": "fast", "lot": "B7"}
    )
    assert CHIP.names == ("volts", "ohms", "corner")


def test_listed_values_and_choices_are_equally_likely():
    points = CHIP.sample(30_000, np.random.default_rng(0))
    pairs, counts = np.unique(points[:, 1:], axis=0, return_counts=True)
    assert pairs.tolist() == [[ohms, corner] for ohms in (10, 47, 100) for corner in range(3)]
    assert counts / 30_000 == pytest.approx(1 / 9, abs=0.01)
    assert CHIP.pdf(np.array([[1, 47, 0], [1, 48, 0]])) == pytest.approx([1 / 9, 0])


def test_options_survive_json():
    copy = alframe.manifold("ranges", **options(CHIP))
    assert repr(copy.parameters) == repr(CHIP.parameters)
    released = {"x": {"low": 0.0, "high": 1.0, "log": False, "step": None}}
    assert repr(ranges(x=(0, 1)).parameters) == repr(released)


def test_any_two_choices_are_as_far_apart_as_the_ends_of_a_range():
    points = np.array([[0.8, 10, 0], [1.8, 10, 0], [0.8, 10, 1], [0.8, 10, 2], [0.8, 100, 0]])
    first, *others = CHIP.model_coordinates(points)
    assert np.linalg.norm(others - first, axis=1) == pytest.approx(2)


def test_no_choice_lies_between_two_others():
    starts, ends = np.tile([0.8, 10, 0], (3, 1)), np.tile([1.8, 100, 2], (3, 1))
    between = CHIP.points_between(starts, ends, np.array([0.1, 0.4, 0.9]))
    assert between == pytest.approx(np.array([[0.9, 10, 0], [1.2, 47, 0], [1.7, 100, 2]]))


def test_planes_are_refused_for_choices_in_no_order():
    with pytest.raises(alframe.ArgumentError, match="'corner' have no order"):
        alframe.Learner(CHIP, version_space="polytope", error=0.01)


def test_a_plane_takes_two_choices():
    space = ranges(volts=(0, 1), corner={"choices": ["slow", "fast"]})
    result = alframe.learn(
        space, lambda x: x[0] + 0.2 * x[1] > 0.6, version_space="polytope", error=1e-3, seed=0
    )
    assert result.status == "certified" and "*[corner = fast]" in result.classifier.rule
    assert result.verdicts([[0.5, "slow"], [0.5, "fast"]]).tolist() == ["no", "yes"]


@pytest.mark.parametrize("log", [False, True])
def test_a_threshold_among_listed_values_is_found_exactly(log):
    space = ranges(batch={"values": [64, 8, 16, 256], "log": log}, device="cpu")
    result = alframe.learn(space, lambda x: x[0] < 20, version_space="polytope", error=0, seed=0)
    assert (result.status, result.classifier.rule) == ("certified", "batch <= 16")


def test_a_product_delegates_to_its_factors():
    first = ranges(n=steps(1, 2, log=True), celsius=25)
    second = ranges(at_most(1, a=1, b=1), a=steps(0, 1), b=steps(0, 1), c={"choices": ["p", "q"]})
    product = alframe.manifold("product", factors=[first, second])
    points, weights = product.listed_points()
    assert len(np.unique(points, axis=0)) == 12 and product.contains(points).all()
    assert weights == pytest.approx(np.log(1 + 1 / points[:, 0]) / math.log(3) / 6)
    assert [axis.count for axis in product.box_axes] == [2, 2, 2, 2]
    assert product.model_coordinates(points).shape == (12, 5)
    assert product.contains(product.points_between(points, points[::-1], np.full(12, 0.5))).all()
    assert product.values(points[-1]) == {"n": 2, "celsius": 25, "a": 1, "b": 0, "c": "q"}
    assert product.points(product.values(points[-1])).tolist() == [[2, 1, 0, 1]]
    with pytest.raises(alframe.OutsideError, match="celsius"):
        product.points({"n": 2, "celsius": 30, "a": 1, "b": 0, "c": "q"})
    with pytest.raises(alframe.ArgumentError, match="one factor fixes 'celsius'"):
        alframe.manifold("product", factors=[first, ranges(celsius=(0, 99))])


def test_a_product_without_names_still_passes_on_choices_and_fixed_values():
    product = alframe.manifold("product", factors=["circle", CHIP])
    shown = product.values(np.array([0.5, 1, 47, 2]))
    assert shown == {"x0": 0.5, "x1": 1, "x2": 47, "x3": "fast", "celsius": 25, "lot": "B7"}
    assert product.box_axes is None and product.listed_points() is None


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"values": [1]}, "2 to 100,000 entries"),
        ({"values": [1, 2, 1.0]}, "more than once"),
        ({"values": [1, "2"]}, "must be a number"),
        ({"values": [1, math.nan]}, "finite"),
        ({"values": [1, 1 + 1e-15]}, "too close"),
        ({"values": [0, 2**53 + 1]}, "as choices"),
        ({"values": [0, 1], "log": True}, "positive"),
        ({"values": [0, 1], "step": 1}, "does not go with step"),
        ({"choices": "ab"}, "must be a list"),
        ({"choices": {"a", "b"}}, "must be a list"),
        ({"choices": [1, 2]}, "Numbers go in values"),
        ({"choices": ["a", "a"]}, "more than once"),
        (["a", "b", "c"], "values, choices"),
        (math.inf, "finite"),
        (True, "number or text"),
    ],
)
def test_bad_parameters_are_named(given, message):
    with pytest.raises(alframe.ArgumentError, match=f"parameter 'p'.*{message}"):
        ranges(p=given, x=(0, 1))


def test_something_must_vary():
    with pytest.raises(alframe.ArgumentError, match="every parameter is fixed"):
        ranges(a=1, b="text")


def test_a_range_of_no_width_is_a_fixed_parameter():
    space = alframe.manifold("ranges", parameters={"celsius": (25, 25), "volts": (0, 1)})
    assert space.names == ("volts",)
    assert space.values(np.array([0.5])) == {"celsius": 25, "volts": 0.5}
