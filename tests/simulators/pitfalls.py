"""Regions and numbers that mislead a smooth model, in closed form."""

import numpy as np

from .shapes import below
from .task import Task


def slab(size, low, high):
    """Passes between two parallel faces, as under any limit with a min and a max."""
    parameters = {f"x{i}": (0, 1) for i in range(size)}
    spec = {"mean": {"min": low, "max": high}}
    return Task(f"slab{size}", parameters, spec, lambda points: {"mean": points.mean(axis=1)})


def penalised(penalty):
    """A run that fails gives `penalty` in place of its number."""
    return below("penalty", 3, 0.5, lambda a, b, c: np.where(b - a > 0.55, penalty, a * a + b * c))


def latency(points):
    rps = points[:, 0]
    return {"latency": np.where(rps < 990, 40 / (1 - np.minimum(rps, 990) / 1000), 5000)}


def four_modes(points):
    p, q = (points[:, 0] + points[:, 1]) / np.sqrt(2), (points[:, 0] - points[:, 1]) / np.sqrt(2)
    bowl = 3.1 + 0.2 * q * q
    return {"margin": np.transpose([bowl - p, bowl + p, 4.6 - 1.4 * q, 4.6 + 1.4 * q])}


SLABS = [slab(6, 0.33, 0.58), slab(8, 0.36, 0.57)]
PLATEAU = Task("plateau", {"rps": (50, 1200)}, {"latency": {"max": 200}}, latency)
MODES = Task("modes", {"u": (-6, 6), "v": (-6, 6)}, {"margin": {"min": 0}}, four_modes)
