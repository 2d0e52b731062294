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
    SCORE_SPAN,
    Answer,
    Axis,
    Context,
    Density,
    Hypotheses,
    Limit,
    Manifold,
    NormalScores,
    Oracle,
    Proof,
    Query,
    Question,
    Reach,
    Role,
    Rule,
    Turn,
    Vote,
    in_scores,
    random_columns,
)
from alframe.loop.driver import learn
from alframe.loop.learner import Learner
from alframe.planes.cell import Ball, Cell, Request
from alframe.planes.certificate import Certificate
from alframe.planes.version_space import VersionSpace
from alframe.registry import density, manifold, oracle, plugins, register, version_space
from alframe.results.failure import FailureProbability
from alframe.results.result import Result, Status
from alframe.simulation import simulate

__all__ = [
    "SCORE_SPAN",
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
    "FailureProbability",
    "Hypotheses",
    "Journal",
    "JournalError",
    "Learner",
    "Limit",
    "Manifold",
    "NormalScores",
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
    "in_scores",
    "learn",
    "manifold",
    "oracle",
    "plugins",
    "random_columns",
    "register",
    "simulate",
    "version_space",
]
