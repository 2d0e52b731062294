import numpy as np
import pandas
import pytest

import alframe

ROWS = np.random.default_rng(0).random((300, 2))
RANGES = alframe.manifold("ranges", parameters={"a": (0, 1), "b": (0, 1)})
PLANE = alframe.manifold("euclidean", dim=2)


def truth(x):
    return x @ [1, 2] > 1.4


def empirical(rows):
    return alframe.density("empirical", rows=rows)


@pytest.mark.parametrize("version_space", ["box", "simplex", "polytope"])
def test_the_bound_covers_the_wrong_rows_and_reaches_zero(version_space):
    learner = alframe.Learner(
        PLANE, density=empirical(ROWS), version_space=version_space, error=0, audit=0, seed=0
    )
    while not learner.done:
        query = learner.ask()
        learner.tell(query, truth(query.point))
        result = learner.result()
        assert (result.classifier.predict(ROWS) != truth(ROWS)).mean() <= result.error_bound
    assert result.status == "certified" and result.certain(ROWS).all()


def test_the_bound_is_the_share_of_rows_in_the_band():
    ball = alframe.Ball(np.array([1.0, 0, 0]), 0.1)
    rows = [[0.05, 0], [0.05, 0], [-0.09, 0], [0.11, 0], [-3, 0]]
    assert empirical(rows).bound(alframe.Certificate(PLANE, (ball,))) == 3 / 5


@pytest.mark.parametrize("table", [dict, pandas.DataFrame])
def test_tables_are_matched_by_name(table, tmp_path):
    density = empirical(table({"note": ["text"] * 300, "b": ROWS[:, 1], "a": ROWS[:, 0]}))
    drawn = density.sample(RANGES, 50, np.random.default_rng(0))
    assert (drawn[:, None] == ROWS).all(axis=2).any(axis=1).all()
    result = alframe.learn(
        RANGES, truth, version_space="polytope", density=density, error=0, journal=tmp_path / "run"
    )
    assert result.certain(ROWS).all()


def test_columns_go_by_position_where_the_manifold_has_no_names():
    density = empirical(pandas.DataFrame({"b": [1], "a": [2]}))
    assert density.sample(PLANE, 1, np.random.default_rng(0)).tolist() == [[1, 2]]


def test_later_changes_to_the_table_do_not_reach_it():
    rows = np.ones((1, 2))
    density = empirical(rows)
    rows[:] = 5
    assert density.sample(PLANE, 1, np.random.default_rng(0)).tolist() == [[1, 1]]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (np.ones((4, 3)), "a point has 2 numbers"),
        ([[0, 0], [0, 2], [3, 0]], "2 of its 3 rows lie outside.*first is row 1"),
        ([[0, 0], [0, np.nan]], "row 1, column 'b'"),
        ({"a": [0]}, "no column 'b'"),
        ({"a": [0], "b": [0, 1]}, "one length"),
        ([["x", "y"]], "not a number"),
        ([[0], [0, 1]], "table of numbers"),
        ([], "at least one row"),
        (None, "at least one row"),
    ],
)
def test_bad_rows_are_named(rows, message):
    with pytest.raises(alframe.ArgumentError, match=message):
        alframe.Learner(RANGES, density=empirical(rows), error=0)
