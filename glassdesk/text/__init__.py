"""These modules read and clean text: they find dates, figures, values and secrets in it."""
