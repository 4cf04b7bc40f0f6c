"""Goals that the model thinks of, or the user gives: their occasions, plans and steps."""
