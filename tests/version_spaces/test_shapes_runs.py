"""Whole runs of `monotone` and `convex`."""

import json
import pickle

import numpy as np
import pytest

import alframe
from alframe_version_spaces.shapes.covers import Covers
from tests.simulators import TASKS
from tests.version_spaces.shape_regions import Region

SQUARE = alframe.manifold("ranges", parameters={"a": (0, 1), "b": (0, 1)})
LINE = alframe.manifold("ranges", parameters={"a": (0, 1)})
CLAIMS = {
    "monotone": alframe.version_space("monotone", hurts=["a", "b"]),
    "convex": alframe.version_space("convex", side="yes"),
}
BOTH = pytest.mark.parametrize("claim", CLAIMS.values(), ids=CLAIMS)
POINTS = np.random.default_rng(0).random((5000, 2))


def disc(x):
    """It has both shapes."""
    return (np.asarray(x) ** 2).sum(axis=-1) <= 0.6


def assert_sound(result, points=POINTS, truth=None):
    truth = disc(points) if truth is None else truth
    certain, predicted = result.certain(points), result.classifier.predict(points)
    assert (result.verdicts(points) == np.where(truth, "yes", "no"))[certain].all()
    assert (predicted == truth)[certain].all()
    assert np.mean(predicted != truth) <= result.error_bound


@pytest.fixture(scope="module", params=CLAIMS)
def checked(request):
    return alframe.learn(SQUARE, disc, version_space=CLAIMS[request.param], error=0.03, seed=0)


@pytest.mark.slow
def test_proven_points_make_the_check_cheap(checked):
    assert (checked.status, checked.confidence, checked.n_audited) == ("certified", 0.95, 20)
    assert checked.history.roles.count("check") < checked.n_checked / 3
    assert_sound(checked)


def test_the_rule_survives_json_and_pickle(checked, tmp_path):
    checked.classifier.save(tmp_path / "rule.json")
    copies = (
        alframe.Classifier.load(tmp_path / "rule.json"),
        pickle.loads(pickle.dumps(checked.classifier)),
    )
    for copy in copies:
        assert (copy.predict(POINTS) == checked.classifier.predict(POINTS)).all()
        assert np.allclose(copy.predict_proba(POINTS), checked.classifier.predict_proba(POINTS))


def test_scores_and_probabilities_agree_with_the_proof(checked):
    points = np.vstack([POINTS, checked.history.points])
    points = points[checked.certain(points)]
    assert (checked.classifier.predict_proba(points)[:, 1] == disc(points)).all()
    assert ((checked.classifier.decision_function(points) >= 0) == disc(points)).all()


@pytest.mark.parametrize(
    "damage",
    [
        {"proofs": [{"points": [[0.5]], "labels": [True]}]},
        {"proofs": [{"points": [[0.5, 0.5]], "labels": [2]}]},
        {"proofs": [{"points": [[0.5, None]], "labels": [True]}]},
        {"proofs": [{"points": [[0.5, 0.5]], "labels": ["no"]}]},
        {"proofs": [{"points": [[0.5, 0.5]]}]},
        {"proofs": []},
        {"tolerance": -1},
        {"options": {"helps": ["c"]}},
        {"options": None},
    ],
)
def test_a_damaged_rule_is_refused(checked, damage, tmp_path):
    checked.classifier.save(path := tmp_path / "rule.json")
    data = json.loads(path.read_text())
    data["model"]["shape"] |= damage
    path.write_text(json.dumps(data))
    with pytest.raises(alframe.ArgumentError, match="damaged"):
        alframe.Classifier.load(path)


