"""The hook that a plugin implements."""

from collections.abc import Mapping

import pluggy

API_VERSION = 1
"""A plugin states the version it was written for as `ALFRAME_API`."""

hookspec = pluggy.HookspecMarker("alframe")
hookimpl = pluggy.HookimplMarker("alframe")
"""Marks a plugin's `alframe_components`, as ``@alframe.hookimpl``."""


@hookspec
def alframe_components() -> Mapping[str, type]:  # type: ignore[empty-body]
    """The plugin's classes by name. A class's kind is the interface it derives from.

    A plugin is a module with this hook, named by an entry point in the group ``alframe``. It states
    the version of the hook interface that it is written for as ``ALFRAME_API = 1``.

    A plugin that states another version, raises on import or claims a name that is taken is left
    out, and ``alframe plugins`` lists it with the reason. The others still load. Every plugin is
    imported at start-up, so import heavy libraries where they are used.
    """
