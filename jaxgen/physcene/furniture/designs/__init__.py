"""The built-in furniture."""
