"""Plots. Each function draws on the matplotlib axes it is given, or on new ones, and returns them.

Text that comes from the user is drawn with `parse_math=False`, so that a `$` stays a `$`.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from alframe.errors import ArgumentError
from alframe.geometry import Array
from alframe.interfaces import Reach
from alframe.run.result import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from alframe.simulation import Simulation

__all__ = ["plot_boundary", "plot_curves", "plot_history"]

YES, NO, UNDECIDED = "#0072b2", "#d55e00", "#f0e442"  # told apart by colour-blind readers too
GRID = 400  # points along each axis
MARGIN = 0.02  # of each axis, so that points at the limits show in full
ANGLES = {"diameter": ("black", "-"), "radius": ("black", "--"), "angle": ("grey", "-")}


def plot_history(result: Result, ax: Axes | None = None) -> Axes:
    """The bound on the error against the number of labels."""
    ax = _axes(ax)
    bounds = result.history.bounds
    ax.set(xlabel="labels", ylabel="bound on the error", xlim=(0, max(len(bounds), 1) * 1.02))
    ax.locator_params(axis="x", integer=True)
    if result.error_bound is None:
        # The bounds read before a refutation were false, so they are not drawn either.
        ax.text(0.5, 0.5, f"no bound ({result.status})", ha="center", transform=ax.transAxes)
        ax.set_yticks([])
        return ax
    bounds = np.append(1.0 if len(bounds) else result.error_bound, bounds)
    ax.plot(bounds, drawstyle="steps-post", color=YES, marker="o", markevery=[-1], label="bound")
    if (bounds > 0).any():
        ax.set_yscale("log")
    ax.grid(alpha=0.3)
    return ax


def plot_boundary(result: Result, ax: Axes | None = None) -> Axes:
    """The boundary, its undecided band and the points asked, where a point has two numbers.

    Limits already set on `ax` are kept: set them first to look closely at a narrow band.
    """
    manifold = result.classifier.manifold
    if manifold.point_size != 2:
        raise ArgumentError(
            f"a boundary can be drawn where a point has 2 numbers, not {manifold.point_size}"
        )
    ax = _axes(ax)
    _frame(result, ax)
    across = _spaced(*ax.get_xlim(), ax.get_xscale())
    up = _spaced(*ax.get_ylim(), ax.get_yscale())
    grid = np.stack(np.meshgrid(across, up), axis=-1).reshape(-1, 2)
    inside = manifold.contains(grid)
    margins, undecided = np.full((GRID, GRID), np.nan), np.zeros((GRID, GRID))
    margins.flat[inside] = result.classifier.decision_function(grid[inside])
    undecided.flat[inside] = ~result.certain(grid[inside])
    ax.contourf(across, up, margins, levels=[-2, 0, 2], colors=[NO, YES], alpha=0.12)
    if result.error_bound is not None:
        ax.fill([], [], color=UNDECIDED, alpha=0.7, label="undecided")
        ax.contourf(across, up, undecided, levels=[0.5, 2], colors=[UNDECIDED], alpha=0.7)
    if (margins < 0).any() and (margins > 0).any():
        ax.contour(across, up, margins, levels=[0], colors="black", linewidths=1)
        label = "estimate, not proven" if result.error_bound is None else "boundary"
        ax.plot([], [], color="black", linewidth=1, label=label)
    (x, y), yes = result.history.points.T, result.history.labels
    ax.scatter(x[yes], y[yes], s=18, color=YES, marker="o", label="yes", zorder=3)
    ax.scatter(x[~yes], y[~yes], s=22, color=NO, marker="x", label="no", zorder=3)
    names = manifold.names or ("x0", "x1")
    ax.set_xlabel(names[0], parse_math=False)
    ax.set_ylabel(names[1], parse_math=False)
    ax.legend(fontsize="small")
    return ax


def plot_curves(simulation: Simulation, ax: Axes | None = None, *, bounds: bool = True) -> Axes:
    """Mean learning curves, with a band of one standard deviation. Angles are divided by π."""
    ax = _axes(ax)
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
    for text in ax.legend(fontsize="small").get_texts():
        text.set_parse_math(False)
    return ax


def _axes(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]


def _spaced(low: float, high: float, scale: str) -> Array:
    return np.geomspace(low, high, GRID) if scale == "log" else np.linspace(low, high, GRID)


def _frame(result: Result, ax: Axes) -> None:
    """Set the limits and scales that the caller has left open, from where the points lie."""
    manifold, rng = result.classifier.manifold, np.random.default_rng(0)
    own = manifold.sample(20_000, rng)
    shown = np.vstack([own, result.history.points])
    if manifold.reach is Reach.ANYWHERE:
        shown = np.vstack([_bulk(own), _bulk(result.density.sample(manifold, 20_000, rng))])
        shown = np.vstack([shown, _nearest_of_each_label(result, shown)])
    for column, name in enumerate("xy"):
        if not getattr(ax, f"get_autoscale{name}_on")():
            continue
        low, high = float(shown[:, column].min()), float(shown[:, column].max())
        if manifold.reach is Reach.REGION and _is_logarithmic(own[:, column]):
            factor = (high / low) ** MARGIN
            ax.set(**{f"{name}scale": "log", f"{name}lim": (low / factor, high * factor)})
            if high < 1000 * low:  # powers of ten alone would be too few
                axis = getattr(ax, f"{name}axis")
                axis.get_major_locator().set_params(subs=(1, 2, 5))
                axis.set_major_formatter("{x:g}")
                axis.set_minor_formatter("")
        else:
            room = MARGIN * (high - low or abs(low) or 1)
            ax.set(**{f"{name}lim": (low - room, high + room)})


def _bulk(points: Array) -> Array:
    """Two opposite corners of a box that leaves out heavy tails."""
    first, third = np.quantile(points, [0.25, 0.75], axis=0)
    fences = [first - 1.5 * (third - first), third + 1.5 * (third - first)]
    return np.asarray(np.clip(fences, points.min(axis=0), points.max(axis=0)))


def _nearest_of_each_label(result: Result, corners: Array) -> Array:
    """Points that bring a far boundary into view, with some room beyond it."""
    middle, size = corners.mean(axis=0), np.ptp(corners, axis=0)
    points = result.history.points
    distances = np.abs((points - middle) / np.where(size > 0, size, 1)).max(axis=1)
    order = np.argsort(distances)
    nearest = order[np.unique(result.history.labels[order], return_index=True)[1]]
    return np.asarray(middle + 1.5 * (points[nearest[distances[nearest] > 0.5]] - middle))


def _is_logarithmic(values: Array) -> bool:
    """Whether the values are spread more evenly on a log scale."""
    if not 0 < values.min() < values.max():
        return False
    linear, logarithmic = (
        abs((v.mean() - v.min()) / np.ptp(v) - 0.5) for v in (values, np.log(values))
    )
    return bool(logarithmic + 0.02 < linear)
