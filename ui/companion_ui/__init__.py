"""The window. Its calls to the core run on `bridge`'s threads."""
