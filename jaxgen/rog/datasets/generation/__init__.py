"""New clips, made by moving captures onto other objects."""
