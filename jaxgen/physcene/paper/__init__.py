"""The paper's guidance, and no more."""
