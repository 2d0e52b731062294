"""Every manifold, density and version space together works or is refused, as the manual says."""

import re
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binom

import alframe

ROWS = np.random.default_rng(0).standard_normal((60, 2))
CIRCLE, LINE = alframe.manifold("circle"), alframe.manifold("euclidean", dim=1)
VOLTS = alframe.manifold("ranges", parameters={"volts": (0, 2)})
MANIFOLDS = {
    "`sphere`": alframe.manifold("sphere", dim=2),
    "`circle`": CIRCLE,
    "`linear-no-bias`": alframe.manifold("linear-no-bias", dim=3),
    "`euclidean`, gnomonic": alframe.manifold("euclidean", dim=2),
    "`euclidean`, stereographic": alframe.manifold("euclidean", dim=2, chart="stereographic"),
    "`torus`": alframe.manifold("torus", dim=2),
    "`torus`, charted": alframe.manifold("torus", dim=2, chart="gnomonic"),
    "`product` of the above": alframe.manifold("product", factors=[CIRCLE, LINE]),
    "`product` with `ranges`": alframe.manifold("product", factors=[CIRCLE, VOLTS]),
    "`ranges`": alframe.manifold("ranges", parameters={"a": (0, 1), "b": (-5, 5)}),
    "`pool`": alframe.manifold("pool", rows=ROWS),
}


def documented():
    page = (Path(__file__).parent.parent / "docs" / "choosing.md").read_text("utf-8")
    lines = re.findall(r"^\|(.*)\|$", page.partition("## Pairings")[2], re.MULTILINE)
    header, _, *rows = ([cell.strip() for cell in line.split("|")] for line in lines)
    names = [name.strip("`") for name in header[1:]]
    return {
        row[0]: {n: cell != "no" for n, cell in zip(names, row[1:], strict=True)} for row in rows
    }


def built_in(kind):
    return [p.name for p in alframe.plugins() if p.kind == kind and p.package == "alframe"]


def test_the_table_is_complete():
    table = documented()
    assert list(table) == list(MANIFOLDS)
    assert {re.match("`(.*?)`", row)[1] for row in table} == set(built_in("manifold"))
    assert set(table["`pool`"]) == {*built_in("density"), *built_in("version-space")}


@pytest.mark.parametrize("strategy", built_in("version-space"))
@pytest.mark.parametrize("density_name", built_in("density"))
@pytest.mark.parametrize("row", MANIFOLDS)
def test_pairing(row, density_name, strategy):
    space, rng = MANIFOLDS[row], np.random.default_rng(1)
    options = {
        "von-mises": {"kappa": 2},
        "bounded-ratio": {"max_ratio": 2},
        "empirical": {"rows": space.sample(40, rng)},
    }
    density = alframe.density(density_name, **options.get(density_name, {}))
    stop = {"max_labels": 40} if strategy == "posterior" else {"error": 0.05}
    settings = {"density": density, "version_space": strategy, "seed": 0, "audit": 2, **stop}
    allowed = documented()[row]
    if not (allowed[density_name] and allowed[strategy]):
        with pytest.raises(alframe.ArgumentError, match=r"(Try|Use one of): \w"):
            alframe.Learner(space, **settings)
        return
    normals = [np.append(np.ones(f.normal_size - 1), 0.2) for f in space.factors]
    oracle = alframe.oracle("simulated", manifold=space, normals=normals)
    result = alframe.learn(space, oracle, **settings)
    points = (
        space.sample(4000, rng)
        if density_name == "bounded-ratio"
        else density.sample(space, 4000, rng)
    )
    wrong = (result.classifier.predict(points) != oracle.classifier.predict(points)).sum()
    assert result.status == ("budget" if strategy == "posterior" else "certified")
    limit = 0.1 if strategy == "posterior" else result.error_bound
    assert binom.sf(wrong - 1, 4000, limit) > 1e-6
