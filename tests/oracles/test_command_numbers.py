"""`command` with a spec."""

import json
import os
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import alframe
from alframe_oracles.command import Command
from alframe_oracles.command.measurements import Measurements
from alframe_oracles.command.output import Lines

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the programs are shell scripts")

SPEC = (alframe.Limit("Delay", "max", 1.0),)
QUERY = alframe.Query(7, np.zeros(1), alframe.manifold("euclidean", dim=1), spec=SPEC)
NGSPICE = """\
Doing analysis at TEMP = 25.000000 and TNOM = 27.000000
delay               =  5.111478e-10 targ=  6.361478e-10 trig=  1.250000e-10
charge              =   -3.78598e-14 from=  0.00000e+00 to=  3.00000e-09
a_very_long_name_of_a_measurement=  1.249575e-01 at=  3.000000e-09
v(n1) = 8.000000e-01
Total analysis time (seconds) = 0.007
Stack = 0 bytes.
"""
NUMBERS = {
    "Delay": 5.111478e-10,
    "charge": -3.78598e-14,
    "a_very_long_name_of_a_measurement": 0.1249575,
    "v(n1)": 0.8,
}
LATE = "Error: measure  {}  trig(TARG) : out of interval\n"
NO_NODE = "Error: measure  {}  trig(TARG) : no such vector as 'v(n9)'\n"


def answer(output, errors="", code=0, **options):
    texts = [text.replace("{", "{{").replace("}", "}}") for text in (output, errors)]
    script = f'printf %s "$0"; printf %s "$1" >&2; exit {code}'
    return Command(["sh", "-c", script, *texts], **options).answer(QUERY)


@pytest.mark.parametrize(
    ("output", "numbers"),
    [
        (NGSPICE, NUMBERS),
        (" DELAY =   1.5D+00\n tiny = 0.15-270\n", {"Delay": 1.5, "tiny": 0.15e-270}),
        ("&OUT\n DELAY= -0.25+101 ,\n day = 2024-123\n /", {"Delay": -0.25e101}),
        ('{"timing": {"delay": 2, "slack": 3}}', {"Delay": 2, "timing.slack": 3}),
        ("\ufeffDELAY=2\r\n", {"Delay": 2}),
        ("delay = 1\ndelay = 3\n50%\r  delay =\t-.5E+1", {"Delay": -5}),
        ("delay = inf\nother = nan\nmode = fast", {"Delay": np.inf, "other": np.nan}),
        ('x = 1\n{"delay": 2, "y": null, "note": "ok", "on": true}\n\n', {"Delay": 2, "y": np.nan}),
        (json.dumps({"Delay": [i / 7 for i in range(1000)]}), {"Delay": np.arange(1000) / 7}),
        ('{"delay": [[1, null], [NaN, 4]]}', {"Delay": [1, np.nan, np.nan, 4]}),
    ],
    ids=range(10),
)
def test_numbers_are_read(output, numbers):
    np.testing.assert_equal(answer(output), numbers)


@given(st.integers(1, 60))
def test_it_does_not_matter_how_the_output_is_cut(size):
    reader, data = Measurements(SPEC), (NGSPICE + "µ = 2\r\n").encode()
    lines = Lines(reader.take_line)
    for start in range(0, len(data), size):
        lines.feed(data[start : start + size])
    assert reader.read() == NUMBERS | {"µ": 2}


@pytest.mark.parametrize(
    ("output", "errors"),
    [
        ("delay = nan", ""),
        ("delay = FAILED", ""),
        ("", LATE.format("delay")),
        (LATE.format("delay"), ""),
        ("delay = failed", LATE.format("edge") + "Undefined parameter [edge]"),
    ],
)
def test_a_number_that_was_sought_and_not_found_is_nan(output, errors):
    numbers = answer(f"energy = 3\n{output}", errors)
    assert np.isnan(numbers["Delay"])
    assert numbers["energy"] == 3


def test_the_last_line_can_say_no_or_skip():
    assert answer("delay = 0\nFalse") is answer("no") is False
    with pytest.raises(alframe.Skip):
        answer("skip")


