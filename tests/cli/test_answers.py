"""Measurements, classes and choices: from `tell` and tables into a report, and back."""

import math
from pathlib import Path

import numpy as np
import pytest

import alframe
from alframe.cli.arguments import told
from alframe.cli.study import Study
from tests.cli.commands import cli, read, write

pytestmark = pytest.mark.usefixtures("in_empty_folder", "without_plots")

SPACE = """
[manifold]
name = "ranges"
parameters = { a = [0, 1], b = [0, 1] }
[settings]
max_labels = 12
seed = 0
"""
SPEC = "\nspec = { delay = { max = 0.5 }, rails = { min = 0.9, max = 1.1 } }\n"
CORNERS = """
[manifold]
name = "ranges"
parameters = { a = [0, 1], corner = { choices = ["slow", "-40=x", "7"] }, celsius = 25 }
constraints = [{ terms = { a = 1 }, max = 0.9 }]
[settings]
max_labels = 12
seed = 0
"""


def learned(text, oracle):
    study = Study(write("s.toml", text))
    return alframe.learn(study.manifold, oracle, journal=study.journal, **study.settings)


def examples(text, table):
    write("old.csv", table)
    pairs = Study(write("old.toml", text + 'examples = "old.csv"')).settings["examples"]
    return [(point.tolist(), answer) for point, answer in pairs]


@pytest.mark.parametrize(
    ("setting", "argument", "numbers"),
    [
        ("", "rails=5e-10", [5e-10]),
        ("", "rails=0.98,1.02", [0.98, 1.02]),
        ("", "rails=1,2,3", [1, 2, 3]),
        ("", "rails=[1,2]", [1, 2]),
        ("", "rails=1 -2 inf", [1, -2, math.inf]),
        ('decimal = "."', "rails=1,2", [1, 2]),
        ('decimal = ","', "rails=1,2", [1.2]),
        ('decimal = ","', "rails=1,2;0,5", [1.2, 0.5]),
    ],
)
def test_spellings_of_measurements(setting, argument, numbers):
    study = Study(write("s.toml", SPACE + setting + SPEC))
    assert told(study.answers, [argument]) == {"rails": numbers}


def test_a_wrong_measurement_is_named_and_can_be_told_again():
    write("s.toml", SPACE + SPEC)
    cli("ask s.toml")
    assert "0: yes" in cli("tell s.toml delay=0.4 rails=1.0,1.05 watts=3")
    cli("ask s.toml")
    for arguments, cause in {
        "delay=0,4 rails=[1,1]": "one number or several",
        "delay=1,200.5 rails=[1,1]": "one number or several",
        "delay=4ns rails=[1,1]": "'4ns' is not a number",
        "delay= rails=[1,1]": "missing",
        "delay=1": "lacks the measurement 'rails'",
        "delay=1 delay=2": "twice",
        "yes": "delay=NUMBER rails=NUMBER",
        "0": "delay=NUMBER",
    }.items():
        assert cause in cli(f"tell s.toml {arguments}", code=2)
    assert "1: no" in cli("tell s.toml no")
    history = Study(Path("s.toml")).result().history
    assert history.labels.tolist() == [True, False]
    assert (history.measurements[0]["watts"], history.measurements[1]) == (3, None)


@pytest.mark.slow
@pytest.mark.parametrize("decimal", [".", ","])
def test_a_history_with_measurements_serves_as_examples(decimal):
    def measure(x):
        rails = math.nan if x[1] > 0.7 else [1.0, 0.8 + x[1]]
        return {"delay": x[0], "rails": rails, "role": 1.5} if x[0] < 0.8 else False

    text = f'{SPACE}decimal = "{decimal}"{SPEC}'
    pairs = learned(text, measure).history.pairs
    cli("report s.toml")
    rows = read("s-report/history.csv", ";" if decimal == "," else ",")
    assert {"rails[0]", "rails[1]", "delay", "role", "role_", "estimate", "id"} <= set(rows[0])
    assert {row["rails[0]"] for row in rows} == {"", "nan", f"1{decimal}0"}
    again = Study(write("s.toml", text + 'examples = "s-report/history.csv"'))
    for (point, answer), (old_point, old) in zip(again.settings["examples"], pairs, strict=True):
        assert point.tolist() == old_point.tolist()
        assert (answer is False) == (old is False)
        for name in ("delay", "rails") if old else ():
            np.testing.assert_array_equal(answer[name], np.ravel(old[name]))
    assert not again.result().history.examples  # its own answers do not count twice


