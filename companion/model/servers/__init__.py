"""A language model on a server that the user runs."""
