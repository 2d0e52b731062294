"""What alframe raises, and the signals an oracle may raise to steer a run."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from alframe.learner import Learner
    from alframe.result import Result


class AlframeError(Exception):
    """The base of every error that alframe raises."""


class ArgumentError(AlframeError, ValueError):
    """A bad argument, option, answer or file. Nothing was changed."""


class PluginError(AlframeError):
    """A plugin cannot be registered."""


class JournalError(AlframeError):
    """A journal cannot be opened or written. What it already holds is unharmed."""


class OracleError(AlframeError):
    """The oracle gave no answer. From `learn`, it carries the labels gathered so far."""

    result: Result | None = None
    learner: Learner | None = None


class AnswerError(OracleError, ArgumentError):
    """An answer is neither yes nor no."""


class Skip(AlframeError):
    """Raised by an oracle: this question cannot be answered, ask another."""


class Undo(AlframeError):
    """Raised by an oracle: withdraw the previous answer."""


class Quit(AlframeError):
    """Raised by an oracle: stop asking and return the result so far."""
