"""These plain functions store collections, their documents, and the passages of those."""
