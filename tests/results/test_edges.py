import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import alframe
from tests.results.runs import from_examples, learn, ranges

RISING = alframe.version_space("monotone", helps=["x"], hurts=["load"])
AXES = {
    "plain": (1, 100),
    "log": {"low": 1, "high": 100, "log": True},
    "steps": {"low": 1, "high": 100, "step": 3},
    "fine steps": {"low": 1, "high": 100, "step": 0.01},
    "values": {"values": [64, 1, 8, 100, 20, 33, 47]},
}


def nearest_inward(name, value, side):
    """The next value from `value` toward the edge that the axis allows, or one very near."""
    if name == "values":
        values = sorted(AXES[name]["values"])
        return values[values.index(value) + side]
    return value + side * {"steps": 3, "fine steps": 0.01}.get(name, 1e-7)


@pytest.mark.slow
@pytest.mark.parametrize("version_space", ["polytope", RISING], ids=["plane", "monotone"])
@pytest.mark.parametrize("name", AXES)
def test_the_true_edge_lies_between_the_nearest_proven_values(name, version_space):
    def threshold(load):  # a plane in the axis' own scale
        return 10 * 4**load if name == "log" else 10.505 + 30 * load

    space = ranges(x=AXES[name], load=(0, 1))
    result = learn(
        space,
        lambda p: p[0] > threshold(p[1]),
        version_space=version_space,
        max_labels=16,
        examples=[([1, 0], False), ([100, 1], True)],
    )
    for load in (0.2, 0.45, 0.8):
        (edge,) = result.edges("x", at={"load": load})
        assert (edge.below, edge.above) == (False, True)
        assert edge.no <= threshold(load) < edge.yes and edge.no < edge.estimate <= edge.yes
        assert all(space.can_ask(np.array([x, load], dtype=float)) for x in edge[:3])
        beside = nearest_inward(name, edge.estimate, -1)
        assert result.classifier.predict([[edge.estimate, load], [beside, load]]).tolist() == [1, 0]
        for value, side, verdict in ((edge.yes, -1, "yes"), (edge.no, 1, "no")):
            assert result.verdicts([value, load]) == verdict
            assert result.verdicts([nearest_inward(name, value, side), load]) != verdict


@settings(max_examples=10)
@given(st.integers(0, 2**32))
def test_monotone_edges_are_those_that_the_answers_imply(seed):
    rng = np.random.default_rng(seed)
    points, load = rng.random((15, 2)), rng.random()
    labels = points[:, 0] > 0.2 + 0.6 * points[:, 1] ** 2
    examples = [*zip(points, labels, strict=True), ([0, 0], False), ([1, 1], True)]
    space = ranges(x=(0, 1), load=(0, 1))
    result = from_examples(space, RISING, examples)
    yes = min(x for (x, other), label in examples if label and other >= load)
    no = max(x for (x, other), label in examples if not label and other <= load)
    edges = result.edges("x", at={"load": load})
    assert (edges[0].no, edges[-1].yes) == pytest.approx((no, yes), abs=1e-9)
    assert edges[0].no <= no and edges[-1].yes >= yes


def test_each_crossing_of_a_disc_is_found_and_proven():
    convex = alframe.version_space("convex", side="yes")
    space = ranges(x=(-1, 1), y=(-1, 1))
    result = learn(space, lambda p: p @ p < 0.5, version_space=convex, max_labels=45)
    enters, leaves = result.edges("x", at={"y": 0.1})
    assert (enters.above, leaves.above) == (True, False)
    assert enters.no <= -0.7 < enters.yes and leaves.yes < 0.7 <= leaves.no
    assert (enters.estimate, leaves.estimate) == pytest.approx((-0.7, 0.7), abs=0.05)
    assert result.edges("x", at={"y": 0.95}) == []


def test_a_constraint_is_no_edge_and_hides_what_lies_beyond():
    space = ranges([{"terms": {"x": 1, "load": 1}, "max": 1.2}], x=(0, 1), load=(0, 1))
    result = learn(space, lambda p: p[0] > 0.5, error=1e-3)
    (edge,) = result.edges("x", at={"load": 0.6})
    assert edge.no <= 0.5 < edge.yes <= 0.6
    assert result.edges("x", at={"load": 0.8}) == []


