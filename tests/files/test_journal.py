import contextlib
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import alframe
from alframe.files.journal import Journal
from tests.files.killing import lost_answers
from tests.truth import Counted, answer, plane, true_error, unit_vector

SPACE = alframe.manifold("sphere", dim=3)
NORMAL = unit_vector(4, 0)
ORACLE = plane(NORMAL)
RANGES = alframe.manifold(
    "ranges", parameters={"a": (0, 1), "b": {"low": 1, "high": 3000, "log": True, "step": 1}}
)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a run #1?.db"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("space", "settings"),
    [
        (SPACE, {"error": 1e-3}),
        (SPACE, {"error": 1e-2, "noise": 0.05}),
        (alframe.manifold("sphere", dim=15), {"error": 0.1, "version_space": "simplex"}),
        (SPACE, {"diameter": 1e-2, "version_space": "simplex"}),
        (SPACE, {"error": 1e-3, "version_space": "polytope"}),
        (SPACE, {"max_labels": 30, "version_space": "posterior"}),
        (alframe.manifold("torus", dim=3), {"error": 1e-3}),
        (RANGES, {"error": 1e-2, "version_space": "polytope", "examples": [([0.5, 50], True)]}),
        (alframe.manifold("pool", rows=unit_vector(300, 0).reshape(100, 3)), {"max_labels": 25}),
    ],
)
def test_resuming_again_and_again_equals_an_unbroken_run(path, space, settings):
    def oracle(x):
        if space is RANGES:
            return x[0] + np.log(x[1]) / 8 > 0.7
        return bool(np.all(np.cos(x) > 0)) if len(space.factors) > 1 else x[0] + x[1] / 3 > 0

    unbroken = alframe.learn(space, oracle, seed=1, **settings)
    asked, seed, result = [], 1, None
    while result is None:
        counted = Counted(oracle, fail=1 + unbroken.n_labels // 9)
        with contextlib.suppress(alframe.OracleError):
            result = alframe.learn(space, counted, seed=seed, journal=path, **settings)
        asked, seed = asked + counted.points, None
    assert np.array_equal(asked, unbroken.history.points)
    assert np.allclose(result.history.bounds, unbroken.history.bounds, 1e-6, 0, equal_nan=True)
    assert np.array_equal(result.classifier.normals, unbroken.classifier.normals)
    assert result.status == unbroken.status
    again = alframe.learn(space, Counted(oracle, fail=0), journal=path, **settings)
    assert (again.status, again.n_labels) == (result.status, result.n_labels)


def test_a_tighter_error_continues(path):
    loose = alframe.learn(SPACE, ORACLE, error=1e-2, journal=path)
    counted = Counted(ORACLE)
    tight = alframe.learn(SPACE, counted, error=1e-6, journal=path)
    assert tight.n_labels == loose.n_labels + len(counted.points)
    assert (
        len(np.unique(tight.history.points, axis=0)) == tight.n_labels - 2 * 3
    )  # two audits' repeats
    assert true_error(tight, NORMAL) <= tight.error_bound <= 1e-6
    assert tight.n_audited == 20


def test_a_refuted_run_goes_on_as_an_estimate(path):
    refuted = alframe.learn(SPACE, Counted(ORACLE, wrong=1), error=1e-4, seed=0, journal=path)
    assert (
        refuted.status == alframe.learn(SPACE, ORACLE, error=1e-4, journal=path).status == "refuted"
    )
    counted, labels = Counted(ORACLE), refuted.n_labels + 60
    estimate = alframe.learn(
        SPACE, counted, max_labels=labels, version_space="posterior", journal=path
    )
    assert len(counted.points) == 60
    assert true_error(estimate, NORMAL) < true_error(refuted, NORMAL)


def test_undo_skips_and_open_queries_survive_a_restart(path):
    with alframe.Learner(SPACE, error=1e-3, journal=path) as learner:
        first, second, third = learner.ask_batch(3)
        learner.tell(first, not ORACLE(first.point))
        learner.skip(second)
    with alframe.Learner(SPACE, error=1e-3, journal=path) as learner:
        assert [query.id for query in learner.pending] == [third.id]
        learner.undo()
        learner.undo()
    with alframe.Learner(SPACE, error=1e-3, journal=path) as learner:
        assert learner.n_labels == 0 and np.array_equal(learner.ask().point, first.point)
        learner.tell(third, ORACLE(third.point))
        result = answer(learner, ORACLE)
    assert true_error(result, NORMAL) <= result.error_bound <= 1e-3


class Homemade(alframe.Directions):
    point_size = normal_size = 2

    def __init__(self, stretch):
        self._stretch = np.array([1, stretch])

    def __reduce__(self):
        raise TypeError("never pickled")

    def to_sphere(self, points):
        return alframe.geometry.unit(points * self._stretch)

    def from_sphere(self, directions):
        return directions / self._stretch


@pytest.mark.parametrize(
    ("space", "other", "settings", "cause"),
    [
        (SPACE, alframe.manifold("sphere", dim=4), {}, "dim was 3"),
        (SPACE, alframe.manifold("linear-no-bias", dim=4), {}, "different space"),
        (Homemade(2), Homemade(3), {}, "other directions"),
        (SPACE, SPACE, {"version_space": "simplex"}, "version_space='box'"),
        (SPACE, SPACE, {"noise": 0.1}, "noise=0"),
    ],
)
def test_a_different_run_is_refused(path, space, other, settings, cause):
    first = alframe.learn(space, lambda x: x[0] > 0, error=1e-2, journal=path)
    before = path.read_bytes()
    with pytest.raises(alframe.JournalError, match=cause):
        alframe.Learner(other, error=1e-2, journal=path, **settings)
    assert path.read_bytes() == before
    assert alframe.Learner(space, error=1e-2, journal=path).n_labels == first.n_labels


def test_one_writer_and_any_reader(path):
    script = "import sys, alframe; alframe.Learner('circle', error=0.1, journal=sys.argv[1])"
    with alframe.Learner(SPACE, error=1e-3, journal=path) as learner:
        answer(learner, ORACLE, 5)
        with pytest.raises(alframe.JournalError, match="another learner"):
            alframe.Learner(SPACE, error=1e-3, journal=path)
        reader = alframe.Learner(SPACE, error=1e-3, journal=Journal(path, read_only=True))
        assert reader.result().n_labels == 5
        other = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True)
        assert "another learner" in other.stderr
        assert answer(learner, ORACLE).status == "certified"


