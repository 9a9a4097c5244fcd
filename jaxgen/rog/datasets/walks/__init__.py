"""Training examples for the walker, from captures of people with no object."""
