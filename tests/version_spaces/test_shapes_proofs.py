"""What the shapes prove, against exact arithmetic."""

import itertools
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import alframe
from alframe_version_spaces.shapes.mass import Boxes, Rows
from tests.version_spaces.shape_regions import Region

SEEDS = st.integers(0, 2**32)
SHAPES = pytest.mark.parametrize("shape", ["monotone", "convex"])
CONVEX = alframe.version_space("convex")


def proof(claim, space, points, labels, tolerance=0.0):
    return claim.blank(space, tolerance).given(np.array(points, float), np.array(labels, bool))


def box(size, kind=(0, 1), **options):
    return alframe.manifold("ranges", parameters={f"x{i}": kind for i in range(size)}, **options)


def awkward(region, count, rng):
    """Points with many ties: on the limits, on eighths, in line, and a rounding apart."""
    points = region.space.sample(count, rng)
    for column, axis in enumerate(region.space.box_axes[: region.size]):
        tied = axis.nearest(rng.integers(-5, 6, count) / 4)
        points[:, column] = np.where(rng.random(count) < 0.6, tied, points[:, column])
    points[::7, 0] = np.nextafter(points[::7, 0], points[:, 0].mean())
    return points


def near_boundary(region, points, rng):
    labels = region.rounded(points)
    if labels.all() or not labels.any():
        return points[:0]
    yes, no = rng.choice(points[labels], 12), rng.choice(points[~labels], 12)
    for _ in range(rng.choice([4, 30, 60])):
        middle = region.space.points_between(yes, no, np.full(12, 0.5))
        passes = region.rounded(middle)[:, None]
        yes, no = np.where(passes, middle, yes), np.where(passes, no, middle)
    return np.vstack([yes, no])


@SHAPES
@given(SEEDS, st.integers(1, 4), st.booleans(), st.sampled_from([0, 0, 0.003, 0.03]))
def test_verdicts_are_true_of_the_region_and_of_the_oracle(shape, seed, size, choices, tolerance):
    rng = np.random.default_rng(seed)
    region = Region(shape, size, rng, choices=choices)
    asked = awkward(region, rng.integers(1, 120), rng)
    asked = np.vstack([asked, near_boundary(region, asked, rng)])
    labels = region.rounded(asked, tolerance) if tolerance else region.exact(asked)
    proven = proof(region.claim, region.space, asked, labels, tolerance)
    points = np.vstack([asked, awkward(region, 100, rng), proven.weak_spots(60, rng)])
    verdicts = proven.verdicts(points)
    points, verdicts = points[verdicts >= 0], verdicts[verdicts >= 0]
    assert not proven.conflict()
    assert (verdicts == region.exact(points)).all()
    if tolerance:
        assert (verdicts == region.rounded(points, tolerance)).all()
    else:
        assert (proven.verdicts(asked) == labels).all()


@SHAPES
@given(SEEDS, st.integers(1, 4))
def test_an_oracle_that_rounds_its_ties_is_never_contradicted(shape, seed, size):
    rng = np.random.default_rng(seed)
    region = Region(shape, size, rng)
    points = awkward(region, 1000, rng)
    points = np.vstack([near_boundary(region, points, rng), points])
    labels = region.rounded(points)
    proven = proof(region.claim, region.space, points[:300], labels[:300])
    assert not proven.conflict()
    assert not (proven.verdicts(points) == ~labels).any()


def in_hull(vertices, points):
    """Which whole points lie in a simplex of whole vertices, and which strictly."""
    size = vertices.shape[1]
    corners = np.array(list(itertools.combinations(np.c_[vertices, [1] * len(vertices)], size + 1)))
    volumes = np.rint(np.linalg.det(corners))
    corners, volumes = corners[volumes != 0], volumes[volumes != 0, None, None]
    adjugates = np.rint(np.linalg.inv(corners) * volumes)
    assert (adjugates @ corners == volumes * np.eye(size + 1)).all()
    least = (np.c_[points, [1] * len(points)] @ adjugates * volumes).min(axis=2)
    return (least >= 0).any(axis=0), (least > 0).any(axis=0)


