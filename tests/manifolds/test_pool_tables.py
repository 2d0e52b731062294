"""Pools of mixed columns and of sparse rows, and journals of pools that change."""

import datetime
import io
import pickle
import sqlite3
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import alframe
from alframe_manifolds.pool import Pool

pytestmark = pytest.mark.filterwarnings("ignore:the study has changed", "ignore:.*set aside")


def columns(count=120, seed=0):
    rng = np.random.default_rng(seed)
    sizes = rng.normal(50, 10, count).round(3).tolist()
    return {
        "size": [None if i % 11 == 3 else size for i, size in enumerate(sizes)],
        "colour": [[None, "red", "green", "blue"][i] for i in rng.integers(4, size=count)],
        "new": (rng.random(count) < 0.5).tolist(),
        "doors": rng.integers(2, 6, count).tolist(),
        "note": [f"seen by clerk{i % 7} on day{i}" for i in range(count)],
    }


TABLE = pd.DataFrame(columns())


def is_red(pool, table=TABLE):
    return lambda point: table["colour"].iloc[pool.index(point)] == "red"


def in_library(name, data):
    if name == "records":
        return [dict(zip(data, row, strict=True)) for row in zip(*data.values(), strict=True)]
    if name == "pandas":
        return pd.DataFrame(data, index=np.arange(len(data["size"])) + 7)
    if name == "nullable":
        return pd.DataFrame(data).convert_dtypes().astype({"colour": "category"})
    if name == "csv":
        return pd.read_csv(io.StringIO(pd.DataFrame(data).to_csv(index=False)), dtype=str)
    if name == "mapping":
        return data
    library = pytest.importorskip(name)
    return library.DataFrame(data) if name == "polars" else library.table(data)


LIBRARIES = ["pandas", "nullable", "csv", "polars", "pyarrow", "records", "mapping"]


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_row_is_the_same_in_any_library_and_order(library):
    backwards = {name: values[::-1] for name, values in reversed(columns().items())}
    pool, other = Pool(TABLE), Pool(in_library(library, backwards))
    assert (other.text, other.categories) == (("note",), ("colour",))
    assert np.array_equal(other.rows[::-1], pool.rows)
    assert np.array_equal(pool.points(in_library(library, backwards)), other.rows)
    assert np.allclose(other.model_coordinates(pool.rows), pool.model_coordinates(pool.rows))
    given = other.user_rows(other.rows[[5, 3]])
    assert library == "mapping" or type(given) is type(in_library(library, backwards))
    assert np.array_equal(pool.points(given), other.rows[[5, 3]])


def test_keys_are_those_that_journals_hold():
    assert Pool({"a": [1.5], "b": ["x"], "c": [None]}).rows.tolist() == [
        [4698264894103809, 8542115469164879]
    ]
    assert Pool(sparse.csr_array([[0, 2, 0, 0.5]])).rows.tolist() == [
        [7275950778597473, 6218727850971213]
    ]


def test_one_row_is_read_in_any_form():
    pool = Pool(TABLE)
    row = TABLE.iloc[3]
    forms = [
        row,
        row.to_dict(),
        TABLE[3:4],
        list(TABLE.itertuples())[3],
        row.tolist(),
        pool.rows[3],
    ]
    for form in forms:
        assert np.array_equal(pool.points(form), pool.rows[3:4])
    assert pool.values(pool.rows[3]) == {name: values[3] for name, values in columns().items()}
    assert np.array_equal(pool.points(TABLE.iloc[:, ::-1].itertuples()), pool.rows)
    with pytest.raises(alframe.ArgumentError, match="no column 'doors'"):
        pool.points(TABLE.drop(columns="doors"))


def test_new_rows_are_predicted_with_unseen_categories_and_new_gaps():
    pool = Pool(TABLE.drop(columns="note"))
    classifier = alframe.learn(pool, is_red(pool), max_labels=40, seed=0).classifier
    new = pd.DataFrame(columns(200, seed=1)).iloc[:, ::-1]
    new.loc[::9, "doors"] = None
    assert np.mean(classifier.predict(new) == (new["colour"] == "red")) > 0.95
    odd = classifier.decision_function(new[:1].assign(colour="mauve"))
    assert np.isfinite(odd) and odd == classifier.decision_function(new[:1].assign(colour="teal"))
    assert classifier.predict(new[:0]).shape == (0,)
    assert np.array_equal(
        pickle.loads(pickle.dumps(classifier)).predict(new), classifier.predict(new)
    )
    with pytest.raises(alframe.ArgumentError, match="row 0, column 'size' holds 'big'"):
        classifier.predict(new.assign(size="big"))


@pytest.mark.parametrize("cells", [[1.5, 2, "n/a", 4], ["1", "2", "?", "?", "?", "3"]])
def test_a_stray_word_among_numbers_is_pointed_out(cells):
    with pytest.raises(
        alframe.ArgumentError, match=r"row 2, column 'a' holds .* categories=\['a'\]"
    ):
        Pool({"a": cells})
    assert Pool({"a": cells}, categories=["a"]).categories == ("a",)


