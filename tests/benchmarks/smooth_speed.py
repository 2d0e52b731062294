"""The time and memory of `smooth`. To time AEPsych too, give a Python that has it as argument."""

from tests.benchmarks.measure import report  # isort: skip

import contextlib
import json
import resource
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np

import alframe
from tests.benchmarks.smooth_runs import run_smooth, space
from tests.simulators import TASKS
from tests.simulators.shapes import below, bowl


@contextlib.contextmanager
def timed(name):
    began = time.process_time()
    yield
    report(f"{name}: seconds", time.process_time() - began, at_most=10)


def against_aepsych(python):
    """The mean of our first 100 questions, against one of AEPsych's after 25, 50 and 75 of them."""
    ours, studies = [], []
    for task in TASKS["grid3"], TASKS["grid5"], TASKS["pid"], TASKS["ignition"]:
        asked = []

        def oracle(point, task=task, asked=asked):
            asked.append(point)
            return task.passes(point)

        ours.append(run_smooth(task, 0, [100], oracle=oracle)[0][2])
        rows = (space(task).model_coordinates(np.array(asked)) + 1) / 2
        labels = task.labels(np.array(asked))
        studies += [(rows[:count].tolist(), labels[:count].tolist()) for count in (25, 50, 75)]
    command = [python, "-P", Path(__file__).with_name("smooth_aepsych.py")]
    output = subprocess.check_output(command, input=json.dumps(studies), text=True)
    theirs = np.mean(json.loads(output.splitlines()[-1]))
    report("smooth: seconds a question", np.mean(ours))
    report("AEPsych: seconds a question", theirs)
    report("their ratio", np.mean(ours) / theirs, at_most=0.1)


def many_elements():
    def seconds(size):
        tilts = np.random.default_rng(0).normal(0, 0.1, (3, size))
        offsets = np.where(np.arange(size) < 3, 0, -2)  # three come near the limit
        task = below("many", 3, 0.6, lambda *x: bowl(*x)[:, None] + np.c_[x] @ tilts + offsets)
        task.error = lambda predict: None
        return sum(run_smooth(task, seed, [50], numbers=True)[0][2] for seed in range(3))

    report("time with 1,000 elements against 10", seconds(1000) / seconds(10), at_most=1.5)


def many_answers(folder):
    """Old answers near the boundary, which are the costliest since none can be left out."""
    task = below("wide", 20, 0.6, lambda *x: np.maximum(bowl(*x[:3]), np.mean(x[3:], axis=0)))
    points = np.random.default_rng(0).random((12_000, 20))
    points = points[np.argsort(np.abs(task.simulate(points)["y"] - 0.6))[:2000]]
    for name, spec, oracle in ("yes/no", None, task.passes), ("numbers", task.spec, task.measure):
        settings = {"version_space": "smooth", "spec": spec, "max_labels": 10, "seed": 0}
        settings |= {"examples": [(point, oracle(point)) for point in points]}
        settings |= {"journal": Path(folder, f"{bool(spec)}.db")}
        with alframe.Learner(space(task), **settings) as learner:
            query = learner.ask()
            with timed(f"2,000 answers in 20 parameters, {name}, a question"):
                learner.tell(query, oracle(query.point))
                query = learner.ask()
            learner.tell(query, oracle(query.point))
        with timed("a resume, and the next question"):
            learner = alframe.Learner(space(task), **settings)
            learner.ask()
        with learner, timed("an undo, and the model after it"):
            learner.undo()
            classifier = learner.result().classifier
        report("error in %", 100 * task.error(classifier.predict))
    report("peak MB", resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024, at_most=1024)


def many_rows():
    task = TASKS["grid3"]
    result = alframe.learn(space(task), task.passes, version_space="smooth", max_labels=100, seed=0)
    for count in 10**5, 10**6:
        rows = task.from_unit(np.random.default_rng(0).random((count, 3)))
        tracemalloc.start()
        with timed(f"predicting {count:,} rows"):
            result.classifier.predict(rows)
        report("peak MB beside the rows", tracemalloc.get_traced_memory()[1] / 2**20, at_most=64)
        tracemalloc.stop()


def main():
    many_rows()
    many_elements()
    with tempfile.TemporaryDirectory() as folder:
        many_answers(folder)
    if len(sys.argv) > 1:
        against_aepsych(sys.argv[1])


if __name__ == "__main__":
    main()
