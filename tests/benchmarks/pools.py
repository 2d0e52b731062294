"""`pool` with `posterior` beside scikit-activeml, on the same draws."""

from tests.benchmarks.measure import report  # isort: skip

import resource
import time

import numpy as np

import alframe
from tests.benchmarks.pool_tasks import real, run_ours, run_peer, synthetic


def show(name, figures):
    print(f"  {name:<28}" + "".join(f"{figure:>14}" for figure in figures), flush=True)


def large_table():
    """First of all, while the process's peak memory is still this run's."""
    rng = np.random.default_rng(0)
    table = rng.standard_normal((200_000, 384), dtype=np.float32)
    labels = table @ rng.standard_normal(384, dtype=np.float32) > 0
    seconds = {}
    for size in (20_000, 200_000):
        began = time.process_time()
        learner = alframe.Learner(alframe.manifold("pool", rows=table[:size]), max_labels=100)
        built = time.process_time()
        while not learner.done:
            query = learner.ask()
            learner.tell(query, labels[query.index])
        seconds[size] = (time.process_time() - built) / 100
        learner.result().classifier.predict_proba(table[:size])
        report(f"{size:,} x 384: seconds to start", built - began)
        report(f"{size:,} x 384: ms per query", 1e3 * seconds[size])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    report("peak MB, with the caller's table", peak / 1e6, at_most=2 * table.nbytes / 1e6 + 300)
    report("time per query, for 10 times the rows", seconds[200_000] / seconds[20_000], at_most=10)


def planes(dim, flips, marks, seeds, grid):
    """Ratios of ours to the peer's, whose C is chosen with hindsight at each count of labels."""
    print(f"R^{dim}, {flips:.0%} flipped: median angle/π at {marks} labels")
    errors, seconds = {}, {}
    for seed in range(seeds):
        task = synthetic(dim, flips, seed)
        runs = {f"peer, C = {C:g}": run_peer(task, marks, C=C) for C in grid}
        for name, (figures, each) in {**runs, "ours": run_ours(task, marks)}.items():
            errors.setdefault(name, []).append(figures)
            seconds.setdefault(name, []).append(each)
    medians = {name: np.median(figures, axis=0) for name, figures in errors.items()}
    for name, figures in medians.items():
        show(name, [*(f"{f:.2g}" for f in figures), f"{1e3 * np.mean(seconds[name]):.2f} ms"])
    ratios = medians.pop("ours") / np.min(list(medians.values()), axis=0)
    speed = min(np.mean(seconds[name]) for name in medians) / np.mean(seconds["ours"])
    return dict(zip(marks, ratios, strict=True)), speed


def real_labels(name, marks=(10, 20, 40, 80), seeds=10):
    print(f"{name}: mean test accuracy and its standard error at {marks} labels")
    tasks = [real(name, seed) for seed in range(seeds)]
    runs = {s: [run_peer(t, marks, s)[0] for t in tasks] for s in ("uncertainty", "Falcun")}
    runs["ours"] = [run_ours(task, marks)[0] for task in tasks]
    means = {key: np.mean(run, axis=0) for key, run in runs.items()}
    errors = {key: np.std(run, axis=0, ddof=1) / seeds**0.5 for key, run in runs.items()}
    for key in runs:
        show(key, [f"{m:.1f} ± {e:.1f}" for m, e in zip(means[key], errors[key], strict=True)])
    for i, mark in enumerate(marks):
        best = max(("uncertainty", "Falcun"), key=lambda key: means[key][i])
        lead = (means["ours"][i] - means[best][i]) / errors[best][i]
        target = -1 if mark >= 40 else None
        report(f"{name}, {mark} labels: lead in the peer's standard errors", lead, at_least=target)


def main():
    large_table()
    ratios, _ = planes(10, 0.1, (50, 100, 200), seeds=20, grid=(10, 100, 1000))
    report("R^10, 10% flipped, 200 labels: error over the peer's", ratios[200], at_most=0.25)
    for dim in (10, 30):
        ratios, speed = planes(dim, 0, (50, 100, 200, 400), seeds=10, grid=(1e6,))
        for mark in (200, 400):
            report(f"R^{dim}, {mark} labels: error over the peer's", ratios[mark], at_most=1.25)
    report("R^30, 20,000 rows: the peer's time per query over ours", speed, at_least=3)
    real_labels("breast cancer")
    real_labels("digits")


if __name__ == "__main__":
    main()
