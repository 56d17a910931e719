"""These modules find the tables among a sheet's cells, and build them."""
