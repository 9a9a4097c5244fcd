"""Scripts: their commands, and the sentences and names that say them."""
