"""`command` with an input file."""

import os
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import alframe
from alframe_oracles.command import Command

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the programs are shell scripts")

POINT = np.array([0.5])


@pytest.fixture(autouse=True)
def study_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text)


def test_only_placeholders_change():
    rest = b" {a} {{b}} $c $$ \xb5\r\n"
    Path("in.cir").write_bytes(b"{${x0}/2} $${x0}" + rest)
    oracle = Command(["cp", "in.cir", "{here}/seen"], template="in.cir", exit_codes=True)
    assert pickle.loads(pickle.dumps(oracle))(POINT)
    assert Path("seen").read_bytes() == b"{0.5/2} ${x0}" + rest


def test_a_value_is_neither_expanded_nor_taken_for_a_file():
    write("in.txt", "${text}")
    write("word", "")
    pool = alframe.manifold("pool", rows=[[1.0]], show={"text": ["${a} \\1 $(b)"], "a": ["word"]})
    script = 'cat in.txt > "$0"; echo " $1" >> "$0"; echo yes'
    oracle = Command(["sh", "-c", script, "{here}/seen", "{a}"], template="in.txt")
    assert oracle.answer(alframe.Query(0, np.ones(1), pool))
    assert Path("seen").read_text() == "${a} \\1 $(b) word\n"


def test_each_question_has_a_fresh_folder_that_is_removed():
    write("in.txt", "${x0}")
    script = 'mkdir scratch && pwd >> "$0" && sleep 0.1 && test "$(cat in.txt)" = "$1"'
    oracle = Command(["sh", "-c", script, "{here}/log", "{x0}"], template="in.txt", exit_codes=True)
    with ThreadPoolExecutor(4) as workers:
        assert all(workers.map(oracle, np.arange(4.0)[:, None]))
    folders = set(Path("log").read_text().splitlines())
    assert len(folders) == 4
    assert not any(Path(folder).exists() for folder in folders)


def test_relative_programs_and_files_are_found():
    write("decks/in.cir", "${x0}\n")
    for name in ("data.txt", "lib/a.txt", "lib/0.5.txt"):
        write(name, name + "\n")
    write("simulate", '#!/bin/sh\ncat "$1" "$2" "${3#--lib=}/a.txt" "$4" > "$5"; echo yes')
    Path("simulate").chmod(0o755)
    arguments = ["./simulate", "decks/in.cir", "data.txt", "--lib=lib/", "lib/{x0}.txt", "{here}/s"]
    assert Command(arguments, template=Path("decks/in.cir"))(POINT)
    assert Path("s").read_text().split() == ["0.5", "data.txt", "lib/a.txt", "lib/0.5.txt"]


@pytest.mark.parametrize(
    ("text", "cause"), [("v = {x0}", "no placeholder"), ("a\nv = ${x0\n}", "line 2.*no closing")]
)
def test_a_bad_template_is_refused_at_once(text, cause):
    write("in.cir", text)
    with pytest.raises(alframe.ArgumentError, match=cause):
        Command(["true"], template="in.cir")


def test_a_misspelt_placeholder_is_named_and_a_forgotten_one_pointed_out(caplog):
    space = alframe.manifold("ranges", parameters={"volts": (0, 1), "load": (0, 1)})
    query = alframe.Query(0, np.zeros(2), space)
    write("typo.cir", "title\n${vlots}")
    with pytest.raises(alframe.OracleError, match=r"typo.cir, line 2.*'vlots'.*mean 'volts'"):
        Command(["true"], template="typo.cir", skip_failures=True).answer(query)
    write("forgot.cir", "${volts} {load}")
    Command(["echo", "yes"], template="forgot.cir").answer(query)
    assert caplog.messages == ["forgot.cir has no ${load}, so load has no effect"]


def test_a_failed_run_keeps_its_files():
    write("in.cir", "${x0}")
    with pytest.raises(alframe.OracleError, match="kept in"):
        Command(["sh", "-c", "echo why > log; exit 2"], template="in.cir", keep_failures="k")(POINT)
    files = {path.name: path.read_text() for path in Path().glob("k/*/files/*")}
    assert files == {"in.cir": "0.5", "log": "why\n"}
