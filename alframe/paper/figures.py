"""The paper's figures 4 to 10."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from alframe import registry
from alframe.classifier import Classifier
from alframe.geometry import Array
from alframe.interfaces import require_directions
from alframe.loop.driver import learn
from alframe.paper.experiments import VON_MISES, Experiment
from alframe.planes.normals import Normals
from alframe.plotting import NO, YES, plot_curves
from alframe.simulation import Simulation

NUMBERS = range(4, 11)
PAIRS = {5: ("S9", "S29"), 6: ("S49", "S79"), 10: ("T5", "T10")}
REGIONS = {
    "true classifier says no": "#f2f2f2",
    "true classifier says yes": "#cfe6f5",
    "version space at the start": "#b9dfa5",
    "after one round": "#66b266",
    "after two rounds": "#1b6e35",
}


def figures(results: Mapping[Experiment, Simulation], seed: int) -> Iterator[tuple[int, Figure]]:
    """Each figure, with its number in the paper."""
    named = {experiment.name: simulation for experiment, simulation in results.items()}
    yield 4, two_peaks(seed)
    for number, names in PAIRS.items():
        figure = _figure()
        for ax, name in zip(figure.subplots(1, 2), names, strict=True):
            plot_curves(named[name], ax, bounds=name.startswith("T")).set_title(_title(name, named))
        yield number, figure
    figure = _figure(width=6)
    ax = plot_curves(named["S9"], figure.add_subplot(), bounds=False)
    ax.set(yscale="linear", xlim=(10, 60), ylim=(0, 0.55), title=_title("S9", named))
    yield 7, figure
    yield 8, rounds_on_the_torus(seed)
    yield 9, projected_torus(seed)


def _figure(width: float = 10) -> Figure:
    return Figure(figsize=(width, 4.4), dpi=90, layout="constrained")


def _title(name: str, named: Mapping[str, Simulation]) -> str:
    return f"${name[0]}^{{{name[1:]}}}$, {named[name].trials:,} trials"


def two_peaks(seed: int) -> Figure:
    """An aspherical sample on S², and its stereographic image."""
    sphere = registry.manifold("sphere", dim=2)
    plane = require_directions(registry.manifold("euclidean", dim=2, chart="stereographic"))
    points = registry.density("aspherical").sample(sphere, 5000, np.random.default_rng(seed))
    figure = _figure()
    flat = figure.add_subplot(121, xlim=(-3, 3), ylim=(-3, 3), aspect=1, title="in the plane")
    x, y = plane.from_sphere(points).T
    flat.scatter(x, y, s=2, color=YES, linewidths=0)
    solid: Any = figure.add_subplot(122, projection="3d", title="on the sphere")
    solid.scatter(*points.T, s=2, color=YES, linewidths=0)
    solid.view_init(elev=20, azim=-60)
    solid.set_box_aspect((1, 1, 1), zoom=1.45)
    solid.set_axis_off()
    return figure


def rounds_on_the_torus(seed: int) -> Figure:
    """The version space on T² as it shrinks around the true classifier."""
    torus = require_directions(registry.manifold("torus", dim=2))
    target = np.array([-1.0, 1.2])
    normals = torus.to_sphere(target[None]).reshape(2, 2)
    truth = Classifier(torus, Normals.of(torus, normals))
    oracle = registry.oracle("simulated", manifold=torus, normals=normals)
    around, through = np.linspace(-math.pi, math.pi, 500), np.linspace(-math.pi, math.pi, 200)
    grid = np.stack(np.meshgrid(around, through), axis=-1).reshape(-1, 2)
    region = truth.predict(grid).astype(int)
    settings: dict[str, Any] = {"version_space": "simplex", "per_factor": True, "audit": 0}
    for shade, labels in enumerate((4, 6, 8), start=2):
        result = learn(torus, oracle, max_labels=labels, seed=seed, **settings)
        # On a circle the version space is the whole arc within its radius.
        cosines = (torus.to_sphere(grid).reshape(-1, 2, 2) * result.classifier.normals).sum(axis=2)
        region[(cosines >= np.cos(np.array(result.radii))).all(axis=1)] = shade
    surface = to_rgba_array(list(REGIONS.values()))[region]
    sample = registry.resolve("density", VON_MISES).sample(torus, 1200, np.random.default_rng(seed))
    sample = (sample + math.pi) % math.tau - math.pi
    dots = to_rgba_array([NO, YES])[truth.predict(sample).astype(int)]

    figure = _figure(width=11)
    flat = figure.add_subplot(122, xlabel="s", ylabel="t")
    extent = (-math.pi, math.pi, -math.pi, math.pi)
    flat.imshow(surface.reshape(len(through), -1, 4), extent=extent, origin="lower")
    flat.scatter(sample[:, 0], sample[:, 1], s=4, color=dots, linewidths=0)
    star = flat.scatter(target[0], target[1], s=30, color="black", label="true classifier")
    patches = [Patch(color=color, label=name) for name, color in REGIONS.items()]
    figure.legend(handles=[*patches, star], loc="outside right center", fontsize="small")

    surface[:, :3] *= 0.88 + 0.12 * np.sin(grid[:, 1:])  # light from above
    solid: Any = figure.add_subplot(121, projection="3d")
    # In one collection the dots are sorted by depth, so the surface hides what is behind it.
    solid.scatter(
        *np.vstack([_embed(grid, 1), _embed(sample, 1.05), _embed(target[None], 1.1)]).T,
        color=np.vstack([surface, dots, to_rgba_array("black")]),
        s=np.repeat([5, 4, 30], [len(grid), len(sample), 1]),
        linewidths=0,
        depthshade=False,
    )
    solid.view_init(elev=50, azim=-60)
    solid.set_box_aspect((3, 3, 1), zoom=1.35)
    solid.set_axis_off()
    return figure


def _embed(angles: Array, tube: float) -> Array:
    s, t = angles.T
    ring = 2 + tube * np.cos(t)
    return np.column_stack([ring * np.cos(s), ring * np.sin(s), tube * np.sin(t)])


def projected_torus(seed: int) -> Figure:
    """A von Mises sample on T² and a classifier, each circle projected stereographically."""
    torus = require_directions(registry.manifold("torus", dim=2))
    plane = require_directions(registry.manifold("torus", dim=2, chart="stereographic"))
    sample = registry.resolve("density", VON_MISES).sample(torus, 4000, np.random.default_rng(seed))
    points = plane.from_sphere(torus.to_sphere(sample))
    truth = Classifier(plane, Normals.of(plane, [(0.6, -0.8)] * 2))
    figure = _figure(width=5)
    ax = figure.add_subplot(xlim=(-4, 4), ylim=(-4, 4), aspect=1)
    yes = truth.predict(points)
    ax.scatter(points[yes, 0], points[yes, 1], s=4, color=YES, linewidths=0, label="yes")
    ax.scatter(points[~yes, 0], points[~yes, 1], s=4, color=NO, linewidths=0, label="no")
    side = truth.factors[0]
    corner, width = side.center[0] - side.radius, 2 * side.radius
    ax.add_patch(Rectangle((corner, corner), width, width, fill=False, label="classifier"))
    ax.legend(loc="upper left", fontsize="small", markerscale=3)
    return figure
