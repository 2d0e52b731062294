"""Sets up one side of a plot for a parameter."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from alframe.geometry import Array
from alframe.options import printable
from alframe.report.extents import MARGIN, MOST_TICKS, Extent

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def frame(extent: Extent, ax: Axes, side: str, count: int) -> Array:
    """Label one side of the axes, set it unless the caller has, and give values across it."""
    getattr(ax, f"set_{side}label")(printable(extent.label), parse_math=False)
    if getattr(ax, f"get_autoscale{side}_on")():
        _set(extent, ax, side)
    is_log = getattr(ax, f"get_{side}scale")() == "log"
    spaced = np.geomspace if is_log else np.linspace
    start, stop = getattr(ax, f"get_{side}lim")()
    return np.asarray(spaced(start, stop, count))


def _set(extent: Extent, ax: Axes, side: str) -> None:
    line, steps = getattr(ax, f"{side}axis"), extent.axis.count if extent.axis else 0
    if extent.log:
        ax.set(**{f"{side}scale": "log"})
        if extent.high < 1000 * extent.low:  # powers of ten alone would be too few
            line.get_major_locator().set_params(subs=(1, 2, 5))
            line.set_major_formatter("{x:g}")
            line.set_minor_formatter("")
    if extent.axis and 0 < steps <= MOST_TICKS + len(extent.choices):
        values = extent.axis.value_at(np.arange(steps))
        names = [printable(name) for name in extent.choices] or [f"{x:.9g}" for x in values]
        line.set_ticks(values, names, parse_math=False)
        line.set_ticks([], minor=True)
    elif extent.axis and steps and not extent.log:
        whole = not (extent.axis.value_at(np.arange(2)) % 1).any()
        ax.locator_params(axis="x" if side == "x" else "y", integer=whole)
    margin = max(MARGIN, 0.5 / (steps - 1)) if steps else MARGIN
    ax.set(**{f"{side}lim": extent.at(np.array([-margin, 1 + margin]))})
