"""A study that changes keeps its answers."""

import numpy as np
import pandas as pd
import pytest

import alframe
from alframe.loop.examples import FileExamples
from tests.truth import Counted, answer

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def ranges(**parameters):
    return alframe.manifold("ranges", parameters={"a": (0, 1), "b": (0, 1)} | parameters)


def plane(x):
    return bool(2 * x[0] + 1.1 * x[1] > 1.437)


def is_true(result, oracle=plane):
    points = result.classifier.manifold.sample(20_000, np.random.default_rng(0))
    wrong = result.classifier.predict(points) != [oracle(x) for x in points]
    return result.status == "certified" and wrong.mean() <= result.error_bound


@pytest.fixture
def path(tmp_path):
    return tmp_path / "study.db"


def test_narrowing_sets_answers_aside_and_widening_brings_them_back(path):
    first = alframe.learn(
        ranges(), plane, version_space="polytope", error=0.01, seed=0, journal=path
    )
    with pytest.warns(UserWarning, match="has changed.*a"):
        narrow = alframe.learn(
            ranges(a=(0.4, 1)), plane, version_space="polytope", error=0.01, journal=path
        )
    assert is_true(narrow) and narrow.history.points[:, 0].min() >= 0.4
    assert "set aside" in narrow.notes[-1]
    wide = alframe.learn(
        ranges(a=(-1, 2)), plane, version_space="polytope", error=0.01, journal=path
    )
    assert is_true(wide)
    assert np.array_equal(wide.history.points[: first.n_labels], first.history.points)


def test_reading_a_changed_study_leaves_the_file_alone(path):
    alframe.learn(ranges(), plane, version_space="polytope", error=0.01, seed=0, journal=path)
    before = path.read_bytes()
    for journal in (path, alframe.Journal(path, read_only=True)):
        with alframe.Learner(
            ranges(a=(0, 2)), version_space="polytope", error=0.01, journal=journal
        ) as learner:
            assert learner.result().n_labels > 20
    assert path.read_bytes() == before


def test_a_freed_parameter_keeps_its_old_value(path):
    oracle = alframe.oracle("function", function=lambda a, b, c: a + b + c > 1.2, named=True)
    first = alframe.learn(
        ranges(c=0.25), oracle, version_space="polytope", error=0.02, seed=0, journal=path
    )
    freed = alframe.learn(
        ranges(c=(0, 1)), oracle, version_space="polytope", error=0.02, journal=path
    )
    assert (freed.history.points[: first.n_labels, 2] == 0.25).all()
    assert is_true(freed, lambda x: x.sum() > 1.2)
    with pytest.raises(alframe.JournalError, match="'d'"):
        alframe.Learner(
            ranges(c=(0, 1), d=(0, 1)), version_space="polytope", error=0.02, journal=path
        )


def test_a_question_that_was_open_can_still_be_told(path):
    with alframe.Learner(
        ranges(), version_space="polytope", error=0.01, seed=0, journal=path
    ) as learner:
        corner = learner.ask()
    with alframe.Learner(
        ranges(a=(0.2, 0.8)), version_space="polytope", error=0.01, journal=path
    ) as learner:
        assert not learner.pending
        learner.tell(learner.query(corner.id), plane(corner.point))
        assert learner.n_labels == 0
    assert (
        alframe.Learner(ranges(), version_space="polytope", error=0.01, journal=path).n_labels == 1
    )


def measure(x):
    return {"sum": x.sum(), "parts": x, "unlimited": 1e-300}


def test_a_changed_spec_relabels_with_no_call(path):
    settings = {"version_space": "polytope", "max_labels": 12, "seed": 0, "journal": path}
    first = alframe.learn(ranges(), measure, spec={"sum": {"max": 1}}, **settings)
    assert first.history.labels.tolist() == (first.history.points.sum(1) <= 1).tolist()
    spec = {"parts": {"min": 0.3}, "unlimited": {"max": 1}}
    second = alframe.Learner(ranges(), spec=spec, **settings).result()
    assert second.history.labels.tolist() == (first.history.points.min(1) >= 0.3).tolist()
    assert {numbers["unlimited"] for numbers in second.history.measurements} == {1e-300}
    assert alframe.Learner(ranges(), spec={"new": {"max": 1}}, **settings).n_labels == 0


