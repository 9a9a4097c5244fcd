"""CANOR."""
