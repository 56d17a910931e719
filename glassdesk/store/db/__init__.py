"""These modules connect to the database, migrate it, and run transactions on it."""