def test_old_runs_need_no_label_and_a_gap_is_no_verdict():
    table = "b,a,Delay,rails[1],rails[0]\n0.1,0.2,0.3,1.1,1\n0.3,0.4,,1,1\n"
    with pytest.warns(UserWarning, match="line 3: a measurement is missing"):
        assert examples(SPACE + SPEC, table) == [([0.2, 0.1], {"delay": [0.3], "rails": [1, 1.1]})]
    assert examples(SPACE + SPEC, "a,b,label\n0,1,pass\n") == [([0, 1], True)]
    for header, lacking in [("delay", "rails"), ("delay,rails[0],rails[2]", r"rails\[1\]")]:
        with pytest.raises(alframe.ArgumentError, match=f"no column '{lacking}'"):
            examples(SPACE + SPEC, f"a,b,{header}\n")


def test_predict_names_the_nearest_limit():
    learned(SPACE + SPEC, lambda x: {"delay": x[0], "rails": [1, 0.7 + 0.3 * x[1]]})
    write("rows.csv", "a,b\n0.95,1\n0.05,0.1\n")
    limits = cli("predict s.toml rows.csv --json")["nearest_limit"]
    assert limits == ["delay <= 0.5", "rails >= 0.9"]


def test_labels_as_pandas_writes_a_column_with_gaps():
    assert examples(SPACE, "a,b,label\n0,0,1.0\n0,1,\n1,1,0.0\n") == [
        ([0, 0], True),
        ([1, 1], False),
    ]


@pytest.mark.slow
@pytest.mark.parametrize("names", [("label", "role"), ("bound", "Label"), ("label", "label_")])
def test_parameters_may_have_the_names_of_the_historys_columns(names):
    text = SPACE.replace(" a =", f" {names[0]} =").replace(" b =", f" {names[1]} =")
    pairs = learned(text, lambda x: x[0] > x[1]).history.pairs
    cli("report s.toml")
    table = Path("s-report/history.csv").read_text("utf-8")
    assert examples(text, table) == [(point.tolist(), label) for point, label in pairs]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("classes", "typed", "meant"),
    [
        ('["cat", "Dog", "-x"]', "dog", "Dog"),
        ('["cat", "Dog", "-x"]', "'-x", "-x"),
        ("[2, 0, 1]", "1.0", 1),
        ("[1, 0]", "0", 0),
        ('["bad", "good"]', "yes", "good"),
        ('["yes", "no"]', "no", "no"),
    ],
)
def test_a_class_is_told_and_reported_by_its_name(classes, typed, meant):
    write("s.toml", f"{SPACE}classes = {classes}")
    cli("ask s.toml")
    assert "unknown answer '5'" in cli("tell s.toml 5", code=2)
    assert f"0: {meant}." in cli(f"tell s.toml {typed}")
    cli("report s.toml")
    table = Path("s-report/history.csv").read_text("utf-8")
    assert examples(f"{SPACE}classes = {classes}\n", table)[0][1] == meant


def test_choices_and_fixed_values_go_by_name():
    write("s.toml", CORNERS)
    assert cli("ask s.toml --json")["queries"][0]["values"]["celsius"] == 25
    assert "unknown choice 'fast'" in cli("tell s.toml yes --at corner=fast", code=2)
    assert "fixed at 25" in cli("tell s.toml yes --at celsius=30", code=2)
    cli("tell s.toml yes --at corner=-40=x --at a=0.5 --at celsius=25")
    cli("report s.toml")
    (row,) = read("s-report/history.csv")
    assert (row["a"], row["corner"], row["celsius"]) == ("0.5", "'-40=x", "25")
    assert cli("predict s.toml s-report/history.csv --json")["source"] == ["answered"]
    write("rows.csv", "a,corner\n0.1,7\n0.1,2\n")
    assert "line 3, column 'corner': unknown choice" in cli("predict s.toml rows.csv", code=2)


