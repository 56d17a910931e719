"""Holds the parts that workflows are made of. `glassdesk/workflows.py` names those that users may rely on."""
