"""These routes list and change servers and their tools."""
