import json

import alframe


def ranges(*constraints, **parameters):
    return alframe.manifold("ranges", parameters=parameters, constraints=constraints)


def steps(low, high, step=1, log=False):
    return {"low": low, "high": high, "step": step, "log": log}


def at_most(limit, **terms):
    return {"terms": terms, "max": limit}


def at_least(limit, **terms):
    return {"terms": terms, "min": limit}


def options(space):
    """As a journal stores them."""
    return json.loads(
        json.dumps({"parameters": space.parameters, "constraints": space.constraints})
    )
