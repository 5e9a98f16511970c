"""Times for machines that we do not have: by formula, and by simulation."""

PLATFORMS = ("fat-tree", "torus", "shared")  # that the simulator has
