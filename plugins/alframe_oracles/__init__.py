"""alframe's built-in oracles. Each module with an entry point is a plugin of its own."""
