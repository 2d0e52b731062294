"""Both plugins, by name. Nothing here imports them."""

import numpy as np

import alframe

rng = np.random.default_rng(0)

space = alframe.manifold("linear-no-bias", dim=2)
gaussian = alframe.density("gaussian", covariance=[[1, 0], [0, 3]])
result = alframe.learn(space, lambda x: x[0] >= 2 * x[1], density=gaussian, error=1e-3, seed=0)
print(result, end="\n\n")
points = gaussian.sample(space, 100_000, rng)
wrong = result.classifier.predict(points) != (points[:, 0] >= 2 * points[:, 1])
assert result.status == "certified" and wrong.mean() <= result.error_bound


def sets_hard(mixtures):
    cement, sand, water = np.sqrt(mixtures).T
    return 2 * cement >= sand + 1.5 * water


recipes = alframe.manifold("proportions", parts=3)
result = alframe.learn(recipes, sets_hard, error=1e-3, seed=0)
print(result, end="\n\n")
points = recipes.sample(100_000, rng)
wrong = result.classifier.predict(points) != sets_hard(points)
assert result.status == "certified" and wrong.mean() <= result.error_bound

print(alframe.simulate(space, density=gaussian, max_labels=15, trials=10, seed=0), end="\n\n")
print(alframe.simulate(recipes, max_labels=30, trials=10, seed=0))
