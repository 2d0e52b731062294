"""AEPsych on `forced-choice`. Run by a Python that has it, not ours.

Its arguments are a seed and the numbers of trials after which to print the error, as JSON.
"""

import importlib
import json
import sys
import types
from pathlib import Path

import numpy as np
import torch
from aepsych.acquisition import GlobalMI
from aepsych.generators import OptimizeAcqfGenerator
from aepsych.models import GPClassificationModel

# The package is bypassed, since some of its other tasks import alframe.
sys.modules["simulators"] = types.ModuleType("simulators")
sys.modules["simulators"].__path__ = [str(Path(__file__).parents[1] / "simulators")]

FIRST = 10  # Sobol points


def errors(seed, marks):
    scatter = importlib.import_module("simulators.scatter").TASKS[-1]
    task, (points, rates) = scatter.seeded(seed), scatter.truth
    ends = np.log(task.from_unit(np.array([[0.0, 0.0], [1.0, 1.0]])))
    truth_rows = torch.tensor((np.log(points) - ends[0]) / (ends[1] - ends[0]))
    low, high = torch.zeros(2).double(), torch.ones(2).double()
    options = {"target": scatter.chance, "lb": low, "ub": high}
    generator = OptimizeAcqfGenerator(low, high, GlobalMI, options, restarts=2, samps=200)
    model = GPClassificationModel(dim=2)
    rows = torch.quasirandom.SobolEngine(2, scramble=True, seed=seed).draw(FIRST).double()
    labels = task.labels(task.from_unit(rows.numpy())).tolist()
    while True:
        is_warm = len(rows) % 10 > 0  # as its own strategies do, with a full fit now and then
        (model.update if is_warm else model.fit)(rows, torch.tensor(labels).double())
        if len(rows) in marks:
            predicted = model.predict_probability(truth_rows)[0].detach().numpy() >= scatter.chance
            yield float(np.mean(predicted != (rates >= scatter.chance)))
        if len(rows) == max(marks):
            return
        rows = torch.cat([rows, generator.gen(1, model).detach()])
        labels += task.labels(task.from_unit(rows[-1:].numpy())).tolist()


if __name__ == "__main__":
    seed, *marks = map(int, sys.argv[1:])
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    for error in errors(seed, marks):
        print(json.dumps(error), flush=True)
