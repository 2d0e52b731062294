"""What follows from a learned rule. Each analysis is a function of `Findings`, and costs no run."""
