"""A `Claim` says what random points should show, a `Sample` counts them, and a `Bound` results."""
