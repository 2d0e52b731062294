"""Which PID gains hold the plant 1/(s+1)^3 to a step with little overshoot and a quick settling?"""

import numpy as np

from .task import Task


def step_response(lags, seconds=30.0, dt=0.02):
    """A simulator of (kp, ki, kd) on first-order lags in series. It differentiates the output."""
    size, times = len(lags), np.arange(dt, seconds, dt)

    def outputs(gains):
        """By the midpoint rule. The loop is linear, so many steps are one power of a matrix."""
        kp, ki, kd = gains.T[:, :, None, None]
        *x, integral, one = np.eye(size + 2)[:, None, None]
        rate = (x[-2] - x[-1]) / lags[-1]
        inputs = [kp * (one - x[-1]) + ki * integral - kd * rate, *x[:-1]]
        slopes = [(u - v) / lag for u, v, lag in zip(inputs, x, lags, strict=True)]
        change = dt * np.hstack(np.broadcast_arrays(*slopes, one - x[-1], 0 * one))
        step = np.eye(size + 2) + change + change @ change / 2
        states = step[:, :, -1:]
        while states.shape[2] < len(times):
            states, step = np.dstack([states, step @ states]), step @ step
        return states[:, size - 1, : len(times)]

    def simulate(gains):
        peaks, lates = [], []
        for block in np.array_split(gains, 1 + len(gains) // 64):
            errors = outputs(block) - 1
            peaks.append(errors.max(axis=1, initial=0))
            lates.append(np.abs(errors[:, times > 0.4 * seconds]).max(axis=1))
        return {"overshoot": np.concatenate(peaks), "late_error": np.concatenate(lates)}

    return simulate


TASKS = [
    Task(
        "pid",
        {"kp": (0.1, 8), "ki": (0.05, 3), "kd": (0, 4)},
        {"overshoot": {"max": 0.35}, "late_error": {"max": 0.03}},
        step_response([1, 1, 1]),
    )
]
