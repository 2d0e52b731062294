"""Regions of the unit cube that are no plane. Each oracle takes one point or many."""

import math

import numpy as np

import alframe
from tests.planar import prover
from tests.truth import Counted


def box(size):
    return alframe.manifold("ranges", parameters={f"p{i}": (0, 1) for i in range(size)})


def product(size):
    factors = [alframe.manifold("ranges", parameters={f"p{i}": (0, 1)}) for i in range(size)]
    return alframe.manifold("product", factors=factors)


def _level(score, size, rng):
    """Yes on 20% to 80% of the cube."""
    level = np.quantile(score(rng.random((20_000, size))), rng.uniform(0.2, 0.8))
    return lambda x: score(x) > level


def _plane(size, rng):
    normal = rng.standard_normal(size)
    return normal, _level(lambda x: x @ normal, size, rng)


def interacting_product(size, rng):
    return product(size), _plane(size, rng)[1]


def second_face(size, rng, parallel=False):
    """It takes 1% of the cube from one side of a plane."""
    (normal, first), side = _plane(size, rng), rng.random() < 0.5
    second = normal * (1 if side else -1) if parallel else rng.standard_normal(size)
    points = rng.random((20_000, size))
    level = np.sort(points[first(points) == side] @ second)[-200]
    return box(size), lambda x: ((first(x) == side) & (x @ second < level)) == side


def curve(size, rng):
    normal, across = rng.standard_normal((2, size))
    bend = 0.3 * np.linalg.norm(normal) / (across @ across)
    return box(size), _level(lambda x: x @ normal + bend * ((x - 0.5) @ across) ** 2, size, rng)


def island(size, rng, beside_a_plane=False):
    """A ball that holds 5% of the cube."""
    middle, first = rng.uniform(0.3, 0.7, size), _plane(size, rng)[1]
    radius = np.quantile(np.linalg.norm(rng.random((20_000, size)) - middle, axis=1), 0.05)

    def oracle(x):
        return (np.linalg.norm(x - middle, axis=-1) < radius) ^ (first(x) & beside_a_plane)

    return box(size), oracle


FAULTS = {
    "interacting product": interacting_product,
    "parallel face": lambda size, rng: second_face(size, rng, parallel=True),
    "random face": second_face,
    "curve": curve,
    "island": island,
    "island beside a plane": lambda size, rng: island(size, rng, beside_a_plane=True),
}


def plane_through(space, rng):
    """For each factor, the normal of a boundary through a random point."""
    normals = []
    for factor in space.factors:
        through = factor.to_sphere(factor.sample(1, rng))[0]
        normal = rng.normal(size=len(through))
        normals.append(normal - (normal @ through) * through)
    return normals


def rank_of_wrong_answer(space, seed, **settings):
    """Where one wrong answer among the first 40 stands among the suspects, from 1.

    None if the run was not refuted.
    """
    rng = np.random.default_rng([seed, 5])
    truth = alframe.Classifier(space, alframe.Normals.of(space, plane_through(space, rng)))
    wrong = int(rng.integers(40))
    oracle = Counted(lambda x: truth.predict(x)[0], wrong)
    result = alframe.learn(
        space, oracle, seed=seed, **{"error": 1e-3, "version_space": prover(space), **settings}
    )
    if result.status != "refuted":
        return None
    ids = [suspect.id for suspect in result.suspects]
    return ids.index(wrong) + 1 if wrong in ids else math.inf
