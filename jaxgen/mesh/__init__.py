"""Meshes on the host: file formats, surfaces, distance fields, the renderer and the GLB builder."""
