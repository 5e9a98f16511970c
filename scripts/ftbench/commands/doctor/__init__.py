"""doctor: what is built, what launches, and what to fix."""
