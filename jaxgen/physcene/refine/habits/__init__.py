"""How people arrange a room, as energies and as tests, for models that know fitted kitchens."""
