"""The labels that `error` costs with `smooth`, the check included. It needs ngspice."""

from tests.benchmarks.measure import report  # isort: skip

import numpy as np

import alframe
from tests.benchmarks.smooth_runs import SEEDS, space
from tests.simulators import TASKS


def main():
    for error, most in (0.05, 220), (0.01, 750):
        for task in TASKS["grid3"], TASKS["delay"], TASKS["ball2"]:
            results = [
                alframe.learn(space(task), task.passes, version_space="smooth", error=error, seed=s)
                for s in SEEDS
            ]
            assert all(result.status == "certified" for result in results)
            counts = [result.n_labels for result in results]
            worst = max(task.error(result.classifier.predict) for result in results)
            name = f"{task.name}, error={error}: {counts}, true {worst:.2%}"
            report(name, np.median(counts), at_most=most)


if __name__ == "__main__":
    main()
