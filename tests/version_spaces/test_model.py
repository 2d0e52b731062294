import json

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import alframe
from alframe_version_spaces.model import Model, kernel

NAMES = ["owl", "cat", "dog"]  # not in scikit-learn's order
CENTERS = np.array([[0, 0], [5, 0], [0, 5]])


def blobs(count=300, seed=0):
    rng = np.random.default_rng(seed)
    kinds = rng.integers(3, size=count)
    return CENTERS[kinds] + rng.normal(0, 0.7, (count, 2)), np.array(NAMES)[kinds]


def learn(rows, labels, model="model", **settings):
    pool = alframe.manifold("pool", rows=rows)
    settings = {"classes": NAMES, "max_labels": 20, "seed": 0} | settings
    return alframe.learn(pool, lambda x: labels[pool.index(x)], version_space=model, **settings)


@pytest.mark.parametrize(
    "estimator",
    [None, LogisticRegression(), SVC(), KNeighborsClassifier(), DecisionTreeClassifier()],
    ids=lambda estimator: type(estimator).__name__,
)
def test_it_learns_named_classes_from_no_labels(estimator):
    classifier = learn(*blobs(), Model(estimator)).classifier
    new, truth = blobs(seed=1)
    assert classifier.score(new, truth) > 0.9
    assert hasattr(classifier, "predict_proba") != isinstance(estimator, SVC)
    if hasattr(classifier, "predict_proba"):
        assert classifier.classes_[classifier.predict_proba(CENTERS).argmax(1)].tolist() == NAMES
    if estimator is not None:
        assert np.array_equal(classifier.estimator_.predict(new), classifier.predict(new))
        assert not hasattr(estimator, "classes_")


def test_the_default_follows_the_pool_and_the_classes():
    rows, labels = blobs()
    assert "kernel" in learn(rows, labels, None).classifier.rule
    assert learn(rows, labels == "cat", None, classes=None).classifier.coef_[0] > 0
    rows[0, 0] = np.nan
    assert "kernel" in learn(rows, labels == "cat", None, classes=None).classifier.rule


@pytest.mark.parametrize("estimator", [None, LogisticRegression()])
def test_a_class_that_never_comes_is_never_predicted(estimator):
    rows, labels = blobs()
    classifier = learn(rows, labels, Model(estimator), classes=["elk", *NAMES]).classifier
    chances = classifier.predict_proba(rows)
    assert not chances[:, classifier.classes_ == "elk"].any() and np.allclose(
        chances.sum(axis=1), 1
    )
    assert classifier.score(rows, labels) > 0.95


def test_a_small_class_is_found():
    rows, labels = blobs(1000)
    labels[labels == "dog"] = "owl"
    rows[:4], labels[:4] = rows[:4] / 9 + [6, 6], "dog"
    assert learn(rows, labels).classifier.predict(rows[:4]).tolist() == ["dog"] * 4


def test_a_pipeline_sees_the_table_and_a_name_sees_numbers():
    rows, labels = blobs()
    table = pd.DataFrame({"x": rows[:, 0], "height": np.where(rows[:, 1] > 2.5, "high", "low")})
    encoder = make_column_transformer((OneHotEncoder(), ["height"]), remainder="passthrough")
    for model in (
        Model(make_pipeline(encoder, LogisticRegression())),
        Model("LogisticRegression", {"C": 3}),
        Model(LogisticRegression()),
    ):
        classifier = learn(table, labels, model).classifier
        assert classifier.estimator_.score(table, labels) > 0.95
        assert classifier.predict({"height": "high", "x": 0}).tolist() == ["dog"]
    with pytest.raises(alframe.ArgumentError, match="could not convert"):
        learn(table, labels, Model(LogisticRegression(), encoded=False))


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("encoder", [OneHotEncoder(drop="first"), OrdinalEncoder()])
def test_a_strict_encoder_reads_categories_that_no_label_has_shown(encoder):
    rows, labels = blobs()
    table = pd.DataFrame(rows, columns=["x", "y"]).assign(site=[f"s{i % 40}" for i in range(300)])
    encoders = make_column_transformer((encoder, ["site"]), remainder="passthrough")
    model = Model(make_pipeline(encoders, DecisionTreeClassifier()))
    classifier = learn(table, labels, model).classifier
    assert "encoded" not in classifier.rule and encoder.handle_unknown == "error"
    assert classifier.score(table.assign(site="new"), labels) > 0.9


