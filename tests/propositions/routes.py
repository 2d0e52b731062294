"""Routes to the truth that share no code with the product, and ways to drive the product."""

import functools
import itertools
import math

import numpy as np
import pytest
from hypothesis import strategies as st

import alframe
from tests.truth import exact_angle, unit_vector

COUNT = 40_000
seeds = st.integers(0, 2**32)
angles = st.floats(0.02, 3.1)
uniform = alframe.density("uniform")


def noise(share, count=COUNT):
    """Five standard errors of a sampled share."""
    return 5 * math.sqrt(max(share * (1 - share), 0) / count) + 5 / count


def sampled(share, count=COUNT):
    return pytest.approx(share, abs=noise(share, count))


@functools.cache
def gaussian(size, stream=0):
    return np.random.default_rng([size, stream]).standard_normal((COUNT, size))


def on_sphere(size, stream=0):
    return gaussian(size, stream) / np.linalg.norm(gaussian(size, stream), axis=1, keepdims=True)


def turned(normal, theta, seed):
    """A unit vector at the angle theta from `normal`."""
    other = unit_vector(len(normal), seed + 1)
    other -= (other @ normal) * normal
    return math.cos(theta) * normal + math.sin(theta) * other / np.linalg.norm(other)


def pair(size, theta, seed):
    normal = unit_vector(size, seed)
    return normal, turned(normal, theta, seed)


def around(middle, toward, theta):
    """Two normals theta apart. They differ at `toward`, which is orthogonal to `middle`."""
    along, across = math.cos(theta / 2) * middle, math.sin(theta / 2) * toward
    return along + across, along - across


def differ(points, first, second):
    return np.mean((points @ first >= 0) != (points @ second >= 0))


def products_differ(parts, first, second):
    def says_yes(normals):
        return np.all([x @ normal >= 0 for x, normal in zip(parts, normals, strict=True)], axis=0)

    return np.mean(says_yes(first) != says_yes(second))


def bound(space, normals, radii, density=uniform):
    """The product's bound for normals that are known to within these angles."""
    balls = tuple(alframe.Ball(*ball) for ball in zip(normals, radii, strict=True))
    return density.bound(alframe.Certificate(space, balls))


def subdivided(space, labels, seed, **settings):
    """The true normals, and the certificate after so many labels of the paper's algorithm."""
    normals = [unit_vector(f.normal_size, seed + i) for i, f in enumerate(space.factors)]
    oracle = alframe.oracle("simulated", manifold=space, normals=normals)
    learner = alframe.Learner(
        space,
        version_space="simplex",
        max_labels=labels,
        audit=0,
        seed=seed,
        per_factor=len(normals) > 1,
        **settings,
    )
    while not learner.done:
        query = learner.ask()
        learner.tell(query, oracle.answer(query))
    return normals, learner.hypotheses.certificate


def longest_edge(cell):
    return max(itertools.combinations(cell.vertices, 2), key=lambda ends: exact_angle(*ends))


def farthest_vertex(cell):
    return max(cell.vertices, key=lambda vertex: exact_angle(vertex, cell.center))


def member(cell, seed):
    weights = np.random.default_rng(seed).dirichlet(np.full(len(cell.vertices), 0.3))
    return weights @ cell.vertices / np.linalg.norm(weights @ cell.vertices)
