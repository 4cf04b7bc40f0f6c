"""Browse scripts, and the pytest fixture."""
