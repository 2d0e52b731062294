"""A region that leaves `offer` to the base class."""

import numpy as np

import alframe
from alframe.geometry import unit


class Conics(alframe.Directions):
    """A square, on which a plane among the directions is a conic."""

    point_size, normal_size, reach = 2, 5, alframe.Reach.REGION

    def to_sphere(self, points):
        return unit(np.column_stack([points, points**2, np.ones(len(points))]))

    def from_sphere(self, directions):
        return np.clip(directions[:, :2] / np.maximum(directions[:, -1:], 1e-12), -1, 1)

    def contains(self, points):
        return (np.abs(points) <= 1).all(axis=1)

    def sample(self, count, rng):
        return rng.uniform(-1, 1, (count, 2))


def test_learning_goes_on_along_a_curved_boundary():
    normal = unit(np.array([0.3, -0.2, -1, -1.5, 0.6]))

    def oracle(x):
        return normal @ [*x, *x**2, 1] >= 0

    result = alframe.learn(Conics(), oracle, diameter=1e-7, max_labels=200, audit=5, seed=0)
    assert result.status == "certified"
    assert np.linalg.norm(result.classifier.normals[0] - normal) <= result.radii[0] < 1e-7
    assert "certified if the boundary is a plane in the manifold's features" in str(result)
