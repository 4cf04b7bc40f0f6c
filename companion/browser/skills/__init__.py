"""Skills: a task that was once done and verified, as a program that does it again with new values and no model."""
