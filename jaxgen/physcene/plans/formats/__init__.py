"""Readers of other programs' plan files."""
