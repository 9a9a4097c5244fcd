"""The shape VAE, whose codes retrieve furniture."""
