"""These modules read a PDF: its text, forms, tables and scans."""
