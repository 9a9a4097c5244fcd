"""From images of floors to plans."""
