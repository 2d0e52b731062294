import sys
from pathlib import Path

import pytest

from tests.cli.commands import cli, write

pytestmark = pytest.mark.usefixtures("in_empty_folder", "without_plots")

STUDY = f"""
[manifold]
name = "ranges"
parameters = {{ a = {{ low = 0, high = 1, unit = "mm" }}, b = [0, 1] }}
[oracle]
name = "command"
arguments = ['{sys.executable}', "-Sc", "print('load =', {{a}} + 2 * {{b}})", "--token=hunter2"]
[settings]
max_labels = 14
seed = 0
spec = {{ load = {{ max = 1.2, unit = "kN" }} }}
"""


@pytest.fixture
def study():
    write("s.toml", STUDY)
    cli("run s.toml")


@pytest.mark.slow
def test_each_decision_has_a_command(study):
    window = cli("window s.toml --json")["window"]
    assert window["limits"]["b"] == pytest.approx([0, 0.3], abs=0.02)
    assert f"0 to {window['limits']['a'][1]} mm" in cli("window s.toml")
    assert cli("window s.toml --including a=0.9 --json")["window"]["limits"]["a"][1] >= 0.9
    assert cli("window s.toml --including b=0.9 --json", 3)["window"] is None
    assert "no box is proven" in cli("window s.toml --proven", 3)
    shares = cli("importance s.toml --json")["importance"]
    assert shares == pytest.approx({"a": 0.2, "b": 0.8}, abs=0.02)
    (mode,) = cli("failure-modes s.toml --json")["failure_modes"]
    assert mode["probability"] == pytest.approx(0.65, abs=0.03)
    assert "breaks load <= 1.2" in cli("failure-modes s.toml")
    check = cli("check-sample s.toml --window --n 10 --json")
    assert (check["window"], check["mistakes"], check["failed_corners"]) == (window, 0, [])
    assert "need --window" in cli("check-sample s.toml --including a=0.9", 2)


def test_no_repeated_value_is_dropped(study):
    limits = cli("window s.toml --including b=0.1 --including b=0.5 --json")["window"]["limits"]
    assert limits["b"][0] <= 0.1 and limits["b"][1] >= 0.5
    assert cli("window s.toml --including b=0.9 --including b=0.1 --json", 3)["window"] is None
    for line in (
        "edges s.toml a --at b=0.1 --at b=0.2",
        "check-sample s.toml --within a=0 --within b=0 --within b=1",
        "check-sample s.toml --n 5 --n 6",
        "window s.toml --proven --predicted",
    ):
        assert "twice" in cli(line, 2)


def test_a_line_without_an_edge_says_how_far_the_doubt_reaches(study):
    assert "could hide" in cli("edges s.toml a --at b=0.95")
    assert "could hide" in cli("edges s.toml a --at b=0.95 --json")["note"]


@pytest.mark.slow
def test_the_report_is_one_file_and_replaces_only_its_own(study):
    assert cli("report s.toml --output one.html --json")["files"] == ["one.html"]
    page = Path("one.html").read_text("utf-8")
    assert "load ≤ 1.2 kN" in page and "command: python" in page and "hunter2" not in page
    assert not Path("s-report").exists()
    assert Path(cli("report s.toml --json")["files"][0]) == Path("s-report/report.html")
    write("one.html", "mine")
    assert "--force" in cli("report s.toml --output one.html", 2)
