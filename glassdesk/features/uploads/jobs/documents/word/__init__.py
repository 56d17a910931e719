"""These modules read a DOCX file."""
