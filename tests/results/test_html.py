import os
import shutil
import subprocess
import sys
from datetime import UTC, datetime

import numpy as np
import pytest
from bs4 import BeautifulSoup

import alframe
from tests.results.given import NORMAL
from tests.results.runs import ranges

HOSTILE = '<script>alert("x")</script><img src=x>{{7*7}}&amp;'
SPEC = {"power": {"max": 0.8, "unit": "kW"}}
SPACE = ranges(a={"low": 0, "high": 1, "unit": "mm"}, b=(0, 1))


def power(x):
    return {"power": x[0] + x[1] ** 2}


def learn(space=SPACE, oracle=power, **settings):
    return alframe.learn(space, oracle, **{"seed": 7, "max_labels": 14} | settings)


def page(result, folder):
    result.save_report(folder / "report.html")
    return BeautifulSoup((folder / "report.html").read_bytes(), "html.parser")


def sections(soup):
    return " ".join(section["id"] for section in soup("section"))


def kinds(soup):
    return {claim["class"][1] for claim in soup.select(".claim")}


def test_it_leads_with_the_window_and_records_the_study(tmp_path):
    result = learn(spec=SPEC)
    soup = page(result, tmp_path)
    assert sections(soup) == "answer claims failure importance modes slices history record runs"
    assert f"0 to {result.window().limits['a'][1]} mm" in soup.select_one("#window").text
    assert kinds(soup) == {"estimate"}
    record = soup.select_one("#record").text
    for fact in ("power ≤ 0.8 kW", "function: power", "Seed7", np.__version__, "smooth"):
        assert fact in record
    assert len(soup.select("#runs tr")) == 1 + result.n_labels
    assert all(image["href"].startswith("data:") for image in soup("image"))
    assert not soup.select("script, link, img, a")


def test_a_slice_shows_the_predicted_labels(tmp_path):
    import base64
    import io

    from matplotlib.image import imread

    result = learn(spec=SPEC)
    data = base64.b64decode(page(result, tmp_path).image["href"].partition(",")[2])
    pixels = imread(io.BytesIO(data))[::-1]
    b, a = (np.indices(pixels.shape[:2]) + 0.5) / len(pixels)
    assert np.mean((pixels[..., 2] > pixels[..., 0]) == (a + b**2 <= 0.8)) > 0.98


@pytest.mark.slow
def test_proof_confidence_and_estimate_are_apart(tmp_path):
    plane = learn(oracle=lambda x: x[0] + x[1] < 0.8, version_space="polytope", max_labels=25)
    soup = page(plane, tmp_path)
    assert kinds(soup) == {"proof"} and "proven to pass" in soup.text
    assert all("if the boundary is a plane" in claim.text for claim in soup.select(".claim.proof"))
    sampled = learn(spec=SPEC, error=0.2, max_labels=None)
    assert kinds(page(sampled, tmp_path)) == {"confidence", "estimate"}


def test_a_refuted_study_recommends_nothing(tmp_path):
    shape = alframe.version_space("monotone", helps=["a", "b"])
    examples = [([0.2, 0.2], True), ([0.6, 0.6], False)]
    soup = page(learn(version_space=shape, oracle=lambda x: True, examples=examples), tmp_path)
    assert sections(soup) == "answer slices record runs"
    assert "a=0.2, b=0.2" in soup.select_one("#answer").text


