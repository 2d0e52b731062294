"""For tests about planes, on whatever manifold."""

import alframe


def prover(space):
    """The version space that proves a plane there."""
    return "box" if space.reach is alframe.Reach.ANYWHERE else "polytope"


def plane_unless_measured(space, settings):
    """The settings, with a plane on ranges unless they ask for something that is none."""
    needs_model = settings.get("spec") or len(settings.get("classes", ())) > 2
    has_plane = space.box_axes and alframe.with_planes(space) and not needs_model
    return {"version_space": "polytope"} | settings if has_plane else settings
