"""CANOR's networks, and the blobs that they work on."""
