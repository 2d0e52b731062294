import pytest

import alframe
from alframe.cli.study import Study
from tests.cli.commands import cli, read, write

CHIP = """
[manifold]
name = "ranges"
constraints = [{ terms = { volts = 1000, mhz = 1 }, max = 3500 }]
[manifold.parameters]
volts = [0.7, 1.2]
mhz = { low = 100, high = 3000, step = 1 }
corner = { choices = ["slow", "fast"] }
[version_space]
name = "polytope"
[settings]
error = 0.02
seed = 0
"""


def lowest_volts(mhz, fast):
    return 0.55 + mhz / 4000 - 0.1 * fast


@pytest.fixture(autouse=True)
def chip(in_empty_folder):
    study = Study(write("s.toml", CHIP))
    settings = {"journal": study.journal, **study.settings}
    alframe.learn(study.manifold, lambda x: x[0] > lowest_volts(*x[1:]), **settings)


def test_the_true_edge_lies_between_the_proven_values():
    line = "edges s.toml volts --at mhz=1600 --at corner=fast"
    (edge,) = cli(f"{line} --json")["edges"]
    assert edge["no"] <= lowest_volts(1600, True) < edge["yes"] < edge["no"] + 0.05
    assert (edge["below"], edge["above"]) == ("no", "yes")
    assert f"proven yes: volts = {edge['yes']!r}\n" in cli(line)
    assert "yes at every value" in cli(line.replace("1600", "100"))
    assert "--at corner=VALUE" in cli("edges s.toml volts --at mhz=1600", code=2)
    assert "Did you mean 'volts'" in cli("edges s.toml volt", code=2)


def test_operating_points_give_a_table_with_a_row_for_each():
    write("loads.csv", "name;MHz\nidle;100\nbusy;1200,0\nturbo;2900\n")
    assert "line 4" in cli("edges s.toml volts loads.csv --at corner=slow --output out.csv")
    idle, busy, turbo = read("out.csv", ";")
    assert (idle["estimate"], idle["below"], idle["above"]) == ("", "yes", "yes")
    no, yes = (float(busy[side].replace(",", ".")) for side in ("no", "yes"))
    assert no <= lowest_volts(1200, False) < yes
    assert "constraints" in turbo["note"]
    assert "overwrite" in cli("edges s.toml volts loads.csv --output loads.csv", code=2)
    assert "no column 'corner'" in cli("edges s.toml volts loads.csv", code=2)
