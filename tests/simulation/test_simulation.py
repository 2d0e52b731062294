import csv
import subprocess
import sys
import tracemalloc

import attrs
import joblib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import alframe
from alframe.geometry import random_directions, unit
from alframe.simulation import Simulation, trials
from alframe.simulation.curves import summarise
from alframe.simulation.running import prepare
from alframe.simulation.scoring import error_rates
from alframe_version_spaces.box import BoxCell
from tests.simulation.direct_trial import direct_trial, same_start

SPHERE = {"name": "sphere", "dim": 4}
TORUS = {"name": "torus", "dim": 3}
RANGES = {
    "name": "ranges",
    "parameters": {"volts": (0.7, 1.2), "mhz": {"low": 100, "high": 3000, "log": True}},
}
ROWS = np.random.default_rng(0).normal(50, 3, (150, 3))
POOL = {"name": "pool", "rows": ROWS}
MIXED = {"name": "product", "factors": [SPHERE, {"name": "euclidean", "dim": 1}]}
VON_MISES = {"name": "von-mises", "kappa": 2}


def simulate(space=SPHERE, **options):
    defaults = {"max_labels": 30, "trials": 5, "test_points": 600, "seed": 1}
    return alframe.simulate(space, **defaults | options)


def table(simulation):
    return np.array([attrs.astuple(curve) for curve in simulation.curves.values()])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("space", "densities", "settings"),
    [
        (SPHERE, ["uniform", "aspherical", VON_MISES], {"version_space": "simplex"}),
        (SPHERE, None, {"error": 0.1}),
        (SPHERE, None, {"noise": 0.1}),
        (SPHERE, None, {"version_space": "posterior"}),
        (
            {"name": "euclidean", "dim": 3, "center": 50, "scale": 3},
            {"name": "empirical", "rows": ROWS},
            {},
        ),
        (TORUS, VON_MISES, {"per_factor": True}),
        (TORUS, None, {}),
        (MIXED, None, {}),
        (RANGES, None, {}),
        (POOL, None, {}),
        (POOL, None, {"version_space": "polytope"}),
    ],
)
def test_errors_are_those_of_scoring_every_point_after_every_label(
    space, densities, settings, monkeypatch
):
    monkeypatch.setattr(trials, "SEGMENT", 16)
    experiment = prepare(space, densities, 40, 700, 1, None, 3, settings)
    learner, oracle, _ = experiment.start(0)
    manifold = experiment.manifold
    samples = [
        density.sample(manifold, 700, trials.stream(3, trials.TEST_POINTS, position))
        for position, density in enumerate(experiment.densities.values())
    ]
    expected = []
    for _ in range(41):
        classifier = alframe.Classifier(
            manifold, alframe.Normals.of(manifold, learner.hypotheses.certificate.normals)
        )
        expected.append(
            [np.mean(classifier.predict(x) != oracle.classifier.predict(x)) for x in samples]
        )
        if not learner.done:
            query = learner.ask()
            learner.tell(query, oracle.answer(query))
    (trial,) = experiment.run(range(1))
    assert np.ptp(expected) > 0
    assert trial.curves[-len(samples) :].T.tolist() == expected


@given(seed=st.integers(0, 2**32), sizes=st.lists(st.integers(2, 6), min_size=1, max_size=3))
def test_scoring_is_exact_for_classifiers_that_wander(seed, sizes):
    rng = np.random.default_rng(seed)
    truth = [random_directions(1, size, rng)[0] for size in sizes]
    points = [random_directions(900, size, rng) for size in sizes]
    scales = 10 ** rng.uniform(-4, 1, (30, 1))
    centers = [unit(normal + scales * rng.normal(size=(30, len(normal)))) for normal in truth]
    true = np.all([x @ normal >= 0 for x, normal in zip(points, truth, strict=True)], axis=0)
    said = np.all([c @ x.T >= 0 for x, c in zip(points, centers, strict=True)], axis=0)
    assert error_rates(points, truth, centers).tolist() == (said != true).mean(axis=1).tolist()


def test_a_classifier_wrong_everywhere_does_not_overflow_the_count():
    points, normal = random_directions(2000, 3, np.random.default_rng(0)), np.eye(3)[0]
    assert error_rates([points], [normal], [np.array([-normal, normal])]).tolist() == [1, 0]


