"""The window. It reaches the core only through `bridge`."""
