"""These modules read an uploaded file, in a process of its own. `reading.py` is where that begins."""
