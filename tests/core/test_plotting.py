import io

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.contour import ContourSet
from matplotlib.figure import Figure

import alframe
from alframe.plotting import plot_boundary, plot_curves, plot_history

PLANE = alframe.manifold("euclidean", dim=2)
RANGES = alframe.manifold(
    "ranges", parameters={r"cost $\oops$": (1, 50), "mhz": {"low": 100, "high": 3000, "log": True}}
)
POOL = alframe.manifold("pool", rows=np.random.default_rng(0).normal(size=(80, 2)))


@pytest.fixture
def ax():
    return Figure().add_subplot()


def learn(space=PLANE, oracle=lambda x: x[0] + x[1] > 1, **settings):
    return alframe.learn(space, oracle, **{"max_labels": 12, "seed": 0, "audit": 0} | settings)


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def contours(ax):
    return [artist for artist in ax.collections if isinstance(artist, ContourSet)]


def test_history_draws_the_bound_after_each_label(ax):
    result = learn()
    assert plot_history(result, ax) is ax
    assert ax.lines[0].get_ydata().tolist() == [1, *result.history.bounds]
    assert ax.get_yscale() == "log"


def test_history_draws_no_bound_for_a_refuted_run(ax):
    plot_history(learn(oracle=lambda x: x @ x < 1, max_labels=60, audit=20), ax)
    assert not ax.lines and "refuted" in ax.texts[0].get_text()


def test_new_axes_are_made_when_none_are_given():
    ax = plot_history(learn(max_labels=0))
    assert ax is pyplot.gca()
    pyplot.close(ax.figure)


def test_the_band_holds_the_true_boundary_and_no_proven_point(ax):
    result = learn()
    assert plot_boundary(result, ax) is ax
    _, band, boundary = (contour.get_paths()[0] for contour in contours(ax))
    along = np.linspace(-2, 3, 50)
    assert band.contains_points(np.column_stack([along, 1 - along])).all()
    assert not band.contains_points([(-2, -2), (3, 3)]).any()
    assert np.abs(result.classifier.decision_function(boundary.vertices)).max() < 1e-3
    yes, no = (dots.get_offsets() for dots in ax.collections[-2:])
    assert (yes.sum(axis=1) > 1).all() and (no.sum(axis=1) <= 1).all() and len(yes) + len(no) == 12


def test_ranges_get_their_names_limits_and_scales(ax):
    plot_boundary(learn(RANGES, lambda x: x[0] > 4 * np.log(x[1])), ax)
    assert (ax.get_xlabel(), ax.get_ylabel()) == RANGES.names
    assert (ax.get_xscale(), ax.get_yscale()) == ("linear", "log")
    np.testing.assert_allclose(ax.get_ylim(), (100, 3000), rtol=0.1)
    ax.figure.savefig(io.BytesIO())  # a name read as mathematics would fail here


def test_a_far_boundary_is_brought_into_view(ax):
    plot_boundary(learn(oracle=lambda x: x[0] > 40, max_labels=40), ax)
    assert 40 < ax.get_xlim()[1] < 400 and "boundary" in legend(ax)


def test_limits_that_are_set_are_kept(ax):
    ax.set(xlim=(0.4, 0.6), ylim=(0.4, 0.6))
    plot_boundary(learn(), ax)
    assert ax.get_xlim() == ax.get_ylim() == (0.4, 0.6)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "space",
    [
        alframe.manifold("torus", dim=2),
        alframe.manifold("sphere", dim=1),
        alframe.manifold("euclidean", dim=2, chart="stereographic"),
    ],
)
def test_any_manifold_of_two_numbers_is_drawn(space, ax):
    plot_boundary(learn(space, alframe.oracle("simulated", manifold=space, seed=1)), ax)
    assert legend(ax) == ["undecided", "boundary", "yes", "no"]


def test_an_estimate_has_no_band_and_says_so(ax):
    plot_boundary(learn(POOL), ax)
    assert legend(ax) == ["estimate, not proven", "yes", "no"]


def test_other_sizes_are_refused():
    with pytest.raises(alframe.ArgumentError, match="2 numbers, not 3"):
        plot_boundary(learn(alframe.manifold("euclidean", dim=3)))


def test_curves_show_the_means_that_exist(ax):
    result = alframe.simulate(PLANE, max_labels=9, trials=3, test_points=500, seed=0)
    assert plot_curves(result, ax) is ax
    drawn = {line.get_label(): line.get_ydata() for line in ax.lines}
    np.testing.assert_array_equal(drawn["radius / π"], result.curves["radius"].mean / np.pi)
    np.testing.assert_array_equal(drawn["bound, uniform"], result.curves["bound:uniform"].mean)
    ax.clear()
    plot_curves(alframe.simulate(POOL, max_labels=5, trials=2, test_points=50, seed=0), ax)
    assert legend(ax) == ["angle / π", "test error, uniform"]