def test_a_verdict_without_numbers_does_not_outlive_its_spec(path):
    settings = {"version_space": "posterior", "max_labels": 10, "seed": 0, "journal": path}
    alframe.learn(ranges(), lambda x: x.sum() <= 1, **settings | {"max_labels": 6})
    with alframe.Learner(ranges(), spec={"sum": {"max": 1}}, **settings) as learner:
        learner.tell(learner.ask(), False)
        assert answer(learner, measure).n_labels == 10
    assert alframe.Learner(ranges(), spec={"sum": {"max": 2}}, **settings).n_labels == 4


def test_nor_does_it_come_back_as_an_example(path):
    verdicts = [([x, x], 2 * x <= 1.5) for x in np.linspace(0, 1, 11)]
    for limit, count in ((1.5, 11), (0.9, 0), (1.5, 11)):
        settings = {"spec": {"sum": {"max": limit}}, "version_space": "polytope", "journal": path}
        with alframe.Learner(ranges(), examples=verdicts, error=0.01, **settings) as learner:
            assert len(answer(learner, measure, 1).history.examples) == count


def test_verdicts_after_a_spec_was_dropped_belong_to_it(path):
    settings = {"version_space": "posterior", "seed": 0, "journal": path}
    alframe.learn(ranges(), measure, spec={"sum": {"max": 1}}, max_labels=3, **settings)
    alframe.learn(ranges(), lambda x: x.sum() <= 1, max_labels=8, **settings)
    assert alframe.Learner(ranges(), max_labels=8, **settings).n_labels == 8
    other = alframe.Learner(ranges(), spec={"sum": {"max": 2}}, max_labels=8, **settings)
    assert other.n_labels == 3


def test_an_undone_answer_does_not_fix_a_length(path):
    settings = {"spec": {"parts": {"min": 0.3}}, "version_space": "posterior", "journal": path}
    with alframe.Learner(ranges(), max_labels=5, **settings) as learner:
        learner.tell(learner.ask(), {"parts": [1, 2, 3]})
        learner.undo()
        answer(learner, measure)
    assert alframe.Learner(ranges(), max_labels=5, **settings).n_labels == 5


def test_a_new_limit_keeps_series_of_any_length(path):
    settings = {"version_space": "posterior", "max_labels": 5, "journal": path}
    with alframe.Learner(ranges(), spec={"sum": {"max": 1}}, **settings) as learner:
        for length in (2, 3, 2):
            learner.tell(learner.ask(), {"sum": 0, "peaks": np.ones(length)})
    assert alframe.Learner(ranges(), spec={"peaks": {"max": 1}}, **settings).n_labels == 3


def test_a_pool_may_lose_all_the_rows_of_one_sitting(path):
    rows = np.random.default_rng(0).random((40, 2))
    few, many = (alframe.manifold("pool", rows=table) for table in (rows[:6], rows))
    alframe.learn(few, plane, max_labels=6, seed=0, journal=path)
    alframe.learn(many, plane, max_labels=12, journal=path)
    assert alframe.Learner(few, max_labels=12, journal=path).n_labels == 6


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"parts": [1, 2]}, "lacks the measurement 'sum'"),
        ({"sum": "1", "parts": [1, 2]}, "'sum' must be numbers"),
        ({"sum": 1, "parts": []}, "empty"),
        (True, "maps sum, parts"),
        (0.0, "maps sum, parts"),
    ],
)
def test_bad_measurements_can_be_told_again(bad, cause):
    spec = {"sum": {"max": 1}, "parts": {"min": 0}}
    learner = alframe.Learner(ranges(), spec=spec, version_space="posterior", max_labels=9)
    answer(learner, measure, 1)
    with pytest.raises(alframe.ArgumentError, match=cause):
        learner.tell(learner.ask(), bad)
    for no in (False, {"sum": 0, "parts": [1, np.nan]}, {"sum": 0, "parts": np.nan}):
        learner.tell(learner.ask(), no)
    assert learner.result().history.labels[1:].tolist() == [False] * 3