@given(SEEDS, st.integers(1, 3))
def test_convex_proves_what_follows_from_any_answers_and_no_more(seed, size):
    rng = np.random.default_rng(seed)
    space = box(size, {"low": 0, "high": 4, "step": 1})
    grid = space.listed_points()[0]
    asked = rng.permutation(grid)[: size + 2 + rng.integers(6)]
    labels = np.arange(len(asked)) < max(size + 1, len(asked) - 2)
    yes, no = asked[labels], asked[~labels]
    proven = proof(CONVEX, space, asked, labels)
    may, must = in_hull(yes, no)
    rows = proven.conflict()
    assert must.any() <= bool(rows) <= may.any()
    if rows:
        from scipy.optimize import nnls

        around = np.c_[asked[rows[1:]], np.ones(len(rows) - 1)]
        assert len(rows) <= size + 2
        assert nnls(around.T, [*asked[rows[0]], 1])[1] < 1e-12
        return
    verdicts, (may, must) = proven.verdicts(grid), in_hull(yes, grid)
    new = ~(grid[:, None] == asked).all(axis=2).any(axis=1)
    assert (must <= (verdicts == 1))[new].all()
    assert ((verdicts == 1) <= may)[new].all()
    if may.any():  # else the answers are flat
        for point, verdict in zip(grid[new], verdicts[new], strict=True):
            may, must = in_hull(np.vstack([yes, point]), no)
            assert must.any() <= (verdict == 0) <= may.any()


@given(SEEDS, st.integers(1, 4))
def test_monotone_proves_exactly_what_is_dominated(seed, size):
    rng = np.random.default_rng(seed)
    region = Region("monotone", size, rng, kinds=[{"low": 0, "high": 1, "step": 0.1}])
    asked, points = region.space.sample(400, rng), region.space.sample(300, rng)
    labels = region.exact(asked)
    better = (points[:, None] - asked) * region.signs
    yes, no = (better >= 0).all(axis=2) @ labels, (better <= 0).all(axis=2) @ ~labels
    verdicts = proof(region.claim, region.space, asked, labels).verdicts(points)
    assert (verdicts == np.select([yes, no], [1, 0], -1)).all()


@pytest.mark.parametrize("thickness", [0, 1e-16, 1e-13, 1e-10, 1e-8])
@pytest.mark.parametrize("size", [2, 3, 4])
@pytest.mark.parametrize("height", [0.3, 1.0])
def test_a_flat_hull_proves_nothing_new(size, thickness, height):
    rng = np.random.default_rng(size)
    asked = rng.random((30, size))
    asked[:, 0] = height - thickness * rng.random(30)
    proven = proof(CONVEX, box(size), asked, np.arange(30) > 2)
    points = np.vstack([rng.random((200, size)), (asked[1:] + asked[:-1]) / 2])
    assert (proven.verdicts(points) == -1).all()
    assert not proven.conflict()


def test_the_faces_of_the_box_are_proven_unless_there_is_a_tolerance():
    asked, labels = [(0, 0), (0, 0.5), (0.5, 0), (0, 0.7)], [1, 1, 1, 0]
    points = np.array([(0, 0.2), (0.2, 0), (0, 0.9), (0.25, 0.25), (0.1, 0.1), (-1e-9, 0.2)])
    assert proof(CONVEX, box(2), asked, labels).verdicts(points).tolist() == [1, 1, 0, -1, 1, -1]
    assert proof(CONVEX, box(2), asked, labels, 0.01).verdicts(points).tolist() == [-1] * 4 + [
        1,
        -1,
    ]


def test_convex_proves_along_the_outermost_step_that_passes():
    parameters = {"a": (0, 1), "n": {"low": 0, "high": 1, "step": 0.1}}
    space = alframe.manifold("ranges", parameters=parameters)
    asked = [(0.2, 0.1), (0.6, 0.1), (0.4, 0.5), (0.7, 0.1)]
    points = [(0.4, 0.1), (0.9, 0.1), (0.65, 0.1), (0.4, np.nextafter(0.1, 0)), (0.4, 0)]
    verdicts = proof(CONVEX, space, asked, [1, 1, 1, 0]).verdicts(np.array(points))
    assert verdicts.tolist() == [1, 0, -1, -1, -1]
    assert proof(CONVEX, space, [*asked[:3], points[0]], [1, 1, 1, 0]).conflict()


