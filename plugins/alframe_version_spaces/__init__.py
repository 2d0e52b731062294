"""alframe's built-in version spaces. Each module with an entry point is a plugin of its own."""
