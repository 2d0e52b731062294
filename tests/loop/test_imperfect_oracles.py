"""The audit, votes, and the check by random sample."""

import numpy as np
import pytest
from scipy.stats import binom
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.svm import SVC

import alframe
from tests.truth import Counted, answer, flipping, plane, true_error, unit_vector

SPACE = alframe.manifold("sphere", dim=5)


@pytest.mark.slow
@pytest.mark.parametrize("strategy", ["box", "simplex", "polytope"])
def test_audit_catches_one_wrong_answer(strategy):
    normal, misled = unit_vector(6, 0), 0
    for wrong in range(0, 30, 3):
        settings = {"error": 1e-4, "seed": wrong, "version_space": strategy}
        blind = alframe.learn(SPACE, Counted(plane(normal), wrong), audit=0, **settings)
        if true_error(blind, normal) > 10 * blind.error_bound:
            misled += 1
            result = alframe.learn(SPACE, Counted(plane(normal), wrong), **settings)
            assert (result.status, result.error_bound, result.radii) == ("refuted", None, None)
            assert not result.certain(np.eye(6)).any()
            *repeated, (point, label) = result.conflict
            assert label == plane(normal)(point) and 'version_space="smooth"' in result.reason
            if repeated:  # the wrong answer itself was asked again
                assert np.array_equal(repeated[0][0], point) and "differently" in result.reason
            else:
                assert result.classifier.predict(point)[0] != label and "curved" in result.reason
    assert misled >= 5


@pytest.mark.parametrize("model", [SVC(), RandomForestClassifier(5, random_state=0)])
def test_audit_refutes_curved_models(model):
    X, y = make_classification(300, 10, random_state=0)
    space = alframe.manifold("euclidean", dim=10, center=X.mean(0), scale=X.std(0))
    oracle = alframe.oracle("estimator", estimator=model.fit(X, y))
    assert alframe.learn(space, oracle, error=1e-3, seed=0).status == "refuted"


def test_a_budget_alone_leaves_room_for_the_audit():
    result = alframe.learn(SPACE, plane(unit_vector(6, 0)), max_labels=100, seed=0)
    assert (result.status, result.n_labels, result.n_audited) == ("budget", 100, 20)


def test_examples_test_the_bound_for_free():
    normal = unit_vector(6, 0)
    good, bad = (
        alframe.learn(SPACE, plane(normal), error=1e-3, seed=0, audit=0, examples=[(normal, label)])
        for label in (True, False)
    )
    assert (good.status, bad.status) == ("certified", "refuted")
    assert good.n_labels == len(good.history) == len(good.history.pairs) - 1


@pytest.mark.slow
@pytest.mark.parametrize("strategy", ["box", "simplex", "polytope"])
def test_votes_keep_the_bound_under_noise(strategy):
    space, held = alframe.manifold("sphere", dim=2), {0.2: 0, 0: 0}
    runs = 8 if strategy == "polytope" else 20  # it is the slowest
    for seed in range(runs):
        normal = unit_vector(3, seed)
        for noise in held:
            oracle = Counted(flipping(plane(normal), 0.2, seed))
            result = alframe.learn(
                space, oracle, error=1e-2, seed=seed, noise=noise, version_space=strategy
            )
            assert result.n_labels == len(oracle.points)
            if result.error_bound is not None:
                held[noise] += true_error(result, normal) <= result.error_bound
    assert held[0.2] >= 0.85 * runs and held[0] <= 0.3 * runs


def test_votes_in_batches_on_a_product_with_a_wrong_example():
    space = alframe.manifold("torus", dim=3)
    oracle = alframe.oracle("simulated", manifold=space, noise=0.1, seed=2)
    opposite = [np.arctan2(-y, -x) for x, y in oracle.classifier.normals]
    settings = {"noise": 0.1, "confidence": 0.999, "examples": [(opposite, True)]}
    result = alframe.learn(space, oracle, error=1e-3, seed=0, workers=3, **settings)
    points = np.random.default_rng(0).uniform(-np.pi, np.pi, (100_000, 3))
    wrong = result.classifier.predict(points) != oracle.classifier.predict(points)
    assert result.status == "certified"
    assert wrong.mean() <= result.error_bound and not result.certain(points[wrong]).any()


