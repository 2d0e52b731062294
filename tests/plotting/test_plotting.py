import io

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.collections import LineCollection
from matplotlib.colors import to_hex
from matplotlib.contour import ContourSet
from matplotlib.figure import Figure

import alframe
from alframe.plotting import plot_boundary, plot_curves, plot_history
from tests.planar import plane_unless_measured

PLANE = alframe.manifold("euclidean", dim=2)
RANGES = alframe.manifold(
    "ranges", parameters={r"cost $\oops$": (1, 50), "mhz": {"low": 100, "high": 3000, "log": True}}
)
SQUARE = alframe.manifold("ranges", parameters=dict.fromkeys("ab", (0, 1)))
CUBE = alframe.manifold("ranges", parameters=dict.fromkeys("abc", (0, 1)))
POOL = alframe.manifold("pool", rows=np.random.default_rng(0).normal(size=(80, 2)))


@pytest.fixture
def ax():
    return Figure().add_subplot()


def learn(space=PLANE, oracle=lambda x: x[0] + x[1] > 1, **settings):
    settings = plane_unless_measured(space, settings)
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


def test_history_draws_the_estimate_where_there_is_no_bound(ax):
    result = learn(SQUARE, lambda x: x[0] > x[1] ** 2, version_space="smooth")
    plot_history(result, ax)
    assert ax.lines[0].get_xydata()[-1].tolist() == [12, result.estimated_error]
    assert legend(ax) == ["the model's estimate, not a bound"]


def test_nothing_is_predicted_before_any_answer(ax):
    plot_boundary(learn(SQUARE, max_labels=0), ax)
    assert not contours(ax)


def test_slices_lie_at_the_values_that_they_state():
    weights = {"a": 1, "b": 2, "c": -1}
    result = learn(CUBE, lambda x: x @ [*weights.values()] > 1.2, max_labels=40)
    figure = plot_boundary(result).figure
    pyplot.close(figure)
    assert len({(panel.get_xlabel(), panel.get_ylabel()) for panel in figure.axes}) == 3
    for panel in figure.axes:
        name, value = panel.get_title().removeprefix("at ").split("=")
        drawn = [weights[panel.get_xlabel()], weights[panel.get_ylabel()]]
        sums = contours(panel)[-1].get_paths()[0].vertices @ drawn + weights[name] * float(value)
        np.testing.assert_allclose(sums, 1.2, atol=0.03)


def test_a_slice_can_be_chosen(ax):
    plot_boundary(learn(CUBE), ax, along=["c", "a"], at={"b": 0.25})
    assert (ax.get_xlabel(), ax.get_ylabel(), ax.get_title()) == ("c", "a", "at b=0.25")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"at": {"d": 0}}, "'d'"),
        ({"at": {"a": 2}}, "runs from 0 to 1"),
        ({"at": dict.fromkeys("abc", 0)}, "must leave out"),
        ({"along": ["a", "b", "c"]}, "one or two"),
        ({"along": "a", "at": {"a": 0}}, "one or two"),
    ],
)
def test_a_bad_slice_is_refused(ax, arguments, message):
    with pytest.raises(alframe.ArgumentError, match=message):
        plot_boundary(learn(CUBE, max_labels=2), ax, **arguments)


def test_a_slice_passes_through_the_point_that_refuted_the_run(ax):
    result = learn(CUBE, lambda x: x @ x < 1, error=0.01, max_labels=None, audit=20)
    plot_boundary(result, ax, along=["a", "b"])
    point = result.conflict[-1][0]
    assert ax.get_title() == f"at c={point[2]:.12g}"
    assert "refuting" in legend(ax) and "undecided" not in legend(ax)
    assert ax.collections[-1].get_offsets().tolist() == [point[:2].tolist()]


def test_the_boundary_is_coloured_by_the_limit_that_binds(ax):
    spec = {"$width": {"max": 0.6}, "height$": {"max": 0.4}}
    plot_boundary(learn(SQUARE, lambda x: dict(zip(spec, x, strict=True)), spec=spec), ax)
    named = {
        text.get_text(): to_hex(handle.get_color())
        for text, handle in zip(ax.get_legend().texts, ax.get_legend().legend_handles, strict=True)
        if "<=" in text.get_text()
    }
    lines = [artist for artist in ax.collections if isinstance(artist, LineCollection)]
    places = {to_hex(line.get_color()[0]): np.vstack(line.get_segments()) for line in lines}
    np.testing.assert_allclose(places[named["$width <= 0.6"]][:, 0], 0.6, atol=0.02)
    np.testing.assert_allclose(places[named["height$ <= 0.4"]][:, 1], 0.4, atol=0.02)


def test_each_class_has_its_region(ax):
    names = [r"$\oops$", "_middle", "top"]
    result = learn(SQUARE, lambda x: names[min(int(3 * x[1]), 2)], classes=names, max_labels=24)
    plot_boundary(result, ax)
    assert legend(ax)[1:] == names
    regions = [contour.get_paths()[0] for contour in contours(ax) if contour.filled]
    inside = [path.contains_points([(0.5, 0.1), (0.5, 0.5), (0.5, 0.9)]) for path in regions]
    assert np.array_equal(inside, np.eye(3))
    ax.figure.savefig(io.BytesIO())


def test_choices_steps_constraints_and_fixed_values(ax):
    parameters = {
        "size": {"values": [64, 8, 16, 256]},
        "volts": (0, 1),
        "corner": {"choices": ["slow", r"$\oops$"]},
        "celsius": 25,
    }
    constraints = [{"terms": {"size": 1, "volts": 200}, "max": 356}]
    space = alframe.manifold("ranges", parameters=parameters, constraints=constraints)
    result = learn(space, lambda x: x[1] > 0.3, version_space="smooth")
    figure = plot_boundary(result).figure
    pyplot.close(figure)
    titles = [panel.get_title() for panel in figure.axes]
    assert titles == ["at corner=slow, celsius=25", r"at corner=$\oops$, celsius=25"]
    first = figure.axes[0]
    assert [tick.get_text() for tick in first.get_xticklabels()] == ["8", "16", "64", "256"]
    excluded = contours(first)[-1].get_paths()[0]
    assert excluded.contains_points([(256, 0.6), (256, 0.4), (64, 0.9)]).tolist() == [1, 0, 0]
    plot_boundary(result, ax, along=["volts", "corner"])
    assert [tick.get_text() for tick in ax.get_yticklabels()] == parameters["corner"]["choices"]
    for drawn in (figure, ax.figure):
        drawn.savefig(io.BytesIO())


def test_a_pool_of_categories_is_not_drawn_as_numbers(ax):
    rows = pd.DataFrame({"kind": list("abcab"), "size": range(5)})
    result = learn(alframe.manifold("pool", rows=rows), lambda x: True, max_labels=2)
    with pytest.raises(alframe.ArgumentError, match="plain numbers"):
        plot_boundary(result, ax)


def test_curves_show_the_means_that_exist(ax):
    result = alframe.simulate(PLANE, max_labels=9, trials=3, test_points=500, seed=0)
    assert plot_curves(result, ax) is ax
    drawn = {line.get_label(): line.get_ydata() for line in ax.lines}
    np.testing.assert_array_equal(drawn["radius / π"], result.curves["radius"].mean / np.pi)
    np.testing.assert_array_equal(drawn["bound, uniform"], result.curves["bound:uniform"].mean)
    ax.clear()
    plot_curves(alframe.simulate(POOL, max_labels=5, trials=2, test_points=50, seed=0), ax)
    assert legend(ax) == ["angle / π", "test error, uniform"]
