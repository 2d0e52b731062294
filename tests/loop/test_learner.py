import collections
import pickle
import threading

import numpy as np
import pandas as pd
import pytest

import alframe
from tests.truth import Counted, answer, plane, true_error, unit_vector

SPACE = alframe.manifold("sphere", dim=3)
NORMAL = unit_vector(4, 0)
ORACLE = plane(NORMAL)


def test_learn_is_ask_and_tell_and_a_seed_fixes_it():
    state = np.random.get_state()[1].copy()  # noqa: NPY002
    counted = Counted(ORACLE)
    result = alframe.learn(SPACE, counted, error=1e-4, seed=5)
    by_hand = answer(alframe.Learner(SPACE, error=1e-4, seed=5), ORACLE)
    other = alframe.learn(SPACE, ORACLE, error=1e-4, seed=6)
    assert np.array_equal(result.history.points, by_hand.history.points)
    assert np.array_equal(result.history.points, counted.points)
    assert not np.array_equal(result.history.points[0], other.history.points[0])
    assert result.n_labels == len(counted.points) == len(result.history.bounds)
    assert result.history.bounds[-1] == result.error_bound <= 1e-4
    assert np.array_equal(state, np.random.get_state()[1])  # noqa: NPY002


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({}, "when to stop"),
        ({"error": -1}, "error"),
        ({"error": float("nan")}, "error"),
        ({"error": "0.1"}, "error"),
        ({"max_labels": 2.5}, "max_labels"),
        ({"max_label": 5}, "max_labels"),
        ({"error": 0.1, "noise": 0.5}, "noise"),
        ({"error": 0.1, "confidence": 1}, "confidence"),
        ({"error": 0.1, "seed": -1}, "seed"),
        ({"error": 0.1, "version_space": "simplx"}, "simplex"),
        ({"error": 0.1, "density": SPACE}, "the density must be"),
        ({"error": 0.1, "examples": [([1, 0], True)]}, "example 0.*4 numbers"),
        ({"error": 0.1, "examples": [([1, 0, 0, np.nan], True)]}, "NaN"),
        ({"error": 0.1, "examples": [([1, 0, 0, 0], "no")]}, "answer"),
        ({"error": 0.1, "examples": [[1, 0, 0, 0]]}, "pair"),
        ({"error": 0.1, "per_factor": "no"}, "per_factor"),
        ({"error": 0.1, "journal": 3}, "path"),
    ],
)
def test_bad_settings_name_their_cause(settings, cause):
    with pytest.raises(ValueError, match=cause) as caught:
        alframe.Learner(SPACE, **settings)
    assert isinstance(caught.value, alframe.AlframeError)


@pytest.mark.parametrize("bad", [None, 0.7, "no", "1", 2, float("nan"), [True, False]])
def test_a_bad_answer_changes_nothing(bad):
    learner = alframe.Learner(SPACE, error=1e-3, seed=0)
    query = learner.ask()
    with pytest.raises(alframe.ArgumentError, match="True, False, 1 or 0"):
        learner.tell(query, bad)
    assert learner.ask() is query
    assert learner.n_labels == 0
    with pytest.raises(ValueError, match="True, False") as caught:
        alframe.learn(SPACE, lambda x: bad, error=1e-3)
    assert caught.value.result.n_labels == 0


def test_misused_queries_are_refused():
    learner, stranger = (alframe.Learner(SPACE, error=1e-3, seed=seed) for seed in (0, 1))
    query = learner.ask()
    with pytest.raises(alframe.ArgumentError, match="not one that this learner asked"):
        learner.tell(stranger.ask(), True)
    with pytest.raises(alframe.ArgumentError, match="expected a query"):
        learner.tell(query.point, True)
    with pytest.raises(alframe.ArgumentError, match="only at the points it asks"):
        learner.tell(query, True, point=[1, 0, 0, 0])
    learner.tell(query, np.True_)
    with pytest.raises(alframe.ArgumentError, match="already answered"):
        learner.tell(query, False)
    assert learner.result().history.labels.tolist() == [True]


