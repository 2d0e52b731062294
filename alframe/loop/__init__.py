"""The loop: choose a question, take its answer, and stop. Start reading at `stages`."""
