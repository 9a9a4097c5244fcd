"""Readers of motion captures, one for each data set."""
