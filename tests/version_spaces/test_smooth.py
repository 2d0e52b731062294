"""`smooth` with yes and no."""

import numpy as np
import pytest

import alframe
from alframe_version_spaces.smooth import hypotheses, signs
from tests.simulators import AWKWARD, TASKS

DISC = TASKS["ball2"]
SQUARE = alframe.manifold("ranges", parameters=DISC.parameters)


def learn(space, oracle, labels, **settings):
    settings = {"version_space": "smooth", "max_labels": labels, "seed": 0} | settings
    return alframe.learn(space, oracle, **settings)


def learner(**settings):
    return alframe.Learner(SQUARE, version_space="smooth", max_labels=60, seed=0, **settings)


def true_error(task, labels, oracle=None, **settings):
    space = alframe.manifold("ranges", parameters=task.parameters)
    return task.error(learn(space, oracle or task.passes, labels, **settings).classifier.predict)


def answer(run, count):
    points = []
    for _ in range(count):
        query = run.ask()
        run.tell(query, DISC.passes(query.point))
        points.append(query.point.tolist())
    return points


@pytest.mark.slow
@pytest.mark.parametrize("name", ["corner", "island"])
def test_it_finds_a_side_of_two_percent_from_no_labels(name):
    assert AWKWARD[name].truth[1].mean() == pytest.approx(0.02, abs=0.002)
    assert true_error(AWKWARD[name], 80) < 0.006


def test_it_does_not_call_a_whole_island_wrong():
    task, rng = AWKWARD["island"], np.random.default_rng(0)
    points = np.vstack([rng.random((60, 2)), rng.normal([0.63, 0.28], 0.08, (40, 2))])
    run = learner(examples=list(zip(points, task.labels(points), strict=True)))
    assert task.error(run.result().classifier.predict) < 0.007


@pytest.mark.slow
def test_it_finds_a_second_region():
    assert true_error(AWKWARD["union"], 100) < 0.03  # the smaller disc holds 7%


@pytest.mark.slow
@pytest.mark.parametrize("inside", [True, False])
def test_it_keeps_the_edge_between_two_faces_on_either_side(inside):
    result = learn(SQUARE, lambda x: bool(x[0] < 0.6 and x[1] < 0.7) == inside, 70)
    beside_the_corner = [[0.585, 0.685], [0.615, 0.685], [0.585, 0.715]]
    assert (result.classifier.predict(beside_the_corner) == inside).tolist() == [True, False, False]


def test_it_overrules_a_few_wrong_answers():
    wrong = [([0.42, 0.55], False), ([0.95, 0.05], True), ([0.9, 0.95], True)]
    result = learn(SQUARE, DISC.passes, 70, examples=wrong)
    assert result.classifier.predict([x for x, _ in wrong]).tolist() == [True, False, False]
    assert DISC.error(result.classifier.predict) < 0.03


@pytest.mark.slow
@pytest.mark.parametrize("seed", [303, 304])
def test_many_right_answers_near_the_boundary_are_not_taken_for_wrong(seed):
    assert true_error(TASKS["grid3"], 180, seed=seed) < 0.01


@pytest.mark.slow
def test_it_survives_many_wrong_answers_with_noise():
    def error(seed):
        rng = np.random.default_rng(seed)
        return true_error(
            DISC, 120, lambda x: DISC.passes(x) != (rng.random() < 0.15), noise=0.15, seed=seed
        )

    assert np.median([error(seed) for seed in range(5)]) < 0.06  # one run in five is worse


@pytest.mark.slow
@pytest.mark.parametrize(
    "space",
    [
        alframe.manifold("circle"),
        alframe.manifold("sphere", dim=2),
        alframe.manifold("torus", dim=2),
        alframe.manifold("euclidean", dim=2),
        alframe.manifold("linear-no-bias", dim=3),
        alframe.manifold("pool", rows=np.random.default_rng(0).standard_normal((400, 2))),
        alframe.manifold("product", factors=[alframe.manifold("circle"), SQUARE]),
    ],
    ids=lambda space: type(space).__name__,
)
def test_it_learns_a_curved_region_on_every_manifold(space):
    points = space.sample(2000, np.random.default_rng(1))

    def scores(points):
        first, second, *_ = space.model_coordinates(np.atleast_2d(points)).T
        return first + second**2

    level = np.median(scores(points))
    result = learn(space, lambda x: bool(scores(x)[0] > level), 40)
    assert result.classifier.score(points, scores(points) > level) > 0.92


def test_it_asks_only_steps_and_values_that_keep_the_constraints():
    parameters = {
        "a": {"low": 0, "high": 20, "step": 1},
        "b": {"values": [9, 1, 4, 16]},
        "c": (0, 1),
    }
    constraints = [{"terms": {"a": 1, "b": 1}, "max": 25}]
    space = alframe.manifold("ranges", parameters=parameters, constraints=constraints)
    result = learn(space, lambda x: bool(x[0] * x[2] + x[1] < 11), 40)
    a, b, _ = result.history.points.T
    assert set(a) <= set(range(21)) and set(b) <= {1, 4, 9, 16} and np.all(a + b <= 25)
    points = space.sample(2000, np.random.default_rng(1))
    assert result.classifier.score(points, points[:, 0] * points[:, 2] + points[:, 1] < 11) > 0.93


