"""This feature has the tool that searches the web."""
