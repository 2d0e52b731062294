import math
import pickle
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

import alframe
from alframe.geometry import angle, random_directions, random_frame, unit
from alframe_version_spaces.polytope import proofs

SEEDS = st.integers(0, 2**32)


def cube(size):
    return alframe.manifold("ranges", parameters={f"x{i}": (0, 1) for i in range(size)})


def hidden(space, seed=3, **options):
    return alframe.oracle("simulated", manifold=space, seed=seed, **options)


def cell_of(rows, rng, slack=0.0):
    """A cell that has been told yes at each row."""
    cell = alframe.version_space("polytope").start(random_frame(rows.shape[1], rng))
    for row in rows:
        cell.cut(row, True, slack)
    return cell


def cuts_around(truth, count, width, rng):
    rows = random_directions(count, len(truth), rng)
    rows = unit(rows - (1 - width) * np.outer(rows @ truth, truth))
    return rows * np.sign(rows @ truth)[:, None]


def exact_corners(rows):
    """The edges of the cone rows·c >= 0 in three coordinates, in rational arithmetic."""
    exact = np.array([[Fraction(x) for x in row] for row in rows.tolist()])
    crosses = (np.cross(a, b) for a in exact for b in exact)
    edges = [edge for edge in crosses if edge.any() and (exact @ edge >= 0).all()]
    return unit(np.array(edges, dtype=float))


@pytest.mark.slow
@given(SEEDS, st.sampled_from([1, 1e-3, 1e-9]))
def test_the_radius_holds_every_corner(seed, width):
    rng = np.random.default_rng(seed)
    truth = random_directions(1, 3, rng)[0]
    rows = np.vstack([truth, cuts_around(truth, 14, width, rng)])
    cell = cell_of(rows, rng)
    farthest = max(angle(cell.center, corner) for corner in exact_corners(rows))
    assert farthest <= cell.radius
    assert farthest > 1 or cell.radius <= 1.6 * farthest


@pytest.mark.parametrize("size", [2, 4, 9])
def test_decide_agrees_with_another_solver(size):
    rng = np.random.default_rng(size)
    truth = random_directions(1, size, rng)[0]
    rows = cuts_around(truth, 12 * size, 0.1, rng)
    cell = cell_of(rows, rng)
    tests = cuts_around(cell.center, 60, 0.01 * size, rng)
    plane = {"A_eq": [cell.center], "b_eq": [1], "bounds": (None, None)}
    least = np.array([linprog(u, -rows, np.zeros(len(rows)), **plane).fun for u in tests])
    decided = cell.decide(np.vstack([tests, -tests]), 0)
    assert 0 < (least > 0).sum() < len(tests)
    assert (decided == np.tile(least > 0, 2)).all()


@given(SEEDS, st.sampled_from([1e-6, 1e-2, 0.5]))
def test_a_sloppy_solver_cannot_make_a_bound_false(seed, sloppiness):
    rng, solve = np.random.default_rng(seed), proofs.maximise

    def sloppy(*arguments):
        points, multipliers = solve(*arguments)
        return points, multipliers * (1 - sloppiness * rng.exponential(size=multipliers.shape))

    rows = cuts_around(np.eye(3)[0], 12, 0.1, rng)
    corners, tests = exact_corners(rows), cuts_around(np.eye(3)[0], 200, 0.05, rng)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(proofs, "maximise", sloppy)
        cell = cell_of(rows, rng)
        assert max(angle(cell.center, corner) for corner in corners) <= cell.radius
        proven = tests[cell.decide(tests, 0)]
    assert ((proven @ corners.T) * (proven @ cell.center)[:, None] > 0).all()


def test_cuts_within_their_slack_do_not_say_which_side_is_yes():
    rng = np.random.default_rng(0)
    cell = cell_of(cuts_around(np.eye(3)[0], 40, 1e-5, rng), rng, slack=1e-2)
    assert cell.radius == math.pi and not cell.conflict


@pytest.mark.slow
@given(SEEDS, st.integers(1, 4), st.sampled_from([1e-3, 1e-2, 0.2]))
def test_lies_within_the_tolerance_leave_the_bound_true(seed, dim, tolerance):
    space = alframe.manifold("sphere", dim=dim)
    truth = random_directions(1, dim + 1, np.random.default_rng(seed))[0]

    def liar(x):
        return (x @ truth >= 0) != (abs(x @ truth) < math.sin(tolerance))

    settings = {"error": 0, "tolerance": tolerance, "audit": 3, "seed": seed}
    result = alframe.learn(space, liar, version_space="polytope", **settings)
    assert result.status == "precision"
    assert angle(result.classifier.normals[0], truth) <= result.radii[0]
    assert tolerance > 0.1 or result.radii[0] < 30 * tolerance


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "options", "error", "status"),
    [
        ("sphere", {"dim": 5}, 1e-9, "certified"),
        ("sphere", {"dim": 2}, 1e-17, "precision"),
        ("euclidean", {"dim": 3, "center": 100}, 1e-6, "certified"),
        ("euclidean", {"dim": 2, "chart": "stereographic"}, 1e-4, "certified"),
        ("torus", {"dim": 3}, 1e-4, "certified"),
        ("product", {"factors": [cube(2), cube(1)]}, 1e-4, "certified"),
    ],
)
def test_it_runs_on_other_manifolds(name, options, error, status):
    space = alframe.manifold(name, **options)
    oracle = hidden(space)
    result = alframe.learn(space, oracle, version_space="polytope", error=error, seed=0)
    assert result.status == status and result.error_bound <= max(error, 1e-11)
    pairs = zip(result.classifier.normals, oracle.classifier.normals, result.radii, strict=True)
    assert all(angle(found, truth) <= radius for found, truth, radius in pairs)


