"""Pools with many classes, mixed columns and text, beside scikit-activeml on the same draws.

pool_data.py says how to get the data. Names of tasks may be given as arguments.
"""

from tests.benchmarks.measure import report  # isort: skip

import sys
import time
import tracemalloc
import warnings

import numpy as np
from scipy import sparse
from skactiveml.classifier import SklearnClassifier
from skactiveml.pool import Falcun, UncertaintySampling
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

import alframe
from tests.benchmarks import pool_data as data
from tests.benchmarks.pools import show

MARKS = (50, 100, 150)

MIXED = make_column_transformer(
    (
        make_pipeline(SimpleImputer(add_indicator=True), StandardScaler()),
        make_column_selector(dtype_include="number"),
    ),
    remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
)
TF_IDF = make_pipeline(  # the peer takes only dense rows
    TfidfVectorizer(sublinear_tf=True, min_df=2, max_features=4096),
    FunctionTransformer(lambda rows: rows.toarray()),
)
# The data, and the peer's preparation and C. alframe gets the data as it is.
TASKS = {
    "digits": (data.digits, StandardScaler(), 1),
    "credit": (data.credit, MIXED, 1),
    "reviews": (data.reviews, TF_IDF, 10),
    "posts": (data.posts, TF_IDF, 10),
    "embedded-reviews": (lambda: data.embedded(data.reviews), FunctionTransformer(), 10),
    "embedded-posts": (lambda: data.embedded(data.posts), FunctionTransformer(), 10),
}
# The labels of credit are noisy, and the peer is slow on posts.
SPLITS = {"credit": 30, "posts": 5, "embedded-posts": 5}


def run_ours(rows, test, labels, expected, start, seed):
    """The accuracies, the seconds per question, and the last estimate over the true error."""
    pool = alframe.manifold("pool", rows=rows)
    pool.model_coordinates(pool.rows[:1])  # neither side's encoding is timed
    learner = alframe.Learner(
        pool,
        classes=np.unique(labels).tolist(),
        examples={row: labels[row] for row in start},
        max_labels=MARKS[-1],
        seed=seed,
    )
    figures, seconds = [], 0.0
    for count in range(len(start) + 1, MARKS[-1] + 1):
        began = time.process_time()
        query = learner.ask()
        learner.tell(query, labels[query.index])
        seconds += time.process_time() - began
        if count in MARKS:
            result = learner.result()
            figures.append(100 * result.classifier.score(test, expected))
    ratio = result.estimated_error / (1 - result.classifier.score(rows, labels))
    return figures, seconds / (MARKS[-1] - len(start)), ratio


def run_peer(rows, test, labels, expected, start, seed, C, strategy):
    model = LogisticRegression(C=C, max_iter=1000)
    order, seconds = list(start), 0.0
    if strategy == "random":
        order += (
            np.random.default_rng(seed).permutation(np.delete(range(len(rows)), start)).tolist()
        )
    chooser = UncertaintySampling("margin_sampling") if strategy == "margin" else Falcun()
    chooser.set_params(random_state=seed)
    classifier = SklearnClassifier(model, classes=np.unique(labels), random_state=seed)
    while len(order) < MARKS[-1]:
        known = np.full(len(rows), np.nan)
        known[order] = labels[order]
        began = time.process_time()
        with warnings.catch_warnings(action="ignore"):
            order.append(chooser.query(rows, known, clf=classifier)[0])
        seconds += time.process_time() - began
    fits = (model.fit(rows[order[:mark]], labels[order[:mark]]) for mark in MARKS)
    return [100 * fit.score(test, expected) for fit in fits], seconds / (MARKS[-1] - len(start))


def compare(name):
    load, preparation, C = TASKS[name]
    X, y = load()
    runs = {"random": [], "margin": [], "Falcun": [], "ours": []}
    seeds = SPLITS.get(name, 10)
    for seed in range(seeds):
        rows, test, labels, expected = train_test_split(
            X, y, test_size=0.3, random_state=seed, stratify=y
        )
        rng = np.random.default_rng(seed)
        start = [int(rng.choice(np.flatnonzero(labels == label))) for label in np.unique(y)]
        runs["ours"].append(run_ours(rows, test, labels, expected, start, seed))
        rows, test = preparation.fit_transform(rows), preparation.transform(test)
        for strategy in ("random", "margin", "Falcun"):
            runs[strategy].append(run_peer(rows, test, labels, expected, start, seed, C, strategy))
    print(f"{name}: mean test accuracy and its standard error at {MARKS} labels")
    means, errors, seconds = {}, {}, {}
    for key, results in runs.items():
        figures = [result[0] for result in results]
        means[key], errors[key] = np.mean(figures, 0), np.std(figures, 0, ddof=1) / seeds**0.5
        seconds[key] = np.mean([result[1] for result in results])
        cells = [f"{m:.1f} ± {e:.1f}" for m, e in zip(means[key], errors[key], strict=True)]
        show(key, [*cells, f"{1e3 * seconds[key]:.1f} ms"])
    for i, mark in enumerate(MARKS):
        best = max(("random", "margin", "Falcun"), key=lambda key: means[key][i])
        lead = (means["ours"][i] - means[best][i]) / errors[best][i]
        report(f"{name}, {mark} labels: lead in the peer's standard errors", lead, at_least=-1)
    speed = min(seconds["margin"], seconds["Falcun"]) / seconds["ours"]
    report(f"{name}: the peer's time per question over ours", speed, at_least=1)
    report(f"{name}: estimated over true error", np.median([run[2] for run in runs["ours"]]))


def wide_sparse_rows(count=20_000, width=100_000, terms=100):
    rng = np.random.default_rng(0)
    used = (width ** rng.random(count * terms)).astype(np.int32) - 1  # by Zipf's law
    matrix = sparse.csr_matrix(
        (np.ones(len(used)), used, np.arange(count + 1) * terms), shape=(count, width)
    )
    matrix.sum_duplicates()
    size = matrix.data.nbytes + matrix.indices.nbytes + matrix.indptr.nbytes
    labels = (matrix @ rng.standard_normal((width, 3))).argmax(axis=1)

    def run():
        pool, settings = alframe.manifold("pool", rows=matrix), {"max_labels": 150, "seed": 0}
        result = alframe.learn(pool, lambda x: labels[pool.index(x)], classes=[0, 1, 2], **settings)
        result.classifier.predict_proba(matrix)

    began = time.process_time()
    run()
    report("sparse: seconds for 150 labels and all predictions", time.process_time() - began)
    tracemalloc.start()
    run()
    report("sparse: MB in the matrix", size / 1e6)
    report("sparse: peak memory over that", tracemalloc.get_traced_memory()[1] / size, at_most=4)
    tracemalloc.stop()


def main():
    for name in sys.argv[1:] or ["sparse", *TASKS]:
        wide_sparse_rows() if name == "sparse" else compare(name)


if __name__ == "__main__":
    main()
