"""Every built-in component passes the kit that third parties use."""

import io
import sys

import numpy as np
import pytest

import alframe
from alframe import registry
from alframe.testing import checks, samples

SPHERE = alframe.manifold("sphere", dim=2)
ROWS = np.random.default_rng(1).normal([5, -20, 0], [1, 10, 0.1], (300, 3))
STEPPED = {"volts": (0.7, 1.2), "mhz": {"low": 100, "high": 3000, "log": True, "step": 1}}
MIXED = {"ohms": {"values": [47, 10, 100]}, "corner": {"choices": ["a", "b", "c"]}, "celsius": 25}


def disc(point):
    return np.hypot(*(point - 0.45)) < 0.35


def corner(point):
    return point[0] > 0.3 and point[1] < 0.8 * point[0] ** 0.5


def tilted_ratio(points):
    return 3 * points[:, 0] ** 2


def tilted_sampler(count, rng):
    height, turn = np.cbrt(rng.uniform(-1, 1, count)), rng.uniform(0, 2 * np.pi, count)
    across = np.sqrt(1 - height**2)
    return np.column_stack([height, across * np.cos(turn), across * np.sin(turn)])


def case(kind, name, settings=None, /, **options):
    """Required options that are left out get the values that `alframe check` gives them."""
    if kind == "oracle":
        settings = {"failing": samples.failing_oracles(name, options)} | (settings or {})
    return samples.build(kind, name, options), settings or {}


COUNTS = {
    "n": {"distribution": "poisson", "mu": 3},
    "road": {"choices": ["dry", "ice"], "weights": [0.9, 0.1]},
    "a": (0, 1),
    "b": (0, 1),
}
RANDOM = {"load": {"distribution": "gumbel", "mean": 15, "sd": 3}, "width": (1, 2)}
# Neither has a black box that could be made to fail.
NEVER_FAILS = {"skip": ["failures_are_not_answers"]}

CASES = [
    case("manifold", "sphere"),
    case("manifold", "circle"),
    case("manifold", "linear-no-bias"),
    case("manifold", "euclidean", dim=2, center=[1e3, -5], scale=[0.1, 20]),
    case("manifold", "euclidean", chart="stereographic"),
    case("manifold", "product"),
    case("manifold", "torus"),
    case("manifold", "ranges"),
    case("manifold", "ranges", parameters=STEPPED),
    case("manifold", "ranges", parameters=MIXED),
    case("manifold", "ranges", parameters=COUNTS, rank_correlations=[("a", "b", 0.4)]),
    case("manifold", "ranges", parameters=RANDOM, correlations=[("load", "width", 0.4)]),
    case("manifold", "pool", rows=ROWS),
    case("manifold", "pool", bias=False),
    case("density", "uniform"),
    case("density", "aspherical"),
    case("density", "von-mises"),
    case(
        "density",
        "von-mises",
        {"manifolds": [SPHERE, alframe.manifold("torus", dim=2)]},
        kappa=20,
        mean=0.5,
        peaks=1,
    ),
    case(
        "density",
        "bounded-ratio",
        {"manifolds": [SPHERE]},
        max_ratio=3,
        sampler=tilted_sampler,
        function=tilted_ratio,
    ),
    case("density", "empirical"),
    case("version-space", "box"),
    case("version-space", "simplex"),
    case("version-space", "polytope"),
    case("version-space", "posterior"),
    case("version-space", "smooth", {"regions": [disc, corner]}),
    case("version-space", "model", {"skip": ["rules_can_be_saved"]}),
    case("version-space", "monotone", {"regions": [corner]}, helps=["x0"], hurts=["x1"]),
    case("version-space", "convex", {"regions": [disc, corner]}),
    case("oracle", "simulated", NEVER_FAILS, noise=0.2, seed=0),
    case("oracle", "function"),
    case("oracle", "estimator"),
    case("oracle", "command"),
    case("oracle", "prompt", NEVER_FAILS),
]


@pytest.mark.slow
@pytest.mark.parametrize(
    "check", [each for component, given in CASES for each in checks(component, **given)], ids=repr
)
def test_obeys_the_law(check, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("y\n" * 1000))
    check()


def test_no_built_in_is_left_out():
    built_in = [plugin for plugin in alframe.plugins() if plugin.package == "alframe"]
    assert [plugin for plugin in built_in if plugin.error] == []
    assert {registry.name_of(component) for component, _ in CASES} == {p.name for p in built_in}