def test_a_bare_number_points_to_spec():
    with pytest.raises(alframe.ArgumentError, match="spec"):
        alframe.learn(ranges(), lambda x: 0.7, version_space="polytope", error=0.1)


def test_two_class_names_reach_every_corner(path, tmp_path):
    def oracle(x):
        return 9 if plane(x) else 2

    result = alframe.learn(
        ranges(), oracle, version_space="polytope", classes=[2, 9], error=0.01, seed=0, journal=path
    )
    result.classifier.save(tmp_path / "rule.json")
    for classifier in (result.classifier, alframe.Classifier.load(tmp_path / "rule.json")):
        assert classifier.score([[0, 0], [1, 1]], [2, 9]) == 1
    assert result.verdicts([[0.1, 0.1], [0.9, 0.9]]).tolist() == ["2", "9"]
    swapped = alframe.Learner(
        ranges(), version_space="polytope", classes=[9, 2], error=0.01, journal=path
    ).result()
    assert swapped.history.labels.tolist() == [oracle(x) for x in result.history.points]


def test_a_class_can_be_added_but_not_taken_away(path):
    settings = {"max_labels": 12, "seed": 0, "journal": path}
    alframe.learn(
        ranges(), lambda x: "ab"[plane(x)], version_space="polytope", classes=["a", "b"], **settings
    )
    with pytest.raises(alframe.ArgumentError, match=r"two classes. Use one of:.*smooth"):
        alframe.Learner(ranges(), classes=["c", "b", "a"], version_space="polytope", **settings)
    with alframe.Learner(ranges(), classes=["c", "b", "a"], **settings) as learner:
        history = learner.result().history
    assert history.labels.tolist() == ["ab"[plane(x)] for x in history.points]
    with pytest.raises(alframe.JournalError, match="class 'b'"):
        alframe.Learner(ranges(), version_space="polytope", classes=["a", "c"], **settings)


@pytest.mark.slow
@pytest.mark.parametrize("strategy", ["box", "simplex", "polytope"])
def test_any_answer_can_be_withdrawn(path, strategy):
    space = alframe.manifold("euclidean", dim=2)
    settings = {"error": 1e-3, "seed": 0, "version_space": strategy, "journal": path}
    with alframe.Learner(space, **settings) as learner:
        before = answer(learner, plane, 18)
        assert learner.undo(7).id == learner.ask().id == 7
        assert answer(learner, plane, 1).error_bound == before.error_bound
        with pytest.raises(alframe.ArgumentError, match="no query"):
            learner.undo(99)
    assert is_true(alframe.learn(space, plane, **settings))


def test_examples_come_as_a_table_and_may_lie_outside():
    table = pd.DataFrame(
        {"b": [0.1, 0.9, 0.5, 0.5], "note": "x", "a": [0.2, 0.8, 7, 0.5], "Label": [0, 1, 1, None]}
    )
    with pytest.warns(UserWarning, match="1 example is set aside"):
        result = alframe.Learner(
            ranges(), version_space="polytope", examples=table, error=0.1
        ).result()
    assert [(x.tolist(), y) for x, y in result.history.examples] == [
        ([0.2, 0.1], False),
        ([0.8, 0.9], True),
    ]


def test_old_runs_come_as_a_table_of_measurements():
    table = pd.DataFrame({"a": [0.1, 0.9], "b": 0.5, "v[0]": [1, 1], "v[1]": [2, 5]})
    settings = {"spec": {"v": {"max": 3}}, "version_space": "posterior", "max_labels": 1}
    examples = alframe.Learner(ranges(), examples=table, **settings).result().history.examples
    assert [numbers["v"].tolist() for _, numbers in examples] == [[1, 2], [1, 5]]


def test_a_series_of_examples_goes_by_the_index_of_a_shuffled_table():
    table = pd.DataFrame({"a": np.arange(10.0), "b": 1.0}).sample(frac=1, random_state=0)
    labels = (table["a"] > 4).astype(object).where(table["a"] != 2)
    pool = alframe.manifold("pool", rows=table)
    examples = alframe.Learner(pool, examples=labels, max_labels=1).result().history.examples
    assert sorted((x[0], y) for x, y in examples) == [(a, a > 4) for a in range(10) if a != 2]
    with pytest.raises(alframe.ArgumentError, match="index of examples"):
        alframe.Learner(pool, examples=pd.Series([True], index=[99]), max_labels=1)


