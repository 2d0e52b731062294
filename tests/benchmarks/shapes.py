"""`monotone` and `convex`: python -m tests.benchmarks.shapes [labels] [claims] [speed] [soundness].

A number among the arguments sets how many runs a figure takes.
"""

from tests.benchmarks.measure import report  # isort: skip

import sys
import time
import tracemalloc

import numpy as np

import alframe
from tests.simulators import TASKS
from tests.version_spaces.shape_regions import KINDS, LOG, Region

CONVEX = alframe.version_space("convex", side="yes")
DELAY = alframe.version_space("monotone", helps=["volts", "celsius", "width"], hurts=["load"])
FALSE_CLAIMS = {
    "ignition": alframe.version_space("monotone", helps=["kelvin", "bar", "richness"]),
    "pid": CONVEX,
    "delay": alframe.version_space("monotone", helps=["volts", "celsius", "width", "load"]),
}


def run(name, claim, **settings):
    task = TASKS[name]
    space = alframe.manifold("ranges", parameters=task.parameters)
    return alframe.learn(space, task.passes, version_space=claim, **settings)


def wrong_verdicts(result, points, truth):
    return np.count_nonzero(result.verdicts(points) == np.where(truth, "no", "yes"))


def labels(runs=7):
    """Above about 1.2 V, heat slows `delay` a little, so that claim needs a tolerance too."""
    for name, claim, error, tolerance, target in [
        ("delay", DELAY, 0.05, 0.012, 160),
        ("delay", DELAY, 0.01, 0.012, 380),
        ("ball2", CONVEX, 0.01, 0, 140),
        ("grid3", CONVEX, 0.01, 0.001, 240),
    ]:
        task, title = TASKS[name], f"{name}, error={error}, tolerance={tolerance}"
        results = [run(name, claim, error=error, tolerance=tolerance, seed=s) for s in range(runs)]
        counts = [r.n_labels if r.status == "certified" else np.inf for r in results]
        points, truth = task.from_unit(task.truth[0]), task.truth[1]
        report(f"{title}: median of {counts}", np.median(counts), at_most=target)
        report("  share proven", np.median([r.certain(points).mean() for r in results]))
        report("  wrong verdicts", sum(wrong_verdicts(r, points, truth) for r in results), 0)
        report("  worst true error", max(task.error(r.classifier.predict) for r in results), error)


def claims(runs=20):
    for name, claim in FALSE_CLAIMS.items():
        results = [run(name, claim, error=0.05, seed=seed) for seed in range(runs)]
        refuted = [result.n_labels for result in results if result.status == "refuted"]
        report(f"{name}, false claim: share refuted", len(refuted) / runs, at_least=0.95)
        report("  median labels until then", np.median(refuted))
    results = [run("delay", DELAY, error=0.05, seed=seed) for seed in range(runs // 2)]
    share = np.mean([result.status == "refuted" for result in results])
    report("delay, nearly true claim with no tolerance: share refuted", share)


def timed(name, claim, **settings):
    """The result, and the processor time for a question. A simulator's own is left out."""
    task, start = TASKS[name], time.process_time()
    space = alframe.manifold("ranges", parameters=task.parameters)
    learner = alframe.Learner(space, version_space=claim, seed=0, **settings)
    while not learner.done:
        query, paused = learner.ask(), time.process_time()
        label = task.passes(query.point)
        start += time.process_time() - paused
        learner.tell(query, label)
    return learner.result(), (time.process_time() - start) / learner.n_labels


def speed():
    timed("ball2", CONVEX, max_labels=20)  # for the imports
    for name, claim, goal in [
        ("delay", DELAY, {"error": 0.05, "tolerance": 0.012}),
        ("ball2", CONVEX, {"error": 0.01}),
        ("grid3", CONVEX, {"error": 0.02, "tolerance": 0.001}),
        ("grid5", CONVEX, {"max_labels": 150, "tolerance": 0.001}),
    ]:
        result, seconds = timed(name, claim, **goal)
        _, plain = timed(name, "smooth", max_labels=result.n_labels)
        report(f"{name}: a question's time over smooth's", seconds / plain, at_most=3)
        points = result.classifier.manifold.sample(10**6, np.random.default_rng(0))
        start, peaks = time.process_time(), []
        for count in (10**5, 10**6):
            tracemalloc.start()
            verdicts = result.verdicts(points[:count])
            peaks.append(tracemalloc.get_traced_memory()[1] - verdicts.nbytes)
            tracemalloc.stop()
        report("  verdicts: seconds for a million rows", (time.process_time() - start) / 1.1)
        report("  MB besides the output, for 100,000 rows", peaks[0] / 1e6)
        report("  and for a million", peaks[1] / 1e6)


def random_run(seed):
    """The result, and points of its density with the oracle's answers. True if those are all.

    One oracle in three uses all of its tolerance. Examples stand in for most of the learning.
    """
    rng = np.random.default_rng(seed)
    shape, tolerance = ("monotone", "convex")[seed % 2], 0.005 * (seed % 3 == 0)
    region = Region(shape, int(rng.integers(1, 4)), rng, [*KINDS, LOG], choices=seed % 7 == 0)
    rows = region.space.sample(300, rng) if seed % 5 == 0 else None
    known = region.space.sample(int(rng.integers(10, 40)), rng)
    result = alframe.learn(
        region.space,
        lambda x: region.rounded(x[None], tolerance)[0],
        version_space=region.claim,
        density=None if rows is None else alframe.density("empirical", rows=rows),
        examples=list(zip(known, region.rounded(known, tolerance), strict=True)),
        error=0.15,
        max_labels=15,
        tolerance=tolerance,
        audit=3,
        seed=seed,
    )
    listed = region.space.listed_points() if rows is None else [rows]
    points = listed[0] if listed else region.space.sample(2000, rng)
    return result, points, region.rounded(points, tolerance), bool(listed)


def soundness(runs=2000):
    wrong = refuted = false = false_proofs = checked = 0
    for seed in range(runs):
        result, points, truth, listed = random_run(seed)
        if result.status == "refuted":
            refuted += 1
            continue
        error, bound = np.mean(result.classifier.predict(points) != truth), result.error_bound
        wrong += wrong_verdicts(result, points, truth)
        if result.confidence:
            checked, false = checked + 1, false + (error > bound)
        else:  # a sample may exceed a tight bound by chance
            false_proofs += error > bound + (0 if listed else 5 * np.sqrt(bound / len(points)))
    report(f"{runs:,} runs on random regions: wrong verdicts", wrong, at_most=0)
    report("  refutations", refuted, at_most=0)
    report(f"  false among {runs - checked:,} bounds that always hold", false_proofs, at_most=0)
    report(f"  share false among {checked:,} with a confidence", false / max(checked, 1), 0.05)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (labels, claims, speed, soundness)}
    counts = [int(word) for word in sys.argv[1:] if word.isdigit()]
    for name in [word for word in sys.argv[1:] if not word.isdigit()] or parts:
        parts[name](*counts[: name != "speed"])
