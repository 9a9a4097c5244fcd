"""What the 3D exports share: the pieces in place, the shell of the home, and its looks."""