def sql(path, statement):
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        database.execute(statement)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_text("volts,ok\n1,yes\n" * 50), "not an alframe journal"),
        (lambda path: path.write_text("x"), "not an alframe journal"),
        (lambda path: (path.unlink(), sql(path, "CREATE TABLE run (a)")), "not an alframe journal"),
        (lambda path: sql(path, "PRAGMA user_version = 5"), "format 5, newer"),
        (lambda path: sql(path, "UPDATE events SET point = x'00'"), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:5000]), "malformed"),
    ],
)
def test_an_unusable_file_is_left_alone(path, spoil, cause):
    alframe.learn(SPACE, ORACLE, max_labels=5, journal=path)
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(alframe.JournalError, match=cause):
        alframe.Learner(SPACE, error=1e-3, journal=path)
    assert path.read_bytes() == before


def test_a_full_disk_loses_nothing_and_the_answer_can_be_told_again(path):
    resource = pytest.importorskip("resource")
    learner = alframe.Learner(SPACE, error=1e-3, seed=0, journal=path)
    answer(learner, ORACLE, 5)
    query, limits = learner.ask(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(alframe.JournalError, match="disk is full"):
            learner.tell(query, ORACLE(query.point))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert learner.n_labels == 5 and learner.ask() is query
    finished = answer(learner, ORACLE)
    learner.close()
    assert alframe.Learner(SPACE, error=1e-3, journal=path).n_labels == finished.n_labels


@pytest.mark.slow
def test_kills_lose_no_acknowledged_answer(path):
    lost, acknowledged = lost_answers(path, kills=6, seed=0)
    assert lost == 0 < acknowledged


@pytest.mark.parametrize(
    ("name", "space", "settings", "n_labels"),
    [
        ("box", SPACE, {}, 30),
        ("simplex", SPACE, {"version_space": "simplex"}, 30),
        ("polytope", RANGES, {}, 20),
    ],
)
def test_format_1_still_opens(path, name, space, settings, n_labels):
    """Each file holds an example, a skip, an undo and an open query. Never regenerate them."""
    shutil.copy(Path(__file__).parent / "journals" / f"format-1-{name}.db", path)

    def oracle(x):
        return x[0] + np.log(x[1]) / 8 > 0.7 if space is RANGES else x[0] + x[1] / 3 > 0

    settings = {"version_space": name} | settings
    with alframe.Learner(space, error=1e-3, journal=path, **settings) as learner:
        stored = learner.result()
        assert (stored.n_labels, len(stored.history.examples), len(learner.pending)) == (
            n_labels,
            1,
            1,
        )
        assert stored.history.labels.tolist() == [oracle(x) for x in stored.history.points]
        assert stored.error_bound < 0.05
        result = answer(learner, oracle)
    points = space.sample(100_000, np.random.default_rng(0))
    assert (
        np.mean(result.classifier.predict(points) != oracle(points.T)) <= result.error_bound <= 1e-3
    )
