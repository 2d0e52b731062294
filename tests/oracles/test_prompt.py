import io
import re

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


def ask(prompt=None, **about):
    query = alframe.Query(0, np.zeros(1), alframe.manifold("euclidean", dim=1), **about)
    return (prompt or Prompt()).answer(query)


@pytest.mark.parametrize(
    "classes",
    [
        ("cat", "cow", "sheep", "quail"),
        tuple(range(12)),
        tuple("abcdefghijklmnopqrstuvwxyz"),
        ("skip", "Skip", "undo"),
        tuple(f"kind-{i}" for i in range(50)),
    ],
)
def test_each_class_has_its_key_and_its_name(typing, capsys, classes):
    typing("", "?", "quit")
    with pytest.raises(alframe.Quit):
        ask(classes=classes)
    keys = {name: key for key, name in re.findall(r"\[(.)\] (\S+)", capsys.readouterr().err)}
    assert len(set(keys.values())) == min(len(classes), 33)
    for name in classes:
        typing(str(name), keys.get(str(name), str(name)))
        assert [ask(classes=classes), ask(classes=classes)] == [name, name]


SPEC = tuple(
    alframe.Limit(*limit)
    for limit in [("delay", "max", 1), ("rails", "min", 0), ("rails", "max", 2)]
)


@pytest.mark.parametrize(
    ("replies", "answer"),
    [
        (["5e-10", "1 0.9"], {"delay": 5e-10, "rails": [1, 0.9]}),
        (["", "5 ns", "0,5", "y", "0.5", "[1, 0.9]"], {"delay": 0.5, "rails": [1, 0.9]}),
        (["1", "u", "2", "3"], {"delay": 2, "rails": 3}),
        (["no"], False),
    ],
)
def test_it_asks_for_the_numbers(typing, replies, answer):
    typing(*replies)
    assert ask(spec=SPEC) == answer


@pytest.mark.parametrize(
    ("replies", "signal"),
    [(["u"], alframe.Undo), (["1", "s"], alframe.Skip), (["1"], alframe.Quit)],
)
def test_numbers_can_be_declined(typing, replies, signal):
    typing(*replies)
    with pytest.raises(signal):
        ask(spec=SPEC)


def test_no_name_reaches_the_terminal_raw(typing, capsys):
    code = "\x1b[2J"
    typing("y", "b", "1")
    prompt = Prompt(code, f"a{code}", f"b{code}")
    ask(prompt)
    ask(prompt, classes=(code, "b"))
    ask(prompt, spec=(alframe.Limit(code, "max", 1),))
    shown = capsys.readouterr().err
    assert "\x1b" not in shown
    assert shown.count(r"\x1b[2J") == 7
