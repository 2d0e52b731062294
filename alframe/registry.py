"""Finds plugins, and builds their components by name."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Mapping
from importlib import metadata
from types import SimpleNamespace
from typing import Any

import attrs
import pluggy

from alframe import hookspecs
from alframe.errors import ArgumentError, PluginError
from alframe.interfaces import Density, Manifold, Oracle, VersionSpace
from alframe.options import unknown

KINDS: dict[str, type] = {
    "manifold": Manifold,
    "density": Density,
    "version-space": VersionSpace,
    "oracle": Oracle,
}


@attrs.frozen
class Plugin:
    """An installed component, or with `error` set, a plugin that failed to load."""

    name: str
    """The name that selects it."""
    kind: str | None
    """It is "manifold", "density", "version-space" or "oracle", or None if it failed."""
    package: str
    """The distribution that it comes from, or "script"."""
    version: str
    """That distribution's version."""
    options: tuple[str, ...] = ()
    """The names of its options."""
    error: str | None = None
    """Why it failed to load."""
    component: Any = attrs.field(default=None, repr=False)
    """Its class."""


class Registry:
    def __init__(self) -> None:
        self.components: dict[tuple[str, str], Plugin] = {}
        self.failures: list[Plugin] = []

    def discover(self) -> None:
        # A name goes to whoever claims it first, so a new package must not come before alframe.
        def order(entry: metadata.EntryPoint) -> tuple[bool, str, str]:
            package = origins[entry.dist][0]
            return package != "alframe", package, entry.name

        entries = metadata.entry_points(group="alframe")
        origins = {dist: _origin(dist) for dist in {entry.dist for entry in entries}}
        for entry in sorted(entries, key=order):
            try:
                self.add(entry.load(), *origins[entry.dist])
            except (Exception, SystemExit) as error:
                reason = f"{type(error).__name__}: {error}"
                self.failures.append(Plugin(entry.name, None, *origins[entry.dist], error=reason))

    def add(self, plugin: object, package: str, version: str) -> None:
        """Register all of a plugin's components, or none."""
        found = {}
        for name, component in _call_hook(plugin).items():
            kind = kind_of(component)
            if not isinstance(name, str) or kind is None:
                raise PluginError(f"{name!r} must name a subclass of one of the four interfaces")
            if inspect.isabstract(component):
                missing = ", ".join(sorted(component.__abstractmethods__))
                raise PluginError(
                    f"{name!r} does not implement {missing}. Write that, or derive from a "
                    "capability that has it, such as PlaneVersionSpace or Directions"
                )
            owner = self.components.get((kind, name))
            if owner and not (owner.package == package == "script"):
                raise PluginError(f"the {kind} name {name!r} is taken by {owner.package}")
            options = tuple(option_parameters(component))
            found[kind, name] = Plugin(name, kind, package, version, options, None, component)
        self.components.update(found)

    def of_kind(self, kind: str) -> dict[str, Any]:
        return {p.name: p.component for p in self.components.values() if p.kind == kind}

    def build(self, kind: str, name: str, options: Mapping[str, Any]) -> Any:
        classes = self.of_kind(kind)
        if not isinstance(name, str) or name not in classes:
            failed = "".join(
                f"\nThe plugin {p.name!r} from {p.package} failed to load: {p.error}"
                for p in self.failures
            )
            raise ArgumentError(f"{unknown(kind, name, classes)}{failed}")
        require_options(f"the {kind} {name!r}", classes[name], options)
        return classes[name](**options)


def _origin(dist: metadata.Distribution | None) -> tuple[str, str]:
    """A package's name and version. An install that was cut short may have neither."""
    if not (dist and (dist.read_text("METADATA") or dist.read_text("PKG-INFO"))):
        return "unknown", ""
    fields = dist.metadata.json
    return str(fields.get("name", "unknown")), str(fields.get("version", ""))


def _call_hook(plugin: object) -> Mapping[str, Any]:
    written_for = getattr(plugin, "ALFRAME_API", hookspecs.API_VERSION)
    if written_for != hookspecs.API_VERSION:
        raise PluginError(
            f"it is written for hook interface version {written_for!r}, and this alframe has "
            f"version {hookspecs.API_VERSION}. Install releases of the two that match"
        )
    # A manager per plugin keeps one plugin's fault from the others.
    manager = pluggy.PluginManager("alframe")
    manager.add_hookspecs(hookspecs)
    try:
        manager.register(plugin)
        manager.check_pending()
    except pluggy.PluginValidationError as error:
        raise PluginError(f"{error}. The hook is alframe_components()") from None
    results = manager.hook.alframe_components()
    if not results or not isinstance(results[0], Mapping):
        raise PluginError(
            "it needs a function alframe_components(), marked @alframe.hookimpl, that returns "
            "a dict of classes by name"
        )
    return results[0]


def kind_of(component: object) -> str | None:
    """The kind of a component class."""
    if not isinstance(component, type):
        return None
    return next((kind for kind, base in KINDS.items() if issubclass(component, base)), None)


