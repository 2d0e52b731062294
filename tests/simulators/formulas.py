"""Regions with a closed form, for quick tests."""

import numpy as np

from .task import Task


def four_branch(points):
    """The series system of the structural reliability literature (Waarts 2000), with k = 6."""
    a, b = points.T
    bowl, along, across = 3 + 0.1 * (a - b) ** 2, (a + b) / np.sqrt(2), a - b
    return {
        "margin": np.transpose(
            [bowl - along, bowl + along, 6 / np.sqrt(2) + across, 6 / np.sqrt(2) - across]
        )
    }


def ball(size, radius):
    center = np.linspace(0.42, 0.56, size)
    return Task(
        f"ball{size}",
        {f"x{i}": (0, 1) for i in range(size)},
        {"distance": {"max": radius}},
        lambda points: {"distance": np.linalg.norm(points - center, axis=1)},
    )


TASKS = [
    Task("four-branch", {"a": (-5, 5), "b": (-5, 5)}, {"margin": {"min": 0}}, four_branch),
    ball(2, 0.33),
    ball(4, 0.48),
]
