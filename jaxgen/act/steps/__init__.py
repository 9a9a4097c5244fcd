"""Each kind of command, as actions of ROG's actor."""
