"""Reading and watching pages, and browser errands, when asked in chat."""
