"""The loop. It knows points, answers, rules and proofs, and nothing of any region's shape."""
