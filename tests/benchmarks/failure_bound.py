"""What `failure_below` costs, and how often it is false."""

from tests.benchmarks.measure import report  # isort: skip

import sys
import warnings

import numpy as np
from scipy.stats import norm

import alframe
from tests.loop.believing import Believing
from tests.simulators import RISKS

CONVEX = alframe.version_space("convex", side="yes")
LINE = alframe.manifold("ranges", parameters={"u": norm()})


def cost(name, version_space, goal, seeds=5, **limits):
    task = RISKS[name]
    space = alframe.manifold("ranges", parameters=task.parameters)
    settings = {"spec": task.spec, "version_space": version_space, "failure_below": goal}
    results = [
        alframe.learn(space, task.measure, seed=s, max_labels=3000, **settings)
        for s in range(seeds)
    ]
    assert all(r.failure_bounds[0] <= task.probability <= r.failure_bounds[1] for r in results)
    endings = ", ".join(sorted({str(result.status) for result in results}))
    report(
        f"{name}, goal {goal:g}: {endings}; runs",
        np.median([r.n_labels for r in results]),
        **limits,
    )


def false_share(goal, convex, runs):
    """The model believes in half the goal, and the truth is 1.2 times the goal."""
    model, edge = Believing(norm.isf(goal / 2), convex), norm.isf(1.2 * goal)
    settings = {
        "version_space": model,
        "failure_below": goal,
        "max_labels": 3000 if convex else 1200,
    }
    results = (alframe.learn(LINE, lambda x: x[0] < edge, seed=s, **settings) for s in range(runs))
    share = np.mean([result.status == "certified" for result in results])
    report(f"false certificates in {runs} runs, goal {goal:g}, {convex=}", share, at_most=0.05)


def main(parts):
    warnings.simplefilter("ignore")
    if "cost" in parts:
        cost("rp107", CONVEX, 1e-6, at_most=600)
        cost("rp33", CONVEX, 1e-2)
        cost("rp8", CONVEX, 3e-3)
        cost("rp33", alframe.version_space("monotone", hurts=["x1", "x2", "x3"]), 1e-2)
        cost("rp107", "smooth", 1e-7)
    if "false" in parts:
        false_share(0.05, False, 500)
        false_share(1e-6, True, 40)  # each draws millions of points


if __name__ == "__main__":
    main(sys.argv[1:] or ["cost", "false"])
