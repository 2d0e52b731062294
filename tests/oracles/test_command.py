import contextlib
import json
import os
import pickle
import signal
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

import alframe
from alframe_oracles.command import Command, placeholders
from tests.processes import eventually, is_alive

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the programs are shell scripts")

POINT = np.array([0.5])
# The child records its id, and would outlive its parent.
WITH_CHILD = 'sleep 60 & echo $! > "$0.tmp"; mv "$0.tmp" "$0"; wait'


def shell(script, *arguments, **options):
    return Command(["sh", "-c", script, *arguments], **options)


def has_ended(pid_file):
    return not is_alive(int(pid_file.read_text()))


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
    with pytest.raises(alframe.Failure, match=cause):
        shell(script, skip_failures=True, **options)(POINT)


def test_only_the_exit_codes_0_and_1_are_answers_unless_others_are_listed():
    assert [shell(f"echo no; exit {n}", exit_codes=True)(POINT) for n in (0, 1)] == [True, False]
    assert [shell(f"exit {n}", exit_codes=[2, 3])(POINT) for n in (0, 3)] == [True, False]
    for code, listed, hint in ((2, True, r"\[1, 2\]"), (1, [3], r"\[1, 3\]")):
        with pytest.raises(alframe.OracleError, match=f"set exit_codes = {hint}"):
            shell(f"exit {code}", exit_codes=listed)(POINT)
    for oracle in (shell("exit 125", exit_codes=True), shell("echo skip")):
        with pytest.raises(alframe.Skip) as raised:
            oracle(POINT)
        assert not isinstance(raised.value, alframe.Failure)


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
    with pytest.raises(alframe.OracleError, match=r"placeholder 'x1'.*Valid: here, seed, x0"):
        Command(["echo", "{x1}"])(POINT)


@pytest.mark.parametrize(
    "options",
    [
        {"arguments": "echo yes"},
        {"arguments": []},
        {"arguments": ["echo", 1]},
        {"arguments": ["echo"], "timeout": 0},
        {"arguments": ["echo"], "exit_codes": "false"},
        {"arguments": ["echo"], "template": 3},
        {"arguments": ["echo"], "template": "missing.cir"},
        {"arguments": ["echo"], "keep_failures": True},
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
    oracle = shell(WITH_CHILD, pid := tmp_path / "pid", exit_codes=True, skip_failures=True)
    threading.Thread(target=lambda: eventually(pid.exists) and oracle.cancel()).start()
    with pytest.raises(alframe.OracleError, match="cancelled"):
        oracle(POINT)
    assert eventually(lambda: has_ended(pid))


def test_a_program_about_to_start_is_cancelled_too_and_the_oracle_can_be_used_again(tmp_path):
    oracle = shell('touch "$0"; echo yes', ran := tmp_path / "ran", "{late}", skip_failures=True)

    class Late:
        def __str__(self):
            oracle.cancel()
            return "late"

    def query(value):
        return SimpleNamespace(values={"late": value}, index=None, spec=(), classes=(), seed=1)

    with pytest.raises(alframe.OracleError, match="cancelled"):
        oracle.answer(query(Late()))
    assert not ran.exists()
    assert oracle.answer(query(1))


@pytest.fixture
def sigchld():
    before = signal.getsignal(signal.SIGCHLD)
    yield lambda handler: signal.signal(signal.SIGCHLD, handler)
    signal.signal(signal.SIGCHLD, before)


def reap(*_):
    with contextlib.suppress(ChildProcessError):
        os.waitpid(-1, os.WNOHANG)


@pytest.mark.slow
@pytest.mark.parametrize("handler", [signal.SIG_IGN, reap])
def test_the_exit_code_is_true_whatever_becomes_of_sigchld(sigchld, handler, tmp_path):
    sigchld(handler)
    oracles = [Command([program], exit_codes=True) for program in ("true", "false")]
    with ThreadPoolExecutor(2) as workers:
        assert list(workers.map(lambda oracle: oracle(POINT), oracles)) == [True, False]
    for oracle, cause in [
        (shell("echo yes; exit 3"), "exit code 3"),
        (shell("echo yes; kill -KILL $$"), "signal 9"),
        (Command(["./missing"], skip_failures=True), "cannot start.*No such file"),
        (shell(WITH_CHILD, tmp_path / "pid", timeout=1), "timeout"),
    ]:
        with pytest.raises(alframe.OracleError, match=cause):
            oracle(POINT)
    assert eventually(lambda: has_ended(tmp_path / "pid"))


def test_a_lost_exit_code_is_a_failure(sigchld, monkeypatch):
    sigchld(signal.SIG_IGN)
    monkeypatch.setattr(signal, "getsignal", lambda _: signal.SIG_DFL)  # as if C code had set it
    for oracle in (Command(["false"], exit_codes=True), shell("echo yes; exit 3")):
        with pytest.raises(alframe.OracleError, match="exit code was lost"):
            oracle(POINT)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("stop", "workers"), [(signal.SIGTERM, 1), (signal.SIGHUP, 1), (signal.SIGTERM, 2)]
)
def test_a_signal_to_a_script_ends_its_programs_and_stores_nothing(tmp_path, stop, workers):
    script = f"""
import signal, alframe
signal.signal(signal.SIGHUP, signal.SIG_DFL)  # nohup would ignore it
space = alframe.manifold("sphere", dim=3)
arguments = ["sh", "-c", {WITH_CHILD!r}, "./{{x0}}_{{x1}}.pid"]
oracle = alframe.oracle("command", arguments=arguments, skip_failures=True)
alframe.learn(space, oracle, error=0.1, seed=0, workers={workers}, journal="j.db")
"""
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path) as run:
        assert eventually(lambda: len(list(tmp_path.glob("*.pid"))) == workers)
        run.send_signal(stop)
        assert run.wait(30) != 0
    assert eventually(lambda: all(map(has_ended, tmp_path.glob("*.pid"))))
    space = alframe.manifold("sphere", dim=3)
    with alframe.Learner(space, error=0.1, journal=tmp_path / "j.db") as learner:
        assert (learner.n_labels, len(learner.pending)) == (0, workers)


