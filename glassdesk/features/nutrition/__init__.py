"""This feature has the tools that the nutrition planner calls."""
