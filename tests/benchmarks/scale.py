"""Large studies: their time beside that of another checkout, and their accuracy with many inputs.

Each row runs in a process of its own. Give the folder of the other checkout as `--against`.
"""

from tests.benchmarks.measure import report  # isort: skip

import argparse
import functools
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy.stats import norm

import alframe
from tests.simulators import RISKS, SCATTER

NORMAL = {"distribution": "normal", "mean": 0, "sd": 1}
FOUR = dict.fromkeys("abcd", (0, 1))


def ranges(parameters):
    return alframe.manifold("ranges", parameters=parameters)


def many_inputs(size, runs, seed, is_dense=False):
    """Five inputs matter, or all of them with weights that fall off as 1/i."""
    order = np.random.default_rng(seed).permutation(size)
    weights = 1 / np.arange(1, size + 1) if is_dense else np.r_[np.ones(3), np.zeros(size - 3)]
    weights /= np.linalg.norm(weights)
    nodes, masses = np.polynomial.hermite_e.hermegauss(60)

    def curved(d, e):
        return 4.5 - (0 if is_dense else 0.12 * d**2 - 0.05 * e**2)

    def measure(x):
        return {"y": curved(*x[order[3:5]]) - x[order] @ weights}

    tails = norm.sf(curved(nodes[:, None], nodes) * np.ones((60, 60)))
    truth = masses @ tails @ masses / masses.sum() ** 2
    space = ranges({f"x{k}": NORMAL for k in range(size)})
    result = alframe.learn(space, measure, spec={"y": {"min": 0}}, max_labels=runs, seed=seed)
    low, high = (failure := result.failure_probability()).likely
    figures = {
        "estimate over truth": failure.estimate / truth,
        "likely holds": low <= truth <= high,
    }
    return figures | {"likely spans": high / (low or 1e-300)}


def bumpy(x):
    return {"y": np.sin(3 * x[0]) + x[1] ** 2 + x[2] * x[3], "z": np.exp(x[0] - x[2]) + x[3]}


def many_runs(seed):
    spec, points = (
        {"y": {"max": 1.3}, "z": {"max": 2.2}},
        np.random.default_rng(0).random((10**5, 4)),
    )
    result = alframe.learn(ranges(FOUR), bumpy, spec=spec, max_labels=1000, seed=seed)
    truth = (bumpy(points.T)["y"] <= 1.3) & (bumpy(points.T)["z"] <= 2.2)
    return {"error": np.mean(result.classifier.predict(points) != truth)}


def under_chance(seed):
    task = SCATTER["braking"].seeded(seed)
    settings = {"spec": task.spec, "chance": 0.9, "max_labels": 800, "seed": seed}
    result = alframe.learn(ranges(task.parameters), task.measure, **settings)
    return {"failure probability": result.failure_probability().estimate}


def reported(result):
    began = time.process_time()
    with tempfile.TemporaryDirectory() as folder:
        result().save_report(Path(folder, "report.html"))
    return {"seconds": time.process_time() - began, "window": result().window().share}


def noisy_examples(seed):
    points, noise = (rng := np.random.default_rng(seed)).random((3000, 4)), rng.normal(0, 0.1, 3000)
    examples = [(x, {"y": bumpy(x)["y"] + each}) for x, each in zip(points, noise, strict=True)]
    settings = {"spec": {"y": {"max": 1.3}}, "chance": 0.9, "examples": examples, "seed": seed}
    learner = functools.partial(alframe.Learner, ranges(FOUR), max_labels=0, **settings)
    return reported(functools.cache(lambda: learner().result()))


def many_limits(seed):
    slopes = np.random.default_rng(seed).standard_normal((30, 4))
    slopes /= np.linalg.norm(slopes, axis=1, keepdims=True)
    spec = {f"y{k}": {"max": 0.4} for k in range(30)}

    def measure(x):
        return dict(zip(spec, np.sinh(slopes @ (x - 0.5)), strict=True))

    result = alframe.learn(ranges(FOUR), measure, spec=spec, max_labels=60, seed=seed)
    return reported(lambda: result)


def risks(seed):
    misses = []
    for task in RISKS.values():
        settings = {"spec": task.spec, "max_labels": 100, "seed": seed}
        result = alframe.learn(ranges(task.parameters), task.measure, **settings)
        misses.append(task.miss(result.failure_probability().estimate))
    return {"within 10%": np.sum(np.array(misses) <= 0.1)}


ROWS = {
    "sparse-200": functools.partial(many_inputs, 200, 100),
    "dense-200": functools.partial(many_inputs, 200, 100, is_dense=True),
    "sparse-1000": functools.partial(many_inputs, 1000, 200),
    "dense-1000": functools.partial(many_inputs, 1000, 200, is_dense=True),
    "many-runs": many_runs,
    "chance": under_chance,
    "noisy-examples": noisy_examples,
    "many-limits": many_limits,
    "risks": risks,
}


def measured(name, seed, checkout):
    """This file runs with the other checkout's packages."""
    paths = os.pathsep.join([str(checkout), str(checkout / "plugins")])
    command = [sys.executable, "-P", __file__, "--alone", name, "--seed", str(seed)]
    return json.loads(subprocess.check_output(command, env=os.environ | {"PYTHONPATH": paths}))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", default=list(ROWS))
    parser.add_argument("--against", type=Path)
    parser.add_argument("--seed", type=int, default=700)
    parser.add_argument("--alone", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.alone:
        began = time.process_time()
        figures = ROWS[options.alone](options.seed)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        figures = {"seconds": time.process_time() - began} | figures | {"MB": peak}
        print(json.dumps({key: float(value) for key, value in figures.items()}))
        return
    for name in options.rows:
        figures = measured(name, options.seed, Path(__file__).parents[2])
        for key, value in figures.items():
            report(f"{name}: {key}", value)
        if options.against and "1000" not in name:
            other = measured(name, options.seed, options.against.resolve())
            report(f"{name}: times as quick", other["seconds"] / figures["seconds"])
            print("    the other:", other)


if __name__ == "__main__":
    main()
