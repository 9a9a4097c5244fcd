"""PhyScene's network, and rooms as the arrays that it works on."""