def option_parameters(factory: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    return inspect.signature(factory).parameters


def options_of(component: object) -> dict[str, Any]:
    """Each is read from the attribute of the same name."""
    names = option_parameters(type(component))
    return {name: getattr(component, name) for name in names if hasattr(component, name)}


def require_options(what: str, factory: Callable[..., Any], options: Mapping[str, Any]) -> None:
    parameters = option_parameters(factory)
    if any(p.kind in (p.VAR_KEYWORD, p.VAR_POSITIONAL) for p in parameters.values()):
        return
    for option in options:
        if option not in parameters:
            raise unknown(f"option of {what}:", option, parameters)
    if missing := [n for n, p in parameters.items() if p.default is p.empty and n not in options]:
        raise ArgumentError(f"{what} needs the option {' and '.join(map(repr, missing))}")


@functools.cache
def installed() -> Registry:
    registry = Registry()
    registry.discover()
    return registry


def plugins() -> list[Plugin]:
    """List every installed component, and then every plugin that failed to load.

    Returns
    -------
    list of Plugin

    Examples
    --------
    >>> import alframe
    >>> next(plugin.options for plugin in alframe.plugins() if plugin.name == "torus")
    ('dim', 'chart')
    """
    registry = installed()
    working = sorted(registry.components.values(), key=lambda p: list(KINDS).index(str(p.kind)))
    return working + registry.failures


def register(plugin: object) -> None:
    """Add components by name without packaging them. An instance needs no registration.

    Parameters
    ----------
    plugin : dict or module
        A dict of classes by name, or an object with the hook `alframe_components`. A class's kind
        is the interface that it derives from. A name may be registered again.

    Raises
    ------
    PluginError
        If a class is no complete component, or an installed package has its name. Nothing of the
        plugin is then added.

    Examples
    --------
    >>> import alframe
    >>> class Hot(alframe.Oracle):
    ...     def __call__(self, point):
    ...         return point[0] > 80
    >>> alframe.register({"hot": Hot})
    >>> alframe.oracle("hot")([95])
    True
    """
    if isinstance(plugin, Mapping):
        classes = plugin
        plugin = SimpleNamespace(alframe_components=hookspecs.hookimpl(lambda: classes))
    installed().add(plugin, "script", "")


def name_of(component: object) -> str:
    """The name that a component's class is registered under, or else the class's own."""
    known = (p.name for p in installed().components.values() if p.component is type(component))
    return next(known, type(component).__name__)


def resolve(kind: str, value: object) -> Any:
    """A component, given itself, its bare name, or a dict of its `name` and options."""
    component: Any = value
    if isinstance(value, str):
        component = installed().build(kind, value, {})
    elif isinstance(value, Mapping) and "name" in value:
        options = {key: option for key, option in value.items() if key != "name"}
        component = installed().build(kind, value["name"], options)
    if not isinstance(component, KINDS[kind]):
        raise ArgumentError(f"the {kind} must be a component or the name of one, not {value!r}")
    return component


def manifold(name: str, /, **options: Any) -> Manifold:
    """Build an installed manifold, which says what can be asked.

    Parameters
    ----------
    name : str
        Such as ``"ranges"`` or ``"pool"``. `plugins` lists them all.
    **options
        The manifold's own.

    Returns
    -------
    Manifold

    Raises
    ------
    ArgumentError
        For an unknown name, or an option that is unknown, missing or bad.

    Examples
    --------
    >>> import alframe
    >>> alframe.manifold("ranges", parameters={"volts": (0.7, 1.2), "mhz": (100, 900)}).names
    ('volts', 'mhz')
    """
    built: Manifold = installed().build("manifold", name, options)
    return built


def density(name: str, /, **options: Any) -> Density:
    """Build an installed density, which says where the points that matter lie.

    Parameters
    ----------
    name : str
        Such as ``"empirical"``. `plugins` lists them all.
    **options
        The density's own.

    Returns
    -------
    Density

    Raises
    ------
    ArgumentError
        For an unknown name, or an option that is unknown, missing or bad.

    Examples
    --------
    >>> import alframe
    >>> alframe.density("von-mises", kappa=20).peaks
    2
    """
    built: Density = installed().build("density", name, options)
    return built


def version_space(name: str, /, **options: Any) -> VersionSpace:
    """Build an installed version space: a method of learning, with what it assumes.

    Parameters
    ----------
    name : str
        Such as ``"smooth"`` or ``"monotone"``. `plugins` lists them all.
    **options
        The version space's own.

    Returns
    -------
    VersionSpace

    Raises
    ------
    ArgumentError
        For an unknown name, or an option that is unknown, missing or bad.

    Examples
    --------
    >>> import alframe
    >>> alframe.version_space("monotone", helps=["volts"], hurts=["mhz"]).multiclass
    False
    """
    built: VersionSpace = installed().build("version-space", name, options)
    return built


def oracle(name: str, /, **options: Any) -> Oracle:
    """Build an installed oracle, which answers questions.

    Parameters
    ----------
    name : str
        Such as ``"command"`` or ``"prompt"``. `plugins` lists them all.
    **options
        The oracle's own.

    Returns
    -------
    Oracle

    Raises
    ------
    ArgumentError
        For an unknown name, or an option that is unknown, missing or bad.

    Examples
    --------
    >>> import alframe
    >>> alframe.oracle("function", function=lambda x: x[0] > 1)([1.5])
    True
    """
    built: Oracle = installed().build("oracle", name, options)
    return built
