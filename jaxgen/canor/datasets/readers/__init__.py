"""Readers of animated shapes, one for each kind of file."""
