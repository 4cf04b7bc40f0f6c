"""For researchers: simulated lives, studies with many agents, and their reports."""
