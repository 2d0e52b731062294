"""Error against labels in R^30, for alframe and its peers. Draws build/comparison.png."""

from tests.benchmarks.measure import report  # isort: skip

import time
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.special import betaincinv

import alframe
from tests.benchmarks.pool_tasks import run_ours, run_peer, run_random, synthetic

DIM, SEEDS = 30, 10
MARKS = tuple(range(10, 501, 10))
SHOWN = (50, 100, 200, 300, 400, 500)
GRID = (1e2, 1e4, 1e6)
PICTURE = Path(__file__).parents[2] / "build/comparison.png"
STYLES = {
    "box": {"color": "#0072b2", "linewidth": 3},
    "simplex": {"color": "#56b4e9"},
    "posterior (pool)": {"color": "#009e73", "linestyle": (0, (2, 2)), "zorder": 3},
    "scikit-activeml (pool)": {"color": "#d55e00"},
    "random sampling": {"color": "#777777"},
    "floor": {"color": "black", "linestyle": ":", "linewidth": 1.5},
}


def floor(labels):
    """The least angle/π at which 2^labels caps can cover half of the sphere, as a median needs."""
    share = 0.5 * 2.0 ** -np.asarray(labels, dtype=float)
    return np.arcsin(np.sqrt(betaincinv((DIM - 1) / 2, 0.5, 2 * share))) / np.pi


def run_anywhere(task, version_space):
    """True errors, bounds, and seconds per ask and tell, when any point can be asked."""
    space = alframe.manifold("sphere", dim=DIM - 1)
    learner = alframe.Learner(
        space, version_space=version_space, max_labels=MARKS[-1], audit=0, seed=task.seed
    )
    errors, bounds, seconds = [], [], 0.0
    for count in np.diff(MARKS, prepend=0):
        began = time.process_time()
        for _ in range(count):
            query = learner.ask()
            learner.tell(query, query.point @ task.truth >= 0)
        seconds += time.process_time() - began
        result = learner.result()
        errors.append(task.measure(result.classifier))
        bounds.append(result.error_bound)
    assert np.all(np.less_equal(errors, bounds))
    return errors, bounds, seconds / MARKS[-1]


def measure():
    runs = []
    for seed in range(SEEDS):
        task, run = synthetic(DIM, 0, seed), {}
        for name in ("box", "simplex"):
            run["error", name], run["bound", name], run["time", name] = run_anywhere(task, name)
        run["error", "pool"], _ = run_ours(task, MARKS)
        for C in GRID:
            run["peer", C], run["time", C] = run_peer(task, MARKS, C=C)
            run["random", C] = run_random(task, MARKS, C)
        runs.append(run)
    median = {key: np.median([run[key] for run in runs], axis=0) for key in runs[0]}
    errors = {
        "box": median["error", "box"],
        "simplex": median["error", "simplex"],
        "posterior (pool)": median["error", "pool"],
        "scikit-activeml (pool)": np.min([median["peer", C] for C in GRID], axis=0),
        "random sampling": np.min([median["random", C] for C in GRID], axis=0),
        "floor": floor(MARKS),
    }
    bounds = {
        "box": median["bound", "box"],
        "simplex": median["bound", "simplex"],
        "floor": floor(MARKS),
    }
    seconds = {name: median["time", name] for name in ("box", "simplex")}
    return errors, bounds, seconds | {"peer": min(median["time", C] for C in GRID)}


def draw(errors, bounds):
    figure = Figure(figsize=(10, 4.4), layout="constrained")
    figure.suptitle(
        f"Finding a plane in {DIM} dimensions (median of {SEEDS} runs, lower is better)"
    )
    left, right = figure.subplots(1, 2, sharey=True)
    for ax, curves, title in ((left, errors, "True error"), (right, bounds, "Certified bound")):
        for name, curve in curves.items():
            ax.semilogy(MARKS, curve, label=name, **{"linewidth": 2, **STYLES[name]})
        ax.set(title=title, xlabel="labels", xlim=(0, MARKS[-1]), ylim=(1e-6, 1.3))
        ax.grid(alpha=0.25)
        ax.spines[["top", "right"]].set_visible(False)
        ax.legend(loc="lower left", frameon=False)
    left.set_ylabel("probability of a wrong prediction")
    plateau = errors["scikit-activeml (pool)"][-1]
    left.text(MARKS[-1], 1.3 * plateau, "limit of the pool", ha="right", color="#555555")
    note = "scikit-activeml and posterior\ngive no bound"
    right.text(0.98, 0.97, note, transform=right.transAxes, ha="right", va="top", color="#555555")
    PICTURE.parent.mkdir(exist_ok=True)
    figure.savefig(PICTURE, dpi=100)


def main():
    errors, bounds, seconds = measure()
    for title, curves in (("true error", errors), ("certified bound", bounds)):
        print(f"{title:<28}" + "".join(f"{mark:>10}" for mark in SHOWN))
        for name, curve in curves.items():
            print(f"  {name:<26}" + "".join(f"{curve[MARKS.index(m)]:>10.2g}" for m in SHOWN))
    behind = np.array(MARKS)[errors["box"] > errors["scikit-activeml (pool)"]]
    print(f"the peer's true error is below box's at {behind.tolist()} labels")
    for name, each in seconds.items():
        report(f"{name}: microseconds per query", 1e6 * each)
    report("the peer's time per query over box's", seconds["peer"] / seconds["box"], at_least=100)
    draw(errors, bounds)


if __name__ == "__main__":
    main()
