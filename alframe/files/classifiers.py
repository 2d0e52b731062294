"""A classifier as JSON. docs/reference/formats.md describes the formats."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any, NamedTuple

from alframe import registry
from alframe.errors import ArgumentError
from alframe.files.atomic import write_atomically
from alframe.files.description import describe, rebuild
from alframe.interfaces import Manifold, Rule
from alframe.options import unknown
from alframe.planes.normals import Normals

FORMAT = 4
PLANES = "planes"  # in place of a version space, since their normals load without one


class Parts(NamedTuple):
    manifold: Manifold
    rule: Rule
    classes: tuple[Any, ...] = ()
    version_space: str = ""  # the name of the one that can load the rule


def rule_data(rule: Rule, version_space: str) -> dict[str, Any]:
    name = PLANES if isinstance(rule, Normals) else version_space
    return {"version_space": name, "model": describe(rule.data())}


def rule_from(data: dict[str, Any], manifold: Manifold) -> Rule:
    if "normals" in data or data["version_space"] == PLANES:  # formats 1 and 2 have no model
        return Normals.of(manifold, data.get("model", data)["normals"])
    installed = registry.installed().of_kind("version-space")
    if data["version_space"] not in installed:
        raise unknown("version space", data["version_space"], installed)
    rule: Rule = installed[data["version_space"]].load_rule(manifold, data["model"])
    return rule


def save(path: str | os.PathLike[str], parts: Parts) -> None:
    write_atomically({Path(path): as_bytes(parts)})


def as_bytes(parts: Parts) -> bytes:
    manifold, rule, classes, version_space = parts
    model = rule_data(rule, version_space)
    data = {
        "alframe_classifier": FORMAT,
        "rule": rule.text(manifold),
        "manifold": describe(manifold.portable()),
        "names": describe(manifold.names),
        **({"classes": describe(classes)} if classes else {}),
        **model,
    }
    return f"{json.dumps(data, indent=1)}\n".encode()


def load(path: str | os.PathLike[str]) -> Parts:
    try:
        data = json.loads(Path(path).read_bytes())
        if (version := data["alframe_classifier"]) not in range(1, FORMAT + 1):
            raise ArgumentError(f"its format is {version!r}; upgrade alframe")
        manifold = rebuild(data["manifold"])
        names = describe(manifold.names)
        if data.get("names", names) != names:
            raise ArgumentError("its parameters are out of order, as after sorting its keys")
        classes = tuple(data.get("classes", ()))
        return Parts(manifold, rule_from(data, manifold), classes, data.get("version_space", ""))
    except (OSError, ValueError, RecursionError) as error:
        raise ArgumentError(f"cannot load a classifier from {path}: {error}") from None
    except (LookupError, TypeError, AttributeError):
        raise ArgumentError(f"{path} is not a classifier that alframe saved") from None
