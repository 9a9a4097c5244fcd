"""Scores of posed meshes."""
