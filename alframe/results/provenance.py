"""What a reviewer needs to repeat a study, beyond its space and its settings."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime

import attrs

from alframe import registry
from alframe.interfaces import Oracle


@attrs.frozen(kw_only=True)
class Provenance:
    """Where a result's answers came from. It holds no argument or option of the oracle."""

    version_space: str
    """The name of the method."""
    oracle: str | None
    """Its kind, and the name of its function or program. None if the answers were told."""
    fingerprint: str | None
    """The hash by which the journal knows the oracle. None without a journal."""
    period: tuple[datetime, datetime] | None
    """When the first and the latest answer were given."""
    units: Mapping[str, str]
    """Of the spec's measurements, by name."""


def oracle_text(oracle: Oracle) -> str:
    return ": ".join(filter(None, [registry.name_of(oracle), oracle.caption()]))
