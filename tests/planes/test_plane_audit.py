"""Where the audit of a plane looks, and what a refutation and a certificate then say."""

import numpy as np
import pytest

import alframe
from tests.faults import FAULTS, box, product, rank_of_wrong_answer
from tests.planar import prover
from tests.truth import answer


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("space", "oracle"),
    [
        (product(2), lambda x: x[0] + x[1] < 1),
        (box(2), lambda x: -0.16 < x[0] - x[1] < 0.86),
        (alframe.manifold("torus", dim=2, chart="gnomonic"), lambda x: x[0] + x[1] < 1),
    ],
    ids=["interacting", "two faces", "interacting anywhere"],
)
def test_a_false_premise_is_refuted(space, oracle, seed):
    result = alframe.learn(space, oracle, version_space=prover(space), error=0.01, seed=seed)
    assert result.status == "refuted" and "product" not in str(result)


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["interacting product", "parallel face", "random face", "curve"])
def test_faults_in_four_parameters(fault):
    for seed in range(2):
        space, oracle = FAULTS[fault](4, np.random.default_rng(seed))
        assert (
            alframe.learn(space, oracle, version_space="polytope", error=0.01, seed=seed).status
            == "refuted"
        )


def test_a_second_face_is_found_under_constraints():
    limit = [{"terms": {"a": 1, "b": 1}, "max": 1.3}]
    space = alframe.manifold("ranges", parameters={"a": (0, 1), "b": (0, 1)}, constraints=limit)
    result = alframe.learn(
        space, lambda x: x[0] > 0.4 and x[1] < 0.8, version_space="polytope", error=0.01, seed=0
    )
    assert result.status == "refuted" and space.contains(result.history.points).all()


@pytest.mark.parametrize(
    ("space", "oracle"),
    [(box(3), lambda x: x @ [1, -2, 1] > 0.1), (product(3), lambda x: x[0] > 0.3 and x[1] < 0.6)],
)
def test_a_true_premise_passes_twenty_new_proven_points_in_any_batches(space, oracle):
    learner = alframe.Learner(space, version_space="polytope", error=0.01, seed=0)
    while batch := learner.ask_batch(3):
        for query in reversed(batch):
            learner.tell(query, oracle(query.point))
    result = learner.result()
    assert (result.status, result.n_audited) == ("certified", 20)
    assert len(np.unique(result.history.points, axis=0)) == result.n_labels - 3  # the repeats


@pytest.mark.slow
@pytest.mark.parametrize("space", [box(3), product(2), alframe.manifold("sphere", dim=5)])
def test_a_wrong_answer_is_among_the_first_suspects(space):
    ranks = [rank for seed in range(8) if (rank := rank_of_wrong_answer(space, seed))]
    assert len(ranks) >= 5 and np.median(ranks) <= 2 and max(ranks) <= 5


@pytest.mark.slow
@pytest.mark.parametrize("first", [0, 1, 4])
@pytest.mark.parametrize("space", [box(1), alframe.manifold("euclidean", dim=1)])
def test_skips_do_not_end_a_study_of_one_parameter(space, first):
    for seed in range(3):
        learner = alframe.Learner(
            space, version_space=prover(space), error=0.01, seed=seed, audit=0
        )
        answer(learner, lambda x: x[0] > 0.3, first)
        for _ in range(8):
            learner.skip(learner.ask())
        result = answer(learner, lambda x: x[0] > 0.3)
        assert result.status == "certified"
        assert result.classifier.predict([[0.2], [0.4]]).tolist() == [False, True]


@pytest.mark.parametrize(
    ("space", "premise"),
    [
        (box(2), "the boundary is a plane:"),
        (alframe.manifold("circle"), "the boundary is a pair of opposite angles"),
        (alframe.manifold("euclidean", dim=2, chart="stereographic"), "the boundary is a sphere"),
        (product(2), "the region is an AND of separate limits, each a plane in one factor"),
    ],
)
def test_the_summary_leads_with_the_premise(space, premise):
    normals = [np.ones(factor.normal_size).cumsum()[::-1] for factor in space.factors]
    oracle = alframe.oracle("simulated", manifold=space, normals=normals)
    result = alframe.learn(space, oracle, version_space=prover(space), error=0.1, seed=0, audit=0)
    summary = " ".join(str(result).split())
    assert summary.startswith(f"status certified if {premise}")


def test_an_audit_that_the_budget_cuts_short_still_finds_a_curve():
    cube = alframe.manifold("ranges", parameters=dict.fromkeys("abc", (0, 1)))
    settings = {"version_space": "polytope", "max_labels": 40}
    runs = [alframe.learn(cube, lambda x: x[0] > x[1] ** 2, seed=s, **settings) for s in range(8)]
    assert {run.status for run in runs} == {"refuted"}
