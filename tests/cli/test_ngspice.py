"""docs/ngspice.md, against the real ngspice."""

import shutil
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
        ("n2 vdd inv", "n2 vdd inverter", "unknown subckt"),
    ],
)
def test_a_broken_netlist_is_a_failure(old, new, cause):
    edit("chain.cir", old, new)
    with pytest.raises(alframe.OracleError, match=cause):
        measure(FAST)


def test_the_study_runs_from_another_folder_and_learns_the_region(tmp_path, monkeypatch):
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert cli("run ../chain.toml --workers 2 --json")["n_labels"] == 40
    cli("report ../chain.toml --output report")
    assert TASK.error(alframe.Classifier.load("report/classifier.json").predict) < 0.03
    assert {"delay", "energy", "charge"} < set(
        Path("report/history.csv").read_text("utf-8").split()[0].split(",")
    )
