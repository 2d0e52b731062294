import numpy as np
import pytest

import alframe
from alframe.geometry import angle, random_directions
from alframe_manifolds.pool import Pool

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def task(seed, dim=5, count=3000, flips=0.0):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((count, dim))
    truth = X @ rng.standard_normal(dim) > 0.5
    return X, truth, truth != (rng.random(count) < flips)


def run(pool, labels, count, **settings):
    return alframe.learn(pool, lambda x: labels[pool.index(x)], max_labels=count, **settings)


@pytest.mark.parametrize(("flips", "count"), [(0, 50), (0.1, 130)])
def test_it_learns_a_pool_from_no_labels(flips, count):
    errors = []
    for seed in range(5):
        X, truth, labels = task(seed, flips=flips)
        errors.append(
            np.mean(run(Pool(X), labels, count, seed=seed).classifier.predict(X) != truth)
        )
    assert np.median(errors) < 0.003  # as many random labels leave about 0.05


def test_it_finds_a_rare_class():
    for seed in range(3):
        X = task(seed, count=5000)[0]
        rare = X.sum(axis=1) > np.quantile(X.sum(axis=1), 0.996)
        predicted = run(Pool(X), rare, 90, seed=seed).classifier.predict(X)
        assert np.count_nonzero(predicted != rare) <= 3 < rare.sum() / 4


def test_it_claims_nothing():
    X, _, labels = task(0)
    result = run(Pool(X), labels, 40, seed=0)
    assert (result.error_bound, result.radii, result.status) == (None, None, "budget")
    assert not result.certain(X).any()
    with pytest.raises(alframe.ArgumentError, match="diameter"):
        alframe.Learner(Pool(X), diameter=0.01)


def test_the_sample_check_limits_the_error():
    X, _, labels = task(0, flips=0.1)
    pool = Pool(X)
    result = run(pool, labels, 60, seed=0)
    error = np.mean(result.classifier.predict(X) != labels)
    check = result.check(lambda x: labels[pool.index(x)], 500, confidence=0.999, seed=0)
    assert error <= check.limit < error + 0.1


@pytest.mark.parametrize("flips", [0, 0.2])
def test_probabilities_follow_the_rate_of_wrong_labels(flips):
    X, _, labels = task(1, flips=flips)
    examples = zip(X[:1500], labels[:1500], strict=True)
    classifier = run(Pool(X), labels, 0, examples=examples, seed=0).classifier
    probabilities, predicted = classifier.predict_proba(X[1500:]), classifier.predict(X[1500:])
    assert np.array_equal(probabilities.argmax(axis=1), predicted)
    accuracy = np.mean(predicted == labels[1500:])
    assert accuracy > 0.96 - flips
    assert probabilities.max(axis=1).mean() == pytest.approx(accuracy, abs=0.035)


