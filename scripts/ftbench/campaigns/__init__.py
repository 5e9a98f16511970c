"""Many launches: which to make, in which order, and how to go on after a break."""
