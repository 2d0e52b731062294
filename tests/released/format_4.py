"""The studies whose files were written with journal format 4 and classifier format 4."""

import numpy as np

import alframe
from tests.released.format_3 import LOADS, SPEC, SQUARE, total

NORMAL = {"distribution": "normal", "mean": 0, "sd": 1}
MANY = alframe.manifold("ranges", parameters={f"x{k}": NORMAL for k in range(16)})
PARTS = alframe.manifold(
    "ranges",
    parameters={
        "part": {"distribution": "normal", "mean": (1, 3), "cv": 0.05},
        "count": {"distribution": "poisson", "mu": 2},
        "heat": {"values": [0, 1], "every": True},
    },
)
SCATTER = np.random.default_rng(0)


def stalling(x):
    return {"total": x.sum() + SCATTER.normal(0, 0.05) + 5 * (SCATTER.random() < 0.1)}


def loaded(x):
    return {"total": (1 + 0.1 * x[1] + 0.2 * x[2]) / x[0]}


DESIGN = {"failure_below": 0.01, "minimize": "part"}
STUDIES = {
    # The best design was checked twice.
    "design": (PARTS, loaded, {"spec": SPEC, "design": DESIGN, "max_labels": 20}),
    "many": (MANY, lambda x: {"total": x @ x / 40}, {"spec": SPEC, "max_labels": 20}),
    "stalls": (SQUARE, stalling, {"spec": SPEC, "chance": 0.8, "max_labels": 40}),
    "failure": (LOADS, total, {"spec": {"total": {"max": 2.4}}, "failure_below": 0.1}),
}
