"""`smooth` on seven real simulators, beside an SVM. Draws docs/images/region.png.

It needs ngspice and Cantera.
"""

from tests.benchmarks.measure import report  # isort: skip

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import alframe
from tests.benchmarks.smooth_runs import SEEDS, mean, percent, run_smooth, run_svm, space
from tests.simulators import TASKS, grid

REAL = [TASKS[name] for name in ("grid3", "grid5", "grid9", "delay", "chain", "pid", "ignition")]
MARKS = (20, 40, 50, 100, 200)
AEPSYCH = {50: 0.080, 100: 0.048}  # from a separate run: two or three seeds, and without `delay`
PICTURE = Path(__file__).parents[2] / "docs/images/region.png"


def measure():
    """Readings by task, seed and mark: with yes and no, with numbers, and of the SVM."""
    readings = []
    for task in REAL:
        plain = np.array([run_smooth(task, seed, MARKS) for seed in SEEDS])
        numbers = np.array([run_smooth(task, seed, MARKS[:-1], numbers=True) for seed in SEEDS])
        svm = np.array([run_svm(task, seed, MARKS) for seed in SEEDS])
        readings.append((plain, numbers, svm))
        cells = [percent(np.median(each, axis=0)) for each in (plain[..., 0], numbers[..., 0], svm)]
        print(f"{task.name:9}", *cells, sep="  |  ", flush=True)
    return map(np.array, zip(*readings, strict=True))


def judge(plain, numbers, svm):
    for name, errors, goals in (
        ("yes/no", plain, {50: 3.0, 100: 1.0, 200: 0.3}),
        ("numbers", numbers, {20: 1.5, 40: 0.3, 50: None, 100: None}),
        ("SVM", svm, dict.fromkeys(MARKS[2:])),
    ):
        for mark, goal in goals.items():
            error = 100 * mean(errors)[MARKS.index(mark)]
            report(f"{name}: mean error in % after {mark}", error, at_most=goal)
    ours, theirs = np.median(plain, axis=1), np.median(svm, axis=1)
    report("most error against the SVM's, at 100 and 200", (ours / theirs)[:, 3:].max(), at_most=1)
    without_delay = mean(np.delete(plain, REAL.index(TASKS["delay"]), axis=0))[3]
    report("mean error against AEPsych's, at 100", without_delay / AEPSYCH[100], at_most=0.25)
    worst = (np.median(numbers, axis=1)[:, 2:4] / plain.max(axis=1)[:, 2:4]).max()
    report("most error with numbers against yes/no's worst seed, 50 and 100", worst, at_most=1)


def show_trust(name, readings):
    for column, mark in enumerate(MARKS[: readings.shape[2]]):
        errors, estimates, seconds = readings[:, :, column].reshape(-1, 3).T
        ratios = np.quantile(errors / estimates, [0.5, 0.9, 1]).round(1)
        print(f"{name}, {mark}: error / estimate, median, 90%, most: {ratios};", end=" ")
        print(f"{1000 * seconds.mean():.0f} ms a question")


def draw_region(axes):
    task = grid.cigre([5, 14], -4, 8)
    result = alframe.learn(space(task), task.passes, version_space="smooth", max_labels=60, seed=0)
    x, y = np.meshgrid(*[np.linspace(-4, 8, 300)] * 2)
    points = np.column_stack([x.ravel(), y.ravel()])
    axes.contourf(x, y, task.labels(points).reshape(x.shape), [0.5, 2], colors=["#cfe6f5"])
    scores = result.classifier.decision_function(points).reshape(x.shape)
    axes.contour(x, y, scores, [0], colors=["#0072b2"], linewidths=2)
    axes.fill([], [], color="#cfe6f5", label="truly safe")
    axes.plot([], [], color="#0072b2", linewidth=2, label="learned")
    asked, labels = result.history.points, np.asarray(result.history.labels, dtype=bool)
    axes.plot(*asked[labels].T, "o", color="#009e73", markersize=5, clip_on=False, label="yes")
    axes.plot(*asked[~labels].T, "x", color="#d55e00", markersize=6, clip_on=False, label="no")
    axes.set(xlabel="MW fed in at bus 5", ylabel="MW fed in at bus 14")
    axes.set_title("What a power grid can take, from 60 answers")
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.14), ncols=4, frameon=False)


def draw(plain, numbers, svm):
    figure = Figure(figsize=(10, 4.6), layout="constrained")
    left, right = figure.subplots(1, 2)
    draw_region(left)
    for name, marks, errors, color in (
        ("smooth, yes/no", MARKS, plain, "#0072b2"),
        ("smooth, measurements", MARKS[:-1], numbers, "#009e73"),
        ("SVM, least margin", MARKS, svm, "#d55e00"),
        ("AEPsych (built for noisy answers)", list(AEPSYCH), list(AEPSYCH.values()), "#777777"),
    ):
        right.loglog(marks, 100 * np.array(errors), "o-", color=color, label=name)
    right.set(xlabel="simulator runs", ylabel="true error", title="Mean over real simulators")
    right.set_xticks([20, 50, 100, 200], ["20", "50", "100", "200"])
    right.set_yticks([0.1, 1, 10], ["0.1%", "1%", "10%"])
    right.tick_params(which="minor", labelbottom=False, labelleft=False)
    right.grid(alpha=0.3)
    right.legend(loc="upper center", bbox_to_anchor=(0.5, -0.14), ncols=2, frameon=False)
    figure.savefig(PICTURE, dpi=110)


def main():
    print(f"Median errors in % after {MARKS} labels: yes/no | numbers | SVM")
    plain, numbers, svm = measure()
    judge(plain[..., 0], numbers[..., 0], svm)
    show_trust("yes/no", plain)
    show_trust("numbers", numbers)
    draw(mean(plain[..., 0]), mean(numbers[..., 0]), mean(svm))


if __name__ == "__main__":
    main()
