"""Furniture as rigid parts and joints: the built-in designs, and users' own libraries."""