def test_one_gap_decides_for_encoded_rows_only_if_the_estimator_cannot_read_it():
    rows, labels = blobs(3000)
    rows[-1, 0] = np.nan
    assert "encoded" in learn(rows, labels, Model(SVC()), max_labels=6).classifier.rule
    tree = Model(DecisionTreeClassifier())
    assert learn(rows, labels, tree, max_labels=6).classifier.rule.endswith("Classifier says so")


def test_a_pipeline_that_can_never_work_is_refused_before_any_question():
    pool = alframe.manifold("pool", rows=pd.DataFrame({"colour": ["red", "blue"]}))
    misspelled = make_column_transformer((OneHotEncoder(), ["color"]))
    model = Model(make_pipeline(misspelled, LogisticRegression()))
    with pytest.raises(alframe.ArgumentError, match=r"cannot be fitted.*column"):
        alframe.Learner(pool, version_space=model, max_labels=2)


@pytest.mark.parametrize("pipeline", [None, make_pipeline(TfidfVectorizer(), SVC(kernel="linear"))])
def test_a_list_of_texts(pipeline):
    sounds = {"owl": "hoots", "cat": "purrs", "dog": "barks"}
    labels = blobs(60)[1]
    texts = [f"number{i} {sounds[label]} at night" for i, label in enumerate(labels)]
    classifier = learn(texts, labels, Model(pipeline), max_labels=12).classifier
    assert classifier.predict(["it barks", "Purrs!"]).tolist() == ["dog", "cat"]
    assert classifier.predict("hoots").tolist() == ["owl"]


def test_an_estimator_warns_once_a_run():
    with pytest.warns(UserWarning, match="converge") as caught:
        learn(*blobs(), Model(LogisticRegression(max_iter=1)), max_labels=14)
    assert len(caught) == 1


def test_the_built_in_model_stands_in_until_the_estimator_can_be_fitted():
    classifier = learn(*blobs(), Model(KNeighborsClassifier()), max_labels=4).classifier
    assert "KNeighborsClassifier cannot be fitted" in classifier.rule
    assert not hasattr(classifier, "estimator_")


@pytest.mark.slow
@pytest.mark.parametrize("estimator", [None, RandomForestClassifier(3)])
def test_a_resumed_run_asks_and_fits_the_same(estimator, tmp_path):
    rows, labels = blobs()
    unbroken = learn(rows, labels, Model(estimator), max_labels=26)
    learn(rows, labels, Model(estimator), max_labels=22, journal=tmp_path / "j")
    resumed = learn(rows, labels, Model(estimator), max_labels=26, journal=tmp_path / "j")
    assert np.array_equal(resumed.history.points, unbroken.history.points)
    assert np.array_equal(*(r.classifier.predict_proba(rows) for r in (resumed, unbroken)))