@pytest.mark.parametrize(
    ("output", "errors", "code", "cause"),
    [
        ("dealy = 1", "", 0, "no line 'Delay = NUMBER'.*Did you mean 'dealy'"),
        ("", LATE.format("dealy"), 0, "no line 'Delay"),
        ("0", "", 0, "no line 'Delay"),
        ("delay = 1", NO_NODE.format("other"), 0, "no such vector"),
        ("", NO_NODE.format("delay"), 0, "no such vector"),
        ("delay = failed", "Undefined parameter [egde]", 0, "undefined parameter 'egde'"),
        (
            "delay = failed",
            NO_NODE.format("edge") + "Undefined parameter [edge]",
            0,
            "edge.*no such",
        ),
        *(
            (f"delay = {text}", "", 0, "plain number")
            for text in ("5 ns", "5n", "1.5-3", "0,5", "1 2", "")
        ),
        ("delay = 0\ndelay = 0." + "1" * 5000 + "e9", "", 0, "plain number"),
        *((f'{{"delay": {x}}}', "", 0, "plain number") for x in ('"1"', "true", "[]", '[1, "a"]')),
        ("{'delay': 1}", "", 0, "not JSON"),
        ('{"a":' + "[" * 5000, "", 0, "not JSON"),
        ("delay = 0", "", 1, "exit code 1\n"),
        ("no", LATE.format("delay"), 1, "exit code 1\n"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_mistake_or_a_crash_is_never_a_no(output, errors, code, cause):
    with pytest.raises(alframe.OracleError, match=cause):
        answer(output, errors, code)


def test_exit_codes_cannot_serve_a_spec():
    with pytest.raises(alframe.OracleError, match="exit_codes"):
        answer("", code=1, exit_codes=True)


def test_a_number_is_found_before_much_other_output_in_bounded_memory():
    script = "echo delay = 1; seq 20000 | sed 's/.*/n& = 1/'; head -c 60000000 /dev/zero; echo"
    tracemalloc.start()
    try:
        numbers = Command(["sh", "-c", script]).answer(QUERY)
        assert tracemalloc.get_traced_memory()[1] < 25_000_000
    finally:
        tracemalloc.stop()
    assert (numbers["Delay"], len(numbers)) == (1, 10_000)


def test_runs_that_fail_or_give_no_number_are_kept(tmp_path):
    answer("delay = 5", keep_failures=tmp_path / "kept")
    assert not (tmp_path / "kept").exists()
    answer("delay = nan", keep_failures=tmp_path / "kept")
    with pytest.raises(alframe.Failure, match=r"kept in .*question-7"):
        answer("log", "why", 2, keep_failures=tmp_path / "kept", skip_failures=True)
    assert {path.read_text() for path in tmp_path.glob("kept/*/std*")} == {
        *("delay = nan", "", "log", "why")
    }


P95 = {"delay": r"p95 latency: (\S+) ms"}


def test_a_pattern_reads_either_output_and_the_last_match_counts():
    log = "p50 latency: 9 ms\np95 latency: 60 ms\ndelay = 7\n[12:00] p95 latency: 41.5 ms"
    assert answer(log, patterns=P95) == answer("", log, patterns=P95) == {"Delay": 41.5}


@pytest.mark.parametrize(
    ("log", "pattern", "cause"),
    [
        ("p95 latency: 2 s\ndelay = 2", P95["delay"], "no line that matches"),
        ("p95 latency: n/a ms", P95["delay"], "plain number"),
        ("p95: 1.5e-3", r"p95: ([\d.]+)", "only a part"),
        ("p95: 1,200", r"p95: (\d+)", "only a part"),
        ("-1.5 ms", r"([\d.]+) ms", "only a part"),
        ("41.5 ms", r"(\d+) ms", "only a part"),
    ],
)
def test_a_pattern_never_gives_a_wrong_number(log, pattern, cause):
    with pytest.raises(alframe.OracleError, match=cause):
        answer(log, patterns={"delay": pattern})


@pytest.mark.parametrize("patterns", ["x(.)", {"a": "x"}, {"a": "(x)(y)"}, {"a": "("}, {"a": 1}])
def test_a_bad_pattern_is_refused(patterns):
    with pytest.raises(alframe.ArgumentError, match="pattern"):
        Command(["true"], patterns=patterns)
