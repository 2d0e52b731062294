"""The questions that people ask of a result, answered through its rule and its proof alone."""
