"""Section 8 of the paper: its experiments, its claims and its figures."""
