"""`alframe plugins`."""

import attrs

from alframe import registry
from alframe.cli.app import JsonFlag, app, emit


@app.command()
def plugins(as_json: JsonFlag = False) -> None:
    """List the installed plugins with their options, and any that failed to load."""
    found = registry.plugins()
    rows = [("KIND", "NAME", "PACKAGE", "VERSION", "OPTIONS")] + [
        (p.kind or "FAILED", p.name, p.package, p.version, p.error or ", ".join(p.options))
        for p in found
    ]
    widths = [max(len(row[column]) for row in rows) for column in range(4)] + [0]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    data = [attrs.asdict(p, filter=attrs.filters.exclude("component")) for p in found]
    emit(as_json, data, "\n".join(lines))
