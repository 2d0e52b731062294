"""`simulate`: checks an experiment, and spreads its trials over workers."""

from __future__ import annotations

import itertools
import math
import secrets
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from alframe import registry
from alframe.errors import ArgumentError
from alframe.interfaces import Density, Manifold, require_directions
from alframe.loop.asking import MAX_WORKERS
from alframe.loop.setup import Setup
from alframe.options import require_number, require_whole
from alframe.planes.version_space import PlaneVersionSpace
from alframe.simulation.curves import Simulation, summarise
from alframe.simulation.trials import Experiment, Trial, one_thread, plane_prover

MAX_LABELS = 100_000
MAX_TEST_NUMBERS = 50_000_000  # 400 MB in each worker
BATCH = 50  # trials in a task at most; each task draws the test points again
NOT_FOR_TRIALS = {
    "examples": "each trial has its own random target",
    "journal": "the seed is enough to repeat a trial",
    "spec": "its targets measure nothing",
    "classes": "its targets say yes or no",
    "audit": "each trial is compared with its known target instead",
}


def simulate(
    space: Manifold | str | Mapping[str, Any],
    *,
    max_labels: int,
    trials: int = 100,
    density: Any = None,
    test_points: int = 10_000,
    every: int = 1,
    flips: float | None = None,
    seed: int | None = None,
    workers: int | None = None,
    progress: bool = False,
    **settings: Any,
) -> Simulation:
    """Learn many random planes, and return the learning curves.

    Each trial draws a target and runs a `Learner` against it, with no audit. Targets are uniformly
    random normals. On ``"ranges"`` and ``"pool"``, where most of those would say the same
    everywhere, the boundary passes between two random points.

    Parameters
    ----------
    space : Manifold, str or dict
        A manifold, its name, or a dict of its `name` and options.
    max_labels : int
        Where the curves end, at most 100,000. The start, any search and votes count.
    trials : int
        How many targets to learn.
    density : Density, str or list, optional
        Several are scored on the same runs, and `error` stops on the first.
    test_points : int
        For each density. All trials share them, so more trials do not average away an unlucky
        sample, and an error below ``1 / test_points`` mostly shows as zero. They may take 400 MB in
        each worker: ``test_points * densities * (normal_size + 4)`` is at most 50 million.
    every : int
        Labels between two readings. Raise it for ``"polytope"``, whose bound is costly.
    flips : float, optional
        The probability that the oracle flips an answer. By default it is `noise`.
    seed : int, optional
        By default a fresh one, which the result keeps.
    workers : int, optional
        How many processes joblib uses. The default is joblib's, which is 1, and -1 is one for each
        core.
    progress : bool
        Show a progress bar on standard error.
    **settings
        Those of `Learner`, except `examples`, `journal`, `audit`, `spec` and `classes`. The version
        space must be one for planes.

    Returns
    -------
    Simulation

    Raises
    ------
    ArgumentError
        For a bad setting, before any trial starts.

    Notes
    -----
    ``joblib.parallel_config`` chooses where trials run, such as on a Dask cluster with
    ``backend="dask"``. Workers need alframe and the same installed plugins, but components that are
    defined in the calling script travel with the task. joblib keeps the work in the calling process
    if the cluster has a single thread.

    The results depend on the seed alone, bit for bit, whatever the workers or the back end. For
    that, BLAS is held to one thread while trials run. Another processor or BLAS may round
    differently, and a test point within rounding of a boundary may be counted on either side.
    Trials are summed up as they finish, so memory does not grow with their number.

    Examples
    --------
    >>> import alframe
    >>> runs = alframe.simulate("circle", max_labels=15, trials=5, seed=0)
    >>> runs.escapes, bool(runs.curves["bound:uniform"].max[-1] < 0.01)
    (0, True)
    """
    require_whole("trials", trials, 1)
    if workers is not None and workers != -1:
        require_whole("workers", workers, 1, MAX_WORKERS)
    experiment = prepare(space, density, max_labels, test_points, every, flips, seed, settings)
    finished = _run(experiment, trials, workers)
    if progress:
        finished = _shown(finished, trials, experiment.manifold)
    with one_thread():  # here too, or a worker thread that ends would lift the others' limit
        return summarise(finished, experiment.names, experiment.labels, experiment.seed)


def prepare(
    space: Any,
    density: Any,
    max_labels: int,
    test_points: int,
    every: int,
    flips: float | None,
    seed: int | None,
    settings: Mapping[str, Any],
) -> Experiment:
    """Refuse what cannot work, before any worker starts."""
    require_whole("max_labels", max_labels, 1, MAX_LABELS)
    require_whole("test_points", test_points, 1)
    require_whole("every", every, 1)
    for name, reason in NOT_FOR_TRIALS.items():
        if name in settings:
            raise ArgumentError(f"simulate takes no {name}: {reason}")
    manifold = require_directions(registry.resolve("manifold", space))
    chosen = density if isinstance(density, list | tuple) else [density]
    if not chosen:
        raise ArgumentError("density must name at least one density")
    settings = {**settings, "max_labels": max_labels, "audit": 0}
    if settings.get("version_space") is None and any(f.box_axes for f in manifold.factors):
        settings["version_space"] = plane_prover(manifold)  # the targets are planes
    setups = [Setup.build(manifold, {**settings, "density": d, "seed": seed}) for d in chosen]
    most = MAX_TEST_NUMBERS // (len(setups) * (manifold.normal_size + 4))
    if test_points > most:
        raise ArgumentError(f"test_points can be at most {most:,} here, to fit a worker's memory")
    first = setups[0]
    if not isinstance(first.version_space, PlaneVersionSpace):
        raise ArgumentError("simulate draws planes, so it needs a version space for planes")
    flips = first.settings.noise if flips is None else flips
    require_number("flips", flips, 0, 0.5)
    return Experiment(
        manifold=manifold,
        densities=_named([setup.density for setup in setups]),
        settings={**settings, "density": first.density, "version_space": first.version_space},
        labels=np.array([*range(0, max_labels, every), max_labels]),
        test_points=test_points,
        flips=flips,
        seed=secrets.randbits(32) if seed is None else int(seed),
    )


def _named(densities: list[Density]) -> dict[str, Density]:
    named: dict[str, Density] = {}
    for density in densities:
        name = registry.name_of(density)
        names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
        named[next(free for free in names if free not in named)] = density
    return named


def _run(experiment: Experiment, trials: int, workers: int | None) -> Iterator[Trial]:
    import joblib

    jobs = max(joblib.effective_n_jobs(workers), 1)
    shared_out = math.ceil(trials / (2 * jobs))
    size = min(BATCH, shared_out, math.ceil(MAX_LABELS / len(experiment.labels)))
    batches = (range(first, min(first + size, trials)) for first in range(0, trials, size))
    tasks = map(joblib.delayed(experiment.run), batches)
    streams = joblib.parallel.get_active_backend()[0].supports_return_generator
    with joblib.Parallel(
        workers, return_as="generator" if streams else "list", batch_size=1
    ) as run:
        # A back end that cannot stream gets a few tasks at a time, which keeps memory flat too.
        while group := list(itertools.islice(tasks, None if streams else 4 * jobs)):
            for batch in run(group):
                yield from batch


def _shown(finished: Iterator[Trial], total: int, manifold: Manifold) -> Iterator[Trial]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import track

    title = escape(f"{total:,} trials on {registry.name_of(manifold)}")
    yield from track(finished, title, total, console=Console(stderr=True))
