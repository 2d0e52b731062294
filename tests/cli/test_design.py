"""Designs from a study file."""

import shutil
import sys
from pathlib import Path

import pytest
from scipy.stats import norm

from tests.cli.commands import cli, read, write

pytestmark = pytest.mark.usefixtures("in_empty_folder", "without_plots")

EXAMPLE = Path(__file__).parents[2] / "docs/examples/ngspice"
STUDY = f"""
[manifold]
name = "ranges"
[manifold.parameters]
part = {{ distribution = "normal", mean = [2, 9], sd = 0.25 }}
t = {{ values = [-1, 1], every = true }}
[oracle]
name = "command"
arguments = ['{sys.executable}', "-Sc", "print('y =', {{part}} + {{t}}); print('cost =', {{part}})"]
[settings]
max_labels = 16
seed = 0
[settings.spec]
y = {{ min = 3.5 }}
[settings.design]
minimize = "cost"
failure_below = 0.02275
"""


@pytest.mark.slow
def test_every_command_speaks_of_the_settings():
    write("s.toml", STUDY)
    cli("run s.toml")
    assert cli("best s.toml --json")["best"]["values"]["part"] == pytest.approx(5, abs=0.02)
    stricter = cli("best s.toml --failure-below 0.00135 --json")["best"]
    assert stricter["objective"] == pytest.approx(5.25, abs=0.02)
    halved = cli("tolerances s.toml --at part=4.75 --json")["tolerances"]["part"]
    assert halved["estimate"] == pytest.approx(norm.sf(2), rel=0.06)
    assert "0.16" in cli("report s.toml --at part=4.75")
    assert "under 0.02275" in cli("edges s.toml part")
    write("rows.csv", "part\n4.9\n5.1\n")
    cli("predict s.toml rows.csv --output marked.csv")
    assert [row["predicted"] for row in read("marked.csv")] == ["no", "yes"]
    assert "units" in cli("check-sample s.toml --best --n 10 --seed 0")
    write("s.toml", STUDY.replace("min = 3.5", "min = 8"))
    assert "0.5" in cli("best s.toml", 3)


def test_examples_alone_give_a_report_and_a_design():
    rows = [(2 + step * 0.9, t) for step in range(8) for t in (-1, 1)]
    write("old.csv", "part,t,y,cost\n" + "".join(f"{p},{t},{p + t},{p}\n" for p, t in rows))
    write("s.toml", STUDY.replace("seed = 0", 'examples = "old.csv"'))
    assert cli("best s.toml --json")["best"]["values"]["part"] == pytest.approx(5, abs=0.1)
    assert "16 examples" in cli("report s.toml")
    assert not Path("s.journal").exists()


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("ngspice"), reason="it needs ngspice")
def test_the_tutorial_centres_the_amplifier():
    shutil.copytree(EXAMPLE, "job")
    cli("run job/amplifier.toml")
    assert " 0 of 40" in cli("check-sample job/amplifier.toml --best --n 40 --seed 0")
