import io

import numpy as np
import pytest

import alframe
from alframe_oracles.prompt import Prompt


@pytest.fixture
def typing(monkeypatch):
    return lambda *lines: monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(lines)))


@pytest.mark.parametrize(
    ("reply", "label"), [("y", True), (" YES ", True), ("spam", True), ("n", False), ("Ham", False)]
)
def test_answers(typing, reply, label):
    typing(reply)
    assert Prompt(yes="Spam", no="ham")(np.zeros(1)) is label


def test_an_empty_or_unknown_reply_is_asked_again(typing, capsys):
    typing("", "nope", "y")
    assert Prompt()(np.zeros(1))
    assert capsys.readouterr().err.count("Type y, n") == 2


@pytest.mark.parametrize("ending", [["q", "y"], []])
def test_skip_undo_and_quit_steer_a_run(typing, ending):
    typing("y", "s", "y", "u", "n", *ending)
    result = alframe.learn(alframe.manifold("sphere", dim=3), "prompt", error=1e-3, seed=0)
    assert result.status == "running"
    assert result.history.labels.tolist() == [True, False]


def test_it_shows_the_chosen_columns_and_the_classes_as_harmless_text(typing, capsys):
    pool = alframe.manifold("pool", rows=[[1.5], [2.5]], show={"text": ["", "Win\x1b[2J\nnow"]})
    typing("y")
    Prompt("Junk?", "spam", "ham").answer(alframe.Query(0, np.array([2.5]), pool))
    output, shown = capsys.readouterr()
    assert "index 1\n  text: Win\\x1b[2J\n    now\nJunk? [y] spam  [n] ham" in shown
    assert "2.5" not in shown
    assert not output


@pytest.mark.parametrize(
    "options", [{"yes": "no"}, {"no": "Y"}, {"yes": "a", "no": "A"}, {"no": "s"}, {"yes": 1}]
)
def test_class_names_that_could_be_mistaken_are_refused(options):
    with pytest.raises(alframe.ArgumentError):
        Prompt(**options)


def test_a_person_is_asked_one_question_at_a_time():
    with pytest.raises(alframe.ArgumentError, match="workers"):
        alframe.learn(alframe.manifold("sphere", dim=3), "prompt", error=0.1, workers=2)
