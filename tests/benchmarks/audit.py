"""What 20 audit labels refute on `ranges`, and whether a wrong answer is then found."""

from tests.benchmarks.measure import report  # isort: skip

import numpy as np

import alframe
from tests.faults import FAULTS, box, rank_of_wrong_answer

TARGETS = {
    "interacting product": (0.95, 0.95, 0.95),
    "parallel face": (0.95, 0.95, 0.95),
    "random face": (0.95, 0.85, 0.7),
}


def refuted(fault, size, seeds):
    """The share among the runs whose bound would have been false, or that found a conflict."""
    caught = []
    for seed in seeds:
        rng = np.random.default_rng([seed, size])
        space, oracle = FAULTS[fault](size, rng)
        result = alframe.learn(space, oracle, error=0.01, seed=seed)
        points = rng.random((20_000, size))
        error = np.mean(result.classifier.predict(points) != oracle(points))
        if result.status == "refuted" or "face" in fault or error > result.error_bound:
            caught.append(result.status == "refuted")
    return np.mean(caught)


def main():
    seeds = range(1000, 1100)
    for fault in FAULTS:
        own = seeds if fault in TARGETS else seeds[:30]
        for size, target in zip((2, 4, 8), TARGETS.get(fault, [None] * 3), strict=True):
            name = f"{fault}, {size} parameters: refuted, of {len(own)}"
            report(name, refuted(fault, size, own), at_least=target)
    for name, space in [("4 ranges", box(4)), ("R^10", alframe.manifold("sphere", dim=9))]:
        ranks = np.array([rank for s in seeds if (rank := rank_of_wrong_answer(space, s))])
        report(f"one wrong answer, {name}: first suspect, of {len(ranks)}", np.mean(ranks == 1))
        report("  among the first three", np.mean(ranks <= 3))


if __name__ == "__main__":
    main()
