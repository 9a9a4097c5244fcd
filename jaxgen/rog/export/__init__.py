"""Motions as files that other tools open."""