def test_a_batch_passes_over_near_copies():
    rows, labels = blobs(100)
    copies = np.repeat(rows, 4, axis=0) + np.random.default_rng(0).normal(0, 1e-6, (400, 2))
    pool = alframe.manifold("pool", rows=copies)
    examples = {4 * row: labels[row] for row in range(12)}
    learner = alframe.Learner(pool, classes=NAMES, examples=examples, max_labels=50, seed=0)
    assert len({query.index // 4 for query in learner.ask_batch(6)}) == 6


def test_each_distinct_row_is_asked_once():
    rows, labels = blobs(15)
    result = learn(np.vstack([rows, rows]), labels, max_labels=99)
    assert result.n_labels == len(np.unique(result.history.points, axis=0)) == 15


@pytest.mark.parametrize("estimator", [None, KNeighborsClassifier(3)])
def test_wrong_answers_are_the_suspects(estimator):
    rows, labels = blobs(80)
    for row in (5, 50):
        labels[row] = NAMES[NAMES.index(labels[row]) - 1]
    pool = alframe.manifold("pool", rows=rows)
    settings = {"classes": NAMES, "examples": dict(enumerate(labels)), "max_labels": 1, "seed": 0}
    suspects = alframe.Learner(pool, version_space=Model(estimator), **settings).result().suspects
    assert {pool.index(suspect.point) for suspect in suspects[:2]} == {5, 50}


def regime(point):
    return "owl" if np.hypot(*point) < 0.6 else "cat" if point[0] > point[1] else "dog"


SQUARE = alframe.manifold("ranges", parameters={"a": (0, 1), "b": (0, 1)})


def test_a_map_of_regimes_is_checked_saved_and_loaded(tmp_path):
    settings = {"classes": NAMES, "version_space": "model", "error": 0.1, "seed": 0}
    result = alframe.learn(SQUARE, regime, **settings)
    points = np.random.default_rng(1).random((3000, 2))
    wrong = np.mean(result.classifier.predict(points) != [regime(point) for point in points])
    assert result.status == "certified" and wrong <= result.error_bound <= 0.1
    result.classifier.save(path := tmp_path / "c.json")
    loaded = alframe.Classifier.load(path)
    assert np.allclose(loaded.predict_proba(points), result.classifier.predict_proba(points))
    path.write_text(json.dumps(json.loads(path.read_text())).replace("[0, 1, 2]", "[0, 1, 7]"))
    with pytest.raises(alframe.ArgumentError, match="do not fit together"):
        alframe.Classifier.load(path)


@pytest.mark.parametrize(
    "damage",
    [
        {"n_classes": 2.5},
        {"seen": [0, 0.5]},
        {"seen": [1, 0]},
        {"centers": [[0.0]]},
        {"centers": [[0.0, float("nan")]]},
        {"weights": []},
        {"levels": [0.0]},
        {"levels": None},
        {"decay": 0},
        {"sharpness": float("inf")},
    ],
)
def test_a_damaged_rule_is_refused(damage):
    data = {"n_classes": 2, "seen": [0, 1], "centers": [[0, 0]], "weights": [[-1, 1]]}
    data |= {"levels": [0, 0], "decay": 1, "sharpness": 1}
    assert Model.load_rule(SQUARE, data).labels(SQUARE, np.full((1, 2), 0.5)).tolist() == [True]
    with pytest.raises(alframe.ArgumentError, match="the model's rule is damaged"):
        Model.load_rule(SQUARE, data | damage)


def test_saving_works_on_a_pool_of_numbers_but_not_for_an_estimator(tmp_path):
    rows, labels = blobs()
    for count in (1, 20):
        classifier = learn(rows, labels, max_labels=count).classifier
        classifier.save(tmp_path / "c.json")
        loaded = alframe.Classifier.load(tmp_path / "c.json")
        assert np.allclose(loaded.decision_function(rows), classifier.decision_function(rows))
    with pytest.raises(alframe.ArgumentError, match=r"estimator_ with joblib\.dump"):
        learn(rows, labels, Model(SVC()), max_labels=5).classifier.save(tmp_path / "c.json")


def test_the_kernel_fit_and_its_held_out_scores_are_those_of_kernel_ridge():
    rows, labels = blobs(30)
    labels = np.unique(labels, return_inverse=True)[1]
    fit = kernel.KernelFit(rows, labels, 3, kernel.Shape(2, 0.3), spread=10)
    gram = np.exp(-0.2 * ((rows[:, None] - rows) ** 2).sum(axis=2)) + kernel.OFFSET
    peer = KernelRidge(0.3, kernel="precomputed").fit(gram[1:, 1:], np.eye(3)[labels[1:]] - 1 / 3)
    assert np.allclose(fit.held_out[:1], kernel.SCALE * peer.predict(gram[:1, 1:]))


def test_thousands_of_examples_are_all_used():
    rows, labels = blobs(1300)
    examples = dict(enumerate(labels[:1100]))
    classifier = learn(rows, labels, examples=examples, max_labels=1).classifier
    assert "1,101 labels" in classifier.rule and classifier.score(*blobs(seed=1)) > 0.99


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"estimator": "os.system"}, "unknown estimator"),
        ({"estimator": "LinearRegression"}, "unknown estimator"),
        ({"estimator": "VotingClassifier"}, "build it in Python"),
        ({"estimator": LinearRegression()}, "must be a classifier"),
        ({"estimator": SVC}, "instance"),
        ({"estimator": "SVC", "settings": {"c": 1}}, "Invalid parameter 'c'"),
        ({"settings": {"C": 1}}, "need an estimator"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(alframe.ArgumentError, match=message):
        alframe.version_space("model", **options)


@pytest.mark.parametrize("count", [3, 4])
def test_the_pairs_of_an_svc_in_a_pipeline_are_not_taken_for_classes(count):
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVC

    rows, runs = np.random.default_rng(0).random((200, 2)), []
    for svc in (SVC(decision_function_shape="ovo"),) * 2:
        estimator = make_pipeline(StandardScaler(with_mean=False, with_std=False), svc)
        result = alframe.learn(
            alframe.manifold("pool", rows=rows),
            lambda x: int(x[0] * count),
            version_space=alframe.version_space("model", estimator=estimator if runs else svc),
            classes=list(range(count)),
            max_labels=20,
            seed=0,
        )
        runs.append(result.classifier.decision_function(rows))
    np.testing.assert_array_equal(*runs)
