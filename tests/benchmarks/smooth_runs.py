"""Runs of `smooth`, and of a support vector machine, on the simulators."""

import time

import numpy as np
from scipy.stats import qmc
from sklearn.svm import SVC

import alframe

SEEDS = range(100, 105)


def space(task):
    return alframe.manifold("ranges", parameters=task.parameters)


def run_smooth(task, seed, marks, numbers=False, oracle=None, **settings):
    """At each mark the true error, the estimate, and the seconds per question so far."""
    oracle = oracle or (task.measure if numbers else task.passes)
    settings |= {"spec": task.spec if numbers else None, "seed": seed, "max_labels": marks[-1]}
    learner = alframe.Learner(space(task), version_space="smooth", **settings)
    readings, seconds = [], 0.0
    for count in range(1, marks[-1] + 1):
        seconds -= time.process_time()
        query = learner.ask()
        seconds += time.process_time()
        answer = oracle(query.point)
        seconds -= time.process_time()
        learner.tell(query, answer)
        result = learner.result() if count in marks else None
        seconds += time.process_time()
        if result:
            error = task.error(result.classifier.predict)
            readings.append((error, result.estimated_error, seconds / count))
    return readings


def run_svm(task, seed, marks):
    """True errors. Sobol points until ten and both labels, then the least margin among 2,000."""
    size, rng = len(task.parameters), np.random.default_rng(seed)
    start, rows, labels, errors = qmc.Sobol(size, seed=seed).random(256), [], [], []
    model = None
    for count in range(1, marks[-1] + 1):
        if model is None:
            rows.append(start[count - 1])
        else:
            candidates = rng.random((2000, size))
            rows.append(candidates[np.abs(model.decision_function(candidates)).argmin()])
        labels.append(task.passes(task.from_unit(rows[-1][None])))
        if count >= 10 and len(set(labels)) == 2:
            model = SVC(C=1000).fit(rows, labels)
        if count in marks:
            unit, truth = task.truth
            errors.append(np.mean(truth != (model.predict(unit) if model else labels[0])))
    return errors


def mean(errors):
    """Of tasks by seeds by marks: the geometric mean of the medians, each at least 0.01%."""
    return np.exp(np.log(np.maximum(np.median(errors, axis=1), 1e-4)).mean(axis=0))


def percent(errors):
    return " / ".join(f"{100 * error:5.2f}" for error in errors)
