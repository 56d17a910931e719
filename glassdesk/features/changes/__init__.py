"""Change sets: see what is and what will be, approve once, and undo."""
