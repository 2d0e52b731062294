"""A Python function as the oracle."""

import alframe

ALFRAME_API = 1

Function = alframe.FunctionOracle


@alframe.hookimpl
def alframe_components() -> dict[str, type]:
    return {"function": Function}
