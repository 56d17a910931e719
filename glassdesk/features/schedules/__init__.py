"""This feature runs prompts, workflows and routines at set times."""
