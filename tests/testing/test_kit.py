import math
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom

import alframe
from alframe.testing import LawBroken, check, checks, parametrize_with_checks, strategies
from alframe.testing.statistics import FALSE_ALARM, margin
from tests.testing import broken

SPHERE = alframe.manifold("sphere", dim=2)
TORUS = alframe.manifold("torus", dim=2)
RANGES = alframe.manifold("ranges", parameters={"a": (0, 1), "b": (5, 9)})


def laws_of(component, **settings):
    return {each.law for each in checks(component, **settings)}


def report_of(law, component, **settings):
    (found,) = (each for each in checks(component, **settings) if each.law == law)
    with pytest.raises(LawBroken) as caught:
        found()
    return caught.value


@parametrize_with_checks(broken.Gauge(), skip=["failures_are_not_answers"])
def test_the_decorator_makes_a_test_of_each_law(check, request):
    assert request.node.name.endswith(f"[Gauge: {check.law}]")
    check()


def test_laws_follow_what_a_component_says_it_can_do():
    assert "covers_the_whole_sphere" in laws_of(SPHERE)
    assert "covers_the_whole_sphere" not in laws_of(alframe.manifold("euclidean", dim=2))
    assert "realises_its_region" in laws_of(RANGES) - laws_of(SPHERE)
    assert "realises_every_direction" in laws_of(SPHERE) - laws_of(RANGES)
    box, polytope, posterior = map(alframe.version_space, ["box", "polytope", "posterior"])
    assert "honours_slack" in laws_of(box) - laws_of(posterior)
    assert "learns_from_any_point" in laws_of(polytope) - laws_of(box)


def test_a_density_is_tried_wherever_it_does_not_refuse():
    everywhere = {each.where for each in checks(alframe.density("uniform"))}
    fewer = {each.where for each in checks(alframe.density("aspherical"))}
    assert everywhere - fewer == {"ranges", "pool"}
    sized = alframe.density("von-mises", kappa=1, mean=[1, 0, 0, 0, 0, 0, 0])
    assert {"sphere dim=6", "torus dim=7"} <= {each.where for each in checks(sized)}


def test_the_function_reports_every_broken_law():
    with pytest.raises(LawBroken) as caught:
        check(broken.IgnoresItsSeed(2))
    assert "is_seeded is broken" in str(caught.value)
    assert "is_picklable is broken" in str(caught.value)
    assert "samples_belong" not in str(caught.value)


def test_a_law_that_cannot_be_checked_is_not_passed_in_silence():
    with pytest.warns(UserWarning, match="failures_are_not_answers was not checked"):
        check(broken.Gauge())
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check(broken.Gauge(), failing=[alframe.oracle("function", function=lambda x: None)])


def test_a_report_states_the_law_and_a_shrunk_example():
    report = str(report_of("realises_every_direction", broken.InfiniteOnTheEquator(3)))
    assert "`from_sphere` gives a point whose direction" in report
    assert "direction = [1. 0. 0. 0.]" in report


def test_a_crash_is_reported_with_its_place_and_cause():
    error = report_of("directions_are_unit", broken.ScalesItsArgument(3))
    assert "read-only (raised in to_sphere, broken.py:" in str(error)
    assert isinstance(error.__cause__, ValueError)


@pytest.mark.slow
def test_the_seed_alone_chooses_the_examples():
    first, again, other = (
        str(
            report_of(
                "never_loses_the_truth", broken.Of(broken.DropsTheWrongSideNowAndThen), seed=s
            )
        )
        for s in (1, 1, 2)
    )
    assert first == again != other


@pytest.mark.parametrize(
    ("component", "settings", "message"),
    [
        (type(SPHERE), {}, "expected an instance"),
        (SPHERE, {"skip": ["is_seedd"]}, "Did you mean 'is_seeded'"),
        (SPHERE, {"skip": "is_seeded"}, "skip must be a list"),
        (SPHERE, {"effort": 0}, "effort"),
        (SPHERE, {"manifolds": [SPHERE]}, "only a density or an oracle"),
        (SPHERE, {"failing": [broken.Gauge()]}, "failing is for an oracle"),
        (alframe.density("aspherical"), {"manifolds": [RANGES]}, "refuses ranges"),
        (alframe.density("bounded-ratio", max_ratio=2), {}, "sampler"),
        (alframe.density("von-mises", kappa=1, mean=np.ones(99)), {}, "refuses every manifold"),
    ],
)
def test_bad_arguments_are_named(component, settings, message):
    with pytest.raises(alframe.ArgumentError, match=message):
        check(component, **settings)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(1, 4))
def test_bounds_that_are_reached_exactly_do_not_fail_by_chance(seed):
    check(alframe.manifold("euclidean", dim=2), seed=seed)
    check(broken.Stretched(), manifolds=[SPHERE], seed=seed)


@pytest.mark.parametrize("count", [50, 6_000, 400_000])
@pytest.mark.parametrize("expectation", [1e-6, 1e-3, 0.03, 0.5, 0.99])
def test_the_margin_is_exceeded_as_seldom_as_stated(count, expectation):
    hits = np.arange(count + 1)
    means = hits / count
    outside = np.abs(means - expectation) > np.array(
        [margin(mean, count) for mean in means.tolist()]
    )
    assert outside.any() or count == 50
    assert binom.pmf(hits[outside], count, expectation).sum() <= 2 * FALSE_ALARM


@given(st.integers(1, 40).flatmap(strategies.unit_vectors))
def test_unit_vectors_have_length_one(vector):
    assert math.fsum(vector**2) == pytest.approx(1, abs=1e-14)


@given(strategies.classifiers(RANGES))
def test_classifiers_have_a_boundary_within_the_region(classifier):
    assert set(classifier.predict([[0, 5], [0, 9], [1, 5], [1, 9]]).tolist()) == {True, False}


@given(strategies.runs(TORUS, error=0.01, audit=0))
def test_runs_are_answered_by_their_truth(run):
    assert run.result.status == "certified"
    for found, true in zip(run.result.classifier.normals, run.truth.normals, strict=True):
        assert found @ true > 0.99
