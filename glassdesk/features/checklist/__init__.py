"""Shows a new admin what is left to set up."""
