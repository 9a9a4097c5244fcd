"""Animated shapes: reading, generating and storing them, and making training examples."""
