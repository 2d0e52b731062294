"""alframe's built-in manifolds. Each module with an entry point is a plugin of its own."""