def test_examples_outside_the_space_are_set_aside_with_their_lines():
    rows = ["0.1,SLOW,25,y", "0.95,slow,25,y", "0.2,fast,25,n", "0.3,7,85,n", "0.4,7,,n"]
    with pytest.warns(UserWarning, match=r"3 examples .* old.csv, line 3: .*outside.* line 4, 5$"):
        pairs = examples(CORNERS, "\n".join(["a,corner,celsius,label", *rows]))
    assert pairs == [([0.1, 0], True), ([0.4, 2], False)]


def test_a_corrected_or_deleted_example_takes_effect():
    write("s.toml", SPACE + 'examples = "old.csv"')
    write("old.csv", "a,b,label\n0,0,yes\n1,1,yes\n0.5,1,no\n")
    cli("ask s.toml")
    write("old.csv", "a,b,label\n0,0,yes\n1,1,no\n")
    cli("report s.toml")
    assert [(row["a"], row["label"]) for row in read("s-report/history.csv")] == [
        ("0.0", "yes"),
        ("1.0", "no"),
    ]


def test_a_changed_study_is_reported_in_one_plain_line():
    points = learned(SPACE, lambda x: x[0] > x[1]).history.points
    write("s.toml", SPACE.replace("a = [0, 1]", "a = [0, 0.5]"))
    lines = cli("report s.toml").splitlines()
    assert sum(line.startswith("warning: the study has changed") for line in lines) == 1
    assert not any(".py" in line for line in lines)
    report = cli("report s.toml --json")
    assert report["n_labels"] == np.sum(points[:, 0] <= 0.5)
    assert "has changed" in report["notes"][0]


def test_escape_codes_never_reach_the_terminal():
    name = "a\x1b[2J"
    classes = 'classes = ["n", "\\u001b]0;y"]\n[version_space]\nname = "polytope"'
    write("s.toml", SPACE.replace(" a =", ' "a\\u001b[2J" =') + classes)
    write("rows.csv", f'{name},b,note\n0.5,0.5,"\x1b[31m\x9b\rx\ty"\n')
    write("bad.csv", f"{name},b\n\x1b[1m,0\n")
    printed = [cli(line) for line in ("ask s.toml", "tell s.toml yes", "undo s.toml")]
    printed += [cli("tell s.toml yes --at c=1", code=2), cli("tell s.toml yes")]
    printed += [cli("report s.toml"), cli("predict s.toml bad.csv", code=2)]
    printed += [cli(f"edges s.toml b --at {name}=0.5"), cli("predict s.toml rows.csv")]
    assert all("\\x1b" in text and not {"\x1b", "\x9b"} & set(text) for text in printed)
    assert "\\rx\ty" in printed[-1]


@pytest.mark.parametrize("now", ["", 'examples = "new.csv"\n'])
def test_examples_from_a_file_that_is_no_longer_named_do_not_count(now):
    write("old.csv", "a,b,label\n0.1,0.1,yes\n0.2,0.2,no\n")
    write("new.csv", "a,b,label\n0.3,0.3,yes\n")
    learned(SPACE + 'examples = "old.csv"\n', lambda x: x[0] < 0.15)
    write("s.toml", SPACE + now)
    assert len(Study(Path("s.toml")).result().history.examples) == bool(now)


@pytest.mark.parametrize("classes", [["reject", "accept"], ["low", "mid", "high"]])
def test_classes_that_are_not_in_alphabetical_order_keep_their_columns(classes):
    learned(f"{SPACE}classes = {classes}", lambda x: classes[int(x[0] * 0.999 * len(classes))])
    write("rows.csv", "a,b\n0.02,0.5\n0.98,0.5\n")
    table = cli("predict s.toml rows.csv --json")
    assert table["predicted"] == [classes[0], classes[-1]]
    assert table[f"probability[{classes[0]}]"][0] > 0.5 < table[f"probability[{classes[-1]}]"][1]
    assert f"is {classes[0]} at every" in cli("edges s.toml b --at a=0.02")
