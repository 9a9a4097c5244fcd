"""Floor plans, and the files that they come in."""
