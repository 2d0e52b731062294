"""A table whose rows are the only points that can be asked (section 7 of the paper)."""

import alframe
from alframe_manifolds.pool.manifold import Pool

__all__ = ["Pool"]

ALFRAME_API = 1


@alframe.hookimpl
def alframe_components() -> dict[str, type]:
    return {"pool": Pool}
