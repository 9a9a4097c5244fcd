"""The `jaxgen` command. Each module parses, calls the library and prints; imports are late."""
