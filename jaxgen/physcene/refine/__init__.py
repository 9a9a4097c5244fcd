"""Our additions on the device: pushes, the projection and the intrusion loss."""
