"""Seeded runs whose files were recorded with the first release."""

import numpy as np

import alframe

ROWS = np.random.default_rng(0).standard_normal((300, 3))
VOLTS = alframe.manifold("ranges", parameters={"volts": (0, 2)})
BOX = alframe.manifold("ranges", parameters={"a": (0, 1), "b": (-5, 5)})
STEPS = {"a": (0, 1), "b": {"low": 1, "high": 3000, "log": True, "step": 1}}
MANIFOLDS = {
    "sphere": alframe.manifold("sphere", dim=4),
    "circle": alframe.manifold("circle"),
    "no-bias": alframe.manifold("linear-no-bias", dim=3),
    "gnomonic": alframe.manifold("euclidean", dim=2, center=3, scale=2),
    "stereographic": alframe.manifold("euclidean", dim=2, chart="stereographic"),
    "torus": alframe.manifold("torus", dim=3),
    "corners": alframe.manifold("torus", dim=2, chart="gnomonic"),
    "product": alframe.manifold("product", factors=[VOLTS, BOX]),
    "ranges": BOX,
    "steps": alframe.manifold("ranges", parameters=STEPS),
    "pool": alframe.manifold("pool", rows=ROWS),
}
JOURNALS = {
    "product": ("product", {"error": 1e-3, "version_space": "polytope"}),
    "per-factor": ("torus", {"error": 1e-3, "per_factor": True}),
    "pool": ("pool", {"max_labels": 40}),
    "noise-box": ("sphere", {"error": 1e-2, "noise": 0.1}),
    "noise-ranges": ("ranges", {"error": 1e-2, "version_space": "polytope", "noise": 0.1}),
}


def oracle_for(space, noise=0.0):
    normals = [np.append(np.sqrt(np.arange(2, f.normal_size + 1)), 0.23) for f in space.factors]
    return alframe.oracle("simulated", manifold=space, normals=normals, noise=noise, seed=0)
