"""What workflows are made of. `glassdesk/workflows.py` names the part that users may rely on."""