@pytest.mark.parametrize("share_of_no", [0.5, 0.99])
def test_it_proves_a_pool_from_a_few_rows(share_of_no):
    rows = np.random.default_rng(0).standard_normal((1000, 3))
    weights = np.array([1, -2, 0.5])
    edge = np.quantile(rows @ weights, share_of_no)
    result = alframe.learn(
        alframe.manifold("pool", rows=rows),
        lambda x: x @ weights > edge,
        version_space="polytope",
        density=alframe.density("empirical", rows=rows),
        error=0,
        audit=0,
        seed=0,
    )
    assert result.n_labels < 100
    assert (result.verdicts(rows) == np.where(rows @ weights > edge, "yes", "no")).all()


@pytest.mark.parametrize("size", [1, 2, 6])
def test_a_contradiction_names_a_small_set_that_conflicts(size):
    space, rng = cube(size), np.random.default_rng(size)
    examples = list(zip(space.sample(200, rng), rng.random(200) < 0.5, strict=True))
    result = alframe.learn(
        space, hidden(space), version_space="polytope", error=1e-3, examples=examples
    )
    assert (result.status, result.error_bound, result.n_labels) == ("refuted", None, 0)
    assert len(result.conflict) <= size + 2
    rows = np.array([np.append(x, 1) * (1 if label else -1) for x, label in result.conflict])
    separation = linprog(np.zeros(size + 1), -rows, -np.ones(len(rows)), bounds=(None, None))
    assert separation.status == 2  # infeasible


@pytest.mark.parametrize("label", [False, True])
def test_a_contradiction_along_one_line_is_refuted_by_later_answers(label):
    examples = [([0, 0], True), ([1, 1], True), ([0.5, 0.5], False)]
    oracle = lambda x: (x[0] > 0.3) == label  # noqa: E731
    assert (
        alframe.learn(
            cube(2), oracle, version_space="polytope", error=1e-3, examples=examples, seed=0
        ).status
        == "refuted"
    )


def test_the_audit_refutes_a_curved_boundary():
    assert (
        alframe.learn(
            cube(3), lambda x: x @ x > 1, version_space="polytope", error=1e-4, seed=0
        ).status
        == "refuted"
    )


def test_votes_overcome_noise():
    space = cube(2)
    oracle = hidden(space, noise=0.1)
    result = alframe.learn(
        space, oracle, version_space="polytope", error=1e-3, noise=0.1, confidence=0.999, seed=0
    )
    assert result.status == "certified"
    assert angle(result.classifier.normals[0], oracle.classifier.normals[0]) <= result.radii[0]


def test_thousands_of_old_measurements_save_labels():
    space = cube(3)
    oracle, points = hidden(space), space.sample(3000, np.random.default_rng(0))
    examples = list(zip(points, oracle.classifier.predict(points), strict=True))
    fresh, helped = (
        alframe.learn(
            space, oracle, version_space="polytope", error=1e-3, audit=0, seed=0, examples=given
        )
        for given in (None, examples)
    )
    assert helped.status == "certified" and helped.n_labels < fresh.n_labels / 2


def test_answers_may_come_in_batches_from_other_points_and_with_gaps():
    space, rng = cube(5), np.random.default_rng(0)
    oracle, rounds = hidden(space), 0
    learner = alframe.Learner(space, version_space="polytope", error=0.01, audit=0, seed=0)
    while batch := learner.ask_batch(4):
        rounds += 1
        for query in reversed(batch):
            if rng.random() < 0.1:
                learner.skip(query)
            else:
                learner.tell(query, oracle(query.point.round(4)), point=query.point.round(4))
    result = learner.result()
    assert result.status == "certified" and rounds < result.n_labels / 3
    assert angle(result.classifier.normals[0], oracle.classifier.normals[0]) <= result.radii[0]


@pytest.mark.slow
def test_it_works_around_a_zone_that_cannot_be_measured():
    def bench(x):
        if not 0.1 < x[0] < 0.8:
            raise alframe.Skip
        return x[0] + 2 * x[1] > 1.5

    assert (
        alframe.learn(cube(2), bench, version_space="polytope", error=1e-4, seed=0).status
        == "certified"
    )


def test_a_resumed_run_equals_an_unbroken_one(tmp_path):
    space = cube(6)
    oracle, settings = hidden(space), {"error": 1e-2, "audit": 3, "seed": 1}
    watch = space.sample(5, np.random.default_rng(0))
    unbroken = alframe.learn(
        space,
        oracle,
        version_space="polytope",
        callback=lambda learner: learner.hypotheses.certificate.certain(watch),
        **settings,
    )
    for stop in (1, 17, 40, None):
        resumed = alframe.learn(
            space,
            oracle,
            version_space="polytope",
            journal=tmp_path / "run",
            max_labels=stop,
            **settings,
        )
    assert np.array_equal(resumed.history.points, unbroken.history.points)
    assert resumed.error_bound == unbroken.error_bound
    assert np.array_equal(
        pickle.loads(pickle.dumps(resumed)).certain(watch), unbroken.certain(watch)
    )


def test_too_many_dimensions_are_refused():
    with pytest.raises(alframe.ArgumentError, match="limit of 128"):
        alframe.Learner(cube(129), version_space="polytope", error=0.1)
