"""A rig or a posed mesh as files for other programs."""
