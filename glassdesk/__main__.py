"""Runs the command line for `python -m glassdesk`."""

from glassdesk.faces.cli.main import main

main()
