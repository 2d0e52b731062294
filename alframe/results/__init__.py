"""The result as data, the questions that people ask of it, and its views as text and JSON."""
