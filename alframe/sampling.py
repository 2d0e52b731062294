"""Samples whose rows come in no order, so that any of them are a sample too."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from alframe.geometry import Array

Sampler = TypeVar("Sampler", bound=Callable[..., Array])


def in_random_order(sample: Sampler) -> Sampler:
    """Marks a `sample` that draws each row on its own. A subclass's own is not marked by this."""
    vars(sample)["is_in_random_order"] = True
    return sample


def shuffled(sample: Callable[..., Array], *arguments: Any) -> Array:
    """The rows of `sample(*arguments)`, whose last argument is the generator.

    A mixture is often written as one block after another, and a test that stops early would then
    see only the first. Marked rows stay as they are, and so do the points of stored tests.
    """
    points = np.array(sample(*arguments), dtype=float)
    if not getattr(sample, "is_in_random_order", False):
        arguments[-1].shuffle(points)
    return points
