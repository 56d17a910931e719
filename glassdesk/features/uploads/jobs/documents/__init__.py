"""These modules read the text of a document, page by page."""
