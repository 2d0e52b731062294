"""Section 3: Proposition 1, Definition 2, Proposition 3 and Proposition 4 (restated as 12)."""

import copy
import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import alframe
from alframe.geometry import angle
from tests.propositions import routes
from tests.propositions.routes import angles, differ, gaussian, sampled, seeds
from tests.truth import exact_angle

dims = st.integers(1, 6)
cuts = st.integers(0, 30)


def simplex(dim, cuts, seed):
    (normal,), certificate = routes.subdivided(sphere(dim), dim + 1 + cuts, seed)
    return normal, certificate.cells[0], certificate


def sphere(dim):
    return alframe.manifold("sphere", dim=dim)


def orthant(dim):
    cell = alframe.version_space("simplex").start(np.eye(dim + 1))
    for axis in np.eye(dim + 1):
        cell.cut(axis, True, 0.0)
    return cell


def bisector(vertices, a, b):
    """Step 3 of Definition 2, by a singular value decomposition. It points toward vertex a."""
    plane = np.vstack([np.delete(vertices, [a, b], axis=0), vertices[a] + vertices[b]])
    normal = np.linalg.svd(plane)[2][-1]
    return normal * np.sign(normal @ vertices[a])


@given(st.integers(1, 30), angles, seeds)
def test_proposition_1_disagreement_is_the_angle_over_pi(dim, theta, seed):
    first, second = routes.pair(dim + 1, theta, seed)
    bound = routes.bound(sphere(dim), [first], [angle(first, second)])
    assert differ(gaussian(dim + 1), first, second) == sampled(bound)
    assert bound == pytest.approx(theta / math.pi)


@given(st.floats(1e-14, 1e-6))
def test_proposition_1_at_angles_that_arccos_cannot_resolve(theta):
    first, second = np.array([1.0, 0.0]), np.array([math.cos(theta), math.sin(theta)])
    assert angle(first, second) == pytest.approx(theta, rel=1e-12, abs=0)


@given(dims, cuts, seeds)
def test_definition_2_each_step_halves_a_longest_edge(dim, cuts, seed):
    normal, before, _ = simplex(dim, cuts, seed)
    _, after, _ = simplex(dim, cuts + 1, seed)
    (lost,) = np.flatnonzero((before.vertices != after.vertices).any(axis=1))
    (kept,) = np.flatnonzero((before.facets != after.facets).any(axis=1))
    longest = exact_angle(*routes.longest_edge(before))
    for end in before.vertices[[lost, kept]]:
        assert exact_angle(end, after.vertices[lost]) == pytest.approx(longest / 2, rel=1e-5, abs=0)
    assert after.facets[kept] == pytest.approx(bisector(before.vertices, kept, lost), abs=1e-5)
    assert np.linalg.solve(after.vertices.T, normal).min() > -1e-5


@given(dims, cuts, seeds)
def test_proposition_3_any_member_is_within_the_longest_edge(dim, cuts, seed):
    normal, cell, _ = simplex(dim, cuts, seed)
    assert exact_angle(routes.member(cell, seed), normal) <= cell.diameter


@given(dims, cuts, seeds)
def test_proposition_3_the_longest_edge_is_attained(dim, cuts, seed):
    _, cell, _ = simplex(dim, cuts, seed)
    longest = exact_angle(*routes.longest_edge(cell))
    assert longest <= cell.diameter <= longest + 1e-9


@given(dims, cuts, seeds)
def test_proposition_3_bounds_the_error_of_the_center(dim, cuts, seed):
    normal, cell, certificate = simplex(dim, cuts, seed)
    for truth in (normal, routes.member(cell, seed)):
        assert exact_angle(cell.center, truth) / math.pi <= routes.uniform.bound(certificate)


@given(dims, cuts, seeds)
def test_proposition_3_the_centers_bound_is_attained_at_a_vertex(dim, cuts, seed):
    _, cell, certificate = simplex(dim, cuts, seed)
    vertex, bound = routes.farthest_vertex(cell), routes.uniform.bound(certificate)
    assert 0 <= bound - exact_angle(cell.center, vertex) / math.pi <= 1e-9
    assert differ(gaussian(dim + 1), cell.center, vertex) == sampled(bound)


def test_proposition_3_as_printed_is_not_tight():
    cell = orthant(2)
    bound = routes.uniform.bound(alframe.Certificate(sphere(2), (cell,)))
    assert (cell.diameter / math.pi, bound) == pytest.approx((0.5, 0.304087), abs=1e-6)
    worst = max(differ(gaussian(3), cell.center, vertex) for vertex in cell.vertices)
    printed = math.acos(cell.center @ cell.vertices[0])
    assert printed / worst == pytest.approx(math.pi, rel=0.03)


def full_edges(cell):
    ends = itertools.combinations(range(len(cell.vertices)), 2)
    return [(a, b) for a, b in ends if abs(cell.vertices[a] @ cell.vertices[b]) < 1e-9]


def halved(cell, kept, lost):
    cell = copy.deepcopy(cell)
    cell.cut(bisector(cell.vertices, kept, lost), True, 0.0)
    return cell


@given(st.integers(1, 9), st.randoms(use_true_random=False))
def test_proposition_4_and_12_plateau_under_any_answers(dim, random):
    learner = alframe.Learner(
        sphere(dim), version_space="simplex", diameter=1.5707, audit=0, seed=0
    )
    while not learner.done:
        assert full_edges(learner.hypotheses.certificate.cells[0])
        learner.tell(learner.ask(), random.random() < 0.5)
    assert not full_edges(learner.hypotheses.certificate.cells[0])
    assert dim <= learner.n_labels - (dim + 1) <= dim * (dim + 1) // 2


@pytest.mark.parametrize("dim", [1, 2, 3])
def test_proposition_4_and_12_every_length_occurs_over_all_ties_and_labels(dim):
    lengths, cells = set(), [orthant(dim)]
    for step in range(dim * (dim + 1) // 2 + 2):
        if not all(map(full_edges, cells)):
            lengths.add(step)
        halves = (halved(c, *e[::way]) for c in cells for e in full_edges(c) for way in (1, -1))
        cells = list({half.vertices.round(9).tobytes(): half for half in halves}.values())
    assert lengths == set(range(dim, dim * (dim + 1) // 2 + 1))


@given(st.integers(2, 7))
def test_proposition_4_and_12_both_ends_are_attained(dim):
    quickest = [(0, lost) for lost in range(1, dim + 1)]
    slowest = [(kept, lost) for kept in range(1, dim + 1) for lost in range(kept)]
    for edges in (quickest, slowest):
        cell = orthant(dim)
        for kept, lost in edges:
            assert (min(kept, lost), max(kept, lost)) in full_edges(cell)
            cell = halved(cell, kept, lost)
        assert not full_edges(cell)
        assert cell.diameter < math.pi / 2
