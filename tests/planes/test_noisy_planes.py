"""Search without votes, then confirm."""

import numpy as np
import pytest

import alframe
from alframe_version_spaces.box import BoxCell
from tests.faults import box, product
from tests.planar import prover
from tests.truth import answer, exact_angle, flipping, plane, true_error, unit_vector

SPHERE = alframe.manifold("sphere", dim=2)


class Plain(alframe.Cell):
    """A cell with only what the first release asked for."""

    def __init__(self, inner):
        self.inner = inner

    def propose(self, request):
        return self.inner.propose(request)

    def cut(self, direction, label, slack):
        self.inner.cut(direction, label, slack)

    center = property(lambda self: self.inner.center)
    radius = property(lambda self: self.inner.radius)


class PlainBox(alframe.PlaneVersionSpace):
    def start(self, frame):
        return Plain(BoxCell(frame))


def test_a_search_saves_labels_and_a_cell_without_one_votes_on_every_cut():
    space, normal = alframe.manifold("sphere", dim=9), unit_vector(10, 0)
    settings = {"error": 1e-3, "noise": 0.1, "confidence": 0.99, "audit": 0, "seed": 0}
    searched, voted = (
        alframe.learn(space, flipping(plane(normal), 0.1, 0), version_space=strategy, **settings)
        for strategy in ("box", PlainBox())
    )
    assert all(true_error(run, normal) <= run.error_bound <= 1e-3 for run in (searched, voted))
    assert set(voted.history.roles) == {"cut"} and searched.n_labels < 0.65 * voted.n_labels


@pytest.mark.parametrize("strategy", ["box", "polytope"])
@pytest.mark.parametrize("seed", range(3))
def test_no_bound_rests_on_the_search(strategy, seed):
    """The first answer at each point comes from another plane, so only votes get it right."""
    normal, seen = unit_vector(3, seed), set()
    decoy = normal + 0.3 * unit_vector(3, seed + 9)

    def oracle(x):
        is_first = x.tobytes() not in seen
        seen.add(x.tobytes())
        return x @ (decoy if is_first else normal) >= 0

    settings = {"error": 0.02, "noise": 0.1, "audit": 0, "version_space": strategy, "seed": seed}
    result = alframe.learn(SPHERE, oracle, **settings)
    assert true_error(result, decoy) > 0.02
    assert true_error(result, normal) <= result.error_bound <= 0.02


@pytest.mark.slow
@pytest.mark.parametrize("space", [SPHERE, box(2), product(2)])
def test_a_resume_and_an_undo_change_no_question(space, tmp_path):
    normals = [[-1, 0.4, 0.2][: factor.normal_size] for factor in space.factors]
    truth = alframe.Classifier(space, alframe.Normals.of(space, normals))
    settings = {"error": 0.02, "noise": 0.1, "audit": 2, "seed": 1, "version_space": prover(space)}

    def noisy():
        return flipping(lambda x: truth.predict(x)[0], 0.1, 1)

    whole, oracle = alframe.learn(space, noisy(), **settings), noisy()
    for count in (7, 12, 9, 999):
        with alframe.Learner(space, journal=tmp_path / "run.db", **settings) as learner:
            if not learner.done:
                learner.tell(learner.ask(), True)
                learner.undo()
            parts = answer(learner, oracle, count)
    assert whole.status == parts.status == "certified" and "search" in whole.history.roles
    assert np.array_equal(whole.history.points, parts.history.points)


@pytest.mark.parametrize("strategy", ["box", "polytope"])
def test_the_search_predicts_before_anything_is_proven(strategy):
    normal = unit_vector(3, 0)
    learner = alframe.Learner(SPHERE, error=1e-6, noise=0.1, version_space=strategy, seed=0)
    result = answer(learner, flipping(plane(normal), 0.1, 0), 45)
    assert result.error_bound == 1 and not result.certain(np.eye(3)).any()
    assert exact_angle(result.classifier.normals[0], normal) < 0.1


@pytest.mark.parametrize("max_labels", [60, 150])
def test_a_budget_leaves_labels_to_confirm(max_labels):
    normal = unit_vector(3, 0)
    oracle = flipping(plane(normal), 0.1, 0)
    result = alframe.learn(SPHERE, oracle, max_labels=max_labels, noise=0.1, seed=0)
    assert true_error(result, normal) <= result.error_bound < 0.1


def test_a_curve_is_refuted_under_noise():
    oracle = flipping(lambda x: x[0] > x[1] ** 2, 0.1, 0)
    result = alframe.learn(
        box(2), oracle, version_space="polytope", error=0.01, noise=0.1, max_labels=400, seed=0
    )
    assert result.status == "refuted"