@BOTH
def test_a_model_that_does_not_learn_cannot_bet_for_ever(claim):
    """It is sure of yes well beyond the boundary, whatever the answers."""
    shape = claim.blank(SQUARE, 0).given(POINTS[:20] / 4, np.ones(20, dtype=bool))
    wanted = np.array([[0.56, 0.56], [0.55, 0.57], [0.57, 0.55]])
    for count in range(2):
        turn = alframe.Turn(1, (), (), 0, set(), 0, count)
        (point,) = Covers(shape, lambda x: 1.0 * disc(x / 1.5), turn, directly=True).of(wanted)
        shape = shape.given(np.vstack([shape.points, point]), np.append(shape.labels, disc(point)))
    assert shape.verdicts(wanted).tolist() == [0, -1, -1]
    assert shape.points[-2].sum() > 1.2


def test_a_threshold_costs_the_logarithm_of_the_error():
    claim = alframe.version_space("monotone", helps="a")
    result = alframe.learn(LINE, lambda x: x[0] >= 0.3, version_space=claim, error=1e-4, audit=0)
    assert (result.status, result.confidence, result.n_labels) == ("certified", None, 14)
    assert result.error_bound == pytest.approx(2**-14, rel=1e-3)


def test_an_interval_costs_twice_that():
    result = alframe.learn(
        LINE, lambda x: 0.6 <= x[0] <= 0.8, version_space="convex", error=1e-3, audit=0, seed=0
    )
    assert (result.status, result.confidence) == ("certified", None)
    assert result.n_labels <= 24


@BOTH
def test_a_budget_ends_with_a_bound_that_always_holds(claim):
    result = alframe.learn(SQUARE, disc, version_space=claim, max_labels=30, seed=0)
    assert result.confidence is None
    assert 1 - result.certain(POINTS).mean() - 0.02 < result.error_bound < 0.5
    assert_sound(result)


@pytest.mark.slow
@BOTH
@pytest.mark.parametrize("rows", [False, True], ids=["grid", "rows"])
def test_no_error_proves_every_point(claim, rows):
    steps = {"low": 0, "high": 1, "step": 0.05}
    space = SQUARE if rows else alframe.manifold("ranges", parameters={"a": steps, "b": steps})
    points = POINTS[:400] if rows else space.listed_points()[0]
    density = alframe.density("empirical", rows=points) if rows else None
    result = alframe.learn(
        space, disc, version_space=claim, density=density, error=0, audit=3, seed=0
    )
    assert (result.status, result.error_bound, result.confidence) == ("certified", 0, None)
    assert result.certain(points).all()
    assert result.n_labels < 60
    assert_sound(result, points)


@BOTH
def test_with_a_tolerance_only_rows_clear_of_the_boundary_are_proven(claim):
    rows = 0.05 + 0.9 * POINTS[:60]
    clear = rows[np.abs(np.hypot(*rows.T) - 0.6**0.5) > 0.05]
    settings = {"version_space": claim, "error": 0, "tolerance": 0.003, "audit": 0, "seed": 0}
    for rows, status in [(clear, "certified"), ([*clear, (0.3**0.5, 0.3**0.5)], "precision")]:
        result = alframe.learn(
            SQUARE, disc, density=alframe.density("empirical", rows=rows), **settings
        )
        assert result.status == status
        assert result.certain(clear).all()
        assert_sound(result, clear)


@pytest.mark.slow
@pytest.mark.parametrize("shape", CLAIMS)
@pytest.mark.parametrize("seed", range(2))
def test_random_regions_end_with_true_bounds(shape, seed):
    rng, tolerance = np.random.default_rng(seed), 0.004 * seed
    region = Region(shape, 2 + seed, rng, choices=seed == 0)
    result = alframe.learn(
        region.space,
        lambda x: region.rounded(x[None], tolerance)[0],
        version_space=region.claim,
        error=0.2,
        tolerance=tolerance,
        audit=6,
        seed=seed,
    )
    listed = region.space.listed_points()
    points = listed[0] if listed else region.space.sample(2000, rng)
    assert result.status == "certified"
    assert_sound(result, points, region.rounded(points, tolerance))


