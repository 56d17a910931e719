"""These pages let admins set the rules and the controls."""
