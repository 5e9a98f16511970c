"""report and import."""
