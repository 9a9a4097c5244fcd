"""Data sets: built with TFDS, without TensorFlow, and read through Grain."""
