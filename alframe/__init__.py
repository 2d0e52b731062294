"""Find a yes/no boundary with few questions, and prove how wrong the answer can be."""

from alframe.certificate import Ball, Certificate
from alframe.classifier import Classifier
from alframe.driver import learn
from alframe.errors import (
    AlframeError,
    ArgumentError,
    JournalError,
    OracleError,
    PluginError,
    Quit,
    Skip,
    Undo,
)
from alframe.hookspecs import hookimpl
from alframe.interfaces import Cell, Density, Manifold, Oracle, Query, Reach, Request, VersionSpace
from alframe.journal import Journal
from alframe.learner import Learner
from alframe.registry import density, manifold, oracle, plugins, register, version_space
from alframe.result import Result, Status
from alframe.simulation import simulate

__all__ = [
    "AlframeError",
    "ArgumentError",
    "Ball",
    "Cell",
    "Certificate",
    "Classifier",
    "Density",
    "Journal",
    "JournalError",
    "Learner",
    "Manifold",
    "Oracle",
    "OracleError",
    "PluginError",
    "Query",
    "Quit",
    "Reach",
    "Request",
    "Result",
    "Skip",
    "Status",
    "Undo",
    "VersionSpace",
    "density",
    "hookimpl",
    "learn",
    "manifold",
    "oracle",
    "plugins",
    "register",
    "simulate",
    "version_space",
]
