"""This feature looks back on runs: it has the inspector, the replay and the export of a chat."""