def test_codes_keep_their_spelling_and_survive_a_gap():
    pool = Pool({"code": ["007", "7", "8"]}, categories=["code"])
    assert [pool.index(point) for point in pool.points({"code": [8.0, None, 7, "007"]})] == [
        2,
        None,
        1,
        0,
    ]


def test_times_are_numbers():
    days = pd.DataFrame({"day": pd.to_datetime(["2020-01-01", None, "2020-01-03", "2020-01-09"])})
    pool = Pool(days)
    assert pool.index(pool.points({"day": datetime.date(2020, 1, 3)})[0]) == 2
    assert np.all(np.diff(pool.model_coordinates(pool.rows[[0, 2, 3]])[:, 0]) > 0)
    pd.testing.assert_frame_equal(pool.user_rows(pool.rows), days)


def test_which_columns_are_features():
    assert "note" not in Pool(TABLE, show=["note"]).columns
    assert "note" in Pool(TABLE, show=["note"], text=["note"]).columns
    assert Pool(TABLE[["note"]].assign(label="a"), show=["note"]).columns == ("note",)
    assert Pool(TABLE[["doors"]].assign(label=TABLE["colour"])).names == ("doors",)


def test_a_model_gets_a_table_of_numbers_as_it_was_given():
    table = TABLE[["new", "doors"]].assign(x=np.arange(120.0), kind=pd.Categorical([1, 2] * 60))
    pool = Pool(table)
    assert pool.why_no_planes is None
    given = pool.user_rows(pool.rows)
    pd.testing.assert_frame_equal(given, table)
    assert pool.user_rows(np.array([[1, 2.5, 0, 1]]))["doors"].tolist() == [2.5]


def test_a_few_rows_keep_the_types_of_the_whole_table():
    table = TABLE.assign(kind=TABLE["colour"].astype("category"))
    pool, gap = Pool(table), int(table["colour"].isna().argmax())
    pd.testing.assert_series_equal(pool.user_rows(pool.rows[[gap]]).dtypes, table.dtypes)


def test_text_without_spaces_is_read_by_its_characters():
    pool = Pool({"a": ["我喜欢猫", "他也喜欢猫", "今天下雨"]})
    rows = pool.model_coordinates(pool.rows)
    assert rows[0] @ rows[1] > 0.3 and rows[0] @ rows[2] == 0


def test_planes_are_refused_and_saving_says_what_to_do(tmp_path):
    pool = Pool(TABLE)
    for name in ("posterior", "polytope"):
        with pytest.raises(alframe.ArgumentError, match=r"categories, text, times or gaps.*model"):
            alframe.Learner(pool, version_space=name, max_labels=5)
    classifier = alframe.learn(pool, is_red(pool), max_labels=10, seed=0).classifier
    with pytest.raises(alframe.ArgumentError, match="joblib"):
        classifier.save(tmp_path / "c.json")


def test_sparse_rows_stay_sparse_in_any_format():
    matrix = sparse.random(200, 10**6, 2e-5, "csr", random_state=np.random.default_rng(0))
    pool = Pool(matrix)
    padded = matrix.tocoo()
    padded = sparse.coo_array(
        (np.append(padded.data, 0), (np.append(padded.row, 0), np.append(padded.col, 1))),
        padded.shape,
    )
    assert np.array_equal(Pool(padded).rows, pool.rows)
    assert (pool.user_rows(pool.rows[[4, 2]]) != matrix[[4, 2]]).nnz == 0
    assert sparse.issparse(pool.model_coordinates(pool.rows))
    result = alframe.learn(pool, lambda point: pool.index(point) % 2, max_labels=12, seed=0)
    asked = [pool.index(point) for point in result.history.points]
    assert result.classifier.predict(matrix[asked]).tolist() == [row % 2 for row in asked]
    with pytest.raises(alframe.ArgumentError, match="1,000,000 numbers, not 5"):
        result.classifier.predict(matrix[:, :5])
    with pytest.raises(alframe.ArgumentError, match="row 1, column 2 is NaN"):
        Pool(sparse.csr_array([[1, 0, 0], [0, 0, np.nan]]))


NUMBERS = pd.DataFrame(np.random.default_rng(0).normal(size=(4000, 3)), columns=list("abc"))
WITH_GAP = pd.concat([NUMBERS[:60], NUMBERS[60:61][["a", "c"]]])


def answered(table, journal, count=8):
    """The row of each answer that counts, by content, and the notes."""
    pool = Pool(table)
    with alframe.Learner(pool, max_labels=count, seed=0, journal=journal) as learner:
        while not learner.done:
            learner.tell(query := learner.ask(), query.index % 2)
        result = learner.result()
    rows = [pool.index(point) for point in result.history.points]
    return table.index[rows].tolist(), result.history.labels.tolist(), " ".join(result.notes)


