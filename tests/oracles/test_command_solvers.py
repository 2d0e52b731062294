"""What real solvers do: narrow fields, case folders, result tables, seeds and kills."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import alframe
from tests.cli.commands import cli, write
from tests.processes import eventually, is_alive

SPACE = alframe.manifold("ranges", parameters={"a": (-1, 1)})
SPEC = (alframe.Limit("Cd", "max", 1),)
PYTHON = [sys.executable, "-S", "-c"]


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def ask(arguments, value=0.5, **options):
    oracle = alframe.oracle("command", arguments=arguments, **options)
    return oracle.answer(alframe.Query(0, np.array([value]), SPACE, spec=SPEC))["Cd"]


def put(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    write(name, text)


@pytest.mark.parametrize("value", [1.200000000000161e-05, -1.2345678901234567e-120, -0.1 / 77, 0.5])
def test_a_solver_that_reads_twenty_characters_gets_the_number(value):
    put("deck.inp", "${a}")
    reader = [*PYTHON, "print('Cd =', float(open('deck.inp').read()[:20]))"]
    assert ask(reader, value, template="deck.inp") == pytest.approx(value, rel=1e-12, abs=0)
    assert ask([*PYTHON, "print('Cd =', '{a}'[:20])"], value) == pytest.approx(value, 1e-12, 0)


def test_a_format_rounds_and_never_overflows_its_field():
    put("deck.inp", "Cd = ${a:.2e}\n")
    assert ask(["cat", "deck.inp"], 0.123456, template="deck.inp") == 0.123
    assert ask(["echo", "Cd = {a:6.3f}"], -0.98765) == -0.988
    with pytest.raises(alframe.OracleError, match="wider"):
        ask(["echo", "Cd = {a:5.3f}"], -0.98765)
    with pytest.raises(alframe.OracleError, match="no format"):
        ask(["echo", "Cd = {a:%.3f}"])


def test_a_proof_says_that_the_rounding_is_part_of_the_black_box():
    oracle = alframe.oracle("command", arguments=[*PYTHON, "print({a:.3f} > 0.3)"])
    result = alframe.learn(SPACE, oracle, version_space="polytope", error=0.05, audit=2, seed=0)
    assert "rounding of the numbers written for it: a as .3f" in result.assumptions[-1]


def test_seeds_differ_from_run_to_run_and_repeat_on_resume(tmp_path):
    oracle = alframe.oracle("command", arguments=["echo", "Cd = {a}\nseed = {seed}"])

    def study(count, **settings):
        spec = {"Cd": {"max": 0.3}}
        return alframe.learn(SPACE, oracle, spec=spec, max_labels=count, seed=1, **settings)

    study(3, journal="j")
    resumed, whole = (study(6, **how) for how in ({"journal": "j"}, {}))
    seeds = [each["seed"] for each in whole.history.measurements]
    assert seeds == [each["seed"] for each in resumed.history.measurements]
    for _ in range(2):
        seeds += [x["seed"] for _, x in resumed.check(oracle, 5, within={"a": 0}).pairs]
    assert len(set(seeds)) == 16


@pytest.mark.parametrize("runs_per_tick", [1, 27])
def test_runs_that_share_their_noise_are_noticed(runs_per_tick, recwarn):
    clock = iter(range(1000))

    def measure(x):
        return {"y": x[0] + np.random.default_rng(next(clock) // runs_per_tick).normal(0, 0.1)}

    spec = {"y": {"max": 0.3}}
    result = alframe.learn(SPACE, measure, spec=spec, chance=0.9, max_labels=20, seed=0)
    texts = str(result), str(result.failure_probability()), str([w.message for w in recwarn])
    assert [" their noise" in " ".join(text.split()) for text in texts] == [runs_per_tick > 1] * 3


def test_pwd_names_the_private_copy():
    put("deck.in", "Cd = ${a}\n")
    copy = "import os, shutil; shutil.copy('deck.in', os.environ['PWD'] + '/out')"
    assert ask([*PYTHON, copy], template="deck.in", result_file="out") == 0.5
    assert not Path("out").exists()


@pytest.mark.slow
def test_two_processes_take_turns_at_an_absolute_result_file(tmp_path):
    script = f"""
import alframe, sys
arguments = ["sh", "-c", "echo {{x0}} > {tmp_path}/out; sleep 0.1"]
oracle = alframe.oracle("command", arguments=[a.replace("{{x0}}", sys.argv[1]) for a in arguments],
                        result_file="{tmp_path}/out")
