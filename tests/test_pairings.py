"""Every manifold, density, version space and kind of answer works or is refused, as documented."""

import itertools
import re
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binom

import alframe

ROWS = np.random.default_rng(0).standard_normal((60, 2))
CIRCLE, LINE = alframe.manifold("circle"), alframe.manifold("euclidean", dim=1)
A, B = (alframe.manifold("ranges", parameters={name: (0, 2)}) for name in "ab")
BOX = {"a": (0, 1), "b": (-5, 5)}
MANIFOLDS = {
    "`ranges`": alframe.manifold("ranges", parameters=BOX),
    "`ranges` with constraints": alframe.manifold(
        "ranges", parameters=BOX, constraints=[{"terms": {"a": 1, "b": 1}, "max": 4}]
    ),
    "`ranges` with three choices": alframe.manifold(
        "ranges", parameters=BOX | {"c": {"choices": ["x", "y", "z"]}}
    ),
    "`pool`": alframe.manifold("pool", rows=ROWS),
    "`pool` with categories": alframe.manifold(
        "pool", rows={"a": ROWS[:, 0], "kind": ["x", "y", "z"] * 20}
    ),
    "`product` of `ranges`": alframe.manifold("product", factors=[A, B]),
    "`product` of `ranges` and others": alframe.manifold("product", factors=[CIRCLE, A]),
    "`product` of others": alframe.manifold("product", factors=[CIRCLE, LINE]),
    "`euclidean`, gnomonic": alframe.manifold("euclidean", dim=2),
    "`euclidean`, stereographic": alframe.manifold("euclidean", dim=2, chart="stereographic"),
    "`linear-no-bias`": alframe.manifold("linear-no-bias", dim=3),
    "`sphere`": alframe.manifold("sphere", dim=2),
    "`circle`": CIRCLE,
    "`torus`": alframe.manifold("torus", dim=2),
    "`torus`, charted": alframe.manifold("torus", dim=2, chart="gnomonic"),
}
ANSWERS = {
    "labels": ({}, lambda score: score >= 0),
    "names": ({"classes": ["bad", "good"]}, lambda score: "good" if score >= 0 else "bad"),
    "numbers": ({"spec": {"room": {"min": 0}}}, lambda score: {"room": score}),
    "regimes": ({"classes": [0, 1, 2]}, lambda score: int(score >= 0) + int(score > 0.4)),
}
MANY_CLASSES = ("smooth", "model")
PLANES = ("box", "simplex", "polytope")


def documented():
    page = (Path(__file__).parent.parent / "docs/reference/pairings.md").read_text("utf-8")
    lines = re.findall(r"^\|(.*)\|$", page, re.MULTILINE)
    header, _, *rows = ([cell.strip() for cell in line.split("|")] for line in lines)
    names = [name.strip("`") for name in header[1:]]
    return {
        space: {n: cell != "no" for n, cell in zip(names, row[1:], strict=True)}
        for row in rows
        for space in row[0].split("; ")
    }


def built_in(kind):
    return [p.name for p in alframe.plugins() if p.kind == kind and p.package == "alframe"]


def density_for(space, name):
    options = {
        "von-mises": {"kappa": 2},
        "bounded-ratio": {"max_ratio": 2, "sampler": space.sample},
        "empirical": {"rows": space.user_rows(space.sample(40, np.random.default_rng(1)))},
    }
    return alframe.density(name, **options.get(name, {}))


def strategy_for(name):
    return alframe.version_space(name, helps=["a", "b"]) if name == "monotone" else name


def scores(space, points):
    """Of a region that has every shape that the manifold's version spaces assume."""
    if space.why_no_planes:
        return np.array([space.values(x)["a"] - 0.4 for x in points])
    normals = [np.append(np.ones(f.normal_size - 1), 0.2) for f in space.factors]
    return alframe.Classifier(space, alframe.Normals.of(space, normals)).decision_function(points)


def test_the_table_is_complete():
    table = documented()
    assert sorted(table) == sorted(MANIFOLDS)
    assert {re.match("`(.*?)`", row)[1] for row in table} == set(built_in("manifold"))
    assert set(table["`pool`"]) == {*built_in("density"), *built_in("version-space")}


@pytest.mark.slow
@pytest.mark.parametrize("strategy", built_in("version-space"))
@pytest.mark.parametrize("row", MANIFOLDS)
def test_every_pairing_starts_or_is_refused(row, strategy):
    space, allowed = MANIFOLDS[row], documented()[row]
    for name, kind in itertools.product(built_in("density"), ANSWERS):
        settings = {"density": density_for(space, name), "version_space": strategy_for(strategy)}
        settings |= {"max_labels": 9, "seed": 0, **ANSWERS[kind][0]}
        if allowed[name] and allowed[strategy] and (kind != "regimes" or strategy in MANY_CLASSES):
            learner = alframe.Learner(space, **settings)
            assert space.contains(learner.ask().point[None])[0]
        else:
            with pytest.raises(alframe.ArgumentError, match=r"(Try|Use one of): \w"):
                alframe.Learner(space, **settings)


def runs():
    """Planes run with every density, since each has its own bound. The rest take turns."""
    turns = itertools.count()
    for (row, allowed), strategy in itertools.product(
        documented().items(), built_in("version-space")
    ):
        densities = [name for name in built_in("density") if allowed[name] and allowed[strategy]]
        kinds = [kind for kind in ANSWERS if kind != "regimes" or strategy in MANY_CLASSES]
        if densities and strategy not in PLANES:
            densities = [densities[next(turns) % len(densities)]]
        for name in densities:
            yield pytest.param(row, strategy, name, kinds[next(turns) % len(kinds)])


@pytest.mark.slow
@pytest.mark.parametrize(("row", "strategy", "name", "kind"), list(runs()))
def test_a_pairing_reaches_a_true_bound(row, strategy, name, kind):
    space, (settings, answer) = MANIFOLDS[row], ANSWERS[kind]
    density = density_for(space, name)

    def oracle(row):
        point = space.rows[space.index(row)] if isinstance(row, dict) else row
        return answer(float(scores(space, point[None])[0]))

    result = alframe.learn(
        space,
        oracle,
        density=density,
        version_space=strategy_for(strategy),
        error=0.05 if strategy in PLANES else 0.3,
        confidence=0.99,
        seed=0,
        audit=0 if strategy in ("smooth", "model", "posterior") else 2,
        **settings,
    )
    points = density.sample(space, 2000, np.random.default_rng(2))
    label = ANSWERS["labels"][1] if kind == "numbers" else answer
    truth = [label(score) for score in scores(space, points).tolist()]
    wrong = (result.classifier.predict(space.user_rows(points)) != truth).sum()
    assert result.status == "certified"
    assert binom.sf(wrong - 1, 2000, result.error_bound) > 1e-6
