"""`command` against the real ngspice."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import alframe
from tests.cli.commands import cli
from tests.simulators import TASKS

pytestmark = pytest.mark.skipif(not shutil.which("ngspice"), reason="ngspice is not installed")

EXAMPLE = Path(__file__).parents[2] / "docs" / "examples" / "ngspice"
TASK = TASKS["chain"]
FAST, TOO_SLOW_TO_MEASURE = [1.2, 25, 10, 1], [0.8, -40, 100, 0.4]


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    for name in ("chain.toml", "chain.cir"):
        shutil.copy(EXAMPLE / name, tmp_path)
    monkeypatch.chdir(tmp_path)


def edit(name, old, new):
    text = Path(name).read_text("utf-8")
    assert old in text
    Path(name).write_text(text.replace(old, new), "utf-8")


def measure(point):
    oracle = alframe.oracle(
        "command", arguments=["ngspice", "-b", "chain.cir"], template="chain.cir"
    )
    space = alframe.manifold("ranges", parameters=TASK.parameters)
    spec = (alframe.Limit("delay", "max", 1), alframe.Limit("energy", "max", 1))
    numbers = oracle.answer(alframe.Query(0, np.array(point, float), space, spec=spec))
    assert numbers.keys() == {"delay", "energy", "charge"}
    return {name: numbers[name] for name in TASK.spec}


@pytest.mark.parametrize("point", [FAST, TOO_SLOW_TO_MEASURE])
def test_the_numbers_are_those_that_a_wrapper_script_reads(point):
    numbers = measure(point)
    np.testing.assert_equal(numbers, TASK.measure(point))
    assert np.isnan(numbers["delay"]) == (point is TOO_SLOW_TO_MEASURE)


def test_included_files_are_found():
    lines = Path("chain.cir").read_text().splitlines(keepends=True)
    Path("my models").mkdir()
    Path("my models/n.inc").write_text(lines[2])
    Path("p.lib").write_text(f".lib typical\n{lines[3]}.endl\n")
    edit("chain.cir", lines[2] + lines[3], '.include "my models/n.inc"\n.lib p.lib typical\n')
    assert measure(FAST) == TASK.measure(FAST)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("tran delay", "tran dealy", "Did you mean 'dealy'"),
        ("targ v(n4)", "targ v(n9)", "no such vector"),
        ("-charge*", "-chrage*", "chrage"),
        ("-charge*", "-charge*/", "Misplaced operator"),
        (".end\n", ".measure tran z when v(n4,n0)=0\n.end\n", "no such vector"),
        ("from=0 to=3n", "from=5n to=9n", "after the simulation"),
        (".end\n", ".measure tran late avg v(n4) from=5n to=9n\n.end\n", "after the simulation"),
        ("n2 vdd inv", "n2 vdd inverter", "unknown subckt"),
    ],
)
def test_a_broken_netlist_is_a_failure(old, new, cause):
    edit("chain.cir", old, new)
    with pytest.raises(alframe.OracleError, match=cause):
        measure(FAST)


@pytest.mark.slow
def test_the_study_runs_from_another_folder_and_learns_the_region(tmp_path, monkeypatch):
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert cli("run ../chain.toml --workers 2 --json")["n_labels"] == 40
    cli("report ../chain.toml --output report")
    assert TASK.error(alframe.Classifier.load("report/classifier.json").predict) < 0.03
    assert {"delay", "energy", "charge"} < set(
        Path("report/history.csv").read_text("utf-8").split()[0].split(",")
    )


RC = "rc\nv1 a 0 pulse(0 ${x0} 0 1n 1n 1 2)\nr1 a b 1k\nc1 b 0 1u\n"
SHORT, LONG, HALF = "tran 1u 100u\n", "tran 10u 5m\n", "meas tran t when v(b)=0.5\n"
HALF_TIME = 1e-3 * np.log(2)


def control(commands, circuit=RC):
    return f"{circuit}.control\n{commands}.endc\n.end\n"


def run(netlist, arguments=("ngspice", "-b", "rc.cir"), spec=True, **options):
    Path("rc.cir").write_text(netlist)
    limits = (alframe.Limit("t", "max", 1),) * spec
    query = alframe.Query(0, np.ones(1), alframe.manifold("euclidean", dim=1), spec=limits)
    answer = alframe.oracle("command", arguments=arguments, template="rc.cir", **options).answer(
        query
    )
    return answer["t"] if spec else answer


def by_hand(netlist):
    Path("hand.cir").write_text(netlist.replace("${x0}", "1"))
    output = subprocess.run(["ngspice", "-b", "hand.cir"], capture_output=True, text=True).stdout
    return float(re.search(r"(?m)^t += +(\S+)", output)[1])


@pytest.mark.parametrize("ending", ["", "quit\n"])
@pytest.mark.parametrize(
    ("commands", "value"),
    [(SHORT + HALF + LONG + HALF, HALF_TIME), (LONG + HALF + SHORT + HALF, np.nan)],
)
def test_the_last_attempt_at_a_measurement_counts_with_or_without_quit(commands, value, ending):
    assert run(control(commands + ending)) == pytest.approx(value, rel=1e-3, nan_ok=True)


def test_a_formula_of_a_measurement_that_was_not_reached_is_nan():
    netlist = f"{RC}.{SHORT}.measure tran u when v(b)=0.5\n.measure tran t param='2*u'\n.end\n"
    assert np.isnan(run(netlist))


@pytest.mark.parametrize(
    "arguments",
    [
        ["ngspice", "-b", "rc.cir"],
        ["ngspice", "-b", "-o", "run.log", "rc.cir"],
        ["sh", "-c", "ngspice -b rc.cir 2>&1"],
    ],
)
def test_an_aborted_simulation_is_a_failure_however_ngspice_is_started(arguments):
    assert run(control(LONG + HALF), arguments) == pytest.approx(HALF_TIME, rel=1e-3)
    flipping = "a\nb1 b 0 v = time>0.5m ? (v(b)>0.5 ? 0 : ${x0}) : 0.2\nr1 b 0 1k\n"
    with pytest.raises(alframe.OracleError, match="Timestep too small"):
        run(control("tran 1u 1m\nmeas tran t max v(b)\nquit\n", flipping), arguments)


def test_a_control_block_may_say_yes_itself_but_not_after_an_error():
    assert run(control(LONG + "echo yes\nquit\n"), spec=False) is True
    with pytest.raises(alframe.OracleError, match="reported"):
        run(control(LONG + "let x = v(nowhere)\nquit 0\n"), spec=False, exit_codes=True)
    with pytest.raises(alframe.OracleError, match="quit 0"):
        run(control(LONG), spec=False, exit_codes=True)


def test_a_start_file_beside_the_netlist_counts_as_it_does_by_hand():
    netlist = control(LONG + HALF + "quit\n", RC.replace("1k", "1k tc1=0.01"))
    oracle = alframe.oracle("command", arguments=["ngspice", "chain.cir"], template="chain.cir")
    cold, before = run(netlist), oracle.fingerprint()
    Path(".spiceinit").write_text("option temp=125\n")
    assert run(netlist) == by_hand(netlist) > 1.5 * cold
    assert oracle.fingerprint() != before


@pytest.mark.parametrize("start", ["", "${here}/", "../Lab Work/"])
def test_files_are_found_in_a_folder_with_a_space_and_capitals(start, monkeypatch):
    Path("Lab Work/Parts").mkdir(parents=True)
    monkeypatch.chdir("Lab Work")
    Path("Parts/All.lib").write_text(".lib tt\n.include R.inc\n.endl\n")
    Path("Parts/R.inc").write_text("r1 a b 1k\n")
    Path("wave.txt").write_text("0 1\n1 1\n")
    source = f'a1 %v([a]) wave\n.model wave filesource (file="{start}wave.txt" '
    source += "amploffset=[0] amplscale=[${x0}])\n"
    if " " in start:  # ngspice itself cannot follow such a path in these two places
        circuit = RC.replace("r1 a b 1k", f'.include "{start}Parts/R.inc"')
    else:
        circuit = f"rc\n{source}.lib {start}Parts/All.lib tt\nc1 b 0 1u\n"
    netlist = control("tran 10u 5m uic\n" + HALF, circuit)
    assert run(netlist) == pytest.approx(HALF_TIME, rel=0.02)


def test_a_plot_that_cannot_be_shown_is_no_failure():
    assert run(control(LONG + "plot v(b)\n" + HALF)) == pytest.approx(HALF_TIME, rel=1e-3)


def test_a_command_may_fail_for_lack_of_a_measurement_only_where_the_run_is_a_no():
    assert np.isnan(run(control(SHORT + HALF + 'let u = 2 * t\nprint t\necho "$&t"\n')))
    with pytest.raises(alframe.OracleError, match="RHS"):
        run(control(SHORT + "let t = 0\nmeas tran u when v(b)=0.5\nlet t = 2 * u\nprint t\n"))
