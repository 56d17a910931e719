"""These modules show a plan to people, and make the changes that its owner asks for."""
