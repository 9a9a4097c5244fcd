"""Scores of motions."""
