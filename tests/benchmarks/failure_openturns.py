"""OpenTURNS's active learning on one problem. Run by a Python that has it and SciPy, not ours.

Its arguments are the problem and the seeds. It prints the estimate after 100 runs and the
processor seconds, the simulator's left out, for each seed. It works in normal scores.
"""

import importlib
import json
import sys
import time
import types
from pathlib import Path

import numpy as np
import openturns as ot
from openturns import experimental
from scipy.stats import norm, qmc


def problem(name):
    """Without the package's other simulators, which need more libraries."""
    package = sys.modules["simulators"] = types.ModuleType("simulators")
    package.__path__ = [str(Path(__file__).parents[1] / "simulators")]
    return next(t for t in importlib.import_module("simulators.challenge").TASKS if t.name == name)


def subset_sampling(function, count):
    scores = ot.RandomVector(ot.Normal(function.getInputDimension()))
    event = ot.ThresholdEvent(ot.CompositeRandomVector(function, scores), ot.Less(), 0.0)
    sampling = ot.SubsetSampling(event)
    sampling.setMaximumOuterSampling(1)
    sampling.setBlockSize(count)
    return sampling


def study(task, seed):
    size, spent = len(task.parameters), []

    def margins(scores):
        began = time.process_time()
        values = task.margin(*task.from_scores(np.array(scores)).T)[:, None]
        spent.append(time.process_time() - began)
        return values

    count = int(np.clip(2 * size, 12, 30))
    design = (3 if size <= 4 else 2) * norm.ppf(qmc.LatinHypercube(size, seed=seed).random(count))
    began = time.process_time()
    ot.RandomGenerator.SetSeed(seed)
    model = ot.PythonFunction(size, 1, func_sample=margins)
    sampling = subset_sampling(model, 1000)
    kernel, trend = ot.MaternModel([1.0] * size, 2.5), ot.ConstantBasisFactory(size).build()
    fitter = ot.GaussianProcessFitter(ot.Sample(design), model(design), kernel, trend)
    criterion = experimental.ActiveLearningUFunction(0, 1e6)  # so that it spends the budget
    learning = experimental.ActiveLearningReliabilityAlgorithm(fitter, sampling, criterion)
    learning.setMaximumIterations(100 - count)
    learning.setSimulationAlgorithmSeed(seed)
    try:
        learning.run()
    except (RuntimeError, TypeError) as error:
        print(f"OpenTURNS failed on {task.name}: {error!s:.200}", file=sys.stderr)
        return 0.0, None
    seconds = time.process_time() - began - sum(spent)
    # Its own last sample is too small to do its model justice. This one is not timed.
    reading = subset_sampling(learning.getResult().getGprResult().getMetaModel(), 20_000)
    reading.run()
    return reading.getResult().getProbabilityEstimate(), seconds


if __name__ == "__main__":
    ot.Log.Show(ot.Log.NONE)
    ot.TBB.SetThreadsNumber(1)
    print(json.dumps([study(problem(sys.argv[1]), int(seed)) for seed in sys.argv[2:]]))
