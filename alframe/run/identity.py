"""What must stay the same for a journal's answers to keep their meaning."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import numpy as np

from alframe import registry
from alframe.description import describe
from alframe.errors import JournalError
from alframe.geometry import Array
from alframe.interfaces import Manifold
from alframe.run.settings import Setup


def _directions(manifold: Manifold, points: Array) -> Array:
    parts = zip(manifold.factors, manifold.split(points), strict=True)
    return np.hstack([factor.to_sphere(part) for factor, part in parts])


def identify(setup: Setup) -> dict[str, Any]:
    manifold, settings = setup.manifold, setup.settings
    # A few points with their directions tell manifolds apart even when their options are hidden.
    probes = np.asarray(manifold.sample(3, np.random.default_rng(0)), dtype=float)
    return {
        "manifold": describe(manifold, digest=True),
        "names": describe(manifold.names),
        "probes": probes.tolist(),
        "directions": _directions(manifold, probes).tolist(),
        "version_space": registry.name_of(setup.version_space),
        "noise": float(settings.noise),
        "confidence": float(settings.confidence) if settings.noise else None,
        "per_factor": bool(settings.per_factor),
    }


def _differences(stored: Any, current: Any, path: str) -> list[str]:
    if isinstance(stored, dict) and isinstance(current, dict):
        # Only the stored keys count, so a later release may add options.
        paths = {key: path if key == "options" else f"{path}.{key}" for key in stored}
        return [d for k in stored for d in _differences(stored[k], current.get(k), paths[k])]
    if isinstance(stored, list) and isinstance(current, list) and len(stored) == len(current):
        return [d for pair in zip(stored, current, strict=True) for d in _differences(*pair, path)]
    return [] if stored == current else [f"{path} was {stored!s:.60}, and is now {current!s:.60}"]


def require_same(stored: dict[str, Any], setup: Setup, path: Path) -> None:
    current = json.loads(json.dumps(identify(setup)))
    changes = _differences(stored["manifold"], current["manifold"], "manifold")
    changes += _differences(stored["names"], current["names"], "names")
    probes, directions = np.array(stored["probes"]), np.array(stored["directions"])
    if not changes and not (
        np.shape(current["probes"]) == probes.shape
        and np.shape(current["directions"]) == directions.shape
        and np.allclose(_directions(setup.manifold, probes), directions, rtol=0, atol=1e-9)
    ):
        changes = ["it maps points to other directions"]
    if changes:
        raise JournalError(
            f"the journal {path} belongs to a different space: {changes[0]}. Change it back, or "
            "start another journal; the old answers can be given to that as examples"
        )
    fixed = ["per_factor"]
    if not setup.version_space.takes_any_point:
        fixed.append("version_space")
    if setup.version_space.guaranteed:
        fixed += ["noise", "confidence"]  # they decide when each vote was settled
    for key in fixed:
        if stored[key] != current[key]:
            raise JournalError(
                f"the journal {path} was made with {key}={stored[key]!r}, not {current[key]!r}. "
                "Keep that setting, or start another journal"
            )
