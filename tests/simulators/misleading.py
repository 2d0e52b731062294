"""Exact black boxes whose numbers come in steps, jump or blow up."""

import numpy as np

from .task import Task


def _task(name, size, limits, function):
    parameters = dict.fromkeys("abcd"[:size], (0, 1))
    return Task(name, parameters, {"y": limits}, lambda points: {"y": function(*points.T)})


def _printed(values, digits):
    return np.array([float(f"{value:.{digits}g}") for value in values])


def _settling(a, b):
    """When a second-order step response last leaves a band of 5%. It jumps by half a period."""
    damping, pace, times = 0.15 + 0.7 * a[:, None], 1 + 2 * b[:, None], np.arange(0, 22, 0.05)
    root = np.sqrt(1 - damping**2)
    swing = np.sin(root * pace * times + np.arccos(damping)) / root
    return ((np.abs(np.exp(-damping * pace * times) * swing) > 0.05) * times).max(axis=1)


TASKS = [
    _task("ceiling", 2, {"max": 4}, lambda a, b: np.ceil(5 * (a + b * b))),
    _task("rounded", 2, {"max": 0.8}, lambda a, b: np.round(a + b * b, 1)),
    _task("between-steps", 3, {"min": 3.1}, lambda a, b, c: np.floor(4 * (a * b + c) + 1)),
    _task("band", 2, {"min": 2, "max": 4}, lambda a, b: np.floor(4 * (a + b * b))),
    _task("converter", 4, {"max": 60}, lambda a, b, c, d: np.floor(64 * (a * b + c * c + d / 3))),
    _task("printed", 2, {"max": 1.2}, lambda a, b: _printed(np.exp(4 * a * b + b - 1.5), 2)),
    _task("defects", 2, {"max": 0}, lambda a, b: np.maximum(np.ceil(6 * (a + b * b - 0.8)), 0)),
    _task("dead-band", 2, {"max": 0}, lambda a, b: (s := a + b * b - 0.7) - np.clip(s, -0.1, 0.1)),
    _task("pole", 2, {"max": 2}, lambda a, b: (0.2 + a) / (0.8 - b)),
    _task("jump", 2, {"max": 1}, lambda a, b: (s := a + b * b) + 0.5 * (s > 0.8)),
    _task("ledge", 2, {"max": 1.1}, lambda a, b: a + b + 0.4 * (a > 0.6)),
    _task("wrapped", 2, {"max": 0.6}, lambda a, b: (0.9 * a + 0.5 * b * b) % 1),
    _task("settling", 2, {"max": 3}, _settling),
]
