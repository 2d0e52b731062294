"""`command` with an input file."""

import os
import pickle
import shutil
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
    Path(name).parent.mkdir(parents=True, exist_ok=True)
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


def test_a_run_sees_the_files_beside_its_template_and_changes_none():
    write("lab/in.txt", "${x0}")
    write("shared/far.txt", "far")
    mine = {"lab/.rc": "rc", "lab/out.txt": "mine", "lab/sub/deep.txt": "deep", "lab/gone": ""}
    for name, text in mine.items():
        write(name, text)
    write(
        "lab/run.sh",
        '#!/bin/sh -e\ncd "$(dirname "$0")"\n'
        'test "$(cat .rc sub/deep.txt ../shared/far.txt in.txt)" = rcdeepfar$2\n'
        'echo $2 | tee "$1" sub/deep.txt ../shared/far.txt; rm gone; sleep 0.05\n'
        "test $(cat sub/deep.txt) = $2; echo yes",
    )
    Path("lab/run.sh").chmod(0o755)
    oracle = Command(["./run.sh", "out.txt", "{x0}"], template="in.txt", folder="lab")
    with ThreadPoolExecutor(4) as workers:
        assert all(workers.map(oracle, np.arange(8.0)[:, None]))
    assert {name: Path(name).read_text() for name in mine} == mine
    assert (Path("lab/in.txt").read_text(), Path("shared/far.txt").read_text()) == ("${x0}", "far")


def test_a_large_file_is_copied_if_it_is_named_and_else_its_absence_is_explained(monkeypatch):
    monkeypatch.setattr("alframe_oracles.command.workspace.MAX_BYTES", 50)
    write("in.txt", "${x0}")
    write("mesh", "y" * 99)
    arguments = ["sh", "-c", "test -s mesh && echo yes"]
    with pytest.raises(alframe.OracleError, match=r"no room for mesh.*inputs"):
        Command(arguments, template="in.txt")(POINT)
    assert Command(arguments, template="in.txt", inputs=["mesh"])(POINT)
    assert Command([*arguments, "mesh"], template="in.txt")(POINT)


def test_the_fingerprint_follows_what_can_change_an_answer(tmp_path):
    files = {
        "sim.py": "import helper\nopen('calls.txt', 'a')",
        "helper.py": "",
        "in.cir": "${x0}\n.include models/${corner}.inc\n.lib ${here}/all.lib tt\nwrdata old.out",
        "models/slow.inc": ".include deeper",
        "models/deeper": "",
        "all.lib": "",
        "table.dat": "",
        "mesh.raw": "",
        "gates.v": "",
        "old.out": "",
    }
    others = ["r.json", "notes.md"]
    for name in [*files, *others]:
        write(name, files.get(name, ""))

    def fingerprint(*more, **options):
        arguments = [
            "python3",
            "sim.py",
            "--table=table.dat",
            "--logic",
            "gates.v",
            "r.json",
            *more,
        ]
        options = {"template": "in.cir", "inputs": ["mesh.raw"], "result_file": "r.json"} | options
        return Command(arguments, **options).fingerprint()

    seen = [fingerprint()]
    for name in others:
        write(name, "written by a run")
    assert fingerprint(timeout=5, skip_failures=True, keep_failures="failed") == seen[0]
    moved = shutil.copytree(tmp_path, tmp_path / "Other Place")
    assert fingerprint(folder=moved) == seen[0]
    for name, text in files.items():
        write(name, text + "\n* edited")
        seen.append(fingerprint())
    seen += [fingerprint("--fast"), fingerprint(patterns={"a": "(.)"})]
    assert len(set(seen)) == len(seen)


def test_a_file_that_every_run_writes_is_no_change_but_an_edit_during_a_run_is():
    write("sim.sh", 'echo "$1" >> "$2"; [ "$1" -gt "$(cat edge.txt)" ] && echo yes || echo no')
    write("edge.txt", "30"), write("run.log", "")
    space = alframe.manifold("ranges", parameters={"n": {"low": 0, "high": 99, "step": 1}})

    def learn(runs, **more):
        oracle = Command(["sh", "sim.sh", "{n}", "run.log"])
        return alframe.learn(space, oracle, max_labels=runs, seed=0, journal="j.db", **more)

    learn(4), learn(8)
    assert len(Path("run.log").read_text().split()) == 8
    learn(11, callback=lambda learner: learner.n_labels == 11 and write("edge.txt", "80"))
    with pytest.raises(alframe.OracleError, match="has changed"):
        learn(12)


def test_links_lead_in_the_copy_where_they_lead_by_hand():
    write("pdk/models/top.inc", ".include ../common/p.inc")
    write("pdk/common/p.inc", "2000"), write("study/common/p.inc", "2")
    write("study/cases_v2/a.txt", ""), write("study/cases_v2/b.txt", "")
    Path("study/models").symlink_to("../pdk/models")
    Path("study/current").symlink_to("cases_v2")
    script = "cd -P models; echo ohms=$(cat ../common/p.inc); cd - >/dev/null; touch current/new"
    write("study/in.cir", "${x0}\n.include models/top.inc")
    arguments = ["sh", "-c", script + "; echo files=$(ls current/ cases_v2/ | grep -c txt)"]
    spec = tuple(alframe.Limit(name, "min", 0) for name in ("ohms", "files"))
    query = alframe.Query(0, POINT, alframe.manifold("euclidean", dim=1), spec=spec)
    answer = Command(arguments, template="in.cir", folder="study").answer(query)
    assert answer == {"ohms": 2000, "files": 4} and not Path("study/cases_v2/new").exists()
