"""What a reviewer needs to repeat a study, beyond its space and its settings."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from datetime import datetime

import attrs

from alframe import registry
from alframe.files.description import describe
from alframe.interfaces import Oracle

LONGEST = 2000  # characters of an option


@attrs.frozen(kw_only=True)
class Provenance:
    """Where a result's answers came from. It holds no argument or option of the oracle."""

    version_space: str
    """The method, with its options."""
    oracle: str | None
    """Its kind, and the name of its function or program. None if the answers were told."""
    fingerprint: str | None
    """The hash by which the journal knows the oracle. None without a journal."""
    period: tuple[datetime, datetime] | None
    """When the first and the latest answer were given."""
    units: Mapping[str, str]
    """Of the spec's measurements, by name."""


def component_text(component: object, but: Collection[str] = ()) -> str:
    """Its name, and those of its options that are short to write."""
    described = describe(component, digest=True)
    options = described["options"] if isinstance(described, dict) else {}
    texts = (f"{k} = {v}" for k, v in options.items() if k not in but and v not in (None, []))
    return "; ".join([registry.name_of(component), *(t for t in texts if len(t) <= LONGEST)])


def oracle_text(oracle: Oracle) -> str:
    return ": ".join(filter(None, [registry.name_of(oracle), oracle.caption()]))
