"""From a sentence and a mesh to finished motions, on the host."""
