"""Plots. Each function draws on the matplotlib axes it is given, or on new ones, and returns them.

Text that comes from the user is drawn with `parse_math=False`, so that a `$` stays a `$`.
"""

from alframe.plotting.boundary import plot_boundary
from alframe.plotting.curves import plot_curves, plot_history
from alframe.report.colours import NO, YES

__all__ = ["NO", "YES", "plot_boundary", "plot_curves", "plot_history"]
