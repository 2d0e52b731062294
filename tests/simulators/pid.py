"""Which PID gains hold the plant 1/(s+1)^3 to a step with little overshoot and a quick settling?"""

import numpy as np

from .task import Task


def step_response(lags, seconds=30.0, dt=0.02):
    """A simulator of (kp, ki, kd) on first-order lags in series. It differentiates the output."""

    def simulate(gains):
        kp, ki, kd = gains.T

        def slope(state):
            *x, integral = state
            rate = (x[-2] - x[-1]) / lags[-1]
            inputs = [kp * (1 - x[-1]) + ki * integral - kd * rate, *x[:-1]]
            return np.array(
                [*((u - v) / lag for u, v, lag in zip(inputs, x, lags, strict=True)), 1 - x[-1]]
            )

        state = np.zeros((len(lags) + 1, len(gains)))
        peak, late = np.zeros((2, len(gains)))
        for now in np.arange(dt, seconds, dt):
            state = state + dt * slope(state + dt / 2 * slope(state))
            peak = np.maximum(peak, state[-2])
            if now > 0.4 * seconds:
                late = np.maximum(late, np.abs(state[-2] - 1))
        return {"overshoot": np.maximum(peak - 1, 0), "late_error": late}

    return simulate


TASKS = [
    Task(
        "pid",
        {"kp": (0.1, 8), "ki": (0.05, 3), "kd": (0, 4)},
        {"overshoot": {"max": 0.35}, "late_error": {"max": 0.03}},
        step_response([1, 1, 1]),
    )
]
