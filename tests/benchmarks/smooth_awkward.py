"""`smooth` on awkward regions, on awkward numbers, and with wrong answers."""

from tests.benchmarks.measure import report  # isort: skip

import numpy as np

from tests.benchmarks.smooth_runs import SEEDS, percent, run_smooth
from tests.simulators import AWKWARD, TASKS

MARKS = (50, 100)


def flipped(task, share, seed):
    rng = np.random.default_rng(seed)
    return lambda point: task.passes(point) != (rng.random() < share)


def main():
    print(f"Median errors in % after {MARKS} labels, and the worst at the end: yes/no | numbers")
    ratios = []
    for task in (TASKS["four-branch"], TASKS["ball4"], *AWKWARD.values()):
        cells = []
        for numbers in (False, True):
            readings = np.array([run_smooth(task, seed, MARKS, numbers) for seed in SEEDS])
            errors = readings[..., 0]
            cells.append(percent([*np.median(errors, axis=0), errors[:, -1].max()]))
            ratios += list(errors[:, -1] / readings[:, -1, 1])
        print(f"{task.name:12}", *cells, sep="  |  ", flush=True)
    print("error / estimate at the end, median, 90%, most:", np.quantile(ratios, [0.5, 0.9, 1]))
    task = TASKS["grid3"]
    for share, noise in (0.03, 0), (0.15, 0.15):
        errors = [
            run_smooth(task, seed, [200], oracle=flipped(task, share, seed), noise=noise)[0][0]
            for seed in SEEDS
        ]
        name = f"grid3, {share:.0%} wrong, noise={noise}: median error in % after 200"
        report(name, 100 * np.median(errors))


if __name__ == "__main__":
    main()
