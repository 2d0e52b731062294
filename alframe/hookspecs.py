"""The hook that a plugin implements."""

from collections.abc import Mapping

import pluggy

API_VERSION = 1
"""A plugin states the version it was written for as `ALFRAME_API`."""

hookspec = pluggy.HookspecMarker("alframe")
hookimpl = pluggy.HookimplMarker("alframe")


@hookspec
def alframe_components() -> Mapping[str, type]:  # type: ignore[empty-body]
    """The plugin's classes by name. A class's kind is the interface it derives from."""
