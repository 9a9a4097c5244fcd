"""Our addition on the device: a clean-up by inverse kinematics."""
