"""Errors against the number of labels."""

from __future__ import annotations

import math
import textwrap
from typing import TYPE_CHECKING

import numpy as np

from alframe.loop.result import Result
from alframe.options import printable
from alframe.plotting.style import given_or_new, keep_as_text
from alframe.report.colours import NO, YES

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from alframe.simulation import Simulation

BOUND = "bound on the error"
ANGLES = {"diameter": ("black", "-"), "radius": ("black", "--"), "angle": ("grey", "-")}


def plot_history(result: Result, ax: Axes | None = None) -> Axes:
    """Draw the bound on the error and the model's estimate of it, against the number of labels.

    The labels of a check are shaded. The bounds of a refuted run were false, and are not drawn.

    Parameters
    ----------
    result : Result
        The run to draw.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default it is a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import alframe
    >>> space = alframe.manifold("ranges", parameters={"a": (0, 1)})
    >>> settings = {"version_space": "polytope", "error": 0.01, "seed": 0}
    >>> result = alframe.learn(space, lambda x: x[0] > 0.3, **settings)
    >>> from matplotlib.figure import Figure
    >>> from alframe.plotting import plot_history
    >>> plot_history(result, Figure().add_subplot()).get_ylabel()
    'bound on the error'
    """
    ax, history = given_or_new(ax), result.history
    # The bounds read before a refutation were false, so they are not drawn.
    drawn = [] if result.conflict else _draw_bound(result, ax)
    drawn += _draw_estimate(result, ax)
    ax.set(xlabel="labels", ylabel="error" if len(drawn) > 1 else (*drawn, BOUND)[0])
    ax.set_xlim(0, max(len(history), 1) * 1.02)
    ax.locator_params(axis="x", integer=True)
    if not drawn:
        ax.text(0.5, 0.5, f"no bound ({result.status})", ha="center", transform=ax.transAxes)
        ax.set_yticks([])
        return ax
    if any(np.any(np.greater(line.get_ydata(), 0)) for line in ax.lines):
        ax.set_yscale("log")
    checking = np.diff([0, *(role == "check" for role in history.roles), 0])
    for turn, (start, stop) in enumerate(np.flatnonzero(checking).reshape(-1, 2)):
        ax.axvspan(start, stop, color="0.92", zorder=0, label=None if turn else "check")
    ax.grid(alpha=0.3)
    title = f"no bound ({result.status})" if result.error_bound is None else None
    keep_as_text(ax.legend(fontsize="small", title=title, title_fontsize="small"))
    return ax


def _draw_bound(result: Result, ax: Axes) -> list[str]:
    proof, bounds = result.findings.proof, result.history.bounds
    first = 1.0 if len(bounds) else result.error_bound
    bounds = np.array([first if proof else None, *bounds], dtype=float)
    if np.isnan(bounds).all():
        return []
    label = f"bound if {proof.premise}" if proof else "bound from the check"
    label += f", with confidence {result.confidence}" if result.confidence else ""
    label = textwrap.fill(printable(label), 48)
    ax.plot(bounds, drawstyle="steps-post", color=YES, marker="o", markevery=[-1], label=label)
    return [BOUND]


def _draw_estimate(result: Result, ax: Axes) -> list[str]:
    estimates = result.history.estimates.copy()
    if result.estimated_error is not None and not result.n_checked:
        estimates[-1:] = result.estimated_error
    if not len(read := np.flatnonzero(estimates > 0)):  # a log scale has no place for 0
        return []
    ax.plot(read + 1, estimates[read], ".--", color=NO, label="the model's estimate, not a bound")
    return ["estimate of the error"]


def plot_curves(simulation: Simulation, ax: Axes | None = None, *, bounds: bool = True) -> Axes:
    """Draw a simulation's mean curves, each with a band of one standard deviation.

    Angles are divided by π, which makes them errors under the uniform density on a sphere.

    Parameters
    ----------
    simulation : Simulation
        What `simulate` returned.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default it is a new figure.
    bounds : bool
        Whether to draw each density's bound besides its test error.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import alframe
    >>> from matplotlib.figure import Figure
    >>> from alframe.plotting import plot_curves
    >>> runs = alframe.simulate("circle", max_labels=10, trials=3, seed=0)
    >>> len(plot_curves(runs, Figure().add_subplot()).lines)
    5
    """
    ax = given_or_new(ax)
    densities: dict[str, str] = {}
    for name, curve in simulation.curves.items():
        quantity, _, density = name.partition(":")
        if np.isnan(curve.mean).all() or (quantity == "bound" and not bounds):
            continue
        if density:
            color = densities.setdefault(density, f"C{len(densities)}")
            style, scale = ":" if quantity == "bound" else "-", 1.0
            label = f"{'bound' if quantity == 'bound' else 'test error'}, {density}"
        else:
            (color, style), scale, label = ANGLES[name], math.pi, f"{name} / π"
        ax.plot(simulation.labels, curve.mean / scale, style, color=color, label=label)
        low = np.maximum(curve.mean - curve.std, curve.min) / scale
        high = np.minimum(curve.mean + curve.std, curve.max) / scale
        # The band must not set the limits: its lower edge may come close to zero.
        limits = ax.dataLim.frozen()
        ax.fill_between(simulation.labels, low, high, color=color, alpha=0.15, linewidth=0)
        ax.dataLim = limits
    ax.set(xlabel="labels", yscale="log")
    ax.margins(x=0)
    ax.grid(alpha=0.3)
    keep_as_text(ax.legend(fontsize="small"))
    return ax
