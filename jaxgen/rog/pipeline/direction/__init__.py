"""Directed clips: where the person goes and what they do, made into a motion."""
