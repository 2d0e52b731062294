import json
import sys
from pathlib import Path

import numpy as np
import pytest

import alframe
from alframe.cli.study import Study
from tests.cli.commands import cli, in_new_process, read, write

CHIP = """
[manifold]
name = "ranges"
parameters = { volts = [0.7, 1.2], mhz = { low = 100, high = 3000, step = 1 } }
[version_space]
name = "polytope"
[settings]
error = 0.05
seed = 0
"""
POOL = """
[manifold]
name = "pool"
{}
[oracle]
name = "prompt"
yes = "spam"
no = "ham"
[settings]
max_labels = 6
seed = 0
"""


pytestmark = pytest.mark.usefixtures("in_empty_folder")


def works(volts, mhz):
    return mhz < 4000 * (volts - 0.55)


def answered(text=CHIP):
    study = Study(write("s.toml", text))
    alframe.learn(
        study.manifold,
        lambda x: works(*x),
        journal=study.journal,
        **study.settings,
    )
    return study


@pytest.mark.slow
def test_from_init_to_a_report_that_the_library_loads():
    Path("lab").mkdir()
    cli("init lab/s.toml")
    result = in_new_process("run lab/s.toml --json")
    assert result["status"] == "certified"
    assert cli("run lab/s.toml --json") == result
    report = cli("report lab/s.toml --json")
    assert len(report["files"]) == 6
    history = read("lab/s-report/history.csv")
    assert len(history) == result["n_labels"]

    def truth(volts, mhz):
        return mhz < 5000 * (volts - 0.55) ** 1.5

    assert all((r["label"] == "yes") == truth(float(r["volts"]), float(r["mhz"])) for r in history)
    points = np.random.default_rng(0).uniform([0.7, 100], [1.2, 3000], (50_000, 2))
    predicted = alframe.Classifier.load("lab/s-report/classifier.json").predict(points)
    assert np.mean(predicted != truth(*points.T)) <= result["error_bound"] <= 0.05
    assert result["confidence"] == 0.95
    assert 0 < result["estimated_error"] < 0.05


def test_init_never_overwrites():
    mine = write("study.toml", "mine")
    assert "exists" in cli("init", code=2)
    assert mine.read_text() == "mine"


def test_ask_tell_skip_and_undo_across_processes():
    study = Study(write("s.toml", CHIP))
    first, second = in_new_process("ask s.toml --batch 2 --json")["queries"]
    assert cli("ask s.toml --json")["queries"] == [first, second]
    assert "--id" in cli("tell s.toml yes", code=2)
    assert "'maybe'" in cli(f"tell s.toml maybe --id {first['id']}", code=2)
    cli(f"tell s.toml yes --id {first['id']}")
    assert cli("undo s.toml --json") == {"id": first["id"], "n_labels": 0, "done": False}
    cli(f"tell s.toml FAIL --id {second['id']} --at volts=0,75 --at mhz=2900")
    cli("skip s.toml")
    assert "no question is open" in cli("tell s.toml yes", code=2)
    history = study.result().history
    assert (history.points.tolist(), history.labels.tolist()) == ([[0.75, 2900]], [False])


def test_ask_says_when_the_study_is_over():
    answered()
    assert cli("ask s.toml --json")["done"]


def test_a_crash_keeps_the_answers_and_is_not_one_of_them():
    script = "test -e asked && exit 9; touch asked; echo yes"
    oracle = f'[oracle]\nname = "command"\narguments = ["sh", "-c", "{script}"]'
    study = Study(write("s.toml", CHIP + oracle))
    assert "exit code 9" in cli("run s.toml --json", code=1)["error"]
    assert study.result().history.labels.tolist() == [True]


def test_predict_keeps_the_files_style_while_another_process_writes():
    study = answered()
    write("rows.csv", "Bench 3\nnote;MHz;Volts\n=1+1;100;1,2\n-5;3000;0,7\n\nfar;9000;0,9\n")
    with study.learner():
        counts = in_new_process("predict s.toml rows.csv --output out.csv --json")["counts"]
    assert counts == {"yes": 1, "no": 1, "undecided": 1}
    assert [(row["note"], row["Volts"], row["verdict"]) for row in read("out.csv", ";")] == [
        ("'=1+1", "1,2", "yes"),
        ("-5", "0,7", "no"),
        ("far", "0,9", "undecided"),
    ]


def test_outputs_never_overwrite_inputs_or_the_journal():
    write("history.csv", "volts,mhz,label\n1.2,100,yes\n")
    write("rows.csv", "volts,mhz\n1,200\n")
    answered(CHIP + 'examples = "history.csv"')
    Path("link.csv").symlink_to("s.journal")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    for name in ("rows.csv", "s.toml", "link.csv"):
        assert "overwrite" in cli(f"predict s.toml rows.csv --output {name}", code=2)
    assert "overwrite" in cli("report s.toml --output .", code=2)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.slow
def test_a_report_without_matplotlib_says_so_and_its_history_serves_as_examples():
    history = answered().result().history
    hidden = "import sys; sys.modules['matplotlib'] = None; import alframe.__main__"
    assert "need matplotlib" in in_new_process("report s.toml", start=("-c", hidden))
    again = Study(write("again.toml", CHIP + 'examples = "s-report/history.csv"'))
    points, labels = zip(*again.settings["examples"], strict=True)
    assert np.array_equal(points, history.points)
    assert np.array_equal(labels, history.labels)


