"""Workbooks and Parquet, and every kind of table as a pool or as examples."""

import datetime
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas
import polars
import pyarrow
import pytest
import xlsxwriter

import alframe
from alframe.tables import read_file
from alframe.tables.writing import Style, table_bytes

SQUARE = alframe.manifold("ranges", parameters={"a": (0, 1), "b": (0, 1)})
RUNS = {"b": [0.1, 0.9, 0.5], "a": [0.2, 0.8, 0.5], "label": ["no", "yes", None]}


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def workbook(name="book.xlsx", **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(name)
    return name


def saved(name):
    def save(columns):
        frame = pandas.DataFrame(columns)
        if name.endswith("parquet"):
            frame.set_axis(np.arange(len(frame))[::-1] ** 2).to_parquet(name)
        else:
            (frame.to_csv if name.endswith("csv") else frame.to_excel)(name, index=False)
        return name

    return save


FILES = {name: saved(f"t.{name}") for name in ("csv", "xlsx", "parquet")}
TABLES = FILES | {
    "batch": pyarrow.record_batch,
    "lazy": polars.LazyFrame,
    "nullable": lambda columns: pandas.DataFrame(columns).convert_dtypes(),
}


def examples(table, space=SQUARE, **settings):
    return (
        alframe.Learner(space, examples=table, max_labels=1, **settings).result().history.examples
    )


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_every_table_gives_the_same_examples_points_and_pool(table):
    assert [(*x, y) for x, y in examples(table(RUNS))] == [(0.2, 0.1, False), (0.8, 0.9, True)]
    assert SQUARE.points(table(RUNS)).tolist() == [[0.2, 0.1], [0.8, 0.9], [0.5, 0.5]]
    pets = {"kilos": [4.5, None, 30], "home": ["flat", "farm", None], "tame": [True, False, True]}
    pool = alframe.manifold("pool", rows=pets)
    assert np.array_equal(alframe.manifold("pool", rows=table(pets)).rows, pool.rows)
    assert np.array_equal(pool.points(table(pets)), pool.rows)
    found = examples(table(pets | {"label": RUNS["label"]}), pool)
    assert [(pool.index(x), y) for x, y in found] == [(0, False), (1, True)]


def test_pandas_na_counts_as_nan():
    spec = {"t": {"max": 1}}
    frame = pandas.DataFrame({"a": [0.1, 0.9], "b": 0.5, "t": [0.5, pandas.NA]})
    for table in (frame, frame.convert_dtypes()):
        np.testing.assert_equal([a["t"] for _, a in examples(table, spec=spec)], [0.5, np.nan])
    learner = alframe.Learner(SQUARE, spec=spec, max_labels=2)
    learner.tell(learner.ask(), {"t": pandas.NA})
    assert learner.result().history.labels.tolist() == [False]


def test_the_table_is_found_below_a_title_among_other_sheets():
    rows = [[None, n / 40, f"00{n}", 1 - n / 40] for n in range(40)]
    title = [[], [None, "Bench 3"], [], [None, "A", "code", "B"]]
    name = workbook(Notes=[["Made by", "the lab"], ["a", "is a share"]], Runs=[*title, [], *rows])
    for table in (read_file(name, ["a", "b"]), read_file(f"{name}#Runs")):
        assert table.numbers("a").tolist() == [n / 40 for n in range(40)]
        assert (table.words("code")[7], table.where(0)) == ("007", "book.xlsx#Runs, line 6")


def test_without_columns_to_go_by_the_sheet_is_named():
    name = workbook(About=[["Read me"], ["Made by the lab"]], Runs=[["a", "b"], [1, 2]])
    with pytest.raises(alframe.ArgumentError, match="About, Runs"):
        read_file(name)


def test_sheets_that_could_both_be_meant_must_be_told_apart():
    name = workbook(Old=[["a"], [1]], New=[["a"], [2]])
    with pytest.raises(alframe.ArgumentError, match=r"Old, New.*book.xlsx#"):
        read_file(name, ["a"])
    assert read_file(f"{name}#old").numbers("a").tolist() == [1]
    with pytest.raises(alframe.ArgumentError, match="no sheet 'Newer'"):
        read_file(f"{name}#Newer")


def test_a_formula_counts_by_its_value_and_never_as_a_gap():
    with xlsxwriter.Workbook("done.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["a", "b"])
        sheet.write_formula(1, 0, "=1/4", None, 0.25)
        sheet.write_formula(1, 1, "=1/0", None, "#DIV/0!")
    assert read_file("done.xlsx").numbers("a").tolist() == [0.25]
    with pytest.raises(alframe.ArgumentError, match="line 2, column 'b'"):
        read_file("done.xlsx").numbers("b")
    with pytest.raises(alframe.ArgumentError, match="A2 that was never calculated"):
        read_file(workbook(Runs=[["a"], ["=1/4"]]))


@pytest.mark.parametrize("table", FILES.values(), ids=FILES)
def test_dates_keep_their_order(table):
    days = [datetime.datetime(2024, 1, 1) + datetime.timedelta(7 * n) for n in range(60)]
    pool = alframe.manifold("pool", rows=table({"day": days}))
    result = alframe.learn(pool, lambda row: pool.index(row) > 40, max_labels=15, seed=0)
    for other in FILES.values():
        new = Path(
            other({"day": [days[5] + datetime.timedelta(1), days[50] + datetime.timedelta(1)]})
        )
        assert result.classifier.predict(new).tolist() == [False, True]


def test_a_date_among_numbers_is_pointed_out():
    name = workbook(Runs=[["a"], [1.25], [datetime.date(2024, 5, 1)], [1.75]])
    with pytest.raises(alframe.ArgumentError, match="line 3, column 'a': '2024-05-01"):
        alframe.manifold("pool", rows=name)


def test_damaged_and_oversized_files_are_refused():
    for name in ("t.xlsx", "t.parquet"):
        Path(name).write_text("a,b\n1,2\n")
        with pytest.raises(alframe.ArgumentError, match="not a complete"):
            read_file(name)
    with xlsxwriter.Workbook("far.xlsx") as book:
        (sheet := book.add_worksheet()).write("A1", "a")
        sheet.write("XFD1048576", 1)
    with pytest.raises(alframe.ArgumentError, match="limit of 50,000,000 cells"):
        read_file("far.xlsx")
    with zipfile.ZipFile(workbook(Runs=[["a"], [1]]), "a") as archive:
        archive.writestr("xl/sharedStrings2.xml", "")
        archive.filelist[-1].file_size = 2**30
    with pytest.raises(alframe.ArgumentError, match="unpacks to more than the limit of 512 MiB"):
        read_file("book.xlsx")


def test_in_a_written_workbook_text_stays_text_and_numbers_are_exact():
    texts = ["=1+1", "007", " x", "http://example.org", "<r>a</r>", "{=A1}"]
    row = [*texts, 0.1 + 0.2, 5e-10, True, datetime.datetime(2024, 5, 31, 12), None]
    (path := Path("out.xlsx")).write_bytes(table_bytes(path, list("abcdefghijk"), [row], Style()))
    cells = openpyxl.load_workbook(path).active[2]
    assert [cell.value for cell in cells] == row
    assert {cell.data_type for cell in cells[: len(texts)]} == {"s"}
    with pytest.raises(alframe.ArgumentError, match="32,767"):
        table_bytes(path, ["a"], [["x" * 40_000]], Style())


def sales(count=50, seed=0):
    rng = np.random.default_rng(seed)
    columns = {"units": rng.integers(1, 99, count), "price": rng.lognormal(3, 1, count)}
    return pandas.DataFrame({"shop": rng.choice(list("abc"), count), **columns})


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
@pytest.mark.parametrize("name", ["Total", "Yhteensä", None])
def test_a_row_of_totals_is_refused_with_its_place(table, name):
    frame = sales()
    frame.loc[50] = [name, frame["units"].sum(), frame["price"].sum()]
    columns = frame.round(1).astype(object).where(frame.notna(), None).to_dict("list")
    with pytest.raises(alframe.ArgumentError, match=r"(line 52|row 50) is a row of totals"):
        alframe.manifold("pool", rows=table(columns))


def test_totals_are_found_at_the_top_and_beside_a_mean():
    rows = sales()[["units", "price"]].to_numpy()
    for table, row in (
        ([rows.sum(0), *rows], 0),
        ([*rows, rows.sum(0), rows.mean(0)], 50),
        ([*rows, [rows[:, 0].sum(), rows[:, 1].mean()]], 50),
    ):
        with pytest.raises(alframe.ArgumentError, match=f"row {row} is a row of totals"):
            alframe.manifold("pool", rows=np.array(table))


def test_ordinary_rows_are_not_taken_for_totals():
    from alframe.tables.totals import refuse_totals

    rng = np.random.default_rng(0)
    tables = [np.eye(9), np.array([[1, 1, 2, 4, 8, 16, 32, 64.0]]).T, np.zeros((9, 2))]
    for _ in range(300):
        shape = rng.integers(3, 40), rng.integers(1, 5)
        tables += [rng.normal(size=shape), rng.poisson(0.7, shape), rng.lognormal(0, 3, shape)]
    for table in tables:
        refuse_totals(table, [], str)


@pytest.mark.parametrize("form", ["%d.%m.%Y", "%m/%d/%Y %H:%M", "%d/%m/%y", "%d %b %Y"])
def test_dates_in_a_local_form_keep_their_order_unless_they_are_ambiguous(form):
    days = pandas.date_range("2023-12-01", periods=30, freq="5D").strftime(form)
    pool = alframe.manifold("pool", rows=FILES["csv"]({"day": days}))
    assert (np.diff(pool.model_coordinates(pool.rows)[:, 0]) > 0).all()
    pool = alframe.manifold("pool", rows={"day": ["01/02/2024", "02/01/2024"]})
    with pytest.warns(UserWarning, match="either way round"):
        pool.model_coordinates(pool.rows)
