"""The oracles `simulated`, `function` and `estimator`."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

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
    result = alframe.learn(space, alframe.oracle("estimator", estimator=model), error=1e-3, seed=0)
    assert result.classifier.coef_[0] / result.classifier.coef_[1] == pytest.approx(
        model.coef_[0, 1] / model.coef_[0, 0], rel=0.02
    )


def test_estimator_refusals():
    three = LogisticRegression().fit(X, np.arange(200) % 3)
    for options, cause in [
        ({"estimator": len}, "no predict"),
        ({"estimator": three}, "which is positive"),
        ({"estimator": three, "positive": 5}, "not one of"),
    ]:
        with pytest.raises(alframe.ArgumentError, match=cause):
            alframe.oracle("estimator", **options)


def test_function_by_name():
    space = alframe.manifold("ranges", parameters={"volts": (0.7, 1.2)})
    oracle = alframe.oracle("function", function=lambda volts: volts > 0.9, named=True)
    learned = alframe.learn(space, oracle, error=1e-6, seed=0).classifier
    assert -learned.intercept_ / learned.coef_[0] == pytest.approx(0.9)


def test_simulated_flips_at_its_rate_and_is_reusable():
    oracle = alframe.oracle("simulated", manifold=SPACE, normals=[1, 0, 0], noise=0.2, seed=0)
    assert np.mean([oracle(np.array([1.0, 0])) for _ in range(2000)]) == pytest.approx(
        0.8, abs=0.03
    )
    first, second = (alframe.learn(SPACE, oracle, error=0.01, noise=0.2, seed=0) for _ in range(2))
    assert np.array_equal(first.history.labels, second.history.labels)
    assert np.mean(first.history.labels != (first.history.points[:, 0] >= 0)) > 0.08
