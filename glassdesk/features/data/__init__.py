"""This feature runs SQL on uploads and connected databases, and Python in a sandbox."""
