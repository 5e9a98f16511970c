"""What the tool finds around it: hosts, schedulers, libraries and the built programs."""
