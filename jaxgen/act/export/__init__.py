"""Takes as files, and in a simulator."""
