"""Our addition on the device: fitting blobs to a target."""
