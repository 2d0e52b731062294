import numpy as np
import pytest

import alframe
from tests.manifolds.spaces import at_most, options, ranges, steps

BEFORE = {
    "x": (1, 2),
    "r": {"values": [10, 47]},
    "c": {"choices": ["slow", "fast"]},
    "t": 25,
    "lot": "A",
}
POINTS = np.array([[1.0, 10, 0], [2.0, 47, 1]])
LOST = [np.nan] * 3


def adopted(space, points=POINTS):
    return space.adopt_points(options(ranges(**BEFORE)), points)


@pytest.mark.parametrize(
    ("change", "expected", "line"),
    [
        ({"x": (0, 3)}, POINTS, "'x' was 1 to 2, and is now 0 to 3"),
        ({"x": (1, 1.5)}, POINTS, "'x' was 1 to 2, and is now 1 to 1.5"),
        ({"x": steps(1, 2, 0.5, log=True)}, POINTS, "on a log scale in steps of 0.5"),
        ({"r": {"values": [100, 47]}}, POINTS, "'r' gained 100 and lost 10"),
        ({"r": (1, 99)}, POINTS, "'r' was 2 values from 10 to 47, and is now 1 to 99"),
        ({"c": {"choices": ["fast", "slow"]}}, [[1, 10, 1], [2, 47, 0]], "another order"),
        ({"c": {"choices": ["fast", "hot"]}}, [LOST, [2, 47, 0]], "gained 'hot' and lost 'slow'"),
        ({"t": (0, 99)}, [[1, 10, 0, 25], [2, 47, 1, 25]], "'t' was fixed at 25"),
        ({"lot": {"choices": ["B", "A"]}}, [[1, 10, 0, 1], [2, 47, 1, 1]], "one of 'B', 'A'"),
        ({"lot": {"choices": ["B", "C"]}}, np.full((2, 4), np.nan), "was fixed at 'A'"),
        ({"r": 47}, [LOST[:2], [2, 1]], "is now fixed at 47"),
        ({"c": "slow"}, [[1, 10], LOST[:2]], "is now fixed at 'slow'"),
    ],
)
def test_old_points_keep_their_meaning(change, expected, line):
    space = ranges(**BEFORE | change)
    points, (said,) = adopted(space)
    np.testing.assert_array_equal(points, expected)
    assert line in said
    assert adopted(space, POINTS[:0])[0].shape == (0, space.point_size)


def test_order_and_constraints_may_change():
    space = ranges(at_most(20, x=1, r=1), **dict(reversed((BEFORE | {"r": (0, 50)}).items())))
    points, lines = adopted(space)
    assert points.tolist() == POINTS[:, ::-1].tolist()
    assert space.contains(points).tolist() == [True, False]
    assert "another order" in lines[0] and lines[-1] == "the constraints have changed"


def test_the_same_space_has_no_news_and_a_lost_point_stays_lost():
    points, lines = adopted(ranges(**BEFORE | {"t": 25.0}), np.vstack([POINTS, LOST]))
    np.testing.assert_array_equal(points, [*POINTS, LOST])
    assert lines == []


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        (BEFORE | {"y": 1}, "'y' is new"),
        ({k: v for k, v in BEFORE.items() if k != "t"}, "'t' was removed"),
        ({k.replace("x", "y"): v for k, v in BEFORE.items()}, "'x' was renamed .* 'y'"),
        (BEFORE | {"t": 30}, "'t' was fixed at 25, and is now fixed at 30"),
        (BEFORE | {"c": {"values": [0, 1]}}, "'c' was text, and is now a number"),
        (BEFORE | {"r": {"choices": ["10", "47"]}}, "'r' was a number, and is now text"),
    ],
)
def test_a_change_of_meaning_is_refused_by_name(parameters, message):
    with pytest.raises(alframe.ArgumentError, match=message):
        adopted(ranges(**parameters), POINTS[:0])


def test_a_product_carries_over_each_factor():
    def product(scale, **parameters):
        line = alframe.manifold("euclidean", dim=1, scale=scale)
        return alframe.manifold("product", factors=[ranges(**parameters), line])

    factors = [("ranges", options(ranges(a=(0, 1), t=25))), ("euclidean", {"dim": 1, "scale": [2]})]
    earlier = {"factors": [{"kind": "manifold", "name": n, "options": o} for n, o in factors]}
    points, lines = product(2, a=(0, 1), t=(0, 50)).adopt_points(earlier, np.array([[0.5, 7]]))
    assert points.tolist() == [[0.5, 25, 7]] and len(lines) == 1
    assert product(3, a=(0, 1), t=(0, 50)).adopt_points(earlier, np.zeros((0, 2))) is None


@pytest.mark.slow
def test_a_journal_goes_on_under_changed_parameters(tmp_path):
    def study(space, **stop):
        def passes(point):
            shown = space.values(point)
            return shown["a"] + shown["t"] / 100 + 0.2 * (shown["c"] == "fast") > 0.9

        return alframe.learn(
            space, passes, version_space="polytope", journal=tmp_path / "run", seed=0, **stop
        ), passes

    first, _ = study(ranges(a=(0, 1), t=25, c={"choices": ["slow", "fast"]}), max_labels=12)
    wider = ranges(at_most(170, a=100, t=1), c={"choices": ["fast", "slow"]}, t=(0, 90), a=(0, 2))
    with pytest.warns(UserWarning, match="'t' was fixed at 25"):
        second, passes = study(wider, error=0.01)
    a, c = first.history.points.T
    assert np.array_equal(second.history.points[:12], np.transpose([1 - c, np.full(12, 25), a]))
    points = wider.sample(2000, np.random.default_rng(0))
    assert second.status == "certified"
    assert second.classifier.score(points, list(map(passes, points))) >= 0.99
