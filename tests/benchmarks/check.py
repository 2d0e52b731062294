"""How often the sample check's bound is false where that is likeliest: just above the goal."""

from tests.benchmarks.measure import report  # isort: skip

import tempfile
from pathlib import Path

import alframe
from tests.loop.thresholds import LINE, Stubborn, above_half, abused_run

GOAL, TRUE_ERROR, CONFIDENCE = 0.2, 0.201, 0.9
SETTINGS = {"error": GOAL, "confidence": CONFIDENCE}


def show(name, results):
    false = sum(r.error_bound is not None and r.error_bound < TRUE_ERROR for r in results)
    report(f"{name}: share of false bounds", false / len(results), at_most=1 - CONFIDENCE)


def main():
    strategy = Stubborn(TRUE_ERROR)
    runs = [
        alframe.learn(
            LINE, above_half, version_space=strategy, seed=seed, max_labels=150, **SETTINGS
        )
        for seed in range(2000)
    ]
    show("2,000 plain runs", runs)
    with tempfile.TemporaryDirectory() as folder:
        runs = [
            abused_run(seed, TRUE_ERROR, Path(folder, str(seed)), max_labels=100, **SETTINGS)
            for seed in range(2000)
        ]
    show("2,000 with resumes, undo, skips and late mistakes", runs)


if __name__ == "__main__":
    main()