assert {{oracle([0]) for _ in range(15)}} == {{sys.argv[1] == "yes"}}
"""
    both = [subprocess.Popen([sys.executable, "-c", script, word]) for word in ("yes", "no")]
    assert [each.wait() for each in both] == [0, 0]
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


@pytest.mark.parametrize(
    ("case", "script", "templates"),
    [
        ("", "Allrun", "0/U"),
        ("", "Allrun", ["0/U", "constant/nu"]),
        ("case/", "case/Allrun", ["case/0/U", "case/constant/nu"]),
        ("case/", "Allrun", ["case/0/U", "case/constant/nu"]),
    ],
)
def test_a_case_folder_runs_as_it_does_by_hand(case, script, templates):
    inner = case * (script == "Allrun")
    put(f"{case}0/U", "${a}")
    put(f"{case}constant/nu", "2" if templates == "0/U" else "${a:.0e}")
    put(f"{case}system/scale", "10")
    names = " ".join(inner + name for name in ("0/U", "constant/nu", "system/scale"))
    put(script, f"awk '{{s += $1}} END {{print \"Cd =\", s}}' {names} > out.txt")
    total = ask(["sh", "Allrun"], template=templates, result_file="out.txt")
    assert total == (12.5 if templates == "0/U" else 11)
    assert Path(f"{case}0/U").read_text() == "${a}"


def test_a_study_file_takes_a_list_of_templates():
    put("job/0/U", "Cd = ${a}\n")
    put("job/1/U", "Cl = ${a}\n")
    study = 'manifold = {name = "ranges", parameters = {a = [0, 1]}}\n'
    study += "settings = {max_labels = 3, spec = {Cd = {max = 0.5}, Cl = {max = 1}}}\n[oracle]\n"
    study += 'name = "command"\narguments = ["sh", "-c", "cat */U"]\ntemplate = ["0/U", "1/U"]'
    put("job/s.toml", study)
    assert cli("run job/s.toml --json")["n_labels"] == 3


TABLES = {
    "foam.dat": "# Force coefficients\n# dragDir : (1 0 0)\n#\n"
    "# Time \tCd  \tCl\n1 \t1.250\t0\n2 \t0.375\t0\n",
    "spaces.txt": "  step     Cd    Cl\n     1  1.250   0.0\n     2  3.75D-01  0.0\n",
    "su2.csv": '"Iter"  ,   "Cd"   ,  "Cl"  \n  1,  1.250,  0\n  2,  0.375,  0\n',
    "units.csv": "time,Cd\ns,-\n1,1.250\n2,0.375\n",
    "units.dat": "# time Cd\n# [s] [-]\n1 1.250\n# restart\n2 0.375\n",
    "quoted.out": 'Report\n"Time step" "Cd"\n(s) (-)\n1 1.250\n2 0.375\n',
    "hash.csv": "# Cd,Cl\n1.250,0\n0.375,0\n",
    "ruled.prn": "Index Cd\n-------------\n0 1.250\n1 0.375\n",
    "one.dat": "# Cd\n1.250\n0.375\n",
    "xyce.prn": "Index TIME Cd V\n0 0 1.250 0\n1 1 0.375 0\nEnd of Xyce(TM) Simulation\n",
    "log.lammps": "run 2\nStep Cd\n0 1.250\nStep Cd\n1 0.375\nLoop time of 0.1 on 1 procs\n",
    "fluent.out": '"cd-rfile"\n("Time Step" "Cl" "Cd")\n1 0 1.250\n2 0 0.375\n',
    "ratio.csv": "step,Cd\n-,1\n1,1.250\n2,0.375\n",
    "steps.jsonl": '{"Cd": 1.25}\n{"Cd": 0.375}\n',
}


@pytest.mark.parametrize("name", TABLES)
def test_result_tables_as_solvers_write_them(name):
    put("given", TABLES[name])
    assert ask(["cp", "given", name], result_file=name).tolist() == [1.25, 0.375]
    assert ask(["cp", "given", name], result_file=name, rows="last") == 0.375


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("step Cl Cd\n1 0 1.25\n2 0\n", "last"),
        ("step,Cd,Cl\n1,0.5,0.1\nstep,Cl,Cd\n2,0.1,0.3\n", "last"),
        ("# step Cd p\n# Cd in percent\n1 300 2\n", "last"),
        ("step Cd\n1 0.5\nERROR: lost atoms here\n", "last"),
        ("node,Cd\ninlet,none\noutlet,0.3\n", "all"),
        ("step Cd\n1 ******\n2 0.3\n", "all"),
    ],
)
def test_a_damaged_or_ambiguous_table_is_no_answer(text, rows):
    put("given", text)
    with pytest.raises(alframe.OracleError):
        ask(["cp", "given", "out.dat"], result_file="out.dat", rows=rows)


@pytest.mark.parametrize("pattern", [r"^\s+7\s+(\S+)", r"^7\s+(\S+)$"])
def test_a_pattern_meets_an_indented_line_and_an_error_shows_the_file(pattern):
    put("given", "displacements\n     7  2.5E-03 \n")
    options = {"result_file": "job.dat", "patterns": {"Cd": pattern}}
    assert ask(["cp", "given", "job.dat"], **options) == 0.0025
    put("given", "stresses only\n")
    with pytest.raises(alframe.OracleError, match="stresses only"):
        ask(["cp", "-v", "given", "job.dat"], **options)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_after_a_kill_the_programs_end_and_the_next_run_removes_only_what_the_dead_left(tmp_path):
    put("job/deck.in", "${x0}")
    put("tmp/alframe-run-mine/keep", "")
    script = "import alframe, sys\n"
    script += "alframe.oracle('command', arguments=sys.argv[1:], template='deck.in')([1])"

    def start(command):
        how = {"cwd": "job", "env": os.environ | {"TMPDIR": str(tmp_path / "tmp")}}
        arguments = [sys.executable, "-c", script, "sh", "-c", command]
        return subprocess.Popen(arguments, start_new_session=True, **how)

    runs = [start(f"sleep 600 & echo $! > {{here}}/{name}; wait") for name in ("dead", "live")]
    files = [Path("job", name) for name in ("dead", "live")]
    try:
        assert eventually(lambda: all(file.exists() and file.read_text() for file in files))
        dead, live = (int(file.read_text()) for file in files)
        os.killpg(runs[0].pid, signal.SIGKILL)
        assert eventually(lambda: not is_alive(dead))
        assert start("echo yes").wait() == 0
        assert is_alive(live) and len(list(Path("tmp").glob("alframe-run-*/"))) == 2
    finally:
        for run in runs:
            run.kill()
            run.wait()


def test_the_next_report_removes_the_drafts_of_a_killed_one():
    put(".alframe-0123456789abcdef", "half")
    put(".alframe-notes", "mine")
    alframe.learn(SPACE, lambda x: x[0] > 0, max_labels=3, seed=0).save_report("report.html")
    assert sorted(path.name for path in Path().iterdir()) == [".alframe-notes", "report.html"]


NETLIST = """A node at 9 V, and one at 0
v1 a 0 9
v2 z 0 pwl(0 0 1 ${a})
v3 ground 0 0
.tran 10u 100u %s
%s
.end
"""


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("ngspice"), reason="ngspice is not installed")
@pytest.mark.parametrize(
    "form", [".measure tran Cd %s", ".control\nrun\nmeas tran Cd %s\nquit\n.endc"]
)
@pytest.mark.parametrize("is_included", [False, True])
def test_a_zero_from_ngspice_counts_only_if_its_window_holds_a_step(form, is_included):
    def run(measure, start="20u", more=""):
        put("m.inc", form % measure + more)
        put("c.cir", NETLIST % (start, ".include m.inc" if is_included else form % measure + more))
        return ask(["ngspice", "-b", "c.cir"], template="c.cir")

    for function in ("avg", "max", "min", "pp"):
        for window in ("from=33.001u to=33.002u", "from=1u to=10u", "from=200u to=300u"):
            with pytest.raises(alframe.OracleError, match="between two steps"):
                run(f"{function} v(a) {window}")
        assert run(f"{function} v(ground) from=30u to=60u") == 0
    assert run("min v(z) from=0 to=50u", start="") == run("min v(z)", start="") == 0
    with pytest.raises(alframe.OracleError, match="between two steps"):
        run("max v(a)\n* late\n\n+ from=200u to=300u")
    with pytest.raises(alframe.OracleError, match="nosuch"):
        run("max v(a)", more="\n.ic v(nosuch)=9")