ROWS = np.random.default_rng(0).normal(size=(60, 3))
OTHERS = {
    "pool": lambda: learn(alframe.manifold("pool", rows=ROWS), lambda x: x[0] > 0),
    "plane": lambda: learn(alframe.manifold("euclidean", dim=3), lambda x: x[0] > 0.2),
    "sphere": lambda: learn(alframe.manifold("sphere", dim=2), lambda x: x[0] > 0),
    "classes": lambda: learn(oracle=lambda x: "pqr"[int(2.9 * x[0])], classes=list("pqr")),
    "random": lambda: learn(ranges(a=NORMAL, b=NORMAL), spec=SPEC),
    "exceeded": lambda: learn(spec=SPEC, failure_below=0.05, max_labels=200),
    "all yes": lambda: learn(oracle=lambda x: True),
    "all no": lambda: learn(oracle=lambda x: False),
    "unstarted": lambda: alframe.Learner(SPACE, error=0.1).result(),
}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "headline", "shown"),
    [
        ("pool", "Predicted", "answer claims history record runs"),
        ("plane", "Bound", "answer claims slices history record runs"),
        ("sphere", "Bound", "answer claims"),
        ("classes", "p: ", "answer claims slices"),
        ("random", "Failure", "answer claims failure importance modes"),
        ("exceeded", "at least 0.0", "answer claims failure"),
        ("all yes", "", "answer claims"),
        ("all no", "100% no", "answer claims modes"),
        ("unstarted", "no answers yet", "answer record"),
    ],
)
def test_what_does_not_apply_is_left_out(name, headline, shown, tmp_path):
    soup = page(OTHERS[name](), tmp_path)
    assert headline in soup.select_one(".headline").text
    assert sections(soup).startswith(shown)


def hostile():
    space = ranges(
        **{HOSTILE: {"low": 0, "high": 1, "unit": HOSTILE}, "m": {"choices": [HOSTILE, "b\x1b"]}}
    )
    spec = {HOSTILE: {"max": 0.5, "unit": HOSTILE}}
    return learn(space, lambda x: {HOSTILE: x[0] + x[1] / 9}, spec=spec)


def test_a_users_text_stays_text(tmp_path):
    result = hostile()
    soup = page(result, tmp_path)
    assert not soup.select("script, img") and HOSTILE in soup.select_one("#window").text
    assert "\x1b" not in soup.text
    (frame,) = BeautifulSoup(result._repr_html_(), "html.parser")(True)
    assert frame["sandbox"] == [] and HOSTILE in BeautifulSoup(frame["srcdoc"], "html.parser").text


def test_a_program_is_named_without_its_arguments_and_dates_survive(tmp_path):
    oracle = alframe.oracle(
        "command", arguments=[sys.executable, "-Sc", "print(1)", "--pw=hunter2"]
    )
    start = datetime.now(UTC).replace(microsecond=0)
    learn(oracle=oracle, journal=tmp_path / "j", max_labels=2)
    result = learn(oracle=oracle, journal=tmp_path / "j", max_labels=2)
    text = page(result, tmp_path).text
    assert "command: python" in text and oracle.fingerprint() in text and "hunter2" not in text
    assert start <= result.provenance.period[0] <= result.provenance.period[1] <= datetime.now(UTC)


def test_a_unit_on_a_limit_changes_nothing_in_a_journal(tmp_path):
    settings = {"journal": tmp_path / "j", "error": 0.2, "max_labels": None}
    first = learn(spec={"power": {"max": 0.8}}, **settings)
    stored = (tmp_path / "j").read_bytes()
    again = learn(spec=SPEC, **settings)
    assert (again.status, again.n_labels, again.notes) == ("certified", first.n_labels, ())
    assert (tmp_path / "j").read_bytes() == stored
    for sides, message in (({"unit": "V"}, "a min, a max"), ({"max": 1, "unit": 3}, "be text")):
        with pytest.raises(alframe.ArgumentError, match=message):
            learn(spec={"power": sides})


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="it needs chromium")
def test_a_browser_fits_it_on_a_phone(tmp_path):
    hostile().save_report(tmp_path / "report.html")
    (tmp_path / "phone.html").write_text(
        '<iframe src="report.html" width="360" onload="const page = contentDocument.'
        "documentElement; document.body.innerText = 'excess ' + (page.scrollWidth - "
        'page.clientWidth)"></iframe>'
    )
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync allow-file-access-from-files dump-dom"
    flags += " no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = ["chromium", *(f"--{flag}" for flag in flags.split())]
    command += [f"--user-data-dir={tmp_path / 'profile'}", (tmp_path / "phone.html").as_uri()]
    assert "excess 0<" in subprocess.run(command, capture_output=True, text=True, timeout=90).stdout