@pytest.mark.parametrize(
    ("before", "after", "note"),
    [
        (TABLE[:100], TABLE[::-1], "gained 20 rows"),
        (TABLE, TABLE.iloc[::-1, ::-1], "another order"),
        (NUMBERS[:60], NUMBERS.iloc[60::-1, ::-1], "gained 1 row"),
        (NUMBERS[:3500], NUMBERS[::-1], "now has 4,000 rows"),
        (NUMBERS[:60], WITH_GAP, "gained 1 row"),
        (WITH_GAP, NUMBERS[:60], "lost 1 row"),
    ],
)
def test_a_changed_pool_keeps_its_answers(before, after, note, tmp_path):
    rows, labels, _ = answered(before, tmp_path / "j")
    kept = [(row, label) for row, label in zip(rows, labels, strict=True) if row in after.index]
    *now, notes = answered(after, tmp_path / "j", 12)
    assert list(zip(*now, strict=True))[: len(kept)] == kept
    assert note in notes


@pytest.mark.parametrize("table", [TABLE, NUMBERS[:60]], ids=["mixed", "numbers"])
def test_an_answer_leaves_with_its_row_and_returns_with_it(table, tmp_path):
    rows, labels, _ = answered(table, tmp_path / "j")
    fewer, _, notes = answered(table.drop(index=rows[2]), tmp_path / "j", 7)
    assert fewer == rows[:2] + rows[3:] and "lost 1 row" in notes
    assert answered(table, tmp_path / "j")[:2] == (rows, labels)
    with pytest.raises(alframe.JournalError, match=r"lost the column '\w+' and gained .* 'other'"):
        answered(table.rename(columns={table.columns[0]: "other"}), tmp_path / "j")


def test_a_journal_holds_none_of_the_text(tmp_path):
    answered(TABLE, tmp_path / "j")
    connection = sqlite3.connect(tmp_path / "j")
    stored = "".join(connection.iterdump())
    connection.close()
    assert "colour" in stored and "clerk" not in stored and "green" not in stored


@pytest.mark.parametrize(
    ("rows", "second"),
    [
        (["a b", "c d", None], "c d"),
        (np.array([[1, np.nan], [2, 3], [4, 5]]), [2, 3]),
        (np.array([[1, 7], [2, 3], [4, 5]]), [2, 3]),
        (sparse.eye(3, format="csr"), [[0, 1, 0]]),
        (
            pd.DataFrame({"n": [None, 2, 3], "day": pd.date_range("2020-01-01", periods=3)}),
            {"n": 2, "day": datetime.datetime(2020, 1, 2)},
        ),
    ],
)
def test_a_point_gives_its_row_and_the_row_its_position(rows, second):
    pool = Pool(rows)
    found = [pool.row_of(point) for point in pool.rows]
    np.testing.assert_equal(found[1].toarray() if sparse.issparse(rows) else found[1], second)
    assert [pool.index(row) for row in found] == [0, 1, 2]
    assert pool.index(np.full(9, 0.5)) is None


@pytest.mark.parametrize("options", [{}, {"estimator": "SVC"}])
def test_missing_scikit_learn_is_named_before_any_question(options, monkeypatch):
    for name in [name for name in sys.modules if name.startswith("sklearn.")] + ["sklearn"]:
        monkeypatch.setitem(sys.modules, name, None)
    with pytest.raises(alframe.ArgumentError, match=r"pip install 'alframe\[sklearn\]'"):
        model = alframe.version_space("model", **options)
        alframe.Learner(Pool(TABLE), version_space=model, max_labels=5).ask()


@pytest.mark.parametrize("name", ["label", "Label"])
def test_a_numeric_label_is_no_feature(name):
    rows = {"a": [1.0, 2.0, 4.0], "b": [3.0, 1.0, 2.0], name: [0, 1, 1]}
    assert alframe.manifold("pool", rows=rows).names == ("a", "b")
    assert alframe.manifold("pool", rows=rows, columns=["a", name]).names == ("a", name)


def test_a_series_in_another_order_is_not_taken_for_positions():
    table = pd.DataFrame({"x": [0.1, 0.2, 0.8, 0.9]}).iloc[::-1]
    pool = alframe.manifold("pool", rows=table.to_numpy())
    with pytest.raises(alframe.ArgumentError, match="reset_index"):
        alframe.Learner(pool, examples=table.x > 0.5, max_labels=0)


def test_examples_may_be_a_dict_of_columns():
    pool = alframe.manifold("pool", rows={"x": [0.1, 0.2, 0.8, 0.9]})
    learner = alframe.Learner(pool, examples={"x": [0.9], "label": ["yes"]}, max_labels=0)
    assert [(x.tolist(), y) for x, y in learner.result().history.pairs] == [([0.9], True)]
