"""The four interfaces that plugins implement, their capabilities, and what they exchange."""

from alframe.interfaces.axis import Axis
from alframe.interfaces.cell import Ball, Cell, Request
from alframe.interfaces.context import Context, Turn
from alframe.interfaces.density import Density, DensityFunction, PlaneBound
from alframe.interfaces.directions import Certificate, Directions, require_directions, with_planes
from alframe.interfaces.hypotheses import Hypotheses, Proving
from alframe.interfaces.manifold import Manifold, Reach, names_of
from alframe.interfaces.oracle import FunctionOracle, Oracle, Query
from alframe.interfaces.question import Answer, Question, Role, Vote
from alframe.interfaces.rule import Proof, Rule
from alframe.interfaces.scores import SCORE_SPAN, NormalScores, in_scores, random_columns
from alframe.interfaces.spec import Limit
from alframe.interfaces.version_space import VersionSpace

__all__ = [
    "SCORE_SPAN",
    "Answer",
    "Axis",
    "Ball",
    "Cell",
    "Certificate",
    "Context",
    "Density",
    "DensityFunction",
    "Directions",
    "FunctionOracle",
    "Hypotheses",
    "Limit",
    "Manifold",
    "NormalScores",
    "Oracle",
    "PlaneBound",
    "Proof",
    "Proving",
    "Query",
    "Question",
    "Reach",
    "Request",
    "Role",
    "Rule",
    "Turn",
    "VersionSpace",
    "Vote",
    "in_scores",
    "names_of",
    "random_columns",
    "require_directions",
    "with_planes",
]
