import math

import numpy as np
import pytest
from alframe_example.gaussian import Gaussian
from alframe_example.proportions import Proportions

import alframe
from alframe.testing import parametrize_with_checks


@parametrize_with_checks(Gaussian([[4, 1, 0], [1, 2, 0], [0, 0, 0.25]]), Proportions(3))
def test_obeys_the_laws(check):
    check()


def test_the_gaussian_bound_is_reached():
    space, density = alframe.manifold("linear-no-bias", dim=2), Gaussian([[1, 0], [0, 3]])
    points = density.sample(space, 200_000, np.random.default_rng(0))
    differ = (points @ [1, 1] >= 0) != (points @ [1, -1] >= 0)
    ball = alframe.Ball(np.array([1, 1]) / math.sqrt(2), math.pi / 2)
    assert density.bound(alframe.Certificate(space, (ball,))) == pytest.approx(2 / 3)
    assert differ.mean() == pytest.approx(2 / 3, abs=0.01)


@pytest.mark.parametrize("covariance", [[[1, 2], [0, 1]], [[1, 2], [2, 1]], [1, 2], [[1]], "big"])
def test_a_bad_covariance_is_refused(covariance):
    with pytest.raises(alframe.ArgumentError, match="covariance"):
        Gaussian(covariance)
