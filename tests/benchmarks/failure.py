"""The failure probability on 14 public problems, beside OpenTURNS's active learning.

Give it the Python of an environment that has `openturns` and `scipy`, for the comparison.
"""

from tests.benchmarks.measure import report  # isort: skip

import argparse
import json
import resource
import subprocess
import time
from pathlib import Path

import numpy as np

import alframe
from tests.simulators import RISKS

MARKS = (50, 100)
PEER = Path(__file__).with_name("failure_openturns.py")


def study(task, seed, numbers):
    """At each mark the miss and whether `likely` holds; and the seconds of one whole study."""
    space = alframe.manifold("ranges", parameters=task.parameters)
    spec, oracle = (task.spec, task.measure) if numbers else (None, task.passes)
    began, readings = time.process_time(), []
    learner = alframe.Learner(space, version_space="smooth", spec=spec, max_labels=100, seed=seed)
    for count in range(1, MARKS[-1] + 1):
        query = learner.ask()
        learner.tell(query, oracle(query.point))
        if count in MARKS:
            paused = time.process_time()
            p = learner.result().failure_probability()
            readings += [task.miss(p.estimate), p.likely[0] <= task.probability <= p.likely[1]]
            began += (time.process_time() - paused) * (count < MARKS[-1])
    return *readings, time.process_time() - began


def peer(python, task, seeds):
    """The median miss, and the median seconds of the runs that ended."""
    command = [python, "-P", PEER, task.name, *map(str, seeds)]
    runs = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    seconds = [each for _, each in runs if each] or [np.nan]
    return np.median([task.miss(estimate) for estimate, _ in runs]), np.median(seconds)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", nargs="?")
    parser.add_argument("--peer-seeds", type=int, default=5)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--yes-no", action="store_true", help="learn without the numbers")
    options = parser.parse_args()
    seeds, ours, theirs = range(100, 100 + options.seeds), [], []
    print("Median miss after 50 and 100 runs, runs whose likely holds, seconds | the peer's")
    for task in RISKS.values():
        ours.append(runs := np.array([study(task, seed, not options.yes_no) for seed in seeds]))
        early, _, late, _, seconds = np.median(runs, axis=0)
        line = f"{task.name:12}{early:8.3f}{late:8.3f}  {runs[:, [1, 3]].sum(0)}{seconds:6.1f}"
        if options.python and len(task.parameters) < 100:  # where it raises an error
            theirs.append((*peer(options.python, task, seeds[: options.peer_seeds]), seconds))
            line += f" |{theirs[-1][0]:8.3f}{theirs[-1][1]:6.1f}"
        print(line, flush=True)
    ours = np.array(ours, dtype=float)
    solved = (np.median(ours, axis=1) <= 0.1).sum(axis=0)
    goals = (None, None) if options.yes_no else (11, 12)
    report("problems within 10% after 50 runs", solved[0], at_least=goals[0])
    report("problems within 10% after 100 runs", solved[2], at_least=goals[1])
    for mark, column in zip(MARKS, (1, 3), strict=True):
        report(
            f"share of runs whose likely holds, after {mark}", ours[..., column].mean(), None, 0.9
        )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    report("peak memory in MB, with the 100 inputs of rp63", peak, at_most=1024)
    if theirs:
        misses, peer_seconds, seconds = np.transpose(theirs)
        report("OpenTURNS: problems within 10% after 100 runs", (misses <= 0.1).sum())
        ended = np.isfinite(peer_seconds)
        report("our time over its, in all", seconds[ended].sum() / peer_seconds[ended].sum(), 1)
        report("and at most, on one problem", np.nanmax(seconds / peer_seconds))


if __name__ == "__main__":
    main()
