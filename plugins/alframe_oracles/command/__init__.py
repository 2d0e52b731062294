"""A program as the oracle."""

import alframe
from alframe_oracles.command.oracle import Command

__all__ = ["Command"]

ALFRAME_API = 1


@alframe.hookimpl
def alframe_components() -> dict[str, type]:
    return {"command": Command}
