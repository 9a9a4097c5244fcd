"""Finding rooms, doors and windows in strokes and pixels."""
