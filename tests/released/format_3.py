"""The studies whose files were written with journal format 3 and classifier format 3."""

import numpy as np

import alframe

SQUARE = alframe.manifold("ranges", parameters={"a": (0, 1), "b": (0, 1)})
LOADS = alframe.manifold(
    "ranges",
    parameters={
        "a": {"distribution": "normal", "mean": 1, "sd": 0.1, "unit": "kN"},
        "b": {"distribution": "lognormal", "mean": 1, "sd": 0.1},
    },
    correlations=[("a", "b", 0.3)],
)
SPEC = {"total": {"max": 1}}
SCATTER = np.random.default_rng(0)


def total(x):
    return {"total": x.sum()}


def scattered(x):
    return {"total": x.sum() + SCATTER.normal(0, 0.1)}


def island(x):
    return bool(x[0] > 0.5) != bool(np.hypot(x[0] - 0.2, x[1] - 0.5) < 0.15)


STUDIES = {
    # One setting was repeated with `check`.
    "scatter": (SQUARE, scattered, {"spec": SPEC, "chance": 0.9, "max_labels": 25}),
    "failure": (LOADS, total, {"spec": {"total": {"max": 2.4}}, "failure_below": 0.1}),
    # Its first oracle gave other answers.
    "restart": (SQUARE, total, {"spec": SPEC, "max_labels": 12}),
    # `check` found the island.
    "withdrawn": (SQUARE, island, {"version_space": "polytope", "error": 0.01, "audit": 0}),
}
