"""Answers a question on a table with a model that is too small to write SQL freely, or to retell a result."""
