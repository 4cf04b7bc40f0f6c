"""Who the companion is: a creed and an original self that never change, and a current self that may."""