def test_a_batch_holds_no_near_copies():
    rng = np.random.default_rng(0)
    X = np.repeat(rng.standard_normal((200, 10)), 20, axis=0)
    X += 1e-4 * rng.standard_normal(X.shape)
    learner = alframe.Learner(Pool(X), max_labels=48, seed=0)
    while not learner.done:
        learner.ask_batch(3)  # so that the rest is chosen beside open queries
        batch = learner.ask_batch(8)
        assert len({query.index // 20 for query in batch}) == 8
        for query in reversed(batch):
            learner.tell(query, query.point.sum() > 0)


def test_one_batch_can_take_every_row():
    learner = alframe.Learner(Pool(task(0, count=150)[0]), max_labels=500, seed=0)
    assert sorted(query.index for query in learner.ask_batch(500)) == list(range(150))


def test_undo_leaves_no_trace_and_a_skipped_row_stays_away():
    X, _, labels = task(0, count=80)
    orders = []
    for slips in (False, True):
        learner, order = alframe.Learner(Pool(X), max_labels=100, seed=0), []
        while not learner.done:
            query = learner.ask()
            order.append(query.index)
            if slips and len(order) % 9 == 0:
                learner.tell(query, not labels[query.index])
                learner.undo()
            if len(order) % 7 == 0:
                learner.skip(query)
            else:
                learner.tell(query, labels[query.index])
        orders.append(order)
    assert orders[0] == orders[1]
    assert sorted(orders[0]) == list(range(80))


def test_a_result_keeps_its_probabilities_while_the_run_goes_on():
    X, _, labels = task(0)
    examples = zip(X[:40], labels[:40], strict=True)
    learner = alframe.Learner(Pool(X), max_labels=9, examples=examples, seed=0)
    classifier = learner.result().classifier
    before = classifier.predict_proba(X)
    for query in learner.ask_batch(9):
        learner.tell(query, True)
    assert np.array_equal(classifier.predict_proba(X), before)
    assert not np.array_equal(learner.result().classifier.predict_proba(X), before)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("sphere", {"dim": 1}),
        ("sphere", {"dim": 4}),
        ("linear-no-bias", {"dim": 4}),
        ("euclidean", {"dim": 3, "center": 50, "scale": 2}),
        ("euclidean", {"dim": 3, "chart": "stereographic"}),
        ("torus", {"dim": 2}),
    ],
)
def test_it_runs_where_any_point_can_be_asked(name, options):
    space = alframe.manifold(name, **options)
    oracle = alframe.oracle("simulated", manifold=space, noise=0.05, seed=1)
    result = alframe.learn(space, oracle, version_space="posterior", max_labels=200, seed=0)
    assert result.n_labels == 200
    pairs = zip(result.classifier.normals, oracle.classifier.normals, strict=True)
    assert max(angle(*pair) for pair in pairs) < 1e-3


@pytest.mark.parametrize("answers", ["clean", "random", "yes"])
def test_a_long_run_stays_finite(answers):
    space, rng = alframe.manifold("sphere", dim=2), np.random.default_rng(0)
    truth = random_directions(1, 3, rng)[0]
    oracle = {
        "clean": lambda x: x @ truth > 0,
        "random": lambda _: rng.random() < 0.5,
        "yes": lambda _: True,
    }[answers]
    result = alframe.learn(space, oracle, version_space="posterior", max_labels=700, seed=0)
    assert result.n_labels == 700
    assert np.isfinite(result.classifier.predict_proba(np.eye(3))).all()
    assert answers != "clean" or angle(result.classifier.normals[0], truth) < 1e-5


def test_it_recovers_a_run_that_one_wrong_answer_refuted(tmp_path):
    space = alframe.manifold("euclidean", dim=5)
    honest, calls = alframe.oracle("simulated", manifold=space, seed=0), []

    def oracle(x):
        calls.append(x)
        return honest(x) != (len(calls) == 14)

    def miss(result):
        return angle(result.classifier.normals[0], honest.classifier.normals[0])

    journal = tmp_path / "run.db"
    refuted = alframe.learn(space, oracle, error=1e-3, seed=0, journal=journal)
    assert refuted.status == "refuted"
    fallback = {"version_space": "posterior", "seed": 0}
    pairs, total = refuted.history.pairs, refuted.n_labels + 80
    for result in (
        alframe.learn(space, oracle, max_labels=80, examples=pairs, **fallback),
        alframe.learn(space, oracle, max_labels=total, journal=journal, **fallback),
    ):
        assert miss(result) < miss(refuted) / 10
    assert len(calls) == total + 80 + 8  # its list of calls has changed, so a few are asked again


def test_clean_answers_start_the_check_early():
    cube = alframe.manifold("ranges", parameters=dict.fromkeys("abc", (0, 1)))
    settings = {"version_space": "posterior", "error": 0.05, "seed": 0}
    result = alframe.learn(cube, lambda x: x[0] + x[1] > x[2] + 0.3, **settings)
    assert result.status == "certified" and result.history.roles.count("cut") <= 50
