"""For testers: browse scripts, their reports, and the pytest fixture."""
