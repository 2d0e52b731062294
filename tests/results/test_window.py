import itertools
import pickle

import numpy as np
import pytest
from scipy.special import ndtr, ndtri

import alframe
from tests.results.given import NORMAL, cube, given
from tests.results.runs import ranges

RNG = np.random.default_rng


def corners(window):
    return np.array(list(itertools.product(*window.limits.values())))


@pytest.mark.parametrize("size", [1, 2, 4, pytest.param(12, marks=pytest.mark.slow)])
def test_in_a_ball_each_width_is_the_diameter_over_the_root_of_the_dimension(size):
    def room(*x):
        return 0.45 - np.linalg.norm(np.array(x) - 0.52, axis=0)

    result = given(room, cube(size))
    result.findings.answered[np.full(size, 0.4).tobytes()] = 1
    window = result.window()
    assert np.ptp(list(window.limits.values()), axis=1) == pytest.approx(0.9 / size**0.5, rel=0.04)
    assert (room(*corners(window).T) >= 0).all()
    assert window.source == "predicted"


def test_it_keeps_back_by_two_deviations():
    window = given(lambda a: 0.7 - a, cube(1), deviation=0.05).window()
    assert window.limits["x0"] == pytest.approx((0, 0.6), abs=0.003)
    assert given(lambda a: 0.07 - a, cube(1), deviation=0.05).window() is None


def test_a_bulge_in_a_face_and_a_hole_stay_outside():
    def room(a, b):
        return [
            0.8 - 0.3 * np.exp(-(((a - 0.5) / 0.2) ** 2)) - b,
            np.hypot(a - 0.9, b - 0.2) - 0.05,
        ]

    window = given(room, cube(2)).window()
    assert np.min(room(*window.sample(50_000, RNG(0)).T)) >= 0
    assert window.share == pytest.approx(0.85 * 0.5, rel=0.02)


def test_of_separate_regions_it_takes_the_wider_and_not_the_deeper():
    result = given(
        lambda a, b: np.maximum(50 * (0.1 - abs(a - 0.15)), 0.25 - abs(a - 0.7)), cube(2)
    )
    assert result.window().limits["x0"] == pytest.approx((0.45, 0.95), abs=0.005)
    assert result.window().limits["x1"] == (0, 1)
    assert result.window({"x0": 0.1}).limits["x0"] == pytest.approx((0.05, 0.25), abs=0.005)
    assert result.window({"x0": 0.35}) is None


def test_widths_count_on_a_log_scale():
    log = {"low": 1e-9, "high": 1e-5, "log": True}
    window = given(lambda c, b: 1 - np.log10(c / 1e-9) / 4 - b, {"c": log, "b": (0, 1)}).window()
    assert window.limits["c"] == pytest.approx((1e-9, 1e-7), rel=0.1)
    assert np.median(window.sample(4000, RNG(0))[:, 0]) == pytest.approx(1e-8, rel=0.2)
    assert len(repr(window.limits["c"][1])) <= 9


def test_on_steps_it_is_the_best_of_all_boxes():
    def room(a, b):
        return 30 - a * a - 3.3 * b

    parameters = {"a": {"low": 0, "high": 7, "step": 1}, "b": {"low": 0, "high": 9, "step": 0.5}}
    window = given(room, parameters).window()
    counts = [(a + 1) * (2 * b + 1) for a in range(8) for b in np.arange(19) / 2 if room(a, b) >= 0]
    assert window.share == pytest.approx(max(counts) / (8 * 19))
    assert (room(*corners(window).T) >= 0).all()
    assert set(window.sample(500, RNG(0))[:, 0]) == set(range(window.limits["a"][1] + 1))


def test_a_single_step_can_be_a_window():
    parameters = {"n": {"values": [1, 2, 4, 8]}, "b": (0, 1)}
    window = given(lambda n, b: 0.6 - abs(n - 4) - b, parameters).window()
    assert window.limits["n"] == (4, 4)
    assert window.limits["b"] == pytest.approx((0, 0.6), abs=0.004)


def test_it_allows_the_choices_that_are_worth_their_cost():
    metal = {"choices": ["tin", "iron", "lead", "gold"]}
    edges = np.array([0.7, 0.9, 0.1, -1])
    result = given(lambda m, b: edges[m.astype(int)] - b, {"metal": metal, "b": (0, 1)})
    assert result.window().limits["metal"] == ("tin", "iron")
    assert result.window().limits["b"] == pytest.approx((0, 0.7), abs=0.004)
    assert result.window().contains([["tin", 0.5], ["lead", 0.05]]).tolist() == [True, False]
    assert "lead" in result.window({"metal": "lead"}).limits["metal"]
    alone = given(lambda m: edges[m.astype(int)] - 0.5, {"metal": metal})
    assert alone.window().limits == {"metal": ("tin", "iron")}


