"""These pages show and change servers and their tools."""
