"""Windows, importance, failure modes and the report, against the simulators themselves.

python -m tests.benchmarks.decisions [--seeds 10] [--only grid3 modes speed]
"""

from tests.benchmarks.measure import report  # isort: skip

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np

import alframe
from tests.simulators import RISKS, TASKS

BEST = {"grid3": (0.1215, 0.9), "grid5": (0.0098, 0.9), "ball4": (0.0531, 0.7)}
"""The largest passing box by SLSQP on the simulator, as a share of the space, and the target."""
QUICK, SLOW = ["grid3", "grid5", "grid9", "pid", "ball4"], ["delay", "chain", "ignition"]


def true_importance(task, count):
    """Short random segments meet each piece of the boundary in proportion to its area."""
    rng, size = np.random.default_rng(1), len(task.parameters)
    first = rng.random((count, size))
    last = first + 0.02 * rng.standard_normal(first.shape)
    last = 1 - np.abs(1 - np.abs(last))  # mirrored at the limits, which keeps them uniform
    labels = task.labels(task.from_unit(first))
    crossing = labels != task.labels(task.from_unit(last))
    first, last, labels = (each[crossing][:3000] for each in (first, last, labels))
    for _ in range(14):
        middle = (first + last) / 2
        same = (task.labels(task.from_unit(middle)) == labels)[:, None]
        first, last = np.where(same, middle, first), np.where(same, last, middle)

    def margins(unit):
        measured = task.simulate(task.from_unit(unit))
        limits = [(n, side, v) for n, sides in task.spec.items() for side, v in sides.items()]
        parts = [(measured[n] - v) / (abs(v) or 1) * (-1) ** (s == "max") for n, s, v in limits]
        return np.column_stack(parts).min(axis=1)

    slopes = np.transpose([margins(first + d) - margins(first - d) for d in 1e-5 * np.eye(size)])
    return np.nanmean(slopes**2 / (slopes**2).sum(axis=1, keepdims=True), axis=0)


def windows(name, seeds):
    task, shares, labels, misses = TASKS[name], [], [], []
    space = alframe.manifold("ranges", parameters=task.parameters)
    truth = true_importance(task, 50_000) if name in QUICK else None
    for seed in range(seeds):
        result = alframe.learn(space, task.measure, spec=task.spec, max_labels=60, seed=seed)
        window = result.window()
        shares.append(window.share if window else 0)
        if window and name in QUICK:
            labels.append(task.labels(window.sample(5000, np.random.default_rng(seed))))
        elif window:  # the stored sample of a slow simulator
            labels.append(task.truth[1][window.contains(task.from_unit(task.truth[0]))])
        if truth is not None:
            misses.append(np.abs([result.importance[n] for n in task.parameters] - truth).max())
    failing = [1 - each.mean() for each in labels]
    best, target = BEST.get(name, (1, None))
    what = "over the best possible" if target else "as a share of the space"
    report(f"{name}: median volume {what}", np.median(shares) / best, at_least=target)
    report(f"{name}: least volume", min(shares) / best)
    kept = np.sum(np.array(failing) <= 0.001) / seeds
    report(f"{name}: share of runs with at most 0.1% failing", kept, at_least=0.9)
    report(f"{name}: most failing, of {min(map(len, labels)):,} points or more", max(failing))
    if misses:
        report(f"{name}: importance, median of the largest miss", np.median(misses), at_most=0.03)
        report(f"{name}: importance, worst", max(misses))


def true_modes():
    """On a fine grid, each failing point counts for the branch that it breaks most."""
    a, b = np.meshgrid(*[np.arange(-7, 7, 0.007) + shift for shift in (0.001, 0.0045)])
    bowl, along, across = 3 + 0.1 * (a - b) ** 2, (a + b) / 2**0.5, 7 / 2**0.5
    branches = np.array([bowl - along, bowl + along, across + a - b, across - a + b])
    masses = np.exp(-(a**2 + b**2) / 2) / (2 * np.pi) * 0.007**2 * (branches.min(axis=0) < 0)
    return np.bincount(branches.argmin(axis=0).ravel(), masses.ravel())


def modes(seeds):
    task, truth, misses = RISKS["four-branch"], true_modes(), []
    space = alframe.manifold("ranges", parameters=task.parameters)
    directions = np.array([[1, 1], [-1, -1], [-1, 1], [1, -1]])
    for seed in range(seeds):
        result = alframe.learn(space, task.measure, spec=task.spec, max_labels=100, seed=seed)
        found = {(directions @ m.point).argmax(): m.probability for m in result.failure_modes}
        is_all = len(found) == len(result.failure_modes) == 4
        misses.append(max(abs(found[k] / truth[k] - 1) for k in found) if is_all else np.inf)
    report("four-branch: share of runs with exactly the four modes", np.isfinite(misses).mean())
    report("four-branch: median of the largest miss", np.median(misses), at_most=0.2)
    report("four-branch: worst", max(misses))


def timed(function):
    start = time.process_time()
    return function(), time.process_time() - start


def speed():
    space = alframe.manifold("ranges", parameters={f"x{k}": (0, 1) for k in range(20)})
    slopes = np.linspace(-1, 2, 20)

    def measure(x):
        return {"sum": slopes @ x, "bowl": np.sum((x - 0.4) ** 2)}

    spec = {"sum": {"max": 6}, "bowl": {"max": 2.5}}
    result = alframe.learn(space, measure, spec=spec, max_labels=200, seed=0)
    window, seconds = timed(result.window)
    report("a window in 20 parameters after 200 runs, seconds", seconds, at_most=10)
    report("  its mean width", window.share ** (1 / 20))


def timed_report(name, result):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "report.html")
        report(f"a report of {name}, seconds", timed(lambda: result.save_report(path))[1], 10)
        report("  megabytes", path.stat().st_size / 1e6, at_most=5)


def reports():
    """A study that spends its runs on the check, and ones whose model must hold them all."""
    task = TASKS["grid3"]
    space = alframe.manifold("ranges", parameters=task.parameters)
    result = alframe.learn(
        space, task.measure, spec=task.spec, error=0.001, max_labels=3000, seed=0
    )
    timed_report(f"a study of {result.n_labels:,} runs of grid3", result)
    for task in (TASKS["ball4"], TASKS["grid5"]):
        space = alframe.manifold("ranges", parameters=task.parameters)
        examples = [(x, task.measure(x)) for x in space.sample(3000, np.random.default_rng(0))]
        learner = alframe.Learner(space, spec=task.spec, examples=examples, max_labels=0, seed=0)
        timed_report(f"3,000 examples of {task.name}", learner.result())


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--only", nargs="+", default=[*QUICK, *SLOW, "modes", "speed", "reports"])
    options = parser.parse_args()
    for part in options.only:
        if part == "modes":
            modes(options.seeds)
        elif part == "speed":
            speed()
        elif part == "reports":
            reports()
        else:
            windows(part, options.seeds)