def test_all_votes_together_risk_no_more_than_allowed():
    """Unanimous answers show each vote's lead, and a lead of k is wrong with chance 9^-k."""
    learner = alframe.Learner(SPACE, error=1e-12, seed=0, noise=0.1, confidence=0.9, audit=0)
    history = answer(learner, plane(unit_vector(6, 0))).history
    points = history.points[np.array(history.roles) == "cut"]
    leads = np.unique(points, axis=0, return_counts=True)[1]
    assert 0.005 < (9.0**-leads).sum() <= 0.1


def test_sample_check_is_the_exact_binomial_limit():
    normal = unit_vector(6, 0)
    result = alframe.learn(SPACE, plane(normal), max_labels=14, seed=0)
    check = result.check(plane(normal), n=400, confidence=0.99, seed=1)
    points, labels = zip(*check.pairs, strict=True)
    assert check.mistakes == (result.classifier.predict(points) != labels).sum() > 0
    assert binom.cdf(check.mistakes, 400, check.limit) == pytest.approx(0.01)
    assert true_error(result, normal) <= check.limit
    result = alframe.learn(SPACE, plane(normal), max_labels=14, seed=0)
    limit = result.check(result.classifier.predict, n=300).limit
    assert limit == pytest.approx(1 - 0.05 ** (1 / 300))


def test_sample_check_counts_silence_as_a_mistake_and_keeps_labels():
    normal = unit_vector(6, 0)
    result = alframe.learn(SPACE, plane(normal), error=1e-9, seed=0)
    assert result.check(Counted(plane(normal), fail=30, error=alframe.Quit), n=50).mistakes == 20
    with pytest.raises(alframe.OracleError) as caught:
        result.check(Counted(plane(normal), fail=10), n=50)
    assert len(caught.value.pairs) == 40


@pytest.mark.parametrize("noise", [0, 0.05])
def test_the_audit_ends_when_every_point_is_rounded(noise):
    space = alframe.manifold("ranges", parameters={"a": (0, 1), "b": (0, 1)})
    learner = alframe.Learner(
        space, version_space="polytope", error=0.02, max_labels=500, noise=noise, seed=0
    )
    while not learner.done:
        query = learner.ask()
        tested = query.point.round(3)
        learner.tell(query, tested[0] + 0.3721 * tested[1] > 0.6137, point=tested)
    result = learner.result()
    audited = result.history.points[np.array(result.history.roles) == "audit"]
    assert (result.status, len(audited)) == ("certified", 20)
    assert 0 < result.n_audited <= result.certain(audited).sum()


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("size", [1, 2])
def test_audit_finds_a_window_that_the_corners_miss(size, seed):
    space = alframe.manifold("ranges", parameters={f"p{i}": (0, 1) for i in range(size)})
    result = alframe.learn(
        space,
        lambda x: np.all(abs(x - 0.45) < 0.3),
        version_space="polytope",
        error=1e-3,
        seed=seed,
    )
    assert result.status == "refuted"


def test_summary_says_when_no_boundary_was_found():
    space = alframe.manifold("ranges", parameters={"t": (0, 100)})
    result = alframe.learn(space, lambda x: False, version_space="polytope", error=1e-3, seed=0)
    assert result.status == "certified" and "every answer was no" in result.reason
    assert "(0 yes," in str(result)


def test_votes_end_when_no_point_can_be_tested_twice():
    space, rng = alframe.manifold("euclidean", dim=1), np.random.default_rng(0)
    learner = alframe.Learner(
        space, error=0.1, max_labels=999, noise=0.1, version_space="polytope", seed=0
    )
    while not learner.done:
        query = learner.ask()
        tested = query.point * rng.uniform(0.99, 1.01)
        learner.tell(query, tested[0] > 0.3, point=tested)
    assert learner.result().status == "precision" and "another point" in learner.result().reason


@pytest.mark.parametrize("seed", range(3))
def test_scatter_refutes_a_proof_and_the_advice_names_the_cause(seed):
    rng, space = (
        np.random.default_rng(seed),
        alframe.manifold("ranges", parameters={"rps": (0, 900)}),
    )
    result = alframe.learn(
        space,
        lambda x: {"ms": 40 / (1 - x[0] / 1000) * rng.lognormal(0, 0.1)},
        spec={"ms": {"max": 200}},
        version_space=alframe.version_space("monotone", hurts=["rps"]),
        max_labels=30,
        seed=seed,
    )
    assert result.status == "refuted" and "answered differently at one point" in result.reason
