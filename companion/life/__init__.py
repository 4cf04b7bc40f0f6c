"""What the companion does unasked: drives propose goals, and each is planned, guarded, checked and rewarded."""