def test_a_refutation_names_the_parameter_and_smooth_goes_on():
    claim = alframe.version_space("monotone", helps=["b"], hurts=["a"])
    result = alframe.learn(SQUARE, disc, version_space=claim, error=0.01, seed=0)
    (better, yes), (worse, no) = result.conflict
    assert (result.status, result.error_bound, yes, no) == ("refuted", None, True, False)
    assert worse[0] <= better[0]
    assert worse[1] > better[1]
    assert "'b' does not always help" in result.reason
    assert 'version_space="smooth"' in result.reason
    assert result.n_labels < 30
    assert not result.certain(POINTS).any()


def test_a_dent_is_found_long_before_the_goal():
    def dented(x):
        return disc(x) and np.hypot(*(x - 0.55)) > 0.25

    result = alframe.learn(SQUARE, dented, version_space="convex", error=0.001, seed=0)
    assert result.status == "refuted"
    assert [label for _, label in result.conflict] in ([False, True, True], [False, *[True] * 3])
    assert result.n_labels < 50


def test_a_false_claim_about_a_real_simulator_is_refuted():
    pytest.importorskip("cantera")
    task = TASKS["ignition"]
    space = alframe.manifold("ranges", parameters=task.parameters)
    claim = alframe.version_space("monotone", helps=list(task.parameters))
    result = alframe.learn(space, task.passes, version_space=claim, error=0.05, seed=0)
    assert result.status == "refuted"


@BOTH
def test_undoing_a_wrong_answer_lifts_the_refutation(claim):
    learner = alframe.Learner(SQUARE, version_space=claim, max_labels=60, seed=0)
    for _ in range(16):
        learner.tell(query := learner.ask(), disc(query.point))
    yes = learner.result().history.points[learner.result().history.labels]
    learner.tell(
        learner.ask(), False, point=yes.mean(axis=0) * (1 if claim is CLAIMS["convex"] else 0)
    )
    assert learner.result().status == "refuted"
    learner.undo()
    assert learner.result().status == "running"
    assert_sound(learner.result())


@pytest.mark.slow
@BOTH
def test_a_resumed_run_asks_what_an_unbroken_one_does(claim, tmp_path):
    settings = {"version_space": claim, "error": 0.2, "audit": 4, "seed": 1}
    whole = alframe.learn(SQUARE, disc, **settings)
    for count in (13, 9, 1000):
        with alframe.Learner(SQUARE, journal=tmp_path / "journal", **settings) as learner:
            while count and not learner.done:
                learner.tell(query := learner.ask(), disc(query.point))
                count -= 1
            result = learner.result()
    assert (result.history.points == whole.history.points).all()
    assert result.error_bound == whole.error_bound


def test_a_tolerance_lifts_a_slight_refutation(tmp_path):
    def nearly(x):
        return x[0] + 0.01 * x[1] <= 0.5

    claim = alframe.version_space("monotone", helps=["b"], hurts=["a"])
    settings = {"version_space": claim, "max_labels": 12, "journal": tmp_path / "j", "seed": 0}
    examples = [((0.495, 0.1), True), ((0.495, 0.9), False)]
    assert alframe.learn(SQUARE, nearly, examples=examples, **settings).status == "refuted"
    result = alframe.learn(SQUARE, nearly, tolerance=0.01, **settings)
    assert (result.status, len(result.history.examples)) == ("budget", 2)
    assert_sound(result, POINTS, nearly(POINTS.T))


@BOTH
def test_a_changed_space_is_proven_afresh(claim, tmp_path):
    settings = {"version_space": claim, "max_labels": 15, "journal": tmp_path / "j", "seed": 0}
    small = alframe.manifold("ranges", parameters={"b": (0, 0.7), "a": (0, 0.7)})
    before = alframe.learn(small, disc, **settings)
    with pytest.warns(UserWarning, match="'a' was"):
        after = alframe.learn(SQUARE, disc, **settings)
    inside = POINTS[POINTS.max(axis=1) < 0.7]
    assert (after.verdicts(inside) == before.verdicts(inside[:, ::-1])).all()
    assert after.error_bound > 0.98 - after.certain(POINTS).mean()
    assert_sound(after)


