"""New poses for a rig: like a target, after a drag, from another rig, or from a clip."""