def test_the_mass_of_rows_rests_on_the_latest_proof_alone():
    rows = Rows(np.array([[0.5], [0.9]]), np.ones(2), np.random.default_rng(0))
    assert rows.mass(proof(CONVEX, box(1), [[0.4], [0.6]], [1, 1])) == pytest.approx(0.5)
    assert rows.mass(proof(CONVEX, box(1), [[0.4]], [1])) >= 1


def test_convex_means_in_the_own_scale():
    space = box(2, {"low": 1, "high": 100, "log": True})
    proven = proof(CONVEX, space, [(1, 1), (1, 100), (100, 1)], [1, 1, 1])
    assert proven.verdicts(np.array([(9.9, 9.9), (10.1, 10.1)])).tolist() == [1, -1]


@SHAPES
def test_a_proof_keeps_twice_the_tolerance_clear(shape):
    claim = alframe.version_space(shape, **({"helps": ["x0"]} if shape == "monotone" else {}))
    space = box(1, {"low": 1, "high": 2**100, "log": True})
    proven = proof(claim, space, [[2**50], [2**90]], [1, 1], tolerance=0.01)
    assert proven.verdicts(2 ** np.array([[50], [51.99], [52.01]])).tolist() == [-1, -1, 1]


@SHAPES
def test_nothing_is_proven_across_choices_or_outside_the_manifold(shape):
    parameters = {"a": (0, 1), "b": (0, 1), "corner": {"choices": ["slow", "usual", "fast"]}}
    limit = [{"terms": {"a": 1, "b": 1}, "max": 1.5}]
    space = alframe.manifold("ranges", parameters=parameters, constraints=limit)
    claim = alframe.version_space(shape, **({"helps": ["a", "b"]} if shape == "monotone" else {}))
    told = [(-0.04, -0.04), (1.04, 0), (0, 1.04), (0.8, 0.8)]
    proven = proof(claim, space, [(*x, corner) for x in told for corner in (0, 2)], [1] * 8)
    points = [(0.3, 0.3, 0), (0.3, 0.3, 2), (0.3, 0.3, 1), (0.77, 0.77, 0), (-0.01, 0.3, 0)]
    assert proven.verdicts(np.array(points)).tolist() == [1, 1, -1, -1, -1]
    assert Boxes.of(proven.scale, alframe.density("uniform")) is None


@SHAPES
@given(SEEDS, st.integers(1, 3), st.booleans(), st.sampled_from([0, 0.01]))
def test_boxes_hold_all_the_undecided_mass(shape, seed, size, choices, tolerance):
    rng = np.random.default_rng(seed)
    region = Region(shape, size, rng, choices=choices)
    asked = region.space.sample(60, rng)
    proven = proof(region.claim, region.space, asked, region.rounded(asked), tolerance)
    boxes = Boxes.of(proven.scale, alframe.density("uniform"))
    assert (boxes is None) == all(axis.count for axis in region.space.box_axes)
    if boxes:
        share = proven.is_open(region.space.sample(10_000, rng)).mean()
        mass = boxes.mass(proven)
        assert share - 5 * np.sqrt(share * (1 - share) / 10_000) - 1e-3 <= mass
        assert size > 1 or mass <= share + 0.02


def test_the_mass_of_a_staircase_is_its_area():
    space = box(2, {"low": 1, "high": 10**10, "log": True})
    claim = alframe.version_space("monotone", helps=["x0"], hurts=["x1"])
    proven = proof(claim, space, [(1e3, 1e6), (1e2, 1e7)], [1, 0])
    area = 1 - 0.7 * 0.6 - 0.2 * 0.3
    assert area <= Boxes.of(proven.scale, alframe.density("uniform")).mass(proven) < area + 0.03


@SHAPES
def test_verdicts_take_flat_memory(shape):
    rng = np.random.default_rng(1)
    region = Region(shape, 3, rng, kinds=[(0, 1)])
    asked, points = rng.random((200, 3)), rng.random((100_000, 3))
    proven, peaks = proof(region.claim, region.space, asked, region.rounded(asked)), []
    proven.verdicts(asked)
    for count in (10_000, 100_000):
        tracemalloc.start()
        proven.verdicts(points[:count])
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0] + 100_000
