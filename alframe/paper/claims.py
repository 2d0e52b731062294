"""What the paper says of its curves, checked against ours."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping

import attrs
import numpy as np

from alframe.geometry import Array
from alframe.paper.experiments import TEST_POINTS, Experiment
from alframe.simulation import Simulation

FULL_EDGE = math.pi / 2 - 1e-6
ENOUGH_ERRORS = 50  # wrong test points, below which counting noise hides the curve
STRAIGHT = 0.98  # R² of a line through the logarithms
SIMILAR = 1.25  # ratio of two means
DRAMATIC = 2  # ratio of two variances

SOUND = "The true classifier stays within the certified radius"
PLATEAU = "The longest edge first drops after n to n(n+1)/2 cuts (Proposition 4)"
RISE = "The distance from the center rises at first"
DROP = "Its sudden drop fades as the dimension grows"
DECAY = f"The curves then fall exponentially (R^2 of the logarithms at least {STRAIGHT})"
MEANS = f"The mean error on aspherical data is similar (within a factor {SIMILAR})"
SPREAD = f"Its variance is much larger than on uniform data (at least {DRAMATIC} times)"
STEADY = "On a torus the variance is almost zero (standard deviation below 0.01)"
HEAD_START = "A torus starts with a far smaller error than any sphere (at most a fifth)"
CLAIMS = (SOUND, PLATEAU, RISE, DROP, DECAY, MEANS, SPREAD, STEADY, HEAD_START)


@attrs.frozen
class Finding:
    claim: str
    experiment: str
    holds: bool = attrs.field(converter=bool)
    found: str


def check(results: Mapping[Experiment, Simulation]) -> list[Finding]:
    """Every claim on every experiment that it is about."""
    spheres = {e: simulation for e, simulation in results.items() if not e.on_torus}
    findings = [_sudden_drop(spheres)]
    best_start = min(s.curves["error:uniform"].mean[e.start] for e, s in spheres.items())
    for experiment, simulation in results.items():
        escapes = f"outside it in {simulation.escapes} of {simulation.trials:,} trials"
        findings.append(Finding(SOUND, experiment.name, not simulation.escapes, escapes))
        if experiment.on_torus:
            findings += _on_torus(experiment, simulation, best_start)
        else:
            findings += _on_sphere(experiment, simulation)
    return sorted(findings, key=lambda finding: CLAIMS.index(finding.claim))


def _on_sphere(experiment: Experiment, simulation: Simulation) -> Iterator[Finding]:
    name, n, start = experiment.name, experiment.dim, experiment.start
    edge, radius = simulation.curves["diameter"], simulation.curves["radius"].mean[start:]
    # An edge never grows, so the least and greatest curves are the first and last to drop.
    first, last = (int((values[start:] > FULL_EDGE).sum()) for values in (edge.min, edge.max))
    most = n * (n + 1) // 2
    dropped = edge.max[-1] <= FULL_EDGE
    found = f"after {first} to {last}{'' if dropped else ' or more'} cuts; allowed: {n} to {most}"
    yield Finding(PLATEAU, name, dropped and n <= first and last <= most, found)

    peak = int(radius.argmax())
    found = f"from {radius[0]:.4f} to {radius[peak]:.4f} rad, after {peak} cuts"
    yield Finding(RISE, name, radius[peak] > radius[0] + 1e-6, found)

    yield _decay(name, simulation, start + last)

    uniform, aspherical = (simulation.curves[f"error:{d}"] for d in ("uniform", "aspherical"))
    usable = (simulation.labels >= start) & (uniform.mean * TEST_POINTS >= ENOUGH_ERRORS)
    means = _median_ratio(aspherical.mean, uniform.mean, usable)
    yield Finding(MEANS, name, 1 / SIMILAR <= means <= SIMILAR, f"{means:.2f} times the uniform")
    variances = _median_ratio(aspherical.std, uniform.std, usable) ** 2
    shares = (_median_ratio(curve.std, curve.mean, usable) for curve in (aspherical, uniform))
    found = "{:.1f} times; the standard deviation is {:.0%} of the mean, against {:.0%}"
    yield Finding(SPREAD, name, variances >= DRAMATIC, found.format(variances, *shares))


def _on_torus(experiment: Experiment, simulation: Simulation, sphere: float) -> Iterator[Finding]:
    name, start, error = experiment.name, experiment.start, simulation.curves["error:von-mises"]
    yield _decay(name, simulation, start)

    largest = error.std[start:].max()
    share = _median_ratio(error.std, error.mean, simulation.labels >= start)
    found = f"at most {largest:.2g}, which is small only as the error is: {share:.0%} of the mean"
    yield Finding(STEADY, name, largest < 0.01, found)

    # Every classifier says yes to 2^-n of a density with opposite peaks.
    ours, always_no = error.mean[start], 2.0**-experiment.dim
    found = f"{ours:.2g} against {sphere:.2g}; always answering no has the error {always_no:.2g}"
    yield Finding(HEAD_START, name, ours <= sphere / 5, found)


def _sudden_drop(spheres: Mapping[Experiment, Simulation]) -> Finding:
    ordered = sorted(spheres, key=lambda experiment: experiment.dim)
    radii = (spheres[e].curves["radius"].mean[e.start :] for e in ordered)
    drops = [-np.diff(radius).min() for radius in radii]
    found = f"the largest fall in one cut is {', '.join(f'{drop:.3f}' for drop in drops)} rad"
    names = f"{ordered[0].name}-{ordered[-1].name}"
    return Finding(DROP, names, (np.diff(drops) < 0).all(), found)


def _decay(name: str, simulation: Simulation, after: int) -> Finding:
    """Fit a line to the logarithms of the longest edge, the radius and each test error."""
    fits, halvings = [], []
    for quantity, curve in simulation.curves.items():
        if quantity not in ("diameter", "radius") and not quantity.startswith("error:"):
            continue
        usable = simulation.labels >= after
        if quantity.startswith("error:"):
            usable &= curve.mean * TEST_POINTS * simulation.trials >= ENOUGH_ERRORS
        if usable.sum() < 3:
            return Finding(DECAY, name, False, f"too few points of {quantity} to tell")
        labels, logarithms = simulation.labels[usable], np.log2(curve.mean[usable])
        fits.append(np.corrcoef(labels, logarithms)[0, 1] ** 2)
        halvings.append(-1 / np.polyfit(labels, logarithms, 1)[0])
    found = f"R^2 {min(fits):.4f}; halved every {min(halvings):.1f} to {max(halvings):.1f} labels"
    return Finding(DECAY, name, min(fits) >= STRAIGHT and min(halvings) > 0, found)


def _median_ratio(above: Array, below: Array, usable: Array) -> float:
    usable = usable & (below > 0)
    return float(np.median(above[usable] / below[usable])) if usable.any() else math.nan
