"""Files that every method reads and writes."""
