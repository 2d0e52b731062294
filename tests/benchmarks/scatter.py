"""Black boxes that scatter. With the path of a Python that has AEPsych, also beside that."""

from tests.benchmarks.measure import report  # isort: skip

import subprocess
import sys
from pathlib import Path

import numpy as np
from scipy.stats import gmean

import alframe
from tests.simulators import SCATTER

SEEDS = range(5)
# For each task, the parameter that varies and the places of the others in their ranges.
LINES = {"braking": "speed", "queue": "rate", "forced-choice": "contrast"}
PLACES = (0.2, 0.4, 0.6, 0.8)


def learned(scatter, seed, runs, numbers=False):
    task = scatter.seeded(seed)
    space = alframe.manifold("ranges", parameters=task.parameters)
    oracle, spec = (task.measure, task.spec) if numbers else (task.passes, None)
    return alframe.learn(
        space, oracle, spec=spec, chance=scatter.chance, max_labels=runs, seed=seed
    )


def true_edges(scatter):
    """Pairs of the other values and the crossing, by bisection on 20,000 runs a step."""
    task, names = scatter.seeded(99), list(scatter.parameters)
    for place in PLACES:

        def point(share, place=place):
            return task.from_unit(np.array([[share, *[place] * (len(names) - 1)]]))

        def passes(share):
            return task.labels(np.repeat(point(share), 20_000, axis=0)).mean() >= scatter.chance

        low, high, first = 0.0, 1.0, passes(0.0)
        if passes(1.0) != first:
            for _ in range(10):
                middle = (low + high) / 2
                low, high = (middle, high) if passes(middle) == first else (low, middle)
            crossing, *others = point((low + high) / 2)[0]
            yield dict(zip(names[1:], others, strict=True)), crossing


def judge(kind, names, runs, goal):
    medians, calibrations, held = [], [], []
    for name in names:
        scatter = SCATTER[name]
        results = [learned(scatter, seed, runs, kind == "numbers") for seed in SEEDS]
        medians.append(100 * np.median([scatter.error(r.classifier.predict) for r in results]))
        points, rates = scatter.truth
        near = [rates[abs(r.classifier.pass_rate(points) - 0.9) <= 0.02] for r in results]
        calibrations.append(np.median([each.mean() for each in near if len(each)]))
        own = [
            any(e.likely[0] <= truth <= e.likely[1] for e in result.edges(LINES[name], at))
            for at, truth in true_edges(scatter)
            for result in results
        ]
        held += own
        print(
            f"{name}, {kind}: {medians[-1]:.2f}% wrong, {calibrations[-1]:.3f} truly pass at 0.9,"
        )
        print(f"    {sum(own)} of {len(own)} likely ranges hold the edge", flush=True)
    report(f"{kind}: mean error in % after {runs}", gmean(medians), at_most=goal)
    report(f"{kind}: true rate at a pass_rate of 0.9", gmean(calibrations), at_least=0.87)
    report(f"{kind}: the same, from above", gmean(calibrations), at_most=0.93)
    report(f"{kind}: share of likely ranges that hold", np.mean(held), at_least=0.9)


def compare(python):
    scatter, marks = SCATTER["forced-choice"], (100, 300)
    command = [python, Path(__file__).with_name("scatter_aepsych.py")]
    printed = (subprocess.check_output([*command, *map(str, (s, *marks))]) for s in SEEDS)
    theirs = np.median([list(map(float, text.split()[-2:])) for text in printed], axis=0)
    for runs, error in zip(marks, theirs, strict=True):
        ours = np.median(
            [scatter.error(learned(scatter, s, runs).classifier.predict) for s in SEEDS]
        )
        report(f"error against AEPsych's {error:.1%} after {runs}", ours / error, at_most=1)


if __name__ == "__main__":
    judge("numbers", ["braking", "queue"], 200, 1.3)
    judge("yes/no", list(SCATTER), 300, 1.7)
    for python in sys.argv[1:]:
        compare(python)
