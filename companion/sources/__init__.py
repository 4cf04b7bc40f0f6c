"""Things to read that the user adds: archives, documents and feeds."""
