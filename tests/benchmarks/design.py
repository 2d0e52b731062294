"""Design under uncertainty: five tasks with an optimum, and one with a design space."""

from tests.benchmarks.measure import report  # isort: skip

import argparse
import itertools
import resource
import time

import numpy as np
from scipy.optimize import differential_evolution
from scipy.special import ndtri
from scipy.stats import qmc

import alframe
from tests.simulators import DESIGNS

REACTION = DESIGNS["reaction"]
ALLOWED = REACTION.goal["failure_below"]


def study(task, seed, runs=None, **settings):
    space = alframe.manifold("ranges", parameters=task.parameters)
    runs = runs or task.runs
    return alframe.learn(
        space, task.measure, spec=task.spec, max_labels=runs, seed=seed, **settings
    )


def timed(task, seed):
    """The best design, its seconds, and those of a plain study with its failure probability."""
    began = time.process_time()
    best = study(task, seed, design=task.goal).best()
    between = time.process_time()
    study(task, seed).failure_probability()
    return best, between - began, time.process_time() - between


def optima(seeds):
    study(REACTION, 0, 12, design=REACTION.goal).best()  # so that no time goes to imports
    tasks, held = [task for task in DESIGNS.values() if task.best], []
    runs = [[timed(task, seed) for seed in seeds] for task in tasks]
    report("peak memory in MB", resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024, 500)
    for task, each in zip(tasks, runs, strict=True):
        found, seconds, plain = zip(*each, strict=True)
        solved = [bool(best) and task.solves(best.values) for best in found]
        report(f"{task.name}, {task.runs} runs: share solved", np.mean(solved), at_least=0.8)
        report("    seconds, with best()", np.median(seconds))
        report("    over those of a plain study", sum(seconds) / sum(plain), 3)
        for best in filter(None, found):
            low, high = best.failure_probability.likely
            held.append(low <= task.failure(best.values, 21) <= high)
    report("share of the best designs whose likely holds", np.mean(held), at_least=0.9)


def true_failure(settings, log2_count=11):
    scores = ndtri(qmc.Sobol(4, seed=0).random_base2(log2_count))
    rows = (dict(zip(REACTION.settings, row, strict=True)) for row in settings)
    margins = (REACTION.margins(REACTION.inputs(row, scores, {})) for row in rows)
    return np.array([(each < 0).any(axis=1).mean() for each in margins])


def worst_of(limits, log2_count=13, along=3):
    grid = itertools.product(*(np.linspace(*pair, along) for pair in limits))
    return true_failure(list(grid), log2_count).max()


def largest_window():
    """Its share of all settings, by a search on the simulator itself."""
    low, high = np.transpose(list(REACTION.settings.values()))

    def loss(shares):
        ends = np.sort(shares.reshape(2, 3), axis=0)
        excess = max(worst_of((low + ends * (high - low)).T, 10, 2) - ALLOWED, 0)
        return 100 * excess - np.log(np.ptp(ends, axis=0) + 1e-9).sum()

    found = differential_evolution(loss, [(0, 1)] * 6, seed=0, maxiter=150, tol=1e-4, polish=False)
    return float(np.exp(-found.fun))


def design_space(seeds):
    low, high = np.transpose(list(REACTION.settings.values()))
    settings = qmc.scale(qmc.Sobol(3, seed=0).random_base2(12), low, high)
    truth, largest = true_failure(settings, 13) <= ALLOWED, largest_window()
    for runs, goal in ((40, 0.15), (100, 0.03)):
        results = [study(REACTION, seed, runs, design=REACTION.goal) for seed in seeds]
        labels = [result.design_space().predict(settings).labels for result in results]
        off = [(each != truth).sum() / truth.sum() for each in labels]
        report(f"reaction after {runs} runs: share that is off, median", np.median(off), goal)
    windows = [result.window() for result in results]
    shares = [window.share / largest if window else 0 for window in windows]
    worst = max(worst_of(window.limits.values()) for window in windows if window)
    report("its window over the largest, median", np.median(shares), at_least=0.8)
    report("its worst setting's failure over the allowed, at most", worst / ALLOWED, 1.1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=300)
    parser.add_argument("--only", choices=["optima", "space"])
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    if options.only != "space":
        optima(seeds)
    if options.only != "optima":
        design_space(seeds)


if __name__ == "__main__":
    main()
