"""The paper's interactive distance field and its guidance, and no more."""
