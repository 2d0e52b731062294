"""How often each kind of `likely` range, and each window, holds on awkward black boxes."""

from tests.benchmarks.measure import report  # isort: skip

import argparse
import functools
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from scipy.stats import norm

import alframe
from tests.simulators import SCATTER, TASKS, misleading, unruly

EXACT = {task.name: task for task in (*misleading.TASKS, TASKS["pid"])}
PLACES = (0.15, 0.4, 0.6, 0.85)  # of the other parameters, on the lines that are looked at
CRASHES = {
    "a place": lambda x, rng: x[0] < 0.3,
    "a corner": lambda x, rng: x[0] + x[1] < 0.4,
    "by chance": lambda x, rng: rng.random() < 0.1,
}


def ranges(parameters):
    return alframe.manifold("ranges", parameters=parameters)


def holds(likely, truth, slack=0.0):
    return likely[0] - slack <= truth <= likely[1] + slack


def exact(name, seed):
    task = EXACT[name]
    learn = functools.partial(alframe.learn, ranges(task.parameters), max_labels=40, seed=seed)
    result, signs = learn(task.measure, spec=task.spec), learn(task.passes)
    first, *others = task.parameters
    edges = []
    for place in PLACES:
        line = task.from_unit(np.c_[np.linspace(0, 1, 2001), np.full((2001, len(others)), place)])
        found = result.edges(first, dict(zip(others, line[0, 1:], strict=True)))
        step, labels = line[1, 0] - line[0, 0], task.labels(line)
        for truth in line[1:, 0][labels[1:] != labels[:-1]] - step / 2:
            edges.append(any(holds(edge.likely, truth, step / 2) for edge in found))
    window, failing = result.window(), 1 - task.truth[1].mean()
    inside = task.labels(window.sample(5000, np.random.default_rng(0))) if window else [np.nan]
    return {
        "error in %": 100 * task.error(result.classifier.predict),
        "from signs": 100 * task.error(signs.classifier.predict),
        "edges held": np.mean(edges),
        "probability held": holds(result.failure_probability().likely, failing, 0.004),
        "windows held": np.mean(inside) >= 0.999 if window else np.nan,
    }


def scattering(name, seed):
    task = unruly.TASKS[name]
    result, edges, widths = task.learn(seed), [], []
    for others in [{"z": place} for place in PLACES] if "z" in task.parameters else [{}]:
        found = [edge.likely for edge in result.edges("x", others)]
        edges.append(any(holds(likely, task.edge(*others.values())) for likely in found))
        widths.append(np.ptp(found) / np.ptp(task.parameters["x"]) if found else 1)
    grid = np.meshgrid(*(np.linspace(*ends, 401) for ends in task.parameters.values()))
    window = result.window()
    return {
        "edges held": np.mean(edges),
        "width": np.median(widths),
        "probability held": holds(result.failure_probability().likely, 1 - task.rate(*grid).mean()),
        "windows held": not task.is_false(window) if window else np.nan,
    }


def crashing(name, seed):
    crashes, rng = CRASHES[name], np.random.default_rng(seed)

    def oracle(x):
        if crashes(x, rng):
            raise alframe.Failure("no result")
        return {"y": x.sum()}

    space = ranges({"a": (0, 1), "b": (0, 1)})
    result = alframe.learn(space, oracle, spec={"y": {"max": 1.4}}, max_labels=40, seed=seed)
    window, points = result.window(), np.random.default_rng(0).random((100_000, 2))
    is_lost = (points.sum(axis=1) > 1.4) | (crashes(points.T, rng) & (name != "by chance"))
    return {
        "share": window.share if window else 0,
        "probability held": holds(result.failure_probability().likely, is_lost.mean(), 0.003),
        "windows held": is_lost[window.contains(points)].mean() <= 0.001 if window else np.nan,
    }


def is_noticed(seed):
    task = SCATTER["braking"].seeded(seed)
    settings = {"spec": task.spec, "max_labels": 20, "seed": seed}
    return hasattr(
        alframe.learn(ranges(task.parameters), task.measure, **settings).classifier, "chance"
    )


def is_caught(seed):
    result = alframe.learn(
        ranges({"a": norm(), "b": norm()}),
        lambda x: {"y": (10 + x[0]) / (4 + x[1])},
        spec={"y": {"max": 50}},
        version_space="convex",
        failure_below=1e-5,
        seed=seed,
    )
    return result.status != "certified"


def table(pool, study, names, seeds):
    """Shares that held are means, and the rest are medians. A missing window is left out."""
    every = []
    for name in names:
        every += (rows := list(pool.map(functools.partial(study, name), seeds)))
        cells = []
        for key in rows[0]:
            values = np.array([row[key] for row in rows], dtype=float)
            known = values[~np.isnan(values)]
            figure = (np.mean if "held" in key else np.median)(known) if len(known) else np.nan
            cells.append(f"{key} {figure:.2f}")
            cells[-1] += f" (most {known.max():.1f})" if key == "error in %" else ""
            cells[-1] += f" of {len(known)}" if key == "windows held" else ""
        print(f"{name:14}", ", ".join(cells), flush=True)
    for key in (key for key in every[0] if "held" in key):
        report(f"in all: {key}", np.nanmean([float(row[key]) for row in every]), at_least=0.85)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    seeds = range(1000, 1000 + parser.parse_args().seeds)
    with ProcessPoolExecutor(2) as pool:
        table(pool, exact, EXACT, seeds)
        table(pool, scattering, [task.name for task in unruly.NUMBERS], seeds)
        table(pool, scattering, [task.name for task in unruly.LABELS], seeds)
        table(pool, crashing, CRASHES, seeds)
        report("braking: scatter noticed", np.mean([*pool.map(is_noticed, seeds)]), at_least=1)
        report("a pole: caught by the audit", np.mean([*pool.map(is_caught, seeds)]), at_least=0.8)


if __name__ == "__main__":
    main()
