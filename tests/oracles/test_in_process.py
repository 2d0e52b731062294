"""The oracles `simulated`, `function` and `estimator`."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import alframe

SPACE = alframe.manifold("euclidean", dim=2)
X = np.random.default_rng(0).standard_normal((200, 2))
SIDE = X @ [1, 2] > 0.3


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("classes", [(0, 1), (-1, 1), ("benign", "malign"), (7, 3)])
@pytest.mark.parametrize("data", [X, pd.DataFrame(X, columns=["a", "b"])])
def test_estimator_with_any_two_classes(classes, data):
    model = LogisticRegression().fit(data, np.where(SIDE, classes[1], classes[0]))
    for positive in (None, min(classes)):
        oracle = alframe.oracle("estimator", estimator=model, positive=positive)
        result = alframe.learn(SPACE, oracle, error=1e-5, seed=0, audit=2)
        expected = model.predict(data) == (max(classes) if positive is None else positive)
        assert np.array_equal(result.classifier.predict(data), expected)


def test_estimator_matches_named_columns():
    model = LogisticRegression().fit(pd.DataFrame(X, columns=["a", "b"]), SIDE)
    space = alframe.manifold("ranges", parameters={"b": (-3, 3), "a": (-3, 3)})
    oracle = alframe.oracle("estimator", estimator=model)
    result = alframe.learn(space, oracle, version_space="polytope", error=1e-3, seed=0)
    assert result.classifier.coef_[0] / result.classifier.coef_[1] == pytest.approx(
        model.coef_[0, 1] / model.coef_[0, 0], rel=0.02
    )


def test_estimator_refusals():
    three = LogisticRegression().fit(X, np.arange(200) % 3)
    for options, cause in [
        ({"estimator": len}, "no predict"),
        ({"estimator": three, "positive": 5}, "not one of"),
    ]:
        with pytest.raises(alframe.ArgumentError, match=cause):
            alframe.oracle("estimator", **options)
    with pytest.raises(alframe.OracleError, match="which is positive"):
        alframe.learn(SPACE, alframe.oracle("estimator", estimator=three), error=0.1)


@pytest.mark.parametrize(
    ("names", "cause"),
    [("bA", r"\['a'\].*\['A'\]"), ("abc", r"has \['c'\]"), ("b", r"takes \['a'\]")],
)
def test_estimator_refuses_other_names(names, cause):
    model = LogisticRegression().fit(pd.DataFrame(X, columns=["a", "b"]), SIDE)
    ranges = alframe.manifold("ranges", parameters=dict.fromkeys(names, (-3, 3)))
    pool = alframe.manifold("pool", rows=pd.DataFrame(dict.fromkeys(names, X[:, 0])))
    for space in (ranges, pool):
        with pytest.raises(alframe.OracleError, match=cause):
            alframe.learn(space, alframe.oracle("estimator", estimator=model), error=0.1)


@pytest.mark.parametrize("names", [(2, 9), ("ant", "bee", "cow")])
def test_estimator_gives_its_own_classes(names):
    model = LogisticRegression().fit(X, np.take(names, np.digitize(X[:, 0], [0, 1]), mode="clip"))
    oracle = alframe.oracle("estimator", estimator=model)
    answers = [oracle.answer(alframe.Query(0, x, SPACE, classes=names)) for x in X[:30]]
    assert answers == model.predict(X[:30]).tolist()
    assert set(answers) == set(names)


@pytest.mark.filterwarnings("error")
def test_estimator_gets_choices_fixed_values_and_rich_rows_as_it_was_fitted():
    table = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "corner": np.where(SIDE, "fast", "slow")})
    encoder = make_column_transformer((OneHotEncoder(), ["corner"]), remainder="passthrough")
    model = make_pipeline(encoder, LogisticRegression()).fit(table, SIDE ^ (X[:, 0] > 1))
    oracle = alframe.oracle("estimator", estimator=model)
    parameters = {"corner": {"choices": ["slow", "fast"]}, "b": 0.5, "unused": "x", "a": (-3, 3)}
    ranges = alframe.manifold("ranges", parameters=parameters)
    points = ranges.sample(12, np.random.default_rng(0))
    rows = pd.DataFrame([ranges.values(point) for point in points])[table.columns]
    assert [oracle.answer(alframe.Query(0, p, ranges)) for p in points] == list(model.predict(rows))
    pool = alframe.manifold("pool", rows=table[["corner", "b", "a"]])
    answers = [oracle.answer(alframe.Query(0, p, pool)) for p in pool.points(table[:12])]
    assert answers == list(model.predict(table[:12]))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", [list, lambda texts: pd.DataFrame({"text": texts})])
def test_estimator_of_text(form):
    texts = ["win money now", "see you at lunch", "free money", "lunch is late"]
    model = make_pipeline(TfidfVectorizer(), LogisticRegression()).fit(texts, [1, 0, 1, 0])
    pool = alframe.manifold("pool", rows=form(texts))
    assert answers_in(pool, model) == [True, False, True, False]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "options",
    [
        {"rows": [{"b": b, "a": a} for a, b in X[:20]]},
        {"rows": {"b": X[:20, 1], "a": X[:20, 0]}},
        {"rows": X[:20, ::-1], "columns": ["b", "a"]},
        {"rows": csr_array(X[:20, ::-1]), "columns": ["b", "a"]},
    ],
)
def test_estimator_matches_the_columns_of_any_pool(options):
    model = LogisticRegression().fit(table := pd.DataFrame(X, columns=["a", "b"]), SIDE)
    assert answers_in(alframe.manifold("pool", **options), model) == list(model.predict(table[:20]))


def answers_in(pool, model):
    oracle = alframe.oracle("estimator", estimator=model)
    return [oracle.answer(alframe.Query(0, point, pool)) for point in pool.listed_points()[0]]


def test_function_passes_on_numbers_and_classes():
    numbers = alframe.oracle("function", function=lambda x0, x1: {"sum": x0 + x1}, named=True)
    spec = (alframe.Limit("sum", "max", 1.0),)
    assert numbers.answer(alframe.Query(0, np.ones(2), SPACE, spec=spec)) == {"sum": 2}
    names = alframe.oracle("function", function=lambda _: "bee")
    assert names.answer(alframe.Query(0, np.ones(2), SPACE, classes=("ant", "bee"))) == "bee"


def test_function_by_name():
    space = alframe.manifold("ranges", parameters={"volts": (0.7, 1.2)})
    oracle = alframe.oracle("function", function=lambda volts: volts > 0.9, named=True)
    learned = alframe.learn(space, oracle, version_space="polytope", error=1e-6, seed=0).classifier
    assert -learned.intercept_ / learned.coef_[0] == pytest.approx(0.9)


def test_simulated_flips_at_its_rate_and_is_reusable():
    oracle = alframe.oracle("simulated", manifold=SPACE, normals=[1, 0, 0], noise=0.2, seed=0)
    assert np.mean([oracle(np.array([1.0, 0])) for _ in range(2000)]) == pytest.approx(
        0.8, abs=0.03
    )
    first, second = (alframe.learn(SPACE, oracle, error=0.01, noise=0.2, seed=0) for _ in range(2))
    assert np.array_equal(first.history.labels, second.history.labels)
    assert np.mean(first.history.labels != (first.history.points[:, 0] >= 0)) > 0.08


def test_a_models_fingerprint_is_that_of_its_fit():
    from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier

    rows = np.random.default_rng(0).normal(size=(60, 2))
    for make in (
        lambda: RandomForestClassifier(3, random_state=0),
        lambda: HistGradientBoostingClassifier(max_iter=2, random_state=0),
    ):
        first, again, other = (
            alframe.oracle("estimator", estimator=make().fit(rows, rows[:, k] > 0))
            for k in (0, 0, 1)
        )
        first(rows[0])
        assert first.fingerprint() == again.fingerprint() != other.fingerprint()


@pytest.mark.parametrize("with_text", [False, True])
def test_arrows_encoded_integers_reach_a_model_as_integers(with_text):
    import pyarrow
    from sklearn.compose import make_column_transformer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder
    from sklearn.tree import DecisionTreeClassifier

    codes = np.arange(30) % 3 + 7
    columns = {"code": pyarrow.array(codes).dictionary_encode(), "x": np.arange(30.0)}
    table = pyarrow.table(columns | ({"word": ["a", "b"] * 15} if with_text else {}))
    encode = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["code"]))
    model = make_pipeline(encode, DecisionTreeClassifier()).fit(table.to_pandas(), codes == 8)
    pool, oracle = (
        alframe.manifold("pool", rows=table),
        alframe.oracle("estimator", estimator=model),
    )
    assert pool.user_rows(pool.rows).equals(table)
    answers = [oracle.answer(alframe.Query(0, point, pool)) for point in pool.rows]
    assert answers == (codes == 8).tolist()
