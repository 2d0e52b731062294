"""Find a yes/no boundary with few questions, and prove how wrong the answer can be."""

from alframe.classifier import Classifier
from alframe.errors import (
    AlframeError,
    ArgumentError,
    Failure,
    JournalError,
    OracleError,
    OutsideError,
    PluginError,
    Quit,
    Skip,
    Undo,
)
from alframe.files.journal import Journal
from alframe.hookspecs import hookimpl
from alframe.interfaces import (
    Answer,
    Axis,
    Context,
    Density,
    Hypotheses,
    Limit,
    Manifold,
    Oracle,
    Proof,
    Query,
    Question,
    Reach,
    Role,
    Rule,
    Turn,
    Vote,
)
from alframe.loop.driver import learn
from alframe.loop.learner import Learner
from alframe.planes.cell import Ball, Cell, Request
from alframe.planes.certificate import Certificate
from alframe.planes.version_space import VersionSpace
from alframe.registry import density, manifold, oracle, plugins, register, version_space
from alframe.results.result import Result, Status
from alframe.simulation import simulate

__all__ = [
    "AlframeError",
    "Answer",
    "ArgumentError",
    "Axis",
    "Ball",
    "Cell",
    "Certificate",
    "Classifier",
    "Context",
    "Density",
    "Failure",
    "Hypotheses",
    "Journal",
    "JournalError",
    "Learner",
    "Limit",
    "Manifold",
    "Oracle",
    "OracleError",
    "OutsideError",
    "PluginError",
    "Proof",
    "Query",
    "Question",
    "Quit",
    "Reach",
    "Request",
    "Result",
    "Role",
    "Rule",
    "Skip",
    "Status",
    "Turn",
    "Undo",
    "VersionSpace",
    "Vote",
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