def test_a_signal_that_another_thread_receives_ends_the_program(tmp_path):
    oracle = shell('touch "$0"; sleep 20; rm "$0"', running := tmp_path / "running")

    def interrupt():
        eventually(running.exists)
        signal.pthread_kill(threading.get_ident(), signal.SIGUSR1)

    before = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        oracle(POINT)
    signal.signal(signal.SIGUSR1, before)
    assert running.exists()


def test_errors_carry_no_escape_codes():
    with pytest.raises(alframe.OracleError) as raised:
        shell(r"printf 'a\033[2Jb\302\233' >&2; exit 2", "\x1b[0m")(POINT)
    assert r"a\x1b[2Jb" in str(raised.value)
    assert str(raised.value).replace("\n", "").isprintable()


@pytest.mark.parametrize("program", ["run.bat", "RUN.CMD", "run.bat. "])
def test_a_batch_file_on_windows_gets_only_plain_values(monkeypatch, program):
    monkeypatch.setattr(placeholders, "sys", SimpleNamespace(platform="win32"))
    assert placeholders.filled_arguments([program, "{a}"], {"a": -1e20}) == [program, "-1e+20"]
    for text in ("a&b", '"', "%PATH%", "a\nb"):
        assert placeholders.filled_arguments(["run.exe", "{a}"], {"a": text})[1] == text
        with pytest.raises(alframe.OracleError, match="through a shell"):
            placeholders.filled_arguments([program, "{a}"], {"a": text})


def test_the_last_line_names_a_class():
    query = alframe.Query(0, POINT, alframe.manifold("euclidean", dim=1), classes=("Cat", 7, "no"))
    assert [shell(f"echo {line}").answer(query) for line in ("cat", 7, "no")] == ["Cat", 7, "no"]
    with pytest.raises(alframe.OracleError, match=r"'yes'.*Cat, 7, no"):
        shell("echo yes").answer(query)
    with pytest.raises(alframe.Skip):
        shell("echo skip").answer(query)


@pytest.mark.slow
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
    result = alframe.learn(space, oracle, version_space="polytope", error=0, seed=0, audit=2)
    assert result.verdicts([336, 337]).tolist() == ["yes", "no"]


def test_a_broken_program_stops_the_run_and_its_questions_are_asked_again(tmp_path):
    space = alframe.manifold("ranges", parameters={"a": (0, 1), "b": (0, 1)})
    script = 'echo "$1" >> "$0.log"; test -e "$0" && echo yes'
    oracle = shell(script, mended := tmp_path / "mended", "{a},{b}", skip_failures=True)
    settings = {"max_labels": 30, "seed": 0, "journal": tmp_path / "j.db"}
    with pytest.raises(alframe.OracleError, match="exit code 1"):
        alframe.learn(space, oracle, **settings)
    failed = (log := tmp_path / "mended.log").read_text().split()
    log.unlink()
    mended.touch()
    alframe.learn(space, oracle, **settings)
    assert len(failed) > 1
    assert failed[0] in log.read_text().split()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["simulat.py"], "can't open file"),
        (["-m", "simulat"], "No module named"),
        (["-c", "import numpi"], "numpi"),
        (["-c", "exit(volts > 1)"], "NameError"),
        (["-c", "exit(1"], "SyntaxError"),
    ],
)
def test_a_broken_script_stops_at_once_with_its_error(arguments, cause):
    oracle = Command([sys.executable, *arguments, "{x0}"], exit_codes=True)
    with pytest.raises(alframe.OracleError, match=cause) as raised:
        alframe.learn(alframe.manifold("euclidean", dim=1), oracle, error=0.05, seed=0)
    assert raised.value.result.n_labels == 0


def test_a_failed_assertion_is_a_no_and_so_is_any_exception_if_that_is_asked_for():
    assert Command([sys.executable, "-c", "assert 0"], exit_codes=True)(POINT) is False
    assert Command([sys.executable, "-c", "1 / 0"], exit_codes=[1])(POINT) is False


def test_a_parameter_that_reaches_no_argument_is_pointed_out(caplog):
    space = alframe.manifold("ranges", parameters={"amps": (0, 1), "ohms": (0, 1)})
    shell("echo yes", "{amps}", "{{ohms}}").answer(alframe.Query(0, np.zeros(2), space))
    assert caplog.messages == ["no argument has {ohms}, so ohms has no effect"]


def test_a_rows_text_never_becomes_part_of_a_script():
    pool = alframe.manifold("pool", rows=[[1.0], [2.0]], show={"text": ["a", "a; echo no"]})
    oracle = shell("echo yes; true {text}")
    assert oracle.answer(alframe.Query(0, np.array([1.0]), pool))
    with pytest.raises(alframe.OracleError, match="could run as code"):
        oracle.answer(alframe.Query(0, np.array([2.0]), pool))
