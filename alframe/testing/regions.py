"""Regions to try a version space on, and runs and answers about them."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np
from hypothesis import strategies as st

from alframe.geometry import Array
from alframe.interfaces import Answer, Hypotheses, Proving, Question, Role
from alframe.loop.driver import learn
from alframe.loop.learner import Learner
from alframe.loop.result import Result
from alframe.loop.setup import Setup
from alframe.testing.law import Example, Region, Subject

SAMPLE = 3000


def _is_above(edge: float, point: Array) -> bool:
    return bool(point[0] >= edge)


def regions_of(subject: Subject) -> tuple[Region, ...]:
    """Those given, or else thresholds on the first number, which have almost any shape."""
    first = subject.manifold.sample(200, np.random.default_rng(0))[:, 0]
    edges = np.quantile(first, [0.3, 0.55, 0.8])
    return subject.regions or tuple(functools.partial(_is_above, edge) for edge in edges)


def draw_region(subject: Subject, example: Example) -> Region:
    regions = regions_of(subject)
    return regions[example.draw("region", st.integers(0, len(regions) - 1))]


def labelled(
    subject: Subject, region: Region, rng: np.random.Generator, count: int
) -> list[Answer]:
    points = np.asarray(subject.manifold.sample(count, rng), dtype=float)
    return [Answer(Question(x, Role.EXAMPLE), bool(region(x))) for x in points]


def points_and_truth(subject: Subject, region: Region, example: Example) -> tuple[Array, Array]:
    answers = labelled(subject, region, example.rng(), SAMPLE)
    return np.array([a.point for a in answers]), np.array([a.label for a in answers])


def told(subject: Subject, answers: list[Answer], **settings: Any) -> Hypotheses:
    settings |= {"version_space": subject.component, "max_labels": 0}
    setup = Setup.build(subject.manifold, settings)
    hypotheses = setup.version_space.begin(subject.manifold, setup.context(0))
    for answer in answers:
        hypotheses.observe(answer)
    return hypotheses


def proves(subject: Subject) -> bool:
    return isinstance(told(subject, []), Proving)


def prover_told(subject: Subject, answers: list[Answer], **settings: Any) -> Proving:
    hypotheses = told(subject, answers, **settings)
    assert isinstance(hypotheses, Proving)
    return hypotheses


def learner_for(subject: Subject, seed: int, labels: int) -> Learner:
    return Learner(subject.manifold, version_space=subject.component, seed=seed, max_labels=labels)


def run_on(subject: Subject, region: Region, seed: int, labels: int) -> Result:
    return learn(
        subject.manifold, region, version_space=subject.component, seed=seed, max_labels=labels
    )
