"""Finished rooms and houses: their records, their files and their exact checks."""
