"""Does hydrogen in air ignite within a millisecond? Simulated by the `cantera` package."""

import functools

import numpy as np

from .task import Task, log

GIVE_UP = 0.1  # seconds; a longer delay is reported as this one


@functools.cache
def _gas():
    import cantera

    return cantera.Solution("h2o2.yaml")


def delay(kelvin, bar, richness):
    import cantera

    gas = _gas()
    gas.TP = kelvin, bar * 1e5
    gas.set_equivalence_ratio(richness, "H2", "O2:1, N2:3.76")
    reactor = cantera.IdealGasReactor(gas, clone=False)
    network = cantera.ReactorNet([reactor])
    while network.time < GIVE_UP and kelvin + 400 > reactor.T:
        network.step()
    return min(network.time, GIVE_UP)


TASKS = [
    Task(
        "ignition",
        {"kelvin": (850, 1250), "bar": log(0.3, 40), "richness": log(0.3, 3)},
        {"delay": {"max": 1e-3}},
        lambda points: {"delay": np.array([delay(*point) for point in points])},
    )
]
