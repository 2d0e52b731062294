import json
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import alframe
from alframe_manifolds.pool import Pool

WEIGHTS = np.array([1.0, -2.0, 0.5, 1.5])


def table(count=400, seed=0):
    return np.random.default_rng(seed).standard_normal((count, 4))


def plane(x):
    return x[..., :4] @ WEIGHTS > 0.7


def asked(pool, labels, count, **settings):
    learner = alframe.Learner(pool, max_labels=count, seed=0, **settings)
    order = []
    while not learner.done:
        query = learner.ask()
        assert np.array_equal(query.point, pool.rows[query.index])
        order.append(query.index)
        learner.tell(query, labels[query.index])
    return order, learner.result()


@pytest.mark.parametrize("bias", [True, False])
def test_units_do_not_matter(bias):
    X = table()
    other = X * [1e-9, 3.0, 1e12, 0.01] + bias * np.array([0, 1e4, -3e12, 7])
    order, result = asked(Pool(X, bias), plane(X), 30)
    other_order, other_result = asked(Pool(other, bias), plane(X), 30)
    assert order == other_order
    classifier = other_result.classifier
    assert np.array_equal(result.classifier.predict(X), classifier.predict(other))
    assert np.array_equal(
        other @ classifier.coef_ + classifier.intercept_ >= 0, classifier.predict(other)
    )


def test_a_constant_column_changes_nothing():
    X = table()
    padded = np.column_stack([X, np.full(len(X), 0.1), np.zeros(len(X))])
    order, result = asked(Pool(padded), plane(X), 30)
    assert order == asked(Pool(X), plane(X), 30)[0]
    assert not result.classifier.coef_[4:].any()


@given(
    arrays(
        st.sampled_from([np.float32, np.float64]),
        st.tuples(st.integers(1, 12), st.integers(2, 4)),
        elements=st.sampled_from([0.0, -0.0, 1.0, -2.5]),
    ),
    st.booleans(),
)
def test_each_distinct_row_is_asked_once_and_the_run_ends(X, bias):
    rows = [tuple(row) for row in X.tolist()]
    order, result = asked(Pool(X, bias), np.arange(len(X)) % 2, 100)
    assert sorted(order) == sorted({rows.index(row) for row in rows if bias or any(row)})
    assert result.status == "precision"


def test_index_needs_an_exact_row():
    X = table().astype(np.float32)
    pool = Pool(X)
    assert pool.rows.dtype == np.float32
    assert [pool.index(row.astype(float)) for row in X] == list(range(len(X)))
    assert pool.index(X[5].astype(float) + 1e-12) is None
    assert pool.index(np.full(4, 1e300)) is None
    assert pool.index(np.zeros(3)) is None


def test_the_pool_keeps_its_own_copy_and_pickles():
    X = table()
    pool, row = Pool(np.asfortranarray(X)), X[7].copy()
    kept = Pool(X)
    X[:] = 0
    assert pickle.loads(pickle.dumps(pool)).index(row) == kept.index(row) == 7
    assert not pool.rows.flags.writeable


def frame():
    data = pd.DataFrame(table(60), columns=list("abcd"), index=[f"r{i % 50}" for i in range(60)])
    return data.assign(text=[f"note {i}" for i in range(60)], day=pd.Timestamp("2020-01-02"))


def test_a_data_frame_shows_its_text_and_is_matched_by_name():
    data = frame()
    pool = Pool(data, show=["text", "day", "a"])
    assert pool.names == tuple("abcd")
    query = alframe.Learner(pool, max_labels=1).ask()
    assert json.loads(json.dumps(query.values)) == {
        "text": f"note {query.index}",
        "day": "2020-01-02 00:00:00",
        "a": data["a"].iloc[query.index],
    }
    classifier = asked(pool, plane(pool.rows), 25)[1].classifier
    assert np.array_equal(
        classifier.predict(data[data.columns[::-1]]), classifier.predict(pool.rows)
    )


def test_columns_picks_from_a_data_frame_and_names_an_array():
    assert np.array_equal(Pool(frame(), columns=["c", "a"]).rows, table(60)[:, [2, 0]])
    assert Pool([[1, 2]], columns=["p", "q"]).values(np.array([1.0, 2.0])) == {"p": 1, "q": 2}
    pool = Pool([[1, 2], [3, 4]], show={"text": ["one", "two"]})
    assert pool.values(np.array([3.0, 4.0])) == {"text": "two"}