def test_every_corner_keeps_the_constraints():
    constraint = {"terms": dict.fromkeys(cube(6), 1), "max": 3}
    result = given(lambda *x: 5 + x[0], cube(6), constraints=[constraint])
    assert result.classifier.manifold.contains(corners(result.window())).all()
    assert result.window().share == pytest.approx(0.5**6, rel=0.03)


@pytest.mark.parametrize(("asked", "risk"), [(None, 1e-3), (1e-6, 1e-6)])
def test_random_inputs_stay_random(asked, risk):
    result = given(lambda u, width: width - u, {"load": NORMAL, "width": (0, 8)})
    window = result.window(failure_below=asked)
    ((low, high),) = window.limits.values()
    assert high == 8 and 0.55 * risk < ndtr(-low) < 1.1 * risk
    assert window.failure_probability == pytest.approx(ndtr(-low), rel=0.06)
    assert window.sample(1000, RNG(0))[:, 0].std() == pytest.approx(1, abs=0.1)


def test_two_ways_to_fail_share_the_risk():
    window = given(lambda u, w: w - abs(u), {"load": NORMAL, "width": (0, 8)}).window()
    assert window.limits["width"][0] == pytest.approx(-ndtri(0.0005), abs=0.12)
    assert 2 * ndtr(-window.limits["width"][0]) < 0.0011


def bowl(x):
    return bool(x[0] ** 2 + 0.5 * x[1] < 0.6)


SHAPES = {
    "monotone": (alframe.version_space("monotone", hurts=["x0", "x1"]), bowl),
    "convex": ("convex", bowl),
    "concave": (alframe.version_space("convex", side="no"), lambda x: np.hypot(*(x - 1)) > 0.7),
    "polytope": ("polytope", lambda x: x[0] + 0.5 * x[1] < 0.6),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", SHAPES)
def test_a_proven_window_is_proven_at_every_point(name):
    shape, passes = SHAPES[name]
    result = alframe.learn(ranges(**cube(2)), passes, version_space=shape, max_labels=30, seed=0)
    window = result.window()
    points = np.vstack([corners(window), window.sample(500, RNG(0))])
    assert (window.source, window.confidence) == ("proven", None)
    assert set(result.verdicts(points)) == {"yes"} and all(map(passes, points))
    best = {"concave": 0.3, "polytope": 0.18}.get(name, 0.358)
    assert 0.7 * best < window.share <= best


@pytest.mark.slow
def test_under_monotone_the_best_answer_gives_the_window():
    examples = [([0.2, 0.9], True), ([0.6, 0.5], True), ([0.9, 0.1], True), ([0.8, 0.8], False)]
    settings = {"version_space": SHAPES["monotone"][0], "examples": examples, "max_labels": 0}
    result = alframe.Learner(ranges(**cube(2)), **settings).result()
    assert result.window(proven=True).share == pytest.approx(0.3, rel=0.01)
    assert result.window({"x0": 0.7}, proven=True).share == pytest.approx(0.09, rel=0.02)
    assert result.window({"x0": 0.95}, proven=True) is None


@pytest.mark.slow
def test_a_step_without_a_claim_needs_its_own_proof():
    space = ranges(a=(0, 1), n={"low": 1, "high": 3, "step": 1})
    shape = alframe.version_space("monotone", hurts=["a"])
    examples = [([0.8, 1], True), ([0.1, 2], True), ([0.7, 3], True), ([0.2, 2], False)]
    result = alframe.Learner(space, version_space=shape, examples=examples, max_labels=0).result()
    assert result.window(proven=True).limits["n"] == (1, 1)


@pytest.mark.parametrize("tolerance", [None, 0.02])
def test_a_plane_covers_only_boxes_whose_corners_pass_under_any_normal_left(tolerance):
    normal, rng = np.array([1, -0.6, 0.02, 0]), RNG(0)
    settings = {"version_space": "polytope", "max_labels": 30, "tolerance": tolerance, "audit": 0}
    result = alframe.learn(ranges(**cube(4)), lambda x: x @ normal < 0.3, seed=0, **settings)
    lows, highs = np.sort(rng.random((2, 300, 4)), axis=0)
    covered = result.findings.proof.covers(lows, highs)
    assert 20 < covered.sum() < 280
    for low, high in zip(lows[covered], highs[covered], strict=True):
        points = np.array(list(itertools.product(*zip(low, high, strict=True))))
        assert (points @ normal < 0.3).all() and result.certain(points).all()


@pytest.mark.slow
def test_under_noise_a_proof_has_a_confidence():
    rng = RNG(0)
    result = alframe.learn(
        ranges(a=(0, 1)),
        lambda x: (x[0] < 0.6) != (rng.random() < 0.05),
        version_space="polytope",
        noise=0.05,
        error=0.05,
        seed=0,
    )
    assert (result.window().source, result.window().confidence) == ("proven", 0.95)
    assert "confidence 0.95" in repr(result.window())


def test_a_no_that_the_model_ignores_is_outside():
    result = given(lambda a, b: 1 + a, cube(2))
    result.findings.answered[np.array([0.3, 0.6]).tobytes()] = 0
    assert not result.window().contains([0.3, 0.6])[0]
    assert result.window().share > 0.58


@pytest.mark.slow
def test_a_check_asks_the_corners_and_a_refuted_result_has_no_window():
    shape, space = SHAPES["monotone"][0], ranges(**cube(2))
    examples = [([0.6, 0.5], True), ([0.7, 0.6], False)]
    result = alframe.Learner(space, version_space=shape, examples=examples, max_labels=0).result()
    window = pickle.loads(pickle.dumps(result.window()))
    check = result.check(lambda x: True, n=60, within=window, seed=0)
    assert check.limit < 0.05 and window.contains([x for x, _ in check.pairs]).all()
    check = result.check(lambda x: sum(x) < 1.09, n=20, within=window, seed=0)
    assert check.failed_corners == [{name: high for name, (_, high) in window.limits.items()}]
    assert result.status == "refuted" and result.window() is None


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"including": {"wide": 1}}, "unknown parameter 'wide'"),
        ({"including": {"n": 1.5}}, "none of its steps"),
        ({"including": {"n": 9}}, "runs from 0 to 3"),
        ({"including": {"u": 0}}, "has a distribution"),
        ({"including": [1]}, "including must map"),
        ({"failure_below": 2}, "failure_below"),
    ],
)
def test_bad_arguments_name_the_cause(arguments, message):
    result = given(lambda u, n: n - u, {"u": NORMAL, "n": {"low": 0, "high": 3, "step": 1}})
    with pytest.raises(alframe.ArgumentError, match=message):
        result.window(**arguments)


