"""Studies: their files, running them, and their results."""
