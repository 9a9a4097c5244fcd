"""Which model suits a mesh, and which way the mesh faces."""
