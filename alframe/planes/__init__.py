"""Planes, and ANDs of planes, as one kind of `Hypotheses`: a cell of normals for each factor."""