def test_choices_are_given_by_name():
    space = ranges(x=(0, 1), corner={"choices": ["slow", "fast"]}, celsius=25)
    shape = alframe.version_space("monotone", helps=["x"])
    result = learn(space, lambda p: p[0] > 0.7 - 0.4 * p[1], version_space=shape, max_labels=14)
    for corner, true in (("slow", 0.7), ("fast", 0.3)):
        (edge,) = result.edges("x", at={"corner": corner})
        assert true - 0.1 < edge.no <= true < edge.yes < true + 0.1
    with pytest.raises(alframe.ArgumentError, match="no order"):
        result.edges("corner", at={"x": 0.5})
    with pytest.raises(alframe.ArgumentError, match="fixed at 25"):
        result.edges("celsius", at={"x": 0.5, "corner": "slow"})


def test_an_estimate_proves_nothing_and_names_its_classes():
    names = ["ice", "water", "steam"]
    space = ranges(celsius=(-100, 200))
    result = learn(
        space, lambda p: names[int(p[0] > 0) + int(p[0] > 100)], classes=names, max_labels=20
    )
    melts, boils = result.edges("celsius")
    assert melts[1:5] == (None, None, "ice", "water") and boils[3:5] == ("water", "steam")
    assert melts.likely[0] < 0 < melts.likely[1]
    assert (melts.estimate, boils.estimate) == pytest.approx((0, 100), abs=10)


def test_a_refuted_run_proves_no_edge():
    result = learn(ranges(x=(0, 1), y=(0, 1)), lambda p: p[0] > p[1] ** 2, error=0.01, audit=20)
    (edge,) = result.edges("x", at={"y": 0.5})
    assert result.status == "refuted" and edge.yes is None and edge.no is None


@pytest.mark.parametrize(
    ("name", "at", "message"),
    [
        ("z", {"load": 0}, "'z'"),
        ("x", None, "must give a value to 'load'"),
        ("x", {"lode": 0}, "Did you mean 'load'"),
        ("x", {"load": 2}, "runs from 0 to 1"),
        ("x", {"load": math.nan}, "load"),
        ("x", {"load": [0, 1]}, "one value"),
        ("x", {"x": 0, "load": 0}, "leave it out"),
        ("x", [0.5], "must map"),
    ],
)
def test_a_bad_line_is_refused(name, at, message):
    result = learn(ranges(x=(0, 1), load=(0, 1)), lambda p: p[0] > p[1], max_labels=3)
    with pytest.raises(alframe.ArgumentError, match=message):
        result.edges(name, at=at)


def test_edges_need_limits_and_an_answer():
    with pytest.raises(alframe.ArgumentError, match="'euclidean' has none"):
        learn(alframe.manifold("euclidean", dim=1), lambda p: p[0] > 0, max_labels=3).edges("x0")
    with pytest.raises(alframe.ArgumentError, match="before the first answer"):
        from_examples(ranges(x=(0, 1)), "polytope", []).edges("x")


def test_an_estimate_is_predicted_yes_among_any_number_of_rows():
    space = ranges(x=AXES["log"], load=(0, 1))
    result = learn(space, lambda p: p[0] > 10 * 4 ** p[1], version_space="smooth", max_labels=50)
    for load in np.linspace(0, 1, 11):
        (edge,) = result.edges("x", at={"load": load})
        for count in (1, 2, 33):
            assert result.classifier.predict([[edge.estimate, load]] * count).all()


def test_a_line_without_an_edge_says_where_one_could_hide():
    space = alframe.manifold("ranges", parameters={"x": (0, 100)})
    examples = [([x], False) for x in (0, 10, 20, 30, 40, 50, 75, 85, 100)]
    edges = alframe.Learner(space, examples=examples, max_labels=0).result().edges("x")
    assert edges == [] and edges.unexplored == pytest.approx((50, 75), abs=0.2)
    assert edges.doubted == (0, 100) and "could hide" in repr(edges)
