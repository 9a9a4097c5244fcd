"""From mesh files to rigs and poses, on the host."""
