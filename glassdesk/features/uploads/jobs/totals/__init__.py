"""These modules take the rows that are no records, such as totals, out of a table."""
