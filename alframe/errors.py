"""What alframe raises, and the signals an oracle may raise to steer a run."""

from __future__ import annotations

from typing import Any


class AlframeError(Exception):
    """The base of every error that alframe raises."""


class ArgumentError(AlframeError, ValueError):
    """A bad argument, option, answer or file. Nothing was changed."""


class OutsideError(ArgumentError):
    """A well-formed point that is not in the space. As an example it is set aside."""


class PluginError(AlframeError):
    """A plugin cannot be registered."""


class JournalError(AlframeError):
    """A journal cannot be opened or written. What it already holds is unharmed."""


class OracleError(AlframeError):
    """The oracle gave no answer. From `learn`, it carries the labels gathered so far."""

    result: Any = None
    learner: Any = None


class AnswerError(OracleError, ArgumentError):
    """An answer is not of the kind that the run takes. It can be told again."""


class Skip(AlframeError):
    """Raised by an oracle: this question cannot be answered, ask another."""


class Failure(Skip):
    """Raised by an oracle: it broke down here. Go on, and ask again in the next run."""


class Undo(AlframeError):
    """Raised by an oracle: withdraw the previous answer."""


class Quit(AlframeError):
    """Raised by an oracle: stop asking and return the result so far."""
