"""SQLite is the only truth: the connection, the migrations that shape it, and its backups."""
