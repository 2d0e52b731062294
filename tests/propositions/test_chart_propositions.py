"""Section 4: both charts are isometries, with the stated metrics and volume forms."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import alframe
from tests.propositions import routes
from tests.propositions.routes import COUNT, angles, gaussian, sampled, seeds

charts = pytest.mark.parametrize("chart", ["gnomonic", "stereographic"])
dims = st.integers(1, 6)


def euclidean(dim, chart, **options):
    return alframe.manifold("euclidean", dim=dim, chart=chart, **options)


def pulled_back_metric(space, x):
    steps = 1e-5 * np.eye(len(x))
    jacobian = (space.to_sphere(x + steps) - space.to_sphere(x - steps)) / 2e-5
    return jacobian @ jacobian.T


def projected(directions, chart):
    flat, height = directions[:, :-1], directions[:, -1:]
    return flat / (height if chart == "gnomonic" else 1 - height)


@given(dims, seeds)
def test_stereographic_chart_is_an_isometry(dim, seed):
    x = np.random.default_rng(seed).normal(0, 2, dim)
    metric = 4 / (1 + x @ x) ** 2 * np.eye(dim)
    assert pulled_back_metric(euclidean(dim, "stereographic"), x) == pytest.approx(metric, abs=1e-8)


@given(dims, seeds)
def test_gnomonic_chart_is_an_isometry(dim, seed):
    x = np.random.default_rng(seed).normal(0, 2, dim)
    metric = ((1 + x @ x) * np.eye(dim) - np.outer(x, x)) / (1 + x @ x) ** 2
    assert pulled_back_metric(euclidean(dim, "gnomonic"), x) == pytest.approx(metric, abs=1e-8)


@charts
@given(dims, seeds)
def test_chart_is_the_papers_projection(chart, dim, seed):
    space, points = euclidean(dim, chart), np.random.default_rng(seed).normal(0, 2, (5, dim))
    directions = space.to_sphere(points)
    assert projected(directions, chart) == pytest.approx(points, abs=1e-9)
    assert space.from_sphere(directions) == pytest.approx(points, abs=1e-9)


@charts
@given(dims, seeds)
def test_volume_form_is_the_root_of_the_metrics_determinant(chart, dim, seed):
    rng = np.random.default_rng(seed)
    space = euclidean(dim, chart, center=rng.normal(size=dim), scale=rng.uniform(0.5, 3, dim))
    x = rng.normal(0, 2, dim)
    volume = math.sqrt(np.linalg.det(pulled_back_metric(space, x)))
    assert space.volume_form(x)[0] == pytest.approx(volume, rel=1e-5, abs=0)


@charts
@given(dims, seeds)
def test_volume_form_normalises_to_a_student_density(chart, dim, seed):
    from scipy.stats import multivariate_t

    freedom = 1 if chart == "gnomonic" else dim
    student = multivariate_t(np.zeros(dim), np.eye(dim) / freedom, df=freedom)
    points = np.random.default_rng(seed).normal(0, 2, (5, dim))
    assert euclidean(dim, chart).pdf(points) == pytest.approx(student.pdf(points), rel=1e-9, abs=0)


@charts
@given(dims, angles, seeds)
def test_proposition_1_carries_over_to_the_chart(chart, dim, theta, seed):
    space, normals = euclidean(dim, chart), routes.pair(dim + 1, theta, seed)
    points = projected(routes.on_sphere(dim + 1), chart)
    first, second = (
        alframe.Classifier(space, alframe.Normals.of(space, [normal])).predict(points)
        for normal in normals
    )
    assert np.mean(first != second) == sampled(routes.bound(space, normals[:1], [theta]))


def test_gnomonic_domain_as_printed_is_the_wrong_half():
    directions = euclidean(2, "gnomonic").to_sphere(gaussian(2))
    assert np.sum(directions[:, -1] > 0) == COUNT


def test_stereographic_boundaries_as_printed_are_not_orthogonal_to_the_unit_sphere():
    space = euclidean(2, "stereographic")
    ball = alframe.Classifier(space, alframe.Normals.of(space, [[0.6, 0, 0.8]]))
    assert [*ball.center, ball.radius] == pytest.approx([-0.75, 0, 1.25])
    assert ball.decision_function([[0, 1], [0, -1]]) == pytest.approx([0, 0], abs=1e-15)
    # Orthogonal spheres would have |center|² - radius² = 1.
    assert ball.center @ ball.center - ball.radius**2 == pytest.approx(-1)
