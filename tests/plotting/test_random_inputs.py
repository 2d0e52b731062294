"""Plots of parameters with distributions."""

import numpy as np
import pytest
from matplotlib.figure import Figure

import alframe
from alframe.plotting import plot_boundary


def test_a_plot_shows_the_units_the_inputs_and_a_long_tail_on_a_log_scale():
    parameters = {
        "load": {"distribution": "lognormal", "mean": 10, "sd": 10, "unit": "N"},
        "depth": {"distribution": "normal", "mean": 40, "sd": 1},
    }
    space = alframe.manifold("ranges", parameters=parameters)
    result = alframe.learn(space, lambda x: bool(x[0] < 5 * x[1]), max_labels=14, seed=0)
    ax = plot_boundary(result, Figure().subplots())
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("load (N)", "depth")
    assert (ax.get_xscale(), ax.get_yscale()) == ("log", "linear")
    assert ax.get_ylim() == pytest.approx((34, 46), abs=0.3)
    depths = max((line.get_ydata() for line in ax.lines), key=len)
    assert (np.mean(depths), np.std(depths)) == pytest.approx((40, 1), abs=0.1)
