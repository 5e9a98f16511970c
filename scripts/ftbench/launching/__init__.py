"""One launch: its command, its trial, and whether its records may be believed."""