GAPS = pd.DataFrame({"a": [1.0, 2.0], "b": [1.0, None]}, index=["x", "y"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rows": [[1, 2], [3, np.inf]]}, "row 1, column 1 is infinite"),
        ({"rows": GAPS.fillna(-np.inf)}, r"row 1 \(index y\), column 'b' is infinite"),
        ({"rows": GAPS, "scale": 2}, "for plain numbers, and this pool has"),
        ({"rows": GAPS, "text": ["c"]}, "unknown feature column 'c'"),
        ({"rows": GAPS, "text": ["a"], "categories": ["a"]}, "'a' is in both"),
        ({"rows": {"a": [1, 2], "b": [1]}}, "columns of one length"),
        ({"rows": {"a": [[1, 2], [3, 4]]}}, r"row 0, column 'a' holds \[1, 2\]"),
        ({"rows": [["a", 2], [3]]}, "same length"),
        ({"rows": frame(), "columns": ["txet"]}, "Did you mean 'text'"),
        ({"rows": frame(), "show": "text"}, "show must be a list"),
        ({"rows": frame()[["a", "a"]]}, "'a' occurs twice"),
        ({"rows": [[1j, 2]]}, "not a number"),
        ({"rows": [[1, 2], [3]]}, "same length"),
        ({"rows": []}, "must be a table"),
        ({"rows": "rows.csv"}, "rows.csv does not exist"),
        ({"rows": np.zeros((1, 5000))}, "above the limit"),
        ({"rows": [[1, 2]], "columns": ["a"]}, "1 names"),
        ({"rows": [[1, 2]], "show": ["a"]}, "show must map"),
        ({"rows": [[1, 2]], "show": {"a": [1, 2]}}, "one value for each"),
        ({"rows": [[1, 2]], "bias": "no"}, "True or False"),
        ({"rows": [[1], [2]], "bias": False}, "two columns"),
        ({"rows": [[1, 2]], "scale": [1, -1]}, "scale of column 1"),
        ({"rows": [[1, 2]], "scale": 0}, "too many columns"),
        ({"rows": [[1e300], [-1e300]]}, "scale of column 0"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(alframe.ArgumentError, match=message):
        Pool(**options)


def with_related_columns(X):
    groups = np.eye(3)[np.arange(len(X)) % 3]
    return np.column_stack([X, groups, X[:, 0] + 0.3 * X[:, 1], np.full(len(X), 5.0)])


@pytest.mark.parametrize("bias", [True, False])
def test_a_saved_classifier_is_small_and_the_same(bias, tmp_path):
    X = with_related_columns(table(3000))
    classifier = asked(Pool(X, bias, list("abcdefghi")), plane(X), 20)[1].classifier
    classifier.save(tmp_path / "c.json")
    loaded, new = alframe.Classifier.load(tmp_path / "c.json"), with_related_columns(table(seed=1))
    assert (tmp_path / "c.json").stat().st_size < 3000
    assert np.array_equal(loaded.decision_function(new), classifier.decision_function(new))
    assert loaded.rule == classifier.rule


def test_a_journal_knows_its_rows(tmp_path):
    X, journal = table(3000), tmp_path / "run.db"
    unbroken = alframe.learn(Pool(X), plane, max_labels=16, seed=0)
    alframe.learn(Pool(X), plane, max_labels=8, seed=0, journal=journal)
    for same in (X.tolist(), np.asfortranarray(X), pd.DataFrame(X, index=np.arange(3000) + 9)):
        pool = Pool(same, show={"id": range(3000)})
        resumed = alframe.learn(pool, plane, max_labels=16, journal=journal)
        assert np.array_equal(resumed.history.points, unbroken.history.points)
        assert not resumed.notes
    with pytest.raises(alframe.JournalError, match="none of the 16 rows"):
        alframe.Learner(Pool(X + 1e-9), max_labels=16, journal=journal)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_polytope_proves_the_rows_that_were_never_asked(seed):
    X = with_related_columns(table(1500, seed) + 100)
    weights = np.random.default_rng(seed).standard_normal(9)
    threshold = np.quantile(X @ weights, 0.7)

    def truth(x):
        return x @ weights > threshold

    result = alframe.learn(Pool(X), truth, version_space="polytope", error=0, seed=seed)
    assert (result.status, result.error_bound) == ("certified", 0)
    assert result.n_labels < 150
    assert np.array_equal(result.classifier.predict(X), truth(X))
    new = with_related_columns(table(2000, 9) + 100)
    certain = result.certain(new)
    assert certain.mean() > 0.9
    assert np.array_equal(result.classifier.predict(new)[certain], truth(new)[certain])
    for column in (6, 7, 8):  # the rows say nothing about a point that breaks their relations
        assert not result.certain(new[:50] + 1e-6 * np.eye(9)[column]).any()


def test_a_column_that_is_only_nearly_determined_still_counts():
    X = table(300)
    X[:, 3] = X[:, 0]
    X[::2, 3] += 1e-11
    assert Pool(X).normal_size == 5


def test_the_bound_covers_the_wrong_rows_of_an_unfinished_run():
    X = table(1000)
    result = asked(Pool(X), plane(X), 18, version_space="polytope", audit=0)[1]
    wrong = result.classifier.predict(X) != plane(X)
    assert 0 < wrong.mean() <= result.error_bound < 1
    assert not result.certain(X)[wrong].any()


def test_a_column_that_is_constant_but_for_rounding_does_not_stop_proofs():
    shares = np.random.default_rng(0).dirichlet(np.ones(7), 200)
    rows = np.column_stack([shares[:, :2], shares.sum(axis=1)])
    assert np.ptp(rows[:, 2]) > 0
    pool = alframe.manifold("pool", rows=rows)
    result = alframe.learn(pool, lambda x: x[0] > x[1], version_space="polytope", error=0, seed=0)
    assert result.certain(rows).all() and result.n_labels < 60
    assert np.array_equal(result.classifier.predict(rows), rows[:, 0] > rows[:, 1])


@pytest.mark.filterwarnings("error")
def test_a_zero_row_can_be_an_example():
    rows = np.vstack([np.zeros(3), np.random.default_rng(0).standard_normal((50, 3))])
    pool = alframe.manifold("pool", rows=rows, bias=False)
    settings = {"version_space": "polytope", "error": 0, "examples": [(rows[0], True)], "seed": 0}
    assert alframe.learn(pool, lambda x: x[0] >= 0, **settings).status == "certified"
