"""These modules read the cells of each file format as text."""
