"""How much power can be fed into the CIGRE medium-voltage benchmark grid?

data/cigre.npz holds the admittances and loads of pandapower's `create_cigre_network_mv()` at half
load, per unit. The AC power flow here is vectorised, and agrees with `pandapower.runpp` to 1e-6.
"""

import numpy as np

from .task import DATA, Task


def power_flow(network, buses):
    """A simulator of megawatts fed in at `buses`. A negative number is a load."""
    net = dict(np.load(network))
    free = np.flatnonzero(np.arange(len(net["admittance"])) != net["slack"])
    impedance = np.linalg.inv(net["admittance"][np.ix_(free, free)])
    no_load = -impedance @ net["admittance"][free, net["slack"]] * net["slack_voltage"]

    def simulate(megawatts):
        power = np.tile(net["power"], (len(megawatts), 1))
        power[:, net["node_of_bus"][buses]] += megawatts / net["base_mva"]
        volts = np.full(power.shape, net["slack_voltage"])
        volts[:, free] = no_load
        for _ in range(60):
            before = volts[:, free]
            volts[:, free] = no_load + np.conj(power[:, free] / before) @ impedance.T
        diverged = np.abs(volts[:, free] - before).max(1) > 1e-8
        ends = [
            np.abs(volts @ net[end].T) / net[f"{end}_rating"] for end in ("sending", "receiving")
        ]
        measured = {
            "voltage": np.abs(volts[:, net["node_of_bus"][1:]]),
            "loading": 100 * np.maximum(*ends),
        }
        for values in measured.values():
            values[diverged] = np.nan
        return measured

    return simulate


def cigre(buses, low, high):
    return Task(
        f"grid{len(buses)}",
        {f"bus{bus}": (low, high) for bus in buses},
        {"voltage": {"min": 0.95, "max": 1.05}, "loading": {"max": 100}},
        power_flow(DATA / "cigre.npz", buses),
    )


TASKS = [
    cigre([5, 10, 14], -2, 8),
    cigre([3, 6, 7, 11, 14], -2, 5),
    cigre(list(range(3, 12)), 0, 1.3),
]
