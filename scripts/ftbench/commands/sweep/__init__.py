"""sweep: any product of settings, run here or written as batch scripts."""
