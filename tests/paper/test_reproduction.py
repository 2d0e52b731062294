"""Each claim's check must be able to fail, so it is shown curves on both sides of it."""

import math

import attrs
import numpy as np
import pytest

from alframe.paper import claims
from alframe.paper.experiments import Experiment
from alframe.simulation import Curve, Simulation

SMALL, LARGE = Experiment("sphere", 9, 120), Experiment("sphere", 12, 120)
TORUS = Experiment("torus", 5, 50)


def curve(mean, share=0.1):
    return Curve(mean, share * mean, mean, mean)


def sphere(experiment, plateau=20, rise=0.01, halving=9.0, scale=1.0, share=0.5, power=False):
    labels = np.arange(121)
    cuts = np.maximum(labels - experiment.start, 0)
    late = np.maximum(cuts - plateau + 1, 0)
    fall = 1 / (1 + late) ** 2 if power else 2 ** (-late / halving)
    curves = {
        "diameter": curve(math.pi / 2 * fall),
        "radius": curve((1 + rise * np.minimum(cuts, 5)) * fall),
        "error:uniform": curve(0.2 * fall),
        "error:aspherical": curve(0.2 * scale * fall, share),
    }
    return Simulation(labels, curves, {"budget": 100}, 0, 0)


def torus(first=0.1, share=0.1):
    labels = np.arange(51)
    error = curve(first * 2 ** (-labels / 5), share)
    return Simulation(labels, {"error:von-mises": error}, {"budget": 100}, 0, 0)


def failures(changed):
    results = {SMALL: sphere(SMALL), LARGE: sphere(LARGE, halving=12), TORUS: torus()} | changed
    findings = claims.check(results)
    assert {finding.claim for finding in findings} == set(claims.CLAIMS)
    return {finding.claim for finding in findings if not finding.holds}


@pytest.mark.parametrize(
    ("changed", "failed"),
    [
        ({}, set()),
        ({SMALL: sphere(SMALL, plateau=9)}, set()),
        ({SMALL: sphere(SMALL, plateau=45)}, set()),
        ({SMALL: sphere(SMALL, plateau=8)}, {claims.PLATEAU}),
        ({SMALL: sphere(SMALL, plateau=46)}, {claims.PLATEAU}),
        ({SMALL: sphere(SMALL, rise=0)}, {claims.RISE}),
        ({SMALL: sphere(SMALL, power=True)}, {claims.DECAY}),
        ({SMALL: sphere(SMALL, halving=20)}, {claims.DROP}),
        ({SMALL: sphere(SMALL, scale=2)}, {claims.MEANS}),
        ({SMALL: sphere(SMALL, share=0.1)}, {claims.SPREAD}),
        ({TORUS: torus(share=0.9)}, {claims.STEADY}),
        ({TORUS: torus(first=0.3)}, {claims.HEAD_START}),
        ({TORUS: attrs.evolve(torus(), escapes=1)}, {claims.SOUND}),
    ],
)
def test_a_claim_fails_exactly_when_the_curves_contradict_it(changed, failed):
    assert failures(changed) == failed
