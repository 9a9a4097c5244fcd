"""PhyScene."""
