"""What it does of its own accord: four drives propose goals, and each is planned, guarded, checked and rewarded."""
