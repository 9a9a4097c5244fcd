"""From plans to finished rooms, on the host."""