def test_curves_are_those_of_the_papers_method_done_directly():
    space, densities = {"name": "sphere", "dim": 9}, ["uniform", "aspherical"]
    experiment = prepare(space, densities, 120, 5000, 1, None, 0, {"version_space": "simplex"})
    tests = experiment.tests()
    curves = experiment.trial(0, tests).curves[:, 10:]
    direct = direct_trial(*same_start(experiment, 0), [test[0] for test in tests], 120)
    assert curves[-2:].tolist() == direct[-2:].tolist()
    np.testing.assert_allclose(curves[:2], direct[:2], rtol=1e-6)


def test_uniform_error_is_the_angle_over_pi_and_below_the_bound():
    result = simulate(trials=20, test_points=20_000)
    angle, error, bound = (result.curves[n] for n in ("angle", "error:uniform", "bound:uniform"))
    np.testing.assert_allclose(error.mean, angle.mean / np.pi, atol=0.005)
    assert (error.mean < bound.mean).all() and bound.mean[-1] < 0.05
    assert (result.trials, result.escapes, result.statuses) == (20, 0, {"budget": 20})


def test_the_summary_is_numpys():
    curves = 1e6 + np.random.default_rng(0).random((9, 1, 4))
    result = summarise((trials.Trial(c, "budget", False) for c in curves), ["x"], np.arange(4), 0)
    expected = [curves.mean(0), curves.std(0, ddof=1), curves.min(0), curves.max(0)]
    np.testing.assert_allclose(table(result)[0], np.array(expected)[:, 0], rtol=1e-7)


def test_a_run_that_ends_early_keeps_its_last_values():
    result = simulate(error=0.1, max_labels=3000)
    assert result.statuses == {"certified": 5} and len(result.labels) == 3001
    assert 0.05 < result.curves["bound:uniform"].max[-1] <= 0.1
    assert (table(result)[..., 50:] == table(result)[..., -1:]).all()


def test_without_a_guarantee_there_are_errors_but_no_bounds():
    result = simulate(POOL)
    assert np.isnan(table(result)[[0, 1, 3]]).all()
    assert result.curves["error:uniform"].mean[-1] < 0.03
    assert "none" in repr(result)


def test_wrong_answers_show_as_escapes_unless_the_learner_votes():
    fooled = simulate(flips=0.2, max_labels=60)
    assert fooled.escapes >= 4 and "left the certified radius" in repr(fooled)
    voted = simulate(noise=0.2, confidence=0.999, max_labels=300)
    assert voted.escapes == 0 and voted.curves["radius"].max[-1] < 1


class Contradicted(BoxCell):
    def cut(self, direction, label, slack):
        super().cut(direction, label, slack)
        self.n_cuts = getattr(self, "n_cuts", 0) + 1
        self.conflict = (0, 1) if self.n_cuts == 12 else ()


class Fragile(alframe.PlaneVersionSpace):
    def start(self, frame):
        return Contradicted(frame)


def test_a_refuted_run_has_no_bound_from_then_on():
    result = simulate(version_space=Fragile())
    assert result.statuses == {"refuted": 5}
    assert np.isnan(result.curves["bound:uniform"].mean).tolist() == [False] * 12 + [True] * 19
    assert np.isfinite(result.curves["error:uniform"].mean).all()


@pytest.mark.parametrize("space", [RANGES, POOL, {"name": "pool", "rows": [[0.0]] * 9 + [[1.0]]}])
def test_targets_split_the_points_that_can_be_asked(space):
    manifold, rng = alframe.registry.resolve("manifold", space), np.random.default_rng(0)
    directions = manifold.to_sphere(manifold.sample(50_000, rng))
    for _ in range(50):
        assert 0 < np.mean(directions @ trials.draw_target(manifold, rng) >= 0) < 1


def test_every_reads_the_same_curves_less_often():
    sparse = simulate(every=7)
    assert sparse.labels.tolist() == [0, 7, 14, 21, 28, 30]
    np.testing.assert_array_equal(table(sparse), table(simulate())[..., sparse.labels])


def test_densities_of_one_kind_get_their_own_names():
    result = simulate(density=[VON_MISES, VON_MISES | {"kappa": 9}], trials=1)
    assert list(result.curves)[-2:] == ["error:von-mises", "error:von-mises-2"]


