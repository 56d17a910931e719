"""Lets a user page through, sort, filter and download the table of a step, and makes workbooks of tables."""
