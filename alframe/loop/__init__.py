"""The loop: choose a question, take its answer, and go on until a stop applies.

Start at `stages`, which says what is asked next, and `stops`, which says when a run ends. An
answer goes from `Learner.tell` into the `archive` and its `ledger`, from there into the `run`
and its `evidence`, and so to the version space.
`conclusion` turns the run into a `result`, and `checking` tests that. `driver` adds an oracle.
"""
