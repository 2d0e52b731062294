"""What a user gets who sets no option."""

import inspect
import math
import threading
from concurrent.futures import Executor, Future

import attrs
import numpy as np
import pytest
from sklearn.metrics import get_scorer

import alframe
from alframe.loop.settings import Settings

SQUARE = alframe.manifold("ranges", parameters={"a": (0, 1), "b": (0, 1)})
LINES = [alframe.manifold("ranges", parameters={name: (0, 1)}) for name in "ab"]
POINTS = np.random.default_rng(5).random((20_000, 2))


def holed(x):
    return (x[..., 0] > 0.3) & (np.hypot(x[..., 0] - 0.7, x[..., 1] - 0.5) > 0.126)


@pytest.mark.slow
@pytest.mark.parametrize("space", [SQUARE, alframe.manifold("product", factors=LINES)])
def test_no_plane_is_assumed_among_ranges(space):
    result = alframe.learn(space, holed, error=0.04, seed=0)
    assert result.assumptions[0].startswith("nothing about the region")
    assert np.mean(result.classifier.predict(POINTS) != holed(POINTS)) <= result.error_bound


def test_the_papers_manifolds_keep_their_planes():
    result = alframe.learn(alframe.manifold("sphere", dim=2), lambda x: x[0] > 0, error=1e-6)
    assert result.status == "certified" and result.confidence is None


@pytest.mark.parametrize("named", ["polytope", alframe.version_space("monotone", hurts=["commit"])])
def test_bisection_is_cheap_once_its_assumption_is_named(named):
    commits = alframe.manifold("ranges", parameters={"commit": {"low": 1, "high": 40, "step": 1}})
    result = alframe.learn(commits, lambda x: x[0] < 23, version_space=named, error=0, seed=0)
    assert result.status == "certified" and result.n_labels <= 12
    assert result.verdicts([[22], [23]]).tolist() == ["yes", "no"]


def test_a_journal_of_a_plane_keeps_its_answers_under_the_default(tmp_path):
    settings = {"error": 0.1, "seed": 0, "journal": tmp_path / "j"}
    plane = alframe.learn(SQUARE, lambda x: x[0] > 0.3, version_space="polytope", **settings)
    assert np.array_equal(
        alframe.Learner(SQUARE, **settings).result().history.points, plane.history.points
    )


@pytest.mark.slow
@pytest.mark.parametrize("broken", [{"y": math.nan}, {"y": [math.nan] * 3}, False])
@pytest.mark.parametrize("stop", [{"error": 0.05}, {"max_labels": 5}])
def test_runs_that_never_give_a_number_are_no_result(tmp_path, broken, stop):
    settings = {"spec": {"y": {"max": 0.5}}, "seed": 0, "journal": tmp_path / "j", **stop}
    with pytest.raises(alframe.OracleError, match="set-up is probably broken") as error:
        alframe.learn(SQUARE, lambda x: broken, **settings)
    result = error.value.result
    assert result.n_labels <= 20 and result.status == "precision" and result.error_bound is None
    mended = alframe.learn(SQUARE, lambda x: {"y": x[0]}, **settings)
    assert np.array_equal(mended.history.labels, mended.history.points[:, 0] <= 0.5)


@pytest.mark.slow
def test_skips_are_named_where_they_prevent_a_bound():
    def oracle(x):
        if x[0] * x[1] > 0.4:
            raise alframe.Skip
        return x[0] > 0.3

    result = alframe.learn(SQUARE, oracle, error=0.05, seed=0)
    assert result.status == "precision" and "noisy" not in result.reason
    assert "skipped" in result.reason and "answer no where it cannot run" in result.reason


@pytest.mark.slow
@pytest.mark.parametrize("classes", [["reject", "accept"], ["accept", "reject"], ["c", "a", "b"]])
def test_scikit_learn_reads_the_classes_in_its_own_order(classes):
    def oracle(x):
        return classes[int(x[0] * 0.999 * len(classes))]

    classifier = alframe.learn(SQUARE, oracle, classes=classes, max_labels=30, seed=0).classifier
    X, y = POINTS[:500], list(map(oracle, POINTS[:500]))
    assert classifier.classes_.tolist() == sorted(classes)
    assert np.mean(classifier.classes_[classifier.predict_proba(X).argmax(axis=1)] == y) > 0.9
    assert get_scorer("roc_auc" if len(classes) == 2 else "roc_auc_ovr")(classifier, X, y) > 0.95


