"""Labels to certify an error on the sphere, against the floor; batches."""

from tests.benchmarks.measure import report  # isort: skip

import numpy as np
from scipy.special import betaln, hyp2f1

import alframe
from tests.truth import plane, unit_vector


def floor(size, error):
    """-log2 of the share of the sphere within the angle pi*error of a point."""
    a, x = (size - 1) / 2, np.sin(np.pi * error) ** 2
    log_share = a * np.log(x) + np.log(hyp2f1(a, 0.5, a + 1, x) / (2 * a)) - betaln(a, 0.5)
    return -log_share / np.log(2)


def labels(size, error, runs, target=unit_vector, **settings):
    space, counts = alframe.manifold("sphere", dim=size - 1), []
    for seed in range(runs):
        oracle = plane(target(size, seed))
        result = alframe.learn(space, oracle, error=error, seed=seed, audit=0, **settings)
        assert result.status == "certified"
        counts.append(result.n_labels)
    return np.array(counts)


def batches(k, runs=30):
    space, rounds, total = alframe.manifold("sphere", dim=79), 0, 0
    for seed in range(runs):
        learner = alframe.Learner(space, error=1e-3, seed=seed, audit=0)
        oracle = plane(unit_vector(80, seed))
        while batch := learner.ask_batch(k):
            rounds += 1
            for query in batch:
                learner.tell(query, oracle(query.point))
        total += learner.n_labels
    return rounds / runs, total / runs


def main():
    for size, runs, target in [(10, 200, 112), (30, 100, 430), (80, 30, 1350)]:
        mean = labels(size, 1e-3, runs, version_space="simplex").mean()
        report(f"simplex, R^{size}, 1e-3: mean labels of {runs}", mean, at_most=target)
    cases = [(10, 1e-3, 200, 1.2), (30, 1e-3, 100, 1.16), (80, 1e-3, 30, 1.16)]
    for size, error, runs, target in [*cases, (1000, 1e-3, 5, 1.16), (80, 1e-9, 20, 1.06)]:
        mean, least = labels(size, error, runs).mean(), floor(size, error)
        name = f"box, R^{size}, {error:g}: {mean:.1f} labels over the floor of {least:.1f}"
        report(name, mean / least, at_most=target)
    targets = {
        "random": unit_vector,
        "axis-aligned": lambda size, _: np.eye(size)[0],
        "sparse": lambda size, _: np.eye(size)[:3].sum(axis=0),
    }
    for name, target in targets.items():
        counts = labels(30, 1e-3, 200, target)
        report(
            f"box, R^30, {name} target (standard error {counts.std() / 200**0.5:.2f})",
            counts.mean(),
        )
    (single, single_labels), (rounds, batch_labels) = batches(1), batches(16)
    report("batches of 16, R^80: rounds over single queries", rounds / single, at_most=0.1)
    report(
        "batches of 16, R^80: labels over single queries",
        batch_labels / single_labels,
        at_most=1.05,
    )


if __name__ == "__main__":
    main()
