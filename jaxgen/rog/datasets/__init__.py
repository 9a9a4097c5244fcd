"""Captured clips, and the clips generated from them."""
