"""The paper's differentiable voxelization, and no more."""
