"""The Markdown journal: a view of the database that its owner may also write in."""
