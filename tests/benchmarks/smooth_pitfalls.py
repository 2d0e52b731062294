"""`smooth` on a side that is easy to miss, and on numbers that mislead."""

from tests.benchmarks.measure import report  # isort: skip

import numpy as np

import alframe
from tests.benchmarks.smooth_runs import SEEDS, space
from tests.simulators import pitfalls


def learn(task, labels, seed, numbers=True, **settings):
    oracle, spec = (task.measure, task.spec) if numbers else (task.passes, None)
    settings |= {"spec": spec, "max_labels": labels, "seed": seed}
    return alframe.learn(space(task), oracle, version_space="smooth", **settings)


def main():
    errors = [
        task.error(learn(task, 100, seed, numbers=False).classifier.predict)
        for task in pitfalls.SLABS
        for seed in range(100, 120)
    ]
    print(f"slabs: median error {np.median(errors):.1%}, worst {max(errors):.1%}")
    report("slabs: runs of 40 with an error above 5%", np.greater(errors, 0.05).sum(), at_most=2)
    for penalty in np.nan, 1e10, np.inf, np.finfo(float).max:
        task = pitfalls.penalised(penalty)
        errors = [task.error(learn(task, 50, seed).classifier.predict) for seed in SEEDS]
        report(f"a penalty of {penalty:g}: median error in %", 100 * np.median(errors), at_most=0.1)
    runs = [learn(pitfalls.PLATEAU, 30, seed).history.points for seed in range(100, 110)]
    report("most of 30 runs on a plateau", max((x >= 990).sum() for x in runs), at_most=5)
    rows = np.random.default_rng(0).standard_normal((300_000, 2))
    density, labels = alframe.density("empirical", rows=rows), pitfalls.MODES.labels(rows)
    wrong = [
        np.sum(learn(pitfalls.MODES, 100, seed, density=density).classifier.predict(rows) != labels)
        for seed in range(100, 108)
    ]
    report(f"four modes: most wrong rows, where {np.sum(~labels)} fail", max(wrong), at_most=8)


if __name__ == "__main__":
    main()
