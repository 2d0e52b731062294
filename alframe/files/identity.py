"""What a journal's answers mean, and which changes to that they survive."""

from __future__ import annotations

import json
from typing import Any, TypeAlias

import numpy as np

from alframe import registry
from alframe.errors import ArgumentError
from alframe.files.description import describe
from alframe.geometry import Array
from alframe.interfaces import Directions, Limit, Manifold, VersionSpace, with_planes

Identity: TypeAlias = dict[str, Any]


def _directions(manifold: Directions, points: Array) -> Array:
    parts = zip(manifold.factors, manifold.split(points), strict=True)
    return np.hstack([factor.to_sphere(part) for factor, part in parts])


def identify(manifold: Manifold, version_space: VersionSpace, **settings: Any) -> Identity:
    """As it comes back from JSON."""
    # A few points with their directions tell manifolds apart even when their options are hidden.
    probes = np.asarray(manifold.sample(3, np.random.default_rng(0)), dtype=float)
    planar = with_planes(manifold)
    identity = {
        "manifold": describe(manifold, digest=True),
        "names": describe(manifold.names),
        "probes": probes.tolist(),
        "directions": _directions(planar, probes).tolist() if planar else None,
        "version_space": registry.name_of(version_space),
        **describe(settings),
    }
    return dict(json.loads(json.dumps(identity)))


def spec_of(identity: Identity) -> tuple[Limit, ...]:
    return tuple(Limit(*limit) for limit in identity.get("spec", ()))


def _differences(stored: Any, current: Any, path: str) -> list[str]:
    if isinstance(stored, dict) and isinstance(current, dict):
        # Only the stored keys count, so a later release may add options.
        paths = {key: path if key == "options" else f"{path}.{key}" for key in stored}
        return [d for k in stored for d in _differences(stored[k], current.get(k), paths[k])]
    if isinstance(stored, list) and isinstance(current, list) and len(stored) == len(current):
        return [d for pair in zip(stored, current, strict=True) for d in _differences(*pair, path)]
    return [] if stored == current else [f"{path} was {stored!s:.60}, and is now {current!s:.60}"]


def _maps_alike(stored: Identity, current: Identity, manifold: Manifold) -> bool:
    if any(np.shape(stored[key]) != np.shape(current[key]) for key in ("probes", "directions")):
        return False
    if stored["directions"] is None or not (planar := with_planes(manifold)):
        return True
    directions = _directions(planar, np.array(stored["probes"]))
    return np.allclose(directions, stored["directions"], rtol=0, atol=1e-9)


def carry_over(
    stored: Identity, current: Identity, manifold: Manifold, points: Array
) -> tuple[Array, list[str]] | None:
    """Stored points in today's space, and what has changed; None if the space is the same."""
    before, now = stored["manifold"], current["manifold"]
    changes = _differences(before, now, "manifold")
    changes += _differences(stored["names"], current["names"], "names")
    if not (changes or _maps_alike(stored, current, manifold)):
        changes = ["it maps points to other directions"]
    adopted = None
    if (changes or before != now) and before["name"] == now["name"]:
        adopted = manifold.adopt_points(before["options"], points)
    if adopted is None and changes:
        raise ArgumentError(changes[0])
    return adopted if adopted and (changes or adopted[1]) else None
