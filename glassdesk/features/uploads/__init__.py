"""This feature takes in users' files, and has the tools that read them."""
