import alframe
from tests.planar import plane_unless_measured


def ranges(constraints=(), **parameters):
    return alframe.manifold("ranges", parameters=parameters, constraints=list(constraints))


def learn(space, oracle, **settings):
    return alframe.learn(
        space, oracle, **{"seed": 0, "audit": 0} | plane_unless_measured(space, settings)
    )


def from_examples(space, version_space, examples):
    settings = {"version_space": version_space, "examples": examples, "max_labels": 0, "seed": 0}
    return alframe.Learner(space, **settings).result()
