"""Scenes in other forms than JSON."""
