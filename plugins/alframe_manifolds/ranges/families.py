"""Distributions by name and by their own moments, as those of `scipy.stats`."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from alframe import ArgumentError

Law: TypeAlias = tuple[str, dict[str, float]]  # the name in scipy.stats, and the arguments


def _normal(mean: float, sd: float) -> Law:
    return "norm", {"loc": mean, "scale": sd}


def _lognormal(mean: float, sd: float) -> Law:
    variance = math.log1p(_variation(mean, sd) ** 2)
    return "lognorm", {"s": math.sqrt(variance), "scale": mean * math.exp(-variance / 2)}


def _gumbel(mean: float, sd: float) -> Law:
    scale = sd * math.sqrt(6) / math.pi
    return "gumbel_r", {"loc": mean - np.euler_gamma * scale, "scale": scale}


def _weibull(mean: float, sd: float) -> Law:
    from scipy.optimize import brentq

    wanted = math.log1p(_variation(mean, sd) ** 2)
    if not 1e-10 < wanted < 50:
        raise ArgumentError("for a Weibull distribution, sd must be 1e-5 to 1e10 times the mean")
    inverse = brentq(
        lambda t: math.lgamma(1 + 2 * t) - 2 * math.lgamma(1 + t) - wanted, 1e-6, 50, xtol=1e-15
    )
    return "weibull_min", {"c": 1 / inverse, "scale": mean / math.gamma(1 + inverse)}


def _gamma(mean: float, sd: float) -> Law:
    return "gamma", {"a": _variation(mean, sd) ** -2, "scale": sd**2 / mean}


def _beta(mean: float, sd: float, low: float = 0.0, high: float = 1.0) -> Law:
    if not low < mean < high:
        raise ArgumentError(
            f"the mean ({mean:g}) must lie between low ({low:g}) and high ({high:g})"
        )
    if sd >= (most := math.sqrt((mean - low) * (high - mean))):
        raise ArgumentError(f"with this mean and these limits, sd must be below {most:.6g}")
    total, share = (most / sd) ** 2 - 1, (mean - low) / (high - low)
    return "beta", {"a": total * share, "b": total * (1 - share), "loc": low, "scale": high - low}


def _exponential(mean: float, sd: float | None = None) -> Law:
    if not math.isclose(_variation(mean, sd or mean), 1):
        raise ArgumentError(
            "an exponential distribution's sd is its mean, so leave sd out. For one that does not "
            "start at 0, use 'expon' with loc and scale"
        )
    return "expon", {"scale": mean}


def _triangular(low: float, mode: float, high: float) -> Law:
    if not low <= mode <= high:
        raise ArgumentError(f"the mode ({mode:g}) must lie from low ({low:g}) to high ({high:g})")
    return "triang", {"c": (mode - low) / (high - low), "loc": low, "scale": high - low}


def _uniform(low: float, high: float) -> Law:
    return "uniform", {"loc": low, "scale": high - low}


def _variation(mean: float, sd: float) -> float:
    if mean <= 0:
        raise ArgumentError(f"this distribution is positive, so its mean cannot be {mean:g}")
    return sd / mean


FAMILIES: dict[str, Callable[..., Law]] = {
    "normal": _normal,
    "lognormal": _lognormal,
    "gumbel": _gumbel,
    "weibull": _weibull,
    "gamma": _gamma,
    "beta": _beta,
    "exponential": _exponential,
    "triangular": _triangular,
    "uniform": _uniform,
}
