"""The person's skeleton, and a person and an object over time."""
