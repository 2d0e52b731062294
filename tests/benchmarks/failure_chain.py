"""The yield of the inverter chain in docs/examples/ngspice/yield.toml, by brute force.

It draws the inputs with SciPy alone and runs ngspice on each, so it shares nothing with alframe.
"""

import numpy as np
from scipy import optimize, stats

from tests.simulators import chain
from tests.simulators.risk import lognormal

RUNS = 10_000
LAWS = [
    stats.truncnorm(-5, 5, 1.2, 0.04),
    stats.triang(0.5, -20, 130),
    lognormal(20, 4),
    stats.truncnorm(-6.25, np.inf, 1.5, 0.08),
]


def inputs(scores, tie):
    scores = scores.copy()
    scores[:, 1] = tie * scores[:, 0] + np.sqrt(1 - tie**2) * scores[:, 1]
    return np.transpose([law.ppf(stats.norm.cdf(u)) for law, u in zip(LAWS, scores.T, strict=True)])


def main():
    scores = np.random.default_rng(0).standard_normal((RUNS, 4))
    tie = optimize.brentq(lambda tie: np.corrcoef(inputs(scores, tie).T)[0, 1] + 0.3, -0.9, 0)
    measured = chain.simulate(inputs(scores, tie))
    slow, greedy = ~(measured["delay"] <= 5.75e-10), ~(measured["energy"] <= 9.5e-14)
    for name, fails in ("delay", slow), ("energy", greedy), ("either", slow | greedy):
        low, high = stats.binomtest(int(fails.sum()), RUNS).proportion_ci()
        print(f"{name}: {fails.sum()} of {RUNS:,} fail; at 95%, {low:.4f} to {high:.4f}")


if __name__ == "__main__":
    main()
