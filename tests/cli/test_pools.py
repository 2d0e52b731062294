"""A study's own table: mixed columns, classes, and plugins that take files."""

from pathlib import Path
from typing import ClassVar

import numpy as np
import pytest

import alframe
from alframe import registry
from alframe.cli.study import Study
from tests.cli.commands import cli, read, write

pytestmark = pytest.mark.usefixtures("in_empty_folder", "without_plots")

PETS = """
[manifold]
name = "pool"
rows = "pets.csv"
{}
[settings]
classes = ["cat", "dog", "bird"]
max_labels = 9
seed = 0
"""
SOUNDS = {"cat": "=purrs all day", "dog": "barks at night", "bird": "sings at dawn"}
KINDS = [*SOUNDS] * 8
HEADER = "kilos;home;tame;code;note"
ROWS = [
    f"{'' if n == 4 else f'{n},5'};{['flat', 'farm'][n % 2]};{['TRUE', 'false', ''][n % 3]};"
    f"00{n % 2};{SOUNDS[kind]} no. {n}"
    for n, kind in enumerate(KINDS)
]


def pets(options='categories = ["code"]', rows=ROWS, settings=""):
    write("pets.csv", "\n".join([HEADER, *rows]))
    return Study(write("s.toml", PETS.format(options) + settings))


def labelled(study):
    with study.learner() as learner:
        while not learner.done:
            learner.tell(query := learner.ask(), KINDS[query.index])
        return [study.manifold.index(point) for point in learner.result().history.points]


def test_cells_arrive_as_what_they_are():
    pool = pets().manifold
    assert pool.values(pool.rows[3]) == {
        "kilos": 3.5,
        "home": "farm",
        "tame": True,
        "code": "001",
        "note": "=purrs all day no. 3",
    }
    assert pool.values(pool.rows[4])["kilos"] is None
    assert pets('show = ["note"]').manifold.columns == ("kilos", "home", "tame", "code")
    assert pets('show = ["note"]\ntext = ["note"]').manifold.text == ("note",)


@pytest.mark.parametrize("stray", ["heavy", "n/a", "1.200,5", "5 %"])
def test_a_stray_word_among_numbers_is_pointed_out_with_its_line(stray):
    rows = [*ROWS[:2], "", f"{stray};flat;true;1;x", *ROWS[2:]]
    with pytest.raises(alframe.ArgumentError, match=f"line 5, column 'kilos': '{stray}'"):
        pets(rows=rows)


def test_predict_gives_each_rows_own_answer_and_takes_new_rows():
    asked = labelled(pets())
    cli("predict s.toml pets.csv --output out.csv")
    for index, row in enumerate(read("out.csv", ";")):
        assert row["source"] == ("answered" if index in asked else "predicted")
        assert index not in asked or row["predicted"] == KINDS[index]
        chances = [float(row[f"probability[{kind}]"].replace(",", ".")) for kind in SOUNDS]
        assert sum(chances) == pytest.approx(1)
    write("new.csv", "note,tame,home,code,kilos\nbarks at night,0,boat,9,NA\n")
    assert cli("predict s.toml new.csv --json")["predicted"] == ["dog"]
    write("new.csv", "note,tame,home,code,kilos\nx,0,boat,9,1\nx,0,boat,9,many\n")
    assert "line 3, column 'kilos'" in cli("predict s.toml new.csv", code=2)


def test_a_report_outlives_a_changed_pool_and_its_history_finds_the_rows_again():
    asked = labelled(pets())
    report = cli("report s.toml --json")
    assert "No classifier.json: " in report["notes"][0]
    assert [int(row["index"]) for row in read("s-report/history.csv")] == asked
    Path("s-report/history.csv").rename("old.csv")
    study = pets(rows=ROWS[::-1], settings='examples = "old.csv"')
    found = [(study.manifold.index(point), kind) for point, kind in study.settings["examples"]]
    assert found == [(len(ROWS) - 1 - index, KINDS[index]) for index in asked]
    assert cli("report s.toml --json")["n_labels"] == len(asked)


def test_examples_by_index():
    np.save("pets.npy", rows := np.random.default_rng(0).normal(size=(9, 3)).astype("f4"))
    write("s.toml", PETS.format("").replace(".csv", ".npy") + 'examples = "old.csv"')
    write("old.csv", "index,label\n7,dog\n0,cat\n")
    (first, dog), _ = Study(Path("s.toml")).settings["examples"]
    assert (first.tolist(), dog) == (rows[7].tolist(), "dog")
    write("old.csv", "index,label\n7,dog\n9,cat\n")
    assert "line 3, column 'index': rows are numbered from 0 to 8" in cli("ask s.toml", code=2)


def test_the_report_lists_a_wrong_answer_among_the_doubted():
    write("pets.csv", "\n".join(["x", *map(str, range(30))]))
    kinds = ["dog" if n == 4 else [*SOUNDS][n // 10] for n in range(30)]
    write("old.csv", "\n".join(["index,label", *(f"{n},{k}" for n, k in enumerate(kinds))]))
    write("s.toml", PETS.format("") + 'examples = "old.csv"')
    cli("ask s.toml")
    assert cli("report s.toml --json")["suspects"][0]["index"] == 4
    assert "doubted" in Path("s-report/summary.txt").read_text()


def test_plugins_get_their_files(monkeypatch):
    given = {}

    class Released(type(alframe.manifold("sphere", dim=1))):
        file_options: ClassVar = {"rows": "numbers"}

        def __init__(self, rows, columns):
            given.update(rows=rows.tolist(), columns=columns)
            super().__init__(dim=1)

    class Declaring(alframe.Oracle):
        file_options: ClassVar = {"deck": "path", "known": "points"}

        def __init__(self, deck, known, rows):
            given.update(deck=deck, known=known.tolist(), untouched=rows)

        def __call__(self, point):
            return True

    class Plugin:
        @alframe.hookimpl
        def alframe_components(self):
            return {"released": Released, "declaring": Declaring}

    monkeypatch.setattr(registry.installed(), "components", dict(registry.installed().components))
    alframe.register(Plugin())
    Path("lab").mkdir()
    write("lab/t.csv", "x1,x0\n1,0\n")
    oracle = '[oracle]\nname = "declaring"\ndeck = "deck"\nknown = "t.csv"\nrows = "3"'
    text = f'[manifold]\nname = "released"\nrows = "t.csv"\n{oracle}\n[settings]\nerror = 0.1'
    study = Study(write("lab/s.toml", text))
    assert Path("lab/deck") in study.inputs
    study.oracle()
    assert given == {
        "rows": [[1, 0]],
        "columns": ["x1", "x0"],
        "deck": str(Path.cwd() / "lab" / "deck"),
        "known": [[0, 1]],
        "untouched": "3",
    }
