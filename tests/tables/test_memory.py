import collections

import numpy as np
import pandas
import polars
import pyarrow
import pytest

import alframe
from tests.manifolds.spaces import ranges

SPACE = ranges(a=(0, 1), b=(0, 9), corner={"choices": ["slow", "typical", "fast"]}, t=25)
COLUMNS = {
    "corner": ["fast", "slow"],
    "note": ["x", "y"],
    "b": [7, 8],
    "t": [25, 25],
    "a": [0.0, 0.5],
}
POINTS = [[0, 7, 2], [0.5, 8, 0]]


def records(columns):
    return pandas.DataFrame(columns).to_records(index=False)


TABLES = {
    "dict": dict,
    "pandas": pandas.DataFrame,
    "categories": lambda c: pandas.DataFrame(c).convert_dtypes().astype({"note": "category"}),
    "polars": polars.DataFrame,
    "lazy": polars.LazyFrame,
    "pyarrow": pyarrow.table,
    "batch": pyarrow.record_batch,
    "structured": records,
    "structured rows": lambda c: list(records(c)),
    "itertuples": lambda c: pandas.DataFrame(c).itertuples(),
    "series": lambda c: [row for _, row in pandas.DataFrame(c).iterrows()],
    "dicts": lambda c: pandas.DataFrame(c).to_dict("records"),
}


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_every_table_is_matched_by_name(table):
    assert SPACE.points(table(COLUMNS)).tolist() == POINTS
    points, weights = alframe.density("empirical", rows=table(COLUMNS)).listed_points(SPACE)
    assert (points.tolist(), weights.tolist()) == (POINTS, [0.5, 0.5])
    with pytest.raises(alframe.ArgumentError, match="no column 'a'"):
        SPACE.points(table({name.replace("a", "A"): cells for name, cells in COLUMNS.items()}))
    with pytest.raises(alframe.OutsideError, match="'corner': unknown choice 'hot'"):
        SPACE.points(table(COLUMNS | {"corner": ["fast", "hot"]}))
    with pytest.raises(alframe.OutsideError, match=r"row 1, column 't'.*fixed at 25"):
        SPACE.points(table(COLUMNS | {"t": [25, 30]}))


@pytest.mark.parametrize(
    "row",
    [
        collections.namedtuple("Row", "b corner a")(7, "fast", 0),
        records(COLUMNS)[0],
        pandas.DataFrame(COLUMNS).iloc[0],
        {"a": 0, "b": 7, "corner": 2, "t": "25.0"},
        [0, 7, "fast"],
        np.array([0, 7, 2]),
    ],
)
def test_one_row_is_one_point_also_among_others(row):
    assert SPACE.points(row).tolist() == POINTS[:1]
    assert SPACE.points([row, [0.5, 8, "slow"], (0.5, 8, 0)]).tolist() == [*POINTS, POINTS[1]]


def test_columns_go_by_position_where_the_manifold_has_no_names():
    plane = alframe.manifold("euclidean", dim=2)
    for table in (records, polars.DataFrame, pyarrow.table, pandas.DataFrame):
        assert plane.points(table({"b": [1], "a": [2.5]})).tolist() == [[1, 2.5]]
        assert plane.points(table({"x2": [1], "x1": [2.5]})).tolist() == [[1, 2.5]]
        assert plane.points(table({"x1": [1], "x0": [2.5]})).tolist() == [[2.5, 1]]


def test_choices_that_look_like_numbers_are_never_guessed():
    nodes = ranges(node={"choices": ["7", "14", "1"]})
    assert nodes.points(pandas.DataFrame({"node": [14, 7]})).tolist() == [[1], [0]]
    assert nodes.points(["1", 1]).tolist() == [[2], [1]]
    with pytest.raises(alframe.ArgumentError, match="more than one choice"):
        nodes.points(pandas.DataFrame({"node": [1]}))
    with pytest.raises(alframe.OutsideError, match="unknown choice"):
        nodes.points(pandas.DataFrame({"node": [0]}))
    switch = ranges(on={"choices": ["true", "false"]})
    assert switch.points(pandas.DataFrame({"on": [True, False]})).tolist() == [[0], [1]]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([0, 7, 3], "unknown choice '3'"),
        ([0, 7, 0.5], "unknown choice"),
        ([0, "fast", "fast"], "not a number"),
        (pandas.DataFrame(COLUMNS | {"corner": ["fast", None]}), "row 1, column 'corner'"),
        (polars.DataFrame(COLUMNS | {"b": [7, None]}), "row 1, column 'b'"),
        ([{"a": 0, "b": 7, "corner": 0}, {"a": 0, "corner": 0}], "row 1, column 'b'"),
        ([{"a": 0, "b": 7, "corner": 0}, [0, 7, 0, 1]], "row 1 has no names"),
        (COLUMNS | {"b": [7]}, "one length"),
        (pandas.DataFrame([[0, 1, 7, 0]], columns=["a", "a", "b", "corner"]), "columns named 'a'"),
    ],
)
def test_bad_points_are_named(data, message):
    with pytest.raises(alframe.ArgumentError, match=message):
        SPACE.points(data)
