"""Oracles whose answers scatter: the share of runs that pass, and where it reaches `chance`."""
