"""The safest point, the shares, the limits and the history."""

import itertools
import math

import numpy as np
import pytest

import alframe
from tests.results.runs import from_examples, learn, ranges
from tests.simulators import TASKS

GRID = TASKS["grid3"]


@pytest.fixture(scope="module")
def grid():
    def measure(point):
        return GRID.measure(point) | {"total": point.sum()}

    return learn(ranges(**GRID.parameters), measure, spec=GRID.spec, max_labels=20)


@pytest.mark.parametrize("size", [1, 2, 6])
def test_the_safest_point_is_the_centre_of_the_largest_ball(size):
    space = ranges(**{f"p{k}": (0, 10**k) for k in range(size)})
    widths = 10.0 ** np.arange(size)
    safest = learn(space, lambda p: (p / widths).sum() < 0.9, error=1e-4, max_labels=150).safest
    radius = 0.9 / (size + math.sqrt(size))  # of the ball in a corner that a plane cuts off
    assert safest.room == pytest.approx(radius, rel=0.05)
    np.testing.assert_allclose(safest.point / widths, radius, rtol=0.1)
    assert safest.values == space.values(safest.point) and safest.source in ("proven", "answered")


def test_room_is_in_each_own_scale_and_within_the_constraints():
    log = learn(ranges(x={"low": 1, "high": 1e4, "log": True}), lambda p: p[0] < 100, error=1e-3)
    assert (log.safest.values["x"], log.safest.room) == pytest.approx((10, 0.25), rel=0.03)
    corner = ranges([{"terms": {"a": 1, "b": 1}, "max": 1}], a=(0, 1), b=(0, 1))
    safest = learn(corner, lambda p: True, error=0.01).safest
    np.testing.assert_allclose([*safest.point, safest.room], 1 / (2 + math.sqrt(2)), atol=0.02)


def test_the_safest_point_is_on_a_step_of_the_best_choice():
    space = ranges(n={"low": 0, "high": 20, "step": 1}, corner={"choices": ["slow", "fast"]})
    shape = alframe.version_space("monotone", hurts=["n"])
    result = learn(space, lambda p: p[0] <= 4 + 8 * p[1], version_space=shape, error=0)
    assert result.safest.values == {"n": 6, "corner": "fast"}


@pytest.mark.parametrize(
    ("version_space", "passing", "source", "words"),
    [
        ("polytope", [0.25], "answered", "It was tested"),
        ("polytope", [0.02, 0.48], "proven", "It is proven under the assumption"),
        ("smooth", [0.02, 0.48], "predicted", "only predicted, so test it"),
    ],
)
def test_the_safest_point_says_how_it_is_known(version_space, passing, source, words):
    space = ranges(x={"low": 0, "high": 1, "step": 0.01})
    examples = [([x], x < 0.5) for x in (*passing, 0.51, 0.52, 0.8, 1)] + [([0.5], True)]
    result = from_examples(space, version_space, examples)
    assert result.safest.values["x"] == pytest.approx(0.25, abs=0.03)
    assert result.safest.source == source and words in result.report()


def test_nothing_is_safest_where_nothing_passes():
    result = learn(ranges(x=(0, 1)), lambda p: False, error=0.01)
    assert result.safest is None and "safest    none" in result.report()


def test_the_simulator_passes_all_around_the_safest_point(grid):
    directions = np.random.default_rng(0).normal(size=(500, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    megawatts = 10 * grid.safest.room
    assert GRID.labels(grid.safest.point + 0.95 * megawatts * directions).all()
    assert megawatts > 2.5 and grid.safest.source == "predicted"


def test_shares_count_the_points_that_the_answers_imply():
    steps = {"low": 0, "high": 9, "step": 1}
    examples = [([6, 7], True), ([8, 3], True), ([4, 4], False)]
    shape = alframe.version_space("monotone", helps=["a", "b"])
    result = from_examples(ranges(a=steps, b=steps), shape, examples)
    cells = list(itertools.product(range(10), repeat=2))
    yes = sum((a >= 6 and b >= 7) or (a >= 8 and b >= 3) for a, b in cells)
    assert result.shares == pytest.approx({"yes": yes / 100, "no": 0.25, "undecided": 0.55})
    assert "shares    20% proven yes, 25% proven no, 55% undecided\n" in str(result)


def test_shares_follow_the_density():
    rows = [[0.1], [0.2], [0.3], [0.9]]
    density = alframe.density("empirical", rows=rows)
    result = learn(ranges(x=(0, 1)), lambda p: p[0] > 0.4, density=density, error=0)
    assert result.shares == {"yes": 0.25, "no": 0.75, "undecided": 0}


@pytest.mark.slow
def test_an_estimate_proves_no_share(grid):
    assert grid.shares == {"yes": 0, "no": 0, "undecided": 1}
    assert "No point is proven" in grid.report() and "% proven" not in grid.report()


def test_each_limit_fails_about_where_the_simulator_says(grid):
    points = GRID.from_unit(np.random.default_rng(1).random((3000, 3)))
    voltage, loading = GRID.simulate(points).values()
    fails = {
        "voltage >= 0.95": voltage.min(axis=1) < 0.95,
        "voltage <= 1.05": voltage.max(axis=1) > 1.05,
        "loading <= 100": loading.max(axis=1) > 100,
    }
    assert grid.limits == pytest.approx({k: mask.mean() for k, mask in fails.items()}, abs=0.04)
    alone = sum(fails.values()) == 1
    broken = np.array(list(fails))[np.argmax(list(fails.values()), axis=0)]
    assert np.mean(grid.nearest_limit(points[alone]) == broken[alone]) > 0.95


def test_the_nearest_limit_of_a_passing_row_does_not_depend_on_units():
    spec = {"seconds": {"max": 6e-10}, "hertz": {"max": 7e9}}

    def measure(point):
        return {"seconds": 1e-9 * point[0], "hertz": 1e10 * point[1]}

    result = learn(ranges(a=(0, 1), b=(0, 1)), measure, spec=spec, max_labels=10)
    nearest = result.nearest_limit([[0.55, 0.3], [0.2, 0.65]])
    assert nearest.tolist() == ["seconds <= 6e-10", "hertz <= 7000000000"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [({}, "no spec"), ({"spec": {"y": {"max": 0.5}}, "version_space": "polytope"}, "only from")],
)
def test_limits_need_a_model_of_the_measurements(settings, message):
    oracle = (lambda p: {"y": p[0]}) if settings else (lambda p: p[0] < 0.5)
    result = learn(ranges(x=(0, 1)), oracle, max_labels=5, **settings)
    for view in (lambda: result.limits, lambda: result.nearest_limit([[0.1]])):
        with pytest.raises(alframe.ArgumentError, match=message):
            view()
    assert "limits" not in result.report()


def test_the_history_holds_every_measurement(grid):
    assert len(grid.history.measurements) == 20
    for point, measured in zip(grid.history.points, grid.history.measurements, strict=True):
        np.testing.assert_array_equal(measured["voltage"], GRID.measure(point)["voltage"])
        assert measured["total"] == point.sum()  # which no limit names


def test_a_run_without_numbers_has_none_in_the_history():
    spec = {"y": {"max": 0.5}}
    result = learn(ranges(x=(0, 1)), lambda p: p[0] < 0.6 and {"y": p[0]}, spec=spec, max_labels=8)
    missing = [measured is None for measured in result.history.measurements]
    assert any(missing) and missing == (result.history.points[:, 0] >= 0.6).tolist()