@pytest.mark.parametrize(
    ("raised", "seen"),
    [(RuntimeError, alframe.OracleError), (KeyboardInterrupt, KeyboardInterrupt)],
)
def test_labels_survive_a_failure(raised, seen):
    with pytest.raises(seen, match="on fire") as caught:
        alframe.learn(SPACE, Counted(ORACLE, fail=25, error=raised), error=1e-4, seed=0)
    partial = caught.value.result
    assert (partial.status, partial.n_labels) == ("running", 25)
    assert true_error(partial, NORMAL) <= partial.error_bound
    finished = answer(caught.value.learner, ORACLE)
    unbroken = alframe.learn(SPACE, ORACLE, error=1e-4, seed=0)
    assert np.array_equal(finished.history.points, unbroken.history.points)


def test_an_oracle_may_scribble_on_its_point():
    def scribbler(x):
        label = ORACLE(x)
        x[:] = 0
        return label

    result = alframe.learn(SPACE, scribbler, error=1e-3, seed=0)
    assert true_error(result, NORMAL) <= result.error_bound <= 1e-3


def test_a_result_is_a_snapshot_and_pickles():
    learner = alframe.Learner(SPACE, error=1e-6, seed=0)
    points = np.random.default_rng(0).standard_normal((500, 4))
    early = answer(learner, ORACLE, 20)
    before = early.certain(points)
    late = answer(learner, ORACLE)
    assert np.array_equal(pickle.loads(pickle.dumps(early)).certain(points), before)
    assert 0 < before.sum() < late.certain(points).sum()
    with pytest.raises(alframe.AlframeError, match="done"):
        learner.ask()


def test_summary_names_density_assumptions_and_audit():
    audited, plain = (alframe.learn(SPACE, ORACLE, error=1e-3, seed=0, audit=n) for n in (20, 0))
    text = " ".join(str(audited).split())
    assert "'uniform' density" in text and "float64 rounding" in text and "audited at 20" in text
    assert "not audited" in str(plain)
    assert float(text.split("bound ")[1].split()[0]) >= audited.error_bound
    assert audited.n_labels == plain.n_labels + 20


def test_predict_takes_lists_arrays_and_frames():
    result = alframe.learn(SPACE, ORACLE, error=1e-9, seed=0)
    points = np.random.default_rng(0).standard_normal((50, 4))
    for data in (points, points.tolist(), pd.DataFrame(points), points * 1e300, points * 1e-300):
        assert np.array_equal(result.classifier.predict(data), points @ NORMAL >= 0)
        assert result.certain(data).all()
    assert result.classifier.predict(np.empty((0, 4))).shape == (0,)
    with pytest.raises(alframe.ArgumentError, match="row 1, column 2"):
        result.certain([[1, 0, 0, 0], [1, 0, np.nan, 0]])
    with pytest.raises(alframe.ArgumentError, match="4 numbers"):
        result.classifier.predict(points[:, :3])


@pytest.mark.parametrize("strategy", ["box", "simplex", "polytope", "posterior"])
def test_undo_takes_back_wrong_answers(strategy):
    settings = {"max_labels": 40, "seed": 0, "version_space": strategy}
    learner = alframe.Learner(SPACE, **settings)
    with pytest.raises(alframe.ArgumentError, match="no answer"):
        learner.undo()
    answer(learner, ORACLE, 10)
    query = learner.ask()
    answer(learner, lambda x: not ORACLE(x), 2)
    learner.ask()
    learner.undo()
    learner.undo()
    assert learner.ask() is query
    unbroken = alframe.learn(SPACE, ORACLE, **settings)
    assert np.array_equal(answer(learner, ORACLE).history.points, unbroken.history.points)


def test_workers_ask_at_once_and_a_failure_loses_no_other_answer():
    together, calls = threading.Barrier(4, timeout=30), []

    def oracle(x):
        calls.append(x)
        if together.wait() == 0:
            raise RuntimeError("one of four")
        return ORACLE(x)

    with pytest.raises(alframe.OracleError, match="one of four") as caught:
        alframe.learn(SPACE, oracle, error=1e-3, seed=0, workers=4)
    assert (len(calls), caught.value.result.n_labels) == (4, 3)


