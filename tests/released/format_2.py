"""The studies whose files were written with journal format 2 and classifier format 2."""

import numpy as np

import alframe

CHIP = alframe.manifold(
    "ranges",
    parameters={
        "a": (0, 1),
        "b": {"low": 1, "high": 100, "log": True},
        "corner": {"choices": ["slow", "fast"]},
        "celsius": 25,
    },
    constraints=[{"terms": {"a": 100, "b": 1}, "max": 170}],
)
SQUARE = alframe.manifold("ranges", parameters={"a": (0, 1), "b": (0, 1)})
SPHERE = alframe.manifold("sphere", dim=3)
ROWS = np.random.default_rng(0).random((60, 2))
NUMBERS = alframe.manifold("pool", rows=ROWS)
MIXED = alframe.manifold("pool", rows={"size": ROWS[:, 0], "colour": ["red", "blue"] * 30})
FLIPS = np.random.default_rng(0)
SIZES = ["small", "medium", "large"]
SPEC = {"heat": {"max": 1.2}, "rails": {"min": 0.1}}
RISING = alframe.version_space("monotone", helps=["a"], hurts=["b"])


def measure(x):
    a, b, is_fast = x
    return {"heat": a**2 + b / 100 + is_fast / 5, "rails": [a, a + 1], "unlimited": b}


def above(x):
    return bool(x[0] > x[1] ** 2)


def size_of(row):
    return SIZES[int(3 * row["size" if isinstance(row, dict) else 0])]


def flipping(x):
    return bool(x @ [1, 2, 3, 4] > 0) != (FLIPS.random() < 0.1)


# Each journal was left in mid-run, with a question open.
JOURNALS = {
    "spec": (CHIP, measure, {"spec": SPEC, "error": 0.1}),
    "monotone": (SQUARE, above, {"version_space": RISING, "error": 0.05}),
    "classes": (MIXED, size_of, {"classes": SIZES, "max_labels": 20}),
    "noise": (SPHERE, flipping, {"noise": 0.1, "error": 0.01}),
}
CLASSIFIERS = {
    "smooth": (SQUARE, above, {"version_space": "smooth", "max_labels": 15}),
    "spec": (CHIP, measure, {"spec": SPEC, "max_labels": 12}),
    "regimes": (SQUARE, size_of, {"classes": SIZES, "max_labels": 15}),
    "monotone": (SQUARE, above, {"version_space": RISING, "error": 0.1}),
    "convex": (SQUARE, above, {"version_space": "convex", "tolerance": 0.01, "max_labels": 20}),
    "model": (NUMBERS, size_of, {"classes": SIZES, "max_labels": 12}),
    "plane": (SQUARE, above, {"classes": [2, 9], "max_labels": 4}),
}
