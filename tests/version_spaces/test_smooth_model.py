"""The mathematics of `smooth` by other routes, and its classifier."""

import json
import pickle

import numpy as np
import pytest
from scipy.stats import multivariate_normal, norm
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import alframe
from alframe_version_spaces.expectation import sites
from alframe_version_spaces.smooth import numbers
from alframe_version_spaces.smooth.face import Face
from tests.simulators import TASKS

DISC = TASKS["ball2"]
POINTS = np.random.default_rng(1).random((2000, 2))
ROWS = np.random.default_rng(2).standard_normal((12, 2))
VALUES = np.sin(2 * ROWS[:, 0]) + ROWS[:, 1] ** 2


@pytest.mark.parametrize(("mean", "floor"), [(0.5, 0.0), (-1.0, 0.0), (0.2, 0.1)])
def test_a_site_gives_the_moments_that_its_label_does(mean, floor):
    x = np.linspace(-15, 15, 300_000)
    density = norm.pdf(x, mean, 1.5) * np.where(x > 0, 1 - floor, floor)
    center = np.average(x, weights=density)
    precision, shift, chance = sites(np.array(mean), np.array(2.25), floor, 1 - 2 * floor)
    variance = 1 / (1 / 2.25 + precision)
    assert chance == pytest.approx(density.sum() * (x[1] - x[0]), rel=1e-6)
    assert variance * (mean / 2.25 + shift) == pytest.approx(center, rel=1e-6)
    assert variance == pytest.approx(np.average((x - center) ** 2, weights=density), rel=1e-6)


def fitted(tuning, rows=ROWS, values=VALUES):
    face = Face(rows, numbers.PRIOR, values)
    face.tuning = tuning
    face.condition()
    return face


def test_each_value_is_predicted_as_if_it_were_left_out():
    face, without = fitted(np.zeros(9)), fitted(np.zeros(9), ROWS[1:], VALUES[1:])
    mean, variance, _ = without.process().moments(ROWS[:1])
    assert (face.means[0], face.variances[0]) == pytest.approx((mean[0], variance[0]), rel=1e-4)


def test_a_kernel_is_tuned_along_the_gradient_of_the_evidence(monkeypatch):
    def evidence(tuning):
        process = fitted(tuning).process()
        covariance = process.kernel(ROWS, ROWS) + np.diag(process.noise)
        return multivariate_normal(cov=covariance).logpdf(VALUES)

    gradients, start = [], np.array([-1, 0, 0, 2, 1, 0.3, -0.3, 0.5, 0])
    monkeypatch.setattr(Face, "_climb", lambda face, slope: gradients.append(slope * face._spreads))
    fitted(start).condition(tune=True)
    expected = [
        (evidence(start + step) - evidence(start - step)) / 2e-4 for step in 1e-4 * np.eye(9)
    ]
    assert gradients[0] == pytest.approx(expected, rel=1e-3, abs=1e-5)


def test_a_process_knows_its_gradients():
    process, at = fitted(np.zeros(9)).process(), POINTS[:5]
    slopes = [
        (process.means(at + step) - process.means(at - step)) / 2e-5 for step in 1e-5 * np.eye(2)
    ]
    assert process.gradients(at) == pytest.approx(np.transpose(slopes), abs=1e-4)


@pytest.fixture(scope="module")
def classifier():
    space = alframe.manifold("ranges", parameters=DISC.parameters)
    return alframe.learn(
        space, DISC.passes, version_space="smooth", max_labels=25, seed=0
    ).classifier


def test_probabilities_agree_with_predictions_and_mark_the_mistakes(classifier):
    chances, predicted = classifier.predict_proba(POINTS), classifier.predict(POINTS)
    assert chances.sum(axis=1) == pytest.approx(1)
    assert np.array_equal(chances[:, 1] >= 0.5, predicted)
    assert roc_auc_score(predicted != DISC.labels(POINTS), chances.min(axis=1)) > 0.85


def test_it_works_in_scikit_learn(classifier):
    pipeline = make_pipeline(FunctionTransformer(lambda x: x / 100), classifier)
    for scoring, least in ("accuracy", 0.9), ("roc_auc", 0.97), ("neg_brier_score", -0.06):
        scores = cross_val_score(pipeline, 100 * POINTS, DISC.labels(POINTS), scoring=scoring, cv=2)
        assert scores.min() > least


def test_it_predicts_the_same_after_json_or_a_pickle(classifier, tmp_path):
    classifier.save(tmp_path / "rule.json")
    for copy in (
        alframe.Classifier.load(tmp_path / "rule.json"),
        pickle.loads(pickle.dumps(classifier)),
    ):
        assert np.array_equal(copy.decision_function(POINTS), classifier.decision_function(POINTS))
        assert copy.predict_proba(POINTS) == pytest.approx(classifier.predict_proba(POINTS))


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("scale", [1, 0], "'scale' must be >="),
        ("center", [0], "center and scale must have 2"),
        ("classes", 3, "classes must be"),
        ("limits", 2, "limits must count"),
        ("regions", [], "Length of 'regions'"),
        ("regions", [{}], "lacks 'side'"),
        ("side", 0, "side"),
        ("faces", [], "Length of 'faces'"),
        ("weights", [], "Length of 'weights'"),
        ("weights", 7, "damaged"),
        ("centers", [[0, 0]], "as many centers"),
        ("lengths", [1, -1], "'lengths' must be >="),
        ("height", 1e300, "'height' must be <"),
        ("blur", "text", "damaged"),
    ],
)
def test_a_damaged_file_is_refused(classifier, tmp_path, name, value, message):
    path = tmp_path / "rule.json"
    classifier.save(path)
    data = json.loads(
        path.read_text(),
        object_hook=lambda d: (
            d | {name: value} if name in d and {"regions", "faces", "weights"} & set(d) else d
        ),
    )
    path.write_text(json.dumps(data))
    with pytest.raises(alframe.AlframeError, match=message):
        alframe.Classifier.load(path)
