"""The same computations in PyTorch, written to be as fast as we can make them."""
