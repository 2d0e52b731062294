import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from alframe import ArgumentError
from alframe.tables import read_file, read_npy
from alframe.tables.cells import unguarded
from alframe.tables.writing import Style, beside, table_bytes, write_csv

NAMES = ["volts", "mhz"]


@pytest.fixture
def table(tmp_path):
    def written(text, expected=NAMES, decimal=None):
        path = tmp_path / "table.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_file(path, expected, decimal)

    return written


def numbers(table, names=NAMES):
    table.require(names)
    return np.column_stack([table.numbers(name) for name in names]).tolist()


SPELLINGS = [
    "volts\tmhz\r\n0,9\t1200\r\n-1,125\t300\r\n".encode("utf-16"),
    "Prüfstand, 25 °C\r\nvolts;mhz\r\n0,9;1200\r\n-1,125;300\r\n".encode("cp1252"),
    'volts, mhz\n"0.9", "1200"\n-1.125, 300\n',
    "volts,mhz\n0.9,1200\n-1.125,300\n",
    "\ufeffvolts,mhz\r\n0.9,1200\r\n-1.125,300",
    "volts;mhz\n0,9;1200\n-1,125;300\n",
    "volts;mhz\n0.9;1200\n-1.125;300\n",
    "volts\tmhz\n9E-01\t+1200\n−1.125e0\t300.0\n",
    'volts,mhz\n"0,9","1200"\n"-1,125",300\n',
    "\n,\nvolts,mhz\n\n0.9,1200\n , \n-1.125,300\n,\n",
    "Bench 3\n\nvolts,mhz\n0.9,1200\n-1.125,300\n",
    "Bench 3, May;\nvolts;mhz\n0,9;1200\n-1,125;300\n",
    "sep=;\nvolts;mhz\n0,9;1200\n-1,125;300\n",
    " Volts , MHZ,\n 0.9 , 1200,\n-1.125,300,\n",
]


@pytest.mark.parametrize("text", SPELLINGS)
@pytest.mark.parametrize("expected", [NAMES, []])
def test_a_spreadsheets_spellings_give_the_same_numbers(table, text, expected):
    read = table(text, expected)
    assert numbers(read, expected or read.all_names()) == [[0.9, 1200], [-1.125, 300]]


def test_columns_are_matched_by_name(table):
    read = table('note,mhz,volts\n"a,\nb;c",1200,0.9\n')
    assert numbers(read) == [[0.9, 1200]]
    assert read.texts("note") == ["a,\nb;c"]
    assert numbers(table("t,T\n1,2\n", ["T", "t"]), ["T", "t"]) == [[2, 1]]
    with pytest.raises(ArgumentError, match="no column 't'"):
        numbers(table("T,x\n1,2\n", ["T", "t"]), ["T", "t"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('volts,mhz\n1,"1,200"\n', "line 2, column 'mhz': '1,200'.*thousands"),
        ('volts,mhz\n1,"1,200"\n0.9,1\n', "'1,200'.*thousands"),
        ('volts,mhz\n0.9,"1,200"\n', "'1,200'.*thousands"),
        ("volts;mhz\n1;1.200\n", "'1.200'.*thousands"),
        ("volts;mhz\n1;1.200\n0,9;1\n", "'1.200'.*thousands"),
        ("volts;mhz\n0,9;1.200,5\n", "thousands"),
        ("volts;mhz\n0,9;1 200\n", "thousands"),
        ("volts,mhz,note\n1,1,200,\n", "line 2 has 4 cells"),
        ("volts,mhz\n\n0.9\n", "line 3, column 'mhz': the value is missing"),
        ("volts,mhz\n0.9,nan\n", "'nan' is not a number"),
        ("volts,mhz\n0.9,1_0\n", "'1_0' is not a number"),
        ("volts,mhz\n0.9,1e999\n", "too large"),
        ('volts,mhz,note\n0.9,1,"open\n1.0,2,x\n', "line 2: a quote"),
        ("volts,clock\n0.9,1\n", "no column 'mhz'.*'clock'"),
        ("volts,mhz,mhz\n0.9,1,2\n", "2 columns named 'mhz'"),
        ("volts,mhz\n0.9,1\n".encode("utf-16-le"), "UTF-16 without a byte-order mark"),
        ('note,volts,mhz\n"a\nb",1,1\n\n,1,x\n', "line 5, column 'mhz'"),
        ("volts,mhz\n1,2\n3,4\nTotal,6\n", "line 4, column 'volts': 'Total' is not a number"),
        ("\n\n", "empty"),
    ],
)
def test_what_cannot_be_read_for_sure_is_refused_with_its_cause(table, text, cause):
    with pytest.raises(ArgumentError, match=cause):
        numbers(table(text))


