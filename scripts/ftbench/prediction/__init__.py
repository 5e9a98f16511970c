"""Times for machines that we do not have: by formula, and by simulation."""
