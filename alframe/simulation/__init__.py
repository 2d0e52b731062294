"""Many runs against random targets, summed up as learning curves."""

from alframe.simulation.curves import Curve, Simulation
from alframe.simulation.running import simulate

__all__ = ["Curve", "Simulation", "simulate"]