def test_the_check_by_random_sample_keeps_its_answers():
    answered(CHIP + '[oracle]\nname = "command"\narguments = ["echo", "yes"]')
    earlier = write("s-sample-1.csv", "mine")
    classifier = Study(Path("s.toml")).result().classifier
    check = cli("check-sample s.toml --n 40 --seed 0 --json", code=4)
    points = [[float(row["volts"]), float(row["mhz"])] for row in read(check["answers"])]
    predicted_no = ~classifier.predict(points)
    assert len(points) == 40
    assert 0 < check["mistakes"] == predicted_no.sum() < 40 * check["limit"]
    assert earlier.read_text() == "mine"


@pytest.mark.slow
def test_a_person_labels_a_pool_from_a_csv_file():
    lines = [f"=mail {i},{i},{i % 3},{'ham' if i == 0 else 'Spam' * (i == 19)}" for i in range(20)]
    write("mail.csv", "\n".join(["text,links,caps,label", *lines]))
    write("s.toml", POOL.format('rows = "mail.csv"\nshow = ["text"]') + 'examples = "mail.csv"')
    shown = in_new_process("run s.toml", code=3, typed="spam\ns\nn\nq\n")
    assert "text: =mail" in shown
    assert "[y] spam  [n] ham" in shown
    cli("report s.toml")
    history = read("s-report/history.csv")
    assert [row["label"] for row in history] == ["ham", "spam", "spam", "ham"]
    assert all(row["text"] == f"'=mail {row['index']}" for row in history)
    assert "Nothing is proven" in cli("predict s.toml mail.csv --output out.csv")
    for row in read("out.csv"):
        assert row["verdict"] == "undecided"
        assert (row["predicted"] == "spam") == (float(row["probability"]) >= 0.5)


def test_a_pool_of_embeddings_shows_text_from_another_file():
    np.save("vectors.npy", np.random.default_rng(0).normal(size=(30, 4)).astype("f4"))
    write("texts.csv", "\n".join(["text", *(f"mail {i}" for i in range(30))]))
    write("s.toml", POOL.format('rows = "vectors.npy"\nshow = { file = "texts.csv" }'))
    (query,) = cli("ask s.toml --json")["queries"]
    assert query["values"] == {"text": f"mail {query['index']}"}
    cli("tell s.toml spam")
    assert cli("predict s.toml vectors.npy --json")["predicted"][query["index"]] == "spam"


def test_a_densitys_rows_are_matched_by_name_and_all_proven():
    write("rows.csv", "mhz,id,volts\n2900,a,0.75\n200,b,1.1\n1500,c,1.0\n")
    study = answered(CHIP.replace("0.05", "0") + '[density]\nname = "empirical"\nrows = "rows.csv"')
    assert study.result().error_bound == 0
    assert "1500,c,1.0,yes,yes," in cli("predict s.toml rows.csv")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[manifold", "not valid TOML"),
        ("[settings]\nerror = 0.1", "missing: manifold"),
        ("manifold = 3\n[settings]\nerror = 0.1", "manifold"),
        (CHIP + "[orcale]", "Did you mean 'oracle'"),
        (CHIP + "max_label = 3", "Did you mean 'max_labels'"),
        (CHIP + 'density = "uniform"', "own section"),
        (CHIP + "[density]", "needs name"),
        (CHIP + "journal = 3", "name of a file"),
        (CHIP + 'decimal = ";"', "decimal"),
        (CHIP.replace("0.05", '"0.05"'), "error must be a number"),
        (CHIP.replace("ranges", "range"), "Did you mean 'ranges'"),
        (CHIP + 'examples = "none.csv"', "none.csv does not exist"),
        pytest.param(CHIP + "a." * 5000 + "b = 1", "line 10 .* 32 dotted parts", id="dotted"),
        pytest.param(CHIP + "[" + "'a' . " * 5000 + "b]", "32 dotted parts", id="quoted"),
        pytest.param("#" * 2_000_001, "limit of 2,000,000 bytes", id="large"),
        (CHIP + 'classes = "cat"', "classes must be a list"),
        (CHIP + "spec = { delay = 3 }", "give 'delay' a min"),
        (CHIP + 'examples = "odd.csv"', "odd.csv, line 2: unknown answer 'ok'"),
        (POOL.format('rows = "far.csv"\nshow = "volts"'), "list of column names"),
        (POOL.format('rows = "far.csv"\nshow = ["text"]'), "no column 'text'"),
        (POOL.format('rows = "far.csv"\nshow = { file = "odd.csv" }'), "show"),
    ],
)
def test_a_mistake_in_a_study_is_named(text, cause):
    write("far.csv", "volts,mhz,label\n1,200,yes\n5,200,no\n")
    write("odd.csv", "volts,mhz,label\n1,200,ok\n")
    with pytest.raises(alframe.ArgumentError, match=rf"^s\.toml: .*{cause}"):
        Study(write("s.toml", text))


@pytest.mark.slow
def test_an_edited_command_loses_its_certificate_and_a_check_withdraws_one():
    def study(edge):
        arguments = json.dumps(
            [sys.executable, "-I", "-S", "-c", f"print({{volts}} + 0 * {{mhz}} > {edge})"]
        )
        write("s.toml", CHIP + f'audit = 2\n[oracle]\nname = "command"\narguments = {arguments}\n')

    study(0.8)
    assert cli("run s.toml --json")["status"] == "certified"
    study(1.1)
    assert cli("report s.toml --json")["error_bound"] is None
    assert "--restart" in cli("run s.toml", code=1)
    assert cli("run s.toml --restart --json")["status"] == "certified"
    study(0.8)
    assert cli("check-sample s.toml --n 10 --json", code=4)["contradiction"]
    study(1.1)
    assert cli("report s.toml --json")["status"] == "refuted"
