"""Sequential tests, binomial limits and the sampling of rare events."""
