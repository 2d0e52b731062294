"""alframe's built-in densities. Each module with an entry point is a plugin of its own."""