def test_the_decimal_setting_settles_a_doubt(table):
    assert numbers(table("volts;mhz\n1,125;3\n", decimal=",")) == [[1.125, 3]]
    assert table("volts\n1,125\n", decimal=",").numbers("volts").tolist() == [1.125]


@pytest.mark.parametrize(
    ("text", "cause"), [("1,2\n3,4\n", "names its columns"), (",a\n0,4\n", "column 1.*no name")]
)
def test_no_row_is_taken_for_a_header_and_no_unnamed_column_for_data(table, text, cause):
    with pytest.raises(ArgumentError, match=cause):
        table(text, []).all_names()


@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1),
    st.sampled_from([(",", "."), (";", ","), ("\t", ",")]),
)
def test_written_numbers_are_read_back_exactly(tmp_path_factory, values, style):
    path = tmp_path_factory.mktemp("written") / "table.csv"
    path.write_bytes(table_bytes(path, ["-x", "y"], [[x, 1] for x in values], Style(*style)))
    assert read_file(path, ["-x"], style[1]).numbers("-x").tolist() == values


def test_text_cannot_run_as_a_formula_and_numbers_stay_numbers():
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\tx", "\r=1"]
    file = io.StringIO(newline="")
    write_csv(file, [formulas, [-1.5, -2, "-3,5", "-1e-9", "a=b"]], Style())
    header, row = csv.reader(io.StringIO(file.getvalue(), newline=""))
    assert header == [f"'{text}" for text in formulas]
    assert list(map(unguarded, header)) == [text.strip() for text in formulas]
    assert row == ["-1.5", "-2", "-3,5", "-1e-9", "a=b"]


def test_added_columns_never_share_a_name():
    assert beside(["Verdict"], ["verdict", "p"]) == ["verdict_", "p"]


def test_npy_files_hold_plain_tables_only(tmp_path):
    path = tmp_path / "rows.npy"
    np.save(path, np.eye(2, dtype="f4"))
    assert read_npy(path).tolist() == [[1, 0], [0, 1]]
    path.write_bytes(path.read_bytes()[:-3])
    with pytest.raises(ArgumentError, match="complete"):
        read_npy(path)
    for array in (np.array([[{}]], dtype=object), np.array([["a"]]), np.zeros(3)):
        np.save(path, array)
        with pytest.raises(ArgumentError, match=r"rows\.npy"):
            read_npy(path)


@pytest.mark.slow
def test_a_line_or_a_row_past_the_limits_is_refused(table, tmp_path):
    with pytest.raises(ArgumentError, match="line 2 is above the limit of 100,000 columns"):
        table("volts,mhz\n" + "1," * 10**6)
    with (endless := tmp_path / "endless.csv").open("wb") as file:
        file.truncate(10**9)  # it takes no room on disk
    with pytest.raises(ArgumentError, match="line 1 is above the limit of 10,000,000 characters"):
        read_file(endless)


def test_a_semicolon_in_a_lone_column_of_text_does_not_split_it(table):
    read = table('text\nfine\n"well, yes"\ngood; not great\nbad\n', [])
    assert read.texts(*read.all_names()) == ["fine", "well, yes", "good; not great", "bad"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_is_the_same_in_each_of_excels_encodings(table, encoding):
    notes = ["Größe 5 µm", "  “café” – 3 €", "ação"]
    assert table("\r\n".join(["größe", *notes]).encode(encoding), []).texts("größe") == notes


def test_lines_are_counted_across_batches(table):
    rows = ['1,"a\nb"' if n % 1000 == 0 else "1,a" for n in range(30_000)]
    with pytest.raises(ArgumentError, match="line 30032, column 'volts'"):
        table("\n".join(["volts,note", *rows, "x,a"])).numbers("volts")
