import re

import numpy as np
import pytest

import alframe
from alframe.cli.study import Study
from alframe.wording import percent, rounded_up
from tests.cli.commands import cli, write
from tests.planar import plane_unless_measured

SQUARE = alframe.manifold("ranges", parameters={"a": (0, 1), "b": (0, 1)})
STUDY = """
[manifold]
name = "ranges"
parameters = { a = [0, 1], b = [0, 1], c = [0, 1] }
[settings]
max_labels = 40
seed = 0
"""


def straight(point):
    return point[0] > point[1] / 2


def curved(point):
    return point[0] > point[1] ** 2


def learn(oracle=straight, space=SQUARE, **settings):
    return alframe.learn(space, oracle, seed=0, **plane_unless_measured(space, settings))


def lines(result):
    """Each heading's text, unwrapped."""
    parts = re.split(r"\n(?=\S)", str(result))
    return {part[:10].strip(): " ".join(part[10:].split()) for part in parts}


def test_a_proof_leads_with_its_assumption_and_prices_doing_without():
    said = lines(learn(error=0.02))
    assert said["status"].startswith("certified if the boundary is a plane:")
    assert "always holds" in said["bound"] and "estimate" not in said
    least = next(n for n in range(999) if 0.98**n <= 0.05)
    assert f"Without the assumption, the goal takes a check of at least {least} " in said["audit"]


def test_an_unfinished_proof_names_its_assumption_at_the_bound():
    said = lines(learn(error=1e-6, max_labels=8))
    assert said["status"].startswith("budget")
    assert said["bound"].endswith("always holds if the boundary is a plane")


def test_under_noise_a_proof_has_a_confidence():
    said = lines(learn(error=0.05, noise=0.1, confidence=0.9))
    assert "a plane, with confidence 0.9:" in said["status"]
    assert "with confidence 0.9" in said["bound"] and "always" not in said["bound"]


@pytest.mark.parametrize("truth", [True, False])
def test_the_check_counts_its_mistakes_by_kind(truth):
    """Two of the check's points at which the frozen classifier is right are answered otherwise."""
    learner, flipped = alframe.Learner(SQUARE, version_space="posterior", error=0.2, seed=0), 0
    while not learner.done:
        point = (query := learner.ask()).point
        checking = "check" in learner.result().history.roles
        flip = checking and flipped < 2 and straight(point) != truth and abs(point @ [2, -1]) > 0.2
        flipped += flip
        learner.tell(query, straight(point) != flip)
    result = learner.result()
    wrong = {"wrong yes": 2 * (not truth), "wrong no": 2 * truth}
    assert {kind: result.mistakes.get(kind, 0) for kind in wrong} == wrong
    said = lines(result)
    assert said["check"].endswith("{} wrong yes, {} wrong no".format(*wrong.values()))
    assert said["status"].startswith("certified with confidence 0.95")
    assert "whatever the region's shape" in said["bound"] and "proven" not in str(result)


def test_an_estimate_is_called_one_and_shows_how_it_moves():
    result = learn(curved, version_space="smooth", max_labels=20)
    said = lines(result)
    assert said["bound"].startswith("none: the classifier is an estimate")
    assert said["estimate"].startswith(f"{result.estimated_error:.2g} is the model's own guess")
    earlier = learn(curved, version_space="smooth", max_labels=10).estimated_error
    assert said["estimate"].endswith(f"It was {earlier:.2g} after 10 labels")


@pytest.mark.parametrize("version_space", ["polytope", "smooth"])
def test_one_label_alone_is_pointed_out(version_space):
    said = lines(learn(lambda point: False, version_space=version_space, max_labels=6))
    assert "every answer was no" in said["status"] and said["labels"] == "6 (0 yes, 6 no)"


@pytest.mark.parametrize("version_space", ["polytope", "smooth", "posterior"])
def test_there_is_no_rule_before_any_answer(version_space):
    result = alframe.Learner(SQUARE, version_space=version_space, error=0.1).result()
    assert list(lines(result)) == ["status", "labels"] and result.report() == str(result)


def test_examples_are_counted_by_label():
    examples = [([0.1, 0.9], {"y": 2}), ([0.9, 0.1], {"y": 0}), ([0.5, 0.1], False)]
    result = learn(examples=examples, spec={"y": {"max": 1}}, max_labels=0)
    assert lines(result)["labels"] == "0, and 3 examples (1 yes, 2 no)"


def test_numbers_as_class_names_do_not_read_as_counts():
    examples = [([0.1, 0.1], 0), ([0.2, 0.1], 0), ([0.9, 0.9], 7)]
    result = learn(examples=examples, classes=[0, 7, 23], max_labels=0)
    assert lines(result)["labels"] == "0, and 3 examples (0: 2, 7: 1, 23: 0)"
    said = lines(learn(lambda point: 9 if straight(point) else 2, classes=[2, 9], error=0.1))
    assert said["rule"].startswith("class 9 if") and "% proven class 2" in said["shares"]


def test_a_doubted_answer_names_its_row():
    rows = np.linspace(-1, 1, 30)[:, None]
    examples = [(row, bool(row[0] > 0) != (k == 3)) for k, row in enumerate(rows)]
    result = learn(space=alframe.manifold("pool", rows=rows), examples=examples, max_labels=0)
    assert "doubted   an example: yes at row 3," in result.report()


def test_escape_codes_do_not_reach_the_terminal():
    result = learn(lambda point: "a\x1b[2J", classes=["a\x1b[2J", "b"], max_labels=3)
    assert result.report().replace("\n", "").isprintable()


def test_a_refuted_result_recommends_only_going_on(tmp_path):
    refuted = learn(curved, error=0.01, journal=tmp_path / "j.db")
    said = lines(refuted)
    assert list(said) == ["status", "labels", "bound", "conflict", "recheck"]
    assert refuted.report() == str(refuted) and "product" not in str(refuted)
    name = re.search(r'version_space="(\w+)" with the same journal', said["status"])[1]
    resumed = learn(curved, version_space=name, max_labels=25, journal=tmp_path / "j.db")
    assert resumed.status == "budget"
    assert np.array_equal(resumed.history.points[: refuted.n_labels], refuted.history.points)


@pytest.mark.slow
def test_a_refuted_study_goes_on_with_the_line_that_it_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    study = Study(write("s.toml", STUDY))
    refuted = learn(curved, study.manifold, max_labels=40, journal=study.journal)
    write("s.toml", f'{STUDY}[version_space]\nname = "polytope"\n')
    reason = cli("ask s.toml --json", code=4)["reason"]
    line, section = re.search(r"in a study file, (.*) under (\[\w+\])", reason).groups()
    write("s.toml", f"{STUDY}{section}\n{line}\n")
    cli("ask s.toml")
    report = cli("report s.toml --at c=0.25 --json")
    assert (report["status"], report["n_labels"]) == ("running", refuted.n_labels)
    assert report["safest"]["source"] != "proven" and report["shares"]["undecided"] == 1
    assert (tmp_path / "s-report/boundary.png").exists()
    assert "runs from 0 to 1" in cli("report s.toml --at c=2", code=2)


def test_rounding_never_flatters():
    assert [rounded_up(x) for x in (0.01234, 0.05, 0.99951)] == ["0.0124", "0.05", "1"]
    shown = [percent(x) for x in (0, 1e-5, 0.25, 0.99999, 1)]
    assert shown == ["0%", "1.0e-5", "25%", "over 99.9%", "100%"]
