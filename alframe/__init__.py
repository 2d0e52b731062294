"""Find a yes/no boundary with few questions, and prove how wrong the answer can be."""

from alframe.analysis.design.best import Best
from alframe.analysis.design.space import DesignSpace
from alframe.analysis.edges import Edge, Edges
from alframe.analysis.failure import FailureProbability
from alframe.analysis.findings import Prediction
from alframe.analysis.modes import FailureMode
from alframe.analysis.safest import Safest
from alframe.analysis.window import Window
from alframe.bounds.bound import Bound, Verification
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
    Ball,
    Cell,
    Certificate,
    Context,
    Density,
    DensityFunction,
    Directions,
    FunctionOracle,
    Hypotheses,
    Limit,
    Manifold,
    NormalScores,
    Oracle,
    PlaneBound,
    Proof,
    Proving,
    Query,
    Question,
    Reach,
    Request,
    Role,
    Rule,
    Turn,
    VersionSpace,
    Vote,
    in_scores,
    names_of,
    random_columns,
    require_directions,
    with_planes,
)
from alframe.loop.driver import learn
from alframe.loop.learner import Learner
from alframe.loop.result import Result
from alframe.planes.noisy_search import GuessingCell
from alframe.planes.normals import Normals
from alframe.planes.version_space import PlaneVersionSpace
from alframe.registry import Plugin, density, manifold, oracle, plugins, register, version_space
from alframe.report.history import History
from alframe.report.outcome import Status, Suspect
from alframe.report.provenance import Provenance
from alframe.simulation import Curve, Simulation, simulate
from alframe.wording import Statement

__all__ = [
    "SCORE_SPAN",
    "AlframeError",
    "Answer",
    "ArgumentError",
    "Axis",
    "Ball",
    "Best",
    "Bound",
    "Cell",
    "Certificate",
    "Classifier",
    "Context",
    "Curve",
    "Density",
    "DensityFunction",
    "DesignSpace",
    "Directions",
    "Edge",
    "Edges",
    "Failure",
    "FailureMode",
    "FailureProbability",
    "FunctionOracle",
    "GuessingCell",
    "History",
    "Hypotheses",
    "Journal",
    "JournalError",
    "Learner",
    "Limit",
    "Manifold",
    "NormalScores",
    "Normals",
    "Oracle",
    "OracleError",
    "OutsideError",
    "PlaneBound",
    "PlaneVersionSpace",
    "Plugin",
    "PluginError",
    "Prediction",
    "Proof",
    "Provenance",
    "Proving",
    "Query",
    "Question",
    "Quit",
    "Reach",
    "Request",
    "Result",
    "Role",
    "Rule",
    "Safest",
    "Simulation",
    "Skip",
    "Statement",
    "Status",
    "Suspect",
    "Turn",
    "Undo",
    "Verification",
    "VersionSpace",
    "Vote",
    "Window",
    "density",
    "hookimpl",
    "in_scores",
    "learn",
    "manifold",
    "names_of",
    "oracle",
    "plugins",
    "random_columns",
    "register",
    "require_directions",
    "simulate",
    "version_space",
    "with_planes",
]
