"""Scores of rooms, and checks in a simulator."""
