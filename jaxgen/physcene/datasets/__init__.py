"""Rooms to learn from: readers of each source, and the data set that they fill."""
