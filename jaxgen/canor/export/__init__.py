"""Rigs and posed meshes as files that other tools open, in the frame and scale of the mesh."""