@pytest.mark.slow
@BOTH
def test_batches_with_skips_and_examples(claim):
    examples = [(point, bool(disc(point))) for point in POINTS[:10]]
    learner = alframe.Learner(SQUARE, version_space=claim, error=0.05, examples=examples, seed=0)
    sizes = []
    while not learner.done:
        sizes.append(len(batch := learner.ask_batch(6)))
        for query in reversed(batch):
            learner.skip(query) if query.id in (3, 8) else learner.tell(query, disc(query.point))
    assert (learner.result().status, sizes[:3]) == ("certified", [6, 6, 6])
    assert_sound(learner.result())


@BOTH
def test_noise_is_outvoted(claim):
    rng = np.random.default_rng(0)

    def noisy(x):
        return bool(disc(x)) != (rng.random() < 0.05)

    result = alframe.learn(
        SQUARE, noisy, version_space=claim, error=0.2, noise=0.05, audit=4, seed=0
    )
    assert (result.status, result.confidence) == ("certified", 0.95)
    assert_sound(result)


@BOTH
def test_measurements_predict_where_nothing_is_proven(claim):
    settings = {"spec": {"power": {"max": 0.6}}, "max_labels": 15, "audit": 0, "seed": 0}
    result = alframe.learn(SQUARE, lambda x: {"power": x @ x}, version_space=claim, **settings)
    assert np.mean(result.classifier.predict(POINTS) != disc(POINTS)) < 0.005
    assert result.limits.keys() == {"power <= 0.6"}
    assert_sound(result)


STEPS = {"low": 1, "high": 4, "step": 1}
MIXED = {"a": (0, 1), "b": (0, 1), "n": STEPS, "corner": {"choices": ["x", "y"]}, "fixed": 25}


@pytest.mark.parametrize(
    ("name", "options", "parameters", "message"),
    [
        ("monotone", {"helps": ["a"]}, MIXED, "across 'b'"),
        ("monotone", {"helps": ["a", "bb"]}, MIXED, "Did you mean 'b'"),
        ("monotone", {"helps": ["a", "b", "corner"]}, MIXED, "'corner' have no order"),
        ("monotone", {"helps": ["a", "b"], "hurts": ["a"]}, MIXED, "'a' is in both"),
        ("monotone", {"helps": [0]}, MIXED, "lists of parameters' names"),
        ("monotone", {}, {"n": STEPS}, "helps or hurts"),
        ("monotone", {"helps": ["fixed"]}, {"n": STEPS, "fixed": 25}, "that varies"),
        ("convex", {}, {"corner": MIXED["corner"]}, "a number and varies"),
        ("convex", {"side": True}, MIXED, '"yes" or "no"'),
        ("convex", {}, dict.fromkeys("abcdef", (0, 1)), "at most 5 parameters"),
        ("convex", {}, None, "'empirical'"),
    ],
)
def test_a_claim_that_does_not_fit_is_refused(name, options, parameters, message):
    space = (
        alframe.manifold("ranges", parameters=parameters)
        if parameters
        else alframe.manifold("sphere", dim=2)
    )
    with pytest.raises(alframe.ArgumentError, match=message):
        alframe.Learner(space, version_space=alframe.version_space(name, **options), max_labels=9)


def test_a_parameter_with_steps_may_be_left_out_and_a_fixed_one_named():
    space = alframe.manifold("ranges", parameters=MIXED)
    claim = alframe.version_space("monotone", helps=["a", "fixed"], hurts=["b"])
    examples = [((0.5, 0.5, 2, 0), True)]
    result = alframe.Learner(space, version_space=claim, examples=examples, max_labels=9).result()
    points = [(0.6, 0.4, 2, 0), (0.6, 0.4, 3, 0), (0.6, 0.4, 2, 1), (0.6, 0.6, 2, 0)]
    assert result.certain(points).tolist() == [True, False, False, False]
