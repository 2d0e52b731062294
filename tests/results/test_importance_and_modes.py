import numpy as np
import pytest
from scipy.special import ndtr

import alframe
from tests.benchmarks.decisions import true_modes
from tests.results.given import NORMAL, cube, given
from tests.simulators.challenge import four_branch


@pytest.mark.parametrize("index", [0.5, 3, 5.5])
def test_for_a_plane_in_scores_importance_is_that_of_form(index):
    result = given(lambda a, b, c: index - (a + 2 * b) / 5**0.5, cube(3, NORMAL))
    assert result.importance == pytest.approx({"x1": 0.8, "x0": 0.2, "x2": 0}, abs=1e-4)
    assert list(result.importance) == ["x1", "x0", "x2"]


def test_faces_count_by_their_area_whatever_the_scale_of_their_scores():
    result = given(lambda a, b: [0.8 - a, 20 * (0.4 - b)], cube(2))
    assert result.importance["x0"] == pytest.approx(0.4 / 1.2, abs=0.03)


def test_faces_count_by_the_density_on_them():
    result = given(lambda a, b: [3 - a, 3.3 - b], cube(2, NORMAL))
    assert result.importance["x0"] == pytest.approx(1 / (1 + np.exp((9 - 3.3**2) / 2)), abs=0.03)


def test_a_range_and_a_distribution_compare_by_their_deviations():
    result = given(lambda u, x: 1 - u - x, {"u": NORMAL, "x": (-(3**0.5), 3**0.5)})
    assert result.importance["u"] == pytest.approx(0.5, abs=0.01)


def test_steps_and_choices_have_a_share():
    parameters = {"n": {"low": 0, "high": 5, "step": 1}, "m": {"choices": ["p", "q", "r"]}}
    assert given(lambda n, m: 2.5 - n, parameters).importance == {"n": 1, "m": 0}
    assert given(lambda n, m: (m == 1) - 0.5, parameters).importance == {"m": 1, "n": 0}
    mixed = given(lambda n, m: 2.5 - n + (m == 1), parameters).importance
    assert 0.01 < mixed["m"] < 0.2


def test_a_score_that_jumps_still_shows_what_matters():
    assert given(lambda a, b: np.sign(0.4 - b), cube(2)).importance == {"x1": 1, "x0": 0}


def test_without_a_boundary_nothing_matters_and_nothing_fails():
    result = given(lambda a, b: 1 + a, cube(2))
    assert (result.importance, result.failure_modes) == ({}, [])


@pytest.mark.slow
def test_the_four_branches_are_four_modes():
    modes, truth = given(four_branch, cube(2, NORMAL)).failure_modes, true_modes()
    assert [mode.probability for mode in modes] == pytest.approx(sorted(truth)[::-1], rel=0.1)
    assert [np.hypot(*mode.point) for mode in modes] == pytest.approx([3, 3, 3.5, 3.5], abs=0.01)
    assert len({tuple(np.sign(mode.point)) for mode in modes}) == 4


@pytest.mark.slow
@pytest.mark.parametrize("size", [2, 30])
def test_one_limit_can_fail_in_two_regions(size):
    def room(*u):
        return [np.minimum(3 - u[0], 3.5 + u[0]), 4 - sum(u) / size**0.5]

    modes = given(room, cube(size, NORMAL), limits=["band", "sum"]).failure_modes
    assert [mode.limit for mode in modes] == ["band >= 0", "band >= 0", "sum >= 0"]
    assert [m.probability for m in modes] == pytest.approx(ndtr([-3, -3.5, -4]), rel=0.12)
    assert modes[1].point == pytest.approx(-3.5 * np.eye(size)[0], abs=0.02)


def test_on_ranges_only_what_is_not_connected_is_separate():
    (ring,) = given(lambda a, b: 0.3 - np.hypot(a - 0.5, b - 0.5), cube(2)).failure_modes
    assert ring.probability == pytest.approx(1 - np.pi * 0.09, rel=0.03)
    sides = given(lambda a, b: 0.004 - abs(a - 0.3), cube(2)).failure_modes
    assert [side.probability for side in sides] == pytest.approx([0.696, 0.296], abs=0.02)
    assert sides[1].values == pytest.approx({"x0": 0.296, "x1": 0.5}, abs=0.01)


def test_under_a_users_rows_a_mode_is_one_of_them():
    rows = np.random.default_rng(0).random((200, 2))
    density = alframe.density("empirical", rows=rows)
    modes = given(lambda a, b: 0.3 - abs(a - 0.45), cube(2), density=density).failure_modes
    truth = [np.mean(rows[:, 0] > 0.75), np.mean(rows[:, 0] < 0.15)]
    assert [mode.probability for mode in modes] == pytest.approx(truth)
    assert all(mode.point.tolist() in rows.tolist() for mode in modes)
