"""The paper's shape VAE, whose 32-number codes retrieve furniture across libraries."""
