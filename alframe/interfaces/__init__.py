"""The four interfaces that plugins implement."""

from alframe.interfaces.density import Density
from alframe.interfaces.manifold import Manifold, Reach
from alframe.interfaces.oracle import Oracle, Query
from alframe.interfaces.version_space import Cell, Request, VersionSpace

__all__ = ["Cell", "Density", "Manifold", "Oracle", "Query", "Reach", "Request", "VersionSpace"]
