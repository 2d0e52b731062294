"""No answer is lost to a slow worker, a failure, a signal or a second writer."""

import os
import shutil
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest

import alframe
from tests.processes import eventually, is_alive
from tests.truth import answer, plane, true_error, unit_vector

SPACE = alframe.manifold("sphere", dim=9)
NORMAL = unit_vector(10, 0)
ORACLE = plane(NORMAL)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.db"


def stored(path):
    return alframe.Learner(
        SPACE, error=1e-3, journal=alframe.Journal(path, read_only=True)
    ).n_labels


class Slow(alframe.Oracle):
    """The first query is answered only once `condition` holds."""

    def __init__(self, condition):
        self.condition, self.met, self.calls = condition, None, 0

    def __call__(self, point):
        return ORACLE(point)

    def answer(self, query):
        self.calls += 1
        if query.id == 0:
            self.met = eventually(self.condition)
        return ORACLE(query.point)


def test_answers_are_on_disk_while_a_slower_one_runs_and_a_seed_gives_one_run(path):
    slow = Slow(lambda: stored(path) == 6)
    result = alframe.learn(SPACE, slow, max_labels=30, seed=0, workers=7, journal=path)
    quick = alframe.learn(SPACE, ORACLE, max_labels=30, seed=0, workers=7)
    assert slow.met and np.array_equal(result.history.points, quick.history.points)


def test_keep_busy_does_not_wait():
    slow = Slow(lambda: slow.calls > 6)
    result = alframe.learn(SPACE, slow, error=1e-2, seed=0, workers=3, keep_busy=True)
    assert slow.met and slow.calls == result.n_labels
    assert true_error(result, NORMAL) <= result.error_bound <= 1e-2


def test_failures_stop_the_run_and_are_asked_again(path):
    failed = []

    def broken(x):
        failed.append(x)
        raise alframe.Failure("no licence")

    with pytest.raises(alframe.OracleError, match=r"8 times in a row.*no licence") as caught:
        alframe.learn(SPACE, broken, error=1e-2, seed=0, journal=path)
    assert caught.value.result.n_failed == len(failed) == 8
    result = alframe.learn(SPACE, ORACLE, error=1e-2, journal=path)
    assert np.array_equal(result.history.points[:8], failed)
    assert (result.status, result.n_failed) == ("certified", 0)


def test_failures_never_stand_in_for_the_audit(path):
    def broken(x):
        raise alframe.Failure("no licence")

    alframe.learn(SPACE, ORACLE, error=0.1, audit=0, seed=0, journal=path)
    for _ in range(3):
        with pytest.raises(alframe.OracleError):
            alframe.learn(SPACE, broken, error=0.1, journal=path)
    result = alframe.learn(SPACE, ORACLE, error=0.1, journal=path)
    assert result.n_failed == 0 and result.n_audited >= 20


def test_two_learners_may_be_given_one_journal_object(path):
    journal = alframe.Journal(path)
    with alframe.Learner(SPACE, error=1e-3, journal=journal) as first:
        with pytest.raises(alframe.JournalError, match="another learner"):
            alframe.Learner(SPACE, error=1e-3, journal=journal)
        answer(first, ORACLE, 3)
    with alframe.Learner(SPACE, error=1e-3, journal=journal) as second:
        first.close()
        assert answer(second, ORACLE, 2).n_labels == 5


def test_a_backup_does_not_let_a_second_writer_in(path):
    script = "import sys, alframe; alframe.Learner('circle', error=0.1, journal=sys.argv[1])"
    with alframe.Learner(SPACE, error=1e-3, journal=path) as learner:
        answer(learner, ORACLE, 5)
        backup = shutil.copytree(path.parent, path.parent / "backup") / path.name
        other = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True)
        assert "another learner" in other.stderr
    assert stored(backup) == 5


def test_a_learner_can_wait_for_its_turn(path):
    first = alframe.Learner(SPACE, error=1e-3, journal=path)
    (held,) = first.ask_batch(1, new=True)
    threading.Timer(0.2, first.close).start()
    with alframe.Learner(SPACE, error=1e-3, journal=alframe.Journal(path, wait=60)) as second:
        assert [query.id for query in second.ask_batch(1, new=True)] == [held.id + 1]


def test_an_emptied_journal_is_pointed_out(path):
    path.touch()
    with pytest.warns(UserWarning, match="empty file"):
        alframe.Learner(SPACE, error=1e-3, journal=path).close()


SCRIPT = """
import sys, alframe
program = ["sh", "-c", "echo $$ >> pids; exec sleep 600"]
oracle = alframe.oracle("command", arguments=program, skip_failures=True)
space = alframe.manifold("sphere", dim=9)
alframe.learn(space, oracle, error=1e-3, journal="run.db", workers=int(sys.argv[1]))
"""


@pytest.mark.slow
@pytest.mark.parametrize(("name", "workers"), [("SIGTERM", 3), ("SIGHUP", 1)])
def test_a_signal_ends_the_programs_and_stores_no_skip(path, name, workers):
    pids, number = path.parent / "pids", getattr(signal, name)
    start = f"import signal; signal.signal({int(number)}, signal.SIG_DFL)\n"  # even under nohup
    command = [sys.executable, "-c", start + SCRIPT, str(workers)]
    with subprocess.Popen(command, cwd=path.parent) as run:
        assert eventually(lambda: pids.exists() and len(pids.read_text().split()) == workers)
        run.send_signal(number)
    assert run.returncode == -number
    assert eventually(lambda: not any(map(is_alive, pids.read_text().split())))
    assert len(alframe.Learner(SPACE, error=1e-3, journal=path).pending) == workers


@pytest.mark.slow
def test_dask_runs_the_oracle_and_a_question_that_kills_its_worker_counts_as_failed(tmp_path):
    distributed = pytest.importorskip("distributed")

    def oracle(x):
        import pathlib

        try:
            pathlib.Path(tmp_path, "died").touch(exist_ok=False)
        except FileExistsError:
            return bool(x[0] > 0)
        os._exit(1)

    local = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with distributed.Client(host="127.0.0.1", **local) as client:
        settings = {"error": 0.05, "seed": 0, "workers": 4}
        result = alframe.learn(SPACE, oracle, executor=client.get_executor(), **settings)
    assert (tmp_path / "died").exists()
    assert result.status == "certified" and result.n_failed >= 1


def test_reading_a_run_does_not_change_it():
    settings = {"error": 1e-3, "seed": 0, "examples": [(NORMAL, False)]}
    learner = alframe.Learner(SPACE, **settings)
    while not learner.done:
        answer(learner, ORACLE, 1)
    unread = alframe.learn(SPACE, ORACLE, **settings)
    assert (unread.status, unread.n_labels) == ("refuted", learner.n_labels)
    assert learner.error_bound is None
