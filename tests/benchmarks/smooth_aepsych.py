"""Seconds for AEPsych to fit and choose a question. Run by a Python that has it, not ours.

It reads a JSON list of [rows in the unit cube, labels], and prints the seconds for each.
"""

import json
import sys
import time

import torch
from aepsych.acquisition import GlobalMI
from aepsych.generators import OptimizeAcqfGenerator
from aepsych.models import GPClassificationModel


def seconds(rows, labels):
    rows, labels = torch.tensor(rows).double(), torch.tensor(labels).double()
    low, high = torch.zeros(rows.shape[1]).double(), torch.ones(rows.shape[1]).double()
    options = {"target": 0.5, "lb": low, "ub": high}
    generator = OptimizeAcqfGenerator(low, high, GlobalMI, options, restarts=2, samps=200)
    model = GPClassificationModel(dim=rows.shape[1])
    began = time.process_time()
    model.fit(rows, labels)
    generator.gen(1, model)
    return time.process_time() - began


if __name__ == "__main__":
    torch.set_num_threads(1)
    torch.manual_seed(0)
    studies = json.load(sys.stdin)
    seconds(*studies[0])  # the first call loads libraries
    print(json.dumps([seconds(*study) for study in studies]))