@pytest.mark.slow
def test_under_scatter_it_respects_the_chance_and_modes_count_runs():
    rng, settings = RNG(0), {"spec": {"y": {"max": 0.7}}, "max_labels": 80, "seed": 0}

    def measure(x):
        return {"y": x[0] + 0.1 * rng.standard_normal()}

    result = alframe.learn(ranges(**cube(2)), measure, chance=0.9, **settings)
    assert 0.9 <= ndtr((0.7 - result.window().limits["x0"][1]) / 0.1) < 0.999
    assert "at least 90% of runs" in repr(result.window())
    assert result.failure_modes[0].probability == pytest.approx(0.3, abs=0.06)


def test_it_includes_several_values_of_a_parameter():
    parameters = {"a": (0, 1), "b": (0, 1), "kind": {"choices": ["p", "q", "r"]}}
    result = given(lambda a, b, kind: 1 - a - b - 0.3 * kind, parameters)
    limits = result.window({"a": [0.6, 0.1], "kind": ["p", "q"]}).limits
    assert limits["a"] == pytest.approx((0, 0.6), abs=0.01) and limits["kind"] == ("p", "q")
    assert limits["b"] == pytest.approx((0, 0.1), abs=0.01)
    assert result.window({"a": [0.6, 0.1], "kind": ["p", "r"]}) is None


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("RandomForestClassifier", {"n_estimators": 20}),
        ("KNeighborsClassifier", {}),
        ("LogisticRegression", {}),
    ],
)
def test_any_model_with_probabilities_gives_a_useful_window(name, settings):
    space = alframe.manifold("ranges", parameters=cube(2))
    model = alframe.version_space("model", estimator=name, settings=settings)
    result = alframe.learn(
        space, lambda x: x.sum() <= 1.4, version_space=model, max_labels=50, seed=0
    )
    window = result.window()
    assert window.share > 0.15  # the best holds 0.49
    assert sum(high for _, high in window.limits.values()) <= 1.4
