"""A run's `Outcome`, the `statements` that word it, and their layout as text, JSON and HTML."""
