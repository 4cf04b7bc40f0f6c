"""SQLite is the only truth: the connection, and the migrations that shape it."""
