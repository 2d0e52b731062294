"""Delay and energy of four CMOS inverters in a row, simulated by ngspice (Debian's `ngspice`)."""

import re
import subprocess

import numpy as np

from .task import Task, log

NETLIST = """inverter chain
.temp {celsius}
.model n nmos level=3 vto=0.45 kp=220u tox=4n theta=0.3 vmax=1.5e5 cgso=0.4n cgdo=0.4n
.model p pmos level=3 vto=-0.45 kp=80u tox=4n theta=0.3 vmax=1.2e5 cgso=0.4n cgdo=0.4n
.subckt inv a y vdd
mp y a vdd vdd p l=0.18u w={{2*{width}u}}
mn y a 0 0 n l=0.18u w={width}u
cwire y 0 4f
.ends
vdd vdd 0 {volts}
vin n0 0 pulse(0 {volts} 0.1n 50p 50p 10n 20n)
x1 n0 n1 vdd inv
x2 n1 n2 vdd inv
x3 n2 n3 vdd inv
x4 n3 n4 vdd inv
cload n4 0 {load}f
.tran 4p 3n
.measure tran delay trig v(n0) val={{{volts}/2}} rise=1 targ v(n4) val={{{volts}/2}} rise=1
.measure tran charge integ i(vdd) from=0 to=3n
.measure tran energy param='-charge*{volts}'
.end
"""
PARAMETERS = {"volts": (0.8, 1.8), "celsius": (-40, 125), "load": log(5, 100), "width": log(0.4, 4)}


def simulate(points):
    measured = {"delay": [], "energy": []}
    for point in points:
        netlist = NETLIST.format(**dict(zip(PARAMETERS, map(float, point), strict=True)))
        output = subprocess.run(
            ["ngspice", "-b"], input=netlist, text=True, capture_output=True
        ).stdout
        for name, values in measured.items():
            found = re.search(rf"^{name}\s*=\s*([-+.\de]+)", output, re.MULTILINE)
            values.append(float(found[1]) if found else np.nan)
    return {name: np.array(values) for name, values in measured.items()}


TASKS = [
    Task("delay", PARAMETERS, {"delay": {"max": 6e-10}}, simulate),
    Task("chain", PARAMETERS, {"delay": {"max": 6e-10}, "energy": {"max": 1.3e-13}}, simulate),
]