def test_examples_by_index_never_land_on_other_rows(path):
    def stored(rows, examples):
        pool = alframe.manifold("pool", rows=np.array(rows, float)[:, None])
        with alframe.Learner(pool, examples=examples, max_labels=1, journal=path) as learner:
            return {x[0]: y for x, y in learner.result().history.examples}

    assert stored([1, 2, 3, 4], {0: False, 3: True}) == {1: False, 4: True}
    for rows in ([4, 3, 2, 1], [2, 3, 4, 5], [3, 1, 4, 2]):
        with pytest.raises(alframe.ArgumentError, match="rows have moved"):
            stored(rows, {0: False, 3: True})
    assert stored([1, 2, 3, 4, 5], {0: False, 3: True, 4: True}) == {1: False, 4: True, 5: True}
    assert stored([4, 3, 2, 1], {3: False, 0: True}) == {1: False, 4: True}
    assert stored([4, 3, 2, 1], {3: True, 0: True}) == {1: True, 4: True}


def test_a_function_gets_the_row_that_a_point_stands_for():
    table = pd.DataFrame({"colour": ["red", "blue"] * 10, "size": np.arange(20.0)})
    pool = alframe.manifold("pool", rows=table)
    result = alframe.learn(pool, lambda row: row["colour"] == "red", max_labels=12, seed=0)
    assert result.classifier.score(table, table["colour"] == "red") == 1
    assert result.classifier.n_features_in_ == 2


def test_a_corrected_example_takes_effect(path):
    def stored(examples):
        with alframe.Learner(
            ranges(), version_space="polytope", error=0.1, examples=examples, journal=path
        ) as learner:
            return [(*x.tolist(), y) for x, y in learner.result().history.examples]

    stored(FileExamples("log.csv", [([0.1, 0.1], True), ([0.5, 0.9], True)]))
    corrected = FileExamples("log.csv", [([0.1, 0.1], False), ([0.9, 0.9], True)])
    assert stored(corrected) == stored(None) == [(0.1, 0.1, False), (0.9, 0.9, True)]
    assert stored([([0.2, 0.1], False)])[2:] == [(0.2, 0.1, False)]


def test_a_bench_that_rounds_is_noticed_and_a_step_mends_it(path):
    with alframe.Learner(
        ranges(), version_space="polytope", error=1e-3, seed=0, journal=path
    ) as learner:
        while not learner.done:
            tested = (query := learner.ask()).point.round(2)
            learner.tell(query, plane(tested), point=tested)
        result = learner.result()
    assert result.status == "precision" and "step" in result.reason and result.n_labels < 65
    step = {"low": 0, "high": 1, "step": 0.01}
    counted = Counted(plane)
    assert is_true(
        alframe.learn(
            ranges(a=step, b=step), counted, version_space="polytope", error=1e-3, journal=path
        )
    )
    assert len(counted.points) < 45


def test_a_point_just_outside_a_limit_keeps_its_answer():
    learner = alframe.Learner(ranges(), version_space="polytope", error=0.01, seed=0)
    with pytest.raises(alframe.ArgumentError, match="outside"):
        learner.tell(learner.ask(), False, point=[-3, 0])
    learner.tell(learner.ask(), False, point=[-0.004, 0])
    result = answer(learner, plane)
    assert is_true(result) and result.history.points[0, 0] == -0.004
    assert "just outside" in result.assumptions[-1]


def test_one_stepped_parameter_is_bisection():
    commits = alframe.manifold("ranges", parameters={"n": {"low": 1, "high": 40, "step": 1}})
    results = [
        alframe.learn(commits, lambda x, k=k: x[0] > k, version_space="polytope", error=0, seed=0)
        for k in (3, 22)
    ]
    assert all(r.status == "certified" and r.n_audited and r.n_labels <= 12 for r in results)
