import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
import sklearn
from sklearn import base, metrics, model_selection, pipeline, preprocessing

import alframe

X = np.random.default_rng(0).standard_normal((300, 3))
Y = X @ [1, 2, -1] > 0.5


def planes(space, *normals):
    return alframe.Classifier(space, alframe.Normals.of(space, *normals))


PLANE = planes(alframe.manifold("euclidean", dim=3), [[1, 2, -1, -0.5]])


@pytest.fixture(scope="module")
def estimate():
    pool = alframe.manifold("pool", rows=X)
    return alframe.learn(pool, lambda x: x @ [1, 2, -1] > 0.5, max_labels=30, seed=0).classifier


def test_score_is_accuracy():
    wrong = np.arange(300) < 30
    assert PLANE.score(X, (wrong != Y).astype(int)) == pytest.approx(0.9)
    assert PLANE.score(X, wrong != Y, sample_weight=~wrong) == 1
    for labels in (Y[1:], np.where(Y, "yes", "no"), 2 * Y - 1):
        with pytest.raises(alframe.ArgumentError, match="y must be"):
            PLANE.score(X, labels)


def test_only_an_estimate_has_probabilities(estimate):
    assert not hasattr(PLANE, "predict_proba")
    cells = [alframe.Ball(PLANE.normals[0])]
    assert not hasattr(planes(PLANE.manifold, PLANE.normals, cells), "predict_proba")
    probabilities = pickle.loads(pickle.dumps(estimate)).predict_proba(X)
    assert np.allclose(probabilities.sum(axis=1), 1)
    assert np.array_equal(estimate.classes_[probabilities.argmax(axis=1)], estimate.predict(X))
    assert estimate.predict_proba(X[:0]).shape == (0, 2)


def test_a_product_multiplies_its_factors_probabilities():
    torus = alframe.manifold("torus", dim=2)
    oracle = alframe.oracle("simulated", manifold=torus, seed=0)
    result = alframe.learn(torus, oracle, version_space="posterior", max_labels=40, seed=0)
    first, second = result.classifier.factors
    expected = first.predict_proba(X[:, :1])[:, 1] * second.predict_proba(X[:, 1:2])[:, 1]
    assert np.allclose(result.classifier.predict_proba(X[:, :2])[:, 1], expected)


def test_a_pipeline_neither_refits_it_nor_loses_it(estimate):
    halve = preprocessing.FunctionTransformer(lambda rows: rows / 2)
    model = base.clone(pipeline.make_pipeline(halve, estimate))
    assert base.is_classifier(model)
    assert np.array_equal(model.predict(2 * X), estimate.predict(X))
    assert np.array_equal(model.fit(X, ~Y).predict_proba(2 * X), estimate.predict_proba(X))
    assert model.score(2 * X, Y) > 0.97
    assert "Classifier" in repr(model)
    assert not hasattr(pipeline.make_pipeline(halve, PLANE), "predict_proba")


@pytest.mark.parametrize("labels", [Y, Y.astype(int)], ids=["bool", "int"])
def test_scorers_and_cross_validation(estimate, labels):
    for scoring in ("accuracy", "f1", "roc_auc", "average_precision"):
        scores = model_selection.cross_val_score(PLANE, X, labels, scoring=scoring)
        assert scores == pytest.approx(1)
    assert -0.3 < metrics.get_scorer("neg_log_loss")(estimate, X, labels) < 0
    predicted = model_selection.cross_val_predict(estimate, X, labels, method="predict_proba")
    assert np.allclose(predicted, estimate.predict_proba(X))


def test_scikit_learn_stays_optional():
    script = (
        "import sys; sys.modules['sklearn'] = sys.modules['pandas'] = None; import alframe\n"
        "pool = alframe.manifold('pool', rows=[[0], [1], [2], [3]])\n"
        "c = alframe.learn(pool, lambda x: x[0] > 1.5, max_labels=4).classifier\n"
        "assert c.fit().score([[0], [3]], [0, 1]) == 1 and c.predict_proba([[3]])[0, 1] > 0.5"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_rule_says_which_factor_each_condition_is_about():
    corner = alframe.manifold("torus", dim=2, chart="gnomonic")
    rule = planes(corner, [[1, -2], [-1, 3]]).rule
    assert rule == "(factor 0: x0 >= 2) and (factor 1: x0 <= 3)"


def test_save_and_load(tmp_path):
    path = tmp_path / "classifier.json"
    PLANE.save(path)
    assert np.array_equal(alframe.Classifier.load(path).predict(X), Y)
    for text in ("", "[]", '{"alframe_classifier": 99}', '{"alframe_classifier": 1}'):
        path.write_text(text)
        with pytest.raises(alframe.ArgumentError, match=r"classifier\.json"):
            alframe.Classifier.load(path)


@pytest.mark.parametrize("normals", [[[1, 2, 3]], [[0, 0, 0, 0]], [[1, 2, 3, np.nan]], []])
def test_bad_normals_are_refused(normals):
    with pytest.raises(alframe.ArgumentError, match="normal"):
        planes(PLANE.manifold, normals)


def test_sorted_keys_cannot_swap_parameters(tmp_path):
    path = tmp_path / "classifier.json"
    space = alframe.manifold("ranges", parameters={"volts": (0, 1), "mhz": (100, 900)})
    planes(space, [[1, 2, 0]]).save(path)
    path.write_text(json.dumps(json.loads(path.read_text()), sort_keys=True))
    with pytest.raises(alframe.ArgumentError, match="out of order"):
        alframe.Classifier.load(path)


def test_metadata_routing_and_set_params():
    weights = np.where(Y, 1.0, 0.0)
    with sklearn.config_context(enable_metadata_routing=True):
        model = pipeline.make_pipeline(preprocessing.FunctionTransformer(), PLANE).fit(X, Y)
        assert model.score(X, np.ones(len(X), dtype=bool), sample_weight=weights) == 1
        scores = model_selection.cross_val_score(PLANE, X, Y, params={}, error_score="raise")
        assert scores.min() == 1  # scikit-learn 1.6.0 itself fails here without params
    assert model_selection.GridSearchCV(PLANE, {}).fit(X, Y).best_score_ == 1
    with pytest.raises(ValueError, match="'C'"):
        PLANE.set_params(C=1)


@pytest.mark.parametrize("classes", [["reject", "accept"], ["bad", "good"]])
def test_the_coefficients_have_the_sign_of_the_decision_function(classes):
    space = alframe.manifold("ranges", parameters={"a": (0, 1), "b": (0, 1)})
    settings = {"classes": classes, "version_space": "polytope", "max_labels": 20, "seed": 0}
    classifier = alframe.learn(space, lambda x: classes[int(x[0] > x[1])], **settings).classifier
    rows = np.array([[0.9, 0.1], [0.1, 0.9]])
    signs = np.sign(rows @ classifier.coef_ + classifier.intercept_)
    assert np.array_equal(signs, np.sign(classifier.decision_function(rows)))
