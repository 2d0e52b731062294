import json
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import alframe
from alframe_oracles.command import Command

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the programs are shell scripts")

POINT = np.array([0.5])
# The child records its id, and would outlive its parent.
WITH_CHILD = 'sleep 60 & echo $! > "$0.tmp"; mv "$0.tmp" "$0"; wait'


def shell(script, *arguments, **options):
    return Command(["sh", "-c", script, *arguments], **options)


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def has_ended(pid_file):
    pid = int(pid_file.read_text())
    try:
        os.kill(pid, 0)
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except ProcessLookupError:
        return True
    except FileNotFoundError:
        return False


@pytest.mark.parametrize(
    ("output", "label"),
    [
        *((word, True) for word in ("yes", "TRUE", "Pass", "1", r"no\n yes \r\n\n")),
        *((word, False) for word in ("no", "False", "FAIL", "0", r"\377 yes\nno")),
    ],
)
def test_the_last_line_is_the_answer(output, label):
    assert shell('printf "$0"', output)(POINT) is label


@pytest.mark.parametrize(
    ("script", "options", "cause"),
    [
        ("true", {}, "printed nothing"),
        ("echo 0.0", {}, "'0.0'"),
        ("echo no; echo not sure", {}, "not sure"),
        ("echo no; echo out of memory >&2; exit 3", {}, "(?s)exit code 3.*out of memory"),
        ("echo no; kill -KILL $$", {}, "signal 9"),
        ("echo no; sleep 60", {"timeout": 0.1}, "timeout"),
        ("printf 'piano%4094s' ''", {}, r"\.\.\.no"),
        ("kill -KILL $$", {"exit_codes": True}, "signal 9"),
        ("exit 139", {"exit_codes": True}, "exit code 139"),
        ("./no-such-program", {"exit_codes": True}, "exit code 127"),
        ("sleep 60", {"exit_codes": True, "timeout": 0.1}, "timeout"),
    ],
)
def test_a_failure_is_never_an_answer(script, options, cause):
    with pytest.raises(alframe.OracleError, match=cause):
        shell(script, **options)(POINT)
    with pytest.raises(alframe.Skip):
        shell(script, skip_failures=True, **options)(POINT)


def test_exit_codes_are_those_of_git_bisect():
    labels = [shell(f"echo no; exit {code}", exit_codes=True)(POINT) for code in (0, 1, 124)]
    assert labels == [True, False, False]
    for oracle in (shell("exit 125", exit_codes=True), shell("echo skip")):
        with pytest.raises(alframe.Skip):
            oracle(POINT)


def test_a_missing_program_stops_the_run_even_when_failures_are_skipped():
    with pytest.raises(alframe.OracleError, match=r"cannot start '\./missing'"):
        Command(["./missing"], skip_failures=True)(POINT)


def test_a_value_stays_one_argument_and_is_not_expanded(tmp_path):
    text = "a b; $(echo c) {other} {{ \\1 '\"\n*"
    pool = alframe.manifold("pool", rows=[[1.0], [2.0]], show={"text": ["", text], "other": [1, 2]})
    script = "import json, sys; json.dump(sys.argv[2:], open(sys.argv[1], 'w')); print(1)"
    seen = tmp_path / "seen"
    oracle = Command([sys.executable, "-c", script, seen, "{text}", "{{{other}}}", "-i={index}"])
    assert oracle.answer(alframe.Query(0, np.array([2.0]), pool))
    assert json.loads(seen.read_text()) == [text, "{2}", "-i=1"]


def test_numbers_arrive_exactly():
    assert shell('test "$0" = 0.30000000000000004', "{x0}", exit_codes=True)(np.array([0.1 + 0.2]))


def test_an_unknown_placeholder_is_named():
    with pytest.raises(alframe.OracleError, match=r"placeholder 'x1'.*Valid: x0"):
        Command(["echo", "{x1}"])(POINT)


@pytest.mark.parametrize(
    "options",
    [
        {"arguments": "echo yes"},
        {"arguments": []},
        {"arguments": ["echo", 1]},
        {"arguments": ["echo"], "timeout": 0},
        {"arguments": ["echo"], "exit_codes": "false"},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(alframe.ArgumentError, match=list(options)[-1]):
        alframe.oracle("command", **options)


def test_huge_output_takes_little_memory():
    oracle = shell("head -c 50000000 /dev/zero; head -c 50000000 /dev/zero >&2; echo; echo yes")
    tracemalloc.start()
    try:
        assert oracle(POINT)
        assert tracemalloc.get_traced_memory()[1] < 2_000_000
    finally:
        tracemalloc.stop()


def test_a_timeout_ends_the_children(tmp_path):
    with pytest.raises(alframe.OracleError, match="timeout"):
        shell(WITH_CHILD, tmp_path / "pid", timeout=1)(POINT)
    assert eventually(lambda: has_ended(tmp_path / "pid"))


def test_cancel_ends_the_program_and_gives_no_answer(tmp_path):
    oracle = shell(WITH_CHILD, pid := tmp_path / "pid", exit_codes=True)
    threading.Thread(target=lambda: eventually(pid.exists) and oracle.cancel()).start()
    with pytest.raises(alframe.OracleError):
        oracle(POINT)
    assert eventually(lambda: has_ended(pid))


@pytest.mark.parametrize(
    ("stop", "workers"), [(signal.SIGINT, 1), (signal.SIGTERM, 1), (signal.SIGINT, 2)]
)
def test_interrupting_a_run_ends_the_children(tmp_path, stop, workers):
    arguments = json.dumps(["sh", "-c", WITH_CHILD, "{a}-{b}.pid"])
    (tmp_path / "s.toml").write_text(
        "manifold = {name = 'ranges', parameters = {a = [0, 1], b = [0, 1]}}\n"
        "settings = {error = 0.1, seed = 0}\n"
        f"oracle = {{name = 'command', arguments = {arguments}}}"
    )
    with subprocess.Popen(
        [sys.executable, "-m", "alframe", "run", tmp_path / "s.toml", f"--workers={workers}"],
        stderr=subprocess.PIPE,
        text=True,
        # A test run in the background ignores SIGINT, and its children would too.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        assert eventually(lambda: len(list(tmp_path.glob("*.pid"))) == workers)
        run.send_signal(stop)
        assert "resumes" in run.communicate(timeout=30)[1]
    assert run.returncode == 130
    assert eventually(lambda: all(map(has_ended, tmp_path.glob("*.pid"))))


def test_it_learns_a_threshold_and_survives_pickling():
    space = alframe.manifold("ranges", parameters={"n": {"low": 0, "high": 1000, "step": 1}})
    oracle = pickle.loads(pickle.dumps(Command(["test", "{n}", "-lt", "337"], exit_codes=True)))
    result = alframe.learn(space, oracle, error=0, seed=0, audit=2)
    assert result.verdicts([336, 337]).tolist() == ["yes", "no"]
