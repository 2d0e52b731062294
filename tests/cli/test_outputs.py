"""What the commands write, and what they leave alone."""

import errno
import os
from pathlib import Path

import openpyxl
import pandas
import pytest

import alframe
from alframe.cli.study import Study
from tests.cli.commands import cli, read, write

pytestmark = pytest.mark.usefixtures("in_empty_folder", "without_plots", "answered")

STUDY = """
[manifold]
name = "ranges"
parameters = { a = [0, 1], b = [0, 1] }
[version_space]
name = "polytope"
[settings]
max_labels = 12
seed = 0
"""


@pytest.fixture
def answered(in_empty_folder):
    study = Study(write("s.toml", STUDY))
    alframe.learn(study.manifold, lambda x: x[0] > x[1], journal=study.journal, **study.settings)
    write("rows.csv", "note,code,a,b\n  indented,007,0.9,0.1\n=1+1,12,0.1,0.9\n")


def everything():
    return {path: path.read_bytes() for path in Path().rglob("[!.]*") if path.is_file()}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("predict s.toml rows.csv --output out.csv", "out.csv"),
        ("edges s.toml a --at b=0.5 --output out.xlsx", "out.xlsx"),
        ("report s.toml --output .", "summary.txt"),
    ],
)
def test_only_what_the_same_command_wrote_is_replaced(command, name):
    write(name, "mine")
    before = everything()
    assert f"{name} exists" in cli(command, code=2)
    assert everything() == before
    cli(f"{command} --force")
    cli(command)
    with Path(name).open("ab") as file:
        file.write(b"my remark")
    assert "--force" in cli(command, code=2)


def test_one_command_leaves_anothers_file_alone_and_force_spares_the_inputs():
    cli("predict s.toml rows.csv --output out.csv")
    assert "exists" in cli("edges s.toml a --at b=0.5 --output out.csv", code=2)
    for name in ("s.journal", "rows.csv"):
        assert "an input" in cli(f"predict s.toml rows.csv --output {name} --force", code=2)


@pytest.mark.slow
def test_a_full_disk_leaves_the_old_files_whole_and_is_named(monkeypatch):
    cli("report s.toml")
    cli("undo s.toml")
    before, room = everything(), iter([True, False, False])

    def sync(_):
        if not next(room):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", sync)
        assert "summary.txt" in cli("report s.toml", code=2)
        with pytest.raises(OSError, match=r"classifier\.json"):
            Study(Path("s.toml")).result().classifier.save("s-report/classifier.json")
    assert everything() == before
    assert not list(Path("s-report").glob(".*"))
    cli("report s.toml")


def test_predict_passes_cells_on_as_they_are_in_each_format():
    cli("predict s.toml rows.csv --output out.csv")
    assert [row["note"] for row in read("out.csv")] == ["  indented", "'=1+1"]
    cli("predict s.toml rows.csv --output out.xlsx")
    cli("predict s.toml out.xlsx --output out.parquet")
    rows = [("  indented", "007", 0.9, 0.1, "yes"), ("=1+1", "12", 0.1, 0.9, "no")]
    sheet = openpyxl.load_workbook("out.xlsx").active
    assert [row[:5] for row in sheet.values][1:] == rows
    assert sheet["A3"].data_type == "s"
    assert [tuple(row[:5]) for row in pandas.read_parquet("out.parquet").to_numpy()] == rows
    assert len(cli("edges s.toml a out.parquet --json")["rows"]) == 2
    assert "not written" in cli("predict s.toml rows.csv --output out.xls", code=2)


def test_studies_with_dots_in_their_names_have_their_own_journals():
    names = ["chip.v1", "chip.v2", "chip.v3.toml"]
    journals = [Study(write(name, STUDY)).journal.name for name in names]
    assert journals == ["chip.v1.journal", "chip.v2.journal", "chip.v3.journal"]
    Path("s.journal").rename("chip.journal")  # as an earlier release named it
    assert "rename it to chip.v2.journal" in cli("ask chip.v2", code=2)
    Path("chip.journal").rename("chip.v1.journal")
    assert cli("report chip.v1 --json")["n_labels"] == 12
    assert Path("chip.v1-report").is_dir()
    assert not cli("ask chip.v2 --json")["done"]
