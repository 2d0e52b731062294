"""The parts of a run, which `Learner` puts together. None of this is public."""
