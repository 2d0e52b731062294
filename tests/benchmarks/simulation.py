"""Speed and memory of `simulate`. With `--full DIR`, of the whole `alframe reproduce` instead."""

from tests.benchmarks.measure import report  # isort: skip

import resource
import subprocess
import sys
import time

import numpy as np

from alframe.simulation.running import prepare
from tests.simulation.direct_trial import direct_trial, same_start

LABELS, POINTS, TRIALS = 1400, 50_000, 3

PEAK = """
import resource
from alframe.simulation import simulate
simulate({{"name": "sphere", "dim": {dim}}}, version_space="simplex", max_labels={labels},
         density=["uniform", "aspherical"], test_points={points}, trials={trials}, seed=0)
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
"""


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def speed():
    space, densities = {"name": "sphere", "dim": 79}, ["uniform", "aspherical"]
    experiment = prepare(space, densities, LABELS, POINTS, 1, None, 0, {"version_space": "simplex"})
    tests = experiment.tests()  # drawing them is left out of both times
    ours = theirs = errors = angles = 0
    for number in range(TRIALS):
        trial, seconds = timed(experiment.trial, number, tests)
        ours += seconds
        start = same_start(experiment, number)
        direct, seconds = timed(direct_trial, *start, [test[0] for test in tests], LABELS)
        theirs += seconds
        curves = trial.curves[:, 80:]
        errors += np.count_nonzero(curves[-2:] != direct[-2:])
        angles = max(angles, np.abs(curves[:2] / direct[:2] - 1).max())
    report("S^79, both densities: seconds a trial", ours / TRIALS)
    report("S^79, both densities: seconds a trial, the direct way", theirs / TRIALS)
    report("times faster", theirs / ours, at_least=10)
    report("test errors that differ", errors, at_most=0)
    report("largest relative difference in edge or radius (rounding is counted)", angles)


def peak(**sizes):
    return float(subprocess.check_output([sys.executable, "-c", PEAK.format(**sizes)]))


def memory():
    full = peak(dim=79, labels=LABELS, points=POINTS, trials=2)
    report("peak MB, S^79 at full size", full, at_most=1000)
    few, many = (peak(dim=9, labels=120, points=1000, trials=trials) for trials in (100, 2000))
    report("peak MB, 100 trials on S^9", few)
    report("peak memory, 2,000 trials over 100", many / few, at_most=1.05)


def full_size(folder):
    command = [sys.executable, "-m", "alframe", "reproduce", "--workers", "2", "--out", folder]
    start = time.perf_counter()
    subprocess.run(command, check=True)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    report("wall minutes, two workers", (time.perf_counter() - start) / 60)
    report("CPU minutes", (usage.ru_utime + usage.ru_stime) / 60)
    report("peak MB of the largest process", usage.ru_maxrss / 1024, at_most=1000)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--full"]:
        full_size(sys.argv[2])
    else:
        speed()
        memory()
