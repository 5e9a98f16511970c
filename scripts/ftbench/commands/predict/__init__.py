"""calibrate, model and simulate."""
