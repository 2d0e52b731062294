"""Pool tasks, and one run of alframe or of scikit-activeml on them."""

import time
import warnings
from typing import NamedTuple

import numpy as np

import alframe
from alframe.geometry import angle, random_directions, unit


class Task(NamedTuple):
    rows: np.ndarray
    labels: np.ndarray
    bias: bool
    start: list  # one row of each class, counted as labels
    measure: object  # from a fitted linear model to the figure that is reported
    seed: int
    truth: np.ndarray | None = None


def _one_of_each(labels, rng):
    return [int(rng.choice(np.flatnonzero(labels == label))) for label in (False, True)]


def synthetic(dim, flips, seed, size=20_000):
    """Uniform rows, a plane through the origin, flips fixed per row. Measures angle/π."""
    rng = np.random.default_rng([seed, dim])
    rows, truth = random_directions(size, dim, rng), random_directions(1, dim, rng)[0]
    labels = (rows @ truth >= 0) != (rng.random(size) < flips)

    def error(model):
        return angle(unit(np.ravel(model.coef_)), truth) / np.pi

    return Task(rows, labels, False, _one_of_each(labels, rng), error, seed, truth)


def real(name, seed):
    """Data bundled with scikit-learn. Measures accuracy on held-out rows, in percent."""
    from sklearn import datasets, model_selection, preprocessing

    if name == "breast cancer":
        X, y = datasets.load_breast_cancer(return_X_y=True)
    else:
        X, y = datasets.load_digits(return_X_y=True)
    y = y % 2 == 1
    rows, test, labels, expected = model_selection.train_test_split(
        X, y, test_size=0.3, random_state=seed, stratify=y
    )
    scaler = preprocessing.StandardScaler().fit(rows)
    rows, test = scaler.transform(rows), scaler.transform(test)

    def accuracy(model):
        return 100 * np.mean(model.predict(test) == expected)

    start = _one_of_each(labels, np.random.default_rng(seed))
    return Task(rows, labels, True, start, accuracy, seed)


def run_ours(task, marks):
    """The task's figure at each count of labels, and the seconds per query."""
    learner = alframe.Learner(
        alframe.manifold("pool", rows=task.rows, bias=task.bias),
        max_labels=marks[-1],
        examples=[(task.rows[row], task.labels[row]) for row in task.start],
        seed=task.seed,
    )
    figures, seconds = [], 0.0
    for count in range(len(task.start) + 1, marks[-1] + 1):
        began = time.process_time()
        query = learner.ask()
        learner.tell(query, task.labels[query.index])
        seconds += time.process_time() - began
        if count in marks:
            figures.append(task.measure(learner.result().classifier))
    return figures, seconds / (marks[-1] - len(task.start))


def run_peer(task, marks, strategy="uncertainty", C=1.0):
    """The same for scikit-activeml with logistic regression. A query includes its refit."""
    from skactiveml.classifier import SklearnClassifier
    from skactiveml.pool import Falcun, UncertaintySampling

    chooser = {"uncertainty": UncertaintySampling, "Falcun": Falcun}[strategy]
    chooser = chooser(random_state=task.seed)
    classifier = SklearnClassifier(_logistic(task, C), classes=[0, 1], random_state=task.seed)
    known = np.full(len(task.rows), np.nan)
    known[task.start] = task.labels[task.start]
    figures, seconds = [], 0.0
    with warnings.catch_warnings(action="ignore"):
        for count in range(len(task.start) + 1, marks[-1] + 1):
            began = time.process_time()
            row = chooser.query(task.rows, known, clf=classifier)[0]
            seconds += time.process_time() - began
            known[row] = task.labels[row]
            if count in marks:
                figures.append(_fitted_figure(task, ~np.isnan(known), C))
    return figures, seconds / (marks[-1] - len(task.start))


def run_random(task, marks, C):
    """The figures of logistic regression on rows drawn at random."""
    order = np.random.default_rng(task.seed).permutation(len(task.rows))
    order = [*task.start, *order[~np.isin(order, task.start)]]
    return [_fitted_figure(task, order[:count], C) for count in marks]


def _logistic(task, C):
    from sklearn.linear_model import LogisticRegression

    return LogisticRegression(C=C, fit_intercept=task.bias, max_iter=1000)


def _fitted_figure(task, chosen, C):
    return task.measure(_logistic(task, C).fit(task.rows[chosen], task.labels[chosen]))