def test_workers_keep_to_the_budget_and_the_seed():
    counted = Counted(ORACLE)
    first = alframe.learn(SPACE, counted, max_labels=37, seed=0, workers=8)
    second = alframe.learn(SPACE, ORACLE, max_labels=37, seed=0, workers=8)
    assert len(counted.points) == first.n_labels == 37
    assert np.array_equal(first.history.points, second.history.points)


def test_an_oracle_can_skip_undo_and_quit():
    script = iter([None, alframe.Skip, None, None, alframe.Undo, None, alframe.Quit])

    def person(x):
        if signal := next(script):
            raise signal
        return ORACLE(x)

    seen = []
    result = alframe.learn(
        SPACE, person, error=1e-3, callback=lambda run: seen.append(run.n_labels)
    )
    assert (result.status, seen) == ("running", [1, 1, 2, 3, 2, 3])


def test_endless_skipping_ends():
    def shrug(x):
        raise alframe.Skip

    result = alframe.learn(SPACE, shrug, error=0.1, version_space="polytope")
    assert (result.status, result.n_labels, result.error_bound) == ("precision", 0, 1)
    assert "skipped" in result.reason


@pytest.mark.parametrize("seed", range(12))
def test_a_late_answer_built_on_an_undone_positive_is_not_a_cut(seed):
    space = alframe.manifold("torus", dim=2)
    learner = alframe.Learner(space, error=1e-3, seed=seed, audit=0)
    slip = learner.ask()
    centers = slip.point + np.pi

    def oracle(x):
        return bool(np.all(np.cos(x - centers) >= 0))

    learner.tell(slip, True)
    late = learner.ask()
    learner.undo()
    learner.tell(slip, False)
    learner.tell(late, oracle(late.point))
    result = answer(learner, oracle)
    learned = np.array([factor.angle for factor in result.classifier.factors])
    assert np.all(np.cos(learned - centers) >= np.cos(result.radii))


@pytest.mark.parametrize("workers", [1, 3])
def test_max_labels_caps_the_calls_even_when_some_are_skipped(workers):
    calls = []

    def picky(x):
        calls.append(x)
        if x[0] > 0:
            raise alframe.Skip
        return ORACLE(x)

    result = alframe.learn(SPACE, picky, max_labels=20, seed=0, workers=workers)
    assert result.status == "budget"
    assert result.n_labels < len(calls) == 20


def test_a_density_without_a_number_certifies_nothing():
    class Lost(alframe.PlaneBound):
        def sample(self, manifold, count, rng):
            return manifold.sample(count, rng)

        def bound(self, certificate):
            return float("nan")

    with pytest.warns(RuntimeWarning, match="nan as its bound"):
        result = alframe.learn(SPACE, ORACLE, error=0.5, max_labels=10, density=Lost())
    assert (result.status, result.error_bound, result.n_labels) == ("budget", 1, 10)


def test_whatever_has_names_is_matched_by_name():
    space = alframe.manifold("ranges", parameters={"a": (0, 1), "b": (0, 1)})
    table = pd.DataFrame({"b": [0.1], "a": [0.9]})
    row = table.iloc[0]
    for data in (table, row, [row], dict(row), [dict(row)], table.to_dict("list"), [0.9, 0.1]):
        assert space.points(data).tolist() == [[0.9, 0.1]]
    for data in (table[["a"]], row[["a"]], [{"a": 1}]):
        with pytest.raises(alframe.ArgumentError, match="no column 'b'"):
            space.points(data)


def test_a_named_tuple_with_names_of_its_own_is_read_in_order():
    space = alframe.manifold("ranges", parameters={"a": (0, 1), "b": (0, 1)})
    own, miscased = (collections.namedtuple("Row", fields)(0.9, 0.1) for fields in ("x y", "B A"))
    assert space.points(own).tolist() == space.points([own]).tolist() == [[0.9, 0.1]]
    with pytest.raises(alframe.ArgumentError, match="no column"):
        space.points(miscased)