class Silent(Executor):
    """As Dask's, its futures never say that they run."""

    def submit(self, function, *arguments):
        future = Future()
        finish = threading.Timer(
            0.3, lambda: future.cancelled() or future.set_result(function(*arguments))
        )
        finish.start()
        return future


def test_ctrl_c_keeps_the_answers_of_an_executor_that_reports_nothing(monkeypatch):
    from alframe.loop.asking import Workers

    wait, interrupts = Workers._next, [KeyboardInterrupt()]

    def interrupted(self, cancelling):
        if interrupts:
            raise interrupts.pop()
        return wait(self, cancelling)

    monkeypatch.setattr(Workers, "_next", interrupted)
    with pytest.raises(KeyboardInterrupt) as error:
        alframe.learn(SQUARE, holed, max_labels=20, workers=4, executor=Silent())
    assert error.value.result.n_labels == 4


@pytest.mark.parametrize("function", [alframe.learn, alframe.Learner])
def test_every_setting_shows_with_its_type_and_default(function):
    shown = inspect.signature(function).parameters
    assert all(p.kind is not p.VAR_KEYWORD and p.annotation is not p.empty for p in shown.values())
    assert all(shown[field.name].default == field.default for field in attrs.fields(Settings))


@pytest.mark.parametrize(
    "setting",
    [{"search": 9}, {"per_factor": True}, {"audit": 5}, {"tolerance": 0.1}, {"diameter": 1}],
)
def test_a_setting_that_does_nothing_is_refused(setting):
    with pytest.raises(alframe.ArgumentError, match=f"{next(iter(setting))} does nothing"):
        alframe.Learner(SQUARE, max_labels=5, **setting)


@attrs.frozen
class Ring(alframe.Manifold):
    point_size = 2

    def sample(self, count, rng):
        turn, radius = rng.uniform(0, 2 * np.pi, count), rng.uniform(900, 1000, count)
        return np.column_stack([radius * np.cos(turn), radius * np.sin(turn) / 1e6])


def test_a_manifold_that_only_samples_runs_and_is_asked_only_at_its_points(tmp_path):
    result = alframe.learn(Ring(), lambda x: x[0] > 300, error=0.1, seed=0, journal=tmp_path / "j")
    points = Ring().sample(4000, np.random.default_rng(1))
    assert np.mean(result.classifier.predict(points) != (points[:, 0] > 300)) <= result.error_bound
    assert np.all(np.hypot(*(result.history.points * [1, 1e6]).T) >= 900)
    assert result.status == "certified" and "smooth" in result.report()
    with pytest.raises(alframe.ArgumentError, match="planes need"):
        alframe.Learner(Ring(), version_space="polytope", error=0.1)


def test_an_option_may_have_the_name_of_a_capabilitys_member():
    @attrs.frozen
    class Below(alframe.Density):
        bound: float = 0.5

        def sample(self, manifold, count, rng):
            return self.bound * manifold.sample(count, rng)

    space, settings = alframe.manifold("ranges", parameters={"a": (0, 1)}), {"density": Below()}
    result = alframe.learn(space, lambda x: x[0] > 0.3, error=0.2, seed=0, **settings)
    assert result.status == "certified"
    with pytest.raises(alframe.ArgumentError, match="no bound for planes"):
        alframe.Learner(space, version_space="polytope", error=0.1, **settings)


def test_a_function_that_expects_keywords_is_told_how_points_come():
    space = alframe.manifold("ranges", parameters={"a": (0, 1), "b": (0, 1)})
    with pytest.raises(alframe.OracleError, match="named=True"):
        alframe.learn(space, lambda a, b: a > b, max_labels=5)


def test_a_stop_under_the_spec_is_named():
    space = alframe.manifold("ranges", parameters={"a": (0, 1)})
    with pytest.raises(alframe.ArgumentError, match="spec: give 'max_labels'"):
        alframe.Learner(space, spec={"y": {"max": 1}, "max_labels": 30})