def test_the_seed_decides_the_results_and_a_fresh_one_is_reported():
    first = simulate(seed=None)
    np.testing.assert_array_equal(table(first), table(simulate(seed=first.seed)))
    assert (table(first) != table(simulate(seed=first.seed + 1))).any()
    assert first.curves["angle"].std.min() > 0


@pytest.mark.parametrize("backend", ["threading", "multiprocessing"])
def test_other_back_ends_give_the_same_results(backend):
    with joblib.parallel_config(backend=backend):
        threaded = simulate(workers=3, trials=7)
    np.testing.assert_array_equal(table(threaded), table(simulate(trials=7)))


SCRIPT = """
import sys
import attrs, distributed, joblib, numpy as np
import alframe
from alframe_version_spaces.box import BoxCell

@attrs.frozen
class Mine(alframe.PlaneVersionSpace):
    def start(self, frame):
        return BoxCell(frame)

class Shifted(alframe.PlaneBound):
    def sample(self, manifold, count, rng):
        return manifold.sample(count, rng) + 0.1
    def bound(self, certificate):
        return 1.0

def curves(**options):
    # In this many dimensions BLAS uses its threads, and they change its rounding.
    result = alframe.simulate({"name": "sphere", "dim": 400}, version_space="mine", max_labels=20,
                              density="shifted", trials=4, test_points=100, seed=5, **options)
    return result.curves["angle"].mean.tolist(), result.curves["error:shifted"].std.tolist()

if __name__ == "__main__":
    alframe.register({"mine": Mine, "shifted": Shifted})
    expected = curves()
    assert curves(workers=2) == expected
    with (
        distributed.LocalCluster(
            n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        distributed.Client(cluster) as client,
        joblib.parallel_config(backend="dask"),
    ):
        assert curves(progress=True) == expected
        done = client.run(lambda dask_worker: dask_worker.state.executed_count)
        assert sum(done.values()) >= 4, done
"""


@pytest.mark.slow
def test_components_from_a_script_give_the_same_results_in_processes_and_on_dask(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    (tmp_path / "script.py").write_text(SCRIPT)
    run = subprocess.run(
        [sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    assert "4 trials on sphere" in run.stderr


@pytest.mark.slow
def test_memory_does_not_grow_with_the_trials():
    def peak(count):
        tracemalloc.start()
        simulate(trials=count, error=0.9, max_labels=20_000, test_points=10)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    peak(1)
    assert peak(45) < 1.2 * peak(15)


def test_files_hold_the_curves_exactly(tmp_path):
    result = simulate(POOL, seed=2**70, max_labels=5)
    result.save(tmp_path / "curves")
    loaded = Simulation.load(tmp_path / "curves")
    np.testing.assert_array_equal(table(loaded), table(result))
    assert repr(loaded) == repr(result) and loaded.seed == 2**70
    result.to_csv(tmp_path / "curves.csv")
    rows = list(csv.DictReader((tmp_path / "curves.csv").read_text().splitlines()))
    assert [row["labels"] for row in rows] == list("012345")
    assert [float(row["angle:std"]) for row in rows] == result.curves["angle"].std.tolist()


def test_other_files_are_refused(tmp_path):
    (tmp_path / "empty").touch()
    (tmp_path / "text").write_text("labels")
    np.save(tmp_path / "array.npy", [1])
    np.savez(tmp_path / "pickled.npz", curves=np.array([{}]))
    for name in ("missing", "empty", "text", "array.npy", "pickled.npz"):
        with pytest.raises(alframe.ArgumentError, match="simulation"):
            Simulation.load(tmp_path / name)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"trials": 0}, "trials"),
        ({"max_labels": 10**9}, "max_labels"),
        ({"test_points": 10**9}, "test_points can be at most"),
        ({"every": 0}, "every"),
        ({"workers": 0}, "workers"),
        ({"flips": 0.5}, "flips"),
        ({"seed": -1}, "seed"),
        ({"density": []}, "at least one"),
        ({"density": ["uniform", "asperical"]}, "aspherical"),
        ({"space": RANGES, "density": ["uniform", "aspherical"]}, "does not work"),
        ({"space": RANGES, "version_space": "simplex"}, "polytope"),
        ({"journal": "run.db"}, "no journal"),
        ({"eror": 0.1}, "error"),
    ],
)
def test_bad_arguments_are_refused_by_name(options, cause):
    with pytest.raises(alframe.ArgumentError, match=cause):
        simulate(**options)