def test_it_asks_each_point_of_a_small_grid_once_and_stops():
    steps = {"low": 0, "high": 3, "step": 1}
    space = alframe.manifold("ranges", parameters={"a": steps, "b": steps})
    result = learn(space, lambda x: bool(x @ x < 7), 100)
    points = result.history.points
    assert len(np.unique(points, axis=0)) == len(points) == 16
    assert result.classifier.score(points, (points**2).sum(axis=1) < 7) == 1


def test_a_choice_with_few_answers_borrows_the_shape_of_the_others():
    space = alframe.manifold("ranges", parameters=DISC.parameters | {"c": {"choices": list("xyz")}})
    rng = np.random.default_rng(0)
    rows = np.column_stack([rng.random((123, 2)), [0] * 60 + [1] * 60 + [2] * 3])
    examples = [(row, DISC.passes(row[:2])) for row in rows]
    run = alframe.Learner(space, version_space="smooth", max_labels=1, examples=examples, seed=0)
    new = np.column_stack([rng.random((2000, 2)), np.full(2000, 2)])
    assert (
        run.result().classifier.score(new, DISC.labels(new[:, :2])) > 0.8
    )  # always no scores 0.66


@pytest.mark.slow
def test_it_learns_three_classes():
    def regime(points):
        return np.digitize(np.linalg.norm(points, axis=-1), [0.6, 0.95])

    classifier = learn(SQUARE, regime, 50, classes=[0, 1, 2]).classifier
    points = np.random.default_rng(1).random((2000, 2))
    assert classifier.score(points, regime(points)) > 0.95
    assert np.array_equal(classifier.predict_proba(points).argmax(1), classifier.predict(points))


def test_a_batch_spreads_along_the_boundary():
    run = learner()
    answer(run, 28)
    batch = np.array([query.point for query in run.ask_batch(6)])
    gaps = np.linalg.norm(batch[:, None] - batch, axis=2)[np.triu_indices(6, 1)]
    assert gaps.min() > 0.05
    assert np.median(np.abs(DISC.simulate(batch)["distance"] - 0.33)) < 0.05


@pytest.mark.slow
def test_it_learns_around_a_part_where_questions_are_skipped():
    run, skips = learner(), 0
    while run.n_labels < 40:
        query = run.ask()
        if query.point[0] > 0.6:
            run.skip(query)
            skips += 1
        else:
            run.tell(query, DISC.passes(query.point))
    points = np.random.default_rng(1).random((2000, 2)) * [0.6, 1]
    assert skips < 25 and run.result().classifier.score(points, DISC.labels(points)) > 0.96


def test_a_resume_and_an_undo_ask_what_an_unbroken_run_does(tmp_path):
    unbroken = answer(learner(), 26)
    with learner(journal=tmp_path / "run.db") as run:
        points = answer(run, 17)
        query = run.ask()
        run.tell(query, not DISC.passes(query.point))
        run.result()
        run.undo()
        points += answer(run, 4)
    with learner(journal=tmp_path / "run.db") as run:
        assert points + answer(run, 5) == unbroken


def test_of_too_many_answers_it_keeps_those_near_the_boundary(monkeypatch):
    monkeypatch.setattr(signs, "MOST_FITTED", 400)
    points = np.random.default_rng(1).random((3000, 2))
    classifier = (
        learner(examples=list(zip(points, DISC.labels(points), strict=True))).result().classifier
    )
    assert DISC.error(classifier.predict) < 0.003  # 400 at random leave about 0.8%


def test_the_estimate_is_near_the_true_error_and_never_zero():
    result = learn(SQUARE, DISC.passes, 40)
    assert 1 / 4 < result.estimated_error / DISC.error(result.classifier.predict) < 4
    assert result.error_bound is None
    assert learn(SQUARE, lambda x: {"y": 1.0}, 8, spec={"y": {"min": 0}}).estimated_error >= 0.1


def test_input_past_its_limits_is_refused_before_any_question():
    def oracle(point):
        pytest.fail("a question was asked")

    with pytest.raises(alframe.ArgumentError, match="at most 1,024 coordinates"):
        learn(alframe.manifold("sphere", dim=1024), oracle, 10)
    with pytest.raises(alframe.ArgumentError, match="at most 32 classes"):
        learn(SQUARE, oracle, 10, classes=list(range(33)))
    with pytest.raises(alframe.ArgumentError, match="at most 3,000 questions"):
        learn(SQUARE, oracle, 3001)


def test_a_run_with_a_goal_stops_learning_at_the_limit(monkeypatch):
    monkeypatch.setattr(hypotheses, "MOST_ASKED", 8)
    assert learn(SQUARE, DISC.passes, 200, error=0.05).history.roles.count("cut") == 8
