"""`polytope` on `ranges`: python -m tests.benchmarks.ranges [labels] [growth]."""

from tests.benchmarks.measure import report  # isort: skip

import sys
import time
import tracemalloc

import numpy as np
from sklearn.datasets import load_breast_cancer, load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import alframe

SEEDS = range(5)


def timed_run(space, oracle, **settings):
    """The result, and the processor time between each answer and the next question."""
    waits, start = [], time.process_time()
    learner = alframe.Learner(space, audit=0, **settings)
    while not learner.done:
        query = learner.ask()
        waits.append(time.process_time() - start)
        label = oracle(query.point)
        start = time.process_time()
        learner.tell(query, label)
    result = learner.result()
    assert result.status == "certified", result
    return result, np.array([*waits, time.process_time() - start])


def real_task(name, rows, target, most_for_rows, most_for_ranges):
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(rows, target)
    labels = model.predict(rows) == 1
    limits = {f"x{i}": (column.min(), column.max()) for i, column in enumerate(rows.T)}
    space = alframe.manifold("ranges", parameters=limits)
    oracle = alframe.oracle("estimator", estimator=model)
    uniform = space.sample(200_000, np.random.default_rng(0))
    goals = [
        ("every row proven", alframe.density("empirical", rows=rows), 0, rows, most_for_rows),
        ("1e-3 on the ranges", "uniform", 1e-3, uniform, most_for_ranges),
    ]
    for goal, density, error, points, most in goals:
        runs = []
        for seed in SEEDS:
            rng = np.random.default_rng(seed)
            examples = [(rng.choice(rows[labels == label]), label) for label in (False, True)]
            settings = {"density": density, "error": error, "examples": examples, "seed": seed}
            runs.append(timed_run(space, oracle, **settings))
            wrong = runs[-1][0].classifier.predict(points) != (model.predict(points) == 1)
            assert wrong.mean() <= error
        counts = [result.n_labels for result, _ in runs]
        report(f"{name}, {goal}: mean labels", np.mean(counts), at_most=most)
        report("  most labels", max(counts), at_most=most)
        report("  median wait, s", np.median(np.concatenate([w for _, w in runs])), at_most=0.1)
        report("  longest run, s", max(waits.sum() for _, waits in runs), at_most=60)


def labels():
    iris = load_iris()
    real_task("iris", iris.data, iris.target == 2, 50, 70)
    real_task("breast cancer", *load_breast_cancer(return_X_y=True), 330, 560)


def growth():
    for size in (3, 10, 30, 60, 100):
        space = alframe.manifold("ranges", parameters={f"x{i}": (0, 1) for i in range(size)})
        oracle = alframe.oracle("simulated", manifold=space, seed=0)
        result, waits = timed_run(space, oracle, error=1e-3, seed=0)
        report(f"{size} parameters, 1e-3: labels", result.n_labels)
        report("  median wait, s", np.median(waits))
        report("  longest wait, s", waits.max())
        report("  whole run, s", waits.sum())
        if size == 30:
            start = time.process_time()
            alframe.Learner(space, error=1e-3, examples=result.history.pairs)
            report("  replay over run", (time.process_time() - start) / waits.sum())
            points = space.sample(1_000_000, np.random.default_rng(0))
            tracemalloc.start()
            start = time.process_time()
            result.certain(points)
            report("  certain() of a million rows, s", time.process_time() - start)
            report("  its peak memory, MB", tracemalloc.get_traced_memory()[1] / 1e6)
            tracemalloc.stop()


if __name__ == "__main__":
    for part in (labels, growth):
        if part.__name__ in sys.argv or not sys.argv[1:]:
            part()
