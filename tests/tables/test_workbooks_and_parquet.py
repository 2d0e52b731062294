"""What a file declares besides its cells."""

import openpyxl
import pandas as pd
import pytest
import xlsxwriter

import alframe
from alframe.tables import read_file


def with_formulas(path, *results):
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("Notes").write("A1", "Read me")
        sheet = book.add_worksheet("Runs")
        sheet.write_row("B2", ["volts", "double"])
        sheet.write_column("B3", [1, 0, 3])
        for row in range(3):
            sheet.write_formula(row + 2, 2, f"=2*B{row + 3}", None, *results[row : row + 1])
    return read_file(path, ["volts", "double"])


def test_formulas_that_were_never_calculated_are_refused_where_they_are_read(tmp_path):
    table = with_formulas(tmp_path / "a.xlsx")
    assert table.numbers("volts").tolist() == [1, 0, 3]
    with pytest.raises(alframe.ArgumentError, match="C3 that was never calculated"):
        table.numbers("double")
    assert with_formulas(tmp_path / "b.xlsx", 2, 0, 6).numbers("double").tolist() == [2, 0, 6]


def test_a_merged_cell_gives_its_value_to_all_its_rows(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Runs"], ["batch", "volts"], ["a", 1], [None, 2], [None, 3], ["b", 4]):
        book.active.append([None, *row])
    for cells in ("B1:C1", "B3:B5"):
        book.active.merge_cells(cells)
    book.save(tmp_path / "a.xlsx")
    assert read_file(tmp_path / "a.xlsx", ["batch"]).words("batch") == ["a", "a", "a", "b"]


@pytest.mark.parametrize("is_file", [False, True])
def test_declared_categories_stay_apart_and_an_index_is_no_feature(is_file, tmp_path):
    versions = pd.Categorical(["1.10", "1.1", "2"])
    frame = pd.DataFrame({"version": versions, "x": 1.5}, pd.Index([7, 3, 9], name="id"))
    frame.to_parquet(tmp_path / "a.parquet")
    pool = alframe.manifold("pool", rows=tmp_path / "a.parquet" if is_file else frame)
    assert [pool.values(row) for row in pool.rows] == [{"version": v, "x": 1.5} for v in versions]
