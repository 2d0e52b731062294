"""The simulator of `alframe demo grid`: an AC power flow on a medium-voltage grid.

The grid is the benchmark of CIGRE Task Force C6.04.02. cigre.npz holds its admittances and its
loads at half their peak, per unit, from `create_cigre_network_mv()` of pandapower (BSD licence;
University of Kassel and Fraunhofer IEE).
"""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from alframe.geometry import Array

ROUNDS = 60


def power_flow(buses: Sequence[int]) -> Callable[[Array], dict[str, Array]]:
    """A simulator of rows of megawatts that are fed in at `buses`. A negative number is a load.

    For each row it gives the voltage of buses 1 to 14, per unit, and the loading of each line and
    transformer, in percent. They are NaN where the flow does not settle.
    """
    with np.load(Path(__file__).with_name("cigre.npz")) as file:
        net = dict(file)
    free = np.flatnonzero(np.arange(len(net["admittance"])) != net["slack"])
    impedance = np.linalg.inv(net["admittance"][np.ix_(free, free)])
    no_load = -impedance @ net["admittance"][free, net["slack"]] * net["slack_voltage"]

    def simulate(megawatts: Array) -> dict[str, Array]:
        power = np.tile(net["power"], (len(megawatts), 1))
        power[:, net["node_of_bus"][list(buses)]] += megawatts / net["base_mva"]
        volts = np.full(power.shape, net["slack_voltage"])
        volts[:, free] = no_load
        for _ in range(ROUNDS):
            before = volts[:, free]
            volts[:, free] = no_load + np.conj(power[:, free] / before) @ impedance.T
            if not (moving := np.abs(volts[:, free] - before).max(axis=1) > 1e-8).any():
                break
        volts[moving] = np.nan
        sent, received = (
            np.abs(volts @ net[end].T) / net[f"{end}_rating"] for end in ("sending", "receiving")
        )
        return {
            "voltage": np.abs(volts[:, net["node_of_bus"][1:]]),
            "loading": 100 * np.maximum(sent, received),
        }

    return simulate
