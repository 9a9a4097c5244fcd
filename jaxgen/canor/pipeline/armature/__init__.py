"""A skeleton from a rig's blobs: one tree of named bones."""
