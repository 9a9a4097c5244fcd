"""ROG's networks, and the arrays that they take."""
