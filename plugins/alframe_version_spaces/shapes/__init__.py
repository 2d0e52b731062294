"""What `monotone` and `convex` share: a shape proves what it can, and `smooth` predicts."""
