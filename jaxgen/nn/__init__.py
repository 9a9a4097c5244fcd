"""Flax Linen layers, written for one sample. None has mutable state."""
